#include "jit/agent/agent.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jit/agent/chunks.h"
#include "jit/agent/debugger.h"
#include "jit/agent/sampler.h"
#include "jit/base/map.h"
#include "jit/record/encoding.h"

// STORE_SYMBOL. NULL if there was no memory for it, and then nothing is recorded.
__attribute__((used)) struct store_header *jitlens_store;

// A record is added in less time than it takes to sleep and be woken.
static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static bool is_abandoned;
static bool keeps_freed_code;       // for a report on a whole run, which needs no addresses
static struct map roots_by_address; // of the records published while catching up

// Nothing waits for the lock before a fork: the runtime forks from its crash handler, perhaps on
// the very thread that holds it. A child that finds it held keeps the store as it is.
static void after_fork_in_child(void)
{
    if (pthread_mutex_trylock(&mutex) == 0)
        pthread_mutex_unlock(&mutex);
    else
        is_abandoned = true;
}

static struct store_header *lock(void)
{
    if (!jitlens_store || is_abandoned)
        return NULL;
    pthread_mutex_lock(&mutex);
    return jitlens_store;
}

static void unlock(struct store_header *const *store)
{
    if (*store)
        pthread_mutex_unlock(&mutex);
}

#define AUTO_UNLOCK __attribute__((cleanup(unlock)))

// Between two inaccessible pages, the header is a mapping of its own in every kind of core.
static struct store_header *map_header(void)
{
    size_t page = (size_t)getpagesize();
    size_t size = sizeof(struct store_header) + 2 * page;
    char *pages = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    if (mprotect(pages + page, sizeof(struct store_header), PROT_READ | PROT_WRITE) != 0) {
        munmap(pages, size);
        return NULL;
    }
    return (struct store_header *)(pages + page);
}

void agent_start(const char *runtime, const char *version)
{
    struct store_header *store = jitlens_store ? NULL : map_header();
    if (!store)
        return;
    keeps_freed_code = getenv("JITLENS_KEEP_FREED_CODE");
    struct store_identity *identity = &store->identity;
    identity->address = (uintptr_t)store;
    identity->version = STORE_VERSION;
    snprintf(identity->runtime, sizeof(identity->runtime), "%s", runtime);
    snprintf(identity->runtime_version, sizeof(identity->runtime_version), "%s", version);
    identity->checksum = store_identity_checksum(identity);
    store->counts.memory = sizeof(*store);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memcpy(identity->magic, STORE_MAGIC, sizeof(identity->magic));
    pthread_atfork(NULL, NULL, after_fork_in_child);
    __atomic_store_n(&jitlens_store, store, __ATOMIC_RELEASE);
    struct error *error = sampler_stand_by();
    if (error)
        agent_note("The program cannot be profiled: %s.", error->message);
    error_destroy(error);
}

void agent_set_catching_up(bool is_catching_up)
{
    AUTO_UNLOCK struct store_header *store = lock();
    if (store) {
        store->is_catching_up = is_catching_up;
        map_deinit(&roots_by_address);
    }
}

static bool is_repeat(const struct record *record)
{
    struct map_entry *entry =
        jitlens_store->is_catching_up ? map_insert(&roots_by_address, record->code_start) : NULL;
    if (!entry)
        return false;
    uint64_t before = entry->value;
    entry->value = record->nodes[0].method->id;
    return before == entry->value;
}

static void announce_if_first(const struct record *record)
{
    static bool has_seen[2]; // by whether it is precompiled
    const struct method *root = record->nodes[0].method;
    bool *seen = &has_seen[record->tier == TIER_PRECOMPILED];
    if (!*seen && root->module && root->token) {
        *seen = has_seen[false] = true;
        if (debugger_patterns().size)
            debugger_announce_first_code();
    }
}

static struct error *publish(const struct record *record)
{
    TRY(record_check(record));
    AUTO_UNLOCK struct store_header *store = lock();
    if (store && !is_repeat(record)) {
        TRY(chunks_add(store, record));
        store->counts.published++;
        announce_if_first(record);
    }
    return NULL;
}

void agent_publish(const struct record *record)
{
    struct error *error = publish(record);
    if (error)
        agent_count_loss(error);
}

void agent_withdraw_method(const struct method *method)
{
    AUTO_UNLOCK struct store_header *store = lock();
    if (store && !keeps_freed_code)
        chunks_withdraw_method(store, method->id);
}

void agent_withdraw_code(uint64_t method_id, uint64_t code_start)
{
    AUTO_UNLOCK struct store_header *store = lock();
    if (store && !keeps_freed_code)
        chunks_withdraw_code(store, method_id, code_start);
}

void agent_withdraw_module(const struct module *module)
{
    AUTO_UNLOCK struct store_header *store = lock();
    if (store && !keeps_freed_code)
        chunks_withdraw_module(store, module->id);
}

void agent_count_loss(struct error *cause)
{
    AUTO_UNLOCK struct store_header *store = lock();
    if (store) {
        if (!store->counts.lost)
            snprintf(store->first_loss, sizeof(store->first_loss), "%s", cause->message);
        __atomic_add_fetch(&store->counts.lost, 1, __ATOMIC_RELEASE);
    }
    error_destroy(cause);
}

void agent_place_type_log(const void *log, int64_t growth)
{
    AUTO_UNLOCK struct store_header *store = lock();
    if (store) {
        __atomic_store_n(&store->type_log, (uintptr_t)log, __ATOMIC_RELEASE);
        store->counts.memory += (uint64_t)growth;
    }
}

void agent_note(const char *format, ...)
{
    char line[STORE_LINE_SIZE] = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);

    AUTO_UNLOCK struct store_header *store = lock();
    if (!store)
        return;
    for (uint32_t index = 0; index < store->note_count && index < STORE_NOTE_LIMIT; index++) {
        if (memcmp(store->notes[index], line, sizeof(line)) == 0)
            return;
    }
    if (store->note_count < STORE_NOTE_LIMIT)
        memcpy(store->notes[store->note_count], line, sizeof(line));
    __atomic_add_fetch(&store->note_count, 1, __ATOMIC_RELEASE);
}
