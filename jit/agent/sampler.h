// Samples each running thread by its CPU time, when a profiler outside the process asks for it.
#pragma once

#include "jit/base/error.h"

// Starts the thread that waits for a request. Until one comes there is no timer and no handler.
struct error *sampler_stand_by(void);
