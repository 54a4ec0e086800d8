#include "jit/metadata/pdb.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "jit/base/file.h"
#include "jit/base/memory.h"
#include "jit/base/writer.h"
#include "jit/metadata/signature.h"

enum {
    CODEVIEW_SIGNATURE = 0x53445352, // "RSDS"
    EMBEDDED_SIGNATURE = 0x4244504d, // "MPDB"
    PORTABLE_MINOR_VERSION = 0x504d, // "PM"
    BEST_DEFLATE_RATIO = 1032,
    PDB_SIZE_LIMIT = 1 << 30,
    SHORTEST_POINT_SIZE = 3, // a hidden one
};

static const char windows_pdb_signature[] = "Microsoft C/C++ MSF";

// An assembly's note of a PDB that was written with it.
struct pdb_reference {
    uint8_t id[PDB_ID_SIZE];
    const char *path; // on the machine that built it
    bool is_portable;
};

static bool read_reference(const struct pe_debug_entry *entry, struct pdb_reference *reference)
{
    struct reader reader = reader_at(entry->data, 0);
    if (entry->type != PE_DEBUG_CODEVIEW || reader_u32(&reader) != CODEVIEW_SIGNATURE)
        return false;
    struct bytes guid = reader_bytes(&reader, GUID_SIZE);
    reader_u32(&reader); // age
    reference->path = reader_string(&reader);
    if (reader.failed)
        return false;
    memcpy(reference->id, guid.data, GUID_SIZE);
    memcpy(reference->id + GUID_SIZE, &entry->stamp, sizeof(entry->stamp));
    reference->is_portable = entry->minor_version == PORTABLE_MINOR_VERSION;
    return true;
}

// A precompiled image also refers to symbols for its machine code, which are never portable.
static bool find_reference(const struct pe_image *image, struct pdb_reference *reference)
{
    struct pe_debug_entry entry;
    for (uint32_t index = 0; pe_debug_entry(image, index, &entry); index++)
        if (read_reference(&entry, reference) && reference->is_portable)
            return true;
    return false;
}

static enum symbols_state check(struct pdb *pdb, const struct pe_image *image, struct bytes bytes)
{
    size_t signature_size = strlen(windows_pdb_signature);
    if (bytes.size >= signature_size &&
        memcmp(bytes.data, windows_pdb_signature, signature_size) == 0)
        return SYMBOLS_UNSUPPORTED;
    error_destroy(metadata_open(&pdb->metadata, bytes));
    if (!pdb->metadata.pdb_id.size)
        return SYMBOLS_DAMAGED;
    struct pdb_reference reference;
    if (!find_reference(image, &reference) ||
        memcmp(reference.id, pdb->metadata.pdb_id.data, PDB_ID_SIZE) != 0)
        return SYMBOLS_MISMATCHED;
    return SYMBOLS_LOADED;
}

struct error *pdb_adopt(struct pdb *pdb, const struct pe_image *image, void *content, size_t size,
                        enum symbols_state *state)
{
    *pdb = (struct pdb){.content = content};
    *state = check(pdb, image, (struct bytes){content, size});
    if (*state != SYMBOLS_LOADED) {
        pdb_deinit(pdb);
        return NULL;
    }
    size_t count = pdb->metadata.tables[TABLE_DOCUMENT].count;
    pdb->documents = memory_allocate((count + 1) * sizeof(*pdb->documents));
    if (pdb->documents)
        return NULL;
    pdb_deinit(pdb);
    return &error_no_memory;
}

static struct error *load_embedded(struct pdb *pdb, const struct pe_image *image, struct bytes data,
                                   enum symbols_state *state)
{
    *state = SYMBOLS_DAMAGED;
    struct reader reader = reader_at(data, 0);
    uint32_t signature = reader_u32(&reader);
    size_t size = reader_u32(&reader);
    struct bytes packed = reader_bytes(&reader, reader_remaining(&reader));
    if (signature != EMBEDDED_SIGNATURE || !size || size > PDB_SIZE_LIMIT ||
        size > packed.size * BEST_DEFLATE_RATIO)
        return NULL;

    void *content = memory_resize(NULL, size);
    struct libdeflate_decompressor *inflater = content ? libdeflate_alloc_decompressor() : NULL;
    if (!inflater) {
        memory_free(content);
        return &error_no_memory;
    }
    if (libdeflate_deflate_decompress(inflater, packed.data, packed.size, content, size, NULL) !=
        LIBDEFLATE_SUCCESS)
        size = 0;
    libdeflate_free_decompressor(inflater);
    return pdb_adopt(pdb, image, content, size, state);
}

// The file is copied, not mapped: a build that rewrites it must not fault the running program.
static struct error *load_file(struct pdb *pdb, const struct pe_image *image, const char *path,
                               enum symbols_state *state)
{
    if (access(path, F_OK) != 0)
        return NULL;
    struct writer content = {0};
    struct error *error = file_read(path, PDB_SIZE_LIMIT, &content);
    if (!error)
        return pdb_adopt(pdb, image, content.data, content.size, state);
    writer_deinit(&content);
    *state = SYMBOLS_DAMAGED;
    if (error == &error_no_memory)
        return error;
    error_destroy(error);
    return NULL;
}

static const char *last_component(const char *path, const char *separators)
{
    const char *start = path + strlen(path);
    while (start > path && !strchr(separators, start[-1]))
        start--;
    return start;
}

struct error *pdb_find(struct pdb *pdb, const struct pe_image *image, const char *assembly_path,
                       enum symbols_state *state)
{
    *pdb = (struct pdb){0};
    *state = SYMBOLS_MISSING;
    struct pe_debug_entry entry;
    for (uint32_t index = 0; pe_debug_entry(image, index, &entry); index++)
        if (entry.type == PE_DEBUG_EMBEDDED_PDB)
            return load_embedded(pdb, image, entry.data, state);
    if (!*assembly_path)
        return NULL;

    const char *file_name = last_component(assembly_path, "/");
    const char *extension = strrchr(file_name, '.');
    int stem_size = (int)(extension ? (size_t)(extension - assembly_path) : strlen(assembly_path));
    char by_assembly[PATH_MAX];
    snprintf(by_assembly, sizeof(by_assembly), "%.*s.pdb", stem_size, assembly_path);
    TRY(load_file(pdb, image, by_assembly, state));

    struct pdb_reference reference;
    if (*state == SYMBOLS_LOADED || !find_reference(image, &reference))
        return NULL;
    char by_reference[PATH_MAX];
    snprintf(by_reference, sizeof(by_reference), "%.*s%s", (int)(file_name - assembly_path),
             assembly_path, last_component(reference.path, "/\\"));
    return strcmp(by_reference, by_assembly) == 0 ? NULL
                                                  : load_file(pdb, image, by_reference, state);
}

void pdb_deinit(struct pdb *pdb)
{
    for (uint32_t row = 0; pdb->documents && row < pdb->metadata.tables[TABLE_DOCUMENT].count;
         row++)
        memory_free((void *)pdb->documents[row]);
    memory_free((void *)pdb->documents);
    memory_free(pdb->content);
    *pdb = (struct pdb){0};
}

static char *decode_document_name(const struct metadata *metadata, uint32_t document)
{
    struct reader parts = reader_at(metadata_blob(metadata, DOCUMENT_NAME, document), 0);
    uint8_t separator = reader_u8(&parts);
    if (separator == '\\') // built on Windows: GDB finds a file by its name only after a slash
        separator = '/';
    AUTO_WRITER struct writer name = {0};
    while (reader_remaining(&parts) && name.size < PATH_MAX) {
        struct bytes part = metadata_blob_at(metadata, signature_unsigned(&parts));
        writer_bytes(&name, part.data, part.size < PATH_MAX ? part.size : PATH_MAX);
        if (separator && reader_remaining(&parts))
            writer_u8(&name, separator);
    }
    const char *text = writer_as_string(&name);
    return text ? memory_copy_string(text) : NULL;
}

static struct error *find_document(const struct pdb *pdb, uint32_t row, const char **name)
{
    if (row - 1 >= pdb->metadata.tables[TABLE_DOCUMENT].count)
        return error_create("a sequence point is in document %u, which the PDB lacks", row);
    const char **slot = &pdb->documents[row - 1];
    *name = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (*name)
        return NULL;
    char *decoded = decode_document_name(&pdb->metadata, token_make(TABLE_DOCUMENT, row));
    if (!decoded)
        return &error_no_memory;
    if (__atomic_compare_exchange_n(slot, name, decoded, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        *name = decoded;
    else
        memory_free(decoded);
    return NULL;
}

// The "Sequence Points Blob" of the Portable PDB format.
static struct error *decode_points(const struct pdb *pdb, uint32_t method, struct reader reader,
                                   struct sequence_point *items, uint32_t *count)
{
    signature_unsigned(&reader); // the locals' signature
    uint32_t document = token_row(metadata_get(&pdb->metadata, METHOD_DEBUG_DOCUMENT, method));
    struct source_position position = {0};
    TRY(find_document(pdb, document ? document : signature_unsigned(&reader), &position.file));

    uint32_t il_offset = 0;
    uint32_t column = 0;
    bool has_line = false;
    while (reader_remaining(&reader)) {
        uint32_t advance = signature_unsigned(&reader);
        if (advance == 0 && *count > 0) {
            TRY(find_document(pdb, signature_unsigned(&reader), &position.file));
            continue;
        }
        il_offset += advance;
        uint32_t lines = signature_unsigned(&reader);
        uint32_t columns = signature_unsigned(&reader);
        bool is_hidden = lines == 0 && columns == 0;
        if (!is_hidden) {
            position.line +=
                has_line ? (uint32_t)signature_signed(&reader) : signature_unsigned(&reader);
            column += has_line ? (uint32_t)signature_signed(&reader) : signature_unsigned(&reader);
            has_line = true;
        }
        if (!reader.failed)
            items[(*count)++] = (struct sequence_point){
                il_offset, column, {position.file, is_hidden ? 0 : position.line}};
    }
    if (reader.failed)
        return error_create("a method's sequence points are cut short at offset %zu",
                            reader.offset);
    return NULL;
}

struct error *pdb_sequence_points(const struct pdb *pdb, uint32_t method_token, struct arena *arena,
                                  struct sequence_points *points)
{
    *points = (struct sequence_points){0};
    uint32_t method = token_make(TABLE_METHOD_DEBUG, token_row(method_token));
    struct bytes blob = metadata_blob(&pdb->metadata, METHOD_DEBUG_SEQUENCE_POINTS, method);
    if (!blob.size)
        return NULL;
    struct sequence_point *items =
        arena_take(arena, blob.size / SHORTEST_POINT_SIZE, sizeof(*items));
    if (!items)
        return &error_no_memory;
    uint32_t count = 0;
    TRY(decode_points(pdb, method, reader_at(blob, 0), items, &count));
    *points = (struct sequence_points){items, count};
    return NULL;
}
