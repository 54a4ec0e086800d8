// Gathers records into chunks. Code that the runtime may free has chunks of its own, so that
// withdrawing it never disturbs the rest. The caller holds the agent's lock.
#pragma once

#include "jit/agent/store.h"
#include "jit/base/error.h"
#include "jit/record/record.h"

enum {
    CHUNK_RECORD_LIMIT = 1000
};

// The record must have passed `record_check`.
struct error *chunks_add(struct store_header *store, const struct record *record);

void chunks_withdraw_method(struct store_header *store, uint64_t method_id);
void chunks_withdraw_code(struct store_header *store, uint64_t method_id, uint64_t code_start);
void chunks_withdraw_module(struct store_header *store, uint64_t module_id);
