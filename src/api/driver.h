/* src/api/driver.h: a thread that runs the engine for a caller who waits.
 * It has the large stack that deep graphs need, and keeps the engine's affinity, memory policy and
 * CUDA context off the program's threads. Only one of the two runs at any time. */
#ifndef RF_API_DRIVER_H
#define RF_API_DRIVER_H
#include "base/thread.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

typedef struct rf_driver rf_driver;

/* How the threads of a group reach whichever of the program's threads waits for one of its drivers.
 */
typedef struct rf_caller {
    sem_t woken;          /* posted once for each callback, and each time that a driver stops */
    pthread_mutex_t lock; /* held by the thread whose callback it is */
    void (*_Atomic function)(void *);
    void *argument;
    sem_t called;
} rf_caller;

void rf_caller_open(rf_caller *caller, rf_thread_group *group);
void rf_caller_close(rf_caller *caller);

/* For the caller, which may be any one thread at a time. *out is NULL on failure. */
rf_status rf_driver_open(rf_thread_group *group, rf_driver **out, rf_error *err);
/* What a caller does every RF_POLL_SECONDS while it waits, unless `function` is NULL. */
typedef struct {
    void (*function)(void *);
    void *argument;
} rf_poll;
#define RF_POLL_SECONDS 0.05
struct timespec rf_next_poll(void); /* by CLOCK_MONOTONIC */

/* These wait until the body returns, and give true, or until it yields. */
bool rf_driver_run(rf_driver *driver, void (*body)(void *), void *argument, rf_poll poll);
bool rf_driver_resume(rf_driver *driver, rf_poll poll);
void rf_driver_close(rf_driver *driver); /* not while a body has yielded; accepts NULL */

/* For a body. It returns when it is resumed. */
void rf_driver_yield(void);
/* For any thread of the group. It has the caller run the function, as soon as there is one. */
void rf_driver_call_back(void (*function)(void *), void *argument);
#endif
