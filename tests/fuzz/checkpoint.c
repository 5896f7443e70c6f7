/* Parses any bytes as a manifest, as they are and with a checksum that fits. What is accepted must
 * be the same once it has been written and parsed again. */
#include "io/checkpoint/manifest.h"
#include "target.h"

static bool parse(rf_arena *arena, const char *bytes, size_t size, rf_manifest *out) {
    rf_error err = {0};
    rf_manifest_parse(arena, bytes, size, "manifest", out, &err);
    assert(err.status == RF_OK || err.status == RF_ERR_IO);
    return err.status == RF_OK;
}

/* The copy has no byte to spare, so that reading past it is seen. */
static bool parse_body(rf_arena *arena, const char *body, size_t size, rf_manifest *out) {
    rf_manifest_ending ending = rf_manifest_end(body, size);
    size_t length = strlen(ending.text);
    char *whole = malloc(size + length);
    memcpy(mempcpy(whole, body, size), ending.text, length);
    bool accepted = parse(arena, whole, size + length, out);
    free(whole);
    return accepted;
}

static bool same_record(const rf_record *a, const rf_record *b) {
    return memcmp(a->n, b->n, sizeof a->n) == 0 && a->size == b->size &&
           (!a->size || memcmp(a->text, b->text, a->size) == 0);
}

static void round_trip(rf_arena *arena, const rf_manifest *first) {
    char *body;
    size_t size;
    FILE *stream = open_memstream(&body, &size);
    rf_manifest_begin(stream, first->format);
    for (int kind = 0; kind < RF_RECORD_KINDS; kind++)
        for (int i = 0; i < first->of[kind].count; i++)
            rf_manifest_put(stream, (rf_record_kind)kind, first->of[kind].at[i]);
    fclose(stream);
    rf_manifest second;
    if (!parse_body(arena, body, size, &second)) abort();
    for (int kind = 0; kind < RF_RECORD_KINDS; kind++) {
        assert(first->of[kind].count == second.of[kind].count);
        for (int i = 0; i < first->of[kind].count; i++)
            assert(same_record(&first->of[kind].at[i], &second.of[kind].at[i]));
    }
    free(body);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rf_arena arena = {0};
    rf_manifest manifest;
    if (parse(&arena, (const char *)data, size, &manifest) ||
        parse_body(&arena, (const char *)data, size, &manifest))
        round_trip(&arena, &manifest);
    rf_arena_free(&arena);
    return 0;
}
