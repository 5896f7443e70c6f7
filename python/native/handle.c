/* The type Handle, which owns one riffle_value, and what can be asked of it. */
#include "native.h"

#include <structmember.h>

PyTypeObject *rf_py_handle_type;

PyObject *rf_py_new_handle(rf_py_context *context, riffle_value *value) {
    rf_py_handle *self =
        value && !PyErr_Occurred() ? PyObject_New(rf_py_handle, rf_py_handle_type) : NULL;
    if (!self) {
        rf_py_raise();
        riffle_release(value);
        return NULL;
    }
    riffle_kind kind = RIFFLE_KIND_OTHER; /* which a keyword keeps */
    riffle_kind_of(context->context, value, &kind);
    self->context = (rf_py_context *)Py_NewRef((PyObject *)context);
    self->value = value;
    self->kind = kind;
    return (PyObject *)self;
}

static void destroy(rf_py_handle *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    if (rf_py_is_usable(self->context)) riffle_release(self->value);
    Py_DECREF(self->context);
    PyObject_Free(self);
    Py_DECREF(type);
}

int rf_py_to_handle(PyObject *object, rf_py_handle **out) {
    if (!Py_IS_TYPE(object, rf_py_handle_type)) {
        PyErr_SetString(PyExc_TypeError, "expected a handle");
        return 0;
    }
    *out = (rf_py_handle *)object;
    return rf_py_to_context((PyObject *)(*out)->context, &(rf_py_context *){0});
}

PyObject *rf_py_utf8(PyObject *text) {
    PyObject *utf8 = PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape");
    /* Without a length to fill in, this refuses a NUL. */
    if (utf8 && PyBytes_AsStringAndSize(utf8, &(char *){0}, NULL) < 0) Py_CLEAR(utf8);
    return utf8;
}

PyObject *rf_py_text(const char *utf8) {
    return PyUnicode_DecodeUTF8(utf8, (Py_ssize_t)strlen(utf8), "surrogateescape");
}

PyObject *rf_py_shape(const riffle_array *array) {
    PyObject *shape = PyTuple_New(array->ndim);
    for (int axis = 0; shape && axis < array->ndim; axis++) {
        PyObject *length = PyLong_FromLongLong(array->shape[axis]);
        if (!length || PyTuple_SetItem(shape, axis, length) < 0) Py_CLEAR(shape);
    }
    return shape;
}

static PyObject *layout(PyObject *object, PyObject *unused) {
    (void)unused;
    rf_py_handle *self;
    if (!rf_py_to_handle(object, &self)) return NULL;
    riffle_array array;
    riffle_status status;
    RF_WITHOUT_GIL(self->context,
                   status = riffle_layout_of(self->context->context, self->value, &array));
    return rf_py_failed(status) ? NULL : Py_BuildValue("iN", array.dtype, rf_py_shape(&array));
}

static PyObject *to_text(PyObject *object, PyObject *unused) {
    (void)unused;
    rf_py_handle *self;
    if (!rf_py_to_handle(object, &self)) return NULL;
    char *utf8 = NULL;
    riffle_status status;
    RF_WITHOUT_GIL(self->context,
                   status = riffle_to_text(self->context->context, self->value, &utf8));
    PyObject *text = rf_py_failed(status) ? NULL : rf_py_text(utf8);
    free(utf8);
    return text;
}

static PyMethodDef methods[] = {
    {"layout", layout, METH_NOARGS, NULL},
    {"to_text", to_text, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"context", T_OBJECT, offsetof(rf_py_handle, context), READONLY, NULL},
    {"kind", T_INT, offsetof(rf_py_handle, kind), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {Py_tp_members, members}, {0}};

PyType_Spec rf_py_handle_spec = {"riffle._native.Handle", sizeof(rf_py_handle),
                                 .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                 .slots = slots};
