// How C gives a function to Python. Write it in a file of its own in this folder, and declare it in
// gdbscripts/_jitlens.pyi:
//
//     BINDING(count_inlinees)
//     {
//         unsigned long long pc;
//         TRY(call_parse_with_target(call, "K", &pc));
//         json_unsigned(&call->result, NULL, target_code_at(call->target, pc)->inlinee_count);
//         return NULL;
//     }
//
// Python receives `result` as dictionaries and lists, or None if nothing was written. A returned
// error is raised as `_jitlens.Error`.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "plugin/analysis/json.h"
#include "plugin/target/target.h"

struct call {
    PyObject *arguments;
    struct arena arena; // freed after the call; not under `arena_guard`
    struct json result;
    PyObject *object; // a new reference to return instead, for what JSON cannot hold, such as bytes

    // Set by `call_parse_with_target`.
    struct session *session;
    struct target *target;
    struct target_memory memory; // all of the process, not only the store
};

// `format` is that of PyArg_ParseTuple. The second takes a `Target` before those arguments.
struct error *call_parse(struct call *call, const char *format, ...);
struct error *call_parse_with_target(struct call *call, const char *format, ...);

// To return after a failed call into Python, whose own exception is then the one raised.
struct error *call_failed_in_python(void);

// Shared by all calls until the target next changes.
struct stack_builder;
struct error *call_stack_builder(struct call *call, struct stack_builder **builder);
struct inference;
struct error *call_inference(struct call *call, struct inference **inference);

// Replaces a record that has no inline tree with the one that is inferred for it, if there is one.
struct error *call_complete_record(struct call *call, const struct record **record);

// `list` is the result of `stack.describe`, in Python.
struct frame_chain;
struct error *call_logical_stack(struct call *call, PyObject *list, struct frame_chain *stack);

struct binding {
    PyMethodDef definition;
    struct error *(*function)(struct call *call);
    struct binding *next;
};

void binding_register(struct binding *binding);

#define BINDING(name)                                                                              \
    static struct error *bound_##name(struct call *call);                                          \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static struct binding binding = {{.ml_name = #name}, bound_##name};                        \
        binding_register(&binding);                                                                \
    }                                                                                              \
    static struct error *bound_##name(struct call *call)
