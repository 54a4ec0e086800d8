#include "jit/mono/known.h"

#include <pthread.h>

#include "jit/agent/agent.h"
#include "jit/base/map.h"
#include "jit/base/memory.h"
#include "jit/mono/naming.h"
#include "jit/values/type_log.h"

// Never held across a call into Mono or the agent, so two threads may describe one thing.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map images;
static struct map methods;
static unsigned user_count;
static _Atomic uint64_t generation;
static struct known_method *retired; // forgotten, and perhaps still in another thread's use

uint64_t known_new_id(void)
{
    static uint64_t last_id;
    return __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
}

// What `handle` stands for by now, which may be `offered`; NULL if that is nothing.
static void *settle(struct map *map, const void *handle, void *offered)
{
    pthread_mutex_lock(&lock);
    struct map_entry *entry =
        offered ? map_insert(map, (uintptr_t)handle) : map_find(map, (uintptr_t)handle);
    if (entry && !entry->pointer)
        entry->pointer = offered;
    void *settled = entry ? entry->pointer : NULL;
    pthread_mutex_unlock(&lock);
    return settled;
}

static void *take(struct map *map, const void *handle)
{
    pthread_mutex_lock(&lock);
    const struct map_entry *entry = map_find(map, (uintptr_t)handle);
    void *taken = entry ? entry->pointer : NULL;
    map_remove(map, (uintptr_t)handle);
    pthread_mutex_unlock(&lock);
    return taken;
}

struct error *known_image(MonoImage *handle, const struct image **image)
{
    *image = settle(&images, handle, NULL);
    if (*image)
        return NULL;
    struct image *opened = NULL;
    TRY(image_open(handle, &opened));
    *image = settle(&images, handle, opened);
    if (*image != opened)
        image_destroy(opened);
    return *image ? NULL : &error_no_memory;
}

struct error *known_method(MonoMethod *handle, const struct known_method **method)
{
    *method = settle(&methods, handle, NULL);
    if (*method)
        return NULL;
    struct arena_room room;
    AUTO_ARENA struct arena arena = arena_in(&room);
    struct known_method described = {.method.id = known_new_id()};
    TRY(naming_describe(handle, &arena, &described));
    struct known_method *offered = method_clone(&described.method, sizeof(*offered));
    if (!offered)
        return &error_no_memory;
    offered->handle = handle;
    offered->image = described.image;
    offered->is_generated = described.is_generated;
    *method = settle(&methods, handle, offered);
    if (*method != offered)
        memory_free(offered);
    return *method ? NULL : &error_no_memory;
}

bool known_enter(void)
{
    pthread_mutex_lock(&lock);
    user_count++;
    pthread_mutex_unlock(&lock);
    return true;
}

void known_leave(const bool *entered)
{
    (void)entered;
    pthread_mutex_lock(&lock);
    user_count--;
    while (user_count == 0 && retired) {
        struct known_method *method = retired;
        retired = method->next_retired;
        memory_free(method);
    }
    pthread_mutex_unlock(&lock);
}

void known_forget_method(MonoMethod *handle)
{
    struct known_method *method = take(&methods, handle);
    if (method)
        agent_withdraw_method(&method->method);
    memory_free(method);
}

// Mono does not say which instantiations and wrappers go with an image, so all of them do.
static void retire_dependents(const struct image *image)
{
    pthread_mutex_lock(&lock);
    for (size_t slot = 0; slot < methods.capacity;) {
        struct known_method *method = methods.entries[slot].pointer;
        if (!methods.entries[slot].key || !(method->is_generated || method->image == image)) {
            slot++;
            continue;
        }
        method->next_retired = retired;
        retired = method;
        map_remove(&methods, methods.entries[slot].key); // may move another entry into this slot
    }
    pthread_mutex_unlock(&lock);
}

uint64_t known_generation(void)
{
    return generation;
}

void known_forget_image(MonoImage *handle)
{
    USING_KNOWN;
    generation++;
    struct image *image = take(&images, handle);
    if (!image)
        return;
    retire_dependents(image);
    type_log_forget_module(&image->module);
    image_destroy(image);
}
