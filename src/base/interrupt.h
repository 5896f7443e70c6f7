/* src/base/interrupt.h: whether this process has been asked to stop, for long loops to look at.
 * From any thread. runner/comm/signals.h says who asks, and how the ranks then stop together. */
#ifndef RF_BASE_INTERRUPT_H
#define RF_BASE_INTERRUPT_H
#include "base/arena.h"

/* The first signal stands. */
void rf_interrupt(int signal);
int rf_interrupt_signal(void); /* or 0 */

/* Once a stop is asked for, these fail with RF_ERR_STOPPED. */
rf_status rf_interrupt_check(rf_error *err);
void rf_interrupt_raise(rf_arena *arena);
#endif
