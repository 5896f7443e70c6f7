/* The mask is counted first, so each row is copied once, straight to its place. */
#include "kernels/cpu/filter_rows.h"

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/row_copy.h"

enum { CHUNK_BYTES = 64 << 10, MOST_CHUNKS = 1024 };

bool rf_cpu_only_filters_rows(const rf_step *step) {
    const rf_kernel *kernel = &step->kernel;
    if (kernel->mask < 0 || step->width == 1) return false;
    for (int i = 0; i < kernel->instructions.count; i++) {
        const rf_instruction *load = &kernel->instructions.at[i];
        if (load->code != RF_DO_LOAD) return false;
    }
    for (int i = 0; i < kernel->emits.count; i++)
        if (!rf_access_is_dense(kernel, &kernel->instructions.at[kernel->emits.at[i].value].access))
            return false;
    return true;
}

typedef struct {
    const rf_tile_loops *loops;
    const rf_step *step;
    const rf_launch *launch;
    const uint8_t *mask;
    int64_t chunk_rows, kept_before[MOST_CHUNKS + 1];
} filtering;

static int rows_in(const filtering *f, int64_t chunk) {
    return (int)RF_MIN(f->chunk_rows, f->launch->rows - chunk * f->chunk_rows);
}

static void copy_rows(char *restrict to, const char *restrict from, const int32_t *places,
                      int count, int64_t bytes) {
    for (int i = 0; i < count; i++) rf_copy_row(to + i * bytes, from + places[i] * bytes, bytes);
}

static void copy_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const filtering *f = context;
    const rf_kernel *kernel = &f->step->kernel;
    int32_t places[RF_TILE + RF_SPARE_PLACES];
    int64_t row = chunk * f->chunk_rows, end = row + rows_in(f, chunk);
    for (int64_t kept = f->kept_before[chunk]; row < end; row += RF_TILE) {
        int count = f->loops->true_places(places, f->mask + row, (int)RF_MIN(end - row, RF_TILE));
        for (int i = 0; i < kernel->emits.count; i++) {
            const rf_instruction *load = &kernel->instructions.at[kernel->emits.at[i].value];
            int64_t bytes = f->step->width * rf_dtype_size(load->dtype);
            copy_rows((char *)f->launch->columns[kernel->emits.at[i].slot] + kept * bytes,
                      (const char *)f->launch->columns[load->slot] + row * bytes, places, count,
                      bytes);
        }
        kept += count;
    }
}

int64_t rf_cpu_filter_rows(const rf_executable *exe, const rf_launch *launch) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    filtering f = {exe->loops, step, launch,
                   launch->columns[step->kernel.instructions.at[step->kernel.mask].slot],
                   .chunk_rows = RF_MAX(rf_ceil_div(CHUNK_BYTES, step->width),
                                        rf_ceil_div(launch->rows, MOST_CHUNKS))};
    int64_t chunks = rf_ceil_div(launch->rows, f.chunk_rows);
    for (int64_t chunk = 0; chunk < chunks; chunk++)
        f.kept_before[chunk + 1] =
            f.kept_before[chunk] +
            exe->loops->count_true(f.mask + chunk * f.chunk_rows, rows_in(&f, chunk));
    rf_pool_for(exe->pool, chunks, copy_chunk, &f);
    return f.kept_before[chunks];
}
