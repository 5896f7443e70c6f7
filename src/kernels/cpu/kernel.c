/* Runs a fused kernel: each worker takes chunks of the batch, and goes through them tile by tile.
 */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/executable.h"
#include "kernels/cpu/filter_rows.h"
#include "kernels/cpu/prefetch.h"
#include "kernels/cpu/repeats.h"
#include "kernels/math/fault.h"

#include <stdalign.h>

enum { LONG_RUN = 64, REMEMBERED = 8 };
/* A filter that keeps fewer rows than this leaves most lines of its other inputs unread. */
enum { PREFETCHES_ONE_IN = 16 };

typedef struct {
    rf_executable *exe;
    const rf_launch *launch;
    const rf_step *step;
    const rf_cpu_kernel *kernel;
    int64_t elements;
    /* A compaction packs each chunk where that chunk starts, and then closes the gaps. */
    int64_t *kept_before; /* by chunk */
    char *packed[RF_MOST_EMITS];
    rf_prefetcher prefetcher; /* as each worker's starts */
    int varying_instructions;
} running;

/* One worker's place in a chunk. */
typedef struct {
    const running *run;
    int worker;
    const void **values;
    int64_t first, row; /* of the tile */
    int n;
    bool thinned; /* its n rows are those listed in `offsets` */
    int64_t kept;
    int64_t last_answers[REMEMBERED]; /* of the repeats, by instruction */
    rf_prefetcher prefetcher;
    alignas(64) uint64_t row_lanes[RF_MOST_EMITS][RF_ROW_LANES];
    int32_t offsets[RF_TILE + RF_SPARE_PLACES];
} tile;

static const int32_t *offsets_of(tile *t, const rf_access *access, const int32_t *known) {
    if (t->thinned) return t->offsets;
    if (known) return known;
    rf_cpu_offsets(t->run->step, access, t->first, t->n, t->offsets);
    return t->offsets;
}

static char *element_of(const tile *t, int column, int64_t index) {
    rf_dtype dtype = t->run->exe->program->columns.at[column].dtype;
    return (char *)t->run->launch->columns[column] + index * rf_dtype_size(dtype);
}

/* Along a long last axis, elements lie evenly spaced, and need no offsets. */
static const void *load_runs(const tile *t, const rf_access *access, const char *row, int size,
                             char *out) {
    const rf_step *step = t->run->step;
    int64_t length = step->kernel.dim[step->kernel.ndim - 1];
    int64_t stride = access->stride[step->kernel.ndim - 1];
    for (int done = 0, count; done < t->n; done += count) {
        int64_t first = t->first + done;
        int32_t offset;
        rf_cpu_offsets(step, access, first, 1, &offset);
        const char *from =
            row + ((first / step->width - t->row) * access->stride[0] + offset) * (1 << size);
        count = (int)RF_MIN(t->n - done, length - first % length);
        if (stride == 1 && count == t->n) return from;
        t->run->exe->loops->take_every[size](out + (done << size), from, stride, count);
    }
    return out;
}

static const void *load(tile *t, const rf_instruction *instruction, const char *array,
                        const int32_t *known, void *out) {
    const rf_tile_loops *loops = t->run->exe->loops;
    const rf_kernel *source = &t->run->step->kernel;
    const rf_access *access = &instruction->access;
    int size = rf_size_class(instruction->dtype);
    if (!t->thinned && rf_access_is_dense(source, access)) return array + (t->first << size);
    const char *row = array + (t->row * access->stride[0] << size);
    if (t->thinned)
        loops->gather_every[size](out, row + (access->base << size), access->stride[0], t->offsets,
                                  t->n);
    else if (t->run->step->width == 1)
        loops->take_every[size](out, row + (access->base << size), access->stride[0], t->n);
    else if (source->dim[source->ndim - 1] >= LONG_RUN)
        return load_runs(t, access, row, size, out);
    else
        loops->gather[size](out, row, offsets_of(t, access, known), t->n);
    return out;
}

static void check(const tile *t, const rf_instruction *instruction) {
    const rf_executable *exe = t->run->exe;
    const char *ok = t->values[instruction->args[1]], *failed = memchr(ok, 0, (size_t)t->n);
    if (!failed) return;
    rf_dtype dtype = t->run->step->kernel.instructions.at[instruction->args[2]].dtype;
    rf_scalar detail = rf_scalar_at(dtype, t->values[instruction->args[2]], failed - ok);
    rf_fault_note(exe->bindings.faults + (int64_t)instruction->slot * RF_FAULT_WORDS,
                  (uint32_t)(t->first + (failed - ok)), detail.bits);
}

static void repeat(tile *t, int index, int ends, void *out) {
    const rf_repeat_loops *loops = RF_ISA_PICK(rf_repeat_loops_for);
    const rf_instruction *all = t->run->step->kernel.instructions.at, *instruction = &all[index];
    const rf_span *tables = t->run->exe->bindings.tables;
    int size = rf_size_class(instruction->dtype);
    int64_t *last = &t->last_answers[index % REMEMBERED];
    rf_consecutive r = {tables[ends], t->run->launch->first_row + t->row, *last, t->n,
                        RF_REGISTER_BYTES >> size};
    if (instruction->code == RF_DO_SEARCH)
        *last = loops->search(out, r);
    else if (instruction->code == RF_DO_OP)
        *last = loops->match(out, tables[all[instruction->args[0]].slot], r);
    else
        *last = loops->look_up[size](out, tables[instruction->slot], r);
}

static const void *execute(tile *t, int index) {
    const rf_executable *exe = t->run->exe;
    const rf_instruction *instruction = &t->run->step->kernel.instructions.at[index];
    const rf_cpu_instruction *made = &t->run->kernel->instructions[index];
    void *out = exe->workers[t->worker].area + (int64_t)made->reg * RF_REGISTER_BYTES;
    if (!t->thinned && (made->is_implied || made->ends >= 0)) {
        if (!made->is_implied) repeat(t, index, made->ends, out);
        return out;
    }
    const void *args[3] = {0};
    for (int i = 0; i < instruction->arg_count; i++) args[i] = t->values[instruction->args[i]];
    int size = rf_size_class(instruction->dtype), slot = instruction->slot;
    const rf_span *tables = exe->bindings.tables;

    switch (instruction->code) {
    case RF_DO_OP: made->loop(out, args[0], args[1], args[2], t->n); break;
    case RF_DO_LOAD: return load(t, instruction, t->run->launch->columns[slot], made->offsets, out);
    case RF_DO_ENTRY: return load(t, instruction, tables[slot].data, made->offsets, out);
    case RF_DO_SCALAR: exe->loops->fill[size](out, exe->bindings.scalars[slot], t->n); break;
    case RF_DO_INDEX:
        exe->loops->offset_by(out, slot ? t->run->launch->first_row + t->row : 0,
                              offsets_of(t, &instruction->access, made->offsets), t->n);
        break;
    case RF_DO_LOOKUP:
        exe->loops->lookup[size](out, tables[slot].data, tables[slot].count, args[0], t->n);
        break;
    case RF_DO_SEARCH:
        if (t->run->kernel->instructions[instruction->args[1]].invariant) args[1] = NULL;
        exe->loops->search[instruction->op_type](out, tables[slot].data, tables[slot].count,
                                                 args[0], args[1], t->n);
        break;
    case RF_DO_CHECK: check(t, instruction); return args[0];
    }
    return out;
}

static void evaluate(tile *t, int from, int to, bool invariants) {
    for (int i = from; i < to; i++) {
        if (t->run->kernel->instructions[i].invariant != invariants) continue;
        rf_prefetch_share(&t->prefetcher);
        t->values[i] = execute(t, i);
    }
}

static void store(tile *t, const rf_emit *emit, const int32_t *known) {
    rf_dtype dtype = t->run->exe->program->columns.at[emit->slot].dtype;
    if (rf_access_is_dense(&t->run->step->kernel, &emit->access))
        memcpy(element_of(t, emit->slot, t->first), t->values[emit->value],
               (size_t)t->n * (size_t)rf_dtype_size(dtype));
    else
        t->run->exe->loops->scatter[rf_size_class(dtype)](
            element_of(t, emit->slot, t->row * emit->access.stride[0]), t->values[emit->value],
            offsets_of(t, &emit->access, known), t->n);
}

static void reduce_rows(tile *t, const rf_emit *emit, uint64_t *lanes) {
    const rf_kernel *source = &t->run->step->kernel;
    rf_folding folding = {source->fold, emit->combine, source->instructions.at[emit->value].dtype,
                          lanes, t->run->launch->columns[emit->slot]};
    t->run->exe->loops->fold(&folding, t->values[emit->value], t->first, t->n);
}

/* The elements at ascending places. Stretches with no gap are copied whole. */
static void pack(const rf_tile_loops *loops, int size, char *packed, const char *values,
                 const int32_t *places, int count) {
    int done = 0;
    for (int at = 0, end; at + LONG_RUN <= count; at = RF_MAX(end, at + LONG_RUN)) {
        for (end = at; end + LONG_RUN <= count &&
                       places[end + LONG_RUN - 1] - places[at] == end + LONG_RUN - 1 - at;)
            end += LONG_RUN;
        if (end == at) continue;
        loops->gather[size](packed + (done << size), values, places + done, at - done);
        memcpy(packed + (at << size), values + (places[at] << size), (size_t)(end - at) << size);
        done = end;
    }
    loops->gather[size](packed + (done << size), values, places + done, count - done);
}

/* Where few rows are kept, picking out their operands costs less than computing the others. */
static void compact(tile *t, int64_t chunk_first) {
    const rf_kernel *source = &t->run->step->kernel;
    const rf_tile_loops *loops = t->run->exe->loops;
    bool defers = t->run->kernel->defers;
    int all = t->n, deferred = defers ? source->mask + 1 : source->instructions.count;
    evaluate(t, 0, deferred, false);
    const uint8_t *mask = t->values[source->mask];
    bool is_uniform = !memcmp(mask, mask + 1, (size_t)all - 1);
    int count = is_uniform ? all * mask[0] : loops->true_places(t->offsets, mask, all);
    if (!count) return;
    t->thinned = defers && 2 * count < all;
    if (t->thinned) t->n = count;
    evaluate(t, deferred, source->instructions.count, false);
    for (int i = 0; i < source->emits.count; i++) {
        int value = source->emits.at[i].value,
            size = rf_size_class(source->instructions.at[value].dtype);
        char *packed = t->run->packed[i] + ((chunk_first + t->kept) << size);
        if (count == all || (t->thinned && value >= deferred))
            memcpy(packed, t->values[value], (size_t)count << size);
        else
            pack(loops, size, packed, t->values[value], t->offsets, count);
    }
    t->kept += count;
    t->thinned = false;
    t->n = all;
}

static void emit_all(tile *t) {
    const rf_kernel *source = &t->run->step->kernel;
    evaluate(t, 0, source->instructions.count, false);
    for (int i = 0; i < source->emits.count; i++) {
        const rf_emit *emit = &source->emits.at[i];
        if (emit->kind == RF_EMIT_STORE) store(t, emit, t->run->kernel->emit_offsets[i]);
        if (emit->kind == RF_EMIT_ROW_REDUCE) reduce_rows(t, emit, t->row_lanes[i]);
        if (emit->kind == RF_EMIT_ACCUMULATE)
            rf_cpu_accumulate(t->run->exe, t->worker, emit->slot, t->first, t->values[emit->value],
                              emit->key < 0 ? NULL : t->values[emit->key], t->n);
    }
}

static void plan_prefetch(tile *t, int64_t start, int64_t end) {
    const running *run = t->run;
    int64_t next = t->first + t->n, width = run->step->width;
    bool is_sparse = run->kernel->defers && t->kept * PREFETCHES_ONE_IN < t->first - start;
    if (is_sparse) t->prefetcher.count = 0;
    rf_prefetch_plan(&t->prefetcher, next / width, RF_MIN(t->n, end - next) / width,
                     run->varying_instructions);
}

static void run_tiles(tile *t, int64_t start, int64_t end) {
    const running *run = t->run;
    int64_t width = run->step->width;
    for (t->first = start; t->first < end; t->first += t->n) {
        t->row = t->first / width;
        t->n = (int)RF_MIN(run->kernel->tile, end - t->first);
        if (!run->kernel->whole_rows) t->n = (int)RF_MIN(t->n, (t->row + 1) * width - t->first);
        if (t->prefetcher.count) plan_prefetch(t, start, end);
        if (run->step->kernel.mask >= 0)
            compact(t, start);
        else
            emit_all(t);
    }
}

static int64_t chunks_in_span(const rf_cpu_kernel *kernel) {
    return rf_ceil_div(kernel->span, kernel->chunk);
}

static void run_chunk(void *context, int64_t chunk, int worker) {
    const running *run = context;
    rf_cpu_worker *self = &run->exe->workers[worker];
    tile t;
    t.run = run;
    t.worker = worker;
    t.values = self->values;
    t.first = t.row = t.kept = 0;
    t.n = run->kernel->tile;
    t.thinned = false;
    memset(t.last_answers, 0, sizeof t.last_answers);
    t.prefetcher = run->prefetcher;
    if (self->prepared_step != run->launch->step)
        evaluate(&t, 0, run->step->kernel.instructions.count, true);
    self->prepared_step = run->launch->step;

    const rf_cpu_kernel *kernel = run->kernel;
    int64_t span = chunk / chunks_in_span(kernel) * kernel->span;
    int64_t from = chunk % chunks_in_span(kernel) * kernel->chunk;
    int64_t to = RF_MIN(from + kernel->chunk, kernel->span);
    do run_tiles(&t, span + from, RF_MIN(span + to, run->elements));
    while (kernel->by_columns && (span += kernel->span) < run->elements);
    if (run->kept_before) run->kept_before[chunk + 1] = t.kept;
}

enum { CHUNKS_MOVED_TOGETHER = 8 };

static void close_gaps(void *context, int64_t group, int worker) {
    (void)worker;
    const running *run = context;
    const rf_kernel *source = &run->step->kernel;
    int64_t chunks = rf_ceil_div(run->elements, run->kernel->chunk),
            first = group * CHUNKS_MOVED_TOGETHER;
    for (int64_t chunk = first; chunk < RF_MIN(first + CHUNKS_MOVED_TOGETHER, chunks); chunk++)
        for (int i = 0; i < source->emits.count; i++) {
            int column = source->emits.at[i].slot;
            int64_t size = rf_dtype_size(run->exe->program->columns.at[column].dtype);
            memcpy((char *)run->launch->columns[column] + run->kept_before[chunk] * size,
                   run->packed[i] + chunk * run->kernel->chunk * size,
                   (size_t)((run->kept_before[chunk + 1] - run->kept_before[chunk]) * size));
        }
}

/* Where emit number `index` is packed in the common workspace; after the last, where it ends. */
static int64_t packed_at(const rf_step *step, const rf_cpu_kernel *kernel,
                         const rf_program *program, int64_t rows, int index) {
    int64_t elements = rows * step->width, at = (rf_ceil_div(elements, kernel->chunk) + 1) * 8;
    for (int i = 0; i < index; i++)
        at += rf_round_up(
            elements * rf_dtype_size(program->columns.at[step->kernel.emits.at[i].slot].dtype), 8);
    return at;
}

int64_t rf_cpu_compaction_bytes(const rf_step *step, const rf_cpu_kernel *kernel,
                                const rf_program *program, int64_t rows) {
    return packed_at(step, kernel, program, rows, step->kernel.emits.count);
}

static void choose_prefetched(running *run) {
    const rf_kernel *kernel = &run->step->kernel;
    if (!run->exe->bindings.reads_in_place || run->step->space || !run->kernel->whole_rows) return;
    for (int i = 0; i < kernel->instructions.count; i++) {
        const rf_instruction *load = &kernel->instructions.at[i];
        run->varying_instructions += !run->kernel->instructions[i].invariant;
        if (load->code == RF_DO_LOAD && run->exe->program->columns.at[load->slot].crosses_edge)
            rf_prefetch_add(&run->prefetcher, run->launch->columns[load->slot],
                            load->access.stride[0] * rf_dtype_size(load->dtype));
    }
}

void rf_cpu_run_kernel(rf_executable *exe, const rf_launch *launch, int64_t *kept) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    if (rf_cpu_only_filters_rows(step)) {
        *kept = rf_cpu_filter_rows(exe, launch);
        return;
    }
    running run = {exe, launch, step, &exe->kernels[launch->step],
                   .elements = launch->rows * step->width};
    choose_prefetched(&run);
    int64_t spans = rf_ceil_div(run.elements, run.kernel->span);
    int64_t chunks = (run.kernel->by_columns ? spans > 0 : spans) * chunks_in_span(run.kernel);
    if (step->kernel.mask < 0) {
        rf_pool_for(exe->pool, chunks, run_chunk, &run);
        return;
    }
    run.kept_before = (int64_t *)exe->common;
    for (int i = 0; i < step->kernel.emits.count; i++)
        run.packed[i] = exe->common + packed_at(step, run.kernel, exe->program, launch->rows, i);
    rf_pool_for(exe->pool, chunks, run_chunk, &run);
    run.kept_before[0] = 0;
    for (int64_t chunk = 0; chunk < chunks; chunk++)
        run.kept_before[chunk + 1] += run.kept_before[chunk];
    rf_pool_for(exe->pool, rf_ceil_div(chunks, CHUNKS_MOVED_TOGETHER), close_gaps, &run);
    if (step->kernel.defines >= 0) *kept = run.kept_before[chunks];
}
