/* src/base/thread.h: Riffle's own threads, and what those of one context share.
 * They leave signals to the program's threads, so none of their system calls is interrupted, and a
 * closed pipe or a limit on file size is only a failed write. They use the C locale. */
#ifndef RF_BASE_THREAD_H
#define RF_BASE_THREAD_H
#include "base/interrupt.h"
#include "base/timeline.h"

#include <pthread.h>

/* Start as RF_NEW_THREAD_GROUP. It must outlive its threads. */
typedef struct {
    rf_interrupt_flag interrupt;
    rf_timeline timeline;
    struct rf_caller *caller; /* the program's thread that waits for them, if there can be one */
} rf_thread_group;
#define RF_NEW_THREAD_GROUP                                                                        \
    { .timeline.lock = PTHREAD_MUTEX_INITIALIZER }

/* The calling thread's. The threads that Riffle did not start share one that nothing interrupts. */
extern _Thread_local rf_thread_group *rf_own_group;

/* As pthread_create: returns errno, or 0. `stack_bytes` is 0 for the usual size. A thread that
 * may outlive every context is given no group. */
int rf_thread_start(pthread_t *thread, rf_thread_group *group, size_t stack_bytes,
                    void *(*body)(void *), void *argument);

/* As rf_arena_guard, for one of the program's threads: the body runs in the C locale. */
rf_status rf_guard_in_c_locale(rf_arena *arena, void (*body)(void *), void *context, rf_error *err);
#endif
