#include "jit/mono/layout.h"

#include <sys/uio.h>
#include <unistd.h>

enum {
    LONGEST_LIST = 1 << 20,
    HIGHEST_VERBOSITY = 8,
};

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return error_create("%s", #condition);                                                 \
    } while (0)

static bool is_proven;

bool layout_try_read(const void *address, void *copy, size_t size)
{
    struct iovec local = {copy, size};
    struct iovec remote = {(void *)address, size};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool pool_holds(const struct pool *pool, const void *address, size_t size)
{
    struct pool chunk;
    for (unsigned count = 0; count < LONGEST_LIST && layout_try_read(pool, &chunk, sizeof(chunk));
         count++, pool = chunk.next) {
        uintptr_t offset = (uintptr_t)address - (uintptr_t)pool;
        if (offset < chunk.size && size <= chunk.size - offset)
            return true;
    }
    return false;
}

static struct error *check_graph(const struct compile *compile)
{
    struct pool pool;
    EXPECT(layout_try_read(compile->mempool, &pool, sizeof(pool)));
    EXPECT(pool_holds(compile->mempool, pool.pos, 0));
    unsigned count = 0;
    unsigned count_in_il = 0;
    struct ir_block block;
    for (const void *next = compile->bb_entry; next; next = block.next_bb) {
        EXPECT(pool_holds(compile->mempool, next, sizeof(block)) && count++ < LONGEST_LIST);
        EXPECT(layout_try_read(next, &block, sizeof(block)));
        struct ir_instruction instruction;
        for (const void *at = block.code; at; at = instruction.next) {
            EXPECT(pool_holds(compile->mempool, at, sizeof(instruction)) && count++ < LONGEST_LIST);
            EXPECT(layout_try_read(at, &instruction, sizeof(instruction)));
            count_in_il += (uintptr_t)instruction.cil_code - (uintptr_t)compile->cil_start <
                           compile->cil_offset_to_bb_len;
        }
    }
    EXPECT(count_in_il > 0);
    return NULL;
}

static struct error *check_method(MonoMethod *method)
{
    struct wrapper wrapper;
    EXPECT(
        layout_try_read(method, &wrapper, offsetof(struct wrapper, name) + sizeof(wrapper.name)));
    EXPECT(wrapper.token == mono_method_get_token(method));
    EXPECT(wrapper.klass == mono_method_get_class(method));
    EXPECT(wrapper.name == mono_method_get_name(method));
    return NULL;
}

// Mono has laid out its string class before it compiles anything.
static struct error *check_class(MonoClass *string)
{
    const struct class *class = (const struct class *)string;
    EXPECT(class->instance_size == mono_class_instance_size(string));
    EXPECT(class->fields_inited);
    EXPECT((MonoClass *)class->parent == mono_class_get_parent(string));
    EXPECT(class->image == mono_class_get_image(string));
    EXPECT(class->name == mono_class_get_name(string));
    return NULL;
}

// The fields that the adapter writes lie between fields whose values are known for certain.
struct error *layout_check(const struct compile *compile, const struct public_account *account)
{
    if (!compile)
        return error_create("sizeof(MonoCompile) == %d", COMPILE_SIZE);
    EXPECT(compile->method == account->compiled);
    EXPECT(compile->method_to_register == account->compiled);
    EXPECT(compile->ip == NULL);
    EXPECT(compile->domain == account->domain);
    EXPECT(compile->native_code == account->code.data);
    EXPECT(compile->code_len == account->code.size);
    EXPECT(compile->code_size >= compile->code_len);
    EXPECT(compile->epilog_begin <= compile->epilog_end);
    EXPECT(compile->epilog_end <= compile->code_len);
    EXPECT(compile->verbose_level <= HIGHEST_VERBOSITY);
    EXPECT((compile->debug_info != NULL) == account->has_debug_support);
    EXPECT(compile->inline_depth == 0);
    EXPECT(compile->dont_inline == NULL);
    EXPECT(compile->orig_method == account->requested);
    EXPECT(compile->error == &compile->error_value);
    EXPECT(compile->stat_cil_code_size >= compile->cil_offset_to_bb_len);
    EXPECT(compile->stat_inlined_methods <= compile->stat_cil_code_size);

    struct {
        const uint8_t *code;
        uint32_t code_size;
    } header;
    EXPECT(layout_try_read(compile->header, &header, sizeof(header)));
    EXPECT(compile->cil_start == header.code);
    EXPECT(compile->cil_offset_to_bb_len == header.code_size);
    TRY(check_graph(compile));
    TRY(check_method(account->compiled));
    TRY(check_class(mono_get_string_class()));
    __atomic_store_n(&is_proven, true, __ATOMIC_RELAXED);
    return NULL;
}

bool layout_is_proven(void)
{
    return __atomic_load_n(&is_proven, __ATOMIC_RELAXED);
}
