/* src/io/fs/file_identity.h: what input files were like when a run first met them, to tell if they
 * change. Local, for one thread. */
#ifndef RF_IO_FS_FILE_IDENTITY_H
#define RF_IO_FS_FILE_IDENTITY_H
#include "base/hash128.h"
#include "base/map.h"
#include "io/fs/glob.h"

#include <sys/stat.h>

/* A path that ends in a slash stands for a tree: all the files under that folder. Its size is their
 * sum, and `modified` is a hash of their names, sizes and times. */
typedef struct {
    const char *path;
    uint64_t size, device, inode;
    uint64_t modified, status_changed; /* in nanoseconds */
} rf_stamp;

typedef struct {
    const char *pattern;
    rf_folder_lister *list_folder;
    rf_hash128 paths;
} rf_expansion;

typedef struct {
    rf_stamp stamp; /* it has only the path if there is no such folder */
    int first_file; /* the index of the file that was noted next */
} rf_watched_folder;

/* Start as {0}. */
typedef struct {
    const rf_map *unchanged_since; /* from the paths of some stores to an int64 time; or NULL */
    RF_LIST(rf_stamp) files;       /* in the order met */
    rf_map by_path; /* to a copy of the stamp, which has no path if it is no plain file */
    rf_map exempt;  /* by device and inode */
    RF_LIST(rf_expansion) expansions;
    RF_LIST(const rf_watched_folder *) watched;
    rf_map watched_by_path;
    int64_t tree_files; /* how many more files may be looked at for the stamps of trees */
    bool has_indirect;  /* some file was reached through another */
    /* Some file that matters has not been noted, or was so new that a change could keep its times.
     */
    bool may_miss_changes;
    bool lacks_trees; /* some folder has too many files to be stamped */
    bool is_patient;  /* as for rf_outlast_tick */
} rf_stamps;

/* Ignores a path that it has seen, or that is no plain file. Call inside a guard. */
void rf_stamps_note(rf_arena *arena, rf_stamps *stamps, const char *path);
/* For a folder, or the lack of one, whose change makes the stamps less than current but fails no
 * run. Call inside a guard. */
void rf_stamps_watch(rf_arena *arena, rf_stamps *stamps, const char *folder);
/* The path to note for a folder of at most so many files. It is that of a tree if they are few
 * enough, and otherwise one that cannot be stamped, and so has no identity. Call inside a guard. */
const char *rf_stamps_name_tree(rf_arena *arena, rf_stamps *stamps, const char *folder,
                                int64_t files);
/* tree_stamp.c. Makes a folder's stamp that of its tree. Returns errno, or 0. */
int rf_stamp_add_tree(rf_stamp *stamp);
/* For a file that this process has open for writing, so that its size and times change as it is
 * flushed. They are not checked, and it has no identity. Call inside a guard. */
void rf_stamps_exempt(rf_arena *arena, rf_stamps *stamps, const char *path);
/* Notes the paths that a glob or a list has given. Call inside a guard. */
void rf_stamps_note_pattern(rf_arena *arena, rf_stamps *stamps, const char *pattern,
                            rf_folder_lister *list_folder, const char *const *paths, int count);
/* Fails, naming the first file that has been changed, replaced or removed. */
rf_status rf_stamps_check(const rf_stamps *stamps, rf_error *err);
/* Whether it is certain that these files, and any that they lead to, are as they were, and that
 * every pattern gives the same paths. NULL stands for all the files. */
bool rf_stamps_are_current(const rf_stamps *stamps, const char *const *paths, int count);
/* The same for one object alone: for the file at `path`, or for a watched folder that `name` leads
 * to from there, with the files in it that were noted along with it. */
bool rf_stamps_of_object_are_current(const rf_stamps *stamps, const char *path, const char *name);

/* Stands for the contents of some files. Start as {.exists = true}. */
typedef struct {
    bool exists;
    rf_hash128 hash;
} rf_file_set_identity;

uint64_t rf_nanoseconds(struct statx_timestamp time);
/* A file's times move in ticks, so a second change within one tick would not show. This tells
 * whether the tick of that time is over. It waits for one of a few milliseconds, and if it
 * `is_patient`, also for one of a second, or for a server whose clock is a little ahead. */
bool rf_outlast_tick(uint64_t time, bool is_patient);
/* These are for files that are too many to be stamped, and are safe on any thread. Times are in
 * nanoseconds since 1970, and need RF_CLOCK_SKEW added if a server's clock stamps the files. The
 * second tells whether an open file has been written, moved there or replaced since then. */
enum { RF_CLOCK_SKEW = 2000000000 };
bool rf_modified_after(const struct stat *status, int64_t time);
bool rf_changed_after(int descriptor, const char *path, int64_t time);

/* Adds a file that has been noted. One whose tick is not over leaves the set without an identity.
 * The hash is the same on every host. */
void rf_stamps_identify(const rf_stamps *stamps, const char *path, rf_file_set_identity *identity);
#endif
