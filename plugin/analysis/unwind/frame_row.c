#include "plugin/analysis/unwind/frame_row.h"

enum {
    REMEMBERED_LIMIT = 4
};

static bool run_rules(const struct code_region *region, uint32_t offset, struct frame_row *row)
{
    *row = (struct frame_row){.cfa = {RULE_SUM, DWARF_RSP, STACK_SLOT_SIZE},
                              .registers[DWARF_RIP] = {RULE_STORED, BASE_CFA, -STACK_SLOT_SIZE}};
    struct frame_row remembered[REMEMBERED_LIMIT];
    uint32_t remembered_count = 0;
    for (uint32_t index = 0; index < region->rule_count; index++) {
        const struct frame_rule *rule = &region->rules[index];
        if (rule->offset > offset)
            break;
        if (rule->dwarf_register >= DWARF_REGISTER_COUNT)
            continue;
        switch (rule->operation) {
        case FRAME_DEFINE_CFA:
            row->cfa = (struct register_rule){RULE_SUM, rule->dwarf_register, rule->value};
            break;
        case FRAME_SAVE_REGISTER:
            row->registers[rule->dwarf_register] =
                (struct register_rule){RULE_STORED, BASE_CFA, rule->value};
            break;
        case FRAME_RESTORE_REGISTER:
            row->registers[rule->dwarf_register].kind = RULE_UNCHANGED;
            break;
        case FRAME_REMEMBER_STATE:
            if (remembered_count == REMEMBERED_LIMIT)
                return false;
            remembered[remembered_count++] = *row;
            break;
        case FRAME_RESTORE_STATE:
            if (remembered_count == 0)
                return false;
            *row = remembered[--remembered_count];
            break;
        }
    }
    return true;
}

bool frame_row_from_record(const struct record *record, uint32_t offset, struct frame_row *row)
{
    for (uint32_t index = 0; index < record->region_count; index++) {
        const struct code_region *region = &record->regions[index];
        if (offset - region->offset < region->size)
            return run_rules(region, offset, row);
    }
    return false;
}
