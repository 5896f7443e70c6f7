/* src/io/inputs/flat_array.h: arrays that lie in their file as they would in memory, behind a
 * header. Private to src/io, and under the contract of inputs.h. */
#ifndef RF_IO_INPUTS_FLAT_ARRAY_H
#define RF_IO_INPUTS_FLAT_ARRAY_H
#include "io/inputs/format.h"
#include "io/inputs/numpy_type.h"

typedef struct {
    rf_format format;
    rf_numpy_type element;
    const char *obstacle; /* any beside the element's */
    int ndim;
    int64_t dim[RF_MAX_DIMS];
    int64_t stride[RF_MAX_DIMS]; /* in bytes; all 0 for C order */
    int64_t address;
    int64_t file_bytes; /* which hold all of it */
    uint64_t inode;
} rf_flat_array;

/* Does what the slots `examine` and `describe` of rf_input_format must. */
void rf_flat_array_examine(const rf_flat_array *array, rf_cached_metadata *object,
                           rf_arena *scratch);
/* Such an array needs nothing of its format to be read. */
extern const rf_chunk_format rf_flat_chunk_format;

/* The first `most` bytes of a file, or all if it is shorter. Sets the array's last two fields. */
rf_blob rf_flat_file_start(rf_arena *arena, const char *path, int64_t most, rf_flat_array *array);
#endif
