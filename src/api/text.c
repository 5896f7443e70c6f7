#include "api/text.h"

#include "base/thread.h"

#include <stdlib.h>

typedef struct {
    rf_printer *print;
    const void *subject;
    FILE *out;
    rf_arena arena;
} printing;

static void call_printer(void *argument) {
    printing *p = argument;
    p->print(&p->arena, p->subject, p->out);
}

char *rf_print_to_text(rf_printer *print, const void *subject, rf_error *err) {
    if (err->status != RF_OK) return NULL;
    char *text = NULL;
    size_t size;
    printing p = {print, subject, .out = open_memstream(&text, &size)};
    if (p.out) rf_guard_in_c_locale(&p.arena, call_printer, &p, err);
    if (!p.out || ferror(p.out)) rf_fail_memory(err);
    if ((p.out && fclose(p.out) != 0) || !text) rf_fail_memory(err);
    rf_arena_free(&p.arena);
    if (err->status == RF_OK) return text;
    free(text);
    return NULL;
}
