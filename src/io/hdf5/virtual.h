/* src/io/hdf5/virtual.h: what a virtual dataset takes from which source. Private to src/io. */
#ifndef RF_IO_HDF5_VIRTUAL_H
#define RF_IO_HDF5_VIRTUAL_H
#include "io/chunked/dataset.h"

typedef struct {
    const char *path, *name; /* of the source; the file exists */
    int64_t first, end;      /* the rows of the view that it reaches */
    /* It is one box that fills those rows, taken from the whole source or from a box there that has
     * the same shape and starts at `source_first` on axis 0 and at 0 on the others. */
    bool whole_rows;
    int64_t source_first;
    /* What the source must have: so many elements if it is taken whole (otherwise -1), and at least
     * this extent on its first `ndim` axes. */
    int64_t elements;
    int ndim;
    int64_t extent[RF_MAX_DIMS];
} rf_mapping;

typedef RF_LIST(rf_mapping) rf_mappings;

/* The mappings that reach any rows, ordered by their first; numbered sources get one each. Raises
 * if a source file is missing. `name` in `file` is the view, for messages. Call inside a visit to
 * libhdf5 and a guard. */
rf_mappings rf_view_mappings(rf_arena *arena, hid_t view, const char *file, const char *name);
/* Opens a source so that libhdf5 can do so too, and scopes it. As rf_input_object_open. */
hid_t rf_view_open_source(hid_t view, const char *path, const char *name);
#endif
