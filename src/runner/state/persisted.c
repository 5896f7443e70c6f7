#include "runner/state/persisted.h"

#include <stdlib.h>

enum { REFILLED_SEGMENT_BYTES = 4 << 20 };

void rf_persisted_begin(rf_persisted *persisted, rf_machine *machine) {
    rf_store_open(&persisted->store, rf_memory_is_host(machine->main) ? NULL : &machine->gpu,
                  &machine->host, machine->options.scratch, machine->options.threads);
}

/* The machine's budgets stay charged until it closes, and later machines read the totals. */
void rf_persisted_end(rf_persisted *persisted, const rf_machine *machine) {
    persisted->host.processor.backend = machine->host.processor.backend;
    persisted->gpu.processor.backend = machine->gpu.processor.backend;
    rf_stored_hand_over(&persisted->rows, &persisted->gpu, &persisted->host);
    if (persisted->gpu.used) persisted->gpu_number = 1 + machine->devices->seat.ordinal;
    persisted->totals = machine->persisted;
    persisted->totals->host += persisted->host.used;
    persisted->totals->gpu += persisted->gpu.used;
}

rf_status rf_persisted_refill(rf_persisted *persisted, const rf_ranks *ranks, int64_t rows,
                              int64_t row_bytes, rf_segment_loader *load, void *context,
                              rf_error *err) {
    int64_t *counts = calloc((size_t)ranks->count, sizeof *counts);
    int64_t most = RF_MAX(rf_ceil_div(rows, ranks->count), 1);
    if (row_bytes) most = RF_MIN(most, rf_ceil_div(REFILLED_SEGMENT_BYTES, row_bytes));
    if (!counts) rf_fail_memory(err);
    persisted->rows.row_bytes = row_bytes;
    for (int64_t first = 0; first < rows; first += most) {
        int owner = (int)(first / most % ranks->count);
        int64_t count = RF_MIN(rows - first, most);
        rf_location place = {0};
        if (counts) {
            counts[owner] = count;
            rf_store_append(&persisted->store, &persisted->rows, counts, ranks->rank, ranks->count,
                            &place, err);
            counts[owner] = 0;
        }
        if (load(context, owner == ranks->rank, place, first * row_bytes, count * row_bytes, err))
            break;
    }
    free(counts);
    return err->status;
}

void rf_persisted_close(rf_persisted *persisted) {
    if (persisted->totals) {
        persisted->totals->host -= persisted->host.used;
        persisted->totals->gpu -= persisted->gpu.used;
    }
    rf_store_drop(&persisted->store, &persisted->rows);
    rf_store_close(&persisted->store);
}
