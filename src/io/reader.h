/* src/io/reader.h: what the files behind input.h share. Private to src/io.
 * Unless marked otherwise, a function here runs inside a visit to libhdf5 and a guard on the
 * input's arena, and fails by raising. */
#ifndef RF_IO_READER_H
#define RF_IO_READER_H
#include "base/map.h"
#include "io/file.h"
#include "io/input.h"
#include "io/types.h"

#include <sys/types.h>

typedef struct {
    dev_t device;
    ino_t inode;
} rf_file_identity;

struct rf_input {
    rf_arena arena;
    const char *path;
    hid_t id;
    rf_file *file; /* for direct reads */
    int64_t size;
    RF_LIST(rf_file_identity) used; /* this file comes first */
    RF_LIST(rf_dataset *) datasets;
    rf_map datasets_by_name;
};

/* A chunk cache with which reading in order decodes each chunk once. */
typedef struct {
    int64_t bytes, slots;
    int64_t decoding_bytes; /* held beside the cache while a chunk is decoded */
    int64_t chunk_rows;
    int64_t rows_per_call; /* libhdf5 spends kilobytes on each chunk that a call touches */
} rf_chunk_cache;

struct rf_dataset {
    rf_dataset_info info;
    rf_input *input;
    rf_encoding encoding;
    int64_t row_bytes;
    bool direct;
    int64_t offset; /* of row 0, if direct */

    rf_chunk_cache cache;
    /* A virtual dataset caches for each source that it has touched, so it is closed whenever its
     * reads have spanned this many rows. */
    int64_t rows_per_opening, rows_spanned;
    int64_t held_bytes;
    hid_t id; /* open only while reading; guarded by the visit, like rows_spanned */
};

#define RF_INPUT_RAISE(input, ...) rf_raise(&(input)->arena, RF_ERR_IO, (rf_pos){0}, __VA_ARGS__)

/* lookup.c. A missing object raises with a near name, or says which link is broken. */
hid_t rf_object_open(rf_input *input, const char *name);
_Noreturn void rf_raise_missing_attribute(rf_input *input, hid_t object, const char *object_name,
                                          const char *name);

/* storage.c. Records the file that holds an object as used, and says whether it is the input. */
bool rf_storage_note_home(rf_input *input, hid_t object);
/* Records every file that a dataset draws on, and raises if one is missing. Returns the cache for
 * reading it; `caches` is how many of those libhdf5 may keep at once. */
rf_chunk_cache rf_storage_survey(rf_input *input, const char *name, hid_t dataset, int64_t *caches);
/* The name of a filter that the dataset has and libhdf5 lacks; false if none. Never raises. */
bool rf_storage_lacks_filter(hid_t dataset, char *name, size_t size);

/* dataset.c */
rf_dataset *rf_dataset_open(rf_input *input, const char *name);
#endif
