/* src/kernels/cpu/row_copy.h: copies one row. Private to this folder. */
#ifndef RF_KERNELS_CPU_ROW_COPY_H
#define RF_KERNELS_CPU_ROW_COPY_H
#include "base/prelude.h"

#include <string.h>

RF_INLINE void rf_copy_ends(char *restrict to, const char *restrict from, int64_t bytes,
                            int64_t unit) {
    memcpy(to, from, (size_t)unit);
    memcpy(to + bytes - unit, from + bytes - unit, (size_t)unit);
}

/* A short row, such as a string, is two moves that may overlap. A call would cost far more. */
RF_INLINE void rf_copy_row(char *restrict to, const char *restrict from, int64_t bytes) {
    if (__builtin_constant_p(bytes) || bytes > 32 || bytes < 2)
        memcpy(to, from, (size_t)bytes);
    else if (bytes > 16)
        rf_copy_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        rf_copy_ends(to, from, bytes, 8);
    else if (bytes >= 4)
        rf_copy_ends(to, from, bytes, 4);
    else
        rf_copy_ends(to, from, bytes, 2);
}
#endif
