#include "jit/mono/publication.h"

#include <pthread.h>

#include "jit/agent/agent.h"
#include "jit/base/map.h"
#include "jit/base/memory.h"

struct resident {
    uint64_t method_id;
    uint64_t code_start;
    struct resident *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map residents_by_domain;
static struct map claimed;

struct sequence_points publication_points(struct arena *arena, const struct known_method *method)
{
    struct sequence_points points = {0};
    if (!method->image || method->image->module.symbols != SYMBOLS_LOADED)
        return points;
    struct error *error =
        assembly_sequence_points(&method->image->assembly, method->method.token, arena, &points);
    if (error)
        agent_note("%s has no source lines: %s", method->method.display, error->message);
    error_destroy(error);
    return points;
}

static bool add_resident(const struct record *record, MonoDomain *domain)
{
    struct resident *resident = memory_allocate(sizeof(*resident));
    pthread_mutex_lock(&lock);
    struct map_entry *first = resident ? map_insert(&residents_by_domain, (uintptr_t)domain) : NULL;
    if (first) {
        *resident =
            (struct resident){record->nodes[0].method->id, record->code_start, first->pointer};
        first->pointer = resident;
    }
    pthread_mutex_unlock(&lock);
    if (!first)
        memory_free(resident);
    return first != NULL;
}

void publication_add(struct record *record, MonoDomain *domain)
{
    bool dies_with_domain = domain && domain != mono_get_root_domain();
    record->is_collectible = dies_with_domain || (record->nodes[0].method->flags & METHOD_DYNAMIC);
    if (dies_with_domain && !add_resident(record, domain))
        agent_count_loss(&error_no_memory);
    else
        agent_publish(record);
}

void publication_withdraw_domain(MonoDomain *domain)
{
    pthread_mutex_lock(&lock);
    const struct map_entry *first = map_find(&residents_by_domain, (uintptr_t)domain);
    struct resident *resident = first ? first->pointer : NULL;
    map_remove(&residents_by_domain, (uintptr_t)domain);
    pthread_mutex_unlock(&lock);
    for (struct resident *next; resident; resident = next) {
        next = resident->next;
        agent_withdraw_code(resident->method_id, resident->code_start);
        memory_free(resident);
    }
}

bool publication_claim(const void *code)
{
    pthread_mutex_lock(&lock);
    struct map_entry *entry = map_insert(&claimed, (uintptr_t)code);
    bool is_first = entry && entry->value++ == 0;
    pthread_mutex_unlock(&lock);
    return is_first;
}
