// What a call's signature tells attribution.
#pragma once

#include "jit/attribution/evidence.h"
#include "jit/coreclr/jit_interface.h"

// A call fact with its arguments and result filled in.
struct token_fact jit_signature_fact(const struct jit_signature *signature);
