#include "io/fs/file_identity.h"

#include "base/interrupt.h"
#include "io/fs/coherence.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>

enum { SECOND = 1000000000, LONGEST_TICK = SECOND / 100 };

uint64_t rf_nanoseconds(struct statx_timestamp time) {
    return (uint64_t)time.tv_sec * SECOND + time.tv_nsec;
}

/* Returns errno, or 0. */
static int stamp_any(const char *path, rf_stamp *stamp, bool *is_plain) {
    struct statx status;
    int cause = rf_stat_fresh(path, &status);
    if (cause) return cause;
    *stamp = (rf_stamp){path,
                        status.stx_size,
                        makedev(status.stx_dev_major, status.stx_dev_minor),
                        status.stx_ino,
                        rf_nanoseconds(status.stx_mtime),
                        rf_nanoseconds(status.stx_ctime)};
    *is_plain = S_ISREG(status.stx_mode);
    return 0;
}

/* Likewise, for a plain file or a tree. */
static int take_stamp(const char *path, rf_stamp *stamp) {
    bool is_plain;
    int cause = stamp_any(path, stamp, &is_plain);
    if (cause || is_plain) return cause;
    return path[strlen(path) - 1] == '/' ? rf_stamp_add_tree(stamp) : ENOENT;
}

static rf_stamp stamp_folder(const char *path) {
    rf_stamp stamp = {.path = path};
    stamp_any(path, &stamp, &(bool){false});
    return stamp;
}

/* Below 0 if any change from now on gives a file another time. This goes by the clock that the
 * kernel gives files their times from. */
static int64_t rest_of_tick(uint64_t time) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    int64_t age = (int64_t)((uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec - time);
    return (time % SECOND ? 0 : 2L * SECOND) - age;
}

void rf_stamps_note(rf_arena *arena, rf_stamps *stamps, const char *path) {
    void **known = rf_map_slot(arena, &stamps->by_path, path, strlen(path));
    if (*known) return;
    rf_stamp stamp = {0};
    char *kept = rf_arena_copy(arena, path, strlen(path));
    int cause = take_stamp(kept, &stamp);
    rf_interrupt_raise(arena);
    bool is_tree = *path && path[strlen(path) - 1] == '/';
    /* The file may open all the same, and go unchecked. */
    if (cause == EIO || cause == ESTALE || (cause && is_tree))
        RF_RAISE_IO_AS(arena, rf_cause_of_errno(cause), "cannot read %s: %s", path,
                       strerror(cause));
    rf_stamp *copy = RF_NEW(arena, rf_stamp, 1);
    if (!cause) RF_PUSH(arena, stamps->files, *copy = stamp);
    *known = copy;
    const char *last_step = strrchr(path, '/');
    if (last_step && !strcmp(last_step, "/."))
        stamps->lacks_trees = true;
    else
        stamps->may_miss_changes |= cause || rest_of_tick(stamp.status_changed) >= 0;
}

void rf_stamps_watch(rf_arena *arena, rf_stamps *stamps, const char *folder) {
    void **known = rf_map_slot(arena, &stamps->watched_by_path, folder, strlen(folder));
    if (*known) return;
    rf_stamp stamp = stamp_folder(rf_arena_copy(arena, folder, strlen(folder)));
    *known = rf_arena_copy(arena, &(rf_watched_folder){stamp, stamps->files.count},
                           sizeof(rf_watched_folder));
    RF_PUSH(arena, stamps->watched, *known);
    stamps->may_miss_changes |= rest_of_tick(stamp.status_changed) >= 0;
}

const char *rf_stamps_name_tree(rf_arena *arena, rf_stamps *stamps, const char *folder,
                                int64_t files) {
    bool are_few = files <= stamps->tree_files;
    if (are_few && stamps->tree_files < INT64_MAX) stamps->tree_files -= files;
    return rf_arena_printf(arena, are_few ? "%s/" : "%s/.", folder);
}

void rf_stamps_exempt(rf_arena *arena, rf_stamps *stamps, const char *path) {
    rf_stamp stamp;
    if (take_stamp(path, &stamp) != 0) return;
    const uint64_t key[] = {stamp.device, stamp.inode};
    *rf_map_slot(arena, &stamps->exempt, key, sizeof key) = stamps;
}

static bool is_exempt(const rf_stamps *stamps, const rf_stamp *stamp) {
    const uint64_t key[] = {stamp->device, stamp->inode};
    return rf_map_find(&stamps->exempt, key, sizeof key);
}

/* NULL if nothing has happened to the file, or if `cause` says why that is unknown. */
static const char *fate_of(const rf_stamps *stamps, const rf_stamp *then, int *cause) {
    rf_stamp now = {0};
    *cause = take_stamp(then->path, &now);
    if (*cause) return *cause == ENOENT ? "was removed" : NULL;
    /* Some FUSE file systems give a file another inode once it has left their cache. */
    if (now.inode != then->inode && now.status_changed != then->status_changed)
        return "was replaced";
    if (is_exempt(stamps, then)) return NULL;
    return now.size == then->size && now.modified == then->modified ? NULL : "was changed";
}

rf_status rf_stamps_check(const rf_stamps *stamps, rf_error *err) {
    for (int i = 0; i < stamps->files.count; i++) {
        int cause;
        const char *fate = fate_of(stamps, &stamps->files.at[i], &cause);
        if (fate)
            return rf_fail(err, RF_ERR_IO, "the input %s %s during the run, so nothing was written",
                           stamps->files.at[i].path, fate);
        if (cause)
            return rf_fail(
                err, RF_ERR_IO,
                "the input %s became unreadable during the run (%s), so nothing was written",
                stamps->files.at[i].path, strerror(cause));
    }
    return err->status;
}

static rf_hash128 hash_of_paths(const char *const *paths, int count) {
    rf_hash128 hash = {0};
    for (int i = 0; i < count; i++) hash = rf_hash128_of(hash, paths[i], strlen(paths[i]) + 1);
    return hash;
}

void rf_stamps_note_pattern(rf_arena *arena, rf_stamps *stamps, const char *pattern,
                            rf_folder_lister *list_folder, const char *const *paths, int count) {
    if (count == 1 && strcmp(pattern, *paths) == 0) return;
    rf_expansion expansion = {rf_arena_copy(arena, pattern, strlen(pattern)), list_folder,
                              hash_of_paths(paths, count)};
    RF_PUSH(arena, stamps->expansions, expansion);
}

typedef struct {
    const rf_expansion *then;
    rf_arena arena;
    bool is_same;
} comparison;

static void expand_again(void *argument) {
    comparison *c = argument;
    rf_paths paths = {0}, lists = {0};
    rf_glob_expand(&c->arena, c->then->pattern, c->then->list_folder, &paths, &lists);
    rf_hash128 now = hash_of_paths(paths.at, paths.count);
    c->is_same = now.low == c->then->paths.low && now.high == c->then->paths.high;
}

static bool is_unchanged(const rf_stamp *then) {
    rf_stamp now;
    return then && take_stamp(then->path, &now) == 0 && memcmp(&now, then, sizeof now) == 0;
}

static bool is_unchanged_folder(const rf_stamp *then) {
    rf_stamp now = stamp_folder(then->path);
    return memcmp(&now, then, sizeof now) == 0;
}

bool rf_stamps_of_object_are_current(const rf_stamps *stamps, const char *path, const char *name) {
    if (stamps->may_miss_changes || stamps->exempt.count) return false;
    char folder[2 * PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", path, name[1] ? name : "");
    size_t length = strlen(folder);
    const rf_watched_folder *watched = rf_map_find(&stamps->watched_by_path, folder, length);
    if (!watched)
        return !stamps->has_indirect &&
               is_unchanged(rf_map_find(&stamps->by_path, path, strlen(path)));
    for (int i = watched->first_file; i < stamps->files.count; i++) {
        const rf_stamp *file = &stamps->files.at[i];
        if (strrchr(file->path, '/') != file->path + length ||
            strncmp(file->path, folder, length) != 0)
            break;
        if (!is_unchanged(file)) return false;
    }
    return is_unchanged_folder(&watched->stamp);
}

bool rf_stamps_are_current(const rf_stamps *stamps, const char *const *paths, int count) {
    if (stamps->may_miss_changes || stamps->exempt.count) return false;
    bool takes_all = !paths || stamps->has_indirect;
    for (int i = 0; i < (takes_all ? stamps->files.count : count); i++)
        if (!is_unchanged(takes_all ? &stamps->files.at[i]
                                    : rf_map_find(&stamps->by_path, paths[i], strlen(paths[i]))))
            return false;
    for (int i = 0; i < stamps->watched.count; i++)
        if (!is_unchanged_folder(&stamps->watched.at[i]->stamp)) return false;
    for (int i = 0; i < stamps->expansions.count; i++) {
        comparison c = {.then = &stamps->expansions.at[i]};
        rf_arena_guard(&c.arena, expand_again, &c, &(rf_error){0});
        rf_arena_free(&c.arena);
        if (!c.is_same) return false;
    }
    return true;
}

bool rf_outlast_tick(uint64_t time, bool is_patient) {
    int64_t longest_wait = is_patient ? 4L * SECOND : LONGEST_TICK, left;
    while ((left = rest_of_tick(time)) >= 0 && left < longest_wait)
        nanosleep(&(struct timespec){.tv_nsec = SECOND / 1000}, NULL);
    return left < 0;
}

/* A time that is far in the future comes from a clock that is wrong, and says nothing. */
static bool is_since(struct timespec moment, int64_t time) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return moment.tv_sec >= 0 && moment.tv_sec <= now.tv_sec + RF_CLOCK_SKEW / SECOND &&
           moment.tv_sec * SECOND + moment.tv_nsec > time;
}

bool rf_modified_after(const struct stat *status, int64_t time) {
    return is_since(status->st_ctim, time) && is_since(status->st_mtim, time);
}

/* A file that is renamed keeps its time of modification, but its folder does not. */
bool rf_changed_after(int descriptor, const char *path, int64_t time) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return errno == ESTALE;
    if (!is_since(status.st_ctim, time)) return false;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return is_since(status.st_mtim, time) || stat(dirname(copy), &status) != 0 ||
           rf_modified_after(&status, time);
}

void rf_stamps_identify(const rf_stamps *stamps, const char *path, rf_file_set_identity *identity) {
    const rf_stamp *stamp = rf_map_find(&stamps->by_path, path, strlen(path));
    identity->exists = identity->exists && stamp && stamp->path && !is_exempt(stamps, stamp) &&
                       rf_outlast_tick(stamp->status_changed, stamps->is_patient);
    if (!identity->exists) return;
    const uint64_t facts[] = {stamp->inode, stamp->size, stamp->modified, stamp->status_changed};
    identity->hash = rf_hash128_of(identity->hash, path, strlen(path));
    identity->hash = rf_hash128_of(identity->hash, facts, sizeof facts);
}
