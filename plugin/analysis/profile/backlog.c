#include "plugin/analysis/profile/backlog.h"

#include "plugin/analysis/profile/refusal.h"

enum {
    FRAME_LIMIT = 1 << 15
};

#define OUR_LIBRARY "libjitlens.so"

struct unwound_sample {
    struct unwound_sample *earlier;
    const struct physical_frame *frames;
    const struct code_name *names;
    uint32_t frame_count;
    uint32_t periods;
    bool is_complete;
};

struct unwinding {
    struct backlog *backlog;
    struct target *target;
    struct unwinder *unwinder;
    const struct raw_sample *sample;
    struct arena scratch;
};

void backlog_deinit(struct backlog *backlog)
{
    arena_deinit(&backlog->arena);
    *backlog = (struct backlog){0};
}

static bool is_in_library(struct code_name name, const char *file)
{
    return name.library && strcmp(name.library, file) == 0;
}

// We stand between the runtime and its JIT, which is no reason to charge us for their time.
static bool only_passes_on(struct code_name name, const struct code_name *callee)
{
    return is_in_library(name, OUR_LIBRARY) && callee && !is_in_library(*callee, OUR_LIBRARY) &&
           !is_in_library(*callee, "libc.so.6");
}

static struct error *unwind(void *context)
{
    struct unwinding *unwinding = context;
    struct backlog *backlog = unwinding->backlog;
    struct arena *scratch = &unwinding->scratch;
    ARRAY(struct physical_frame) frames = {0};
    ARRAY(struct code_name) names = {0};
    struct machine_frame frame = unwinding->sample->frame;
    enum unwind_result result = UNWIND_CALLER;
    while (result == UNWIND_CALLER && frames.count < FRAME_LIMIT) {
        uint64_t pc = frame.registers[DWARF_RIP];
        struct physical_frame physical = {pc, frame.is_interrupted, frame.registers[DWARF_RBP]};
        const struct record *record = target_record_at(unwinding->target, pc);
        backlog->has_collectible_code |= record && record->is_collectible;
        struct code_name name;
        result = unwinder_step(unwinding->unwinder, &unwinding->sample->stack, &frame, &name);
        if (only_passes_on(name, names.count ? &names.items[names.count - 1] : NULL))
            continue;
        if (is_in_library(name, OUR_LIBRARY))
            name.function = NULL;
        *ARRAY_PUSH(scratch, &frames) = physical;
        *ARRAY_PUSH(scratch, &names) = name;
    }
    if (result != UNWIND_THREAD_START) {
        *ARRAY_PUSH(scratch, &frames) = (struct physical_frame){0};
        *ARRAY_PUSH(scratch, &names) = (struct code_name){"[cut short]"};
    }

    struct unwound_sample sample = {
        .earlier = backlog->newest,
        .frames = arena_copy(&backlog->arena, frames.items, frames.count * sizeof(*frames.items)),
        .names = arena_copy(&backlog->arena, names.items, names.count * sizeof(*names.items)),
        .frame_count = frames.count,
        .periods = unwinding->sample->periods,
        .is_complete = result == UNWIND_THREAD_START,
    };
    struct unwound_sample *kept = arena_copy(&backlog->arena, &sample, sizeof(sample));
    if (!kept || !sample.frames || !sample.names)
        return &error_no_memory;
    backlog->newest = kept;
    backlog->frame_count += frames.count;
    return NULL;
}

struct error *backlog_add(struct backlog *backlog, struct target *target, struct unwinder *unwinder,
                          const struct raw_sample *sample)
{
    struct unwinding unwinding = {backlog, target, unwinder, sample};
    struct error *error = arena_guard(&unwinding.scratch, unwind, &unwinding);
    arena_deinit(&unwinding.scratch);
    return error;
}

static struct error *expand(const struct unwound_sample *sample, struct stack_builder *builder,
                            struct arena *arena, struct profile *profile)
{
    const char **names = ARENA_NEW(arena, const char *, sample->frame_count);
    for (uint32_t index = 0; names && index < sample->frame_count; index++) {
        struct code_name name = sample->names[index];
        names[index] = name.function  ? name.function
                       : name.library ? arena_format(arena, "(%s)", name.library)
                                      : "(unknown)";
        if (!names[index])
            return &error_no_memory;
    }
    if (!names)
        return &error_no_memory;
    struct profile_sample logical = {.native_names = names,
                                     .pc = sample->frames[0].pc,
                                     .periods = sample->periods,
                                     .is_complete = sample->is_complete};
    TRY(logical_stack_build(builder, arena, sample->frames, sample->frame_count, NULL,
                            &logical.stack));
    return profile_add(profile, &logical);
}

struct error *backlog_flush(struct backlog *backlog, struct target *target,
                            struct inference *inference, struct profile *profile)
{
    if (!backlog->newest)
        return NULL;
    struct stack_builder *builder = NULL;
    struct error *error = stack_builder_create(target, inference, &builder);
    if (!error)
        stack_builder_hurry(builder);
    AUTO_ARENA struct arena scratch = {0};
    for (const struct unwound_sample *sample = backlog->newest; sample && !error;
         sample = sample->earlier) {
        arena_reset(&scratch);
        error = expand(sample, builder, &scratch, profile);
    }
    error = error ?: refusals_find_causes(profile, target);
    stack_builder_destroy(builder);
    backlog_deinit(backlog);
    return error;
}
