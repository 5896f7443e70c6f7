#include "runner/machine/binding.h"

#include <limits.h>

static const rf_gpu_uuid *gpu_of(const rf_gpu_view *views, const rf_gpu_seat *seats, int rank) {
    return &views[rank].gpus.uuids[seats[rank].ordinal];
}

static int users_of(const rf_gpu_uuid *gpu, const rf_gpu_view *views, const rf_gpu_seat *seats,
                    int seated) {
    int users = 0;
    for (int rank = 0; rank < seated; rank++)
        users += !memcmp(gpu, gpu_of(views, seats, rank), sizeof *gpu);
    return users;
}

static int users_of_card(const rf_gpu_view *views, const rf_gpu_seat *seats, int ranks, int rank) {
    const rf_gpu_address *card = &views[rank].gpus.addresses[seats[rank].ordinal];
    if (card->bus < 0) return seats[rank].sharers;
    int users = 0;
    for (int other = 0; other < ranks; other++)
        users += !memcmp(card, &views[other].gpus.addresses[seats[other].ordinal], sizeof *card);
    return users;
}

void rf_bind_gpus(const rf_gpu_view *views, int ranks, rf_gpu_seat *seats) {
    for (int rank = 0; rank < ranks; rank++) {
        const rf_gpu_view *view = &views[rank];
        for (int ordinal = 0, least = INT_MAX; ordinal < view->gpus.count; ordinal++) {
            bool far = !(view->near >> ordinal & 1);
            int cost = 2 * users_of(&view->gpus.uuids[ordinal], views, seats, rank) + far;
            bool is_allowed = view->gpu_number ? ordinal == view->gpu_number - 1
                                               : !(view->too_old >> ordinal & 1);
            if (cost >= least || !is_allowed) continue;
            least = cost;
            seats[rank].ordinal = ordinal;
        }
    }
    for (int rank = 0; rank < ranks; rank++) {
        int seen = 0;
        for (int ordinal = 0; ordinal < views[rank].gpus.count; ordinal++)
            seen += users_of(&views[rank].gpus.uuids[ordinal], views, seats, ranks);
        seats[rank].sees_peers = seen >= ranks;
        seats[rank].sharers = users_of(gpu_of(views, seats, rank), views, seats, ranks);
        seats[rank].card_sharers = users_of_card(views, seats, ranks, rank);
    }
}

bool rf_is_near(const rf_cpu_mask *own, const rf_cpu_mask *beside_gpu) {
    rf_cpu_mask both = rf_cpus_in_both(own, beside_gpu);
    return 2 * rf_cpu_count(&both) > rf_cpu_count(own);
}

double rf_cpu_share(const rf_cpu_mask *masks, int ranks, int rank) {
    double share = 1e-6; /* so that three thirds are one */
    for (int cpu = 0; cpu < RF_MOST_CPUS; cpu++) {
        if (!rf_has_cpu(&masks[rank], cpu)) continue;
        int sharers = 0;
        for (int other = 0; other < ranks; other++) sharers += rf_has_cpu(&masks[other], cpu);
        share += 1.0 / sharers;
    }
    return share;
}
