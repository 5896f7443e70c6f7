/* src/io/chunked/dataset.h: reads one array of one file, of any type and in chunks of any shape,
 * from its descriptor (descriptor.h). Private to src/io. Local. */
#ifndef RF_IO_CHUNKED_DATASET_H
#define RF_IO_CHUNKED_DATASET_H
#include "base/arena.h"
#include "base/source.h"
#include "base/type.h"
#include "io/fs/blob.h"

typedef struct rf_reader rf_reader;
typedef struct rf_chunk_format rf_chunk_format; /* format.h */

/* Copies the descriptor and touches no file. *out is NULL on failure. */
rf_status rf_reader_open(const rf_chunk_format *format, rf_blob descriptor, rf_reader **out,
                         rf_error *err);
/* A reader holds at most one open file and a cache, from its first read until this call, when no
 * read may be under way. Accepts NULL. */
void rf_reader_close(rf_reader *reader);

typedef struct {
    bool direct;         /* read on any number of threads, not by the format's fallback */
    bool decoded;        /* direct, and its chunks have filters */
    int64_t chunk_rows;  /* reads cut at multiples of this need no cache; at least 1 */
    int64_t cache_bytes; /* what reading holds in memory */
    int64_t across;      /* how many chunks share their rows */
    bool gives_values;   /* it can be read RF_AS_VALUES */
    int box_axes;        /* as base/source.h has them */
    int ndim;
    int64_t chunk[RF_MAX_DIMS]; /* if it is decoded, or read directly and `across` is above 1 */
    int64_t chunk_bytes;        /* if it is decoded */
} rf_dataset_layout;
/* For reads from at most `threads` threads at once, with `cache_bytes` as below. */
rf_dataset_layout rf_descriptor_layout(rf_blob packed, int threads, int64_t cache_bytes);

/* The last two are for strings and sequences. */
typedef enum {
    RF_AS_ELEMENTS,
    RF_AS_LENGTHS, /* an int64 for each: its bytes, or its numbers */
    RF_AS_VALUES,  /* those bytes or numbers, end to end */
} rf_target_form;

/* Where the rows of a leaf (base/type.h) go: dense, in native byte order, with each bool 0 or 1. */
typedef struct {
    int leaf; /* one without an obstacle */
    void *rows;
    int64_t string_bytes; /* each string is padded with zeros to this; a longer one is an error */
    rf_target_form form;
    /* RF_AS_VALUES: element k of the read must have the values from offsets[k] to offsets[k + 1].
     * `rows` gets only those from `first` to `end`. */
    const int64_t *offsets;
    int64_t first, end;
} rf_leaf_target;

/* Reads rows start, start + step, ... (`count` of them, all in range; step is positive) of each
 * target's leaf. A scalar dataset has one row. Many threads may call this at once. */
rf_status rf_reader_read(rf_reader *reader, int64_t start, int64_t step, int64_t count,
                         const rf_leaf_target *targets, int target_count, rf_error *err);
/* The first row of a span, and its place among the spans that the targets take. */
typedef struct {
    int64_t row, place;
} rf_listed_span;
/* Reads `count` spans of `span_rows` rows each, in any order, and keeps no decoded chunks for them.
 * `span_bytes` has the size of one in each target. The targets are changed during the call. */
rf_status rf_reader_read_listed(rf_reader *reader, const rf_listed_span *spans, int64_t count,
                                int64_t span_rows, rf_leaf_target *targets,
                                const int64_t *span_bytes, int target_count, rf_error *err);
/* Reads some bytes out of all the target's rows together, which may start and end anywhere. It
 * keeps `cache_bytes` of decoded chunks, or with 0, enough for reads that go from row to row. */
rf_status rf_reader_read_bytes(rf_reader *reader, rf_leaf_target target, int64_t first,
                               int64_t bytes, int64_t cache_bytes, rf_error *err);
/* As the slot read_box of base/source.h. The box may have fewer than `box_axes` sides. */
rf_status rf_reader_read_box(rf_reader *reader, const rf_read_box *box,
                             const rf_leaf_target *targets, int target_count, int64_t cache_bytes,
                             rf_error *err);
#endif
