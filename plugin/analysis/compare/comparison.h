// What optimization did to the stacks at which a program stopped, and how to undo it.
#pragma once

#include "plugin/analysis/compare/samples.h"

// Writes the array of stops, differences first. Frames lost inside the framework make a difference
// only with `counts_framework`.
struct error *comparison_write(struct json *json, const struct samples *unoptimized,
                               const struct samples *optimized, bool counts_framework);
