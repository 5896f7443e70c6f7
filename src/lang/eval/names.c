#include "lang/eval/names.h"

#include "base/text.h"
#include "lang/eval/advice.h"
#include "lang/eval/scope.h"
#include "lang/h5py/attributes.h"
#include "lang/h5py/files.h"
#include "lang/lower/shape.h"
#include "lang/numpy/axes.h"
#include "lang/numpy/concatenate.h"
#include "lang/numpy/string_arrays.h"
#include "lang/object/call.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dict.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"

#include <math.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const rf_function *const function_tables[] = {
    rf_python_functions,    rf_iteration_functions,   rf_job_functions,
    rf_file_functions,      rf_elementwise_functions, rf_creation_functions,
    rf_reshaping_functions, rf_concatenate_functions, rf_nonzero_functions,
    rf_reduction_functions, rf_extreme_functions,     rf_axis_functions,
    rf_product_functions,   rf_norm_functions,        rf_covariance_functions,
    rf_scan_functions,      rf_histogram_functions,   rf_random_functions,
    rf_sampling_functions,  rf_quantile_functions,    rf_searching_functions,
    rf_writing_functions,   rf_record_functions,      rf_string_array_functions,
    rf_packing_functions,   rf_time_functions,        rf_taking_functions,
    rf_sorting_functions,   rf_set_functions,         rf_scatter_functions,
};

static const struct {
    const char *name;
    unsigned spellings;
    rf_object value;
} constants[] = {
    {"pi", RF_FUNCTION, {RF_OBJECT_NUMBER, .number = {.type = RF_F64, .real = M_PI}}},
    {"inf", RF_FUNCTION, {RF_OBJECT_NUMBER, .number = {.type = RF_F64, .real = INFINITY}}},
    {"nan", RF_FUNCTION, {RF_OBJECT_NUMBER, .number = {.type = RF_F64, .real = NAN}}},
    {"e", RF_IN_NUMPY, {RF_OBJECT_NUMBER, .number = {.type = RF_F64, .real = M_E}}},
    {"newaxis", RF_FUNCTION, {.kind = RF_OBJECT_NONE}},
    {"np", RF_BARE, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY}},
    {"numpy", RF_BARE, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY}},
    {"random", RF_IN_NUMPY, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY_RANDOM}},
    {"linalg", RF_FUNCTION, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY_LINALG}},
    {"strings", RF_FUNCTION, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY_STRINGS}},
    {"char", RF_IN_NUMPY, {RF_OBJECT_MODULE, .module = RF_IN_NUMPY_STRINGS}},
    {"h5py", RF_BARE, {RF_OBJECT_MODULE, .module = RF_IN_H5PY}},
    {"bool_", RF_FUNCTION, {RF_OBJECT_DTYPE, .dtype = RF_BOOL}},
    {"intp", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_I64}},
    {"double", RF_IN_NUMPY, {RF_OBJECT_DTYPE, .dtype = RF_F64}},
#define RF_X(enumerator, suffix, storage, name)                                                    \
    {name,                                                                                         \
     enumerator == RF_BOOL ? RF_IN_NUMPY : RF_FUNCTION,                                            \
     {RF_OBJECT_DTYPE, .dtype = enumerator}},
    RF_DTYPES(RF_X)
#undef RF_X
};

/* A walk over candidates. Once it has failed, walking again with `suggesting` fills `nearest`. */
typedef struct {
    rf_nearest nearest;
    bool suggesting;
} search;

static bool matches(search *s, const char *candidate) {
    if (s->suggesting) rf_nearest_offer(&s->nearest, candidate);
    return !strcmp(s->nearest.wanted, candidate);
}

static rf_object *new_function(rf_context *cx, const rf_function *row, rf_object *self) {
    rf_object *object = rf_object_new(cx, RF_OBJECT_FUNCTION);
    object->function = row;
    object->self = self;
    return object;
}

static rf_object *find_method(rf_context *cx, search *s, const rf_function *row, rf_object *self) {
    for (; row && row->name; row++)
        if (matches(s, row->name)) return new_function(cx, row, self);
    return NULL;
}

static rf_object *find_by_protocol(rf_context *cx, search *s, rf_object *owner) {
    const rf_protocol *protocol = rf_protocol_of(owner);
    rf_object *found = find_method(cx, s, protocol->methods, owner);
    if (!found && protocol->is_mapping) found = find_method(cx, s, rf_mapping_methods, owner);
    if (!found && protocol->attribute) found = protocol->attribute(cx, owner, s->nearest.wanted);
    return found;
}

static rf_object *find_builtin(rf_context *cx, search *s, unsigned spelling, rf_object *self) {
    for (size_t i = 0; i < COUNT(function_tables); i++)
        for (const rf_function *row = function_tables[i]; row->name; row++)
            if (row->spellings & spelling && matches(s, row->name))
                return new_function(cx, row, self);
    for (size_t i = 0; i < COUNT(constants); i++)
        if (constants[i].spellings & spelling && matches(s, constants[i].name))
            return rf_arena_copy(cx->arena, &constants[i].value, sizeof(rf_object));
    return NULL;
}

rf_object *rf_lookup_name(rf_context *cx, const char *name) {
    search s = {.nearest.wanted = name};
    rf_object *found = rf_find_variable(cx, name);
    if (found) return found;
    found = find_builtin(cx, &s, RF_BARE, NULL);
    if (found && found->kind == RF_OBJECT_FUNCTION) found->is_bare = true;
    if (found) return found;
    rf_refuse_if_absent(cx, NULL, name);
    if (name[1] && find_builtin(cx, &s, RF_IN_NUMPY, NULL)) /* `e` is more likely a variable */
        RF_REFUSE(cx, "the name '%s' is not defined; write np.%s", name, name);
    rf_nearest variable = {.wanted = name};
    rf_offer_variables(cx, &variable);
    s.suggesting = true;
    find_builtin(cx, &s, RF_BARE, NULL);
    const char *guess = rf_mistyped_builtin(&s.nearest);
    if (variable.best && (!guess || variable.distance <= s.nearest.distance)) guess = variable.best;
    RF_REFUSE(cx, "the name '%s' is not defined%s", name, rf_suggestion(cx, guess));
}

static rf_object *shape_tuple(rf_context *cx, const rf_shape *shape) {
    rf_object *lengths[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < shape->ndim; axis++)
        lengths[axis] =
            rf_new_length(cx, axis ? rf_int(cx, shape->dim[axis]) : shape->rows->length);
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, lengths, shape->ndim);
}

static rf_object *find_composite_attribute(rf_context *cx, search *s, rf_object *owner) {
    const rf_composite *composite = rf_as_composite(cx, owner);
    rf_object *found = rf_composite_attribute(cx, composite, s->nearest.wanted);
    if (!found) found = find_method(cx, s, rf_composite_methods, owner);
    if (found) return found;
    rf_object *text = rf_scalar_string_as_text(cx, owner);
    /* The methods of arrays refuse it themselves, and say what to do. */
    return text != owner ? find_by_protocol(cx, s, text) : find_builtin(cx, s, RF_ON_ARRAY, owner);
}

static rf_object *find_array_attribute(rf_context *cx, search *s, rf_object *owner) {
    rf_shape shape = rf_array_shape(cx, owner);
    if (matches(s, "shape")) return shape_tuple(cx, &shape);
    if (matches(s, "ndim")) return rf_new_int(cx, shape.ndim);
    if (matches(s, "size")) return rf_new_length(cx, rf_size(cx, &shape));
    if (rf_as_composite(cx, owner)) return find_composite_attribute(cx, s, owner);
    if (matches(s, "T")) return rf_transposed(cx, owner);
    const rf_entry *entry = rf_readable_entry(owner);
    if (matches(s, "dtype")) {
        rf_object *dtype =
            rf_new_dtype(cx, entry ? entry->type->dtype : rf_to_node(cx, owner)->dtype);
        dtype->is_of_array = true;
        return dtype;
    }
    return find_builtin(cx, s, RF_ON_ARRAY, owner);
}

static rf_object *find_attribute(rf_context *cx, search *s, rf_object *owner) {
    rf_object *found = find_by_protocol(cx, s, owner);
    if (found) return found;
    for (const char *const *name = rf_protocol_of(owner)->attribute_names; name && *name; name++)
        matches(s, *name);
    if (rf_is_attribute_array(owner)) {
        found = find_method(cx, s, rf_attribute_array_methods, owner);
        if (found) return found;
        owner = rf_attribute_as_array(cx, owner);
    }
    if (rf_is_array(owner)) return find_array_attribute(cx, s, owner);
    if (owner->kind == RF_OBJECT_MODULE) return find_builtin(cx, s, owner->module, NULL);
    if (owner->kind == RF_OBJECT_GENERATOR) return find_builtin(cx, s, RF_ON_GENERATOR, owner);
    if (owner->kind != RF_OBJECT_DTYPE) return NULL;
    if (matches(s, "name")) return rf_new_text(cx, rf_dtype_name(owner->dtype));
    return matches(s, "itemsize") ? rf_new_int(cx, rf_dtype_size(owner->dtype)) : NULL;
}

rf_object *rf_lookup_attribute(rf_context *cx, rf_object *owner, const char *name) {
    search s = {.nearest.wanted = name};
    rf_object *found = find_attribute(cx, &s, owner);
    if (found) return found;
    rf_refuse_if_absent(cx, owner, name);
    bool is_module = owner->kind == RF_OBJECT_MODULE;
    if (is_module && owner->module == RF_IN_NUMPY_RANDOM &&
        find_builtin(cx, &s, RF_ON_GENERATOR, NULL))
        RF_REFUSE(cx, "draws need a seed; write rng = default_rng(seed) and rng.%s(...)", name);
    const char *advice = NULL;
    /* Elsewhere the name is another function's: rng.power() is not power(). */
    bool means_the_same =
        is_module ? owner->module == RF_IN_NUMPY : rf_is_array(owner) || rf_is_sequence(owner);
    if (means_the_same && find_builtin(cx, &s, RF_BARE, NULL))
        advice = rf_arena_printf(cx->arena, "; write %s(...) without the dot", name);
    else if (owner->kind == RF_OBJECT_ARRAY && !strcmp(name, "attrs"))
        advice = "; only files, groups and datasets have them, as in out[\"name\"].attrs";
    s.suggesting = true;
    find_attribute(cx, &s, owner);
    RF_REFUSE(cx, "%s has no attribute '%s'%s",
              is_module ? (owner->module == RF_IN_H5PY ? "h5py" : "np") : rf_describe(cx, owner),
              name, advice ? advice : rf_suggestion(cx, rf_mistyped_builtin(&s.nearest)));
}
