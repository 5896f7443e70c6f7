/* Turns the names of dimensions into dimension scales, as netCDF stores them. A dimension's scale
 * is the dataset of its name, and is made without contents if the output has none. */
#include "base/map.h"
#include "io/hdf5/write/private.h"

#include <hdf5_hl.h>
#include <inttypes.h>
#include <stdio.h>

typedef struct {
    rf_output *output;
    const rf_file_contents *contents;
    rf_arena arena;
    rf_map named; /* from a dataset's name to its last object that names dimensions */
} naming;

/* -1 if it is no dataset. */
static int shape_of(hid_t object, hsize_t dims[H5S_MAX_RANK]) {
    if (H5Iget_type(object) != H5I_DATASET) return -1;
    return H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Dget_space(object)), dims, NULL);
}

static bool has_scales(hid_t dataset) { return H5Aexists(dataset, "DIMENSION_LIST") > 0; }

static bool can_be_scale(const naming *n, const char *path, const char *name, hsize_t length) {
    const rf_content_object *own = rf_map_find(&n->named, path, strlen(path));
    if (own && (own->text.count != 1 || strcmp(own->text.items[0].text, name) != 0)) return false;
    if (H5Oexists_by_name(n->output->id, path, H5P_DEFAULT) <= 0) return false;
    hsize_t dims[H5S_MAX_RANK];
    hid_t scale = rf_hdf5_scoped(H5Oopen(n->output->id, path, H5P_DEFAULT));
    return shape_of(scale, dims) == 1 && dims[0] == length && !has_scales(scale);
}

/* The nearest in the dataset's group or above it, or else a free path in that group, or NULL. */
static const char *find_scale(naming *n, const char *dataset, const char *name, hsize_t length) {
    const char *nearest = NULL;
    for (int end = (int)strlen(dataset) - 1; end >= 0; end--) {
        if (dataset[end] != '/') continue;
        const char *path = rf_arena_printf(&n->arena, "%.*s/%s", end, dataset, name);
        if (H5Lexists(n->output->id, path, H5P_DEFAULT) > 0)
            return can_be_scale(n, path, name, length) ? path : nearest;
        if (!nearest) nearest = path;
    }
    return nearest;
}

static hid_t open_scale(const naming *n, const char *path, hsize_t length) {
    hid_t file = n->output->id;
    if (H5Lexists(file, path, H5P_DEFAULT) > 0) {
        hid_t scale = rf_hdf5_scoped(H5Oopen(file, path, H5P_DEFAULT));
        if (H5Aexists(scale, "CLASS") <= 0) H5DSset_scale(scale, strrchr(path, '/') + 1);
        return scale;
    }
    char label[sizeof RF_DIMENSION_ONLY + 32];
    snprintf(label, sizeof label, RF_DIMENSION_ONLY ".%10" PRIu64, (uint64_t)length);
    hid_t scale = rf_hdf5_scoped(
        H5Dcreate2(file, path, H5T_IEEE_F32BE, rf_hdf5_scoped(H5Screate_simple(1, &length, NULL)),
                   rf_edit_utf8_link(), rf_edit_timeless(H5P_DATASET_CREATE), H5P_DEFAULT));
    H5DSset_scale(scale, label);
    return scale;
}

static void tell_of_loss(naming *n, const char *dataset, const char *name) {
    if (!n->contents->notice || rf_hdf5_failure()) return;
    n->contents->notice(
        n->contents->context,
        rf_arena_printf(&n->arena,
                        "%s in %s loses the names of its dimensions: '%s' stands for something "
                        "else there, or has another length",
                        dataset, n->output->file.label, name));
}

/* netCDF's readers refuse a dataset with only some of its scales. */
static void name_axes(naming *n, const rf_content_object *object) {
    hsize_t dims[H5S_MAX_RANK];
    const char *paths[RF_MAX_DIMS];
    hid_t dataset = rf_hdf5_scoped(H5Oopen(n->output->id, object->name, H5P_DEFAULT));
    int ndim = object->text.count;
    if (shape_of(dataset, dims) != ndim || has_scales(dataset)) return;
    for (int axis = 0; axis < ndim; axis++) {
        const char *name = object->text.items[axis].text;
        if (!*name)
            name = rf_arena_printf(&n->arena, "dim_%d_of_%" PRIu64, axis, (uint64_t)dims[axis]);
        paths[axis] = find_scale(n, object->name, name, dims[axis]);
        for (int other = 0; paths[axis] && other < axis; other++)
            if (dims[other] != dims[axis] && !strcmp(paths[other], paths[axis])) paths[axis] = NULL;
        if (paths[axis]) continue;
        tell_of_loss(n, object->name, name);
        return;
    }
    bool is_scale = H5Aexists(dataset, "CLASS") > 0 && H5Aexists(dataset, "NAME") > 0;
    for (int axis = 0; axis < ndim && !is_scale; axis++) {
        hid_t scale = open_scale(n, paths[axis], dims[axis]);
        if (strcmp(paths[axis], object->name) != 0)
            H5DSattach_scale(dataset, scale, (unsigned)axis);
    }
}

static void name_all(void *context) {
    naming *n = context;
    const rf_content_object *first = n->contents->objects.at;
    const rf_content_object *end = first + n->contents->objects.count;
    for (const rf_content_object *o = first; o < end; o++)
        if (rf_names_dimensions(o->kind))
            *rf_map_slot(&n->arena, &n->named, o->name, strlen(o->name)) = (void *)o;
    for (const rf_content_object *o = first; o < end && !rf_hdf5_failure(); o++) {
        int mark = rf_hdf5_mark();
        if (rf_map_find(&n->named, o->name, strlen(o->name)) == o) name_axes(n, o);
        rf_hdf5_release(mark);
    }
}

rf_status rf_output_name_dimensions(rf_output *output, const rf_file_contents *contents,
                                    rf_error *err) {
    naming n = {.output = output, .contents = contents};
    rf_edit_begin(output);
    rf_arena_guard(&n.arena, name_all, &n, err);
    rf_arena_free(&n.arena);
    return rf_edit_end(output, NULL, err);
}
