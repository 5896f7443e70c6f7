/* DLPack's capsules: making one for an array of Riffle's, and looking into another library's. */
#include "dlpack.h"

const rf_py_dtype rf_py_dtypes[] = {
    [RIFFLE_BOOL] = {RF_DL_BOOL, 1, "?"},     [RIFFLE_INT8] = {RF_DL_INT, 1, "b"},
    [RIFFLE_INT16] = {RF_DL_INT, 2, "h"},     [RIFFLE_INT32] = {RF_DL_INT, 4, "i"},
    [RIFFLE_INT64] = {RF_DL_INT, 8, "l"},     [RIFFLE_UINT8] = {RF_DL_UINT, 1, "B"},
    [RIFFLE_UINT16] = {RF_DL_UINT, 2, "H"},   [RIFFLE_UINT32] = {RF_DL_UINT, 4, "I"},
    [RIFFLE_UINT64] = {RF_DL_UINT, 8, "L"},   [RIFFLE_FLOAT16] = {RF_DL_FLOAT, 2, "e"},
    [RIFFLE_FLOAT32] = {RF_DL_FLOAT, 4, "f"}, [RIFFLE_FLOAT64] = {RF_DL_FLOAT, 8, "d"},
};

static const char legacy_name[] = "dltensor", versioned_name[] = "dltensor_versioned";

typedef struct {
    rf_dl_legacy legacy;
    rf_dl_versioned versioned;
    int64_t shape[RIFFLE_MAX_DIMS], strides[RIFFLE_MAX_DIMS];
    void (*release)(void *user);
    void *user;
} exported;

static void delete_exported(exported *e) {
    e->release(e->user);
    free(e);
}

static void delete_legacy(rf_dl_legacy *self) { delete_exported(self->manager); }

static void delete_versioned(rf_dl_versioned *self) { delete_exported(self->manager); }

/* A consumer renames the capsule, and then it is the one that calls the deleter. */
static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, legacy_name))
        delete_legacy(PyCapsule_GetPointer(capsule, legacy_name));
    else if (PyCapsule_IsValid(capsule, versioned_name))
        delete_versioned(PyCapsule_GetPointer(capsule, versioned_name));
}

PyObject *rf_py_dlpack_capsule(const riffle_array *array, int gpu, bool is_versioned, bool is_copy,
                               void (*release)(void *user), void *user) {
    exported *e = malloc(sizeof *e);
    if (!e) {
        release(user);
        return PyErr_NoMemory();
    }
    const rf_py_dtype *dtype = &rf_py_dtypes[array->dtype];
    bool on_host = gpu == RIFFLE_NO_GPU;
    rf_dl_tensor tensor = {.data = array->data,
                           .device_type = on_host ? RF_DL_CPU : RF_DL_CUDA,
                           .device_id = on_host ? 0 : gpu,
                           .ndim = array->ndim,
                           .code = dtype->code,
                           .bits = 8 * dtype->bytes,
                           .lanes = 1,
                           .shape = e->shape,
                           .strides = e->strides};
    *e = (exported){.legacy = {tensor, e, delete_legacy},
                    .versioned = {1, 0, e, delete_versioned, is_copy ? RF_DL_IS_COPIED : 0, tensor},
                    .release = release,
                    .user = user};
    int64_t stride = 1;
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        e->shape[axis] = array->shape[axis];
        e->strides[axis] = stride;
        stride *= array->shape[axis] ? array->shape[axis] : 1;
    }
    PyObject *capsule = is_versioned ? PyCapsule_New(&e->versioned, versioned_name, destroy_capsule)
                                     : PyCapsule_New(&e->legacy, legacy_name, destroy_capsule);
    if (!capsule) delete_exported(e);
    return capsule;
}

static int dtype_of(const rf_dl_tensor *tensor) {
    for (int dtype = 0; dtype <= RIFFLE_FLOAT64 && tensor->lanes == 1; dtype++)
        if (rf_py_dtypes[dtype].code == tensor->code &&
            8 * rf_py_dtypes[dtype].bytes == tensor->bits)
            return dtype;
    PyErr_Format(PyExc_TypeError,
                 "Riffle has no dtype for DLPack's type %d of %d bits, such as bfloat16 or a "
                 "complex one; convert the array first",
                 tensor->code, tensor->bits * tensor->lanes);
    return -1;
}

/* None for no numbers. */
static PyObject *tuple_of(const int64_t *numbers, int count) {
    if (!numbers && count) Py_RETURN_NONE;
    riffle_array lengths = {.ndim = count};
    for (int i = 0; i < count; i++) lengths.shape[i] = numbers[i];
    return rf_py_shape(&lengths);
}

/* The capsule is left unused, so it owns the memory for as long as it lives. */
static PyObject *describe_dlpack(PyObject *module, PyObject *capsule) {
    (void)module;
    const rf_dl_tensor *tensor;
    bool is_read_only = false;
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        const rf_dl_versioned *managed = PyCapsule_GetPointer(capsule, versioned_name);
        if (managed->major != 1)
            return PyErr_Format(PyExc_BufferError, "Riffle reads DLPack 1, and this is DLPack %u",
                                managed->major);
        tensor = &managed->tensor;
        is_read_only = managed->flags & RF_DL_READ_ONLY;
    } else if (PyCapsule_IsValid(capsule, legacy_name)) {
        tensor = &((const rf_dl_legacy *)PyCapsule_GetPointer(capsule, legacy_name))->tensor;
    } else {
        return PyErr_Format(PyExc_BufferError, "__dlpack__ must give an unused DLPack capsule");
    }
    if (tensor->ndim < 0 || tensor->ndim > RIFFLE_MAX_DIMS)
        return PyErr_Format(PyExc_ValueError, "an array has at most %d axes, not %d",
                            RIFFLE_MAX_DIMS, tensor->ndim);
    int dtype = dtype_of(tensor);
    if (dtype < 0) return NULL;
    unsigned long long address = tensor->data ? (uintptr_t)tensor->data + tensor->byte_offset : 0;
    return Py_BuildValue("KiNNiO", address, dtype, tuple_of(tensor->shape, tensor->ndim),
                         tuple_of(tensor->strides, tensor->ndim), tensor->device_type,
                         is_read_only ? Py_True : Py_False);
}

PyMethodDef rf_py_dlpack_functions[] = {
    {"describe_dlpack", describe_dlpack, METH_O, NULL},
    {0},
};
