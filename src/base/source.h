/* src/base/source.h: where the rows of an input array come from. Files (io/multifile), arrays in
 * memory and a caller's callbacks (io/memory) each fill in one table, and the runner knows only
 * that. Slots are Local, and required unless they say otherwise. A source has one array for each of
 * its leaves (base/type.h), and an rf_dataset_info gives each one's dtype and shape. */
#ifndef RF_BASE_SOURCE_H
#define RF_BASE_SOURCE_H
#include "base/error.h"
#include "base/hash128.h"
#include "base/value.h"

typedef struct rf_array_source rf_array_source;

/* Where one leaf's rows go: in host memory that is aligned for the dtype, dense, in native byte
 * order, and with each bool 0 or 1 unless the leaf has_loose_bools. */
typedef struct {
    int leaf;
    void *rows;
} rf_read_target;

/* The indices start, start + step, ... along one axis. The step is positive, and `count` is too. */
typedef struct {
    int64_t start, step, count;
    int64_t to; /* from one to the next in a target, in cells; it may be negative */
} rf_box_side;
/* A side for each of a source's first `box_axes` axes. A cell is all that lies along later ones. */
typedef struct {
    int ndim;
    rf_box_side side[RF_MAX_DIMS];
    bool is_retaken; /* other reads may take the same cells, so it uses up no chunk in the cache */
} rf_read_box;
/* As `cache_bytes`: no other read wants the same chunks. */
enum { RF_KEEP_NO_CHUNKS = -1 };

/* From fastest to slowest. The first two use all threads. The last reads on one at a time. */
typedef enum { RF_READ_DIRECT, RF_READ_DECODED, RF_READ_SERIAL } rf_read_route;

typedef struct {
    rf_read_route route; /* of the slowest part */
    const char *how;     /* for explain, as in "directly on all threads" */
    int part_count;      /* the files, or the sources of a virtual dataset, that add rows */
    int64_t chunk_rows;  /* the most that a chunk has in any part; at least 1 */
    int64_t cache_bytes; /* what reading holds in memory, until `release` */
    int64_t row_cuts;    /* the most places at which chunks cut one row apart */
    int64_t chunk_bytes; /* decoded, of the chunks that rf_dataset_info has */
    int box_axes;        /* that read_box can cut; 0 if it is not to be called */
    bool is_sequential;  /* a chunk is decoded from its start, and is never held whole */
} rf_source_layout;

/* Rows that lie in memory, dense and in C order. They belong to someone else: never write to them,
 * and never read past their end. They may be unaligned. `read` and `read_bytes` work only if they
 * are in host memory and every rank has them all; others are to be taken from where they lie. */
typedef struct {
    const void *data; /* this rank's first row; perhaps NULL if it has no bytes */
    bool on_device;
    /* NULL if every rank has all the rows. Otherwise rank r has only rank_rows[r] of them, which
     * follow those of the ranks before it. */
    const int64_t *rank_rows;
} rf_rows_in_memory;

typedef struct {
    /* It reads only files that the catalog has stamped, so a checkpoint can tell if they change. */
    bool reads_files;

    /* Rows start, start + step, ... (`count` of them, all in range; step is positive) of each
     * target's leaf. One call decodes a chunk once for all its targets. Many threads may call this
     * and read_bytes at once. */
    rf_status (*read)(rf_array_source *source, int64_t start, int64_t step, int64_t count,
                      const rf_read_target *targets, int target_count, rf_error *err);
    /* Some bytes out of all the target's rows together, which may start and end anywhere. It keeps
     * `cache_bytes` of decoded chunks, or with 0, enough for reads that go from row to row. */
    rf_status (*read_bytes)(rf_array_source *source, rf_read_target target, int64_t first,
                            int64_t bytes, int64_t cache_bytes, rf_error *err);
    /* For reads from at most `threads` threads at once. `cache_bytes` is what read_bytes or
     * read_box will be given, and 0 for `read`. */
    rf_source_layout (*layout)(const rf_array_source *source, int threads, int64_t cache_bytes);
    /* The rows [*first, *end) of the chunk that holds `row`. Each part's chunks count from its own
     * first row, so these are not multiples of chunk_rows. False, with that row alone, if it
     * shares no chunk and needs no decoding, so that its neighbours cost little more. */
    bool (*chunk_around)(const rf_array_source *source, int64_t row, int64_t *first, int64_t *end);
    /* Closes its files and frees its caches. No read may be under way; later ones work. */
    void (*release)(rf_array_source *source);
    /* A hash of what the source reads, the same on all ranks. Two sources with one identity give
     * the same rows for each leaf, so results may be kept under it. False if there is none, because
     * the rows could change without a trace. */
    bool (*identity)(const rf_array_source *source, rf_hash128 *out);
    /* As a `read` of `run` consecutive rows from each of the `count` listed ones, which are in any
     * order. It keeps no decoded chunks. This slot may be NULL, where that is no faster. */
    rf_status (*read_listed)(rf_array_source *source, const int64_t *rows, int64_t count,
                             int64_t run, const rf_read_target *targets, int target_count,
                             rf_error *err);
    /* The cells of a box, which are all in range. Each target's `rows` is where the first goes. It
     * visits each chunk that the box touches once, and keeps `cache_bytes` of them. */
    rf_status (*read_box)(rf_array_source *source, const rf_read_box *box,
                          const rf_read_target *targets, int target_count, int64_t cache_bytes,
                          rf_error *err);
} rf_source_ops;

/* For rows that are the program's. Each pass that reads them calls `pin` first, which returns 0
 * unless they are gone, and then `unpin` at its end. Either may be NULL. */
typedef struct {
    int (*pin)(void *user);
    void (*unpin)(void *user);
    void *user;
} rf_source_pinning;

/* Each kind of source is a struct that begins with this one. */
struct rf_array_source {
    const rf_source_ops *ops;
    const rf_rows_in_memory *in_memory; /* NULL unless its one leaf lies in memory */
    const struct rf_stored *stored;     /* NULL unless it is persisted; then `read` does not work */
    int gpu_number; /* 1 + the ordinal of the GPU that has rows of it for this rank, or 0 */
    rf_source_pinning pinning;
};

/* The slot `chunk_around` of a source whose rows share no chunks. */
bool rf_source_has_no_chunks(const rf_array_source *source, int64_t row, int64_t *first,
                             int64_t *end);

/* Sequences, or strings whose length varies, as three arrays with one axis. They are taken in C
 * order, and there is one more offset than there are of them. */
typedef struct rf_sequences_info {
    const rf_dataset_info *offsets, *lengths;
    const rf_dataset_info *values; /* NULL for the few layouts that cannot be read so */
    int64_t longest;
    int64_t total;  /* of the lengths; set only for a table */
    bool has_zeros; /* in strings, which padding would spoil */
} rf_sequences_info;

/* Rows that are yet to be read: `span_rows` of one leaf, from each of the listed `rows`. */
typedef struct rf_listed_spans {
    rf_array_source *source;
    int leaf, span_rows;
    int64_t span_bytes;
    const int64_t *rows;
} rf_listed_spans;

/* Reads `count` of them, from the `first` on, as the slot read_listed does. */
rf_status rf_source_read_spans(const rf_listed_spans *spans, int64_t first, int64_t count, void *to,
                               rf_error *err);
#endif
