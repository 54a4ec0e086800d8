#include "jit/mono/sites.h"

#include "jit/mono/layout.h"

enum {
    TAIL_PREFIX_SIZE = 2,
    CONSTRAINED_PREFIX_SIZE = 6,
};

static bool has_prefix(struct bytes il, uint32_t offset, uint32_t size, enum il_opcode opcode,
                       struct il_instruction *prefix)
{
    return offset >= size && il.data[offset - size] == IL_TWO_BYTE_LEAD &&
           il_decode(il, offset - size, prefix) && prefix->opcode == opcode;
}

static MonoMethod *resolve_in_wrapper(MonoMethod *caller, uint32_t index)
{
    void *const *data = ((const struct wrapper *)caller)->method_data;
    return data && index - 1 < (uintptr_t)data[0] ? data[index] : NULL;
}

// A `constrained.` call of a value type's own method is a direct one.
static MonoMethod *resolve_constrained(MonoImage *image, MonoGenericContext *context,
                                       uint32_t type_token, uint32_t method_token)
{
    enum table table = token_table(type_token);
    if (table != TABLE_TYPE_DEF && table != TABLE_TYPE_REF && table != TABLE_TYPE_SPEC)
        return NULL;
    MonoClass *type = mono_class_get_full(image, type_token, context);
    if (!type || !mono_class_is_valuetype(type))
        return NULL;
    MonoMethod *named = NULL;
    MonoMethod *found = mono_get_method_constrained(image, method_token, type, context, &named);
    return found && mono_method_get_class(found) == type ? found : NULL;
}

static MonoMethod *resolve(MonoMethod *caller, struct bytes il, struct site *site)
{
    MonoImage *image = mono_class_get_image(mono_method_get_class(caller));
    MonoGenericContext *context = mono_method_get_context(caller);
    const struct il_instruction *call = &site->instruction;
    struct il_instruction prefix;
    MonoMethod *own = NULL;
    if (call->opcode == IL_CALLVIRT &&
        has_prefix(il, call->offset, CONSTRAINED_PREFIX_SIZE, IL_CONSTRAINED, &prefix))
        own = resolve_constrained(image, context, prefix.token, call->token);
    if (own)
        site->dispatch = DISPATCH_DIRECT;
    return own ? own : mono_get_method_full(image, call->token, NULL, context);
}

bool site_is_at(struct bytes il, uint32_t il_offset)
{
    if (il_offset >= il.size)
        return false;
    enum il_opcode opcode = il.data[il_offset];
    struct il_instruction instruction;
    if (il.data[il_offset] == IL_TWO_BYTE_LEAD && il_decode(il, il_offset, &instruction))
        opcode = instruction.opcode;
    return opcode == IL_CALL || opcode == IL_CALLVIRT || opcode == IL_NEWOBJ ||
           opcode == IL_CALLI || opcode == IL_JMP || opcode == IL_LDFTN || opcode == IL_LDVIRTFTN;
}

struct error *site_read(const struct known_method *caller, struct bytes il, uint32_t il_offset,
                        struct site *site)
{
    il_decode(il, il_offset, &site->instruction);
    enum il_opcode opcode = site->instruction.opcode;
    bool takes_address = opcode == IL_LDFTN || opcode == IL_LDVIRTFTN;
    struct il_instruction prefix;
    site->has_tail_prefix = has_prefix(il, il_offset, TAIL_PREFIX_SIZE, IL_TAIL, &prefix);
    site->dispatch = takes_address           ? DISPATCH_NONE
                     : opcode == IL_CALLI    ? DISPATCH_INDIRECT
                     : opcode == IL_CALLVIRT ? DISPATCH_VIRTUAL
                                             : DISPATCH_DIRECT;
    if (opcode == IL_CALLI)
        return NULL;
    MonoMethod *handle = caller->method.flags & (METHOD_STUB | METHOD_DYNAMIC)
                             ? resolve_in_wrapper(caller->handle, site->instruction.token)
                             : resolve(caller->handle, il, site);
    if (!handle)
        return NULL;

    TRY(known_method(handle, &site->callee));
    uint32_t flags = mono_method_get_flags(handle, NULL);
    if (!takes_address && (site->callee->method.flags & METHOD_DELEGATE_INVOKE))
        site->dispatch = DISPATCH_INDIRECT;
    else if (site->dispatch == DISPATCH_VIRTUAL &&
             (!(flags & MONO_METHOD_ATTR_VIRTUAL) || (flags & MONO_METHOD_ATTR_FINAL)))
        site->dispatch = DISPATCH_DIRECT;
    return NULL;
}
