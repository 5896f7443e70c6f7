/* src/io/inputs/entry.h: what is done with entries (base/type.h) in any format: sending them,
 * listing their leaves, and naming their parts. Private to src/io. Call inside a guard. */
#ifndef RF_IO_INPUTS_ENTRY_H
#define RF_IO_INPUTS_ENTRY_H
#include "base/map.h"
#include "base/type.h"
#include "io/fs/blob.h"

/* Any entry, with its type and texts. Unpacking copies what it needs, but takes a type from
 * `shared` if that has an equal one. `shared` may be NULL. */
rf_blob rf_entry_pack(rf_arena *arena, const rf_entry *entry);
rf_entry rf_entry_unpack(rf_arena *arena, rf_map *shared, rf_blob packed);

typedef struct {
    const rf_type *type;
    const char *field; /* NULL if the type is no record */
    /* The dataset's axes, then those of the array types above the leaf, but not a string's bytes.
     * Any axes beyond RF_MAX_DIMS are counted and not recorded. */
    int ndim;
    int64_t dim[RF_MAX_DIMS];
} rf_leaf_shape;

/* entry->type->leaf_count of them. */
const rf_leaf_shape *rf_leaves_of(rf_arena *arena, const rf_entry *entry);
/* Raises if the leaf cannot be an array. */
void rf_leaf_check(rf_arena *arena, const rf_leaf_shape *leaf, const char *file, const char *name);

const char *rf_axes_text(rf_arena *arena, int ndim, const int64_t *dim); /* "(5, 3)" */
/* "pos.x". Either name may be NULL. */
const char *rf_field_within(rf_arena *arena, const char *outer, const char *inner);

/* Values in C order, as nested lists; with no axes, the first value itself. */
rf_value rf_values_nest(rf_arena *arena, const rf_value *flat, int ndim, const int64_t *dim);
#endif
