/* src/io/multifile/dataset_parts.h: a multi-file dataset from inside. Private to dataset.c,
 * listed_reads.c and sequences.c. */
#ifndef RF_IO_MULTIFILE_DATASET_PARTS_H
#define RF_IO_MULTIFILE_DATASET_PARTS_H
#include "io/chunked/reader_pool.h"
#include "io/multifile/dataset_packing.h"

/* One dataset of one file. */
typedef struct {
    rf_pooled_reader pooled;
    int64_t chunk_rows;
    bool decoded;
    const char *lengths; /* packed: each leaf's string length here, if any leaf's varies */
} source;

typedef struct {
    source *source;
    int64_t start;       /* in the multi-file dataset */
    int64_t first, rows; /* in the source */
    int stretch, descriptors;
} part;

typedef struct {
    rf_dataset_info info; /* with a handle once it is ready */
    int64_t row_bytes, string_bytes;
    const rf_sequences_info *sequences;
} leaf_array;

struct rf_multifile {
    rf_array_source source;
    rf_file_set_identity identity;
    const char *name, *fallback_text;
    rf_entry entry;
    const rf_leaf_shape *leaves;
    leaf_array *arrays;
    part *parts;
    int part_count, source_count, box_axes;
    rf_reader_group group;
    rf_read_route route;
    bool lacks_values; /* some source cannot be read RF_AS_VALUES */
    int64_t chunk_rows, row_cuts, chunk_bytes;
    const source *hungriest;    /* the source with the largest cache... */
    int64_t cache_bytes;        /* ...and that, for one thread... */
    int64_t chunk[RF_MAX_DIMS]; /* ...and its chunks, as rf_dataset_layout has them */
};

static inline const part *part_at(const rf_multifile *dataset, int64_t row) {
    int low = 0, high = dataset->part_count - 1;
    while (low < high) {
        int middle = high - (high - low) / 2;
        if (dataset->parts[middle].start <= row)
            low = middle;
        else
            high = middle - 1;
    }
    return &dataset->parts[low];
}

/* dataset.c. `start` counts in the multi-file dataset, and the rows lie within the part. */
rf_status rf_part_read(const part *p, int64_t start, int64_t step, int64_t count,
                       const rf_leaf_target *targets, int target_count, rf_error *err);
/* sequences.c. Call inside a guard. */
const rf_sequences_info *rf_sequences_make(rf_arena *arena, rf_multifile *dataset, int leaf,
                                           rf_measures measures);

/* The slot read_listed of base/source.h. */
rf_status rf_multifile_read_listed(rf_array_source *self, const int64_t *rows, int64_t count,
                                   int64_t span_rows, const rf_read_target *targets,
                                   int target_count, rf_error *err);
#endif
