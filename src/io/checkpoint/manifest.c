#include "io/checkpoint/manifest.h"

#include "base/scanner.h"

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
    [RF_RECORD_LOWERING] = {"lowering", 1, false},  [RF_RECORD_CURRENT] = {"current", 0, true},
    [RF_RECORD_KNOWN] = {"known", 3, false},        [RF_RECORD_KEY] = {"key", 2, false},
    [RF_RECORD_ADDITION] = {"addition", 1, true},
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

rf_status rf_fail_unreadable(const char *label, const rf_error *cause, rf_error *err) {
    return cause->status == RF_ERR_MEMORY ? rf_fail_memory(err)
                                          : rf_fail_damaged(label, cause->text, err);
}

typedef struct {
    rf_scanner scanner;
    rf_manifest *out;
    int64_t format;
} parser;

static bool is_known(int64_t format) {
    return format >= RF_FIRST_MANIFEST_FORMAT && format <= RF_MANIFEST_FORMAT;
}

/* record: word number* text? "\n" */
static void record(rf_scanner *s, rf_manifest *out) {
    int kind = 0;
    while (kind < RF_RECORD_KINDS && !rf_scan_takes(s, kinds[kind].word)) kind++;
    if (kind == RF_RECORD_KINDS) rf_scan_refuse(s);
    rf_record made = {0};
    for (int i = 0; i < kinds[kind].numbers; i++) made.n[i] = rf_scan_number(s);
    if (kinds[kind].has_text) made.text = rf_scan_text(s, &made.size);
    rf_scan_expect(s, "\n");
    RF_PUSH(s->arena, out->of[kind], made);
}

/* manifest: opening number "\n" record* "end" number "\n" */
static void manifest(void *context) {
    parser *p = context;
    rf_scanner *s = &p->scanner;
    rf_scan_expect(s, opening);
    p->format = rf_scan_number(s);
    if (!is_known(p->format)) return;
    p->out->format = (int)p->format;
    rf_scan_expect(s, "\n");
    while (s->at == s->end || *s->at != 'e') record(s, p->out);
    p->out->body_size = (size_t)(s->at - s->start);
    if (!rf_scan_takes(s, rf_manifest_end(s->start, p->out->body_size).text) || s->at != s->end)
        RF_RAISE_IO(s->arena, "its checksum is wrong");
}

rf_status rf_manifest_parse(rf_arena *arena, const char *bytes, size_t size, const char *label,
                            rf_manifest *out, rf_error *err) {
    *out = (rf_manifest){0};
    parser p = {{arena, bytes, bytes, bytes + size}, .out = out};
    rf_error cause = {0};
    if (rf_arena_guard(arena, manifest, &p, &cause) != RF_OK)
        return rf_fail_unreadable(label, &cause, err);
    if (is_known(p.format)) return err->status;
    return rf_fail(err, RF_ERR_IO,
                   "the checkpoint's file %s has format %" PRId64
                   ", and this release reads formats up to %d. Resume with the release that wrote "
                   "it, or remove it to start afresh",
                   label, p.format, RF_MANIFEST_FORMAT);
}
