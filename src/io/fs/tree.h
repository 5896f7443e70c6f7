/* src/io/fs/tree.h: folders with all that is in them. No call follows a symbolic link. Local, from
 * any thread. Each returns errno, or 0. */
#ifndef RF_IO_FS_TREE_H
#define RF_IO_FS_TREE_H
#include <dirent.h>

/* Calls `visit` with each member of the folder `name` in `parent`, and its DT_ type, until that
 * returns other than 0. */
int rf_folder_each(int parent, const char *name,
                   int (*visit)(void *context, int folder, const char *member, int type),
                   void *context);
/* Removes a file or a folder. Having nothing there is no failure. */
int rf_tree_remove(const char *path);
/* Makes the folders above `path` that are missing. It is relative to the open folder `root`. */
int rf_tree_make_parents(int root, const char *path);
/* Makes it durable, with all else on its file system. */
int rf_tree_sync(const char *path);
#endif
