#include "base/interrupt.h"

#include "base/thread.h"

#include <stdatomic.h>

void rf_interrupt_set(rf_interrupt_flag *flag, int signal) {
    atomic_compare_exchange_strong(&flag->signal, &(int){0}, signal);
}

void rf_interrupt_clear(rf_interrupt_flag *flag) {
    flag->signal = 0;
    flag->clears++;
}

void rf_interrupt(int signal) { rf_interrupt_set(&rf_own_group->interrupt, signal); }

int rf_interrupt_signal(void) { return rf_own_group->interrupt.signal; }

rf_status rf_interrupt_check(rf_error *err) {
    return rf_interrupt_signal() ? rf_fail(err, RF_ERR_STOPPED, "stopped") : err->status;
}

void rf_interrupt_raise(rf_arena *arena) {
    if (rf_interrupt_signal()) rf_raise(arena, RF_ERR_STOPPED, (rf_pos){0}, "stopped");
}
