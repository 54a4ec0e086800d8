#include "jit/coreclr/instances.h"

#include <pthread.h>

#include "jit/coreclr/definitions.h"
#include "jit/metadata/native_format.h"
#include "jit/metadata/ready_to_run.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards each module's `instances`

static struct error *index_instances(struct coreclr_module *module)
{
    struct native_entries entries =
        native_table_entries(ready_section(&module->assembly.image, READY_INSTANCE_ENTRIES));
    for (struct reader reader; native_table_next(&entries, &reader);) {
        struct ready_method method = ready_read_method(&reader);
        struct map_entry *entry = map_insert(&module->instances, method.fingerprint);
        if (!entry) {
            map_deinit(&module->instances);
            return &error_no_memory;
        }
        uint32_t function = ready_read_entry(&reader);
        entry->value = (entry->value ? NO_FUNCTION : function) + UINT64_C(1);
    }
    return NULL;
}

static struct error *add_arguments(const struct coreclr_module *image,
                                   const struct definition *generic, struct arena *arena,
                                   uint64_t *fingerprint, unsigned depth)
{
    for (uint32_t index = 0; index < generic->argument_count && depth < SIGNATURE_DEPTH_LIMIT;
         index++) {
        struct definition type;
        TRY(definition_of_class(generic->arguments[index], arena, &type));
        struct coreclr_module *module = NULL;
        TRY(coreclr_module_find(type.module, &module));
        struct name_source source = {.metadata = &module->assembly.metadata};
        uint32_t part = module->module.is_framework
                            ? names_element_type(names_identify_type(&source, type.token))
                            : 0;
        if (!part)
            part = module == image ? type.token : FOREIGN_TYPE;
        *fingerprint = fingerprint_add(*fingerprint, part);
        TRY(add_arguments(image, &type, arena, fingerprint, depth + 1));
    }
    return NULL;
}

struct error *instances_find(struct coreclr_module *module, uintptr_t method, struct arena *arena,
                             uint32_t *function)
{
    struct definition type;
    struct definition definition;
    TRY(definition_of_class(class_of_method(method), arena, &type));
    TRY(definition_of_method(method, arena, &definition));
    uint64_t fingerprint = 0;
    TRY(add_arguments(module, &type, arena, &fingerprint, 0));
    fingerprint = fingerprint_add(fingerprint, definition.token);
    TRY(add_arguments(module, &definition, arena, &fingerprint, 0));

    pthread_mutex_lock(&lock);
    struct error *error = module->instances.count ? NULL : index_instances(module);
    const struct map_entry *entry = map_find(&module->instances, fingerprint);
    *function = entry ? (uint32_t)(entry->value - 1) : NO_FUNCTION;
    pthread_mutex_unlock(&lock);
    return error;
}
