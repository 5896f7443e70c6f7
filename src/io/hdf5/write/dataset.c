/* Adds datasets to an output, and writes the rows that only its owner can. */
#include "io/hdf5/filters.h"
#include "io/hdf5/lent_filters.h"
#include "io/hdf5/write/earlier.h"

#include <stdlib.h>

static int64_t shard_rows(const rf_output_form *form, int shard) {
    return rf_form_shard_start(form, shard + 1) - rf_form_shard_start(form, shard);
}

static void widen(const int64_t *values, int count, hsize_t *out) {
    for (int i = 0; i < count; i++) out[i] = (hsize_t)values[i];
}

/* With `rows` rows, and leave to grow to `most_rows`. */
static hid_t make_space(const rf_output_form *form, int64_t rows, int64_t most_rows) {
    if (!form->ndim || form->is_scalar) return rf_hdf5_scoped(H5Screate(H5S_SCALAR));
    hsize_t dims[RF_MAX_DIMS], most[RF_MAX_DIMS];
    widen(form->dim, form->ndim, dims);
    widen(form->dim, form->ndim, most);
    dims[0] = (hsize_t)rows;
    most[0] = (hsize_t)RF_MAX(rows, most_rows);
    return rf_hdf5_scoped(H5Screate_simple(form->ndim, dims, most));
}

/* The same, for the dataset itself: its axes may grow as its origin's could. */
static hid_t make_growing_space(const rf_output_form *form, int64_t rows, int64_t most_rows) {
    hid_t space = make_space(form, rows, most_rows);
    hsize_t dims[RF_MAX_DIMS], most[RF_MAX_DIMS];
    H5Sget_simple_extent_dims(space, dims, most);
    for (int axis = 0; axis < form->ndim; axis++)
        if (form->most[axis])
            most[axis] =
                form->most[axis] == RF_UNLIMITED ? H5S_UNLIMITED : (hsize_t)form->most[axis];
    if (form->ndim && !form->is_scalar) H5Sset_extent_simple(space, form->ndim, dims, most);
    return space;
}

static void select_rows(hid_t space, const rf_output_form *form, int64_t first, int64_t rows) {
    hsize_t start[RF_MAX_DIMS] = {(hsize_t)first}, count[RF_MAX_DIMS];
    widen(form->dim, form->ndim, count);
    count[0] = (hsize_t)rows;
    if (form->ndim && !form->is_scalar)
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
}

void rf_keep_fill_value(hid_t from, hid_t type, hid_t creation, rf_error *err) {
    void *fill = calloc(1, RF_MAX(H5Tget_size(type), 1));
    if (!fill) {
        rf_fail_memory(err);
    } else if (rf_fill_value_of(rf_hdf5_scoped(H5Dget_create_plist(from)), type, fill)) {
        H5Pset_fill_value(creation, type, fill);
        rf_type_reclaim(type, rf_hdf5_scoped(H5Screate(H5S_SCALAR)), fill);
    }
    free(fill);
}

/* What the rest of the dataset's properties are added to. */
static hid_t first_creation(rf_output *output, const rf_output_form *form, rf_error *err) {
    hid_t from = form->origin.file ? rf_edit_open_origin(output, form->origin) : H5I_INVALID_HID;
    if (form->is_exact) return rf_edit_exact_creation(from);
    hid_t creation = rf_edit_tracking(H5P_DATASET_CREATE,
                                      form->origin.file ? rf_tracking_of(from) : (rf_tracking){0});
    if (form->fill == form->own_fill || (form->fill && !form->is_like_origin))
        H5Pset_fill_value(creation, rf_element_packed_type(&form->element), form->fill);
    else if (form->is_like_origin)
        rf_keep_fill_value(from, rf_element_stored_type(&form->element), creation, err);
    return creation;
}

static hid_t create(rf_output *output, const rf_output_form *form, hid_t space, hid_t creation,
                    rf_error *err) {
    rf_edit_make_groups(output, form->name, false, err);
    hid_t type = rf_element_stored_type(&form->element);
    if (form->is_like_origin) {
        hid_t from = rf_edit_open_origin(output, form->origin);
        if (form->is_exact) return rf_edit_create_like(output, form->name, from, creation);
        hid_t old = rf_hdf5_scoped(H5Dget_type(from));
        if (H5Tequal(old, type) > 0) type = rf_edit_type_like(output, old, form->name);
    }
    return rf_hdf5_create_dataset(output->id, form->name, type, space, rf_edit_utf8_link(),
                                  creation);
}

static rf_status add_flat(rf_output *output, const rf_output_form *form, int64_t rows,
                          int64_t *offset, rf_error *err) {
    int64_t bytes = rows * form->row_bytes;
    if (rf_atomic_file_check_space(&output->file, form->name, bytes, err) != RF_OK)
        return err->status;
    rf_edit_begin(output);
    hid_t creation = first_creation(output, form, err);
    if (bytes > 0) H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    hid_t dataset = create(output, form, make_space(form, rows, rows), creation, err);
    if (bytes > 0) *offset = (int64_t)H5Dget_offset(dataset);
    if (rf_edit_end(output, form->name, err) != RF_OK || bytes == 0) return err->status;
    return rf_atomic_file_reserve(&output->file, form->name, *offset, bytes, err);
}

rf_status rf_output_add_dataset(rf_output *output, const rf_output_form *form, int shard,
                                int64_t *offset, rf_error *err) {
    int64_t rows = form->ndim ? shard_rows(form, shard) : 1;
    *offset = 0;
    if (form->extends && output->earlier) {
        rf_edit_begin(output);
        rf_edit_extend(output, form, err);
        return rf_edit_end(output, form->name, err);
    }
    if (rf_form_is_flat(form)) return add_flat(output, form, rows, offset, err);
    bool may_shrink = form->filters.count || form->leaves_gaps || form->is_exact;
    int64_t least_bytes = may_shrink ? 0 : rows * form->row_elements;
    if (rf_atomic_file_check_space(&output->file, form->name,
                                   least_bytes * form->element.stored_bytes, err) != RF_OK)
        return err->status;

    /* Reserved chunks that lie side by side can be written together. */
    bool reserves = rf_form_reserved_chunks(form);
    if (reserves && rf_output_end_edits(output, err) != RF_OK) return err->status;
    (reserves ? rf_edit_begin_packed : rf_edit_begin)(output);
    hid_t creation = first_creation(output, form, err);
    if (reserves) {
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    }
    hsize_t chunk[RF_MAX_DIMS];
    widen(form->chunk, form->ndim, chunk);
    if (form->chunked && !form->is_exact) H5Pset_chunk(creation, form->ndim, chunk);
    for (int i = 0; i < form->filters.count; i++) {
        rf_hdf5_filter filter = rf_filter_to_hdf5(&form->filters.at[i]);
        /* libhdf5 allows only optional filters on variable-length strings. */
        bool is_mandatory = filter.id == H5Z_FILTER_FLETCHER32 && !form->element.converted;
        rf_hdf5_lend(1U << form->filters.at[i].codec, output->id);
        H5Pset_filter(creation, (H5Z_filter_t)filter.id,
                      is_mandatory ? H5Z_FLAG_MANDATORY : H5Z_FLAG_OPTIONAL, filter.value_count,
                      filter.values);
    }
    /* A shard may be a row short of one chunk, which must fit in what the dataset can grow to. */
    create(output, form, make_growing_space(form, rows, rows ? form->chunk[0] : 0), creation, err);
    rf_edit_end(output, form->name, err);
    return reserves ? rf_output_end_edits(output, err) : err->status;
}

/* In the names of a virtual dataset's sources, % starts a pattern. The caller frees the result. */
static char *escaped(const char *name) {
    char *result = malloc(2 * strlen(name) + 1), *end = result;
    if (!result) return NULL;
    for (; *name; name++) {
        if (*name == '%') *end++ = '%';
        *end++ = *name;
    }
    *end = '\0';
    return result;
}

/* Maps the kept rows as the earlier view did, where each shard's dataset is one run of rows. */
static void map_kept_rows(hid_t earlier, const rf_output_form *form, hid_t whole, hid_t creation) {
    hid_t old = rf_hdf5_scoped(H5Dget_create_plist(earlier));
    size_t count = 0;
    if (form->kept_rows) H5Pget_virtual_count(old, &count);
    int mark = rf_hdf5_mark();
    for (size_t i = 0; i < count && !rf_hdf5_failure(); i++, rf_hdf5_release(mark)) {
        char file[PATH_MAX] = "", dataset[PATH_MAX] = "";
        hsize_t first[H5S_MAX_RANK] = {0}, last[H5S_MAX_RANK] = {0};
        hid_t place = rf_hdf5_scoped(H5Pget_virtual_vspace(old, i));
        H5Sget_select_bounds(place, first, last);
        int64_t rows = (int64_t)(last[0] - first[0]) + 1;
        if (H5Sget_select_npoints(place) != rows * form->row_elements ||
            H5Sget_select_type(rf_hdf5_scoped(H5Pget_virtual_srcspace(old, i))) != H5S_SEL_ALL)
            rf_hdf5_fail("it is a virtual dataset that Riffle did not make");
        H5Pget_virtual_filename(old, i, file, sizeof file);
        H5Pget_virtual_dsetname(old, i, dataset, sizeof dataset);
        select_rows(whole, form, (int64_t)first[0], rows);
        H5Pset_virtual(creation, whole, file, dataset, make_space(form, rows, 0));
    }
}

/* The properties of a view that extends one. Gives its space the axes that could grow. */
static hid_t extended_view(rf_output *output, const rf_output_form *form, hid_t whole,
                           rf_error *err) {
    hid_t earlier = rf_earlier_open(output, form->name);
    hid_t creation = rf_edit_tracking(H5P_DATASET_CREATE, rf_tracking_of(earlier));
    rf_keep_fill_value(earlier, rf_element_stored_type(&form->element), creation, err);
    hsize_t dims[H5S_MAX_RANK] = {0}, most[H5S_MAX_RANK] = {0};
    H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Dget_space(earlier)), NULL, most);
    H5Sget_simple_extent_dims(whole, dims, NULL);
    for (int axis = 0; axis < form->ndim; axis++) most[axis] = RF_MAX(most[axis], dims[axis]);
    H5Sset_extent_simple(whole, form->ndim, dims, most);
    map_kept_rows(earlier, form, whole, creation);
    return creation;
}

rf_status rf_output_add_view(rf_output *output, const rf_output_form *form, rf_error *err) {
    rf_edit_begin(output);
    hid_t whole = make_growing_space(form, form->kept_rows + form->dim[0], 0);
    hid_t creation =
        form->extends ? extended_view(output, form, whole, err) : first_creation(output, form, err);
    int mark = rf_hdf5_mark();
    for (int shard = 0; shard < form->shards && form->row_elements; shard++) {
        int64_t rows = shard_rows(form, shard);
        char path[PATH_MAX];
        if (!rows || rf_output_shard_path(output->file.target, output->addition, shard,
                                          form->shards, path, err))
            break;
        char *file = escaped(strrchr(path, '/') + 1), *dataset = escaped(form->name);
        select_rows(whole, form, form->kept_rows + rf_form_shard_start(form, shard), rows);
        if (file && dataset)
            H5Pset_virtual(creation, whole, file, dataset, make_space(form, rows, 0));
        else
            rf_fail_memory(err);
        free(file);
        free(dataset);
        rf_hdf5_release(mark);
    }
    H5Sselect_all(whole);
    create(output, form, whole, creation, err);
    return rf_edit_end(output, form->name, err);
}

static hid_t begin_writing(rf_output *output, const rf_output_form *form) {
    rf_edit_begin(output);
    for (int i = 0; i < form->filters.count; i++)
        rf_hdf5_lend(1U << form->filters.at[i].codec, output->id);
    if (output->written_form != form) {
        if (output->written_form) H5Dclose(output->written);
        output->written = H5Dopen2(output->id, form->name, H5P_DEFAULT);
        output->written_form = output->written >= 0 ? form : NULL;
    }
    if (form->extends)
        rf_hdf5_lend(rf_hdf5_codecs_of(rf_hdf5_scoped(H5Dget_create_plist(output->written))),
                     output->id);
    return output->written;
}

/* That come before the form's in this file. A shard has only new ones. */
static int64_t rows_before(const rf_output *output, const rf_output_form *form) {
    return output->earlier ? form->kept_rows : 0;
}

rf_status rf_output_write_chunks(rf_output *output, const rf_output_form *form, int64_t row,
                                 const rf_encoded_chunk *chunks, const char *bytes, rf_error *err) {
    hid_t dataset = begin_writing(output, form);
    const rf_output_form *stored = form->dataset ? form->dataset : form;
    bool are_plain = form->extends && output->earlier && !rf_takes_chunks_of(dataset, stored);
    for (int64_t i = 0; i < form->chunks_across && !rf_hdf5_failure(); i++) {
        if (!chunks[i].bytes) continue;
        int64_t start[RF_MAX_DIMS];
        hsize_t offset[RF_MAX_DIMS];
        rf_form_chunk_corner(form, row, i, start);
        if (are_plain) {
            rf_write_plain_chunk(dataset, stored, start, bytes + chunks[i].at);
            continue;
        }
        start[0] += rows_before(output, form);
        widen(start, stored->ndim, offset);
        H5Dwrite_chunk(dataset, H5P_DEFAULT, chunks[i].skipped, offset, chunks[i].bytes,
                       bytes + chunks[i].at);
    }
    return rf_edit_end(output, form->name, err);
}

static void write_selected(hid_t dataset, hid_t type, const rf_output_form *form, int64_t row,
                           int64_t rows, const void *elements) {
    hid_t in_file = rf_hdf5_scoped(H5Dget_space(dataset));
    select_rows(in_file, form, row, rows);
    H5Dwrite(dataset, type, make_space(form, rows, 0), in_file, H5P_DEFAULT, elements);
}

rf_status rf_output_write_converted(rf_output *output, const rf_output_form *form, int64_t row,
                                    int64_t rows, const void *elements, rf_error *err) {
    hid_t dataset = begin_writing(output, form);
    write_selected(dataset, rf_element_packed_type(&form->element), form,
                   rows_before(output, form) + row, rows, elements);
    return rf_edit_end(output, form->name, err);
}

/* The zeros at the end of a packed string are its padding. */
static rf_status check_strings(const rf_output_form *form, const char *elements, int64_t count,
                               rf_error *err) {
    const rf_element *element = &form->element;
    for (const rf_element_leaf *l = element->leaves; l < element->leaves + element->leaf_count; l++)
        for (int64_t i = 0; l->texts_at && i < count * l->count && err->status == RF_OK; i++) {
            const char *text = elements + i / l->count * element->bytes + l->texts_at +
                               i % l->count * (l->width + 1);
            int64_t length = l->width;
            while (length && !text[length - 1]) length--;
            rf_form_check_string(form, text, length, err);
        }
    return err->status;
}

rf_status rf_output_write_rows(rf_output *output, const rf_output_form *form, int64_t row,
                               int64_t rows, const char *elements, rf_error *err) {
    int64_t count = rows * form->row_elements;
    if (check_strings(form, elements, count, err) != RF_OK) return err->status;
    hid_t dataset = begin_writing(output, form);
    hid_t type = rf_element_packed_type(&form->element);
    size_t size = H5Tget_size(type);
    char *pointed = malloc((size_t)count * size + 1);
    if (pointed) {
        rf_element_point(&form->element, elements, count, size, pointed);
        write_selected(dataset, type, form, rows_before(output, form) + row, rows, pointed);
    } else {
        rf_fail_memory(err);
    }
    free(pointed);
    return rf_edit_end(output, form->name, err);
}
