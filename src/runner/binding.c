#include "runner/binding.h"

static int users_of(const rf_gpu_uuid *gpu, const rf_gpu_list *visible, const int *ordinals,
                    int bound) {
    int users = 0;
    for (int rank = 0; rank < bound; rank++)
        users += !memcmp(gpu, &visible[rank].uuids[ordinals[rank]], sizeof *gpu);
    return users;
}

int rf_bind_gpus(const rf_gpu_list *visible, int ranks, int rank, int *ordinals) {
    for (int next = 0; next < ranks; next++) {
        int fewest = ranks + 1;
        for (int ordinal = 0; ordinal < visible[next].count; ordinal++) {
            int users = users_of(&visible[next].uuids[ordinal], visible, ordinals, next);
            if (users >= fewest) continue;
            fewest = users;
            ordinals[next] = ordinal;
        }
    }
    return users_of(&visible[rank].uuids[ordinals[rank]], visible, ordinals, ranks);
}
