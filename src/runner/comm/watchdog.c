#include "runner/comm/watchdog.h"

#include "base/clock.h"
#include "base/thread.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TICK_NANOSECONDS = 50000000, EXTRA_START_SECONDS = 60 };
static const double tick_seconds = TICK_NANOSECONDS * 1e-9, longest_beat_seconds = 1;
/* Rank 1 reports a silent rank 0. The others allow it this much more, in case rank 1 is gone too.
 */
static const double reserve_patience = 1.5;

typedef struct {
    double waited;      /* in its present collective */
    unsigned interrupt; /* the state of its flag */
    bool is_last;
    char library[8], failure[200];
} heartbeat;

typedef struct {
    int rank;
    double silence;
    heartbeat heard, sent;
    rf_mpi_handle sending;
} peer;

/* The lock guards all of this but the marks, and is held throughout a tick. */
struct rf_watchdog {
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    pthread_t thread;
    rf_fatal_handler handler;
    enum { OFF, UNCONNECTED, CONNECTED, BLIND } phase;
    double timeout, since_phase, since_beat;
    rf_mpi_handle channel;
    int rank, peer_count;
    const rf_host *hosts; /* NULL until it has connected */
    peer *peers;          /* rank 0 has all the others, and they have rank 0 */
    heartbeat own;
    unsigned last_mark;
    bool noted_busy, has_given_up;
    atomic_uint mark_count;
    const char *_Atomic waiting_in;
};

void rf_watchdog_mark(rf_watchdog *watchdog, const char *library) {
    if (!watchdog) return;
    watchdog->waiting_in = library;
    watchdog->mark_count++;
}

RF_PRINTF(2, 3) static void give_up(rf_watchdog *watchdog, const char *fmt, ...) {
    if (watchdog->has_given_up) return;
    watchdog->has_given_up = true;
    char text[1024];
    va_list args;
    va_start(args, fmt);
    vsnprintf(text, sizeof text, fmt, args);
    va_end(args);
    watchdog->handler.fatal(watchdog->handler.context, text);
}

static void receive_from(rf_watchdog *watchdog, int rank) {
    peer *from = &watchdog->peers[rank ? rank - 1 : 0];
    rf_libmpi.Recv(&from->heard, sizeof from->heard, rf_libmpi.BYTE, rank, 0, watchdog->channel,
                   &(rf_mpi_status){0});
    from->silence = 0;
    /* A program cancels its own call, and other ranks may be in none. */
    if (!(from->heard.interrupt & RF_NO_SIGNAL))
        rf_interrupt_adopt(&rf_own_group->interrupt, from->heard.interrupt);
}

static void send_to(rf_watchdog *watchdog, peer *to) {
    to->sent = watchdog->own;
    rf_libmpi.Isend(&to->sent, sizeof to->sent, rf_libmpi.BYTE, to->rank, 0, watchdog->channel,
                    &to->sending);
}

static void exchange_heartbeats(rf_watchdog *watchdog) {
    /* A probe that finds nothing may have fetched what the next one finds. */
    for (int misses = 0, arrived; misses < 2; misses = arrived ? 0 : misses + 1) {
        rf_mpi_status status;
        rf_libmpi.Iprobe(rf_libmpi.ANY_SOURCE, 0, watchdog->channel, &arrived, &status);
        if (arrived) receive_from(watchdog, status.words[rf_libmpi.source_word]);
    }
    bool due = watchdog->since_beat >= fmin(watchdog->timeout / 8, longest_beat_seconds);
    if (!due && watchdog->own.interrupt == rf_own_group->interrupt.state) return;
    watchdog->own.interrupt = rf_own_group->interrupt.state;
    watchdog->since_beat = 0;
    for (int i = 0, gone; i < watchdog->peer_count; i++) {
        rf_libmpi.Test(&watchdog->peers[i].sending, &gone, &(rf_mpi_status){0});
        if (gone) send_to(watchdog, &watchdog->peers[i]);
    }
}

static void check_silence(rf_watchdog *watchdog, double elapsed) {
    double patience = watchdog->timeout * (watchdog->rank > 1 ? reserve_patience : 1);
    for (peer *p = watchdog->peers; p < watchdog->peers + watchdog->peer_count; p++) {
        p->silence += elapsed;
        if (p->silence > patience && !p->heard.is_last)
            give_up(watchdog,
                    "rank %d on %s has not answered for %.0f s: it has died, is suspended or is "
                    "cut off (--timeout sets this limit)",
                    p->rank, watchdog->hosts[p->rank].name, p->silence);
    }
}

static const heartbeat *latest_of(rf_watchdog *watchdog, int rank) {
    return rank ? &watchdog->peers[rank - 1].heard : &watchdog->own;
}

/* On rank 0. */
static void check_waits(rf_watchdog *watchdog) {
    int latest = 0, earliest = 0, failed = -1;
    for (int rank = watchdog->peer_count; rank >= 0; rank--) {
        if (rank && watchdog->peers[rank - 1].silence > watchdog->timeout / 2)
            return; /* old news */
        if (latest_of(watchdog, rank)->waited < latest_of(watchdog, latest)->waited) latest = rank;
        if (latest_of(watchdog, rank)->waited > latest_of(watchdog, earliest)->waited)
            earliest = rank;
        if (latest_of(watchdog, rank)->failure[0]) failed = rank;
    }
    if (latest_of(watchdog, latest)->waited > watchdog->timeout && failed >= 0)
        give_up(watchdog, "%s\n  (rank %d on %s, for which the others waited in vain)",
                latest_of(watchdog, failed)->failure, failed, watchdog->hosts[failed].name);
    if (latest_of(watchdog, latest)->waited > watchdog->timeout)
        give_up(watchdog,
                "all ranks have been waiting in %s for %.0f s, rank %d on %s the longest: the "
                "network between them has stalled (--timeout sets this limit)",
                latest_of(watchdog, earliest)->library, watchdog->timeout, earliest,
                watchdog->hosts[earliest].name);
    bool overdue = latest_of(watchdog, earliest)->waited > watchdog->timeout;
    if (overdue && !watchdog->noted_busy && latest_of(watchdog, latest)->waited == 0) {
        char text[128];
        snprintf(text, sizeof text, "waiting for rank %d on %s, which is alive and busy", latest,
                 watchdog->hosts[latest].name);
        if (watchdog->handler.warning) watchdog->handler.warning(watchdog->handler.context, text);
        watchdog->noted_busy = true;
    }
    watchdog->noted_busy &= overdue;
}

static void tick(rf_watchdog *watchdog, double elapsed) {
    watchdog->since_phase += elapsed;
    if (watchdog->phase == UNCONNECTED &&
        watchdog->since_phase > watchdog->timeout + EXTRA_START_SECONDS)
        give_up(watchdog,
                "MPI has not %s in %.0f s: a rank has died, cannot be reached or has not come to "
                "use Riffle (--timeout "
                "extends this limit)",
                watchdog->hosts ? "ended" : "started", watchdog->since_phase);
    if (watchdog->phase != CONNECTED) return;
    unsigned mark = watchdog->mark_count;
    const char *library = watchdog->waiting_in;
    watchdog->own.waited =
        library && mark == watchdog->last_mark ? watchdog->own.waited + elapsed : 0;
    snprintf(watchdog->own.library, sizeof watchdog->own.library, "%s", library ? library : "");
    watchdog->last_mark = mark;
    watchdog->since_beat += elapsed;
    exchange_heartbeats(watchdog);
    check_silence(watchdog, elapsed);
    if (watchdog->rank == 0 && watchdog->peer_count) check_waits(watchdog);
}

static void *keep_ticking(void *context) {
    rf_watchdog *watchdog = context;
    pthread_mutex_lock(&watchdog->lock);
    for (double then = rf_now(); watchdog->phase != OFF;) {
        double next = rf_now() + tick_seconds;
        struct timespec until = {(time_t)next, (long)(fmod(next, 1) * 1e9)};
        pthread_cond_clockwait(&watchdog->stopping, &watchdog->lock, CLOCK_MONOTONIC, &until);
        /* Time in which this rank did not run either, as in a suspended job, counts for little. */
        double now = rf_now();
        tick(watchdog, fmin(now - then, 2 * tick_seconds));
        then = now;
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

static void enter_phase(rf_watchdog *watchdog, int phase) {
    pthread_mutex_lock(&watchdog->lock);
    watchdog->phase = phase;
    watchdog->since_phase = 0;
    pthread_cond_signal(&watchdog->stopping);
    pthread_mutex_unlock(&watchdog->lock);
}

rf_status rf_watchdog_start(double timeout, rf_fatal_handler handler, rf_watchdog **out,
                            rf_error *err) {
    rf_watchdog *watchdog = *out = malloc(sizeof *watchdog);
    if (!watchdog) return rf_fail_memory(err);
    *watchdog = (rf_watchdog){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                              .handler = handler, .phase = UNCONNECTED, .timeout = timeout};
    int cause = rf_thread_start(&watchdog->thread, rf_own_group, 0, keep_ticking, watchdog);
    if (!cause) return RF_OK;
    free(watchdog);
    *out = NULL;
    return rf_fail(err, RF_ERR_MEMORY, "cannot start a thread: %s", strerror(cause));
}

void rf_watchdog_connect(rf_watchdog *watchdog, rf_mpi_handle ranks, const rf_host *hosts,
                         bool threads) {
    if (!watchdog) return;
    int count;
    rf_libmpi.Comm_dup(ranks, &watchdog->channel);
    rf_libmpi.Comm_rank(watchdog->channel, &watchdog->rank);
    rf_libmpi.Comm_size(watchdog->channel, &count);
    watchdog->hosts = hosts;
    watchdog->peer_count = !threads ? 0 : watchdog->rank ? 1 : count - 1;
    watchdog->peers = calloc((size_t)watchdog->peer_count + 1, sizeof *watchdog->peers);
    if (!watchdog->peers) {
        watchdog->peer_count = 0;
        give_up(watchdog, "out of memory");
    }
    for (int i = 0; i < watchdog->peer_count; i++)
        watchdog->peers[i] =
            (peer){.rank = watchdog->rank ? 0 : i + 1, .sending = rf_libmpi.REQUEST_NULL};
    enter_phase(watchdog, threads ? CONNECTED : BLIND);
}

void rf_watchdog_set_timeout(rf_watchdog *watchdog, double seconds) {
    if (!watchdog) return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->timeout = seconds;
    pthread_mutex_unlock(&watchdog->lock);
}

void rf_watchdog_note_failure(rf_watchdog *watchdog, const char *text) {
    if (!watchdog) return;
    pthread_mutex_lock(&watchdog->lock);
    snprintf(watchdog->own.failure, sizeof watchdog->own.failure, "%s", text);
    pthread_mutex_unlock(&watchdog->lock);
}

/* MPI must end with no message under way, so each side reads up to the other's last. */
void rf_watchdog_disconnect(rf_watchdog *watchdog) {
    if (!watchdog || !watchdog->hosts) return;
    enter_phase(watchdog, UNCONNECTED);
    watchdog->own.is_last = true;
    peer *end = watchdog->peers + watchdog->peer_count;
    for (peer *p = watchdog->peers; p < end; p++) {
        rf_mpi_handle earlier = p->sending;
        rf_libmpi.Isend(&watchdog->own, sizeof watchdog->own, rf_libmpi.BYTE, p->rank, 0,
                        watchdog->channel, &p->sending);
        while (!p->heard.is_last) receive_from(watchdog, p->rank);
        rf_libmpi.Wait(&earlier, &(rf_mpi_status){0});
        rf_libmpi.Wait(&p->sending, &(rf_mpi_status){0});
    }
    free(watchdog->peers);
    rf_libmpi.Comm_free(&watchdog->channel);
}

void rf_watchdog_stop(rf_watchdog *watchdog) {
    if (!watchdog) return;
    enter_phase(watchdog, OFF);
    pthread_join(watchdog->thread, NULL);
    free(watchdog);
}
