/* All threads block the signals, and one waits for them. So no system call is ever interrupted, and
 * what a signal does need not be safe in a handler. */
#include "cli/signals.h"

#include "riffle_tools.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static const struct timespec grace = {.tv_nsec = 500000000};

static sigset_t signals;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static riffle_context *stoppable; /* under the lock */

void rf_die_of(int signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(signal);
    _exit(128 + signal);
}

static void *listen_for_signals(void *unused) {
    for (int first = 0, interrupts = 0;;) {
        int signal = sigtimedwait(&signals, NULL, first ? &grace : NULL);
        interrupts += signal == SIGINT;
        bool overdue = first && signal < 0;
        if (!first && signal > 0) first = signal;
        pthread_mutex_lock(&lock);
        if (signal > 0) riffle_stop(stoppable, signal);
        riffle_stop_manner manner = riffle_how_to_stop(stoppable);
        if ((overdue || interrupts > 1) && manner == RIFFLE_STOP_PROMPTLY)
            riffle_remove_unfinished_outputs(stoppable);
        pthread_mutex_unlock(&lock);
        if (interrupts > 1) rf_die_of(SIGINT);
        if (first && manner == RIFFLE_STOP_AT_ONCE) rf_die_of(first);
    }
    return unused;
}

int rf_signals_listen(riffle_context *context) {
    static const int wanted[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    stoppable = context;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        struct sigaction inherited;
        sigaction(wanted[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, wanted[i]);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, listen_for_signals, NULL);
    return cause ? cause : pthread_detach(thread);
}

void rf_signals_forget_context(void) {
    pthread_mutex_lock(&lock);
    stoppable = NULL;
    pthread_mutex_unlock(&lock);
}
