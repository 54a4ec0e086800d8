#include "tests/unit/random_record.h"

#include <inttypes.h>
#include <stdlib.h>

#include "jit/base/memory.h"
#include "jit/base/writer.h"
#include "jit/record/registers.h"

enum {
    SHARED_METHOD_COUNT = 5000
};

struct maker {
    struct arena *arena;
    unsigned state;
    struct record record;
    bool has_lines;
};

static const struct module modules[] = {
    {1, "Shop", "/srv/Shop.dll", {1, 2, 3}, 0, SYMBOLS_LOADED, false},
    {2, "System.Private.CoreLib", "/usr/lib/corelib.dll", {4}, 0x7f0000, SYMBOLS_MISSING, true},
};

static uint32_t below(struct maker *maker, uint32_t limit)
{
    return (uint32_t)rand_r(&maker->state) % limit;
}

static const struct method *method_of(struct arena *arena, uint64_t id)
{
    struct method *method = ARENA_NEW(arena, struct method, 1);
    *method = (struct method){id, id % 7 ? &modules[id % 2] : NULL, 0x06000000 + id % 999, id % 90,
                              id % 64};
    method->name = arena_format(arena, "GetSymbolInfo%" PRIu64, id);
    method->type = arena_format(arena, "Company.Product.Analysis.Binder%" PRIu64, id % 500);
    method->display = arena_format(arena, "%s.%s", method->type, method->name);
    method->parameters = id % 3 ? "(int, string)" : "()";
    return method;
}

// Some callees are far more common than others.
static const struct method *random_method(struct maker *maker)
{
    return method_of(maker->arena, 1 + below(maker, 1 + below(maker, SHARED_METHOD_COUNT)));
}

static struct source_position random_position(struct maker *maker)
{
    static const char *const files[] = {"/src/Shop/Price.cs", "/src/a b/größe.cs", "C:\\src\\W.cs"};
    if (!maker->has_lines || below(maker, 8) == 0)
        return (struct source_position){0};
    return (struct source_position){files[below(maker, COUNT_OF(files))],
                                    1 + below(maker, below(maker, 4) ? 12 : 100000)};
}

static struct place random_place(struct maker *maker, uint32_t node_limit)
{
    struct place place = {.node = below(maker, node_limit)};
    place.il_offset = below(maker, 8) ? below(maker, 300) : NO_IL_OFFSET;
    place.position = random_position(maker);
    return place;
}

static void make_nodes(struct maker *maker, uint32_t seed)
{
    uint32_t count = maker->record.node_count = 1 + below(maker, 20);
    struct inline_node *nodes = ARENA_NEW(maker->arena, struct inline_node, count);
    nodes[0] = (struct inline_node){method_of(maker->arena, SHARED_METHOD_COUNT + 1 + seed),
                                    {NO_NODE, NO_IL_OFFSET},
                                    random_position(maker)};
    for (uint32_t index = 1; index < count; index++) {
        nodes[index].method = random_method(maker);
        nodes[index].call_site = random_place(maker, index);
        nodes[index].opening = random_position(maker);
    }
    maker->record.nodes = nodes;
}

static void make_readings(struct maker *maker, struct span *span)
{
    span->reading_count = below(maker, 16) ? 1 : 2 + below(maker, 2);
    struct reading *readings = ARENA_NEW(maker->arena, struct reading, span->reading_count);
    for (uint32_t index = 0; index < span->reading_count; index++) {
        struct reading *reading = &readings[index];
        reading->place = index || !below(maker, 16) ? random_place(maker, maker->record.node_count)
                                                    : span->shown;
        reading->dispatch = span->kind == SPAN_CALL ? below(maker, DISPATCH_HELPER + 1) : 0;
        reading->is_division = span->kind == SPAN_FAULT && below(maker, 2);
        reading->has_exact_offset = reading->place.il_offset % 2;
        reading->passed[1] = span->kind == SPAN_TAIL_JUMP ? PASSED_ARGUMENT_COUNT : 0;
        reading->callee = reading->dispatch == DISPATCH_DIRECT ? random_method(maker) : NULL;
    }
    span->readings = readings;
}

static void make_spans(struct maker *maker)
{
    struct record *record = &maker->record;
    record->span_count = below(maker, 10) ? below(maker, 60) : 0;
    struct span *spans = ARENA_NEW(maker->arena, struct span, record->span_count);
    uint32_t offset = 0;
    for (uint32_t index = 0; index < record->span_count; index++) {
        struct span *span = &spans[index];
        span->offset = offset;
        offset += below(maker, 50);
        span->kind = index < 2 ? below(maker, 2) : below(maker, SPAN_FAULT + 1);
        if (span->kind == SPAN_TAIL_JUMP && below(maker, 50))
            span->kind = SPAN_CALL;
        span->starts_statement = below(maker, 2);
        span->is_approximate = !below(maker, 9);
        span->is_irregular = span->starts_statement && span->offset % 5 == 0;
        span->shown = index && below(maker, 2) ? spans[index - 1].shown
                                               : random_place(maker, record->node_count);
        make_readings(maker, span);
    }
    record->spans = spans;
    record->code_size = offset + 4 + below(maker, 200);
}

static void make_decisions(struct maker *maker)
{
    static const char *const reasons[] = {"", "too many il bytes", "target not direct"};
    struct record *record = &maker->record;
    record->decision_count = below(maker, 37);
    struct decision *decisions = ARENA_NEW(maker->arena, struct decision, record->decision_count);
    for (uint32_t index = 0; index < record->decision_count; index++) {
        struct decision *decision = &decisions[index];
        decision->site = below(maker, 9) ? random_place(maker, record->node_count)
                                         : (struct place){NO_NODE, NO_IL_OFFSET};
        decision->inlined_node = index + 1 < record->node_count ? index + 1 : NO_NODE;
        decision->callee = index + 1 < record->node_count ? record->nodes[index + 1].method
                           : below(maker, 9)              ? random_method(maker)
                                                          : NULL;
        decision->outcome =
            below(maker, 50) ? below(maker, 2) : below(maker, OUTCOME_TAIL_LOOP + 1);
        decision->reason = reasons[below(maker, COUNT_OF(reasons))];
        decision->reason_is_derived = below(maker, 2);
    }
    record->decisions = decisions;
}

static void make_rules(struct maker *maker, struct code_region *region)
{
    region->rule_count = below(maker, 14);
    struct frame_rule *rules = ARENA_NEW(maker->arena, struct frame_rule, region->rule_count);
    uint32_t offset = region->offset;
    uint32_t remembered = 0;
    for (uint32_t index = 0; index < region->rule_count; index++) {
        struct frame_rule *rule = &rules[index];
        rule->offset = offset += below(maker, below(maker, 5) ? 4 : 200);
        rule->operation = below(maker, FRAME_RESTORE_STATE + (remembered > 0));
        remembered += rule->operation == FRAME_REMEMBER_STATE;
        remembered -= rule->operation == FRAME_RESTORE_STATE;
        rule->dwarf_register = below(maker, DWARF_RIP);
        rule->value = (int32_t)below(maker, 600) - (rule->operation == FRAME_DEFINE_CFA ? 20 : 580);
    }
    region->rules = rules;
}

static void make_regions(struct maker *maker)
{
    struct record *record = &maker->record;
    record->region_count = below(maker, 4) ? 1 : below(maker, 4);
    struct code_region *regions = ARENA_NEW(maker->arena, struct code_region, record->region_count);
    for (uint32_t index = 0; index < record->region_count; index++) {
        uint32_t size = record->code_size / record->region_count;
        regions[index] = (struct code_region){index * size, size, below(maker, size)};
        regions[index].is_filter = index == 2;
        make_rules(maker, &regions[index]);
    }
    record->regions = regions;
}

static const struct value_type *random_type(struct maker *maker)
{
    struct value_type *type = ARENA_NEW(maker->arena, struct value_type, 1);
    type->kind = below(maker, VALUE_BY_REFERENCE + 1);
    type->size =
        type->kind >= VALUE_BOOLEAN && type->kind <= VALUE_FLOAT ? 1 << below(maker, 4) : 0;
    type->rank = type->kind == VALUE_ARRAY ? below(maker, 4) : 0;
    type->name = arena_format(maker->arena, "Company.Product.Kind%u", below(maker, 200));
    type->element = value_kind_has_element(type->kind) ? random_type(maker) : NULL;
    return type;
}

static void make_locations(struct maker *maker, struct variable *variable)
{
    variable->location_count = below(maker, 3);
    struct location *locations = ARENA_NEW(maker->arena, struct location, variable->location_count);
    for (uint32_t index = 0; index < variable->location_count; index++) {
        struct location *location = &locations[index];
        location->end = 1 + below(maker, maker->record.code_size);
        location->start = below(maker, location->end);
        location->dwarf_register = below(maker, DWARF_RIP);
        location->is_in_memory = below(maker, 2);
        location->offset = location->is_in_memory ? (int32_t)below(maker, 600) - 300 : 0;
        while (location->hop_count < HOP_LIMIT && !below(maker, 3))
            location->hops[location->hop_count++] = below(maker, 300);
    }
    variable->locations = locations;
}

// Each block lies inside the one before it.
static void make_variables(struct maker *maker)
{
    uint32_t count = below(maker, 5);
    uint32_t block_count = count ? 1 + below(maker, 3) : 0;
    struct block *blocks = ARENA_NEW(maker->arena, struct block, block_count);
    for (uint32_t index = 1; index < block_count; index++)
        blocks[index] = (struct block){index - 1, 40 * index, 300 - 40 * index};
    struct variable *items = ARENA_NEW(maker->arena, struct variable, count);
    for (uint32_t index = 0; index < count; index++) {
        struct variable *variable = &items[index];
        variable->name = arena_format(maker->arena, "item%u", below(maker, 100));
        variable->type = random_type(maker);
        variable->node = below(maker, 4) ? 0 : below(maker, maker->record.node_count);
        variable->block = variable->node ? 0 : below(maker, block_count);
        variable->is_argument = below(maker, 2);
        make_locations(maker, variable);
    }
    if (count)
        maker->record.variables =
            (struct variables){items, count, blocks, block_count, {8, 16, below(maker, 2) * 16}};
}

struct record random_record(struct arena *arena, uint32_t seed, uint64_t code_start)
{
    struct maker maker = {arena, seed * 2654435761U, {.code_start = code_start}};
    maker.has_lines = below(&maker, 3);
    maker.record.tier = below(&maker, TIER_STUB + 1);
    maker.record.may_hide_inlinees = !below(&maker, 5);
    make_nodes(&maker, seed);
    make_spans(&maker);
    make_decisions(&maker);
    make_regions(&maker);
    if (!below(&maker, 10)) {
        const struct method *method = random_method(&maker);
        struct taken_address address = {method, random_method(&maker)};
        maker.record.pointed_to = arena_copy(arena, &address, sizeof(address));
        maker.record.pointed_to_count = 1;
    }
    make_variables(&maker);
    return maker.record;
}

static void describe_method(struct writer *out, const struct method *method)
{
    if (!method) {
        writer_text(out, " none");
        return;
    }
    writer_format(out, " [%" PRIu64 " %x %u %u %s %s %s %s]", method->id, method->token,
                  method->il_size, method->flags, method->name, method->type, method->display,
                  method->parameters);
    const struct module *module = method->module;
    if (module)
        writer_format(out, " of %" PRIu64 " %s %s %u %" PRIx64 " %d %d", module->id, module->name,
                      module->path, module->mvid[2], module->base, module->symbols,
                      module->is_framework);
}

static void describe_place(struct writer *out, struct place place)
{
    writer_format(out, " %u+%u %s:%u", place.node, place.il_offset,
                  place.position.file ? place.position.file : "-", place.position.line);
}

static void describe_span(struct writer *out, const struct span *span)
{
    writer_format(out, "\nspan %u %d %d %d %d", span->offset, span->kind, span->starts_statement,
                  span->is_approximate, span->is_irregular);
    describe_place(out, span->shown);
    for (uint32_t index = 0; index < span->reading_count; index++) {
        writer_format(out, " / %d %d %d %d", span->readings[index].has_exact_offset,
                      span->readings[index].dispatch, span->readings[index].is_division,
                      span->readings[index].passed[1]);
        describe_place(out, span->readings[index].place);
        describe_method(out, span->readings[index].callee);
    }
}

static void describe_region(struct writer *out, const struct code_region *region)
{
    writer_format(out, "\nregion %u %u %u %d", region->offset, region->size, region->prologue_size,
                  region->is_filter);
    for (uint32_t index = 0; index < region->rule_count; index++) {
        const struct frame_rule *rule = &region->rules[index];
        writer_format(out, " (%u %d %u %d)", rule->offset, rule->operation, rule->dwarf_register,
                      rule->value);
    }
}

static void describe_variable(struct writer *out, const struct variable *variable)
{
    writer_format(out, "\nvariable %s %u %u %d", variable->name, variable->node, variable->block,
                  variable->is_argument);
    for (const struct value_type *type = variable->type; type; type = type->element)
        writer_format(out, " <%d %u %u %s>", type->kind, type->size, type->rank, type->name);
    for (uint32_t index = 0; index < variable->location_count; index++) {
        const struct location *location = &variable->locations[index];
        writer_format(out, " (%u %u %u %d %d)", location->start, location->end,
                      location->dwarf_register, location->is_in_memory, location->offset);
        for (uint32_t hop = 0; hop < location->hop_count; hop++)
            writer_format(out, "+%u", location->hops[hop]);
    }
}

static void describe_variables(struct writer *out, const struct variables *variables)
{
    writer_format(out, "\narrays %u %u %u", variables->arrays.length, variables->arrays.items,
                  variables->arrays.bounds_pointer);
    for (uint32_t index = 1; index < variables->block_count; index++) {
        const struct block *block = &variables->blocks[index];
        writer_format(out, "\nblock %u %u %u", block->parent, block->il_start, block->il_end);
    }
    for (uint32_t index = 0; index < variables->count; index++)
        describe_variable(out, &variables->items[index]);
}

const char *record_describe(struct arena *arena, const struct record *record)
{
    AUTO_WRITER struct writer out = {0};
    writer_format(&out, "%" PRIx64 " %u %d %d %d", record->code_start, record->code_size,
                  record->tier, record->may_hide_inlinees, record->is_collectible);
    for (uint32_t index = 0; index < record->node_count; index++) {
        writer_text(&out, "\nnode");
        describe_method(&out, record->nodes[index].method);
        describe_place(&out, record->nodes[index].call_site);
        describe_place(&out, (struct place){.position = record->nodes[index].opening});
    }
    for (uint32_t index = 0; index < record->span_count; index++)
        describe_span(&out, &record->spans[index]);
    for (uint32_t index = 0; index < record->decision_count; index++) {
        const struct decision *decision = &record->decisions[index];
        writer_format(&out, "\ndecision %d %u '%s' %d", decision->outcome, decision->inlined_node,
                      decision->reason, decision->reason_is_derived);
        describe_place(&out, decision->site);
        describe_method(&out, decision->callee);
    }
    for (uint32_t index = 0; index < record->region_count; index++)
        describe_region(&out, &record->regions[index]);
    for (uint32_t index = 0; index < record->pointed_to_count; index++) {
        describe_method(&out, record->pointed_to[index].method);
        describe_method(&out, record->pointed_to[index].delegate_constructor);
    }
    describe_variables(&out, &record->variables);
    return arena_copy_string(arena, writer_as_string(&out));
}
