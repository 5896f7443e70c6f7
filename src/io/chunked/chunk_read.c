/* Reads a box out of chunks of any shape, fetching and decoding them on the calling thread. */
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
    int64_t offset;   /* of the box's first element in the chunk, in bytes */
    int64_t elements; /* of the chunk that are within the dataset's shape */
    int64_t passed;   /* of those, how many it takes or steps over */
    bool is_last;     /* a read that went on in its steps, either way, would leave the chunk */
    rf_stored_chunk stored; /* for RF_BY_ADDRESS, once it is found */
    rf_box box;             /* all but `from` */
} share;

/* `done` of the indices along each axis come before the chunk. */
static void find_share(share *s, const rf_reading *reading, const int64_t *done) {
    const rf_reader *reader = reading->reader;
    const rf_descriptor *descriptor = reader->descriptor;
    s->reading = reading;
    s->number = s->offset = s->box.to = s->corner[0] = 0;
    s->elements = s->passed = 1;
    s->is_last = true;
    s->box.ndim = descriptor->ndim;
    for (int axis = 0; axis < descriptor->ndim; axis++) {
        const rf_box_side *side = &reading->side[axis];
        int64_t length = descriptor->chunk[axis], dim = descriptor->dim[axis];
        int64_t index = side->start + done[axis] * side->step, within = index % length;
        int64_t extent = RF_MIN(length, dim - (index - within));
        int64_t count = RF_MIN(rf_ceil_div(extent - within, side->step), side->count - done[axis]);
        s->corner[axis] = index - within;
        s->number = s->number * rf_ceil_div(dim, length) + index / length;
        s->offset += within * reader->stride[axis];
        s->elements *= extent;
        s->passed *= RF_MIN(count * side->step, extent);
        s->is_last &= within < side->step && within + count * side->step >= extent;
        s->box.to += done[axis] * side->to;
        s->box.axis[axis].count = count;
        s->box.axis[axis].from_bytes = count > 1 ? side->step * reader->stride[axis] : 0;
        s->box.axis[axis].to_elements = side->to;
    }
}

static bool is_at_edge(const share *s) {
    const rf_reader *reader = s->reading->reader;
    return s->elements * reader->descriptor->element_bytes < reader->chunk_bytes;
}

/* Where the whole chunk can go just as it is, or NULL. */
static char *place_for_chunk(const share *s) {
    const rf_reading *reading = s->reading;
    const rf_descriptor *descriptor = reading->reader->descriptor;
    for (int axis = 0; axis < s->box.ndim; axis++)
        if (s->box.axis[axis].count != descriptor->chunk[axis] ||
            (descriptor->chunk[axis] > 1 &&
             s->box.axis[axis].from_bytes !=
                 s->box.axis[axis].to_elements * descriptor->element_bytes))
            return NULL;
    return reading->in_place ? reading->in_place + s->box.to * descriptor->element_bytes : NULL;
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
static const rf_stored_chunk *find_listed(const rf_reader *reader, int64_t number) {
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

/* False on failure, and if it was never written. */
static bool find_stored(share *s, rf_error *err) {
    const rf_reader *reader = s->reading->reader;
    if (reader->descriptor->is_unlisted)
        return reader->format->find_chunk(s->reading, s->corner, &s->stored, err);
    const rf_stored_chunk *listed = find_listed(reader, s->number);
    if (listed) s->stored = *listed;
    return listed;
}

static rf_status fail_damaged(const share *s, const char *how, rf_error *err) {
    const rf_file *file = s->reading->buffers->located.file;
    if (file)
        return rf_fail(err, RF_ERR_IO, "the chunk at row %" PRId64 " in %s is damaged: it %s",
                       s->corner[0], rf_file_label(file), how);
    return rf_fail(err, RF_ERR_IO, "the chunk at row %" PRId64 " is damaged: it %s", s->corner[0],
                   how);
}

static int64_t largest_encoding(const rf_reader *reader) {
    return reader->descriptor->format_decodes ? UINT32_MAX : 2 * reader->chunk_bytes + (1 << 20);
}

/* False on failure, and if it was never written, which takes a file system long to tell. */
static bool locate(const share *s, rf_stored_chunk *stored, rf_error *err) {
    const rf_reader *reader = s->reading->reader;
    rf_read_buffers *buffers = s->reading->buffers;
    if (buffers->unwritten.serial == reader->serial && buffers->unwritten.number == s->number)
        return false;
    if (reader->format->locate_chunk(s->reading, s->corner, stored, err)) return true;
    buffers->unwritten.serial = err->status == RF_OK ? reader->serial : 0;
    buffers->unwritten.number = s->number;
    return false;
}

/* Leaves `bytes` 0 for a chunk that was never written. */
static rf_status fetch(const share *s, rf_stored_chunk *stored, rf_error *err) {
    const rf_reading *reading = s->reading;
    const rf_reader *reader = reading->reader;
    rf_reading_method method = reader->descriptor->method;
    if (method == RF_BY_FETCH) return reader->format->fetch_chunk(reading, s->corner, stored, err);
    if (method == RF_BY_ADDRESS) {
        *stored = s->stored;
    } else if (!locate(s, stored, err)) {
        stored->bytes = 0;
        return err->status;
    }
    if (stored->bytes > largest_encoding(reader))
        return fail_damaged(s, "is far larger than its elements", err);
    if (stored->bytes == 0) return fail_damaged(s, "is empty", err);
    char *to = rf_reusable_reserve(&reading->buffers->stored, stored->bytes);
    if (!to) return rf_fail_memory(err);
    rf_file *file = method == RF_BY_ADDRESS ? reading->file : reading->buffers->located.file;
    return rf_file_read(file, stored->address, to, stored->bytes, err);
}

/* Whether the cache lets fewer threads decode at once than may be reading. */
static bool limits_decoders(const rf_reading *reading) {
    const rf_reader *reader = reading->reader;
    if (reading->cache_bytes <= 0) return reader->chunk_bytes > LARGE_CHUNK_BYTES;
    return reading->cache_bytes / reader->chunk_bytes < reader->threads_reading;
}

/* False on failure, and for a chunk that turns out never to have been written. */
static bool decode(void *context, char *chunk, void **attachment, rf_error *err) {
    const share *s = context;
    const rf_reader *reader = s->reading->reader;
    rf_read_buffers *buffers = s->reading->buffers;
    rf_stored_chunk stored = {0};
    if (fetch(s, &stored, err) != RF_OK) return false;
    if (stored.bytes == 0) {
        deliver_fill(s, err);
        return false;
    }
    if (reader->descriptor->raw_edges && is_at_edge(s)) stored.skipped = UINT32_MAX;
    rf_moment began = rf_stage_begin();
    rf_status status =
        reader->descriptor->format_decodes
            ? reader->format->decode_chunk(s->reading, stored.bytes, chunk, attachment, err)
            : rf_codec_decode(buffers->codec, &reader->descriptor->filters, stored.skipped,
                              buffers->stored.bytes, stored.bytes, chunk, reader->chunk_bytes, err);
    rf_stage_end(RF_STAGE_DECODE, reader->chunk_bytes, began);
    if (limits_decoders(s->reading)) {
        rf_reusable_free(&buffers->stored);
        rf_codec_free_buffers(buffers->codec);
    }
    if (status != RF_ERR_DATA) return status == RF_OK;
    rf_error cause = *err;
    *err = (rf_error){0};
    fail_damaged(s, cause.text, err);
    return false;
}

static void read_alone(share *s, rf_error *err) {
    char *in_place = place_for_chunk(s);
    char *chunk = in_place ? in_place
                           : rf_reusable_reserve(&s->reading->buffers->elements,
                                                 s->reading->reader->chunk_bytes);
    void *attachment = NULL;
    if (!chunk)
        rf_fail_memory(err);
    else if (decode(s, chunk, &attachment, err) && !in_place)
        deliver(s, chunk, err);
    free(attachment);
}

static bool goes_through_cache(const share *s) {
    const rf_reading *reading = s->reading;
    if (reading->cache_bytes) return reading->cache_bytes != RF_KEEP_NO_CHUNKS;
    return !(s->is_last || reading->is_listed) || reading->reader->chunk_bytes > LARGE_CHUNK_BYTES;
}

/* Returns false if it would have had to wait. */
static bool read_filtered(share *s, bool wait, rf_error *err) {
    rf_reader *reader = s->reading->reader;
    if (!goes_through_cache(s)) {
        read_alone(s, err);
        return true;
    }
    rf_chunk_cache *cache =
        s->reading->cache_bytes && reader->shared_cache ? reader->shared_cache : reader->cache;
    rf_chunk_wish wish = {.owner = reader->owner,
                          .number = s->number,
                          .bytes = reader->chunk_bytes,
                          .elements = s->elements,
                          .cache_bytes = s->reading->cache_bytes,
                          .threads = reader->threads_reading,
                          .wait = wait,
                          .decode = decode,
                          .context = s};
    rf_cached_chunk *chunk;
    if (!rf_chunk_cache_hold(cache, &wish, &chunk, err)) return false;
    if (!chunk) return true;
    deliver(s, rf_cached_bytes(chunk), err);
    int64_t taken = !s->reading->is_retaken;
    for (int axis = 0; axis < s->box.ndim; axis++) taken *= s->box.axis[axis].count;
    rf_chunk_cache_release(cache, chunk, wish.cache_bytes ? taken : s->passed);
    return true;
}

static void read_located_as_stored(const share *s, rf_error *err) {
    const rf_reading *reading = s->reading;
    rf_stored_chunk stored;
    if (!locate(s, &stored, err)) {
        if (err->status == RF_OK) deliver_fill(s, err);
    } else if (stored.bytes != reading->reader->chunk_bytes) {
        fail_damaged(s, "has the wrong size", err);
    } else {
        rf_unfiltered_read(reading, reading->buffers->located.file, stored.address + s->offset,
                           &s->box, err);
    }
}

static bool read_share(share *s, bool wait, rf_error *err) {
    const rf_reader *reader = s->reading->reader;
    if (reader->descriptor->method == RF_BY_LOCATION &&
        !rf_chunks_are_encoded(reader->descriptor)) {
        read_located_as_stored(s, err);
        return true;
    }
    if (reader->descriptor->method != RF_BY_ADDRESS) return read_filtered(s, wait, err);
    const rf_stored_chunk *stored = &s->stored;
    if (!find_stored(s, err))
        deliver_fill(s, err);
    else if (stored->bytes > reader->descriptor->home_bytes - stored->address)
        fail_damaged(s, "lies past the end of the file, which may be truncated", err);
    else if (reader->descriptor->filters.count > 0)
        return read_filtered(s, wait, err);
    else if (stored->bytes < reader->chunk_bytes)
        fail_damaged(s, "has the wrong size", err);
    else
        rf_unfiltered_read(s->reading, s->reading->file, stored->address + s->offset, &s->box, err);
    return true;
}

static void await_shares(share *shares, int count, rf_error *err) {
    for (int i = 0; i < count && err->status == RF_OK; i++) read_share(&shares[i], true, err);
}

/* A chunk that another thread is decoding is put off in favour of the next. */
rf_status rf_chunks_read(const rf_reading *reading, rf_error *err) {
    share put_off[MOST_PUT_OFF];
    int waiting = 0;
    int64_t done[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis >= 0 && err->status == RF_OK;) {
        share *s = &put_off[waiting];
        find_share(s, reading, done);
        for (axis = s->box.ndim; axis-- > 0; done[axis] = 0)
            if ((done[axis] += s->box.axis[axis].count) < reading->side[axis].count) break;
        if (!read_share(s, false, err) && ++waiting == MOST_PUT_OFF) {
            await_shares(put_off, waiting, err);
            waiting = 0;
        }
    }
    await_shares(put_off, waiting, err);
    return err->status;
}

int64_t rf_chunks_held_bytes(const rf_reader *reader, int threads, int64_t cache_bytes) {
    const rf_descriptor *descriptor = reader->descriptor;
    int64_t chunks = descriptor->method == RF_BY_ADDRESS && !descriptor->is_unlisted
                         ? descriptor->chunk_count
                         : rf_ceil_div(descriptor->dim[0], descriptor->chunk[0]) * reader->across;
    int64_t capacity =
        rf_chunk_cache_capacity(reader->chunk_bytes, reader->across, threads, cache_bytes);
    int64_t cached = cache_bytes == RF_KEEP_NO_CHUNKS ? 0 : RF_MIN(capacity, chunks);
    bool only_cached = cache_bytes ? cache_bytes > 0 : reader->chunk_bytes > LARGE_CHUNK_BYTES;
    int64_t decoders = RF_MIN(only_cached ? cached : chunks, threads);
    /* Each has the stored bytes, the results of the stages before the last, and perhaps that of the
     * last. */
    int64_t copies =
        RF_MIN(descriptor->filters.count + descriptor->format_decodes - 1, 2) + !only_cached;
    int64_t each = reader->chunk_bytes + descriptor->attached_bytes;
    return rf_saturating_times(cached, each) +
           decoders * (descriptor->largest_stored + copies * each);
}
