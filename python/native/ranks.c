/* How a context gets its ranks, and leaves them. */
#include "native.h"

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
    return rf_py_failed(status) ? NULL : Py_NewRef(Py_None);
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
    {"shared_variables", shared_variables, METH_O, NULL},
    {"leave", leave, METH_VARARGS, NULL},
    {0},
};
