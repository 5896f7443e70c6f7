#include "base/fork.h"

#include <stddef.h>

static rf_fork_guard *guards; /* which are added as the library is loaded */

/* It never waits for one lock while it holds another, so their order does not matter. */
static void take_all(void) {
    for (rf_fork_guard *awaited = guards; awaited;) {
        pthread_mutex_lock(awaited->lock);
        rf_fork_guard *busy = guards;
        while (busy && (busy == awaited || !pthread_mutex_trylock(busy->lock))) busy = busy->next;
        if (!busy) return;
        for (rf_fork_guard *guard = guards; guard != busy; guard = guard->next)
            if (guard != awaited) pthread_mutex_unlock(guard->lock);
        pthread_mutex_unlock(awaited->lock);
        awaited = busy;
    }
}

static void release_all(void) {
    for (rf_fork_guard *guard = guards; guard; guard = guard->next)
        pthread_mutex_unlock(guard->lock);
}

static void begin_child(void) {
    for (rf_fork_guard *guard = guards; guard; guard = guard->next)
        if (guard->in_child) guard->in_child();
    release_all();
}

void rf_fork_guard_add(rf_fork_guard *guard) {
    if (!guards) pthread_atfork(take_all, release_all, begin_child);
    guard->next = guards;
    guards = guard;
}
