#include "plugin/analysis/symbol_notes.h"

#include "jit/base/map.h"
#include "jit/base/memory.h"

enum {
    NAMED_LIMIT = 5,
};

static const struct {
    enum symbols_state state;
    const char *explanation;
} causes[] = {
    {SYMBOLS_MISMATCHED,
     "the PDB or MDB does not match the assembly, so it is not used; deploy both from one build"},
    {SYMBOLS_UNSUPPORTED,
     "the PDB is in the Windows format; build with DebugType portable or embedded"},
    {SYMBOLS_DAMAGED,
     "the PDB is damaged, is larger than 1 GiB, or may not be read by the program"},
    {SYMBOLS_MISSING, "no PDB was found beside the assembly or in it"},
};

static struct error *write_note(struct json *json, struct method_list methods, size_t cause)
{
    AUTO_MAP struct map seen = {0};
    AUTO_WRITER struct writer text = {0};
    for (uint32_t index = 0; index < methods.count; index++) {
        const struct module *module = methods.items[index]->module;
        // Code that was made at run time has no build, and nobody expects lines for it.
        bool is_expected =
            causes[cause].state == SYMBOLS_MISSING && module && !*module->path &&
            !memcmp(module->mvid, (uint8_t[sizeof(module->mvid)]){0}, sizeof(module->mvid));
        if (!module || module->is_framework || module->symbols != causes[cause].state ||
            is_expected)
            continue;
        struct map_entry *entry = map_insert(&seen, module->id);
        if (!entry)
            return &error_no_memory;
        if (!entry->value++ && seen.count <= NAMED_LIMIT)
            writer_format(&text, "%s%s", seen.count == 1 ? "no source lines for " : ", ",
                          module->name);
    }
    if (seen.count > NAMED_LIMIT)
        writer_format(&text, " and %zu more", seen.count - NAMED_LIMIT);
    writer_format(&text, ": %s", causes[cause].explanation);
    if (seen.count)
        json_string(json, NULL, writer_as_string(&text));
    return NULL;
}

struct error *symbol_notes_write(struct json *json, struct target *target)
{
    struct method_list methods;
    TRY(target_methods(target, &methods));
    for (size_t cause = 0; cause < COUNT_OF(causes); cause++)
        TRY(write_note(json, methods, cause));
    return NULL;
}
