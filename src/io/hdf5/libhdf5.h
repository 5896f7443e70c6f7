/* src/io/hdf5/libhdf5.h: the one way into libhdf5, which need not be thread-safe. Private to
 * src/io. Every call to it happens inside a visit, and one thread visits at a time. During a visit
 * libhdf5 prints nothing and its first failure is remembered, so a run of calls needs one check at
 * its end: a call that is given a failed identifier fails harmlessly in turn.
 *
 * The calling program may use the same libhdf5. Its error handler and its error stack are set aside
 * for a visit, and put back afterwards. */
#ifndef RF_IO_HDF5_LIBHDF5_H
#define RF_IO_HDF5_LIBHDF5_H
#include "base/error.h"

#include <hdf5.h>

#define RF_HDF5_NOT_CLOSED "a program is writing it, or died doing so (then run h5clear -s)"

void rf_hdf5_enter(void);
void rf_hdf5_leave(void);

/* Returns `id`, and has it closed when the visit ends. */
hid_t rf_hdf5_scoped(hid_t id);
/* For loops: rf_hdf5_release closes whatever was scoped since the mark. */
int rf_hdf5_mark(void);
void rf_hdf5_release(int mark);

/* Why the first call of this visit failed, in words for a message; NULL if none has. */
const char *rf_hdf5_failure(void);
void rf_hdf5_forget_failure(void);
/* Between the two calls, the failures of libhdf5 are not recorded. */
void rf_hdf5_overlook_failures(bool overlook);
/* Records a failure that is not libhdf5's own, unless there has been one. */
void rf_hdf5_fail(const char *cause);
/* The same for a file that its writer has not closed, and whether the failure is of that kind. */
void rf_hdf5_refuse_unfinished(const char *cause);
bool rf_hdf5_met_unfinished(void);

/* Why a read failed in the system, or "out of memory"; NULL if neither happened in this visit.
 * It is never forgotten, so code that puts up with a damaged object cannot take it for one. */
const char *rf_hdf5_breakdown(void);
void rf_hdf5_lack_memory(void);
void rf_hdf5_break_down(const char *cause); /* which is a failure too */
#endif
