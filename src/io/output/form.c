#include "io/output/form.h"

#include "base/text.h"

enum {
    CHUNK_BYTES = 1 << 20,
    WIDEST_WHOLE_ROW = 4 << 20,
    /* Codecs count in int, and libhdf5 before 2.0 stops at 4 GiB. */
    LARGEST_CHUNK = 2000 << 20,
    /* Chunks that libhdf5 fills itself must fit its cache, though a string's address is twice the
     * size of a pointer. */
    CONVERTED_CHUNK_BYTES = 256 << 10,
    /* The last chunk is written again with each append, so a small dataset has small ones. */
    LEAST_GROWING_CHUNK_BYTES = 32 << 10,
    LEAST_RESERVED_BYTES = 16 << 20,
    MOST_RESERVED_CHUNKS = 1 << 18, /* libhdf5 allocates them in one call, of about a second */
};

static void choose_chunk(rf_output_form *form, bool grows) {
    int64_t wanted = form->element.converted ? CONVERTED_CHUNK_BYTES : CHUNK_BYTES;
    int64_t inner = RF_MAX(form->row_elements, 1) * form->element.stored_bytes;
    memcpy(form->chunk, form->dim, sizeof form->chunk);
    form->chunk[0] = wanted / inner;
    if (grows)
        form->chunk[0] =
            RF_MIN(form->chunk[0], RF_MAX(form->dim[0], LEAST_GROWING_CHUNK_BYTES / inner));
    if (inner <= WIDEST_WHOLE_ROW) return;
    for (int axis = 1; axis < form->ndim && inner > wanted; axis++) {
        inner /= RF_MAX(form->dim[axis], 1);
        form->chunk[axis] = wanted / inner;
    }
}

/* An empty axis excuses nothing, so that every partial product of the shape fits too. */
static bool size_fits(const rf_output_form *form) {
    int64_t bound = RF_MAX(form->element.bytes, form->element.stored_bytes);
    for (int axis = 0; axis < form->ndim; axis++)
        if (__builtin_mul_overflow(bound, RF_MAX(form->dim[axis], 1), &bound)) return false;
    return true;
}

static void take_after(rf_output_form *form, const rf_storage *storage) {
    const rf_input_storage *like = storage->like;
    form->is_like_origin = form->origin.file;
    form->is_exact = storage->is_exact;
    form->is_moved |= form->is_exact && form->chunked;
    if (like->fill_bytes == form->element.bytes && !form->element.converted)
        form->fill = like->fill;
    form->leaves_gaps = storage->leaves_gaps && form->fill;
    for (int axis = 0; form->chunked && like->ndim == form->ndim && axis < form->ndim; axis++)
        if (like->most[axis] != like->dim[axis] &&
            (like->most[axis] == RF_UNLIMITED || like->most[axis] > form->dim[axis]))
            form->most[axis] = like->most[axis];
}

rf_status rf_form_complete(rf_output_form *form, const rf_storage *storage, const int64_t *tile,
                           rf_error *err) {
    if (!size_fits(form))
        return rf_fail(err, RF_ERR_IO, "cannot write %s: it is larger than 2^63 bytes", form->name);
    form->row_elements = 1;
    for (int axis = 1; axis < form->ndim; axis++) form->row_elements *= form->dim[axis];
    form->row_bytes = form->row_elements * form->element.bytes;
    form->chunked = storage->chunked && form->ndim > 0;
    form->is_scalar = storage->is_scalar;
    if (storage->like) take_after(form, storage);
    if (storage->has_fill && form->element.bytes <= (int64_t)sizeof form->own_fill) {
        rf_element_pack(&form->element, 0, &storage->fill.bits, 1, form->own_fill);
        form->fill = form->own_fill;
    }
    form->extends = storage->extends;
    form->kept_rows = storage->kept_rows;
    if (!form->chunked) return RF_OK;

    memcpy(form->chunk, tile[0] ? tile : storage->chunk, sizeof form->chunk);
    bool is_chosen = !form->chunk[0];
    if (is_chosen) choose_chunk(form, storage->grows);
    if (storage->grows) form->most[0] = RF_UNLIMITED;
    form->chunk_bytes = form->element.stored_bytes;
    form->chunks_across = 1;
    for (int axis = 0; axis < form->ndim; axis++) {
        int64_t length = axis ? form->dim[axis] : rf_ceil_div(form->dim[0], form->shards);
        int64_t most = is_chosen || !form->most[axis] ? length : form->most[axis];
        if (storage->grows && !axis) most = RF_MAX(form->chunk[0], 1);
        if (!tile[0] && most != RF_UNLIMITED && !storage->keeps_chunks)
            form->chunk[axis] = RF_MAX(RF_MIN(form->chunk[axis], most), 1);
        form->chunk_bytes =
            RF_MIN(form->chunk_bytes, INT64_MAX / form->chunk[axis]) * form->chunk[axis];
        if (axis) form->chunks_across *= rf_ceil_div(length, form->chunk[axis]);
    }
    if (form->is_exact) return RF_OK;
    if (form->chunk_bytes > LARGEST_CHUNK)
        return rf_fail(
            err, RF_ERR_JOB,
            "a chunk of %s would take %s, and the limit is 2000 MiB; give smaller chunks=",
            form->name, rf_size_text(form->chunk_bytes).text);
    form->filters = rf_filters_for(storage, form->element.stored_bytes, form->chunk_bytes);
    return RF_OK;
}

int64_t rf_form_reserved_chunks(const rf_output_form *form) {
    if (!form->chunked || form->filters.count || form->element.converted || form->shards > 1 ||
        form->is_moved || form->leaves_gaps || form->extends ||
        form->dim[0] * form->row_bytes < LEAST_RESERVED_BYTES)
        return 0;
    for (int axis = 0; axis < form->ndim; axis++)
        if (form->most[axis]) return 0;
    int64_t count = rf_ceil_div(form->dim[0], form->chunk[0]) * form->chunks_across;
    return count <= MOST_RESERVED_CHUNKS ? count : 0;
}

static int64_t rows_of_shard(const rf_output_form *form, int shard) {
    return rf_form_shard_start(form, shard + 1) - rf_form_shard_start(form, shard);
}

/* Shards differ by a row at most, and so by a band at most. */
rf_output_form rf_form_as_stream(const rf_output_form *dataset, int64_t row_elements,
                                 bool by_strips) {
    rf_output_form stream = *dataset;
    stream.dataset = dataset;
    stream.by_strips = by_strips;
    stream.ndim = 2;
    stream.dim[1] = stream.chunk[1] = stream.row_elements = row_elements;
    stream.row_bytes = row_elements * dataset->element.bytes;
    if (!dataset->chunked) return stream;
    stream.chunks_across = 1;
    stream.chunk[0] = dataset->chunk_bytes / stream.row_bytes;
    stream.unit = stream.chunk[0] * dataset->chunks_across;
    stream.dim[0] = 0;
    for (int shard = 0; shard < dataset->shards; shard++)
        stream.dim[0] +=
            rf_ceil_div(rows_of_shard(dataset, shard), dataset->chunk[0]) * stream.unit;
    return stream;
}

/* The first shards have one row more than the others. */
int64_t rf_form_shard_start(const rf_output_form *form, int shard) {
    int64_t unit = RF_MAX(form->unit, 1), units = form->dim[0] / unit;
    return unit * (shard * (units / form->shards) + RF_MIN(shard, units % form->shards));
}

int rf_form_shard_of(const rf_output_form *form, int64_t row) {
    int64_t unit = RF_MAX(form->unit, 1), units = form->dim[0] / unit;
    int64_t rows = units / form->shards, longer = units % form->shards;
    row /= unit;
    return (int)(row < longer * (rows + 1) ? row / (rows + 1) : (row - longer) / rows);
}

/* On each later axis. */
static void find_start(const rf_output_form *form, int64_t index, int64_t *start) {
    for (int axis = form->ndim - 1; axis > 0; axis--) {
        int64_t across = rf_ceil_div(form->dim[axis], form->chunk[axis]);
        start[axis] = index % across * form->chunk[axis];
        index /= across;
    }
}

int64_t rf_form_chunk_number(const rf_output_form *form, int64_t row, int64_t index) {
    int64_t number = row / form->chunk[0] * form->chunks_across + index;
    if (!form->dataset || !form->by_strips) return number;
    int64_t bands = rf_ceil_div(form->dataset->dim[0], form->dataset->chunk[0]);
    return number % bands * form->dataset->chunks_across + number / bands;
}

void rf_form_chunk_corner(const rf_output_form *form, int64_t row, int64_t index, int64_t *start) {
    const rf_output_form *stored = form->dataset ? form->dataset : form;
    int64_t number = rf_form_chunk_number(form, row, index);
    start[0] = number / stored->chunks_across * stored->chunk[0];
    find_start(stored, number % stored->chunks_across, start);
}

typedef struct {
    int last;
    int64_t extent[RF_MAX_DIMS], from_stride[RF_MAX_DIMS], to_stride[RF_MAX_DIMS];
} box;

static void copy_box(const box *b, int axis, char *to, const char *from) {
    if (axis == b->last) {
        memcpy(to, from, (size_t)(b->extent[axis] * b->to_stride[axis]));
        return;
    }
    for (int64_t i = 0; i < b->extent[axis]; i++)
        copy_box(b, axis + 1, to + i * b->to_stride[axis], from + i * b->from_stride[axis]);
}

void rf_form_cut_chunk(const rf_output_form *form, const char *rows, int64_t count, int64_t index,
                       char *chunk) {
    int64_t start[RF_MAX_DIMS] = {0}, from = form->element.bytes, to = from;
    box b = {.last = form->ndim - 1};
    bool whole = true;
    find_start(form, index, start);
    for (int axis = b.last; axis >= 0; axis--) {
        b.extent[axis] = axis ? RF_MIN(form->chunk[axis], form->dim[axis] - start[axis]) : count;
        whole &= b.extent[axis] == form->chunk[axis];
        b.from_stride[axis] = from;
        b.to_stride[axis] = to;
        rows += start[axis] * from;
        from *= form->dim[axis];
        to *= form->chunk[axis];
    }
    if (!whole) memset(chunk, 0, (size_t)form->chunk_bytes);
    copy_box(&b, 0, chunk, rows);
}

/* `bytes` is the size of the part of the chunk that has these axes. */
static void pad_from(const rf_output_form *form, const int64_t *extent, int axis, char *part,
                     int64_t bytes) {
    int64_t stride = bytes / form->chunk[axis], size = form->element.bytes;
    bool is_cut_later = false;
    for (int later = axis + 1; later < form->ndim; later++)
        is_cut_later |= extent[later] < form->chunk[later];
    for (int64_t i = 0; is_cut_later && i < extent[axis]; i++)
        pad_from(form, extent, axis + 1, part + i * stride, stride);
    if (!form->fill)
        memset(part + extent[axis] * stride, 0, (size_t)(bytes - extent[axis] * stride));
    for (int64_t at = extent[axis] * stride; form->fill && at < bytes; at += size)
        memcpy(part + at, form->fill, (size_t)size);
}

bool rf_form_pad_chunk(const rf_output_form *form, int shard, int64_t row, int64_t index,
                       char *chunk) {
    if (!form->fill && !form->dataset) return true;
    int64_t start[RF_MAX_DIMS] = {0}, extent[RF_MAX_DIMS] = {0};
    rf_form_chunk_corner(form, row, index, start);
    if (form->dataset) form = form->dataset;
    int64_t rows = rows_of_shard(form, shard);
    for (int axis = 0; axis < form->ndim; axis++)
        extent[axis] = RF_MIN(form->chunk[axis], (axis ? form->dim[axis] : rows) - start[axis]);
    pad_from(form, extent, 0, chunk, form->chunk_bytes);
    size_t size = (size_t)form->element.bytes;
    return !form->leaves_gaps || memcmp(chunk, form->fill, size) != 0 ||
           memcmp(chunk, chunk + size, (size_t)form->chunk_bytes - size) != 0;
}

rf_status rf_form_check_string(const rf_output_form *form, const char *bytes, int64_t length,
                               rf_error *err) {
    if (!length || !memchr(bytes, 0, (size_t)length)) return err->status;
    return rf_fail(err, RF_ERR_DATA,
                   "a string of %s holds a NUL character, where HDF5 would end it; write to Zarr "
                   "or Parquet, or give the strings a length, as with astype(\"S20\")",
                   form->name);
}
