#include "jit/mono/layout.h"
#include "tests/unit/unit.h"

// Passes every check that comes before the first call into Mono, which is not here.
struct specimen {
    struct compile compile;
    struct public_account account;
    struct bytes header;
    struct {
        struct pool head;
        struct ir_block block;
        struct ir_instruction instruction;
        uint8_t free;
    } pool;
};

static const uint8_t il[8];
static const uint8_t code[32];
static void *const wild = (void *)0x10;

static void prepare(struct specimen *specimen)
{
    *specimen = (struct specimen){
        .account = {wild, wild, wild, {code, sizeof(code)}},
        .header = {il, sizeof(il)},
        .pool.head = {NULL, sizeof(specimen->pool), &specimen->pool.free},
    };
    struct compile *compile = &specimen->compile;
    compile->method = compile->method_to_register = compile->orig_method = wild;
    compile->domain = wild;
    compile->header = (MonoMethodHeader *)&specimen->header;
    compile->mempool = &specimen->pool.head;
    compile->bb_entry = &specimen->pool.block;
    compile->cil_start = il;
    compile->stat_cil_code_size = compile->cil_offset_to_bb_len = sizeof(il);
    compile->native_code = code;
    compile->code_size = compile->code_len = sizeof(code);
    compile->error = &compile->error_value;
    specimen->pool.block.code = &specimen->pool.instruction;
    specimen->pool.instruction.cil_code = il + 1;
}

static void assert_fails(const struct specimen *specimen, const char *cause)
{
    ASSERT_ERROR(layout_check(&specimen->compile, &specimen->account), cause);
    CU_ASSERT_FALSE(layout_is_proven());
}

TEST(a_sound_compilation_gets_as_far_as_its_method)
{
    struct specimen specimen;
    prepare(&specimen);
    assert_fails(&specimen, "try_read(method");
}

TEST(a_compilation_of_another_size_is_refused)
{
    ASSERT_ERROR(layout_check(NULL, &(struct public_account){0}), "sizeof(MonoCompile)");
}

TEST(a_field_added_anywhere_before_the_last_anchor_is_noticed)
{
    for (size_t offset = 0; offset <= offsetof(struct compile, error); offset += sizeof(void *)) {
        struct specimen specimen;
        prepare(&specimen);
        char *bytes = specimen.compile.whole;
        memmove(bytes + offset + sizeof(void *), bytes + offset,
                COMPILE_SIZE - offset - sizeof(void *));
        memset(bytes + offset, 0, sizeof(void *));
        assert_fails(&specimen, "compile->");
    }
}

TEST(wild_pointers_fail_the_check_and_do_no_harm)
{
    struct specimen specimen;
    prepare(&specimen);
    specimen.compile.header = wild;
    assert_fails(&specimen, "compile->header");
    prepare(&specimen);
    specimen.compile.mempool = wild;
    assert_fails(&specimen, "compile->mempool");
    prepare(&specimen);
    specimen.pool.instruction.next = wild;
    assert_fails(&specimen, "pool_holds");
    prepare(&specimen);
    specimen.pool.instruction.cil_code = wild;
    assert_fails(&specimen, "count_in_il");
}
