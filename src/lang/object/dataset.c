#include "lang/object/dataset.h"
#include "lang/object/dict.h"

#include "lang/inputs/mixing.h"
#include "lang/lower/nulls.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/views.h"

rf_object *rf_contents(rf_context *cx, rf_object *x) {
    return x->kind == RF_OBJECT_DATASET ? x->protocol->as_array(cx, x) : rf_up_to_date(cx, x);
}

static rf_node *column_of(rf_context *cx, const rf_dataset_info *info, rf_node *values) {
    return rf_with_nulls(cx, values, info->valid ? rf_graph_source(cx->g, info->valid) : NULL,
                         info->name);
}

rf_node *rf_read_codes(rf_context *cx, const rf_file_object *dataset, int leaf, int ndim) {
    const rf_dataset_info *info;
    RF_ASK(cx, dataset->at, leaf, dataset->input, dataset->name, leaf, &info);
    rf_shape shape = rf_graph_known_shape(cx->g, ndim, info->dim);
    return column_of(cx, info, rf_graph_flat_index(cx->g, &shape));
}

static rf_node *read_stored_leaf(rf_context *cx, const rf_file_object *dataset, int leaf) {
    rf_input_leaf source = {dataset, leaf};
    if (dataset->entry.ndim) {
        const rf_dataset_info *info;
        RF_ASK(cx, dataset->at, leaf, dataset->input, dataset->name, leaf, &info);
        if (rf_is_table_format(dataset->entry.format))
            return column_of(cx, info, rf_graph_source(cx->g, info));
        return rf_guarded(cx, source, rf_graph_source(cx->g, info));
    }
    rf_value value;
    RF_ASK(cx, dataset->at, single, dataset->input, dataset->name, leaf, &value);
    if (value.kind == RF_VALUE_ARRAY)
        return rf_guarded(cx, source, rf_graph_literal(cx->g, &value.array));
    return rf_leaf_node(cx, rf_to_strings(cx, rf_from_value(cx, &value), "a string"), 0);
}

rf_node *rf_read_leaf(rf_context *cx, const rf_file_object *dataset, int leaf) {
    return rf_times_as_read(cx, dataset->entry.type, read_stored_leaf(cx, dataset, leaf));
}

rf_object *rf_from_value(rf_context *cx, const rf_value *value) {
    if (value->kind == RF_VALUE_NONE) return rf_object_new(cx, RF_OBJECT_NONE);
    if (value->kind == RF_VALUE_TEXT) return rf_new_text(cx, value->text);
    if (value->kind == RF_VALUE_ARRAY)
        return rf_new_array(cx, rf_graph_literal(cx->g, &value->array));
    rf_object **items = RF_NEW(cx->arena, rf_object *, value->count);
    for (int i = 0; i < value->count; i++) items[i] = rf_from_value(cx, &value->items[i]);
    if (!value->is_dict) return rf_new_sequence(cx, RF_OBJECT_LIST, items, value->count);
    rf_object *dict = rf_new_dict(cx);
    for (int i = 0; i < value->count; i += 2) rf_dict_set(cx, dict, items[i], items[i + 1]);
    return dict;
}
