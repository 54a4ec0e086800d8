#include "jit/attribution/evidence.h"

#include <stdlib.h>

#include "jit/base/memory.h"
#include "jit/record/encoding.h"
#include "tests/unit/bytes.h"
#include "tests/unit/unit.h"

#define IL_CALL_LEAF 0x28, 1, 0, 0, 6
#define IL_LOAD_FIELD 0x7b, 1, 0, 0, 4
#define CALL_LEAF 0xff, 0x14, 0x25, 0, 0x10, 0, 0 // call [0x1000]
#define TEST_EDI 0x85, 0xff
#define RETURN 0xc3

static const struct method root = {1, .name = "Root", .type = "", .display = "", .parameters = ""};
static const struct method leaf = {2, .name = "Leaf", .type = "", .display = "", .parameters = ""};

struct sample {
    struct arena arena;
    struct bytes il;
    struct bytes code;
    struct code_mark marks[4];
    uint32_t mark_count;
    struct record record;
};

static struct call_target find_leaf(void *context, uint64_t address, bool is_code)
{
    (void)context, (void)is_code;
    return (struct call_target){address == 0x1000 ? &leaf : NULL};
}

// Every call is of Leaf(int), every field lies at 8, and a line's number is its IL offset plus one.
static struct error *attribute_sample(void *context)
{
    struct sample *sample = context;
    struct arena *arena = &sample->arena;
    struct token_fact *facts = ARENA_NEW(arena, struct token_fact, sample->il.size);
    struct sequence_point *points = ARENA_NEW(arena, struct sequence_point, sample->il.size);
    struct node_evidence node = {sample->il, {points, (uint32_t)sample->il.size}, facts};
    for (uint32_t offset = 0; offset < sample->il.size; offset++) {
        points[offset] = (struct sequence_point){offset, .position = {"sample.cs", offset + 1}};
        if (sample->il.data[offset] == 0x28)
            facts[node.fact_count++] = (struct token_fact){offset,
                                                           FACT_CALL,
                                                           .callee = &leaf,
                                                           .dispatch = DISPATCH_DIRECT,
                                                           .argument_count = 1,
                                                           .register_prefix = 1,
                                                           .returns_value = true,
                                                           .table_displacement = -1};
        else if (sample->il.data[offset] == 0x7b)
            facts[node.fact_count++] =
                (struct token_fact){offset, FACT_INSTANCE_FIELD, .field_offset = 8};
    }
    struct inline_node tree = {&root, {NO_NODE, NO_IL_OFFSET}};
    sample->record =
        (struct record){0x100000, (uint32_t)sample->code.size, TIER_OPTIMIZED,
                        .nodes = arena_copy(arena, &tree, sizeof(tree)), .node_count = 1};
    struct evidence evidence = {
        sample->code,          &node, sample->marks, sample->mark_count, .root_register_prefix = 2,
        .target_at = find_leaf};
    attribute_code(arena, &evidence, &sample->record);
    return record_check(&sample->record);
}

static void attribute(struct sample *sample)
{
    ASSERT_OK(arena_guard(&sample->arena, attribute_sample, sample));
}

// The IL offsets that the instruction at `offset` may come from, as a mask.
static uint64_t readings_at(const struct sample *sample, uint32_t offset, enum span_kind kind)
{
    const struct span *span = record_span_at(&sample->record, offset);
    CU_ASSERT_EQUAL(span->kind, kind);
    CU_ASSERT_FALSE(span->is_approximate);
    uint64_t mask = 0;
    for (uint32_t index = 0; index < span->reading_count; index++)
        mask |= UINT64_C(1) << span->readings[index].place.il_offset;
    return mask;
}

TEST(calls_of_one_method_are_told_apart_by_their_order)
{
    struct sample sample = {.il = BYTES(0x02, IL_CALL_LEAF, IL_CALL_LEAF, IL_CALL_LEAF, 0x2a),
                            .code = BYTES(CALL_LEAF, CALL_LEAF, CALL_LEAF, RETURN)};
    attribute(&sample);
    CU_ASSERT_EQUAL(readings_at(&sample, 0, SPAN_CALL), 1 << 1);
    CU_ASSERT_EQUAL(readings_at(&sample, 7, SPAN_CALL), 1 << 6);
    CU_ASSERT_EQUAL(readings_at(&sample, 14, SPAN_CALL), 1 << 11);
    arena_deinit(&sample.arena);
}

// return x ? Leaf(1) : Leaf(2), with the arms laid out the other way round.
TEST(reordered_arms_are_told_apart_by_their_arguments)
{
    struct sample sample = {
        .il = BYTES(0x02, 0x2c, 7, 0x17, IL_CALL_LEAF, 0x2a, 0x18, IL_CALL_LEAF, 0x2a),
        .code = BYTES(TEST_EDI, 0x75, 13, 0xbf, 2, 0, 0, 0, CALL_LEAF, RETURN, 0xbf, 1, 0, 0, 0,
                      CALL_LEAF, RETURN)};
    attribute(&sample);
    CU_ASSERT_EQUAL(readings_at(&sample, 9, SPAN_CALL), 1 << 11);
    CU_ASSERT_EQUAL(readings_at(&sample, 22, SPAN_CALL), 1 << 4);
    arena_deinit(&sample.arena);
}

// if (x) return Leaf(y); else return Leaf(y), as one call under the mark of the first.
TEST(a_merged_call_has_both_readings_whatever_its_mark)
{
    struct sample sample = {
        .il = BYTES(0x02, 0x2c, 7, 0x03, IL_CALL_LEAF, 0x2a, 0x03, IL_CALL_LEAF, 0x2a),
        .code = BYTES(0x8b, 0xfe, CALL_LEAF, RETURN),
        .marks = {{0, 0, 3}},
        .mark_count = 1};
    attribute(&sample);
    CU_ASSERT_EQUAL(readings_at(&sample, 2, SPAN_CALL), 1 << 4 | 1 << 11);
    CU_ASSERT_EQUAL(record_span_at(&sample.record, 2)->shown.position.line, 0);
    arena_deinit(&sample.arena);
}

// y.next.next and then x.next: three loads at one offset.
TEST(loads_at_one_offset_are_told_apart_by_where_their_pointers_came_from)
{
    struct sample sample = {
        .il = BYTES(0x03, IL_LOAD_FIELD, IL_LOAD_FIELD, 0x02, IL_LOAD_FIELD, 0x58, 0x2a),
        .code = BYTES(0x48, 0x8b, 0x46, 8, 0x48, 0x8b, 0x40, 8, 0x48, 0x03, 0x47, 8, RETURN)};
    attribute(&sample);
    CU_ASSERT_EQUAL(readings_at(&sample, 0, SPAN_FAULT), 1 << 1);
    CU_ASSERT_EQUAL(readings_at(&sample, 4, SPAN_FAULT), 1 << 6);
    CU_ASSERT_EQUAL(readings_at(&sample, 8, SPAN_FAULT), 1 << 12);
    arena_deinit(&sample.arena);
}

TEST(any_il_with_any_code_gives_a_sound_record)
{
    static const uint8_t il_bytes[] = {0x02, 0x03, 0x06, 0x0a, 0x17, 0x25, 0x26, 0x28,
                                       0x2a, 0x2b, 0x2c, 0x45, 0x58, 0x5b, 0x7a, 0x7b,
                                       0x8e, 0x94, 0xde, 0xdc, 0,    1,    2,    0xfb};
    static const uint8_t code_bytes[] = {0x48, 0x8b, 0x89, 0x47, 0x08, 0x74, 0xeb, 0xff, 0x10,
                                         0xc3, 0xf7, 0x3f, 0x39, 0xcc, 0x01, 0x02, 0xfa, 0x90};
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        uint8_t il[48];
        uint8_t code[64];
        for (size_t index = 0; index < sizeof(il); index++)
            il[index] = il_bytes[rand_r(&seed) % sizeof(il_bytes)];
        for (size_t index = 0; index < sizeof(code); index++)
            code[index] = code_bytes[rand_r(&seed) % sizeof(code_bytes)];
        struct sample sample = {.il = {il, sizeof(il)},
                                .code = {code, sizeof(code)},
                                .mark_count = COUNT_OF(sample.marks)};
        for (uint32_t index = 0; index < sample.mark_count; index++)
            sample.marks[index] = (struct code_mark){index * 9, 0, rand_r(&seed) % sizeof(il)};
        attribute(&sample);
        arena_deinit(&sample.arena);
    }
}
