#include "api/driver.h"

#include "base/clock.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Graphs are walked recursively, and may be 100,000 nodes deep. */
enum { STACK_BYTES = 256 << 20 };
/* Most calls end, and the next ones come, sooner than a sleeping thread wakes. */
static const double spinning_seconds = 2e-6, lingering_seconds = 100e-6;

struct rf_driver {
    pthread_t thread;
    rf_caller *caller;
    sem_t drivers_turn;
    bool has_returned;        /* and not only yielded */
    void (*function)(void *); /* a driver that is handed none ends */
    void *argument;
};

static _Thread_local rf_driver *self;

struct timespec rf_next_poll(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long nanoseconds = time.tv_nsec + (long)(RF_POLL_SECONDS * 1e9);
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

/* The other side may need this very core, so most of the lingering gives way to it. */
static void await_turn(sem_t *turn, rf_poll poll) {
    for (double began = rf_now(), waited = 0; waited < lingering_seconds;
         waited = rf_now() - began) {
        if (sem_trywait(turn) == 0) return;
        if (waited > spinning_seconds) sched_yield();
    }
    for (; poll.function; poll.function(poll.argument)) {
        struct timespec deadline = rf_next_poll();
        if (sem_clockwait(turn, CLOCK_MONOTONIC, &deadline) == 0) return;
    }
    while (sem_wait(turn) != 0) {
    } /* a signal handler has run */
}

static void hand_to_caller(bool has_returned) {
    self->has_returned = has_returned;
    sem_post(&self->caller->woken);
    await_turn(&self->drivers_turn, (rf_poll){0});
}

static void *serve(void *driver) {
    self = driver;
    for (await_turn(&self->drivers_turn, (rf_poll){0}); self->function; hand_to_caller(true))
        self->function(self->argument);
    return NULL;
}

void rf_caller_open(rf_caller *caller, rf_thread_group *group) {
    *caller = (rf_caller){.lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&caller->woken, 0, 0);
    sem_init(&caller->called, 0, 0);
    group->caller = caller;
}

void rf_caller_close(rf_caller *caller) {
    sem_destroy(&caller->woken);
    sem_destroy(&caller->called);
    pthread_mutex_destroy(&caller->lock);
}

rf_status rf_driver_open(rf_thread_group *group, rf_driver **out, rf_error *err) {
    rf_driver *driver = *out = calloc(1, sizeof *driver);
    if (!driver) return rf_fail_memory(err);
    sem_init(&driver->drivers_turn, 0, 0);
    driver->caller = group->caller;
    int cause = rf_thread_start(&driver->thread, group, STACK_BYTES, serve, driver);
    if (!cause) return RF_OK;
    free(driver);
    *out = NULL;
    return rf_fail(err, RF_ERR_MEMORY, "cannot start a thread with a stack of %d MiB: %s",
                   STACK_BYTES >> 20, strerror(cause));
}

/* Each wake-up serves a callback if there is one, so the one that finds none is the driver's. */
bool rf_driver_resume(rf_driver *driver, rf_poll poll) {
    rf_caller *caller = driver->caller;
    sem_post(&driver->drivers_turn);
    for (;;) {
        await_turn(&caller->woken, poll);
        void (*function)(void *) = atomic_exchange(&caller->function, NULL);
        if (!function) return driver->has_returned;
        function(caller->argument);
        /* Frequent news would otherwise prevent it, and a stop is to hold from this callback on. */
        if (poll.function) poll.function(poll.argument);
        sem_post(&caller->called);
    }
}

bool rf_driver_run(rf_driver *driver, void (*body)(void *), void *argument, rf_poll poll) {
    driver->function = body;
    driver->argument = argument;
    return rf_driver_resume(driver, poll);
}

void rf_driver_close(rf_driver *driver) {
    if (!driver) return;
    driver->function = NULL;
    sem_post(&driver->drivers_turn);
    pthread_join(driver->thread, NULL);
    sem_destroy(&driver->drivers_turn);
    free(driver);
}

void rf_driver_yield(void) { hand_to_caller(false); }

void rf_driver_call_back(void (*function)(void *), void *argument) {
    rf_caller *caller = rf_own_group->caller;
    pthread_mutex_lock(&caller->lock);
    caller->argument = argument;
    caller->function = function;
    sem_post(&caller->woken);
    await_turn(&caller->called, (rf_poll){0});
    pthread_mutex_unlock(&caller->lock);
}
