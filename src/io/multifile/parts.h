/* src/io/multifile/parts.h: where the rows of one file's dataset are to be read. Private to src/io.
 * A virtual dataset that only concatenates ranges of whole rows gives way to its sources. */
#ifndef RF_IO_MULTIFILE_PARTS_H
#define RF_IO_MULTIFILE_PARTS_H
#include "io/inputs/inputs.h"

/* A run of rows of one dataset. */
typedef struct {
    const rf_blob *descriptor; /* one pointer for one dataset */
    const rf_type *type;
    const char *home; /* the file that holds it */
    int64_t first, rows;
    /* libhdf5 keeps each source of a virtual dataset open once it has read from it. So one with
     * many is cut into stretches, and closed between them. */
    int stretch, descriptors;
} rf_multifile_part;

typedef RF_LIST(rf_multifile_part) rf_multifile_parts;

/* Start with the first two. */
typedef struct {
    rf_inputs *inputs;
    rf_arena *arena; /* for the results; inside a guard, like the inputs' */
    rf_paths files;  /* all that the datasets so far draw on, perhaps repeatedly */
    rf_map resolved;
    int depth, most_descriptors;
} rf_part_finder;

/* For a dataset without an obstacle; a scalar has one row. No part is empty. Raises if a source is
 * missing, unreadable or smaller than the view expects. */
const rf_multifile_parts *rf_parts_of(rf_part_finder *finder, const char *path, const char *name);
#endif
