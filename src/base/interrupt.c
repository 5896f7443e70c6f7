#include "base/interrupt.h"

#include "base/thread.h"

#include <stdatomic.h>

enum { SIGNAL_MASK = 2 * RF_NO_SIGNAL - 1 };

void rf_interrupt_set(rf_interrupt_flag *flag, int signal) {
    unsigned state = flag->state;
    while (!(state & SIGNAL_MASK) &&
           !atomic_compare_exchange_weak(&flag->state, &state, state | (unsigned)signal)) {
    }
}

void rf_interrupt_clear(rf_interrupt_flag *flag) { flag->state = (flag->state | SIGNAL_MASK) + 1; }

void rf_interrupt_adopt(rf_interrupt_flag *flag, unsigned state) {
    atomic_compare_exchange_strong(&flag->state, &(unsigned){state & ~(unsigned)SIGNAL_MASK},
                                   state);
}

void rf_interrupt(int signal) { rf_interrupt_set(&rf_own_group->interrupt, signal); }

int rf_interrupt_signal(void) { return (int)(rf_own_group->interrupt.state & SIGNAL_MASK); }

rf_status rf_interrupt_check(rf_error *err) {
    return rf_interrupt_signal() ? rf_fail(err, RF_ERR_STOPPED, "stopped") : err->status;
}

void rf_interrupt_raise(rf_arena *arena) {
    if (rf_interrupt_signal()) rf_raise(arena, RF_ERR_STOPPED, (rf_pos){0}, "stopped");
}
