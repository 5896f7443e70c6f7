/* src/io/hdf5/outline.h: all that one HDF5 file holds, in words. Local. It reads no dataset's rows.
 */
#ifndef RF_IO_HDF5_OUTLINE_H
#define RF_IO_HDF5_OUTLINE_H
#include "base/arena.h"

typedef struct {
    const char *name;    /* absolute */
    const char *summary; /* "group", "(9, 3) float32, chunks (4, 3), gzip 6", "link to /a" */
    RF_LIST(const char *) fields; /* of a record, each "name: type" */
    RF_LIST(const char *) attributes;
    const char *trouble; /* why the above is incomplete, or NULL */
} rf_outline_item;

/* Depth first. Links are listed but not followed, and an object with several names is described
 * under the first. */
typedef RF_LIST(rf_outline_item) rf_outline;

/* Fails only if the file itself cannot be opened. The outline lives in the arena. */
rf_status rf_outline_read(rf_arena *arena, const char *path, rf_outline *out, rf_error *err);
#endif
