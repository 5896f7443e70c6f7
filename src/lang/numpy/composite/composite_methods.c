#include "lang/numpy/composite/composite_methods.h"

#include "lang/numpy/composite/time_fields.h"
#include "lang/numpy/sorting/string_arrays.h"
#include "lang/object/fields.h"
#include "lang/object/types.h"

/* The stored type stays, so a copy is written as before. */
static rf_object *as_text(rf_context *cx, const rf_object *x) {
    rf_composite strings = *x->composite;
    strings.type = rf_type_as_text(cx, strings.type);
    rf_object *text = rf_new_composite(cx, &strings);
    text->provenance = x->provenance;
    return text;
}

rf_object *rf_convert_composite(rf_context *cx, rf_object *x, rf_object *dtype) {
    x = rf_load_composite(cx, x);
    const rf_composite *from = x->composite;
    const rf_type *type = rf_try_type(cx, dtype);
    if (!type) rf_refuse_as_numbers(cx, from);
    if (rf_types_alike(cx, type, rf_type_with_axes(cx, from->type, 0, NULL)))
        return type->is_text && from->type->kind == RF_TYPE_STRING ? as_text(cx, x) : x;
    if (type->kind != RF_TYPE_STRING || from->type->kind != RF_TYPE_STRING || type->ndim)
        RF_REFUSE_AS(cx, TYPE,
                     "cannot convert %s to %s; convert each field, and join them with record()",
                     rf_describe(cx, x), rf_type_text(cx, type));
    rf_strings s = rf_coded_leaf(cx, from, 0);
    if (type->length) s = (rf_strings){.node = rf_cut_strings(cx, s, type->length)};
    return rf_new_composite(cx, rf_composite_of_strings(cx, type, s));
}

rf_object *rf_composite_attribute(rf_context *cx, const rf_composite *x, const char *name) {
    if (x->type->kind == RF_TYPE_TIME && strcmp(name, "dtype") != 0)
        return rf_time_field(cx, x, name);
    return strcmp(name, "dtype") ? NULL : rf_new_type(cx, rf_type_with_axes(cx, x->type, 0, NULL));
}

static rf_object *call_copy(rf_context *cx, const rf_call *call) {
    return rf_copy_composite(cx, call->arg[0]);
}

static rf_object *call_asstr(rf_context *cx, const rf_call *call) {
    rf_to_strings(cx, call->arg[0], "the object of asstr()");
    return as_text(cx, call_copy(cx, call));
}

static rf_object *call_astype(rf_context *cx, const rf_call *call) {
    return rf_copy_composite(cx, rf_convert_composite(cx, call->arg[0], call->arg[1]));
}

static rf_object *call_fields(rf_context *cx, const rf_call *call) {
    return rf_select_fields(cx, rf_load_composite(cx, call->arg[0])->composite, call->arg[1]);
}

static rf_object *call_tolist(rf_context *cx, const rf_call *call) {
    rf_to_strings(cx, call->arg[0], "the object of tolist()");
    return rf_strings_as_python(cx, call->arg[0]);
}

const rf_function rf_composite_methods[] = {
    {"copy", "a", 0, call_copy, 0},
    {"asstr", "d encoding! errors!", 0, call_asstr, 0},
    {"astype", "x dtype copy?", 0, call_astype, 0},
    {"fields", "d names", 0, call_fields, 0},
    {"tolist", "a", 0, call_tolist, 0},
    {0},
};
