// Prints what our readers find in the assemblies named on standard input, in the form of
// tests/programs/metadata_oracle.cs.
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "jit/base/file.h"
#include "jit/metadata/assembly.h"

static void mix(uint64_t *sum, int64_t value)
{
    *sum = *sum * 1000003 + (uint64_t)value;
}

static uint64_t checksum(struct bytes code)
{
    uint64_t sum = 0;
    struct il_instruction instruction;
    for (uint32_t offset = 0; il_decode(code, offset, &instruction); offset += instruction.size) {
        mix(&sum, offset);
        for (const char *letter = il_opcode_name(instruction.opcode); *letter; letter++)
            mix(&sum, *letter);
        mix(&sum, instruction.pops);
        mix(&sum, instruction.pushes);
        mix(&sum, instruction.constant);
        for (uint32_t index = 0;
             instruction.opcode == IL_SWITCH && index < instruction.target_count; index++)
            mix(&sum, il_switch_target(&instruction, index));
    }
    return sum;
}

static void print_body(const struct il_body *body)
{
    printf(" il %zu %u %" PRIx64, body->code.size, body->max_stack, checksum(body->code));
    for (uint32_t index = 0; index < body->clause_count; index++) {
        struct il_clause clause = il_body_clause(body, index);
        printf(" try %d %u+%u %u+%u", clause.kind, clause.try_offset, clause.try_size,
               clause.handler_offset, clause.handler_size);
    }
}

static struct error *print_method(const struct assembly *assembly, uint32_t token)
{
    AUTO_ARENA struct arena arena = {0};
    struct method method;
    TRY(assembly_describe_method(assembly, token, (struct instantiation){0}, &arena, &method));
    unsigned attributes = 0;
    for (uint32_t row = 0;
         (row = metadata_search(&assembly->metadata, CUSTOM_ATTRIBUTE_PARENT, token, row));)
        attributes++;
    printf("%s %s %s attributes %u", method.type, method.name, method.parameters, attributes);
    struct il_body body;
    TRY(assembly_method_body(assembly, token, &body));
    if (body.code.data)
        print_body(&body);
    struct sequence_points points;
    TRY(pdb_sequence_points(&assembly->pdb, token, &arena, &points));
    for (uint32_t index = 0; index < points.count; index++) {
        const struct sequence_point *point = &points.items[index];
        if (index == 0 || point->position.file != point[-1].position.file)
            printf(" in %s", point->position.file);
        printf(" %u:%u", point->il_offset, point->position.line);
    }
    putchar('\n');
    return NULL;
}

static struct error *print_assembly(const char *path)
{
    __attribute__((cleanup(file_unmap))) struct bytes file = {0};
    __attribute__((cleanup(assembly_deinit))) struct assembly assembly = {0};
    struct module module = {.path = path};
    TRY(file_map(path, &file));
    TRY(assembly_open(&assembly, file, PE_FLAT));
    TRY(assembly_describe(&assembly, &module));
    printf("mvid ");
    for (size_t index = 0; index < sizeof(module.mvid); index++)
        printf("%02x", module.mvid[index]);
    printf(" symbols %d tables", module.symbols == SYMBOLS_LOADED);
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        if (assembly.metadata.tables[table].count)
            printf(" %u:%ux%u", table, assembly.metadata.tables[table].count,
                   assembly.metadata.tables[table].row_size);
    putchar('\n');
    struct token_range methods = metadata_rows(&assembly.metadata, TABLE_METHOD_DEF);
    for (uint32_t token = methods.first; token < methods.end; token++)
        TRY(print_method(&assembly, token));
    return NULL;
}

int main(void)
{
    for (char path[PATH_MAX]; fgets(path, sizeof(path), stdin);) {
        path[strcspn(path, "\n")] = '\0';
        printf("file %s\n", path);
        struct error *error = print_assembly(path);
        if (error)
            fprintf(stderr, "%s: %s\n", path, error->message);
        error_destroy(error);
    }
    return 0;
}
