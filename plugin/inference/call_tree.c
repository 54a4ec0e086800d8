#include "plugin/inference/call_tree.h"

enum {
    // The JIT's own limits. With a profile it takes larger methods than without.
    INLINE_DEPTH_LIMIT = 20,
    INLINE_SIZE_LIMIT = 1024,
    RETURN_STEP_LIMIT = 16,
};

struct builder {
    struct call_tree *tree;
    struct resolver *resolver;
    const struct method_set *inlinees;
    bool is_canonical;
    struct map placed; // the ids of the methods in the tree
    const struct known_method *path[INLINE_DEPTH_LIMIT + 1];
};

static void add_node(struct builder *builder, const struct known_method *known,
                     const struct call_site *site, unsigned depth);

// An explicit implementation is named "Namespace.IInterface.Method".
static const char *member_name(const struct known_method *known)
{
    const char *dot = strrchr(known->method.name, '.');
    return dot ? dot + 1 : known->method.name;
}

bool call_site_may_run(const struct call_site *site, const struct known_method *target)
{
    if (!site->callee || site->callee == target)
        return site->callee;
    return site->dispatch == DISPATCH_VIRTUAL &&
           site->callee->parameter_count == target->parameter_count &&
           strcmp(member_name(site->callee), member_name(target)) == 0 &&
           ((target->method.flags & METHOD_VIRTUAL) || strchr(target->method.name, '.'));
}

static bool is_small_enough(const struct method *method)
{
    return !(method->flags & METHOD_NO_INLINING) &&
           (method->il_size <= INLINE_SIZE_LIMIT || (method->flags & METHOD_AGGRESSIVE_INLINING));
}

static void inline_at(struct builder *builder, const struct known_method *callee,
                      const struct call_site *site, unsigned depth)
{
    if (!callee->body.code.size || callee->is_placeholder || depth >= INLINE_DEPTH_LIMIT)
        return;
    // The JIT does not inline recursion, but another instance of a generic method is not that.
    unsigned repeats = 0;
    for (unsigned index = 0; index <= depth; index++)
        repeats += builder->path[index] == callee;
    if (repeats <= (site->is_generic ? 1 : 0))
        add_node(builder, callee, site, depth + 1);
}

static void inline_callees(struct builder *builder, const struct call_site *site, unsigned depth)
{
    if (site->callee->is_non_versionable || !builder->inlinees) {
        if (is_small_enough(&site->callee->method))
            inline_at(builder, site->callee, site, depth);
        return;
    }
    for (uint32_t index = 0; index < builder->inlinees->count; index++) {
        const struct known_method *inlinee = builder->inlinees->items[index];
        if (call_site_may_run(site, inlinee) &&
            !(site->is_on_reference && inlinee->is_of_value_type))
            inline_at(builder, inlinee, site, depth);
    }
}

static enum dispatch classify_call(const struct known_method *callee, bool is_late_bound)
{
    if (!callee || (callee->method.flags & METHOD_DELEGATE_INVOKE))
        return DISPATCH_INDIRECT;
    bool can_be_overridden = (callee->method.flags & METHOD_VIRTUAL) && !callee->is_final;
    return is_late_bound && can_be_overridden ? DISPATCH_VIRTUAL : DISPATCH_DIRECT;
}

// Also by way of a temporary and a branch, as in `return a ? b() : c();`.
static bool returns_at(struct bytes code, uint32_t offset)
{
    struct il_instruction next;
    for (unsigned step = 0; step < RETURN_STEP_LIMIT && il_decode(code, offset, &next); step++) {
        if (next.opcode == IL_RET)
            return true;
        if (next.opcode != IL_BR && next.opcode != IL_NOP && next.opcode != IL_STLOC &&
            next.opcode != IL_LDLOC)
            return false;
        offset = next.opcode == IL_BR ? next.target : offset + next.size;
    }
    return false;
}

static bool is_generic(const struct known_method *caller, uint32_t token)
{
    uint32_t parent = metadata_get(&caller->home->assembly.metadata, MEMBER_REF_PARENT, token);
    return token_table(token) == TABLE_METHOD_SPEC || token_table(parent) == TABLE_TYPE_SPEC;
}

static bool is_type_parameter(const struct known_method *user, uint32_t type)
{
    struct reader reader =
        reader_at(metadata_blob(&user->home->assembly.metadata, TYPE_SPEC_SIGNATURE, type), 0);
    enum element_type element = signature_element(&reader);
    return element == ELEMENT_TYPE_PARAMETER || element == ELEMENT_METHOD_PARAMETER;
}

static void add_call(struct builder *builder, struct call_site site,
                     const struct il_instruction *instruction, uint32_t constraint, unsigned depth)
{
    const struct known_method *caller = builder->path[depth];
    if (instruction->flow == IL_FLOW_THROW) {
        site.dispatch = DISPATCH_HELPER;
    } else {
        site.callee = resolver_method(builder->resolver, caller->home, instruction->token);
        site.dispatch =
            classify_call(site.callee, instruction->opcode == IL_CALLVIRT || constraint);
        site.is_generic = is_generic(caller, instruction->token);
        site.is_on_reference =
            depth == 0 && builder->is_canonical && is_type_parameter(caller, constraint);
        site.may_be_last = returns_at(caller->body.code, instruction->offset + instruction->size);
        if (site.callee)
            inline_callees(builder, &site, depth);
    }
    *ARRAY_PUSH(builder->resolver->arena, &builder->tree->sites) = site;
}

static void add_node(struct builder *builder, const struct known_method *known,
                     const struct call_site *site, unsigned depth)
{
    struct call_tree *tree = builder->tree;
    struct arena *arena = builder->resolver->arena;
    if (tree->nodes.count >= CALL_TREE_NODE_LIMIT) {
        tree->is_cut_short = true;
        return;
    }
    uint32_t node = tree->nodes.count;
    *ARRAY_PUSH(arena, &tree->nodes) =
        (struct inline_node){&known->method, site->place, sequence_points_find(known->points, 0)};
    *ARRAY_PUSH(arena, &tree->root_offsets) = site->root_offset;
    map_insert(&builder->placed, known->method.id);
    builder->path[depth] = known;

    struct il_instruction instruction;
    uint32_t constraint = 0;
    uint32_t offset = 0;
    for (; il_decode(known->body.code, offset, &instruction); offset += instruction.size) {
        if (instruction.flow == IL_FLOW_CALL || instruction.flow == IL_FLOW_THROW ||
            instruction.opcode == IL_JMP) {
            struct call_site call = {{node, offset, sequence_points_find(known->points, offset)},
                                     node == 0 ? offset : site->root_offset};
            add_call(builder, call, &instruction, constraint, depth);
        } else if (instruction.opcode == IL_LDFTN || instruction.opcode == IL_LDVIRTFTN) {
            pointers_add_at(builder->resolver, known->home, known->body.code, offset,
                            &tree->pointed_to);
        }
        if (instruction.opcode == IL_CONSTRAINED)
            constraint = instruction.token;
        else if (instruction.flow != IL_FLOW_PREFIX)
            constraint = 0;
    }
    tree->is_cut_short |= offset < known->body.code.size;
}

void call_tree_build(struct call_tree *tree, struct resolver *resolver,
                     const struct known_method *root, bool is_canonical,
                     const struct method_set *inlinees)
{
    *tree = (struct call_tree){0};
    struct builder builder = {tree, resolver, inlinees, is_canonical, {.arena = resolver->arena}};
    add_node(&builder, root, &(struct call_site){{NO_NODE, NO_IL_OFFSET}, NO_IL_OFFSET}, 0);
    // The compiler reached these by a way that the IL does not show, such as an intrinsic. Those of
    // a generic method more likely belong to another instance.
    for (uint32_t index = 0; inlinees && !root->is_generic && index < inlinees->count; index++)
        if (!map_find(&builder.placed, inlinees->items[index]->method.id))
            inline_at(&builder, inlinees->items[index],
                      &(struct call_site){{0, NO_IL_OFFSET}, NO_IL_OFFSET}, 0);
}
