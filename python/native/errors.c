/* Failures as exceptions. riffle._errors chooses their types. */
#include "native.h"

PyObject *rf_py_raise(void) {
    static PyObject *make_exception;
    if (PyErr_Occurred()) return NULL;
    /* Python code may call the library again, so the failure is read first. */
    int status = riffle_error_status(), cause = riffle_error_cause();
    PyObject *text = PyUnicode_DecodeUTF8(riffle_error(), (Py_ssize_t)strlen(riffle_error()),
                                          "backslashreplace");
    if (!text) return NULL;
    PyObject *exception =
        RF_PY_CALL(&make_exception, "riffle._errors", "exception", "iiO", status, cause, text);
    if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_DECREF(text);
    return NULL;
}

bool rf_py_failed(riffle_status status) {
    if (status != RIFFLE_OK) rf_py_raise();
    return PyErr_Occurred();
}
