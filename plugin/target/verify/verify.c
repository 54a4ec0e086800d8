#include "plugin/target/verify/verify.h"

#include "plugin/target/state.h"
#include "plugin/target/verify/witness.h"

bool witness_file_is(const struct witness *witness, uint64_t number, const char *file)
{
    return number && number <= (uint64_t)witness->file_count &&
           strcmp(witness->files[number - 1], file) == 0;
}

static struct error *verify_record(void *context)
{
    struct witness *witness = context;
    Dwarf_Bool has_lines;
    TRY_READ(witness, dwarf_hasattr, witness->unit, DW_AT_stmt_list, &has_lines);
    witness->file_count = 0;
    if (has_lines)
        TRY_READ(witness, dwarf_srcfiles, witness->unit, &witness->files, &witness->file_count);
    TRY(verify_entries(witness));
    TRY(verify_lines(witness));
    return verify_frames(witness);
}

static struct error *verify_symbol(const struct witness *witness, const struct contents *contents,
                                   uint32_t index, const struct code *code)
{
    struct reader symbols =
        reader_at(contents->sections[SECTION_SYMBOLS], (index + 1) * sizeof(Elf64_Sym));
    const Elf64_Sym *symbol = (const Elf64_Sym *)reader_bytes(&symbols, sizeof(*symbol)).data;
    REQUIRE(witness, symbol, "its symbol");
    struct reader names = reader_at(contents->sections[SECTION_STRINGS], symbol->st_name);
    REQUIRE(witness,
            strcmp(reader_string(&names), code->root->display) == 0 &&
                symbol->st_value == code->start && symbol->st_size == code->size &&
                (symbol->st_shndx == SHN_UNDEF) == code->is_withdrawn,
            "its symbol");
    return NULL;
}

static struct error *verify_units(struct witness *witness, const struct contents *contents,
                                  const struct catalog *catalog)
{
    for (uint32_t index = 0; index < catalog->codes.count; index++) {
        const struct code *code = &catalog->codes.items[index];
        AUTO_ARENA struct arena arena = {0};
        struct record record;
        TRY(code_decode(code, &arena, &record));
        witness->arena = &arena;
        witness->record = &record;
        TRY(readback_next_unit(&witness->readback, &witness->unit));
        REQUIRE(witness, witness->unit, "having no unit");
        TRY(verify_symbol(witness, contents, index, code));
        Dwarf_Half has_children;
        dwarf_die_abbrev_children_flag(witness->unit, &has_children);
        REQUIRE(witness, !has_children == code->is_withdrawn, "being withdrawn");
        if (!code->is_withdrawn)
            TRY(arena_guard(&arena, verify_record, witness));
        witness->verified->records += !code->is_withdrawn;
    }
    TRY(readback_next_unit(&witness->readback, &witness->unit));
    if (witness->unit || witness->frames.count)
        return error_create("an object has DWARF that belongs to no record");
    return NULL;
}

static struct error *index_frames(struct witness *witness, Dwarf_Fde *frames, Dwarf_Signed count)
{
    for (Dwarf_Signed index = 0; index < count; index++) {
        Dwarf_Addr start;
        Dwarf_Unsigned size;
        TRY_READ(witness, dwarf_get_fde_range, frames[index], &start, &size, NULL, NULL, NULL, NULL,
                 NULL);
        if (!size)
            continue;
        struct map_entry *entry = map_insert(&witness->frames, start);
        if (!entry)
            return &error_no_memory;
        if (entry->pointer)
            return error_create("two FDEs start at 0x%llx", start);
        entry->pointer = frames[index];
    }
    return NULL;
}

static struct error *verify_object(struct witness *witness, const struct contents *contents,
                                   const struct catalog *catalog)
{
    TRY(readback_open(&witness->readback, contents));
    Dwarf_Debug debug = witness->readback.debug;
    Dwarf_Cie *common = NULL;
    Dwarf_Fde *frames = NULL;
    Dwarf_Signed common_count = 0;
    Dwarf_Signed count = 0;
    int result = dwarf_get_fde_list(debug, &common, &common_count, &frames, &count,
                                    &witness->readback.error);
    if (result == DW_DLV_ERROR)
        return readback_result(&witness->readback, result, "the FDEs");
    struct error *error = index_frames(witness, frames, count);
    if (!error)
        error = verify_units(witness, contents, catalog);
    if (result == DW_DLV_OK)
        dwarf_fde_cie_list_dealloc(debug, common, common_count, frames, count);
    return error;
}

static struct error *verify_chunk(struct target *target, const struct chunk_view *view,
                                  struct verified *verified)
{
    AUTO_ARENA struct arena arena = {0};
    struct object object;
    struct contents contents;
    TRY(object_read_head(target->memory, &view->entry, &object));
    for (enum section section = 0; section < SECTION_COUNT; section++)
        TRY(object_read_section(target->memory, &view->entry, &object, section, &arena,
                                &contents.sections[section]));
    struct witness witness = {.verified = verified, .frames.arena = &arena};
    struct error *error = verify_object(&witness, &contents, &view->catalog);
    readback_close(&witness.readback);
    return error;
}

struct error *target_verify(struct target *target, struct verified *verified)
{
    *verified = (struct verified){0};
    if (target->status.damage)
        return error_create("%s", target->status.damage);
    for (; verified->objects < target->status.chunk_count; verified->objects++)
        TRY(verify_chunk(target, target_chunk(target, verified->objects)->view, verified));
    return NULL;
}
