// The module `_jitlens`: its functions are those that `BINDING` has registered.
#include "plugin/python/session.h"

#include <stdarg.h>

static struct binding *bindings;
static PyObject *error_type;
static PyObject *json_module;

void binding_register(struct binding *binding)
{
    binding->next = bindings;
    bindings = binding;
}

struct error *call_failed_in_python(void)
{
    return &error_no_memory;
}

struct error *call_parse(struct call *call, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int is_parsed = PyArg_VaParse(call->arguments, format, values);
    va_end(values);
    return is_parsed ? NULL : call_failed_in_python();
}

struct error *call_parse_with_target(struct call *call, const char *format, ...)
{
    PyObject *capsule = PyTuple_GetItem(call->arguments, 0);
    if (!capsule)
        return call_failed_in_python();
    TRY(session_enter(call, capsule));
    PyObject *rest = PyTuple_GetSlice(call->arguments, 1, PY_SSIZE_T_MAX);
    if (!rest)
        return call_failed_in_python();
    va_list values;
    va_start(values, format);
    int is_parsed = PyArg_VaParse(rest, format, values);
    va_end(values);
    Py_DECREF(rest);
    return is_parsed ? NULL : call_failed_in_python();
}

static PyObject *decode(const char *text, size_t size)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "replace");
}

static PyObject *result_of(struct call *call, const struct error *error)
{
    const struct writer *text = &call->result.text;
    if (PyErr_Occurred())
        return NULL;
    if (error || text->failed) {
        const char *cause = (error ? error : &error_no_memory)->message;
        PyObject *message = decode(cause, strlen(cause));
        PyErr_SetObject(error_type, message);
        Py_XDECREF(message);
        return NULL;
    }
    if (call->object || text->size == 0)
        return Py_NewRef(call->object ? call->object : Py_None);
    return PyObject_CallMethod(json_module, "loads", "N",
                               decode((const char *)text->data, text->size));
}

static PyObject *dispatch(PyObject *capsule, PyObject *arguments)
{
    const struct binding *binding = PyCapsule_GetPointer(capsule, NULL);
    struct call call = {.arguments = arguments};
    struct error *error = binding->function(&call);
    session_leave(&call);
    PyObject *result = result_of(&call, error);
    error_destroy(error);
    Py_XDECREF(call.object);
    json_deinit(&call.result);
    arena_deinit(&call.arena);
    return result;
}

static bool add_function(PyObject *module, struct binding *binding)
{
    binding->definition.ml_meth = dispatch;
    binding->definition.ml_flags = METH_VARARGS;
    PyObject *capsule = PyCapsule_New(binding, NULL, NULL);
    PyObject *function = capsule ? PyCFunction_New(&binding->definition, capsule) : NULL;
    bool is_added = PyModule_AddObjectRef(module, binding->definition.ml_name, function) == 0;
    Py_XDECREF(function);
    Py_XDECREF(capsule);
    return is_added;
}

PyMODINIT_FUNC PyInit__jitlens(void);

PyMODINIT_FUNC PyInit__jitlens(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_jitlens", .m_size = -1};
    json_module = PyImport_ImportModule("json");
    error_type = json_module ? PyErr_NewException("jitlens.Error", NULL, NULL) : NULL;
    PyObject *module = error_type ? PyModule_Create(&definition) : NULL;
    bool is_ready = module && PyModule_AddObjectRef(module, "Error", error_type) == 0 &&
                    PyModule_AddObjectRef(module, "Target", (PyObject *)&PyCapsule_Type) == 0;
    for (struct binding *binding = bindings; binding && is_ready; binding = binding->next)
        is_ready = add_function(module, binding);
    if (!is_ready)
        Py_CLEAR(module);
    return module;
}
