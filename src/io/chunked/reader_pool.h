/* src/io/chunked/reader_pool.h: keeps the readers of a process within its limit on open files, and
 * those of one multi-file dataset within their memory. Private to src/io. Safe on any number of
 * threads. */
#ifndef RF_IO_CHUNKED_READER_POOL_H
#define RF_IO_CHUNKED_READER_POOL_H
#include "io/chunked/chunk_cache.h"
#include "io/chunked/dataset.h"

#include <sys/queue.h>

/* How many of a group's readers stay open while no thread uses them. */
enum { RF_MOST_IDLE_READERS = 2 };

/* Start with the first three. */
typedef struct {
    const char *name; /* of the dataset, for messages */
    int most_open;
    bool shares_cache; /* among its readers, for the reads that give a cache's size */
    int open, idle;
    rf_chunk_cache *cache;
    /* The rest last until the group is released. */
    _Atomic bool keeps_idle;   /* `most_open` of them stay open */
    _Atomic bool is_revisited; /* all of them do... */
    _Atomic bool keeps_chunks; /* ...unless each keeps chunks of its own */
} rf_reader_group;

/* A reader that is opened on demand. Start with the first four, and do not move it. */
typedef struct rf_pooled_reader {
    const rf_chunk_format *format;
    rf_blob descriptor;
    rf_reader_group *group;
    uint64_t file; /* readers with the same number share a descriptor */
    rf_reader *reader;
    int users, stretch, descriptors;
    TAILQ_ENTRY(rf_pooled_reader) among_open, among_idle;
} rf_pooled_reader;

/* Waits until there is room. On success pooled->reader may be used until it is given back; a thread
 * borrows one at a time. A reader that is open for another stretch (io/multifile/parts.h) is
 * reopened. */
rf_status rf_pooled_borrow(rf_pooled_reader *pooled, int stretch, int descriptors, rf_error *err);
void rf_pooled_give_back(rf_pooled_reader *pooled);
/* Closes those of the group that are not borrowed, and with the last its cache. */
void rf_reader_group_release(rf_reader_group *group);
#endif
