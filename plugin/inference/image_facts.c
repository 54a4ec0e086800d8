#include "plugin/inference/image_facts.h"

#include "jit/metadata/inlining.h"
#include "jit/metadata/ready_to_run.h"

// readytorun.h
enum {
    FIXUP_METHOD_ENTRY = 0x13,
    FIXUP_METHOD_ENTRY_BY_DEFINITION = 0x14,
    FIXUP_METHOD_ENTRY_BY_REFERENCE = 0x15,
    FIXUP_VIRTUAL_ENTRY = 0x16,
    FIXUP_VIRTUAL_ENTRY_BY_DEFINITION = 0x17,
    FIXUP_VIRTUAL_ENTRY_BY_REFERENCE = 0x18,
    FIXUP_VIRTUAL_ENTRY_BY_SLOT = 0x19,
    FIXUP_HELPER = 0x1a,
    FIXUP_INDIRECT_PINVOKE_TARGET = 0x2e,
    FIXUP_PINVOKE_TARGET = 0x2f,
    FIXUP_HAS_MODULE = 0x80,
    SECTION_STUB_DISPATCH = 2,
    HELPER_THROW = 0x20,
    HELPER_RETHROW = 0x21,
    HELPER_OVERFLOW = 0x22,
    HELPER_DIVISION_BY_ZERO = 0x26,
};

struct inlining_table {
    bool is_complete;
    struct map last_pairs; // by the inliner's token
    ARRAY(struct inlining_pair {
        uint32_t inlinee;
        uint32_t previous; // of the same inliner, counting from 1
    })
    pairs;
};

static struct reader find_signature(const struct pe_image *image, uint32_t rva, bool *is_dispatch)
{
    struct reader sections = reader_at(ready_section(image, READY_IMPORTS), 0);
    while (reader_remaining(&sections)) {
        uint32_t distance = rva - reader_u32(&sections);
        uint32_t size = reader_u32(&sections);
        reader_u16(&sections); // flags
        *is_dispatch = reader_u8(&sections) == SECTION_STUB_DISPATCH;
        reader_u8(&sections); // the size of a cell
        struct bytes signatures = pe_bytes_at(image, reader_u32(&sections));
        reader_u32(&sections); // auxiliary data
        if (distance >= size)
            continue;
        struct reader slot = reader_at(signatures, distance / sizeof(uint64_t) * sizeof(uint32_t));
        return reader_at(pe_bytes_at(image, reader_u32(&slot)), 0);
    }
    return (struct reader){.failed = true};
}

static enum import_kind classify_helper(uint32_t helper)
{
    if (helper == HELPER_THROW || helper == HELPER_RETHROW)
        return IMPORT_THROW;
    return helper >= HELPER_OVERFLOW && helper <= HELPER_DIVISION_BY_ZERO ? IMPORT_FAILED_CHECK
                                                                          : IMPORT_HELPER;
}

struct import image_import(struct resolver *resolver, struct known_assembly *assembly, uint32_t rva)
{
    bool is_dispatch = false;
    struct reader signature = find_signature(&assembly->assembly.image, rva, &is_dispatch);
    uint8_t fixup = reader_u8(&signature);
    bool has_module = fixup & FIXUP_HAS_MODULE;
    if (has_module)
        signature_unsigned(&signature);
    fixup &= ~FIXUP_HAS_MODULE;
    bool is_virtual = fixup >= FIXUP_VIRTUAL_ENTRY && fixup <= FIXUP_VIRTUAL_ENTRY_BY_SLOT;
    if (is_virtual && !is_dispatch) // only looks the method up, as for a generic virtual one
        return (struct import){IMPORT_HELPER};
    struct ready_method method = {0};
    switch (fixup) {
    case FIXUP_METHOD_ENTRY:
    case FIXUP_VIRTUAL_ENTRY:
    case FIXUP_PINVOKE_TARGET:
    case FIXUP_INDIRECT_PINVOKE_TARGET:
        method = ready_read_method(&signature);
        break;
    case FIXUP_METHOD_ENTRY_BY_DEFINITION:
    case FIXUP_VIRTUAL_ENTRY_BY_DEFINITION:
        method.token = token_make(TABLE_METHOD_DEF, token_row(signature_unsigned(&signature)));
        break;
    case FIXUP_METHOD_ENTRY_BY_REFERENCE:
    case FIXUP_VIRTUAL_ENTRY_BY_REFERENCE:
        method.token = token_make(TABLE_MEMBER_REF, token_row(signature_unsigned(&signature)));
        break;
    case FIXUP_VIRTUAL_ENTRY_BY_SLOT:
        break;
    case FIXUP_HELPER:
        return (struct import){classify_helper(signature_unsigned(&signature))};
    default:
        return (struct import){signature.failed ? IMPORT_UNKNOWN : IMPORT_HELPER};
    }
    const struct known_method *known = has_module || method.has_module || signature.failed
                                           ? NULL
                                           : resolver_method(resolver, assembly, method.token);
    if (!known)
        return (struct import){IMPORT_UNKNOWN};
    is_virtual |= method.is_constrained;
    return (struct import){is_virtual ? IMPORT_VIRTUAL_METHOD : IMPORT_METHOD, known};
}

static struct inlining_table *read_inlining(struct arena *arena, const struct pe_image *image)
{
    struct inlining_table *table = ARENA_NEW(arena, struct inlining_table, 1);
    table->last_pairs.arena = arena;
    struct inlining_reader reader = inlining_open(image);
    size_t size = ready_section(image, READY_INLINING).size;
    for (uint32_t inlinee; !reader.is_incomplete && (inlinee = inlining_next_inlinee(&reader));) {
        for (uint32_t inliner; (inliner = inlining_next_inliner(&reader));) {
            struct map_entry *last = map_insert(&table->last_pairs, inliner);
            *ARRAY_PUSH(arena, &table->pairs) =
                (struct inlining_pair){inlinee, (uint32_t)last->value};
            last->value = table->pairs.count;
        }
        // Entries that overlap could list far more pairs than the section has bytes.
        reader.is_incomplete |= table->pairs.count >= size;
    }
    table->is_complete = !reader.is_incomplete;
    return table;
}

bool image_inlinees(struct resolver *resolver, const struct known_method *root,
                    struct method_set *inlinees)
{
    struct known_assembly *home = root->home;
    if (!home->inlining)
        home->inlining = read_inlining(resolver->arena, &home->assembly.image);
    const struct inlining_table *table = home->inlining;
    if (!table->is_complete || root->is_non_versionable)
        return false;
    ARRAY(const struct known_method *) found = {0};
    const struct map_entry *last = map_find(&table->last_pairs, root->method.token);
    for (uint64_t number = last ? last->value : 0; number;) {
        const struct inlining_pair *pair = &table->pairs.items[number - 1];
        const struct known_method *inlinee = resolver_method(resolver, home, pair->inlinee);
        if (!inlinee)
            return false;
        *ARRAY_PUSH(resolver->arena, &found) = inlinee;
        number = pair->previous;
    }
    *inlinees = (struct method_set){found.items, found.count};
    return true;
}
