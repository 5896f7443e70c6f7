/* Reads a dataset as longer than it is stored. */
#include "io/chunked/reader.h"

void rf_repeat(char *to, int64_t bytes, const char *unit, int64_t unit_bytes) {
    if (bytes > 0) memcpy(to, unit, (size_t)unit_bytes);
    for (int64_t done = unit_bytes; done < bytes; done *= 2)
        memcpy(to + done, to, (size_t)RF_MIN(done, bytes - done));
}

bool rf_padding_deliver(rf_reading *reading, rf_error *err) {
    const rf_reader *reader = reading->reader;
    for (int axis = 0; axis < reader->descriptor->ndim; axis++) {
        rf_box_side *side = &reading->side[axis];
        int64_t left = RF_MAX(reader->descriptor->dim[axis] - side->start, 0);
        int64_t stored = RF_MIN(rf_ceil_div(left, side->step), side->count);
        if (stored == side->count) continue;
        rf_box beyond = rf_reading_box(reading);
        beyond.from = reader->parts.padding;
        beyond.to = stored * side->to;
        beyond.axis[axis].count -= stored;
        side->count = stored;
        if (rf_reading_deliver(reading, &beyond, err) != RF_OK || !stored) return false;
    }
    return true;
}
