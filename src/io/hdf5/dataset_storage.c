/* How a dataset is stored, as far as that does not depend on the type that it is read as. */
#include "io/hdf5/descriptor.h"
#include "io/hdf5/filters.h"

enum { LARGEST_CHUNK_IN_A_PASS = 1 << 30 };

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

void rf_dataset_storage(hid_t dataset, hid_t creation, rf_input_storage *s) {
    hid_t space = rf_hdf5_scoped(H5Dget_space(dataset));
    hsize_t dim[H5S_MAX_RANK] = {0}, most[H5S_MAX_RANK] = {0};
    int ndim = H5Sget_simple_extent_dims(space, dim, most);
    s->ndim = RF_MIN(ndim, RF_MAX_DIMS);
    for (int axis = 0; axis < s->ndim; axis++) {
        s->dim[axis] = (int64_t)dim[axis];
        s->most[axis] = most[axis] > INT64_MAX ? RF_UNLIMITED : (int64_t)most[axis];
    }
    H5D_layout_t layout = H5Pget_layout(creation);
    s->is_elsewhere = layout == H5D_VIRTUAL || H5Pget_external_count(creation) > 0;
    if (layout == H5D_CHUNKED)
        note_chunks(dataset, creation, rf_hdf5_scoped(H5Dget_type(dataset)), s);
    if (layout == H5D_CONTIGUOUS && !s->is_elsewhere) {
        s->has_gaps = !H5Dget_storage_size(dataset);
        s->suits_a_pass = !s->has_gaps && ndim > 0;
    }
}
