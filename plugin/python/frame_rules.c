#include "plugin/analysis/unwind/frame_row.h"
#include "plugin/python/binding.h"

BINDING(frame_rules)
{
    static const char *const names[DWARF_REGISTER_COUNT] = {
        [DWARF_RBX] = "rbx", [DWARF_RBP] = "rbp", [DWARF_RSP] = "rsp", [DWARF_R12] = "r12",
        [DWARF_R13] = "r13", [DWARF_R14] = "r14", [DWARF_R15] = "r15", [DWARF_RIP] = "rip",
    };
    unsigned long long address;
    TRY(call_parse_with_target(call, "K", &address));
    const struct record *record = target_record_at(call->target, address);
    struct frame_row row;
    if (!record || !frame_row_from_record(record, (uint32_t)(address - record->code_start), &row) ||
        !names[row.cfa.base])
        return NULL;
    struct json *json = &call->result;
    json_begin_object(json, NULL);
    json_unsigned(json, "start", record->code_start);
    json_string(json, "base", names[row.cfa.base]);
    json_unsigned(json, "size", (uint32_t)row.cfa.offset);
    json_begin_object(json, "depths");
    for (size_t index = 0; index < DWARF_REGISTER_COUNT; index++)
        if (names[index] && row.registers[index].kind == RULE_STORED)
            json_unsigned(json, names[index], -(uint32_t)row.registers[index].offset);
    json_end_object(json);
    json_end_object(json);
    return NULL;
}
