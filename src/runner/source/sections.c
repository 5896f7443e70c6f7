#include "runner/source/sections.h"

#include "runner/machine/memory.h"

enum { LEAST_DECODED_BYTES = 1 << 20, MOST_PER_THREAD = 2 };

rf_sections rf_sections_of(const rf_dataset_info *info, const rf_source_layout *layout,
                           int threads) {
    rf_sections sections = {1, .axes = layout->box_axes};
    if (layout->route != RF_READ_DECODED || threads == 1 || !info->chunk[0]) return sections;
    int64_t decoded = rf_bytes_times(layout->chunk_bytes, layout->row_cuts + 1);
    int64_t wanted = RF_MIN(decoded / LEAST_DECODED_BYTES, MOST_PER_THREAD * (int64_t)threads);
    for (int axis = 1; axis < sections.axes; axis++) {
        int64_t dim = RF_MAX(info->dim[axis], 1), chunk = RF_MIN(info->chunk[axis], dim);
        int64_t cuts = RF_MAX(wanted / sections.count, 1);
        sections.span[axis] = rf_ceil_div(rf_ceil_div(dim, chunk), cuts) * chunk;
        sections.count *= rf_ceil_div(dim, sections.span[axis]);
    }
    return sections;
}

rf_read_box rf_section_box(const rf_sections *sections, const rf_dataset_info *info, int64_t number,
                           int64_t first_row, int64_t rows, int64_t *cells_before) {
    rf_read_box box = {.ndim = sections->axes};
    int64_t cells = 1;
    *cells_before = 0;
    for (int axis = box.ndim - 1; axis > 0; cells *= info->dim[axis--]) {
        int64_t span = sections->span[axis], along = rf_ceil_div(info->dim[axis], span);
        int64_t start = number % along * span;
        box.side[axis] = (rf_box_side){start, 1, RF_MIN(span, info->dim[axis] - start), cells};
        *cells_before += start * cells;
        number /= along;
    }
    box.side[0] = (rf_box_side){first_row, 1, rows, cells};
    return box;
}
