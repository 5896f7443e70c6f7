/* src/io/hdf5/attribute.h: attributes, read and written as h5py does. Private to src/io.
 * Call inside a visit to libhdf5. */
#ifndef RF_IO_HDF5_ATTRIBUTE_H
#define RF_IO_HDF5_ATTRIBUTE_H
#include "io/hdf5/lookup.h"

/* Numbers give an array. Strings and sequences give texts and arrays, in lists nested by axis. */
rf_value rf_attribute_read(const rf_lookup *in, const char *object, const char *name);
/* Replaces any attribute of that name. Fails only for want of memory: the visit holds the rest. */
rf_status rf_attribute_write(hid_t object, const char *name, const rf_value *value, rf_error *err);
#endif
