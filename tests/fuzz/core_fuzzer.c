#include "plugin/target/core_file.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct core_file core;
    if (accepts(core_file_parse((struct bytes){data, size}, &core)) && core.executable)
        REQUIRE(strlen(core.executable) < size);
    return 0;
}
