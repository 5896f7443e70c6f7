/* Values in other contexts and other processes. None of this waits for a context. */
#include "native.h"

static PyObject *adopt(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    rf_py_handle *handle;
    if (!PyArg_ParseTuple(args, "O&O&", rf_py_to_context, &context, rf_py_to_handle, &handle))
        return NULL;
    return rf_py_new_handle(context, riffle_adopt(context->context, handle->value));
}

static PyObject *recipe_of(PyObject *module, PyObject *object) {
    (void)module;
    rf_py_handle *handle;
    riffle_recipe recipe;
    if (!rf_py_to_handle(object, &handle) ||
        rf_py_failed(riffle_recipe_of(handle->context->context, handle->value, &recipe)))
        return NULL;
    PyObject *sources = PyList_New(recipe.source_count);
    for (int i = 0; sources && i < recipe.source_count; i++) {
        void *user = recipe.sources[i].user;
        PyObject *source =
            Py_BuildValue("NN", rf_py_new_handle(handle->context, recipe.sources[i].value),
                          user ? rf_py_source_object(user) : Py_NewRef(Py_None));
        recipe.sources[i].value = NULL;
        if (!source || PyList_SetItem(sources, i, source) < 0) Py_CLEAR(sources);
    }
    PyObject *pair = sources ? Py_BuildValue("yN", recipe.text, sources) : NULL;
    riffle_recipe_free(&recipe);
    return pair;
}

static PyObject *from_recipe(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    const char *text;
    PyObject *handles, *result = NULL;
    if (!PyArg_ParseTuple(args, "O&yO!", rf_py_to_context, &context, &text, &PyTuple_Type,
                          &handles))
        return NULL;
    int count;
    riffle_value **sources = rf_py_values_of(handles, &count);
    if (sources)
        result =
            rf_py_new_handle(context, riffle_from_recipe(context->context, text, count, sources));
    PyMem_Free((void *)sources);
    return result;
}

PyMethodDef rf_py_recipe_functions[] = {
    {"adopt", adopt, METH_VARARGS, NULL},
    {"recipe_of", recipe_of, METH_O, NULL},
    {"from_recipe", from_recipe, METH_VARARGS, NULL},
    {0},
};
