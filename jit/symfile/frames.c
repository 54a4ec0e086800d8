// .debug_frame: one CIE, and an FDE for each region (DWARF 4, section 6.4).
#include <libdwarf/dwarf.h>

#include "jit/record/registers.h"
#include "jit/symfile/unit.h"

enum {
    CIE_VERSION = 1,
    LARGEST_INLINE_OPERAND = 0x3f,
};

static void end_frame(struct writer *out, size_t start)
{
    while (!out->failed && out->size % sizeof(uint64_t))
        writer_u8(out, DW_CFA_nop);
    length_end(out, start);
}

// Offsets count in bytes, downwards.
static void write_rule(struct writer *out, const struct frame_rule *rule)
{
    switch (rule->operation) {
    case FRAME_DEFINE_CFA:
        writer_u8(out, rule->value >= 0 ? DW_CFA_def_cfa : DW_CFA_def_cfa_sf);
        writer_uleb(out, rule->dwarf_register);
        if (rule->value >= 0)
            writer_uleb(out, (uint64_t)rule->value);
        else
            writer_sleb(out, -(int64_t)rule->value);
        break;
    case FRAME_SAVE_REGISTER:
        writer_u8(out, DW_CFA_offset_extended_sf);
        writer_uleb(out, rule->dwarf_register);
        writer_sleb(out, -(int64_t)rule->value);
        break;
    case FRAME_RESTORE_REGISTER:
        writer_u8(out, DW_CFA_same_value);
        writer_uleb(out, rule->dwarf_register);
        break;
    case FRAME_REMEMBER_STATE:
        writer_u8(out, DW_CFA_remember_state);
        break;
    case FRAME_RESTORE_STATE:
        writer_u8(out, DW_CFA_restore_state);
        break;
    }
}

void write_common_frame(struct writer *out)
{
    size_t start = length_begin(out);
    writer_u32(out, UINT32_MAX); // marks a CIE
    writer_u8(out, CIE_VERSION);
    writer_string(out, "");
    writer_uleb(out, 1);  // code alignment
    writer_sleb(out, -1); // data alignment
    writer_u8(out, DWARF_RIP);
    write_rule(out, &(struct frame_rule){0, FRAME_DEFINE_CFA, DWARF_RSP, STACK_SLOT_SIZE});
    write_rule(out, &(struct frame_rule){0, FRAME_SAVE_REGISTER, DWARF_RIP, -STACK_SLOT_SIZE});
    end_frame(out, start);
}

static void advance(struct writer *out, uint32_t distance)
{
    if (distance > LARGEST_INLINE_OPERAND) {
        writer_u8(out, DW_CFA_advance_loc4);
        writer_u32(out, distance);
    } else if (distance) {
        writer_u8(out, DW_CFA_advance_loc | distance);
    }
}

void write_frames(struct writer *out, const struct record *record)
{
    for (uint32_t index = 0; index < record->region_count; index++) {
        const struct code_region *region = &record->regions[index];
        size_t start = length_begin(out);
        writer_u32(out, 0); // the CIE's offset
        writer_u64(out, record->code_start + region->offset);
        writer_u64(out, region->size);
        uint32_t offset = region->offset;
        for (uint32_t which = 0; which < region->rule_count; which++) {
            const struct frame_rule *rule = &region->rules[which];
            advance(out, rule->offset - offset);
            write_rule(out, rule);
            offset = rule->offset;
        }
        end_frame(out, start);
    }
}
