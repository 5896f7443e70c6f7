/* src/runner/tools/doctor.h: what each rank of a launch has to work with, and what is wrong with
 * that. */
#ifndef RF_RUNNER_TOOLS_DOCTOR_H
#define RF_RUNNER_TOOLS_DOCTOR_H
#include "runner/engine/run.h"
#include "runner/machine/binding.h"
#include "runner/machine/resources.h"

typedef enum {
    RF_PART_RIFFLE,
    RF_PART_MPI,
    RF_PART_HDF5,
    RF_PART_DRIVER,
    RF_PART_NVRTC,
    RF_PART_NCCL,
    RF_PART_COUNT
} rf_software_part;

typedef struct {
    char name[16], version[64]; /* the version is empty if the part is missing */
    char lack[256];             /* and this says why */
    char path[256];             /* of a library that Riffle has looked for, and found */
} rf_software;

typedef struct {
    rf_host host;
    int host_ranks, host_cpus;
    int cpus, threads; /* that it may run on, and that it would start */
    double cpu_share;
    int64_t memory;
    char scratch[256];
    rf_scratch_state scratch_state;
    bool mpi_serves_threads;
    rf_software software[RF_PART_COUNT];
    bool expects_gpu;           /* the host has one, or the allocation or the options ask for one */
    int visible_gpus, old_gpus; /* the second are among the first */
    char too_old[256];          /* why no GPU serves, if that is the reason */
    char device[64];
    bool on_gpu, near_gpu; /* the rest is for a rank that is on a GPU */
    rf_gpu_address address;
    rf_gpu_seat seat;
} rf_rank_facts;

typedef struct {
    bool is_problem; /* a run would fail or go wrong; otherwise it would only be slower */
    const char *text;
} rf_finding;

typedef struct {
    const rf_rank_facts *ranks;
    int rank_count;
    /* What one small sum over all ranks takes; 0 if it was not tried. */
    double mpi_seconds, nccl_seconds;
    bool ran_kernel; /* on every rank's GPU */
    RF_LIST(rf_finding) findings;
} rf_checkup;

/* Collective, and agrees. What is found wrong is no failure. The request's job is not used. */
rf_status rf_doctor(const rf_request *request, rf_checkup *out, rf_error *err);
/* Pure. Adds the findings that follow from the ranks' facts. Call inside a guard. */
void rf_diagnose(rf_arena *arena, rf_checkup *checkup);
#endif
