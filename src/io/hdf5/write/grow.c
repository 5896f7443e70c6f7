/* Makes room for appended rows in a dataset of the file that an output adds to. */
#include "io/hdf5/descriptor.h"
#include "io/hdf5/lent_filters.h"
#include "io/hdf5/write/earlier.h"

/* Its chunks at the edges have no filters, which they would have to gain as it grows. */
static bool has_raw_edges(hid_t creation) {
    unsigned options = 0;
    H5Pget_chunk_opts(creation, &options);
    return options && H5Pget_nfilters(creation) > 0;
}

bool rf_can_grow_in_place(hid_t dataset) {
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    hsize_t most[H5S_MAX_RANK] = {0};
    if (H5Pget_layout(creation) != H5D_CHUNKED) return false;
    H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Dget_space(dataset)), NULL, most);
    return most[0] == H5S_UNLIMITED;
}

bool rf_takes_chunks_of(hid_t dataset, const rf_output_form *form) {
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    hsize_t chunk[H5S_MAX_RANK] = {0};
    H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    bool takes = !form->element.converted && form->kept_rows % form->chunk[0] == 0 &&
                 H5Pget_nfilters(creation) == form->filters.count && !has_raw_edges(creation);
    for (int axis = 0; axis < form->ndim; axis++)
        takes &= (int64_t)chunk[axis] == form->chunk[axis];
    for (int i = 0; takes && i < form->filters.count; i++)
        takes = rf_filter_at(creation, i).codec == form->filters.at[i].codec;
    return takes;
}

void rf_write_plain_chunk(hid_t dataset, const rf_output_form *form, const int64_t *start,
                          const void *elements) {
    hsize_t chunk[RF_MAX_DIMS], count[RF_MAX_DIMS], corner[RF_MAX_DIMS];
    for (int axis = 0; axis < form->ndim; axis++) {
        chunk[axis] = (hsize_t)form->chunk[axis];
        count[axis] = (hsize_t)RF_MIN(form->chunk[axis], form->dim[axis] - start[axis]);
        corner[axis] = (hsize_t)start[axis] + (axis ? 0 : (hsize_t)form->kept_rows);
    }
    int mark = rf_hdf5_mark();
    hid_t in_memory = rf_hdf5_scoped(H5Screate_simple(form->ndim, chunk, NULL));
    hid_t in_file = rf_hdf5_scoped(H5Dget_space(dataset));
    H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, (hsize_t[RF_MAX_DIMS]){0}, NULL, count, NULL);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, corner, NULL, count, NULL);
    H5Dwrite(dataset, rf_element_stored_type(&form->element), in_memory, in_file, H5P_DEFAULT,
             elements);
    rf_hdf5_release(mark);
}

/* With chunks and no limit on its rows, and otherwise as it was. */
static hid_t copy_able_to_grow(rf_output *output, const rf_output_form *form, rf_error *err) {
    hid_t from = rf_earlier_open(output, form->name);
    hid_t type = rf_edit_type_like(output, rf_hdf5_scoped(H5Dget_type(from)), form->name);
    hid_t creation = rf_edit_exact_creation(from);
    hsize_t dim[H5S_MAX_RANK] = {0}, most[H5S_MAX_RANK] = {0}, chunk[RF_MAX_DIMS];
    H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Dget_space(from)), dim, most);
    most[0] = H5S_UNLIMITED;
    if (H5Pget_layout(creation) != H5D_CHUNKED) {
        creation = rf_edit_tracking(H5P_DATASET_CREATE, rf_tracking_of(from));
        rf_keep_fill_value(from, type, creation, err);
        for (int axis = 0; axis < form->ndim; axis++) chunk[axis] = (hsize_t)form->chunk[axis];
        for (int axis = 1; axis < form->ndim; axis++) most[axis] = RF_MAX(most[axis], chunk[axis]);
        H5Pset_chunk(creation, form->ndim, chunk);
    }
    if (!form->kept_rows) dim[0] = 0;
    hid_t to = rf_hdf5_create_dataset(output->id, form->name, type,
                                      rf_hdf5_scoped(H5Screate_simple(form->ndim, dim, most)),
                                      rf_edit_utf8_link(), creation);
    if (form->kept_rows) rf_edit_copy_contents(from, to, NULL, err);
    return to;
}

void rf_edit_extend(rf_output *output, const rf_output_form *form, rf_error *err) {
    hid_t dataset = rf_earlier_is_cloned(output)
                        ? rf_hdf5_scoped(H5Dopen2(output->id, form->name, H5P_DEFAULT))
                        : copy_able_to_grow(output, form, err);
    if (err->status != RF_OK || rf_hdf5_failure()) return;
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    rf_hdf5_lend(rf_hdf5_codecs_of(creation), output->id);
    if (form->filters.count && !form->element.converted && !rf_takes_chunks_of(dataset, form)) {
        rf_fail(err, RF_ERR_JOB,
                "cannot append to %s in %s, since Riffle cannot encode chunks as it stores them; "
                "copy it with a compression= first",
                form->name, output->file.label);
        return;
    }
    hsize_t dim[H5S_MAX_RANK] = {0};
    H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Dget_space(dataset)), dim, NULL);
    /* libhdf5 keeps the filter mask of a chunk that is replaced by one of the same size. */
    if (form->filters.count && dim[0] > (hsize_t)form->kept_rows) {
        dim[0] = (hsize_t)form->kept_rows;
        H5Dset_extent(dataset, dim);
    }
    for (int axis = 1; axis < form->ndim; axis++) dim[axis] = (hsize_t)form->dim[axis];
    dim[0] = (hsize_t)form->kept_rows + (hsize_t)form->dim[0];
    H5Dset_extent(dataset, dim);
}
