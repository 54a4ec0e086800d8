#include "jit/symfile/symfile.h"

#include <elf.h>

#include "jit/symfile/object.h"
#include "jit/symfile/unit.h"

struct addition {
    struct symfile *symfile;
    const struct record *record;
    struct footprint *footprint;
};

void symfile_deinit(struct symfile *symfile)
{
    string_pool_deinit(&symfile->strings);
    encoder_deinit(&symfile->encoder);
    writer_deinit(&symfile->abbreviations);
    writer_deinit(&symfile->info);
    writer_deinit(&symfile->lines);
    writer_deinit(&symfile->ranges);
    writer_deinit(&symfile->locations);
    writer_deinit(&symfile->frames);
    writer_deinit(&symfile->symbols);
    arena_deinit(&symfile->scratch);
    *symfile = (struct symfile){0};
}

static const struct writer *section_writer(const struct symfile *symfile, enum section section)
{
    const struct writer *writers[SECTION_COUNT] = {
        [SECTION_STRINGS] = &symfile->strings.bytes,
        [SECTION_RECORDS] = &symfile->encoder.entries,
        [SECTION_ABBREVIATIONS] = &symfile->abbreviations,
        [SECTION_INFO] = &symfile->info,
        [SECTION_LINES] = &symfile->lines,
        [SECTION_RANGES] = &symfile->ranges,
        [SECTION_LOCATIONS] = &symfile->locations,
        [SECTION_FRAMES] = &symfile->frames,
        [SECTION_SYMBOLS] = &symfile->symbols,
    };
    return writers[section];
}

bool symfile_has_failed(const struct symfile *symfile)
{
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        if (section_writer(symfile, section)->failed)
            return true;
    }
    return false;
}

struct contents symfile_contents(const struct symfile *symfile)
{
    struct contents contents = {.text_start = symfile->text_start};
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        const struct writer *writer = section_writer(symfile, section);
        contents.sections[section] = (struct bytes){writer->data, writer->size};
        contents.starts[section] = symfile->drained[section];
    }
    return contents;
}

void symfile_drain(struct symfile *symfile)
{
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        if (section == SECTION_STRINGS) // the pool compares new strings with its own
            continue;
        symfile->drained[section] = symfile_offset(symfile, section);
        writer_clear((struct writer *)section_writer(symfile, section));
    }
}

uint32_t symfile_offset(const struct symfile *symfile, enum section section)
{
    return symfile->drained[section] + (uint32_t)section_writer(symfile, section)->size;
}

static void begin(struct symfile *symfile, const struct record *first)
{
    symfile->text_start = first->code_start;
    write_abbreviations(&symfile->abbreviations);
    write_common_frame(&symfile->frames);
    writer_bytes(&symfile->symbols, &(Elf64_Sym){0}, sizeof(Elf64_Sym));
}

static void write_symbol(struct symfile *symfile, const struct record *record)
{
    Elf64_Sym symbol = {
        .st_name = string_pool_add(&symfile->strings, record->nodes[0].method->display),
        .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
        .st_shndx = ELF_TEXT_INDEX,
        .st_value = record->code_start,
        .st_size = record->code_size,
    };
    writer_bytes(&symfile->symbols, &symbol, sizeof(symbol));
}

static bool has_lines(const struct record *record)
{
    for (uint32_t index = 0; index < record->span_count; index++) {
        if (position_is_known(record->spans[index].shown.position))
            return true;
    }
    for (uint32_t index = 1; record->span_count && index < record->node_count; index++) {
        if (position_is_known(record->nodes[index].call_site.position))
            return true;
    }
    return false;
}

static struct error *add(void *context)
{
    struct addition *addition = context;
    struct symfile *symfile = addition->symfile;
    const struct record *record = addition->record;
    struct footprint *footprint = addition->footprint;
    if (!symfile->encoder.entry_count)
        begin(symfile, record);

    footprint->entry = symfile_offset(symfile, SECTION_RECORDS);
    encoder_add(&symfile->encoder, &symfile->strings, record);
    footprint->symbol = symfile_offset(symfile, SECTION_SYMBOLS);
    write_symbol(symfile, record);
    footprint->frames_start = symfile_offset(symfile, SECTION_FRAMES);
    write_frames(&symfile->frames, record);
    footprint->frames_end = symfile_offset(symfile, SECTION_FRAMES);

    struct unit unit = {symfile, record, &symfile->scratch, has_lines(record)};
    unit.file_numbers.arena = unit.arena;
    footprint->unit_entry = unit_write_entries(&unit);
    if (unit.has_lines)
        unit_write_lines(&unit);

    return symfile_has_failed(symfile) ? &error_no_memory : NULL;
}

struct error *symfile_add(struct symfile *symfile, const struct record *record,
                          struct footprint *footprint)
{
    arena_reset(&symfile->scratch);
    return arena_guard(&symfile->scratch, add, &(struct addition){symfile, record, footprint});
}
