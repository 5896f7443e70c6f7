/* src/io/memory/source.h: sources (base/source.h) whose rows come from the calling program: an
 * array in its memory, or a function of its own. Local. Neither has an identity, since the program
 * may change the rows between computations. */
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

/* Fills `to`, which is aligned for the dtype, with whole consecutive rows, at least one. It returns
 * 0, or a code of its own for a failure. Any rank may ask for any rows, in any order and more than
 * once. The calls for one source come one at a time, but from any of the runner's threads. */
typedef int rf_read_callback(void *user, int64_t first_row, int64_t rows, void *to);

rf_status rf_callback_source_open(const rf_source_shape *shape, rf_read_callback *read, void *user,
                                  const rf_dataset_info **out, rf_error *err);

/* For the result of either. Accepts NULL. */
void rf_memory_source_close(const rf_dataset_info *info);
#endif
