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

/* Start as {0}. */
typedef struct {
    rf_status status;
    bool located; /* the text already begins with "file:line:column: error:" */
    bool agreed;  /* every rank holds this same failure */
    char text[2048];
} rf_error;

/* A place in a job. `line` points at the start of that line in the job's text. */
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
    return cause->status == RF_OK ? err->status
                                  : rf_fail_at(err, cause->status, at, "%s", cause->text);
}
/* For a failure after a job's outputs were committed, so that nobody runs it again. */
void rf_note_files_in_place(rf_error *err);

#define RF_TRY(call)                                                                               \
    do {                                                                                           \
        if ((call) != RF_OK) goto done;                                                            \
    } while (0)
#endif
