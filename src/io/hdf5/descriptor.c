/* Chooses how a dataset is read, and writes down what that needs. */
#include "io/hdf5/descriptor.h"

#include "io/hdf5/filters.h"
#include "io/hdf5/open_files.h"
#include "io/hdf5/pytables.h"
#include "io/inputs/entry.h"

#include <errno.h>
#include <sys/stat.h>

typedef struct {
    rf_arena *arena;
    hid_t dataset, type, creation;
    const char *file, *name, *home;
    rf_descriptor descriptor;
    rf_hdf5_descriptor own;
    const rf_stored_chunk *chunks;
    rf_chunk_index index;
    rf_field_layout *leaves;
    char *fill, *padding, *encoded_type;
    rf_packet fill_texts, held;
} draft;

_Noreturn static void raise_unreadable(const draft *d, const char *cause) {
    rf_raise(d->arena, RF_ERR_IO, (rf_pos){0}, "cannot read %s in %s: %s", d->name, d->file, cause);
}

static bool lies_in_element(const rf_field_layout *leaf, int64_t element_bytes) {
    uint64_t end = (uint64_t)leaf->offset + (uint64_t)leaf->bytes;
    for (int i = 0; i < leaf->array_count && end <= (uint64_t)element_bytes; i++)
        end += (uint64_t)(leaf->arrays[i].count - 1) * leaf->arrays[i].stride;
    return end <= (uint64_t)element_bytes;
}

static void lay_out_elements(draft *d, const rf_entry *entry) {
    rf_descriptor *descriptor = &d->descriptor;
    d->own.space_ndim = H5Sget_simple_extent_ndims(rf_hdf5_scoped(H5Dget_space(d->dataset)));
    descriptor->ndim = RF_MAX(d->own.space_ndim, 1);
    descriptor->dim[0] = 1;
    for (int axis = 0; axis < d->own.space_ndim; axis++) descriptor->dim[axis] = entry->dim[axis];
    memcpy(descriptor->chunk, descriptor->dim, sizeof descriptor->dim);
    if (d->own.space_ndim == 0 && entry->ndim > 0) descriptor->rows_in_element = entry->dim[0];

    d->own.plain = rf_leaves_are_plain(d->type, d->own.space_ndim);
    descriptor->leaf_count = entry->type->leaf_count;
    d->leaves = RF_NEW(d->arena, rf_field_layout, descriptor->leaf_count);
    descriptor->element_bytes =
        rf_leaves_lay_out(d->type, d->own.space_ndim, d->own.plain, d->leaves);
    for (int i = 0; i < descriptor->leaf_count; i++)
        if (!lies_in_element(&d->leaves[i], descriptor->element_bytes))
            raise_unreadable(d, "its type is damaged");
    const rf_leaf_shape *shapes = rf_leaves_of(d->arena, entry);
    for (int i = 0; i < descriptor->leaf_count; i++) /* a bit field may be one */
        if (shapes[i].type->dtype == RF_BOOL) d->leaves[i].encoding.dtype = RF_BOOL;
    d->fill = rf_arena_alloc(d->arena, (size_t)descriptor->element_bytes, 1);
    if (d->own.plain) return;
    H5Tencode(d->type, NULL, &d->own.encoded_type_size);
    d->encoded_type = rf_arena_alloc(d->arena, d->own.encoded_type_size, 1);
    H5Tencode(d->type, d->encoded_type, &d->own.encoded_type_size);
}

static int64_t bytes_of(const rf_descriptor *descriptor, const int64_t *dim, int first_axis) {
    int64_t bytes = descriptor->element_bytes;
    for (int axis = first_axis; axis < descriptor->ndim; axis++)
        bytes = rf_saturating_times(bytes, dim[axis]);
    return bytes;
}

/* With a user block, H5Dget_offset gives a plausible address even for a dataset that was never
 * written, so ask whether it has storage. */
static void plan_contiguous(draft *d) {
    rf_descriptor *descriptor = &d->descriptor;
    if (!d->own.plain || H5Pget_external_count(d->creation) != 0) return;
    hsize_t stored = H5Dget_storage_size(d->dataset);
    if (stored == 0) return;
    haddr_t address = H5Dget_offset(d->dataset);
    int64_t bytes = bytes_of(descriptor, descriptor->dim, 0);
    if (stored < (hsize_t)bytes || address > (haddr_t)descriptor->home_bytes ||
        bytes > descriptor->home_bytes - (int64_t)address)
        raise_unreadable(d, "the file is truncated or damaged");
    rf_stored_chunk *whole = RF_NEW(d->arena, rf_stored_chunk, 1);
    *whole = (rf_stored_chunk){.address = (int64_t)address, .bytes = bytes};
    d->chunks = whole;
    descriptor->chunk_count = 1;
    descriptor->method = RF_BY_ADDRESS;
}

rf_filter rf_filter_at(hid_t creation, int index) {
    rf_hdf5_filter stored = {0};
    size_t count = RF_MOST_FILTER_VALUES;
    stored.id = (unsigned)H5Pget_filter2(creation, (unsigned)index, NULL, &count, stored.values, 0,
                                         NULL, NULL);
    stored.value_count = (unsigned)RF_MIN(count, RF_MOST_FILTER_VALUES);
    return rf_filter_from_hdf5(&stored);
}

/* False unless the codec decodes them all. */
static bool list_filters(hid_t creation, rf_filters *filters) {
    int count = H5Pget_nfilters(creation);
    if (count < 0 || count > RF_MOST_FILTERS) return false;
    for (filters->count = 0; filters->count < count; filters->count++) {
        rf_filter *filter = &filters->at[filters->count];
        *filter = rf_filter_at(creation, filters->count);
        if (filter->codec == RF_OPAQUE) return false;
    }
    return true;
}

static rf_fill_draft fill_draft(draft *d) {
    return (rf_fill_draft){d->arena,       d->dataset, d->type,   d->creation,
                           &d->descriptor, &d->own,    d->leaves, &d->fill_texts};
}

/* Where there is none, h5py gives zeros. */
static bool find_fill_value(draft *d) {
    H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
    H5Pget_fill_time(d->creation, &time);
    if (!rf_fill_is_set(d->creation) || time == H5D_FILL_TIME_NEVER) return false;
    rf_fill_draft fill = fill_draft(d);
    rf_fill_read(&fill, d->fill);
    return true;
}

static bool lacks_chunks(const draft *d) {
    int64_t all = 1;
    for (int axis = 0; axis < d->descriptor.ndim; axis++)
        all *= rf_ceil_div(d->descriptor.dim[axis], d->descriptor.chunk[axis]);
    return rf_chunks_written(d->dataset) < all;
}

static void plan_padding(draft *d, const rf_entry *as_read) {
    rf_descriptor *descriptor = &d->descriptor;
    memcpy(descriptor->shape, descriptor->dim, sizeof descriptor->dim);
    if (!(descriptor->padded = as_read->is_padded)) return;
    for (int axis = 0; axis < descriptor->ndim; axis++)
        descriptor->shape[axis] = RF_MAX(descriptor->dim[axis], as_read->dim[axis]);
    d->padding = rf_arena_alloc(d->arena, (size_t)descriptor->element_bytes, 1);
    rf_fill_draft fill = fill_draft(d);
    rf_fill_read_padding(&fill, d->padding);
}

static void plan_chunked(draft *d) {
    rf_descriptor *descriptor = &d->descriptor;
    hsize_t chunk[H5S_MAX_RANK] = {0};
    bool sound = H5Pget_chunk(d->creation, H5S_MAX_RANK, chunk) == descriptor->ndim;
    for (int axis = 0; axis < descriptor->ndim; axis++) {
        descriptor->chunk[axis] = (int64_t)chunk[axis];
        sound &= descriptor->chunk[axis] > 0;
    }
    if (!sound) raise_unreadable(d, "the shape of its chunks is damaged");
    descriptor->chunked = true;
    int64_t chunk_bytes = bytes_of(descriptor, descriptor->chunk, 0);
    d->own.skips_unwritten =
        !d->own.plain && rf_fill_is_set(d->creation) && lacks_chunks(d) && find_fill_value(d);
    if (!d->own.plain || chunk_bytes > UINT32_MAX ||
        !list_filters(d->creation, &descriptor->filters))
        return;

    unsigned options = 0;
    H5Pget_chunk_opts(d->creation, &options);
    descriptor->raw_edges = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
    find_fill_value(d);
    if (rf_chunks_survey(d->arena, d->dataset, d->home, descriptor, &d->index, &d->chunks)) {
        descriptor->method = RF_BY_ADDRESS;
        if (descriptor->is_unlisted)
            descriptor->largest_stored = RF_MIN(chunk_bytes, descriptor->home_bytes);
        for (int64_t i = 0; i < descriptor->chunk_count; i++)
            if (d->chunks[i].bytes <= descriptor->home_bytes)
                descriptor->largest_stored = RF_MAX(descriptor->largest_stored, d->chunks[i].bytes);
    } else if (descriptor->filters.count > 0) {
        descriptor->method = RF_BY_FETCH;
        descriptor->largest_stored = RF_MIN(chunk_bytes, descriptor->home_bytes);
    }
}

static void plan_layout(draft *d) {
    H5D_layout_t layout = H5Pget_layout(d->creation);
    if (layout == H5D_CONTIGUOUS) plan_contiguous(d);
    if (layout == H5D_CHUNKED) plan_chunked(d);
}

/* The references to strings or sequences are read like any plain elements, if those would be read
 * by their addresses. Otherwise it returns false, and changes nothing. */
static bool plan_references(draft *d) {
    draft plain = *d;
    if (d->own.plain || d->descriptor.padded || d->own.held_count || rf_fill_is_set(d->creation) ||
        !rf_heap_is_readable(d->dataset, &plain.own.heap_base))
        return false;
    int64_t count = d->descriptor.leaf_count;
    plain.leaves = rf_arena_copy(d->arena, d->leaves, (size_t)count * sizeof *d->leaves);
    int64_t bytes = rf_heap_lay_out(d->arena, d->type, d->own.space_ndim, plain.leaves, count);
    for (int64_t i = 0; i < count; i++)
        if (!bytes || !lies_in_element(&plain.leaves[i], bytes)) return false;
    plain.own.plain = true;
    plain.descriptor.element_bytes = bytes;
    plain.fill = rf_arena_alloc(d->arena, (size_t)bytes, 1);
    plan_layout(&plain);
    if (plain.descriptor.method == RF_BY_ADDRESS) *d = plain;
    return plain.descriptor.method == RF_BY_ADDRESS;
}

static rf_blob pack(const draft *d) {
    rf_packet own = {.arena = d->arena};
    rf_put_bytes(&own, &d->own, sizeof d->own);
    if (d->descriptor.is_unlisted) rf_put_bytes(&own, &d->index, sizeof d->index);
    if (d->encoded_type) rf_put_bytes(&own, d->encoded_type, d->own.encoded_type_size);
    if (d->held.size) rf_put_bytes(&own, d->held.bytes, d->held.size);
    return rf_descriptor_pack(d->arena,
                              &(rf_descriptor_parts){.descriptor = &d->descriptor,
                                                     .chunks = d->chunks,
                                                     .leaves = d->leaves,
                                                     .fill = d->fill,
                                                     .padding = d->padding,
                                                     .fill_texts = rf_packet_blob(&d->fill_texts),
                                                     .format_part = rf_packet_blob(&own),
                                                     .file = d->file,
                                                     .name = d->name,
                                                     .home = d->home});
}

rf_blob rf_dataset_descriptor(rf_arena *arena, hid_t dataset, const rf_entry *as_read,
                              const char *name, rf_paths *used) {
    const char *file = as_read->file;
    int mark = rf_hdf5_mark(), home_at = used->count;
    rf_hdf5_forget_failure();
    rf_entry entry = rf_dataset_examine(arena, dataset, file);
    if (!entry.type)
        rf_raise(arena, RF_ERR_IO, (rf_pos){0}, "%s in %s %s", name, file, entry.obstacle);
    rf_hdf5_flush_if_writable(dataset);
    rf_pytables_find_bools(arena, dataset, &entry);
    draft d = {.arena = arena,
               .dataset = dataset,
               .type = rf_hdf5_scoped(H5Dget_type(dataset)),
               .creation = rf_hdf5_scoped(H5Dget_create_plist(dataset)),
               .file = file,
               .name = name,
               .fill_texts.arena = arena,
               .held.arena = arena,
               .descriptor.method = RF_BY_FALLBACK};
    lay_out_elements(&d, &entry);
    plan_padding(&d, as_read);
    rf_paths swmr = {0};
    d.own.library = rf_sources_survey(arena, dataset, file, name,
                                      bytes_of(&d.descriptor, d.descriptor.dim, 1), used, &swmr);
    d.descriptor.fallback_bytes = d.own.library.held_bytes;
    d.own.held_count = swmr.count;
    for (int i = 0; i < swmr.count; i++) rf_put_bytes(&d.held, swmr.at[i], strlen(swmr.at[i]) + 1);
    d.home = used->at[home_at];

    struct stat status;
    if (stat(d.home, &status) != 0) raise_unreadable(&d, strerror(errno));
    if (bytes_of(&d.descriptor, d.descriptor.dim, 0) > 0) {
        d.descriptor.home_bytes = status.st_size;
        d.descriptor.home_inode = status.st_ino;
        if (!plan_references(&d)) plan_layout(&d);
    }
    if (rf_hdf5_failure()) raise_unreadable(&d, rf_hdf5_failure());
    rf_hdf5_release(mark);
    return pack(&d);
}
