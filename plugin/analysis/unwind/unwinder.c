#include "plugin/analysis/unwind/unwinder.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jit/base/map.h"
#include "jit/base/memory.h"
#include "plugin/analysis/unwind/native_library.h"
#include "plugin/target/process.h"

enum {
    REFRESHES_PER_CLEARING = 200,
};

// What is known of one address outside the records.
struct site {
    enum {
        SITE_UNKNOWN,
        SITE_ROW,
        SITE_STUB,
        SITE_SIGNAL_RETURN
    } kind;
    struct code_name name;
    union {
        struct frame_row row;
        struct stub stub;
    };
};

static const struct code_name signal_handler = {"[signal handler]"};

struct open_file {
    const char *path;
    struct native_library *library; // NULL when it is not ELF, such as a ReadyToRun image
};

struct unwinder {
    pid_t process;
    struct target *target;
    struct target_memory memory;
    struct arena arena;
    ARRAY(struct open_file) files;
    struct arena mapping_arena;
    struct mapping_list mappings;
    bool mappings_are_fresh;
    struct arena site_arena;
    struct map sites;
    uint32_t refresh_count;
};

void unwinder_destroy(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    for (uint32_t index = 0; index < unwinder->files.count; index++)
        native_library_close(unwinder->files.items[index].library);
    map_deinit(&unwinder->sites);
    arena_deinit(&unwinder->site_arena);
    arena_deinit(&unwinder->mapping_arena);
    arena_deinit(&unwinder->arena);
    memory_free(unwinder);
}

static bool overlaps_code(const struct mapping_list *list, const struct mapping *mapping)
{
    for (const struct mapping *other = list->items; other < list->items + list->count; other++) {
        if (other->is_executable && other->start < mapping->end && mapping->start < other->end)
            return true;
    }
    return false;
}

// A stack may be older than the unloading of a library in it, as of .NET's host at the end.
static void keep_unloaded(const struct mapping_list *old, struct arena *arena,
                          struct mapping_list *list)
{
    struct mapping *all = ARENA_NEW(arena, struct mapping, (size_t)list->count + old->count);
    if (!all)
        return;
    list->items = memcpy(all, list->items, list->count * sizeof(*all));
    for (uint32_t index = 0; index < old->count; index++) {
        struct mapping mapping = old->items[index];
        if (!mapping.is_executable || !strstr(mapping.path, ".so") || overlaps_code(list, &mapping))
            continue;
        mapping.path = arena_copy_string(arena, mapping.path);
        if (mapping.path)
            all[list->count++] = mapping;
    }
}

// Keeps the old list when the process has ended.
static bool read_mappings(struct unwinder *unwinder)
{
    struct arena arena = {0};
    struct mapping_list mappings = {0};
    struct error *error = process_mappings(unwinder->process, &arena, &mappings);
    bool is_read = !error && mappings.count > 0;
    error_destroy(error);
    if (is_read)
        keep_unloaded(&unwinder->mappings, &arena, &mappings);
    arena_deinit(is_read ? &unwinder->mapping_arena : &arena);
    if (is_read) {
        unwinder->mapping_arena = arena;
        unwinder->mappings = mappings;
    }
    unwinder->mappings_are_fresh = true;
    return is_read;
}

struct error *unwinder_create(pid_t process, struct target *target, struct unwinder **unwinder)
{
    *unwinder = memory_allocate(sizeof(**unwinder));
    if (!*unwinder)
        return &error_no_memory;
    **unwinder =
        (struct unwinder){.process = process, .target = target, .memory = process_memory(process)};
    read_mappings(*unwinder);
    (*unwinder)->mappings_are_fresh = false;
    return NULL;
}

void unwinder_refresh(struct unwinder *unwinder)
{
    unwinder->mappings_are_fresh = false;
    if (++unwinder->refresh_count % REFRESHES_PER_CLEARING == 0 && read_mappings(unwinder)) {
        map_deinit(&unwinder->sites);
        unwinder->sites = (struct map){0};
        arena_reset(&unwinder->site_arena);
    }
}

static const struct mapping *find_mapping(struct unwinder *unwinder, uint64_t pc)
{
    do {
        for (uint32_t index = 0; index < unwinder->mappings.count; index++) {
            const struct mapping *mapping = &unwinder->mappings.items[index];
            if (mapping->is_executable && pc >= mapping->start && pc < mapping->end)
                return mapping;
        }
    } while (!unwinder->mappings_are_fresh && read_mappings(unwinder));
    return NULL;
}

// The kernel's library has no file, so it is copied to one.
static int open_vdso(struct unwinder *unwinder, const struct mapping *mapping)
{
    size_t size = mapping->end - mapping->start;
    AUTO_FREE void *image = memory_allocate(size);
    if (!image || !unwinder->memory.read(unwinder->memory.context, mapping->start, image, size))
        return -1;
    int descriptor = memfd_create("vdso", MFD_CLOEXEC);
    if (descriptor >= 0 && write(descriptor, image, size) != (ssize_t)size) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

static const struct open_file *open_mapped_file(struct unwinder *unwinder,
                                                const struct mapping *mapping)
{
    for (uint32_t index = 0; index < unwinder->files.count; index++) {
        if (strcmp(unwinder->files.items[index].path, mapping->path) == 0)
            return &unwinder->files.items[index];
    }
    const char *path = arena_copy_string(&unwinder->arena, mapping->path);
    struct open_file *file = path ? ARRAY_PUSH(&unwinder->arena, &unwinder->files) : NULL;
    if (!file)
        return NULL;
    int descriptor = -1;
    if (strcmp(path, "[vdso]") == 0)
        descriptor = open_vdso(unwinder, mapping);
    else if (path[0] == '/')
        descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    *file = (struct open_file){path, descriptor < 0 ? NULL : native_library_open(descriptor)};
    if (descriptor >= 0)
        close(descriptor);
    return file;
}

static void describe_site(struct unwinder *unwinder, const struct machine_frame *frame,
                          struct site *site)
{
    uint64_t pc = frame->registers[DWARF_RIP];
    const struct mapping *mapping = find_mapping(unwinder, pc);
    const struct open_file *file = mapping ? open_mapped_file(unwinder, mapping) : NULL;
    struct native_library *library = file ? file->library : NULL;
    if (!mapping)
        return;
    if (stub_returns_from_signal(unwinder->memory, pc)) {
        *site = (struct site){SITE_SIGNAL_RETURN, signal_handler};
    } else if ((library || frame->is_interrupted) &&
               stub_find(unwinder->memory, pc, library != NULL, &site->stub)) {
        site->kind = SITE_STUB;
        site->name.function = site->stub.name;
    } else if (library) {
        uint64_t address =
            native_library_address(library, pc - mapping->start + mapping->file_offset) -
            !frame->is_interrupted;
        site->name =
            (struct code_name){native_library_function(library, address), basename(file->path)};
        if (native_library_row(library, address, &site->row))
            site->kind = SITE_ROW;
        else if (frame->is_interrupted && stub_find(unwinder->memory, pc, false, &site->stub))
            site->kind = SITE_STUB; // a procedure linkage table
        if (site->kind == SITE_ROW && site->row.is_signal_frame)
            site->name = signal_handler;
    }
}

static const struct site *find_site(struct unwinder *unwinder, const struct machine_frame *frame)
{
    uint64_t key = frame->registers[DWARF_RIP] << 1 | frame->is_interrupted;
    const struct map_entry *known = key ? map_find(&unwinder->sites, key) : NULL;
    if (known)
        return known->pointer;
    struct site *site = key ? ARENA_NEW(&unwinder->site_arena, struct site, 1) : NULL;
    struct map_entry *entry = site ? map_insert(&unwinder->sites, key) : NULL;
    if (!entry)
        return NULL;
    entry->pointer = site;
    describe_site(unwinder, frame, site);
    if (site->kind == SITE_UNKNOWN && !site->name.library) // its mapping may be newer than our list
        map_remove(&unwinder->sites, key);
    return site;
}

static bool read_stack(const struct stack_copy *stack, uint64_t address, void *buffer, size_t size)
{
    struct reader reader = reader_at(stack->bytes, address - stack->address);
    struct bytes bytes = reader_bytes(&reader, size);
    if (bytes.data)
        memcpy(buffer, bytes.data, size);
    return bytes.data != NULL;
}

static bool evaluate(const struct stack_copy *stack, const uint64_t *bases,
                     struct register_rule rule, uint64_t *value)
{
    if (rule.kind == RULE_UNCHANGED || rule.kind == RULE_UNDEFINED)
        return true;
    *value = bases[rule.base] + (uint64_t)(int64_t)rule.offset;
    if (rule.kind == RULE_STORED && !read_stack(stack, *value, value, sizeof(*value)))
        return false;
    *value += rule.addend;
    return true;
}

// An epilogue's rules still name the slots that it has popped. A copy that starts at rsp lacks
// them.
static bool is_popped(const struct stack_copy *stack, const uint64_t *bases,
                      struct register_rule rule)
{
    return rule.kind == RULE_STORED && stack->address == bases[DWARF_RSP] &&
           stack->address - 1 - (bases[rule.base] + (uint64_t)(int64_t)rule.offset) < RED_ZONE_SIZE;
}

static enum unwind_result apply_row(const struct stack_copy *stack, const struct frame_row *row,
                                    struct machine_frame *frame)
{
    if (row->registers[DWARF_RIP].kind == RULE_UNDEFINED)
        return UNWIND_THREAD_START;
    uint64_t bases[BASE_CFA + 1] = {0};
    memcpy(bases, frame->registers, sizeof(frame->registers));
    if (!evaluate(stack, bases, row->cfa, &bases[BASE_CFA]) || bases[BASE_CFA] <= bases[DWARF_RSP])
        return UNWIND_LOST;
    frame->registers[DWARF_RSP] = bases[BASE_CFA];
    frame->is_interrupted = row->is_signal_frame;
    for (size_t index = 0; index < DWARF_REGISTER_COUNT; index++) {
        if (!is_popped(stack, bases, row->registers[index]) &&
            !evaluate(stack, bases, row->registers[index], &frame->registers[index]))
            return UNWIND_LOST;
    }
    return UNWIND_CALLER;
}

static enum unwind_result leave_signal_frame(const struct stack_copy *stack,
                                             struct machine_frame *frame)
{
    gregset_t saved;
    uint64_t context = frame->registers[DWARF_RSP];
    if (!read_stack(stack, context + offsetof(ucontext_t, uc_mcontext.gregs), saved, sizeof(saved)))
        return UNWIND_LOST;
    registers_from_signal_context(frame->registers, saved);
    frame->is_interrupted = true;
    return UNWIND_CALLER;
}

struct sampled_memory {
    const struct stack_copy *stack;
    struct target_memory process;
};

static bool read_sampled(void *context, uint64_t address, void *buffer, size_t size)
{
    const struct sampled_memory *memory = context;
    return read_stack(memory->stack, address, buffer, size) ||
           memory->process.read(memory->process.context, address, buffer, size);
}

enum unwind_result unwinder_step(struct unwinder *unwinder, const struct stack_copy *stack,
                                 struct machine_frame *frame, struct code_name *name)
{
    *name = (struct code_name){0};
    uint64_t address = frame->registers[DWARF_RIP] - !frame->is_interrupted;
    const struct record *record = target_record_at(unwinder->target, address);
    struct frame_row row;
    if (record && frame_row_from_record(record, (uint32_t)(address - record->code_start), &row))
        return apply_row(stack, &row, frame);

    const struct site *site = find_site(unwinder, frame);
    if (!site)
        return UNWIND_LOST;
    *name = site->name;
    struct target_memory memory = {.read = read_sampled,
                                   .context = &(struct sampled_memory){stack, unwinder->memory}};
    switch (site->kind) {
    case SITE_ROW:
        return apply_row(stack, &site->row, frame);
    case SITE_SIGNAL_RETURN:
        return leave_signal_frame(stack, frame);
    case SITE_STUB:
        return stub_unwind(memory, stack->hijack, &site->stub, frame) ? UNWIND_CALLER : UNWIND_LOST;
    default:
        return UNWIND_LOST;
    }
}
