/* All threads block the signals, and one waits for them. So no system call is ever interrupted, and
 * what a signal does need not be safe in a handler. */
#include "runner/comm/signals.h"

#include "base/interrupt.h"
#include "io/fs/lockfile.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static const struct timespec grace = {.tv_nsec = 500000000};

static sigset_t signals;
static _Atomic rf_stop_manner chosen_manner;
static atomic_bool removed_outputs;

void rf_stop_by(int signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(signal);
    _exit(128 + signal);
}

static void *listen_for_signals(void *unused) {
    int interrupts = 0;
    for (bool pending = false;;) {
        int signal = sigtimedwait(&signals, NULL, pending ? &grace : NULL);
        if (signal > 0) rf_interrupt(signal);
        interrupts += signal == SIGINT;
        bool overdue = pending && signal < 0;
        pending |= signal > 0;
        if ((overdue || interrupts > 1) && chosen_manner == RF_STOP_PROMPTLY) {
            removed_outputs = true;
            rf_lockfiles_abandon();
        }
        if (interrupts > 1) rf_stop_by(SIGINT);
        if (pending && chosen_manner == RF_STOP_AT_ONCE) rf_stop_by(rf_interrupt_signal());
    }
    return unused;
}

int rf_stop_listen(void) {
    static const int wanted[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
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

void rf_stop_choose(rf_stop_manner manner) { chosen_manner = manner; }

rf_status rf_stop_agree(const rf_ranks *ranks, rf_error *err) {
    rf_interrupt_check(err);
    return rf_agree(ranks, err);
}

/* With its outputs removed under it, a run may fail before it reaches a verdict. */
int rf_stop_cause(const rf_ranks *ranks, const rf_error *err) {
    bool stopped = err->status == RF_ERR_STOPPED || (err->status == RF_ERR_IO && removed_outputs);
    uint64_t signal = stopped ? (uint64_t)rf_interrupt_signal() : 0;
    rf_ranks_reduce(ranks, RF_COMBINE_MAX, &signal, 1);
    return (int)signal;
}
