#include "jit/metadata/ready_to_run.h"

#include <limits.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "jit/metadata/native_format.h"
#include "jit/metadata/signature.h"
#include "jit/metadata/tables.h"
#include "jit/record/record.h"

enum {
    HEADER_SIGNATURE = 0x00525452, // "RTR"
    HEADER_VERSION = 4,
    HEADER_SECTION_COUNT = 12,
    PACKED_BOUNDS_VERSION = 16, // .NET 10
    NEWEST_VERSION = 16,
    FUNCTION_ROW_SIZE = 12,
    ENTRY_HAS_FIXUPS = 1,
};

// ReadyToRunMethodSigFlags
enum {
    METHOD_HAS_INSTANTIATION = 0x04,
    METHOD_BY_SLOT = 0x08,
    METHOD_BY_MEMBER_REF = 0x10,
    METHOD_CONSTRAINED = 0x20,
    METHOD_HAS_OWNER = 0x40,
    METHOD_HAS_MODULE = 0x80,
};

// The runtime's compressed debug information
enum {
    NIBBLE_BITS = 4,
    NIBBLE_MORE = 8,
    SOURCE_BITS = 2,
    IL_OFFSET_BIAS = 3, // makes room for "epilogue", "prologue" and "no mapping"
    WIDEST_FIELD = 32,
};

struct bytes ready_section(const struct pe_image *image, enum ready_section section)
{
    struct reader reader = reader_at(image->native_header, 0);
    if (reader_u32(&reader) != HEADER_SIGNATURE || reader_u16(&reader) > NEWEST_VERSION)
        return (struct bytes){0};
    reader = reader_at(image->native_header, HEADER_SECTION_COUNT);
    for (uint32_t count = reader_u32(&reader); count > 0 && !reader.failed; count--) {
        if (reader_u32(&reader) == section)
            return pe_read_directory(image, &reader);
        reader_u64(&reader);
    }
    return (struct bytes){0};
}

uint64_t fingerprint_add(uint64_t fingerprint, uint32_t part)
{
    return XXH3_64bits_withSeed(&part, sizeof(part), fingerprint) | 1;
}

// Of the method's own type, which is at a depth of zero, only the arguments count.
static void add_type(struct reader *signature, uint64_t *fingerprint, unsigned depth)
{
    struct reader start = *signature;
    uint32_t part = signature_element(signature);
    bool is_foreign = part == ELEMENT_IN_MODULE;
    if (is_foreign) {
        signature_unsigned(signature);
        part = signature_element(signature);
    }
    bool is_generic = part == ELEMENT_GENERIC_INSTANCE;
    if (is_generic)
        part = signature_element(signature);
    if (part == ELEMENT_VALUE_TYPE || part == ELEMENT_CLASS) {
        part = signature_token(signature);
        if (is_foreign || token_table(part) != TABLE_TYPE_DEF)
            part = FOREIGN_TYPE;
    } else {
        *signature = start;
        signature_skip_type(signature);
        is_generic = false;
    }
    if (depth > 0)
        *fingerprint = fingerprint_add(*fingerprint, part);
    signature->failed |= depth > SIGNATURE_DEPTH_LIMIT;
    for (uint32_t count = is_generic ? signature_unsigned(signature) : 0;
         count > 0 && !signature->failed; count--)
        add_type(signature, fingerprint, depth + 1);
}

struct ready_method ready_read_method(struct reader *signature)
{
    uint32_t flags = signature_unsigned(signature);
    struct ready_method method = {.has_module = flags & METHOD_HAS_MODULE};
    if (method.has_module)
        method.module_index = signature_unsigned(signature);
    if (flags & METHOD_HAS_OWNER)
        add_type(signature, &method.fingerprint, 0);
    uint32_t row = token_row(signature_unsigned(signature));
    if (!(flags & METHOD_BY_SLOT))
        method.token =
            token_make(flags & METHOD_BY_MEMBER_REF ? TABLE_MEMBER_REF : TABLE_METHOD_DEF, row);
    method.fingerprint = fingerprint_add(method.fingerprint + method.module_index, method.token);
    uint32_t count = flags & METHOD_HAS_INSTANTIATION ? signature_unsigned(signature) : 0;
    for (; count > 0 && !signature->failed; count--)
        add_type(signature, &method.fingerprint, 1);
    method.is_constrained = flags & METHOD_CONSTRAINED;
    if (method.is_constrained)
        signature_skip_type(signature);
    return method;
}

uint32_t ready_read_entry(struct reader *entry)
{
    uint32_t value = native_unsigned(entry);
    if (entry->failed)
        return NO_FUNCTION;
    return value >> (value & ENTRY_HAS_FIXUPS ? 2 : 1);
}

uint32_t ready_method_function(const struct pe_image *image, uint32_t token)
{
    struct reader entry =
        native_array_item(ready_section(image, READY_METHOD_ENTRIES), token_row(token) - 1);
    return ready_read_entry(&entry);
}

static int compare_function(const void *rva, const void *row)
{
    uint32_t begin = 0;
    memcpy(&begin, row, sizeof(begin));
    return (*(const uint32_t *)rva > begin) - (*(const uint32_t *)rva < begin);
}

uint32_t ready_function_at(const struct pe_image *image, uint32_t rva)
{
    struct bytes table = ready_section(image, READY_FUNCTIONS);
    const uint8_t *row = table.size ? bsearch(&rva, table.data, table.size / FUNCTION_ROW_SIZE,
                                              FUNCTION_ROW_SIZE, compare_function)
                                    : NULL;
    return row ? (uint32_t)((row - table.data) / FUNCTION_ROW_SIZE) : NO_FUNCTION;
}

// A row is the RVA of a method and that of its clauses, which end where those of the next row
// start.
struct bytes ready_clauses(const struct pe_image *image, uint32_t rva)
{
    enum {
        ROW_SIZE = 2 * sizeof(uint32_t)
    };
    struct bytes table = ready_section(image, READY_EXCEPTION_INFO);
    const uint8_t *row =
        table.size ? bsearch(&rva, table.data, table.size / ROW_SIZE, ROW_SIZE, compare_function)
                   : NULL;
    if (!row)
        return (struct bytes){0};
    struct reader rows = reader_at(table, (size_t)(row - table.data) + sizeof(uint32_t));
    uint32_t start = reader_u32(&rows);
    reader_u32(&rows);
    struct reader clauses = reader_at(pe_bytes_at(image, start), 0);
    return reader_bytes(&clauses, reader_u32(&rows) - start);
}

// Least significant bit first.
struct bit_reader {
    struct reader reader;
    uint64_t pending;
    unsigned pending_count;
};

static uint32_t read_bits(struct bit_reader *bits, unsigned count)
{
    for (; bits->pending_count < count; bits->pending_count += CHAR_BIT)
        bits->pending |= (uint64_t)reader_u8(&bits->reader) << bits->pending_count;
    uint64_t value = bits->pending & ((UINT64_C(1) << count) - 1);
    bits->pending >>= count;
    bits->pending_count -= count;
    return (uint32_t)value;
}

static uint32_t read_nibbles(struct bit_reader *bits)
{
    uint32_t value = 0;
    for (uint32_t nibble = NIBBLE_MORE; nibble & NIBBLE_MORE;) {
        nibble = read_bits(bits, NIBBLE_BITS);
        value = value * NIBBLE_MORE + nibble % NIBBLE_MORE;
    }
    return value;
}

static struct bytes find_bounds(const struct pe_image *image, uint32_t function)
{
    struct reader item = native_array_item(ready_section(image, READY_DEBUG_INFO), function);
    size_t start = item.offset;
    uint32_t distance_to_shared = native_unsigned(&item);
    struct bit_reader bits = {distance_to_shared ? reader_at(item.bytes, start - distance_to_shared)
                                                 : item};
    uint32_t size = read_nibbles(&bits);
    read_nibbles(&bits); // the size of the variables' locations
    return reader_bytes(&bits.reader, size);
}

struct error *ready_statements(const struct pe_image *image, uint32_t function, struct arena *arena,
                               struct statement_map *map)
{
    *map = (struct statement_map){0};
    struct bit_reader bits = {reader_at(find_bounds(image, function), 0)};
    uint32_t count = read_nibbles(&bits);
    if (!count)
        return NULL;
    struct reader header = reader_at(image->native_header, HEADER_VERSION);
    bool is_packed = reader_u16(&header) >= PACKED_BOUNDS_VERSION;
    uint32_t advance_bits = is_packed ? read_nibbles(&bits) + 1 : 0;
    uint32_t il_bits = is_packed ? read_nibbles(&bits) + 1 : 0;
    if (is_packed)
        bits = (struct bit_reader){bits.reader};
    if (count / (CHAR_BIT / SOURCE_BITS) > bits.reader.bytes.size || advance_bits > WIDEST_FIELD ||
        il_bits > WIDEST_FIELD)
        return error_create("the debug information of precompiled function %u is damaged",
                            function);
    struct statement_mark *marks = ARENA_NEW(arena, struct statement_mark, count);
    if (!marks)
        return &error_no_memory;

    uint32_t offset = 0;
    for (uint32_t index = 0; index < count; index++) {
        if (is_packed)
            read_bits(&bits, SOURCE_BITS);
        offset += is_packed ? read_bits(&bits, advance_bits) : read_nibbles(&bits);
        uint32_t biased = is_packed ? read_bits(&bits, il_bits) : read_nibbles(&bits);
        if (!is_packed)
            read_nibbles(&bits); // the kind of source
        marks[index] = (struct statement_mark){
            offset, biased < IL_OFFSET_BIAS ? NO_IL_OFFSET : biased - IL_OFFSET_BIAS};
    }
    if (bits.reader.failed)
        return error_create("the debug information of precompiled function %u is cut short",
                            function);
    *map = (struct statement_map){marks, count};
    return NULL;
}
