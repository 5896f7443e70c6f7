/* Reads a dataset's rows: by pread where they lie plainly in the file, else through libhdf5. */
#include "io/reader.h"

#include <assert.h>
#include <stdio.h>

enum {
    /* Below this gap between wanted rows, reading across it costs less than skipping it,
     * whether by another system call or by a strided selection in libhdf5. */
    SMALL_GAP_BYTES = 4 << 10,
    SIEVE_BYTES = 64 << 10,
    VIEW_SPAN_BYTES = 16 << 20,
};

static rf_status read_directly(const rf_dataset *dataset, int64_t start, int64_t step,
                               int64_t count, char *rows, rf_error *err) {
    rf_file *file = dataset->input->file;
    int64_t row_bytes = dataset->row_bytes, offset = dataset->offset + start * row_bytes;
    if (step == 1) return rf_file_read(file, offset, rows, count * row_bytes, err);
    for (int64_t i = 0; i < count; i++, offset += step * row_bytes)
        if (rf_file_read(file, offset, rows + i * row_bytes, row_bytes, err)) return err->status;
    return RF_OK;
}

static void close_in_library(rf_dataset *dataset) {
    if (dataset->id >= 0) H5Dclose(dataset->id);
    dataset->id = H5I_INVALID_HID;
    dataset->rows_spanned = 0;
}

static void open_in_library(rf_dataset *dataset) {
    hid_t access = rf_hdf5_scoped(H5Pcreate(H5P_DATASET_ACCESS));
    H5Pset_chunk_cache(access, (size_t)dataset->cache.slots, (size_t)dataset->cache.bytes, 0.0);
    dataset->id = H5Dopen2(dataset->input->id, dataset->info.name, access);
}

static void read_hyperslab(rf_dataset *dataset, int64_t start, int64_t step, int64_t count,
                           void *rows) {
    hid_t stored = rf_hdf5_scoped(H5Dget_space(dataset->id)), wanted = stored;
    hsize_t starts[H5S_MAX_RANK] = {(hsize_t)start}, steps[H5S_MAX_RANK], counts[H5S_MAX_RANK];
    int ndim = H5Sget_simple_extent_dims(stored, counts, NULL);
    if (ndim > 0) {
        /* An unlimited virtual dataset may have grown since it was examined. */
        for (int axis = 1; axis < ndim; axis++) {
            steps[axis] = 1;
            counts[axis] = (hsize_t)dataset->info.dim[axis];
        }
        steps[0] = (hsize_t)step;
        counts[0] = (hsize_t)count;
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, starts, steps, counts, NULL);
        wanted = rf_hdf5_scoped(H5Screate_simple(ndim, counts, NULL));
    }
    hid_t type = rf_type_for_reading(rf_hdf5_scoped(H5Dget_type(dataset->id)), dataset->encoding);
    H5Dread(dataset->id, type, wanted, stored, H5P_DEFAULT, rows);
}

static rf_status fail_to_read(const rf_dataset *dataset, rf_error *err) {
    char cause[512], filter[96];
    snprintf(cause, sizeof cause, "%s", rf_hdf5_failure());
    if (rf_storage_lacks_filter(dataset->id, filter, sizeof filter))
        snprintf(cause, sizeof cause,
                 "libhdf5 lacks its filter %s; set HDF5_PLUGIN_PATH to a folder with that plugin",
                 filter);
    return rf_fail(err, RF_ERR_IO, "cannot read %s in %s: %s", dataset->info.name,
                   dataset->info.file, cause);
}

/* Call inside a visit. */
static rf_status read_through_library(rf_dataset *dataset, int64_t start, int64_t step,
                                      int64_t count, char *rows, rf_error *err) {
    int64_t span = RF_MIN(dataset->cache.rows_per_call, dataset->rows_per_opening);
    int mark = rf_hdf5_mark();
    for (int64_t done = 0; done < count;) {
        int64_t taken = RF_MIN(count - done, RF_MAX(span / step, 1));
        if (dataset->rows_spanned >= dataset->rows_per_opening) close_in_library(dataset);
        if (dataset->id < 0) open_in_library(dataset);
        read_hyperslab(dataset, start + done * step, step, taken, rows + done * dataset->row_bytes);
        if (rf_hdf5_failure()) return fail_to_read(dataset, err);
        rf_hdf5_release(mark);
        if (dataset->rows_per_opening < INT64_MAX) dataset->rows_spanned += taken * step;
        done += taken;
    }
    return RF_OK;
}

static rf_status read_stored(rf_dataset *dataset, int64_t start, int64_t step, int64_t count,
                             char *rows, rf_error *err) {
    if (dataset->direct) return read_directly(dataset, start, step, count, rows, err);
    /* libhdf5 leaves unwritten parts alone if the dataset has no fill; h5py gives zeros. */
    memset(rows, 0, (size_t)(count * dataset->row_bytes));
    rf_hdf5_enter();
    rf_status status = read_through_library(dataset, start, step, count, rows, err);
    rf_hdf5_leave();
    return status;
}

static void pick_rows(char *to, const char *from, int64_t stride, int64_t count, size_t row_bytes) {
    for (int64_t i = 0; i < count; i++, to += row_bytes, from += stride) {
        switch (row_bytes) { /* a copy of known size is one instruction, not a call */
        case 1: memcpy(to, from, 1); break;
        case 2: memcpy(to, from, 2); break;
        case 4: memcpy(to, from, 4); break;
        case 8: memcpy(to, from, 8); break;
        default: memcpy(to, from, row_bytes); break;
        }
    }
}

/* Reads the gaps too, a bufferful at a time. */
static rf_status read_through_sieve(rf_dataset *dataset, int64_t start, int64_t step, int64_t count,
                                    char *rows, rf_error *err) {
    char sieve[SIEVE_BYTES];
    int64_t row_bytes = dataset->row_bytes, stride = step * row_bytes;
    for (int64_t done = 0; done < count;) {
        int64_t taken = RF_MIN(count - done, SIEVE_BYTES / stride);
        if (read_stored(dataset, start + done * step, 1, (taken - 1) * step + 1, sieve, err))
            return err->status;
        pick_rows(rows + done * row_bytes, sieve, stride, taken, (size_t)row_bytes);
        done += taken;
    }
    return RF_OK;
}

rf_status rf_dataset_read(rf_dataset *dataset, int64_t start, int64_t step, int64_t count,
                          void *rows, rf_error *err) {
    assert(start >= 0 && step > 0 && count >= 0);
    int64_t bytes = count * dataset->row_bytes;
    if (bytes == 0) return RF_OK;
    if (count == 1) step = 1; /* any step is in range then, however it would overflow */
    bool small_gaps = step > 1 && (step - 1) * dataset->row_bytes < SMALL_GAP_BYTES;
    rf_status status =
        (small_gaps ? read_through_sieve : read_stored)(dataset, start, step, count, rows, err);
    if (status == RF_OK)
        rf_encoding_finish(dataset->encoding, rows, bytes / rf_dtype_size(dataset->info.dtype));
    return status;
}

void rf_dataset_rest(rf_dataset *dataset) {
    if (dataset->direct) return;
    rf_hdf5_enter();
    close_in_library(dataset);
    rf_hdf5_leave();
}

rf_dataset_layout rf_dataset_describe(const rf_dataset *dataset) {
    return (rf_dataset_layout){.direct = dataset->direct,
                               .chunk_rows = dataset->cache.chunk_rows,
                               .cache_bytes = dataset->held_bytes};
}

/* With a user block, H5Dget_offset gives a plausible address even for a dataset that was never
 * written, so ask whether it has storage. */
static void choose_direct_reading(rf_dataset *dataset, hid_t id, int64_t bytes) {
    rf_input *input = dataset->input;
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(id));
    if (!dataset->encoding.plain || H5Pget_layout(creation) != H5D_CONTIGUOUS ||
        H5Pget_external_count(creation) != 0 || !rf_storage_note_home(input, id) ||
        H5Dget_storage_size(id) == 0)
        return;
    haddr_t offset = H5Dget_offset(id);
    if (H5Dget_storage_size(id) < (hsize_t)bytes || offset > (haddr_t)input->size ||
        bytes > input->size - (int64_t)offset)
        RF_INPUT_RAISE(input, "cannot read %s in %s: the file is truncated or damaged",
                       dataset->info.name, input->path);
    dataset->direct = true;
    dataset->offset = (int64_t)offset;
}

static void plan_caching(rf_dataset *dataset, hid_t id) {
    int64_t caches;
    dataset->cache = rf_storage_survey(dataset->input, dataset->info.name, id, &caches);
    dataset->rows_per_opening = INT64_MAX;
    dataset->held_bytes = dataset->cache.bytes + dataset->cache.decoding_bytes;
    if (caches > 1) {
        int64_t span_bytes = RF_MAX(4 * dataset->cache.bytes, VIEW_SPAN_BYTES);
        dataset->rows_per_opening = RF_MAX(span_bytes / RF_MAX(dataset->row_bytes, 1), 1);
        dataset->held_bytes += dataset->cache.bytes * RF_MIN(caches - 1, 4) + VIEW_SPAN_BYTES;
    }
}

/* Writers may skip an optional filter, so only a read shows that its lack matters. */
static void refuse_missing_filter(rf_dataset *dataset, hid_t id) {
    char filter[96];
    if (!rf_storage_lacks_filter(id, filter, sizeof filter)) return;
    rf_hdf5_forget_failure();
    char *row = rf_arena_alloc(&dataset->input->arena, (size_t)dataset->row_bytes, 1);
    rf_error err = {0};
    read_through_library(dataset, 0, 1, 1, row, &err);
    close_in_library(dataset);
    if (err.status != RF_OK) rf_reraise(&dataset->input->arena, &err, (rf_pos){0});
}

rf_dataset *rf_dataset_open(rf_input *input, const char *name) {
    hid_t id = rf_object_open(input, name);
    if (H5Iget_type(id) != H5I_DATASET)
        RF_INPUT_RAISE(input, "%s in %s is a %s, not a dataset", name, input->path,
                       H5Iget_type(id) == H5I_GROUP ? "group" : "named type");
    rf_dataset *dataset = RF_NEW(&input->arena, rf_dataset, 1);
    hid_t space = rf_hdf5_scoped(H5Dget_space(id));
    rf_array shape;
    const char *obstacle =
        rf_type_examine(rf_hdf5_scoped(H5Dget_type(id)), space, &dataset->encoding, &shape);
    if (!obstacle && shape.ndim > 0 && H5Sget_simple_extent_type(space) != H5S_SIMPLE)
        obstacle = H5Sget_simple_extent_type(space) == H5S_NULL
                       ? "has no shape and no values (a null dataspace)"
                       : "is a scalar of an array type, which has no rows to read";
    if (obstacle) RF_INPUT_RAISE(input, "%s in %s %s", name, input->path, obstacle);

    dataset->input = input;
    dataset->id = H5I_INVALID_HID;
    dataset->info = (rf_dataset_info){.file = input->path,
                                      .name = rf_arena_copy(&input->arena, name, strlen(name)),
                                      .dtype = shape.dtype,
                                      .ndim = shape.ndim,
                                      .handle = dataset};
    memcpy(dataset->info.dim, shape.dim, sizeof shape.dim);
    dataset->row_bytes = rf_dtype_size(shape.dtype);
    for (int axis = 1; axis < shape.ndim; axis++) dataset->row_bytes *= shape.dim[axis];
    int64_t bytes = rf_array_size(&shape) * rf_dtype_size(shape.dtype);

    choose_direct_reading(dataset, id, bytes);
    plan_caching(dataset, id);
    if (rf_hdf5_failure())
        RF_INPUT_RAISE(input, "cannot read %s in %s: %s", name, input->path, rf_hdf5_failure());
    if (bytes > 0) refuse_missing_filter(dataset, id);
    return dataset;
}
