/* src/io/multifile/common_type.h: one type for the rows of several files, and its leaves. Private
 * to src/io. Call inside a guard, and rf_common_type outside any visit to libhdf5. */
#ifndef RF_IO_MULTIFILE_COMMON_TYPE_H
#define RF_IO_MULTIFILE_COMMON_TYPE_H
#include "base/arena.h"
#include "base/type.h"

typedef struct {
    const char *field;         /* "pos.x", or NULL for the whole type */
    const char *ours, *theirs; /* "float32", "strings" */
} rf_type_difference;

/* The type that holds the values of both, which is `ours` itself if that does. Byte order, member
 * offsets and string lengths may differ. Otherwise NULL, with the first difference. */
const rf_type *rf_common_type(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
                              rf_type_difference *difference);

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
#endif
