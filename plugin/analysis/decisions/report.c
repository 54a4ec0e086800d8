#include "plugin/analysis/decisions/report.h"

#include "plugin/analysis/decisions/reasons.h"
#include "plugin/analysis/decisions/tree.h"
#include "plugin/analysis/decisions/verdicts.h"

struct report {
    struct arena *arena;
    enum report_scope scope;
    struct map subjects; // method ids
    ARRAY(struct decision_tree) versions;
    struct verdicts verdicts;
    struct json *json;
};

static const char *const outcome_names[] = {
    [OUTCOME_INLINED] = "inlined",
    [OUTCOME_REFUSED] = "refused",
    [OUTCOME_TAIL_CALLED] = "tail-called",
    [OUTCOME_TAIL_LOOP] = "tail-called",
    [OUTCOME_TAIL_CALL_REFUSED] = "tail-call-refused",
};

const char *record_silence(const struct record *record)
{
    switch (record->tier) {
    case TIER_UNOPTIMIZED:
        return "Optimization is off for this method, so the JIT considered no inlining. Use a "
               "Release build and the mode 'optimized'; NoOptimization, or a huge body, also turns "
               "it off.";
    case TIER_QUICK:
    case TIER_INSTRUMENTED:
        return "The first tier is not optimized, so the JIT considered no inlining. Let the method "
               "get hot, or run in the mode 'optimized'.";
    case TIER_PRECOMPILED:
        return "This code is precompiled, so its decisions were made when it was built. Run in the "
               "mode 'optimized' to have the JIT compile it.";
    case TIER_STUB:
        return "This is a stub of the runtime, with no IL to inline into.";
    default:
        return record->may_hide_inlinees && record->decision_count == 0
                   ? "jitlens did not see this method being compiled. Start the program with "
                     "'jitlens run' or 'jitlens exec'; if you did, 'jit status' says why."
                   : NULL;
    }
}

static bool is_subject(const struct report *report, const struct method *method)
{
    return method && map_find(&report->subjects, method->id);
}

static void keep_calls_of_subjects(const struct report *report, struct decision_tree *tree)
{
    uint32_t kept = 0;
    for (uint32_t index = 0; index < tree->row_count; index++)
        if (is_subject(report, tree->rows[index].decision->callee))
            tree->rows[kept++] = tree->rows[index];
    tree->row_count = kept;
}

static bool may_belong(const struct report *report, const struct code *code)
{
    if (report->scope == REPORT_ROOTS)
        return is_subject(report, code->root);
    return code->decision_count || (report->scope != REPORT_CALLEES && code->tier != TIER_STUB);
}

static void add_version(struct report *report, const struct record *record)
{
    struct decision_tree tree = decision_tree_build(report->arena, record);
    bool stays_if_empty = report->scope != REPORT_CALLEES;
    if (report->scope == REPORT_CALLEES)
        keep_calls_of_subjects(report, &tree);
    if (report->scope == REPORT_USERS) {
        decision_tree_keep_users(&tree);
        stays_if_empty = method_is_users(record->nodes[0].method);
    }
    if (tree.row_count == 0 && !stays_if_empty)
        return;
    for (uint32_t index = 0; index < tree.row_count; index++)
        verdicts_want(&report->verdicts, tree.rows[index].decision);
    *ARRAY_PUSH(report->arena, &report->versions) = tree;
}

static const char *display_of(const struct method *method)
{
    return method ? method->display : NULL;
}

static void write_position(struct json *json, struct source_position position)
{
    json_string(json, "file", position.file);
    json_nonzero(json, "line", position.line);
}

static void write_version(struct json *json, const struct record *record)
{
    const struct method *root = record->nodes[0].method;
    json_begin_object(json, NULL);
    json_string(json, "root", root->display);
    json_string(json, "parameters", root->parameters);
    json_string(json, "tier", tier_name(record->tier));
    json_unsigned(json, "address", record->code_start);
    json_unsigned(json, "size", record->code_size);
    write_position(json, record->nodes[0].opening);
    json_string(json, "note", record_silence(record));
    json_end_object(json);
}

// Where the JIT's words alone would mislead.
static const char *explain_special_refusal(const struct tree_row *row)
{
    const struct method *callee = row->decision->callee;
    if (row->site_is_inlined)
        return "A likely target of this call was inlined behind a test, and this is what runs when "
               "the test fails; nothing needs changing.";
    if (callee && (callee->flags & METHOD_DELEGATE_INVOKE))
        return "The target of a delegate is known only at run time; call the method by name, or "
               "use a struct type argument.";
    if (!decision_obeys_attribute(row->decision))
        return NULL;
    return method_is_users(callee)
               ? "The callee is marked NoInlining; remove the attribute if nothing needs its frame."
               : "The framework has marked the callee NoInlining; no change at this call site will "
                 "help.";
}

static const char *explain(const struct tree_row *row, const struct verdict *verdict)
{
    const struct decision *decision = row->decision;
    if (decision->outcome == OUTCOME_TAIL_CALLED)
        return "The call became a jump, so the caller is gone from the stack while the callee "
               "runs.";
    if (decision->outcome == OUTCOME_TAIL_LOOP)
        return "The recursive call became a loop, so all its levels share one frame.";
    if (decision->outcome == OUTCOME_REFUSED && explain_special_refusal(row))
        return explain_special_refusal(row);
    const struct reason *reason = reason_find(verdict ? verdict->reason : decision->reason);
    return reason ? reason->explanation : NULL;
}

static const char *concern(const struct tree_row *row)
{
    const struct decision *decision = row->decision;
    if (decision->outcome != OUTCOME_REFUSED || row->site_is_inlined)
        return NULL;
    if (decision->callee && (decision->callee->flags & METHOD_AGGRESSIVE_INLINING))
        return "aggressive";
    const struct reason *reason = reason_find(decision->reason);
    bool is_budget =
        reason && (reason->kind == REASON_BUDGET || reason->kind == REASON_OF_CALLEE_OR_BUDGET);
    return is_budget ? "budget" : NULL;
}

// What only some decisions have is left out of the others, as there may be a million of them.
static void write_particulars(const struct report *report, const struct tree_row *row)
{
    struct json *json = report->json;
    const struct decision *decision = row->decision;
    const struct verdict *verdict = verdicts_find(&report->verdicts, decision);
    if (decision->outcome != OUTCOME_INLINED)
        json_string(json, "explanation", explain(row, verdict));
    if (decision->reason_is_derived)
        json_bool(json, "derived", true);
    if (decision_obeys_attribute(decision))
        json_string(json, "attribute", "NoInlining");
    if (verdict) {
        json_string(json, "verdict", verdict->reason);
        json_string(json, "verdict_root", verdict->root->display);
    }
    if (concern(row))
        json_string(json, "attention", concern(row));
}

static void write_decision(const struct report *report, uint32_t version,
                           const struct tree_row *row)
{
    struct json *json = report->json;
    const struct record *record = report->versions.items[version].record;
    const struct decision *decision = row->decision;
    const struct method *callee = decision->callee;
    json_begin_object(json, NULL);
    json_string(json, "root", record->nodes[0].method->display);
    json_string(json, "tier", tier_name(record->tier));
    json_string(json, "caller", display_of(decision_caller(record, decision)));
    json_string(json, "callee", display_of(callee));
    write_position(json, decision->site.position);
    json_string(json, "outcome", outcome_names[decision->outcome]);
    json_string(json, "reason", *decision->reason ? decision->reason : NULL);
    json_string(json, "parameters", callee ? callee->parameters : NULL);
    json_nonzero(json, "il_size", callee ? callee->il_size : 0);
    if (decision->site.il_offset == NO_IL_OFFSET)
        json_null(json, "il_offset");
    else
        json_unsigned(json, "il_offset", decision->site.il_offset);
    json_unsigned(json, "version", version);
    json_unsigned(json, "depth", row->depth);
    write_particulars(report, row);
    json_end_object(json);
}

static void write_report(const struct report *report, const struct target *target)
{
    struct json *json = report->json;
    json_begin_object(json, NULL);
    json_unsigned(json, "format", 1);
    json_begin_array(json, "decisions");
    for (uint32_t version = 0; version < report->versions.count; version++) {
        const struct decision_tree *tree = &report->versions.items[version];
        for (uint32_t index = 0; index < tree->row_count; index++)
            write_decision(report, version, &tree->rows[index]);
    }
    json_end_array(json);
    json_begin_array(json, "versions");
    for (uint32_t version = 0; version < report->versions.count; version++)
        write_version(json, report->versions.items[version].record);
    json_end_array(json);
    json_unsigned(json, "dropped", target_status(target)->counts.lost);
    json_end_object(json);
}

struct error *decision_report_write(struct arena *arena, struct target *target,
                                    enum report_scope scope, struct method_list methods,
                                    struct json *json)
{
    struct report report = {
        arena, scope, .subjects.arena = arena, .verdicts.arena = arena, .json = json,
    };
    for (uint32_t index = 0; index < methods.count; index++)
        map_insert(&report.subjects, methods.items[index]->id);
    struct code_list codes;
    TRY(methods.count ? target_codes_naming(target, methods, arena, &codes)
                      : target_codes(target, &codes));
    for (uint32_t index = 0; index < codes.count; index++) {
        const struct code *code = codes.items[index];
        const struct record *record =
            may_belong(&report, code) ? target_record(target, code) : NULL;
        if (record)
            add_version(&report, record);
    }
    TRY(verdicts_search(&report.verdicts, target));
    write_report(&report, target);
    return NULL;
}
