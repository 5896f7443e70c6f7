/* src/kernels/math/search.h: rf_search_<suffix>, how many entries of a sorted table are <= x.
 * A right `guess` costs two comparisons, and any other a binary search without branches. */
#ifndef RF_KERNELS_MATH_SEARCH_H
#define RF_KERNELS_MATH_SEARCH_H
#include "base/dtype.h"

#define RF_DEFINE_SEARCH(T)                                                                        \
    RF_INLINE int64_t rf_search_##T(const rf_##T *table, int64_t size, rf_##T x, int64_t guess) {  \
        if (guess > 0 && guess < size && table[guess - 1] <= x && x < table[guess]) return guess;  \
        if (!size || !(table[0] <= x)) return 0;                                                   \
        if (table[size - 1] <= x) return size;                                                     \
        int64_t last = 0; /* entry that is known to be <= x */                                     \
        for (int64_t left = size - 1; left > 1; left -= left / 2)                                  \
            last += table[last + left / 2] <= x ? left / 2 : 0;                                    \
        return last + 1;                                                                           \
    }
RF_DEFINE_SEARCH(f32)
RF_DEFINE_SEARCH(f64)
RF_DEFINE_SEARCH(i64)
RF_DEFINE_SEARCH(u64)
#endif
