/* src/kernels/cpu/tile_loops.h: the inner loops that are not element-wise operations.
 * Arrays indexed by [size class] are for elements of 1, 2, 4 and 8 bytes. */
#ifndef RF_KERNELS_CPU_TILE_LOOPS_H
#define RF_KERNELS_CPU_TILE_LOOPS_H
#include "kernels/cpu/sum_loops.h"
#include "kernels/math/within_row.h"

enum { RF_TILE = 1024 };

/* A reduction within rows, under way. */
typedef struct {
    rf_fold fold;
    rf_combine combine;
    rf_dtype dtype;
    uint64_t *lanes, *results; /* the lanes last from one tile to the next */
} rf_folding;

typedef struct {
    void (*fill[4])(void *out, uint64_t bits, int n);
    void (*take_every[4])(void *out, const void *in, int64_t stride, int n);
    void (*gather[4])(void *out, const void *in, const int32_t *offsets, int n);
    void (*gather_every[4])(void *out, const void *in, int64_t stride, const int32_t *rows, int n);
    void (*scatter[4])(void *out, const void *in, const int32_t *offsets, int n);
    void (*lookup[4])(void *out, const void *table, int64_t size, const int64_t *index, int n);
    void (*search[RF_DTYPE_COUNT])(int64_t *out, const void *table, int64_t size, const void *x,
                                   const int64_t *guess, int n);
    void (*offset_by)(int64_t *out, int64_t base, const int32_t *offsets, int n);
    /* Lists where the mask is true, and returns how often. `places` needs 16 spare entries. */
    int (*true_places)(int32_t *places, const uint8_t *mask, int n);
    int (*count_true)(const uint8_t *mask, int n);
    void (*or_masks)(uint8_t *any, const uint8_t *other, int n);
    const rf_sum_loops *sums;
    /* Takes in the elements from number `first` of the batch. */
    void (*fold)(const rf_folding *folding, const uint64_t *terms, int64_t first, int n);
} rf_tile_loops;

RF_ISA_DECLARE(rf_tile_loops, rf_tile_loops_for);

static inline int rf_size_class(rf_dtype dtype) {
    return __builtin_ctz((unsigned)rf_dtype_size(dtype));
}
#endif
