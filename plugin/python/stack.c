#include "plugin/python/binding.h"

#include <signal.h>

#include "plugin/analysis/logical_stack.h"

static struct error *parse_frames(struct call *call, PyObject *list, struct physical_frame **frames)
{
    *frames = ARENA_NEW(&call->arena, struct physical_frame, PyList_Size(list) + 1);
    if (!*frames)
        return &error_no_memory;
    for (Py_ssize_t index = 0; index < PyList_Size(list); index++) {
        struct physical_frame *frame = &(*frames)[index];
        int is_interrupted;
        int signal;
        if (!PyArg_ParseTuple(PyList_GetItem(list, index), "KpK(II)i", &frame->pc, &is_interrupted,
                              &frame->frame_pointer, &frame->entered_depth, &frame->entered_node,
                              &signal))
            return call_failed_in_python();
        frame->is_interrupted = is_interrupted;
        frame->trap = signal == SIGFPE    ? TRAP_DIVISION
                      : signal == SIGSEGV ? TRAP_ACCESS
                                          : TRAP_NONE;
    }
    return NULL;
}

struct error *call_logical_stack(struct call *call, PyObject *list, struct frame_chain *stack)
{
    struct physical_frame *physical;
    struct stack_builder *builder;
    TRY(parse_frames(call, list, &physical));
    TRY(call_stack_builder(call, &builder));
    return logical_stack_build(builder, &call->arena, physical, PyList_Size(list), stack);
}

BINDING(logical_stack)
{
    PyObject *list;
    TRY(call_parse_with_target(call, "O!", &PyList_Type, &list));
    struct frame_chain stack;
    TRY(call_logical_stack(call, list, &stack));

    struct json *json = &call->result;
    json_begin_array(json, NULL);
    for (uint32_t index = 0; index < stack.count; index++) {
        json_begin_array(json, NULL);
        json_unsigned(json, NULL, stack.frames[index].physical_index);
        json_bool(json, NULL, stack.frames[index].is_inferred);
        logical_frame_write(json, &stack.frames[index]);
        json_end_array(json);
    }
    json_end_array(json);
    return NULL;
}
