/* Making values: Python's own objects as literals, and calls on them. */
#include "native.h"

/* Handles that stay alive for one call, and their values. */
typedef struct {
    PyObject *handles;
    riffle_value **at;
    int count;
} operand_list;

static bool reserve(operand_list *list, Py_ssize_t capacity) {
    list->handles = capacity > INT_MAX ? NULL : PyTuple_New(capacity);
    list->at = list->handles ? PyMem_New(riffle_value *, (size_t)capacity) : NULL;
    if (!list->at) PyErr_NoMemory();
    return list->at;
}

/* Takes over the handle, which is NULL after a failure. */
static bool push(operand_list *list, rf_py_handle *handle) {
    if (!handle) return false;
    list->at[list->count] = handle->value;
    return PyTuple_SetItem(list->handles, list->count++, (PyObject *)handle) == 0;
}

static bool push_all(rf_py_context *context, operand_list *list, PyObject *tuple) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++)
        if (!push(list, rf_py_encode(context, PyTuple_GetItem(tuple, i)))) return false;
    return true;
}

static void release(operand_list *list) {
    Py_XDECREF(list->handles);
    PyMem_Free((void *)list->at);
}

/* Encoding an item may run Python code, so the items are first copied into a tuple. */
static riffle_value *compose(rf_py_context *context, PyObject *object) {
    bool is_slice = PySlice_Check(object);
    PyObject *items = is_slice ? Py_BuildValue("NNN", PyObject_GetAttrString(object, "start"),
                                               PyObject_GetAttrString(object, "stop"),
                                               PyObject_GetAttrString(object, "step"))
                               : PySequence_Tuple(object);
    operand_list list = {0};
    riffle_value *value = NULL;
    if (items && reserve(&list, PyTuple_Size(items)) && !Py_EnterRecursiveCall(" in an argument")) {
        if (push_all(context, &list, items))
            value = is_slice ? riffle_slice(context->context, list.at[0], list.at[1], list.at[2])
                    : PyList_Check(object) ? riffle_list(context->context, list.count, list.at)
                                           : riffle_tuple(context->context, list.count, list.at);
        Py_LeaveRecursiveCall();
    }
    release(&list);
    Py_XDECREF(items);
    return value;
}

static riffle_value *text_value(riffle_context *context, PyObject *text) {
    PyObject *utf8 = rf_py_utf8(text);
    riffle_value *value = utf8 ? riffle_text(context, PyBytes_AsString(utf8)) : NULL;
    Py_XDECREF(utf8);
    return value;
}

/* False for an object that is none of Python's own values. NumPy's float64 is a subclass of float,
 * but is not weak as that is, hence the exact types. */
static bool make_literal(rf_py_context *context, PyObject *object, riffle_value **out) {
    riffle_context *c = context->context;
    if (object == Py_None) {
        *out = riffle_none(c);
    } else if (object == Py_Ellipsis) {
        *out = riffle_ellipsis(c);
    } else if (PyBool_Check(object)) {
        *out = riffle_bool(c, object == Py_True);
    } else if (PyLong_CheckExact(object)) {
        int overflows;
        long long number = PyLong_AsLongLongAndOverflow(object, &overflows);
        if (overflows) return false;
        *out = riffle_int(c, number);
    } else if (PyFloat_CheckExact(object)) {
        *out = riffle_float(c, PyFloat_AsDouble(object));
    } else if (PyUnicode_Check(object)) {
        *out = text_value(c, object);
    } else if (PyTuple_Check(object) || PyList_Check(object) || PySlice_Check(object)) {
        *out = compose(context, object);
    } else {
        return false;
    }
    return true;
}

rf_py_handle *rf_py_encode(rf_py_context *context, PyObject *object) {
    static PyObject *translate;
    if (Py_IS_TYPE(object, rf_py_handle_type) && ((rf_py_handle *)object)->context == context)
        return (rf_py_handle *)Py_NewRef(object);
    riffle_value *value;
    if (make_literal(context, object, &value))
        return (rf_py_handle *)rf_py_new_handle(context, value);
    if (Py_EnterRecursiveCall(" in an argument")) return NULL;
    PyObject *simpler =
        RF_PY_CALL(&translate, "riffle._values", "translate", "OO", object, context);
    rf_py_handle *handle = simpler ? rf_py_encode(context, simpler) : NULL;
    Py_XDECREF(simpler);
    Py_LeaveRecursiveCall();
    return handle;
}

static PyObject *encode(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    PyObject *object;
    if (!PyArg_ParseTuple(args, "O&O", rf_py_to_context, &context, &object)) return NULL;
    return (PyObject *)rf_py_encode(context, object);
}

static bool push_keywords(rf_py_context *context, operand_list *list, PyObject *keywords) {
    PyObject *name, *object;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &name, &object);) {
        if (object == Py_None) continue;
        const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
        rf_py_handle *handle = text ? rf_py_encode(context, object) : NULL;
        if (!handle) return false;
        riffle_value *keyword = riffle_keyword(context->context, text, handle->value);
        Py_DECREF(handle);
        if (!push(list, (rf_py_handle *)rf_py_new_handle(context, keyword))) return false;
    }
    return true;
}

/* As riffle._values.Form. */
typedef enum { CONSTANT, CALL, METHOD, ATTRIBUTE, INDEX, OPERATOR, ASSIGN } form;

static riffle_value *apply(riffle_context *c, form how, const char *name,
                           const operand_list *list) {
    riffle_value *const *at = list->at;
    int count = list->count;
    riffle_value *first = count > 0 ? at[0] : NULL, *second = count > 1 ? at[1] : NULL;
    switch (how) {
    case CONSTANT: return riffle_constant(c, name);
    case CALL: return riffle_call(c, name, count, at);
    case METHOD: return riffle_call_method(c, first, name, count - 1, at + 1);
    case ATTRIBUTE: return riffle_attribute(c, first, name);
    case INDEX: return riffle_index(c, first, second);
    case OPERATOR:
        return second ? riffle_binary(c, first, name, second) : riffle_unary(c, name, first);
    default:
        return riffle_assign(c, first, second, count > 2 ? at[2] : NULL) ? NULL : riffle_none(c);
    }
}

static PyObject *make(PyObject *module, PyObject *args) {
    (void)module;
    rf_py_context *context;
    int how, line;
    const char *name, *file;
    Py_ssize_t file_size;
    PyObject *operands, *keywords, *handle = NULL;
    if (!PyArg_ParseTuple(args, "O&isO!O!(y#i)", rf_py_to_context, &context, &how, &name,
                          &PyTuple_Type, &operands, &PyDict_Type, &keywords, &file, &file_size,
                          &line))
        return NULL;
    operand_list list = {0};
    if (reserve(&list, PyTuple_Size(operands) + PyDict_Size(keywords)) &&
        push_all(context, &list, operands) && push_keywords(context, &list, keywords)) {
        riffle_value *value;
        riffle_set_origin(file_size ? file : NULL, line);
        RF_WITHOUT_GIL(context, value = apply(context->context, (form)how, name, &list));
        riffle_set_origin(NULL, 0);
        handle = rf_py_new_handle(context, value);
    }
    release(&list);
    return handle;
}

static PyObject *write_count(PyObject *module, PyObject *object) {
    (void)module;
    rf_py_handle *handle;
    if (!rf_py_to_handle(object, &handle)) return NULL;
    return PyLong_FromUnsignedLongLong(riffle_write_count(handle->value));
}

PyMethodDef rf_py_value_functions[] = {
    {"write_count", write_count, METH_O, NULL},
    {"encode", encode, METH_VARARGS, NULL},
    {"make", make, METH_VARARGS, NULL},
    {0},
};
