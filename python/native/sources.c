/* Other libraries' arrays as values. A riffle._foreign.Source describes each, and keeps it alive.
 * Its methods run on the thread that waits in Riffle, and leave their exceptions set there. */
#include "dlpack.h"

typedef struct {
    PyObject *source;
    int64_t row_bytes;
} wrapped;

PyObject *rf_py_source_object(void *user) { return Py_NewRef(((wrapped *)user)->source); }

static void release(void *user) {
    wrapped *w = user;
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DECREF(w->source);
    PyGILState_Release(gil);
    free(w);
}

static int pin(void *user) {
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!PyErr_Occurred()) Py_XDECREF(PyObject_CallMethod(((wrapped *)user)->source, "pin", NULL));
    int code = PyErr_Occurred() != NULL;
    PyGILState_Release(gil);
    return code;
}

/* It runs after a failure too, whose exception is the one to keep. */
static void unpin(void *user) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(PyObject_CallMethod(((wrapped *)user)->source, "unpin", NULL));
    if (type) PyErr_Restore(type, value, traceback);
    PyGILState_Release(gil);
}

static int read_rows(void *user, int64_t first_row, int64_t rows, void *to) {
    const wrapped *w = user;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *array = PyErr_Occurred() ? NULL
                                       : PyObject_CallMethod(w->source, "read", "LL",
                                                             (long long)first_row, (long long)rows);
    Py_buffer view;
    if (array && PyObject_GetBuffer(array, &view, PyBUF_SIMPLE) == 0) {
        if (view.len == rows * w->row_bytes)
            memcpy(to, view.buf, (size_t)view.len);
        else
            PyErr_SetString(PyExc_ValueError, "a source gave the wrong number of bytes");
        PyBuffer_Release(&view);
    }
    Py_XDECREF(array);
    int code = PyErr_Occurred() != NULL;
    PyGILState_Release(gil);
    return code;
}

/* Returns how many there are, or -1. */
static int read_numbers(PyObject *tuple, int64_t *numbers) {
    Py_ssize_t count = PyTuple_Size(tuple);
    if (count > RIFFLE_MAX_DIMS)
        PyErr_Format(PyExc_ValueError, "an array has at most %d axes, not %zd", RIFFLE_MAX_DIMS,
                     count);
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        numbers[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
    return PyErr_Occurred() ? -1 : (int)count;
}

static PyObject *wrap(PyObject *module, PyObject *args, PyObject *keywords) {
    static char *names[] = {"context",      "source",     "dtype",      "shape",    "address",
                            "strides",      "on_gpu",     "is_swapped", "own_rows", "is_constant",
                            "is_read_only", "chunk_rows", NULL};
    (void)module;
    rf_py_context *context;
    PyObject *source, *shape, *strides = Py_None;
    unsigned long long address = 0;
    long long chunk_rows = 0;
    int dtype, on_gpu = 0, is_swapped = 0, own_rows = 0, is_constant = 0, is_read_only = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&OiO|KOpppppL", names, rf_py_to_context,
                                     &context, &source, &dtype, &shape, &address, &strides, &on_gpu,
                                     &is_swapped, &own_rows, &is_constant, &is_read_only,
                                     &chunk_rows))
        return NULL;
    if (dtype < 0 || dtype > RIFFLE_FLOAT64) return PyErr_Format(PyExc_TypeError, "no such dtype");
    riffle_source given = {
        .array = {.dtype = (riffle_dtype)dtype, .memory = on_gpu ? RIFFLE_DEVICE : RIFFLE_HOST},
        .has_strides = strides != Py_None,
        .is_swapped = is_swapped,
        .own_rows = own_rows,
        .is_constant = is_constant,
        .is_read_only = is_read_only,
        .read = chunk_rows ? read_rows : NULL,
        .chunk_rows = chunk_rows,
        .reads_on_caller = true,
        .pin = is_constant ? NULL : pin,
        .unpin = is_constant ? NULL : unpin,
        .release = release};
    memcpy((void *)&given.array.data, &address, sizeof given.array.data);
    given.array.ndim = read_numbers(shape, given.array.shape);
    if (given.array.ndim < 0 || (given.has_strides && read_numbers(strides, given.strides) < 0))
        return NULL;
    wrapped *w = given.user = malloc(sizeof *w);
    if (!w) return PyErr_NoMemory();
    uint64_t row_bytes = rf_py_dtypes[dtype].bytes; /* the library refuses one that overflows */
    for (int axis = 1; axis < given.array.ndim; axis++)
        row_bytes *= (uint64_t)given.array.shape[axis];
    *w = (wrapped){Py_NewRef(source), (int64_t)row_bytes};
    riffle_value *value;
    RF_WITHOUT_GIL(context, value = riffle_wrap_source(context->context, &given));
    return rf_py_new_handle(context, value);
}

PyMethodDef rf_py_source_functions[] = {
    {"wrap", (PyCFunction)(void (*)(void))wrap, METH_VARARGS | METH_KEYWORDS, NULL},
    {0},
};
