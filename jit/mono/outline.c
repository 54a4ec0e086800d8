#include "jit/mono/outline.h"

#include <stdlib.h>

#include "jit/agent/agent.h"
#include "jit/attribution/machine_code.h"
#include "jit/mono/frames.h"
#include "jit/mono/origins.h"
#include "jit/mono/publication.h"

enum {
    // Mono searches its table from the start at each question, so the time is quadratic.
    LARGEST_CODE_WITH_LINES = 64 * 1024,
};

struct outline {
    struct arena arena;
    MonoMethod *handle;
    struct inline_node root;
    struct record record;
};

// Mono's tables are open only with its debug support on, which would change the program's own stack
// traces. The line of such a trace is always to be had: "at Type.Name (int) [0x0001c] in ...".
static uint32_t il_offset_at(MonoMethod *method, uint32_t native_offset)
{
    char *line = mono_debug_print_stack_frame(method, native_offset, mono_domain_get());
    const char *found = strstr(line, ") [0x");
    uint32_t offset = found ? (uint32_t)strtoul(found + strlen(") ["), NULL, 16) : NO_IL_OFFSET;
    mono_free(line);
    return offset;
}

static void add_lines(struct outline *outline, struct sequence_points points)
{
    struct bytes code = {(const uint8_t *)outline->record.code_start, outline->record.code_size};
    code_marks marks = {0};
    uint32_t last = NO_IL_OFFSET;
    struct machine_instruction instruction;
    for (uint32_t offset = 0; machine_decode(code, offset, &instruction);
         offset += instruction.size) {
        uint32_t il_offset = il_offset_at(outline->handle, offset);
        if (il_offset != last)
            *ARRAY_PUSH(&outline->arena, &marks) = (struct code_mark){offset, 0, il_offset};
        last = il_offset;
    }
    struct node_evidence root = {.points = points};
    struct evidence evidence = {code, &root, marks.items, marks.count, true, (uint32_t)code.size};
    attribute_code(&outline->arena, &evidence, &outline->record);
}

static struct error *describe(void *context)
{
    struct outline *outline = context;
    struct record *record = &outline->record;
    const struct known_method *known = NULL;
    TRY(known_method(outline->handle, &known));
    struct sequence_points points = publication_points(&outline->arena, known);
    outline->root = (struct inline_node){
        &known->method, {NO_NODE, NO_IL_OFFSET}, sequence_points_find(points, 0)};
    record->nodes = &outline->root;
    record->node_count = 1;
    // Inference also finds out what each call is for, which matters in all but a stub.
    record->may_hide_inlinees |= !(known->method.flags & METHOD_STUB);
    bool is_precompiled = record->tier == TIER_PRECOMPILED;
    // A precompiled method's library has rules of its own, but not for prologues and epilogues.
    frames_describe(&outline->arena, CODE_ORDINARY, (code_marks){0}, record);
    if (points.count && record->code_size <= LARGEST_CODE_WITH_LINES)
        add_lines(outline, points);
    publication_add(record, is_precompiled ? NULL : mono_domain_get());
    return NULL;
}

static void publish(MonoMethod *method, struct bytes code, enum tier tier, bool may_hide_inlinees)
{
    USING_KNOWN;
    struct outline outline = {
        .handle = method,
        .record = {(uintptr_t)code.data, (uint32_t)code.size, tier, may_hide_inlinees},
    };
    struct error *error = arena_guard(&outline.arena, describe, &outline);
    if (error)
        agent_count_loss(error);
    arena_deinit(&outline.arena);
}

void outline_compiled(MonoMethod *method, struct bytes code, bool is_free_of_inlinees)
{
    publish(method, code, TIER_OPTIMIZED, !is_free_of_inlinees);
}

void outline_precompiled(MonoJitInfo *code)
{
    struct bytes bytes = {mono_jit_info_get_code_start(code),
                          (size_t)mono_jit_info_get_code_size(code)};
    if (publication_claim(bytes.data))
        publish(mono_jit_info_get_method(code), bytes, TIER_PRECOMPILED, true);
}
