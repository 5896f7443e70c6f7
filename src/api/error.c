#include "api/context.h"

static _Thread_local rf_error last;

_Static_assert((int)RIFFLE_ERROR_USAGE == RF_ERR_JOB && (int)RIFFLE_ERROR_DATA == RF_ERR_DATA &&
                   (int)RIFFLE_ERROR_IO == RF_ERR_IO && (int)RIFFLE_ERROR_MEMORY == RF_ERR_MEMORY &&
                   (int)RIFFLE_ERROR_DEVICE == RF_ERR_DEVICE &&
                   (int)RIFFLE_CANCELLED == RF_ERR_STOPPED,
               "the two kinds of status have the same numbers");
_Static_assert((int)RIFFLE_CAUSE_AXIS == RF_CAUSE_AXIS &&
                   (int)RIFFLE_CAUSE_FOLDER == RF_CAUSE_FOLDER,
               "and so have the two kinds of cause");

riffle_status rf_api_report(const rf_error *err) {
    if (err->status != RF_OK) last = *err;
    return (riffle_status)err->status;
}

riffle_status rf_api_refuse(const char *fmt, ...) {
    rf_error err = {0};
    va_list args;
    va_start(args, fmt);
    rf_vfail_at(&err, RF_ERR_JOB, (rf_pos){0}, fmt, args);
    va_end(args);
    return rf_api_report(&err);
}

const rf_error *rf_api_error(void) { return &last; }

void rf_api_restore(const rf_error *earlier) { last = *earlier; }

const char *riffle_error(void) { return last.text; }

riffle_cause riffle_error_cause(void) { return (riffle_cause)last.cause; }

riffle_status riffle_error_status(void) { return (riffle_status)last.status; }
