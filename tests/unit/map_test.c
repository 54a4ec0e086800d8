#include "jit/base/map.h"
#include "tests/unit/unit.h"

TEST(removing_keys_leaves_the_others_reachable)
{
    AUTO_MAP struct map map = {0};
    for (uint64_t key = 1; key <= 1000; key++)
        map_insert(&map, key * 4096)->value = key;
    for (uint64_t key = 1; key <= 1000; key += 2)
        map_remove(&map, key * 4096);
    for (uint64_t key = 1; key <= 1000; key++) {
        struct map_entry *entry = map_find(&map, key * 4096);
        CU_ASSERT_EQUAL(entry ? entry->value : 0, key % 2 ? 0 : key);
    }
}
