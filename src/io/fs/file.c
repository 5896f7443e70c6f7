#include "io/fs/file.h"

#include "io/fs/coherence.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_TWINS = 32, TWINS_IN_DESCRIPTORS_ONE_IN = 4 };

struct rf_file {
    int descriptor;
    bool is_scratch;
    rf_file *_Atomic twins[MOST_TWINS]; /* for rf_file_for_thread: NULL, another, or itself */
    char label[];
};

static rf_status fail_errno(const char *action, const char *label, rf_error *err) {
    return rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(errno)), "cannot %s %s: %s", action,
                   label, strerror(errno));
}

static rf_status adopt(int descriptor, const char *label, rf_file **out, rf_error *err) {
    size_t label_size = strlen(label) + 1;
    rf_file *file = malloc(sizeof *file + label_size);
    if (!file) {
        close(descriptor);
        return rf_fail_memory(err);
    }
    *file = (rf_file){.descriptor = descriptor};
    memcpy(file->label, label, label_size);
    *out = file;
    return RF_OK;
}

rf_status rf_file_open(const char *path, const char *label, bool writing, rf_file **out,
                       rf_error *err) {
    *out = NULL;
    rf_refresh_name(path);
    int descriptor = open(path, (writing ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    return descriptor < 0 ? fail_errno("open", label, err) : adopt(descriptor, label, out, err);
}

rf_status rf_file_share(int descriptor, const char *label, rf_file **out, rf_error *err) {
    *out = NULL;
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? fail_errno("open", label, err) : adopt(copy, label, out, err);
}

rf_status rf_file_create(const char *path, rf_file **out, rf_error *err) {
    *out = NULL;
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return descriptor < 0 ? fail_errno("open", path, err) : adopt(descriptor, path, out, err);
}

/* Named for a moment, since cluster file systems lack O_TMPFILE. */
rf_status rf_file_open_scratch(const char *folder, rf_file **out, rf_error *err) {
    *out = NULL;
    char path[PATH_MAX + 32], label[PATH_MAX + 32];
    snprintf(path, sizeof path, "%.*s/riffle-scratch-XXXXXX", PATH_MAX, folder);
    snprintf(label, sizeof label, "a scratch file in %.*s", PATH_MAX, folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) return fail_errno("create", label, err);
    unlink(path);
    rf_status status = adopt(descriptor, label, out, err);
    if (*out) (*out)->is_scratch = true;
    return status;
}

/* dup() would not do, since its copy shares the count. The lowest free number is given, so that
 * tells how many are in use. */
static rf_file *open_twin(rf_file *file) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->descriptor);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return file;
    if ((rlim_t)descriptor < limit.rlim_cur / TWINS_IN_DESCRIPTORS_ONE_IN)
        adopt(descriptor, file->label, &file, &(rf_error){0});
    else
        close(descriptor);
    return file;
}

rf_file *rf_file_for_thread(rf_file *file) {
    static atomic_uint threads;
    static _Thread_local unsigned number;
    if (!number) number = ++threads;
    rf_file *_Atomic *slot = &file->twins[number % MOST_TWINS];
    rf_file *twin = *slot;
    if (twin) return twin;
    rf_file *made = open_twin(file);
    if (atomic_compare_exchange_strong(slot, &twin, made)) return made;
    if (made != file) rf_file_close(made, false, &(rf_error){0});
    return twin;
}

int rf_file_descriptor(const rf_file *file) { return file->descriptor; }

const char *rf_file_label(const rf_file *file) { return file->label; }

rf_status rf_file_read(rf_file *file, int64_t offset, void *bytes, int64_t size, rf_error *err) {
    for (int64_t done = 0; done < size;) {
        ssize_t moved =
            pread(file->descriptor, (char *)bytes + done, (size_t)(size - done), offset + done);
        if (moved == 0)
            return rf_fail(err, RF_ERR_IO, "%s is truncated: it has no byte %" PRId64, file->label,
                           offset + done);
        if (moved < 0 && errno != EINTR) return fail_errno("read", file->label, err);
        if (moved > 0) done += moved;
    }
    return RF_OK;
}

rf_status rf_file_write(rf_file *file, int64_t offset, const void *bytes, int64_t size,
                        rf_error *err) {
    for (int64_t done = 0; done < size;) {
        ssize_t moved = pwrite(file->descriptor, (const char *)bytes + done, (size_t)(size - done),
                               offset + done);
        if (moved == 0) errno = ENOSPC;
        bool is_full = moved <= 0 && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
        if (is_full && file->is_scratch)
            return rf_fail(err, RF_ERR_IO,
                           "cannot write %s: %s; name a folder with more room in --scratch (riffle "
                           "explain says how much)",
                           file->label, strerror(errno));
        if (moved <= 0 && errno != EINTR) return fail_errno("write", file->label, err);
        if (moved > 0) done += moved;
    }
    return RF_OK;
}

void rf_file_discard(rf_file *file, int64_t offset, int64_t size) {
    fallocate(file->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
}

rf_status rf_file_close(rf_file *file, bool sync, rf_error *err) {
    if (!file) return RF_OK;
    rf_status status = RF_OK;
    for (int i = 0; i < MOST_TWINS; i++)
        if (file->twins[i] != file) rf_file_close(file->twins[i], false, &(rf_error){0});
    if (sync && fsync(file->descriptor) != 0) status = fail_errno("write", file->label, err);
    if (close(file->descriptor) != 0) status = fail_errno("write", file->label, err);
    free(file);
    return status;
}
