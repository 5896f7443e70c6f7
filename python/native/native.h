/* python/native/native.h: what the files of the extension riffle._native share.
 * The extension only translates between Python and riffle.h. _native.pyi has its Python signatures.
 * Unless it says otherwise, a function here needs the GIL, and fails with an exception set. */
#ifndef RF_PYTHON_NATIVE_H
#define RF_PYTHON_NATIVE_H
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "riffle_arrow.h"
#include "riffle_tools.h"

#include <stdlib.h>
#include <string.h>

/* Contexts (context.c). */

typedef struct {
    PyObject ob_base;
    riffle_context *context; /* NULL once it is closed */
    unsigned forks;          /* that had led to the process that made it */
    int waiting;             /* threads that are in RF_WITHOUT_GIL */
    PyObject *progress, *notice;
    bool shows_progress; /* of a call that has not ended */
} rf_py_context;

extern PyTypeObject *rf_py_context_type;
/* A converter for "O&". It refuses a context that is closed. */
int rf_py_to_context(PyObject *object, rf_py_context **out);
/* False once it is closed, and in the child of a fork. It never fails. */
bool rf_py_is_usable(const rf_py_context *context);

/* Put this around every call that may wait for the context, since the thread that has it may need
 * the GIL. Ctrl-C, or a callback on this thread, may leave an exception: see rf_py_failed. */
#define RF_WITHOUT_GIL(py_context, ...)                                                            \
    do {                                                                                           \
        (py_context)->waiting++;                                                                   \
        PyThreadState *saved_thread = PyEval_SaveThread();                                         \
        __VA_ARGS__;                                                                               \
        PyEval_RestoreThread(saved_thread);                                                        \
        (py_context)->waiting--;                                                                   \
        if ((py_context)->shows_progress) rf_py_end_progress(py_context);                          \
    } while (0)
void rf_py_end_progress(rf_py_context *self);

/* Errors (errors.c). */

/* Raises the thread's riffle_error, unless an exception is set already. Returns NULL. */
PyObject *rf_py_raise(void);
/* After a call: raises if its status is a failure, and returns whether any exception is set. */
bool rf_py_failed(riffle_status status);

/* Values (handle.c and values.c). */

typedef struct {
    PyObject ob_base;
    rf_py_context *context;
    riffle_value *value;
    int kind;
} rf_py_handle;

extern PyTypeObject *rf_py_handle_type;
/* Takes over the value, which is NULL if its call has failed. Fails too if an exception is set. */
PyObject *rf_py_new_handle(rf_py_context *context, riffle_value *value);
/* A converter for "O&", which borrows. It refuses a handle whose context is closed. */
int rf_py_to_handle(PyObject *object, rf_py_handle **out);
/* The values of a tuple of handles, and as many empty places after them. For PyMem_Free. */
riffle_value **rf_py_values_of(PyObject *handles, int *count);
/* A new reference to a handle in that context, for any object that can be an argument. */
rf_py_handle *rf_py_encode(rf_py_context *context, PyObject *object);

/* The UTF-8 of a str, as a new bytes object with no NUL inside, and back. Bytes that are not UTF-8
 * make the round trip, as they do in os.fsencode. */
PyObject *rf_py_utf8(PyObject *text);
PyObject *rf_py_text(const char *utf8);
PyObject *rf_py_shape(const riffle_array *array); /* a tuple */

/* A new reference to the riffle._foreign.Source, from the `user` of an array that it has wrapped.
 */
PyObject *rf_py_source_object(void *user);

/* Batches (loader.c). */

extern PyTypeObject *rf_py_loader_type;
extern PyType_Spec rf_py_loader_spec;

/* Tables (tables.c and arrow.c). */

#define RF_PY_STREAM_CAPSULE "arrow_array_stream"
extern const riffle_table_library rf_py_table_library;
extern PyMethodDef rf_py_arrow_functions[];

/* The module (module.c). */

/* Calls a function of the package's Python side, such as ("riffle._errors", "exception"). `cache`
 * points at a static pointer, and the rest is as for PyObject_CallFunction. */
#define RF_PY_CALL(cache, module, name, ...)                                                       \
    (rf_py_import(cache, module, name) ? PyObject_CallFunction(*(cache), __VA_ARGS__) : NULL)
bool rf_py_import(PyObject **cache, const char *module, const char *name);

extern PyType_Spec rf_py_context_spec, rf_py_handle_spec;
extern PyMethodDef rf_py_value_functions[];
extern PyMethodDef rf_py_compute_functions[];
extern PyMethodDef rf_py_job_functions[];
extern PyMethodDef rf_py_recipe_functions[];
extern PyMethodDef rf_py_rank_functions[];
extern PyMethodDef rf_py_type_functions[];
extern PyMethodDef rf_py_source_functions[], rf_py_dlpack_functions[], rf_py_device_functions[];
extern PyType_Spec rf_py_tensor_spec;
extern PyTypeObject *rf_py_tensor_type;
#endif
