/* Appending n zero bytes multiplies a CRC by x^(8 n) modulo its polynomial, which is what zlib's
 * crc32_combine does. That has period 2^32 - 1, so it can also be undone. A piece's share is its
 * CRC moved back to the start of the file. */
#include "io/checkpoint/journal.h"

#include "io/checkpoint/manifest.h"
#include "io/fs/coherence.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define PERIOD ((int64_t)UINT32_MAX)

/* A pass may write more datasets than a process can have files open. */
enum { MOST_KEPT_OPEN = 64 };
static atomic_int open_count;

static uint64_t share_of(uint32_t crc, int64_t end) {
    return crc32_combine(crc, 0, PERIOD - end % PERIOD);
}

uint32_t rf_pieces_crc(rf_pieces all) { return (uint32_t)crc32_combine(all.sum, 0, all.bytes); }

rf_pieces rf_pieces_of(int64_t bytes, uint32_t crc) {
    return (rf_pieces){bytes, share_of(crc, bytes)};
}

rf_status rf_journal_new(const char *folder, const char *name, rf_journal **out, rf_error *err) {
    size_t size = strlen(folder) + strlen(name) + 2;
    rf_journal *journal = *out = calloc(1, sizeof *journal + size);
    if (!journal) return rf_fail_memory(err);
    snprintf(journal->path, size, "%s/%s", folder, name);
    journal->name = journal->path + strlen(folder) + 1;
    pthread_mutex_init(&journal->lock, NULL);
    return err->status;
}

void rf_journal_free(rf_journal *journal) {
    rf_journal_release(journal, false, &(rf_error){0});
    pthread_mutex_destroy(&journal->lock);
    free(journal);
}

/* Gives the journal's own file, or else one that the caller closes. Returns which. */
static bool borrow(rf_journal *journal, rf_file **file, rf_error *err) {
    pthread_mutex_lock(&journal->lock);
    if (!journal->file && open_count < MOST_KEPT_OPEN &&
        rf_file_create(journal->path, &journal->file, err) == RF_OK)
        open_count++;
    *file = journal->file;
    pthread_mutex_unlock(&journal->lock);
    if (*file || err->status != RF_OK) return true;
    rf_file_create(journal->path, file, err);
    return false;
}

static rf_status move(rf_journal *journal, bool writes, int64_t offset, void *bytes, int64_t size,
                      rf_error *err) {
    if (err->status != RF_OK) return err->status;
    rf_file *file;
    bool stays_open = borrow(journal, &file, err);
    if (file && writes) rf_file_write(file, offset, bytes, size, err);
    if (file && !writes) rf_file_read(file, offset, bytes, size, err);
    if (!stays_open) rf_file_close(file, false, err);
    return err->status;
}

static void count_piece(rf_journal *journal, rf_pieces *total, int64_t offset, const void *bytes,
                        int64_t size) {
    rf_pieces piece = {size, share_of(libdeflate_crc32(0, bytes, (size_t)size), offset + size)};
    pthread_mutex_lock(&journal->lock);
    *total = rf_pieces_join(*total, piece);
    pthread_mutex_unlock(&journal->lock);
}

rf_status rf_journal_put(rf_journal *journal, int64_t offset, const void *bytes, int64_t size,
                         rf_error *err) {
    journal->is_unsynced = true;
    return move(journal, true, offset, (void *)bytes, size, err);
}

rf_status rf_journal_write(rf_journal *journal, int64_t offset, const void *bytes, int64_t size,
                           rf_error *err) {
    if (!size || err->status != RF_OK) return err->status;
    count_piece(journal, &journal->written, offset, bytes, size);
    return journal->pages
               ? rf_partial_pages_write(journal->pages, journal->number, offset, bytes, size, err)
               : rf_journal_put(journal, offset, bytes, size, err);
}

rf_status rf_journal_read(rf_journal *journal, int64_t offset, void *bytes, int64_t size,
                          rf_error *err) {
    if (!size || err->status != RF_OK) return err->status;
    if (offset + size > journal->inherited.bytes)
        return rf_fail_damaged(journal->path, "the manifest lists too little of it", err);
    if (move(journal, false, offset, bytes, size, err) == RF_OK)
        count_piece(journal, &journal->read, offset, bytes, size);
    return err->status;
}

rf_status rf_journal_append(rf_journal *journal, const void *bytes, int64_t size, rf_error *err) {
    return rf_journal_write(journal, journal->saved.bytes + journal->written.bytes, bytes, size,
                            err);
}

rf_status rf_journal_release(rf_journal *journal, bool sync, rf_error *err) {
    sync &= journal->is_unsynced && err->status == RF_OK;
    if (sync) journal->is_unsynced = false;
    open_count -= journal->file != NULL;
    if (sync && !journal->file) rf_file_create(journal->path, &journal->file, err);
    rf_file_close(journal->file, sync, err);
    journal->file = NULL;
    return err->status;
}

rf_status rf_journal_check_size(const rf_journal *journal, rf_error *err) {
    struct statx status;
    int cause = rf_stat_fresh(journal->path, &status);
    if (cause)
        return cause == ENOENT
                   ? rf_fail_damaged(journal->path, "it is missing", err)
                   : rf_fail(err, RF_ERR_IO, "cannot read %s: %s", journal->path, strerror(cause));
    if ((int64_t)status.stx_size < journal->inherited.bytes)
        return rf_fail_damaged(journal->path, "it is cut short", err);
    return err->status;
}

rf_status rf_journal_check(const rf_journal *journal, rf_pieces read, rf_error *err) {
    if (read.bytes != journal->inherited.bytes || read.sum != journal->inherited.sum)
        return rf_fail_damaged(journal->path, "its checksum is wrong", err);
    return err->status;
}
