#include "runner/tools/autotune.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "runner/machine/machine.h"
#include "runner/tools/kernel_bench.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_ELEMENTS = 1 << 27, FEWEST_ELEMENTS = 1 << 10, ELEMENT_BYTES = 4, BUFFERS = 3 };
enum { MOST_JOBS = 3, FEWEST_ROUNDS = 3, MOST_ROUNDS = 51 };
static const double seconds_for_a_contest = 2;
/* Less than this is within the noise, and no reason to leave the defaults. */
static const double worthwhile_gain = 1.02;

#define Y "create('o')['y'] = "
#define UNIFORM "default_rng(1).random(len(x), dtype='f4')"
#define NORMAL Y "default_rng(1).standard_normal(len(x), dtype='f4')"

/* A family's settings serve light kernels and heavy ones alike, so they are tried on both. */
static const char *const jobs[RF_TUNED_COUNT][MOST_JOBS + 1] = {
    [RF_TUNED_MAP] = {Y "x * 3 + 1", "print(total=sum(x))", Y "exp(x)"},
    [RF_TUNED_COMPACT] = {Y "x[x > 0]"},
    [RF_TUNED_SCAN] = {Y "cumsum(x, dtype='i4')"},
    [RF_TUNED_DRAW] = {Y UNIFORM, NORMAL, "print(total=sum(" UNIFORM "))"},
};

/* Each contest tries all pairs of values of two knobs. A list ends at its first 0. */
typedef struct {
    rf_knob knob;
    int values[6];
} axis;
static const axis tile_axes[] = {{RF_KNOB_BLOCK_SIZE, {128, 256, 512, 1024}},
                                 {RF_KNOB_ITEMS_PER_THREAD, {8, 16, 32, 48}}};
static const axis drawing_axes[] = {{RF_KNOB_RNG_THREADS, {1 << 16, 1 << 18, 1 << 20, 1 << 22}},
                                    {RF_KNOB_RNG_MIN_PER_THREAD, {16, 64, 256}}};

typedef struct {
    rf_kernel_bench bench;
    rf_cuda_tuning tuning;
    double seconds[MOST_ROUNDS];
} entrant;

typedef struct {
    const rf_request *request;
    const rf_processor *gpu;
    rf_pool *pool;
    int64_t elements;
    void *buffers[BUFFERS]; /* in the order below */
    rf_cuda_tuning best;
    entrant *entrants; /* of the present contest: each candidate's jobs */
} search;
enum { NORMALS, ZEROS, OUTPUT };

static rf_rows_in_memory input_of(const search *s, int buffer) {
    return (rf_rows_in_memory){.data = s->buffers[buffer], .on_device = true};
}

static void list_candidates(const search *s, const axis axes[2], rf_contest *contest) {
    const rf_knobs *held = &s->request->options.knobs;
    rf_knobs start = rf_tuning_knobs(&s->best, contest->family);
    contest->candidates[contest->count++].knobs = start;
    for (const int *first = axes[0].values; *first; first++)
        for (const int *second = axes[1].values; *second; second++) {
            rf_knobs knobs = start;
            if (!held->of[axes[0].knob]) knobs.of[axes[0].knob] = *first;
            if (!held->of[axes[1].knob]) knobs.of[axes[1].knob] = *second;
            bool listed = false;
            for (int i = 0; i < contest->count; i++)
                listed |= memcmp(&knobs, &contest->candidates[i].knobs, sizeof knobs) == 0;
            if (!listed) contest->candidates[contest->count++].knobs = knobs;
        }
}

static rf_status compile_entrant(void *context, int64_t index, int worker, rf_error *err) {
    (void)worker;
    const search *s = context;
    const entrant *e = &s->entrants[index];
    if (rf_interrupt_check(err) != RF_OK) return err->status;
    return rf_cuda_precompile(s->gpu->device, e->bench.pass.program, &e->tuning, err);
}

static rf_status enter(search *s, const rf_contest *contest, int job_count, rf_error *err) {
    bool scans = contest->family == RF_TUNED_SCAN; /* of zeros, which cannot overflow */
    int count = contest->count * job_count;
    for (int i = 0; i < count; i++) {
        entrant *e = &s->entrants[i];
        e->tuning = s->best;
        rf_tuning_turn(&e->tuning, contest->family, &contest->candidates[i / job_count].knobs);
        RF_TRY(rf_kernel_bench_plan(&e->bench, jobs[contest->family][i % job_count],
                                    input_of(s, scans ? ZEROS : NORMALS), scans ? RF_I32 : RF_F32,
                                    s->elements, err));
    }
    RF_TRY(rf_pool_run(s->pool, count, compile_entrant, s, err));
    for (int i = 0; i < count; i++) {
        rf_cuda_tune(s->gpu->device, &s->entrants[i].tuning);
        RF_TRY(rf_kernel_bench_load(&s->entrants[i].bench, s->gpu, s->buffers[OUTPUT], err));
    }
done:
    return err->status;
}

static rf_status time_launch(const search *s, rf_kernel_bench *r, double *seconds, rf_error *err) {
    RF_TRY(rf_interrupt_check(err));
    RF_TRY(rf_kernel_bench_reset(r, err));
    RF_TRY(s->gpu->backend->wait(s->gpu->device, err));
    double began = rf_now();
    RF_TRY(rf_kernel_bench_launch(r, s->elements, err));
    RF_TRY(s->gpu->backend->wait(s->gpu->device, err));
    *seconds = rf_now() - began;
done:
    return err->status;
}

static int by_size(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static void judge(search *s, rf_contest *contest, int job_count, int rounds) {
    int fastest = 0;
    for (int i = 0; i < contest->count; i++) {
        double product = 1;
        for (int job = 0; job < job_count; job++) {
            double *seconds = s->entrants[i * job_count + job].seconds;
            qsort(seconds, (size_t)rounds, sizeof *seconds, by_size);
            product *= seconds[rounds / 2];
        }
        contest->candidates[i].seconds = pow(product, 1.0 / job_count);
        if (contest->candidates[i].seconds < contest->candidates[fastest].seconds) fastest = i;
    }
    if (contest->candidates[fastest].seconds * worthwhile_gain < contest->candidates[0].seconds)
        contest->winner = fastest;
    rf_tuning_turn(&s->best, contest->family, &contest->candidates[contest->winner].knobs);
}

/* The entrants take turns, so that a change in the GPU's clock or load falls on all alike. */
static rf_status hold(search *s, rf_contest *contest, rf_error *err) {
    int job_count = 1, rounds = 0;
    while (jobs[contest->family][job_count]) job_count++;
    int count = contest->count * job_count;
    s->entrants = calloc((size_t)count, sizeof *s->entrants);
    if (!s->entrants) return rf_fail_memory(err);
    RF_TRY(enter(s, contest, job_count, err));
    for (double deadline = rf_now() + seconds_for_a_contest;
         rounds < FEWEST_ROUNDS || (rounds < MOST_ROUNDS && rf_now() < deadline); rounds++)
        for (int i = 0; i < count; i++)
            RF_TRY(time_launch(s, &s->entrants[i].bench, &s->entrants[i].seconds[rounds], err));
    judge(s, contest, job_count, rounds);
done:
    for (int i = 0; i < count; i++) rf_kernel_bench_close(&s->entrants[i].bench);
    free(s->entrants);
    return err->status;
}

static rf_status make_data(search *s, const rf_memory_pool *memory, rf_error *err) {
    int64_t wanted = s->request->options.batch_rows;
    int64_t most = memory->limit / (BUFFERS + 1) / ELEMENT_BYTES;
    s->elements = wanted ? RF_MIN(wanted, RF_MOST_BATCH_ELEMENTS) : RF_MIN(USUAL_ELEMENTS, most);
    s->elements = RF_MAX(s->elements, FEWEST_ELEMENTS);
    rf_kernel_bench filler = {0};
    RF_TRY(rf_memory_require(memory, s->elements * ELEMENT_BYTES * BUFFERS, "the sweep",
                             (rf_pos){0}, err));
    for (int i = 0; i < BUFFERS; i++)
        RF_TRY(rf_kernel_bench_zeros(s->gpu, s->elements * ELEMENT_BYTES, &s->buffers[i], err));
    rf_cuda_tune(s->gpu->device, &s->best);
    RF_TRY(rf_kernel_bench_plan(&filler, NORMAL, input_of(s, ZEROS), RF_F32, s->elements, err));
    RF_TRY(rf_kernel_bench_load(&filler, s->gpu, s->buffers[NORMALS], err));
    time_launch(s, &filler, &(double){0}, err);
done:
    rf_kernel_bench_close(&filler);
    return err->status;
}

static rf_status find_gpu(const rf_request *request, rf_error *err) {
    if (request->ranks->count > 1)
        return rf_fail(err, RF_ERR_JOB, "riffle tune times one GPU, so start it as one process");
    rf_gpu_view visible = {0};
    rf_error lack = {0};
    if (rf_cuda_list(&visible.gpus, &lack) == RF_OK &&
        rf_devices_check_gpus(&visible, &lack) == RF_OK)
        return RF_OK;
    return rf_fail(err, RF_ERR_DEVICE, "there is no GPU to tune: %s. The CPU needs no tuning",
                   lack.text);
}

rf_status rf_autotune_run(const rf_request *request, rf_autotune *out, rf_error *err) {
    const rf_observer *observer = &request->observer;
    rf_machine machine = {0};
    rf_options options = request->options;
    options.device = RF_DEVICE_CUDA;
    search s = {request, &machine.gpu.processor, .best = rf_cuda_default_tuning};
    rf_tuning_turn_all(&s.best, &options.knobs);
    RF_TRY(find_gpu(request, err));
    RF_TRY(rf_runtime_resolve(request->runtime, &options, err));
    rf_runtime_release_devices(request->runtime); /* others must not meet the trials' tunings */
    RF_TRY(rf_machine_open(&machine, request->runtime, &options, observer, err));
    s.pool = machine.pool;
    observer->notice(observer->context, "compiling and timing kernels, which takes a while");
    RF_TRY(make_data(&s, &machine.gpu, err));
    *out = (rf_autotune){.elements = s.elements};
    snprintf(out->model, sizeof out->model, "%s", s.gpu->name);
    for (int i = 0; i < RF_AUTOTUNE_CONTESTS; i++) {
        rf_contest *contest = &out->contests[i];
        contest->family = (rf_tuned)RF_MIN(i, RF_TUNED_DRAW);
        list_candidates(&s, i < RF_TUNED_COUNT ? tile_axes : drawing_axes, contest);
        RF_TRY(hold(&s, contest, err));
    }
    rf_tuning_remember(out->model, &s.best, out->path, err);
done:
    for (int i = 0; i < BUFFERS; i++)
        rf_kernel_bench_release(s.gpu, s.buffers[i], s.elements * ELEMENT_BYTES);
    rf_machine_close(&machine);
    rf_runtime_release_devices(request->runtime);
    return err->status;
}
