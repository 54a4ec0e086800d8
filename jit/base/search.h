// Binary search, over anything that an index can reach.
#pragma once

// How many of `count` items pass `test`, where all that pass come first. `test` is an expression of
// a variable named `index`: `COUNT_LEADING(at, count, items[at] < wanted)`. No branch depends on
// the test, since the processor would guess half of them wrong.
#define COUNT_LEADING(index, count, test)                                                          \
    ({                                                                                             \
        __typeof__((count) + 0) leading_ = 0;                                                      \
        for (__typeof__(leading_) left_ = (count); left_ > 0; left_ /= 2) {                        \
            __typeof__(leading_) index = leading_ + (left_ - 1) / 2;                               \
            leading_ += (left_ - left_ / 2) & -(__typeof__(leading_))((test) != 0);                \
        }                                                                                          \
        leading_;                                                                                  \
    })
