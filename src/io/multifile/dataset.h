/* src/io/multifile/dataset.h: one dataset of one file or of many, whose rows follow each other
 * along axis 0. It is a source (base/source.h), and lives as long as the arena that it was unpacked
 * into. Local. A file is opened when its rows are first wanted, and only a few are open at a time.
 */
#ifndef RF_IO_MULTIFILE_DATASET_H
#define RF_IO_MULTIFILE_DATASET_H
#include "base/arena.h"
#include "base/source.h"

typedef struct rf_multifile rf_multifile;

/* Whether the leaf holds strings whose length varies, and so must be measured before it is used. */
bool rf_multifile_needs_measuring(const rf_multifile *dataset, int leaf);
/* The bytes of the longest such string in one of `shares` equal shares of the rows. */
rf_status rf_multifile_measure(rf_multifile *dataset, int leaf, int share, int shares,
                               int64_t *longest, rf_error *err);
/* Makes a leaf ready to be read, or raises if it cannot be. `longest` counts for a leaf that needs
 * measuring, at the first call. Call inside a guard, while no read is under way. */
const rf_dataset_info *rf_multifile_leaf(rf_arena *arena, rf_multifile *dataset, int leaf,
                                         int64_t longest);
/* As the table's `release`. */
void rf_multifile_release(rf_multifile *dataset);
#endif
