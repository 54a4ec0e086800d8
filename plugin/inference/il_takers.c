#include "plugin/inference/il_takers.h"

#include "jit/metadata/signature.h"

enum {
    LONGEST_SEARCH = 500, // instructions, on all paths together
};

struct search {
    const struct assembly *assembly;
    struct bytes code;
    struct il_instruction *taker;
    int steps_left;
};

static void count_operands(const struct assembly *assembly, const struct il_instruction *call,
                           int64_t *pops, int64_t *pushes)
{
    struct reader reader = reader_at(assembly_call_signature(assembly, call->token), 0);
    struct method_signature signature = signature_method(&reader);
    bool constructs = call->opcode == IL_NEWOBJ;
    *pops = (int64_t)signature.parameter_count + (signature.has_this && !constructs) +
            (call->opcode == IL_CALLI);
    *pushes = constructs || signature.returns_value;
}

// `depth` counts the value and those above it.
static bool follow(struct search *search, uint32_t offset, int64_t depth)
{
    for (struct il_instruction at;
         search->steps_left-- > 0 && il_decode(search->code, offset, &at);) {
        int64_t pops = (int64_t)at.pops;
        int64_t pushes = (int64_t)at.pushes;
        if (at.flow == IL_FLOW_CALL)
            count_operands(search->assembly, &at, &pops, &pushes);
        if (at.flow >= IL_FLOW_SWITCH || at.opcode == IL_LEAVE || pops > depth)
            return false;
        if (pops == depth) {
            bool agrees = !search->taker->size || search->taker->offset == offset;
            *search->taker = at;
            return agrees;
        }
        depth += pushes - pops;
        if (at.flow == IL_FLOW_CONDITIONAL && !follow(search, at.target, depth))
            return false;
        offset = at.flow == IL_FLOW_BRANCH ? at.target : offset + at.size;
    }
    return false;
}

bool il_find_taker(const struct assembly *assembly, struct bytes code, uint32_t offset,
                   struct il_instruction *taker)
{
    *taker = (struct il_instruction){0};
    return follow(&(struct search){assembly, code, taker, LONGEST_SEARCH}, offset, 1);
}
