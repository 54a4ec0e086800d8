// Mono says nothing of a call that it does not try to inline. This applies its rules again.
#pragma once

#include "jit/mono/sites.h"

// `record` has its tier and nodes.
const char *refusal_derive(const struct record *record, const struct site *site);
