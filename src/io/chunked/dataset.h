/* src/io/chunked/dataset.h: reads one dataset of one file, of any type. Private to src/io. Local.
 *
 * One rank examines the dataset and writes a recipe for it. Any rank makes a reader from that.
 * Functions that take an arena run inside a guard on it and fail by raising; those that also take
 * an identifier run inside a visit to libhdf5. Readers are used outside any visit. */
#ifndef RF_IO_CHUNKED_DATASET_H
#define RF_IO_CHUNKED_DATASET_H
#include "base/arena.h"
#include "base/type.h"
#include "io/fs/blob.h"
#include "io/hdf5/libhdf5.h"

/* Cheap: it looks only at the type and shape. `file` is borrowed, for the entry's field. */
rf_entry rf_dataset_examine(rf_arena *arena, hid_t dataset, const char *file);
/* Any entry, with its type and texts. Unpacking copies what it needs. */
rf_blob rf_entry_pack(rf_arena *arena, const rf_entry *entry);
rf_entry rf_entry_unpack(rf_arena *arena, rf_blob packed);

/* All that reading needs, down to chunk addresses. `dataset` is `name` in the file of the entry
 * `as_read`, perhaps through links, and is padded as that says. Raises if its entry has an
 * obstacle, or if it needs a file or a filter that is missing. Adds to `used` every file that holds
 * its bytes, perhaps repeatedly. */
rf_blob rf_dataset_descriptor(rf_arena *arena, hid_t dataset, const rf_entry *as_read,
                              const char *name, rf_paths *used);

typedef struct rf_reader rf_reader;

/* Copies the recipe and touches no file. *out is NULL on failure. */
rf_status rf_reader_open(rf_blob descriptor, rf_reader **out, rf_error *err);
/* A reader holds at most one descriptor and a cache, from its first read until this call, when no
 * read may be under way. Accepts NULL. */
void rf_reader_close(rf_reader *reader);

typedef struct {
    bool direct;         /* read on any number of threads, not through libhdf5 */
    bool decoded;        /* direct, and its chunks have filters */
    int64_t chunk_rows;  /* reads cut at multiples of this need no cache; at least 1 */
    int64_t cache_bytes; /* what reading holds in memory */
    int ndim;
    int64_t chunk[RF_MAX_DIMS]; /* if it is decoded */
} rf_dataset_layout;
/* For reads from at most `threads` threads at once, with `cache_bytes` as below. */
rf_dataset_layout rf_reader_describe(const rf_reader *reader, int threads, int64_t cache_bytes);

/* Where the rows of a leaf (base/type.h) go: dense, in native byte order, with each bool 0 or 1. */
typedef struct {
    int leaf; /* one without an obstacle */
    void *rows;
    int64_t string_bytes; /* each string is padded with zeros to this; a longer one is an error */
} rf_leaf_target;

/* Reads rows start, start + step, ... (`count` of them, all in range; step is positive) of each
 * target's leaf. A scalar dataset has one row. Many threads may call this at once. */
rf_status rf_reader_read(rf_reader *reader, int64_t start, int64_t step, int64_t count,
                         const rf_leaf_target *targets, int target_count, rf_error *err);
/* Reads some bytes out of all the target's rows together, which may start and end anywhere. It
 * keeps `cache_bytes` of decoded chunks, or with 0, enough for reads that go from row to row. */
rf_status rf_reader_read_bytes(rf_reader *reader, rf_leaf_target target, int64_t first,
                               int64_t bytes, int64_t cache_bytes, rf_error *err);
/* The bytes of the longest string, perhaps 0, in `count` rows of a variable-length leaf. It reads
 * those rows, and is as safe on threads. */
rf_status rf_reader_longest(rf_reader *reader, int leaf, int64_t start, int64_t count,
                            int64_t *longest, rf_error *err);
#endif
