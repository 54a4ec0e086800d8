// Works out the inline tree of optimized code that came without one, such as precompiled code, from
// its IL and its machine code. Needs the assemblies' files.
#pragma once

#include "plugin/inference/image_facts.h"
#include "plugin/inference/lineage.h"
#include "plugin/target/target.h"

// Keeps what it has read and inferred from one stop to the next. It serves one process or core.
struct inference;
struct error *inference_create(struct target_memory memory, struct inference **inference);
void inference_destroy(struct inference *inference);

// Give it all the target's modules whenever its code has changed. It may end the life of earlier
// results.
struct error *inference_update(struct inference *inference, struct module_list modules);

// For a record with `may_hide_inlinees`, one without: its nodes are all that may have been inlined,
// and its spans say which of them each call may come from. Gives `record` itself if it needs no
// inference or the evidence is missing.
const struct record *inference_complete(struct inference *inference, const struct record *record);

// False only if the code is precompiled and surely makes no tail call. Takes no inference.
bool inference_may_tail_call(struct inference *inference, const struct code *code);

// NULL while no module is known. What it reads lives as long as a completed record.
struct resolver *inference_resolver(struct inference *inference);

// NULL without the assembly's file. It lives as long as a completed record.
const struct lineage *inference_lineage(struct inference *inference, const struct method *method);

// The same for a method's IL and lines, and for what its precompiled code is known to have inlined.
const struct known_method *inference_definition(struct inference *inference,
                                                const struct method *method);
struct method_set inference_inlinees(struct inference *inference, const struct method *method);
