#include "plugin/analysis/compare/frame_il.h"

#include "jit/base/file.h"
#include "jit/metadata/assembly.h"

struct method_file {
    struct bytes image;
    struct assembly assembly;
    struct il_body body;
};

static void close_method(struct method_file *file)
{
    file_unmap(&file->image);
}
#define AUTO_METHOD_FILE __attribute__((cleanup(close_method)))

static struct error *read_method(const struct method *method, struct method_file *file)
{
    TRY(file_map(method->module->path, &file->image));
    TRY(assembly_open(&file->assembly, file->image, PE_FLAT));
    return assembly_method_body(&file->assembly, method->token, &file->body);
}

static bool open_method(const struct logical_frame *frame, struct method_file *file)
{
    if (!frame->method->module || frame->il_offset == NO_IL_OFFSET)
        return false;
    struct error *error = read_method(frame->method, file);
    bool is_open = !error;
    error_destroy(error);
    return is_open;
}

bool frame_returns_after_call(const struct logical_frame *frame)
{
    AUTO_METHOD_FILE struct method_file file = {0};
    struct il_instruction call;
    struct il_instruction next;
    return open_method(frame, &file) && il_decode(file.body.code, frame->il_offset, &call) &&
           call.flow == IL_FLOW_CALL && call.opcode != IL_NEWOBJ &&
           il_decode(file.body.code, call.offset + call.size, &next) && next.opcode == IL_RET;
}

static void write_full_name(struct writer *text, const struct name_source *source, uint32_t token,
                            uint32_t nesting)
{
    struct type_identity type = names_identify_type(source, token);
    if (type.enclosing && nesting < NESTING_LIMIT)
        write_full_name(text, source, type.enclosing, nesting + 1);
    else
        writer_text(text, type.name_space);
    writer_format(text, "%s%s", type.enclosing || *type.name_space ? "." : "", type.name);
}

static bool is_among(const struct assembly *assembly, uint32_t type_token, const char *types)
{
    if (token_table(type_token) == TABLE_TYPE_SPEC)
        return false;
    AUTO_WRITER struct writer text = {0};
    writer_text(&text, "\n");
    write_full_name(&text, &(struct name_source){&assembly->metadata}, type_token, 0);
    writer_text(&text, "\n");
    const char *name = writer_as_string(&text);
    return name && strstr(types, name);
}

bool frame_catches(const struct logical_frame *frame, const char *types)
{
    AUTO_METHOD_FILE struct method_file file = {0};
    if (!open_method(frame, &file))
        return false;
    for (uint32_t index = 0; index < file.body.clause_count; index++) {
        struct il_clause clause = il_body_clause(&file.body, index);
        if (clause.kind == IL_CLAUSE_CATCH &&
            frame->il_offset - clause.try_offset < clause.try_size &&
            is_among(&file.assembly, clause.type_token, types))
            return true;
    }
    return false;
}
