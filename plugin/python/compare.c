#include "plugin/python/binding.h"

#include "jit/base/memory.h"
#include "plugin/analysis/compare/comparison.h"

#define SAMPLES_CAPSULE "jitlens.Samples"

static void destroy_samples(PyObject *capsule)
{
    struct samples *samples = PyCapsule_GetPointer(capsule, SAMPLES_CAPSULE);
    samples_deinit(samples);
    memory_free(samples);
}

static int convert_samples(PyObject *capsule, void *result)
{
    *(struct samples **)result = PyCapsule_GetPointer(capsule, SAMPLES_CAPSULE);
    return *(struct samples **)result != NULL;
}

BINDING(create_samples)
{
    struct samples *samples = memory_allocate(sizeof(*samples));
    call->object = samples ? PyCapsule_New(samples, SAMPLES_CAPSULE, destroy_samples) : NULL;
    if (call->object)
        return NULL;
    memory_free(samples);
    return &error_no_memory;
}

BINDING(add_sample)
{
    struct samples *samples;
    struct sample stop = {0};
    PyObject *frames;
    TRY(call_parse_with_target(call, "O&sIzO!", convert_samples, &samples, &stop.location,
                               &stop.visible_depth, &stop.exception_types, &PyList_Type, &frames));
    TRY(call_logical_stack(call, frames, &stop.stack));
    return samples_add(samples, &stop);
}

BINDING(compare_samples)
{
    struct samples *unoptimized;
    struct samples *optimized;
    int counts_framework;
    TRY(call_parse(call, "O&O&p", convert_samples, &unoptimized, convert_samples, &optimized,
                   &counts_framework));
    return comparison_write(&call->result, unoptimized, optimized, counts_framework);
}
