#include "plugin/python/binding.h"

#include "plugin/analysis/decisions/expectation.h"
#include "plugin/analysis/decisions/report.h"
#include "plugin/analysis/disassembly.h"
#include "plugin/analysis/method_search.h"

struct question {
    struct call *call;
    enum report_scope scope;
    struct method_list methods;
    struct expectation expectation;
};

static struct error *find_code(struct call *call, uint64_t pc, const struct code **code)
{
    *code = target_code_at(call->target, pc);
    return *code ? NULL
                 : error_create("The selected frame is not managed code. Name a method, or select "
                                "another frame.");
}

static struct error *write_report(void *context)
{
    struct question *question = context;
    struct call *call = question->call;
    return decision_report_write(&call->arena, call->target, question->scope, question->methods,
                                 &call->result);
}

static struct error *report_on_pattern(struct call *call, enum report_scope scope)
{
    const char *pattern;
    TRY(call_parse_with_target(call, "s", &pattern));
    struct question question = {call, scope};
    TRY(methods_find(call->target, pattern, &call->arena, &question.methods));
    return arena_guard(&call->arena, write_report, &question);
}

BINDING(decisions_in)
{
    return report_on_pattern(call, REPORT_ROOTS);
}

BINDING(decisions_about)
{
    return report_on_pattern(call, REPORT_CALLEES);
}

BINDING(decisions_at)
{
    unsigned long long pc;
    const struct code *code;
    TRY(call_parse_with_target(call, "K", &pc));
    TRY(find_code(call, pc, &code));
    struct question question = {call, REPORT_ROOTS, {&code->root, 1}};
    return arena_guard(&call->arena, write_report, &question);
}

BINDING(decisions_of_run)
{
    int with_framework;
    TRY(call_parse_with_target(call, "p", &with_framework));
    struct question question = {call, with_framework ? REPORT_EVERYTHING : REPORT_USERS};
    return arena_guard(&call->arena, write_report, &question);
}

static struct error *write_failure(void *context)
{
    struct question *question = context;
    struct call *call = question->call;
    const char *failure;
    TRY(expectation_check(&call->arena, call->target, &question->expectation, &failure));
    json_string(&call->result, NULL, failure);
    return NULL;
}

BINDING(check_expectation)
{
    struct question question = {call};
    struct expectation *expectation = &question.expectation;
    int wants_inlined;
    TRY(call_parse_with_target(call, "szp", &expectation->callee, &expectation->caller,
                               &wants_inlined));
    expectation->wants_inlined = wants_inlined;
    return arena_guard(&call->arena, write_failure, &question);
}

BINDING(disassemble_at)
{
    unsigned long long pc;
    int is_intel;
    const struct code *code;
    TRY(call_parse_with_target(call, "Kp", &pc, &is_intel));
    TRY(find_code(call, pc, &code));
    const struct record *record = target_record(call->target, code);
    if (!record)
        return error_create("The record of %s is damaged.", code->root->display);
    TRY(call_complete_record(call, &record));
    return disassembly_write(call->target, call->memory, record,
                             is_intel ? SYNTAX_INTEL : SYNTAX_ATT, &call->result);
}
