/* src/kernels/math/row_select.h: the key of a given rank, from 0, in a line of unsigned keys.
 * It only reads the line, in plain loops that vectorise. A rank out of range gives any value.
 * Valid as C11 and under NVRTC. */
#ifndef RF_KERNELS_MATH_ROW_SELECT_H
#define RF_KERNELS_MATH_ROW_SELECT_H
#include "base/dtype.h"

enum { RF_LONGEST_RANKED_LINE = 12 };

/* Fixes the answer's bits from the top, until one key is left that starts with them. LANES callers
 * share the line, from LANE on, and combine what they find by SUM and MAX. */
#define RF_DEFINE_BISECTION(name, T, LANE, LANES, SUM, MAX)                                        \
    RF_INLINE T name(const T *keys, uint32_t length, uint32_t rank) {                              \
        T low = 0, nearest = 0;                                                                    \
        uint32_t first = 0, end = length; /* the ranks of the keys that start as `low` does */     \
        for (T bit = (T)1 << (8 * sizeof(T) - 1); bit && end - first > 1; bit >>= 1) {             \
            T own = 0;                                                                             \
            for (uint32_t i = (LANE); i < length; i += (LANES)) own += keys[i] < (low | bit);      \
            uint32_t below = SUM((uint32_t)own);                                                   \
            low |= below <= rank ? bit : 0;                                                        \
            first = below <= rank ? below : first;                                                 \
            end = below <= rank ? end : below;                                                     \
        }                                                                                          \
        for (uint32_t i = (LANE); i < length; i += (LANES))                                        \
            nearest = RF_MAX(nearest, (T) ~(keys[i] - low));                                       \
        return low + (T)~MAX(nearest);                                                             \
    }

/* In a short line, the answer is the largest key that has at most `rank` others below it. */
#define RF_DEFINE_ROW_SELECT(t)                                                                    \
    RF_DEFINE_BISECTION(rf_bisect_##t, rf_##t, 0, 1, +, +)                                         \
    RF_INLINE rf_##t rf_row_select_##t(const rf_##t *keys, uint32_t length, uint32_t rank) {       \
        if (length > RF_LONGEST_RANKED_LINE) return rf_bisect_##t(keys, length, rank);             \
        rf_##t found = 0;                                                                          \
        for (uint32_t i = 0; i < length; i++) {                                                    \
            uint32_t below = 0;                                                                    \
            for (uint32_t k = 0; k < length; k++) below += keys[k] < keys[i];                      \
            found = RF_MAX(found, keys[i] & (0 - (rf_##t)(below <= rank)));                        \
        }                                                                                          \
        return found;                                                                              \
    }
RF_DEFINE_ROW_SELECT(u32)
RF_DEFINE_ROW_SELECT(u64)
#endif
