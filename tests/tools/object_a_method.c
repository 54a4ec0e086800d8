// The benchmark's peer: announces COUNT methods to GDB in the usual way, as one object each.
#include <stdio.h>
#include <stdlib.h>

#include "jit/agent/listing.h"

#define FIRST_ADDRESS UINT64_C(0x200000000000)
enum {
    CODE_SIZE = 32
};

static struct error *announce(struct store_header *store, uint32_t number)
{
    AUTO_ARENA struct arena arena = {0};
    const char *name = arena_format(&arena, "Method%u", number);
    struct method method = {
        .id = number, .name = name, .type = "", .display = name, .parameters = "()"};
    struct inline_node root = {.method = &method, .call_site.node = NO_NODE};
    struct record record = {.code_start = FIRST_ADDRESS + number * CODE_SIZE,
                            .code_size = CODE_SIZE,
                            .nodes = &root,
                            .node_count = 1};
    AUTO_SYMFILE struct symfile symfile = {0};
    TRY(symfile_add(&symfile, &record, &(struct footprint){0}));
    struct contents contents = symfile_contents(&symfile);
    return listing_place(store, &(struct listing *){NULL}, &contents, true);
}

int main(int count, char **arguments)
{
    static struct store_header store;
    unsigned long methods = count == 2 ? strtoul(arguments[1], NULL, 10) : 0;
    for (uint32_t number = 1; number <= methods; number++) {
        struct error *error = announce(&store, number);
        if (error) {
            fprintf(stderr, "%s\n", error->message);
            return EXIT_FAILURE;
        }
    }
    return methods ? EXIT_SUCCESS : EXIT_FAILURE;
}
