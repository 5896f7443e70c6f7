/* Job files, plans as text, and the command. */
#include "native.h"

#include "cli/program.h"

#include <signal.h>

/* An array is (dtype, shape, bytearray), and a list or the whole is a list of (name, result). */
static PyObject *result_object(const riffle_result *result) {
    static const int sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8}; /* by riffle_dtype */
    const riffle_array *array = &result->array;
    if (result->kind == RIFFLE_KIND_NONE) Py_RETURN_NONE;
    if (result->kind == RIFFLE_KIND_TEXT) return rf_py_text(result->text);
    if (result->kind == RIFFLE_KIND_ARRAY) {
        Py_ssize_t bytes = sizes[array->dtype];
        for (int axis = 0; axis < array->ndim; axis++) bytes *= array->shape[axis];
        return Py_BuildValue("iNN", array->dtype, rf_py_shape(array),
                             PyByteArray_FromStringAndSize(array->data, bytes));
    }
    PyObject *list = PyList_New(result->count);
    for (int i = 0; list && i < result->count; i++) {
        const riffle_result *item = &result->items[i];
        PyObject *pair = Py_BuildValue("NN", rf_py_text(item->name), result_object(item));
        if (!pair || PyList_SetItem(list, i, pair) < 0) Py_CLEAR(list);
    }
    return list;
}

/* The texts of a tuple of bytes objects, and then NULL. Give it to PyMem_Free. */
static const char **texts_of(PyObject *tuple) {
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **texts = (const char **)PyMem_Calloc((size_t)count + 1, sizeof *texts);
    if (!texts) PyErr_NoMemory();
    for (Py_ssize_t i = 0; texts && i < count; i++) {
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), (char **)&texts[i], NULL) == 0)
            continue;
        PyMem_Free((void *)texts);
        return NULL;
    }
    return texts;
}

static PyObject *run(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    const char *path, **parameters;
    PyObject *given;
    if (!PyArg_ParseTuple(args, "O&yO!", rf_py_to_context, &context, &path, &PyTuple_Type,
                          &given) ||
        !(parameters = texts_of(given)))
        return NULL;
    riffle_outcome *outcome;
    RF_WITHOUT_GIL(context, outcome = riffle_run_file(context->context, path, parameters));
    PyMem_Free((void *)parameters);
    const riffle_result *results = riffle_outcome_results(outcome);
    PyObject *printed = results && !PyErr_Occurred() ? result_object(results) : rf_py_raise();
    riffle_outcome_free(outcome);
    return printed;
}

/* The program takes Ctrl-C as its own, unless that is ignored. */
static PyObject *run_program(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *first, *second;
    if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &first, &PyTuple_Type, &second)) return NULL;
    const char **launch = texts_of(first), **words = launch ? texts_of(second) : NULL;
    int code = 0;
    if (words) {
        if (signal(SIGINT, SIG_DFL) == SIG_IGN) signal(SIGINT, SIG_IGN);
        PyThreadState *saved = PyEval_SaveThread();
        code = rf_program_run(launch, (char *const *)words);
        PyEval_RestoreThread(saved);
    }
    PyMem_Free((void *)launch);
    PyMem_Free((void *)words);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(code);
}

static PyObject *explain(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    PyObject *handles;
    riffle_value **values;
    int count;
    if (!PyArg_ParseTuple(args, "O&O!", rf_py_to_context, &context, &PyTuple_Type, &handles) ||
        !(values = rf_py_values_of(handles, &count)))
        return NULL;
    char *plan;
    RF_WITHOUT_GIL(context, plan = riffle_explain_values(context->context, count, values));
    PyMem_Free((void *)values);
    PyObject *text = plan && !PyErr_Occurred() ? rf_py_text(plan) : rf_py_raise();
    free(plan);
    return text;
}

PyMethodDef rf_py_job_functions[] = {
    {"explain", explain, METH_VARARGS, NULL},
    {"run", run, METH_VARARGS, NULL},
    {"main", run_program, METH_VARARGS, NULL},
    {0},
};
