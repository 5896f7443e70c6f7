/* The documents that a store had, with a job's changes. All else in them stays, known or not. */
#include "io/zarr/parsing.h"
#include "io/zarr/store.h"
#include "io/zarr/write/nodes.h"

#include <json-c/json_visit.h>
#include <math.h>
#include <stdlib.h>

/* The parser makes floats of integers beyond 64 bits, by adding ".0" to the text that it keeps. */
static int restore_integer(json_object *json, int flags, json_object *parent, const char *key,
                           size_t *index, void *unused) { // NOLINT(readability-non-const-parameter)
    (void)flags, (void)parent, (void)key, (void)index, (void)unused;
    bool is_huge =
        json_object_is_type(json, json_type_double) && fabs(json_object_get_double(json)) >= 0x1p63;
    char *text = is_huge ? json_object_get_userdata(json) : NULL;
    char *point = text ? strchr(text, '.') : NULL;
    if (point && !strcmp(point, ".0")) *point = '\0';
    return JSON_C_VISIT_RETURN_CONTINUE;
}

void rf_zarr_load(rf_arena *arena, json_object *into, const char *path) {
    json_object *document = rf_zarr_document_at(arena, path);
    json_c_visit(document, 0, restore_integer, NULL);
    bool has_failed = false;
    json_object_iter member;
    json_object_object_foreachC(document, member) {
        has_failed = has_failed || json_object_object_add(into, member.key, member.val) != 0;
        if (!has_failed) json_object_get(member.val);
    }
    json_object_put(document);
    if (has_failed) rf_raise(arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory");
}

static void load_own(rf_arena *arena, json_object *into, const rf_zarr_new_node *node,
                     const char *file) {
    rf_zarr_load(arena, into, rf_arena_printf(arena, "%s/%s", node->folder, file));
}

static void set_shape(rf_arena *arena, json_object *document, const rf_zarr_new_node *node) {
    if (node->form) rf_zarr_add_lengths(arena, document, "shape", node->ndim, node->dim);
}

/* In Zarr 3, xarray's marker is spelled by the array's type. */
static void set_attributes(rf_arena *arena, json_object *attributes, const rf_zarr_new_node *node,
                           int version) {
    for (int i = 0; i < node->attributes.count; i++) {
        const rf_content_attribute *attribute = node->attributes.at[i];
        rf_output_form form = {0};
        if (version > 2 && !strcmp(attribute->name, RF_ZARR_MARKER))
            form.element.type = rf_zarr_object_in(arena, node->folder).node.element.type;
        if (form.element.type)
            rf_zarr_add_marker(arena, attributes, &form, &attribute->value);
        else
            rf_json_add_value(arena, attributes, attribute->name, &attribute->value);
    }
}

void rf_zarr_edit_document3(rf_arena *arena, json_object *document, const void *context) {
    const rf_zarr_new_node *node = context;
    load_own(arena, document, node, RF_ZARR_JSON);
    set_shape(arena, document, node);
    if (node->has_new_names) rf_zarr_add_dimensions(arena, document, "dimension_names", node);
    json_object *attributes = rf_zarr_member(document, "attributes");
    if (!json_object_is_type(attributes, json_type_object))
        attributes = rf_json_add_object(arena, document, "attributes");
    set_attributes(arena, attributes, node, 3);
}

void rf_zarr_edit_document2(rf_arena *arena, json_object *document, const void *context) {
    const rf_zarr_new_node *node = context;
    load_own(arena, document, node, node->is_array ? RF_ZARR_ARRAY : RF_ZARR_GROUP);
    set_shape(arena, document, node);
}

void rf_zarr_edit_attributes2(rf_arena *arena, json_object *attributes, const void *context) {
    const rf_zarr_new_node *node = context;
    if (rf_zarr_has_document(arena, node->folder, RF_ZARR_ATTRIBUTES))
        load_own(arena, attributes, node, RF_ZARR_ATTRIBUTES);
    if (node->has_new_names) rf_zarr_add_dimensions(arena, attributes, RF_ZARR_DIMENSIONS, node);
    set_attributes(arena, attributes, node, 2);
}

/* Consolidated metadata. */

static int by_depth(const void *a, const void *b) {
    return rf_zarr_compare_names(*(const char *const *)a, *(const char *const *)b);
}

/* An object keeps its members in the order that they were added. */
static void sort_members(rf_arena *arena, json_object *list) {
    const char **keys = RF_NEW(arena, const char *, json_object_object_length(list));
    size_t count = 0;
    json_object_iter member;
    json_object_object_foreachC(list, member) keys[count++] =
        rf_arena_printf(arena, "%s", member.key);
    qsort(keys, count, sizeof *keys, by_depth);
    for (size_t i = 0; i < count; i++) {
        json_object *entry = json_object_get(rf_zarr_member(list, keys[i]));
        json_object_object_del(list, keys[i]);
        if (json_object_object_add(list, keys[i], entry) == 0) continue;
        json_object_put(entry);
        rf_raise(arena, RF_ERR_MEMORY, (rf_pos){0}, "out of memory");
    }
}

static void list_document(rf_arena *arena, json_object *list, const char *key, const char *folder,
                          const char *file) {
    json_object *entry = rf_json_add_object(arena, list, key);
    rf_zarr_load(arena, entry, rf_arena_printf(arena, "%s/%s", folder, file));
    if (strcmp(file, RF_ZARR_ATTRIBUTES) != 0) json_object_object_del(entry, RF_ZARR_LIST);
}

void rf_zarr_update_list(rf_arena *arena, json_object *list, const rf_zarr_listing *listing) {
    const char *group = listing->group->name;
    size_t skipped = group[1] ? strlen(group) : 0;
    if (!json_object_is_type(list, json_type_object)) return;
    for (int i = 0; i < listing->nodes.count; i++) {
        const rf_zarr_new_node *node = listing->nodes.at[i];
        bool is_below = node != listing->group && !strncmp(node->name, group, skipped) &&
                        node->name[skipped] == '/';
        if (!is_below && (node != listing->group || listing->version > 2)) continue;
        const char *key = is_below ? node->name + skipped + 1 : "";
        const char *folder = rf_arena_printf(arena, "%s%s", listing->temporary, node->name);
        const char *files[] = {node->is_array ? RF_ZARR_ARRAY : RF_ZARR_GROUP, RF_ZARR_ATTRIBUTES};
        if (listing->version > 2) list_document(arena, list, key, folder, RF_ZARR_JSON);
        for (int k = 0; listing->version == 2 && k < 2; k++)
            list_document(arena, list,
                          rf_arena_printf(arena, "%s%s%s", key, is_below ? "/" : "", files[k]),
                          folder, files[k]);
    }
    sort_members(arena, list);
}
