// The debugger's copy of the types that the runtime has loaded, and the metadata of their modules.
// It only reads memory and files, and trusts neither.
#pragma once

#include "plugin/target/target.h"

struct catalog;

// `store` is the address that `target_create` took. Reads nothing yet.
struct error *catalog_create(struct target_memory memory, uint64_t store, struct catalog **catalog);
void catalog_destroy(struct catalog *catalog);

// Reads the types that were loaded since the last call, which is cheap when there are none.
struct error *catalog_refresh(struct catalog *catalog);
