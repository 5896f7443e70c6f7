#include "base/interrupt.h"

#include <stdatomic.h>

static atomic_int first_signal;

void rf_interrupt(int signal) { atomic_compare_exchange_strong(&first_signal, &(int){0}, signal); }

int rf_interrupt_signal(void) { return first_signal; }

rf_status rf_interrupt_check(rf_error *err) {
    return first_signal ? rf_fail(err, RF_ERR_STOPPED, "stopped") : err->status;
}

void rf_interrupt_raise(rf_arena *arena) {
    if (first_signal) rf_raise(arena, RF_ERR_STOPPED, (rf_pos){0}, "stopped");
}
