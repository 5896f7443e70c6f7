/* src/io/zarr/write/nodes.h: the groups and arrays of a store that is being completed, and their
 * documents. Private to this folder. Call inside a guard on the arena. */
#ifndef RF_IO_ZARR_WRITE_NODES_H
#define RF_IO_ZARR_WRITE_NODES_H
#include "io/output/json.h"
#include "io/zarr/write/array.h"

/* The member of a group's document in Zarr 3 that has the consolidated metadata. */
#define RF_ZARR_LIST "consolidated_metadata"

typedef struct rf_zarr_new_node {
    const char *name;
    const char *folder; /* if a store that is added to has it already; otherwise NULL */
    struct rf_zarr_new_node *parent; /* in such a store */
    const rf_output_form *form;      /* NULL for a group, and for an array that gains no rows */
    const char *value;               /* of an array with no axes: its packed element */
    RF_LIST(const rf_content_attribute *) attributes;
    int ndim;
    int64_t dim[RF_MAX_DIMS];
    /* NULL for a dimension that is to have no name. None is "" once the nodes are listed. */
    const char *dimensions[RF_MAX_DIMS];
    bool is_array, may_lose_names, has_new_names;
} rf_zarr_new_node;

typedef RF_LIST(rf_zarr_new_node *) rf_zarr_new_nodes;

/* nodes.c. In the order of the second, so the root comes first. `path` is the store's. An addition
 * has the nodes that it changes, and the groups above them. */
rf_zarr_new_nodes rf_zarr_list_nodes(rf_arena *arena, const rf_file_contents *contents,
                                     const char *path);
/* By depth and then by name, since zarr-python needs the members of a group to follow each other in
 * consolidated metadata. */
int rf_zarr_compare_names(const char *a, const char *b);

/* documents.c. Each adds to an empty object, given a node as its context, and suits rf_json_text.
 */
void rf_zarr_document3(rf_arena *arena, json_object *document, const void *context);
void rf_zarr_document2(rf_arena *arena, json_object *document, const void *context);
void rf_zarr_attributes2(rf_arena *arena, json_object *attributes, const void *context);
/* These add a list under `key`. */
void rf_zarr_add_lengths(rf_arena *arena, json_object *parent, const char *key, int ndim,
                         const int64_t *lengths);
void rf_zarr_add_dimensions(rf_arena *arena, json_object *parent, const char *key,
                            const rf_zarr_new_node *node);

/* editing.c. The same three, for a node that has a folder. */
void rf_zarr_edit_document3(rf_arena *arena, json_object *document, const void *context);
void rf_zarr_edit_document2(rf_arena *arena, json_object *document, const void *context);
void rf_zarr_edit_attributes2(rf_arena *arena, json_object *attributes, const void *context);
/* Adds the members of the document at that path. */
void rf_zarr_load(rf_arena *arena, json_object *into, const char *path);

typedef struct {
    rf_zarr_new_nodes nodes;
    const char *temporary; /* the folder that has their new documents */
    int version;
    const rf_zarr_new_node *group;
} rf_zarr_listing;
/* Puts the nodes under a group into its consolidated metadata, unless that is NULL. */
void rf_zarr_update_list(rf_arena *arena, json_object *list, const rf_zarr_listing *listing);

/* data_types.c. Adds {"name": name, "configuration": {}}, and returns the configuration. */
json_object *rf_zarr_add_named(rf_arena *arena, json_object *parent, const char *key,
                               const char *name);
/* These add an array's under `key`. */
void rf_zarr_add_data_type(rf_arena *arena, json_object *parent, const char *key,
                           const rf_output_form *form, int version);
void rf_zarr_add_fill(rf_arena *arena, json_object *parent, const char *key,
                      const rf_output_form *form, const char *element, int version);
/* The attribute _FillValue, as xarray has it in Zarr 3. */
void rf_zarr_add_marker(rf_arena *arena, json_object *attributes, const rf_output_form *form,
                        const rf_value *marker);
/* False unless that attribute is one number that the array can hold. */
bool rf_zarr_marker_as_element(const rf_output_form *form, const rf_value *marker, rf_scalar *out);
#endif
