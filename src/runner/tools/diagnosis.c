/* The usual mistakes in a launch. Each rule looks at one rank, and returns what is wrong and what
 * to change, or NULL. A mistake is reported once, for the first rank that has it. */
#include "runner/tools/doctor.h"

#include <math.h>

typedef struct {
    rf_arena *arena;
    const rf_checkup *all;
    const rf_rank_facts *rank;
} patient;

#define SAY(...) rf_arena_printf(p->arena, __VA_ARGS__)

static const char *mixed_versions(const patient *p) {
    for (int part = 0; part < RF_PART_COUNT; part++) {
        const rf_software *here = &p->rank->software[part], *first = &p->all->ranks->software[part];
        bool differ =
            *here->version && *first->version && strcmp(here->version, first->version) != 0;
        if (differ && part != RF_PART_DRIVER)
            return SAY("%s is %s here and %s on rank 0; load the same modules on every host",
                       here->name, here->version, first->version);
    }
    return NULL;
}

static const char *unusable_scratch(const patient *p) {
    int obstacle = p->rank->scratch_state.obstacle;
    if (!obstacle) return NULL;
    return SAY("the scratch folder %s cannot be used (%s); point --scratch or TMPDIR at a local "
               "disk that every host has",
               p->rank->scratch, strerror(obstacle));
}

static const char *scratch_in_memory(const patient *p) {
    if (!p->rank->scratch_state.in_memory) return NULL;
    return SAY("the scratch folder %s is held in RAM, so spilled rows would count against the "
               "job's memory; point --scratch or TMPDIR at a disk",
               p->rank->scratch);
}

static const char *no_gpu(const patient *p) {
    if (p->rank->visible_gpus) return NULL;
    bool others_have = false;
    for (int i = 0; i < p->all->rank_count && !others_have; i++)
        others_have = p->all->ranks[i].visible_gpus > 0;
    if (!others_have && !p->rank->expects_gpu) return NULL;
    return SAY("no GPU can be used (%s), which keeps all ranks off theirs; check the driver, "
               "CUDA_VISIBLE_DEVICES and --gpus-per-node, or pass --device cpu",
               p->rank->software[RF_PART_DRIVER].lack);
}

static const char *no_compiler(const patient *p) {
    const char *lack = p->rank->software[RF_PART_NVRTC].lack;
    if (!*lack) return NULL;
    return SAY("NVRTC is missing (%s), so the GPU cannot be used; load the CUDA module, or add its "
               "folder of libraries to LD_LIBRARY_PATH",
               lack);
}

static const char *old_gpu(const patient *p) {
    if (!*p->rank->too_old) return NULL;
    return SAY("%s. That keeps all ranks on their CPUs; ask for another GPU, or pass --device cpu",
               p->rank->too_old);
}

static const char *no_nccl(const patient *p) {
    const char *lack = p->rank->software[RF_PART_NCCL].lack;
    if (!*lack || p->all->rank_count == 1) return NULL;
    return SAY("NCCL is missing (%s), so results pass through the host and MPI; load the NCCL "
               "module, or add its folder to LD_LIBRARY_PATH",
               lack);
}

static const char *shared_gpu(const patient *p) {
    if (!p->rank->on_gpu || p->rank->seat.sharers == 1) return NULL;
    return SAY("%d ranks share a GPU, so they take turns and cannot use NCCL; start one rank for "
               "each GPU (--ntasks-per-node equal to --gpus-per-node)",
               p->rank->seat.sharers);
}

static bool is_sliced(const rf_rank_facts *rank) {
    return rank->seat.card_sharers > rank->seat.sharers;
}

static const char *sliced_card(const patient *p) {
    if (!p->rank->on_gpu || !is_sliced(p->rank)) return NULL;
    return SAY("%d ranks have MIG slices of one card, which NCCL cannot join, so results pass "
               "through the host and MPI; whole GPUs avoid that",
               p->rank->seat.card_sharers);
}

static const char *idle_gpus(const patient *p) {
    int usable = p->rank->visible_gpus - p->rank->old_gpus;
    if (!p->rank->on_gpu || usable <= p->rank->host_ranks) return NULL;
    return SAY("%d of the host's %d GPUs are idle; start one rank for each GPU",
               usable - p->rank->host_ranks, usable);
}

static const char *hidden_peers(const patient *p) {
    if (!p->rank->on_gpu || p->rank->seat.sees_peers || is_sliced(p->rank)) return NULL;
    return "the GPUs of the host's other ranks are hidden, as by --gpus-per-task or --gpu-bind, so "
           "NCCL cannot reach them directly and may fail; use --gpus-per-node and --gpu-bind=none";
}

static const char *far_from_gpu(const patient *p) {
    if (!p->rank->on_gpu || p->rank->near_gpu || p->rank->host_ranks == 1) return NULL;
    return "its cores are on another NUMA node than its GPU, which slows uploads; ask for whole "
           "nodes, or for --gres-flags=enforce-binding";
}

static const char *one_core(const patient *p) {
    const rf_rank_facts *rank = p->rank;
    if (rank->threads > 1 || rank->host_cpus < 2 * rank->host_ranks) return NULL;
    return SAY("it has one thread for reading and computing, on a host with %d cores; give srun "
               "--cpus-per-task=%d, or mpirun --bind-to none, and leave --threads unset",
               rank->host_cpus, rank->host_cpus / rank->host_ranks);
}

static const char *oversubscribed(const patient *p) {
    const rf_rank_facts *rank = p->rank;
    if (rank->cpu_share < 1)
        return SAY("the host is oversubscribed: this rank's share is %.2f of a core, and waiting "
                   "ranks spin; start fewer ranks, or give them more cores",
                   rank->cpu_share);
    if (rank->threads <= ceil(rank->cpu_share - 0.001)) return NULL;
    return SAY("the host is oversubscribed: %d threads on a share of %.1f cores; lower --threads",
               rank->threads, rank->cpu_share);
}

static const char *no_watch(const patient *p) {
    if (p->rank->mpi_serves_threads) return NULL;
    return "this MPI lacks MPI_THREAD_MULTIPLE, so there are no heartbeats and a lost rank hangs "
           "the run until its time limit; build riffle with an MPI that has it";
}

static const struct {
    const char *(*examine)(const patient *);
    bool is_problem;
} rules[] = {
    {mixed_versions, true},  {unusable_scratch, true},
    {no_gpu, true},          {no_compiler, true},
    {old_gpu, true},         {no_nccl, false},
    {shared_gpu, false},     {sliced_card, false},
    {idle_gpus, false},      {hidden_peers, false},
    {far_from_gpu, false},   {one_core, false},
    {oversubscribed, false}, {scratch_in_memory, false},
    {no_watch, false},
};

void rf_diagnose(rf_arena *arena, rf_checkup *checkup) {
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        const char *text = NULL;
        int first = 0, count = 0;
        for (int rank = checkup->rank_count - 1; rank >= 0; rank--) {
            const char *found = rules[i].examine(&(patient){arena, checkup, &checkup->ranks[rank]});
            if (found) text = found, first = rank, count++;
        }
        if (!text) continue;
        const char *more = count > 1 ? rf_arena_printf(arena, " (and %d more)", count - 1) : "";
        text = rf_arena_printf(arena, "rank %d on %s%s: %s", first, checkup->ranks[first].host.name,
                               more, text);
        RF_PUSH(arena, checkup->findings, (rf_finding){rules[i].is_problem, text});
    }
}
