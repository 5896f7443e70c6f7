/* src/runner/machine/binding.h: how the ranks of a host divide its GPUs and CPUs. Pure.
 * GPUs are told apart by UUID, because a launcher may show each rank its own GPU as number 0. */
#ifndef RF_RUNNER_MACHINE_BINDING_H
#define RF_RUNNER_MACHINE_BINDING_H
#include "kernels/cuda/gpu.h"
#include "runner/machine/affinity.h"

/* What one rank sees. */
typedef struct {
    rf_gpu_list gpus;
    uint64_t near;    /* a bit for each GPU, by ordinal: see rf_is_near */
    uint64_t too_old; /* likewise: these are not taken */
    int gpu_number;   /* 1 + the ordinal of the only one that it may take, or 0 */
} rf_gpu_view;

typedef struct {
    int ordinal;
    int sharers;      /* the ranks on this GPU, this one included */
    int card_sharers; /* and those on other MIG slices of its card too */
    bool sees_peers;  /* the GPUs of the host's other ranks */
} rf_gpu_seat;

/* In rank order, each takes one of the least used GPUs that it sees: the first that is near, or
 * else the first. Every rank must see one that is not too old. */
void rf_bind_gpus(const rf_gpu_view *views, int ranks, rf_gpu_seat *seats);

/* Whether most of a rank's CPUs are among those beside a GPU. */
bool rf_is_near(const rf_cpu_mask *own, const rf_cpu_mask *beside_gpu);
/* A CPU counts for each rank that may run on it in equal parts. */
double rf_cpu_share(const rf_cpu_mask *masks, int ranks, int rank);
#endif
