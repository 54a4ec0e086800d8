// Tells the user which of their own assemblies have no source lines, and why.
#pragma once

#include "plugin/analysis/json.h"
#include "plugin/target/target.h"

// Writes one sentence for each cause, as items of an array.
struct error *symbol_notes_write(struct json *json, struct target *target);
