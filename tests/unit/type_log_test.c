// The library's log, read back as a debugger reads it.
#include "jit/values/type_log.h"

#include "jit/agent/agent.h"
#include "jit/base/memory.h"
#include "plugin/values/type_table.h"
#include "tests/unit/unit.h"

extern struct store_header *jitlens_store;

enum {
    OBJECT = 0x1000,
    VALUE_TYPE = 0x1010,
    PLUGIN_CLASS = 0x1020,
    PLUGIN_ARRAY = 0x1030,
    LIST_OF_ARRAYS = 0x1040,
    LIST_OF_OBJECTS = 0x1050,
    LATE_STRUCT = 0x1060,
    FIRST_SPARE = 0x2000,
    LAST_HANDLE = 0xffff,
};

static const struct module core = {9001, "core", "/core.dll"};
static const struct module plugin = {9002, "plugin", "/plugin.dll"};

static bool read_own_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    (void)context;
    return address > LAST_HANDLE && memcpy(buffer, (const void *)address, size);
}

static void add(const struct module *module, uint64_t handle, const char *definition,
                uint64_t parent, uint64_t argument)
{
    AUTO_ARENA struct arena arena = {0};
    struct type_entry entry = {handle,
                               .definition = definition,
                               .parent = parent,
                               .arguments = &argument,
                               .argument_count = argument != 0,
                               .size = 8};
    if (module)
        entry.module = type_module_of(module, &(struct pe_image){0});
    type_log_add(&(struct type_source){.arena = &arena}, &entry);
}

static void open_table(struct type_table *table)
{
    static bool has_started;
    agent_start("Toy", "1");
    if (!has_started)
        type_log_start(&(struct object_layout){0});
    has_started = true;
    add(&core, OBJECT, "System.Object", 0, 0);
    add(&core, VALUE_TYPE, "System.ValueType", OBJECT, 0);
    type_table_init(table, (struct target_memory){read_own_memory}, (uintptr_t)jitlens_store);
}

static const char *name_of(struct type_table *table, uint64_t handle)
{
    ASSERT_OK(type_table_refresh(table));
    const struct type *type = type_table_type(table, handle);
    return type->is_vague ? "vague" : type->value.name;
}

TEST(a_type_gets_its_name_once_its_arguments_are_logged_too)
{
    __attribute__((cleanup(type_table_deinit))) struct type_table table;
    open_table(&table);
    add(&core, FIRST_SPARE - 1, "Shop.Box`1.Item", OBJECT, LATE_STRUCT);
    CU_ASSERT_STRING_EQUAL(name_of(&table, FIRST_SPARE - 1), "vague");
    add(&core, LATE_STRUCT, "System.Int32", VALUE_TYPE, 0);
    CU_ASSERT_STRING_EQUAL(name_of(&table, FIRST_SPARE - 1), "Shop.Box<int>.Item");
}

TEST(unloading_drops_every_type_that_mentions_the_module_and_the_log_stays_bounded)
{
    __attribute__((cleanup(type_table_deinit))) struct type_table table;
    open_table(&table);
    add(&core, LIST_OF_OBJECTS, "List`1", OBJECT, OBJECT);
    ASSERT_OK(type_table_refresh(&table));
    uint64_t size = table.header.size;
    for (int round = 0; round < 50; round++) {
        add(&core, LIST_OF_ARRAYS, "List`1", OBJECT, PLUGIN_ARRAY);
        add(NULL, PLUGIN_ARRAY, "", 0, PLUGIN_CLASS);
        add(&plugin, PLUGIN_CLASS, round % 2 ? "Odd" : "Even", OBJECT, 0);
        CU_ASSERT_STRING_EQUAL(name_of(&table, LIST_OF_ARRAYS),
                               round % 2 ? "List<Odd[]>" : "List<Even[]>");
        type_log_forget_module(&plugin);
    }
    CU_ASSERT_STRING_EQUAL(name_of(&table, LIST_OF_ARRAYS), "vague");
    CU_ASSERT_STRING_EQUAL(name_of(&table, LIST_OF_OBJECTS), "List<object>");
    CU_ASSERT_EQUAL(table.header.size, size);
}

TEST(a_failed_allocation_loses_one_type_at_most_while_the_log_grows)
{
    __attribute__((cleanup(type_table_deinit))) struct type_table table;
    open_table(&table);
    unsigned lost = 0;
    for (uint64_t handle = FIRST_SPARE; handle < FIRST_SPARE + 6000; handle++) {
        memory_fail_at(handle % 2);
        add(&core, handle, "Shop.Warehouse.Shelves.Bin", OBJECT, 0);
        memory_fail_at(0);
        const char *name = name_of(&table, handle);
        lost += strcmp(name, "vague") == 0;
        CU_ASSERT(strcmp(name, "Shop.Warehouse.Shelves.Bin") == 0 || handle % 2);
    }
    CU_ASSERT(lost > 0 && lost < 10);
}
