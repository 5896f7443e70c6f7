#include "io/hdf5/write/copy.h"

#include "base/interrupt.h"
#include "io/fs/buffer.h"
#include "io/hdf5/descriptor.h"
#include "io/hdf5/write/private.h"

/* The second bounds what values of variable length take. */
enum { BLOCK_BYTES = 1 << 20, BLOCK_SEQUENCES = 4096 };

/* A dataset and its copy, in blocks that are numbered in C order. They are its chunks, if any. */
typedef struct {
    hid_t from, to, type;
    int ndim;
    hsize_t dim[H5S_MAX_RANK], block[H5S_MAX_RANK];
    int64_t blocks;
    bool chunked;
    const rf_value_editor *editor;
    rf_reusable buffer;
    int64_t bytes; /* of the chunks moved */
    rf_error *err;
} copying;

static bool is_sequence(hid_t type) {
    H5T_class_t class = H5Tget_class(type);
    return class == H5T_VLEN || (class == H5T_STRING && H5Tis_variable_str(type) > 0);
}

static bool has_sequences(hid_t type) { return rf_type_has(type, is_sequence); }

static copying begin_copying_with(hid_t from, hid_t creation, hid_t to, rf_error *err) {
    copying c = {from, to, rf_hdf5_scoped(H5Dget_type(from)), .err = err};
    hid_t space = rf_hdf5_scoped(H5Dget_space(from));
    c.ndim = H5Sget_simple_extent_dims(space, c.dim, NULL);
    rf_hdf5_lend(rf_hdf5_codecs_of(creation), H5I_INVALID_HID);
    c.chunked = H5Pget_layout(creation) == H5D_CHUNKED;
    if (c.chunked) H5Pget_chunk(creation, H5S_MAX_RANK, c.block);
    hsize_t room = BLOCK_BYTES / RF_MAX(H5Tget_size(c.type), 1);
    if (has_sequences(c.type)) room = RF_MIN(room, BLOCK_SEQUENCES);
    c.blocks = H5Sget_simple_extent_npoints(space) > 0;
    for (int axis = c.ndim - 1; axis >= 0; axis--) {
        c.block[axis] = RF_MAX(c.chunked ? c.block[axis] : RF_MIN(room, c.dim[axis]), 1);
        room /= c.block[axis];
        c.blocks = rf_saturating_times(
            c.blocks, (int64_t)((c.dim[axis] + c.block[axis] - 1) / c.block[axis]));
    }
    return c;
}

static copying begin_copying(hid_t from, hid_t to, rf_error *err) {
    return begin_copying_with(from, rf_hdf5_scoped(H5Dget_create_plist(from)), to, err);
}

static void find_block(const copying *c, int64_t number, hsize_t *corner, hsize_t *count) {
    for (int axis = c->ndim - 1; axis >= 0; axis--) {
        hsize_t across = (c->dim[axis] + c->block[axis] - 1) / c->block[axis];
        corner[axis] = (hsize_t)number % across * c->block[axis];
        count[axis] = RF_MIN(c->block[axis], c->dim[axis] - corner[axis]);
        number = (int64_t)((hsize_t)number / across);
    }
}

static bool goes_on(const copying *c) {
    return c->err->status == RF_OK && !rf_hdf5_failure() && !rf_hdf5_breakdown();
}

/* Some versions of libhdf5 fail for an unwritten chunk as for a damaged index, which
 * rf_chunks_written tells apart. */
static hsize_t stored_bytes(hid_t dataset, const hsize_t *corner) {
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(dataset, corner, &bytes) >= 0) return bytes;
    rf_hdf5_forget_failure();
    return 0;
}

static char *reserve(copying *c, int64_t bytes) {
    char *room = rf_reusable_reserve(&c->buffer, bytes);
    if (!room) rf_fail_memory(c->err);
    return room;
}

typedef struct {
    const char *bytes; /* NULL if it is unwritten, or on failure */
    hsize_t size;
    uint32_t skipped;
} fetched;

/* An unwritten chunk has a size while a reader of the dataset has its fill in libhdf5's cache. */
static fetched fetch_chunk(copying *c, const hsize_t *corner) {
    fetched chunk = {.size = stored_bytes(c->from, corner)};
    char *bytes = chunk.size ? reserve(c, (int64_t)chunk.size) : NULL;
    if (!bytes) return chunk;
    if (rf_chunk_fetch(c->from, corner, &chunk.skipped, bytes, chunk.size) >= 0)
        chunk.bytes = bytes;
    else if (strstr(rf_hdf5_failure(), "address isn't defined"))
        rf_hdf5_forget_failure();
    return chunk;
}

static void put_chunk(copying *c, const hsize_t *corner, fetched chunk) {
    if (!chunk.bytes) return;
    H5Dwrite_chunk(c->to, H5P_DEFAULT, chunk.skipped, corner, chunk.size, chunk.bytes);
    c->bytes += (int64_t)chunk.size;
}

static hid_t selected(const copying *c, hid_t dataset, const hsize_t *corner,
                      const hsize_t *count) {
    if (c->blocks == 1 && !c->chunked) return H5S_ALL;
    int ndim = c->ndim;
    hid_t space = rf_hdf5_scoped(H5Dget_space(dataset));
    if (ndim) H5Sselect_hyperslab(space, H5S_SELECT_SET, corner, NULL, count, NULL);
    return space;
}

static void copy_values(copying *c, const hsize_t *from, const hsize_t *to, const hsize_t *count) {
    int mark = rf_hdf5_mark();
    hid_t space = rf_hdf5_scoped(H5Screate_simple(c->ndim, count, NULL));
    int64_t elements = H5Sget_simple_extent_npoints(space);
    int64_t size = elements * (int64_t)H5Tget_size(c->type);
    char *values = size > 0 ? reserve(c, size) : NULL;
    if (values && H5Dread(c->from, c->type, space, selected(c, c->from, from, count), H5P_DEFAULT,
                          memset(values, 0, (size_t)size)) >= 0) {
        if (c->editor) c->editor->edit(c->editor->context, c->type, values, (size_t)elements);
        H5Dwrite(c->to, c->type, space, selected(c, c->to, to, count), H5P_DEFAULT, values);
        if (has_sequences(c->type)) rf_type_reclaim(c->type, space, values);
    }
    rf_hdf5_release(mark);
}

static void copy_blocks(copying *c) {
    /* Stored sequences and references are addresses in their own file. */
    bool as_stored = c->chunked && !c->editor && !has_sequences(c->type);
    int64_t written =
        c->chunked ? rf_chunks_written(c->from) : (H5Dget_storage_size(c->from) > 0) * c->blocks;
    int64_t present = as_stored ? rf_chunks_written(c->to) : 0, left = written - present;
    for (int64_t i = 0; i < c->blocks && left > 0 && goes_on(c); i++) {
        hsize_t corner[H5S_MAX_RANK], count[H5S_MAX_RANK];
        find_block(c, i, corner, count);
        if (rf_interrupt_check(c->err) != RF_OK) break;
        if (present && stored_bytes(c->to, corner)) continue;
        fetched chunk = c->chunked ? fetch_chunk(c, corner) : (fetched){0};
        if (c->chunked && !chunk.bytes) continue;
        if (as_stored)
            put_chunk(c, corner, chunk);
        else
            copy_values(c, corner, corner, count);
        left--;
    }
    rf_reusable_free(&c->buffer);
}

void rf_edit_copy_contents(hid_t from, hid_t to, const rf_value_editor *editor, rf_error *err) {
    copying c = begin_copying(from, to, err);
    c.editor = editor;
    copy_blocks(&c);
}

/* libhdf5 refuses a mandatory filter that it cannot apply, even if it is never asked to. */
static void excuse_filters(hid_t creation, bool all) {
    for (int i = 0; i < H5Pget_nfilters(creation) && !rf_hdf5_failure(); i++) {
        unsigned flags = 0, abilities = 0, values[256]; /* the most that it hands out */
        size_t count = sizeof values / sizeof *values;
        H5Z_filter_t id =
            H5Pget_filter2(creation, (unsigned)i, &flags, &count, values, 0, NULL, NULL);
        if (H5Zfilter_avail(id) > 0) H5Zget_filter_info(id, &abilities);
        if ((all || !(abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED)) &&
            !(flags & H5Z_FLAG_OPTIONAL))
            H5Pmodify_filter(creation, id, flags | H5Z_FLAG_OPTIONAL,
                             RF_MIN(count, sizeof values / sizeof *values), values);
    }
}

hid_t rf_edit_exact_creation(hid_t from) {
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(from));
    H5Pset_obj_track_times(creation, false);
    if (H5Pget_layout(creation) != H5D_CHUNKED) return creation;
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_INCR);
    rf_hdf5_lend(rf_hdf5_codecs_of(creation), H5I_INVALID_HID);
    excuse_filters(creation, has_sequences(rf_hdf5_scoped(H5Dget_type(from))));
    return creation;
}

hid_t rf_edit_create_like(rf_output *output, const char *name, hid_t from, hid_t creation) {
    hid_t type = rf_edit_type_like(output, rf_hdf5_scoped(H5Dget_type(from)), name);
    return rf_hdf5_create_dataset(output->id, name, type, rf_hdf5_scoped(H5Dget_space(from)),
                                  rf_edit_utf8_link(), creation);
}

bool rf_edit_copy_dataset(rf_output *output, const char *name, hid_t from, rf_error *err) {
    enum { FEW_BLOCKS = 1 << 16 };
    hid_t creation = rf_edit_exact_creation(from);
    copying c = begin_copying_with(from, creation, H5I_INVALID_HID, err);
    int64_t written = c.chunked ? rf_chunks_written(from) : 0;
    /* Only H5Ocopy finds a few chunks among very many without asking for each. */
    bool is_sparse = written && c.blocks > FEW_BLOCKS && c.blocks / RF_SPARSE_FROM > written;
    if (is_sparse || H5Pget_layout(creation) == H5D_VIRTUAL ||
        H5Pget_external_count(creation) > 0) {
        hid_t options = rf_hdf5_scoped(H5Pcreate(H5P_OBJECT_COPY));
        H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG);
        H5Ocopy(from, ".", output->id, name, options, rf_edit_utf8_link());
        return false;
    }
    if (rf_atomic_file_check_space(&output->file, name, (int64_t)H5Dget_storage_size(from), err) !=
        RF_OK)
        return false;
    c.to = rf_edit_create_like(output, name, from, creation);
    if (H5Tdetect_class(c.type, H5T_REFERENCE) > 0) return false;
    copy_blocks(&c);
    return true;
}

rf_status rf_edit_end_copy(const rf_output *output, const char *name, rf_origin origin,
                           rf_error *err) {
    rf_hdf5_release(0);
    const char *cause = rf_hdf5_breakdown() ? rf_hdf5_breakdown() : rf_hdf5_failure();
    if (cause)
        rf_fail(err, RF_ERR_IO, "cannot copy %s from %s to %s: %s", origin.name, origin.file,
                output->file.label, cause);
    return rf_edit_end(output, name, err);
}

static hid_t open_copy(const rf_output *output, const rf_output_form *form) {
    return rf_hdf5_scoped(H5Dopen2(output->id, form->name, H5P_DEFAULT));
}

rf_status rf_output_move_chunks(rf_output *output, const rf_output_form *form, int64_t first,
                                int64_t end, int64_t all, int64_t *bytes, rf_error *err) {
    rf_edit_begin(output);
    copying c =
        begin_copying(rf_edit_open_origin(output, form->origin), open_copy(output, form), err);
    int64_t last = (int64_t)((__int128)c.blocks * end / all);
    for (int64_t i = (int64_t)((__int128)c.blocks * first / all); i < last && goes_on(&c); i++) {
        hsize_t corner[H5S_MAX_RANK], count[H5S_MAX_RANK];
        find_block(&c, i, corner, count);
        put_chunk(&c, corner, fetch_chunk(&c, corner));
    }
    rf_reusable_free(&c.buffer);
    *bytes += c.bytes;
    return rf_edit_end_copy(output, form->name, form->origin, err);
}

rf_status rf_output_move_other_chunks(rf_output *output, const rf_output_form *form,
                                      rf_error *err) {
    rf_edit_begin(output);
    rf_edit_copy_contents(rf_edit_open_origin(output, form->origin), open_copy(output, form), NULL,
                          err);
    return rf_edit_end_copy(output, form->name, form->origin, err);
}

rf_status rf_output_copy_rows(rf_output *output, const rf_output_form *form, rf_origin origin,
                              int64_t from, int64_t to, int64_t rows, rf_error *err) {
    rf_edit_begin(output);
    copying c = {rf_edit_open_origin(output, origin), open_copy(output, form),
                 rf_element_stored_type(&form->element), form->ndim, .err = err};
    rf_hdf5_lend(rf_hdf5_codecs_of(rf_hdf5_scoped(H5Dget_create_plist(c.from))) |
                     rf_hdf5_codecs_of(rf_hdf5_scoped(H5Dget_create_plist(c.to))),
                 output->id);
    int64_t step = form->chunked ? form->chunk[0] : 1;
    step *=
        RF_MAX(BLOCK_BYTES / RF_MAX(form->row_elements * form->element.stored_bytes * step, 1), 1);
    hsize_t count[H5S_MAX_RANK], source[H5S_MAX_RANK] = {0}, target[H5S_MAX_RANK] = {0};
    for (int axis = 1; axis < form->ndim; axis++) count[axis] = (hsize_t)form->dim[axis];
    for (int64_t done = 0; done < rows && rf_interrupt_check(err) == RF_OK && goes_on(&c);
         done += (int64_t)count[0]) {
        source[0] = (hsize_t)from + (hsize_t)done;
        target[0] = (hsize_t)to + (hsize_t)done;
        count[0] = (hsize_t)RF_MIN(step - (to + done) % step, rows - done);
        copy_values(&c, source, target, count);
    }
    rf_reusable_free(&c.buffer);
    return rf_edit_end_copy(output, form->name, origin, err);
}
