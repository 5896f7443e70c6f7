/* src/io/fs/atomic_folder.h: as atomic_file.h, for a folder with all that is in it. A symbolic link
 * at its path is never followed. Private to src/io. */
#ifndef RF_IO_FS_ATOMIC_FOLDER_H
#define RF_IO_FS_ATOMIC_FOLDER_H
#include "io/fs/atomic_file.h"

/* Fails unless nothing would be lost with the folder at `path` but what its format puts there. With
 * NULL in its place, the folder is not replaced but added to (overlay.h), and a link may lead to
 * it. */
typedef rf_status rf_folder_check(const char *path, rf_error *err);

/* As rf_output_check (output_path.h). */
rf_status rf_atomic_folder_check(const char *path, bool overwrite, rf_folder_check *is_replaceable,
                                 rf_error *err);
/* Its descriptor is that of the temporary folder. Call rf_atomic_folder_discard afterwards, even on
 * failure. */
rf_status rf_atomic_folder_create(rf_atomic_file *folder, const char *path, bool overwrite,
                                  rf_folder_check *is_replaceable, rf_error *err);
/* What is in it must be durable already, if it is to be. */
rf_status rf_atomic_folder_finish(rf_atomic_file *folder, bool sync,
                                  rf_folder_check *is_replaceable, rf_error *err);
/* The folder that it replaces is kept until the discard. */
rf_status rf_atomic_folder_commit(rf_atomic_file *folder, bool sync, rf_error *err);
void rf_atomic_folder_revert(rf_atomic_file *folder);
void rf_atomic_folder_discard(rf_atomic_file *folder); /* leaves a committed folder alone */
#endif
