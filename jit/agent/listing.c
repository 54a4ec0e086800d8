#include "jit/agent/listing.h"

#include "jit/agent/debugger.h"
#include "jit/base/memory.h"

// The names and layouts are GDB's: see "JIT Compilation Interface" in its manual. They are hidden,
// so that they cannot be confused with those of another JIT in the process.
enum jit_action {
    JIT_NO_ACTION,
    JIT_REGISTER,
    JIT_UNREGISTER,
};

__attribute__((used)) volatile struct {
    uint32_t version;
    uint32_t action;
    uint64_t relevant_entry;
    uint64_t first_entry;
} __jit_debug_descriptor = {.version = 1};

void __jit_debug_register_code(void);
__attribute__((noipa, used)) void __jit_debug_register_code(void)
{
    __asm__ volatile("" ::: "memory");
}

static uint64_t last_serial;

static bool debugger_is_attached(void)
{
    return debugger_stops_at(__jit_debug_register_code);
}

static void notify(enum jit_action action, struct listing *listing)
{
    __jit_debug_descriptor.relevant_entry = (uintptr_t)&listing->entry;
    __jit_debug_descriptor.action = action;
    __jit_debug_register_code();
    __jit_debug_descriptor.action = JIT_NO_ACTION;
}

// While no debugger is attached, the next one will read every entry as it attaches.
static void expect_attach(struct listing *listing)
{
    if (!debugger_is_attached())
        listing->entry.debugger_holds = true;
}

bool listing_is_held(const struct listing *listing)
{
    return listing->entry.debugger_holds && debugger_is_attached();
}

void listing_retract(struct listing *listing)
{
    if (!listing->entry.debugger_holds)
        return;
    notify(JIT_UNREGISTER, listing);
    listing->entry.debugger_holds = false;
    expect_attach(listing);
}

void listing_announce(struct listing *listing)
{
    listing_retract(listing);
    notify(JIT_REGISTER, listing);
    listing->entry.debugger_holds = true;
}

static struct store_chunk *entry_at(uint64_t address)
{
    return (struct store_chunk *)(uintptr_t)address;
}

void listing_announce_sealed(const struct store_header *store)
{
    for (struct store_chunk *entry = entry_at(store->first_chunk); entry;
         entry = entry_at(entry->next)) {
        if (entry->is_sealed && !entry->debugger_holds)
            listing_announce((struct listing *)entry);
    }
}

// Readers follow only `next`, so each of these stores leaves them a whole list.
static void join(struct store_header *store, uint64_t first, uint64_t second)
{
    __atomic_store_n(first ? &entry_at(first)->next : &store->first_chunk, second,
                     __ATOMIC_RELEASE);
    __jit_debug_descriptor.first_entry = store->first_chunk;
    if (second)
        entry_at(second)->previous = first;
}

static void release(struct store_header *store, struct listing *listing)
{
    store->counts.memory -= sizeof(listing->entry) + listing->object.size;
    memory_free(listing);
}

static struct listing *copy(const struct listing *old, const struct contents *contents,
                            bool is_sealed)
{
    size_t size = object_size(contents, !is_sealed);
    struct listing *listing = memory_resize(NULL, offsetof(struct listing, object) + size);
    if (!listing)
        return NULL;
    *listing = (struct listing){0};
    object_init(&listing->object, contents, !is_sealed);
    if (old) {
        struct contents old_contents = object_contents(&old->object);
        object_extend(&listing->object, &old_contents);
        listing->entry = old->entry;
    }
    object_extend(&listing->object, contents);
    listing->entry.object = (uintptr_t)&listing->object;
    listing->entry.object_size = size;
    listing->entry.is_sealed = is_sealed;
    listing->entry.debugger_holds = false;
    return listing;
}

struct error *listing_place(struct store_header *store, struct listing **listing,
                            const struct contents *contents, bool is_sealed)
{
    struct listing *old = *listing;
    struct listing *new = copy(old, contents, is_sealed);
    if (!new)
        return &error_no_memory;
    if (!old) {
        new->entry.serial = ++last_serial;
        new->entry.next = store->first_chunk;
    }
    if (old)
        listing_retract(old);
    join(store, new->entry.previous, (uintptr_t) & new->entry);
    join(store, (uintptr_t) & new->entry, new->entry.next);
    store->counts.memory += sizeof(new->entry) + new->object.size;
    if (old)
        release(store, old);
    *listing = new;

    expect_attach(new);
    // GDB would search it for each pending breakpoint, which the library knows to be in vain.
    bool can_wait = debugger_patterns().size;
    if (is_sealed && !can_wait)
        listing_announce(new);
    return NULL;
}

struct error *listing_extend(struct store_header *store, struct listing **listing,
                             const struct contents *contents)
{
    if (!*listing || !object_extend(&(*listing)->object, contents))
        return listing_place(store, listing, contents, false);
    expect_attach(*listing);
    return NULL;
}

void listing_remove(struct store_header *store, struct listing *listing)
{
    listing_retract(listing);
    join(store, listing->entry.previous, listing->entry.next);
    release(store, listing);
}
