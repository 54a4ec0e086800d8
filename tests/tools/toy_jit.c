// A JIT with no runtime around it, to test the store against GDB at sizes and in layouts that a
// real one gives only by chance. It obeys its arguments in order:
//     fill=N     publish N random records, whose code never runs
//     churn=N    publish and withdraw N collectible ones, at a few addresses
//     low=NAME   compile NAME below the native libraries; high=NAME, above one of them
//     temp=NAME  compile NAME as collectible code, in the place of the last such, which is freed
//     call       call the methods so far, the first calling the second and so on, into `stop_here`
//     wait       print "ready" and read a line
//     save=FILE  write an image of the store, which must have one chunk
//     abort      make `stop_here` abort
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "jit/agent/agent.h"
#include "jit/agent/listing.h"
#include "jit/base/memory.h"
#include "jit/record/registers.h"
#include "tests/unit/random_record.h"
#include "tests/unit/store_image.h"

enum {
    METHOD_LIMIT = 16,
    SLOT_SIZE = 32,
    CHURNED_SLOTS = 64,
};

#define SOURCE "/src/toy.cs"
#define UNMAPPED_CODE UINT64_C(0x100000000000)

typedef void code(void **next);

static const uint8_t machine_code[] = {
    0x55, 0x48, 0x89, 0xe5, //  0: push rbp; mov rbp, rsp
    0x90,                   //  4: line 11
    0x90,                   //  5: line 21, in Outer
    0x48, 0x83, 0xc7, 0x08, //  6: line 31, in Inner: add rdi, 8
    0xff, 0x17,             // 10: call [rdi]
    0x90,                   // 12: line 13
    0x90,                   // 13: line 22, in Outer again
    0x90,                   // 14: in an inlinee with no lines
    0x90,                   // 15: line 14
    0x5d, 0xc3,             // 16: line 15: pop rbp; ret
};

static const struct {
    uint32_t offset, node, line;
} rows[] = {{0, 0, 10},  {4, 0, 11}, {5, 1, 21},  {6, 2, 31}, {12, 0, 13},
            {13, 1, 22}, {14, 3, 0}, {15, 0, 14}, {16, 0, 15}};

static const struct frame_rule rules[] = {
    {1, FRAME_DEFINE_CFA, DWARF_RSP, 16},    {1, FRAME_SAVE_REGISTER, DWARF_RBP, -16},
    {4, FRAME_DEFINE_CFA, DWARF_RBP, 16},    {17, FRAME_DEFINE_CFA, DWARF_RSP, 8},
    {17, FRAME_RESTORE_REGISTER, DWARF_RBP},
};

extern struct store_header *jitlens_store;

static void *chain[METHOD_LIMIT + 1];
static size_t chain_length;
static bool must_abort;

__attribute__((noinline)) static void stop_here(void **next)
{
    if (must_abort)
        abort();
    __asm__ volatile("" ::"r"(next));
}

static struct method method_named(uint32_t id, const char *name)
{
    return (struct method){(uint64_t)id << 32, .name = name, "Toy", name, "()"};
}

static struct method compile(uint8_t *start, const char *name, bool is_collectible)
{
    static uint32_t last_id = 3;
    struct method methods[] = {method_named(++last_id, name), method_named(1, "Toy.Outer"),
                               method_named(2, "List<int>.Inner"), method_named(3, "Toy..ctor")};
    struct inline_node nodes[] = {
        {&methods[0], {NO_NODE}, {SOURCE, 10}},
        {&methods[1], {0, 0, {SOURCE, 12}}, {SOURCE, 20}},
        {&methods[2], {1, 0, {SOURCE, 21}}, {SOURCE, 30}},
        {&methods[3], {0, 0, {SOURCE, 13}}},
    };
    struct span spans[COUNT_OF(rows)];
    struct reading readings[COUNT_OF(rows)];
    for (size_t index = 0; index < COUNT_OF(rows); index++) {
        struct place place = {
            rows[index].node, 0, {rows[index].line ? SOURCE : NULL, rows[index].line}};
        readings[index] = (struct reading){place};
        spans[index] = (struct span){rows[index].offset,
                                     index ? SPAN_PLAIN : SPAN_PROLOGUE,
                                     true,
                                     false,
                                     place,
                                     &readings[index],
                                     1};
    }
    struct code_region region = {0, sizeof(machine_code), 4, .rules = rules, COUNT_OF(rules)};
    memcpy(start, machine_code, sizeof(machine_code));
    agent_publish(&(struct record){
        (uintptr_t)start, sizeof(machine_code), TIER_OPTIMIZED, .is_collectible = is_collectible,
        .nodes = nodes, .node_count = COUNT_OF(nodes), .spans = spans,
        .span_count = COUNT_OF(spans), .regions = &region, .region_count = 1});
    return methods[0];
}

static void compile_into(uint8_t *page, const char *name)
{
    if (chain_length == METHOD_LIMIT)
        abort();
    chain[chain_length] = page + chain_length * SLOT_SIZE;
    compile(chain[chain_length++], name, false);
}

static void compile_temporary(uint8_t *page, const char *name)
{
    static struct method last;
    uint8_t *start = page + METHOD_LIMIT * SLOT_SIZE;
    if (last.id)
        agent_withdraw_method(&last);
    else
        chain[chain_length++] = start;
    last = compile(start, name, true);
}

static void fill(uint32_t count, bool is_collectible)
{
    static uint32_t seed;
    static struct method occupants[CHURNED_SLOTS];
    AUTO_ARENA struct arena arena = {0};
    for (; count > 0; count--, seed++) {
        uint32_t slot = is_collectible ? seed % CHURNED_SLOTS : CHURNED_SLOTS + seed;
        arena_reset(&arena);
        struct record record =
            random_record(&arena, seed, UNMAPPED_CODE + (uint64_t)slot * RANDOM_RECORD_STRIDE);
        record.is_collectible = is_collectible;
        if (is_collectible) {
            agent_withdraw_method(&occupants[slot]);
            occupants[slot].id = record.nodes[0].method->id;
        }
        agent_publish(&record);
    }
}

// Seals the chunk, so nothing may be published afterwards.
static void save_image(struct store_header *store, const char *path)
{
    struct listing *listing = (struct listing *)store->first_chunk;
    struct contents contents = object_contents(&listing->object);
    error_destroy(listing_place(store, &listing, &contents, true));
    const struct store_chunk *chunk = &listing->entry;
    FILE *file = fopen(path, "we");
    if (!file || chunk->next || !fwrite(store, IMAGE_HEADER_SIZE, 1, file) ||
        !fwrite(chunk, sizeof(*chunk) + chunk->object_size, 1, file) || fclose(file) != 0)
        abort();
}

static const char *value_of(const char *argument, const char *prefix)
{
    return strncmp(argument, prefix, strlen(prefix)) == 0 ? argument + strlen(prefix) : NULL;
}

__attribute__((visibility("default"))) int main(int count, char **arguments)
{
    enum {
        PAGE = 4096,
        ALL_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC
    };
    uint8_t *low = mmap(NULL, PAGE, ALL_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    uint8_t *high = mmap(NULL, PAGE, ALL_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    agent_start("Toy", "1");
    for (int index = 1; index < count; index++) {
        const char *word = arguments[index];
        const char *value;
        if ((value = value_of(word, "fill="))) {
            fill(strtoul(value, NULL, 10), false);
        } else if ((value = value_of(word, "churn="))) {
            fill(strtoul(value, NULL, 10), true);
        } else if ((value = value_of(word, "low="))) {
            compile_into(low, value);
        } else if ((value = value_of(word, "high="))) {
            compile_into(high, value);
        } else if ((value = value_of(word, "temp="))) {
            compile_temporary(high, value);
        } else if ((value = value_of(word, "save="))) {
            save_image(jitlens_store, value);
        } else if (strcmp(word, "call") == 0) {
            chain[chain_length] = stop_here;
            ((code *)chain[0])(chain);
        } else if (strcmp(word, "wait") == 0) {
            puts("ready");
            fflush(stdout);
            while (getchar() > '\n')
                continue;
        } else if (strcmp(word, "abort") == 0) {
            must_abort = true;
        } else {
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
