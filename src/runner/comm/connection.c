/* How ranks are connected and disconnected, and what ends them when they cannot go on. */
#include "runner/comm/connection.h"

#include "base/prelude.h"
#include "runner/comm/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_SECONDS = 120 };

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

void rf_mpi_check(const rf_ranks *ranks, int code) {
    if (!code) return;
    char reason[RF_MPI_LONGEST_TEXT] = "";
    rf_libmpi.Error_string(code, reason, &(int){0});
    rf_error err = {0};
    rf_fail(&err, RF_ERR_DEVICE, "MPI failed: %s", reason);
    rf_ranks_mark(ranks, NULL);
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

static int copy_no_attribute(rf_mpi_handle comm, int key, void *extra, void *value, void *copy,
                             int *is_copied) {
    (void)comm, (void)key, (void)extra, (void)value, (void)copy;
    return *is_copied = 0;
}

/* MPI calls this when the attribute is deleted, which rf_ranks_stop does too. */
static int hear_finalize(rf_mpi_handle comm, int key, void *value, void *extra) {
    (void)comm, (void)key, (void)extra;
    struct rf_mpi *mpi = value;
    if (!mpi->finalizing.is_set || !mpi->handler.finalizing) return 0;
    mpi->finalizing.has_come = true;
    mpi->handler.finalizing(mpi->handler.context);
    return 0;
}

/* Collective, and agrees. Even after a failure, the ranks are connected. */
static rf_status connect_ranks(rf_ranks *ranks, struct rf_mpi *mpi, rf_error *err) {
    ranks->mpi = mpi;
    rf_libmpi.Comm_set_errhandler(mpi->world, rf_libmpi.ERRORS_RETURN);
    rf_libmpi.Comm_rank(mpi->world, &ranks->rank);
    rf_libmpi.Comm_size(mpi->world, &ranks->count);
    RF_MPI_WAIT(ranks, rf_libmpi.Comm_dup(mpi->world, &mpi->meetings.comm));
    RF_MPI_WAIT(ranks, rf_libmpi.Comm_split_type(mpi->world, rf_libmpi.COMM_TYPE_SHARED,
                                                 ranks->rank, rf_libmpi.INFO_NULL, &mpi->node));
    rf_libmpi.Comm_rank(mpi->node, &ranks->node_rank);
    rf_libmpi.Comm_size(mpi->node, &ranks->node_count);
    mpi->finalizing.is_set =
        !rf_libmpi.Comm_create_keyval((void *)copy_no_attribute, hear_finalize,
                                      &mpi->finalizing.key, NULL) &&
        !rf_libmpi.Comm_set_attr(rf_libmpi.COMM_SELF, mpi->finalizing.key, mpi);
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

/* Starting MPI takes 0.3 s, so a process that is alone does not. */
static bool has_peers(bool is_running) {
    int count = 1;
    if (is_running) rf_libmpi.Comm_size(rf_libmpi.COMM_WORLD, &count);
    return (is_running ? count > 1 : rf_launcher_offers_peers()) && !rf_launcher_is_child_of_task();
}

rf_status rf_ranks_start(rf_ranks *ranks, double timeout, rf_fatal_handler handler,
                         rf_fatal_handler watchdog_handler, rf_error *err) {
    bool is_running = rf_libmpi_is_running();
    if (!has_peers(is_running) || rf_libmpi_load(err) != RF_OK) return err->status;
    int has_ended = 0, level = 0;
    rf_libmpi.Finalized(&has_ended);
    if (has_ended)
        return rf_fail(err, RF_ERR_JOB, "MPI has been finalized, so the ranks cannot be joined");
    struct rf_mpi *mpi = new_mpi(handler, timeout);
    if (!mpi) return rf_fail_memory(err);
    if (watchdog_handler.fatal &&
        rf_watchdog_start(mpi->timeout, watchdog_handler, &mpi->watchdog, err) != RF_OK) {
        free(mpi);
        return err->status;
    }
    mpi->has_started_mpi = !is_running;
    if (is_running)
        rf_libmpi.Query_thread(&level);
    else
        rf_libmpi.Init_thread(NULL, NULL, RF_MPI_THREAD_MULTIPLE, &level);
    mpi->serves_threads = level == RF_MPI_THREAD_MULTIPLE;
    rf_libmpi.Comm_dup(rf_libmpi.COMM_WORLD, &mpi->world);
    if (connect_ranks(ranks, mpi, err) == RF_OK)
        rf_watchdog_connect(mpi->watchdog, mpi->world, mpi->hosts, mpi->serves_threads);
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
    mpi->serves_threads = true; /* as far as that matters, with no watchdog */
    if (connect_ranks(ranks, mpi, err) == RF_OK) return RF_OK;
    rf_ranks_stop(ranks);
    *ranks = rf_ranks_alone;
    return err->status;
}

void rf_ranks_stop(rf_ranks *ranks) {
    struct rf_mpi *mpi = ranks->mpi;
    if (!mpi) return;
    rf_meeting_part(ranks, (rf_patience){0});
    rf_watchdog_disconnect(mpi->watchdog);
    bool is_finalizing = mpi->finalizing.has_come;
    if (mpi->finalizing.is_set && !is_finalizing) {
        mpi->finalizing.is_set = false;
        rf_libmpi.Comm_delete_attr(rf_libmpi.COMM_SELF, mpi->finalizing.key);
        rf_libmpi.Comm_free_keyval(&mpi->finalizing.key);
    }
    rf_libmpi.Comm_free(&mpi->node);
    rf_libmpi.Comm_free(&mpi->meetings.comm);
    mpi->is_ending = true;
    rf_libmpi.Comm_free(&mpi->world);
    if (mpi->has_started_mpi && !is_finalizing) rf_libmpi.Finalize();
    rf_watchdog_stop(mpi->watchdog);
    ranks->mpi = NULL;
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
    return ranks->count > 1 && ranks->mpi && ranks->mpi->hosts ? ranks->mpi->culprit : -1;
}

bool rf_ranks_serve_threads(const rf_ranks *ranks) {
    return !ranks->mpi || ranks->mpi->serves_threads;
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
