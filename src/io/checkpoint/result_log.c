#include "io/checkpoint/result_log.h"

#include "base/map.h"
#include "base/prelude.h"
#include "io/checkpoint/manifest.h"
#include "io/fs/file.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char opening[] = "riffle results 1\n";
enum { OPENING_BYTES = sizeof opening - 1, PIECE_BYTES = 64 << 10 };

/* It comes before the entry's bytes, but is written after them. */
typedef struct {
    rf_hash128 key;
    int64_t size;
    uint32_t crc, own_crc;
} header;

typedef struct {
    header head;
    int64_t offset; /* of its bytes */
} entry;

struct rf_result_log {
    rf_file *file;
    rf_arena arena;
    rf_map entries;
    entry next;          /* is being written, or indexed */
    int64_t read, limit; /* within the entry that was found */
    char path[];
};

static uint32_t crc_of(const header *head) {
    return libdeflate_crc32(0, head, offsetof(header, own_crc));
}

static rf_status fail_to_write(const rf_result_log *log, rf_error *err) {
    return rf_fail(err, RF_ERR_IO, "cannot write %s: %s", log->path, strerror(errno));
}

static void index_next(void *context) {
    rf_result_log *log = context;
    entry *next = &log->next;
    void *copy = rf_arena_copy(&log->arena, next, sizeof *next);
    *rf_map_slot(&log->arena, &log->entries, &next->head.key, sizeof next->head.key) = copy;
    next->offset += next->head.size + (int64_t)sizeof(header);
}

static rf_status check_opening(const rf_result_log *log, int64_t size, rf_error *err) {
    char found[OPENING_BYTES];
    if (size < OPENING_BYTES) return rf_file_write(log->file, 0, opening, OPENING_BYTES, err);
    if (rf_file_read(log->file, 0, found, OPENING_BYTES, err) == RF_OK &&
        memcmp(found, opening, OPENING_BYTES) != 0)
        rf_fail(
            err, RF_ERR_IO,
            "the checkpoint's file %s is damaged, or a later release wrote it. Resume with that "
            "release, or remove the checkpoint to start afresh",
            log->path);
    return err->status;
}

/* What follows the last whole entry was being written when its run died, and is cut off. */
static rf_status index_entries(rf_result_log *log, rf_error *err) {
    int descriptor = rf_file_descriptor(log->file);
    int64_t size = lseek(descriptor, 0, SEEK_END);
    if (size < 0) return fail_to_write(log, err);
    header *head = &log->next.head;
    RF_TRY(check_opening(log, size, err));
    while (log->next.offset <= size) {
        RF_TRY(rf_file_read(log->file, log->next.offset - (int64_t)sizeof *head, head, sizeof *head,
                            err));
        if (head->own_crc != crc_of(head) || head->size < 0 || head->size > size - log->next.offset)
            break;
        RF_TRY(rf_arena_guard(&log->arena, index_next, log, err));
    }
    *head = (header){0};
    int64_t end = log->next.offset - (int64_t)sizeof *head;
    if (end < size && ftruncate(descriptor, end) != 0) fail_to_write(log, err);
done:
    return err->status;
}

rf_status rf_result_log_open(const char *path, rf_result_log **out, rf_error *err) {
    size_t size = strlen(path) + 1;
    rf_result_log *log = *out = calloc(1, sizeof *log + size);
    if (!log) return rf_fail_memory(err);
    memcpy(log->path, path, size);
    log->next.offset = OPENING_BYTES + sizeof(header);
    return rf_file_create(path, &log->file, err) == RF_OK ? index_entries(log, err) : err->status;
}

void rf_result_log_close(rf_result_log *log) {
    if (!log) return;
    rf_file_close(log->file, false, &(rf_error){0});
    rf_arena_free(&log->arena);
    free(log);
}

bool rf_result_log_find(rf_result_log *log, rf_hash128 key, rf_error *err) {
    const entry *found = err->status ? NULL : rf_map_find(&log->entries, &key, sizeof key);
    if (!found) return false;
    log->read = found->offset;
    log->limit = found->offset + found->head.size;
    uint32_t crc = 0;
    while (log->read < log->limit) {
        char piece[PIECE_BYTES];
        int64_t size = RF_MIN(log->limit - log->read, PIECE_BYTES);
        if (rf_result_log_read(log, piece, size, err) != RF_OK) return false;
        crc = libdeflate_crc32(crc, piece, (size_t)size);
    }
    log->read = found->offset;
    return crc == found->head.crc;
}

rf_status rf_result_log_read(rf_result_log *log, void *bytes, int64_t size, rf_error *err) {
    if (err->status != RF_OK) return err->status;
    if (size > log->limit - log->read)
        return rf_fail_damaged(log->path, "an entry does not fit its computation", err);
    log->read += size;
    return rf_file_read(log->file, log->read - size, bytes, size, err);
}

rf_status rf_result_log_write(rf_result_log *log, const void *bytes, int64_t size, rf_error *err) {
    header *head = &log->next.head;
    if (err->status != RF_OK || !size) return err->status;
    head->crc = libdeflate_crc32(head->crc, bytes, (size_t)size);
    head->size += size;
    return rf_file_write(log->file, log->next.offset + head->size - size, bytes, size, err);
}

rf_status rf_result_log_end_entry(rf_result_log *log, rf_hash128 key, rf_error *err) {
    header *head = &log->next.head;
    int64_t start = log->next.offset - (int64_t)sizeof *head;
    head->key = key;
    head->own_crc = crc_of(head);
    if (err->status == RF_OK && rf_file_write(log->file, start, head, sizeof *head, err) == RF_OK)
        rf_arena_guard(&log->arena, index_next, log, err);
    if (err->status != RF_OK) rf_file_discard(log->file, start, (int64_t)sizeof *head + head->size);
    *head = (header){0};
    return err->status;
}

rf_status rf_result_log_sync(rf_result_log *log, rf_error *err) {
    if (err->status == RF_OK && fsync(rf_file_descriptor(log->file)) != 0) fail_to_write(log, err);
    return err->status;
}
