/* A dataset's type and shape as an entry. */
#include "base/file_structure.h"
#include "io/hdf5/descriptor.h"
#include "io/hdf5/times.h"

static void keep_stored_type(rf_arena *arena, rf_type *type, hid_t stored) {
    H5Tencode(stored, NULL, &type->stored_size);
    void *bytes = rf_arena_alloc(arena, type->stored_size, 1);
    H5Tencode(stored, bytes, &type->stored_size);
    type->stored = bytes;
}

static const char *member_name(rf_arena *arena, hid_t record, unsigned index) {
    char *name = H5Tget_member_name(record, index);
    const char *copy = name ? rf_arena_copy(arena, name, strlen(name)) : "";
    H5free_memory(name);
    return copy;
}

static rf_type *examine_type(rf_arena *arena, hid_t stored, int axes, int depth) {
    rf_field_part part = rf_part_examine(stored, axes, depth);
    rf_type *type = RF_NEW(arena, rf_type, 1);
    *type =
        (rf_type){.dtype = RF_U8, .ndim = part.ndim, .leaf_count = 1, .obstacle = part.obstacle};
    for (int axis = 0; axis < part.ndim; axis++) type->dim[axis] = (int64_t)part.dim[axis];
    switch (part.kind) {
    case RF_PART_UTF32_STRING: /* HDF5 has none */
    case RF_PART_UNREADABLE: return type;
    case RF_PART_NUMBER:
        type->dtype = part.encoding.dtype;
        if (rf_is_tagged_time(part.type, &type->time, NULL)) type->kind = RF_TYPE_TIME;
        break;
    case RF_PART_SEQUENCE:
        type->kind = RF_TYPE_SEQUENCE;
        type->dtype = part.encoding.dtype;
        break;
    case RF_PART_FIXED_STRING: type->length = (int64_t)H5Tget_size(part.type); /* fall through */
    case RF_PART_VARIABLE_STRING:
        type->kind = RF_TYPE_STRING;
        type->is_utf8 = !type->length && H5Tget_cset(part.type) == H5T_CSET_UTF8;
        break;
    case RF_PART_RECORD: {
        int count = H5Tget_nmembers(part.type), mark = rf_hdf5_mark();
        rf_member *members = RF_NEW(arena, rf_member, RF_MAX(count, 0));
        type->kind = RF_TYPE_RECORD;
        type->members = members;
        type->leaf_count = 0;
        for (int i = 0; i < count; i++, type->member_count++) {
            hid_t member = rf_hdf5_scoped(H5Tget_member_type(part.type, (unsigned)i));
            members[i].name = member_name(arena, part.type, (unsigned)i);
            members[i].type = examine_type(arena, member, axes + part.ndim, depth + 1);
            type->leaf_count += members[i].type->leaf_count;
            rf_hdf5_release(mark);
        }
    }
    }
    keep_stored_type(arena, type, part.type);
    return type;
}

/* Returns the obstacle, if there is one. */
static const char *examine(rf_arena *arena, hid_t dataset, rf_entry *entry) {
    hid_t space = rf_hdf5_scoped(H5Dget_space(dataset));
    hid_t stored = rf_hdf5_scoped(H5Dget_type(dataset));
    hsize_t dim[H5S_MAX_RANK];
    int ndim = H5Sget_simple_extent_dims(space, dim, NULL);
    if (space < 0 && stored >= 0 && rf_hdf5_failure())
        return rf_arena_printf(arena, "has a shape that cannot be read: %s", rf_hdf5_failure());
    if (ndim < 0 || stored < 0) return "has a damaged type or shape";
    if (H5Sget_simple_extent_type(space) == H5S_NULL) return RF_HAS_NO_VALUES;
    rf_type *type = examine_type(arena, stored, ndim, 0);
    if (ndim > RF_MAX_DIMS) return type->obstacle;

    /* No conversion more than doubles an element. An empty axis excuses nothing, so that every
     * partial product fits too. */
    int64_t bound = 2 * (int64_t)H5Tget_size(stored);
    for (int axis = 0; axis < ndim; axis++) {
        if (__builtin_mul_overflow(bound, RF_MAX(dim[axis], 1), &bound))
            return "is larger than 2^62 bytes";
        entry->dim[entry->ndim++] = (int64_t)dim[axis];
    }
    if (type->obstacle) return type->obstacle;
    for (int axis = 0; axis < type->ndim; axis++) entry->dim[entry->ndim++] = type->dim[axis];
    type->ndim = 0;
    memset(type->dim, 0, sizeof type->dim);
    entry->type = type;
    return NULL;
}

rf_entry rf_dataset_examine(rf_arena *arena, hid_t dataset, const char *file) {
    int mark = rf_hdf5_mark();
    rf_entry entry = {.kind = RF_ENTRY_DATASET, .file = file};
    entry.obstacle = examine(arena, dataset, &entry);
    rf_hdf5_release(mark);
    return entry;
}
