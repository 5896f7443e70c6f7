#include "lang/inputs/netcdf.h"

#include "base/netcdf_fill.h"

/* Of each group. Dimensions are made before their variables, so they are listed early. */
enum { MOST_MEMBERS_TRIED = 100 };

/* What is learnt of a group is cached under these, in place of the number of a leaf. */
enum { BOUNDS_SLOT = -1, DIMENSIONS_SLOT = -2 };

typedef struct {
    void *input;
    bool *found; /* for each file */
    int files, left;
} format_search;

static format_search new_search(rf_context *cx, void *input, int files) {
    return (format_search){input, RF_NEW(cx->arena, bool, files), files, files};
}

static void note_found(format_search *s, int file) {
    s->left -= !s->found[file];
    s->found[file] = true;
}

static void try_mark(rf_context *cx, format_search *s, const char *object, const char *mark) {
    if (!s->left || !rf_has_attribute(cx, s->input, object, mark)) return;
    const uint64_t *digests = rf_digests(cx, s->input, object, mark);
    for (int file = 0; file < s->files; file++)
        if (digests[file] > RF_NO_ATTRIBUTE) note_found(s, file);
}

static void try_format(rf_context *cx, format_search *s, const rf_file_object *dataset) {
    rf_file_list files = rf_files_of(cx, dataset);
    for (int file = 0; file < files.count; file++)
        if (!s->found[file] && rf_entry_at(cx, files.inputs[file], "/").format == RF_FORMAT_NETCDF3)
            note_found(s, file);
}

/* For each file, whether the group has a netCDF dimension. */
static const bool *has_dimensions(rf_context *cx, void *input, int files, const char *group) {
    void **slot = rf_input_slot(cx, input, group, DIMENSIONS_SLOT);
    if (*slot) return *slot;
    format_search s = new_search(cx, input, files);
    rf_file_object place = {.input = input, .name = group};
    rf_names members = rf_names_in(cx, &place, false);
    for (int i = 0; s.left && i < RF_MIN(members.count, MOST_MEMBERS_TRIED); i++) {
        const char *name = rf_absolute_name(cx, &place, members.at[i]);
        if (rf_entry_at(cx, input, name).kind == RF_ENTRY_DATASET)
            try_mark(cx, &s, name, "_Netcdf4Dimid");
    }
    return *slot = s.found;
}

/* Before version 4.4.1 netCDF marked only its dimensions, which are in the variable's group or in
 * one above it. */
const bool *rf_netcdf_files(rf_context *cx, const rf_file_object *dataset) {
    format_search s = new_search(cx, dataset->input, rf_files_of(cx, dataset).count);
    const char *name = dataset->name;
    if (dataset->entry.format == RF_FORMAT_NPY) return s.found;
    try_mark(cx, &s, "/", "_NCProperties");
    try_mark(cx, &s, "/", "_nc3_strict");
    try_mark(cx, &s, "/", RF_NETCDF_MARK);
    try_mark(cx, &s, name, "_Netcdf4Dimid");
    try_mark(cx, &s, name, "_Netcdf4Coordinates");
    try_format(cx, &s, dataset);
    bool could_be_variable = !dataset->entry.ndim || rf_has_attribute(cx, s.input, name, "CLASS") ||
                             rf_has_attribute(cx, s.input, name, "DIMENSION_LIST");
    while (s.left && could_be_variable && name[1]) {
        name = rf_parent_name(cx, name);
        const bool *found = has_dimensions(cx, s.input, s.files, name);
        for (int file = 0; file < s.files; file++)
            if (found[file]) note_found(&s, file);
    }
    return s.found;
}

bool rf_may_hold_default_fill(rf_context *cx, const rf_file_object *dataset) {
    const rf_type *type = dataset->entry.type;
    if (type->kind != RF_TYPE_NUMBER || !rf_default_fill(type->dtype, &(rf_scalar){0}) ||
        rf_has_attribute(cx, dataset->input, dataset->name, "_FillValue"))
        return false;
    return memchr(rf_netcdf_files(cx, dataset), true, (size_t)rf_files_of(cx, dataset).count);
}

/* From the names of a group's bounds to those of their coordinates. */
static const rf_map *bounds_in(rf_context *cx, void *file, const char *group) {
    static const char *const roles[] = {"bounds", "climatology"};
    void **slot = rf_input_slot(cx, file, group, BOUNDS_SLOT);
    if (*slot) return *slot;
    rf_map *coordinates = RF_NEW(cx->arena, rf_map, 1);
    rf_file_object place = {.input = file, .name = group};
    rf_names members = rf_names_in(cx, &place, false);
    for (int i = 0; i < members.count; i++) {
        const char *name = rf_absolute_name(cx, &place, members.at[i]);
        if (!rf_entry_at(cx, file, name).type || !rf_has_attribute(cx, file, name, "units"))
            continue;
        for (size_t k = 0; k < sizeof roles / sizeof *roles; k++) {
            const char *bounds = rf_text_attribute(cx, file, name, roles[k]);
            if (!*bounds) continue;
            bounds = rf_absolute_name(cx, &place, bounds);
            *rf_map_slot(cx->arena, coordinates, bounds, strlen(bounds)) = (void *)name;
        }
    }
    return *slot = coordinates;
}

const char *rf_coordinate_of_bounds(rf_context *cx, const rf_file_object *dataset) {
    const rf_entry *entry = &dataset->entry;
    if (!entry->ndim || (entry->ndim > 1 && entry->dim[entry->ndim - 1] != 2)) return NULL;
    void *file = rf_first_file(cx, dataset);
    if (entry->ndim == 1 && rf_entry_at(cx, file, dataset->name).dim[0] != 2) return NULL;
    return rf_map_find(bounds_in(cx, file, rf_parent_name(cx, dataset->name)), dataset->name,
                       strlen(dataset->name));
}

bool rf_default_fill(rf_dtype dtype, rf_scalar *fill) {
    *fill = rf_netcdf_fill(dtype);
    return fill->bits && rf_dtype_size(dtype) > 1;
}
