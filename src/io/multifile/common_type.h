/* src/io/multifile/common_type.h: one type for the rows of several files. Private to
 * src/io. Call inside a guard. */
#ifndef RF_IO_MULTIFILE_COMMON_TYPE_H
#define RF_IO_MULTIFILE_COMMON_TYPE_H
#include "io/inputs/entry.h"

typedef struct {
    const char *field;         /* "pos.x", or NULL for the whole type */
    const char *ours, *theirs; /* "float32", "strings" */
} rf_type_difference;

/* The type that holds the values of both, which is `ours` itself if that does. Byte order, member
 * offsets and string lengths may differ. Otherwise NULL, with the first difference. */
const rf_type *rf_common_type(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
                              rf_type_difference *difference);
/* False only for two enums that have no common type. */
bool rf_common_enum_exists(rf_arena *arena, const rf_type *a, const rf_type *b);
#endif
