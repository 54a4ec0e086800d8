#include "jit/agent/patterns.h"
#include "jit/record/pattern.h"
#include "tests/unit/unit.h"

static const struct method total = {.name = "Total",
                                    .type = "Shop.Price",
                                    .display = "Shop.Price.Total",
                                    .parameters = "(int, List<string>)"};
static const struct method getter = {
    .name = "get_Zip", .type = "Shop.Order", .display = "Shop.Order.get_Zip", .parameters = "()"};
static const struct method generic = {.name = "Add",
                                      .type = "Shop.Map`2",
                                      .display = "Shop.Map<int, System.Uri>.Add<long>",
                                      .parameters = "(int[])"};
static const struct method constructor = {
    .name = ".ctor", .type = "Shop.Order", .display = "Shop.Order..ctor", .parameters = "(bool)"};
static const struct method lambda = {
    .name = "<Sum>b__0", .type = "Feed.<>c", .display = "Feed.Sum.lambda#1", .parameters = "(int)"};

TEST(any_tail_of_a_name_matches_but_no_part_of_a_word)
{
    CU_ASSERT(pattern_matches("Total", &total));
    CU_ASSERT(pattern_matches("Price.Total", &total));
    CU_ASSERT(pattern_matches("Shop.Price.Total", &total));
    CU_ASSERT(pattern_matches("Shop.Price::Total", &total));
    CU_ASSERT(pattern_matches("Price:Total", &total));
    CU_ASSERT_FALSE(pattern_matches("otal", &total));
    CU_ASSERT_FALSE(pattern_matches("Price", &total));
    CU_ASSERT_FALSE(pattern_matches("Shop.Total", &total));
    CU_ASSERT_FALSE(pattern_matches("total", &total));
    CU_ASSERT_FALSE(pattern_matches("", &total));
}

TEST(a_parameter_list_picks_an_overload_however_it_is_spaced)
{
    CU_ASSERT(pattern_matches("Total(int,List<string>)", &total));
    CU_ASSERT(pattern_matches("Total ( int, * ) ", &total));
    CU_ASSERT(pattern_matches("Add(int[])", &generic));
    CU_ASSERT(pattern_matches("Order..ctor(bool)", &constructor));
    CU_ASSERT_FALSE(pattern_matches("Total(int)", &total));
    CU_ASSERT_FALSE(pattern_matches("Total()", &total));
    CU_ASSERT_FALSE(pattern_matches("Total(", &total));
}

TEST(a_property_names_its_accessors)
{
    CU_ASSERT(pattern_matches("Zip", &getter));
    CU_ASSERT(pattern_matches("Order.Zip", &getter));
    CU_ASSERT(pattern_matches("get_Zip", &getter));
    CU_ASSERT_FALSE(pattern_matches("set_Zip", &getter));
}

TEST(generic_arguments_may_be_left_out_but_not_be_wrong)
{
    CU_ASSERT(pattern_matches("Map.Add", &generic));
    CU_ASSERT(pattern_matches("Map<int,System.Uri>.Add<long>", &generic));
    CU_ASSERT(pattern_matches("Map<int, System.Uri>.Add", &generic));
    CU_ASSERT(pattern_matches("Map.Add<long>", &generic));
    CU_ASSERT(pattern_matches("Map`2.Add", &generic));
    CU_ASSERT_FALSE(pattern_matches("Map<long, System.Uri>.Add<long>", &generic));
    CU_ASSERT_FALSE(pattern_matches("Uri>.Add<long>", &generic));
}

TEST(globs_and_names_from_metadata_match)
{
    CU_ASSERT(pattern_matches("Price.*", &total));
    CU_ASSERT(pattern_matches("T?t*l", &total));
    CU_ASSERT(pattern_matches("*", &lambda));
    CU_ASSERT(pattern_matches("Sum.lambda#1", &lambda));
    CU_ASSERT(pattern_matches("Feed+<>c.<Sum>b__0", &lambda));
    CU_ASSERT_FALSE(pattern_matches("Order.*", &total));
}

TEST(a_line_matches_only_the_method_that_it_is_in)
{
    struct inline_node root = {&total, {NO_NODE}, {"/src/shop.cs", 10}};
    struct span span = {.shown.position = {"/src/shop.cs", 14}};
    struct record record = {.nodes = &root, .node_count = 1, .spans = &span, .span_count = 1};
    CU_ASSERT(location_matches("shop.cs:14", &record));
    CU_ASSERT(location_matches("src/shop.cs:12", &record));
    CU_ASSERT(location_matches(LOCATION_ANY_SOURCE, &record));
    CU_ASSERT(location_matches("shop.cs:6", &record)); // it may be the signature
    CU_ASSERT_FALSE(location_matches("shop.cs:5", &record));
    CU_ASSERT_FALSE(location_matches("shop.cs:15", &record));
    CU_ASSERT_FALSE(location_matches("other.cs:14", &record));
}
