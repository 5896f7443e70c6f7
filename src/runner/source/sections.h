/* src/runner/source/sections.h: where many chunks share their rows, a piece of a batch is cut
 * across, into sections of whole chunks. So a batch with few rows has work for every thread. */
#ifndef RF_RUNNER_SOURCE_SECTIONS_H
#define RF_RUNNER_SOURCE_SECTIONS_H
#include "base/source.h"

typedef struct {
    int64_t count; /* in a piece; below 2 if it is not cut */
    int axes;
    int64_t span[RF_MAX_DIMS]; /* of a section, along each axis but the first */
} rf_sections;

rf_sections rf_sections_of(const rf_dataset_info *info, const rf_source_layout *layout,
                           int threads);
/* One section of some rows, which are dense in their target. Sets how many cells of a row come
 * before it. */
rf_read_box rf_section_box(const rf_sections *sections, const rf_dataset_info *info, int64_t number,
                           int64_t first_row, int64_t rows, int64_t *cells_before);
#endif
