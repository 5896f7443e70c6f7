/* src/io/zarr/store.h: the groups and arrays of a Zarr store in a local folder. Each is known by
 * its own documents, and never by consolidated metadata, which may be stale. Private to io/zarr,
 * and under the contract of io/inputs/inputs.h. */
#ifndef RF_IO_ZARR_STORE_H
#define RF_IO_ZARR_STORE_H
#include "io/inputs/metadata_cache.h"
#include "io/zarr/metadata.h"

typedef struct {
    const char *folder;
    rf_paths documents; /* their paths; none if it is no group or array */
    uint64_t identity;
    rf_zarr_node node;
} rf_zarr_object;

/* Needs no guard. */
bool rf_zarr_is_node(const char *folder);
/* NULL for a name that would lead out of the store. */
const char *rf_zarr_folder_of(rf_input *input, const char *name);
bool rf_zarr_has_document(rf_arena *arena, const char *folder, const char *file);
rf_paths rf_zarr_documents_in(rf_arena *arena, const char *folder);
/* A file in that folder has changed since the store was opened if it has a later time than this, in
 * nanoseconds since 1970. */
int64_t rf_zarr_changed_after(rf_input *input, const char *folder);
/* Reads it once. */
const rf_zarr_object *rf_zarr_object_at(rf_input *input, const char *name);
/* The names of a group's members, in order. */
rf_paths rf_zarr_members(rf_input *input, const rf_zarr_object *group);

/* For a writer that adds to a store, and has no input. These read anew at each call. */
rf_zarr_object rf_zarr_object_in(rf_arena *arena, const char *folder); /* with no identity */
rf_paths rf_zarr_members_in(rf_arena *arena, const char *folder);
/* The document at that path, for the caller to put. */
struct json_object *rf_zarr_document_at(rf_arena *arena, const char *path);

/* conventions.c. Gives a new node the attributes and the type that xarray's and Riffle's own
 * attributes stand for. */
void rf_zarr_apply_conventions(rf_arena *arena, rf_zarr_node *node);
/* All the named dimensions of the store. Each belongs to the group of the arrays that have it. */
const rf_netcdf *rf_zarr_survey(rf_input *input);
#endif
