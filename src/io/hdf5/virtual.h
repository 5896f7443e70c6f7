/* src/io/hdf5/virtual.h: reads the mappings of a virtual dataset. Private to src/io. */
#ifndef RF_IO_HDF5_VIRTUAL_H
#define RF_IO_HDF5_VIRTUAL_H
#include "io/hdf5/libhdf5.h"
#include "io/inputs/mapping.h"

/* The mappings that reach any rows, ordered by their first; numbered sources get one each. Raises
 * if a source file is missing. `name` in `file` is the view, for messages. Call inside a visit to
 * libhdf5 and a guard. */
rf_mappings rf_view_mappings(rf_arena *arena, hid_t view, const char *file, const char *name);
/* Opens a source so that libhdf5 can do so too, and scopes it. As rf_input_object_open. */
hid_t rf_view_open_source(hid_t view, const char *path, const char *name);
#endif
