/* GPUs, and the one that a value is placed on. A GPU is its ordinal, and the host is -1. */
#include "native.h"

/* The first call starts CUDA, which takes long. */
static PyObject *gpus(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    int count = riffle_gpu_count(), current = riffle_current_gpu();
    PyEval_RestoreThread(thread);
    return Py_BuildValue("ii", count, current);
}

static PyObject *empty_cache(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    riffle_empty_cache();
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}

static PyObject *place(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_handle *handle;
    int gpu;
    if (!PyArg_ParseTuple(args, "O&i", rf_py_to_handle, &handle, &gpu)) return NULL;
    riffle_value *value;
    RF_WITHOUT_GIL(handle->context,
                   value = riffle_place(handle->context->context, handle->value, gpu));
    return rf_py_new_handle(handle->context, value);
}

static PyObject *place_of(PyObject *module, PyObject *object) {
    (void)module;
    rf_py_handle *handle;
    int gpu;
    if (!rf_py_to_handle(object, &handle)) return NULL;
    return riffle_place_of(handle->value, &gpu) ? PyLong_FromLong(gpu) : Py_NewRef(Py_None);
}

PyMethodDef rf_py_device_functions[] = {
    {"gpus", gpus, METH_NOARGS, NULL},
    {"empty_cache", empty_cache, METH_NOARGS, NULL},
    {"place", place, METH_VARARGS, NULL},
    {"place_of", place_of, METH_O, NULL},
    {0},
};
