/* Gathers a file's contents by object, and settles the names of dimensions. xarray opens no group
 * in which an array lacks them, or in which one name has two lengths. */
#include "io/zarr/write/nodes.h"

#include "base/brief_arena.h"
#include "base/interrupt.h"
#include "base/map.h"
#include "io/zarr/store.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    rf_arena *arena;
    const rf_file_contents *contents;
    const char *path;
    rf_zarr_new_nodes nodes;
    rf_map by_name;
    rf_map lengths; /* of dimensions, by their group and name */
    rf_map taken;   /* the names that any dimension has */
    rf_map made_up; /* names, by group, length, and how many earlier axes have that length */
    int next_number;
    bool finds_earlier; /* any further node is one that the store has already */
} listing;

typedef struct {
    rf_arena *arena;
    rf_zarr_new_node *node;
} reading;

static void read_earlier(void *context, rf_arena *brief) {
    const reading *r = context;
    rf_zarr_node found = rf_zarr_object_in(brief, r->node->folder).node;
    r->node->is_array = found.is_array;
    r->node->ndim = found.layout.ndim;
    memcpy(r->node->dim, found.layout.dim, sizeof r->node->dim);
    for (int axis = 0; axis < RF_MAX_DIMS; axis++) {
        const char *name = found.names_dimensions ? found.dimension_names[axis] : NULL;
        r->node->dimensions[axis] = name ? rf_arena_printf(r->arena, "%s", name) : NULL;
    }
}

static rf_zarr_new_node *node_at(listing *l, const char *name) {
    void **slot = rf_map_slot(l->arena, &l->by_name, name, strlen(name));
    if (*slot) return *slot;
    rf_zarr_new_node *node = *slot = RF_NEW(l->arena, rf_zarr_new_node, 1);
    node->name = name;
    for (int axis = 0; axis < RF_MAX_DIMS; axis++) node->dimensions[axis] = "";
    RF_PUSH(l->arena, l->nodes, node);
    if (!l->finds_earlier) return node;
    rf_interrupt_raise(l->arena);
    node->folder = rf_arena_printf(l->arena, "%s%s", l->path, name[1] ? name : "");
    rf_with_brief_arena(l->arena, read_earlier, &(reading){l->arena, node});
    return node;
}

static const char *last_step(const char *name) { return strrchr(name, '/') + 1; }

static void set_form(rf_zarr_new_node *node, const rf_output_form *form) {
    node->form = form;
    node->is_array = true;
    node->ndim = rf_zarr_layout_of(form)->ndim;
    memcpy(node->dim, rf_zarr_layout_of(form)->dim, sizeof node->dim);
}

static void add_text(listing *l, rf_zarr_new_node *node, const char *text) {
    static const rf_type type = {RF_TYPE_STRING, RF_U8, .leaf_count = 1};
    rf_output_form *form = RF_NEW(l->arena, rf_output_form, 1);
    rf_error err = {0};
    *form = (rf_output_form){.name = node->name, .shards = 1};
    if (rf_zarr_describe_element(l->arena, &type, &(int64_t){(int64_t)strlen(text)}, 1,
                                 &form->element, &err) ||
        rf_zarr_complete_form(l->arena, l->contents->traits, &(rf_storage){0}, form, &err))
        rf_reraise(l->arena, &err, (rf_pos){0});
    set_form(node, form);
    node->value = text;
}

static void name_axis(rf_zarr_new_node *node, int axis, const char *name) {
    node->dimensions[axis] = name;
    node->has_new_names = true;
}

static void name_as_scale(rf_zarr_new_node *node) {
    if (node->ndim == 1) name_axis(node, 0, last_step(node->name));
}

static void add_object(listing *l, const rf_content_object *object) {
    rf_zarr_new_node *node = node_at(l, object->name);
    if (object->kind == RF_MAKE_TEXT) add_text(l, node, object->text.text);
    if (object->kind == RF_MAKE_SCALE) name_as_scale(node);
    if (object->kind == RF_MAKE_ATTACHMENT) {
        name_as_scale(node_at(l, object->text.text));
        name_axis(node, object->axis, last_step(object->text.text));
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

static void **slot_of_made_up(listing *l, const rf_zarr_new_node *node, int axis) {
    int repeats = 0;
    for (int earlier = 0; earlier < axis; earlier++)
        repeats += node->dim[earlier] == node->dim[axis];
    return slot_in_group(l, &l->made_up, node,
                         rf_arena_printf(l->arena, "%" PRId64 " %d", node->dim[axis], repeats));
}

/* Of the arrays that would give a name two lengths, the one that comes first here keeps it. */
enum { STAYING, GROWN, SURE, COORDINATE, LIKELY };

static int precedence_of(const rf_zarr_new_node *node) {
    if (node->folder) return node->form ? GROWN : STAYING;
    if (!node->may_lose_names) return SURE;
    const char *first = node->dimensions[0];
    return first && !strcmp(first, last_step(node->name)) ? COORDINATE : LIKELY;
}

/* A group that has coordinates is one for xarray, which a new array must not spoil. */
static void check_may_differ(listing *l, const rf_zarr_new_node *node, int axis, int64_t length) {
    const char *name = node->dimensions[axis];
    if (l->contents->addition && !node->folder && *slot_in_group(l, &l->by_name, node, name))
        rf_raise(l->arena, RF_ERR_JOB, (rf_pos){0},
                 "cannot add %s to %s: its dimension %s has the length %" PRId64 ", but %" PRId64
                 " there",
                 node->name, l->path, name, node->dim[axis], length);
}

static void claim_name(listing *l, rf_zarr_new_node *node, int axis) {
    const char *name = node->dimensions[axis];
    bool is_made_up = !strncmp(name, RF_UNNAMED_DIMENSION, strlen(RF_UNNAMED_DIMENSION));
    *rf_map_slot(l->arena, &l->taken, name, strlen(name)) = node;
    void **slot = slot_in_group(l, &l->lengths, node, name);
    if (!*slot) *slot = &node->dim[axis];
    int64_t length = *(const int64_t *)*slot;
    if (length == node->dim[axis]) {
        if (is_made_up && node->folder) *slot_of_made_up(l, node, axis) = (void *)name;
    } else if (!is_made_up && !node->may_lose_names) {
        check_may_differ(l, node, axis, length);
    } else {
        name_axis(node, axis, "");
        if (l->contents->notice && !is_made_up)
            l->contents->notice(l->contents->context,
                                rf_arena_printf(l->arena,
                                                "%s in %s loses the name of its axis %d: '%s' has "
                                                "another length there",
                                                node->name, l->path, axis, name));
    }
}

static void claim_names(listing *l, rf_zarr_new_node *node) {
    for (int axis = 0; axis < node->ndim; axis++)
        if (node->dimensions[axis] && *node->dimensions[axis]) claim_name(l, node, axis);
}

static bool has_name(const rf_zarr_new_node *node, const char *name) {
    for (int axis = 0; axis < node->ndim; axis++)
        if (node->dimensions[axis] && !strcmp(node->dimensions[axis], name)) return true;
    return false;
}

static const char *unused_name(listing *l) {
    for (;;) {
        const char *name = rf_arena_printf(l->arena, RF_UNNAMED_DIMENSION "%d", l->next_number++);
        if (!rf_map_find(&l->taken, name, strlen(name))) return name;
    }
}

/* An array that has the name of a dimension, and no name for its one axis, is its coordinate. */
static void name_as_coordinate(listing *l, rf_zarr_new_node *node) {
    if (node->folder || node->ndim != 1 || !node->dimensions[0] || *node->dimensions[0]) return;
    const int64_t *length = *slot_in_group(l, &l->lengths, node, last_step(node->name));
    if (!length) return;
    node->dimensions[0] = last_step(node->name);
    if (*length == node->dim[0]) return;
    if (!node->may_lose_names) check_may_differ(l, node, 0, *length);
    node->dimensions[0] = "";
}

/* As netCDF's readers do for an HDF5 file: within a group, equal lengths get equal names. */
static void make_up_names(listing *l, rf_zarr_new_node *node) {
    name_as_coordinate(l, node);
    bool is_partly_named = false;
    for (int axis = 0; axis < node->ndim; axis++) is_partly_named |= node->dimensions[axis] != NULL;
    bool needs_all = is_partly_named && l->contents->traits->version == 2;
    for (int axis = 0; axis < node->ndim; axis++) {
        if (node->dimensions[axis] ? *node->dimensions[axis] : !needs_all) continue;
        if (!node->name[1] && !needs_all) { /* xarray opens only groups */
            node->dimensions[axis] = NULL;
            continue;
        }
        void **name = slot_of_made_up(l, node, axis);
        if (!*name || has_name(node, *name)) *name = (void *)unused_name(l);
        node->dimensions[axis] = *name;
    }
}

static int depth_of(const char *name) {
    int depth = 0;
    for (; *name; name++) depth += *name == '/';
    return depth;
}

int rf_zarr_compare_names(const char *a, const char *b) {
    int difference = depth_of(a) - depth_of(b);
    return difference ? difference : strcmp(a, b);
}

static int by_name(const void *a, const void *b) {
    return rf_zarr_compare_names((*(rf_zarr_new_node *const *)a)->name,
                                 (*(rf_zarr_new_node *const *)b)->name);
}

static void add_parents(listing *l) {
    for (int i = 0; i < l->nodes.count; i++) {
        rf_zarr_new_node *node = l->nodes.at[i];
        size_t length = (size_t)(last_step(node->name) - node->name);
        if (node->name[1])
            node->parent = node_at(l, rf_arena_copy(l->arena, node->name, RF_MAX(length - 1, 1)));
    }
}

/* The other arrays of a group have a say in the names of dimensions. */
static void add_neighbours(listing *l) {
    rf_map listed = {0};
    for (int i = 0, count = l->nodes.count; i < count; i++) {
        const rf_zarr_new_node *group = l->nodes.at[i]->form ? l->nodes.at[i]->parent : NULL;
        if (!group || !group->folder) continue;
        void **is_listed = rf_map_slot(l->arena, &listed, group->name, strlen(group->name));
        rf_paths names = *is_listed ? (rf_paths){0} : rf_zarr_members_in(l->arena, group->folder);
        *is_listed = l;
        for (int k = 0; k < names.count; k++)
            node_at(l, rf_arena_printf(l->arena, "%s/%s", group->name[1] ? group->name : "",
                                       names.at[k]));
    }
}

rf_zarr_new_nodes rf_zarr_list_nodes(rf_arena *arena, const rf_file_contents *contents,
                                     const char *path) {
    listing l = {arena, contents, .path = path};
    for (int i = 0; i < contents->members.count; i++) node_at(&l, contents->members.at[i]);
    l.finds_earlier = contents->addition;
    node_at(&l, "/");
    for (int i = 0; i < contents->datasets.count; i++) {
        const rf_content_dataset *dataset = &contents->datasets.at[i];
        rf_zarr_new_node *node = node_at(&l, dataset->name);
        set_form(node, dataset->form);
        if (!dataset->form->ndim) node->value = (const char *)&dataset->scalar.bits;
    }
    for (int i = 0; i < contents->objects.count; i++) add_object(&l, &contents->objects.at[i]);
    for (int i = 0; i < contents->attributes.count; i++) {
        rf_zarr_new_node *node = node_at(&l, contents->attributes.at[i].object);
        RF_PUSH(arena, node->attributes, &contents->attributes.at[i]);
    }
    if (contents->addition) add_parents(&l);
    int count = l.nodes.count;
    qsort(l.nodes.at, (size_t)count, sizeof(rf_zarr_new_node *), by_name);
    if (contents->addition) add_neighbours(&l);
    for (int precedence = STAYING; precedence <= LIKELY; precedence++)
        for (int i = 0; i < l.nodes.count; i++)
            if (precedence_of(l.nodes.at[i]) == precedence) claim_names(&l, l.nodes.at[i]);
    l.nodes.count = count;
    for (int i = 0; i < count; i++) make_up_names(&l, l.nodes.at[i]);
    return l.nodes;
}
