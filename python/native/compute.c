/* The program's arrays as values, and values as its arrays. */
#include "native.h"

/* From any thread, without the GIL. */
static void release_buffer(void *view) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyBuffer_Release(view);
    PyMem_Free(view);
    PyGILState_Release(gil);
}

static PyObject *wrap(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    PyObject *object;
    int dtype;
    if (!PyArg_ParseTuple(args, "O&Oi", rf_py_to_context, &context, &object, &dtype)) return NULL;
    Py_buffer *view = PyMem_New(Py_buffer, 1);
    if (!view) return PyErr_NoMemory();
    if (PyObject_GetBuffer(object, view, PyBUF_C_CONTIGUOUS) < 0) {
        PyMem_Free(view);
        return NULL;
    }
    riffle_array array = {view->buf, (riffle_dtype)dtype, .ndim = view->ndim};
    for (int axis = 0; axis < view->ndim && axis < RIFFLE_MAX_DIMS; axis++)
        array.shape[axis] = view->shape[axis];
    riffle_value *value;
    RF_WITHOUT_GIL(context, value = riffle_wrap(context->context, &array, release_buffer, view));
    return rf_py_new_handle(context, value);
}

typedef struct {
    PyObject *allocator;
    PyObject *array; /* that it gave, or NULL */
} result;

/* On one of Riffle's threads. The engine reports a failure. */
static void *allocate(void *user, const riffle_array *layout) {
    result *r = user;
    Py_buffer view = {0};
    PyGILState_STATE gil = PyGILState_Ensure();
    r->array = PyObject_CallFunction(r->allocator, "iN", layout->dtype, rf_py_shape(layout));
    if (r->array && PyObject_GetBuffer(r->array, &view, PyBUF_CONTIG) == 0) PyBuffer_Release(&view);
    PyErr_Clear();
    PyGILState_Release(gil);
    return view.buf;
}

static PyObject *compute(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    PyObject *handles, *allocator, *arrays = NULL;
    if (!PyArg_ParseTuple(args, "O&O!O", rf_py_to_context, &context, &PyTuple_Type, &handles,
                          &allocator))
        return NULL;
    int count = (int)PyTuple_Size(handles);
    riffle_target *targets = PyMem_Calloc((size_t)count, sizeof *targets);
    result *results = PyMem_Calloc((size_t)count, sizeof *results);
    if (!targets || !results) {
        PyErr_NoMemory();
        goto done;
    }
    for (int i = 0; i < count; i++) {
        rf_py_handle *handle;
        if (!rf_py_to_handle(PyTuple_GetItem(handles, i), &handle)) goto done;
        results[i].allocator = allocator;
        targets[i] = (riffle_target){handle->value, .allocate = allocate, .user = &results[i]};
    }
    riffle_status status;
    RF_WITHOUT_GIL(context, status = riffle_compute(context->context, count, targets));
    if (!rf_py_failed(status)) arrays = PyList_New(count);
    for (int i = 0; arrays && i < count; i++)
        PyList_SetItem(arrays, i, Py_NewRef(results[i].array ? results[i].array : Py_None));
done:
    for (int i = 0; results && i < count; i++) Py_XDECREF(results[i].array);
    PyMem_Free(targets);
    PyMem_Free(results);
    return arrays;
}

PyMethodDef rf_py_compute_functions[] = {
    {"wrap", wrap, METH_VARARGS, NULL},
    {"compute", compute, METH_VARARGS, NULL},
    {0},
};
