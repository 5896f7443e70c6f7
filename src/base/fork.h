/* src/base/fork.h: keeps the process's own locks usable in the child of a fork.
 * A program may fork while other threads compute, as PyTorch does for its workers. Those threads
 * are gone in the child, so a fork waits until none of them holds such a lock. */
#ifndef RF_BASE_FORK_H
#define RF_BASE_FORK_H
#include <pthread.h>

typedef struct rf_fork_guard {
    pthread_mutex_t *lock;
    void (*in_child)(void); /* or NULL; it forgets what the other threads had borrowed */
    struct rf_fork_guard *next;
} rf_fork_guard;

void rf_fork_guard_add(rf_fork_guard *guard);

/* For one static lock of a file. No thread may fork while it holds that. */
#define RF_GUARD_ACROSS_FORK(mutex, reset)                                                         \
    __attribute__((constructor)) static void guard_across_fork(void) {                             \
        static rf_fork_guard guard = {.lock = (mutex), .in_child = (reset)};                       \
        rf_fork_guard_add(&guard);                                                                 \
    }
#endif
