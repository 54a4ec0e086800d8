// Managed exceptions, read from memory.
#pragma once

#include "plugin/analysis/json.h"
#include "plugin/values/catalog.h"

// Writes the EXCEPTION of docs/json.md, or null if no exception is at `address`:
//     {"address":1234,"type":"System.IO.IOException","base_types":["System.SystemException", ...],
//      "message":"...","inner":[EXCEPTION, ...]}
void exception_write(struct json *json, const char *key, struct catalog *catalog, uint64_t address);
