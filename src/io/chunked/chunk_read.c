/* Reads rows out of chunks of any shape, fetching and decoding them on the calling thread. */
#include "base/stages.h"
#include "io/chunked/format.h"

#include <inttypes.h>

enum {
    /* Larger chunks are decoded only into the cache, which bounds how many are at once. */
    LARGE_CHUNK_BYTES = 32 << 20,
    MOST_PUT_OFF = 32,
};

/* What one reading wants from one chunk. */
typedef struct {
    const rf_reading *reading;
    int64_t number, corner[RF_MAX_DIMS];
    int64_t first_row; /* within the chunk */
    int64_t row_bytes; /* in the chunk */
    int64_t offset;    /* of the first row in the chunk, in bytes */
    int64_t elements;  /* of the chunk that are within the dataset's shape */
    rf_box box;        /* all but `from` */
} share;

/* `done` of the reading's rows come before the chunk, which is the slab's `place`th. */
static share share_of(const rf_reading *reading, int64_t done, int64_t place) {
    const rf_descriptor *descriptor = reading->reader->descriptor;
    share s = {
        .reading = reading,
        .elements = 1,
        .box = {.to = done * reading->row_elements, .ndim = descriptor->ndim - reading->axis}};
    int64_t from_bytes = descriptor->element_bytes, to_elements = 1, chunks_inside = 1;
    for (int axis = descriptor->ndim - 1; axis >= 0; axis--) {
        int64_t length = descriptor->chunk[axis],
                chunks = rf_ceil_div(descriptor->dim[axis], length);
        int k = axis - reading->axis; /* in the box */
        int64_t index = k > 0   ? place % chunks * length
                        : k < 0 ? reading->outer[axis]
                                : reading->start + done * reading->step;
        place /= chunks;
        s.corner[axis] = index - index % length;
        s.number += index / length * chunks_inside;
        s.offset += index % length * from_bytes;
        int64_t extent = RF_MIN(length, descriptor->dim[axis] - s.corner[axis]);
        s.elements *= extent;
        if (k > 0) s.box.to += index * to_elements;
        if (k == 0) {
            s.first_row = index % length;
            s.row_bytes = from_bytes;
            extent =
                RF_MIN(rf_ceil_div(length - s.first_row, reading->step), reading->count - done);
        }
        if (k >= 0) {
            s.box.axis[k].count = extent;
            s.box.axis[k].from_bytes = k ? from_bytes : extent > 1 ? reading->step * from_bytes : 0;
            s.box.axis[k].to_elements = to_elements;
        }
        from_bytes = rf_saturating_times(from_bytes, length);
        to_elements *= descriptor->dim[axis];
        chunks_inside *= chunks;
    }
    return s;
}

static bool is_at_edge(const share *s) {
    const rf_reader *reader = s->reading->reader;
    return s->elements * reader->descriptor->element_bytes < reader->chunk_bytes;
}

/* Where the chunk's rows can go just as they are, or NULL. */
static char *place_for_rows(const share *s) {
    const rf_reading *reading = s->reading;
    int64_t element_bytes = reading->reader->descriptor->element_bytes;
    bool same_rows = reading->across == 1 && s->row_bytes == reading->row_elements * element_bytes;
    return same_rows && reading->in_place ? reading->in_place + s->box.to * element_bytes : NULL;
}

static rf_status deliver(const share *s, const char *chunk, rf_error *err) {
    rf_box box = s->box;
    box.from = chunk + s->offset;
    return rf_reading_deliver(s->reading, &box, err);
}

static rf_status deliver_fill(const share *s, rf_error *err) {
    rf_box box = s->box;
    box.from = s->reading->reader->parts.fill;
    for (int axis = 0; axis < box.ndim; axis++) box.axis[axis].from_bytes = 0;
    return rf_reading_deliver(s->reading, &box, err);
}

/* NULL if it was never written. */
static const rf_stored_chunk *find_stored(const rf_reader *reader, int64_t number) {
    const rf_stored_chunk *chunks = reader->parts.chunks;
    int64_t count = reader->descriptor->chunk_count, low = 0;
    if (number < count && chunks[number].number == number) return &chunks[number];
    for (int64_t high = count; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (chunks[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && chunks[low].number == number ? &chunks[low] : NULL;
}

static rf_status fail_damaged(const share *s, const char *how, rf_error *err) {
    return rf_fail(err, RF_ERR_IO, "the chunk at row %" PRId64 " is damaged: it %s", s->corner[0],
                   how);
}

/* Reads only the rows that are wanted, and the gaps between them if those are small. */
static rf_status read_unfiltered(const share *s, int64_t address, rf_error *err) {
    const rf_reading *reading = s->reading;
    rf_file *file = reading->file;
    int64_t count = s->box.axis[0].count, stride = s->box.axis[0].from_bytes;
    char *in_place = place_for_rows(s);
    address += s->offset;
    if (in_place && stride <= s->row_bytes)
        return rf_file_read(file, address, in_place, count * s->row_bytes, err);

    bool sieving = count > 1 && stride - s->row_bytes < RF_SMALL_GAP_BYTES;
    int64_t at_once = sieving ? RF_MAX(RF_SIEVE_BYTES / stride, 1) : 1;
    rf_box box = s->box;
    for (int64_t done = 0; done < count && err->status == RF_OK; done += at_once) {
        box.axis[0].count = RF_MIN(at_once, count - done);
        box.to = s->box.to + done * box.axis[0].to_elements;
        int64_t bytes = (box.axis[0].count - 1) * stride + s->row_bytes;
        bool sieved = !in_place || at_once > 1;
        char *to = sieved ? rf_reusable_reserve(&reading->buffers->elements, bytes)
                          : in_place + done * s->row_bytes;
        if (!to) return rf_fail_memory(err);
        box.from = to;
        if (rf_file_read(file, address + done * stride, to, bytes, err) == RF_OK && sieved)
            rf_reading_deliver(reading, &box, err);
    }
    return err->status;
}

static rf_status fetch(const share *s, rf_stored_chunk *stored, rf_error *err) {
    const rf_reader *reader = s->reading->reader;
    if (reader->descriptor->method == RF_BY_FETCH)
        return reader->format->fetch_chunk(s->reading, s->corner, stored, err);
    *stored = *find_stored(reader, s->number);
    if (stored->bytes == 0) return fail_damaged(s, "is empty", err);
    char *to = rf_reusable_reserve(&s->reading->buffers->stored, stored->bytes);
    if (!to) return rf_fail_memory(err);
    return rf_file_read(s->reading->file, stored->address, to, stored->bytes, err);
}

static rf_status decode(void *context, char *chunk, rf_error *err) {
    const share *s = context;
    const rf_reader *reader = s->reading->reader;
    rf_read_buffers *buffers = s->reading->buffers;
    rf_stored_chunk stored = {0};
    if (fetch(s, &stored, err) != RF_OK) return err->status;
    if (stored.bytes == 0) {
        rf_repeat(chunk, reader->chunk_bytes, reader->parts.fill,
                  reader->descriptor->element_bytes);
        return RF_OK;
    }
    if (reader->descriptor->raw_edges && is_at_edge(s)) stored.skipped = UINT32_MAX;
    rf_moment began = rf_stage_begin();
    rf_status status =
        rf_codec_decode(buffers->codec, &reader->descriptor->filters, stored.skipped,
                        buffers->stored.bytes, stored.bytes, chunk, reader->chunk_bytes, err);
    rf_stage_end(RF_STAGE_DECODE, reader->chunk_bytes, began);
    if (reader->chunk_bytes > LARGE_CHUNK_BYTES) rf_reusable_free(&buffers->stored);
    if (status != RF_ERR_DATA) return status;
    rf_error cause = *err;
    *err = (rf_error){0};
    return fail_damaged(s, cause.text, err);
}

static rf_status read_alone(share *s, rf_error *err) {
    const rf_reader *reader = s->reading->reader;
    char *in_place = place_for_rows(s);
    if (in_place && s->box.axis[0].count * s->row_bytes == reader->chunk_bytes)
        return decode(s, in_place, err);
    char *chunk = rf_reusable_reserve(&s->reading->buffers->elements, reader->chunk_bytes);
    if (!chunk) return rf_fail_memory(err);
    return decode(s, chunk, err) == RF_OK ? deliver(s, chunk, err) : err->status;
}

/* Returns false if it would have had to wait. */
static bool read_filtered(share *s, bool wait, rf_error *err) {
    rf_reader *reader = s->reading->reader;
    int axis = s->reading->axis;
    int64_t step = s->reading->step, span = s->box.axis[0].count * step, each = 1;
    for (int k = 1; k < s->box.ndim; k++) each *= s->box.axis[k].count;
    int64_t rows =
        RF_MIN(reader->descriptor->chunk[axis], reader->descriptor->dim[axis] - s->corner[axis]);
    bool shared_with_neighbours =
        s->first_row >= step || s->first_row + span < rows || rows * each < s->elements;
    if ((!shared_with_neighbours || s->reading->is_listed) &&
        reader->chunk_bytes <= LARGE_CHUNK_BYTES) {
        read_alone(s, err);
        return true;
    }
    rf_chunk_wish wish = {.number = s->number,
                          .elements = s->elements,
                          .cache_bytes = s->reading->cache_bytes,
                          .threads = reader->threads_reading,
                          .wait = wait,
                          .decode = decode,
                          .context = s};
    rf_cached_chunk *chunk;
    if (rf_chunk_cache_hold(reader->cache, &wish, &chunk, err) != RF_OK) return true;
    if (!chunk) return false;
    deliver(s, rf_cached_bytes(chunk), err);
    rf_chunk_cache_release(reader->cache, chunk, RF_MIN(span, rows) * each);
    return true;
}

static bool read_share(share *s, bool wait, rf_error *err) {
    const rf_reader *reader = s->reading->reader;
    if (reader->descriptor->method == RF_BY_FETCH) return read_filtered(s, wait, err);
    const rf_stored_chunk *stored = find_stored(reader, s->number);
    if (!stored)
        deliver_fill(s, err);
    else if (stored->bytes > reader->descriptor->home_bytes - stored->address)
        fail_damaged(s, "lies past the end of the file, which may be truncated", err);
    else if (reader->descriptor->filters.count > 0)
        return read_filtered(s, wait, err);
    else if (stored->bytes < reader->chunk_bytes)
        fail_damaged(s, "has the wrong size", err);
    else
        read_unfiltered(s, stored->address, err);
    return true;
}

static void await_shares(share *shares, int count, rf_error *err) {
    for (int i = 0; i < count && err->status == RF_OK; i++) read_share(&shares[i], true, err);
}

/* A chunk that another thread is decoding is put off in favour of the next. */
rf_status rf_chunks_read(const rf_reading *reading, rf_error *err) {
    share put_off[MOST_PUT_OFF];
    int waiting = 0;
    for (int64_t done = 0, taken = 0; done < reading->count; done += taken) {
        for (int64_t place = 0; place < reading->across; place++) {
            share *s = &put_off[waiting];
            *s = share_of(reading, done, place);
            taken = s->box.axis[0].count;
            if (!read_share(s, false, err) && ++waiting == MOST_PUT_OFF) {
                await_shares(put_off, waiting, err);
                waiting = 0;
            }
            if (err->status != RF_OK) return err->status;
        }
    }
    await_shares(put_off, waiting, err);
    return err->status;
}

int64_t rf_chunks_held_bytes(const rf_reader *reader, int threads, int64_t cache_bytes) {
    const rf_descriptor *descriptor = reader->descriptor;
    int64_t chunks = descriptor->method == RF_BY_ADDRESS
                         ? descriptor->chunk_count
                         : rf_ceil_div(descriptor->dim[0], descriptor->chunk[0]) * reader->across;
    int64_t capacity =
        rf_chunk_cache_capacity(reader->chunk_bytes, reader->across, threads, cache_bytes);
    int64_t cached = RF_MIN(capacity, chunks);
    bool large = reader->chunk_bytes > LARGE_CHUNK_BYTES;
    int64_t decoders = RF_MIN(large ? cached : chunks, threads);
    /* Each has the stored bytes, the results of the stages before the last, and perhaps that of the
     * last. */
    int64_t copies = RF_MIN(descriptor->filters.count - 1, 2) + !large;
    return rf_saturating_times(cached, reader->chunk_bytes) +
           decoders * (descriptor->largest_stored + copies * reader->chunk_bytes);
}
