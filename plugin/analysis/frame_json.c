#include "plugin/analysis/logical_stack.h"

static const char *const kind_names[] = {
    [FRAME_PHYSICAL] = "physical",
    [FRAME_INLINED] = "inlined",
    [FRAME_TAIL] = "tail",
};

void method_write_members(struct json *json, const struct method *method)
{
    const char *code = !method ? "native" : method->flags & METHOD_STUB ? "stub" : "managed";
    json_string(json, "name", method ? method->name : NULL);
    json_string(json, "type", method && *method->type ? method->type : NULL);
    json_string(json, "display", method ? method->display : NULL);
    json_string(json, "parameters", method ? method->parameters : NULL);
    json_string(json, "module", method && method->module ? method->module->name : NULL);
    json_bool(json, "framework", method && method->module && method->module->is_framework);
    json_string(json, "code", code);
}

// What names the method's definition in any process.
static void write_definition(struct json *json, const struct method *method)
{
    bool is_defined = method && method->module && method->token;
    AUTO_WRITER struct writer mvid = {0};
    if (is_defined) {
        struct reader guid =
            reader_at((struct bytes){method->module->mvid, sizeof(method->module->mvid)}, 0);
        writer_format(&mvid, "%08x", reader_u32(&guid));
        writer_format(&mvid, "-%04x", reader_u16(&guid));
        writer_format(&mvid, "-%04x", reader_u16(&guid));
        writer_format(&mvid, "-%04x-", __builtin_bswap16(reader_u16(&guid)));
        while (reader_remaining(&guid))
            writer_format(&mvid, "%02x", reader_u8(&guid));
    }
    json_string(json, "mvid", is_defined ? writer_as_string(&mvid) : NULL);
    json_nonzero(json, "token", is_defined ? method->token : 0);
}

static void write_doubt(struct json *json, const struct logical_frame *frame)
{
    json_begin_array(json, "candidates");
    for (uint32_t index = 0; index < frame->candidate_count; index++)
        frame_chain_write(json, NULL, frame->candidates[index]);
    json_end_array(json);
    json_bool(json, "more_candidates", frame->has_other_candidates);
    json_begin_array(json, "lines");
    for (uint32_t index = 0; index < frame->line_count; index++)
        json_unsigned(json, NULL, frame->lines[index]);
    json_end_array(json);
}

void logical_frame_write(struct json *json, const struct logical_frame *frame)
{
    json_begin_object(json, NULL);
    method_write_members(json, frame->method);
    write_definition(json, frame->method);
    json_string(json, "file", frame->position.file);
    json_nonzero(json, "line", frame->position.line);
    if (frame->il_offset == NO_IL_OFFSET)
        json_null(json, "il_offset");
    else
        json_unsigned(json, "il_offset", frame->il_offset);
    json_string(json, "tier", frame->record ? tier_name(frame->record->tier) : NULL);
    json_string(json, "kind", kind_names[frame->kind]);
    json_string(json, "certainty", frame->is_ambiguous ? "ambiguous" : "exact");
    if (frame->is_ambiguous)
        write_doubt(json, frame);
    json_end_object(json);
}

void frame_chain_write(struct json *json, const char *key, struct frame_chain chain)
{
    json_begin_array(json, key);
    for (uint32_t index = 0; index < chain.count; index++)
        logical_frame_write(json, &chain.frames[index]);
    json_end_array(json);
}
