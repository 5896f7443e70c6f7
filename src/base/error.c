#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_BEFORE = 100, SHOWN_BYTES = 160, SHOWN_CALLERS = 8 };

static bool continues_character(char byte) { return ((unsigned char)byte & 0xC0) == 0x80; }

/* Columns count characters, not bytes. */
static int column_of(const rf_pos *at) {
    int column = 1;
    for (int i = 0; i < at->offset && !strchr("\r\n", at->line[i]); i++)
        column += !continues_character(at->line[i]);
    return column;
}

/* Of a long chain, the innermost calls and the outermost. */
static void add_callers(rf_error *err, const rf_pos *call) {
    for (int depth = 1; call; call = call->caller, depth++) {
        if (depth >= SHOWN_CALLERS && call->caller) continue;
        size_t used = strlen(err->text);
        snprintf(err->text + used, sizeof err->text - used, "\n%s  called from %.300s:%d:%d",
                 depth > SHOWN_CALLERS ? "  ...\n" : "", call->file, call->line_no,
                 column_of(call));
    }
}

/* Long lines are shown as a window around the caret. */
static void locate(rf_error *err, rf_pos at, const char *what) {
    err->located = true;
    if (!at.line) {
        snprintf(err->text, sizeof err->text, "%s\n  (from %.500s:%d)", what, at.file, at.line_no);
        return;
    }
    int length = (int)strcspn(at.line, "\r\n");
    int offset = at.offset < length ? at.offset : length;
    int from = offset > SHOWN_BEFORE ? offset - SHOWN_BEFORE : 0;
    int to = length - from > SHOWN_BYTES ? from + SHOWN_BYTES : length;
    while (from < offset && continues_character(at.line[from])) from++;
    while (to > offset && continues_character(at.line[to])) to--;

    char indent[SHOWN_BEFORE + 1];
    int width = 0;
    for (int i = from; i < offset; i++)
        if (!continues_character(at.line[i])) indent[width++] = at.line[i] == '\t' ? '\t' : ' ';
    snprintf(err->text, sizeof err->text, "%.300s:%d:%d: error: %s\n  %.*s\n  %.*s^", at.file,
             at.line_no, column_of(&at), what, to - from, at.line + from, width, indent);
    add_callers(err, at.caller);
}

rf_cause rf_cause_of_errno(int number) {
    return number == ENOENT                      ? RF_CAUSE_NO_FILE
           : number == EEXIST                    ? RF_CAUSE_FILE_EXISTS
           : number == EISDIR                    ? RF_CAUSE_FOLDER
           : number == EACCES || number == EPERM ? RF_CAUSE_PERMISSION
                                                 : RF_CAUSE_FILE;
}

rf_status rf_vfail_at(rf_error *err, rf_status status, rf_pos at, const char *fmt, va_list args) {
    if (err->status != RF_OK) return err->status;
    err->status = (rf_status)(status & 0xFF);
    err->cause = (rf_cause)(status >> 8);
    if (at.file) {
        char what[1400];
        vsnprintf(what, sizeof what, fmt, args);
        locate(err, at, what);
    } else {
        vsnprintf(err->text, sizeof err->text, fmt, args);
    }
    return err->status;
}

rf_status rf_fail(rf_error *err, rf_status status, const char *fmt, ...) {
    va_list args;
    va_start(args, fmt);
    rf_vfail_at(err, status, (rf_pos){0}, fmt, args);
    va_end(args);
    return err->status;
}

rf_status rf_fail_at(rf_error *err, rf_status status, rf_pos at, const char *fmt, ...) {
    va_list args;
    va_start(args, fmt);
    rf_vfail_at(err, status, at, fmt, args);
    va_end(args);
    return err->status;
}

rf_status rf_fail_memory(rf_error *err) { return rf_fail(err, RF_ERR_MEMORY, "out of memory"); }

void rf_note_files_in_place(rf_error *err) {
    size_t used = strlen(err->text);
    snprintf(err->text + used, sizeof err->text - used,
             "; the job's files are complete and in place");
}
