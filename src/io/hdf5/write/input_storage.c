#include "io/hdf5/write/input_storage.h"

#include "io/hdf5/descriptor.h"
#include "io/hdf5/filters.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/write/private.h"

#include <stdlib.h>

enum { LARGEST_CHUNK_IN_A_PASS = 1 << 30 };

static bool is_long_float(hid_t type) {
    return H5Tget_class(type) == H5T_FLOAT && H5Tget_precision(type) > 64;
}

/* Returns whether all of them can be undone. */
static bool note_filters(hid_t creation, rf_filters *filters) {
    bool available = true;
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        rf_filter filter = rf_filter_at(creation, i);
        if (i < RF_MOST_FILTERS) filters->at[filters->count++] = filter;
        available &= rf_hdf5_has_filter((H5Z_filter_t)rf_filter_to_hdf5(&filter).id);
    }
    return available;
}

static void note_chunks(hid_t dataset, hid_t creation, hid_t type, rf_input_storage *s) {
    hsize_t chunk[H5S_MAX_RANK] = {0};
    double all = 1, bytes = (double)H5Tget_size(type);
    s->chunked = true;
    H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    for (int axis = 0; axis < s->ndim; axis++) {
        s->chunk[axis] = (int64_t)RF_MAX(chunk[axis], 1);
        all *= (double)rf_ceil_div(s->dim[axis], s->chunk[axis]);
        bytes *= (double)s->chunk[axis];
    }
    int64_t written = rf_chunks_written(dataset);
    s->has_gaps = (double)written < all;
    s->suits_a_pass = note_filters(creation, &s->filters) && written &&
                      (double)written * RF_SPARSE_FROM >= all && bytes <= LARGEST_CHUNK_IN_A_PASS;
}

static bool can_read_first_element(hid_t dataset, hid_t type, hid_t space) {
    if (rf_hdf5_failure() || H5Sget_simple_extent_npoints(space) <= 0) return true;
    void *element = calloc(1, H5Tget_size(type));
    hid_t one = rf_hdf5_scoped(H5Screate(H5S_SCALAR));
    if (H5Sget_simple_extent_ndims(space) > 0)
        H5Sselect_elements(space, H5S_SELECT_SET, 1, (const hsize_t[H5S_MAX_RANK]){0});
    if (!element) rf_hdf5_lack_memory();
    bool can = element && H5Dread(dataset, type, one, space, H5P_DEFAULT, element) >= 0;
    if (can) rf_type_reclaim(type, one, element);
    free(element);
    rf_hdf5_forget_failure();
    return can;
}

static void examine(hid_t dataset, const rf_type *read_as, hid_t common, rf_input_storage *s) {
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    hid_t space = rf_hdf5_scoped(H5Dget_space(dataset));
    hid_t type = rf_hdf5_scoped(H5Dget_type(dataset));
    hsize_t dim[H5S_MAX_RANK] = {0}, most[H5S_MAX_RANK] = {0};
    int ndim = H5Sget_simple_extent_dims(space, dim, most);
    s->ndim = RF_MIN(ndim, RF_MAX_DIMS);
    for (int axis = 0; axis < s->ndim; axis++) {
        s->dim[axis] = (int64_t)dim[axis];
        s->most[axis] = most[axis] > INT64_MAX ? RF_UNLIMITED : (int64_t)most[axis];
    }
    H5D_layout_t layout = H5Pget_layout(creation);
    bool is_external = H5Pget_external_count(creation) > 0;
    s->is_elsewhere = layout == H5D_VIRTUAL || is_external;
    s->is_lost = is_external && !can_read_first_element(dataset, type, space);
    s->is_rounded = rf_type_has(common, is_long_float);
    if (layout == H5D_CHUNKED) note_chunks(dataset, creation, type, s);
    if (layout == H5D_CONTIGUOUS && !is_external) {
        s->has_gaps = !H5Dget_storage_size(dataset);
        s->suits_a_pass = !s->has_gaps && ndim > 0;
    }
    if (rf_type_is_converted(read_as)) {
        s->suits_a_pass = false;
    } else {
        rf_fill_value_of(creation, common, s->fill);
        s->fill_bytes = (int64_t)H5Tget_size(common);
    }
}

rf_status rf_input_storage_examine(rf_origin dataset, const rf_type *type, rf_input_storage **out,
                                   rf_error *err) {
    rf_hdf5_enter();
    hid_t file = rf_hdf5_scoped(rf_input_file_open(dataset.file));
    hid_t common = rf_element_stored_type(&(rf_element){.type = type});
    *out = calloc(1, sizeof **out + H5Tget_size(common));
    if (*out)
        examine(rf_input_object_open(file, dataset.name), type, common, *out);
    else
        rf_fail_memory(err);
    const char *cause = rf_hdf5_breakdown() ? rf_hdf5_breakdown() : rf_hdf5_failure();
    if (cause)
        rf_fail(err, RF_ERR_IO, "cannot read %s in %s: %s", dataset.name, dataset.file, cause);
    rf_hdf5_leave();
    return err->status;
}
