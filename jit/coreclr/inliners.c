#include "jit/coreclr/inliners.h"

#include <pthread.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "jit/agent/patterns.h"
#include "jit/metadata/inlining.h"
#include "jit/record/pattern.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards each module's `inliners`

static struct error *is_awaited(const struct coreclr_module *module, uint32_t token,
                                struct bytes patterns, struct arena *scratch, bool *answer)
{
    struct method method = {.module = &module->module};
    struct sequence_points points = {0};
    arena_reset(scratch);
    TRY(assembly_describe_method(&module->assembly, token, (struct instantiation){0}, scratch,
                                 &method));
    if (module->module.symbols == SYMBOLS_LOADED)
        TRY(assembly_sequence_points(&module->assembly, token, scratch, &points));
    *answer = patterns_match_definition(patterns, &method, points);
    return NULL;
}

// Spares naming the inlinees of nearly all assemblies.
static bool may_hold_any(const struct coreclr_module *module, struct bytes patterns)
{
    for (struct reader reader = reader_at(patterns, 0); reader_remaining(&reader);) {
        const char *location = reader_string(&reader);
        if (location_is_line(location)
                ? module->module.symbols == SYMBOLS_LOADED
                : pattern_may_be_among(location, module->assembly.metadata.strings))
            return true;
    }
    return false;
}

static struct error *list_inliners(struct coreclr_module *module, struct bytes patterns)
{
    AUTO_ARENA struct arena scratch = {0};
    struct inlining_reader reader = inlining_open(&module->assembly.image);
    for (uint32_t inlinee; (inlinee = inlining_next_inlinee(&reader));) {
        bool is_wanted = false;
        TRY(is_awaited(module, inlinee, patterns, &scratch, &is_wanted));
        for (uint32_t inliner; is_wanted && (inliner = inlining_next_inliner(&reader));)
            if (!map_insert(&module->inliners, inliner))
                return &error_no_memory;
    }
    return NULL;
}

struct error *inliners_hold_awaited(struct coreclr_module *module, uint32_t token,
                                    struct bytes patterns, bool *holds)
{
    uint64_t fingerprint = XXH3_64bits(patterns.data, patterns.size);
    struct error *error = NULL;
    pthread_mutex_lock(&lock);
    if (module->inliners_patterns != fingerprint) {
        module->inliners_patterns = fingerprint;
        map_deinit(&module->inliners);
        error = may_hold_any(module, patterns) ? list_inliners(module, patterns) : NULL;
    }
    *holds = map_find(&module->inliners, token);
    pthread_mutex_unlock(&lock);
    return error;
}
