// Binary search, over anything that an index can reach.
#pragma once

// How many of `count` items pass `test`, where all that pass come first. `test` is an expression of
// a variable named `index`: `COUNT_LEADING(at, count, items[at] < wanted)`.
#define COUNT_LEADING(index, count, test)                                                          \
    ({                                                                                             \
        __typeof__((count) + 0) leading_ = 0;                                                      \
        for (__typeof__(leading_) end_ = (count); leading_ < end_;) {                              \
            __typeof__(leading_) index = leading_ + (end_ - leading_) / 2;                         \
            if (test)                                                                              \
                leading_ = index + 1;                                                              \
            else                                                                                   \
                end_ = index;                                                                      \
        }                                                                                          \
        leading_;                                                                                  \
    })
