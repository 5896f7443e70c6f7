/* src/io/hdf5/index/blocks.h: what the kinds of index share. Private to this folder. The layouts
 * are those of the HDF5 File Format Specification, version 3. Numbers are little-endian. */
#ifndef RF_IO_HDF5_INDEX_BLOCKS_H
#define RF_IO_HDF5_INDEX_BLOCKS_H
#include "io/hdf5/index/index.h"

#include <endian.h>
#include <string.h>

enum {
    RF_ADDRESS_BYTES = 8,
    RF_CHECKSUM_BYTES = 4,
    RF_BLOCK_START_BYTES = 6, /* a signature, a version and a type */
};
#define RF_NO_ADDRESS UINT64_MAX

/* Of at most 8 bytes. */
static inline uint64_t rf_index_number(const uint8_t *bytes, int64_t size) {
    uint64_t number = 0;
    memcpy(&number, bytes, (size_t)size);
    return le64toh(number);
}

/* Whether a block that has just been read is sound. */
typedef bool rf_block_check(const rf_chunk_index *index, const uint8_t *block, int64_t bytes);
rf_block_check rf_ends_with_checksum;

/* A block that starts with the signature and passes the check, unless those are NULL. It lasts
 * until the next call. NULL on failure. */
const uint8_t *rf_index_block(rf_index_search *search, uint64_t address, int64_t bytes,
                              const char *signature, rf_block_check *check);
/* Returns false. */
static inline bool rf_index_fail(rf_index_search *search) {
    rf_fail(search->err, RF_ERR_IO, "the index of its chunks is damaged, or the file is truncated");
    return false;
}
/* The chunk at an address, or false if that is none. */
bool rf_index_chunk_at(const rf_index_search *search, uint64_t address, uint64_t bytes,
                       uint32_t skipped, rf_stored_chunk *chunk);
/* The same from an entry of `size` bytes: an address, and if filtered, a size and a mask. */
bool rf_index_entry(rf_index_search *search, const uint8_t *entry, int64_t size,
                    rf_stored_chunk *chunk);

/* These are as rf_chunk_index_find, and may raise search->next. `place` counts in chunks. */
/* arrays.c */
bool rf_fixed_array_find(rf_index_search *search, int64_t position, rf_stored_chunk *chunk);
bool rf_extensible_array_find(rf_index_search *search, int64_t position, rf_stored_chunk *chunk);
/* trees.c */
bool rf_tree_1_find(rf_index_search *search, const int64_t *place, rf_stored_chunk *chunk);
bool rf_tree_2_find(rf_index_search *search, const int64_t *place, rf_stored_chunk *chunk);
#endif
