/* The type Loader. Its failure is raised by `run`, on the thread whose callbacks may have caused
 * it. */
#include "tensor.h"

#include <unistd.h>

PyTypeObject *rf_py_loader_type;

/* A thread that waits for a batch looks for Ctrl-C this often. */
static const double patience_seconds = 0.05;

static void free_on_host(void *data) { riffle_free_batch(RIFFLE_NO_GPU, data); }

typedef struct {
    PyObject ob_base;
    riffle_loader *loader;
    PyObject *handles;      /* which keep their contexts */
    rf_py_context *context; /* while it runs */
    long long taken;
    pid_t process; /* that made it; the child of a fork leaves it alone */
} loader;

static bool to_batching(PyObject *args, PyObject **handles, riffle_batching *b) {
    long long size, start;
    unsigned long long seed, epoch;
    int shuffles, drop_last, on_device;
    if (!PyArg_ParseTuple(args, "O!LLpKKiipp", &PyTuple_Type, handles, &size, &start, &shuffles,
                          &seed, &epoch, &b->rank, &b->world, &drop_last, &on_device))
        return false;
    *b = (riffle_batching){size,     start,     shuffles,
                           seed,     epoch,     b->rank,
                           b->world, drop_last, on_device ? RIFFLE_DEVICE : RIFFLE_HOST};
    return true;
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    PyObject *handles;
    riffle_batching batching;
    if (!to_batching(args, &handles, &batching)) return NULL;
    int count = (int)PyTuple_Size(handles);
    riffle_value **values = calloc((size_t)count + 1, sizeof(riffle_value *));
    if (!values) return PyErr_NoMemory();
    rf_py_handle *handle;
    for (int i = 0; i < count && rf_py_to_handle(PyTuple_GetItem(handles, i), &handle); i++)
        values[i] = handle->value;
    loader *self = PyErr_Occurred() ? NULL : (loader *)PyType_GenericAlloc(type, 0);
    if (self) {
        self->handles = Py_NewRef(handles);
        self->process = getpid();
        self->loader = riffle_loader_new(&batching, count, values);
    }
    free(values);
    if (!self || self->loader) return (PyObject *)self;
    rf_py_raise();
    Py_DECREF(self);
    return NULL;
}

static void destroy(loader *self) {
    if (self->process == getpid()) riffle_loader_free(self->loader);
    Py_XDECREF(self->handles);
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyObject *run(loader *self, PyObject *object) {
    rf_py_context *context;
    if (!rf_py_to_context(object, &context)) {
        riffle_loader_run(self->loader, NULL); /* so that nobody waits for it */
        return NULL;
    }
    riffle_status status;
    self->context = context;
    RF_WITHOUT_GIL(context, status = riffle_loader_run(self->loader, context->context));
    self->context = NULL;
    return rf_py_failed(status) ? NULL : Py_NewRef(Py_None);
}

/* False if a signal handler has raised. A progress bar lasts only as long as the wait. */
static bool await(const loader *self, bool for_batch) {
    while (!PyErr_Occurred() && !riffle_loader_wait(self->loader, for_batch, 0)) {
        PyThreadState *thread = PyEval_SaveThread();
        riffle_loader_wait(self->loader, for_batch, patience_seconds);
        PyEval_RestoreThread(thread);
        PyErr_CheckSignals();
    }
    rf_py_context *context = self->context;
    if (context && context->shows_progress) {
        Py_INCREF((PyObject *)context);
        rf_py_end_progress(context);
        Py_DECREF(context);
    }
    return !PyErr_Occurred();
}

static PyObject *describe(loader *self, PyObject *unused) {
    (void)unused;
    riffle_epoch epoch;
    if (!await(self, false)) return NULL;
    if (riffle_loader_describe(self->loader, &epoch) != RIFFLE_OK) Py_RETURN_NONE;
    return Py_BuildValue("LL", (long long)epoch.rows, (long long)epoch.batches);
}

static PyObject *next(loader *self, PyObject *unused) {
    (void)unused;
    riffle_batch batch;
    riffle_epoch epoch;
    if (!await(self, true)) return NULL;
    if (riffle_loader_next(self->loader, &batch) != RIFFLE_OK || !batch.arrays) Py_RETURN_NONE;
    self->taken++;
    riffle_loader_describe(self->loader, &epoch);
    /* Making an object may let another thread take the next batch, so the caller has a lock. */
    Py_ssize_t count = PyTuple_Size(self->handles);
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; i < count; i++) {
        const riffle_array *array = &batch.arrays[i];
        if (!list) {
            riffle_free_batch(epoch.gpu, array->data);
            continue;
        }
        PyObject *item = epoch.gpu == RIFFLE_NO_GPU
                             ? rf_py_tensor_new(array, epoch.gpu, free_on_host, array->data)
                             : rf_py_tensor_adopt(array, epoch.gpu);
        if (item)
            PyList_SetItem(list, i, item);
        else
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *start(loader *self, PyObject *unused) {
    (void)unused;
    riffle_loader_start(self->loader);
    Py_RETURN_NONE;
}

static PyObject *cancel(loader *self, PyObject *unused) {
    (void)unused;
    if (self->process == getpid()) riffle_loader_cancel(self->loader);
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"run", (PyCFunction)run, METH_O, NULL},
    {"describe", (PyCFunction)describe, METH_NOARGS, NULL},
    {"start", (PyCFunction)start, METH_NOARGS, NULL},
    {"next", (PyCFunction)next, METH_NOARGS, NULL},
    {"cancel", (PyCFunction)cancel, METH_NOARGS, NULL},
    {0},
};

static PyObject *get_taken(loader *self, void *unused) {
    (void)unused;
    return PyLong_FromLongLong(self->taken);
}

static PyGetSetDef properties[] = {
    {"taken", .get = (getter)get_taken},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_getset, properties},
    {Py_tp_new, create},
    {Py_tp_dealloc, destroy},
    {Py_tp_methods, methods},
    {0},
};

PyType_Spec rf_py_loader_spec = {"riffle._native.Loader", sizeof(loader),
                                 .flags = Py_TPFLAGS_DEFAULT, .slots = slots};
