// The interface between CoreCLR and its JIT (corjit.h, corinfo.h, cordebuginfo.h), as far as we
// watch it. A GUID names each layout, and a release keeps its GUID through servicing.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "jit/base/error.h"

// Methods of ICorJitInfo.
enum jit_call {
    JIT_SET_METHOD_ATTRIBS,
    JIT_GET_METHOD_INFO,
    JIT_CAN_INLINE,
    JIT_BEGIN_INLINING,
    JIT_REPORT_INLINING_DECISION,
    JIT_REPORT_TAIL_CALL_DECISION,
    JIT_GET_EH_INFO,
    JIT_GET_METHOD_VTABLE_OFFSET,
    JIT_RESOLVE_VIRTUAL_METHOD,
    JIT_RESOLVE_TOKEN,
    JIT_FIND_SIG,
    JIT_GET_FIELD_INFO,
    JIT_SET_BOUNDARIES,
    JIT_SET_VARS,
    JIT_REPORT_RICH_MAPPINGS,
    JIT_FREE_ARRAY,
    JIT_GET_HELPER_FTN,
    JIT_GET_FUNCTION_ENTRY_POINT,
    JIT_GET_FUNCTION_FIXED_ENTRY_POINT,
    JIT_GET_ADDRESS_OF_PINVOKE_TARGET,
    JIT_GET_CALL_INFO,
    JIT_ALLOC_MEM,
    JIT_GET_JIT_FLAGS,
    JIT_CALL_COUNT,
};

enum {
    JIT_CAST_HELPER_COUNT = 5,
};

struct jit_interface {
    uint8_t guid[16];
    uint8_t slots[JIT_CALL_COUNT];
    uint8_t cast_helper;        // CORINFO_HELP_CHKCASTINTERFACE, the first of JIT_CAST_HELPER_COUNT
    uint8_t throw_helper;       // CORINFO_HELP_THROW; RETHROW follows it
    uint8_t bounds_helper;      // CORINFO_HELP_RNGCHKFAIL; OVERFLOW and THROWDIVZERO follow it
    bool helpers_are_looked_up; // getHelperFtn fills a jit_lookup, and returns nothing
    bool inlines_late_devirtualized; // inlining can give a virtual call a target, and inline that
};

// Loads the JIT if need be, and finds its layout and the slot of ICorJitCompiler::compileMethod.
struct error *jit_interface_find(const struct jit_interface **interface, void ***compile_slot);

// CORINFO_SIG_INFO
struct jit_signature {
    uint32_t convention;
    uintptr_t return_classes[2];
    uint8_t return_type;
    uint8_t flags;
    uint16_t parameter_count;
    uintptr_t instantiation[4];
    const uint8_t *parameters; // within the blob
    const uint8_t *blob;
    uint32_t blob_size;
    uintptr_t rest[3];
};

enum {
    JIT_CONVENTION_HAS_THIS = 0x20,
    JIT_CONVENTION_EXPLICIT_THIS = 0x40,
    JIT_CONVENTION_HIDDEN_TYPE = 0x80,
    JIT_TYPE_VOID = 0x01,
    JIT_TYPE_VALUE_CLASS = 0x11,
};

// CORINFO_METHOD_INFO
struct jit_method_info {
    uintptr_t method;
    uintptr_t scope;
    const uint8_t *il;
    uint32_t il_size;
    uint32_t unused[5];
    struct jit_signature signature;
};

// CORINFO_RESOLVED_TOKEN
struct jit_resolved_token {
    uintptr_t context;
    uintptr_t scope;
    uint32_t token;
    uint32_t kind;
    uintptr_t type;
    uintptr_t method;
    uintptr_t field;
};

// CORINFO_CONST_LOOKUP: the address of some code, or of a cell that holds it.
struct jit_lookup {
    uint32_t access;
    uint64_t address;
};

// AllocMemArgs
struct jit_allocation {
    uint32_t sizes_and_flags[5];
    const uint8_t *code;
    const uint8_t *writable_code; // another buffer under write-xor-execute, which is copied later
};

// CORINFO_CALL_INFO
struct jit_call_info {
    uintptr_t method;
    uint32_t method_flags;
    uint32_t type_flags;
    struct jit_signature signature;
    uintptr_t access_check[10];
    uint32_t this_transform;
    uint32_t kind;
    uintptr_t context[3];
    bool needs_runtime_lookup;
    uintptr_t lookup_kind[2];
    struct jit_lookup lookup;
};

enum {
    JIT_CALL_KIND_CODE_POINTER = 1,
    JIT_CALL_KIND_STUB = 2, // this and the later kinds are virtual
    JIT_CALLING_FOR_POINTER = 0x20,
    JIT_METHOD_DELEGATE_INVOKE = 0x40000,
    JIT_METHOD_INTRINSIC = 0x400000,
};

// CORINFO_FIELD_INFO
struct jit_field_info {
    uint32_t accessor;
    uint32_t flags;
    uint32_t helper;
    uint32_t offset;
    uintptr_t type_and_access_check[12];
    struct jit_lookup lookup;
};

enum {
    JIT_FIELD_INSTANCE = 0,
    JIT_FIELD_STATIC_ADDRESS = 4,
};

// CORINFO_DEVIRTUALIZATION_INFO
struct jit_devirtualization {
    uintptr_t virtual_method;
    uintptr_t inputs[3];
    uintptr_t target;
};

// CORINFO_EH_CLAUSE
struct jit_clause {
    uint32_t flags;
    uint32_t try_offset;
    uint32_t try_size;
    uint32_t handler_offset;
    uint32_t handler_size;
    uint32_t filter_offset;
};

// ICorDebugInfo::InlineTreeNode. Its IL offset is garbage on .NET 10.
struct jit_tree_node {
    uintptr_t method;
    uint32_t il_offset;
    uint32_t child;
    uint32_t sibling;
};

// ICorDebugInfo::RichOffsetMapping
struct jit_rich_mapping {
    uint32_t native_offset;
    uint32_t node;
    uint32_t il_offset;
    uint32_t source;
};

// ICorDebugInfo::OffsetMapping
struct jit_mapping {
    uint32_t native_offset;
    uint32_t il_offset;
    uint32_t source;
};

enum {
    JIT_SOURCE_CALL_INSTRUCTION = 0x10,
    JIT_NATIVE_VARIABLE_SIZE = 40, // of an ICorDebugInfo::NativeVarInfo
};

// CorInfoInline. Refusals are negative.
enum {
    JIT_INLINED = 0,
    JIT_INLINE_CANDIDATE = 2,
    JIT_INLINE_REFUSED_BY_RUNTIME = 3, // which has reported its own reason
};

// CorInfoTailCall
enum {
    JIT_TAIL_CALL_REFUSED = -1,
    JIT_TAIL_CALL_LOOP = 1,
};

// CorInfoMethodRuntimeFlags
enum {
    JIT_SWITCHED_TO_OPTIMIZED = 0x4,
    JIT_SWITCHED_TO_UNOPTIMIZED = 0x8,
};

// CORJIT_FLAGS
struct jit_flags {
    uint64_t flags;
    uint64_t instruction_sets[2];
};

enum {
    JIT_FLAG_DEBUG_CODE = 1 << 2,
    JIT_FLAG_MIN_OPT = 1 << 5,
    JIT_FLAG_OSR = 1 << 7,
    JIT_FLAG_INSTRUMENT = 1 << 18,
    JIT_FLAG_TIER_0 = 1 << 26,
};
