#include "jit/agent/chunks.h"

#include <sys/param.h>
#include <sys/queue.h>

#include "jit/agent/debugger.h"
#include "jit/agent/listing.h"
#include "jit/agent/patterns.h"
#include "jit/base/memory.h"
#include "jit/record/decode.h"

enum {
    CHUNK_SIZE_LIMIT = 4 * 1024 * 1024, // bounds what the debugger must convert at a stop
    STEADY_CHUNK_COUNT = 50,
};

// A record that may yet be withdrawn.
struct tenant {
    struct chunk *chunk;
    struct footprint footprint;
    uint32_t index; // among the chunk's records
    uint64_t method_id;
    uint64_t module_id;
    uint64_t code_start;
    struct tenant *next_of_method;
    TAILQ_ENTRY(tenant) in_chunk;
};

struct chunk {
    struct listing *listing;
    uint32_t record_count;
    uint32_t withdrawn_count;
    bool is_closed;
    TAILQ_HEAD(, tenant) tenants;
    LIST_ENTRY(chunk) in_state; // only while it is in `occupied` or `sparse`
};

struct lane {
    struct symfile symfile;
    struct chunk *open;
    uint32_t last_sizes[SECTION_COUNT]; // of the chunk before, which the next is likely to reach
};

LIST_HEAD(chunk_list, chunk);

static struct lane permanent_lane;
static struct lane collectible_lane;
static struct chunk_list occupied; // the collectible lane's chunks, but for those that are sparse
static struct chunk_list sparse;   // closed, and more than half withdrawn
static struct map tenants_by_method;

static bool is_sparse(const struct chunk *chunk)
{
    return chunk->is_closed && chunk->withdrawn_count * 2 > chunk->record_count;
}

static void mark_if_sparse(struct chunk *chunk)
{
    if (is_sparse(chunk)) {
        LIST_REMOVE(chunk, in_state);
        LIST_INSERT_HEAD(&sparse, chunk, in_state);
    }
}

// Without the memory for a tight copy, the chunk stays as it is.
static void close_lane(struct store_header *store, struct lane *lane)
{
    struct chunk *chunk = lane->open;
    lane->open = NULL;
    for (enum section section = 0; section < SECTION_COUNT; section++)
        lane->last_sizes[section] = symfile_offset(&lane->symfile, section);
    symfile_deinit(&lane->symfile);
    chunk->is_closed = true;
    if (chunk->listing && !is_sparse(chunk)) {
        struct contents contents = object_contents(&chunk->listing->object);
        if (listing_place(store, &chunk->listing, &contents, true))
            listing_announce(chunk->listing);
    }
    if (lane == &collectible_lane && chunk->listing) {
        mark_if_sparse(chunk);
        return;
    }
    if (lane == &collectible_lane)
        LIST_REMOVE(chunk, in_state);
    memory_free(chunk);
}

static struct error *open_lane(struct lane *lane)
{
    lane->open = memory_allocate(sizeof(*lane->open));
    if (!lane->open)
        return &error_no_memory;
    TAILQ_INIT(&lane->open->tenants);
    if (lane == &collectible_lane)
        LIST_INSERT_HEAD(&occupied, lane->open, in_state);
    return NULL;
}

static struct error *append(struct store_header *store, struct lane *lane,
                            const struct record *record, struct footprint *footprint)
{
    // GDB has attached, and would not see what is added to a chunk that it has read.
    if (lane->open && listing_is_held(lane->open->listing))
        close_lane(store, lane);
    if (!lane->open)
        TRY(open_lane(lane));
    struct error *error = symfile_add(&lane->symfile, record, footprint);
    struct contents contents = symfile_contents(&lane->symfile);
    memcpy(contents.expected, lane->last_sizes, sizeof(contents.expected));
    if (!error)
        error = listing_extend(store, &lane->open->listing, &contents);
    if (error) {
        close_lane(store, lane);
        return error;
    }
    symfile_drain(&lane->symfile);
    lane->open->record_count++;
    return NULL;
}

// GDB's time for a new object grows with the number that it has, so in a large store they grow too.
static uint64_t record_limit(const struct store_header *store)
{
    uint64_t live_count = store->counts.published - store->counts.withdrawn;
    return MAX(CHUNK_RECORD_LIMIT, live_count / STEADY_CHUNK_COUNT);
}

// The patterns are read after the append: a breakpoint set before it is in them, and one set after
// it finds the method among the symbols that the plugin loads.
static void close_if_due(struct store_header *store, struct lane *lane, const struct record *record)
{
    struct contents contents = symfile_contents(&lane->symfile);
    bool is_match = patterns_match(debugger_patterns(), record);
    if (lane->open->record_count >= record_limit(store) ||
        object_size(&contents, false) >= CHUNK_SIZE_LIMIT || is_match)
        close_lane(store, lane);
    if (is_match) {
        listing_announce_sealed(store);
        debugger_announce_match(record->code_start);
    }
}

static struct error *add_tenant(struct store_header *store, const struct record *record)
{
    const struct method *root = record->nodes[0].method;
    struct tenant *tenant = memory_allocate(sizeof(*tenant));
    struct map_entry *first = tenant ? map_insert(&tenants_by_method, root->id) : NULL;
    struct error *error =
        first ? append(store, &collectible_lane, record, &tenant->footprint) : &error_no_memory;
    if (error) {
        if (first && !first->pointer)
            map_remove(&tenants_by_method, root->id);
        memory_free(tenant);
        return error;
    }
    tenant->chunk = collectible_lane.open;
    tenant->index = tenant->chunk->record_count - 1;
    tenant->method_id = root->id;
    tenant->module_id = root->module ? root->module->id : 0;
    tenant->code_start = record->code_start;
    tenant->next_of_method = first->pointer;
    first->pointer = tenant;
    TAILQ_INSERT_TAIL(&tenant->chunk->tenants, tenant, in_chunk);
    close_if_due(store, &collectible_lane, record);
    return NULL;
}

static void evict(struct tenant *tenant)
{
    struct chunk *chunk = tenant->chunk;
    object_withdraw(&chunk->listing->object, &tenant->footprint);
    __atomic_add_fetch(&chunk->listing->entry.withdrawals, 1, __ATOMIC_RELEASE);
    chunk->withdrawn_count++;
    mark_if_sparse(chunk);

    struct map_entry *first = map_find(&tenants_by_method, tenant->method_id);
    struct tenant **link = (struct tenant **)&first->pointer;
    while (*link != tenant)
        link = &(*link)->next_of_method;
    *link = tenant->next_of_method;
    if (!first->pointer)
        map_remove(&tenants_by_method, tenant->method_id);
    TAILQ_REMOVE(&chunk->tenants, tenant, in_chunk);
    memory_free(tenant);
}

static struct error *read_catalog(const struct chunk *chunk, struct arena *arena,
                                  struct catalog *catalog)
{
    struct contents contents = object_contents(&chunk->listing->object);
    return catalog_read(arena, contents.sections[SECTION_RECORDS],
                        contents.sections[SECTION_STRINGS], catalog);
}

static struct error *move_tenant(struct store_header *store, const struct code *code,
                                 struct arena *scratch)
{
    struct record record;
    arena_reset(scratch);
    TRY(code_decode(code, scratch, &record));
    return add_tenant(store, &record);
}

// Each survivor that moves was paid for by a withdrawal, so the time stays linear.
static struct error *reclaim(struct store_header *store, struct chunk *chunk)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_ARENA struct arena scratch = {0};
    struct catalog catalog = {0};
    listing_retract(chunk->listing);
    struct error *error =
        TAILQ_EMPTY(&chunk->tenants) ? NULL : read_catalog(chunk, &arena, &catalog);
    for (struct tenant *tenant; !error && (tenant = TAILQ_FIRST(&chunk->tenants));) {
        error = move_tenant(store, &catalog.codes.items[tenant->index], &scratch);
        if (!error)
            evict(tenant);
    }
    if (error)
        return error;
    LIST_REMOVE(chunk, in_state);
    listing_remove(store, chunk->listing);
    memory_free(chunk);
    return NULL;
}

// A chunk that cannot be reclaimed now is still whole, and is tried again later.
static void reclaim_sparse(struct store_header *store)
{
    struct error *error = NULL;
    while (!error && !LIST_EMPTY(&sparse))
        error = reclaim(store, LIST_FIRST(&sparse));
    error_destroy(error);
}

struct error *chunks_add(struct store_header *store, const struct record *record)
{
    if (record->is_collectible) {
        TRY(add_tenant(store, record));
        reclaim_sparse(store);
        return NULL;
    }
    TRY(append(store, &permanent_lane, record, &(struct footprint){0}));
    close_if_due(store, &permanent_lane, record);
    return NULL;
}

// When in doubt, yes.
static bool has_wanted_tenant(const struct chunk *chunk)
{
    if (!debugger_patterns().size)
        return false;
    AUTO_ARENA struct arena arena = {0};
    struct catalog catalog = {0};
    struct error *error = read_catalog(chunk, &arena, &catalog);
    for (struct tenant *tenant = TAILQ_FIRST(&chunk->tenants); tenant && !error;
         tenant = TAILQ_NEXT(tenant, in_chunk)) {
        struct record record;
        error = code_decode(&catalog.codes.items[tenant->index], &arena, &record);
        if (!error && patterns_match(debugger_patterns(), &record))
            return true;
    }
    bool failed = error;
    error_destroy(error);
    return failed;
}

// GDB cannot forget one method, so it forgets the chunk, and the plugin loads the survivors at the
// next stop. Only a breakpoint in one of them is worth announcing the chunk again.
static void withdraw(struct store_header *store, struct tenant *tenant)
{
    struct chunk *chunk = tenant->chunk;
    bool was_held = listing_is_held(chunk->listing);
    listing_retract(chunk->listing);
    evict(tenant);
    store->counts.withdrawn++;
    if (!was_held || !has_wanted_tenant(chunk))
        return;
    if (chunk->is_closed)
        listing_announce(chunk->listing);
    else
        close_lane(store, &collectible_lane);
}

void chunks_withdraw_method(struct store_header *store, uint64_t method_id)
{
    for (struct map_entry *first; (first = map_find(&tenants_by_method, method_id));)
        withdraw(store, first->pointer);
    reclaim_sparse(store);
}

void chunks_withdraw_code(struct store_header *store, uint64_t method_id, uint64_t code_start)
{
    const struct map_entry *first = map_find(&tenants_by_method, method_id);
    struct tenant *tenant = first ? first->pointer : NULL;
    while (tenant && tenant->code_start != code_start)
        tenant = tenant->next_of_method;
    if (tenant)
        withdraw(store, tenant);
    reclaim_sparse(store);
}

// A chunk may move to the head of `sparse` meanwhile, which is why that list comes first.
static void withdraw_from(struct store_header *store, struct chunk_list *chunks, uint64_t module_id)
{
    for (struct chunk *next, *chunk = LIST_FIRST(chunks); chunk; chunk = next) {
        next = LIST_NEXT(chunk, in_state);
        for (struct tenant *after, *tenant = TAILQ_FIRST(&chunk->tenants); tenant; tenant = after) {
            after = TAILQ_NEXT(tenant, in_chunk);
            if (tenant->module_id == module_id)
                withdraw(store, tenant);
        }
    }
}

void chunks_withdraw_module(struct store_header *store, uint64_t module_id)
{
    withdraw_from(store, &sparse, module_id);
    withdraw_from(store, &occupied, module_id);
    reclaim_sparse(store);
}
