#include "lang/object/composite.h"

#include "lang/inputs/sequences.h"
#include "lang/lower/shape.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/fields.h"
#include "lang/object/lists.h"
#include "lang/object/selection.h"
#include "lang/object/views.h"

rf_object *rf_new_composite(rf_context *cx, const rf_composite *composite) {
    rf_object *object = rf_object_new(cx, RF_OBJECT_COMPOSITE);
    object->memory = RF_NEW(cx->arena, rf_alias_set, 1);
    object->composite = rf_arena_copy(cx->arena, composite, sizeof *composite);
    return object;
}

rf_object *rf_composite_of_dataset(rf_context *cx, const rf_file_object *dataset) {
    const rf_entry *entry = &dataset->entry;
    int count = rf_leaf_count(entry->type);
    rf_spend(cx, count * (int64_t)sizeof(rf_field_array));
    rf_field_array *leaves = RF_NEW(cx->arena, rf_field_array, count);
    for (int i = 0; i < count; i++) leaves[i].number = i;
    rf_composite composite = {.type = rf_type_with_lists(cx, dataset),
                              .shape = rf_graph_known_shape(cx->g, entry->ndim, entry->dim),
                              .source = dataset,
                              .leaves = leaves,
                              .is_scalar = !entry->ndim};
    return rf_new_composite(cx, &composite);
}

rf_composite *rf_composite_of_leaf(rf_context *cx, const rf_type *type, rf_node *leaf) {
    int ndim = leaf->shape.ndim - (type->kind == RF_TYPE_STRING);
    rf_composite composite = {.type = type,
                              .shape = rf_shape_of(leaf->shape.rows, ndim, leaf->shape.dim),
                              .leaves = rf_arena_copy(cx->arena, &(rf_field_array){.node = leaf},
                                                      sizeof(rf_field_array))};
    return rf_arena_copy(cx->arena, &composite, sizeof composite);
}

rf_composite *rf_composite_of_strings(rf_context *cx, const rf_type *type, rf_strings s) {
    rf_field_array leaf = {.node = s.node, .dictionary = s.dictionary};
    rf_composite composite = {.type = type,
                              .shape = rf_strings_shape(s),
                              .leaves = rf_arena_copy(cx->arena, &leaf, sizeof leaf)};
    return rf_arena_copy(cx->arena, &composite, sizeof composite);
}

const rf_composite *rf_as_composite(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_DATASET && !x->place->is_output) {
        const rf_type *type = x->place->entry.type;
        if (!type || type->kind == RF_TYPE_NUMBER) return NULL;
    }
    x = rf_contents(cx, x);
    return x->kind == RF_OBJECT_COMPOSITE ? x->composite : NULL;
}

rf_field_array *rf_own_leaves(rf_context *cx, rf_composite *x) {
    size_t bytes = (size_t)rf_leaf_count(x->type) * sizeof *x->leaves;
    rf_spend(cx, (int64_t)bytes);
    rf_field_array *leaves = rf_arena_copy(cx->arena, x->leaves, bytes);
    x->leaves = leaves;
    return leaves;
}

rf_object *rf_copy_composite(rf_context *cx, rf_object *x) {
    x = rf_contents(cx, x);
    rf_object *copy = rf_new_composite(cx, x->composite);
    copy->provenance = x->provenance;
    return copy;
}

rf_object *rf_load_composite(rf_context *cx, rf_object *x) {
    if (x->kind == RF_OBJECT_COMPOSITE) return rf_up_to_date(cx, x);
    rf_object *read = rf_copy_composite(cx, x);
    read->is_contiguous = true;
    return read;
}

static rf_node *after_steps(rf_context *cx, const rf_indexing *step, const rf_indexing *done,
                            rf_node *leaf) {
    if (step == done) return leaf;
    leaf = after_steps(cx, step->previous, done, leaf);
    cx->g->at = step->at;
    return rf_apply_selection(cx, step->selection, leaf);
}

/* `stored` is the leaf before the indexing that it lacks. */
static rf_strings indexed(rf_context *cx, const rf_composite *x, int leaf, rf_strings stored) {
    rf_pos use = cx->g->at;
    stored.node = after_steps(cx, x->last_step, x->leaves[leaf].after, stored.node);
    cx->g->at = use;
    return stored;
}

rf_node *rf_leaf_node(rf_context *cx, const rf_composite *x, int leaf) {
    const rf_field_array *own = &x->leaves[leaf];
    if (rf_leaf_type(x->type, leaf)->kind == RF_TYPE_LIST) rf_refuse_lists(cx, x);
    rf_node *node = own->node ? own->node : rf_read_leaf(cx, x->source, own->number);
    return rf_pad_strings(cx, indexed(cx, x, leaf, (rf_strings){node, own->dictionary}));
}

static rf_strings read_coded_leaf(rf_context *cx, const rf_file_object *dataset, int leaf,
                                  const rf_type *type) {
    if (type->kind == RF_TYPE_LIST)
        return (rf_strings){.node = rf_read_codes(cx, dataset, leaf, 1)};
    rf_strings padded = {.node = rf_read_leaf(cx, dataset, leaf)};
    if (!dataset->entry.ndim || !rf_length_varies(type) || !cx->host->sequences) return padded;
    rf_sequences s = rf_read_sequences(cx, dataset, leaf);
    if (!s.values ||
        !(s.has_zeros || rf_lengths_are_uneven(cx, (double)s.lengths->shape.dim[0],
                                               (double)s.values->shape.dim[0], s.longest)))
        return padded;
    rf_shape shape = rf_strings_shape(padded);
    rf_strings coded =
        rf_strings_of_rows(cx, (rf_ragged){s.values, s.starts, s.ends, s.lengths}, &shape);
    coded.node = rf_read_codes(cx, dataset, leaf, shape.ndim);
    return coded;
}

rf_strings rf_coded_leaf(rf_context *cx, const rf_composite *x, int leaf) {
    const rf_field_array *own = &x->leaves[leaf];
    return indexed(cx, x, leaf,
                   own->node
                       ? (rf_strings){own->node, own->dictionary}
                       : read_coded_leaf(cx, x->source, own->number, rf_leaf_type(x->type, leaf)));
}

rf_shape rf_array_shape(rf_context *cx, rf_object *x) {
    const rf_entry *entry = rf_readable_entry(x);
    if (entry) return rf_graph_known_shape(cx->g, entry->ndim, entry->dim);
    const rf_composite *composite = rf_as_composite(cx, x);
    return composite ? composite->shape : rf_to_node(cx, x)->shape;
}

rf_object *rf_array_length(rf_context *cx, rf_object *x) {
    rf_shape shape = rf_array_shape(cx, x);
    if (!shape.ndim) RF_REFUSE_AS(cx, TYPE, "%s has no len()", rf_describe(cx, x));
    return rf_new_length(cx, shape.rows->length);
}

static const char *element_name(const rf_composite *x) {
    if (x->type->kind == RF_TYPE_TIME) return x->type->time.is_duration ? "duration" : "time";
    return x->type->kind == RF_TYPE_STRING ? "string" : "record";
}

const char *rf_describe_composite(rf_context *cx, const rf_composite *x) {
    if (!x->shape.ndim) return rf_arena_printf(cx->arena, "a %s", element_name(x));
    return rf_arena_printf(cx->arena, "an array of %ss of shape %s", element_name(x),
                           rf_shape_text(cx, &x->shape));
}

void rf_refuse_as_numbers(rf_context *cx, const rf_composite *x) {
    const char *advice = "take its .seconds, .year, .month or .day";
    if (x->type->time.is_duration) advice = "divide it by a unit, such as np.timedelta64(1, \"s\")";
    if (x->type->kind == RF_TYPE_STRING)
        advice = "astype(float64) reads the numbers that strings spell, strings.str_len() and "
                 "strings.find() measure them, and unique(x, return_inverse=True) numbers them";
    if (x->type->kind == RF_TYPE_RECORD)
        advice = rf_arena_printf(cx->arena, "pick a field with [\"name\"], from %s",
                                 rf_field_names_text(cx, x->type));
    const char *what = rf_describe_composite(cx, x);
    if (x->source)
        what = rf_arena_printf(cx->arena, "the %ss of %s in %s", element_name(x), x->source->name,
                               x->source->entry.file);
    RF_REFUSE_AS(cx, TYPE, "expected numbers, not %s; %s", what, advice);
}
