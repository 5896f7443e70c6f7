/* src/io/fs/buffer.h: a buffer that is kept between uses, so that its pages are faulted in once. */
#ifndef RF_IO_FS_BUFFER_H
#define RF_IO_FS_BUFFER_H
#include <stdint.h>
#include <stdlib.h>

/* Start as {0}. */
typedef struct {
    char *bytes;
    int64_t capacity;
} rf_reusable;

static inline void rf_reusable_free(rf_reusable *buffer) {
    free(buffer->bytes);
    *buffer = (rf_reusable){0};
}

/* Room for `size` bytes, or NULL without memory. Growing loses the contents. */
static inline char *rf_reusable_reserve(rf_reusable *buffer, int64_t size) {
    if (buffer->bytes && size <= buffer->capacity) return buffer->bytes;
    rf_reusable_free(buffer);
    int64_t capacity = size + size / 16 + 64; /* the next use is often a little larger */
    buffer->bytes = malloc((size_t)capacity);
    if (buffer->bytes) buffer->capacity = capacity;
    return buffer->bytes;
}

/* Frees a buffer so large that faulting it in again costs little beside holding it. */
static inline void rf_reusable_trim(rf_reusable *buffer) {
    if (buffer->capacity > 40 << 20) rf_reusable_free(buffer);
}
#endif
