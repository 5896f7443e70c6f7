/* src/io/fs/lockfile.h: one run's sole right to write a path, which outlasts no run for long.
 * The lock file is a small file beside the path. It names the run's temporary file or folder, so
 * whoever finds the lock file abandoned can remove that too. Local, from one thread unless a call
 * says otherwise. */
#ifndef RF_IO_FS_LOCKFILE_H
#define RF_IO_FS_LOCKFILE_H
#include "base/error.h"

#include <sys/types.h>

typedef struct rf_lockfile rf_lockfile;

/* `target` is absolute, and messages call it `label`. The lock file is made with `mode`. Fails if a
 * live run has the lock file. Where no lock can tell, finding that the other run is dead takes up
 * to 20 s. *out is NULL on failure. */
rf_status rf_lockfile_take(const char *target, const char *label, mode_t mode, rf_lockfile **out,
                           rf_error *err);
/* Two unused paths beside the target, for the new file and for the one that it replaces. */
const char *rf_lockfile_temporary(const rf_lockfile *lock_file);
const char *rf_lockfile_spare(const rf_lockfile *lock_file);
/* Fails if the lock file is lost, as when another run took this one for dead. */
rf_status rf_lockfile_confirm(const rf_lockfile *lock_file, const char *label, rf_error *err);
void rf_lockfile_release(rf_lockfile *lock_file); /* accepts NULL */

/* From any thread of a process that may be about to die: removes all its lock files and their
 * temporary files. */
void rf_lockfiles_abandon(void);
#endif
