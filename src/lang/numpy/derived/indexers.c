#include "lang/numpy/derived/indexers.h"

#include "lang/numpy/common/along.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/str.h"
#include "lang/object/views.h"

#include <stdlib.h>

static rf_object *range_of(rf_context *cx, const rf_object *slice) {
    rf_object *const *bound = slice->items;
    if (bound[1]->kind == RF_OBJECT_NONE)
        RF_REFUSE(cx, "this slice stands for a range, so it needs a stop");
    return RF_NUMPY(cx, "arange", bound[0]->kind == RF_OBJECT_NONE ? rf_new_int(cx, 0) : bound[0],
                    bound[1], bound[2]);
}

/* What a first item such as "-1,2,0" sets. */
enum { AXIS, LEAST_NDIM, OWN_AXES_AT, SETTING_COUNT };

static void read_settings(rf_context *cx, const char *text, long settings[SETTING_COUNT]) {
    const char *next = text;
    for (int i = 0; i < SETTING_COUNT; i++) {
        char *end;
        settings[i] = strtol(next, &end, 10);
        if (end == next || labs(settings[i]) > RF_MAX_DIMS) break;
        end += strspn(end, " ");
        if (!*end) return;
        if (*end != ',') break;
        next = end + 1;
    }
    RF_REFUSE(cx, "'%s' does not say how to join; give up to three numbers, as in \"0,2,-1\"",
              text);
}

static rf_object *with_least_axes(rf_context *cx, rf_object *x,
                                  const long settings[SETTING_COUNT]) {
    int added = (int)RF_MAX(settings[LEAST_NDIM] - rf_ndim_of(cx, x), 0),
        at = (int)settings[OWN_AXES_AT];
    if (!added) return x;
    int before = at < 0 ? at + added + 1 : at;
    if (before < 0 || before > added)
        RF_REFUSE(cx, "the axes of a part cannot begin at axis %d", at);
    return rf_with_new_axes(cx, x, before, added - before);
}

/* Python's numbers take the dtype of the arrays beside them. */
static rf_object *joined(rf_context *cx, rf_object *index, bool as_columns) {
    long settings[] = {-as_columns, 1 + as_columns, as_columns - 1};
    rf_object *parts = rf_new_list(cx), *numbers = rf_new_list(cx);
    bool is_tuple = index->kind == RF_OBJECT_TUPLE;
    for (int i = 0; i < (is_tuple ? index->count : 1); i++) {
        rf_object *item = is_tuple ? index->items[i] : index;
        if (item->kind == RF_OBJECT_TEXT && i)
            RF_REFUSE(cx, "a string that says how to join must come first");
        if (item->kind == RF_OBJECT_TEXT) {
            read_settings(cx, rf_to_text(cx, item, "this"), settings);
            continue;
        }
        if (item->kind == RF_OBJECT_SLICE) item = range_of(cx, item);
        if (item->kind != RF_OBJECT_NUMBER) item = rf_as_array(cx, item);
        rf_append(cx, parts, item);
        if (!rf_as_composite(cx, item)) rf_append(cx, numbers, rf_to_operand(cx, item));
    }
    rf_dtype dtype = rf_result_type(cx, numbers->items, numbers->count);
    for (rf_object **part = parts->items; part < parts->items + parts->count; part++) {
        if ((*part)->kind == RF_OBJECT_NUMBER)
            *part = rf_new_ndarray(cx, rf_to_node_as(cx, *part, dtype));
        *part = with_least_axes(cx, *part, settings);
    }
    return RF_NUMPY(cx, "concatenate", parts, rf_new_int(cx, settings[AXIS]));
}

static rf_object *grid_of(rf_context *cx, rf_object *index, bool is_sparse) {
    if (index->kind == RF_OBJECT_SLICE) return range_of(cx, index);
    bool are_slices = index->kind == RF_OBJECT_TUPLE && index->count;
    for (int i = 0; are_slices && i < index->count; i++)
        are_slices = index->items[i]->kind == RF_OBJECT_SLICE;
    if (!are_slices)
        RF_REFUSE_AS(cx, TYPE, "a grid needs a slice for each axis, as in mgrid[0:4, 0:3]");
    int ndim = index->count;
    rf_object *lines = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0), *shape = rf_new_list(cx);
    for (int axis = 0; axis < ndim; axis++) rf_append(cx, lines, range_of(cx, index->items[axis]));
    rf_object *dtype = rf_new_dtype(cx, rf_result_type(cx, lines->items, ndim));
    for (int axis = 0; axis < ndim; axis++) {
        rf_object *line = RF_NUMPY(cx, "astype", lines->items[axis], dtype);
        rf_append(cx, shape, rf_length_of(cx, line));
        lines->items[axis] = rf_with_new_axes(cx, line, axis, ndim - 1 - axis);
    }
    if (is_sparse) return lines;
    for (int axis = 0; axis < ndim; axis++)
        lines->items[axis] = RF_NUMPY(cx, "broadcast_to", lines->items[axis], shape);
    return RF_NUMPY(cx, "stack", lines);
}

static rf_object *get_built(rf_context *cx, rf_object *x, rf_object *index) {
    if (x->axis == RF_S_) return index;
    if (x->axis == RF_R_ || x->axis == RF_C_) return joined(cx, index, x->axis == RF_C_);
    return grid_of(cx, index, x->axis == RF_OGRID);
}

const rf_protocol rf_indexer_protocol = {.description = "an object to index, as in r_[a, b]",
                                         .get_item = get_built};

/* x.flat. Unlike those of ravel(), its slices are copies, and writes always reach x. */

static rf_object *flat_array(rf_context *cx, rf_object *flat) {
    return RF_NUMPY(cx, "copy", RF_NUMPY(cx, "ravel", rf_up_to_date(cx, flat->state)));
}

static rf_object *get_flat(rf_context *cx, rf_object *flat, rf_object *index) {
    return rf_get_item(cx, flat_array(cx, flat), index);
}

static rf_object *flat_length(rf_context *cx, rf_object *flat) {
    return RF_NUMPY(cx, "size", flat->state);
}

static void set_flat(rf_context *cx, rf_object *flat, rf_object *index, rf_object *value) {
    rf_object *places = rf_get_item(cx, RF_NUMPY(cx, "arange", flat_length(cx, flat)), index);
    RF_NUMPY(cx, "put", flat->state, places, value);
}

rf_object *rf_new_flat(rf_context *cx, rf_object *x) {
    static const rf_protocol protocol = {.description = "a flat iterator",
                                         .as_array = flat_array,
                                         .get_item = get_flat,
                                         .set_item = set_flat,
                                         .length = flat_length};
    rf_object *flat = rf_new_with_protocol(cx, RF_OBJECT_INSTANCE, &protocol);
    flat->state = x;
    return flat;
}

static rf_object *call_set_flat(rf_context *cx, const rf_call *call) {
    set_flat(cx, rf_new_flat(cx, call->arg[0]), call->arg[1], call->arg[2]);
    return rf_object_new(cx, RF_OBJECT_NONE);
}

const rf_function rf_indexer_functions[] = {
    {"set_flat", "a index value", RF_FOR_PROGRAMS, call_set_flat, 0},
    {0},
};
