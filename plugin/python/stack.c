#include "plugin/python/binding.h"

#include <signal.h>

#include "jit/record/registers.h"
#include "plugin/analysis/logical_stack.h"
#include "plugin/python/values.h"
#include "plugin/values/sightings.h"

enum {
    // Places in a frame's tuple.
    FRAME_OF_GDB = 5,
    SUSPECTS = 6,
};

struct stack_reading {
    struct call *call;
    PyObject *list;
    const struct physical_frame *physical;
};

static struct error *parse_frames(struct call *call, PyObject *list, struct physical_frame **frames)
{
    *frames = ARENA_NEW(&call->arena, struct physical_frame, PyList_Size(list) + 1);
    if (!*frames)
        return &error_no_memory;
    for (Py_ssize_t index = 0; index < PyList_Size(list); index++) {
        struct physical_frame *frame = &(*frames)[index];
        int is_interrupted;
        int signal;
        PyObject *frame_of_gdb;
        PyObject *clues;
        if (!PyArg_ParseTuple(PyList_GetItem(list, index), "KpK(III)iOS", &frame->pc,
                              &is_interrupted, &frame->frame_pointer, &frame->entered_depth,
                              &frame->entered_node, &frame->entered_line, &signal, &frame_of_gdb,
                              &clues))
            return call_failed_in_python();
        frame->is_interrupted = is_interrupted;
        frame->trap = signal == SIGFPE    ? TRAP_DIVISION
                      : signal == SIGSEGV ? TRAP_ACCESS
                                          : TRAP_NONE;
    }
    return NULL;
}

static bool read_register(void *frame_of_gdb, uint8_t dwarf_register, uint64_t *value)
{
    static const char *const names[DWARF_RIP] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi",
                                                 "rbp", "rsp", "r8",  "r9",  "r10", "r11",
                                                 "r12", "r13", "r14", "r15"};
    if (dwarf_register >= DWARF_RIP || PyErr_Occurred())
        return false;
    PyObject *content =
        PyObject_CallMethod(frame_of_gdb, "read_register", "s", names[dwarf_register]);
    PyObject *number = content ? PyNumber_Long(content) : NULL;
    bool is_read = number;
    if (is_read)
        *value = PyLong_AsUnsignedLongLongMask(number);
    else if (PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    Py_XDECREF(number);
    Py_XDECREF(content);
    return is_read;
}

static struct check_clues clues_in_registers(PyObject *frame_of_gdb, uint16_t wanted)
{
    struct check_clues clues = {0};
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (wanted >> number & 1 &&
            read_register(frame_of_gdb, dwarf_register_from_machine((uint8_t)number),
                          &clues.registers[number]))
            clues.known |= 1U << number;
    }
    return clues;
}

static PyObject *item_of_frame(const struct stack_reading *reading, uint32_t index, int item)
{
    return PyTuple_GetItem(PyList_GetItem(reading->list, index), item);
}

static struct check_clues read_clues(void *context, uint32_t index)
{
    return clues_in_registers(item_of_frame(context, index, FRAME_OF_GDB), CALLEE_SAVED);
}

static struct suspect_list read_suspects(void *context, struct arena *arena, uint32_t index)
{
    PyObject *kept = item_of_frame(context, index, SUSPECTS);
    size_t size = (size_t)PyBytes_Size(kept);
    return (struct suspect_list){arena_copy(arena, PyBytes_AsString(kept), size),
                                 (uint32_t)(size / sizeof(uint32_t))};
}

static sighting_list read_variables(void *context, struct arena *arena, uint32_t index,
                                    const struct record *record)
{
    struct stack_reading *reading = context;

    const struct physical_frame *physical = &reading->physical[index];
    struct live_frame frame = {
        record, (uint32_t)(physical->pc - !physical->is_interrupted - record->code_start),
        physical->is_interrupted, read_register, item_of_frame(reading, index, FRAME_OF_GDB)};
    return sightings_read(arena, reading->call->memory, &frame);
}

struct error *call_logical_stack(struct call *call, PyObject *list, struct frame_chain *stack)
{
    struct physical_frame *physical;
    struct stack_builder *builder;
    TRY(parse_frames(call, list, &physical));
    TRY(call_stack_builder(call, &builder));
    struct heap_view heap;
    heap_view_init(&heap, call_type_table(call));
    struct frame_reader reader = {read_variables, read_clues,
                                  read_suspects,  &(struct stack_reading){call, list, physical},
                                  &heap.reader,   call->memory};
    return logical_stack_build(builder, &call->arena, physical, PyList_Size(list), &reader, stack);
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

struct failure {
    struct call *call;
    uint64_t address; // in the call of the helper
    struct check_clues clues;
    struct suspect_list suspects;
};

static struct error *find_suspects(void *context)
{
    struct failure *failure = context;
    struct call *call = failure->call;
    const struct record *record = target_record_at(call->target, failure->address);
    const struct span *span =
        record ? record_span_at(record, (uint32_t)(failure->address - record->code_start)) : NULL;
    if (failed_check_is_open(span))
        failure->suspects =
            failed_check_suspects(&call->arena, call->memory, record, span, &failure->clues);
    return NULL;
}

BINDING(suspected_checks)
{
    PyObject *frame_of_gdb;
    unsigned long long helper;
    unsigned long long return_address;
    int is_alone;
    TRY(call_parse_with_target(call, "OKKp", &frame_of_gdb, &helper, &return_address, &is_alone));
    struct failure failure = {call, return_address - 1,
                              clues_in_registers(frame_of_gdb, KEPT_UNTIL_HELPER | 1U << RAX)};
    failure.clues.has_doubtful_rax = failure.clues.known >> RAX & 1;
    failure.clues.known &= KEPT_UNTIL_HELPER;
    // On the way to a managed helper the runtime may prepare it, and lets a collection run
    // meanwhile.
    enum memory_state shared =
        target_code_at(call->target, helper) ? MEMORY_SHARED_AND_MOVING : MEMORY_SHARED;
    failure.clues.memory_state = is_alone ? MEMORY_UNTOUCHED : shared;
    TRY(arena_guard(&call->arena, find_suspects, &failure));
    call->object =
        PyErr_Occurred()
            ? NULL
            : PyBytes_FromStringAndSize((const char *)failure.suspects.offsets,
                                        (Py_ssize_t)(failure.suspects.count * sizeof(uint32_t)));
    return call->object ? NULL : call_failed_in_python();
}
