/* Chooses tiles, assigns registers, and divides the workspace. */
#include "kernels/cpu/executable.h"
#include "kernels/cpu/products.h"
#include "kernels/scan_layout.h"

enum {
    TILES_IN_A_CHUNK = 4,
    SINGLE_CELL_LANES = 128,
    /* Past this, a row's lanes would not stay in a worker's cache. */
    MOST_PRIVATE_LANES = 16 << 10,
    MOST_TILES_IN_A_COLUMN_CHUNK = 4,
    CACHE_LINE = 64,
};

static void count_from(int32_t *out, int32_t start, int32_t stride, int n) {
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    int i = 0;
    four next = (four){0, 1, 2, 3} * (uint32_t)stride + (uint32_t)start;
    for (; i + 4 <= n; i += 4, next += 4 * (uint32_t)stride) *(four *)(out + i) = next;
    for (; i < n; i++) out[i] = start + i * stride;
}

void rf_cpu_offsets(const rf_step *step, const rf_access *access, int64_t first, int n,
                    int32_t *offsets) {
    const rf_kernel *kernel = &step->kernel;
    int64_t index[RF_MAX_DIMS] = {0}, offset = access->base, rest = first % step->width;
    for (int axis = kernel->ndim - 1; axis > 0; axis--) {
        index[axis] = rest % kernel->dim[axis];
        rest /= kernel->dim[axis];
        offset += index[axis] * access->stride[axis];
    }
    int last = kernel->ndim - 1;
    for (int done = 0; done < n;) {
        int count = last ? (int)RF_MIN(n - done, kernel->dim[last] - index[last]) : n;
        int32_t start = (int32_t)offset, stride = (int32_t)access->stride[last];
        count_from(offsets + done, start, stride, count);
        done += count;
        index[last] += count;
        offset += count * access->stride[last];
        for (int axis = last; axis > 0 && index[axis] == kernel->dim[axis]; axis--) {
            offset += access->stride[axis - 1] - index[axis] * access->stride[axis];
            index[axis] = 0;
            index[axis - 1]++;
        }
    }
}

static const int32_t *tile_offsets(rf_executable *exe, const rf_step *step,
                                   const rf_cpu_kernel *kernel, const rf_access *access) {
    if (!kernel->whole_rows || !exe->bindings.workspace) return NULL;
    int64_t most = rf_step_most_rows(exe->program, step, exe->bindings.capacity) * step->width;
    int n = (int)RF_MIN(kernel->tile, most);
    int32_t *offsets = RF_NEW(&exe->arena, int32_t, kernel->tile);
    rf_cpu_offsets(step, access, 0, n, offsets);
    return offsets;
}

static bool is_invariant(const rf_cpu_kernel *kernel, const rf_instruction *instruction) {
    if (instruction->code == RF_DO_LOAD || instruction->code == RF_DO_CHECK) return false;
    if (instruction->code == RF_DO_ENTRY) return kernel->whole_rows;
    if (instruction->code == RF_DO_INDEX) return kernel->whole_rows && !instruction->slot;
    for (int i = 0; i < instruction->arg_count; i++)
        if (!kernel->instructions[instruction->args[i]].invariant) return false;
    return true;
}

/* The last instruction that reads each one, or the count of them if an emit does. A check passes
 * its operand on, so that lasts to the end too. */
static int *find_last_uses(rf_arena *arena, const rf_kernel *source) {
    int count = source->instructions.count, *last_use = RF_NEW(arena, int, count);
    for (int i = 0; i < count; i++) {
        const rf_instruction *instruction = &source->instructions.at[i];
        for (int a = 0; a < instruction->arg_count; a++) {
            int *last = &last_use[instruction->args[a]];
            *last = RF_MAX(*last, instruction->code == RF_DO_CHECK && !a ? count : i);
        }
    }
    for (int i = 0; i < source->emits.count; i++) {
        last_use[source->emits.at[i].value] = count;
        if (source->emits.at[i].key >= 0) last_use[source->emits.at[i].key] = count;
    }
    if (source->mask >= 0) last_use[source->mask] = count;
    return last_use;
}

/* Reusing registers keeps a tile's working set in the first-level cache. Returns their count. */
static int assign_registers(rf_arena *arena, const rf_kernel *source, rf_cpu_kernel *kernel) {
    int *last_use = find_last_uses(arena, source),
        *spare = RF_NEW(arena, int, source->instructions.count);
    int registers = 0, spare_count = 0;
    for (int i = 0; i < source->instructions.count; i++) {
        const rf_instruction *instruction = &source->instructions.at[i];
        rf_cpu_instruction *made = &kernel->instructions[i];
        made->invariant = is_invariant(kernel, instruction);
        made->reg = spare_count && !made->invariant ? spare[--spare_count] : registers++;
        for (int a = 0; a < instruction->arg_count; a++) {
            int arg = instruction->args[a];
            if (last_use[arg] != i || kernel->instructions[arg].invariant) continue;
            spare[spare_count++] = kernel->instructions[arg].reg;
            last_use[arg] = -1;
        }
    }
    return registers;
}

/* So it is if nothing after the mask needs what came before it, or must see every row. */
static bool can_defer(const rf_step *step, const rf_cpu_kernel *kernel) {
    const rf_kernel *source = &step->kernel;
    if (source->mask < 0 || step->width != 1) return false;
    for (int i = source->mask + 1; i < source->instructions.count; i++) {
        const rf_instruction *instruction = &source->instructions.at[i];
        if (instruction->code == RF_DO_CHECK) return false;
        for (int a = 0; a < instruction->arg_count; a++)
            if (instruction->args[a] <= source->mask &&
                !kernel->instructions[instruction->args[a]].invariant)
                return false;
    }
    return true;
}

static bool is_row_number(const rf_step *step, int index) {
    const rf_instruction *x = &step->kernel.instructions.at[index];
    return step->width == 1 && x->code == RF_DO_INDEX && x->slot &&
           rf_access_is_dense(&step->kernel, &x->access);
}

static int ends_of(const rf_step *step, const rf_cpu_kernel *kernel, int index) {
    const rf_instruction *all = step->kernel.instructions.at, *own = &all[index];
    const int *args = own->args;
    bool matches = own->code == RF_DO_OP && own->op == RF_OP_EQ &&
                   all[args[0]].code == RF_DO_LOOKUP && is_row_number(step, args[1]);
    if (matches || (own->code == RF_DO_LOOKUP && all[args[0]].code == RF_DO_SEARCH))
        return kernel->instructions[args[0]].ends;
    bool searches = own->code == RF_DO_SEARCH && is_row_number(step, args[0]) &&
                    kernel->instructions[args[1]].invariant;
    return searches ? own->slot : -1;
}

static void find_repeats(const rf_step *step, rf_cpu_kernel *kernel) {
    const rf_kernel *source = &step->kernel;
    rf_cpu_instruction *made = kernel->instructions;
    for (int i = 0; i < source->instructions.count; i++) {
        made[i].ends = ends_of(step, kernel, i);
        made[i].is_implied = i != source->mask && (made[i].ends >= 0 || is_row_number(step, i));
    }
    for (int i = 0; i < source->instructions.count; i++)
        for (int a = 0; made[i].ends < 0 && a < source->instructions.at[i].arg_count; a++)
            made[source->instructions.at[i].args[a]].is_implied = false;
    for (int i = 0; i < source->emits.count; i++) {
        made[source->emits.at[i].value].is_implied = false;
        if (source->emits.at[i].key >= 0) made[source->emits.at[i].key].is_implied = false;
    }
}

static bool sums_wide_columns(const rf_program *program, const rf_step *step) {
    for (int i = 0; step->width > MOST_PRIVATE_LANES && i < step->kernel.emits.count; i++) {
        const rf_emit *emit = &step->kernel.emits.at[i];
        if (emit->kind == RF_EMIT_ACCUMULATE &&
            program->accumulators.at[emit->slot].node->cell_rule == RF_CELL_COLUMN)
            return true;
    }
    return false;
}

static void choose_chunks(const rf_executable *exe, const rf_step *step, rf_cpu_kernel *kernel) {
    const rf_fold *fold = &step->kernel.fold;
    kernel->whole_rows = step->width <= RF_TILE;
    kernel->tile = kernel->whole_rows ? (int)(RF_TILE / step->width * step->width) : RF_TILE;
    kernel->span = kernel->chunk = (int64_t)TILES_IN_A_CHUNK * kernel->tile;
    kernel->by_columns = sums_wide_columns(exe->program, step);
    if (kernel->by_columns) {
        int64_t tiles = step->width / RF_TILE / 4 / rf_pool_threads(exe->pool);
        kernel->chunk = RF_MIN(RF_MAX(tiles, 1), MOST_TILES_IN_A_COLUMN_CHUNK) * RF_TILE;
        kernel->span = step->width;
    } else if (rf_kernel_reduces_rows(&step->kernel)) {
        int64_t line = fold->extent * fold->beside;
        kernel->chunk =
            rf_round_up(kernel->chunk, line <= kernel->chunk ? line : fold->part * fold->beside);
        kernel->span = line <= kernel->span ? kernel->chunk : line;
    }
}

static int prepare_kernel(rf_executable *exe, const rf_step *step, rf_cpu_kernel *kernel) {
    const rf_kernel *source = &step->kernel;
    choose_chunks(exe, step, kernel);
    kernel->instructions = RF_NEW(&exe->arena, rf_cpu_instruction, source->instructions.count);
    for (int i = 0; i < source->instructions.count; i++) {
        const rf_instruction *instruction = &source->instructions.at[i];
        const rf_access *access = &instruction->access;
        if (instruction->code == RF_DO_OP)
            kernel->instructions[i].loop =
                rf_op_loop(instruction->op, instruction->op_type, instruction->dtype);
        if (instruction->code == RF_DO_INDEX || instruction->code == RF_DO_ENTRY ||
            (instruction->code == RF_DO_LOAD && step->width > 1 &&
             !rf_access_is_dense(source, access)))
            kernel->instructions[i].offsets = tile_offsets(exe, step, kernel, access);
    }
    kernel->emit_offsets = RF_NEW(&exe->arena, const int32_t *, source->emits.count);
    for (int i = 0; i < source->emits.count; i++) {
        const rf_emit *emit = &source->emits.at[i];
        if (emit->kind == RF_EMIT_STORE && !rf_access_is_dense(source, &emit->access))
            kernel->emit_offsets[i] = tile_offsets(exe, step, kernel, &emit->access);
    }
    int registers = assign_registers(&exe->arena, source, kernel);
    kernel->defers = can_defer(step, kernel);
    find_repeats(step, kernel);
    return registers;
}

static int64_t reserve(int64_t *used, int64_t bytes) {
    int64_t at = *used;
    *used += rf_round_up(bytes, CACHE_LINE);
    return at;
}

/* Lanes that all workers share come first in the workspace. */
static void place_lanes(rf_executable *exe, const rf_step *step, const rf_emit *emit) {
    const rf_node *node = exe->program->accumulators.at[emit->slot].node;
    rf_cpu_accumulator *placed = &exe->accumulators[emit->slot];
    *placed = (rf_cpu_accumulator){.step = step, .cell_of_column = &emit->access, .columns = 1};
    if (node->cell_rule == RF_CELL_KEYED) return;
    if (node->cell_rule == RF_CELL_COLUMN) placed->columns = step->width;
    placed->lanes = rf_round_up(SINGLE_CELL_LANES, placed->columns);
    placed->shares_lanes = placed->columns > MOST_PRIVATE_LANES;
    placed->lanes_at = reserve(placed->shares_lanes ? &exe->shared_bytes : &exe->area_bytes,
                               placed->lanes * rf_register_sum_words(node->kind_of) * 8);
}

static void lay_out(void *context) {
    rf_executable *exe = context;
    const rf_program *program = exe->program;
    int registers = 0, instructions = 0;
    exe->kernels = RF_NEW(&exe->arena, rf_cpu_kernel, program->steps.count);
    for (int s = 0; s < program->steps.count; s++) {
        const rf_step *step = &program->steps.at[s];
        int64_t rows = rf_step_most_rows(program, step, exe->bindings.capacity), common = 0;
        if (step->kind == RF_STEP_SCAN) common = rf_cpu_scan_bytes(step, rows);
        if (step->kind == RF_STEP_PRODUCT)
            common = rf_multiplier_of(step)->bytes(step, rows, rf_pool_threads(exe->pool));
        if (step->kind == RF_STEP_KERNEL) {
            int needed = prepare_kernel(exe, step, &exe->kernels[s]);
            registers = RF_MAX(registers, needed);
            instructions = RF_MAX(instructions, step->kernel.instructions.count);
            if (step->kernel.mask >= 0)
                common = rf_cpu_compaction_bytes(step, &exe->kernels[s], program, rows);
        }
        exe->common_bytes = RF_MAX(exe->common_bytes, common);
    }

    reserve(&exe->area_bytes, (int64_t)registers * RF_REGISTER_BYTES);
    exe->accumulators = RF_NEW(&exe->arena, rf_cpu_accumulator, program->accumulators.count);
    for (int s = 0; s < program->steps.count; s++) {
        const rf_step *step = &program->steps.at[s];
        for (int i = 0; i < step->kernel.emits.count; i++)
            if (step->kernel.emits.at[i].kind == RF_EMIT_ACCUMULATE)
                place_lanes(exe, step, &step->kernel.emits.at[i]);
    }
    if (!exe->bindings.workspace) return;

    int threads = rf_pool_threads(exe->pool);
    char *areas = (char *)exe->bindings.workspace + exe->shared_bytes;
    exe->workers = RF_NEW(&exe->arena, rf_cpu_worker, threads);
    for (int w = 0; w < threads; w++)
        exe->workers[w] =
            (rf_cpu_worker){areas + w * exe->area_bytes,
                            RF_NEW(&exe->arena, const void *, instructions + CACHE_LINE), -1};
    exe->common = areas + threads * exe->area_bytes;
}

rf_status rf_cpu_lay_out(rf_executable *exe, rf_error *err) {
    return rf_arena_guard(&exe->arena, lay_out, exe, err);
}
