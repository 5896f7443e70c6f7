/* src/io/fs/file_identity.h: what input files were like when a run first met them, to tell if they
 * change. Local, for one thread. */
#ifndef RF_IO_FS_FILE_IDENTITY_H
#define RF_IO_FS_FILE_IDENTITY_H
#include "base/map.h"

typedef struct {
    const char *path;
    uint64_t size, inode;
    uint64_t modified, status_changed; /* in nanoseconds */
} rf_stamp;

/* Start as {0}. */
typedef struct {
    RF_LIST(rf_stamp) files; /* in the order met */
    rf_map by_path;
} rf_stamps;

/* Ignores a path that it has seen, or that is no plain file. Call inside a guard. */
void rf_stamps_note(rf_arena *arena, rf_stamps *stamps, const char *path);
/* Fails, naming the first file that has been changed, replaced or removed. */
rf_status rf_stamps_check(const rf_stamps *stamps, rf_error *err);
#endif
