// The input is an image of a store. Its checksums are put right first, as a forger would.
#include "jit/agent/listing.h"
#include "jit/base/memory.h"
#include "jit/record/encoding.h"
#include "plugin/target/symbols.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/unit/store_image.h"

static struct bytes section_of(struct bytes object, enum section section)
{
    struct object head;
    memcpy(&head, object.data, sizeof(head));
    const Elf64_Shdr *sections = object_sections(&head);
    struct reader reader = reader_at(object, sections ? sections[section].sh_offset : 0);
    return reader_bytes(&reader, sections ? sections[section].sh_size : 0);
}

static void forge_checksums(struct bytes object)
{
    struct reader entries = reader_at(section_of(object, SECTION_RECORDS), 0);
    struct reader strings = reader_at(section_of(object, SECTION_STRINGS), 0);
    struct entry_header header;
    for (uint8_t *place; (place = (uint8_t *)reader_bytes(&entries, sizeof(header)).data);) {
        memcpy(&header, place, sizeof(header));
        struct bytes entry = reader_bytes(&entries, header.size);
        header.checksum =
            entry_checksum(entry, reader_bytes(&strings, header.strings_end - strings.offset));
        memcpy(place, &header, sizeof(header));
    }
}

static void use(struct target *target)
{
    AUTO_ARENA struct arena arena = {0};
    struct method_list methods;
    struct code_list codes;
    REQUIRE(accepts(target_methods(target, &methods)));
    for (uint32_t index = 0; index < methods.count; index++)
        REQUIRE(!strpbrk(methods.items[index]->display, "\033\n\r"));
    REQUIRE(accepts(target_codes_naming(target, methods, &arena, &codes)));
    bool can_decode_all = true;
    REQUIRE(accepts(target_codes(target, &codes)));
    for (uint32_t index = 0; index < codes.count; index++) {
        can_decode_all &= target_record(target, codes.items[index]) != NULL;
        target_code_at(target, codes.items[index]->start);
    }
    // Whatever decodes makes an object that libdwarf accepts.
    uint64_t id;
    struct bytes object;
    REQUIRE(accepts(symbols_next_missing(target, &id, &object)) || !can_decode_all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t object_offset = IMAGE_HEADER_SIZE + offsetof(struct listing, object);
    AUTO_FREE uint8_t *copy = memcpy(memory_allocate(size), data, size);
    if (size >= object_offset + sizeof(struct object))
        forge_checksums((struct bytes){copy + object_offset, size - object_offset});
    struct bytes image = {copy, size};
    struct target *target = NULL;
    if (accepts(store_image_open(&image, &target)))
        use(target);
    target_destroy(target);
    return 0;
}
