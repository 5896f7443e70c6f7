/* Reductions across rows. Terms go into each worker's lanes, and reach the cells when settled. */
#include "kernels/cpu/executable.h"

static rf_lanes lanes_of(const rf_executable *exe, int worker, int slot) {
    const rf_cpu_accumulator *placed = &exe->accumulators[slot];
    const rf_span *bound = &exe->bindings.accumulators[slot];
    char *area = exe->workers[worker].area;
    bool shared = placed->cells_at < 0;
    return (rf_lanes){.kind = exe->program->accumulators.at[slot].node->kind_of,
                      .words = (uint64_t *)(area + placed->lanes_at),
                      .stride = placed->lanes,
                      .cells = shared ? bound->data : (uint64_t *)(area + placed->cells_at),
                      .cell_count = bound->count,
                      .shared = shared};
}

void rf_cpu_accumulate(const rf_executable *exe, int worker, int slot, int64_t first,
                       const void *terms, const int64_t *keys, int n) {
    rf_lanes lanes = lanes_of(exe, worker, slot);
    uint64_t *words = lanes.words;
    if (keys) {
        exe->loops->add_by_key(&lanes, terms, keys, n);
    } else if (lanes.kind == RF_ACC_COUNT && lanes.cell_count == 1) {
        words[0] += (uint64_t)exe->loops->count_true(terms, n);
    } else {
        /* The lanes are a whole number of rows, so each keeps to one column. */
        int64_t term_size = lanes.kind == RF_ACC_COUNT ? 1 : 8;
        lanes.first = first % lanes.cell_count;
        for (int done = 0, count; done < n; done += count, lanes.first = 0) {
            count = (int)RF_MIN(n - done, lanes.stride - lanes.first);
            lanes.words = words + lanes.first;
            exe->loops->add_to_lanes(&lanes, (const char *)terms + done * term_size, count);
        }
    }
}

static void settle_worker(const rf_executable *exe, int worker, int slot) {
    rf_lanes lanes = lanes_of(exe, worker, slot);
    uint64_t *cells = exe->bindings.accumulators[slot].data;
    int words = rf_acc_words(lanes.kind);
    for (int64_t lane = 0; lane < lanes.stride; lane++) {
        rf_front front = {{0}};
        for (int w = 0; w < rf_front_words(lanes.kind); w++) {
            front.word[w] = lanes.words[w * lanes.stride + lane];
            lanes.words[w * lanes.stride + lane] = 0;
        }
        rf_front_empty(lanes.kind, &front, cells + lane % lanes.cell_count * words, false);
    }
    for (int64_t i = 0; !lanes.shared && i < lanes.cell_count * words; i++) {
        rf_word_merge(rf_acc_combine(lanes.kind), &cells[i], lanes.cells[i], false);
        lanes.cells[i] = 0;
    }
}

void rf_cpu_settle(rf_executable *exe) {
    for (int slot = 0; slot < exe->program->accumulators.count; slot++) {
        rf_accumulator kind = exe->program->accumulators.at[slot].node->kind_of;
        const rf_span *bound = &exe->bindings.accumulators[slot];
        for (int worker = 0; worker < rf_pool_threads(exe->pool); worker++)
            settle_worker(exe, worker, slot);
        for (int64_t cell = 0; cell < bound->count; cell++)
            rf_planes_carry((uint64_t *)bound->data + cell * rf_acc_words(kind) +
                                rf_acc_first_plane(kind),
                            rf_acc_planes(kind));
    }
}
