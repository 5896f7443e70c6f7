/* src/io/checkpoint/manifest.h: the text that says what a checkpoint holds. docs/checkpoints.md has
 * the format. A record is a line: a word, some integers, and perhaps a text. Local, and it touches
 * no file. */
#ifndef RF_IO_CHECKPOINT_MANIFEST_H
#define RF_IO_CHECKPOINT_MANIFEST_H
#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>

enum { RF_FIRST_MANIFEST_FORMAT = 1, RF_MANIFEST_FORMAT = 2, RF_MOST_RECORD_NUMBERS = 4 };

/* After each, its numbers and its text. */
typedef enum {
    RF_RECORD_RELEASE,   /* text */
    RF_RECORD_JOB,       /* text */
    RF_RECORD_PARAMETER, /* "name=value" */
    RF_RECORD_SETTINGS,  /* row limit, the graph's broadcast threshold and its ranks */
    RF_RECORD_LOWERING,  /* the edition of the plain lowering that the run began with */
    RF_RECORD_INPUT,     /* size, time, path */
    RF_RECORD_PLAN,      /* fingerprint, inputs so far, digest of their order */
    RF_RECORD_KNOWN,     /* plan, node of its plain graph, bits */
    RF_RECORD_VALUE,     /* bits */
    RF_RECORD_OUTPUT,    /* size, time */
    RF_RECORD_ADDITION,  /* its number in the file, path */
    RF_RECORD_KEY,       /* the two halves of the key of a script's plan */
    RF_RECORD_CURRENT,   /* the text of the plan that is under way */
    RF_RECORD_POSITION,  /* checkpoint, pass, whether it is a repeat */
    RF_RECORD_SCALAR,    /* node, bits */
    RF_RECORD_LENGTH,    /* row set, rows */
    RF_RECORD_FINISHED,  /* node, cells */
    RF_RECORD_WHOLE,     /* node, rows */
    RF_RECORD_STORED,    /* node, whether it is the keys, rows, bytes in each */
    RF_RECORD_DATASET,   /* dataset, digest of its form */
    RF_RECORD_SPACE,     /* rows */
    RF_RECORD_FAULT,     /* 1 + row, value */
    RF_RECORD_WINDOW,    /* first cell, cells, cells in use */
    RF_RECORD_TALLY,     /* flags, first limb, limbs */
    RF_RECORD_FILE,      /* size, checksum, name */
    RF_RECORD_KINDS
} rf_record_kind;

typedef struct {
    int64_t n[RF_MOST_RECORD_NUMBERS];
    const char *text; /* `size` bytes and a NUL */
    size_t size;
} rf_record;
typedef RF_LIST(rf_record) rf_records;

typedef struct {
    int format;
    rf_records of[RF_RECORD_KINDS];
    size_t body_size; /* all but the last line */
} rf_manifest;

/* Takes any bytes. Messages call them `label`. The result lives in the arena. */
rf_status rf_manifest_parse(rf_arena *arena, const char *bytes, size_t size, const char *label,
                            rf_manifest *out, rf_error *err);
/* The failure for a checkpoint's file that is not as it was written. */
rf_status rf_fail_damaged(const char *label, const char *how, rf_error *err);
/* The same for one that its reader has refused, unless that was for want of memory. */
rf_status rf_fail_unreadable(const char *label, const rf_error *cause, rf_error *err);

/* These leave failures in the stream. A text with no `size` ends at its NUL. */
void rf_manifest_begin(FILE *out, int format);
void rf_manifest_put(FILE *out, rf_record_kind kind, rf_record record);
/* The line that follows that body. */
typedef struct {
    char text[24];
} rf_manifest_ending;
rf_manifest_ending rf_manifest_end(const char *body, size_t size);
#endif
