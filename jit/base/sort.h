// Sorting for lists that are nearly always short, on which `qsort` spends more than the work.
#pragma once

#include <stdlib.h>

enum {
    LONGEST_SHORT_LIST = 32,
};

// Takes the same `compare` as `qsort`.
#define SORT(items, count, compare)                                                                \
    do {                                                                                           \
        __typeof__(&*(items)) list_ = (items);                                                     \
        size_t count_ = (count);                                                                   \
        if (count_ > LONGEST_SHORT_LIST)                                                           \
            qsort(list_, count_, sizeof(*list_), compare);                                         \
        for (size_t next_ = 1; count_ <= LONGEST_SHORT_LIST && next_ < count_; next_++) {          \
            __typeof__(*list_) item_ = list_[next_];                                               \
            size_t at_ = next_;                                                                    \
            for (; at_ > 0 && compare(&item_, &list_[at_ - 1]) < 0; at_--)                         \
                list_[at_] = list_[at_ - 1];                                                       \
            list_[at_] = item_;                                                                    \
        }                                                                                          \
    } while (0)
