/* Sets the machine up as a run would, and looks at the result. */
#include "runner/tools/doctor.h"

#include "base/clock.h"
#include "io/hdf5/version.h"
#include "runner/comm/launcher.h"
#include "runner/comm/libmpi.h"
#include "runner/machine/machine.h"

#include <stdlib.h>
#include <unistd.h>

enum { TRIAL_ROUNDS = 8 };

typedef struct {
    const rf_request *request;
    rf_checkup *out;
    rf_rank_facts mine, *all;
    rf_machine machine;
    rf_error trial; /* of the machine and its collectives */
    rf_error nccl_failure;
} visit;

#define SET_TEXT(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

static void note_version(rf_software *part, const rf_error *lack, int major, int minor) {
    if (lack->status == RF_OK)
        SET_TEXT(part->version, "%d.%d", major, minor);
    else
        SET_TEXT(part->lack, "%.*s", (int)sizeof part->lack - 1, lack->text);
}

static void note_path(rf_software *part, const char *path) {
    SET_TEXT(part->path, "%.*s", (int)sizeof part->path - 1, path);
}

/* A rank that is alone needs none, but says which one several ranks would try. */
static void examine_mpi(visit *v, rf_software *part) {
    rf_error lack = {0};
    v->mine.mpi_serves_threads = rf_ranks_serve_threads(v->request->ranks);
    if (rf_libmpi_load(&lack) != RF_OK) {
        note_version(part, &lack, 0, 0);
        return;
    }
    rf_libmpi_version(part->version, sizeof part->version);
    note_path(part, rf_libmpi.path);
}

static void examine_software(visit *v) {
    static const char *const names[RF_PART_COUNT] = {"riffle",      "MPI",   "HDF5",
                                                     "CUDA driver", "NVRTC", "NCCL"};
    rf_software *parts = v->mine.software;
    for (int i = 0; i < RF_PART_COUNT; i++) SET_TEXT(parts[i].name, "%s", names[i]);
    SET_TEXT(parts[RF_PART_RIFFLE].version, RF_VERSION);
    examine_mpi(v, &parts[RF_PART_MPI]);
    SET_TEXT(parts[RF_PART_HDF5].version, "%s", rf_hdf5_version().text);
    if (v->request->options.device == RF_DEVICE_CPU) return;

    rf_gpu_list gpus;
    rf_error driver = {0}, compiler = {0}, nccl = {0};
    int version = rf_cuda_list(&gpus, &driver) == RF_OK ? gpus.driver_version : 0;
    note_version(&parts[RF_PART_DRIVER], &driver, version / 1000, version % 1000 / 10);
    v->mine.visible_gpus = gpus.count;
    v->mine.expects_gpu = v->request->options.device == RF_DEVICE_CUDA ||
                          rf_launcher_number("SLURM_GPUS_ON_NODE") > 0 ||
                          (!getenv("SLURM_JOB_ID") && !getenv("CUDA_VISIBLE_DEVICES") &&
                           access("/dev/nvidiactl", F_OK) == 0);
    if (!gpus.count) return;
    version = rf_cuda_load_compiler(&compiler) == RF_OK ? rf_cuda_compiler_version() : 0;
    note_version(&parts[RF_PART_NVRTC], &compiler, version / 1000, version % 1000 / 10);
    if (version) note_path(&parts[RF_PART_NVRTC], rf_cuda_compiler_path());
    for (int i = 0; version && i < gpus.count; i++) {
        rf_error age = {0};
        v->mine.old_gpus += rf_cuda_check_architecture(gpus.architectures[i], &age) != RF_OK;
        if (v->mine.old_gpus == gpus.count)
            SET_TEXT(v->mine.too_old, "%.*s", (int)sizeof v->mine.too_old - 1, age.text);
    }
    version = rf_nccl_load(&nccl) == RF_OK ? rf_nccl_version() : 0;
    note_version(&parts[RF_PART_NCCL], &nccl, version / 10000, version % 10000 / 100);
    if (version) note_path(&parts[RF_PART_NCCL], rf_nccl_path());
}

/* Collective, and agrees. */
static rf_status examine_resources(visit *v, rf_options *options, rf_error *err) {
    const rf_ranks *ranks = v->request->ranks;
    rf_rank_facts *mine = &v->mine;
    options->scratch = NULL; /* an unusable one is a finding, not a failure */
    RF_TRY(rf_runtime_resolve(v->request->runtime, options, err));
    const char *given = v->request->options.scratch, *scratch = given ? given : options->scratch;
    SET_TEXT(mine->scratch, "%s", scratch);
    mine->scratch_state = rf_scratch_examine(scratch);
    rf_cpu_mask cpus = rf_cpus_of(0);
    mine->host = rf_ranks_host(ranks, ranks->rank);
    mine->host_ranks = ranks->node_count;
    mine->host_cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
    mine->cpus = rf_cpu_count(&cpus);
    mine->threads = options->threads;
    mine->memory = options->memory;
    rf_resources_share(ranks, &cpus, &mine->cpu_share, err);
done:
    return err->status;
}

static void examine_device(visit *v) {
    const rf_machine *machine = &v->machine;
    SET_TEXT(v->mine.device, "%s", machine->main->processor.name);
    v->mine.on_gpu = machine->main == &machine->gpu;
    if (!machine->devices) return;
    v->mine.seat = machine->devices->seat;
    v->mine.address = machine->devices->gpu_address;
    v->mine.near_gpu = machine->devices->near_gpu;
    v->nccl_failure = machine->devices->nccl_failure;
}

/* Collective, and agrees. Sums each rank's number, through NCCL if there is a word of device memory
 * to do it in. Returns the seconds of the fastest round, since the first makes the connections. */
static double try_sums(visit *v, uint64_t *on_device) {
    const rf_ranks *ranks = v->request->ranks;
    const rf_processor *gpu = &v->machine.gpu.processor;
    double fastest = 0;
    for (int round = 0; rf_agree(ranks, &v->trial) == RF_OK && round < TRIAL_ROUNDS; round++) {
        uint64_t word = (uint64_t)ranks->rank, count = (uint64_t)ranks->count;
        if (on_device) gpu->backend->transfer(gpu->device, 0, on_device, &word, 8, &v->trial);
        double started = rf_now();
        if (on_device)
            rf_nccl_reduce(v->machine.nccl, RF_COMBINE_ADD, on_device, 1);
        else
            rf_ranks_reduce(ranks, RF_COMBINE_ADD, &word, 1);
        double seconds = rf_now() - started;
        if (!round || seconds < fastest) fastest = seconds;
        if (on_device) gpu->backend->transfer(gpu->device, 0, &word, on_device, 8, &v->trial);
        if (word != count * (count - 1) / 2)
            rf_fail(&v->trial, RF_ERR_DEVICE, "a sum through %s came out wrong",
                    on_device ? "NCCL" : "MPI");
    }
    return v->trial.status == RF_OK ? fastest : 0;
}

static void ignore_notice(void *context, const char *text) { (void)context, (void)text; }

/* Collective. What the notices would say is among the findings. */
static void try_machine(visit *v, const rf_options *options) {
    const rf_ranks *ranks = v->request->ranks;
    if (ranks->count > 1) v->out->mpi_seconds = try_sums(v, NULL);
    rf_machine_open(&v->machine, v->request->runtime, options,
                    &(rf_observer){.notice = ignore_notice}, &v->trial);
    examine_device(v);
    if (v->trial.status == RF_OK && v->mine.on_gpu) {
        rf_cuda_self_test(v->machine.gpu.processor.device, &v->trial);
        v->out->ran_kernel = rf_agree(ranks, &v->trial) == RF_OK;
    }
    if (v->trial.status == RF_OK && v->machine.nccl) {
        rf_buffer word = {0};
        rf_buffer_allocate(&v->machine.gpu, 8, &word, &v->trial);
        v->out->nccl_seconds = try_sums(v, (uint64_t *)word.data);
        rf_buffer_free(&word);
    }
    rf_machine_close(&v->machine);
}

static void allocate_facts(void *context) {
    visit *v = context;
    v->out->rank_count = v->request->ranks->count;
    v->out->ranks = v->all = RF_NEW(v->request->arena, rf_rank_facts, v->out->rank_count);
}

static void conclude(void *context) {
    visit *v = context;
    rf_arena *arena = v->request->arena;
    if (v->trial.status != RF_OK)
        RF_PUSH(arena, v->out->findings,
                (rf_finding){true, rf_arena_printf(arena, "%s", v->trial.text)});
    if (v->nccl_failure.status != RF_OK)
        RF_PUSH(arena, v->out->findings,
                (rf_finding){false, rf_arena_printf(arena,
                                                    "NCCL does not start, so results pass through "
                                                    "the host and MPI: %s",
                                                    v->nccl_failure.text)});
    rf_diagnose(arena, v->out);
}

rf_status rf_doctor(const rf_request *request, rf_checkup *out, rf_error *err) {
    visit v = {.request = request, .out = out};
    rf_options options = request->options;
    *out = (rf_checkup){0};
    rf_arena_guard(request->arena, allocate_facts, &v, err);
    RF_TRY(examine_resources(&v, &options, err));
    examine_software(&v);
    try_machine(&v, &options);
    rf_ranks_gather(request->ranks, &v.mine, v.all, sizeof v.mine);
    rf_arena_guard(request->arena, conclude, &v, err);
done:
    return rf_agree(request->ranks, err);
}
