#include "jit/record/encode.h"

#include "jit/base/memory.h"
#include "jit/record/encoding.h"
#include "jit/record/variables_encoding.h"

enum {
    LONGEST_PART = 10 * LONGEST_LEB, // a node, a decision, a span's head or one of its readings
};

struct encoding {
    struct encoder *encoder;
    struct string_pool *strings;
    const struct record *record;
    struct writer *out;
};

void encoder_deinit(struct encoder *encoder)
{
    writer_deinit(&encoder->entries);
    writer_deinit(&encoder->named);
    writer_deinit(&encoder->body);
    map_deinit(&encoder->modules);
    map_deinit(&encoder->methods);
    *encoder = (struct encoder){0};
}

static void put_string(struct encoding *encoding, struct writer *out, const char *text)
{
    writer_uleb(out, string_pool_add(encoding->strings, text));
}

// NO_NODE and NO_IL_OFFSET wrap around to zero.
WRITER_INLINE uint8_t *store_optional(uint8_t *next, uint32_t value)
{
    return uleb_store(next, (uint32_t)(value + 1));
}

static struct map_entry *intern(struct encoder *encoder, struct map *numbers, uint64_t id)
{
    struct map_entry *entry = map_insert(numbers, id);
    encoder->entries.failed |= !entry;
    return entry;
}

static uint32_t define_module(struct encoding *encoding, const struct module *module)
{
    struct encoder *encoder = encoding->encoder;
    struct map_entry *entry = module ? intern(encoder, &encoder->modules, module->id) : NULL;
    if (!entry)
        return 0;
    if (!entry->value) {
        entry->value = encoder->modules.count;
        struct writer *out = &encoder->entries;
        writer_u8(out, DEFINITION_MODULE);
        writer_uleb(out, module->id);
        put_string(encoding, out, module->name);
        put_string(encoding, out, module->path);
        writer_bytes(out, module->mvid, sizeof(module->mvid));
        writer_uleb(out, module->base);
        writer_u8(out, module->symbols);
        writer_u8(out, module->is_framework);
    }
    return (uint32_t)entry->value;
}

static void define_method(struct encoding *encoding, const struct method *method)
{
    struct writer *out = &encoding->encoder->entries;
    uint32_t module = define_module(encoding, method->module);
    writer_u8(out, DEFINITION_METHOD);
    writer_uleb(out, method->id);
    writer_uleb(out, module);
    writer_u32(out, method->token);
    writer_uleb(out, method->il_size);
    writer_uleb(out, method->flags);
    const char *names[] = {method->name, method->type, method->display, method->parameters};
    uint32_t offsets[COUNT_OF(names)];
    string_pool_add_batch(encoding->strings, names, offsets);
    for (size_t index = 0; index < COUNT_OF(names); index++)
        writer_uleb(out, offsets[index]);
}

// A value of `methods` has the number in its low half, and the last entry to name it in the high.
__attribute__((noinline)) static uint32_t number_method(struct encoding *encoding,
                                                        const struct method *method)
{
    struct encoder *encoder = encoding->encoder;
    struct map_entry *entry = intern(encoder, &encoder->methods, method->id);
    if (!entry)
        return 0;
    uint32_t number = (uint32_t)entry->value;
    if (!number) {
        number = (uint32_t)encoder->methods.count;
        define_method(encoding, method);
    }
    if (entry->value >> 32 != encoder->entry_count) {
        entry->value = (uint64_t)encoder->entry_count << 32 | number;
        writer_uleb(&encoder->named, number);
    }
    return number;
}

WRITER_INLINE uint8_t *store_method(struct encoding *encoding, uint8_t *next,
                                    const struct method *method)
{
    return uleb_store(next, method ? number_method(encoding, method) : 0);
}

WRITER_INLINE uint8_t *store_position(struct encoding *encoding, uint8_t *next,
                                      struct source_position position, const char *file_of_node)
{
    next = uleb_store(next, position.line);
    if (position.file && position.file != file_of_node)
        return uleb_store(next,
                          FILE_FIRST_OFFSET + string_pool_add(encoding->strings, position.file));
    *next = position.file ? FILE_OF_NODE : FILE_NONE;
    return next + 1;
}

WRITER_INLINE uint8_t *store_place(struct encoding *encoding, uint8_t *next,
                                   const struct place *place)
{
    const char *file_of_node =
        place->node == NO_NODE ? NULL : encoding->record->nodes[place->node].opening.file;
    next = store_optional(next, place->node);
    next = store_optional(next, place->il_offset);
    return store_position(encoding, next, place->position, file_of_node);
}

static void put_node(struct encoding *encoding, const struct inline_node *node)
{
    uint8_t *next = writer_begin(encoding->out, LONGEST_PART);
    if (!next)
        return;
    next = store_method(encoding, next, node->method);
    next = store_position(encoding, next, node->opening, NULL);
    writer_commit(encoding->out, store_place(encoding, next, &node->call_site));
}

static bool reads_as_shown(const struct span *span)
{
    const struct place *place = &span->readings[0].place;
    return span->reading_count == 1 && place->node == span->shown.node &&
           place->il_offset == span->shown.il_offset &&
           place->position.file == span->shown.position.file &&
           place->position.line == span->shown.position.line;
}

static uint8_t *store_reading(struct encoding *encoding, uint8_t *next,
                              const struct reading *reading)
{
    uint8_t passed = 0;
    for (int argument = 0; argument < PASSED_ARGUMENT_COUNT; argument++)
        passed |= reading->passed[argument] << argument * PASSED_BITS;
    *next++ = reading->dispatch | (reading->is_division ? READING_IS_DIVISION : 0) |
              (passed ? READING_PASSES : 0) |
              (reading->has_exact_offset ? READING_HAS_EXACT_OFFSET : 0);
    if (passed)
        *next++ = passed;
    return store_method(encoding, next, reading->callee);
}

static void put_span(struct encoding *encoding, const struct span *span, uint32_t previous_offset)
{
    uint8_t *next = writer_begin(encoding->out, LONGEST_PART * ((size_t)span->reading_count + 1));
    if (!next)
        return;
    bool is_as_shown = reads_as_shown(span);
    next = uleb_store(next, span->offset - previous_offset);
    *next++ = span->kind | (span->starts_statement ? SPAN_STARTS_STATEMENT : 0) |
              (span->is_approximate ? SPAN_IS_APPROXIMATE : 0) |
              (span->is_irregular ? SPAN_IS_IRREGULAR : 0) |
              (is_as_shown ? SPAN_READS_AS_SHOWN : 0);
    next = store_place(encoding, next, &span->shown);
    if (!is_as_shown)
        next = uleb_store(next, span->reading_count);
    for (uint32_t index = 0; index < span->reading_count; index++) {
        if (!is_as_shown)
            next = store_place(encoding, next, &span->readings[index].place);
        next = store_reading(encoding, next, &span->readings[index]);
    }
    writer_commit(encoding->out, next);
}

static void put_decision(struct encoding *encoding, const struct decision *decision)
{
    uint8_t *next = writer_begin(encoding->out, LONGEST_PART);
    if (!next)
        return;
    next = store_place(encoding, next, &decision->site);
    next = store_method(encoding, next, decision->callee);
    *next++ = decision->outcome | (decision->reason_is_derived ? DECISION_REASON_IS_DERIVED : 0);
    next = store_optional(next, decision->inlined_node);
    writer_commit(encoding->out,
                  uleb_store(next, string_pool_add(encoding->strings, decision->reason)));
}

static void put_region(struct writer *out, const struct code_region *region)
{
    writer_uleb(out, region->offset);
    writer_uleb(out, region->size);
    writer_uleb(out, region->prologue_size);
    writer_u8(out, region->is_filter);
    writer_uleb(out, region->rule_count);
    uint32_t offset = region->offset;
    for (uint32_t index = 0; index < region->rule_count; index++) {
        const struct frame_rule *rule = &region->rules[index];
        writer_uleb(out, rule->offset - offset);
        writer_u8(out, rule->operation);
        writer_u8(out, rule->dwarf_register);
        writer_sleb(out, rule->value);
        offset = rule->offset;
    }
}

static bool has_call_links(const struct record *record)
{
    for (uint32_t index = 0; index < record->span_count; index++) {
        if (record->spans[index].kind == SPAN_TAIL_JUMP)
            return true;
    }
    for (uint32_t index = 0; index < record->decision_count; index++) {
        enum outcome outcome = record->decisions[index].outcome;
        if (outcome == OUTCOME_TAIL_CALLED || outcome == OUTCOME_TAIL_LOOP)
            return true;
    }
    return record->pointed_to_count;
}

static void put_body(struct encoding *encoding)
{
    const struct record *record = encoding->record;
    struct writer *out = encoding->out;
    writer_uleb(out, record->code_start);
    writer_uleb(out, record->code_size);
    writer_u8(out, record->tier);
    writer_u8(out, (record->may_hide_inlinees ? RECORD_MAY_HIDE_INLINEES : 0) |
                       (record->is_collectible ? RECORD_IS_COLLECTIBLE : 0) |
                       (has_call_links(record) ? RECORD_HAS_CALL_LINKS : 0));
    writer_uleb(out, record->decision_count);
    writer_uleb(out, record->node_count);
    for (uint32_t index = 0; index < record->node_count; index++)
        put_node(encoding, &record->nodes[index]);
    for (uint32_t index = 0; index < record->decision_count; index++)
        put_decision(encoding, &record->decisions[index]);

    writer_uleb(out, record->span_count);
    for (uint32_t index = 0; index < record->span_count; index++)
        put_span(encoding, &record->spans[index], index ? record->spans[index - 1].offset : 0);
    writer_uleb(out, record->region_count);
    for (uint32_t index = 0; index < record->region_count; index++)
        put_region(out, &record->regions[index]);
    writer_uleb(out, record->pointed_to_count);
    for (uint32_t index = 0; index < record->pointed_to_count; index++) {
        uint8_t *next = writer_begin(out, LONGEST_PART);
        if (!next)
            return;
        next = store_method(encoding, next, record->pointed_to[index].method);
        writer_commit(out,
                      store_method(encoding, next, record->pointed_to[index].delegate_constructor));
    }
    variables_encode(out, encoding->strings, &record->variables);
}

// Nearly every method that a record names is the callee of one of its decisions.
static void prefetch_methods(const struct encoder *encoder, const struct record *record)
{
    for (uint32_t index = 0; index < record->decision_count; index++) {
        const struct method *callee = record->decisions[index].callee;
        if (callee) {
            map_prefetch(&encoder->methods, callee->id);
            __builtin_prefetch(callee->display);
        }
    }
}

void encoder_add(struct encoder *encoder, struct string_pool *strings, const struct record *record)
{
    struct writer *entries = &encoder->entries;
    prefetch_methods(encoder, record);
    struct entry_header header = {0};
    size_t start = entries->size;
    writer_bytes(entries, &header, sizeof(header));
    writer_clear(&encoder->named);
    writer_clear(&encoder->body);
    encoder->entry_count++;

    put_body(&(struct encoding){encoder, strings, record, &encoder->body});
    writer_u8(entries, DEFINITION_END);
    writer_uleb(entries, encoder->named.size);
    writer_bytes(entries, encoder->named.data, encoder->named.size);
    writer_bytes(entries, encoder->body.data, encoder->body.size);
    entries->failed |= encoder->named.failed || encoder->body.failed || strings->bytes.failed;
    if (entries->failed)
        return;

    header.size = (uint32_t)(entries->size - start - sizeof(header));
    header.strings_end = (uint32_t)strings->bytes.size;
    header.checksum =
        entry_checksum((struct bytes){entries->data + start + sizeof(header), header.size},
                       (struct bytes){strings->bytes.data + encoder->strings_end,
                                      header.strings_end - encoder->strings_end});
    memcpy(entries->data + start, &header, sizeof(header));
    encoder->strings_end = header.strings_end;
}
