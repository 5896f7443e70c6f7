/* src/io/memory/private.h: what the kinds of source.h share. */
#ifndef RF_IO_MEMORY_PRIVATE_H
#define RF_IO_MEMORY_PRIVATE_H
#include "io/memory/source.h"

/* The start of each kind. */
typedef struct {
    rf_array_source source;
    rf_dataset_info info;
    int64_t row_bytes;
    bool has_identity;
    rf_hash128 identity;
} rf_program_source;

/* Checks the shape, and allocates `size` zeroed bytes that begin with the filled-in struct. `place`
 * stands where a file's path would. NULL on failure. */
void *rf_program_source_new(size_t size, const rf_source_ops *ops, const char *place,
                            const rf_source_shape *shape, rf_error *err);

/* Slots for a source that needs no decoding, and has no caches. */
rf_source_layout rf_source_is_read_directly(const rf_array_source *source, int threads,
                                            int64_t cache_bytes);
void rf_source_holds_nothing(rf_array_source *source);
/* The slot `identity` of every kind. */
bool rf_program_source_identity(const rf_array_source *source, rf_hash128 *out);

/* Copies `count` rows that lie `step` rows apart, so that they follow each other. */
void rf_copy_rows_by_step(char *to, const char *from, int64_t row_bytes, int64_t step,
                          int64_t count);
#endif
