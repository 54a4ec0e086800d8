// Metadata that is in no image, read through the runtime's IMetaDataImport: that of Reflection.Emit
// and of hot reload. Asking for it slows a module down for good, so images are read directly.
#pragma once

#include "jit/metadata/names.h"

struct imported_method {
    const char *name;
    uint32_t type;
    uint32_t flags;
    uint32_t impl_flags;
    struct bytes signature;
};

// Strings go in `arena`.
struct error *importer_find_method(uintptr_t module, uint32_t token, struct arena *arena,
                                   struct imported_method *method);
struct error *importer_find_type(uintptr_t module, uint32_t token, struct arena *arena,
                                 struct type_identity *type);
