#include "jit/values/local_names.h"

enum {
    LOCAL_DEBUGGER_HIDDEN = 1, // Portable PDB, the LocalVariable table
};

static void read_portable(struct arena *arena, const struct metadata *pdb, uint32_t token,
                          named_locals *locals)
{
    for (uint32_t scope = 0; (scope = metadata_search(pdb, LOCAL_SCOPE_METHOD, token, scope));) {
        uint32_t start = metadata_get(pdb, LOCAL_SCOPE_START, scope);
        uint32_t end = start + metadata_get(pdb, LOCAL_SCOPE_LENGTH, scope);
        struct token_range rows = metadata_list(pdb, LOCAL_SCOPE_VARIABLES, scope);
        for (uint32_t row = rows.first; row < rows.end; row++) {
            bool is_hidden = metadata_get(pdb, LOCAL_VARIABLE_FLAGS, row) & LOCAL_DEBUGGER_HIDDEN;
            *ARRAY_PUSH(arena, locals) = (struct named_local){
                is_hidden ? "" : metadata_string(pdb, LOCAL_VARIABLE_NAME, row),
                metadata_get(pdb, LOCAL_VARIABLE_INDEX, row),
                {start, end},
            };
        }
    }
}

// A table at offset zero is one that the method lacks.
static struct reader follow_offset(struct reader *method)
{
    uint64_t offset = reader_uleb(method);
    return reader_at(offset ? method->bytes : (struct bytes){0}, offset);
}

static void read_mdb(struct arena *arena, struct reader method, named_locals *locals)
{
    reader_uleb(&method); // the compilation unit
    struct reader names = follow_offset(&method);
    reader_uleb(&method); // the namespace
    struct reader blocks = follow_offset(&method);

    uint32_t block_count = reader_count(&blocks);
    struct il_range *scopes = ARENA_NEW(arena, struct il_range, block_count + 1);
    scopes[0] = WHOLE_METHOD;
    for (uint32_t number = 1; number <= block_count; number++) {
        reader_uleb(&blocks); // its kind
        reader_uleb(&blocks); // its parent
        scopes[number].start = (uint32_t)reader_uleb(&blocks);
        scopes[number].end = (uint32_t)reader_uleb(&blocks);
    }
    for (uint32_t count = reader_count(&names); count > 0; count--) {
        uint32_t index = (uint32_t)reader_uleb(&names);
        struct bytes name = reader_bytes(&names, reader_uleb(&names));
        uint64_t block = reader_uleb(&names);
        if (name.data && !names.failed && block <= block_count)
            *ARRAY_PUSH(arena, locals) = (struct named_local){
                arena_format(arena, "%.*s", (int)name.size, name.data), index, scopes[block]};
    }
}

named_locals local_names_read(struct arena *arena, const struct assembly *assembly, uint32_t token)
{
    named_locals locals = {0};
    read_portable(arena, &assembly->pdb.metadata, token, &locals);
    read_mdb(arena, mdb_method_entry(&assembly->mdb, token), &locals);
    return locals;
}

// Portable PDB, "State Machine Hoisted Local Scopes".
struct il_range local_names_hoisted_scope(const struct assembly *assembly, uint32_t token,
                                          uint32_t number)
{
    static const uint8_t kind[GUID_SIZE] = {0x1e, 0xa6, 0xa9, 0x6d, 0xc7, 0xf8, 0x74, 0x48,
                                            0xbe, 0x62, 0x68, 0xbc, 0x56, 0x30, 0xdf, 0x71};
    const struct metadata *pdb = &assembly->pdb.metadata;
    for (uint32_t row = 0; (row = metadata_search(pdb, CUSTOM_DEBUG_PARENT, token, row));) {
        struct bytes guid = metadata_guid(pdb, CUSTOM_DEBUG_KIND, row);
        if (guid.size != GUID_SIZE || memcmp(guid.data, kind, GUID_SIZE) != 0)
            continue;
        struct reader reader = reader_at(metadata_blob(pdb, CUSTOM_DEBUG_VALUE, row),
                                         (size_t)(number - 1) * 2 * sizeof(uint32_t));
        uint32_t start = reader_u32(&reader);
        return (struct il_range){start, start + reader_u32(&reader)};
    }
    return WHOLE_METHOD;
}
