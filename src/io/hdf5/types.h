/* src/io/hdf5/types.h: HDF5's types and dataspaces as dtypes and shapes, mapped as h5py maps them.
 * Private to src/io. Identifiers are scoped to the caller's visit to libhdf5. */
#ifndef RF_IO_HDF5_TYPES_H
#define RF_IO_HDF5_TYPES_H
#include "io/chunked/fields.h"
#include "io/hdf5/libhdf5.h"
#include "io/inputs/format.h"

/* Fills in the encoding, and all of `shape` but its data. The axes of an array type follow those of
 * the space, and a null space has shape (0,). Returns NULL, or else what makes the object
 * unreadable, to follow its name in a message: "holds strings, ...". */
const char *rf_type_examine(hid_t type, hid_t space, rf_encoding *encoding, rf_array *shape);
/* The same for a type that is no array. */
const char *rf_number_examine(hid_t type, rf_encoding *encoding);
/* The memory type to read with; rf_encoding_finish completes what it gives. */
hid_t rf_type_for_reading(hid_t stored, rf_encoding encoding);

hid_t rf_type_decode(const void *encoded, size_t size); /* from H5Tencode */
hid_t rf_type_of_dtype(rf_dtype dtype);
hid_t rf_space_of_shape(const rf_array *shape);
/* False if the size does not fit in 63 bits. Needs no visit. */
bool rf_shape_bytes(const rf_array *shape, int64_t *bytes);

#endif
