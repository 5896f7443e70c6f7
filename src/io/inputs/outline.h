/* src/io/inputs/outline.h: all that one file holds, in words. */
#ifndef RF_IO_INPUTS_OUTLINE_H
#define RF_IO_INPUTS_OUTLINE_H
#include "base/arena.h"

typedef struct {
    const char *name;    /* absolute */
    const char *summary; /* "group", "(9, 3) float32, chunks (4, 3), gzip 6", "link to /a" */
    RF_LIST(const char *) fields; /* of a record, each "name: type" */
    RF_LIST(const char *) attributes;
    const char *trouble; /* why the above is incomplete, or NULL */
} rf_outline_item;

/* Depth first. Links are listed but not followed, and an object with several names is described
 * under the first. */
typedef RF_LIST(rf_outline_item) rf_outline;
#endif
