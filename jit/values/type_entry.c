#include "jit/values/type_entry.h"

#include "jit/metadata/tables.h"

const struct type_field *type_entry_field(const struct type_entry *entry, uint32_t token)
{
    for (uint32_t index = 0; index < entry->field_count; index++) {
        if (entry->fields[index].token == token)
            return &entry->fields[index];
    }
    return NULL;
}

void type_entry_encode(struct writer *out, const struct type_entry *entry, bool describes_module)
{
    writer_uleb(out, entry->handle);
    writer_uleb(out, entry->module.id);
    writer_u8(out, describes_module);
    if (describes_module) {
        writer_string(out, entry->module.path);
        writer_bytes(out, entry->module.mvid, GUID_SIZE);
        writer_uleb(out, entry->module.metadata_address);
        writer_uleb(out, entry->module.metadata_size);
    }
    writer_uleb(out, token_row(entry->token));
    writer_string(out, entry->definition);
    writer_u8(out, entry->rank);
    writer_uleb(out, entry->parent);
    writer_uleb(out, entry->size);
    writer_uleb(out, entry->argument_count);
    for (uint32_t index = 0; index < entry->argument_count; index++)
        writer_uleb(out, entry->arguments[index]);
    writer_uleb(out, entry->field_count);
    for (uint32_t index = 0; index < entry->field_count; index++) {
        const struct type_field *field = &entry->fields[index];
        writer_uleb(out, token_row(field->token));
        writer_uleb(out, field->offset);
        writer_string(out, field->name);
    }
}

static uint32_t read_token(struct reader *reader, enum table table)
{
    return token_make(table, token_row((uint32_t)reader_uleb(reader)));
}

struct type_entry type_entry_decode(struct reader *reader, struct arena *arena)
{
    struct type_entry entry = {.handle = reader_uleb(reader)};
    entry.module.id = reader_uleb(reader);
    if (reader_u8(reader)) {
        entry.module.path = reader_string(reader);
        entry.module.mvid = reader_bytes(reader, GUID_SIZE).data;
        entry.module.metadata_address = reader_uleb(reader);
        entry.module.metadata_size = reader_uleb(reader);
    }
    entry.token = read_token(reader, TABLE_TYPE_DEF);
    entry.definition = reader_string(reader);
    entry.rank = reader_u8(reader);
    entry.parent = reader_uleb(reader);
    entry.size = (uint32_t)reader_uleb(reader);

    entry.argument_count = reader_count(reader);
    uint64_t *arguments = ARENA_NEW(arena, uint64_t, entry.argument_count);
    for (uint32_t index = 0; index < entry.argument_count; index++)
        arguments[index] = reader_uleb(reader);
    entry.arguments = arguments;

    entry.field_count = reader_count(reader);
    struct type_field *fields = ARENA_NEW(arena, struct type_field, entry.field_count);
    for (uint32_t index = 0; index < entry.field_count; index++) {
        fields[index].token = read_token(reader, TABLE_FIELD);
        fields[index].offset = (uint32_t)reader_uleb(reader);
        fields[index].name = reader_string(reader);
    }
    entry.fields = fields;
    reader->failed |= !entry.handle || entry.rank > RANK_LIMIT;
    return entry;
}
