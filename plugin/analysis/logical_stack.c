#include "plugin/analysis/logical_stack.h"

#include "jit/base/memory.h"

struct stack_builder {
    struct target *target;
    struct arena arena;
};

struct error *stack_builder_create(struct target *target, struct stack_builder **builder)
{
    *builder = memory_allocate(sizeof(**builder));
    if (!*builder)
        return &error_no_memory;
    (*builder)->target = target;
    return NULL;
}

void stack_builder_destroy(struct stack_builder *builder)
{
    if (builder)
        arena_deinit(&builder->arena);
    memory_free(builder);
}
