/* Gathers a file's contents by object, and settles the names of dimensions. xarray opens no group
 * in which an array lacks them, or in which one name has two lengths. */
#include "io/zarr/write/nodes.h"

#include "base/map.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    rf_arena *arena;
    const rf_file_contents *contents;
    const char *label;
    rf_zarr_new_nodes nodes;
    rf_map by_name;
    rf_map lengths; /* of dimensions, by their group and name */
    rf_map taken;   /* the names that any dimension has */
    rf_map made_up; /* names, by group, length, and how many earlier axes have that length */
    int next_number;
} listing;

static rf_zarr_new_node *node_at(listing *l, const char *name) {
    void **slot = rf_map_slot(l->arena, &l->by_name, name, strlen(name));
    if (*slot) return *slot;
    rf_zarr_new_node *node = *slot = RF_NEW(l->arena, rf_zarr_new_node, 1);
    node->name = name;
    for (int axis = 0; axis < RF_MAX_DIMS; axis++) node->dimensions[axis] = "";
    RF_PUSH(l->arena, l->nodes, node);
    return node;
}

static const char *last_step(const char *name) { return strrchr(name, '/') + 1; }

static void add_text(listing *l, rf_zarr_new_node *node, const char *text) {
    static const rf_type type = {RF_TYPE_STRING, RF_U8, .leaf_count = 1};
    rf_output_form *form = RF_NEW(l->arena, rf_output_form, 1);
    rf_error err = {0};
    *form = (rf_output_form){.name = node->name, .shards = 1};
    if (rf_zarr_describe_element(l->arena, &type, &(int64_t){(int64_t)strlen(text)}, 1,
                                 &form->element, &err) ||
        rf_zarr_complete_form(l->arena, l->contents->traits, &(rf_storage){0}, form, &err))
        rf_reraise(l->arena, &err, (rf_pos){0});
    node->form = form;
    node->value = text;
}

static void name_as_scale(rf_zarr_new_node *node) {
    if (rf_zarr_layout_of(node->form)->ndim == 1) node->dimensions[0] = last_step(node->name);
}

static void add_object(listing *l, const rf_content_object *object) {
    rf_zarr_new_node *node = node_at(l, object->name);
    if (object->kind == RF_MAKE_TEXT) add_text(l, node, object->text.text);
    if (object->kind == RF_MAKE_SCALE) name_as_scale(node);
    if (object->kind == RF_MAKE_ATTACHMENT) {
        name_as_scale(node_at(l, object->text.text));
        node->dimensions[object->axis] = last_step(object->text.text);
    }
    if (!rf_names_dimensions(object->kind)) return;
    node->may_lose_names = object->kind == RF_MAKE_LIKELY_DIMENSIONS;
    for (int axis = 0; axis < object->text.count; axis++) {
        const rf_value *name = &object->text.items[axis];
        bool stays_unnamed = name->kind == RF_VALUE_NONE;
        node->dimensions[axis] = stays_unnamed ? NULL : name->text;
    }
}

static void **slot_in_group(listing *l, rf_map *map, const rf_zarr_new_node *node,
                            const char *key) {
    key = rf_arena_printf(l->arena, "%.*s%s", (int)(last_step(node->name) - node->name), node->name,
                          key);
    return rf_map_slot(l->arena, map, key, strlen(key));
}

/* Of the arrays that would give a name two lengths, the one that comes first here keeps it. */
enum { SURE, COORDINATE, LIKELY };

static int precedence_of(const rf_zarr_new_node *node) {
    if (!node->may_lose_names) return SURE;
    const char *first = node->dimensions[0];
    return first && !strcmp(first, last_step(node->name)) ? COORDINATE : LIKELY;
}

static void claim_names(listing *l, rf_zarr_new_node *node) {
    for (int axis = 0; axis < rf_zarr_layout_of(node->form)->ndim; axis++) {
        const char *name = node->dimensions[axis];
        if (!name || !*name) continue;
        *rf_map_slot(l->arena, &l->taken, name, strlen(name)) = node;
        void **length = slot_in_group(l, &l->lengths, node, name);
        if (!*length) *length = (void *)&node->form->dim[axis];
        if (*(const int64_t *)*length == node->form->dim[axis] || !node->may_lose_names) continue;
        node->dimensions[axis] = "";
        if (l->contents->notice &&
            strncmp(name, RF_UNNAMED_DIMENSION, strlen(RF_UNNAMED_DIMENSION)) != 0)
            l->contents->notice(l->contents->context,
                                rf_arena_printf(l->arena,
                                                "%s in %s loses the name of its axis %d: '%s' has "
                                                "another length there",
                                                node->name, l->label, axis, name));
    }
}

/* As netCDF's readers do for an HDF5 file: within a group, equal lengths get equal names. */
static void make_up_names(listing *l, rf_zarr_new_node *node) {
    const int64_t *dim = node->form->dim;
    bool is_partly_named = false;
    for (int axis = 0; axis < rf_zarr_layout_of(node->form)->ndim; axis++)
        is_partly_named |= node->dimensions[axis] != NULL;
    bool needs_all = is_partly_named && l->contents->traits->version == 2;
    for (int axis = 0; axis < rf_zarr_layout_of(node->form)->ndim; axis++) {
        if (node->dimensions[axis] ? *node->dimensions[axis] : !needs_all) continue;
        if (!node->name[1] && !needs_all) { /* xarray opens only groups */
            node->dimensions[axis] = NULL;
            continue;
        }
        int repeats = 0;
        for (int earlier = 0; earlier < axis; earlier++) repeats += dim[earlier] == dim[axis];
        void **name = slot_in_group(
            l, &l->made_up, node, rf_arena_printf(l->arena, "%" PRId64 " %d", dim[axis], repeats));
        while (!*name || rf_map_find(&l->taken, *name, strlen(*name)))
            *name = rf_arena_printf(l->arena, RF_UNNAMED_DIMENSION "%d", l->next_number++);
        node->dimensions[axis] = *name;
    }
}

static int depth_of(const char *name) {
    int depth = 0;
    for (; name[1]; name++) depth += *name == '/';
    return depth;
}

/* zarr-python needs the members of a group to follow each other in consolidated metadata. */
static int by_depth(const void *a, const void *b) {
    const char *left = (*(rf_zarr_new_node *const *)a)->name;
    const char *right = (*(rf_zarr_new_node *const *)b)->name;
    int difference = depth_of(left) - depth_of(right);
    return difference ? difference : strcmp(left, right);
}

rf_zarr_new_nodes rf_zarr_list_nodes(rf_arena *arena, const rf_file_contents *contents,
                                     const char *label) {
    listing l = {arena, contents, .label = label};
    node_at(&l, "/");
    for (int i = 0; i < contents->members.count; i++) node_at(&l, contents->members.at[i]);
    for (int i = 0; i < contents->datasets.count; i++) {
        const rf_content_dataset *dataset = &contents->datasets.at[i];
        rf_zarr_new_node *node = node_at(&l, dataset->name);
        node->form = dataset->form;
        if (!dataset->form->ndim) node->value = (const char *)&dataset->scalar.bits;
    }
    for (int i = 0; i < contents->objects.count; i++) add_object(&l, &contents->objects.at[i]);
    for (int i = 0; i < contents->attributes.count; i++) {
        rf_zarr_new_node *node = node_at(&l, contents->attributes.at[i].object);
        RF_PUSH(arena, node->attributes, &contents->attributes.at[i]);
    }
    rf_zarr_new_node **first = l.nodes.at, **end = first + l.nodes.count;
    qsort(first, (size_t)l.nodes.count, sizeof(rf_zarr_new_node *), by_depth);
    for (int precedence = SURE; precedence <= LIKELY; precedence++)
        for (rf_zarr_new_node **node = first; node < end; node++)
            if ((*node)->form && precedence_of(*node) == precedence) claim_names(&l, *node);
    for (rf_zarr_new_node **node = first; node < end; node++)
        if ((*node)->form) make_up_names(&l, *node);
    return l.nodes;
}
