#include "jit/record/decode.h"

#include "jit/record/encoding.h"
#include "jit/record/variables_encoding.h"

// Every index is checked as it is read; one out of range fails the reader.
struct decoding {
    struct arena *arena;
    struct reader in;
    const struct catalog *catalog;
    struct record *record;
    uint32_t nodes_read;
};

static uint32_t get_below(struct reader *in, uint64_t limit)
{
    uint64_t value = reader_uleb(in);
    in->failed |= value >= limit;
    return in->failed ? 0 : (uint32_t)value;
}

static uint32_t get_number(struct reader *in)
{
    return get_below(in, UINT64_C(1) << 32);
}

static uint32_t get_optional(struct reader *in)
{
    return get_number(in) - 1;
}

static const char *string_at(struct decoding *decoding, uint32_t offset)
{
    struct bytes strings = decoding->catalog->strings;
    decoding->in.failed |= offset >= strings.size;
    return decoding->in.failed ? "" : (const char *)strings.data + offset;
}

static const char *get_string(struct decoding *decoding)
{
    return string_at(decoding, get_number(&decoding->in));
}

static const struct method *get_method(struct decoding *decoding)
{
    uint32_t number = get_below(&decoding->in, decoding->catalog->methods.count + 1);
    return number ? decoding->catalog->methods.items[number - 1] : NULL;
}

static struct source_position get_position(struct decoding *decoding, const char *file_of_node)
{
    struct source_position position = {.line = get_number(&decoding->in)};
    uint32_t file = get_number(&decoding->in);
    if (file == FILE_OF_NODE)
        position.file = file_of_node;
    else if (file != FILE_NONE)
        position.file = string_at(decoding, file - FILE_FIRST_OFFSET);
    return position;
}

static struct place get_place(struct decoding *decoding)
{
    struct place place = {.node = get_below(&decoding->in, decoding->nodes_read + 1) - 1};
    place.il_offset = get_optional(&decoding->in);
    place.position = get_position(
        decoding, place.node == NO_NODE ? NULL : decoding->record->nodes[place.node].opening.file);
    return place;
}

static void get_nodes(struct decoding *decoding)
{
    struct record *record = decoding->record;
    struct inline_node *nodes = ARENA_NEW(decoding->arena, struct inline_node, record->node_count);
    record->nodes = nodes;
    for (; decoding->nodes_read < record->node_count; decoding->nodes_read++) {
        struct inline_node *node = &nodes[decoding->nodes_read];
        node->method = get_method(decoding);
        node->opening = get_position(decoding, NULL);
        node->call_site = get_place(decoding);
    }
}

static void get_decisions(struct decoding *decoding)
{
    struct record *record = decoding->record;
    struct decision *decisions =
        ARENA_NEW(decoding->arena, struct decision, record->decision_count);
    record->decisions = decisions;
    for (uint32_t index = 0; index < record->decision_count; index++) {
        struct decision *decision = &decisions[index];
        decision->site = get_place(decoding);
        decision->callee = get_method(decoding);
        uint8_t bits = reader_u8(&decoding->in);
        decision->outcome = bits & DECISION_OUTCOME_MASK;
        decision->reason_is_derived = bits & DECISION_REASON_IS_DERIVED;
        decision->inlined_node = get_optional(&decoding->in);
        decision->reason = get_string(decoding);
    }
}

static void get_readings(struct decoding *decoding, struct span *span, bool is_as_shown)
{
    span->reading_count = is_as_shown ? 1 : reader_count(&decoding->in);
    struct reading *readings = ARENA_NEW(decoding->arena, struct reading, span->reading_count);
    span->readings = readings;
    for (uint32_t index = 0; index < span->reading_count; index++) {
        readings[index].place = is_as_shown ? span->shown : get_place(decoding);
        uint8_t bits = reader_u8(&decoding->in);
        readings[index].dispatch = bits & READING_DISPATCH_MASK;
        readings[index].is_division = bits & READING_IS_DIVISION;
        readings[index].has_exact_offset = bits & READING_HAS_EXACT_OFFSET;
        uint8_t passed = bits & READING_PASSES ? reader_u8(&decoding->in) : 0;
        for (int argument = 0; argument < PASSED_ARGUMENT_COUNT; argument++)
            readings[index].passed[argument] =
                passed >> argument * PASSED_BITS & ((1 << PASSED_BITS) - 1);
        readings[index].callee = get_method(decoding);
    }
}

static void get_spans(struct decoding *decoding)
{
    struct record *record = decoding->record;
    record->span_count = reader_count(&decoding->in);
    struct span *spans = ARENA_NEW(decoding->arena, struct span, record->span_count);
    record->spans = spans;
    uint32_t offset = 0;
    for (uint32_t index = 0; index < record->span_count; index++) {
        struct span *span = &spans[index];
        span->offset = offset += get_number(&decoding->in);
        uint8_t bits = reader_u8(&decoding->in);
        span->kind = bits & SPAN_KIND_MASK;
        span->starts_statement = bits & SPAN_STARTS_STATEMENT;
        span->is_approximate = bits & SPAN_IS_APPROXIMATE;
        span->is_irregular = bits & SPAN_IS_IRREGULAR;
        span->shown = get_place(decoding);
        get_readings(decoding, span, bits & SPAN_READS_AS_SHOWN);
    }
}

static void get_rules(struct decoding *decoding, struct code_region *region)
{
    struct reader *in = &decoding->in;
    region->rule_count = reader_count(in);
    struct frame_rule *rules = ARENA_NEW(decoding->arena, struct frame_rule, region->rule_count);
    region->rules = rules;
    uint32_t offset = region->offset;
    for (uint32_t index = 0; index < region->rule_count; index++) {
        rules[index].offset = offset += get_number(in);
        rules[index].operation = reader_u8(in);
        rules[index].dwarf_register = reader_u8(in);
        rules[index].value = (int32_t)reader_sleb(in);
    }
}

static void get_regions(struct decoding *decoding)
{
    struct record *record = decoding->record;
    record->region_count = reader_count(&decoding->in);
    struct code_region *regions =
        ARENA_NEW(decoding->arena, struct code_region, record->region_count);
    record->regions = regions;
    for (uint32_t index = 0; index < record->region_count; index++) {
        regions[index].offset = get_number(&decoding->in);
        regions[index].size = get_number(&decoding->in);
        regions[index].prologue_size = get_number(&decoding->in);
        regions[index].is_filter = reader_u8(&decoding->in);
        get_rules(decoding, &regions[index]);
    }
}

static void get_pointed_to(struct decoding *decoding)
{
    struct record *record = decoding->record;
    record->pointed_to_count = reader_count(&decoding->in);
    struct taken_address *addresses =
        ARENA_NEW(decoding->arena, struct taken_address, record->pointed_to_count);
    record->pointed_to = addresses;
    for (uint32_t index = 0; index < record->pointed_to_count; index++) {
        addresses[index].method = get_method(decoding);
        addresses[index].delegate_constructor = get_method(decoding);
        decoding->in.failed |= !addresses[index].method;
    }
}

// Reads up to the root's method, which is the next field. Gives the record's bits.
static uint8_t get_summary(struct reader *in, struct record *record)
{
    *record = (struct record){.code_start = reader_uleb(in)};
    record->code_size = get_number(in);
    record->tier = get_below(in, TIER_STUB + 1);
    uint8_t bits = reader_u8(in);
    record->may_hide_inlinees = bits & RECORD_MAY_HIDE_INLINEES;
    record->is_collectible = bits & RECORD_IS_COLLECTIBLE;
    record->decision_count = reader_count(in);
    record->node_count = reader_count(in);
    return bits;
}

static struct error *decode_record(void *context)
{
    struct decoding *decoding = context;
    get_summary(&decoding->in, decoding->record);
    get_nodes(decoding);
    get_decisions(decoding);
    get_spans(decoding);
    get_regions(decoding);
    get_pointed_to(decoding);
    decoding->record->variables =
        variables_decode(&decoding->in, decoding->catalog->strings, decoding->arena);
    if (decoding->in.failed || reader_remaining(&decoding->in))
        return error_create("a record is malformed at its byte %zu", decoding->in.offset);
    return record_check(decoding->record);
}

struct error *code_decode(const struct code *code, struct arena *arena, struct record *record)
{
    struct decoding decoding = {arena, reader_at(code->body, 0), code->catalog, record};
    return arena_guard(arena, decode_record, &decoding);
}

static const struct module *get_module_definition(struct decoding *decoding)
{
    struct reader *in = &decoding->in;
    struct module *module = ARENA_NEW(decoding->arena, struct module, 1);
    module->id = reader_uleb(in);
    module->name = get_string(decoding);
    module->path = get_string(decoding);
    for (size_t index = 0; index < sizeof(module->mvid); index++)
        module->mvid[index] = reader_u8(in);
    module->base = reader_uleb(in);
    module->symbols = get_below(in, SYMBOLS_DAMAGED + 1);
    module->is_framework = reader_u8(in);
    in->failed |= !module->id;
    return module;
}

static const struct method *get_method_definition(struct decoding *decoding)
{
    struct reader *in = &decoding->in;
    struct method *method = ARENA_NEW(decoding->arena, struct method, 1);
    method->id = reader_uleb(in);
    uint32_t module = get_below(in, decoding->catalog->modules.count + 1);
    method->module = module ? decoding->catalog->modules.items[module - 1] : NULL;
    method->token = reader_u32(in);
    method->il_size = get_number(in);
    method->flags = get_number(in);
    method->name = get_string(decoding);
    method->type = get_string(decoding);
    method->display = get_string(decoding);
    method->parameters = get_string(decoding);
    in->failed |= !method->id;
    return method;
}

static void get_definitions(struct decoding *decoding, struct catalog *catalog)
{
    for (uint32_t kind; (kind = get_below(&decoding->in, DEFINITION_METHOD + 1));) {
        if (kind == DEFINITION_MODULE) {
            const struct module *module = get_module_definition(decoding);
            if (!decoding->in.failed)
                *ARRAY_PUSH(decoding->arena, &catalog->modules) = module;
        } else {
            const struct method *method = get_method_definition(decoding);
            if (!decoding->in.failed)
                *ARRAY_PUSH(decoding->arena, &catalog->methods) = method;
        }
    }
}

static bool add_entry(struct arena *arena, struct catalog *catalog, struct bytes entry,
                      bool is_withdrawn)
{
    struct decoding decoding = {arena, reader_at(entry, 0), catalog};
    struct reader *in = &decoding.in;
    get_definitions(&decoding, catalog);
    struct bytes named = reader_bytes(in, reader_count(in));
    struct bytes body = {entry.data + in->offset, reader_remaining(in)};
    struct record summary;
    uint8_t bits = get_summary(in, &summary);
    const struct method *root = get_method(&decoding);
    if (!root || !summary.node_count)
        return false;
    *ARRAY_PUSH(arena, &catalog->codes) = (struct code){
        .start = summary.code_start,
        .size = summary.code_size,
        .tier = summary.tier,
        .root = root,
        .inlinee_count = summary.node_count - 1,
        .decision_count = summary.decision_count,
        .has_call_links = bits & RECORD_HAS_CALL_LINKS,
        .may_hide_inlinees = bits & RECORD_MAY_HIDE_INLINEES,
        .is_withdrawn = is_withdrawn,
        .catalog = catalog,
        .named = named,
        .body = body,
    };
    return true;
}

struct cataloguing {
    struct arena *arena;
    struct reader entries;
    struct reader strings;
    struct catalog *catalog;
};

static struct error *read_entries(void *context)
{
    struct cataloguing *work = context;
    struct catalog *catalog = work->catalog;
    while (reader_remaining(&work->entries)) {
        struct entry_header header;
        header.checksum = reader_u32(&work->entries);
        header.size = reader_u32(&work->entries);
        header.strings_end = reader_u32(&work->entries);
        struct bytes entry = reader_bytes(&work->entries, header.size);
        struct bytes added =
            reader_bytes(&work->strings, header.strings_end - work->strings.offset);
        uint32_t checksum = entry_checksum(entry, added);
        if (!entry.size || work->strings.failed ||
            (header.checksum != checksum && header.checksum != ~checksum))
            return error_create("record %u fails its checksum", catalog->codes.count + 1);

        bool is_terminated = !added.size || added.data[added.size - 1] == 0;
        if (is_terminated)
            catalog->strings.size = header.strings_end;
        if (!is_terminated || !add_entry(work->arena, catalog, entry, header.checksum != checksum))
            return error_create("record %u is malformed", catalog->codes.count + 1);
    }
    return NULL;
}

struct error *catalog_read(struct arena *arena, struct bytes entries, struct bytes strings,
                           struct catalog *catalog)
{
    catalog->strings.data = strings.data;
    struct cataloguing work = {arena, reader_at(entries, 0),
                               reader_at(strings, catalog->strings.size), catalog};
    return arena_guard(arena, read_entries, &work);
}
