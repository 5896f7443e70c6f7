#include "io/fs/scratch.h"

#include "base/prelude.h"
#include "io/fs/descriptors.h"
#include "io/fs/file.h"

#include <stdlib.h>

enum {
    MOST_FILES = 16,
    FILES_IN_DESCRIPTORS_ONE_IN = 16,
    STRIPE_BYTES = 1 << 20,
    UNSTRIPED_BYTES = 64 << 20, /* are written sooner than a cluster makes more files */
};

struct rf_scratch {
    const char *folder;
    int count, opened;
    rf_file *files[MOST_FILES];
};

rf_scratch *rf_scratch_open(const char *folder, int threads, rf_error *err) {
    int allowed = RF_MIN(rf_spare_descriptors() / FILES_IN_DESCRIPTORS_ONE_IN, MOST_FILES);
    rf_scratch *scratch = malloc(sizeof *scratch);
    if (scratch)
        *scratch = (rf_scratch){folder, .count = RF_MAX(RF_MIN(threads, allowed), 1)};
    else
        rf_fail_memory(err);
    return scratch;
}

rf_status rf_scratch_extend(rf_scratch *scratch, int64_t end, rf_error *err) {
    for (; scratch->opened < (end > UNSTRIPED_BYTES ? scratch->count : 1); scratch->opened++)
        if (rf_file_open_scratch(scratch->folder, &scratch->files[scratch->opened], err) != RF_OK)
            break;
    return err->status;
}

/* How many of the bytes before the offset lie in that file. */
static int64_t place_in(const rf_scratch *scratch, int64_t file, int64_t offset) {
    int64_t striped = RF_MAX(offset - UNSTRIPED_BYTES, 0);
    int64_t round = (int64_t)scratch->count * STRIPE_BYTES;
    int64_t in_last = RF_MIN(RF_MAX(striped % round - file * STRIPE_BYTES, 0), STRIPE_BYTES);
    return (file ? 0 : offset - striped) + striped / round * STRIPE_BYTES + in_last;
}

typedef struct {
    rf_file *file;
    int64_t offset, size;
} extent;

/* As many of the bytes as lie together. */
static extent first_extent(const rf_scratch *scratch, int64_t offset, int64_t size) {
    int64_t stripe = RF_MAX(offset - UNSTRIPED_BYTES, 0) / STRIPE_BYTES;
    int64_t file = stripe % scratch->count, end = UNSTRIPED_BYTES + (stripe + 1) * STRIPE_BYTES;
    return (extent){scratch->files[file], place_in(scratch, file, offset),
                    RF_MIN(size, end - offset)};
}

rf_status rf_scratch_read(const rf_scratch *scratch, int64_t offset, void *bytes, int64_t size,
                          rf_error *err) {
    extent part;
    for (int64_t done = 0; done < size; done += part.size) {
        part = first_extent(scratch, offset + done, size - done);
        if (rf_file_read(part.file, part.offset, (char *)bytes + done, part.size, err) != RF_OK)
            break;
    }
    return err->status;
}

rf_status rf_scratch_write(const rf_scratch *scratch, int64_t offset, const void *bytes,
                           int64_t size, rf_error *err) {
    extent part;
    for (int64_t done = 0; done < size; done += part.size) {
        part = first_extent(scratch, offset + done, size - done);
        if (rf_file_write(part.file, part.offset, (const char *)bytes + done, part.size, err) !=
            RF_OK)
            break;
    }
    return err->status;
}

void rf_scratch_discard(const rf_scratch *scratch, int64_t offset, int64_t size) {
    for (int file = 0; file < scratch->opened; file++) {
        int64_t first = place_in(scratch, file, offset);
        int64_t end = place_in(scratch, file, offset + size);
        if (first < end) rf_file_discard(scratch->files[file], first, end - first);
    }
}

static void close_file(void *scratch, int64_t file, int worker) {
    (void)worker;
    rf_file_close(((rf_scratch *)scratch)->files[file], false, &(rf_error){0});
}

void rf_scratch_close(rf_scratch *scratch, rf_pool *pool) {
    if (!scratch) return;
    if (pool)
        rf_pool_for(pool, scratch->opened, close_file, scratch);
    else
        for (int file = 0; file < scratch->opened; file++) close_file(scratch, file, 0);
    free(scratch);
}
