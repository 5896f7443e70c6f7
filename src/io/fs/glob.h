/* src/io/fs/glob.h: the files that a path, a glob or "@list.txt" stands for. Private to src/io. */
#ifndef RF_IO_FS_GLOB_H
#define RF_IO_FS_GLOB_H
#include "io/fs/blob.h"

/* Adds the inputs that a folder stands for, if any: itself, or with `may_enter`, files in it. A
 * glob enters folders only if it matches nothing else. */
typedef void rf_folder_lister(rf_arena *arena, const char *folder, bool may_enter, rf_paths *paths);

/* Adds at least one path to `paths`, or raises, and any list that it read to `lists`. A pattern
 * that is the name of a file is that file. Matches come in natural order. Call inside a guard. */
void rf_glob_expand(rf_arena *arena, const char *pattern, rf_folder_lister *list_folder,
                    rf_paths *paths, rf_paths *lists);

bool rf_ends_with(const char *text, const char *end);
#endif
