#include "jit/mono/outline.h"

#include "jit/agent/agent.h"
#include "jit/mono/frames.h"
#include "jit/mono/native_map.h"
#include "jit/mono/publication.h"

struct outline {
    struct arena arena;
    MonoMethod *handle;
    MonoJitInfo *precompiled; // or NULL
    struct inline_node root;
    struct record record;
};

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
    struct bytes code = {(const uint8_t *)record->code_start, record->code_size};
    code_marks marks = {0};
    if (points.count)
        marks = outline->precompiled ? native_map_read(&outline->arena, outline->precompiled, code)
                                     : native_map_ask(&outline->arena, outline->handle, code);
    // A precompiled method's library has rules of its own, but not for prologues and epilogues.
    frames_describe(&outline->arena, CODE_ORDINARY, marks, record);
    if (points.count) {
        struct node_evidence root = {.points = points};
        struct evidence evidence = {code, &root, marks.items, marks.count, true, record->code_size};
        attribute_code(&outline->arena, &evidence, record);
    }
    publication_add(record, outline->precompiled ? NULL : mono_domain_get());
    return NULL;
}

static void publish(struct outline outline)
{
    USING_KNOWN;
    struct arena_room room;
    outline.arena = arena_in(&room);
    struct error *error = arena_guard(&outline.arena, describe, &outline);
    if (error)
        agent_count_loss(error);
    arena_deinit(&outline.arena);
}

void outline_compiled(MonoMethod *method, struct bytes code, bool is_free_of_inlinees)
{
    publish((struct outline){
        .handle = method,
        .record = {(uintptr_t)code.data, (uint32_t)code.size, TIER_OPTIMIZED, !is_free_of_inlinees},
    });
}

void outline_precompiled(MonoJitInfo *code)
{
    const void *start = mono_jit_info_get_code_start(code);
    if (!publication_claim(start))
        return;
    publish((struct outline){
        .handle = mono_jit_info_get_method(code),
        .precompiled = code,
        .record = {(uintptr_t)start, (uint32_t)mono_jit_info_get_code_size(code), TIER_PRECOMPILED,
                   true},
    });
}
