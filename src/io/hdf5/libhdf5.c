#include "io/hdf5/libhdf5.h"

#include "base/fork.h"
#include "base/text.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/lent_filters.h"
#include "io/hdf5/open_files.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SCOPED = 256 };

static pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
RF_GUARD_ACROSS_FORK(&door, NULL)
static struct {
    hid_t scoped[MOST_SCOPED];
    int scoped_count;
    char failure[512], breakdown[128];
    bool unfinished; /* see rf_hdf5_met_unfinished */
} visit;
/* What the calling program had set, during a visit. */
static struct {
    hid_t stack; /* a copy, if it had entries */
    bool is_old; /* the handler is of the kind that H5Eset_auto1 takes */
    H5E_auto2_t handler;
    herr_t (*old_handler)(void *);
    void *data;
} program;

static const char *after(const char *text, const char *marker) {
    const char *found = strstr(text, marker);
    return found ? found + strlen(marker) : NULL;
}

/* Rewords the failures that users meet. False if `text` is none of them. */
static bool reword(const char *text, char *out, size_t size) {
    const char *system_error = after(text, "error message = '");
    const char *present = after(text, "truncated file: eof = ");
    const char *expected = after(text, "stored_eof = ");
    if (system_error && strstr(text, "unable to lock file")) {
        snprintf(out, size, "it cannot be locked (%.*s); set HDF5_USE_FILE_LOCKING=FALSE",
                 (int)strcspn(system_error, "'"), system_error);
    } else if (system_error) {
        snprintf(out, size, "%.*s", (int)strcspn(system_error, "'"), system_error);
    } else if (strstr(text, "can't retrieve stat info") && errno) {
        snprintf(out, size, "%s", strerror(errno));
    } else if (present && expected) {
        snprintf(
            out, size, "it is truncated (%s is missing from its end)",
            rf_size_text(
                (int64_t)((strtoull(expected, NULL, 10) - strtoull(present, NULL, 10)) & INT64_MAX))
                .text);
    } else if (strstr(text, "file signature not found")) {
        snprintf(out, size,
                 "it is not an HDF5 file, nor of another format that Riffle reads; raw binary "
                 "needs open(path, dtype=...)");
    } else if (strstr(text, "already open for write")) {
        snprintf(out, size, RF_HDF5_NOT_CLOSED);
    } else if (strstr(text, "version number")) {
        snprintf(out, size, "it is damaged, or needs a newer libhdf5 than %d.%d.%d (%s)",
                 H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, text);
    } else if (strstr(text, "required filter")) {
        snprintf(out, size, "%s", text);
    } else if (strstr(text, "filter returned failure")) {
        snprintf(out, size, "a chunk is damaged: it does not decode or fails its checksum");
    } else {
        return false;
    }
    return true;
}

/* Keeps the innermost entry that can be reworded, or else the innermost. */
static herr_t consider_entry(unsigned depth, const H5E_error2_t *entry, void *reworded) {
    if (*(bool *)reworded || !entry->desc) return 0;
    *(bool *)reworded = reword(entry->desc, visit.failure, sizeof visit.failure);
    if (!*(bool *)reworded && depth == 0)
        snprintf(visit.failure, sizeof visit.failure, "libhdf5 reports: %s", entry->desc);
    return 0;
}

static herr_t look_for_breakdown(unsigned depth, const H5E_error2_t *entry, void *unused) {
    (void)depth, (void)unused;
    if (!visit.breakdown[0] && entry->desc && strstr(entry->desc, "file read failed"))
        reword(entry->desc, visit.breakdown, sizeof visit.breakdown);
    return 0;
}

static herr_t remember_failure(hid_t stack, void *unused) {
    H5Ewalk2(stack, H5E_WALK_UPWARD, look_for_breakdown, unused);
    if (visit.failure[0]) return 0;
    snprintf(visit.failure, sizeof visit.failure, "libhdf5 gives no reason");
    bool reworded = false;
    return H5Ewalk2(stack, H5E_WALK_UPWARD, consider_entry, &reworded);
}

void rf_hdf5_overlook_failures(bool overlook) {
    H5Eset_auto2(H5E_DEFAULT, overlook ? NULL : remember_failure, NULL);
}

/* Most calls clear the stack, so that comes first. Each thread may have its own. */
static void set_program_aside(void) {
    program.stack = H5Eget_num(H5E_DEFAULT) > 0 ? H5Eget_current_stack() : H5I_INVALID_HID;
#ifndef H5_NO_DEPRECATED_SYMBOLS
    unsigned is_new = true;
    H5Eauto_is_v2(H5E_DEFAULT, &is_new);
    if ((program.is_old = !is_new)) {
        H5Eget_auto1(&program.old_handler, &program.data);
        return;
    }
#endif
    H5Eget_auto2(H5E_DEFAULT, &program.handler, &program.data);
}

static void put_program_back(void) {
#ifndef H5_NO_DEPRECATED_SYMBOLS
    if (program.is_old) H5Eset_auto1(program.old_handler, program.data);
#endif
    if (!program.is_old) H5Eset_auto2(H5E_DEFAULT, program.handler, program.data);
    if (program.stack >= 0)
        H5Eset_current_stack(program.stack); /* which closes the copy */
    else
        H5Eclear2(H5E_DEFAULT);
}

/* In place of libhdf5's own exit handler, which crashes on a file whose close has failed. */
static void close_at_exit(void) {
    pthread_mutex_lock(&door);
    if (!rf_hdf5_close_has_failed()) H5close();
    pthread_mutex_unlock(&door);
}

/* It is too late if the program has used libhdf5 already, and needless if it wants no handler. */
static void replace_exit_handler(void) {
    if (H5dont_atexit() >= 0) atexit(close_at_exit);
}

void rf_hdf5_enter(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_mutex_lock(&door);
    pthread_once(&once, replace_exit_handler);
    rf_hdf5_forget_failure();
    visit.breakdown[0] = '\0';
    set_program_aside();
    rf_hdf5_overlook_failures(false);
}

void rf_hdf5_leave(void) {
    rf_hdf5_release(0);
    rf_input_files_end_visit();
    rf_hdf5_take_back_filters();
    put_program_back();
    pthread_mutex_unlock(&door);
}

hid_t rf_hdf5_scoped(hid_t id) {
    assert(visit.scoped_count < MOST_SCOPED);
    if (id >= 0) visit.scoped[visit.scoped_count++] = id;
    return id;
}

int rf_hdf5_mark(void) { return visit.scoped_count; }

void rf_hdf5_release(int mark) {
    while (visit.scoped_count > mark) H5Idec_ref(visit.scoped[--visit.scoped_count]);
}

const char *rf_hdf5_failure(void) { return visit.failure[0] ? visit.failure : NULL; }

void rf_hdf5_forget_failure(void) {
    visit.failure[0] = '\0';
    visit.unfinished = false;
}

void rf_hdf5_fail(const char *cause) {
    if (!visit.failure[0]) snprintf(visit.failure, sizeof visit.failure, "%s", cause);
}

void rf_hdf5_refuse_unfinished(const char *cause) {
    rf_hdf5_fail(cause);
    visit.unfinished = true;
}

bool rf_hdf5_met_unfinished(void) { return visit.unfinished; }

void rf_hdf5_break_down(const char *cause) {
    rf_hdf5_fail(cause);
    snprintf(visit.breakdown, sizeof visit.breakdown, "%s", cause);
}

const char *rf_hdf5_breakdown(void) { return visit.breakdown[0] ? visit.breakdown : NULL; }

void rf_hdf5_lack_memory(void) { strcpy(visit.breakdown, "out of memory"); }
