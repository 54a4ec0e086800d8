#include "jit/coreclr/methods.h"

#include <pthread.h>
#include <xxhash.h>

#include "jit/agent/agent.h"
#include "jit/base/memory.h"
#include "jit/coreclr/description.h"
#include "jit/values/type_log.h"

struct kept_points {
    uint32_t count;
    struct sequence_point items[];
};

// One block, so that it can be freed alone.
struct kept_method {
    struct method method;
    uintptr_t handle;
    struct kept_points *points;
    bool is_collectible;
};

// Never held across a call into the runtime or the agent.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map methods;
static uint64_t last_id;

static struct kept_method *kept(const struct method *method)
{
    return (struct kept_method *)method;
}

// A copy that lives as long as the module; NULL if there can be none.
static const char *share_type_name(struct coreclr_module *module, const char *name)
{
    pthread_mutex_lock(&lock);
    struct map_entry *entry = map_insert(&module->type_names, XXH3_64bits(name, strlen(name)) | 1);
    if (entry && !entry->pointer)
        entry->pointer = memory_copy_string(name);
    const char *shared = entry ? entry->pointer : NULL;
    pthread_mutex_unlock(&lock);
    return shared && strcmp(shared, name) == 0 ? shared : NULL;
}

static struct kept_method *pack(const struct description *description, uintptr_t handle)
{
    struct method method = description->method;
    const char *type =
        description->module ? share_type_name(description->module, method.type) : NULL;
    if (type)
        method.type = "";
    struct kept_method *packed = method_clone(&method, sizeof(*packed));
    if (!packed)
        return NULL;
    if (type)
        packed->method.type = type;
    packed->handle = handle;
    packed->is_collectible =
        (packed->method.flags & METHOD_DYNAMIC) || description->collectible_modules.count > 0;
    return packed;
}

// The method that its handle has by now, which may be `offered`; NULL when there is no memory.
static struct kept_method *settle(const struct description *description,
                                  struct kept_method *offered)
{
    struct map_entry *entry = map_find(&methods, offered->handle);
    if (entry)
        return entry->pointer;
    offered->method.id = ++last_id;
    for (uint32_t index = 0; index < description->collectible_modules.count; index++) {
        entry =
            map_insert(&description->collectible_modules.items[index]->dependents, offered->handle);
        if (!entry)
            return NULL;
        entry->value = offered->method.id;
    }
    entry = map_insert(&methods, offered->handle);
    if (!entry)
        return NULL;
    entry->pointer = offered;
    return offered;
}

struct error *coreclr_method_find(uintptr_t handle, const struct method **method)
{
    pthread_mutex_lock(&lock);
    const struct map_entry *entry = map_find(&methods, handle);
    *method = entry ? entry->pointer : NULL;
    pthread_mutex_unlock(&lock);
    if (*method)
        return NULL;

    struct arena_room room;
    __attribute__((cleanup(description_deinit))) struct description description = {
        .arena = arena_in(&room)};
    TRY(description_init(&description, handle));
    struct kept_method *offered = pack(&description, handle);
    if (!offered)
        return &error_no_memory;
    pthread_mutex_lock(&lock);
    struct kept_method *settled = settle(&description, offered);
    pthread_mutex_unlock(&lock);
    if (settled != offered)
        memory_free(offered);
    if (!settled)
        return &error_no_memory;
    *method = &settled->method;
    return NULL;
}

void coreclr_methods_recall(struct map *handles)
{
    struct map_entry *end = handles->entries + handles->capacity;
    pthread_mutex_lock(&lock);
    for (struct map_entry *wanted = handles->entries; wanted < end; wanted++) {
        if (wanted->key)
            map_prefetch(&methods, wanted->key);
    }
    for (struct map_entry *wanted = handles->entries; wanted < end; wanted++) {
        const struct map_entry *entry = wanted->key ? map_find(&methods, wanted->key) : NULL;
        if (entry) {
            wanted->pointer = entry->pointer;
            __builtin_prefetch(entry->pointer);
            __builtin_prefetch((struct method *)entry->pointer + 1);
        }
    }
    pthread_mutex_unlock(&lock);
}

static struct error *read_points(const struct kept_method *method, struct kept_points **copy)
{
    struct arena_room room;
    AUTO_ARENA struct arena scratch = arena_in(&room);
    struct sequence_points points;
    TRY(assembly_sequence_points(coreclr_method_assembly(&method->method), method->method.token,
                                 &scratch, &points));
    size_t size = points.count * sizeof(*points.items);
    *copy = memory_allocate(sizeof(**copy) + size);
    if (!*copy)
        return &error_no_memory;
    (*copy)->count = points.count;
    if (size)
        memcpy((*copy)->items, points.items, size);
    return NULL;
}

struct sequence_points coreclr_method_points(const struct method *method)
{
    if (!method->module || method->module->symbols != SYMBOLS_LOADED)
        return (struct sequence_points){0};
    struct kept_points **slot = &kept(method)->points;
    struct kept_points *points = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (points)
        return (struct sequence_points){points->items, points->count};

    struct kept_points *read = NULL;
    struct error *error = read_points(kept(method), &read);
    if (error) {
        agent_note("%s has no source lines: %s", method->display, error->message);
        error_destroy(error);
        return (struct sequence_points){0};
    }
    if (__atomic_compare_exchange_n(slot, &points, read, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        points = read;
    else
        memory_free(read);
    return (struct sequence_points){points->items, points->count};
}

uintptr_t coreclr_method_handle(const struct method *method)
{
    return kept(method)->handle;
}

const struct assembly *coreclr_method_assembly(const struct method *method)
{
    return method->module ? &((const struct coreclr_module *)method->module)->assembly : NULL;
}

bool coreclr_method_is_collectible(const struct method *method)
{
    return kept(method)->is_collectible;
}

// With an `id`, only that method: the handle may have passed to another since.
static struct kept_method *take(uintptr_t handle, uint64_t id)
{
    pthread_mutex_lock(&lock);
    const struct map_entry *entry = map_find(&methods, handle);
    struct kept_method *method = entry ? entry->pointer : NULL;
    if (method && id && method->method.id != id)
        method = NULL;
    if (method)
        map_remove(&methods, handle);
    pthread_mutex_unlock(&lock);
    return method;
}

static void discard(struct kept_method *method)
{
    if (!method)
        return;
    agent_withdraw_method(&method->method);
    memory_free(method->points);
    memory_free(method);
}

void coreclr_forget_method(uintptr_t handle)
{
    discard(take(handle, 0));
}

void coreclr_forget_module(uintptr_t handle)
{
    struct coreclr_module *module = coreclr_module_remove(handle);
    if (!module)
        return;
    agent_withdraw_module(&module->module);
    type_log_forget_module(&module->module);
    // Among the dependents are other modules' generics over this one's types.
    for (size_t slot = 0; slot < module->dependents.capacity; slot++) {
        const struct map_entry *entry = &module->dependents.entries[slot];
        if (entry->key)
            discard(take(entry->key, entry->value));
    }
    coreclr_module_destroy(module);
}
