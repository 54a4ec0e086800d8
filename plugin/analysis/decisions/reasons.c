#include "plugin/analysis/decisions/reasons.h"

#include <string.h>

#include "jit/base/memory.h"

static const struct reason reasons[] = {
#define REASON(text, kind, explanation) {text, REASON_##kind, explanation},
#include "plugin/analysis/decisions/reasons.def"
#undef REASON
};

const struct reason *reason_find(const char *text)
{
    for (size_t index = 0; index < COUNT_OF(reasons); index++)
        if (reasons[index].text[0] == text[0] && strcmp(reasons[index].text, text) == 0)
            return &reasons[index];
    return NULL;
}
