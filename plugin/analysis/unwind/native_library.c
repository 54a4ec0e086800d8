#include "plugin/analysis/unwind/native_library.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jit/base/arena.h"
#include "jit/base/memory.h"
#include "jit/base/search.h"
#include "plugin/target/readback.h"

enum {
    DWARF_COLUMN_COUNT = 128
}; // libdwarf refuses a rule for a register that has no column

struct frame_table {
    Dwarf_Cie *common_entries;
    Dwarf_Signed common_count;
    Dwarf_Fde *entries;
    Dwarf_Signed count;
};

struct native_library {
    struct arena arena;
    int descriptor; // only while it is being opened
    uint64_t file_size;
    const Elf64_Phdr *segments;
    size_t segment_count;
    Elf64_Sym *functions; // by address
    size_t function_count;
    struct bytes names;
    struct readback dwarf;
    struct frame_table tables[2]; // .eh_frame; .debug_frame, which Mono's precompiled code has
};

// Read, not mapped: a build may overwrite the file while we use it.
static void *read_part(struct native_library *library, uint64_t offset, uint64_t size)
{
    void *part = size <= library->file_size ? arena_allocate(&library->arena, 1, size) : NULL;
    return part && pread(library->descriptor, part, size, (off_t)offset) == (ssize_t)size ? part
                                                                                          : NULL;
}

// Of several names for one address, the last has the fewest leading underscores.
static int compare_functions(const void *first, const void *second, void *context)
{
    const Elf64_Sym *left = first;
    const Elf64_Sym *right = second;
    if (left->st_value != right->st_value)
        return left->st_value < right->st_value ? -1 : 1;
    const char *names = context;
    return (int)strspn(names + right->st_name, "_") - (int)strspn(names + left->st_name, "_");
}

static void read_functions(struct native_library *library, const Elf64_Ehdr *header,
                           const Elf64_Shdr *sections)
{
    const Elf64_Shdr *table = NULL;
    for (size_t index = 0; index < header->e_shnum; index++) {
        if (sections[index].sh_type == SHT_SYMTAB ||
            (sections[index].sh_type == SHT_DYNSYM && !table))
            table = &sections[index];
    }
    if (!table || table->sh_link >= header->e_shnum)
        return;
    size_t names_size = sections[table->sh_link].sh_size;
    char *names = read_part(library, sections[table->sh_link].sh_offset, names_size);
    Elf64_Sym *symbols = read_part(library, table->sh_offset, table->sh_size);
    if (!names || !symbols || names_size == 0)
        return;
    names[names_size - 1] = '\0';
    library->names = (struct bytes){(const uint8_t *)names, names_size};
    library->functions = symbols;
    for (size_t index = 0; index < table->sh_size / sizeof(*symbols); index++) {
        Elf64_Sym symbol = symbols[index];
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_size > 0 && symbol.st_name < names_size)
            symbols[library->function_count++] = symbol;
    }
    qsort_r(symbols, library->function_count, sizeof(*symbols), compare_functions, names);
}

static bool succeeds(struct native_library *library, int result)
{
    error_destroy(readback_result(&library->dwarf, result, "call-frame information"));
    return result == DW_DLV_OK;
}

static void read_frame_sections(struct native_library *library, const Elf64_Ehdr *header,
                                const Elf64_Shdr *sections)
{
    static const char *const wanted[] = {".eh_frame", ".debug_frame"};
    const Elf64_Shdr *table = &sections[header->e_shstrndx];
    struct bytes names = {read_part(library, table->sh_offset, table->sh_size), table->sh_size};
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        struct reader reader = reader_at(names, section->sh_name);
        const char *name = names.data ? reader_string(&reader) : "";
        for (size_t index = 0; index < COUNT_OF(wanted); index++) {
            if (strcmp(name, wanted[index]) != 0 || section->sh_flags & SHF_COMPRESSED)
                continue;
            const uint8_t *data = read_part(library, section->sh_offset, section->sh_size);
            library->dwarf.sections[index] = (struct readback_section){
                data ? wanted[index] : NULL, section->sh_addr, {data, section->sh_size}};
        }
    }
}

static void read_frame_tables(struct native_library *library)
{
    error_destroy(readback_open_sections(&library->dwarf));
    Dwarf_Debug debug = library->dwarf.debug;
    if (!debug)
        return;
    dwarf_set_frame_rule_table_size(debug, DWARF_COLUMN_COUNT);
    dwarf_set_frame_rule_initial_value(debug, DW_FRAME_SAME_VAL);
    dwarf_set_frame_cfa_value(debug, DW_FRAME_CFA_COL3);
    for (size_t index = 0; index < COUNT_OF(library->tables); index++) {
        struct frame_table table;
        int result = (index == 0 ? dwarf_get_fde_list_eh : dwarf_get_fde_list)(
            debug, &table.common_entries, &table.common_count, &table.entries, &table.count,
            &library->dwarf.error);
        if (succeeds(library, result))
            library->tables[index] = table;
    }
}

struct native_library *native_library_open(int descriptor)
{
    struct stat status;
    struct native_library *library =
        fstat(descriptor, &status) == 0 ? memory_allocate(sizeof(*library)) : NULL;
    if (!library)
        return NULL;
    library->descriptor = descriptor;
    library->file_size = (uint64_t)status.st_size;
    const Elf64_Ehdr *header = read_part(library, 0, sizeof(*header));
    if (header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_machine == EM_X86_64)
        library->segments =
            read_part(library, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    if (!library->segments) {
        native_library_close(library);
        return NULL;
    }
    library->segment_count = header->e_phnum;
    const Elf64_Shdr *sections =
        read_part(library, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    if (sections && header->e_shstrndx < header->e_shnum) {
        read_functions(library, header, sections);
        read_frame_sections(library, header, sections);
        read_frame_tables(library);
    }
    return library;
}

void native_library_close(struct native_library *library)
{
    if (!library)
        return;
    for (size_t index = 0; index < COUNT_OF(library->tables); index++) {
        const struct frame_table *table = &library->tables[index];
        if (table->entries)
            dwarf_fde_cie_list_dealloc(library->dwarf.debug, table->common_entries,
                                       table->common_count, table->entries, table->count);
    }
    readback_close(&library->dwarf);
    arena_deinit(&library->arena);
    memory_free(library);
}

uint64_t native_library_address(const struct native_library *library, uint64_t file_offset)
{
    for (size_t index = 0; index < library->segment_count; index++) {
        const Elf64_Phdr *segment = &library->segments[index];
        if (segment->p_type == PT_LOAD && file_offset - segment->p_offset < segment->p_filesz)
            return segment->p_vaddr + (file_offset - segment->p_offset);
    }
    return 0;
}

// Code that realigns its stack needs only "register + offset", perhaps dereferenced and added to.
static bool convert_expression(const Dwarf_Regtable_Entry3 *entry, bool is_address,
                               struct register_rule *rule)
{
    struct reader reader =
        reader_at((struct bytes){entry->dw_block_ptr, entry->dw_offset_or_block_len}, 0);
    uint8_t base = (uint8_t)(reader_u8(&reader) - DW_OP_breg0);
    *rule = (struct register_rule){is_address ? RULE_STORED : RULE_SUM, base,
                                   (int32_t)reader_sleb(&reader)};
    if (!is_address && reader_remaining(&reader) > 0) {
        rule->kind = RULE_STORED;
        if (reader_u8(&reader) != DW_OP_deref)
            return false;
        if (reader_remaining(&reader) > 0) {
            if (reader_u8(&reader) != DW_OP_plus_uconst)
                return false;
            rule->addend = (uint32_t)reader_uleb(&reader);
        }
    }
    return base < DWARF_REGISTER_COUNT && !reader.failed && reader_remaining(&reader) == 0;
}

static bool convert_rule(const Dwarf_Regtable_Entry3 *entry, bool is_cfa,
                         struct register_rule *rule)
{
    if (entry->dw_value_type == DW_EXPR_EXPRESSION ||
        entry->dw_value_type == DW_EXPR_VAL_EXPRESSION)
        return convert_expression(entry, !is_cfa && entry->dw_value_type == DW_EXPR_EXPRESSION,
                                  rule);
    int32_t offset = entry->dw_offset_relevant ? (int32_t)entry->dw_offset_or_block_len : 0;
    if (entry->dw_regnum == DW_FRAME_SAME_VAL)
        *rule = (struct register_rule){RULE_UNCHANGED};
    else if (entry->dw_regnum == DW_FRAME_CFA_COL3)
        *rule = (struct register_rule){
            entry->dw_value_type == DW_EXPR_OFFSET ? RULE_STORED : RULE_SUM, BASE_CFA, offset};
    else if (entry->dw_regnum < DWARF_REGISTER_COUNT)
        *rule = (struct register_rule){RULE_SUM, (uint8_t)entry->dw_regnum, offset};
    else
        *rule = (struct register_rule){RULE_UNDEFINED};
    return true;
}

static bool is_signal_frame(struct native_library *library, Dwarf_Fde entry)
{
    Dwarf_Cie common;
    Dwarf_Unsigned size;
    Dwarf_Small version;
    char *augmentation = NULL;
    Dwarf_Error *error = &library->dwarf.error;
    return succeeds(library, dwarf_get_cie_of_fde(entry, &common, error)) &&
           succeeds(library, dwarf_get_cie_info(common, &size, &version, &augmentation, NULL, NULL,
                                                NULL, NULL, NULL, error)) &&
           augmentation && strchr(augmentation, 'S');
}

static bool read_row(struct native_library *library, Dwarf_Fde entry, uint64_t address,
                     struct frame_row *row)
{
    Dwarf_Regtable_Entry3 columns[DWARF_REGISTER_COUNT] = {0};
    Dwarf_Regtable3 table = {.rt3_reg_table_size = COUNT_OF(columns), .rt3_rules = columns};
    Dwarf_Addr row_address;
    if (!succeeds(library, dwarf_get_fde_info_for_all_regs3(entry, address, &table, &row_address,
                                                            &library->dwarf.error)))
        return false;
    row->is_signal_frame = is_signal_frame(library, entry);
    bool is_known = convert_rule(&table.rt3_cfa_rule, true, &row->cfa);
    for (size_t index = 0; index < COUNT_OF(columns); index++)
        is_known &= convert_rule(&columns[index], false, &row->registers[index]);
    return is_known;
}

bool native_library_row(struct native_library *library, uint64_t address, struct frame_row *row)
{
    for (size_t index = 0; index < COUNT_OF(library->tables); index++) {
        Dwarf_Fde entry;
        Dwarf_Addr low;
        Dwarf_Addr high;
        if (library->tables[index].entries &&
            succeeds(library, dwarf_get_fde_at_pc(library->tables[index].entries, address, &entry,
                                                  &low, &high, &library->dwarf.error)))
            return read_row(library, entry, address, row);
    }
    return false;
}

const char *native_library_function(const struct native_library *library, uint64_t address)
{
    size_t started =
        COUNT_LEADING(at, library->function_count, library->functions[at].st_value <= address);
    const Elf64_Sym *function = started > 0 ? &library->functions[started - 1] : NULL;
    return function && address - function->st_value < function->st_size
               ? (const char *)library->names.data + function->st_name
               : NULL;
}
