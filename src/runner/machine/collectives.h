/* src/runner/machine/collectives.h: combines the ranks' partial results, by NCCL on device memory
 * or by MPI on the host. All calls are collective and none agrees: a rank whose `err` holds a
 * failure still takes part, and what it sends is of no account. */
#ifndef RF_RUNNER_MACHINE_COLLECTIVES_H
#define RF_RUNNER_MACHINE_COLLECTIVES_H
#include "runner/comm/nccl.h"
#include "runner/machine/transfer.h"

typedef struct {
    const rf_ranks *ranks;
    rf_nccl *nccl;         /* NULL for MPI */
    rf_transfer *transfer; /* the driver's */
    /* Room for one gather from all ranks, in each kind of memory. */
    uint64_t *host_words, *device_words;
    rf_location outgoing; /* for what a swap sends, where the library wants it */
} rf_collectives;

/* `all` gets `words` from each rank. Both are in the same kind of memory. */
void rf_collectives_gather(const rf_collectives *c, rf_medium medium, const uint64_t *mine,
                           uint64_t *all, int64_t words, rf_error *err);
/* Merges every rank's words, in place. */
void rf_collectives_reduce(const rf_collectives *c, rf_combine combine, rf_medium medium,
                           uint64_t *words, int64_t count, rf_error *err);
/* Sends bytes to one rank while another's arrive at `into`. Only those ranks take part, and each
 * place is in the same kind of memory on all of them. */
void rf_collectives_swap_from(const rf_collectives *c, int to, rf_location outgoing, int64_t sent,
                              int from, rf_location into, int64_t received, rf_error *err);
static inline void rf_collectives_swap(const rf_collectives *c, int to, int64_t sent, int from,
                                       rf_location into, int64_t received, rf_error *err) {
    rf_collectives_swap_from(c, to, c->outgoing, sent, from, into, received, err);
}
#endif
