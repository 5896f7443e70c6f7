/* What riffle doctor says of described launches: two nodes of four GPUs, each with one mistake. */
#include "check.h"
#include "runner/tools/doctor.h"

enum { RANKS = 8 };
static rf_rank_facts ranks[RANKS];
static rf_arena arena;

static void describe_sound_launch(void) {
    for (int i = 0; i < RANKS; i++) {
        ranks[i] = (rf_rank_facts){.host = {"node1"},
                                   .host_ranks = 4,
                                   .host_cpus = 32,
                                   .cpus = 8,
                                   .threads = 8,
                                   .cpu_share = 8,
                                   .mpi_serves_threads = true,
                                   .software[RF_PART_NCCL] = {"NCCL", "2.28"},
                                   .visible_gpus = 4,
                                   .on_gpu = true,
                                   .near_gpu = true,
                                   .seat = {i % 4, .sharers = 1, .sees_peers = true}};
        ranks[i].host.name[4] += i / 4;
    }
}

static void diagnose(void *checkup) { rf_diagnose(&arena, checkup); }

static void expect(bool is_problem, const char *words) {
    rf_checkup checkup = {.ranks = ranks, .rank_count = RANKS};
    CHECK(rf_arena_guard(&arena, diagnose, &checkup, &(rf_error){0}) == RF_OK);
    CHECK_THAT(checkup.findings.count == (words != NULL), "%d findings for %s",
               checkup.findings.count, words ? words : "no mistake");
    if (!words || !checkup.findings.count) return;
    rf_finding found = checkup.findings.at[0];
    CHECK_THAT(strstr(found.text, "rank 4 on node2 (and 3 more): ") && strstr(found.text, words) &&
                   found.is_problem == is_problem,
               "%s", found.text);
}

/* The statement changes `r`, which is each rank of the second node. */
#define EXPECT(is_problem, words, ...)                                                             \
    do {                                                                                           \
        describe_sound_launch();                                                                   \
        for (rf_rank_facts *r = ranks + 4; r < ranks + RANKS; r++) __VA_ARGS__;                    \
        expect(is_problem, words);                                                                 \
    } while (0)

int main(void) {
    EXPECT(false, NULL, r->scratch_state.free_bytes = 1);
    EXPECT(true, "NCCL is 2.19 here and 2.28", strcpy(r->software[RF_PART_NCCL].version, "2.19"));
    EXPECT(true, "NVRTC is missing (why)", strcpy(r->software[RF_PART_NVRTC].lack, "why"));
    EXPECT(true, "no GPU can be used", r->visible_gpus = r->on_gpu = false);
    EXPECT(true, "too old. That keeps", strcpy(r->too_old, "too old"), r->on_gpu = false);
    EXPECT(false, NULL, r->visible_gpus = 5, r->old_gpus = 1);
    EXPECT(false, "4 ranks have MIG slices", r->seat.card_sharers = 4, r->seat.sees_peers = false);
    EXPECT(false, "NCCL is missing", r->software[RF_PART_NCCL] = (rf_software){.lack = "why"});
    EXPECT(false, "--gpus-per-task", r->visible_gpus = 1, r->seat.sees_peers = false);
    EXPECT(false, "2 ranks share a GPU", r->visible_gpus = r->seat.sharers = 2);
    EXPECT(false, "4 of the host's 8 GPUs are idle", r->visible_gpus = 8);
    EXPECT(false, "NUMA", r->near_gpu = false);
    EXPECT(false, "--cpus-per-task=8", r->cpu_share = r->cpus = r->threads = 1);
    EXPECT(false, "lower --threads", r->threads = 32);
    EXPECT(false, "fewer ranks", r->host_cpus = 2, r->cpu_share = 0.5, r->threads = 1);
    EXPECT(false, "MPI_THREAD_MULTIPLE", r->mpi_serves_threads = false);
    rf_arena_free(&arena);
    return verdict();
}
