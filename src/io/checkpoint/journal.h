/* src/io/checkpoint/journal.h: a checkpoint's file of bulk data. It only grows, and has one CRC-32.
 * Any threads and ranks write its next bytes, in any pieces and order. A piece's share of the
 * checksum depends only on its bytes and its place, so shares combine by XOR, and a reader may cut
 * the file elsewhere than its writers did. Local. */
#ifndef RF_IO_CHECKPOINT_JOURNAL_H
#define RF_IO_CHECKPOINT_JOURNAL_H
#include "io/fs/file.h"
#include "io/fs/partial_pages.h"

#include <pthread.h>
#include <stdatomic.h>

/* Some pieces of a file. Start as {0}. */
typedef struct {
    int64_t bytes;
    uint64_t sum;
} rf_pieces;

static inline rf_pieces rf_pieces_join(rf_pieces a, rf_pieces b) {
    return (rf_pieces){a.bytes + b.bytes, a.sum ^ b.sum};
}
/* Between the pieces that make up the start of a file, and its CRC-32. */
uint32_t rf_pieces_crc(rf_pieces all);
rf_pieces rf_pieces_of(int64_t bytes, uint32_t crc);

typedef struct rf_journal {
    /* For its keeper: */
    struct rf_journal *next;
    rf_pieces saved, inherited; /* by all ranks: so far, and in earlier runs */
    bool is_needed;
    rf_partial_pages *pages; /* if set, writes go through these... */
    int64_t number;          /* ...which know the journal by this */

    rf_pieces written, read; /* by this rank, since the keeper last took them */
    pthread_mutex_t lock;
    rf_file *file;           /* opened at its first use */
    atomic_bool is_unsynced; /* this rank has put bytes in it */
    const char *name;
    char path[];
} rf_journal;

/* Touches no file. *out is NULL on failure. */
rf_status rf_journal_new(const char *folder, const char *name, rf_journal **out, rf_error *err);
void rf_journal_free(rf_journal *journal);

/* These two may be called from any thread. */
rf_status rf_journal_write(rf_journal *journal, int64_t offset, const void *bytes, int64_t size,
                           rf_error *err);
rf_status rf_journal_read(rf_journal *journal, int64_t offset, void *bytes, int64_t size,
                          rf_error *err);
/* For `pages`: writes straight to the file, and counts no piece. From any thread. */
rf_status rf_journal_put(rf_journal *journal, int64_t offset, const void *bytes, int64_t size,
                         rf_error *err);
/* For a file with one writer. */
rf_status rf_journal_append(rf_journal *journal, const void *bytes, int64_t size, rf_error *err);
/* Closes the file until its next use. With `sync`, what was written is then durable. */
rf_status rf_journal_release(rf_journal *journal, bool sync, rf_error *err);

/* Fails unless the file is there, with all that was inherited. */
rf_status rf_journal_check_size(const rf_journal *journal, rf_error *err);
/* Fails unless these pieces are what was inherited. */
rf_status rf_journal_check(const rf_journal *journal, rf_pieces read, rf_error *err);
#endif
