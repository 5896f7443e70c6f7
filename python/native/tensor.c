#include "tensor.h"

#include "dlpack.h"

#include <stdatomic.h>

/* A consumer may let go after Python has shut down, so it does not hold the Python object. */
typedef struct {
    atomic_int_least64_t references;
    riffle_array array;
    int gpu;
    void (*release)(void *user); /* or NULL for riffle_free */
    void *user;
} shared_array;

typedef struct {
    PyObject ob_base;
    shared_array *shared;
    Py_ssize_t shape[RIFFLE_MAX_DIMS], strides[RIFFLE_MAX_DIMS], bytes;
} tensor;

PyTypeObject *rf_py_tensor_type;

static void free_elements(const shared_array *shared) {
    if (shared->release)
        shared->release(shared->user);
    else
        riffle_free(shared->gpu, shared->array.data);
}

static void let_go(void *argument) {
    shared_array *shared = argument;
    if (--shared->references) return;
    free_elements(shared);
    free(shared);
}

PyObject *rf_py_tensor_new(const riffle_array *array, int gpu, void (*release)(void *user),
                           void *user) {
    shared_array made = {1, *array, gpu, release, user}, *shared = malloc(sizeof *shared);
    tensor *self = shared ? PyObject_New(tensor, rf_py_tensor_type) : NULL;
    if (!self) {
        free_elements(&made);
        free(shared);
        return PyErr_NoMemory();
    }
    self->shared = memcpy(shared, &made, sizeof made);
    self->bytes = rf_py_dtypes[array->dtype].bytes;
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        self->shape[axis] = array->shape[axis];
        self->strides[axis] = self->bytes;
        self->bytes *= array->shape[axis];
    }
    return (PyObject *)self;
}

PyObject *rf_py_tensor_adopt(const riffle_array *array, int gpu) {
    return rf_py_tensor_new(array, gpu, NULL, NULL);
}

static void destroy(tensor *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    let_go(self->shared);
    PyObject_Free(self);
    Py_DECREF(type);
}

static int get_buffer(tensor *self, Py_buffer *view, int flags) {
    const riffle_array *array = &self->shared->array;
    if (self->shared->gpu != RIFFLE_NO_GPU || (flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS) {
        PyErr_SetString(PyExc_BufferError, "a tensor is a buffer only on the host, and in C order");
        view->obj = NULL;
        return -1;
    }
    if (PyBuffer_FillInfo(view, (PyObject *)self, array->data, self->bytes, 0, flags) < 0)
        return -1;
    if (!(flags & PyBUF_ND)) return 0;
    view->itemsize = rf_py_dtypes[array->dtype].bytes;
    view->ndim = array->ndim;
    view->shape = self->shape;
    if (view->strides) view->strides = self->strides;
    if (view->format) view->format = (char *)rf_py_dtypes[array->dtype].format;
    return 0;
}

/* A consumer's kernels may have changed the elements, so a copy from a GPU waits for them. */
static PyObject *copy_to(tensor *self, PyObject *args) {
    int gpu, own = self->shared->gpu;
    if (!PyArg_ParseTuple(args, "i", &gpu)) return NULL;
    riffle_array copy = self->shared->array;
    PyThreadState *thread = PyEval_SaveThread();
    copy.data = riffle_allocate(gpu, self->bytes);
    bool is_copied = copy.data && riffle_synchronize(own) == RIFFLE_OK &&
                     riffle_copy(own == RIFFLE_NO_GPU ? gpu : own, copy.data,
                                 self->shared->array.data, self->bytes) == RIFFLE_OK;
    if (!is_copied) riffle_free(gpu, copy.data);
    PyEval_RestoreThread(thread);
    return is_copied ? rf_py_tensor_adopt(&copy, gpu) : rf_py_raise();
}

static PyObject *capsule(tensor *self, PyObject *args) {
    int is_versioned, is_copy;
    if (!PyArg_ParseTuple(args, "pp", &is_versioned, &is_copy)) return NULL;
    shared_array *shared = self->shared;
    shared->references++;
    return rf_py_dlpack_capsule(&shared->array, shared->gpu, is_versioned, is_copy, let_go, shared);
}

static PyObject *describe(tensor *self, PyObject *unused) {
    (void)unused;
    const riffle_array *array = &self->shared->array;
    return Py_BuildValue("NiNi", PyLong_FromVoidPtr(array->data), array->dtype, rf_py_shape(array),
                         self->shared->gpu);
}

static PyMethodDef methods[] = {
    {"capsule", (PyCFunction)capsule, METH_VARARGS, NULL},
    {"copy_to", (PyCFunction)copy_to, METH_VARARGS, NULL},
    {"describe", (PyCFunction)describe, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {Py_bf_getbuffer, get_buffer}, {0}};

PyType_Spec rf_py_tensor_spec = {"riffle._native.Tensor", sizeof(tensor),
                                 .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                 .slots = slots};
