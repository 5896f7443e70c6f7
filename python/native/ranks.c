/* How a context gets its ranks, and leaves them. */
#include "native.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { ABORT_SECONDS = 10 };

/* The other ranks would wait for ever, so no exception would do. It may be called on any thread. */
static void abort_ranks(void *context, const char *text) {
    static atomic_flag aborting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&aborting)) pause();
    fprintf(stderr, "riffle: error: %s\n", text);
    alarm(ABORT_SECONDS); /* what follows may hang too */
    riffle_abort(context);
    _exit(EXIT_FAILURE);
}

static void warn_of_slow_rank(void *context, const char *text) {
    (void)context;
    fprintf(stderr, "riffle: note: %s\n", text);
}

static sem_t terminated;
static pid_t cleaning_process;

static void die_of_sigterm(void) {
    signal(SIGTERM, SIG_DFL);
    kill(getpid(), SIGTERM);
}

static void hear_sigterm(int number) {
    (void)number;
    if (getpid() == cleaning_process)
        sem_post(&terminated);
    else
        die_of_sigterm(); /* the child of a fork has no thread to wake */
}

static void *clean_up_and_die(void *unused) {
    while (sem_wait(&terminated) != 0) {
    } /* a signal handler has run */
    riffle_remove_unfinished_outputs(NULL);
    die_of_sigterm();
    return unused;
}

/* A launcher ends its ranks with SIGTERM, at Ctrl-C or when one of them has died. Python's handlers
 * do not run while a script waits in MPI, so this has a thread. It leaves a script's handler alone.
 */
static void clean_up_at_sigterm(void) {
    struct sigaction action;
    pthread_t thread;
    if (cleaning_process || sigaction(SIGTERM, NULL, &action) != 0 ||
        action.sa_handler != SIG_DFL || sem_init(&terminated, 0, 0) != 0 ||
        pthread_create(&thread, NULL, clean_up_and_die, NULL) != 0)
        return;
    pthread_detach(thread);
    cleaning_process = getpid();
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = hear_sigterm, .sa_flags = SA_RESTART},
              NULL);
}

static riffle_status join_ranks(riffle_context *context, const int *fortran_handle) {
    riffle_set_fatal_handler(context, abort_ranks, warn_of_slow_rank, context);
    if (fortran_handle) return riffle_set_communicator(context, *fortran_handle);
    riffle_status status = riffle_join_launch(context, false);
    return status == RIFFLE_OK ? riffle_check_launch(context, NULL) : status;
}

static PyObject *join(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *self;
    int handle;
    if (!PyArg_ParseTuple(args, "O&|i", rf_py_to_context, &self, &handle)) return NULL;
    const int *given = PyTuple_Size(args) > 1 ? &handle : NULL;
    riffle_status status;
    RF_WITHOUT_GIL(self, status = join_ranks(self->context, given));
    if (riffle_rank_count(self->context) > 1) clean_up_at_sigterm();
    return rf_py_failed(status) ? NULL : Py_NewRef(Py_None);
}

static PyObject *refuse_collectives(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *self;
    const char *reason;
    if (!PyArg_ParseTuple(args, "O&s", rf_py_to_context, &self, &reason)) return NULL;
    RF_WITHOUT_GIL(self, riffle_refuse_collectives(self->context, reason));
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *shared_variables(PyObject *module, PyObject *context) {
    (void)module;
    rf_py_context *self;
    if (!rf_py_to_context(context, &self)) return NULL;
    char *const *variables;
    RF_WITHOUT_GIL(self, variables = riffle_shared_variables(self->context));
    if (!variables || PyErr_Occurred()) return rf_py_raise();
    PyObject *list = PyList_New(0);
    for (; list && *variables; variables++) {
        PyObject *text = rf_py_text(*variables);
        if (!text || PyList_Append(list, text) < 0) Py_CLEAR(list);
        Py_XDECREF(text);
    }
    return list;
}

static PyObject *leave(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *self;
    int has_failed;
    if (!PyArg_ParseTuple(args, "O&p", rf_py_to_context, &self, &has_failed)) return NULL;
    if (!self->waiting) RF_WITHOUT_GIL(self, riffle_leave(self->context, has_failed));
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

PyMethodDef rf_py_rank_functions[] = {
    {"join", join, METH_VARARGS, NULL},
    {"refuse_collectives", refuse_collectives, METH_VARARGS, NULL},
    {"shared_variables", shared_variables, METH_O, NULL},
    {"leave", leave, METH_VARARGS, NULL},
    {0},
};
