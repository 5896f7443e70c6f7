/* src/io/zarr/chunks.h: what Zarr does for a reader (io/chunked/format.h). The descriptor's `home`
 * is the array's folder. Private to io/zarr. */
#ifndef RF_IO_ZARR_CHUNKS_H
#define RF_IO_ZARR_CHUNKS_H
#include "io/chunked/format.h"
#include "io/zarr/metadata.h"

/* The format's part of a descriptor. */
typedef struct {
    rf_zarr_layout layout;
    int64_t changed_after;  /* as for rf_changed_after */
    bool is_coherent;       /* its file system has no stale names */
    rf_zarr_layout inner[]; /* the node's */
} rf_zarr_descriptor;

extern const rf_chunk_format rf_zarr_chunk_format;
/* The memory that a reader keeps for the indexes of shards. */
int64_t rf_zarr_indexes_held_bytes(const rf_zarr_layout *layout);

/* What decoding needs beside a chunk's layout. */
typedef struct {
    rf_codec *codec;
    const rf_zarr_layout *inner; /* the layouts within it */
    int64_t element_bytes;
    const char *fill; /* an element */
} rf_zarr_decoder;

/* decoding.c. As the slot decode_chunk, for any layout. */
rf_status rf_zarr_decode(rf_zarr_decoder decoder, const rf_zarr_layout *layout, rf_blob stored,
                         char *chunk, void **attachment, rf_error *err);
/* nested.c. The same for a layout that holds shards. */
rf_status rf_zarr_decode_shard(rf_zarr_decoder decoder, const rf_zarr_layout *layout,
                               rf_blob stored, char *chunk, void **attachment, rf_error *err);
enum { RF_ZARR_MOST_STRING_BYTES = 1 << 30 }; /* in a chunk */
#endif
