/* What a name after a dot means. */
#include "lang/h5py/attributes.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/composite/composite_methods.h"
#include "lang/numpy/derived/indexers.h"
#include "lang/numpy/ragged/reduceat.h"
#include "lang/numpy/random/generator.h"
#include "lang/numpy/ufuncs/methods.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/dict.h"
#include "lang/object/protocol.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/python/list_methods.h"
#include "lang/python/str_methods.h"
#include "lang/registry/advice.h"
#include "lang/registry/registry.h"

/* A walk over candidates. Once it has failed, walking again with `suggesting` fills `nearest`. */
typedef struct {
    rf_nearest nearest;
    bool suggesting;
} search;

static bool matches(search *s, const char *candidate) {
    if (s->suggesting) rf_nearest_offer(&s->nearest, candidate);
    return !strcmp(s->nearest.wanted, candidate);
}

static rf_object *find_method(rf_context *cx, search *s, const rf_function *row, rf_object *self) {
    for (; row && row->name; row++)
        if (matches(s, row->name)) return rf_new_function(cx, row, self);
    return NULL;
}

static const rf_function *methods_of(const rf_object *x) {
    switch (x->kind) {
    case RF_OBJECT_TEXT: return rf_text_methods;
    case RF_OBJECT_TUPLE: return rf_tuple_methods;
    case RF_OBJECT_LIST: return rf_list_methods;
    default: return rf_protocol_of(x)->methods;
    }
}

static rf_object *find_by_protocol(rf_context *cx, search *s, rf_object *owner) {
    const rf_protocol *protocol = rf_protocol_of(owner);
    rf_object *found = find_method(cx, s, methods_of(owner), owner);
    if (!found && protocol->is_mapping) found = find_method(cx, s, rf_mapping_methods, owner);
    if (!found && protocol->attribute) found = protocol->attribute(cx, owner, s->nearest.wanted);
    return found;
}

static rf_object *find_builtin(rf_context *cx, search *s, rf_spelling spelling, rf_object *self) {
    if (s->suggesting) rf_offer_builtins(spelling, &s->nearest);
    rf_object *found = rf_find_builtin(cx, spelling, s->nearest.wanted);
    if (found && self) found->self = self;
    return found;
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
    if (matches(s, "shape")) return rf_shape_tuple(cx, &shape);
    if (matches(s, "ndim")) return rf_new_int(cx, shape.ndim);
    if (matches(s, "size")) return rf_new_length(cx, rf_size(cx, &shape));
    if (matches(s, "flat")) return rf_new_flat(cx, owner);
    if (matches(s, "T")) return rf_transposed(cx, owner);
    if (matches(s, "mT")) return rf_matrix_transposed(cx, owner);
    if (rf_as_composite(cx, owner)) return find_composite_attribute(cx, s, owner);
    const rf_entry *entry = rf_readable_entry(owner);
    if (matches(s, "real") || matches(s, "imag")) return RF_NUMPY(cx, s->nearest.wanted, owner);
    rf_dtype own = entry ? entry->type->dtype : rf_to_node(cx, owner)->dtype;
    if (matches(s, "itemsize")) return rf_new_int(cx, rf_dtype_size(own));
    if (matches(s, "nbytes"))
        return rf_new_length(cx, rf_with(cx, RF_OP_MUL, rf_size(cx, &shape), rf_dtype_size(own)));
    if (matches(s, "dtype")) {
        rf_object *dtype = rf_new_dtype(cx, own);
        dtype->is_of_array = true;
        return dtype;
    }
    return find_builtin(cx, s, RF_ON_ARRAY, owner);
}

/* np.random.normal() is the method of one generator that the whole job shares. */
static rf_object *find_in_module(rf_context *cx, search *s, const rf_object *module) {
    rf_object *found = find_builtin(cx, s, module->module, NULL);
    if (found || module->module != RF_IN_NUMPY_RANDOM) return found;
    found = find_builtin(cx, s, RF_ON_GENERATOR, NULL);
    if (found) found->self = rf_seeded_generator(cx);
    return found;
}

static rf_object *find_attribute(rf_context *cx, search *s, rf_object *owner) {
    rf_object *found = find_by_protocol(cx, s, owner);
    if (found) return found;
    for (const char *const *name = rf_protocol_of(owner)->attribute_names; name && *name; name++)
        matches(s, *name);
    for (int i = 0; owner->kind == RF_OBJECT_TUPLE && owner->item_names && i < owner->count; i++)
        if (matches(s, owner->item_names[i])) return owner->items[i];
    if (rf_is_attribute_array(owner)) {
        found = find_method(cx, s, rf_attribute_array_methods, owner);
        if (found) return found;
        owner = rf_attribute_as_array(cx, owner);
    }
    if (rf_is_array(owner)) return find_array_attribute(cx, s, owner);
    if (owner->kind == RF_OBJECT_FUNCTION && matches(s, "__name__"))
        return rf_new_text(cx, owner->function->name);
    if (owner->kind == RF_OBJECT_FUNCTION && matches(s, "reduceat"))
        return rf_ufunc_reduceat(cx, owner);
    if (owner->kind == RF_OBJECT_FUNCTION) return rf_ufunc_method(cx, owner, s->nearest.wanted);
    if (owner->kind == RF_OBJECT_MODULE) return find_in_module(cx, s, owner);
    if (owner->kind == RF_OBJECT_GENERATOR) return find_builtin(cx, s, RF_ON_GENERATOR, owner);
    if (owner->kind != RF_OBJECT_DTYPE) return NULL;
    if (matches(s, "name")) return rf_new_text(cx, rf_dtype_name(owner->dtype));
    return matches(s, "itemsize") ? rf_new_int(cx, rf_dtype_size(owner->dtype)) : NULL;
}

static const char *module_name(const rf_object *x) {
    return x->module == RF_IN_H5PY ? "h5py" : x->module == RF_IN_MATH ? "math" : "np";
}

rf_object *rf_find_attribute(rf_context *cx, rf_object *owner, const char *name) {
    return find_attribute(cx, &(search){.nearest.wanted = name}, owner);
}

rf_object *rf_lookup_attribute(rf_context *cx, rf_object *owner, const char *name) {
    search s = {.nearest.wanted = name};
    rf_object *found = find_attribute(cx, &s, owner);
    if (found) return found;
    rf_refuse_if_absent(cx, owner, name);
    bool is_module = owner->kind == RF_OBJECT_MODULE;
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
    RF_REFUSE_AS(cx, ATTRIBUTE, "%s has no attribute '%s'%s",
                 is_module ? module_name(owner) : rf_describe(cx, owner), name,
                 advice ? advice : rf_suggestion(cx, rf_mistyped_builtin(&s.nearest)));
}
