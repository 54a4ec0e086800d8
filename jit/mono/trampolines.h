// Code that Mono writes by hand.
#pragma once

#include "jit/mono/api.h"

// Takes the arguments of the `jit_code_buffer` event, for anything but a method.
void trampoline_created(struct bytes code, MonoProfilerCodeBufferType type, const void *data);
