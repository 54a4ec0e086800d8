#include "plugin/target/readback.h"

#include "jit/symfile/object.h"

// libdwarf takes section 0 for the null section, as in ELF.
static int get_section_info(void *object, Dwarf_Half index, Dwarf_Obj_Access_Section *section,
                            int *error)
{
    (void)error;
    const struct readback_section *sections = object;
    *section = (Dwarf_Obj_Access_Section){.name = ""};
    if (index && sections[index - 1].name) {
        section->name = sections[index - 1].name;
        section->addr = sections[index - 1].address;
        section->size = sections[index - 1].bytes.size;
    }
    return DW_DLV_OK;
}

static int load_section(void *object, Dwarf_Half index, Dwarf_Small **data, int *error)
{
    (void)error;
    const struct readback_section *sections = object;
    *data = (Dwarf_Small *)sections[index - 1].bytes.data;
    return DW_DLV_OK;
}

static Dwarf_Endianness get_byte_order(void *object)
{
    (void)object;
    return DW_OBJECT_LSB;
}

static Dwarf_Small get_length_size(void *object)
{
    (void)object;
    return sizeof(uint32_t);
}

static Dwarf_Small get_pointer_size(void *object)
{
    (void)object;
    return sizeof(uint64_t);
}

static Dwarf_Unsigned get_section_count(void *object)
{
    (void)object;
    return 1 + SECTION_COUNT;
}

struct error *readback_result(struct readback *readback, int result, const char *what)
{
    if (result == DW_DLV_OK)
        return NULL;
    if (result == DW_DLV_NO_ENTRY)
        return error_create("libdwarf does not find %s", what);
    struct error *error =
        error_create("libdwarf cannot read %s: %s", what, dwarf_errmsg(readback->error));
    dwarf_dealloc_error(readback->debug, readback->error);
    return error;
}

struct error *readback_open(struct readback *readback, const struct contents *contents)
{
    *readback = (struct readback){0};
    for (unsigned index = 0; index < SECTION_COUNT; index++) {
        struct bytes bytes = {contents->sections[index].data, contents->sections[index].size};
        if (index != SECTION_SYMBOLS)
            readback->sections[index] = (struct readback_section){section_name(index), 0, bytes};
    }
    return readback_open_sections(readback);
}

struct error *readback_open_sections(struct readback *readback)
{
    static const Dwarf_Obj_Access_Methods methods = {
        get_section_info, get_byte_order,    get_length_size,
        get_pointer_size, get_section_count, load_section,
    };
    readback->access = (Dwarf_Obj_Access_Interface){readback->sections, &methods};
    return readback_result(readback,
                           dwarf_object_init_b(&readback->access, NULL, NULL, DW_GROUPNUMBER_ANY,
                                               &readback->debug, &readback->error),
                           "the sections");
}

void readback_close(struct readback *readback)
{
    if (readback->debug)
        dwarf_object_finish(readback->debug, &readback->error);
    readback->debug = NULL;
}

struct error *readback_next_unit(struct readback *readback, Dwarf_Die *unit)
{
    *unit = NULL;
    Dwarf_Unsigned next;
    int result = dwarf_next_cu_header_d(readback->debug, true, NULL, NULL, NULL, NULL, NULL, NULL,
                                        NULL, NULL, &next, NULL, &readback->error);
    if (result == DW_DLV_NO_ENTRY)
        return NULL;
    TRY(readback_result(readback, result, "a unit's header"));
    return readback_result(readback,
                           dwarf_siblingof_b(readback->debug, NULL, true, unit, &readback->error),
                           "a unit's entry");
}

struct error *readback_check(const struct contents *contents)
{
    AUTO_READBACK struct readback readback;
    TRY(readback_open(&readback, contents));
    for (Dwarf_Die unit;;) {
        TRY(readback_next_unit(&readback, &unit));
        if (!unit)
            return NULL;
        dwarf_dealloc_die(unit);
    }
}
