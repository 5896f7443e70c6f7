#include "report/checkup.h"

#include "base/text.h"

static void print_software(const rf_rank_facts *rank, FILE *out) {
    for (int i = 0; i < RF_PART_COUNT; i++) {
        const rf_software *part = &rank->software[i];
        if (!*part->version) continue;
        bool names_itself = i == RF_PART_MPI;
        fprintf(out, "%s%s%s%s", i ? ", " : "  ", names_itself ? "" : part->name,
                names_itself ? "" : " ", part->version);
    }
    fputc('\n', out);
    for (const rf_software *part = rank->software; part < rank->software + RF_PART_COUNT; part++)
        if (*part->path) fprintf(out, "  %s from %s\n", part->name, part->path);
    if (*rank->software[RF_PART_MPI].lack) fprintf(out, "  %s\n", rank->software[RF_PART_MPI].lack);
    const char *lack = rank->software[RF_PART_DRIVER].lack;
    if (*lack) fprintf(out, "  no GPU: %s\n", lack);
}

static void print_rank(const rf_checkup *checkup, int index, FILE *out) {
    const rf_rank_facts *rank = &checkup->ranks[index];
    fprintf(out, "rank %d on %s: %d thread%s on %d of %d cores, %s of memory, %s", index,
            rank->host.name, rank->threads, rank->threads == 1 ? "" : "s", rank->cpus,
            rank->host_cpus, rf_size_text(rank->memory).text, rank->device);
    if (rank->on_gpu)
        fprintf(out, " (GPU %d of %d, at %04x:%02x:%02x)", rank->seat.ordinal, rank->visible_gpus,
                rank->address.domain, rank->address.bus, rank->address.device);
    fputc('\n', out);
    bool as_before = index > 0 && strcmp(rank->host.name, rank[-1].host.name) == 0 &&
                     strcmp(rank->scratch, rank[-1].scratch) == 0 &&
                     memcmp(rank->software, rank[-1].software, sizeof rank->software) == 0;
    if (as_before) return;
    print_software(rank, out);
    fprintf(out, "  scratch in %s, %s free\n", rank->scratch,
            rf_size_text(rank->scratch_state.free_bytes).text);
}

static void print_trial(const char *library, double seconds, int ranks, FILE *out) {
    if (seconds > 0)
        fprintf(out, "%s works: a sum over %d ranks takes %.3f ms\n", library, ranks,
                seconds * 1e3);
}

void rf_checkup_print(const rf_checkup *checkup, FILE *out) {
    for (int rank = 0; rank < checkup->rank_count; rank++) print_rank(checkup, rank, out);
    fputc('\n', out);
    if (checkup->ran_kernel) fputs("CUDA works: a kernel compiles, runs and is right\n", out);
    print_trial("MPI", checkup->mpi_seconds, checkup->rank_count, out);
    print_trial("NCCL", checkup->nccl_seconds, checkup->rank_count, out);
    for (int i = 0; i < checkup->findings.count; i++)
        fprintf(out, "%s: %s\n", checkup->findings.at[i].is_problem ? "problem" : "advice",
                checkup->findings.at[i].text);
    if (!checkup->findings.count) fputs("nothing to change\n", out);
}

int rf_checkup_problems(const rf_checkup *checkup) {
    int problems = 0;
    for (int i = 0; i < checkup->findings.count; i++)
        problems += checkup->findings.at[i].is_problem;
    return problems;
}
