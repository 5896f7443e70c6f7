#include "runner/comm/ranks.h"

#include "base/stages.h"
#include "runner/comm/launcher.h"
#include "runner/comm/libmpi.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WAIT(call) (rf_ranks_mark(ranks, "MPI"), end_wait(ranks, call))

/* MPI counts are ints, so larger messages go in slices. */
enum { SLICE_BYTES = 1 << 30 };
enum { DEFAULT_TIMEOUT_SECONDS = 120 };

struct rf_mpi {
    rf_mpi_handle world, node;
    bool is_adopted, serves_threads;
    _Atomic bool is_ending;
    rf_host *hosts; /* by rank */
    int culprit;
    double timeout;
    rf_watchdog *watchdog; /* or NULL */
    rf_fatal_handler handler;
    pthread_mutex_t release_lock; /* guards the next two */
    void (*release)(void *context);
    void *release_context;
};

const rf_ranks rf_ranks_alone = {.count = 1, .node_count = 1};

static rf_host this_host(void) {
    rf_host host = {0};
    const char *node = getenv("SLURMD_NODENAME");
    /* mpirun hands the batch script's variables to all hosts. */
    if (node && !getenv("OMPI_COMM_WORLD_SIZE"))
        snprintf(host.name, sizeof host.name, "%s", node);
    else
        gethostname(host.name, sizeof host.name - 1);
    return host;
}

static double or_default(double timeout) { return timeout > 0 ? timeout : DEFAULT_TIMEOUT_SECONDS; }

void rf_ranks_mark(const rf_ranks *ranks, const char *library) {
    if (ranks->mpi) rf_watchdog_mark(ranks->mpi->watchdog, library);
}

static void end_wait(const rf_ranks *ranks, int code) {
    rf_ranks_mark(ranks, NULL);
    if (!code) return;
    char reason[RF_MPI_LONGEST_TEXT] = "";
    rf_libmpi.Error_string(code, reason, &(int){0});
    rf_error err = {0};
    rf_fail(&err, RF_ERR_DEVICE, "MPI failed: %s", reason);
    rf_ranks_abort(ranks, &err);
}

static struct rf_mpi *new_mpi(rf_fatal_handler handler, double timeout) {
    struct rf_mpi *mpi = malloc(sizeof *mpi);
    if (mpi)
        *mpi = (struct rf_mpi){.culprit = -1,
                               .timeout = or_default(timeout),
                               .handler = handler,
                               .release_lock = PTHREAD_MUTEX_INITIALIZER};
    return mpi;
}

/* Collective, and agrees. Even after a failure, the ranks are connected. */
static rf_status connect_ranks(rf_ranks *ranks, struct rf_mpi *mpi, rf_error *err) {
    ranks->mpi = mpi;
    rf_libmpi.Comm_rank(mpi->world, &ranks->rank);
    rf_libmpi.Comm_size(mpi->world, &ranks->count);
    WAIT(rf_libmpi.Comm_split_type(mpi->world, rf_libmpi.COMM_TYPE_SHARED, ranks->rank,
                                   rf_libmpi.INFO_NULL, &mpi->node));
    rf_libmpi.Comm_rank(mpi->node, &ranks->node_rank);
    rf_libmpi.Comm_size(mpi->node, &ranks->node_count);
    rf_host host = this_host(), *hosts = calloc((size_t)ranks->count, sizeof host);
    if (!hosts) rf_fail_memory(err);
    if (rf_agree(ranks, err) != RF_OK || !hosts) {
        free(hosts);
        return err->status;
    }
    rf_ranks_gather(ranks, &host, hosts, sizeof host);
    mpi->hosts = hosts;
    return RF_OK;
}

rf_status rf_ranks_start(rf_ranks *ranks, double timeout, rf_fatal_handler handler,
                         rf_fatal_handler watchdog_handler, rf_error *err) {
    if (!rf_launcher_offers_peers()) return RF_OK; /* starting MPI takes 0.3 s */
    if (rf_launcher_is_child_of_task() || rf_libmpi_load(err) != RF_OK) return err->status;
    int has_started = 0;
    rf_libmpi.Initialized(&has_started);
    if (has_started)
        return rf_fail(err, RF_ERR_JOB,
                       "MPI has already started, so give the context a communicator");
    struct rf_mpi *mpi = new_mpi(handler, timeout);
    if (!mpi) return rf_fail_memory(err);
    if (watchdog_handler.fatal &&
        rf_watchdog_start(mpi->timeout, watchdog_handler, &mpi->watchdog, err) != RF_OK) {
        free(mpi);
        return err->status;
    }
    int provided;
    rf_libmpi.Init_thread(NULL, NULL, RF_MPI_THREAD_MULTIPLE, &provided);
    mpi->world = rf_libmpi.COMM_WORLD;
    mpi->serves_threads = provided == RF_MPI_THREAD_MULTIPLE;
    if (connect_ranks(ranks, mpi, err) == RF_OK)
        rf_watchdog_connect(mpi->watchdog, mpi->hosts, mpi->serves_threads);
    return err->status;
}

rf_status rf_ranks_adopt(rf_ranks *ranks, int fortran_handle, rf_fatal_handler handler,
                         rf_error *err) {
    if (!rf_libmpi_is_running())
        return rf_fail(
            err, RF_ERR_JOB,
            "a communicator can be used only between MPI_Init and "
            "MPI_Finalize, of a shared library with Open MPI's or MPICH's binary interface");
    rf_mpi_handle given = rf_libmpi_communicator(fortran_handle);
    int is_between_groups = 0;
    if (!given || rf_libmpi.Comm_test_inter(given, &is_between_groups) != 0 || is_between_groups)
        return rf_fail(err, RF_ERR_JOB,
                       "%d is not the handle of an intracommunicator; pass "
                       "MPI_Comm_c2f(comm)",
                       fortran_handle);
    struct rf_mpi *mpi = new_mpi(handler, 0);
    int all_have_memory = mpi != NULL;
    rf_libmpi.Allreduce(rf_libmpi.IN_PLACE, &all_have_memory, 1, rf_libmpi.INT, rf_libmpi.MIN,
                        given);
    if (!mpi || !all_have_memory)
        rf_fail_memory(err);
    else if (rf_libmpi.Comm_dup(given, &mpi->world) != 0)
        rf_fail(err, RF_ERR_DEVICE, "MPI could not duplicate the communicator");
    if (!mpi || err->status != RF_OK) {
        free(mpi);
        return err->status;
    }
    rf_libmpi.Comm_set_errhandler(mpi->world, rf_libmpi.ERRORS_RETURN);
    mpi->is_adopted = true;
    mpi->serves_threads = true; /* as far as that matters, with no watchdog */
    if (connect_ranks(ranks, mpi, err) != RF_OK) rf_ranks_stop(ranks);
    return err->status;
}

void rf_ranks_stop(rf_ranks *ranks) {
    struct rf_mpi *mpi = ranks->mpi;
    if (!mpi) return;
    if (!mpi->is_adopted) {
        /* A launcher kills the rest when one rank exits with a failure, so let all have their say.
         */
        WAIT(rf_libmpi.Barrier(mpi->world));
        rf_watchdog_disconnect(mpi->watchdog);
        rf_libmpi.Comm_free(&mpi->node);
        mpi->is_ending = true;
        rf_libmpi.Finalize();
        rf_watchdog_stop(mpi->watchdog);
    } else if (rf_libmpi_is_running()) {
        rf_libmpi.Comm_free(&mpi->node);
        rf_libmpi.Comm_free(&mpi->world);
    }
    *ranks = rf_ranks_alone;
    free(mpi->hosts);
    free(mpi);
}

void rf_ranks_set_timeout(const rf_ranks *ranks, double timeout) {
    if (!ranks->mpi) return;
    ranks->mpi->timeout = or_default(timeout);
    rf_watchdog_set_timeout(ranks->mpi->watchdog, ranks->mpi->timeout);
}

double rf_ranks_timeout(const rf_ranks *ranks) {
    return or_default(ranks->mpi ? ranks->mpi->timeout : 0);
}

rf_host rf_ranks_host(const rf_ranks *ranks, int rank) {
    return ranks->mpi && ranks->mpi->hosts ? ranks->mpi->hosts[rank] : this_host();
}

int rf_ranks_culprit(const rf_ranks *ranks) {
    return ranks->count > 1 && ranks->mpi->hosts ? ranks->mpi->culprit : -1;
}

bool rf_ranks_serve_threads(const rf_ranks *ranks) {
    return !ranks->mpi || ranks->mpi->serves_threads;
}

/* A rank on its own leaves `agreed` unset: under rf_ranks_alone, others may not have failed. */
rf_status rf_agree(const rf_ranks *ranks, rf_error *err) {
    bool failed = err->status != RF_OK;
    if (!ranks->mpi || (failed && err->agreed)) return err->status;
    enum { FIRST_FAILED, ALL_FAILED, VOTES };
    int votes[VOTES] = {failed ? ranks->rank : INT_MAX, failed};
    if (failed) rf_watchdog_note_failure(ranks->mpi->watchdog, err->text);
    rf_moment began = rf_stage_begin();
    WAIT(rf_libmpi.Allreduce(rf_libmpi.IN_PLACE, votes, VOTES, rf_libmpi.INT, rf_libmpi.MIN,
                             ranks->mpi->world));
    rf_stage_end(RF_STAGE_COLLECTIVE, 0, began);
    if (failed) rf_watchdog_note_failure(ranks->mpi->watchdog, "");
    if (votes[FIRST_FAILED] == INT_MAX) return RF_OK;
    rf_ranks_broadcast(ranks, votes[FIRST_FAILED], err, sizeof *err);
    err->agreed = true;
    bool alike = err->status == RF_ERR_JOB || (err->status == RF_ERR_DATA && votes[ALL_FAILED]);
    ranks->mpi->culprit = alike ? -1 : votes[FIRST_FAILED];
    return err->status;
}

/* Several ranks often fail together. The lowest goes first, so that there is one message. */
void rf_ranks_abort(const rf_ranks *ranks, const rf_error *err) {
    char text[sizeof err->text + 128];
    snprintf(text, sizeof text, "%s\n  (rank %d on %s)", err->text, ranks->rank,
             rf_ranks_host(ranks, ranks->rank).name);
    sleep((unsigned)RF_MIN(ranks->rank, 3));
    ranks->mpi->handler.fatal(ranks->mpi->handler.context, text);
    for (;;) pause();
}

void rf_ranks_on_abort(const rf_ranks *ranks, void (*release)(void *), void *context) {
    struct rf_mpi *mpi = ranks->mpi;
    pthread_mutex_lock(&mpi->release_lock);
    if (release || mpi->release_context == context) {
        mpi->release = release;
        mpi->release_context = context;
    }
    pthread_mutex_unlock(&mpi->release_lock);
}

void rf_ranks_release_waiters(const rf_ranks *ranks) {
    struct rf_mpi *mpi = ranks->mpi;
    pthread_mutex_lock(&mpi->release_lock);
    if (mpi->release) mpi->release(mpi->release_context);
    mpi->release = NULL;
    pthread_mutex_unlock(&mpi->release_lock);
}

void rf_ranks_end_all(const rf_ranks *ranks) {
    if (!ranks->mpi || ranks->mpi->is_ending) return;
    rf_ranks_release_waiters(ranks);
    rf_libmpi.Abort(ranks->mpi->world, 1);
}

static int slice_at(size_t done, size_t size) {
    return done < size ? (int)RF_MIN(size - done, (size_t)SLICE_BYTES) : 0;
}

void rf_ranks_broadcast(const rf_ranks *ranks, int root, void *bytes, size_t size) {
    if (!ranks->mpi) return;
    for (size_t done = 0; done < size; done += SLICE_BYTES)
        WAIT(rf_libmpi.Bcast((char *)bytes + done, slice_at(done, size), rf_libmpi.BYTE, root,
                             ranks->mpi->world));
}

static void gather_in_place(const rf_ranks *ranks, rf_mpi_handle among, char *all, size_t size) {
    for (size_t done = 0; done < size; done += SLICE_BYTES) {
        rf_mpi_handle slice = 0, spaced_slice = 0;
        rf_libmpi.Type_contiguous(slice_at(done, size), rf_libmpi.BYTE, &slice);
        rf_libmpi.Type_create_resized(slice, 0, (intptr_t)size, &spaced_slice);
        rf_libmpi.Type_commit(&spaced_slice);
        WAIT(rf_libmpi.Allgather(rf_libmpi.IN_PLACE, 0, rf_libmpi.BYTE, all + done, 1, spaced_slice,
                                 among));
        rf_libmpi.Type_free(&spaced_slice);
        rf_libmpi.Type_free(&slice);
    }
}

void rf_ranks_gather(const rf_ranks *ranks, const void *mine, void *all, size_t size) {
    if (size == 0) return;
    memmove((char *)all + (size_t)ranks->rank * size, mine, size);
    if (ranks->mpi) gather_in_place(ranks, ranks->mpi->world, all, size);
}

void rf_ranks_gather_node(const rf_ranks *ranks, const void *mine, void *all, size_t size) {
    if (size == 0) return;
    memmove((char *)all + (size_t)ranks->node_rank * size, mine, size);
    if (ranks->mpi) gather_in_place(ranks, ranks->mpi->node, all, size);
}

static void flip_top_bits(uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) words[i] ^= UINT64_C(1) << 63;
}

/* Open MPI 4.1 compares MPI_UNSIGNED_LONG as signed, so no unsigned maximum is relied on: with the
 * top bit flipped, signed order is the same order. */
void rf_ranks_reduce(const rf_ranks *ranks, rf_combine combine, uint64_t *words, size_t count) {
    if (!ranks->mpi) return;
    bool maximum = combine == RF_COMBINE_MAX;
    size_t size = count * sizeof *words;
    if (maximum) flip_top_bits(words, count);
    for (size_t done = 0; done < size; done += SLICE_BYTES)
        WAIT(rf_libmpi.Allreduce(rf_libmpi.IN_PLACE, (char *)words + done,
                                 slice_at(done, size) / (int)sizeof *words,
                                 maximum ? rf_libmpi.INT64_T : rf_libmpi.UINT64_T,
                                 maximum ? rf_libmpi.MAX : rf_libmpi.SUM, ranks->mpi->world));
    if (maximum) flip_top_bits(words, count);
}

void rf_ranks_overlay(const rf_ranks *ranks, void *bytes, int size) {
    if (ranks->mpi)
        WAIT(rf_libmpi.Allreduce(rf_libmpi.IN_PLACE, bytes, size, rf_libmpi.BYTE, rf_libmpi.BOR,
                                 ranks->mpi->world));
}

void rf_ranks_trade_counts(const rf_ranks *ranks, const int64_t *to_each, int64_t *from_each) {
    if (ranks->mpi)
        WAIT(rf_libmpi.Alltoall(to_each, 1, rf_libmpi.INT64_T, from_each, 1, rf_libmpi.INT64_T,
                                ranks->mpi->world));
    else
        *from_each = *to_each;
}

int64_t rf_ranks_least(const rf_ranks *ranks, int64_t count) {
    uint64_t complement = ~(uint64_t)count;
    rf_ranks_reduce(ranks, RF_COMBINE_MAX, &complement, 1);
    return (int64_t)~complement;
}

void rf_ranks_swap(const rf_ranks *ranks, int to, const void *sent, size_t sent_size, int from,
                   void *received, size_t received_size) {
    if (!ranks->mpi) {
        if (received_size > 0) memcpy(received, sent, received_size);
        return;
    }
    for (size_t done = 0; done < RF_MAX(sent_size, received_size); done += SLICE_BYTES) {
        int out = slice_at(done, sent_size), in = slice_at(done, received_size);
        WAIT(rf_libmpi.Sendrecv(out ? (const char *)sent + done : NULL, out, rf_libmpi.BYTE,
                                out ? to : rf_libmpi.PROC_NULL, 0,
                                in ? (char *)received + done : NULL, in, rf_libmpi.BYTE,
                                in ? from : rf_libmpi.PROC_NULL, 0, ranks->mpi->world,
                                &(rf_mpi_status){0}));
    }
}
