/* src/io/memory/source.h: sources (base/source.h) whose rows come from the calling program: an
 * array in its memory, a function of its own, or an array that it has persisted. Local. They have
 * no identity unless they are given one, since the program may change the rows between
 * computations. */
#ifndef RF_IO_MEMORY_SOURCE_H
#define RF_IO_MEMORY_SOURCE_H
#include "base/source.h"

/* Of the whole array, over all ranks. It has at least one axis. */
typedef struct {
    const char *name; /* for messages and explain; it is copied */
    rf_dtype dtype;
    int ndim;
    int64_t dim[RF_MAX_DIMS];
} rf_source_shape;

/* The constructors fail if the shape is impossible, and then *out is NULL. Graphs borrow the
 * result, so close it after them. */

/* Borrows rows.data, and copies rows.rank_rows. That has `ranks` counts, which must add up to
 * dim[0]. Without it, `rank` and `ranks` do not matter. */
rf_status rf_memory_source_open(const rf_source_shape *shape, rf_rows_in_memory rows, int rank,
                                int ranks, const rf_dataset_info **out, rf_error *err);

/* In host memory, on every rank. They need no alignment. */
typedef struct {
    const void *data;             /* of the first element */
    int64_t strides[RF_MAX_DIMS]; /* in bytes; they may be negative or zero */
    bool is_swapped;              /* the byte order is not the host's */
} rf_strided_elements;

rf_status rf_strided_source_open(const rf_source_shape *shape, const rf_strided_elements *elements,
                                 const rf_dataset_info **out, rf_error *err);

/* Borrows the rows (runner/state/store.h), whose bools are 0 or 1. */
rf_status rf_persisted_source_open(const rf_source_shape *shape, const struct rf_stored *rows,
                                   const rf_dataset_info **out, rf_error *err);

/* Fills `to`, which is aligned for the dtype, with whole consecutive rows, at least one. It returns
 * 0, or a code of its own for a failure. Any rank may ask for any rows, in any order and more than
 * once. The calls for one source come one at a time, but from any of the runner's threads. */
typedef int rf_read_callback(void *user, int64_t first_row, int64_t rows, void *to);

/* If `chunk_rows` is above 1, it is asked only for whole chunks of that many rows. */
rf_status rf_callback_source_open(const rf_source_shape *shape, rf_read_callback *read, void *user,
                                  int64_t chunk_rows, const rf_dataset_info **out, rf_error *err);

/* These are for the result of any of them. The second accepts NULL. */
void rf_memory_source_identify(const rf_dataset_info *info, rf_hash128 identity);
void rf_memory_source_close(const rf_dataset_info *info);
#endif
