/* src/io/attribute.h: attributes, read and written as h5py does. Private to src/io.
 * Call inside a visit to libhdf5. */
#ifndef RF_IO_ATTRIBUTE_H
#define RF_IO_ATTRIBUTE_H
#include "io/reader.h"

/* The value lives in the input's arena, and a failure raises there. */
rf_value rf_attribute_read(rf_input *input, const char *object_name, const char *name);
/* Replaces any attribute of that name. Fails only for want of memory: the visit holds the rest. */
rf_status rf_attribute_write(hid_t object, const char *name, const rf_value *value, rf_error *err);
#endif
