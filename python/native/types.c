/* What is known without computing: types, attributes' numbers, and whether a path is free. */
#include "native.h"

/* As riffle._elements takes it. */
static PyObject *describe(const riffle_type *type) {
    PyObject *fields = PyTuple_New(type->field_count);
    for (int i = 0; fields && i < type->field_count; i++) {
        const riffle_type *field = &type->fields[i];
        PyObject *pair = Py_BuildValue("NN", rf_py_text(field->name), describe(field));
        if (!pair || PyTuple_SetItem(fields, i, pair) < 0) Py_CLEAR(fields);
    }
    if (!fields) return NULL;
    riffle_array axes = {.ndim = type->ndim};
    memcpy(axes.shape, type->shape, sizeof axes.shape);
    return Py_BuildValue("(iiLizN)N", type->elements, type->dtype, (long long)type->length,
                         type->is_text, type->calendar, fields, rf_py_shape(&axes));
}

static PyObject *type_of(PyObject *module, PyObject *object) {
    (void)module;
    rf_py_handle *handle;
    if (!rf_py_to_handle(object, &handle)) return NULL;
    riffle_type *type;
    RF_WITHOUT_GIL(handle->context, type = riffle_type_of(handle->context->context, handle->value));
    PyObject *result = type && !PyErr_Occurred() ? describe(type) : rf_py_raise();
    free(type);
    return result;
}

static PyObject *known_array(PyObject *module, PyObject *object) {
    static const int sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8};
    (void)module;
    rf_py_handle *handle;
    if (!rf_py_to_handle(object, &handle)) return NULL;
    riffle_array array;
    riffle_status status;
    RF_WITHOUT_GIL(handle->context,
                   status = riffle_known_array(handle->context->context, handle->value, &array));
    Py_ssize_t bytes = sizes[array.dtype];
    for (int axis = 0; axis < array.ndim; axis++) bytes *= array.shape[axis];
    PyObject *result = rf_py_failed(status) ? NULL
                       : !array.data
                           ? Py_NewRef(Py_None)
                           : Py_BuildValue("iNN", array.dtype, rf_py_shape(&array),
                                           PyByteArray_FromStringAndSize(array.data, bytes));
    free(array.data);
    return result;
}

static PyObject *check_output(PyObject *module, PyObject *object) {
    (void)module;
    rf_py_handle *handle;
    if (!rf_py_to_handle(object, &handle)) return NULL;
    riffle_status status;
    RF_WITHOUT_GIL(handle->context,
                   status = riffle_check_output(handle->context->context, handle->value));
    return rf_py_failed(status) ? NULL : Py_NewRef(Py_None);
}

PyMethodDef rf_py_type_functions[] = {
    {"type_of", type_of, METH_O, NULL},
    {"known_array", known_array, METH_O, NULL},
    {"check_output", check_output, METH_O, NULL},
    {0},
};
