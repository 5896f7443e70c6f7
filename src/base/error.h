/* src/base/error.h: the one error record that every fallible call fills. */
#ifndef RF_BASE_ERROR_H
#define RF_BASE_ERROR_H
#include <stdarg.h>
#include <stdbool.h>

#define RF_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/* Those without a comment exit with 1. */
typedef enum {
    RF_OK,
    RF_ERR_JOB, /* the job or command line is wrong: exits with 2 */
    RF_ERR_DATA,
    RF_ERR_IO,
    RF_ERR_MEMORY,
    RF_ERR_DEVICE,
    RF_ERR_STOPPED, /* cancelled, as by a signal */
} rf_status;

/* What was wrong, for callers that tell failures apart, as Python does by its exceptions. */
typedef enum {
    RF_CAUSE_NONE,
    RF_CAUSE_INDEX, /* IndexError, and likewise for the next six */
    RF_CAUSE_KEY,
    RF_CAUSE_TYPE,
    RF_CAUSE_ATTRIBUTE,
    RF_CAUSE_AXIS,
    RF_CAUSE_OVERFLOW,
    RF_CAUSE_ZERO_DIVISION,
    RF_CAUSE_ASSERTION,
    RF_CAUSE_UNSUPPORTED, /* NumPy or h5py would do it */
    RF_CAUSE_NO_FILE,
    RF_CAUSE_FILE_EXISTS,
    RF_CAUSE_PERMISSION,
    RF_CAUSE_FILE,   /* any other fault of a file, such as damage */
    RF_CAUSE_RANKS,  /* they did not all ask for the same */
    RF_CAUSE_FOLDER, /* where a file was expected */
} rf_cause;

/* A status with its cause, which any function that records or raises a failure accepts. */
#define RF_BECAUSE(status, cause) ((rf_status)((unsigned)(status) | (unsigned)(cause) << 8))
/* The cause that an errno stands for. */
rf_cause rf_cause_of_errno(int number);

/* Start as {0}. */
typedef struct {
    rf_status status;
    rf_cause cause;
    bool located; /* the text already names its place (see rf_pos) */
    bool agreed;  /* every rank holds this same failure */
    char text[2048];
} rf_error;

/* A place in a job. `line` points at the start of that line in the job's text, and a message then
 * begins with "file:line:column: error:". For a place in a program that calls the library, `line`
 * is NULL, and a message ends with "(from file:line)". */
typedef struct rf_pos {
    const char *file, *line;
    int line_no, offset;         /* from 1; bytes from the start of the line */
    const struct rf_pos *caller; /* inside a function, the call that led here */
} rf_pos;

/* These record a failure unless err already holds one, and return err->status. */
rf_status rf_fail(rf_error *err, rf_status status, const char *fmt, ...) RF_PRINTF(3, 4);
rf_status rf_fail_at(rf_error *err, rf_status status, rf_pos at, const char *fmt, ...)
    RF_PRINTF(4, 5);
/* With at.file NULL the message has no location. */
rf_status rf_vfail_at(rf_error *err, rf_status status, rf_pos at, const char *fmt, va_list args);
rf_status rf_fail_memory(rf_error *err);
/* Records the failure in `cause`, if it holds one, with its place in the job. */
static inline rf_status rf_placed(const rf_error *cause, rf_pos at, rf_error *err) {
    if (cause->status == RF_OK) return err->status;
    return rf_fail_at(err, RF_BECAUSE(cause->status, cause->cause), at, "%s", cause->text);
}
/* For a failure after a job's outputs were committed, so that nobody runs it again. */
void rf_note_files_in_place(rf_error *err);

#define RF_TRY(call)                                                                               \
    do {                                                                                           \
        if ((call) != RF_OK) goto done;                                                            \
    } while (0)
#endif
