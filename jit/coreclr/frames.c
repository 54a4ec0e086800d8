// The format is that of Microsoft's "x64 exception handling", with one operation that CoreCLR adds.
#include "jit/coreclr/frames.h"

#include "jit/coreclr/epilogues.h"
#include "jit/record/registers.h"

enum unwind_operation {
    UWOP_PUSH_NONVOL = 0,
    UWOP_ALLOC_LARGE = 1,
    UWOP_ALLOC_SMALL = 2,
    UWOP_SET_FPREG = 3,
    UWOP_SAVE_NONVOL = 4,
    UWOP_SAVE_NONVOL_FAR = 5,
    UWOP_SET_FPREG_LARGE = 11,
};

enum {
    UNWIND_VERSION = 1,
    UNWIND_VERSION_MASK = 0x07,
    UNW_FLAG_CHAININFO = 4 << 3,
    UNWIND_SLOT_SIZE = 2,
    FRAME_OFFSET_SCALE = 16,
    NIBBLE_BITS = 4,
    NIBBLE_MASK = 0x0F,
    MAXIMUM_FRAME_SIZE = 1 << 30,
    COR_ILEXCEPTION_CLAUSE_FILTER = 1,
};

// EE_ILEXCEPTION in the runtime's eexcp.h. The word before it holds the number of clauses.
struct exception_table {
    uint32_t header;
    struct {
        uint32_t flags;
        uint32_t try_and_handler[4];
        uint64_t type_or_filter;
    } clauses[];
};

// RealCodeHeader in the runtime's codeman.h. The word before a method's code points to it.
struct code_header {
    const void *debug_info;
    const struct exception_table *exceptions;
    const void *gc_info;
    const void *method;
    uint32_t function_count;
    struct runtime_function functions[];
};

// What one instruction of a prologue does.
struct unwind_code {
    uint8_t end_offset;
    enum {
        STEP_PUSH,
        STEP_ALLOCATE,
        STEP_SET_FRAME_POINTER, // to rsp + `amount`
        STEP_SAVE,              // at rsp + `amount`
    } step;
    uint8_t machine_register;
    uint64_t amount;
};

struct region_builder {
    struct arena *arena;
    struct code_region *region;
    ARRAY(struct frame_rule) rules;
    struct frame_layout layout;
    uint8_t cfa_register;
    uint32_t cfa_offset;
};

static bool read_unwind_code(struct reader *reader, uint8_t frame, struct unwind_code *code)
{
    uint8_t end_offset = reader_u8(reader);
    uint8_t operation = reader_u8(reader);
    uint8_t operand = operation >> NIBBLE_BITS;
    *code = (struct unwind_code){.end_offset = end_offset, .machine_register = operand};
    switch (operation & NIBBLE_MASK) {
    case UWOP_PUSH_NONVOL:
        code->step = STEP_PUSH;
        code->amount = STACK_SLOT_SIZE;
        break;
    case UWOP_ALLOC_LARGE:
        code->step = STEP_ALLOCATE;
        code->amount =
            operand ? reader_u32(reader) : (uint64_t)reader_u16(reader) * STACK_SLOT_SIZE;
        break;
    case UWOP_ALLOC_SMALL:
        code->step = STEP_ALLOCATE;
        code->amount = (uint64_t)(operand + 1) * STACK_SLOT_SIZE;
        break;
    case UWOP_SET_FPREG:
    case UWOP_SET_FPREG_LARGE:
        code->step = STEP_SET_FRAME_POINTER;
        code->machine_register = frame & NIBBLE_MASK;
        code->amount =
            (operation & NIBBLE_MASK) == UWOP_SET_FPREG ? frame >> NIBBLE_BITS : reader_u32(reader);
        code->amount *= FRAME_OFFSET_SCALE;
        break;
    case UWOP_SAVE_NONVOL:
        code->step = STEP_SAVE;
        code->amount = (uint64_t)reader_u16(reader) * STACK_SLOT_SIZE;
        break;
    case UWOP_SAVE_NONVOL_FAR:
        code->step = STEP_SAVE;
        code->amount = reader_u32(reader);
        break;
    default:
        return false;
    }
    return !reader->failed;
}

// Rules for the CFA at one offset replace each other. An OSR method starts with several.
static void define_cfa(struct region_builder *builder, uint32_t offset, uint8_t dwarf_register,
                       uint32_t value)
{
    offset += builder->region->offset;
    struct frame_rule *rule =
        builder->rules.count ? &builder->rules.items[builder->rules.count - 1] : NULL;
    if (!rule || rule->offset != offset || rule->operation != FRAME_DEFINE_CFA)
        rule = ARRAY_PUSH(builder->arena, &builder->rules);
    *rule = (struct frame_rule){offset, FRAME_DEFINE_CFA, dwarf_register, (int32_t)value};
}

static bool save_register(struct region_builder *builder, const struct unwind_code *code,
                          uint64_t depth)
{
    uint64_t slot = depth / STACK_SLOT_SIZE - 2; // the return address has the first
    if (slot >= MAXIMUM_SAVED_REGISTERS)
        return false;
    builder->layout.saved[slot] = code->machine_register;
    if (slot >= builder->layout.saved_count)
        builder->layout.saved_count = (uint32_t)slot + 1;
    *ARRAY_PUSH(builder->arena, &builder->rules) =
        (struct frame_rule){builder->region->offset + code->end_offset, FRAME_SAVE_REGISTER,
                            dwarf_register_from_machine(code->machine_register), -(int32_t)depth};
    return true;
}

static bool apply_unwind_code(struct region_builder *builder, const struct unwind_code *code)
{
    struct frame_layout *layout = &builder->layout;
    if (code->end_offset > builder->region->prologue_size ||
        code->amount > MAXIMUM_FRAME_SIZE - layout->size)
        return false;
    if (code->step == STEP_SAVE)
        return save_register(builder, code, layout->size - code->amount);
    if (code->step == STEP_SET_FRAME_POINTER) {
        layout->has_variable_size = true;
        builder->cfa_register = dwarf_register_from_machine(code->machine_register);
        builder->cfa_offset = layout->size - (uint32_t)code->amount;
    } else {
        layout->size += (uint32_t)code->amount;
        if (!layout->has_variable_size)
            builder->cfa_offset = layout->size;
    }
    if (code->step == STEP_PUSH && !save_register(builder, code, layout->size))
        return false;
    define_cfa(builder, code->end_offset, builder->cfa_register, builder->cfa_offset);
    return true;
}

static struct error *describe_prologue(struct region_builder *builder, struct reader info)
{
    size_t info_offset = info.offset;
    uint8_t version_and_flags = reader_u8(&info);
    builder->region->prologue_size = reader_u8(&info);
    size_t slot_count = reader_u8(&info);
    uint8_t frame = reader_u8(&info);
    struct reader slots = reader_at(reader_bytes(&info, slot_count * UNWIND_SLOT_SIZE), 0);
    if (version_and_flags & UNW_FLAG_CHAININFO)
        return error_create("the unwind information at %#zx is for split code", info_offset);
    bool is_valid = !info.failed && (version_and_flags & UNWIND_VERSION_MASK) == UNWIND_VERSION &&
                    builder->region->prologue_size <= builder->region->size;

    // The codes are listed last instruction first.
    struct unwind_code codes[UINT8_MAX];
    size_t count = 0;
    while (is_valid && reader_remaining(&slots) > 0)
        is_valid = read_unwind_code(&slots, frame, &codes[count++]);
    for (uint8_t reached = 0; is_valid && count-- > 0; reached = codes[count].end_offset)
        is_valid = codes[count].end_offset >= reached && apply_unwind_code(builder, &codes[count]);
    return is_valid ? NULL : error_create("the unwind information at %#zx is invalid", info_offset);
}

// A popped register needs no new rule: its slot keeps the value, in the ABI's red zone.
static void describe_epilogues(struct region_builder *builder, struct bytes code)
{
    const struct frame_layout *layout = &builder->layout;
    struct epilogue_search search;
    epilogue_search_init(&search, code, builder->region->prologue_size, layout);
    for (struct epilogue epilogue; epilogue_search_next(&search, &epilogue);) {
        uint32_t offset = epilogue.pops;
        for (uint32_t left = layout->saved_count; left > 0; left--) {
            define_cfa(builder, offset, DWARF_RSP, (left + 1) * STACK_SLOT_SIZE);
            offset += pop_instruction_size(layout->saved[left - 1]);
        }
        define_cfa(builder, offset, DWARF_RSP, STACK_SLOT_SIZE);
        if (epilogue.end < code.size)
            define_cfa(builder, epilogue.end, builder->cfa_register, builder->cfa_offset);
    }
}

struct error *coreclr_describe_functions(struct arena *arena, struct record *record,
                                         struct bytes image,
                                         const struct runtime_function *functions, uint32_t count)
{
    struct code_region *regions = ARENA_NEW(arena, struct code_region, count);
    for (uint32_t index = 0; index < count; index++) {
        struct runtime_function function = functions[index];
        if (function.begin >= function.end || function.end > image.size ||
            (index > 0 && function.begin < functions[index - 1].end))
            return error_create("the function at %#x has an invalid extent", function.begin);
        struct code_region *region = &regions[index];
        region->offset = function.begin - functions[0].begin;
        region->size = function.end - function.begin;

        struct region_builder builder = {.arena = arena,
                                         .region = region,
                                         .layout.size = STACK_SLOT_SIZE,
                                         .cfa_register = DWARF_RSP,
                                         .cfa_offset = STACK_SLOT_SIZE};
        TRY(describe_prologue(&builder, reader_at(image, function.unwind_info)));
        describe_epilogues(&builder, (struct bytes){image.data + function.begin, region->size});
        region->rules = builder.rules.items;
        region->rule_count = builder.rules.count;
    }
    record->regions = regions;
    record->region_count = count;
    return NULL;
}

void coreclr_describe_clause(struct record *record, uint32_t flags, uint32_t filter_offset)
{
    struct code_region *regions = (struct code_region *)record->regions;
    for (uint32_t index = 1; flags & COR_ILEXCEPTION_CLAUSE_FILTER && index < record->region_count;
         index++)
        regions[index].is_filter |= regions[index].offset == filter_offset;
}

struct error *coreclr_describe_frames(struct arena *arena, struct record *record,
                                      const uint8_t *code)
{
    const struct code_header *header = ((const struct code_header *const *)code)[-1];
    const struct runtime_function *functions = header->functions;
    uint32_t count = header->function_count;
    if (count == 0 || count > record->code_size ||
        functions[count - 1].end - functions[0].begin > record->code_size)
        return error_create("the code header at %p does not fit its code", (const void *)header);

    // Rows count from the start of the code heap, whose size does not matter.
    struct bytes heap = {code - functions[0].begin, UINT32_MAX};
    TRY(coreclr_describe_functions(arena, record, heap, functions, count));

    const struct exception_table *table = header->exceptions;
    size_t clause_count = table ? ((const size_t *)table)[-1] : 0;
    for (size_t index = 0; index < clause_count; index++)
        coreclr_describe_clause(record, table->clauses[index].flags,
                                (uint32_t)table->clauses[index].type_or_filter);
    return NULL;
}
