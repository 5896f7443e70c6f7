/* Arrow's streams as values, and values as those, in the capsules of its PyCapsule interface. */
#include "native.h"

#include <errno.h>

/* One array as a stream. Both belong to their capsules until they are asked for. */
typedef struct {
    struct ArrowSchema *schema;
    struct ArrowArray *array;
} single;

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    struct ArrowSchema *schema = ((single *)stream->private_data)->schema;
    *out = *schema;
    schema->release = NULL;
    return 0;
}

static int give_array(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    struct ArrowArray *array = ((single *)stream->private_data)->array;
    *out = *array;
    array->release = NULL;
    return 0;
}

static void forget(struct ArrowArrayStream *stream) { stream->release = NULL; }

/* From a stream's capsule, or from those of a schema and an array. */
static PyObject *wrap_arrow(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    PyObject *first, *second = NULL;
    if (!PyArg_ParseTuple(args, "O&O|O", rf_py_to_context, &context, &first, &second)) return NULL;
    single one = {0};
    struct ArrowArrayStream of_one = {give_schema, give_array, NULL, forget, &one};
    if (second && (one.schema = PyCapsule_GetPointer(first, "arrow_schema")))
        one.array = PyCapsule_GetPointer(second, "arrow_array");
    struct ArrowArrayStream *stream =
        second ? &of_one : PyCapsule_GetPointer(first, RF_PY_STREAM_CAPSULE);
    if (PyErr_Occurred()) return NULL;
    riffle_value *value;
    RF_WITHOUT_GIL(context, value = riffle_wrap_arrow(context->context, stream));
    return rf_py_new_handle(context, value);
}

/* The library's stream, for a consumer that may call from any thread, with or without the GIL. */
typedef struct {
    struct ArrowArrayStream inner;
    rf_py_context *context;
    const char *failure; /* or NULL for the library's */
} guarded;

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    guarded *g = stream->private_data;
    return g->inner.get_schema(&g->inner, out);
}

/* An exception cannot pass through the consumer. Ctrl-C is raised again once that has returned. */
static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    guarded *g = stream->private_data;
    PyGILState_STATE gil = PyGILState_Ensure();
    int code = EIO;
    if (rf_py_is_usable(g->context))
        RF_WITHOUT_GIL(g->context, code = g->inner.get_next(&g->inner, out));
    else
        g->failure = "Riffle's context is closed";
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) {
        PyErr_Clear();
        PyErr_SetInterrupt();
    }
    if (PyErr_Occurred()) PyErr_WriteUnraisable(NULL);
    PyGILState_Release(gil);
    return code;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    guarded *g = stream->private_data;
    return g->failure ? g->failure : g->inner.get_last_error(&g->inner);
}

/* A context that is closed has freed the stream's values. */
static void release(struct ArrowArrayStream *stream) {
    guarded *g = stream->private_data;
    stream->release = NULL;
    if (Py_IsInitialized()) {
        PyGILState_STATE gil = PyGILState_Ensure();
        if (g->inner.release && rf_py_is_usable(g->context))
            RF_WITHOUT_GIL(g->context, g->inner.release(&g->inner));
        Py_DECREF(g->context);
        PyGILState_Release(gil);
    }
    free(g);
}

static void destroy(struct ArrowArrayStream *stream) {
    if (stream->release) stream->release(stream);
    free(stream);
}

static void destroy_capsule(PyObject *capsule) {
    destroy(PyCapsule_GetPointer(capsule, RF_PY_STREAM_CAPSULE));
}

static PyObject *stream_arrow(PyObject *module, PyObject *object) {
    (void)module;
    rf_py_handle *handle;
    if (!rf_py_to_handle(object, &handle)) return NULL;
    struct ArrowArrayStream *stream = calloc(1, sizeof *stream);
    guarded *g = calloc(1, sizeof *g);
    if (!stream || !g) {
        free(stream);
        free(g);
        return PyErr_NoMemory();
    }
    riffle_status status;
    RF_WITHOUT_GIL(handle->context, status = riffle_stream_arrow(handle->context->context,
                                                                 handle->value, &g->inner));
    g->context = (rf_py_context *)Py_NewRef((PyObject *)handle->context);
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, g};
    PyObject *capsule =
        rf_py_failed(status) ? NULL : PyCapsule_New(stream, RF_PY_STREAM_CAPSULE, destroy_capsule);
    if (!capsule) destroy(stream);
    return capsule;
}

PyMethodDef rf_py_arrow_functions[] = {
    {"wrap_arrow", wrap_arrow, METH_VARARGS, NULL},
    {"stream_arrow", stream_arrow, METH_O, NULL},
    {0},
};
