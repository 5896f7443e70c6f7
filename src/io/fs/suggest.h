/* src/io/fs/suggest.h: what to tell the user about a file that is not there.
 * Call inside a guard on the arena. */
#ifndef RF_IO_FS_SUGGEST_H
#define RF_IO_FS_SUGGEST_H
#include "base/arena.h"

/* "no such file; did you mean runs/run7.h5?", or that the folder is missing or a link is broken. */
const char *rf_describe_missing_file(rf_arena *arena, const char *path);
/* To follow a glob that matches nothing: "; did you mean runs/run*.h5?", or perhaps nothing. */
const char *rf_describe_unmatched(rf_arena *arena, const char *pattern);
#endif
