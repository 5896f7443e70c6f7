#include "lang/h5py/attributes.h"

#include "base/text.h"
#include "lang/eval/parameters.h"
#include "lang/h5py/files.h"
#include "lang/numpy/string_arrays.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/leaves.h"
#include "lang/object/list.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

static const char reserved_prefix[] = "riffle_";

static bool is_reserved(const char *name) {
    return !strncmp(name, reserved_prefix, strlen(reserved_prefix));
}

rf_object *rf_attributes_of(rf_interpreter *in, rf_place *owner) {
    rf_object *attributes = rf_object_new(in, RF_OBJECT_ATTRIBUTES);
    attributes->place = owner;
    return attributes;
}

rf_object *rf_from_value(rf_interpreter *in, const rf_value *value) {
    if (value->kind == RF_VALUE_NONE) return rf_object_new(in, RF_OBJECT_NONE);
    if (value->kind == RF_VALUE_TEXT) return rf_new_text(in, value->text);
    if (value->kind == RF_VALUE_ARRAY)
        return rf_new_array(in, rf_graph_literal(in->g, &value->array));
    rf_object **items = RF_NEW(in->arena, rf_object *, value->count);
    for (int i = 0; i < value->count; i++) items[i] = rf_from_value(in, &value->items[i]);
    return rf_new_sequence(in, RF_OBJECT_LIST, items, value->count);
}

static rf_object *marked_as_array(rf_object *list) {
    list->is_ndarray = true;
    return list;
}

rf_object *rf_attribute_as_array(rf_interpreter *in, rf_object *x) {
    if (!rf_is_attribute_array(x)) return x;
    if (x->count) return rf_new_composite(in, rf_to_strings(in, x, "this attribute"));
    rf_shape shape = rf_graph_known_shape(in->g, 2, (int64_t[]){0, 1});
    rf_node *bytes = rf_graph_full(in->g, &shape, rf_int_as(in, 0, RF_U8));
    return rf_new_composite(in, rf_composite_of_leaf(in, rf_type_of_strings(in, 0), bytes));
}

static rf_object *call_tolist(rf_interpreter *in, const rf_call *call) {
    return rf_new_sequence(in, RF_OBJECT_LIST, call->arg[0]->items, call->arg[0]->count);
}

const rf_function rf_attribute_array_methods[] = {
    {"tolist", "a", 0, call_tolist, 0},
    {0},
};

/* What h5py gives for a value that was read. Strings in several axes are an ordinary array. */
static rf_object *as_read(rf_interpreter *in, rf_object *value) {
    if (value->kind != RF_OBJECT_LIST) return value;
    int64_t dim[RF_MAX_DIMS] = {value->count};
    int ndim = 1;
    rf_object *flat = value;
    while (flat->count && flat->items[0]->kind == RF_OBJECT_LIST) {
        const rf_object *rows = flat;
        dim[ndim++] = rows->items[0]->count;
        flat = rf_new_list(in);
        for (int i = 0; i < rows->count; i++) rf_extend(in, flat, rows->items[i]);
    }
    if (ndim == 1 || !rf_is_texts(flat)) return marked_as_array(value);
    rf_leaves strings = rf_to_leaves(in, flat);
    rf_shape shape = rf_graph_known_shape(in->g, ndim, dim);
    rf_leaves_reshape(in, &strings, &shape);
    return rf_from_leaves(in, &strings);
}

/* What reading the value back gives, sharing no memory with it: numbers are NumPy's. */
static rf_object *as_stored(rf_interpreter *in, rf_object *value) {
    value = rf_scalar_string_as_text(in, value);
    if (rf_as_strings(in, value)) {
        if (rf_array_shape(in, value).ndim > 1)
            RF_REFUSE(in, "the strings in an attribute must have one axis");
        return rf_contents(in, value);
    }
    if (value->kind == RF_OBJECT_TEXT) return value;
    if (rf_is_texts(value))
        return marked_as_array(rf_new_sequence(in, RF_OBJECT_LIST, value->items, value->count));
    if (value->kind != RF_OBJECT_NUMBER && !rf_is_array(value) && !rf_is_sequence(value))
        RF_REFUSE(in, "an attribute holds numbers, strings or a list of either, not %s",
                  rf_describe(in, value));
    for (int i = 0; rf_is_sequence(value) && i < value->count; i++)
        if (value->items[i]->kind == RF_OBJECT_TEXT)
            RF_REFUSE(in, "a list in an attribute must be all numbers or all strings");
    return rf_new_array(in, rf_to_node(in, value));
}

static void check_has_attribute(rf_interpreter *in, const rf_place *output, const char *name) {
    rf_names names = rf_names_in(in, output, true);
    if (rf_names_include(names, name)) return;
    rf_nearest nearest = {.wanted = name};
    for (int i = 0; i < names.count; i++) rf_nearest_offer(&nearest, names.at[i]);
    RF_REFUSE(in, "the attribute '%s' has not been set on %s%s", name, output->name,
              rf_suggestion(in, nearest.best));
}

rf_object *rf_attribute_get(rf_interpreter *in, const rf_object *attributes, rf_object *name) {
    const rf_place *place = attributes->place;
    const char *key = rf_to_name(in, name, "an attribute's name");
    if (place->is_output) {
        rf_object *set = *rf_output_slot(in, place->output, place->name, key);
        if (set) return as_stored(in, set);
        check_has_attribute(in, place, key);
        place = place->origin;
    }
    rf_value value;
    RF_ASK(in, in->g->at, attribute, place->input, place->name, key, &value);
    return as_read(in, rf_from_value(in, &value));
}

void rf_attribute_set(rf_interpreter *in, const rf_object *attributes, rf_object *name,
                      rf_object *value) {
    rf_place *place = attributes->place;
    rf_check_writable(in, place);
    const char *key = rf_to_name(in, name, "an attribute's name");
    if (is_reserved(key))
        RF_REFUSE(in, "attribute names that start with %s are reserved; choose another",
                  reserved_prefix);
    void **slot = rf_output_slot(in, place->output, place->name, key);
    if (!*slot) RF_PUSH(in->arena, place->attributes, key);
    *slot = as_stored(in, value);
    rf_output_attribute output = {place->output, place->name, key, rf_to_pending(in, *slot)};
    RF_PUSH(in->arena, in->g->effects.attributes, output);
}

/* Whether it says how its own file was made or is tied together, which is untrue of any other. */
static bool is_bookkeeping(const char *name) {
    static const char *const names[] = {"DIMENSION_LIST", "REFERENCE_LIST", "_Netcdf4Coordinates",
                                        "_Netcdf4Dimid"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(name, names[i])) return true;
    return is_reserved(name);
}

static void update_from(rf_interpreter *in, rf_object *attributes, rf_object *source) {
    const rf_object *items = rf_items_of(in, source);
    for (int i = 0; i < items->count; i++) {
        rf_object *item = items->items[i];
        if (source->kind == RF_OBJECT_ATTRIBUTES && is_bookkeeping(rf_to_text(in, item, "a name")))
            continue;
        if (rf_protocol_of(source)->is_mapping)
            item = rf_new_pair(in, item, rf_get_item(in, source, item));
        if (!rf_is_sequence(item) || item->count != 2)
            RF_REFUSE(in,
                      "update() takes a dict, other attributes, or pairs of a name and a value");
        rf_attribute_set(in, attributes, item->items[0], item->items[1]);
    }
}

static rf_object *call_update(rf_interpreter *in, const rf_call *call) {
    rf_object *attributes = call->arg[0];
    rf_check_writable(in, attributes->place);
    if (call->positional_count > 1) RF_REFUSE(in, "update() takes one dict, and named values");
    for (int i = 0; i < call->argument_count; i++) {
        const rf_argument *argument = &call->arguments[i];
        if (argument->keyword)
            rf_attribute_set(in, attributes, rf_new_text(in, argument->keyword), argument->value);
        else
            update_from(in, attributes, argument->value);
    }
    return rf_object_new(in, RF_OBJECT_NONE);
}

static rf_object *attribute_names(rf_interpreter *in, rf_object *attributes) {
    return rf_new_name_list(in, rf_names_in(in, attributes->place, true));
}

static bool has_attribute(rf_interpreter *in, rf_object *attributes, rf_object *name) {
    const char *key = rf_to_text(in, name, "an attribute's name");
    return rf_names_include(rf_names_in(in, attributes->place, true), key);
}

static const rf_function methods[] = {
    {"update", NULL, 0, call_update, 0},
    {0},
};

const rf_protocol rf_attributes_protocol = {
    .items = attribute_names, .contains = has_attribute, .is_mapping = true, .methods = methods};
