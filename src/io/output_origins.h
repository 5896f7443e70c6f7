/* src/io/output_origins.h: the input objects that an output's came from, and where their references
 * now lead. Private to src/io, and for use during an edit. */
#ifndef RF_IO_OUTPUT_ORIGINS_H
#define RF_IO_OUTPUT_ORIGINS_H
#include "io/output_fittings.h"
#include "io/output_private.h"

enum { RF_REMEMBERED_TARGETS = 64 };

/* Start with the first two set and the rest zero. One input is open at a time. */
typedef struct {
    rf_output *output;
    const rf_heritage *heritage;
    const rf_heir *heir; /* the one in hand, and its two objects */
    hid_t from, to;

    const char *path;
    hid_t file;
    /* libhdf5 finds a target's path by searching the file. */
    struct {
        hobj_ref_t reference;
        char *path;
    } targets[RF_REMEMBERED_TARGETS];
    int next_target;
} rf_origins;

/* Calls `step` with each heir that has an origin in hand, in an edit of its own. */
rf_status rf_origins_each(rf_origins *origins, void (*step)(rf_origins *), rf_error *err);
/* The path of the target of one of the origin's references, or NULL. Borrowed until the next. */
const char *rf_origins_target(rf_origins *origins, hobj_ref_t reference);
/* What stands for that path in the output, among those that `suits` accepts if it is set. */
const rf_heir *rf_origins_heir_of(const rf_origins *origins, const char *path,
                                  bool (*suits)(const rf_heir *, void *), void *context);
void rf_origins_notice(const rf_origins *origins, const char *fmt, ...) RF_PRINTF(2, 3);
/* Frees the variable-length parts of values that libhdf5 has read. */
void rf_origins_reclaim(hid_t type, hid_t space, void *values);
/* As H5Ocopy, without attributes. */
void rf_origins_copy(hid_t file, const char *origin, rf_output *output, const char *name);
#endif
