// Cores outlive releases. If one of these fails, the format has changed: raise STORE_VERSION and
// run `make store-sample`.
#include "jit/base/file.h"
#include "plugin/target/verify/verify.h"
#include "tests/unit/store_image.h"
#include "tests/unit/unit.h"

static struct error *open_sample(int version, struct writer *file, struct bytes *image,
                                 struct target **target)
{
    AUTO_ARENA struct arena arena = {0};
    ASSERT_OK(
        file_read(arena_format(&arena, "tests/samples/store-%d.bin", version), SIZE_MAX, file));
    *image = (struct bytes){file->data, file->size};
    return store_image_open(image, target);
}

TEST(the_sample_of_this_version_reads_as_it_was_written)
{
    AUTO_WRITER struct writer file = {0};
    struct bytes image;
    struct target *target;
    ASSERT_OK(open_sample(STORE_VERSION, &file, &image, &target));
    CU_ASSERT_STRING_EQUAL(target_status(target)->runtime, "Toy");
    CU_ASSERT_EQUAL(target_status(target)->counts.published, 5);
    ASSERT_OK(target_verify(target, &(struct verified){0}));

    struct code_list codes;
    ASSERT_OK(target_codes(target, &codes));
    CU_ASSERT_EQUAL_FATAL(codes.count, 5);
    const struct record *record = target_record(target, codes.items[4]);
    struct place place = record_span_at(record, 10)->shown;
    CU_ASSERT_STRING_EQUAL(record->nodes[0].method->display, "Toy.Second");
    CU_ASSERT_STRING_EQUAL(record->nodes[place.node].method->display, "List<int>.Inner");
    CU_ASSERT_STRING_EQUAL(place.position.file, "/src/toy.cs");
    CU_ASSERT_EQUAL(place.position.line, 31);
    target_destroy(target);
}

TEST(any_other_version_is_refused_by_its_number)
{
    for (int version = 1; version <= STORE_VERSION; version++) {
        AUTO_WRITER struct writer file = {0};
        struct bytes image;
        struct target *target = NULL;
        struct error *error = open_sample(version, &file, &image, &target);
        target_destroy(target);
        if (version == STORE_VERSION) {
            ((struct store_identity *)file.data)->version++;
            error = store_image_open(&image, &target);
        }
        ASSERT_ERROR(error, "format version");
    }
}
