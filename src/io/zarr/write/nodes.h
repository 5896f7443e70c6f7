/* src/io/zarr/write/nodes.h: the groups and arrays of a store that is being completed, and their
 * documents. Private to this folder. Call inside a guard on the arena. */
#ifndef RF_IO_ZARR_WRITE_NODES_H
#define RF_IO_ZARR_WRITE_NODES_H
#include "io/output/json.h"
#include "io/zarr/write/array.h"

typedef struct {
    const char *name;
    const rf_output_form *form; /* NULL for a group */
    const char *value;          /* of an array with no axes: its packed element */
    RF_LIST(const rf_content_attribute *) attributes;
    /* NULL for a dimension that is to have no name. None is "" once the nodes are listed. */
    const char *dimensions[RF_MAX_DIMS];
    bool may_lose_names;
} rf_zarr_new_node;

typedef RF_LIST(rf_zarr_new_node *) rf_zarr_new_nodes;

/* nodes.c. By depth and then by name, so the root comes first. `label` is the store's. */
rf_zarr_new_nodes rf_zarr_list_nodes(rf_arena *arena, const rf_file_contents *contents,
                                     const char *label);

/* documents.c. Each adds to an empty object, given a node, and suits rf_json_text. */
void rf_zarr_document3(rf_arena *arena, json_object *document, const void *node);
void rf_zarr_document2(rf_arena *arena, json_object *document, const void *node);
void rf_zarr_attributes2(rf_arena *arena, json_object *attributes, const void *node);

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
