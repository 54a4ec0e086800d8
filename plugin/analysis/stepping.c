#include "plugin/analysis/stepping.h"

#include "plugin/analysis/tail_graph.h"

// Each destination costs GDB a breakpoint.
#define DESTINATION_LIMIT 2000

struct search {
    struct target *target;
    const struct step *step;
    struct arena *arena;
    address_list *destinations;
    struct map called_names;
    bool calls_pointer;
};

static void add_first_statement(struct search *search, const struct record *record,
                                const struct code_region *region)
{
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        bool is_inside = !region || span->offset - region->offset < region->size;
        if (is_inside && span->kind != SPAN_PROLOGUE && span->shown.position.line) {
            if (search->destinations->count < DESTINATION_LIMIT)
                *ARRAY_PUSH(search->arena, search->destinations) =
                    record->code_start + span->offset;
            return;
        }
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
        for (uint32_t index = 1; record && index < record->region_count; index++)
            add_first_statement(search, record, &record->regions[index]);
    }
    const struct record *current =
        step->frame_count ? target_record_at(search->target, step->addresses[0]) : NULL;
    if (!current)
        return NULL;
    if (step->enters_calls)
        note_calls(search, current);
    struct code_list codes;
    TRY(target_codes(search->target, &codes));
    for (uint32_t index = codes.count; index-- > 0;) {
        if (!may_be_entered(search, codes.items[index], current))
            continue;
        const struct record *record = target_record(search->target, codes.items[index]);
        if (record)
            add_first_statement(search, record, NULL);
    }
    return NULL;
}

struct error *step_destinations(struct target *target, const struct step *step, struct arena *arena,
                                address_list *destinations)
{
    struct search search = {target, step, arena, destinations, .called_names.arena = arena};
    return arena_guard(arena, find_destinations, &search);
}
