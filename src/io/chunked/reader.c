/* A reader's life, and what every read begins and ends with. */
#include "base/fork.h"
#include "io/chunked/format.h"
#include "io/fs/shared_file.h"

#include <assert.h>

/* A file that has fewer in one call is one of many, so threads seldom meet at it. */
enum { MANY_SPANS = 8 };
enum { FORTRAN_RUN_BYTES = 16 << 10 };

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
        rf_kept_blocks_free(&buffers->kept);
        free(buffers->heap);
        free(buffers);
    }
    pthread_mutex_unlock(&stock.lock);
}

static void find_sizes(rf_reader *reader) {
    const rf_descriptor *head = reader->descriptor;
    reader->row_elements = reader->across = 1;
    reader->chunk_bytes = head->element_bytes;
    bool is_dense = true;
    for (int axis = head->ndim - 1; axis >= 0; axis--) {
        is_dense &= !head->stride[axis];
        reader->stride[axis] = reader->chunk_bytes;
        reader->chunk_bytes = rf_saturating_times(reader->chunk_bytes, head->chunk[axis]);
        if (axis) reader->row_elements *= head->dim[axis];
        if (axis && head->chunked)
            reader->across *= RF_MAX(rf_ceil_div(head->dim[axis], head->chunk[axis]), 1);
    }
    if (!is_dense) memcpy(reader->stride, head->stride, sizeof head->stride);
}

rf_status rf_reader_open(const rf_chunk_format *format, rf_blob descriptor, rf_reader **out,
                         rf_error *err) {
    size_t state_bytes = (size_t)rf_round_up((int64_t)format->state_bytes, sizeof(int64_t));
    rf_reader *reader = *out =
        malloc(sizeof *reader + state_bytes + rf_descriptor_unpacked_size(descriptor));
    if (!reader) return rf_fail_memory(err);
    char *state = memset(reader + 1, 0, state_bytes);
    rf_descriptor_parts parts = rf_descriptor_unpack(descriptor, state + state_bytes);
    *reader = (rf_reader){
        .parts = parts, .descriptor = parts.descriptor, .format = format, .state = state};
    static _Atomic uint64_t opened;
    reader->serial = ++opened;
    find_sizes(reader);
    pthread_mutex_init(&reader->waking, NULL);
    return RF_OK;
}

static bool is_decoded(const rf_descriptor *descriptor) {
    return descriptor->method != RF_BY_FALLBACK && rf_chunks_are_encoded(descriptor);
}

static rf_status wake(rf_reader *reader, rf_error *err) {
    const rf_descriptor *descriptor = reader->descriptor;
    pthread_mutex_lock(&reader->waking);
    set_awake(reader, true);
    if (descriptor->method == RF_BY_ADDRESS && !reader->home_file)
        reader->home_file = rf_shared_file_borrow(reader->parts.home, descriptor->home_inode, err);
    if (is_decoded(descriptor) && !reader->cache) {
        reader->cache = rf_chunk_cache_open(reader->across);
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

/* An array in Fortran order is best read as if its runs were chunks, which cut every row apart. */
static void cut_into_runs(const rf_reader *reader, rf_dataset_layout *layout) {
    const rf_descriptor *descriptor = reader->descriptor;
    int64_t run = RF_MAX(FORTRAN_RUN_BYTES / descriptor->element_bytes, 1);
    layout->ndim = descriptor->ndim;
    layout->across = reader->row_elements;
    for (int axis = 0; axis < descriptor->ndim; run /= layout->chunk[axis++])
        layout->chunk[axis] = RF_MIN(run, descriptor->dim[axis]);
}

rf_dataset_layout rf_descriptor_layout(rf_blob packed, int threads, int64_t cache_bytes) {
    rf_descriptor head = rf_descriptor_head(packed);
    const rf_descriptor *descriptor = &head;
    rf_reader *reader = &(rf_reader){.descriptor = descriptor};
    find_sizes(reader);
    bool direct = descriptor->method != RF_BY_FALLBACK, decoded = is_decoded(descriptor);
    rf_dataset_layout layout = {.direct = direct,
                                .decoded = decoded,
                                .chunk_rows = descriptor->chunked ? descriptor->chunk[0] : 1,
                                .across = reader->across};
    layout.gives_values =
        !descriptor->rows_in_element && !(descriptor->padded && descriptor->ndim > 1);
    layout.box_axes = descriptor->rows_in_element ? 0 : descriptor->ndim;
    if (!direct || descriptor->method == RF_BY_LOCATION)
        layout.cache_bytes = descriptor->fallback_bytes;
    if (decoded || (direct && layout.across > 1)) {
        layout.ndim = descriptor->ndim;
        memcpy(layout.chunk, descriptor->chunk, sizeof layout.chunk);
    }
    if (direct && !descriptor->chunked && reader->row_elements > 1 && descriptor->dim[0] > 1 &&
        reader->stride[0] < reader->stride[descriptor->ndim - 1])
        cut_into_runs(reader, &layout);
    if (!decoded) return layout;
    layout.cache_bytes += rf_chunks_held_bytes(reader, threads, cache_bytes);
    layout.chunk_bytes = reader->chunk_bytes;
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

static rf_status end_reads(rf_reader *reader, rf_read_buffers *buffers, rf_error *cause,
                           rf_error *err) {
    if (buffers) {
        if (reader->descriptor->method == RF_BY_LOCATION)
            reader->format->leave_file(reader, &buffers->located, cause);
        reader->threads_reading--;
        return_buffers(buffers);
    }
    if (cause->status == RF_OK) return RF_OK;
    return rf_fail(err, cause->status, "cannot read %s in %s: %s", reader->parts.name,
                   reader->parts.file, cause->text);
}

rf_box rf_reading_box(const rf_reading *reading) {
    rf_box box = {.ndim = reading->reader->descriptor->ndim};
    for (int axis = 0; axis < box.ndim; axis++) {
        box.axis[axis].count = reading->side[axis].count;
        box.axis[axis].to_elements = reading->side[axis].to;
    }
    return box;
}

/* Takes the axes from `first` on whole, and returns how many elements that makes. */
static int64_t take_whole(rf_reading *reading, int first) {
    const rf_descriptor *descriptor = reading->reader->descriptor;
    int64_t inner = 1;
    for (int axis = descriptor->ndim - 1; axis >= first; inner *= descriptor->shape[axis--])
        reading->side[axis] = (rf_box_side){0, 1, descriptor->shape[axis], inner};
    return inner;
}

static bool is_empty(const rf_reading *reading) {
    for (int axis = 0; axis < reading->reader->descriptor->ndim; axis++)
        if (!reading->side[axis].count) return true;
    return !reading->target_count;
}

static rf_status read_with_buffers(rf_reading reading, rf_error *err) {
    rf_reader *reader = reading.reader;
    const rf_descriptor *descriptor = reader->descriptor;
    if (!reading.file) reading.file = reader->home_file;
    for (rf_box_side *side = reading.side; side < reading.side + descriptor->ndim; side++) {
        assert(side->start >= 0 && side->step > 0 && side->count > 0);
        if (side->count == 1) side->step = 1; /* any step is in range then, however large */
    }
    const rf_leaf_target *first = reading.targets;
    if (reading.target_count == 1 &&
        rf_leaf_is_element(&reader->parts.leaves[first->leaf], first, descriptor->element_bytes))
        reading.in_place = first->rows;

    rf_box all = rf_reading_box(&reading);
    if (!descriptor->padded || rf_padding_deliver(&reading, err))
        (descriptor->method == RF_BY_FALLBACK ? reader->format->read_fallback
                                              : rf_chunks_read)(&reading, err);
    for (int i = 0; i < reading.target_count && err->status == RF_OK; i++)
        rf_leaf_finish(&reader->parts.leaves[reading.targets[i].leaf], &reading.targets[i], &all);
    return err->status;
}

static rf_status run(rf_reading *reading, rf_error *err) {
    if (is_empty(reading)) return RF_OK;
    rf_error cause = {0};
    if ((reading->buffers = begin_reads(reading->reader, &cause)))
        read_with_buffers(*reading, &cause);
    return end_reads(reading->reader, reading->buffers, &cause, err);
}

rf_status rf_reader_read_box(rf_reader *reader, const rf_read_box *box,
                             const rf_leaf_target *targets, int target_count, int64_t cache_bytes,
                             rf_error *err) {
    rf_reading reading = {.reader = reader,
                          .cache_bytes = cache_bytes,
                          .targets = targets,
                          .target_count = target_count,
                          .is_retaken = box->is_retaken};
    int64_t cell = take_whole(&reading, box->ndim);
    for (int axis = 0; axis < box->ndim; axis++) {
        reading.side[axis] = box->side[axis];
        reading.side[axis].to *= cell;
    }
    return run(&reading, err);
}

/* Reads the one element whole, and picks from its array. */
static rf_status read_inside_element(rf_reader *reader, int64_t start, int64_t step, int64_t count,
                                     rf_leaf_target target, rf_error *err) {
    const rf_field_layout *leaf = &reader->parts.leaves[target.leaf];
    int64_t bytes = leaf->values * rf_leaf_target_bytes(leaf, &target);
    int64_t row_bytes = bytes / reader->descriptor->rows_in_element;
    char *rows = target.rows, *whole = target.rows = malloc((size_t)bytes + 1);
    if (!whole) return rf_fail_memory(err);
    rf_status status = rf_reader_read_box(reader, &(rf_read_box){0}, &target, 1, 0, err);
    for (int64_t i = 0; status == RF_OK && i < count; i++)
        memcpy(rows + i * row_bytes, whole + (start + i * step) * row_bytes, (size_t)row_bytes);
    free(whole);
    return status;
}

rf_status rf_reader_read(rf_reader *reader, int64_t start, int64_t step, int64_t count,
                         const rf_leaf_target *targets, int target_count, rf_error *err) {
    if (reader->descriptor->rows_in_element == 0)
        return rf_reader_read_box(reader, &(rf_read_box){1, .side = {{start, step, count, 1}}},
                                  targets, target_count, 0, err);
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
    bool is_plain = !reader->descriptor->rows_in_element && reader->row_elements;
    rf_error cause = {0};
    rf_reading reading = {.reader = reader,
                          .buffers = is_plain ? begin_reads(reader, &cause) : NULL,
                          .targets = targets,
                          .target_count = target_count,
                          .is_listed = true};
    int64_t row_elements = take_whole(&reading, 1);
    if (reading.buffers && reader->home_file && count >= MANY_SPANS)
        reading.file = rf_file_for_thread(reader->home_file);
    for (int64_t i = 0; i < count && cause.status == RF_OK && err->status == RF_OK; i++) {
        reading.side[0] = (rf_box_side){spans[i].row, 1, span_rows, row_elements};
        shift_targets(targets, span_bytes, target_count, spans[i].place);
        if (is_plain)
            read_with_buffers(reading, &cause);
        else
            rf_reader_read(reader, spans[i].row, 1, span_rows, targets, target_count, err);
        shift_targets(targets, span_bytes, target_count, -spans[i].place);
    }
    end_reads(reader, reading.buffers, &cause, err);
    return err->status;
}

/* The longest run of whole indices of one axis that starts at the element, of at most `most`
 * elements. Sets *elements to how many it has. */
static rf_reading run_from(rf_reader *reader, int64_t element, int64_t most, int64_t *elements) {
    const rf_descriptor *descriptor = reader->descriptor;
    rf_reading reading = {.reader = reader, .target_count = 1};
    int64_t inner = take_whole(&reading, 1);
    int axis = 0;
    for (; element % inner || most < inner; inner /= descriptor->shape[++axis]) {
        reading.side[axis] = (rf_box_side){element / inner, 1, 1, 0};
        element %= inner;
    }
    int64_t count = RF_MIN(most / inner, descriptor->shape[axis] - element / inner);
    reading.side[axis] = (rf_box_side){element / inner, 1, count, inner};
    *elements = count * inner;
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
        if (run(&reading, err) == RF_OK && splits)
            memcpy(to, split_element + first % each, (size_t)taken);
    }
    free(split_element);
    return err->status;
}
