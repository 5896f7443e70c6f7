/* Reads a dataset as longer than it is stored. The stored part goes densely to the front of each
 * target, and is then spread out in place, from its end, with the fill value between. */
#include "io/chunked/reader.h"

typedef struct {
    const rf_descriptor *descriptor;
    const char *fill;
    int64_t each; /* bytes of an element in the target */
} spreading;

void rf_repeat(char *to, int64_t bytes, const char *unit, int64_t unit_bytes) {
    if (bytes > 0) memcpy(to, unit, (size_t)unit_bytes);
    for (int64_t done = unit_bytes; done < bytes; done *= 2)
        memcpy(to + done, to, (size_t)RF_MIN(done, bytes - done));
}

/* `stored` of the `count` indices along the axis are at `from`, which is not after `to`. */
static void spread(const spreading *s, char *to, const char *from, int axis, int64_t count,
                   int64_t stored) {
    const rf_descriptor *descriptor = s->descriptor;
    int64_t to_stride = s->each, from_stride = s->each;
    for (int inner = axis + 1; inner < descriptor->ndim; inner++) {
        to_stride *= descriptor->shape[inner];
        from_stride *= descriptor->dim[inner];
    }
    rf_repeat(to + stored * to_stride, (count - stored) * to_stride, s->fill, s->each);
    if (to_stride == from_stride) {
        if (to != from) memmove(to, from, (size_t)(stored * to_stride));
        return;
    }
    for (int64_t i = stored - 1; i >= 0; i--)
        spread(s, to + i * to_stride, from + i * from_stride, axis + 1, descriptor->shape[axis + 1],
               descriptor->dim[axis + 1]);
}

int64_t rf_padding_stored_rows(const rf_reading *reading) {
    const int64_t *dim = reading->reader->descriptor->dim;
    for (int axis = 0; axis < reading->axis; axis++)
        if (reading->outer[axis] >= dim[axis]) return 0;
    int64_t left = RF_MAX(dim[reading->axis] - reading->start, 0);
    return RF_MIN(rf_ceil_div(left, reading->step), reading->count);
}

rf_status rf_padding_add(const rf_reading *reading, int64_t stored_rows, rf_error *err) {
    const rf_reader *reader = reading->reader;
    rf_box one = {.from = reader->parts.padding};
    for (int i = 0; i < reading->target_count; i++) {
        rf_leaf_target target = reading->targets[i];
        const rf_field_layout *leaf = &reader->parts.leaves[target.leaf];
        if (target.form == RF_AS_VALUES) {
            rf_box rest = {one.from, stored_rows, 1, {{reading->count - stored_rows, 0, 1}}};
            if (rf_reading_copy(reading, &target, &rest, err) != RF_OK) return err->status;
            continue;
        }
        int64_t each = leaf->values * rf_leaf_target_bytes(leaf, &target);
        char *rows = target.rows, *fill = target.rows = calloc((size_t)each + 1, 1);
        if (!fill) return rf_fail_memory(err);
        if (stored_rows < reading->count || reader->descriptor->ndim > 1)
            rf_reading_copy(reading, &target, &one, err);
        rf_leaf_finish(leaf, &target, 1);
        spread(&(spreading){reader->descriptor, fill, each}, rows, rows, reading->axis,
               reading->count, stored_rows);
        free(fill);
    }
    return err->status;
}
