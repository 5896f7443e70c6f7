/* src/kernels/cpu/tile_loops.h: the inner loops that are not element-wise operations.
 * Arrays indexed by [size class] are for elements of 1, 2, 4 and 8 bytes. */
#ifndef RF_KERNELS_CPU_TILE_LOOPS_H
#define RF_KERNELS_CPU_TILE_LOOPS_H
#include "kernels/math/cells.h"
#include "kernels/math/isa.h"
#include "kernels/math/register_sum.h"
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
    /* Adds term i to register sum i (math/register_sum.h), whose word w is at words[w * stride +
     * i]. */
    void (*add_integers)(rf_accumulator kind, uint64_t *words, int64_t stride, const void *terms,
                         int n);
    /* Adds term i to float64 sum i, and leaves what that loses in `rest`. Returns whether any is.
     */
    bool (*add_floats)(uint64_t *sums, const double *terms, double *rest, int n);
    /* Squares in two parts, or zeros unless rf_squares_in_two. Returns whether there were such. */
    bool (*split_squares)(double *high, double *low, const double *x, int n);
    /* `register_sums` are the worker's own, or NULL. Those of a count are bytes, to stay in cache.
     */
    void (*add_by_key)(rf_accumulator kind, const rf_cells *cells, uint64_t *copy,
                       uint64_t *register_sums, const void *terms, const int64_t *keys, int n);
    /* Takes in the elements from number `first` of the batch. */
    void (*fold)(const rf_folding *folding, const uint64_t *terms, int64_t first, int n);
} rf_tile_loops;

RF_ISA_DECLARE(rf_tile_loops, rf_tile_loops_for);

static inline int rf_size_class(rf_dtype dtype) {
    return __builtin_ctz((unsigned)rf_dtype_size(dtype));
}
#endif
