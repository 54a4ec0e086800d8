#include "jit/mono/refusals.h"

#include <stdlib.h>

#include "jit/mono/layout.h"

enum {
    DEEPEST_INLINER = 10,
    DEFAULT_SIZE_LIMIT = 20,
};

static uint32_t size_limit(void)
{
    static uint32_t limit;
    if (!__atomic_load_n(&limit, __ATOMIC_RELAXED)) {
        const char *setting = getenv("MONO_INLINELIMIT");
        __atomic_store_n(&limit, setting ? strtoul(setting, NULL, 10) : DEFAULT_SIZE_LIMIT,
                         __ATOMIC_RELAXED);
    }
    return __atomic_load_n(&limit, __ATOMIC_RELAXED);
}

static bool is_system_type(const struct class *type, const char *name)
{
    return *type->name == *name && strcmp(type->name, name) == 0 &&
           type->image == mono_get_corlib();
}

static bool derives_from(const struct class *type, const char *system_type)
{
    while (type && !is_system_type(type, system_type))
        type = type->parent;
    return type != NULL;
}

static const struct class *class_of(const struct site *site)
{
    return (const struct class *)mono_method_get_class(site->callee->handle);
}

// Asking Mono would make it initialize the class.
static bool has_static_constructor(const struct known_method *callee)
{
    if (!callee->image || !metadata_has(&callee->image->assembly.metadata, callee->method.token))
        return false;
    const struct metadata *metadata = &callee->image->assembly.metadata;
    struct token_range methods =
        metadata_list(metadata, TYPE_DEF_METHODS,
                      metadata_list_owner(metadata, TYPE_DEF_METHODS, callee->method.token));
    while (methods.first < methods.end &&
           strcmp(metadata_string(metadata, METHOD_DEF_NAME, methods.first), ".cctor") != 0)
        methods.first++;
    return methods.first < methods.end;
}

static bool has_clauses(const struct known_method *callee)
{
    struct il_body body = {0};
    if (callee->image)
        error_destroy(assembly_method_body(&callee->image->assembly, callee->method.token, &body));
    return body.clause_count > 0;
}

static const char *refusal_of_callee(const struct site *site)
{
    const struct method *callee = &site->callee->method;
    uint32_t impl_flags = 0;
    uint32_t flags = mono_method_get_flags(site->callee->handle, &impl_flags);
    if (callee->flags & METHOD_NATIVE)
        return "callee has no IL";
    if (callee->flags & METHOD_NO_INLINING)
        return "NoInlining attribute";
    if (impl_flags & MONO_METHOD_IMPL_ATTR_SYNCHRONIZED)
        return "synchronized method";
    if (derives_from(class_of(site), "MarshalByRefObject"))
        return "MarshalByRefObject method";
    if (has_clauses(site->callee))
        return "exception clauses";
    if (flags & MONO_METHOD_ATTR_REQUIRE_SEC_OBJECT)
        return "callee inspects its caller";
    if (callee->il_size >= size_limit() && !(callee->flags & METHOD_AGGRESSIVE_INLINING))
        return "IL size over the limit";
    return NULL;
}

// The rules come in the order in which Mono applies them.
const char *refusal_derive(const struct record *record, const struct site *site)
{
    if (site->dispatch == DISPATCH_INDIRECT)
        return "delegate or pointer call";
    if (site->dispatch == DISPATCH_VIRTUAL)
        return "virtual or interface call";
    unsigned depth = 0;
    bool is_recursive = false;
    for (uint32_t node = site->node; node != NO_NODE; node = record->nodes[node].call_site.node) {
        is_recursive |= record->nodes[node].method == &site->callee->method;
        depth += node != 0;
    }
    if (depth > DEEPEST_INLINER)
        return "inline depth over the limit";
    const char *reason = refusal_of_callee(site);
    if (reason)
        return reason;
    if (is_recursive)
        return "recursive call";

    const struct class *type = class_of(site);
    bool is_construction = site->instruction.opcode == IL_NEWOBJ;
    if (is_construction && derives_from(type, "Exception"))
        return "exception constructor";
    if (is_system_type(type, "ThrowHelper"))
        return "throw helper";
    if (has_static_constructor(site->callee))
        return "static constructor pending";
    if (is_construction && mono_method_get_context(site->callee->handle))
        return "constructor needs a generic context";
    return "handled specially by Mono";
}
