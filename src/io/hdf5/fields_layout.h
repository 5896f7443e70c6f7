/* src/io/hdf5/fields_layout.h: finds the leaves (io/chunked/fields.h) of an HDF5 type. Private to
 * src/io. Call inside a visit to libhdf5. */
#ifndef RF_IO_HDF5_FIELDS_LAYOUT_H
#define RF_IO_HDF5_FIELDS_LAYOUT_H
#include "io/hdf5/types.h"

/* A type or a member of one, with the array types around it taken off. */
typedef struct {
    rf_part_kind kind;
    hid_t type; /* scoped */
    int ndim;
    hsize_t dim[RF_MAX_DIMS];
    rf_encoding encoding;
    const char *obstacle;
} rf_field_part;
/* The part lies under `axes` axes and inside `depth` records. */
rf_field_part rf_part_examine(hid_t type, int axes, int depth);

/* Whether the leaves can be taken from the bytes in the file, with no conversion by libhdf5. */
bool rf_leaves_are_plain(hid_t stored, int axes);
/* Fills in every leaf, and returns an element's size. Unless `plain`, elements are as libhdf5 gives
 * them for rf_leaves_memory_type. */
int64_t rf_leaves_lay_out(hid_t stored, int axes, bool plain, rf_field_layout *leaves);
/* Scoped. It leaves gaps for the leaves that are not among the targets. */
hid_t rf_leaves_memory_type(hid_t stored, int axes, const rf_leaf_target *targets, int count);
#endif
