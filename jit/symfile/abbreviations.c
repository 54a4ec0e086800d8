#include "jit/symfile/abbreviations.h"

#include <libdwarf/dwarf.h>

#include "jit/base/memory.h"

enum {
    MOST_ATTRIBUTES = 8
};

// Each is an attribute and its form, or two of them.
#define NAME DW_AT_name, DW_FORM_strp
#define EXTENT DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_udata
#define RANGES DW_AT_ranges, DW_FORM_sec_offset
#define LANGUAGE DW_AT_language, DW_FORM_data1
#define LINES DW_AT_stmt_list, DW_FORM_sec_offset
#define EXTERNAL DW_AT_external, DW_FORM_flag_present
#define DECLARED DW_AT_decl_file, DW_FORM_udata, DW_AT_decl_line, DW_FORM_udata
#define INLINE DW_AT_inline, DW_FORM_data1
#define ORIGIN DW_AT_abstract_origin, DW_FORM_ref4
#define CALLED DW_AT_call_file, DW_FORM_udata, DW_AT_call_line, DW_FORM_udata
#define TYPE DW_AT_type, DW_FORM_ref_udata
#define LOCATIONS DW_AT_location, DW_FORM_sec_offset
#define SIZE DW_AT_byte_size, DW_FORM_udata
#define ENCODING DW_AT_encoding, DW_FORM_data1
#define INCOMPLETE DW_AT_declaration, DW_FORM_flag_present
#define ITEMS DW_AT_data_location, DW_FORM_exprloc
#define COUNT DW_AT_count, DW_FORM_exprloc
#define BOUNDS DW_AT_lower_bound, DW_FORM_exprloc, DW_AT_upper_bound, DW_FORM_exprloc
#define OFFSET DW_AT_data_member_location, DW_FORM_udata

static const struct {
    uint8_t tag;
    bool has_children;
    uint8_t attributes[2 * MOST_ATTRIBUTES];
} abbreviations[] = {
    [WITHDRAWN_UNIT] = {DW_TAG_compile_unit, false, {0}},
    [UNIT] = {DW_TAG_compile_unit, true, {NAME, LANGUAGE, EXTENT}},
    [UNIT_WITH_LINES] = {DW_TAG_compile_unit, true, {NAME, LANGUAGE, EXTENT, LINES}},
    [METHOD] = {DW_TAG_subprogram, true, {NAME, EXTERNAL, DECLARED, EXTENT}},
    [INLINED_METHOD] = {DW_TAG_subprogram, false, {NAME, EXTERNAL, DECLARED, INLINE}},
    [INLINED_COPY] = {DW_TAG_inlined_subroutine, true, {ORIGIN, CALLED, EXTENT}},
    [SCATTERED_COPY] = {DW_TAG_inlined_subroutine, true, {ORIGIN, CALLED, RANGES}},
    [BLOCK] = {DW_TAG_lexical_block, true, {EXTENT}},
    [SCATTERED_BLOCK] = {DW_TAG_lexical_block, true, {RANGES}},
    [ARGUMENT] = {DW_TAG_formal_parameter, false, {NAME, TYPE, LOCATIONS}},
    [ARGUMENT_NOWHERE] = {DW_TAG_formal_parameter, false, {NAME, TYPE}},
    [LOCAL] = {DW_TAG_variable, false, {NAME, TYPE, LOCATIONS}},
    [LOCAL_NOWHERE] = {DW_TAG_variable, false, {NAME, TYPE}},
    [PRIMITIVE] = {DW_TAG_base_type, false, {NAME, SIZE, ENCODING}},
    [STRUCT_DECLARATION] = {DW_TAG_structure_type, false, {NAME, INCOMPLETE}},
    [POINTER] = {DW_TAG_pointer_type, false, {TYPE}},
    [VOID_POINTER] = {DW_TAG_pointer_type, false, {0}},
    [REFERENCE] = {DW_TAG_reference_type, false, {TYPE}},
    [ARRAY_REFERENCE] = {DW_TAG_rvalue_reference_type, false, {TYPE}},
    [ALIAS] = {DW_TAG_typedef, false, {NAME, TYPE}},
    [MANAGED_ARRAY] = {DW_TAG_array_type, true, {TYPE, ITEMS}},
    [DIMENSION] = {DW_TAG_subrange_type, false, {COUNT}},
    [BOUNDED_DIMENSION] = {DW_TAG_subrange_type, false, {TYPE, BOUNDS}},
    [TYPE_UNIT] = {DW_TAG_compile_unit, true, {NAME, LANGUAGE}},
    [STRUCT_DEFINITION] = {DW_TAG_structure_type, true, {NAME, SIZE}},
    [MEMBER] = {DW_TAG_member, false, {NAME, TYPE, OFFSET}},
    [INLINE_ARRAY] = {DW_TAG_array_type, true, {TYPE}},
    [INLINE_DIMENSION] = {DW_TAG_subrange_type, false, {DW_AT_count, DW_FORM_udata}},
    [ENUM_DEFINITION] = {DW_TAG_enumeration_type, true, {NAME, SIZE, TYPE}},
    [ENUMERATOR] = {DW_TAG_enumerator, false, {NAME, DW_AT_const_value, DW_FORM_sdata}},
    [VOID_ALIAS] = {DW_TAG_typedef, false, {NAME}},
};

void write_abbreviations(struct writer *out)
{
    for (size_t code = 1; code < COUNT_OF(abbreviations); code++) {
        writer_uleb(out, code);
        writer_uleb(out, abbreviations[code].tag);
        writer_u8(out, abbreviations[code].has_children);
        writer_text(out, (const char *)abbreviations[code].attributes);
        writer_u16(out, 0);
    }
    writer_u8(out, 0);
}
