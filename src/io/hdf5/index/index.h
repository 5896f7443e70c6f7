/* src/io/hdf5/index/index.h: finds a dataset's chunks in its index, without libhdf5 and on any
 * thread. It reads only the blocks that lead to a chunk, and verifies those that have checksums.
 * It is for files whose addresses and lengths take 8 bytes. Private to src/io. */
#ifndef RF_IO_HDF5_INDEX_INDEX_H
#define RF_IO_HDF5_INDEX_INDEX_H
#include "io/chunked/reader.h"

/* But for the first, as a layout message numbers them. */
typedef enum {
    RF_INDEX_TREE_1,
    RF_INDEX_SINGLE,
    RF_INDEX_IMPLICIT,
    RF_INDEX_FIXED_ARRAY,
    RF_INDEX_EXTENSIBLE_ARRAY,
    RF_INDEX_TREE_2,
} rf_chunk_index_kind;

/* It holds no pointers. Start with the members down to `limit`. */
typedef struct {
    int64_t base, file_bytes; /* addresses count from `base` */
    int ndim;
    int64_t chunk_bytes, chunk[RF_MAX_DIMS], dim[RF_MAX_DIMS];
    int64_t limit[RF_MAX_DIMS]; /* that `dim` may grow to, or -1 */

    rf_chunk_index_kind kind;
    uint64_t address;
    rf_stored_chunk single;
    /* A chunk's position in the index is the sum of these times its place along each axis. */
    int64_t weight[RF_MAX_DIMS], positions;
} rf_chunk_index;

/* Completes the index from the dataset's object header. False if that is not understood. */
bool rf_chunk_index_open(rf_chunk_index *index, rf_file *file, uint64_t header);

/* Start with the first five. Blocks are kept in `kept`, under a number that no other index has.
 */
typedef struct {
    const rf_chunk_index *index;
    rf_file *file;
    rf_kept_blocks *kept;
    uint64_t owner;
    rf_error *err;
    /* After a search that finds nothing, the next position that may have a chunk; and whether it
     * takes any trouble to make that late. */
    int64_t next;
    bool looks_ahead;
    bool is_random; /* the next search may be anywhere, so more blocks are kept */
} rf_index_search;

/* Sets all but the chunk's number. False on failure, and if it was never written. */
bool rf_chunk_index_find(rf_index_search *search, const int64_t *corner, rf_stored_chunk *chunk);
/* The written chunks, by their numbers. Returns how many; or -1 on failure, or if they are more. */
int64_t rf_chunk_index_list(rf_index_search *search, rf_stored_chunk *chunks, int64_t most);
#endif
