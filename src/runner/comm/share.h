/* src/runner/comm/share.h: what rank 0 alone can be trusted to see, given to every rank.
 * Launchers pass neither standard input nor all of the environment to the other ranks. */
#ifndef RF_RUNNER_COMM_SHARE_H
#define RF_RUNNER_COMM_SHARE_H
#include "base/arena.h"
#include "runner/comm/ranks.h"

typedef struct {
    char *bytes; /* `size` of them, and a NUL */
    size_t size;
} rf_shared_bytes;

/* Collective, and agrees. Rank 0 calls `make`, which may raise. The others get a copy in their
 * arena. */
rf_status rf_share(const rf_ranks *ranks, rf_arena *arena,
                   rf_shared_bytes (*make)(rf_arena *arena, const void *argument),
                   const void *argument, rf_shared_bytes *out, rf_error *err);
#endif
