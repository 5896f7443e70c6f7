/* src/io/multifile/dataset.h: one dataset of one file or of many, whose rows follow each other
 * along axis 0. It is what rf_dataset_info.handle points to, and lives as long as the files that it
 * came from. Local. A file is opened when its rows are first wanted, and only a few are open at a
 * time. */
#ifndef RF_IO_MULTIFILE_DATASET_H
#define RF_IO_MULTIFILE_DATASET_H
#include "base/arena.h"
#include "base/value.h"

typedef struct rf_multifile rf_multifile;

/* Whether the leaf holds strings whose length varies, and so must be measured before it is used. */
bool rf_multifile_needs_measuring(const rf_multifile *joined, int leaf);
/* The bytes of the longest such string in one of `shares` equal shares of the rows. */
rf_status rf_multifile_measure(rf_multifile *joined, int leaf, int share, int shares,
                               int64_t *longest, rf_error *err);
/* Makes a leaf ready to be read, or raises if it cannot be. `longest` counts for a leaf that needs
 * measuring, at the first call. Call inside a guard, while no read is under way. */
const rf_dataset_info *rf_multifile_leaf(rf_arena *arena, rf_multifile *joined, int leaf,
                                         int64_t longest);

/* Where one leaf's rows go: dense, in native byte order, with each bool 0 or 1, and in the shape
 * that the leaf's rf_dataset_info gives. */
typedef struct {
    int leaf;
    void *rows;
} rf_multifile_target;

/* Rows start, start + step, ... (`count` of them, all in range; step is positive) of each target's
 * leaf. One call decodes a chunk once for all its targets. May run on many threads at once. */
rf_status rf_multifile_read(rf_multifile *joined, int64_t start, int64_t step, int64_t count,
                            const rf_multifile_target *targets, int target_count, rf_error *err);

/* Some bytes out of all the target's rows together, which may start and end anywhere. It keeps
 * `cache_bytes` of decoded chunks, or with 0, enough for reads that go from row to row. */
rf_status rf_multifile_read_bytes(rf_multifile *joined, rf_multifile_target target, int64_t first,
                                  int64_t bytes, int64_t cache_bytes, rf_error *err);

/* From fastest to slowest. */
typedef enum { RF_READ_DIRECT, RF_READ_DECODED, RF_READ_THROUGH_LIBRARY } rf_multifile_route;

typedef struct {
    rf_multifile_route route; /* of the slowest part; the first two use all threads */
    int part_count;           /* the files, or the sources of a virtual dataset, that add rows */
    int64_t chunk_rows;       /* the most that a chunk has in any part; at least 1 */
    int64_t cache_bytes; /* what reading on `threads` threads holds, until rf_multifile_release */
} rf_multifile_layout;
rf_multifile_layout rf_multifile_describe(const rf_multifile *joined, int threads);
/* The same for rf_multifile_read_bytes. */
rf_multifile_layout rf_multifile_describe_bytes(const rf_multifile *joined, int threads,
                                                int64_t cache_bytes);

/* The rows [*first, *end) of the chunk that holds `row`. Each part's chunks count from its own
 * first row, so these are not multiples of chunk_rows. False, with that row alone, if it
 * lies in the file as it is and shares no chunk, so that its neighbours cost little more. */
bool rf_multifile_chunk_around(const rf_multifile *joined, int64_t row, int64_t *first,
                               int64_t *end);

/* Closes its files and frees its caches. No read may be under way; later ones work. */
void rf_multifile_release(rf_multifile *joined);
#endif
