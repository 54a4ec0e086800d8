// Mono gives each variable one home for the whole method, and does not say when that holds it.
#include "jit/mono/variables.h"

#include <stdlib.h>

#include "jit/attribution/byte_pairs.h"
#include "jit/base/memory.h"
#include "jit/mono/known.h"
#include "jit/mono/types.h"
#include "jit/record/registers.h"
#include "jit/values/describe.h"

// The flags of a MonoInst.
enum {
    MONO_INST_IS_DEAD = 2,
    MONO_INST_VOLATILE = 4,
    MONO_INST_INDIRECT = 16,
};

enum {
    MACHINE_REGISTER_COUNT = 16, // a variable's `dreg` is a larger, virtual one until it gets one
};

struct mono_source {
    struct variable_source source;
    struct class_cache *classes;
};

static bool keeps_variables(void)
{
    const char *mode = getenv("JITLENS_MODE");
    return mode && strcmp(mode, "unoptimized") == 0;
}

// A profiler that may look at a method's arguments gets the code that Mono's own debugger gets, in
// which every variable has a home to itself and is always there. Alone, the flag adds no call.
MonoProfilerCallInstrumentationFlags variables_instrumentation(void)
{
    static int answer = -1;
    int flags = __atomic_load_n(&answer, __ATOMIC_RELAXED);
    if (flags < 0) {
        flags = keeps_variables() ? MONO_PROFILER_CALL_INSTRUMENTATION_ENTER_CONTEXT
                                  : MONO_PROFILER_CALL_INSTRUMENTATION_NONE;
        __atomic_store_n(&answer, flags, __ATOMIC_RELAXED);
    }
    return flags;
}

static bool find_home(const struct ir_instruction *variable, struct location *home)
{
    if (!variable || variable->flags & MONO_INST_IS_DEAD)
        return false;
    bool is_in_memory = (uint32_t)variable->dreg >= MACHINE_REGISTER_COUNT;
    uint32_t number = (uint32_t)(is_in_memory ? variable->sreg1 : variable->dreg);
    *home = (struct location){
        .dwarf_register = dwarf_register_from_machine((uint8_t)number),
        .is_in_memory = is_in_memory,
        .offset = is_in_memory ? (int32_t)variable->inst_offset : 0,
    };
    return number < MACHINE_REGISTER_COUNT;
}

static uint64_t key_of(struct location home)
{
    return (uint64_t)(uint32_t)home.offset << 32 | home.dwarf_register << 2 |
           home.is_in_memory << 1 | 1;
}

// By home: how many variables have it, the JIT's own included.
static struct map count_tenants(struct arena *arena, const struct compile *compile)
{
    struct map tenants = {.arena = arena};
    struct location home;
    for (uint32_t index = 0; index < compile->num_varinfo; index++) {
        if (find_home(compile->varinfo[index], &home))
            map_insert(&tenants, key_of(home))->value++;
    }
    return tenants;
}

// Few methods have a `starg` or an `ldarga`, and a look at the bytes spares decoding most others.
static size_t end_of_argument_changes(struct bytes code, uint32_t argument_count)
{
    enum {
        SHORT_LDARGA = 0x0f,
        SHORT_STARG = 0x10,
    };
    static const struct byte_pair changes[] = {
        {BYTE_PAIR(SHORT_LDARGA, 0), BYTE_PAIR(UINT8_MAX, 0)},
        {BYTE_PAIR(SHORT_STARG, 0), BYTE_PAIR(UINT8_MAX, 0)},
        {BYTE_PAIR(IL_TWO_BYTE_LEAD, (uint8_t)IL_LDARGA), UINT16_MAX},
        {BYTE_PAIR(IL_TWO_BYTE_LEAD, (uint8_t)IL_STARG), UINT16_MAX},
    };
    uint32_t end = 0;
    struct il_instruction instruction;
    for (uint32_t at = 0; (at = byte_pairs_find(code, at, changes, COUNT_OF(changes))) < code.size;
         at++) {
        if (il_decode(code, at, &instruction) && instruction.index < argument_count)
            end = at + 1;
    }
    return end;
}

static bool *find_changed_arguments(struct arena *arena, const struct compile *compile,
                                    uint32_t count)
{
    bool *is_changed = ARENA_NEW(arena, bool, count);
    struct bytes code = {compile->cil_start, compile->cil_offset_to_bb_len};
    struct il_instruction instruction;
    size_t end = end_of_argument_changes(code, count);
    for (uint32_t offset = 0; offset < end && il_decode(code, offset, &instruction);
         offset += instruction.size) {
        bool changes = instruction.opcode == IL_STARG || instruction.opcode == IL_LDARGA;
        if (changes && instruction.index < count)
            is_changed[instruction.index] = true;
    }
    return is_changed;
}

// An optimized method may hold a newer value in a temporary, or give the home to another variable.
static void claim_homes(struct arena *arena, const struct compile *compile, uint32_t argument_count,
                        uint32_t count, struct variable_source *source)
{
    struct slot_location *claims = ARENA_NEW(arena, struct slot_location, 2 * (size_t)count);
    struct map tenants = count_tenants(arena, compile);
    const bool *is_changed = find_changed_arguments(arena, compile, argument_count);
    source->locations = claims;
    for (uint32_t slot = 0; slot < count; slot++) {
        bool is_argument = slot < argument_count;
        const struct ir_instruction *variable =
            is_argument ? compile->args[slot] : compile->locals[slot - argument_count];
        struct location home;
        if (!find_home(variable, &home) || map_insert(&tenants, key_of(home))->value != 1)
            continue;
        if (!variables_instrumentation() && !(is_argument && !is_changed[slot]) &&
            !(variable->flags & (MONO_INST_VOLATILE | MONO_INST_INDIRECT)))
            continue;
        // The epilogue gives the caller its registers back before it touches the frame.
        home.end = compile->epilog_begin + 1;
        claims[source->location_count++] = (struct slot_location){slot, home};
        home.start = compile->epilog_end;
        home.end = compile->code_len;
        claims[source->location_count++] = (struct slot_location){slot, home};
    }
}

static bool find_instance(struct variable_source *source, const struct record *record,
                          uint32_t node, struct method_instance *instance)
{
    const struct mono_source *mono = (const struct mono_source *)source;
    const struct known_method *known = known_of(&record->nodes[node]);
    MonoMethod *handle = known->handle;
    if (!known->image || !metadata_has(&known->image->assembly.metadata, known->method.token))
        return false;
    const struct generic_context *context =
        (const struct generic_context *)mono_method_get_context(handle);
    uint32_t count;
    const uint64_t *arguments =
        types_handles_of(source->types.arena, context ? context->method_inst : NULL, &count);
    *instance = (struct method_instance){
        &known->image->assembly, class_cache_find(mono->classes, mono_method_get_class(handle)),
        types_from_handles(&source->types, arguments, count)};
    return true;
}

void variables_of_compilation(struct arena *arena, const struct compile *compile,
                              struct class_cache *classes, struct record *record)
{
    MonoMethodSignature *signature = mono_method_signature(compile->method);
    if (!signature || !record->nodes[0].method->token)
        return;
    struct mono_source mono = {{{types_identify, arena}, find_instance, types_object_layout.arrays},
                               classes};
    class_cache_refresh(classes);
    struct type_source *types = &mono.source.types;
    uint32_t argument_count = mono_signature_is_instance(signature) != 0;
    types_log_struct(types, mono_class_get_type(mono_method_get_class(compile->method)));
    void *cursor = NULL;
    for (MonoType *type; (type = mono_signature_get_params(signature, &cursor)); argument_count++)
        types_log_struct(types, type);
    uint32_t local_count = 0;
    MonoType **locals = mono_method_header_get_locals(compile->header, &local_count, NULL);
    for (uint32_t index = 0; index < local_count; index++)
        types_log_struct(types, locals[index]);

    claim_homes(arena, compile, argument_count, argument_count + local_count, &mono.source);
    variables_describe(&mono.source, record);
}
