#include "base/source.h"

bool rf_source_has_no_chunks(const rf_array_source *source, int64_t row, int64_t *first,
                             int64_t *end) {
    (void)source;
    *first = row;
    *end = row + 1;
    return false;
}

rf_status rf_source_read_spans(const rf_listed_spans *spans, int64_t first, int64_t count, void *to,
                               rf_error *err) {
    rf_array_source *source = spans->source;
    rf_read_target target = {spans->leaf, to};
    if (source->ops->read_listed)
        return source->ops->read_listed(source, spans->rows + first, count, spans->span_rows,
                                        &target, 1, err);
    for (int64_t i = 0; i < count && err->status == RF_OK; i++) {
        target.rows = (char *)to + i * spans->span_bytes;
        source->ops->read(source, spans->rows[first + i], 1, spans->span_rows, &target, 1, err);
    }
    return err->status;
}
