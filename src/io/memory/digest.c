#include "io/memory/digest.h"

#include "base/prelude.h"

#include <libdeflate.h>

enum { PIECE_BYTES = 4 << 10, MOST_WHOLE_BYTES = 64 << 20, SAMPLED_PIECES = 1024 };

typedef struct {
    _Alignas(16) char bytes[PIECE_BYTES];
} piece;

static int64_t bytes_of(const rf_dataset_info *info) {
    int64_t bytes = rf_dtype_size(info->dtype);
    for (int axis = 0; axis < info->ndim; axis++) bytes *= info->dim[axis];
    return bytes;
}

/* Returns its size. Reading the host's memory cannot fail. */
static size_t read_piece(const rf_dataset_info *info, int64_t first, piece *to) {
    int64_t bytes = RF_MIN(bytes_of(info) - first, (int64_t)PIECE_BYTES);
    info->handle->ops->read_bytes(info->handle, (rf_read_target){.rows = to->bytes}, first, bytes,
                                  0, &(rf_error){0});
    return (size_t)bytes;
}

uint32_t rf_source_checksum(const rf_dataset_info *info) {
    int64_t bytes = bytes_of(info);
    int64_t step =
        bytes <= MOST_WHOLE_BYTES ? PIECE_BYTES : (bytes - PIECE_BYTES) / (SAMPLED_PIECES - 1);
    uint32_t checksum = 0;
    piece p;
    for (int64_t first = 0; first < bytes; first += step)
        checksum = libdeflate_crc32(checksum, p.bytes, read_piece(info, first, &p));
    return checksum;
}

rf_hash128 rf_source_hash(const rf_dataset_info *info) {
    rf_hash128 hash = rf_hash128_of((rf_hash128){.low = info->dtype}, info->dim,
                                    (size_t)info->ndim * sizeof *info->dim);
    piece p;
    for (int64_t first = 0; first < bytes_of(info); first += PIECE_BYTES)
        hash = rf_hash128_of(hash, p.bytes, read_piece(info, first, &p));
    return hash;
}
