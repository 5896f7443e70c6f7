/* src/io/chunked/reader.h: what the ways of reading share. Private to the files behind dataset.h,
 * and to formats. Their failures give only a cause; reader.c adds the dataset and the file. */
#ifndef RF_IO_CHUNKED_READER_H
#define RF_IO_CHUNKED_READER_H
#include "io/chunked/chunk_cache.h"
#include "io/chunked/descriptor.h"
#include "io/codec/codec.h"
#include "io/fs/buffer.h"
#include "io/fs/file.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    /* Below this gap between wanted rows, reading across it costs less than skipping it, whether by
     * another system call or by a format's strided selection. */
    RF_SMALL_GAP_BYTES = 4 << 10,
    RF_SIEVE_BYTES = 256 << 10, /* stays in a core's cache while the leaves are picked out */
};

struct rf_reader {
    rf_descriptor_parts parts;
    const rf_descriptor *descriptor; /* the parts' */
    const rf_chunk_format *format;
    void *state;     /* the format's */
    uint64_t serial; /* no other reader of the process has had it */

    int64_t row_elements, chunk_bytes;
    int64_t across;              /* how many chunks share their rows */
    int64_t stride[RF_MAX_DIMS]; /* the descriptor's, or those of C order */
    atomic_int threads_reading;

    pthread_mutex_t waking; /* guards the rest, against other reads */
    bool awake;
    rf_file *home_file;
    rf_chunk_cache *cache;
    /* NULL, or the cache of the reads that give its size, and this reader's name there. */
    rf_chunk_cache *shared_cache;
    uint64_t owner;
};

/* The file that a read has last found a chunk in. All is zero if there is none. */
typedef struct {
    rf_file *file;
    int64_t number, bytes; /* the format's */
    int64_t count;         /* 1; or with no file, how many from `number` on are not there */
} rf_chunk_file;

/* The parts of files that a format has read last, such as the nodes of an index. Start as {0}. */
enum { RF_KEPT_BLOCKS = 256 };
typedef struct {
    uint64_t owner, address, last_use;
    int64_t size; /* 0 if it has nothing */
    rf_reusable bytes;
} rf_kept_block;
typedef struct {
    rf_kept_block at[RF_KEPT_BLOCKS];
    uint64_t uses;
} rf_kept_blocks;
static inline void rf_kept_blocks_free(rf_kept_blocks *kept) {
    for (int i = 0; i < RF_KEPT_BLOCKS; i++) rf_reusable_free(&kept->at[i].bytes);
}

/* These pass from one read to the next, whatever the reader. */
typedef struct rf_read_buffers {
    struct rf_read_buffers *next;
    rf_codec *codec;
    rf_reusable stored, elements;
    rf_chunk_file located;
    struct {
        uint64_t serial; /* of its reader */
        int64_t number;
    } unwritten; /* the last chunk that could not be located */
    rf_kept_blocks kept;
    /* From malloc: where the format keeps the parts of a heap that the call has read. */
    void *heap;
    int heap_parts;
} rf_read_buffers;

/* One call. */
typedef struct {
    rf_reader *reader;
    rf_read_buffers *buffers;
    rf_file *file;                 /* the reader's home file, if it has one */
    rf_box_side side[RF_MAX_DIMS]; /* for each of the descriptor's axes; cells are its elements */
    int64_t cache_bytes;           /* or 0, for slabs, or RF_KEEP_NO_CHUNKS */
    const rf_leaf_target *targets;
    int target_count;
    bool is_listed;  /* it keeps only chunks so large that few may be decoded at once */
    bool is_retaken; /* as in rf_read_box */
    char *in_place;  /* the one target's rows, if they take the elements as they are */
} rf_reading;

/* reader.c. Copies the box to every target. */
rf_status rf_reading_deliver(const rf_reading *reading, const rf_box *box, rf_error *err);
/* The box of all its elements, with no `from`. */
rf_box rf_reading_box(const rf_reading *reading);

/* varying.c. Copies it to one. */
rf_status rf_reading_copy(const rf_reading *reading, const rf_leaf_target *target,
                          const rf_box *box, rf_error *err);

/* chunk_read.c */
rf_status rf_chunks_read(const rf_reading *reading, rf_error *err);
/* Of the reader, it needs only the descriptor and the sizes. */
int64_t rf_chunks_held_bytes(const rf_reader *reader, int threads, int64_t cache_bytes);

/* unfiltered.c. Delivers a box whose first element is at that address in the file. */
rf_status rf_unfiltered_read(const rf_reading *reading, rf_file *file, int64_t address,
                             const rf_box *box, rf_error *err);

/* padding.c. Delivers the padding, and cuts the reading down to what is stored. False if that is
 * nothing, or on failure. */
bool rf_padding_deliver(rf_reading *reading, rf_error *err);
/* `bytes` is a multiple of the unit's. */
void rf_repeat(char *to, int64_t bytes, const char *unit, int64_t unit_bytes);
#endif
