// What a session keeps for showing values.
#pragma once

#include "plugin/python/binding.h"
#include "plugin/values/type_symbols.h"

struct session_values {
    struct type_table table;
    struct type_symbols symbols;
};

// As it was last read.
struct type_table *call_type_table(struct call *call);

// Up to date with the process.
struct error *call_values(struct call *call, struct session_values **values);
