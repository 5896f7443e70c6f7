/* src/io/inputs/mapping.h: what a virtual dataset takes from which source. Private to src/io. */
#ifndef RF_IO_INPUTS_MAPPING_H
#define RF_IO_INPUTS_MAPPING_H
#include "base/arena.h"
#include "base/value.h"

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
#endif
