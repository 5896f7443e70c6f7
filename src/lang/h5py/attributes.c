#include "lang/h5py/attributes.h"

#include "base/text.h"
#include "lang/h5py/creating.h"
#include "lang/h5py/files.h"
#include "lang/h5py/json_attributes.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/leaves.h"
#include "lang/object/list.h"
#include "lang/object/pending.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"

static const char reserved_prefix[] = "riffle_";

static bool is_reserved(const char *name) {
    return !strncmp(name, reserved_prefix, strlen(reserved_prefix));
}

static rf_object *marked_as_array(rf_object *list) {
    list->is_ndarray = true;
    return list;
}

static rf_object *call_tolist(rf_context *cx, const rf_call *call) {
    return rf_new_sequence(cx, RF_OBJECT_LIST, call->arg[0]->items, call->arg[0]->count);
}

const rf_function rf_attribute_array_methods[] = {
    {"tolist", "a", 0, call_tolist, 0},
    {0},
};

/* What h5py gives for a value that was read. Strings in several axes are an ordinary array. */
static rf_object *as_read(rf_context *cx, rf_object *value) {
    if (value->kind != RF_OBJECT_LIST) return value;
    int64_t dim[RF_MAX_DIMS] = {value->count};
    int ndim = 1;
    rf_object *flat = value;
    while (flat->count && flat->items[0]->kind == RF_OBJECT_LIST) {
        const rf_object *rows = flat;
        dim[ndim++] = rows->items[0]->count;
        flat = rf_new_list(cx);
        for (int i = 0; i < rows->count; i++) rf_extend(cx, flat, rows->items[i]);
    }
    if (ndim == 1 || !rf_is_texts(flat)) return marked_as_array(value);
    rf_leaves strings = rf_to_coded_leaves(cx, flat);
    rf_shape shape = rf_graph_known_shape(cx->g, ndim, dim);
    rf_leaves_reshape(cx, &strings, &shape);
    return rf_from_leaves(cx, &strings);
}

/* What reading the value back gives, sharing no memory with it: numbers are NumPy's. */
static rf_object *as_stored(rf_context *cx, rf_object *value) {
    value = rf_scalar_string_as_text(cx, value);
    if (rf_has_times(cx, value)) {
        if (!rf_to_times(cx, value).ticks->shape.ndim) return rf_format_object(cx, value, 's', "");
        value = RF_NUMPY(cx, "datetime_as_string", value);
    }
    if (rf_as_strings(cx, value)) {
        if (rf_array_shape(cx, value).ndim > 1)
            RF_REFUSE(cx, "the strings in an attribute must have one axis");
        return rf_copy_composite(cx, value);
    }
    if (value->kind == RF_OBJECT_TEXT) return value;
    if (rf_is_texts(value))
        return marked_as_array(rf_new_sequence(cx, RF_OBJECT_LIST, value->items, value->count));
    if (value->kind != RF_OBJECT_NUMBER && !rf_is_array(value) && !rf_is_sequence(value))
        RF_REFUSE_AS(cx, TYPE, "an attribute holds numbers, strings or a list of either, not %s",
                     rf_describe(cx, value));
    for (int i = 0; rf_is_sequence(value) && i < value->count; i++)
        if (value->items[i]->kind == RF_OBJECT_TEXT)
            RF_REFUSE_AS(cx, TYPE, "a list in an attribute must be all numbers or all strings");
    return rf_new_array(cx, rf_to_node(cx, value));
}

static void check_has_attribute(rf_context *cx, const rf_file_object *output, const char *name) {
    rf_names names = rf_names_in(cx, output, true);
    if (rf_names_include(names, name)) return;
    rf_nearest nearest = {.wanted = name};
    for (int i = 0; i < names.count; i++) rf_nearest_offer(&nearest, names.at[i]);
    RF_REFUSE_AS(cx, KEY, "the attribute '%s' has not been set on %s%s", name, output->name,
                 rf_suggestion(cx, nearest.best));
}

static const rf_value *json_of(rf_context *cx, rf_object *x) {
    rf_value value = rf_to_json_value(cx, x);
    return rf_arena_copy(cx->arena, &value, sizeof value);
}

static rf_object *get_attribute(rf_context *cx, rf_object *attributes, rf_object *name) {
    const rf_file_object *place = attributes->place;
    const char *key = rf_to_name(cx, name, "an attribute's name");
    if (place->is_output) {
        rf_object *set = *rf_output_slot(cx, place->output, place->name, key);
        if (set)
            return rf_needs_json(cx, set) ? rf_from_value(cx, json_of(cx, set))
                                          : as_stored(cx, set);
        check_has_attribute(cx, place, key);
        place = place->origin;
    }
    rf_value value;
    RF_ASK(cx, cx->g->at, attribute, place->input, place->name, key, &value);
    rf_object *read = rf_from_value(cx, &value);
    return place->entry.format == RF_FORMAT_ZARR && rf_needs_json(cx, read) ? read
                                                                            : as_read(cx, read);
}

/* A format that cannot hold JSON is given its text, but only for a copy of a store's attribute. */
static void set_attribute(rf_context *cx, rf_object *attributes, rf_object *name, rf_object *value,
                          bool is_from_store) {
    rf_file_object *place = attributes->place;
    rf_check_writable(cx, place);
    if (rf_traits_at(cx, place)->holds != RF_HOLDS_TABLE) rf_check_is_tree(cx, place, "attributes");
    const char *key = rf_to_name(cx, name, "an attribute's name");
    if (is_reserved(key))
        RF_REFUSE(cx, "attribute names that start with %s are reserved; choose another",
                  reserved_prefix);
    void **slot = rf_output_slot(cx, place->output, place->name, key);
    if (!*slot) RF_PUSH(cx->arena, place->attributes, key);
    rf_output_attribute output = {place->output, place->name, key, {.at = cx->g->at}};
    if ((is_from_store || rf_traits_at(cx, place)->format == RF_FORMAT_ZARR) &&
        rf_needs_json(cx, value)) {
        output.value.constant = json_of(cx, value);
        *slot = rf_from_value(cx, output.value.constant);
    } else {
        *slot = as_stored(cx, value);
        output.value = rf_to_pending(cx, *slot);
    }
    RF_PUSH(cx->arena, cx->g->effects.attributes, output);
}

void rf_attribute_set(rf_context *cx, rf_object *attributes, rf_object *name, rf_object *value) {
    set_attribute(cx, attributes, name, value, false);
}

/* Whether it says how its own file was made or is tied together, which is untrue of any other. */
static bool is_bookkeeping(const char *name) {
    static const char *const names[] = {"DIMENSION_LIST", "REFERENCE_LIST", "_Netcdf4Coordinates",
                                        "_Netcdf4Dimid"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(name, names[i])) return true;
    return is_reserved(name);
}

static void update_from(rf_context *cx, rf_object *attributes, rf_object *source) {
    const rf_object *items = rf_items_of(cx, source);
    for (int i = 0; i < items->count; i++) {
        rf_object *item = items->items[i];
        if (source->kind == RF_OBJECT_ATTRIBUTES && is_bookkeeping(rf_to_text(cx, item, "a name")))
            continue;
        if (rf_protocol_of(source)->is_mapping)
            item = rf_new_pair(cx, item, rf_get_item(cx, source, item));
        if (!rf_is_sequence(item) || item->count != 2)
            RF_REFUSE_AS(cx, TYPE,
                         "update() takes a dict, other attributes, or pairs of a name and a value");
        set_attribute(cx, attributes, item->items[0], item->items[1],
                      source->kind == RF_OBJECT_ATTRIBUTES &&
                          source->place->entry.format == RF_FORMAT_ZARR);
    }
}

static rf_object *call_update(rf_context *cx, const rf_call *call) {
    rf_object *attributes = call->arg[0];
    rf_check_writable(cx, attributes->place);
    if (call->positional_count > 1)
        RF_REFUSE_AS(cx, TYPE, "update() takes one dict, and named values");
    for (int i = 0; i < call->argument_count; i++) {
        const rf_argument *argument = &call->arguments[i];
        if (argument->keyword)
            rf_attribute_set(cx, attributes, rf_new_text(cx, argument->keyword), argument->value);
        else
            update_from(cx, attributes, argument->value);
    }
    return rf_object_new(cx, RF_OBJECT_NONE);
}

static rf_object *attribute_names(rf_context *cx, rf_object *attributes) {
    return rf_new_name_list(cx, rf_names_in(cx, attributes->place, true));
}

static bool has_attribute(rf_context *cx, rf_object *attributes, rf_object *name) {
    const char *key = rf_to_text(cx, name, "an attribute's name");
    return rf_names_include(rf_names_in(cx, attributes->place, true), key);
}

static const rf_function methods[] = {
    {"update", NULL, 0, call_update, 0},
    {0},
};

rf_object *rf_attributes_of(rf_context *cx, rf_file_object *owner) {
    static const rf_protocol protocol = {.get_item = get_attribute,
                                         .set_item = rf_attribute_set,
                                         .items = attribute_names,
                                         .contains = has_attribute,
                                         .is_mapping = true,
                                         .methods = methods};
    rf_object *attributes = rf_new_with_protocol(cx, RF_OBJECT_ATTRIBUTES, &protocol);
    attributes->place = owner;
    return attributes;
}
