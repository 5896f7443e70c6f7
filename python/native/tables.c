/* Lends libriffle the functions of _riffle_tables, which call pyarrow. They run on its threads. */
#include "native.h"

#include <stdio.h>
#include <sys/stat.h>

/* A call that holds the GIL, and what tells the file from an earlier one at its path. */
typedef struct {
    riffle_table_call *call;
    int64_t stamp[6];
    PyGILState_STATE gil;
} request;

/* Python's own stat() would hand the GIL on once more, and many threads wait for it. */
static request begin(riffle_table_call *call) {
    struct stat s = {0};
    if (call->path) stat(call->path, &s); /* if it fails, so will opening */
    return (request){call,
                     {(int64_t)s.st_ino, s.st_size, s.st_mtim.tv_sec, s.st_mtim.tv_nsec,
                      s.st_ctim.tv_sec, s.st_ctim.tv_nsec},
                     PyGILState_Ensure()};
}

/* Takes over the other arguments, which follow the format, the path and the stamp. */
static PyObject *ask(const request *r, const char *function, PyObject *rest) {
    static PyObject *cache;
    if (!rest) return NULL;
    return RF_PY_CALL(&cache, "_riffle_tables", "call", "ssyy#N", function, r->call->format,
                      r->call->path, (const char *)r->stamp, (Py_ssize_t)sizeof r->stamp, rest);
}

static PyObject *column_of(const riffle_table_call *call) {
    Py_ssize_t count = 0;
    while (call->column[count]) count++;
    PyObject *names = PyTuple_New(count);
    for (Py_ssize_t i = 0; names && i < count; i++) {
        PyObject *name = rf_py_text(call->column[i]);
        if (!name || PyTuple_SetItem(names, i, name) < 0) Py_CLEAR(names);
    }
    return names;
}

/* Lets go of the answer and the GIL, and turns any exception into the call's error. */
static int finish(const request *r, PyObject *answer) {
    riffle_table_call *call = r->call;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(answer);
    if (type) {
        PyErr_NormalizeException(&type, &value, &traceback);
        PyObject *text = PyObject_Str(value), *utf8 = text ? rf_py_utf8(text) : NULL;
        const char *cause = utf8 ? PyBytes_AsString(utf8) : "";
        snprintf(call->error, sizeof call->error, "%.*s", (int)strcspn(cause, "\n"), cause);
        if (!*cause) snprintf(call->error, sizeof call->error, "pyarrow has failed");
        PyErr_Clear();
        Py_XDECREF(text);
        Py_XDECREF(utf8);
    }
    int code = type != NULL;
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    PyGILState_Release(r->gil);
    return code;
}

/* Moves one of Arrow's structs out of its capsule. */
#define TAKE(type, capsule, name, out)                                                             \
    do {                                                                                           \
        struct type *given = PyCapsule_GetPointer(capsule, name);                                  \
        if (!given) break;                                                                         \
        *(out) = *given;                                                                           \
        given->release = NULL;                                                                     \
    } while (0)

static int describe(riffle_table_call *call, struct ArrowSchema *schema,
                    struct ArrowArray *group_rows) {
    request r = begin(call);
    PyObject *answer = ask(&r, "describe", PyTuple_New(0)), *first, *second;
    if (answer && PyArg_ParseTuple(answer, "OO", &first, &second)) {
        TAKE(ArrowSchema, first, "arrow_schema", schema);
        TAKE(ArrowArray, second, "arrow_array", group_rows);
    }
    return finish(&r, answer);
}

static int summarise(riffle_table_call *call, riffle_column_summary *out) {
    request r = begin(call);
    PyObject *answer = ask(&r, "summarise", Py_BuildValue("(N)", column_of(call)));
    int may_have_nulls;
    long long row_bytes;
    if (answer && PyArg_ParseTuple(answer, "pL", &may_have_nulls, &row_bytes))
        *out = (riffle_column_summary){may_have_nulls, row_bytes};
    return finish(&r, answer);
}

static int read_group(riffle_table_call *call, int64_t group, int64_t batch_rows,
                      struct ArrowArrayStream *out) {
    request r = begin(call);
    PyObject *answer = ask(&r, "read",
                           Py_BuildValue("NLLy", column_of(call), (long long)group,
                                         (long long)batch_rows, call->scratch));
    if (answer) TAKE(ArrowArrayStream, answer, RF_PY_STREAM_CAPSULE, out);
    return finish(&r, answer);
}

static PyObject *is_cancelled(PyObject *capsule, PyObject *unused) {
    (void)unused;
    const riffle_table_writing *how = PyCapsule_GetPointer(capsule, NULL);
    return how ? PyBool_FromLong(how->is_cancelled(how->context)) : NULL;
}

/* A function for Python, which must not be called once `how` is gone. */
static PyObject *poll_of(const riffle_table_writing *how) {
    static PyMethodDef method = {"is_cancelled", is_cancelled, METH_NOARGS, NULL};
    PyObject *capsule = PyCapsule_New((void *)how, NULL, NULL);
    PyObject *function = capsule ? PyCFunction_New(&method, capsule) : NULL;
    Py_XDECREF(capsule);
    return function;
}

static int write_groups(riffle_table_call *call, const riffle_table_writing *how,
                        struct ArrowArrayStream *batches) {
    request r = begin(call);
    PyObject *stream =
        batches ? PyCapsule_New(batches, RF_PY_STREAM_CAPSULE, NULL) : Py_NewRef(Py_None);
    PyObject *number = how->level ? PyLong_FromLong(*how->level) : Py_NewRef(Py_None);
    PyObject *rest = Py_BuildValue("NzNiLN", stream, how->compression, number, how->threads,
                                   (long long)how->memory, poll_of(how));
    return finish(&r, ask(&r, "write", rest));
}

static void close_files(void *user) {
    static PyObject *cache;
    riffle_table_call call = {.user = user};
    request r = begin(&call);
    finish(&r, RF_PY_CALL(&cache, "_riffle_tables", "close_files", NULL));
}

const riffle_table_library rf_py_table_library = {describe,     summarise,   read_group,
                                                  write_groups, close_files, NULL};
