/* src/io/zarr/chunks.h: what Zarr does for a reader (io/chunked/format.h). The descriptor's `home`
 * is the array's folder. Private to io/zarr. */
#ifndef RF_IO_ZARR_CHUNKS_H
#define RF_IO_ZARR_CHUNKS_H
#include "io/chunked/format.h"
#include "io/zarr/metadata.h"

/* The format's part of a descriptor. */
typedef struct {
    rf_zarr_layout layout;
    int64_t changed_after; /* as for rf_changed_after */
} rf_zarr_descriptor;

extern const rf_chunk_format rf_zarr_chunk_format;
/* The memory that a reader keeps for the indexes of shards. */
int64_t rf_zarr_indexes_held_bytes(const rf_zarr_layout *layout);

/* decoding.c. For a chunk of `count` elements with varying strings or conversions. It is like the
 * slot decode_chunk. */
rf_status rf_zarr_decode(rf_codec *codec, const rf_zarr_layout *layout, rf_blob stored,
                         int64_t count, char *chunk, void **attachment, rf_error *err);
#endif
