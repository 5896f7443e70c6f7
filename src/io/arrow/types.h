/* src/io/arrow/types.h: Arrow's types as Riffle's. Call inside a guard. */
#ifndef RF_IO_ARROW_TYPES_H
#define RF_IO_ARROW_TYPES_H
#include "base/arena.h"
#include "base/type.h"
#include "riffle_arrow.h"

/* The records of a table, from the schema of a struct. What cannot be read gets an obstacle. */
const rf_type *rf_arrow_table_type(rf_arena *arena, const struct ArrowSchema *schema);
/* A type that holds the values of both. Members are matched by name, and are null where one lacks
 * them. One whose types have nothing in common gets an obstacle, which names `their_file`. */
const rf_type *rf_arrow_common_type(rf_arena *arena, const rf_type *ours, const rf_type *theirs,
                                    const char *their_file);
#endif
