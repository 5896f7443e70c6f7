/* The reads that go through libhdf5, and so run one at a time. */
#include "io/chunked/format.h"
#include "io/hdf5/descriptor.h"
#include "io/hdf5/input_file.h"

#include <inttypes.h>

/* Guarded by the visit. An identifier is open if it is above 0. */
typedef struct {
    hid_t file, dataset;
    int64_t rows_spanned; /* since it was opened */
    rf_held_files held;
} reader_state;

static const rf_hdf5_descriptor *own_part(const rf_reader *reader) {
    return reader->parts.format_part.bytes;
}

static const char *encoded_type(const rf_reader *reader) {
    return (const char *)(own_part(reader) + 1);
}

/* Call this and the next inside a visit. */
static void close_dataset(reader_state *state) {
    if (state->dataset > 0) H5Dclose(state->dataset);
    if (state->file > 0) H5Fclose(state->file);
    *state = (reader_state){.held = state->held};
}

static hid_t open_dataset(const rf_reader *reader) {
    reader_state *state = reader->state;
    if (state->dataset > 0) return state->dataset;
    close_dataset(state);
    const rf_hdf5_descriptor *own = own_part(reader);
    size_t cache_bytes =
        reader->descriptor->method == RF_BY_FALLBACK ? (size_t)own->library.cache_bytes : 0;
    hid_t access = rf_hdf5_scoped(H5Pcreate(H5P_DATASET_ACCESS));
    H5Pset_chunk_cache(access, (size_t)own->library.cache_slots, cache_bytes, 0.0);
    H5Pset_elink_acc_flags(access, H5F_ACC_RDONLY);
    rf_input_files_hold_in(&state->held);
    const char *path = encoded_type(reader) + own->encoded_type_size;
    for (int64_t i = 0; i < own->held_count; i++, path = strchr(path, '\0') + 1)
        if (!rf_input_file_hold(path)) return H5I_INVALID_HID;
    state->file = rf_input_file_open(reader->parts.file);
    return state->dataset = H5Dopen2(state->file, reader->parts.name, access);
}

static void release(rf_reader *reader) {
    reader_state *state = reader->state;
    if (state->file <= 0 && !state->held.first) return;
    rf_hdf5_enter();
    close_dataset(state);
    rf_input_files_release(&state->held);
    rf_hdf5_leave();
}

static rf_status leave_with_outcome(hid_t dataset, rf_error *err) {
    char words[512];
    if (rf_hdf5_failure())
        rf_fail(err, RF_ERR_IO, "%s", rf_explain_read_failure(dataset, words, sizeof words));
    rf_hdf5_leave();
    return err->status;
}

/* Some versions fail alike for a chunk that was never written and for a damaged index, but reading
 * from it tells them apart. */
static void confirm_unwritten(const rf_reading *reading, hid_t dataset, const hsize_t *corner,
                              rf_error *err) {
    const rf_reader *reader = reading->reader;
    size_t size = (size_t)reader->descriptor->element_bytes;
    char *element = rf_reusable_reserve(&reading->buffers->stored, (int64_t)size);
    if (!element) {
        rf_fail_memory(err);
        return;
    }
    rf_hdf5_forget_failure();
    memset(element, 0, size);
    if (rf_read_element(dataset, corner, element) >= 0 &&
        memcmp(element, reader->parts.fill, size) != 0)
        rf_fail(err, RF_ERR_IO, "the index of its chunks is damaged");
}

static rf_status fetch_chunk(const rf_reading *reading, const int64_t *corner,
                             rf_stored_chunk *chunk, rf_error *err) {
    rf_reader *reader = reading->reader;
    hsize_t at[H5S_MAX_RANK] = {0}, size = 0;
    for (int axis = 0; axis < reader->descriptor->ndim; axis++) at[axis] = (hsize_t)corner[axis];
    rf_hdf5_enter();
    hid_t dataset = open_dataset(reader);
    if (dataset < 0) return leave_with_outcome(dataset, err);
    if (H5Dget_chunk_storage_size(dataset, at, &size) < 0) {
        size = 0;
        confirm_unwritten(reading, dataset, at, err);
    } else if (size > (hsize_t)reader->descriptor->home_bytes) {
        rf_fail(err, RF_ERR_IO, "the chunk at row %" PRId64 " is damaged: it has the wrong size",
                corner[0]);
    } else if (size > 0) {
        char *to = rf_reusable_reserve(&reading->buffers->stored, (int64_t)size);
        if (to)
            rf_chunk_fetch(dataset, at, &chunk->skipped, to, size);
        else
            rf_fail_memory(err);
    }
    chunk->bytes = (int64_t)size;
    return leave_with_outcome(dataset, err);
}

/* Variable-length strings are put in a chain of blocks, which is faster than a malloc for each and
 * can be freed even after a read that failed halfway. */
typedef struct string_block {
    struct string_block *older;
    size_t left;
    char bytes[];
} string_block;

static void *allocate_string(size_t size, void *context) {
    string_block **newest = context;
    if (!*newest || (*newest)->left < size) {
        size_t capacity = RF_MAX(size, 64 << 10);
        string_block *block = malloc(sizeof *block + capacity);
        if (!block) return NULL;
        *block = (string_block){.older = *newest, .left = capacity};
        *newest = block;
    }
    (*newest)->left -= size;
    return (*newest)->bytes + (*newest)->left;
}

static void keep_string(void *string, void *context) { (void)string, (void)context; }

static void free_strings(string_block *block) {
    for (string_block *older; block; block = older) {
        older = block->older;
        free(block);
    }
}

/* One call to H5Dread, in libhdf5's terms. */
typedef struct {
    hid_t dataset, type, wanted, stored, transfer;
    hsize_t starts[H5S_MAX_RANK], steps[H5S_MAX_RANK], counts[H5S_MAX_RANK];
    char *elements;
} request;

/* On any other failure it is taken as written, and reading it then says what is wrong. */
static bool is_unwritten(hid_t dataset, const hsize_t *corner) {
    hsize_t size = 0;
    if (H5Dget_chunk_storage_size(dataset, corner, &size) >= 0) return size == 0;
    bool unwritten = strstr(rf_hdf5_failure(), "not allocated");
    if (!rf_hdf5_breakdown()) rf_hdf5_forget_failure();
    return unwritten;
}

static void read_written_chunks(const rf_descriptor *descriptor, const request *r) {
    hsize_t done[H5S_MAX_RANK] = {0}, starts[H5S_MAX_RANK], counts[H5S_MAX_RANK],
            corner[H5S_MAX_RANK];
    for (int axis = 0; axis >= 0 && !rf_hdf5_failure();) {
        for (axis = 0; axis < descriptor->ndim; axis++) {
            hsize_t length = (hsize_t)descriptor->chunk[axis];
            starts[axis] = r->starts[axis] + done[axis] * r->steps[axis];
            corner[axis] = starts[axis] - starts[axis] % length;
            counts[axis] = RF_MIN((corner[axis] + length - 1 - starts[axis]) / r->steps[axis] + 1,
                                  r->counts[axis] - done[axis]);
        }
        if (!is_unwritten(r->dataset, corner)) {
            H5Sselect_hyperslab(r->stored, H5S_SELECT_SET, starts, r->steps, counts, NULL);
            H5Sselect_hyperslab(r->wanted, H5S_SELECT_SET, done, NULL, counts, NULL);
            H5Dread(r->dataset, r->type, r->wanted, r->stored, r->transfer, r->elements);
        }
        while (--axis >= 0 && (done[axis] += counts[axis]) == r->counts[axis]) done[axis] = 0;
    }
}

/* Reads the reading's box, but with `rows` as its side along that axis, into dense `elements`. */
static rf_status read_rows(const rf_reading *reading, int along, rf_box_side rows, char *elements,
                           string_block **strings, rf_error *err) {
    rf_reader *reader = reading->reader;
    const rf_descriptor *descriptor = reader->descriptor;
    const rf_hdf5_descriptor *own = own_part(reader);
    reader_state *state = reader->state;
    int64_t bytes = rows.count * rows.to * descriptor->element_bytes;
    if (own->skips_unwritten)
        rf_repeat(elements, bytes, reader->parts.fill, descriptor->element_bytes);
    else /* libhdf5 leaves unwritten parts alone if the dataset has no fill; h5py gives zeros */
        memset(elements, 0, (size_t)bytes);
    rf_hdf5_enter();
    if (state->rows_spanned >= own->library.rows_per_opening) close_dataset(state);
    hid_t dataset = open_dataset(reader);
    rf_hdf5_lend(own->library.codecs, dataset);
    bool ends_rows = rows.start + rows.count == descriptor->dim[along];
    if (own->library.rows_per_opening < INT64_MAX)
        state->rows_spanned += along ? ends_rows : rows.count * rows.step;

    request r = {.dataset = dataset, .transfer = H5P_DEFAULT, .elements = elements};
    r.wanted = r.stored = rf_hdf5_scoped(H5Dget_space(dataset));
    if (own->space_ndim > 0) {
        for (int axis = 0; axis < descriptor->ndim; axis++) {
            const rf_box_side *side = axis == along ? &rows : &reading->side[axis];
            r.starts[axis] = (hsize_t)side->start;
            r.steps[axis] = (hsize_t)side->step;
            r.counts[axis] = (hsize_t)side->count;
        }
        H5Sselect_hyperslab(r.stored, H5S_SELECT_SET, r.starts, r.steps, r.counts, NULL);
        r.wanted = rf_hdf5_scoped(H5Screate_simple(descriptor->ndim, r.counts, NULL));
    }
    if (own->plain) {
        r.type = rf_hdf5_scoped(H5Dget_type(dataset));
    } else {
        r.type = rf_type_decode(encoded_type(reader), own->encoded_type_size);
        r.type =
            rf_leaves_memory_type(r.type, own->space_ndim, reading->targets, reading->target_count);
        r.transfer = rf_hdf5_scoped(H5Pcreate(H5P_DATASET_XFER));
        H5Pset_vlen_mem_manager(r.transfer, allocate_string, strings, keep_string, NULL);
    }
    if (rf_hdf5_failure()) return leave_with_outcome(dataset, err);
    if (H5Tget_size(r.type) != (size_t)descriptor->element_bytes)
        rf_fail(err, RF_ERR_IO, "its type has changed since the file was examined");
    else if (own->skips_unwritten)
        read_written_chunks(descriptor, &r);
    else
        H5Dread(r.dataset, r.type, r.wanted, r.stored, r.transfer, elements);
    return leave_with_outcome(dataset, err);
}

static rf_status read_fallback(const rf_reading *reading, rf_error *err) {
    const rf_reader *reader = reading->reader;
    const rf_descriptor *descriptor = reader->descriptor;
    const rf_hdf5_descriptor *own = own_part(reader);
    int along = 0;
    while (along < descriptor->ndim - 1 && reading->side[along].count == 1) along++;
    const rf_box_side *side = &reading->side[along];
    rf_box box = rf_reading_box(reading);
    int64_t row_elements = 1;
    bool is_dense = true;
    for (int axis = box.ndim - 1; axis >= along; axis--) {
        is_dense &= box.axis[axis].count == 1 || box.axis[axis].to_elements == row_elements;
        box.axis[axis].from_bytes = row_elements * descriptor->element_bytes;
        if (axis > along) row_elements *= box.axis[axis].count;
    }
    int64_t step = side->step, row_bytes = box.axis[along].from_bytes;
    bool sieving = step > 1 && own->plain && (step - 1) * row_bytes < RF_SMALL_GAP_BYTES &&
                   (!descriptor->chunked || step <= descriptor->chunk[along]);
    char *in_place = sieving || !is_dense ? NULL : reading->in_place;
    int64_t stride = box.axis[along].from_bytes = sieving ? step * row_bytes : row_bytes;
    int64_t at_once = RF_MIN(own->library.rows_per_call, own->library.rows_per_opening) / step;
    if (along) at_once = side->count;
    if (!in_place) at_once = RF_MIN(at_once, RF_SIEVE_BYTES / stride);
    at_once = RF_MAX(RF_MIN(at_once, side->count), 1);

    for (int64_t done = 0; done < side->count && err->status == RF_OK; done += at_once) {
        int64_t count = box.axis[along].count = RF_MIN(at_once, side->count - done);
        char *elements = in_place
                             ? in_place + done * row_bytes
                             : rf_reusable_reserve(&reading->buffers->elements, count * stride);
        if (!elements) return rf_fail_memory(err);
        string_block *strings = NULL;
        rf_box_side rows = {side->start + done * step, sieving ? 1 : step,
                            sieving ? (count - 1) * step + 1 : count, row_elements};
        read_rows(reading, along, rows, elements, &strings, err);
        box.from = elements;
        box.to = done * side->to;
        if (err->status == RF_OK && !in_place) rf_reading_deliver(reading, &box, err);
        free_strings(strings);
    }
    return err->status;
}

const rf_chunk_format rf_hdf5_chunk_format = {.state_bytes = sizeof(reader_state),
                                              .fetch_chunk = fetch_chunk,
                                              .find_chunk = rf_chunks_find,
                                              .read_fallback = read_fallback,
                                              .read_heap = rf_heap_read,
                                              .release = release};
