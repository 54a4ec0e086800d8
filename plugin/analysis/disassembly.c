#include "plugin/analysis/disassembly.h"

#include <capstone/capstone.h>

#include "jit/attribution/machine_code.h"
#include "jit/base/memory.h"

struct listing {
    struct target *target;
    struct target_memory memory;
    const struct record *record;
    struct bytes code;
    csh capstone;
    cs_insn *decoded;
    struct json *json;
};

// Innermost first, as in a stack.
static void write_chain(const struct listing *listing, const char *key, struct place place)
{
    struct json *json = listing->json;
    json_begin_array(json, key);
    while (place.node != NO_NODE) {
        const struct inline_node *node = &listing->record->nodes[place.node];
        json_begin_object(json, NULL);
        json_string(json, "display", node->method->display);
        json_string(json, "file", place.position.file);
        json_nonzero(json, "line", place.position.line);
        json_end_object(json);
        place = node->call_site;
    }
    json_end_array(json);
}

static bool same_origin(const struct span *first, const struct span *second)
{
    return first && first->reading_count == 1 && second->reading_count == 1 &&
           first->is_approximate == second->is_approximate &&
           first->shown.node == second->shown.node &&
           first->shown.position.line == second->shown.position.line;
}

static void write_origin(const struct listing *listing, const struct span *span)
{
    write_chain(listing, "chain", span->shown);
    if (span->is_approximate)
        json_bool(listing->json, "approximate", true);
    if (span->reading_count == 1)
        return;
    json_begin_array(listing->json, "candidates");
    for (uint32_t index = 0; index < span->reading_count; index++)
        write_chain(listing, NULL, span->readings[index].place);
    json_end_array(listing->json);
}

// The method that every reading calls. It names the target even while a stub stands before it.
static const struct method *agreed_callee(const struct span *span)
{
    if (!span || span->is_approximate || (span->kind != SPAN_CALL && span->kind != SPAN_TAIL_JUMP))
        return NULL;
    const struct method *callee = span->readings[0].callee;
    for (uint32_t index = 0; index < span->reading_count; index++) {
        const struct reading *reading = &span->readings[index];
        if (!reading->callee || reading->dispatch == DISPATCH_HELPER ||
            !method_same_definition(reading->callee, callee))
            return NULL;
    }
    return callee;
}

// Where a call or a jump goes, directly or through a cell. Zero if that depends on registers.
static uint64_t destination(const struct listing *listing, uint64_t end,
                            const struct machine_instruction *instruction)
{
    if (instruction->kinds[0] == OPERAND_IMMEDIATE)
        return end + (uint64_t)instruction->immediate;
    uint64_t address = 0;
    bool has_cell = instruction->kinds[0] == OPERAND_MEMORY && instruction->base == RIP;
    uint64_t cell = end + (uint64_t)(int64_t)instruction->displacement;
    return has_cell &&
                   listing->memory.read(listing->memory.context, cell, &address, sizeof(address))
               ? address
               : 0;
}

static void write_target(const struct listing *listing, const struct span *span, uint64_t end,
                         const struct machine_instruction *instruction)
{
    if (instruction->operation != MACHINE_CALL && instruction->operation != MACHINE_JUMP &&
        instruction->operation != MACHINE_BRANCH)
        return;
    uint64_t address = destination(listing, end, instruction);
    const struct method *callee = agreed_callee(span);
    const struct code *code = address ? target_code_at(listing->target, address) : NULL;
    if (!callee && code && code->start == address)
        callee = code->root;
    json_nonzero(listing->json, "destination", address);
    json_string(listing->json, "target", callee ? callee->display : NULL);
}

// Returns the instruction's size.
static uint32_t write_instruction(const struct listing *listing, uint32_t offset,
                                  const struct span *span)
{
    uint64_t address = listing->record->code_start + offset;
    struct machine_instruction instruction;
    if (!machine_decode(listing->code, offset, &instruction))
        instruction = (struct machine_instruction){.size = 1};
    json_unsigned(listing->json, "address", address);
    json_unsigned(listing->json, "size", instruction.size);

    const uint8_t *bytes = listing->code.data + offset;
    size_t size = instruction.size;
    bool is_known = cs_disasm_iter(listing->capstone, &bytes, &size, &address, listing->decoded);
    json_string(listing->json, "mnemonic", is_known ? listing->decoded->mnemonic : NULL);
    json_string(listing->json, "operands", is_known ? listing->decoded->op_str : NULL);
    write_target(listing, span, listing->record->code_start + offset + instruction.size,
                 &instruction);
    return instruction.size;
}

static void write_listing(const struct listing *listing)
{
    struct json *json = listing->json;
    const struct record *record = listing->record;
    json_begin_object(json, NULL);
    json_string(json, "root", record->nodes[0].method->display);
    json_string(json, "parameters", record->nodes[0].method->parameters);
    json_string(json, "tier", tier_name(record->tier));
    json_unsigned(json, "address", record->code_start);
    json_unsigned(json, "size", record->code_size);
    json_begin_array(json, "instructions");
    const struct span *previous = NULL;
    for (uint32_t offset = 0; offset < record->code_size;) {
        const struct span *span = record_span_at(record, offset);
        json_begin_object(json, NULL);
        offset += write_instruction(listing, offset, span);
        if (span && span != previous && !same_origin(previous, span))
            write_origin(listing, span);
        json_end_object(json);
        previous = span;
    }
    json_end_array(json);
    json_end_object(json);
}

struct error *disassembly_write(struct target *target, struct target_memory memory,
                                const struct record *record, enum assembly_syntax syntax,
                                struct json *json)
{
    AUTO_FREE uint8_t *code = memory_allocate(record->code_size);
    if (!code)
        return &error_no_memory;
    if (!memory.read(memory.context, record->code_start, code, record->code_size))
        return error_create("The code of %s at %#llx cannot be read.",
                            record->nodes[0].method->display,
                            (unsigned long long)record->code_start);
    struct listing listing = {target, memory, record, {code, record->code_size}, .json = json};
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &listing.capstone) != CS_ERR_OK)
        return &error_no_memory;
    cs_option(listing.capstone, CS_OPT_SYNTAX,
              syntax == SYNTAX_INTEL ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
    listing.decoded = cs_malloc(listing.capstone);
    struct error *error = listing.decoded ? NULL : &error_no_memory;
    if (listing.decoded) {
        write_listing(&listing);
        cs_free(listing.decoded, 1);
    }
    cs_close(&listing.capstone);
    return error;
}
