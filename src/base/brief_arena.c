#include "base/brief_arena.h"

typedef struct {
    rf_arena *arena, brief;
    void (*body)(void *, rf_arena *);
    void *context;
} lending;

static void lend(void *context) {
    lending *l = context;
    l->brief.trap = l->arena->trap;
    l->body(l->context, &l->brief);
}

void rf_with_brief_arena(rf_arena *arena, void (*body)(void *context, rf_arena *brief),
                         void *context) {
    lending l = {arena, {.most_bytes = arena->most_bytes, .blamed = arena->blamed}, body, context};
    rf_error err = {0};
    rf_arena_guard(arena, lend, &l, &err);
    rf_arena_free(&l.brief);
    if (err.status != RF_OK) rf_reraise(arena, &err, (rf_pos){0});
}
