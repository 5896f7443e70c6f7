/* src/io/fs/permissions.h: who may use a file, so that one that replaces it can have the same.
 * Local.
 */
#ifndef RF_IO_FS_PERMISSIONS_H
#define RF_IO_FS_PERMISSIONS_H
#include "base/error.h"

#include <sys/types.h>

typedef struct {
    mode_t mode;
    uid_t owner;
    gid_t group;
    const char *acl_name; /* the extended attribute that holds its ACL; NULL if it has none */
    size_t acl_size;
    char acl[];
} rf_permissions;

/* Messages call the file `label`. The caller frees *out, which is NULL if there is no such file. */
rf_status rf_permissions_read(const char *path, const char *label, rf_permissions **out,
                              rf_error *err);
/* Gives an open file the group. Where the user is not in it, this fails unless the group has no
 * rights of its own, since another group would gain or lose them. */
rf_status rf_permissions_give_group(const rf_permissions *old, int descriptor, const char *label,
                                    rf_error *err);
/* Gives it the group, mode and ACL, and the owner too if the user may do that. */
rf_status rf_permissions_give(const rf_permissions *old, int descriptor, const char *label,
                              rf_error *err);
#endif
