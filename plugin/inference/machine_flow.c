// The second byte of a call stands for its landmark. The entry and the exit follow the code.
#include "plugin/inference/flow.h"

#include "jit/attribution/machine_code.h"

static void set_landmark(struct machine_flow *machine, uint32_t vertex, uint32_t twin)
{
    machine->flow.marks[vertex] = FLOW_LANDMARK;
    machine->twins[vertex] = twin;
}

static uint32_t landmark_at(const struct record *record, const struct source_flow *source,
                            uint32_t offset)
{
    const struct span *span = record_span_at(record, offset);
    if (!span || span->offset != offset ||
        (span->kind != SPAN_CALL && span->kind != SPAN_TAIL_JUMP) ||
        span->readings[0].dispatch == DISPATCH_HELPER)
        return NOWHERE;
    return source_flow_landmark(source, span->readings[0].place);
}

// The block that a failed range check or the like jumps to. The IL has no branch for that.
static bool only_throws(const struct record *record, struct bytes code, uint32_t offset)
{
    const struct span *span = record_span_at(record, offset);
    struct machine_instruction call;
    struct machine_instruction next;
    return span && span->readings[0].dispatch == DISPATCH_HELPER &&
           machine_decode(code, offset, &call) && call.operation == MACHINE_CALL &&
           machine_decode(code, offset + call.size, &next) && next.operation == MACHINE_TRAP;
}

void machine_flow_build(struct arena *arena, const struct record *record, struct bytes code,
                        const struct source_flow *source, struct machine_flow *machine)
{
    uint32_t entry = (uint32_t)code.size;
    uint32_t exit = entry + 1;
    *machine =
        (struct machine_flow){{.marks = ARENA_NEW(arena, uint16_t, exit + 1), .count = exit + 1},
                              ARENA_NEW(arena, uint32_t, exit + 1)};
    struct graph *graph = &machine->flow.graph;
    set_landmark(machine, entry, source->entries[0]);
    set_landmark(machine, exit, source_flow_exit(source, 0));
    graph_add_edge(arena, graph, entry, 0);

    struct machine_instruction instruction;
    for (uint32_t offset = 0; machine_decode(code, offset, &instruction);
         offset += instruction.size) {
        enum machine_operation operation = instruction.operation;
        uint32_t end = offset + instruction.size;
        uint32_t last = offset;
        uint32_t twin = instruction.size > 1 ? landmark_at(record, source, offset) : NOWHERE;
        if (twin != NOWHERE) {
            set_landmark(machine, ++last, twin);
            graph_add_edge(arena, graph, offset, last);
        }
        bool jumps = operation == MACHINE_JUMP || operation == MACHINE_BRANCH;
        uint64_t target = end + (uint64_t)instruction.immediate;
        if (jumps && instruction.kinds[0] == OPERAND_IMMEDIATE && target < code.size)
            graph_add_edge(arena, graph, last,
                           only_throws(record, code, (uint32_t)target) ? NOWHERE
                                                                       : (uint32_t)target);
        else if ((jumps && twin == NOWHERE) || operation == MACHINE_RETURN)
            graph_add_edge(arena, graph, last, exit);
        if (operation != MACHINE_JUMP && operation != MACHINE_RETURN && operation != MACHINE_TRAP &&
            end < code.size)
            graph_add_edge(arena, graph, last, end);
    }
    graph_finish(arena, graph, machine->flow.count);
}
