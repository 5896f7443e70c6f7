/* src/io/zarr/shard.h: which file holds a chunk, and where in it. Private to src/io. Safe on any
 * thread. */
#ifndef RF_IO_ZARR_SHARD_H
#define RF_IO_ZARR_SHARD_H
#include "io/zarr/metadata.h"

enum { RF_ZARR_MOST_CHUNKS_IN_SHARD = 1 << 24 };

typedef struct {
    char text[2 + 21 * RF_MAX_DIMS];
} rf_zarr_key;
/* The path, within the array's folder, of the file that holds the element at `corner`. */
rf_zarr_key rf_zarr_key_of(const rf_zarr_layout *layout, const int64_t *corner);

/* Moves to the next chunk in C order. False after the last. */
bool rf_zarr_next_chunk(const rf_zarr_layout *layout, int64_t *corner);

/* How many files it has if all its chunks are written. */
int64_t rf_zarr_file_count(const rf_zarr_layout *layout);

/* An entry of a shard's index. Both are RF_ZARR_ABSENT for a chunk that was not written. */
typedef struct {
    uint64_t offset, bytes;
} rf_zarr_extent;
#define RF_ZARR_ABSENT UINT64_MAX

int64_t rf_zarr_chunk_elements(const rf_zarr_layout *layout);
int64_t rf_zarr_chunks_in_shard(const rf_zarr_layout *layout);
/* Which entry is that of the chunk that holds the element at `corner`. */
int64_t rf_zarr_place_in_shard(const rf_zarr_layout *layout, const int64_t *corner);
int64_t rf_zarr_index_bytes(const rf_zarr_layout *layout);

#define RF_ZARR_SHORT_SHARD "is shorter than its index, and may be truncated"
/* Where the index is, in a shard that is long enough. */
static inline int64_t rf_zarr_index_address(const rf_zarr_layout *layout, int64_t shard_bytes) {
    return layout->index_is_first ? 0 : shard_bytes - rf_zarr_index_bytes(layout);
}

/* These work in place, on rf_zarr_index_bytes. Decoding returns NULL, or what is wrong with the
 * shard, such as "fails the checksum of its index". */
void rf_zarr_index_encode(const rf_zarr_layout *layout, rf_zarr_extent *index);
const char *rf_zarr_index_decode(const rf_zarr_layout *layout, rf_zarr_extent *index,
                                 int64_t shard_bytes);
#endif
