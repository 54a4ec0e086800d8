// The last step of every record, and the end of those whose domain is unloaded.
#pragma once

#include "jit/mono/known.h"
#include "jit/record/record.h"

// Empty when the method's module has no usable symbols.
struct sequence_points publication_points(struct arena *arena, const struct known_method *method);

// Sets `is_collectible`, and publishes. `domain` owns the code; NULL if that is never freed.
void publication_add(struct record *record, MonoDomain *domain);

void publication_withdraw_domain(MonoDomain *domain);

// True for only the first caller with this address, for code that Mono reports again and again.
bool publication_claim(const void *code);
