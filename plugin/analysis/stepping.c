#include "plugin/analysis/stepping.h"

#include "plugin/analysis/tail_graph.h"

// Each destination costs GDB a breakpoint.
#define DESTINATION_LIMIT 2000

struct search {
    struct target *target;
    const struct step *step;
    struct arena *arena;
    struct destinations *destinations;
    struct map called_names;
    bool calls_pointer;
};

static void add_destination(struct search *search, const struct record *record, uint32_t offset)
{
    const struct span *span = record_span_at(record, offset);
    if (span && span->shown.position.line &&
        search->destinations->addresses.count < DESTINATION_LIMIT)
        *ARRAY_PUSH(search->arena, &search->destinations->addresses) = record->code_start + offset;
}

static void add_handlers(struct search *search, const struct record *record)
{
    const struct code_region *last = NULL;
    for (uint32_t index = 0; record->region_count > 1 && index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        const struct code_region *funclet = record_funclet_at(record, span->offset);
        if (funclet && funclet != last && span->kind != SPAN_PROLOGUE && span->starts_statement) {
            add_destination(search, record, span->offset);
            last = funclet;
        }
    }
}

// After a catch block, or for one that is no funclet, the runtime resumes a method in its body.
static void add_body(struct search *search, const struct record *record)
{
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        if (span->starts_statement && span->offset > record_entry_offset(record) &&
            !record_funclet_at(record, span->offset))
            add_destination(search, record, span->offset);
    }
}

// A step may pass several lines of optimized code, so every call of the method counts.
static void note_calls(struct search *search, const struct record *record)
{
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        for (uint32_t each = 0; each < span->reading_count; each++) {
            const struct reading *reading = &span->readings[each];
            search->calls_pointer |= reading->dispatch == DISPATCH_INDIRECT;
            if (reading->callee)
                map_insert(&search->called_names, method_name_key(reading->callee));
        }
    }
}

static bool may_be_entered(const struct search *search, const struct code *code,
                           const struct record *current)
{
    if (code->tier == TIER_OSR)
        return current->tier != TIER_OSR && code->root->id == current->nodes[0].method->id;
    if (!code->root->module || code->root->module->symbols != SYMBOLS_LOADED)
        return false;
    return search->calls_pointer || map_find(&search->called_names, method_name_key(code->root));
}

static struct error *find_destinations(void *context)
{
    struct search *search = context;
    const struct step *step = search->step;
    for (uint32_t frame = 0; frame < step->frame_count; frame++) {
        const struct record *record = target_record_at(search->target, step->addresses[frame]);
        if (record)
            add_handlers(search, record);
        if (record && step->has_thrown)
            add_body(search, record);
    }
    const struct record *current =
        step->frame_count ? target_record_at(search->target, step->addresses[0]) : NULL;
    if (!current)
        return NULL;
    search->destinations->is_in_handler =
        record_funclet_at(current, (uint32_t)(step->addresses[0] - current->code_start));
    if (search->destinations->is_in_handler)
        add_body(search, current);
    if (step->enters_calls)
        note_calls(search, current);
    struct code_list codes;
    TRY(target_codes(search->target, &codes));
    for (uint32_t index = codes.count; index-- > 0;) {
        if (!may_be_entered(search, codes.items[index], current))
            continue;
        const struct record *record = target_record(search->target, codes.items[index]);
        if (record)
            add_destination(search, record, record_entry_offset(record));
    }
    return NULL;
}

struct error *step_destinations(struct target *target, const struct step *step, struct arena *arena,
                                struct destinations *destinations)
{
    struct search search = {target, step, arena, destinations, .called_names.arena = arena};
    return arena_guard(arena, find_destinations, &search);
}
