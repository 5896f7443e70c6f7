/* netCDF and xarray refuse a file in which the variables on one dimension differ in its length. */
#include "lang/h5py/adding.h"
#include "lang/h5py/appending.h"
#include "lang/h5py/files.h"
#include "lang/h5py/visiting.h"
#include "lang/object/convert.h"
#include "lang/object/str.h"

typedef struct {
    const char *const *at; /* by axis: a name, or "" */
    int count;
} dimension_list;

/* The dimensions that the job changes. */
typedef struct {
    rf_context *cx;
    int file;
    rf_map grown;    /* to the first dataset that grows along each */
    rf_map replaced; /* the datasets, of which some may be dimensions */
} changes;

static dimension_list dimensions_of(rf_context *cx, const rf_file_object *dataset) {
    dimension_list list = {0};
    if (cx->host->scales && dataset->entry.kind == RF_ENTRY_DATASET)
        RF_ASK(cx, cx->g->at, scales, dataset->input, dataset->name, &list.at, &list.count);
    return list;
}

static void *find(const rf_map *map, const char *name) {
    return rf_map_find(map, name, strlen(name));
}

/* Zarr's writer has made it up for want of a name, and gives an array that grows another. */
static bool is_made_up(const rf_file_object *dataset, const char *dimension) {
    return dataset->entry.format == RF_FORMAT_ZARR && strstr(dimension, "/" RF_UNNAMED_DIMENSION);
}

/* Returns whether any of them concerns a dimension. */
static bool list_changes(changes *c, const rf_file_object *root) {
    rf_context *cx = c->cx;
    bool any = false;
    for (int i = 0; i < cx->growing.count; i++) {
        rf_file_object *place = cx->growing.at[i]->place;
        if (place->output != c->file || !place->earlier) continue;
        dimension_list list = dimensions_of(cx, place->earlier);
        if (!list.count || !*list.at[0] || is_made_up(place->earlier, list.at[0])) continue;
        void **first = rf_map_slot(cx->arena, &c->grown, list.at[0], strlen(list.at[0]));
        if (!*first) *first = place;
        any = true;
    }
    for (int i = 0; i < cx->g->effects.objects.count; i++) {
        const rf_output_object *o = &cx->g->effects.objects.at[i];
        if (o->file != c->file || o->kind != RF_REMOVE) continue;
        *rf_map_slot(cx->arena, &c->replaced, o->name, strlen(o->name)) = (void *)o;
        dimension_list list = dimensions_of(cx, rf_input_member(cx, root, o->name)->place);
        any |= list.count && !strcmp(list.at[0], o->name);
    }
    return any;
}

static bool is_bare_dimension(rf_context *cx, const rf_file_object *dataset) {
    return !strncmp(rf_text_attribute(cx, dataset->input, dataset->name, "NAME"), RF_DIMENSION_ONLY,
                    strlen(RF_DIMENSION_ONLY));
}

/* One that is unlimited may be stored shorter than its users, and then stays so. */
static void grow_bare_dimension(rf_context *cx, rf_object *dimension, const rf_file_object *user) {
    const rf_entry *entry = &dimension->place->earlier->entry;
    if (entry->dim[0] != user->earlier->entry.dim[0] || entry->is_padded) return;
    rf_object *rows = rf_new_length(cx, rf_appended_length(cx, user->growth));
    rf_append_rows(cx, dimension, RF_NUMPY(cx, "zeros", rows, rf_new_text(cx, "bool")));
}

static void check_grows_too(const changes *c, const char *name, int axis, const char *dimension,
                            const rf_file_object *first) {
    rf_context *cx = c->cx;
    rf_object *dataset = rf_output_member_at(cx, c->file, name);
    const rf_file_object *place = dataset->place;
    /* The levels of an image share names, but not lengths. */
    if (place->earlier->entry.format == RF_FORMAT_ZARR &&
        place->earlier->entry.dim[axis] != first->earlier->entry.dim[0])
        return;
    dimension += *dimension == '/';
    cx->g->at = first->growth->at;
    if (axis)
        RF_REFUSE(cx, "cannot append to %s: its dimension %s is axis %d of %s, which cannot grow",
                  first->name, dimension, axis, name);
    if (!place->growth && is_bare_dimension(cx, place->earlier)) {
        grow_bare_dimension(cx, dataset, first);
        return;
    }
    rf_node *wanted = rf_appended_length(cx, first->growth);
    rf_node *added = rf_appended_length(cx, place->growth);
    if (added == wanted) return;
    rf_require(cx, rf_binary(cx, RF_OP_EQ, added, wanted),
               rf_arena_printf(cx->arena,
                               "%s and %s share the dimension %s, so append as many rows to each, "
                               "and not {0} and {1}",
                               first->name, name, dimension),
               wanted, added);
}

void rf_keep_dimensions_whole(rf_context *cx, int file) {
    changes c = {cx, .file = file};
    const rf_file_object *root = rf_output_member_at(cx, file, "/")->place->earlier;
    if (rf_one_value_of(cx, file) || !list_changes(&c, root)) return;
    const rf_object *names = rf_names_below(cx, rf_input_member(cx, root, "/"));
    for (int i = 0; i < names->count; i++) {
        const char *name = rf_absolute_name(cx, root, rf_to_text(cx, names->items[i], "a name"));
        if (find(&c.replaced, name)) continue;
        dimension_list list = dimensions_of(cx, rf_input_member(cx, root, name)->place);
        for (int axis = 0; axis < list.count; axis++) {
            const rf_output_object *removal = find(&c.replaced, list.at[axis]);
            const rf_file_object *first = find(&c.grown, list.at[axis]);
            if (removal && root->entry.format != RF_FORMAT_ZARR) /* which links by names */
                rf_raise(cx->arena, RF_ERR_JOB, removal->at,
                         "cannot replace %s alone, since it is a dimension of %s", removal->name,
                         name);
            if (first) check_grows_too(&c, name, axis, list.at[axis], first);
        }
    }
}
