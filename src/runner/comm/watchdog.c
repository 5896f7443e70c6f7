#include "runner/comm/watchdog.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "io/fs/lockfile.h"

#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TICK_NANOSECONDS = 50000000, EXTRA_START_SECONDS = 60, ABORT_SECONDS = 10 };
static const double tick_seconds = TICK_NANOSECONDS * 1e-9, longest_beat_seconds = 1;
/* Rank 1 reports a silent rank 0. The others allow it this much more, in case rank 1 is gone too.
 */
static const double reserve_patience = 1.5;

typedef struct {
    double waited; /* in its present collective */
    int signal;
    bool is_last;
    char library[8], failure[200];
} heartbeat;

typedef struct {
    int rank;
    double silence;
    heartbeat heard, sent;
    MPI_Request sending;
} peer;

/* The lock guards all of this, and is held throughout a tick. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    pthread_t thread;
    enum { OFF, UNCONNECTED, CONNECTED, BLIND } phase;
    double timeout, since_phase, since_beat;
    MPI_Comm channel;
    int rank, peer_count;
    const rf_host *hosts;
    peer *peers; /* rank 0 has all the others, and they have rank 0 */
    heartbeat own;
    unsigned last_mark;
    bool noted_busy;
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopping = PTHREAD_COND_INITIALIZER};

static atomic_uint mark_count;
static const char *_Atomic waiting_in;
static void (*_Atomic release_on_abort)(void);
static atomic_bool mpi_is_up;

void rf_watchdog_mark(const char *library) {
    waiting_in = library;
    mark_count++;
}

void rf_watchdog_on_abort(void (*release)(void)) { release_on_abort = release; }

void rf_watchdog_abort(const char *text) {
    static atomic_flag aborting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&aborting)) pause();
    fprintf(stderr, "%sriffle: error: %s\n", isatty(STDERR_FILENO) ? "\n" : "", text);
    alarm(ABORT_SECONDS); /* any of what follows may hang too */
    rf_lockfiles_abandon();
    void (*release)(void) = release_on_abort;
    if (release) release();
    if (mpi_is_up) MPI_Abort(MPI_COMM_WORLD, 1);
    _exit(1);
}

RF_PRINTF(1, 2) static _Noreturn void give_up(const char *fmt, ...) {
    char text[1024];
    va_list args;
    va_start(args, fmt);
    vsnprintf(text, sizeof text, fmt, args);
    va_end(args);
    rf_watchdog_abort(text);
}

static void receive_from(int rank) {
    peer *from = &watch.peers[rank ? rank - 1 : 0];
    MPI_Recv(&from->heard, sizeof from->heard, MPI_BYTE, rank, 0, watch.channel, MPI_STATUS_IGNORE);
    from->silence = 0;
    rf_interrupt(from->heard.signal);
}

static void send_to(peer *to) {
    to->sent = watch.own;
    MPI_Isend(&to->sent, sizeof to->sent, MPI_BYTE, to->rank, 0, watch.channel, &to->sending);
}

static void exchange_heartbeats(void) {
    /* A probe that finds nothing may have fetched what the next one finds. */
    for (int misses = 0, arrived; misses < 2; misses = arrived ? 0 : misses + 1) {
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, watch.channel, &arrived, &status);
        if (arrived) receive_from(status.MPI_SOURCE);
    }
    bool due = watch.since_beat >= fmin(watch.timeout / 8, longest_beat_seconds);
    if (!due && watch.own.signal == rf_interrupt_signal()) return;
    watch.own.signal = rf_interrupt_signal();
    watch.since_beat = 0;
    for (int i = 0, gone; i < watch.peer_count; i++) {
        MPI_Test(&watch.peers[i].sending, &gone, MPI_STATUS_IGNORE);
        if (gone) send_to(&watch.peers[i]);
    }
}

static void check_silence(double elapsed) {
    double patience = watch.timeout * (watch.rank > 1 ? reserve_patience : 1);
    for (peer *p = watch.peers; p < watch.peers + watch.peer_count; p++) {
        p->silence += elapsed;
        if (p->silence > patience && !p->heard.is_last)
            give_up("rank %d on %s has not answered for %.0f s: it has died, is suspended or is "
                    "cut off (--timeout sets this limit)",
                    p->rank, watch.hosts[p->rank].name, p->silence);
    }
}

static const heartbeat *latest_of(int rank) {
    return rank ? &watch.peers[rank - 1].heard : &watch.own;
}

/* On rank 0. */
static void check_waits(void) {
    int latest = 0, earliest = 0, failed = -1;
    for (int rank = watch.peer_count; rank >= 0; rank--) {
        if (rank && watch.peers[rank - 1].silence > watch.timeout / 2) return; /* old news */
        if (latest_of(rank)->waited < latest_of(latest)->waited) latest = rank;
        if (latest_of(rank)->waited > latest_of(earliest)->waited) earliest = rank;
        if (latest_of(rank)->failure[0]) failed = rank;
    }
    if (latest_of(latest)->waited > watch.timeout && failed >= 0)
        give_up("%s\n  (rank %d on %s, for which the others waited in vain)",
                latest_of(failed)->failure, failed, watch.hosts[failed].name);
    if (latest_of(latest)->waited > watch.timeout)
        give_up("all ranks have been waiting in %s for %.0f s, rank %d on %s the longest: the "
                "network between them has stalled (--timeout sets this limit)",
                latest_of(earliest)->library, watch.timeout, earliest, watch.hosts[earliest].name);
    bool overdue = latest_of(earliest)->waited > watch.timeout;
    if (overdue && !watch.noted_busy && latest_of(latest)->waited == 0) {
        fprintf(stderr, "riffle: note: waiting for rank %d on %s, which is alive and busy\n",
                latest, watch.hosts[latest].name);
        watch.noted_busy = true;
    }
    watch.noted_busy &= overdue;
}

static void tick(double elapsed) {
    watch.since_phase += elapsed;
    if (watch.phase == UNCONNECTED && watch.since_phase > watch.timeout + EXTRA_START_SECONDS)
        give_up("MPI has not %s in %.0f s: a rank has died or cannot be reached (--timeout "
                "extends this limit)",
                watch.hosts ? "ended" : "started", watch.since_phase);
    if (watch.phase != CONNECTED) return;
    unsigned mark = mark_count;
    const char *library = waiting_in;
    watch.own.waited = library && mark == watch.last_mark ? watch.own.waited + elapsed : 0;
    snprintf(watch.own.library, sizeof watch.own.library, "%s", library ? library : "");
    watch.last_mark = mark;
    watch.since_beat += elapsed;
    exchange_heartbeats();
    check_silence(elapsed);
    if (watch.rank == 0 && watch.peer_count) check_waits();
}

static void *keep_watch(void *unused) {
    pthread_mutex_lock(&watch.lock);
    for (double then = rf_now(); watch.phase != OFF;) {
        double next = rf_now() + tick_seconds;
        struct timespec until = {(time_t)next, (long)(fmod(next, 1) * 1e9)};
        pthread_cond_clockwait(&watch.stopping, &watch.lock, CLOCK_MONOTONIC, &until);
        /* Time in which this rank did not run either, as in a suspended job, counts for little. */
        double now = rf_now();
        tick(fmin(now - then, 2 * tick_seconds));
        then = now;
    }
    pthread_mutex_unlock(&watch.lock);
    return unused;
}

static void enter_phase(int phase) {
    pthread_mutex_lock(&watch.lock);
    watch.phase = phase;
    watch.since_phase = 0;
    pthread_cond_signal(&watch.stopping);
    pthread_mutex_unlock(&watch.lock);
}

void rf_watchdog_start(double timeout) {
    watch.timeout = timeout;
    watch.phase = UNCONNECTED;
    int cause = pthread_create(&watch.thread, NULL, keep_watch, NULL);
    if (cause) give_up("cannot start a thread: %s", strerror(cause));
}

void rf_watchdog_connect(const rf_host *hosts, bool threads) {
    int count;
    MPI_Comm_dup(MPI_COMM_WORLD, &watch.channel);
    MPI_Comm_rank(watch.channel, &watch.rank);
    MPI_Comm_size(watch.channel, &count);
    mpi_is_up = true;
    watch.hosts = hosts;
    watch.peer_count = !threads ? 0 : watch.rank ? 1 : count - 1;
    watch.peers = calloc((size_t)watch.peer_count + 1, sizeof *watch.peers);
    if (!watch.peers) give_up("out of memory");
    for (int i = 0; i < watch.peer_count; i++)
        watch.peers[i] = (peer){.rank = watch.rank ? 0 : i + 1, .sending = MPI_REQUEST_NULL};
    enter_phase(threads ? CONNECTED : BLIND);
}

void rf_watchdog_set_timeout(double seconds) {
    pthread_mutex_lock(&watch.lock);
    watch.timeout = seconds;
    pthread_mutex_unlock(&watch.lock);
}

double rf_watchdog_timeout(void) { return watch.timeout; } /* only the caller's thread sets it */

void rf_watchdog_note_failure(const char *text) {
    pthread_mutex_lock(&watch.lock);
    snprintf(watch.own.failure, sizeof watch.own.failure, "%s", text);
    pthread_mutex_unlock(&watch.lock);
}

/* MPI must end with no message under way, so each side reads up to the other's last. */
void rf_watchdog_disconnect(void) {
    enter_phase(UNCONNECTED);
    watch.own.is_last = true;
    peer *end = watch.peers + watch.peer_count;
    for (peer *p = watch.peers; p < end; p++) {
        MPI_Request earlier = p->sending;
        MPI_Isend(&watch.own, sizeof watch.own, MPI_BYTE, p->rank, 0, watch.channel, &p->sending);
        while (!p->heard.is_last) receive_from(p->rank);
        MPI_Wait(&earlier, MPI_STATUS_IGNORE);
        MPI_Wait(&p->sending, MPI_STATUS_IGNORE);
    }
    free(watch.peers);
    MPI_Comm_free(&watch.channel);
    mpi_is_up = false;
}

void rf_watchdog_stop(void) {
    enter_phase(OFF);
    pthread_join(watch.thread, NULL);
}
