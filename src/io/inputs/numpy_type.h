/* src/io/inputs/numpy_type.h: elements that are stored as NumPy holds them in memory. Private to
 * src/io. Call inside a guard. */
#ifndef RF_IO_INPUTS_NUMPY_TYPE_H
#define RF_IO_INPUTS_NUMPY_TYPE_H
#include "io/chunked/fields.h"

typedef struct {
    const rf_type *type;           /* with an obstacle if it cannot be read */
    const rf_field_layout *leaves; /* type->leaf_count of them */
    int64_t bytes;                 /* at most INT32_MAX; -1 if that is unknown */
    int depth;                     /* of records within each other */
} rf_numpy_type;

/* From a type string, such as "<f4", "|S3", ">U2" or "<M8[s]". Complex numbers are records of `r`
 * and `i`, as in h5py. */
rf_numpy_type rf_numpy_type_named(rf_arena *arena, const char *name);
/* One that cannot be read. The obstacle is borrowed. */
rf_numpy_type rf_numpy_type_refused(rf_arena *arena, const char *obstacle, int64_t bytes);

typedef struct {
    const char *name; /* borrowed; "" for padding */
    rf_numpy_type type;
    int ndim; /* above 0, it is an array of those */
    int64_t dim[RF_MAX_DIMS];
} rf_numpy_field;
/* A record whose fields follow each other with no gaps. */
rf_numpy_type rf_numpy_record(rf_arena *arena, const rf_numpy_field *fields, int count);
#endif
