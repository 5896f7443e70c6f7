#include "lang/object/str_arrays.h"

#include "base/format.h"
#include "graph/move.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/index.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/types.h"

/* The items that are shown of a long axis, and one in the middle that stands for the others. */
static rf_object *ends_along(rf_context *cx, rf_object *x, int axis) {
    rf_object *ends = rf_new_list(cx);
    for (int i = 0; i <= RF_EDGE_ITEMS; i++) rf_append(cx, ends, rf_new_int(cx, i));
    for (int i = -RF_EDGE_ITEMS; i < 0; i++) rf_append(cx, ends, rf_new_int(cx, i));
    return axis ? rf_index_along(cx, x, axis, ends) : rf_get_item(cx, x, ends);
}

static rf_node *numbers_of(rf_context *cx, rf_object *x) {
    return rf_time_type_of(x) ? rf_to_times(cx, x).ticks : rf_to_node(cx, x);
}

static rf_object *format_numbers(rf_context *cx, rf_object *x) {
    rf_node *node = numbers_of(cx, x);
    rf_text_part part = {.scalar = node, .times = rf_time_type_of(x)};
    if (!node->shape.ndim) return rf_new_text_of_part(cx, part);
    rf_array whole = {.ndim = node->shape.ndim};
    memcpy(whole.dim, node->shape.dim, sizeof whole.dim);
    whole.dim[0] = rf_rows_at_most(node->shape.rows);
    if (whole.dim[0] == RF_UNKNOWN || rf_is_shown_in_part(&whole))
        whole.dim[0] = rf_compute_now(cx, node->shape.rows->length).i64;
    if (rf_is_shown_in_part(&whole)) {
        part.spec = rf_format_shape(cx->arena, &whole);
        for (int axis = 0; axis < whole.ndim; axis++)
            if (whole.dim[axis] > 2 * RF_EDGE_ITEMS) x = ends_along(cx, x, axis);
    }
    part.scalar = rf_graph_canonical(cx->g, numbers_of(cx, x));
    return rf_new_text_of_part(cx, part);
}

/* Any other array is shown as the list of its rows, which are computed now. */
static rf_object *format_rows(rf_context *cx, rf_object *x) {
    bool is_long =
        rf_to_computed_integer(cx, rf_length_of(cx, x), "a length") > RF_MOST_SHOWN_WHOLE;
    const rf_object *rows = rf_items_of(cx, is_long ? ends_along(cx, x, 0) : x);
    rf_object *pieces = rf_new_list(cx);
    rf_append(cx, pieces, rf_new_text(cx, "["));
    for (int i = 0; i < rows->count; i++) {
        rf_object *row = rows->items[i];
        if (i) rf_append(cx, pieces, rf_new_text(cx, ", "));
        row = rf_scalar_string_as_text(cx, row);
        rf_append(cx, pieces,
                  is_long && i == RF_EDGE_ITEMS
                      ? rf_new_text(cx, "...")
                      : rf_format_object(cx, row, row->kind == RF_OBJECT_TEXT ? 'r' : 's', ""));
    }
    rf_append(cx, pieces, rf_new_text(cx, "]"));
    return rf_join_texts(cx, pieces->items, pieces->count);
}

rf_object *rf_format_elements(rf_context *cx, rf_object *x) {
    return x->kind == RF_OBJECT_ARRAY || rf_time_type_of(x) ? format_numbers(cx, x)
                                                            : format_rows(cx, x);
}

rf_object *rf_format_member(rf_context *cx, rf_object *x) {
    const rf_file_object *place = x->place;
    const char *text;
    if (x->kind == RF_OBJECT_GROUP) {
        text = rf_arena_printf(cx->arena, "<HDF5 group \"%s\" (%d members)>", place->name,
                               rf_names_in(cx, place, false).count);
    } else {
        const rf_entry *entry = &place->entry;
        text = rf_arena_printf(cx->arena, "<HDF5 dataset \"%s\"", strrchr(place->name, '/') + 1);
        if (entry->type) {
            rf_shape shape = rf_array_shape(cx, x);
            text = rf_arena_printf(cx->arena, "%s: shape %s, type %s", text,
                                   rf_shape_text(cx, &shape), rf_type_text(cx, entry->type));
        }
        text = rf_arena_printf(cx->arena, "%s>", text);
    }
    return rf_new_text(cx, text);
}
