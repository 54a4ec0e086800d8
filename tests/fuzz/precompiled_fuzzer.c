// A ReadyToRun image, through all that inference reads of it, IL included.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jit/metadata/assembly.h"
#include "jit/metadata/native_format.h"
#include "jit/metadata/ready_to_run.h"
#include "jit/record/encoding.h"
#include "plugin/inference/merged_blocks.h"
#include "plugin/inference/value_flow.h"
#include "tests/fuzz/fuzzer.h"

enum {
    METHOD_LIMIT = 100,
    FUNCTION_ROW_SIZE = 12,
    FLOW_BUDGET = 5000,
};

static void infer(struct inference *inference, const struct pe_image *image, struct method *method)
{
    size_t function = ready_method_function(image, method->token);
    struct reader row =
        reader_at(ready_section(image, READY_FUNCTIONS), function * FUNCTION_ROW_SIZE);
    uint32_t begin = reader_u32(&row);
    struct record given = {
        .code_start = method->module->base + begin,
        .code_size = reader_u32(&row) - begin,
        .tier = TIER_PRECOMPILED,
        .may_hide_inlinees = true,
        .nodes = &(struct inline_node){method, {NO_NODE}},
        .node_count = 1,
    };
    const struct record *inferred = inference_complete(inference, &given);
    REQUIRE(inferred == &given || accepts(record_check(inferred)));
}

// Knowing more can only rule out more.
static void follow_values(struct inference *inference, const struct assembly *assembly,
                          struct method *method)
{
    struct il_body body;
    if (!accepts(assembly_method_body(assembly, method->token, &body)))
        return;
    method->il_size = (uint32_t)body.code.size;
    uint32_t last = method->il_size - 1;
    struct known_frame numbers = {0};
    for (int index = 0; index < FOLLOWED_ARGUMENT_COUNT; index++)
        numbers.arguments.items[index] =
            known_integer_of(method->id >> index, sizeof(int32_t), true);
    struct value_flow flow = {inference, .budget = FLOW_BUDGET};
    struct known_call call;
    merged_block_holds(inference, method, last);
    bool is_reached = value_flow_reach(&flow, method, &(struct known_frame){0}, last, &call);
    flow.budget = FLOW_BUDGET;
    REQUIRE(is_reached || !value_flow_reach(&flow, method, &numbers, last, &call) ||
            flow.budget <= 0);
    value_flow_deinit(&flow);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    __attribute__((cleanup(assembly_deinit))) struct assembly assembly;
    struct module module = {.id = 1, .path = "", .base = 0x10000};
    if (!accepts(assembly_open(&assembly, (struct bytes){data, size}, PE_FLAT)) ||
        !accepts(assembly_describe(&assembly, &module)))
        return 0;
    struct native_entries entries =
        native_table_entries(ready_section(&assembly.image, READY_INSTANCE_ENTRIES));
    for (struct reader entry; native_table_next(&entries, &entry);)
        REQUIRE(ready_read_method(&entry).fingerprint);

    int file = memfd_create("image", 0);
    REQUIRE(write(file, data, size) == (ssize_t)size);
    char path[sizeof("/proc/self/fd/2147483647")];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    module.path = path;
    struct method method = {
        .module = &module, .name = "", .type = "", .display = "", .parameters = ""};
    struct inference *inference = NULL;
    REQUIRE(accepts(inference_create((struct target_memory){0}, &inference)));
    REQUIRE(accepts(inference_update(inference, (struct module_list){&method.module, 1})));
    for (method.id = 1; method.id < METHOD_LIMIT; method.id++) {
        method.token = token_make(TABLE_METHOD_DEF, (uint32_t)method.id);
        infer(inference, &assembly.image, &method);
        follow_values(inference, &assembly, &method);
    }
    inference_destroy(inference);
    close(file);
    return 0;
}
