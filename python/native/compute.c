/* Computing values into tensors, or into the store. */
#include "tensor.h"

riffle_value **rf_py_values_of(PyObject *handles, int *count) {
    Py_ssize_t size = PyTuple_Size(handles);
    riffle_value **values =
        size > INT_MAX ? NULL : (riffle_value **)PyMem_Calloc(2 * (size_t)size, sizeof(void *));
    if (!values) PyErr_NoMemory();
    *count = (int)size;
    for (int i = 0; values && i < *count; i++) {
        rf_py_handle *handle;
        if (!rf_py_to_handle(PyTuple_GetItem(handles, i), &handle)) {
            PyMem_Free((void *)values);
            return NULL;
        }
        values[i] = handle->value;
    }
    return values;
}

/* Takes over the item. If it is NULL, the list is dropped, and stays NULL. */
static void set_item(PyObject **list, int index, PyObject *item) {
    if (*list && item) {
        PyList_SetItem(*list, index, item);
        return;
    }
    Py_XDECREF(item);
    Py_CLEAR(*list);
}

/* An output has no result. */
static PyObject *result_of(const riffle_array *array) {
    if (!array->data) Py_RETURN_NONE;
    bool on_gpu = array->memory == RIFFLE_DEVICE;
    return rf_py_tensor_adopt(array, on_gpu ? riffle_gpu_of(array->data) : RIFFLE_NO_GPU);
}

static PyObject *compute(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    PyObject *handles, *results = NULL;
    int count, on_gpu = 0, gpu = RIFFLE_NO_GPU, own_rows = 0;
    if (!PyArg_ParseTuple(args, "O&O!|pip", rf_py_to_context, &context, &PyTuple_Type, &handles,
                          &on_gpu, &gpu, &own_rows))
        return NULL;
    riffle_value **values = rf_py_values_of(handles, &count);
    if (!values) return NULL;
    riffle_target *targets = PyMem_Calloc((size_t)count, sizeof *targets);
    if (!targets) {
        PyErr_NoMemory();
        goto done;
    }
    for (int i = 0; i < count; i++)
        targets[i] =
            (riffle_target){values[i], .array.memory = on_gpu ? RIFFLE_DEVICE : RIFFLE_HOST,
                            .own_rows = own_rows, .gpu_number = 1 + gpu};
    riffle_status status;
    RF_WITHOUT_GIL(context, status = riffle_compute(context->context, count, targets));
    if (!rf_py_failed(status)) results = PyList_New(count);
    for (int i = 0; i < count; i++) set_item(&results, i, result_of(&targets[i].array));
done:
    PyMem_Free(targets);
    PyMem_Free((void *)values);
    return results;
}

static PyObject *persist(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    PyObject *handles;
    int count;
    if (!PyArg_ParseTuple(args, "O&O!", rf_py_to_context, &context, &PyTuple_Type, &handles))
        return NULL;
    riffle_value **values = rf_py_values_of(handles, &count);
    if (!values) return NULL;
    riffle_value **made = values + count;
    riffle_status status;
    RF_WITHOUT_GIL(context, status = riffle_persist(context->context, count, values, made));
    PyObject *results = rf_py_failed(status) ? NULL : PyList_New(count);
    for (int i = 0; i < count; i++) set_item(&results, i, rf_py_new_handle(context, made[i]));
    PyMem_Free((void *)values);
    return results;
}

PyMethodDef rf_py_compute_functions[] = {
    {"compute", compute, METH_VARARGS, NULL},
    {"persist", persist, METH_VARARGS, NULL},
    {0},
};
