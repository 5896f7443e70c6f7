/* A lock file's holder shows that it lives in two ways. It holds a lock, which the kernel drops
 * when it dies; but many cluster file systems have no locks, or locks that other hosts do not see.
 * So it also touches the file every few seconds. Runs cannot mix even if this misjudges, since no
 * two share a temporary file. */
#include "io/fs/lockfile.h"

#include "base/clock.h"
#include "base/fork.h"
#include "base/interrupt.h"
#include "base/map.h"
#include "base/thread.h"
#include "io/fs/coherence.h"
#include "io/fs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TOUCH_SECONDS = 2, DEAD_AFTER_SECONDS = 20, LONGEST_KEPT_NAME = 200, NAME_ROOM = 64 };
static const double dying_seconds = 1; /* a process that was just killed may still hold its lock */
static const struct timespec between_looks = {.tv_nsec = 100000000};

typedef struct {
    char text[PATH_MAX + NAME_ROOM];
} path;

struct rf_lockfile {
    rf_lockfile *next;
    int descriptor;
    char stem[PATH_MAX]; /* "/folder/.NAME" */
    path target, own, temporary, spare;
};

/* A lock file's text, in this order. `kernel` is the holder's boot ID if it has a lock, and else
 * "-".
 */
typedef struct {
    char tag[17], kernel[37], process[16], host[65];
} holder;

/* One thread touches all the process's lock files, and runs only while there are some. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t toucher_dismissed = PTHREAD_COND_INITIALIZER;
static rf_lockfile *held;
static pthread_t toucher;
static pid_t toucher_process; /* 0 if there is no toucher; a fork's child does not inherit it */
RF_GUARD_ACROSS_FORK(&list_lock, NULL)

static bool is_toucher(void) { return toucher_process && pthread_equal(toucher, pthread_self()); }

static void *keep_touching(void *unused) {
    pthread_mutex_lock(&list_lock);
    while (is_toucher()) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec += TOUCH_SECONDS;
        pthread_cond_clockwait(&toucher_dismissed, &list_lock, CLOCK_MONOTONIC, &due);
        for (const rf_lockfile *lock_file = held; lock_file; lock_file = lock_file->next)
            futimens(lock_file->descriptor, NULL);
    }
    pthread_mutex_unlock(&list_lock);
    return unused;
}

/* Returns errno, or 0. */
static int start_touching(rf_lockfile *lock_file) {
    pthread_mutex_lock(&list_lock);
    int cause = 0;
    if (toucher_process != getpid()) {
        held = NULL; /* any are the parent's */
        cause = rf_thread_start(&toucher, NULL, 0, keep_touching, NULL);
        toucher_process = cause ? 0 : getpid();
    }
    if (!cause) {
        lock_file->next = held;
        held = lock_file;
    }
    pthread_mutex_unlock(&list_lock);
    return cause;
}

static holder introduce_self(void) {
    holder self = {.kernel = "-"};
    uint64_t tag = (uint64_t)(rf_now() * 1e9);
    if (getrandom(&tag, sizeof tag, 0) != sizeof tag) tag ^= (uint64_t)getpid() << 40;
    snprintf(self.tag, sizeof self.tag, "%016" PRIx64, tag);
    snprintf(self.process, sizeof self.process, "%d", (int)getpid());
    gethostname(self.host, sizeof self.host - 1);
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file && fscanf(file, "%36s", self.kernel) != 1) strcpy(self.kernel, "-");
    if (file) fclose(file);
    return self;
}

/* All empty for a lock file that is not yet written. */
static holder read_holder(int descriptor) {
    char text[sizeof(holder) + 1] = "";
    holder found;
    bool whole = pread(descriptor, text, sizeof text - 1, 0) > 0 &&
                 sscanf(text, "%16[0-9a-f] %36s %15s %64s", found.tag, found.kernel, found.process,
                        found.host) == 4;
    return whole ? found : (holder){0};
}

static path beside(const rf_lockfile *lock_file, const char *tag, const char *ending) {
    path made;
    snprintf(made.text, sizeof made.text, "%s.%s.%s", lock_file->stem, tag, ending);
    return made;
}

static void choose_paths(rf_lockfile *lock_file, const char *target, const holder *self) {
    const char *name = strrchr(target, '/') + 1;
    int length = snprintf(lock_file->stem, sizeof lock_file->stem, "%.*s.%.*s",
                          (int)(name - target), target, LONGEST_KEPT_NAME, name);
    if (strlen(name) > LONGEST_KEPT_NAME && length < PATH_MAX)
        snprintf(lock_file->stem + length, (size_t)(PATH_MAX - length), "%016" PRIx64,
                 rf_hash(name, strlen(name)));
    snprintf(lock_file->target.text, sizeof lock_file->target.text, "%s", target);
    lock_file->own = beside(lock_file, "claim", "partial");
    lock_file->temporary = beside(lock_file, self->tag, "partial");
    lock_file->spare = beside(lock_file, self->tag, "old.partial");
}

/* 0 if the open file is at that place, ENOENT if it is not, and another errno if that is unknown.
 */
static int look_for(int descriptor, const path *place) {
    struct stat opened;
    struct statx named = {0};
    int cause = fstat(descriptor, &opened) ? errno : rf_stat_fresh(place->text, &named);
    if (cause) return cause == ESTALE ? ENOENT : cause;
    return opened.st_ino == named.stx_ino ? 0 : ENOENT;
}

/* By the clock that stamps the lock file, which is a server's and may be far from this host's. That
 * is read by touching the folder. 0 if it cannot be told. */
static double age_of(const rf_lockfile *lock_file, time_t touched) {
    path copy = lock_file->own;
    const char *folder = dirname(copy.text);
    struct statx now;
    if (utimensat(AT_FDCWD, folder, NULL, 0) != 0 || rf_stat_fresh(folder, &now) != 0) return 0;
    return difftime(now.stx_mtime.tv_sec, touched);
}

/* What has been seen of another run's lock file so far. Start as {0}. */
typedef struct {
    holder holder;
    struct timespec touched;
    double since;
} observation;

typedef enum { UNDECIDED, ALIVE, DEAD, UNKNOWN /* errno says why */ } liveness;

static liveness judge(const rf_lockfile *lock_file, int descriptor, const holder *self,
                      observation *seen) {
    bool unlocked = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    bool locked = !unlocked && errno == EWOULDBLOCK;
    struct stat status;
    if (fstat(descriptor, &status) != 0) return UNKNOWN;
    holder found = read_holder(descriptor);
    if (!seen->since || strcmp(found.tag, seen->holder.tag) != 0)
        *seen = (observation){found, status.st_mtim, rf_now()};
    double observed_for = rf_now() - seen->since;
    if (locked) return observed_for > dying_seconds ? ALIVE : UNDECIDED;
    if (unlocked && strcmp(found.kernel, "-") != 0 && strcmp(found.kernel, self->kernel) == 0)
        return DEAD;
    if (memcmp(&status.st_mtim, &seen->touched, sizeof seen->touched) != 0) return ALIVE;
    bool is_old = age_of(lock_file, status.st_mtime) > DEAD_AFTER_SECONDS;
    return is_old || observed_for > DEAD_AFTER_SECONDS ? DEAD : UNDECIDED;
}

/* Where two folders cannot be swapped in one step, a run may have died with the earlier one set
 * aside and none in its place. That one is put back. */
static void clear_after(const rf_lockfile *lock_file, const char *tag) {
    path temporary = beside(lock_file, tag, "partial"),
         spare = beside(lock_file, tag, "old.partial");
    struct stat status;
    rf_tree_remove(temporary.text);
    if (lstat(spare.text, &status) != 0 || !S_ISDIR(status.st_mode))
        unlink(spare.text);
    else if (lstat(lock_file->target.text, &status) != 0)
        rename(spare.text, lock_file->target.text);
    else if (rename(spare.text, temporary.text) == 0)
        rf_tree_remove(temporary.text);
}

/* Takes one look at the lock file that is in the way, and removes it if its run is dead.
 * Returns errno, or 0. */
static int contest(const rf_lockfile *lock_file, const holder *self, observation *seen) {
    rf_refresh_name(lock_file->own.text);
    /* NFS locks only what is open for writing, but the lock file may be another user's. */
    int descriptor = open(lock_file->own.text, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) descriptor = open(lock_file->own.text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) return errno == ENOENT ? 0 : errno;
    liveness found = judge(lock_file, descriptor, self, seen);
    int cause = found == ALIVE ? EBUSY : found == UNKNOWN && errno != ESTALE ? errno : 0;
    if (found == DEAD && look_for(descriptor, &lock_file->own) == 0) {
        clear_after(lock_file, seen->holder.tag);
        if (unlink(lock_file->own.text) != 0 && errno != ENOENT) cause = errno;
    }
    close(descriptor);
    if (found == UNDECIDED) nanosleep(&between_looks, NULL);
    return cause;
}

/* Returns errno, or 0. */
static int sign(rf_lockfile *lock_file, const holder *self) {
    bool locked = flock(lock_file->descriptor, LOCK_EX) == 0;
    if (dprintf(lock_file->descriptor, "%s %s %s %s\n", self->tag, locked ? self->kernel : "-",
                self->process, self->host) < 0)
        return errno;
    /* Other hosts are to see the text. This does not wait for the disk. */
    sync_file_range(lock_file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return start_touching(lock_file);
}

rf_status rf_lockfile_take(const char *target, const char *label, mode_t mode, rf_lockfile **out,
                           rf_error *err) {
    rf_lockfile *lock_file = calloc(1, sizeof *lock_file);
    *out = NULL;
    if (!lock_file) return rf_fail_memory(err);
    holder self = introduce_self();
    choose_paths(lock_file, target, &self);
    observation seen = {0};
    int cause = 0;
    do {
        lock_file->descriptor =
            open(lock_file->own.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (lock_file->descriptor >= 0)
            cause = sign(lock_file, &self);
        else
            cause = errno == EEXIST ? contest(lock_file, &self, &seen) : errno;
    } while (lock_file->descriptor < 0 && !cause && rf_interrupt_check(err) == RF_OK);

    if (cause == EBUSY)
        rf_fail(err, RF_ERR_IO,
                "another run is writing %s (process %s on %s); wait for it, or write elsewhere",
                label, seen.holder.process, seen.holder.host);
    else if (cause)
        rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(cause)), "cannot write %s: %s%s%s",
                label, seen.since ? lock_file->own.text : "", seen.since ? " is in the way: " : "",
                strerror(cause));
    if (err->status != RF_OK) {
        rf_lockfile_release(lock_file);
        return err->status;
    }
    *out = lock_file;
    return RF_OK;
}

const char *rf_lockfile_temporary(const rf_lockfile *lock_file) {
    return lock_file->temporary.text;
}
const char *rf_lockfile_spare(const rf_lockfile *lock_file) { return lock_file->spare.text; }

rf_status rf_lockfile_confirm(const rf_lockfile *lock_file, const char *label, rf_error *err) {
    int cause = look_for(lock_file->descriptor, &lock_file->own);
    if (!cause) return err->status;
    if (cause != ENOENT)
        return rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(cause)), "cannot write %s: %s",
                       label, strerror(cause));
    return rf_fail(err, RF_ERR_IO,
                   "cannot write %s: another run has taken it over, or %s was removed", label,
                   lock_file->own.text);
}

static void withdraw(const rf_lockfile *lock_file) {
    if (look_for(lock_file->descriptor, &lock_file->own) != ENOENT) unlink(lock_file->own.text);
}

void rf_lockfile_release(rf_lockfile *lock_file) {
    if (!lock_file) return;
    pthread_mutex_lock(&list_lock);
    rf_lockfile **link = &held;
    while (*link && *link != lock_file) link = &(*link)->next;
    if (*link) *link = lock_file->next;
    if (lock_file->descriptor >= 0) {
        withdraw(lock_file);
        close(lock_file->descriptor);
    }
    pthread_t dismissed = toucher;
    bool dismisses = !held && toucher_process == getpid();
    if (dismisses) {
        toucher_process = 0;
        pthread_cond_broadcast(&toucher_dismissed);
    }
    pthread_mutex_unlock(&list_lock);
    if (dismisses) pthread_join(dismissed, NULL);
    free(lock_file);
}

void rf_lockfiles_abandon(void) {
    pthread_mutex_lock(&list_lock);
    for (const rf_lockfile *lock_file = held; lock_file; lock_file = lock_file->next) {
        /* The next run clears what is left. */
        if (rf_tree_remove(lock_file->temporary.text) == 0) withdraw(lock_file);
    }
    pthread_mutex_unlock(&list_lock);
}
