// Follows each region's rules, and asks libdwarf for its own result wherever one takes effect.
#include "jit/record/registers.h"
#include "plugin/target/verify/witness.h"

struct state {
    Dwarf_Signed base_register;
    Dwarf_Signed base_offset;
    Dwarf_Signed saved_at[DWARF_REGISTER_COUNT];
    bool is_saved[DWARF_REGISTER_COUNT];
    struct state *remembered;
};

static void apply(struct arena *arena, struct state *state, const struct frame_rule *rule)
{
    switch (rule->operation) {
    case FRAME_DEFINE_CFA:
        state->base_register = rule->dwarf_register;
        state->base_offset = rule->value;
        break;
    case FRAME_SAVE_REGISTER:
    case FRAME_RESTORE_REGISTER:
        state->is_saved[rule->dwarf_register] = rule->operation == FRAME_SAVE_REGISTER;
        state->saved_at[rule->dwarf_register] = rule->value;
        break;
    case FRAME_REMEMBER_STATE:
        state->remembered = arena_copy(arena, state, sizeof(*state));
        break;
    case FRAME_RESTORE_STATE:
        if (state->remembered)
            *state = *state->remembered;
        break;
    }
}

static struct error *compare_state(struct witness *witness, Dwarf_Fde frame, uint32_t offset,
                                   const struct state *state, uint8_t column)
{
    Dwarf_Addr address = witness->record->code_start + offset;
    Dwarf_Small type;
    Dwarf_Signed has_offset;
    Dwarf_Signed base;
    Dwarf_Signed value;
    TRY_READ(witness, dwarf_get_fde_info_for_cfa_reg3, frame, address, &type, &has_offset, &base,
             &value, &(Dwarf_Ptr){0}, &(Dwarf_Addr){0});
    REQUIRE(witness, base == state->base_register && value == state->base_offset, "a CFA");
    TRY_READ(witness, dwarf_get_fde_info_for_reg3, frame, column, address, &type, &has_offset,
             &base, &value, &(Dwarf_Ptr){0}, &(Dwarf_Addr){0});
    REQUIRE(witness,
            state->is_saved[column] ? has_offset && value == state->saved_at[column] : !has_offset,
            "a saved register");
    return NULL;
}

static struct error *verify_region(struct witness *witness, const struct code_region *region)
{
    uint64_t start = witness->record->code_start + region->offset;
    struct map_entry *entry = map_find(&witness->frames, start);
    REQUIRE(witness, entry, "having no FDE");
    Dwarf_Fde frame = entry->pointer;
    map_remove(&witness->frames, start);
    Dwarf_Unsigned size;
    TRY_READ(witness, dwarf_get_fde_range, frame, NULL, &size, NULL, NULL, NULL, NULL, NULL);
    REQUIRE(witness, size == region->size, "the size of an FDE");
    witness->verified->frames++;

    struct state state = {DWARF_RSP, STACK_SLOT_SIZE, .saved_at[DWARF_RIP] = -STACK_SLOT_SIZE,
                          .is_saved[DWARF_RIP] = true};
    uint32_t applied = 0;
    uint32_t end = region->offset + region->size;
    for (uint32_t index = 0; index < region->rule_count && region->rules[index].offset < end;
         index++) {
        const struct frame_rule *rule = &region->rules[index];
        while (applied < region->rule_count && region->rules[applied].offset <= rule->offset)
            apply(witness->arena, &state, &region->rules[applied++]);
        TRY(compare_state(witness, frame, rule->offset, &state, rule->dwarf_register));
    }
    return compare_state(witness, frame, end - 1, &state, DWARF_RIP);
}

struct error *verify_frames(struct witness *witness)
{
    for (uint32_t index = 0; index < witness->record->region_count; index++) {
        if (witness->record->regions[index].size)
            TRY(verify_region(witness, &witness->record->regions[index]));
    }
    return NULL;
}
