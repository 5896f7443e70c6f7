/* `riffle tune` and the kernel benchmarks run jobs on an array in memory. This runs such jobs on
 * the CPU. */
#include "check.h"
#include "kernels/cpu/cpu.h"
#include "runner/tools/kernel_bench.h"

enum { ROWS = 10000, BYTES = ROWS * sizeof(float) };

static rf_processor cpu;
static float *input, *output;
static rf_error err;

static bool run(rf_kernel_bench *bench, const char *job) {
    RF_TRY(
        rf_kernel_bench_plan(bench, job, (rf_rows_in_memory){.data = input}, RF_F32, ROWS, &err));
    RF_TRY(rf_kernel_bench_load(bench, &cpu, output, &err));
    for (int launch = 0; launch < 2; launch++) {
        RF_TRY(rf_kernel_bench_reset(bench, &err));
        RF_TRY(rf_kernel_bench_launch(bench, ROWS, &err));
    }
done:
    CHECK_THAT(err.status == RF_OK, "%s: %s", job, err.text);
    return err.status == RF_OK;
}

static void check_last_row(const char *job, int64_t rows, float last) {
    rf_kernel_bench bench;
    if (run(&bench, job)) {
        int64_t made = bench.pass.rows[bench.pass.program->sinks.at[0].space];
        CHECK_THAT(made == rows && output[rows - 1] == last, "%s: %ld rows", job, (long)made);
    }
    rf_kernel_bench_close(&bench);
}

static void check_histogram(void) {
    rf_kernel_bench bench;
    if (run(&bench, "print(counts=histogram(x, bins=4, range=(-1.5, 2.5))[0])"))
        for (int bin = 0; bin < 4; bin++)
            CHECK_THAT(bench.pass.bindings.accumulators[0].words[bin] == ROWS / 4, "bin %d", bin);
    rf_kernel_bench_close(&bench);
}

int main(void) {
    rf_pool *pool = NULL;
    RF_TRY(rf_pool_open(2, &pool, &err));
    RF_TRY(rf_cpu_open(pool, &cpu, &err));
    RF_TRY(rf_kernel_bench_zeros(&cpu, BYTES, (void **)&input, &err));
    RF_TRY(rf_kernel_bench_zeros(&cpu, BYTES, (void **)&output, &err));
    for (int i = 0; i < ROWS; i++) input[i] = (float)(i % 4 - 1);
    check_last_row("create('o')['y'] = x * 3 + 1", ROWS, 7);
    check_last_row("create('o')['y'] = x[x > 0]", ROWS / 2, 2);
    check_last_row("create('o')['y'] = cumsum(x)", ROWS, ROWS / 2.0F);
    check_last_row("create('o')['y'] = default_rng(1).random(len(x), dtype='f4') * 0", ROWS, 0);
    check_histogram();
done:
    CHECK_THAT(err.status == RF_OK, "%s", err.text);
    rf_kernel_bench_release(&cpu, input, BYTES);
    rf_kernel_bench_release(&cpu, output, BYTES);
    if (cpu.backend) cpu.backend->close(cpu.device);
    rf_pool_close(pool);
    return verdict();
}
