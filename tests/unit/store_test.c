// The agent and the debugger's view of it, in one process. The tests share the one store, so each
// takes its own seeds, and with them its own addresses.
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jit/agent/agent.h"
#include "jit/agent/chunks.h"
#include "jit/agent/listing.h"
#include "jit/base/memory.h"
#include "jit/record/encoding.h"
#include "plugin/target/process.h"
#include "plugin/target/symbols.h"
#include "plugin/target/verify/verify.h"
#include "tests/unit/random_record.h"
#include "tests/unit/unit.h"

extern struct store_header *jitlens_store;

static uint32_t next_seed = 1;

static uint32_t take_seeds(uint32_t count)
{
    agent_start("Test", "1.2");
    next_seed += count;
    return next_seed - count;
}

static uint64_t address_of(uint32_t seed)
{
    return (uint64_t)seed * RANDOM_RECORD_STRIDE;
}

static void publish_at(uint32_t seed, uint64_t address, bool is_collectible)
{
    AUTO_ARENA struct arena arena = {0};
    struct record record = random_record(&arena, seed, address);
    record.is_collectible = is_collectible;
    agent_publish(&record);
}

static uint32_t publish(uint32_t count, bool is_collectible)
{
    uint32_t first = take_seeds(count);
    for (uint32_t seed = first; seed < first + count; seed++)
        publish_at(seed, address_of(seed), is_collectible);
    return first;
}

static void withdraw(uint32_t seed)
{
    AUTO_ARENA struct arena arena = {0};
    agent_withdraw_method(random_record(&arena, seed, 1).nodes[0].method);
}

static void close_target(struct target **target)
{
    target_destroy(*target);
}
#define AUTO_TARGET __attribute__((cleanup(close_target)))

static struct target *open_store_of(pid_t process)
{
    struct target *target = NULL;
    ASSERT_OK(target_create(process_memory(process), (uintptr_t)jitlens_store, &target));
    ASSERT_OK(target_refresh(target));
    return target;
}

static bool holds(struct target *target, uint32_t seed, uint64_t address, bool is_collectible)
{
    AUTO_ARENA struct arena arena = {0};
    struct record expected = random_record(&arena, seed, address);
    expected.is_collectible = is_collectible;
    const struct record *actual = target_record_at(target, address + expected.code_size - 1);
    return actual && !target_code_at(target, address + expected.code_size) &&
           strcmp(record_describe(&arena, actual), record_describe(&arena, &expected)) == 0;
}

static void assert_sound(struct target *target)
{
    struct verified verified;
    ASSERT_OK(target_verify(target, &verified));
    const struct store_counts *counts = &target_status(target)->counts;
    CU_ASSERT_EQUAL(verified.records, counts->published - counts->withdrawn);
}

// These come first, while the store is small enough to read at every instruction.

// Reads it at every 7th instruction.
TEST(the_store_is_whole_wherever_an_append_stops)
{
    publish(1, true);
    uint32_t seed = take_seeds(1);
    AUTO_ARENA struct arena arena = {0};
    struct record record = random_record(&arena, seed, address_of(seed));
    record.span_count = record.decision_count = 0;
    record.node_count = record.is_collectible = 1;
    pid_t child = fork();
    if (!child) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        raise(SIGSTOP);
        agent_publish(&record);
        agent_withdraw_method(record.nodes[0].method);
        _exit(0);
    }
    uint32_t changes = 0;
    bool was_present = false;
    uint32_t step = 0;
    for (int status; waitpid(child, &status, 0) == child && WIFSTOPPED(status); step++) {
        if (step % 7 == 0) {
            AUTO_TARGET struct target *target = open_store_of(child);
            CU_ASSERT_PTR_NULL(target_status(target)->damage);
            bool is_present = target_record_at(target, record.code_start);
            CU_ASSERT_EQUAL(target_status(target)->record_count, 1U + is_present);
            changes += is_present != was_present;
            was_present = is_present;
        }
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
    }
    CU_ASSERT_EQUAL(changes, 2);
}

TEST(a_failed_allocation_loses_one_record_and_is_counted)
{
    take_seeds(0);
    uint64_t lost_before = jitlens_store->counts.lost;
    for (uint32_t ordinal = 1; ordinal <= 80; ordinal++) {
        uint32_t seed = take_seeds(1);
        AUTO_ARENA struct arena arena = {0};
        struct record record = random_record(&arena, seed, address_of(seed));
        record.is_collectible = ordinal % 2;
        uint64_t lost = jitlens_store->counts.lost;
        memory_fail_at((ordinal + 1) / 2);
        agent_publish(&record);
        memory_fail_at(0);
        AUTO_TARGET struct target *target = open_store_of(getpid());
        CU_ASSERT_EQUAL(holds(target, seed, address_of(seed), record.is_collectible),
                        jitlens_store->counts.lost == lost);
    }
    AUTO_TARGET struct target *target = open_store_of(getpid());
    CU_ASSERT(target_status(target)->counts.lost > lost_before + 20);
    CU_ASSERT_STRING_EQUAL(target_status(target)->first_loss, "out of memory");
    assert_sound(target);
}

TEST(a_record_with_a_bad_index_is_refused)
{
    uint32_t seed = take_seeds(1);
    AUTO_ARENA struct arena arena = {0};
    struct record record = random_record(&arena, seed, address_of(seed));
    record.decisions = &(struct decision){.site.node = record.node_count, .reason = ""};
    record.decision_count = 1;
    struct store_counts before = jitlens_store->counts;
    agent_publish(&record);
    CU_ASSERT_EQUAL(jitlens_store->counts.lost, before.lost + 1);
    CU_ASSERT_EQUAL(jitlens_store->counts.published, before.published);
}

TEST(inlining_past_the_limit_is_refused_with_the_limit)
{
    struct method method = {1, .name = "", .type = "", .display = "", .parameters = ""};
    static struct inline_node nodes[INLINE_DEPTH_LIMIT + 2];
    for (uint32_t index = 0; index < COUNT_OF(nodes); index++)
        nodes[index] = (struct inline_node){&method, {index ? index - 1 : NO_NODE}};
    struct record record = {1, 1, .nodes = nodes, .node_count = COUNT_OF(nodes) - 1};
    ASSERT_OK(record_check(&record));
    record.node_count++;
    struct error *error = record_check(&record);
    CU_ASSERT(error && strstr(error->message, "more than 1000 deep"));
    error_destroy(error);
}

TEST(control_characters_reach_no_reader)
{
    uint64_t address = address_of(take_seeds(1));
    struct method method = {UINT32_MAX, .name = "a\033[2Jb\xc2\x9b", .type = "", .parameters = ""};
    method.display = method.name;
    struct inline_node root = {&method, {NO_NODE}};
    agent_publish(&(struct record){address, 1, .nodes = &root, .node_count = 1});
    agent_note("one\nline");
    agent_note("one\nline");
    AUTO_TARGET struct target *target = open_store_of(getpid());
    CU_ASSERT_STRING_EQUAL(target_code_at(target, address)->root->display, "a?[2Jb??");
    CU_ASSERT_EQUAL(target_status(target)->note_count, 1);
    CU_ASSERT_STRING_EQUAL(target_status(target)->notes[0], "one?line");
}

TEST(the_verifier_notices_a_changed_byte_in_each_section)
{
    publish(20, false);
    struct listing *listing = (struct listing *)(uintptr_t)jitlens_store->first_chunk;
    while (!object_contents(&listing->object).sections[SECTION_RANGES].size)
        listing = (struct listing *)(uintptr_t)listing->entry.next;
    struct contents contents = object_contents(&listing->object);
    // In the first of each: an address, the line base, a start, a size, an address and a
    // definition.
    static const struct {
        enum section section;
        size_t offset;
    } places[] = {{SECTION_INFO, 17},   {SECTION_LINES, 13},   {SECTION_RANGES, 1},
                  {SECTION_FRAMES, 40}, {SECTION_SYMBOLS, 32}, {SECTION_RECORDS, 20}};
    for (size_t index = 0; index < COUNT_OF(places); index++) {
        uint8_t *byte =
            (uint8_t *)contents.sections[places[index].section].data + places[index].offset;
        *byte ^= 0x10;
        AUTO_TARGET struct target *target = open_store_of(getpid());
        ASSERT_ERROR(target_verify(target, &(struct verified){0}), "");
        *byte ^= 0x10;
    }
}

TEST(records_come_back_as_they_were_published_and_libdwarf_agrees)
{
    take_seeds(0);
    AUTO_TARGET struct target *target = open_store_of(getpid());
    uint32_t first = publish(CHUNK_RECORD_LIMIT + 100, false);
    ASSERT_OK(target_refresh(target));
    for (uint32_t seed = first; seed < next_seed; seed++)
        CU_ASSERT(holds(target, seed, address_of(seed), false));
    assert_sound(target);

    uint64_t generation = target_status(target)->generation;
    ASSERT_OK(target_refresh(target));
    CU_ASSERT_EQUAL(target_status(target)->generation, generation);
}

TEST(records_stay_in_place_while_their_chunk_grows_moves_and_is_sealed)
{
    uint32_t first = publish(1, false);
    AUTO_TARGET struct target *target = open_store_of(getpid());
    const struct record *record = target_record_at(target, address_of(first));
    for (uint32_t added = 0; added < CHUNK_RECORD_LIMIT; added += 100) {
        uint32_t seed = publish(100, false);
        ASSERT_OK(target_refresh(target));
        CU_ASSERT(holds(target, seed, address_of(seed), false));
        CU_ASSERT(target_code_at(target, address_of(seed))->arrival >
                  target_code_at(target, address_of(seed - 1))->arrival);
    }
    CU_ASSERT_EQUAL(target_status(target)->epoch, 0);
    CU_ASSERT_PTR_EQUAL(target_record_at(target, address_of(first)), record);
    CU_ASSERT(holds(target, first, address_of(first), false));
}

TEST(the_index_finds_all_code_that_names_a_method)
{
    publish(100, false);
    AUTO_TARGET struct target *target = open_store_of(getpid());
    AUTO_ARENA struct arena arena = {0};
    struct method_list methods;
    ASSERT_OK(target_methods(target, &methods));
    const struct method *method = NULL;
    for (uint32_t index = 0; index < methods.count; index++) {
        CU_ASSERT(!method || methods.items[index]->id != 3);
        method = methods.items[index]->id == 3 ? methods.items[index] : method;
    }
    CU_ASSERT_PTR_NOT_NULL_FATAL(method);

    struct code_list all;
    struct code_list found;
    ASSERT_OK(target_codes(target, &all));
    ASSERT_OK(target_codes_naming(target, (struct method_list){&method, 1}, &arena, &found));
    uint32_t count = 0;
    for (uint32_t index = 0; index < all.count; index++) {
        if (strstr(record_describe(&arena, target_record(target, all.items[index])), " [3 "))
            CU_ASSERT(count < found.count && found.items[count++] == all.items[index]);
    }
    CU_ASSERT(count > 0 && count == found.count);
}

static uint32_t count_missing(struct target *target)
{
    uint64_t id;
    struct bytes object;
    uint32_t count = 0;
    for (ASSERT_OK(symbols_next_missing(target, &id, &object)); id;
         ASSERT_OK(symbols_next_missing(target, &id, &object))) {
        struct contents contents = object_contents((const struct object *)object.data);
        count += contents.sections[SECTION_SYMBOLS].size / sizeof(Elf64_Sym) - 1;
    }
    return count;
}

TEST(the_plugin_supplies_each_method_once_until_gdb_has_its_chunk)
{
    publish(1, false);
    AUTO_TARGET struct target *target = open_store_of(getpid());
    CU_ASSERT_EQUAL(symbols_next_stale(target, (struct held_objects){0}), 0);
    CU_ASSERT_EQUAL(count_missing(target), target_status(target)->record_count);
    publish(3, false);
    ASSERT_OK(target_refresh(target));
    CU_ASSERT_EQUAL(symbols_next_stale(target, (struct held_objects){0}), 0);
    CU_ASSERT_EQUAL(count_missing(target), 3);

    struct held_objects held = {&((struct store_chunk *)jitlens_store->first_chunk)->object, 1};
    CU_ASSERT(symbols_next_stale(target, held) && symbols_next_stale(target, held));
    CU_ASSERT_EQUAL(symbols_next_stale(target, held), 0);
    CU_ASSERT_EQUAL(count_missing(target), 0);
}

TEST(withdrawn_code_leaves_no_name_and_no_memory_behind)
{
    enum {
        SLOTS = 50,
        ROUNDS = 6 * CHUNK_RECORD_LIMIT,
        KEPT_EVERY = 97
    };
    uint32_t first = take_seeds(ROUNDS);
    uint64_t memory = jitlens_store->counts.memory;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (round >= SLOTS && (round - SLOTS) % KEPT_EVERY)
            withdraw(first + round - SLOTS);
        uint32_t slot = round % KEPT_EVERY ? round % SLOTS : SLOTS + round / KEPT_EVERY;
        publish_at(first + round, address_of(first + slot), true);
    }
    AUTO_TARGET struct target *target = open_store_of(getpid());
    for (uint32_t round = ROUNDS - SLOTS; round < ROUNDS; round++) {
        if (round % KEPT_EVERY)
            CU_ASSERT(holds(target, first + round, address_of(first + round % SLOTS), true));
    }
    for (uint32_t round = 0; round < ROUNDS; round += KEPT_EVERY)
        CU_ASSERT(
            holds(target, first + round, address_of(first + SLOTS + round / KEPT_EVERY), true));
    CU_ASSERT(jitlens_store->counts.memory < memory + 2 * CHUNK_RECORD_LIMIT * 4096);
    assert_sound(target);
}

TEST(unloading_a_module_withdraws_its_collectible_code_alone)
{
    uint32_t permanent = publish(20, false);
    uint32_t first = publish(20, true);
    agent_withdraw_module(&(struct module){.id = 1});
    AUTO_TARGET struct target *target = open_store_of(getpid());
    AUTO_ARENA struct arena arena = {0};
    for (uint32_t seed = permanent; seed < next_seed; seed++) {
        const struct module *module = random_record(&arena, seed, 1).nodes[0].method->module;
        bool is_gone = seed >= first && module && module->id == 1;
        CU_ASSERT_EQUAL(!target_code_at(target, address_of(seed)), is_gone);
    }
}

enum {
    THREAD_COUNT = 32,
    RECORDS_A_THREAD = 20
};

static void *publish_on_thread(void *first)
{
    for (uint32_t seed = (uintptr_t)first; seed < (uintptr_t)first + RECORDS_A_THREAD; seed++)
        publish_at(seed, address_of(seed), seed % 2);
    return NULL;
}

static bool child_can_use_the_agent(void)
{
    pid_t child = fork();
    if (!child) {
        alarm(100);

        agent_note("in the child");
        agent_withdraw_method(&(struct method){.id = 1});
        _exit(0);
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

TEST(threads_publish_at_once_and_a_fork_among_them_does_not_hang)
{
    uint32_t first = take_seeds(THREAD_COUNT * RECORDS_A_THREAD);
    pthread_t threads[THREAD_COUNT];
    for (uintptr_t index = 0; index < THREAD_COUNT; index++) {
        pthread_create(&threads[index], NULL, publish_on_thread,
                       (void *)(first + index * RECORDS_A_THREAD));
        CU_ASSERT(index % 4 || child_can_use_the_agent());
    }
    for (size_t index = 0; index < THREAD_COUNT; index++)
        pthread_join(threads[index], NULL);
    AUTO_TARGET struct target *target = open_store_of(getpid());
    for (uint32_t seed = first; seed < next_seed; seed++)
        CU_ASSERT(holds(target, seed, address_of(seed), seed % 2));
}
