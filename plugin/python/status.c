#include "plugin/python/binding.h"

#include "plugin/analysis/symbol_notes.h"

static void write_tiers(struct json *json, struct code_list codes)
{
    uint64_t counts[TIER_STUB + 1] = {0};
    for (uint32_t index = 0; index < codes.count; index++)
        counts[codes.items[index]->tier]++;
    json_begin_object(json, "tiers");
    for (enum tier tier = 0; tier <= TIER_STUB; tier++) {
        if (counts[tier])
            json_unsigned(json, tier_name(tier), counts[tier]);
    }
    json_end_object(json);
}

BINDING(store_status)
{
    TRY(call_parse_with_target(call, ""));
    const struct target_status *status = target_status(call->target);
    struct code_list codes;
    TRY(target_codes(call->target, &codes));
    uint64_t inlinee_count = 0;
    for (uint32_t index = 0; index < codes.count; index++)
        inlinee_count += codes.items[index]->inlinee_count;

    struct json *json = &call->result;
    json_begin_object(json, NULL);
    json_string(json, "runtime", status->runtime);
    json_string(json, "version", status->runtime_version);
    json_unsigned(json, "methods", status->record_count);
    write_tiers(json, codes);
    json_unsigned(json, "inlinees", inlinee_count);
    json_unsigned(json, "decisions", status->decision_count);
    json_unsigned(json, "freed", status->counts.withdrawn);
    json_unsigned(json, "memory", status->counts.memory);
    json_unsigned(json, "dropped", status->counts.lost);
    json_string(json, "dropped_because", status->first_loss);
    json_string(json, "damage", status->damage);
    json_begin_array(json, "notes");
    for (uint32_t index = 0; index < status->note_count; index++)
        json_string(json, NULL, status->notes[index]);
    TRY(symbol_notes_write(json, call->target));
    json_end_array(json);
    json_end_object(json);
    return NULL;
}
