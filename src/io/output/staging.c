#include "io/output/staging.h"

#include "base/prelude.h"
#include "io/fs/atomic_file.h"

#include <stdio.h>
#include <stdlib.h>

enum { PAGE_BYTES = 4096 };

struct rf_staging {
    rf_atomic_file file;
    int64_t size;
};

rf_status rf_staging_create(const char *output_path, rf_staging **out, rf_error *err) {
    char path[PATH_MAX + sizeof ".staged"];
    snprintf(path, sizeof path, "%s.staged", output_path);
    *out = calloc(1, sizeof **out);
    if (!*out) return rf_fail_memory(err);
    if (rf_atomic_file_create(&(*out)->file, path, output_path, true, err) == RF_OK)
        snprintf((*out)->file.label, sizeof(*out)->file.label, "%s", output_path);
    return err->status;
}

const char *rf_staging_path(const rf_staging *staging) { return staging->file.temporary; }

rf_status rf_staging_reserve(rf_staging *staging, const char *what, int64_t bytes, int64_t *offset,
                             rf_error *err) {
    *offset = rf_round_up(staging->size, PAGE_BYTES);
    if (!bytes || rf_atomic_file_check_space(&staging->file, what, bytes, err) != RF_OK)
        return err->status;
    staging->size = *offset + bytes;
    return rf_atomic_file_reserve(&staging->file, what, *offset, bytes, err);
}

void rf_staging_close(rf_staging *staging) {
    if (staging) rf_atomic_file_discard(&staging->file);
    free(staging);
}
