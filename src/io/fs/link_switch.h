/* src/io/fs/link_switch.h: replaces several files and folders within a folder in one step, for
 * any program that reads them. Private to src/io. Local.
 *
 * The switch is a hidden folder there, which holds an old and a new version of each. For a moment
 * each is a symbolic link that leads through one more link in the switch, and one rename turns that
 * from the old side to the new. So a run that dies leaves all old or all new, and whoever holds the
 * folder's lock next puts the files back in the place of the links. */
#ifndef RF_IO_FS_LINK_SWITCH_H
#define RF_IO_FS_LINK_SWITCH_H
#include "io/fs/atomic_file.h"

/* Paths within a folder, as argz.h lists them. */
typedef struct {
    char *bytes;
    size_t size;
} rf_member_list;

/* What does not fit is still too long for any call. */
typedef struct {
    char text[2 * PATH_MAX];
} rf_member_path;
rf_member_path rf_member_in(const char *folder, const char *member);

/* These take the members from the folder's temporary, and bring them to its target. The first
 * changes nothing that a reader sees, and nor does the second, which makes the links. */
rf_status rf_switch_make(const rf_atomic_file *folder, rf_member_list members, rf_error *err);
rf_status rf_switch_connect(const rf_atomic_file *folder, rf_member_list members, rf_error *err);
/* Each side can be chosen once. Returns errno, or 0. */
int rf_switch_turn(const rf_atomic_file *folder, bool to_new);
/* Makes way for the temporary's version of a member, which gets the permissions of the target's. If
 * that is a file, it is also kept in the switch, at rf_switch_kept. Numbers start after those of
 * the switch's own members. */
rf_status rf_switch_keep(const rf_atomic_file *folder, const char *member, size_t number,
                         rf_error *err);
rf_member_path rf_switch_kept(const rf_atomic_file *folder, size_t number);

bool rf_switch_is_in(const char *folder);
/* Leaves the members as they show now, if the folder at that resolved path has a switch. Returns
 * errno, or 0. It can be tried again. */
int rf_switch_remove(const char *target, bool sync);
/* Whether this is a switch's link to a member that its present side lacks. */
bool rf_switch_hides(const char *path);
#endif
