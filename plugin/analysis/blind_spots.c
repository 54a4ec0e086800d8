#include "plugin/analysis/blind_spots.h"

#include "jit/agent/patterns.h"
#include "jit/record/pattern.h"
#include "plugin/inference/inference.h"

enum {
    OLDEST_CODES = 100,
    LARGEST_UNASKED_INLINEE = 20, // IL bytes, for a compiler that writes a native library
};

struct survey {
    const struct locator *locator;
    const struct method *core; // a method of the first assembly to run, the core library
    bool has_listing_image;
    enum blind_spot spot;
    const struct method *method;
};

static enum blind_spot classify(const struct survey *survey, const struct known_method *known,
                                bool is_in_native_library)
{
    const struct method *method = &known->method;
    if (method->flags & METHOD_NO_INLINING)
        return BLIND_NOWHERE;
    if (known->is_intrinsic)
        return BLIND_INTRINSIC;
    bool is_small = method->il_size && (method->il_size < LARGEST_UNASKED_INLINEE ||
                                        method->flags & METHOD_AGGRESSIVE_INLINING);
    return (known->is_non_versionable && survey->has_listing_image) ||
                   (is_small && is_in_native_library)
               ? BLIND_IN_PRECOMPILED
               : BLIND_NOWHERE;
}

static struct error *search_assembly(struct survey *survey, const struct method *member,
                                     bool is_in_native_library)
{
    const struct locator *locator = survey->locator;
    const struct known_method *known = inference_definition(locator->inference, member);
    if (!known || !pattern_may_be_among(locator->location, known->home->assembly.metadata.strings))
        return NULL;
    const struct assembly *assembly = &known->home->assembly;
    struct token_range rows = metadata_rows(&assembly->metadata, TABLE_METHOD_DEF);
    AUTO_ARENA struct arena scratch = {0};
    for (uint32_t token = rows.first; token < rows.end && !survey->spot; token++) {
        struct method method = {.module = member->module};
        arena_reset(&scratch);
        TRY(assembly_describe_method(assembly, token, (struct instantiation){0}, &scratch,
                                     &method));
        known = pattern_matches_definition(locator->location, &method)
                    ? inference_definition(locator->inference, &method)
                    : NULL;
        if (known) {
            survey->spot = classify(survey, known, is_in_native_library);
            survey->method = &known->method;
        }
    }
    return NULL;
}

// A late attach lists the code that it finds at once, while the JIT goes on. One method does not
// count: an adapter may spend the first on checking the runtime.
static bool has_earlier_code(struct target *target, struct code_list codes)
{
    uint32_t unseen = 0;
    for (uint32_t index = 0, tries = 0; index < codes.count && tries < OLDEST_CODES; index++) {
        const struct code *code = codes.items[index];
        if (code->tier < TIER_OPTIMIZED || code->tier > TIER_OSR || !code->root->module)
            continue;
        const struct record *record = target_record(target, code);
        if (record && record->may_hide_inlinees && ++unseen > 1)
            return true;
        tries++;
    }
    return false;
}

static struct error *search(struct survey *survey, struct code_list codes)
{
    AUTO_MAP struct map searched = {0};
    for (uint32_t index = 0; index < codes.count && !survey->spot; index++) {
        const struct method *root = codes.items[index]->root;
        if (!root->module || !root->token)
            continue;
        survey->core = survey->core ? survey->core : root;
        if (codes.items[index]->tier != TIER_PRECOMPILED)
            continue;
        survey->has_listing_image |= root->module->base;
        if (root->module->base || map_find(&searched, root->module->id))
            continue;
        if (!map_insert(&searched, root->module->id))
            return &error_no_memory;
        TRY(search_assembly(survey, root, true));
    }
    return survey->core && !survey->spot ? search_assembly(survey, survey->core, false) : NULL;
}

struct error *blind_spot_find(const struct locator *locator, enum blind_spot *spot,
                              const struct method **method)
{
    struct survey survey = {locator};
    struct code_list codes;
    TRY(target_codes(locator->target, &codes));
    if (!location_is_line(locator->location))
        TRY(search(&survey, codes));
    *method = survey.spot ? survey.method : NULL;
    *spot = !survey.spot && has_earlier_code(locator->target, codes) ? BLIND_IN_EARLIER_CODE
                                                                     : survey.spot;
    return NULL;
}
