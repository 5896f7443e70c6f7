/* src/base/interrupt.h: whether a context has been asked to stop, for long loops to look at.
 * From any thread. runner/comm/stop.h says how the ranks then stop together. */
#ifndef RF_BASE_INTERRUPT_H
#define RF_BASE_INTERRUPT_H
#include "base/arena.h"

enum { RF_NO_SIGNAL = 1 << 10 }; /* stands for the signal where a call has cancelled */

/* Start as {0}. */
typedef struct {
    _Atomic unsigned state; /* the signal or 0, and above it how often it has been cleared */
    _Atomic int manner;     /* an rf_stop_manner */
} rf_interrupt_flag;

/* The first signal stands until the flag is cleared. A signal handler may call this one. */
void rf_interrupt_set(rf_interrupt_flag *flag, int signal);
void rf_interrupt_clear(rf_interrupt_flag *flag);
/* Takes the signal of another rank's flag, unless this one has been cleared since that `state`. */
void rf_interrupt_adopt(rf_interrupt_flag *flag, unsigned state);

/* The rest use the flag of the calling thread's group (thread.h). */
void rf_interrupt(int signal);
int rf_interrupt_signal(void); /* or 0 */
/* Once a stop is asked for, these fail with RF_ERR_STOPPED. */
rf_status rf_interrupt_check(rf_error *err);
void rf_interrupt_raise(rf_arena *arena);
#endif
