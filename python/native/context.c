/* The type Context, and the callbacks that run on a thread while it waits in Riffle.
 * Such a callback leaves its exception set, which cancels the call and is raised when that ends. */
#include "native.h"

#include <pthread.h>
#include <time.h>

PyTypeObject *rf_py_context_type;

static unsigned forks;

static void count_fork(void) { forks++; }

static void watch_for_forks(void) { pthread_atfork(NULL, NULL, count_fork); }

bool rf_py_is_usable(const rf_py_context *context) {
    return context->context && context->forks == forks;
}

int rf_py_to_context(PyObject *object, rf_py_context **out) {
    if (!PyObject_TypeCheck(object, rf_py_context_type))
        PyErr_SetString(PyExc_TypeError, "expected a context");
    else if (!((rf_py_context *)object)->context)
        PyErr_SetString(PyExc_RuntimeError, "Riffle has shut down");
    else
        return (*out = (rf_py_context *)object), 1;
    return 0;
}

static bool check_signals(void *unused) {
    static PyObject *lend_lock;
    (void)unused;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!PyErr_Occurred())
        Py_XDECREF(RF_PY_CALL(&lend_lock, "riffle._sliced", "lend_h5py_lock", NULL));
    bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyGILState_Release(gil);
    return has_raised;
}

static void show_progress(void *user, const riffle_progress *p) {
    rf_py_context *self = user;
    char line[160], bar[160];
    riffle_progress_text(p, false, line, sizeof line);
    riffle_progress_text(p, true, bar, sizeof bar);
    PyGILState_STATE gil = PyGILState_Ensure();
    self->shows_progress = true;
    if (!PyErr_Occurred())
        Py_XDECREF(PyObject_CallFunction(self->progress, "i(iiLLss)", riffle_rank(self->context),
                                         p->pass, p->pass_count, (long long)p->rows_done,
                                         (long long)p->rows, line, bar));
    PyGILState_Release(gil);
}

/* An exception of the call itself matters more than one from here. */
void rf_py_end_progress(rf_py_context *self) {
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    self->shows_progress = false;
    Py_XDECREF(PyObject_CallFunction(self->progress, "iO", riffle_rank(self->context), Py_None));
    if (type) PyErr_Restore(type, exception, traceback);
}

static void show_notice(void *user, const char *text) {
    const rf_py_context *self = user;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!PyErr_Occurred()) Py_XDECREF(PyObject_CallFunction(self->notice, "N", rf_py_text(text)));
    PyGILState_Release(gil);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static char *names[] = {"progress", "notice", NULL};
    PyObject *progress, *notice;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "OO", names, &progress, &notice)) return NULL;
    pthread_once(&once, watch_for_forks);
    rf_py_context *self = (rf_py_context *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->forks = forks;
    self->progress = Py_NewRef(progress);
    self->notice = Py_NewRef(notice);
    self->context = riffle_context_new();
    if (!self->context) {
        Py_DECREF(self);
        return rf_py_raise();
    }
    riffle_set_observer(self->context, progress == Py_None ? NULL : show_progress, show_notice,
                        self);
    riffle_set_progress_interval(self->context, 0.05);
    riffle_set_poll(self->context, check_signals, NULL);
    return (PyObject *)self;
}

/* Gives the threads that are in it a few seconds to stop, and so to remove their outputs. */
static void stop_other_threads(rf_py_context *self) {
    enum { TRIES = 500, PAUSE_NANOSECONDS = 10000000 };
    for (int i = 0; self->waiting && i < TRIES; i++) {
        riffle_cancel(self->context);
        PyThreadState *thread = PyEval_SaveThread();
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
        PyEval_RestoreThread(thread);
    }
}

/* One that another thread uses, as a daemon thread may at exit, can only be stopped. */
static PyObject *close_context(rf_py_context *self, PyObject *unused) {
    (void)unused;
    if (!rf_py_is_usable(self)) Py_RETURN_NONE;
    riffle_context *context = self->context;
    if (self->waiting) {
        stop_other_threads(self);
        Py_RETURN_NONE;
    }
    self->context = NULL;
    RF_WITHOUT_GIL(self, riffle_set_poll(context, NULL, NULL); riffle_context_free(context));
    Py_RETURN_NONE;
}

static void destroy(rf_py_context *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    Py_DECREF(close_context(self, NULL));
    Py_XDECREF(self->progress);
    Py_XDECREF(self->notice);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyObject *set_option(PyObject *object, PyObject *args) {
    rf_py_context *self;
    const char *name, *source;
    PyObject *value;
    if (!rf_py_to_context(object, &self) || !PyArg_ParseTuple(args, "sOs", &name, &value, &source))
        return NULL;
    PyObject *utf8 = value == Py_None ? NULL : rf_py_utf8(value);
    if (PyErr_Occurred()) return NULL;
    const char *text = utf8 ? PyBytes_AsString(utf8) : NULL;
    riffle_status status;
    RF_WITHOUT_GIL(self, status = riffle_set_option_from(self->context, name, text, source));
    Py_XDECREF(utf8);
    return rf_py_failed(status) ? NULL : Py_NewRef(Py_None);
}

static PyObject *expect_unchanged(PyObject *object, PyObject *args) {
    rf_py_context *self;
    const char *path;
    long long since;
    if (!rf_py_to_context(object, &self) || !PyArg_ParseTuple(args, "yL", &path, &since))
        return NULL;
    riffle_status status;
    RF_WITHOUT_GIL(self,
                   status = riffle_expect_unchanged(self->context, *path ? path : NULL, since));
    return rf_py_failed(status) ? NULL : Py_NewRef(Py_None);
}

static PyObject *get_rank(rf_py_context *self, void *unused) {
    (void)unused;
    return PyLong_FromLong(riffle_rank(self->context));
}

static PyObject *get_rank_count(rf_py_context *self, void *unused) {
    (void)unused;
    return PyLong_FromLong(riffle_rank_count(self->context));
}

static PyMethodDef methods[] = {
    {"close", (PyCFunction)close_context, METH_NOARGS, NULL},
    {"expect_unchanged", expect_unchanged, METH_VARARGS, NULL},
    {"set_option", set_option, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {"rank", .get = (getter)get_rank},
    {"rank_count", .get = (getter)get_rank_count},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, create},
    {Py_tp_dealloc, destroy},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

PyType_Spec rf_py_context_spec = {"riffle._native.Context", sizeof(rf_py_context),
                                  .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                                  .slots = slots};
