/* Questions about dtypes. None of them reads a row. */
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/list.h"
#include "lang/object/out.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

#include <float.h>
#include <math.h>

/* A dtype, or that of an array. */
static rf_dtype dtype_of(rf_context *cx, rf_object *x) {
    return rf_is_array(x) ? rf_to_node(cx, x)->dtype : rf_to_dtype(cx, x, RF_F64);
}

static rf_object *call_result_type(rf_context *cx, const rf_call *call) {
    int count = call->positional_count;
    rf_object **operands = RF_NEW(cx->arena, rf_object *, count);
    for (int i = 0; i < count; i++) {
        rf_object *x = call->arguments[i].value;
        operands[i] =
            x->kind == RF_OBJECT_NUMBER ? x : rf_new_array(cx, rf_int_as(cx, 0, dtype_of(cx, x)));
    }
    return rf_new_dtype(cx, rf_result_type(cx, operands, count));
}

static rf_object *call_can_cast(rf_context *cx, const rf_call *call) {
    rf_dtype from = dtype_of(cx, call->arg[0]), to = rf_to_dtype(cx, call->arg[1], RF_F64);
    const char *rule = call->arg[2] ? rf_to_text(cx, call->arg[2], "casting") : "safe";
    return rf_new_bool(cx, rf_may_cast(cx, from, to, rule));
}

static bool is_of_kind(rf_context *cx, rf_dtype dtype, rf_object *kind) {
    if (kind->kind != RF_OBJECT_TEXT) return dtype == rf_to_dtype(cx, kind, RF_F64);
    const char *name = rf_to_text(cx, kind, "kind");
    if (!strcmp(name, "bool")) return dtype == RF_BOOL;
    if (!strcmp(name, "signed integer")) return rf_dtype_is_signed(dtype);
    if (!strcmp(name, "unsigned integer")) return rf_dtype_is_unsigned(dtype);
    if (!strcmp(name, "integral")) return rf_dtype_is_integer(dtype);
    if (!strcmp(name, "real floating")) return rf_dtype_is_float(dtype);
    if (!strcmp(name, "complex floating")) return false;
    if (!strcmp(name, "numeric")) return dtype != RF_BOOL;
    RF_REFUSE(cx,
              "a kind must be a dtype, 'bool', 'signed integer', 'unsigned integer', 'integral', "
              "'real floating', 'complex floating' or 'numeric', not '%s'",
              name);
}

/* The dtype of strings or records is of no kind. */
static rf_object *call_isdtype(rf_context *cx, const rf_call *call) {
    if (call->arg[0]->kind == RF_OBJECT_TYPE) return rf_new_bool(cx, false);
    rf_dtype dtype = rf_to_dtype(cx, call->arg[0], RF_F64);
    rf_object *kinds = call->arg[1];
    if (kinds->kind != RF_OBJECT_TUPLE) return rf_new_bool(cx, is_of_kind(cx, dtype, kinds));
    bool found = false;
    for (int i = 0; i < kinds->count; i++) found |= is_of_kind(cx, dtype, kinds->items[i]);
    return rf_new_bool(cx, found);
}

/* NumPy's abstract types. The variant has the letters of the kinds that belong to each. */
#define KIND(letter) (1 << ((letter)&31))

static rf_object *call_abstract(rf_context *cx, const rf_call *call) {
    RF_REFUSE_AS(cx, TYPE, "np.%s stands for several dtypes; choose one, such as float32",
                 call->name);
}

static int abstract_kinds(const rf_object *x) {
    return x->kind == RF_OBJECT_FUNCTION && x->function->lower == call_abstract
               ? x->function->variant
               : 0;
}

static rf_object *any_dtype(rf_context *cx, rf_object *x) {
    const rf_type *type = rf_try_type(cx, x);
    return type ? rf_new_type(cx, type) : rf_new_dtype(cx, rf_to_dtype(cx, x, RF_F64));
}

static char kind_of(rf_context *cx, rf_object *dtype) {
    return *rf_to_text(cx, rf_protocol_of(dtype)->attribute(cx, dtype, "kind"), "kind");
}

/* Strings of any lengths are of one type, as are all records. */
static rf_object *call_issubdtype(rf_context *cx, const rf_call *call) {
    int narrow = abstract_kinds(call->arg[0]), wide = abstract_kinds(call->arg[1]);
    if (narrow) return rf_new_bool(cx, wide && !(narrow & ~wide));
    rf_object *a = any_dtype(cx, call->arg[0]);
    if (wide) return rf_new_bool(cx, KIND(kind_of(cx, a)) & wide);
    rf_object *b = any_dtype(cx, call->arg[1]);
    return rf_new_bool(cx, kind_of(cx, a) == kind_of(cx, b) &&
                               (a->kind != RF_OBJECT_DTYPE || a->dtype == b->dtype));
}

static rf_object *call_promote_types(rf_context *cx, const rf_call *call) {
    return rf_new_dtype(cx, rf_promote(rf_to_dtype(cx, call->arg[0], RF_F64),
                                       rf_to_dtype(cx, call->arg[1], RF_F64)));
}

static rf_object *bits_of(rf_context *cx, rf_dtype dtype) {
    return rf_new_int(cx, (rf_wide)8 * rf_dtype_size(dtype));
}

static rf_object *call_iinfo(rf_context *cx, const rf_call *call) {
    static const char *const names[] = {"bits", "dtype", "min", "max", NULL};
    rf_dtype dtype = dtype_of(cx, call->arg[0]);
    if (!rf_dtype_is_integer(dtype))
        RF_REFUSE(cx, "iinfo() needs an integer dtype, not %s", rf_dtype_name(dtype));
    return rf_new_named_tuple(cx, names,
                              (rf_object *[]){bits_of(cx, dtype), rf_new_dtype(cx, dtype),
                                              rf_new_int(cx, rf_dtype_least(dtype)),
                                              rf_new_int(cx, rf_dtype_greatest(dtype))});
}

/* As in NumPy, the limits are scalars of the dtype. */
static rf_object *call_finfo(rf_context *cx, const rf_call *call) {
    static const char *const names[] = {
        "bits",   "dtype",           "min",       "max",
        "eps",    "smallest_normal", "tiny",      "smallest_subnormal",
        "epsneg", "resolution",      "precision", "nmant",
        "minexp", "maxexp",          NULL};
    static const struct {
        double max, eps, tiny, resolution;
    } formats[] = {[RF_F16] = {65504, 0x1p-10, 0x1p-14, 1e-3},
                   [RF_F32] = {FLT_MAX, FLT_EPSILON, FLT_MIN, 1e-6},
                   [RF_F64] = {DBL_MAX, DBL_EPSILON, DBL_MIN, 1e-15}};
    rf_dtype dtype = dtype_of(cx, call->arg[0]);
    if (!rf_dtype_is_float(dtype))
        RF_REFUSE(cx, "finfo() needs a float dtype, not %s", rf_dtype_name(dtype));
    double max = formats[dtype].max, eps = formats[dtype].eps, tiny = formats[dtype].tiny;
    const double limits[] = {-max, max,        eps,     tiny,
                             tiny, tiny * eps, eps / 2, formats[dtype].resolution};
    const int counts[] = {(int)-log10(eps), -ilogb(eps), ilogb(tiny), ilogb(max) + 1};
    enum { LIMITS = sizeof limits / sizeof *limits, COUNTS = sizeof counts / sizeof *counts };
    rf_object *items[2 + LIMITS + COUNTS] = {bits_of(cx, dtype), rf_new_dtype(cx, dtype)};
    for (int i = 0; i < LIMITS; i++)
        items[2 + i] = rf_new_array(cx, rf_float_as(cx, limits[i], dtype));
    for (int i = 0; i < COUNTS; i++) items[2 + LIMITS + i] = rf_new_int(cx, counts[i]);
    return rf_new_named_tuple(cx, names, items);
}

enum { ABSTRACT = RF_IN_NUMPY | RF_CLASS };

const rf_function rf_dtype_query_functions[] = {
    {"result_type", "arrays_and_dtypes*", RF_FUNCTION, call_result_type, 0},
    {"can_cast", "from_ to casting?", RF_FUNCTION, call_can_cast, 0},
    {"isdtype", "dtype kind", RF_FUNCTION, call_isdtype, 0},
    {"issubdtype", "arg1 arg2", RF_FUNCTION, call_issubdtype, 0},
    {"promote_types", "type1 type2", RF_FUNCTION, call_promote_types, 0},
    {"generic", NULL, ABSTRACT, call_abstract, -1},
    {"number", NULL, ABSTRACT, call_abstract, KIND('i') | KIND('u') | KIND('f') | KIND('c')},
    {"integer", NULL, ABSTRACT, call_abstract, KIND('i') | KIND('u')},
    {"signedinteger", NULL, ABSTRACT, call_abstract, KIND('i')},
    {"unsignedinteger", NULL, ABSTRACT, call_abstract, KIND('u')},
    {"inexact", NULL, ABSTRACT, call_abstract, KIND('f') | KIND('c')},
    {"floating", NULL, ABSTRACT, call_abstract, KIND('f')},
    {"complexfloating", NULL, ABSTRACT, call_abstract, KIND('c')},
    {"character", NULL, ABSTRACT, call_abstract, KIND('S')},
    {"iinfo", "type", RF_FUNCTION, call_iinfo, 0},
    {"finfo", "dtype", RF_FUNCTION, call_finfo, 0},
    {0},
};
