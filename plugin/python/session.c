#include "plugin/python/session.h"

#include "jit/base/memory.h"
#include "plugin/analysis/logical_stack.h"
#include "plugin/inference/inference.h"
#include "plugin/python/values.h"

#define CAPSULE_NAME "_jitlens.Target"

struct session {
    PyObject *memory; // a `Memory` of _jitlens.pyi
    struct target *target;
    struct inference *inference;
    struct stack_builder *stack_builder;
    struct session_values values;
    bool was_interrupted;
};

// Ctrl-C waits for the end of the call: a read that failed for it would pass for a damaged store.
static PyObject *call_memory(struct session *session, const char *method, PyObject *arguments)
{
    PyObject *result = NULL;
    while (arguments && !PyErr_Occurred()) {
        result = PyObject_CallMethod(session->memory, method, "O", arguments);
        if (result || !PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
            break;
        PyErr_Clear();
        session->was_interrupted = true;
    }
    Py_XDECREF(arguments);
    return result;
}

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    PyObject *bytes = call_memory(context, "read", Py_BuildValue("KK", address, size));
    Py_buffer view;
    bool is_read = bytes && bytes != Py_None && PyObject_GetBuffer(bytes, &view, PyBUF_SIMPLE) == 0;
    if (is_read) {
        is_read = (size_t)view.len == size;
        if (is_read)
            memcpy(buffer, view.buf, size);
        PyBuffer_Release(&view);
    }
    Py_XDECREF(bytes);
    return is_read;
}

static bool write_memory(void *context, uint64_t address, const void *buffer, size_t size)
{
    PyObject *arguments = Py_BuildValue("Ky#", address, buffer, (Py_ssize_t)size);
    PyObject *result = call_memory(context, "write", arguments);
    Py_XDECREF(result);
    return result == Py_True;
}

static void forget_analyses(struct session *session)
{
    stack_builder_destroy(session->stack_builder);
    session->stack_builder = NULL;
}

static void destroy_session(PyObject *capsule)
{
    struct session *session = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    forget_analyses(session);
    inference_destroy(session->inference);
    type_symbols_deinit(&session->values.symbols);
    type_table_deinit(&session->values.table);
    if (session->target)
        target_destroy(session->target);
    Py_DECREF(session->memory);
    memory_free(session);
}

struct error *session_enter(struct call *call, PyObject *capsule)
{
    call->session = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    if (!call->session)
        return call_failed_in_python();
    call->target = call->session->target;
    call->memory = (struct target_memory){read_memory, write_memory, call->session};
    return NULL;
}

struct error *call_use_memory(struct call *call, PyObject *memory)
{
    call->session = ARENA_NEW(&call->arena, struct session, 1);
    if (!call->session)
        return &error_no_memory;
    call->session->memory = memory;
    call->memory = (struct target_memory){.read = read_memory, .context = call->session};
    return NULL;
}

void session_leave(struct call *call)
{
    if (call->session && call->session->was_interrupted) {
        call->session->was_interrupted = false;
        PyErr_SetNone(PyExc_KeyboardInterrupt);
    }
}

struct error *call_stack_builder(struct call *call, struct stack_builder **builder)
{
    if (!call->session->stack_builder)
        TRY(stack_builder_create(call->target, call->session->inference,
                                 &call->session->stack_builder));
    *builder = call->session->stack_builder;
    return NULL;
}

struct error *call_inference(struct call *call, struct inference **inference)
{
    struct stack_builder *builder; // brings the inference up to date
    *inference = call->session->inference;
    return call_stack_builder(call, &builder);
}

struct error *call_complete_record(struct call *call, const struct record **record)
{
    struct inference *inference;
    TRY(call_inference(call, &inference));
    *record = inference_complete(inference, *record);
    return NULL;
}

struct type_table *call_type_table(struct call *call)
{
    return &call->session->values.table;
}

struct error *call_values(struct call *call, struct session_values **values)
{
    *values = &call->session->values;
    return type_table_refresh(&(*values)->table);
}

BINDING(open_target)
{
    PyObject *memory;
    unsigned long long address;
    int is_live;
    TRY(call_parse(call, "OKp", &memory, &address, &is_live));
    struct session *session = memory_allocate(sizeof(*session));
    call->object = session ? PyCapsule_New(session, CAPSULE_NAME, destroy_session) : NULL;
    if (!call->object) {
        memory_free(session);
        return &error_no_memory;
    }
    session->memory = Py_NewRef(memory);
    TRY(session_enter(call, call->object));
    if (!is_live)
        call->memory.write = NULL;
    type_table_init(&session->values.table, call->memory, address);
    TRY(inference_create(call->memory, &session->inference));
    return target_create(call->memory, address, &session->target);
}

BINDING(is_store)
{
    PyObject *memory;
    unsigned long long address;
    TRY(call_parse(call, "OK", &memory, &address));
    TRY(call_use_memory(call, memory));
    json_bool(&call->result, NULL, target_is_store(call->memory, address));
    return NULL;
}

BINDING(refresh_target)
{
    TRY(call_parse_with_target(call, ""));
    struct target_status before = *target_status(call->target);
    struct error *error = target_refresh(call->target);
    const struct target_status *after = target_status(call->target);
    struct stack_builder *builder = call->session->stack_builder;
    if (builder && after->generation != before.generation &&
        (after->epoch != before.epoch || !stack_builder_catch_up(builder)))
        forget_analyses(call->session);
    return error;
}
