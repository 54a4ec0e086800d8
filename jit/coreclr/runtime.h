// The runtime that loaded us. Set once, before any other part of the adapter runs.
#pragma once

#include <stdbool.h>

#include "jit/coreclr/com.h"

struct coreclr_runtime {
    void *info;             // ICorProfilerInfo12
    unsigned version;       // the major one
    bool needs_frames_only; // an unoptimized run in which nobody will look at a variable
};

extern struct coreclr_runtime coreclr_runtime;

// The slots of ICorProfilerInfo12 that we use, named as in corprof.idl.
enum info_slot {
    INFO_GET_CLASS_FROM_OBJECT = 3,
    INFO_GET_FUNCTION_FROM_TOKEN = 8,
    INFO_IS_ARRAY_CLASS = 11,
    INFO_GET_MODULE_META_DATA = 21,
    INFO_GET_IL_FUNCTION_BODY = 22,
    INFO_GET_ASSEMBLY_INFO = 26,
    INFO_GET_FUNCTION_INFO_2 = 38,
    INFO_GET_CLASS_LAYOUT = 40,
    INFO_GET_CLASS_ID_INFO_2 = 41,
    INFO_GET_RUNTIME_INFORMATION = 67,
    INFO_GET_MODULE_INFO_2 = 70,
    INFO_SET_EVENT_MASK_2 = 82,
    INFO_GET_IN_MEMORY_SYMBOLS_LENGTH = 85,
    INFO_READ_IN_MEMORY_SYMBOLS = 86,
    INFO_IS_FUNCTION_DYNAMIC = 87,
    INFO_GET_DYNAMIC_FUNCTION_INFO = 89,
    INFO_GET_IL_TO_NATIVE_MAPPING_3 = 91,
    INFO_EVENT_PIPE_START_SESSION = 101,
    INFO_CREATE_HANDLE = 108, // of ICorProfilerInfo13, which is the same object since .NET 7
    INFO_DESTROY_HANDLE = 109,
};

// What some of them answer outside a profiler callback.
#define UNSUPPORTED_CALL_SEQUENCE ((hresult)0x80131363)

#define INFO_CALL(slot, ...) COM_CALL(coreclr_runtime.info, INFO_##slot, ##__VA_ARGS__)
