/* A dataset of one file, as the runner reads it. */
#include "io/joined.h"

#include "io/input.h"

rf_status rf_joined_read(rf_joined *joined, int64_t start, int64_t step, int64_t count,
                         const rf_joined_target *targets, int target_count, rf_error *err) {
    for (int i = 0; i < target_count && err->status == RF_OK; i++)
        rf_dataset_read((rf_dataset *)joined, start, step, count, targets[i].rows, err);
    return err->status;
}

rf_joined_layout rf_joined_describe(const rf_joined *joined, int threads) {
    (void)threads;
    rf_dataset_layout layout = rf_dataset_describe((const rf_dataset *)joined);
    return (rf_joined_layout){layout.direct ? RF_JOINED_DIRECT : RF_JOINED_THROUGH_LIBRARY, 1,
                              layout.chunk_rows, layout.cache_bytes};
}

void rf_joined_chunk_around(const rf_joined *joined, int64_t row, int64_t *first, int64_t *end) {
    int64_t rows = rf_joined_describe(joined, 1).chunk_rows;
    *first = row - row % rows;
    *end = *first + rows;
}

void rf_joined_rest(rf_joined *joined) { rf_dataset_rest((rf_dataset *)joined); }
