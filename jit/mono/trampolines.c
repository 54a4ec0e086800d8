#include "jit/mono/trampolines.h"

#include <stdio.h>

#include "jit/agent/agent.h"
#include "jit/attribution/machine_code.h"
#include "jit/base/memory.h"
#include "jit/mono/frames.h"
#include "jit/mono/publication.h"

enum {
    LARGEST_GENERIC_TRAMPOLINE = 1024,
};

struct trampoline {
    struct arena arena;
    enum code_kind kind;
    MonoDomain *domain;
    struct record record;
};

static struct error *describe(void *context)
{
    struct trampoline *trampoline = context;
    frames_describe(&trampoline->arena, trampoline->kind, (code_marks){0}, &trampoline->record);
    publication_add(&trampoline->record, trampoline->domain);
    return NULL;
}

static void publish(struct bytes code, const char *purpose, enum code_kind kind, MonoDomain *domain)
{
    char name[64];
    snprintf(name, sizeof(name), "[%s trampoline]", purpose);
    struct method method = {known_new_id(), .flags = METHOD_STUB, .name = name,
                            .type = "",     .display = name,      .parameters = ""};
    struct inline_node root = {&method, {NO_NODE, NO_IL_OFFSET}};
    struct trampoline trampoline = {
        .kind = kind,
        .domain = domain,
        .record = {(uintptr_t)code.data, (uint32_t)code.size, TIER_STUB, .nodes = &root,
                   .node_count = 1},
    };
    struct error *error = arena_guard(&trampoline.arena, describe, &trampoline);
    if (error)
        agent_count_loss(error);
    arena_deinit(&trampoline.arena);
}

// A specific trampoline is `call GENERIC`, or `mov r11, GENERIC; call r11` from far away.
static const uint8_t *find_generic(struct bytes specific)
{
    struct machine_instruction first;
    if (!machine_decode(specific, 0, &first))
        return NULL;
    if (first.operation == MACHINE_CALL)
        return specific.data + first.size + first.immediate;
    return first.operation == MACHINE_MOVE ? (const uint8_t *)first.immediate : NULL;
}

// It ends at the first exit that no earlier jump leads past.
static size_t measure_generic(const uint8_t *start)
{
    struct bytes code = {start, LARGEST_GENERIC_TRAMPOLINE};
    int64_t furthest_target = 0;
    struct machine_instruction instruction;
    for (int64_t end = 0; machine_decode(code, (size_t)end, &instruction);) {
        end += instruction.size;
        bool leaves =
            instruction.operation == MACHINE_JUMP || instruction.operation == MACHINE_RETURN;
        bool jumps =
            instruction.operation == MACHINE_JUMP || instruction.operation == MACHINE_BRANCH;
        if (jumps && instruction.kinds[0] == OPERAND_IMMEDIATE &&
            end + instruction.immediate > furthest_target)
            furthest_target = end + instruction.immediate;
        if (leaves && furthest_target < end)
            return (size_t)end;
    }
    return 0;
}

// There is a specific trampoline for every method that is mentioned, and the plugin knows their one
// instruction without a record. The generic ones that they call are older than any profiler.
static void publish_generic(struct bytes specific, const char *purpose)
{
    const uint8_t *generic = find_generic(specific);
    size_t size = generic && publication_claim(generic) ? measure_generic(generic) : 0;
    if (size)
        publish((struct bytes){generic, size}, purpose, CODE_GENERIC_TRAMPOLINE, NULL);
}

void trampoline_created(struct bytes code, MonoProfilerCodeBufferType type, const void *data)
{
    static const struct {
        const char *purpose;
        bool may_be_in_domain;
    } types[] = {
        [MONO_PROFILER_CODE_BUFFER_UNBOX_TRAMPOLINE] = {"unbox", true},
        [MONO_PROFILER_CODE_BUFFER_IMT_TRAMPOLINE] = {"interface", true},
        [MONO_PROFILER_CODE_BUFFER_GENERICS_TRAMPOLINE] = {"generics", true},
        [MONO_PROFILER_CODE_BUFFER_DELEGATE_INVOKE] = {"delegate"},
        [MONO_PROFILER_CODE_BUFFER_EXCEPTION_HANDLING] = {"exception"},
    };
    if (type == MONO_PROFILER_CODE_BUFFER_SPECIFIC_TRAMPOLINE)
        publish_generic(code, data);
    else if (type >= COUNT_OF(types) || !types[type].purpose)
        publish(code, "helper", CODE_ORDINARY, mono_domain_get());
    else
        publish(code, types[type].purpose,
                type == MONO_PROFILER_CODE_BUFFER_EXCEPTION_HANDLING ? CODE_THROW_TRAMPOLINE
                                                                     : CODE_ORDINARY,
                types[type].may_be_in_domain ? mono_domain_get() : NULL);
}
