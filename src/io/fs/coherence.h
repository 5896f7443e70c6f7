/* src/io/fs/coherence.h: how far one host can trust what it has cached of files that others change.
 * Local, from any thread. */
#ifndef RF_IO_FS_COHERENCE_H
#define RF_IO_FS_COHERENCE_H
#include <stdbool.h>
#include <sys/stat.h>

/* Whether the file system at `path` is known to keep every host's writes to one page apart: it is
 * this host's own, or one that locks pages across hosts, such as Lustre. NFS is not. */
bool rf_is_coherent(const char *path);

/* A host remembers for up to a minute which file a name stands for, or that there is none. After
 * this call it asks the server again, if the folder that holds `path` has changed. */
void rf_refresh_name(const char *path);
/* As stat, but the answer comes from the server. Returns errno, or 0. */
int rf_stat_fresh(const char *path, struct statx *status);
#endif
