#include "lang/object/index.h"

#include "lang/object/assignment.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/fields.h"
#include "lang/object/provenance.h"
#include "lang/object/selection.h"
#include "lang/object/strings.h"

/* The index is tried on a stand-in, which checks it and gives the shape without any leaf. */
static rf_object *index_elements(rf_context *cx, rf_object *array, rf_object *index) {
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
    return rf_selects_copy(step.selection) ? rf_copy_composite(cx, result) : result;
}

static rf_object *index_composite(rf_context *cx, rf_object *x, rf_object *index) {
    x = rf_load_composite(cx, x);
    rf_object *fields = rf_split_fields(cx, &index);
    if (index) x = index_elements(cx, x, index);
    if (fields) x = rf_select_fields(cx, x->composite, fields);
    return rf_scalar_string_as_text(cx, x);
}

rf_object *rf_index_array(rf_context *cx, rf_object *array, rf_object *index) {
    if (rf_as_composite(cx, array)) return index_composite(cx, array, index);
    rf_node *whole = rf_to_node(cx, array);
    rf_selected s = rf_select(cx, whole, index);
    rf_object *result = s.is_scalar                              ? rf_new_array(cx, s.part)
                        : s.is_copy || rf_is_numpy_scalar(array) ? rf_new_ndarray(cx, s.part)
                                                                 : rf_new_view(cx, s.part, array);
    result->provenance =
        rf_provenance_of_part(cx, rf_contents(cx, array)->provenance, whole, s.part);
    return result->provenance ? result : rf_reshaped(cx, result, array); /* one element */
}

const rf_protocol rf_array_protocol = {.get_item = rf_index_array, .set_item = rf_refuse_set_item};
const rf_protocol rf_composite_protocol = {.class_name = "ndarray",
                                           .get_item = rf_index_array,
                                           .set_item = rf_refuse_set_item,
                                           .length = rf_array_length};
