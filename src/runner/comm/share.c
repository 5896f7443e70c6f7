#include "runner/comm/share.h"

typedef struct {
    rf_arena *arena;
    rf_shared_bytes (*make)(rf_arena *arena, const void *argument);
    const void *argument;
    rf_shared_bytes *out;
} sharing;

static void make_original(void *context) {
    const sharing *s = context;
    *s->out = s->make(s->arena, s->argument);
}

static void allocate_copy(void *context) {
    const sharing *s = context;
    s->out->bytes = rf_arena_alloc(s->arena, s->out->size + 1, 1);
}

rf_status rf_share(const rf_ranks *ranks, rf_arena *arena,
                   rf_shared_bytes (*make)(rf_arena *arena, const void *argument),
                   const void *argument, rf_shared_bytes *out, rf_error *err) {
    sharing s = {arena, make, argument, out};
    *out = (rf_shared_bytes){0};
    if (ranks->rank == 0) rf_arena_guard(arena, make_original, &s, err);
    rf_ranks_broadcast(ranks, 0, &out->size, sizeof out->size);
    if (ranks->rank != 0) rf_arena_guard(arena, allocate_copy, &s, err);
    if (rf_agree(ranks, err) == RF_OK) rf_ranks_broadcast(ranks, 0, out->bytes, out->size);
    return err->status;
}
