/* src/io/multifile/dataset.h: one dataset of one file or of many, whose rows follow each other
 * along axis 0. It is a source (base/source.h), and lives as long as the arena that it was unpacked
 * into. Local. A file is opened when its rows are first wanted, and only a few are open at a time.
 */
#ifndef RF_IO_MULTIFILE_DATASET_H
#define RF_IO_MULTIFILE_DATASET_H
#include "base/arena.h"
#include "base/source.h"

typedef struct rf_multifile rf_multifile;

/* What the lengths of a leaf's strings or sequences come to. Those of shares of the rows combine,
 * by the maximum and by sums. */
typedef struct {
    int64_t longest;
    int64_t *totals; /* of each block of rows */
    int blocks;
} rf_measures;

/* Whether the leaf's elements vary in length, and so must be measured before it is used. */
bool rf_multifile_needs_measuring(const rf_multifile *dataset, int leaf);
/* Those of no rows. Call inside a guard. */
rf_measures rf_multifile_no_measures(rf_arena *arena, const rf_multifile *dataset);
/* Adds those of one of `shares` equal shares of the rows. */
rf_status rf_multifile_measure(rf_multifile *dataset, int leaf, int share, int shares,
                               rf_measures *measures, rf_error *err);
/* Makes a leaf ready to be read, or raises if it cannot be. A leaf that needs measuring takes over
 * the measures. Call inside a guard, while no read is under way. */
const rf_dataset_info *rf_multifile_leaf(rf_arena *arena, rf_multifile *dataset, int leaf,
                                         rf_measures measures);
/* Of a leaf that was measured and is ready. */
const rf_sequences_info *rf_multifile_sequences(const rf_multifile *dataset, int leaf);
/* As the table's `release`. */
void rf_multifile_release(rf_multifile *dataset);
#endif
