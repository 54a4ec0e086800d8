// Carries the origin of each IR instruction through Mono's optimizer, to its machine code. The
// carrier is `cil_code`, which the optimizer copies and never reads. Call each step once, in order,
// under `arena_guard`.
#pragma once

#include "jit/attribution/evidence.h"
#include "jit/mono/attempts.h"

typedef ARRAY(struct code_mark) code_marks;

struct origins {
    struct bytes root_il;
    struct imported *imported; // in the order of the graph
    uint32_t imported_count;
    struct emitted *emitted; // one for each row that Mono is going to write
    uint32_t emitted_count;
    ARRAY(const struct imported *) candidates;
};

// The importer has finished the root.
void origins_tag(struct origins *origins, struct arena *arena, struct compile *compile,
                 const struct attempts *attempts);

// The IR is final, and none of it is emitted yet. A line table that Mono wants gets every row.
void origins_resolve(struct origins *origins, struct arena *arena, struct compile *compile,
                     bool is_table_ours);

// The code is emitted. The marks name attempts in place of nodes.
struct error *origins_mark(const struct origins *origins, struct arena *arena,
                           const struct compile *compile, code_marks *marks);

// Leaves Mono's own line table as it would have been. Needs no guard, and may follow any step.
void origins_restore(struct origins *origins, struct compile *compile);
