/* The module: the types and functions of all the other files. */
#include "native.h"

static const struct {
    PyType_Spec *spec;
    PyTypeObject **type;
} types[] = {
    {&rf_py_context_spec, &rf_py_context_type},
    {&rf_py_handle_spec, &rf_py_handle_type},
    {&rf_py_tensor_spec, &rf_py_tensor_type},
    {&rf_py_loader_spec, &rf_py_loader_type},
};

static PyMethodDef *const functions[] = {
    rf_py_value_functions,  rf_py_compute_functions, rf_py_job_functions,    rf_py_recipe_functions,
    rf_py_rank_functions,   rf_py_type_functions,    rf_py_source_functions, rf_py_dlpack_functions,
    rf_py_device_functions, rf_py_arrow_functions,
};

bool rf_py_import(PyObject **cache, const char *module, const char *name) {
    if (*cache) return true;
    PyObject *imported = PyImport_ImportModule(module);
    if (imported) *cache = PyObject_GetAttrString(imported, name);
    Py_XDECREF(imported);
    return *cache;
}

/* NVIDIA's packages may be in any folder that Python imports from. */
static bool share_import_path(void) {
    static PyObject *cache;
    PyObject *folders = RF_PY_CALL(&cache, "_riffle_command", "package_path", NULL);
    PyObject *utf8 = folders ? PyUnicode_EncodeFSDefault(folders) : NULL;
    bool has_failed = !utf8 || rf_py_failed(riffle_set_package_path(PyBytes_AsString(utf8)));
    Py_XDECREF(folders);
    Py_XDECREF(utf8);
    return !has_failed;
}

static bool fill(PyObject *module) {
    if (!share_import_path()) return false;
    riffle_lend_tables(&rf_py_table_library);
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
        *types[i].type = (PyTypeObject *)PyType_FromSpec(types[i].spec);
        if (!*types[i].type || PyModule_AddType(module, *types[i].type) < 0) return false;
    }
    for (size_t i = 0; i < sizeof functions / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, functions[i]) < 0) return false;
    return PyModule_AddStringConstant(module, "VERSION", riffle_version()) == 0;
}

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "riffle._native",
                                     .m_doc = "libriffle's C interface.", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module)) Py_CLEAR(module);
    return module;
}
