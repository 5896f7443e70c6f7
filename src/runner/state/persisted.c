#include "runner/state/persisted.h"

void rf_persisted_begin(rf_persisted *persisted, rf_machine *machine) {
    rf_store_open(&persisted->store, rf_memory_is_host(machine->main) ? NULL : &machine->gpu,
                  &machine->host, machine->options.scratch);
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

void rf_persisted_close(rf_persisted *persisted) {
    if (persisted->totals) {
        persisted->totals->host -= persisted->host.used;
        persisted->totals->gpu -= persisted->gpu.used;
    }
    rf_store_drop(&persisted->store, &persisted->rows);
    rf_store_close(&persisted->store);
}
