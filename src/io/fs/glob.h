/* src/io/fs/glob.h: the files that a path, a glob or "@list.txt" stands for. Private to src/io. */
#ifndef RF_IO_FS_GLOB_H
#define RF_IO_FS_GLOB_H
#include "io/fs/blob.h"

/* Whether a folder that a glob matches is an input. Others are passed over. */
typedef bool rf_folder_test(const char *folder);

/* Adds at least one path to `paths`, or raises, and any list that it read to `lists`. A pattern
 * that is the name of a file is that file. Matches come in natural order. Call inside a guard. */
void rf_glob_expand(rf_arena *arena, const char *pattern, rf_folder_test *is_input, rf_paths *paths,
                    rf_paths *lists);
#endif
