#include "jit/values/locations.h"

#include "jit/base/search.h"
#include "jit/base/sort.h"
#include "jit/record/registers.h"

static void add_unsettled(struct location_filter *filter, uint32_t start, uint32_t end)
{
    if (start < end)
        *ARRAY_PUSH(filter->arena, &filter->unsettled) = (struct code_range){start, end};
}

// An epilogue is where the frame's address is found otherwise than after the prologue.
static void find_unsettled(struct location_filter *filter, const struct code_region *region)
{
    uint32_t body = region->offset + region->prologue_size;
    add_unsettled(filter, region->offset, body);
    struct frame_rule settled = {.dwarf_register = DWARF_RSP, .value = STACK_SLOT_SIZE};
    uint32_t since = UINT32_MAX;
    for (uint32_t index = 0; index < region->rule_count; index++) {
        const struct frame_rule *rule = &region->rules[index];
        bool is_definition = rule->operation == FRAME_DEFINE_CFA;
        if (is_definition && rule->offset <= body)
            settled = *rule;
        bool settles = rule->operation == FRAME_RESTORE_STATE ||
                       (is_definition && rule->dwarf_register == settled.dwarf_register &&
                        rule->value == settled.value);
        if (settles) {
            add_unsettled(filter, since, rule->offset);
            since = UINT32_MAX;
        } else if (since == UINT32_MAX &&
                   (is_definition || rule->operation == FRAME_RESTORE_REGISTER)) {
            since = rule->offset;
        }
    }
    add_unsettled(filter, since, region->offset + region->size);
}

static int compare_starts(const void *first, const void *second)
{
    uint32_t left = ((const struct code_range *)first)->start;
    uint32_t right = ((const struct code_range *)second)->start;
    return (left > right) - (left < right);
}

static void join_unsettled(struct location_filter *filter)
{
    struct code_range *ranges = filter->unsettled.items;
    if (!ranges)
        return;
    SORT(ranges, filter->unsettled.count, compare_starts);
    uint32_t last = 0;
    for (uint32_t index = 1; index < filter->unsettled.count; index++) {
        if (ranges[index].start > ranges[last].end)
            ranges[++last] = ranges[index];
        else if (ranges[index].end > ranges[last].end)
            ranges[last].end = ranges[index].end;
    }
    filter->unsettled.count = last + 1;
}

void location_filter_init(struct location_filter *filter, struct arena *arena,
                          const struct record *record)
{
    *filter = (struct location_filter){arena, record};
    for (uint32_t index = 0; index < record->region_count; index++)
        find_unsettled(filter, &record->regions[index]);
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        uint32_t end = index + 1 < record->span_count ? span[1].offset : record->code_size;
        if (span->kind == SPAN_PROLOGUE)
            add_unsettled(filter, span->offset, end);
        else if (span->kind == SPAN_CALL)
            *ARRAY_PUSH(arena, &filter->calls) = (struct code_range){span->offset, end};
    }
    join_unsettled(filter);
}

static uint32_t first_ending_after(const struct code_range *ranges, uint32_t count, uint32_t offset)
{
    return COUNT_LEADING(at, count, ranges[at].end <= offset);
}

static bool survives_calls(uint8_t dwarf_register)
{
    return dwarf_register == DWARF_RBX || dwarf_register == DWARF_RBP ||
           dwarf_register == DWARF_RSP ||
           (dwarf_register >= DWARF_R12 && dwarf_register <= DWARF_R15);
}

// GDB takes a register that no callee saved to be unchanged, and looks a caller's variables up at
// the last byte of its call. So such a register counts for a call's first byte, and no further.
static uint32_t end_at_call(const struct location_filter *filter, const struct location *location)
{
    if (survives_calls(location->dwarf_register))
        return location->end;
    if (!filter->record->span_count)
        return 0;
    uint32_t next = first_ending_after(filter->calls.items, filter->calls.count, location->start);
    uint32_t limit = next < filter->calls.count ? filter->calls.items[next].start + 1 : UINT32_MAX;
    return limit < location->end ? limit : location->end;
}

static void keep(struct arena *arena, location_list *kept, struct location location, uint32_t start,
                 uint32_t end)
{
    location.start = start;
    location.end = end;
    if (start < end)
        *ARRAY_PUSH(arena, kept) = location;
}

void location_filter_add(const struct location_filter *filter, struct location claimed,
                         location_list *kept)
{
    if (claimed.end > filter->record->code_size)
        claimed.end = filter->record->code_size;
    uint32_t start = claimed.start;
    uint32_t end = end_at_call(filter, &claimed);
    const struct code_range *holes = filter->unsettled.items;
    uint32_t index = first_ending_after(holes, filter->unsettled.count, start);
    for (; index < filter->unsettled.count && holes[index].start < end; index++) {
        // An argument's register is as the caller left it until the first instruction has run.
        bool is_entry = start == 0 && holes[index].start == 0 && !claimed.is_in_memory &&
                        !survives_calls(claimed.dwarf_register) && filter->record->tier != TIER_OSR;
        keep(filter->arena, kept, claimed, start, is_entry ? 1 : holes[index].start);
        start = holes[index].end;
    }
    keep(filter->arena, kept, claimed, start, end);
}

bool location_enter(struct location *location, bool is_pointer, uint32_t offset)
{
    if (is_pointer) {
        if (location->hop_count == HOP_LIMIT || location->dwarf_register >= DWARF_RIP)
            return false;
        location->hops[location->hop_count++] = offset;
    } else if (location->hop_count) {
        location->hops[location->hop_count - 1] += offset;
    } else {
        location->offset += (int32_t)offset;
    }
    return location->hop_count || location->is_in_memory;
}
