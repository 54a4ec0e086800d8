#include "jit/diagnostics/rundown.h"
#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_WRITER struct writer methods = {0};
    accepts(rundown_parse((struct bytes){data, size}, &methods));
    REQUIRE(methods.size <= size && methods.size % sizeof(struct rundown_method) == 0);
    return 0;
}
