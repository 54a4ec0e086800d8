#include "jit/coreclr/variables.h"

#include <sys/param.h>

#include "jit/coreclr/definitions.h"
#include "jit/coreclr/jit_interface.h"
#include "jit/coreclr/methods.h"
#include "jit/coreclr/runtime.h"
#include "jit/coreclr/types.h"
#include "jit/record/registers.h"

// ICorDebugInfo::VarLocType. The other kinds split a value, and x86-64 has them only in prologues.
enum {
    VLT_REG,
    VLT_REG_BYREF,
    VLT_REG_FP,
    VLT_STK,
    VLT_STK_BYREF,
};

enum {
    INTEGER_REGISTER_COUNT = 16,
    REGNUM_SP = 4,
    REGNUM_AMBIENT_SP = 17,
    FIRST_VERSION_WITH_APX = 10, // whose JIT numbers 32 integer registers before the vector ones
};

struct native_variable {
    uint32_t start;
    uint32_t end;
    uint32_t slot; // hidden arguments have negative numbers
    uint32_t padding;
    uint32_t kind;
    uint32_t more_padding;
    uint32_t machine_register;
    int32_t offset;
    uint64_t rest;
};

_Static_assert(sizeof(struct native_variable) == JIT_NATIVE_VARIABLE_SIZE, "as the JIT has it");

static bool translate_register(uint32_t number, uint8_t *dwarf_register)
{
    uint32_t first_vector = coreclr_runtime.version >= FIRST_VERSION_WITH_APX
                                ? 2 * INTEGER_REGISTER_COUNT
                                : INTEGER_REGISTER_COUNT;
    bool is_integer = number < INTEGER_REGISTER_COUNT;
    *dwarf_register = is_integer ? dwarf_register_from_machine((uint8_t)number)
                                 : (uint8_t)(DWARF_XMM0 + number - first_vector);
    return is_integer || number - first_vector < XMM_REGISTER_COUNT;
}

static bool translate(const struct native_variable *variable, struct location *location)
{
    *location = (struct location){
        .start = variable->start,
        .end = variable->end,
        .is_in_memory = variable->kind == VLT_STK || variable->kind == VLT_STK_BYREF,
        .hop_count = variable->kind == VLT_REG_BYREF || variable->kind == VLT_STK_BYREF,
    };
    if (location->is_in_memory) {
        location->offset = variable->offset;
        location->dwarf_register = DWARF_RSP;
        if (variable->machine_register == REGNUM_AMBIENT_SP)
            return true;
        // The JIT counts from the stack pointer of the first instruction for all of the prologue.
        if (variable->start == 0 && variable->machine_register == REGNUM_SP)
            return false;
    }
    bool is_address = location->is_in_memory || location->hop_count;
    return variable->kind <= VLT_STK_BYREF &&
           translate_register(variable->machine_register, &location->dwarf_register) &&
           (!is_address || location->dwarf_register < DWARF_RIP);
}

// The JIT claims an argument's register for all of the prologue, which may put another argument
// there. That shows as an argument that is in a new register at the first offset where any changes.
static uint32_t discount_prologue(struct slot_location *claims, uint32_t count)
{
    uint32_t first_change = UINT32_MAX;
    for (uint32_t index = 0; index < count; index++) {
        const struct location *location = &claims[index].location;
        first_change = MIN(first_change, location->start ? location->start : location->end);
    }
    bool has_moves = false;
    for (uint32_t index = 1; index < count; index++) {
        const struct slot_location *claim = &claims[index];
        has_moves |= claim->location.start == first_change && !claim->location.is_in_memory &&
                     claim[-1].slot == claim->slot;
    }
    for (uint32_t index = 0; has_moves && index < count; index++) {
        if (claims[index].location.end == first_change)
            claims[index].location.end = 1;
    }
    return has_moves ? first_change : 0;
}

static bool find_instance(struct variable_source *source, const struct record *record,
                          uint32_t node, struct method_instance *instance)
{
    struct type_source *types = &source->types;
    const struct method *method = record->nodes[node].method;
    const struct assembly *assembly = coreclr_method_assembly(method);
    if (!assembly || !metadata_has(&assembly->metadata, method->token))
        return false;
    uintptr_t handle = coreclr_method_handle(method);
    struct definition definition;
    struct error *error = definition_of_method(handle, types->arena, &definition);
    error_destroy(error);
    *instance = (struct method_instance){
        assembly, type_from_handle(types, class_of_method(handle)),
        types_from_handles(types, definition.arguments, definition.argument_count)};
    return !error;
}

struct variable_claims coreclr_read_variables(struct arena *arena, struct bytes native_variables)
{
    size_t given = native_variables.size / sizeof(struct native_variable);
    struct slot_location *claims = ARENA_NEW(arena, struct slot_location, given);
    uint32_t count = 0;
    for (size_t index = 0; index < given; index++) {
        struct native_variable variable;
        memcpy(&variable, native_variables.data + index * sizeof(variable), sizeof(variable));
        claims[count].slot = variable.slot;
        count += translate(&variable, &claims[count].location);
    }
    return (struct variable_claims){claims, count, discount_prologue(claims, count)};
}

// Unoptimized code keeps a variable in one place, but the JIT leaves out the blocks that it made
// up, as to look a generic method up.
static void fill_gaps(struct variable_claims claims)
{
    for (uint32_t index = 1; index < claims.count; index++) {
        struct location *location = &claims.items[index].location;
        const struct location *before = &claims.items[index - 1].location;
        if (claims.items[index - 1].slot == claims.items[index].slot &&
            location->dwarf_register == DWARF_RBP && location->is_in_memory)
            location->start = MIN(location->start, before->end);
    }
}

void coreclr_describe_variables(struct arena *arena, struct variable_claims claims,
                                struct record *record)
{
    if (coreclr_runtime.needs_frames_only)
        return;
    if (record->tier < TIER_OPTIMIZED)
        fill_gaps(claims);
    struct variable_source source = {
        .types = {coreclr_identify_type, arena},
        .find_instance = find_instance,
        .arrays = coreclr_object_layout.arrays,
        .locations = claims.items,
        .location_count = claims.count,
        .has_stale_structs = record->tier >= TIER_OPTIMIZED,
    };
    variables_describe(&source, record);
}
