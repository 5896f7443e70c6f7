#include "io/checkpoint/manifest.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

static const char opening[] = "riffle checkpoint";

static const struct {
    const char *word;
    int numbers;
    bool has_text;
} kinds[RF_RECORD_KINDS] = {
    [RF_RECORD_RELEASE] = {"release", 0, true},     [RF_RECORD_JOB] = {"job", 0, true},
    [RF_RECORD_PARAMETER] = {"parameter", 0, true}, [RF_RECORD_SETTINGS] = {"settings", 3, false},
    [RF_RECORD_INPUT] = {"input", 2, true},         [RF_RECORD_PLAN] = {"plan", 3, false},
    [RF_RECORD_VALUE] = {"value", 1, false},        [RF_RECORD_OUTPUT] = {"output", 2, false},
    [RF_RECORD_POSITION] = {"position", 3, false},  [RF_RECORD_SCALAR] = {"scalar", 2, false},
    [RF_RECORD_LENGTH] = {"length", 2, false},      [RF_RECORD_FINISHED] = {"finished", 2, false},
    [RF_RECORD_WHOLE] = {"whole", 2, false},        [RF_RECORD_STORED] = {"stored", 4, false},
    [RF_RECORD_DATASET] = {"dataset", 2, false},    [RF_RECORD_SPACE] = {"space", 1, false},
    [RF_RECORD_FAULT] = {"fault", 2, false},        [RF_RECORD_WINDOW] = {"window", 3, false},
    [RF_RECORD_TALLY] = {"tally", 3, false},        [RF_RECORD_FILE] = {"file", 2, true},
};

void rf_manifest_begin(FILE *out, int format) { fprintf(out, "%s %d\n", opening, format); }

void rf_manifest_put(FILE *out, rf_record_kind kind, rf_record record) {
    fputs(kinds[kind].word, out);
    for (int i = 0; i < kinds[kind].numbers; i++) fprintf(out, " %" PRId64, record.n[i]);
    if (kinds[kind].has_text) {
        size_t size = record.size ? record.size : strlen(record.text);
        fprintf(out, " %zu:", size);
        fwrite(record.text, 1, size, out);
    }
    fputc('\n', out);
}

rf_manifest_ending rf_manifest_end(const char *body, size_t size) {
    rf_manifest_ending ending;
    snprintf(ending.text, sizeof ending.text, "end %" PRIu32 "\n", libdeflate_crc32(0, body, size));
    return ending;
}

rf_status rf_fail_damaged(const char *label, const char *how, rf_error *err) {
    return rf_fail(err, RF_ERR_IO,
                   "the checkpoint's file %s is damaged: %s. Remove the checkpoint to start afresh",
                   label, how);
}

typedef struct {
    rf_arena *arena;
    const char *start, *at, *end, *label;
    rf_manifest *out;
} parser;

static _Noreturn void refuse(const parser *p, const char *how) {
    rf_error err = {0};
    rf_fail_damaged(p->label, how, &err);
    rf_reraise(p->arena, &err, (rf_pos){0});
}

static _Noreturn void refuse_here(const parser *p) {
    refuse(p, p->at == p->end
                  ? "it is cut short"
                  : rf_arena_printf(p->arena, "it makes no sense at byte %td", p->at - p->start));
}

static bool takes(parser *p, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(p->end - p->at) < length || memcmp(p->at, word, length) != 0) return false;
    p->at += length;
    return true;
}

static void expect(parser *p, const char *word) {
    if (!takes(p, word)) refuse_here(p);
}

/* number: " " "-"? digit+ */
static int64_t number(parser *p) {
    expect(p, " ");
    int64_t sign = takes(p, "-") ? -1 : 1, value = 0;
    const char *first = p->at;
    for (; p->at < p->end && *p->at >= '0' && *p->at <= '9'; p->at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, sign * (*p->at - '0'), &value))
            refuse_here(p);
    if (p->at == first) refuse_here(p);
    return value;
}

/* record: word number* (number ":" byte*)? "\n" */
static void record(parser *p) {
    int kind = 0;
    while (kind < RF_RECORD_KINDS && !takes(p, kinds[kind].word)) kind++;
    if (kind == RF_RECORD_KINDS) refuse_here(p);
    rf_record made = {0};
    for (int i = 0; i < kinds[kind].numbers; i++) made.n[i] = number(p);
    if (kinds[kind].has_text) {
        int64_t size = number(p);
        expect(p, ":");
        if (size < 0 || size > p->end - p->at) refuse(p, "it is cut short");
        made.size = (size_t)size;
        made.text = rf_arena_copy(p->arena, p->at, made.size);
        p->at += size;
    }
    expect(p, "\n");
    RF_PUSH(p->arena, p->out->of[kind], made);
}

/* manifest: opening number "\n" record* "end" number "\n" */
static void manifest(void *context) {
    parser *p = context;
    expect(p, opening);
    int64_t format = number(p);
    if (format < RF_FIRST_MANIFEST_FORMAT || format > RF_MANIFEST_FORMAT)
        RF_RAISE_IO(p->arena,
                    "the checkpoint's file %s has format %" PRId64
                    ", and this release reads formats up to "
                    "%d. Resume with the release that wrote it, or remove it to start afresh",
                    p->label, format, RF_MANIFEST_FORMAT);
    p->out->format = (int)format;
    expect(p, "\n");
    while (p->at == p->end || *p->at != 'e') record(p);
    p->out->body_size = (size_t)(p->at - p->start);
    if (!takes(p, rf_manifest_end(p->start, p->out->body_size).text) || p->at != p->end)
        refuse(p, "its checksum is wrong");
}

rf_status rf_manifest_parse(rf_arena *arena, const char *bytes, size_t size, const char *label,
                            rf_manifest *out, rf_error *err) {
    *out = (rf_manifest){0};
    parser p = {arena, bytes, bytes, bytes + size, label, out};
    return rf_arena_guard(arena, manifest, &p, err);
}
