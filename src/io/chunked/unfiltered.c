/* Reads a box of elements that lie in a file as they are. It reads only what is wanted, and the
 * gaps in that which are small. */
#include "io/chunked/reader.h"

enum {
    /* Where a target is transposed, so many of its neighbours are read together. */
    NEIGHBOURS_WRITTEN = 64,
    WORTH_ITS_OWN_READ_BYTES = 2 << 10,
};

/* A box, with its axes from the longest steps in the file to the shortest. Those from `inner` on
 * lie in a span that is read at once. */
typedef struct {
    rf_box box;
    int inner;
    int64_t span;
} spans;

/* Reads each span to its place, which is `to` bytes further for a step along each outer axis. */
static void read_spans(const spans *s, int axis, rf_file *file, int64_t address, char *place,
                       const int64_t *to, rf_error *err) {
    if (axis == s->inner) rf_file_read(file, address, place, s->span, err);
    for (int64_t i = 0; axis < s->inner && i < s->box.axis[axis].count && !err->status; i++)
        read_spans(s, axis + 1, file, address + i * s->box.axis[axis].from_bytes,
                   place + i * to[axis], to, err);
}

static void extend_over_small_gaps(spans *s) {
    for (; s->inner; s->inner--) {
        int64_t count = s->box.axis[s->inner - 1].count,
                step = s->box.axis[s->inner - 1].from_bytes;
        if (count > 1 && step - s->span >= RF_SMALL_GAP_BYTES) return;
        s->span += (count - 1) * step;
    }
}

/* If the file and the target have the same runs, those may be read straight into it. */
static bool read_in_place(const rf_reading *reading, spans s, rf_file *file, int64_t address,
                          rf_error *err) {
    int64_t size = s.span, to[RF_MAX_DIMS];
    for (; s.inner; s.span *= s.box.axis[--s.inner].count)
        if (s.box.axis[s.inner - 1].from_bytes != s.span ||
            s.box.axis[s.inner - 1].to_elements * size != s.span)
            break;
    if (s.inner && s.span < WORTH_ITS_OWN_READ_BYTES) return false;
    if (s.inner && s.box.axis[s.inner - 1].from_bytes - s.span < RF_SMALL_GAP_BYTES &&
        s.span < RF_SIEVE_BYTES / 8)
        return false;
    for (int axis = 0; axis < s.inner; axis++) to[axis] = s.box.axis[axis].to_elements * size;
    read_spans(&s, 0, file, address, reading->in_place + s.box.to * size, to, err);
    return true;
}

static int axis_to_halve(const rf_box *box) {
    int written = -1, chosen = -1;
    for (int axis = 0; axis < box->ndim; axis++)
        if (box->axis[axis].count > 1 && (written < 0 || llabs(box->axis[axis].to_elements) <
                                                             llabs(box->axis[written].to_elements)))
            written = axis;
    for (int axis = box->ndim - 1; axis >= 0; axis--)
        if (box->axis[axis].count > (axis == written ? NEIGHBOURS_WRITTEN : 1)) chosen = axis;
    return chosen < 0 ? written : chosen;
}

/* Halves the box until its spans fit in the sieve together. */
static void sieve(const rf_reading *reading, rf_box box, rf_file *file, int64_t address,
                  rf_error *err) {
    spans s = {box, box.ndim, reading->reader->descriptor->element_bytes};
    extend_over_small_gaps(&s);
    int64_t bytes = s.span, to[RF_MAX_DIMS];
    for (int axis = s.inner - 1; axis >= 0; bytes *= box.axis[axis--].count) to[axis] = bytes;
    int halved = bytes > RF_SIEVE_BYTES ? axis_to_halve(&box) : -1;
    if (halved >= 0) {
        int64_t count = box.axis[halved].count, half = box.axis[halved].count = count / 2;
        sieve(reading, box, file, address, err);
        box.axis[halved].count = count - half;
        box.to += half * box.axis[halved].to_elements;
        if (err->status == RF_OK)
            sieve(reading, box, file, address + half * box.axis[halved].from_bytes, err);
        return;
    }
    char *packed = rf_reusable_reserve(&reading->buffers->elements, bytes);
    if (!packed) {
        rf_fail_memory(err);
        return;
    }
    read_spans(&s, 0, file, address, packed, to, err);
    for (int axis = 0; axis < s.inner; axis++) box.axis[axis].from_bytes = to[axis];
    box.from = packed;
    rf_reading_deliver(reading, &box, err);
}

rf_status rf_unfiltered_read(const rf_reading *reading, rf_file *file, int64_t address,
                             const rf_box *box, rf_error *err) {
    spans s = {.box.to = box->to, .span = reading->reader->descriptor->element_bytes};
    for (int axis = 0; axis < box->ndim; axis++) {
        if (box->axis[axis].count == 1) continue;
        int k = s.box.ndim++;
        for (; k && s.box.axis[k - 1].from_bytes < box->axis[axis].from_bytes; k--)
            s.box.axis[k] = s.box.axis[k - 1];
        s.box.axis[k] = box->axis[axis];
    }
    s.inner = s.box.ndim;
    if (!reading->in_place || !read_in_place(reading, s, file, address, err))
        sieve(reading, s.box, file, address, err);
    return err->status;
}
