/* src/io/hdf5/write/origins.h: the input objects that an output's came from, and where their
 * references now lead. Private to src/io, and for use during an edit. */
#ifndef RF_IO_HDF5_WRITE_ORIGINS_H
#define RF_IO_HDF5_WRITE_ORIGINS_H
#include "io/hdf5/write/objects.h"
#include "io/hdf5/write/private.h"

enum { RF_REMEMBERED_TARGETS = 64 };

/* Start with the first two set and the rest zero. One input is open at a time. */
typedef struct {
    rf_output *output;
    const rf_heritage *heritage;
    rf_heir *heir;  /* the one in hand, and its two objects */
    hid_t from, to; /* the second is not opened for a survey */

    rf_error *err;
    bool is_linked; /* its origin is behind an external link */

    const char *path;
    hid_t file;
    /* libhdf5 finds a target's path by searching the file. So the origins in it are listed by their
     * references, once one is wanted, and the last few other targets are remembered. */
    struct rf_listed_origin *listed;
    int listed_count;
    struct {
        hobj_ref_t reference;
        char *path;
    } targets[RF_REMEMBERED_TARGETS];
    int next_target;
    const rf_heir **by_path; /* all the heirs, by what they may stand for, once one is wanted */
} rf_origins;

/* Whether it stands in its origin's place in the copy of a whole file. */
bool rf_origins_is_in_place(const rf_heritage *heritage, const rf_heir *heir);
/* Whether the heir in hand is one of those, so that all it refers to is there as it was. */
bool rf_origins_keeps_all(const rf_origins *origins);

typedef enum { RF_SURVEY_HEIRS, RF_EDIT_HEIRS, RF_EDIT_HEIRS_WITH_AXES } rf_heir_walk;
/* Calls `step` with each heir in hand that has an origin and is not bare, in an edit of its own. */
rf_status rf_origins_each(rf_origins *origins, rf_heir_walk walk, void (*step)(rf_origins *),
                          rf_error *err);
/* The path of the target of one of the origin's references, or NULL. Borrowed until the next. */
const char *rf_origins_target(rf_origins *origins, hobj_ref_t reference);
/* What stands for that path in the output, among those that `suits` accepts if it is set. */
const rf_heir *rf_origins_heir_of(rf_origins *origins, const char *path,
                                  bool (*suits)(const rf_heir *, void *), void *context);
void rf_origins_notice(const rf_origins *origins, const char *fmt, ...) RF_PRINTF(2, 3);
#endif
