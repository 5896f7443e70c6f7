#include "lang/object/index.h"

#include "lang/object/assignment.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/fields.h"
#include "lang/object/provenance.h"
#include "lang/object/selection.h"
#include "lang/object/string_values.h"
#include "lang/object/views.h"

/* The index is tried on a stand-in, which checks it and gives the shape without any leaf. */
static rf_object *index_elements(rf_context *cx, rf_object *array, rf_object *index,
                                 bool *is_copy) {
    rf_composite x = *array->composite;
    rf_node *before = rf_graph_flat_index(cx->g, &x.shape);
    rf_indexing step = {.previous = x.last_step,
                        .selection = rf_read_selection(cx, before, index),
                        .at = cx->g->at,
                        .depth = x.last_step ? x.last_step->depth + 1 : 1};
    rf_node *after = rf_apply_selection(cx, step.selection, before);
    if (step.depth > RF_MAX_NESTING)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "strings and records can be indexed at most %d times over; join the masks "
                     "with & first",
                     RF_MAX_NESTING);
    if (after != before) x.last_step = rf_arena_copy(cx->arena, &step, sizeof step);
    x.shape = after->shape;
    x.is_scalar = rf_selects_scalar(step.selection, after);
    rf_object *result = rf_new_composite(cx, &x);
    result->provenance = rf_provenance_of_part(cx, array->provenance, before, after);
    *is_copy = rf_selects_copy(step.selection) || (x.is_scalar && x.type->kind == RF_TYPE_TIME);
    return *is_copy ? rf_copy_composite(cx, result) : result;
}

static rf_object *index_composite(rf_context *cx, rf_object *x, rf_object *index, bool *is_copy) {
    x = rf_load_composite(cx, x);
    rf_object *fields = rf_split_fields(cx, &index);
    if (index) x = index_elements(cx, x, index, is_copy);
    if (fields) x = rf_select_fields(cx, x->composite, fields);
    *is_copy |= x->kind == RF_OBJECT_INSTANCE; /* a ragged array never changes */
    return rf_scalar_string_as_text(cx, x);
}

static rf_object *index_numbers(rf_context *cx, rf_object *array, rf_object *index, bool *is_copy) {
    rf_node *whole = rf_to_node(cx, array);
    rf_selected s = rf_select(cx, whole, index);
    rf_object *result = s.is_scalar ? rf_new_array(cx, s.part) : rf_new_ndarray(cx, s.part);
    result->provenance =
        rf_provenance_of_part(cx, rf_contents(cx, array)->provenance, whole, s.part);
    *is_copy = s.is_copy;
    return result->provenance ? result : rf_reshaped(cx, result, array); /* one element */
}

static rf_object *get_part(rf_context *cx, rf_object *base, void *index) {
    return rf_index_array(cx, base, index);
}

static rf_object *put_part(rf_context *cx, rf_object *base, void *index, rf_object *part) {
    return rf_assigned(cx, base, index, part);
}

static const rf_view_kind part_kind = {get_part, put_part};

/* m.T[j] is linked as m[:, j], so that `for column in m.T` can write to m without transposing it.
 */
static rf_object *column_of(rf_context *cx, rf_object *transposed, rf_object *index,
                            rf_object *read) {
    rf_object *none = rf_object_new(cx, RF_OBJECT_NONE);
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_SLICE, (rf_object *[]){none, none, none}, 3);
    index = rf_new_pair(cx, all, index);
    if (transposed->seen) read->node = rf_select(cx, transposed->untransposed, index).part;
    return rf_link_view_beside(cx, read, transposed, &part_kind, index);
}

rf_object *rf_index_array(rf_context *cx, rf_object *array, rf_object *index) {
    rf_object *text = rf_string_at(cx, array, index);
    if (text) return text;
    bool is_copy = false;
    rf_object *result = rf_as_composite(cx, array) ? index_composite(cx, array, index, &is_copy)
                                                   : index_numbers(cx, array, index, &is_copy);
    if (is_copy) return result;
    if (array->kind == RF_OBJECT_ARRAY && array->untransposed && rf_is_linked(array) &&
        rf_is_const_int(index))
        return column_of(cx, array, index, result);
    if (array->kind != RF_OBJECT_DATASET)
        return rf_link_view(cx, result, array, &part_kind, rf_snapshot(cx, index));
    result->is_contiguous = true;
    return result;
}

rf_object *rf_index_along(rf_context *cx, rf_object *array, int axis, rf_object *index) {
    rf_object *none = rf_object_new(cx, RF_OBJECT_NONE), *entries[RF_MAX_DIMS];
    for (int k = 0; k < axis; k++)
        entries[k] = rf_new_sequence(cx, RF_OBJECT_SLICE, (rf_object *[]){none, none, none}, 3);
    entries[axis] = index;
    return rf_index_array(cx, array, rf_new_sequence(cx, RF_OBJECT_TUPLE, entries, axis + 1));
}

void rf_set_array_item(rf_context *cx, rf_object *array, rf_object *index, rf_object *value) {
    rf_check_changeable(cx, array);
    rf_overwrite(cx, array, rf_assigned(cx, array, index, value));
}

const rf_protocol rf_array_protocol = {.get_item = rf_index_array, .set_item = rf_set_array_item};
const rf_protocol rf_composite_protocol = {.class_name = "ndarray",
                                           .get_item = rf_index_array,
                                           .set_item = rf_set_array_item,
                                           .length = rf_array_length};
