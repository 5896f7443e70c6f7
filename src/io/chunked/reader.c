/* A reader's life, and what every read begins and ends with. */
#include "base/fork.h"
#include "io/chunked/format.h"
#include "io/fs/shared_file.h"

#include <assert.h>

/* A file that has fewer in one call is one of many, so threads seldom meet at it. */
enum { MANY_SPANS = 8 };

/* Buffers are lent by the read and not kept by the thread, so there are only as many as there have
 * been reads at once. The last in is the first out, as it is still in a cache. They are freed when
 * no reader is awake. */
static struct {
    pthread_mutex_t lock;
    rf_read_buffers *spare;
    int readers_awake;
} stock = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void forget_readers(void) { stock.readers_awake = 0; }
RF_GUARD_ACROSS_FORK(&stock.lock, forget_readers)

static rf_read_buffers *borrow_buffers(rf_error *err) {
    pthread_mutex_lock(&stock.lock);
    rf_read_buffers *buffers = stock.spare;
    if (buffers) stock.spare = buffers->next;
    pthread_mutex_unlock(&stock.lock);
    if (buffers) return buffers;
    buffers = calloc(1, sizeof *buffers);
    if (buffers && rf_codec_open(&buffers->codec, err) == RF_OK) return buffers;
    free(buffers);
    rf_fail_memory(err);
    return NULL;
}

static void return_buffers(rf_read_buffers *buffers) {
    rf_reusable_trim(&buffers->elements);
    buffers->heap_parts = 0;
    pthread_mutex_lock(&stock.lock);
    buffers->next = stock.spare;
    stock.spare = buffers;
    pthread_mutex_unlock(&stock.lock);
}

static void set_awake(rf_reader *reader, bool awake) {
    if (reader->awake == awake) return;
    reader->awake = awake;
    pthread_mutex_lock(&stock.lock);
    stock.readers_awake += awake ? 1 : -1;
    while (stock.readers_awake == 0 && stock.spare) {
        rf_read_buffers *buffers = stock.spare;
        stock.spare = buffers->next;
        rf_codec_close(buffers->codec);
        rf_reusable_free(&buffers->stored);
        rf_reusable_free(&buffers->elements);
        free(buffers->heap);
        free(buffers);
    }
    pthread_mutex_unlock(&stock.lock);
}

rf_status rf_reader_open(const rf_chunk_format *format, rf_blob descriptor, rf_reader **out,
                         rf_error *err) {
    size_t state_bytes = (size_t)rf_round_up((int64_t)format->state_bytes, sizeof(int64_t));
    rf_reader *reader = *out = malloc(sizeof *reader + state_bytes + descriptor.size);
    if (!reader) return rf_fail_memory(err);
    char *state = memset(reader + 1, 0, state_bytes);
    rf_descriptor_parts parts =
        rf_descriptor_unpack(memcpy(state + state_bytes, descriptor.bytes, descriptor.size));
    const rf_descriptor *head = parts.descriptor;
    *reader = (rf_reader){.parts = parts,
                          .descriptor = head,
                          .format = format,
                          .state = state,
                          .row_elements = 1,
                          .chunk_bytes = rf_saturating_times(head->element_bytes, head->chunk[0]),
                          .across = 1};
    for (int axis = 1; axis < head->ndim; axis++) {
        reader->row_elements *= head->dim[axis];
        reader->chunk_bytes = rf_saturating_times(reader->chunk_bytes, head->chunk[axis]);
        if (head->chunked) reader->across *= rf_ceil_div(head->dim[axis], head->chunk[axis]);
    }
    pthread_mutex_init(&reader->waking, NULL);
    return RF_OK;
}

static bool is_decoded(const rf_descriptor *descriptor) {
    return descriptor->method != RF_BY_FALLBACK && descriptor->filters.count > 0;
}

static rf_status wake(rf_reader *reader, rf_error *err) {
    const rf_descriptor *descriptor = reader->descriptor;
    pthread_mutex_lock(&reader->waking);
    set_awake(reader, true);
    if (descriptor->method == RF_BY_ADDRESS && !reader->home_file)
        reader->home_file = rf_shared_file_borrow(reader->parts.home, descriptor->home_inode, err);
    if (is_decoded(descriptor) && !reader->cache) {
        reader->cache = rf_chunk_cache_open(reader->chunk_bytes, reader->across);
        if (!reader->cache) rf_fail_memory(err);
    }
    pthread_mutex_unlock(&reader->waking);
    return err->status;
}

void rf_reader_close(rf_reader *reader) {
    if (!reader) return;
    rf_shared_file_return(reader->home_file);
    rf_chunk_cache_close(reader->cache);
    reader->format->release(reader);
    set_awake(reader, false);
    pthread_mutex_destroy(&reader->waking);
    free(reader);
}

rf_dataset_layout rf_reader_describe(const rf_reader *reader, int threads, int64_t cache_bytes) {
    const rf_descriptor *descriptor = reader->descriptor;
    bool direct = descriptor->method != RF_BY_FALLBACK, decoded = is_decoded(descriptor);
    rf_dataset_layout layout = {.direct = direct,
                                .decoded = decoded,
                                .chunk_rows = descriptor->chunked ? descriptor->chunk[0] : 1,
                                .across = reader->across};
    layout.gives_values =
        !descriptor->rows_in_element && !(descriptor->padded && descriptor->ndim > 1);
    if (!direct) layout.cache_bytes = descriptor->fallback_bytes;
    if (!decoded) return layout;
    layout.cache_bytes = rf_chunks_held_bytes(reader, threads, cache_bytes);
    layout.ndim = descriptor->ndim;
    memcpy(layout.chunk, descriptor->chunk, sizeof layout.chunk);
    return layout;
}

rf_status rf_reading_deliver(const rf_reading *reading, const rf_box *box, rf_error *err) {
    for (int i = 0; i < reading->target_count && err->status == RF_OK; i++)
        rf_reading_copy(reading, &reading->targets[i], box, err);
    return err->status;
}

/* NULL on failure. Reads take buffers and locks here, once for any number of readings. */
static rf_read_buffers *begin_reads(rf_reader *reader, rf_error *cause) {
    rf_read_buffers *buffers = wake(reader, cause) == RF_OK ? borrow_buffers(cause) : NULL;
    if (buffers) reader->threads_reading++;
    return buffers;
}

static rf_status end_reads(rf_reader *reader, rf_read_buffers *buffers, const rf_error *cause,
                           rf_error *err) {
    if (buffers) {
        reader->threads_reading--;
        return_buffers(buffers);
    }
    if (cause->status == RF_OK) return RF_OK;
    return rf_fail(err, cause->status, "cannot read %s in %s: %s", reader->parts.name,
                   reader->parts.file, cause->text);
}

static rf_status read_with_buffers(rf_reading reading, rf_error *err) {
    rf_reader *reader = reading.reader;
    if (!reading.file) reading.file = reader->home_file;
    if (reading.count == 1) reading.step = 1; /* any step is in range then, however large */
    const rf_descriptor *descriptor = reader->descriptor;
    reading.row_elements = reading.across = 1;
    for (int axis = reading.axis + 1; axis < descriptor->ndim; axis++) {
        reading.row_elements *= descriptor->dim[axis];
        if (descriptor->chunked)
            reading.across *= rf_ceil_div(descriptor->dim[axis], descriptor->chunk[axis]);
    }
    const rf_leaf_target *first = reading.targets;
    if (reading.target_count == 1 && rf_leaf_is_element(&reader->parts.leaves[first->leaf], first,
                                                        reader->descriptor->element_bytes))
        reading.in_place = first->rows;

    if (reader->descriptor->method == RF_BY_FALLBACK)
        reader->format->read_fallback(&reading, err);
    else
        rf_chunks_read(&reading, err);
    if (err->status != RF_OK) return err->status;
    for (int i = 0; i < reading.target_count; i++)
        rf_leaf_finish(&reader->parts.leaves[reading.targets[i].leaf], &reading.targets[i],
                       reading.count * reading.row_elements);
    return RF_OK;
}

static rf_status read_stored(rf_reading reading, rf_error *err) {
    rf_reader *reader = reading.reader;
    assert(reading.start >= 0 && reading.step > 0 && reading.count >= 0);
    if (reading.count == 0 || reader->row_elements == 0 || reading.target_count == 0) return RF_OK;
    rf_error cause = {0};
    if ((reading.buffers = begin_reads(reader, &cause))) read_with_buffers(reading, &cause);
    return end_reads(reader, reading.buffers, &cause, err);
}

static rf_status run(rf_reading reading, rf_error *err) {
    if (!reading.reader->descriptor->padded) return read_stored(reading, err);
    rf_reading stored = reading;
    stored.count = rf_padding_stored_rows(&reading);
    rf_status status = read_stored(stored, err);
    return status == RF_OK ? rf_padding_add(&reading, stored.count, err) : status;
}

/* Reads the one element whole, and picks from its array. */
static rf_status read_inside_element(rf_reader *reader, int64_t start, int64_t step, int64_t count,
                                     rf_leaf_target target, rf_error *err) {
    const rf_field_layout *leaf = &reader->parts.leaves[target.leaf];
    int64_t bytes = leaf->values * rf_leaf_target_bytes(leaf, &target);
    int64_t row_bytes = bytes / reader->descriptor->rows_in_element;
    char *rows = target.rows, *whole = target.rows = malloc((size_t)bytes + 1);
    if (!whole) return rf_fail_memory(err);
    rf_status status = run(
        (rf_reading){
            .reader = reader, .step = 1, .count = 1, .targets = &target, .target_count = 1},
        err);
    for (int64_t i = 0; status == RF_OK && i < count; i++)
        memcpy(rows + i * row_bytes, whole + (start + i * step) * row_bytes, (size_t)row_bytes);
    free(whole);
    return status;
}

rf_status rf_reader_read(rf_reader *reader, int64_t start, int64_t step, int64_t count,
                         const rf_leaf_target *targets, int target_count, rf_error *err) {
    if (reader->descriptor->rows_in_element == 0)
        return run((rf_reading){.reader = reader,
                                .start = start,
                                .step = step,
                                .count = count,
                                .targets = targets,
                                .target_count = target_count},
                   err);
    for (int i = 0; i < target_count; i++)
        if (read_inside_element(reader, start, step, count, targets[i], err)) return err->status;
    return RF_OK;
}

static void shift_targets(rf_leaf_target *targets, const int64_t *span_bytes, int count,
                          int64_t places) {
    for (int i = 0; i < count; i++)
        targets[i].rows = (char *)targets[i].rows + places * span_bytes[i];
}

rf_status rf_reader_read_listed(rf_reader *reader, const rf_listed_span *spans, int64_t count,
                                int64_t span_rows, rf_leaf_target *targets,
                                const int64_t *span_bytes, int target_count, rf_error *err) {
    bool is_plain =
        !reader->descriptor->padded && !reader->descriptor->rows_in_element && reader->row_elements;
    rf_error cause = {0};
    rf_reading reading = {.reader = reader,
                          .buffers = is_plain ? begin_reads(reader, &cause) : NULL,
                          .step = 1,
                          .count = span_rows,
                          .targets = targets,
                          .target_count = target_count,
                          .is_listed = true};
    if (reading.buffers && reader->home_file && count >= MANY_SPANS)
        reading.file = rf_file_for_thread(reader->home_file);
    for (int64_t i = 0; i < count && cause.status == RF_OK && err->status == RF_OK; i++) {
        reading.start = spans[i].row;
        shift_targets(targets, span_bytes, target_count, spans[i].place);
        if (is_plain)
            read_with_buffers(reading, &cause);
        else
            rf_reader_read(reader, reading.start, 1, span_rows, targets, target_count, err);
        shift_targets(targets, span_bytes, target_count, -spans[i].place);
    }
    end_reads(reader, reading.buffers, &cause, err);
    return err->status;
}

/* The longest run of whole indices of one axis that starts at the element, of at most `most`
 * elements. Sets *elements to how many it has. */
static rf_reading run_from(rf_reader *reader, int64_t element, int64_t most, int64_t *elements) {
    const rf_descriptor *descriptor = reader->descriptor;
    rf_reading reading = {.reader = reader, .step = 1, .target_count = 1};
    int64_t inner = 1;
    for (int axis = 1; axis < descriptor->ndim; axis++) inner *= descriptor->shape[axis];
    for (; element % inner || most < inner; inner /= descriptor->shape[++reading.axis]) {
        reading.outer[reading.axis] = element / inner;
        element %= inner;
    }
    reading.start = element / inner;
    reading.count = RF_MIN(most / inner, descriptor->shape[reading.axis] - reading.start);
    *elements = reading.count * inner;
    return reading;
}

rf_status rf_reader_read_bytes(rf_reader *reader, rf_leaf_target target, int64_t first,
                               int64_t bytes, int64_t cache_bytes, rf_error *err) {
    const rf_field_layout *leaf = &reader->parts.leaves[target.leaf];
    int64_t each = leaf->values * rf_leaf_target_bytes(leaf, &target);
    char *to = target.rows, *split_element = NULL;
    for (int64_t taken; bytes && err->status == RF_OK;
         first += taken, bytes -= taken, to += taken) {
        bool splits = first % each || bytes < each;
        if (splits && !split_element && !(split_element = malloc((size_t)each)))
            return rf_fail_memory(err);
        rf_reading reading = run_from(reader, first / each, splits ? 1 : bytes / each, &taken);
        target.rows = splits ? split_element : to;
        reading.targets = &target;
        reading.cache_bytes = cache_bytes;
        taken = RF_MIN(taken * each - first % each, bytes);
        if (run(reading, err) == RF_OK && splits)
            memcpy(to, split_element + first % each, (size_t)taken);
    }
    free(split_element);
    return err->status;
}
