/* src/io/fs/overlay.h: files that are built in a temporary folder, and then join those of a folder
 * that exists, all or none, at a cost that does not depend on what else that holds. Private to
 * src/io. Local.
 *
 * Some members are switched, in one step (link_switch.h). All the others are moved ahead of them,
 * so they must change nothing for a reader until then, and they stay if the run is killed. */
#ifndef RF_IO_FS_OVERLAY_H
#define RF_IO_FS_OVERLAY_H
#include "io/fs/link_switch.h"

/* Start as {0}. It belongs to a folder from rf_atomic_folder_create, with no `is_replaceable`. */
typedef struct {
    rf_member_list switched, moved;
    size_t moved_count; /* that have arrived */
    bool has_switch, is_turned, syncs;
} rf_overlay;

/* Fails if the file system cannot do it. */
rf_status rf_overlay_check(const rf_atomic_file *folder, rf_error *err);
/* A folder that is switched takes the place of all that has its name. Returns false for want of
 * memory. */
bool rf_overlay_will_switch(rf_overlay *overlay, const char *member);
/* What is in the temporary folder must be durable already, if it is to be. */
rf_status rf_overlay_commit(rf_overlay *overlay, const rf_atomic_file *folder, bool sync,
                            rf_error *err);
/* Undoes a commit, or as much of one as was done. */
void rf_overlay_revert(rf_overlay *overlay, const rf_atomic_file *folder);
/* Comes before the folder is discarded. */
void rf_overlay_close(rf_overlay *overlay, const rf_atomic_file *folder);

/* Removes the links that a killed run has left in the folder at `path`, if it can. */
void rf_overlay_tidy(const char *path);
#endif
