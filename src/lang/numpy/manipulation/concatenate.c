#include "lang/numpy/manipulation/concatenate.h"

#include "graph/layout.h"
#include "lang/lower/nulls.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/sorting/string_arrays.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/index.h"
#include "lang/object/items.h"
#include "lang/object/leaves.h"
#include "lang/object/lists.h"
#include "lang/object/out.h"
#include "lang/object/provenance.h"
#include "lang/object/str.h"
#include "lang/object/times.h"
#include "lang/object/types.h"

#include <inttypes.h>

enum { MOST_UNSTACKED = 8192 }; /* each part takes several nodes of the graph */

typedef struct {
    const char *name;
    rf_leaves *at;
    int count;
    rf_object *const *arrays; /* as they were given */
    bool has_new_rows;        /* each part has become one row */
} part_list;

static const char *element_text(rf_context *cx, const rf_leaves *part) {
    if (!part->composite) return rf_dtype_name(part->at[0]->dtype);
    return rf_type_text(cx, rf_type_with_axes(cx, part->composite->type, 0, NULL));
}

/* `option` is NULL, or has the arguments dtype= and casting=. */
static void promote_numbers(rf_context *cx, part_list parts, rf_object *const *option) {
    const char *rule = option && option[1] ? rf_to_text(cx, option[1], "casting") : "same_kind";
    rf_dtype common = RF_BOOL;
    for (int i = 0; i < parts.count; i++) common = rf_promote(common, parts.at[i].at[0]->dtype);
    rf_dtype type = rf_to_dtype(cx, option ? option[0] : NULL, common);
    for (int i = 0; i < parts.count; i++) {
        rf_node **part = parts.at[i].at;
        if (!rf_may_cast(cx, (*part)->dtype, type, rule))
            RF_REFUSE_AS(cx, TYPE, "%s() does not cast %s to %s; convert with astype", parts.name,
                         rf_dtype_name((*part)->dtype), rf_dtype_name(type));
        *part = rf_cast(cx, *part, type);
    }
}

/* Strings of fixed lengths take the longest, and beside any other the length varies. */
static void promote_strings(rf_context *cx, part_list parts) {
    rf_composite common = *parts.at->composite;
    for (int i = 1; i < parts.count; i++) {
        const rf_type *type = parts.at[i].composite->type;
        if (common.type->length && (!type->length || type->length > common.type->length))
            common.type = type;
    }
    parts.at->composite = rf_arena_copy(cx->arena, &common, sizeof common);
}

static bool holds_strings(const rf_leaves *part) {
    return part->composite && part->composite->type->kind == RF_TYPE_STRING;
}

static void check_elements(rf_context *cx, part_list parts) {
    for (const rf_leaves *first = parts.at, *other = first + 1; other < first + parts.count;
         other++) {
        if (!first->composite && !other->composite) continue;
        if (holds_strings(first) && holds_strings(other)) continue;
        if (!first->composite || !other->composite ||
            strcmp(element_text(cx, first), element_text(cx, other)) != 0)
            RF_REFUSE_AS(cx, TYPE, "%s() cannot join elements of %s and of %s", parts.name,
                         element_text(cx, first), element_text(cx, other));
    }
}

static part_list read_arrays(rf_context *cx, const char *name, rf_object *const *arrays, int count,
                             rf_object *const *option) {
    rf_object **alike = rf_arena_copy(cx->arena, arrays, (size_t)count * sizeof(rf_object *));
    if (rf_unify_times(cx, alike, count, rf_arena_printf(cx->arena, "%s()", name))) arrays = alike;
    part_list parts = {name, RF_NEW(cx->arena, rf_leaves, count), count, arrays, false};
    for (int i = 0; i < count; i++) parts.at[i] = rf_to_coded_leaves(cx, arrays[i]);
    check_elements(cx, parts);
    if (!parts.at->composite)
        promote_numbers(cx, parts, option);
    else if (option && option[0])
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "%s() takes dtype= only for numbers; convert the result with astype", name);
    if (holds_strings(parts.at)) promote_strings(cx, parts);
    return parts;
}

/* An array stands for the list of its rows. Joining those along an axis is one rearrangement, which
 * leaves a list of one array to join. */
static rf_object *rows_joined(rf_context *cx, rf_object *x, int axis, bool adds_axis) {
    if (axis) x = RF_NUMPY(cx, "moveaxis", x, rf_new_int(cx, 0), rf_new_int(cx, axis));
    if (!adds_axis) x = rf_join_blocks(cx, x, axis);
    return rf_new_sequence(cx, RF_OBJECT_LIST, &x, 1);
}

static int axis_or_first(rf_context *cx, rf_object *axis, int ndim) {
    return rf_to_axis(cx, axis ? axis : rf_new_int(cx, 0), ndim);
}

static part_list read_list(rf_context *cx, const rf_call *call, const rf_object *list,
                           rf_object *const *option) {
    if (!rf_is_sequence(list) || !list->count)
        RF_REFUSE(cx, "%s() takes a list of at least one array, as in %s([a, b])", call->name,
                  call->name);
    return read_arrays(cx, call->name, list->items, list->count, option);
}

/* The parts must agree on every later axis but `free_axis`. */
static void check_shapes(rf_context *cx, part_list parts, int free_axis) {
    rf_shape first = rf_leaves_shape(parts.at);
    for (int i = 1; i < parts.count; i++) {
        rf_shape other = rf_leaves_shape(&parts.at[i]);
        bool agree = other.ndim == first.ndim;
        for (int axis = 1; axis < first.ndim; axis++)
            agree &= axis == free_axis || other.dim[axis] == first.dim[axis];
        if (!agree)
            RF_REFUSE(cx, "%s() cannot join arrays of shapes %s and %s", parts.name,
                      rf_shape_text(cx, &first), rf_shape_text(cx, &other));
    }
}

rf_node *rf_concatenate_along(rf_context *cx, rf_node **parts, int count, int axis) {
    if (axis) rf_align_all(cx, parts, count);
    rf_node *result = axis ? rf_graph_concat(cx->g, parts, count, axis)
                           : rf_graph_concat_rows(cx->g, parts, count);
    rf_checked_shape(cx, result->shape.rows, result->shape.ndim, result->shape.dim);
    return result;
}

static void store_strings_alike(rf_context *cx, part_list parts, int leaf) {
    const rf_type *type =
        parts.at->composite ? rf_leaf_type(parts.at->composite->type, leaf) : NULL;
    if (!type || type->kind != RF_TYPE_STRING) return;
    rf_strings *all = RF_NEW(cx->arena, rf_strings, parts.count);
    for (int i = 0; i < parts.count; i++)
        all[i] = (rf_strings){parts.at[i].at[leaf], parts.at[i].dictionaries[leaf]};
    rf_store_alike(cx, all, parts.count, !type->length);
    for (int i = 0; i < parts.count; i++) parts.at[i].at[leaf] = all[i].node;
    parts.at->dictionaries[leaf] = all->dictionary;
}

/* The codes of lists become those of all the parts' rows together. */
static void share_lists(rf_context *cx, part_list parts, int leaf) {
    const rf_composite *first = parts.at->composite;
    const rf_type *type = first ? rf_leaf_type(first->type, leaf) : NULL;
    if (!type || type->kind != RF_TYPE_LIST) return;
    rf_object *all = rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0);
    rf_node *before = rf_int(cx, 0);
    for (rf_leaves *part = parts.at; part < parts.at + parts.count; part++) {
        rf_object *rows = rf_rows_of_lists(cx, rf_leaf_type(part->composite->type, leaf));
        rf_append(cx, all, rows);
        part->at[leaf] = rf_binary(cx, RF_OP_ADD, part->at[leaf], before);
        before = rf_binary(cx, RF_OP_ADD, before, rf_to_node(cx, rf_length_of(cx, rows)));
    }
    rf_composite *joined = rf_arena_copy(cx->arena, first, sizeof *first);
    type = rf_type_of_lists(cx, RF_NUMPY(cx, "concatenate", all), type->members->type);
    joined->type = rf_with_leaf_type(cx, first->type, leaf, type);
    parts.at->composite = joined;
}

/* Takes any nulls out of the parts' leaves, and gives those of the result. */
static rf_nullable concatenate_nulls(rf_context *cx, part_list parts, int leaf, int axis) {
    const rf_composite *first = parts.at->composite;
    bool is_string = first && rf_leaf_type(first->type, leaf)->kind == RF_TYPE_STRING;
    rf_node **valid = RF_NEW(cx->arena, rf_node *, parts.count);
    rf_nullable all = {0};
    for (int i = 0; i < parts.count; i++) {
        rf_node **own = &parts.at[i].at[leaf];
        rf_nullable x = is_string && !parts.at[i].dictionaries[leaf]
                            ? rf_split_string_nulls(cx, *own)
                            : rf_split_nulls(*own);
        *own = x.values;
        if ((valid[i] = x.valid)) all = x;
    }
    if (!all.valid) return all;
    for (int i = 0; i < parts.count; i++) {
        const rf_shape *own = &parts.at[i].at[leaf]->shape;
        rf_shape shape = rf_shape_of(own->rows, all.valid->shape.ndim, own->dim);
        if (!valid[i]) valid[i] = rf_graph_full(cx->g, &shape, rf_bool(cx, true));
    }
    all.valid = rf_concatenate_along(cx, valid, parts.count, axis);
    return all;
}

static rf_object *concatenate(rf_context *cx, part_list parts, int axis) {
    check_shapes(cx, parts, axis);
    rf_leaves *result = parts.at;
    rf_node **same_leaf = RF_NEW(cx->arena, rf_node *, parts.count);
    for (int leaf = 0; leaf < result->count; leaf++) {
        rf_nullable joined = concatenate_nulls(cx, parts, leaf, axis);
        store_strings_alike(cx, parts, leaf);
        share_lists(cx, parts, leaf);
        for (int i = 0; i < parts.count; i++) same_leaf[i] = parts.at[i].at[leaf];
        joined.values = rf_concatenate_along(cx, same_leaf, parts.count, axis);
        result->at[leaf] = rf_join_nulls(cx, joined);
    }
    bool end_to_end = !axis && !parts.has_new_rows;
    return rf_concatenated(cx, rf_from_leaves(cx, result), parts.arrays, parts.count, end_to_end);
}

rf_object *rf_concatenate(rf_context *cx, const char *name, rf_object *const *arrays, int count,
                          int axis) {
    return concatenate(cx, read_arrays(cx, name, arrays, count, NULL), axis);
}

static rf_object *concatenate_flattened(rf_context *cx, part_list parts) {
    for (int i = 0; i < parts.count; i++) rf_leaves_flatten(cx, &parts.at[i]);
    return concatenate(cx, parts, 0);
}

/* A NULL axis is 0. */
static rf_object *concatenate_on(rf_context *cx, part_list parts, rf_object *axis) {
    for (int i = 0; i < parts.count; i++)
        if (!parts.at[i].ndim)
            RF_REFUSE(cx, "%s() joins arrays, not single values; put each in a list, as in [0]",
                      parts.name);
    return concatenate(cx, parts, axis ? rf_to_axis(cx, axis, parts.at->ndim) : 0);
}

static rf_object *call_concatenate(rf_context *cx, const rf_call *call) {
    rf_object *list = call->arg[0];
    if (rf_is_array(list) && rf_ndim_of(cx, list) > 1)
        list =
            rows_joined(cx, list, axis_or_first(cx, call->arg[1], rf_ndim_of(cx, list) - 1), false);
    part_list parts = read_list(cx, call, list, call->arg + 3);
    if (call->given[1] && !call->arg[1]) return concatenate_flattened(cx, parts);
    return concatenate_on(cx, parts, call->arg[1]);
}

static rf_object *call_append(rf_context *cx, const rf_call *call) {
    part_list parts = read_arrays(cx, call->name, call->arg, 2, NULL);
    return call->arg[2] ? concatenate_on(cx, parts, call->arg[2])
                        : concatenate_flattened(cx, parts);
}

static rf_object *call_stack(rf_context *cx, const rf_call *call) {
    rf_object *list = call->arg[0];
    if (rf_is_array(list)) {
        list = rows_joined(cx, list, axis_or_first(cx, call->arg[1], rf_ndim_of(cx, list)), true);
        return concatenate(cx, read_list(cx, call, list, call->arg + 3), 0);
    }
    part_list parts = read_list(cx, call, list, call->arg + 3);
    int axis = call->arg[1] ? rf_to_axis(cx, call->arg[1], parts.at->ndim + 1) : 0;
    check_shapes(cx, parts, 0);
    if (!parts.at->ndim && !parts.at->composite)
        return rf_concatenated(
            cx, rf_new_array(cx, rf_to_node_as(cx, call->arg[0], parts.at->at[0]->dtype)),
            parts.arrays, parts.count, false);
    parts.has_new_rows = true;
    for (int i = 0; i < parts.count; i++) rf_leaves_insert_axis(cx, &parts.at[i], axis);
    return concatenate(cx, parts, axis);
}

static rf_object *call_unstack(rf_context *cx, const rf_call *call) {
    rf_object *x = call->arg[0], *none = rf_object_new(cx, RF_OBJECT_NONE), *index[RF_MAX_DIMS];
    if (rf_is_sequence(x)) {
        rf_leaves listed = rf_to_coded_leaves(cx, x);
        x = rf_from_leaves(cx, &listed);
    }
    rf_shape shape = rf_array_shape(cx, x);
    if (!shape.ndim) RF_REFUSE(cx, "unstack() needs an array, not one value");
    int axis = call->arg[1] ? rf_to_axis(cx, call->arg[1], shape.ndim) : 0;
    int64_t count = axis ? shape.dim[axis] : rf_compute_now(cx, shape.rows->length).i64;
    if (count > MOST_UNSTACKED)
        RF_REFUSE(cx,
                  "unstack() makes at most %d arrays, but axis %d has the length %" PRId64
                  "; keep the array whole, or index it",
                  MOST_UNSTACKED, axis, count);
    for (int k = 0; k < axis; k++)
        index[k] = rf_new_sequence(cx, RF_OBJECT_SLICE, (rf_object *[]){none, none, none}, 3);
    rf_object *parts = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int64_t i = 0; i < count; i++) {
        index[axis] = rf_new_int(cx, i);
        rf_append(cx, parts,
                  rf_index_array(cx, x, rf_new_sequence(cx, RF_OBJECT_TUPLE, index, axis + 1)));
    }
    return parts;
}

typedef enum { AS_ROWS, AS_COLUMNS, END_TO_END } stacking;

/* Single values and 1-D arrays get the axes that they lack. */
static rf_object *call_stacking(rf_context *cx, const rf_call *call) {
    stacking how = (stacking)call->variant;
    rf_object *list = call->arg[0];
    int ndim = rf_is_array(list) ? rf_ndim_of(cx, list) : 0, least = how == END_TO_END ? 2 : 3;
    if (ndim) {
        rf_object *x = list;
        for (; ndim < least; ndim++)
            x = rf_index_along(cx, x, how == AS_COLUMNS ? ndim : 1,
                               rf_object_new(cx, RF_OBJECT_NONE));
        list = rows_joined(cx, x, how != AS_ROWS && ndim > 2, false);
    }
    part_list parts = read_list(cx, call, list, call->arg + 1);
    parts.has_new_rows = how == AS_ROWS && parts.at->ndim < 2;
    for (rf_leaves *part = parts.at; part < parts.at + parts.count; part++)
        while (part->ndim < (how == END_TO_END ? 1 : 2))
            rf_leaves_insert_axis(cx, part, how == AS_COLUMNS ? part->ndim : 0);
    return concatenate(cx, parts, how != AS_ROWS && parts.at->ndim > 1);
}

const rf_function rf_concatenate_functions[] = {
    {"concatenate", "arrays axis? out! dtype? casting?", RF_FUNCTION, call_concatenate, 0},
    {"concat", "arrays axis? out! dtype? casting?", RF_FUNCTION, call_concatenate, 0},
    {"unstack", "x axis?", RF_FUNCTION, call_unstack, 0},
    {"append", "arr values axis?", RF_FUNCTION, call_append, 0},
    {"stack", "arrays axis? out! dtype? casting?", RF_FUNCTION, call_stack, 0},
    {"vstack", "arrays dtype? casting?", RF_FUNCTION, call_stacking, AS_ROWS},
    {"row_stack", "arrays dtype? casting?", RF_FUNCTION, call_stacking, AS_ROWS},
    {"hstack", "arrays dtype? casting?", RF_FUNCTION, call_stacking, END_TO_END},
    {"column_stack", "arrays", RF_FUNCTION, call_stacking, AS_COLUMNS},
    {0},
};
