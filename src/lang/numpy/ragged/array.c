/* ragged(), and the attributes and methods of what it gives. */
#include "base/format.h"
#include "lang/lower/computed_array.h"
#include "lang/lower/gather.h"
#include "lang/numpy/ragged/private.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/dtypes.h"
#include "lang/object/items.h"
#include "lang/object/leaves.h"
#include "lang/object/list.h"
#include "lang/object/pending.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

#include <inttypes.h>

static const rf_protocol protocol;

rf_object *rf_new_ragged(rf_context *cx, rf_object *values, rf_ragged rows) {
    rf_leaves leaves = rf_to_coded_leaves(cx, values);
    rf_ragged_array x = {rf_reordered(cx, &leaves, values),
                         rf_ragged_with(rows, rf_row_numbers(cx, leaves.at[0]))};
    rf_check_ndim(cx, leaves.ndim + 1);
    rf_object *object = rf_new_with_protocol(cx, RF_OBJECT_INSTANCE, &protocol);
    object->state = rf_arena_copy(cx->arena, &x, sizeof x);
    return object;
}

const rf_ragged_array *rf_as_ragged(rf_context *cx, rf_object *x) {
    return rf_is_ragged(x) ? rf_contents(cx, x)->state : NULL;
}

int rf_ragged_array_ndim(rf_context *cx, const rf_ragged_array *x) {
    return rf_array_shape(cx, x->values).ndim + 1;
}

rf_object *rf_take_from_leaves(rf_context *cx, const rf_ragged_array *x, rf_ragged_taking *take,
                               const void *how) {
    rf_leaves leaves = rf_to_coded_leaves(cx, x->values);
    rf_ragged taken = x->rows;
    for (int i = 0; i < leaves.count; i++) {
        rf_nullable leaf = rf_split_nulls(leaves.at[i]);
        if (leaf.valid) leaf.valid = take(cx, rf_ragged_with(x->rows, leaf.valid), how).values;
        taken = take(cx, rf_ragged_with(x->rows, leaf.values), how);
        leaf.values = taken.values;
        leaves.at[i] = rf_join_nulls(cx, leaf);
    }
    return rf_new_ragged(cx, rf_reordered(cx, &leaves, x->values), taken);
}

rf_object *rf_without_null_rows(rf_context *cx, rf_object *x, rf_nullable *nulls) {
    const rf_ragged_array *own = rf_as_ragged(cx, x);
    *nulls = rf_split_nulls(own->rows.lengths);
    if (!nulls->valid) return rf_contents(cx, x);
    return rf_new_ragged(cx, own->values,
                         (rf_ragged){NULL, rf_split_nulls(own->rows.starts).values,
                                     rf_split_nulls(own->rows.ends).values, nulls->values});
}

rf_object *rf_with_null_rows(rf_context *cx, rf_object *x, rf_nullable nulls) {
    if (!nulls.valid) return x;
    const rf_ragged_array *own = rf_as_ragged(cx, x);
    rf_ragged rows = own->rows;
    rf_node **bounds[] = {&rows.starts, &rows.ends, &rows.lengths};
    for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++)
        *bounds[i] = rf_join_nulls(cx, (rf_nullable){*bounds[i], nulls.valid, nulls.message});
    return rf_new_ragged(cx, own->values, rows);
}

/* Making one. */

static rf_node *read_integers(rf_context *cx, rf_object *x, const char *what) {
    rf_node *integers = rf_to_indices(cx, x, what);
    if (integers->shape.ndim != 1)
        RF_REFUSE(cx, "%s must have one axis, but are %s", what, rf_describe(cx, x));
    return integers;
}

/* An empty row has no say in the dtype. */
static rf_object *of_listed_rows(rf_context *cx, rf_object *rows) {
    rf_object *lengths = rf_new_list(cx), *filled = rf_new_list(cx);
    for (int i = 0; i < rows->count; i++) {
        rf_object *row = rows->items[i];
        rf_append(cx, lengths, rf_length_of(cx, row));
        if (!rf_is_sequence(row) || row->count) rf_append(cx, filled, row);
    }
    rf_object *values = filled->count ? RF_NUMPY(cx, "concatenate", filled) : filled;
    return rf_new_ragged(cx, values,
                         rf_ragged_from_lengths(cx, NULL, rf_to_node_as(cx, lengths, RF_I64)));
}

static rf_object *of_rows(rf_context *cx, rf_object *rows) {
    if (rf_as_ragged(cx, rows)) return rf_contents(cx, rows);
    bool is_listed = rf_is_sequence(rows) && (!rows->count || rf_is_sequence(rows->items[0]) ||
                                              rf_is_array(rows->items[0]));
    if (is_listed) return of_listed_rows(cx, rows);
    if (!rf_is_array(rows) || rf_array_shape(cx, rows).ndim < 2)
        RF_REFUSE_AS(cx, TYPE, "ragged() needs offsets or lengths=, unless it is given rows");
    return rf_ragged_of_even_rows(cx, rows);
}

static rf_object *call_ragged(rf_context *cx, const rf_call *call) {
    enum { VALUES, OFFSETS, LENGTHS };
    rf_object *values = call->arg[VALUES];
    if (call->arg[OFFSETS] && call->arg[LENGTHS])
        RF_REFUSE_AS(cx, TYPE, "ragged() takes offsets or lengths=, but not both");
    if (!call->arg[OFFSETS] && !call->arg[LENGTHS]) return of_rows(cx, values);
    rf_leaves leaves = rf_to_coded_leaves(cx, values);
    if (!leaves.ndim)
        RF_REFUSE(cx, "the values of a ragged array must be an array, not %s",
                  rf_describe(cx, values));
    rf_ragged rows =
        call->arg[OFFSETS]
            ? rf_ragged_from_offsets(cx, leaves.at[0],
                                     read_integers(cx, call->arg[OFFSETS], "the offsets"))
            : rf_ragged_from_given_lengths(cx, leaves.at[0],
                                           read_integers(cx, call->arg[LENGTHS], "the lengths"));
    return rf_new_ragged(cx, values, rows);
}

static rf_object *call_is_ragged(rf_context *cx, const rf_call *call) {
    return rf_new_bool(cx, rf_is_ragged(call->arg[0]));
}

const rf_function rf_ragged_functions[] = {
    {"ragged", "values offsets? lengths?", RF_BARE, call_ragged, 0},
    {"is_ragged", "x", RF_FOR_PROGRAMS, call_is_ragged, 0},
    {0},
};

/* Methods. */

static rf_object *call_pad(rf_context *cx, const rf_call *call) {
    enum { ARRAY, WIDTH, FILL };
    const rf_ragged_array *x = rf_as_ragged(cx, call->arg[ARRAY]);
    rf_node *longest = rf_graph_reduce(
        cx->g, &(rf_reduction){.what = RF_MAX, .x = x->rows.lengths, .dtype = RF_I64});
    int64_t width = call->arg[WIDTH]
                        ? rf_to_computed_integer(cx, call->arg[WIDTH], "n")
                        : rf_compute_now(cx, rf_with(cx, RF_OP_MAXIMUM, longest, 0)).i64;
    if (width < 0) RF_REFUSE(cx, "rows cannot be padded to a length of %" PRId64, width);
    rf_leaves leaves = rf_to_leaves(cx, x->values);
    rf_object *fill = call->arg[FILL];
    if (fill && leaves.composite)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "only numbers take a fill; leave it out for zeros, or pad each field");
    if (fill) {
        rf_object *operands[] = {x->values, fill = rf_to_scalar(cx, fill, "fill")};
        leaves.at[0] = rf_cast(cx, leaves.at[0], rf_result_type(cx, operands, 2));
    }
    for (int i = 0; i < leaves.count; i++) {
        rf_dtype dtype = leaves.at[i]->dtype;
        leaves.at[i] =
            rf_ragged_pad(cx, rf_ragged_with(x->rows, leaves.at[i]), width,
                          fill ? rf_to_node_as(cx, fill, dtype) : rf_int_as(cx, 0, dtype));
    }
    leaves.ndim++;
    return rf_from_leaves(cx, &leaves);
}

static rf_object *call_tolist(rf_context *cx, const rf_call *call) {
    const rf_ragged_array *x = rf_as_ragged(cx, call->arg[0]);
    rf_object *values = rf_as_composite(cx, x->values) ? rf_items_of(cx, x->values)
                                                       : RF_NUMPY(cx, "tolist", x->values);
    rf_object *rows = rf_new_list(cx);
    const rf_array *ends = rf_compute_array_now(cx, x->rows.ends);
    for (int i = 0, start = 0; i < ends->dim[0]; i++) {
        int end = (int)((const int64_t *)ends->data)[i];
        rf_append(cx, rows,
                  rf_new_sequence(cx, RF_OBJECT_LIST, values->items + start, end - start));
        start = end;
    }
    return rows;
}

static rf_object *call_flatten(rf_context *cx, const rf_call *call) {
    return RF_NUMPY(cx, "np.copy", RF_NUMPY(cx, "ravel", call->arg[0]));
}

static _Noreturn void refuse_change(rf_context *cx) {
    RF_REFUSE_AS(cx, TYPE,
                 "a ragged array cannot be changed; make another, as with "
                 "where(mask, new, r) or sort(r, axis=1)");
}

static rf_object *call_sort_in_place(rf_context *cx, const rf_call *call) {
    (void)call;
    refuse_change(cx);
}

void rf_ragged_set_item(rf_context *cx, rf_object *x, rf_object *index, rf_object *value) {
    (void)x, (void)index, (void)value;
    refuse_change(cx);
}

static const rf_function methods[] = {
    {"pad", "a n? fill?", 0, call_pad, 0},
    {"tolist", "a", 0, call_tolist, 0},
    {"flatten", "a", 0, call_flatten, 0},
    {"sort", NULL, 0, call_sort_in_place, 0},
    {0},
};

/* Attributes. */

static const char *const names[] = {
    "values", "offsets", "lengths", "dtype", "ndim", "shape", "size",
    /* NumPy's functions that are methods too: */
    "all", "any", "argmax", "argmin", "argsort", "astype", "clip", "copy", "cummax", "cummin",
    "cumprod", "cumsum", "fill_null", "is_null", "max", "mean", "min", "prod", "ravel", "repeat",
    "round", "std", "sum", "take", "var", NULL};
enum { FIRST_METHOD = 7 };

/* A write to it would not show in the ragged array. */
static rf_object *read_only(rf_object *x) {
    x->memory->is_read_only = true;
    return x;
}

static rf_object *length(rf_context *cx, rf_object *x) {
    return rf_new_length(cx, rf_ragged_array_rows(rf_as_ragged(cx, x))->length);
}

static rf_object *shape_of(rf_context *cx, rf_object *x, const rf_shape *values) {
    rf_object *lengths[RF_MAX_DIMS] = {length(cx, x), rf_object_new(cx, RF_OBJECT_NONE)};
    for (int axis = 1; axis < values->ndim; axis++)
        lengths[axis + 1] = rf_new_int(cx, values->dim[axis]);
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, lengths, values->ndim + 1);
}

rf_object *rf_ragged_attribute(rf_context *cx, rf_object *object, const char *name) {
    for (const rf_function *method = methods; method->name; method++)
        if (!strcmp(method->name, name)) return rf_new_function(cx, method, object);
    int found = 0;
    while (names[found] && strcmp(names[found], name) != 0) found++;
    if (!names[found]) return NULL;
    if (found >= FIRST_METHOD)
        return rf_new_function(cx, cx->lookup_builtin(cx, name)->function, object);
    const rf_ragged_array *x = rf_as_ragged(cx, object);
    rf_leaves leaves = rf_to_coded_leaves(cx, x->values);
    rf_shape shape = rf_leaves_shape(&leaves);
    if (!strcmp(name, "values")) return read_only(rf_reordered(cx, &leaves, x->values));
    if (!strcmp(name, "offsets"))
        return read_only(rf_new_array(cx, rf_ragged_offsets(cx, x->rows)));
    if (!strcmp(name, "lengths")) return read_only(rf_new_array(cx, x->rows.lengths));
    if (!strcmp(name, "ndim")) return rf_new_int(cx, shape.ndim + 1);
    if (!strcmp(name, "shape")) return shape_of(cx, object, &shape);
    if (!strcmp(name, "size")) return rf_new_length(cx, rf_size(cx, &shape));
    return leaves.composite
               ? rf_new_type(cx, rf_type_with_axes(cx, leaves.composite->type, 0, NULL))
               : rf_new_dtype(cx, leaves.at[0]->dtype);
}

rf_pending rf_ragged_to_pending(rf_context *cx, rf_object *object) {
    const rf_ragged_array *x = rf_as_ragged(cx, object);
    rf_pending rows = rf_to_pending(cx, rf_new_pair(cx, x->values, rf_new_array(cx, x->rows.ends)));
    rows.is_ragged = true;
    return rows;
}

/* A small one is shown as its list, and any other by its first and last rows. */
static rf_object *to_text(rf_context *cx, rf_object *x) {
    int64_t rows = rf_to_computed_integer(cx, length(cx, x), "a length");
    int64_t size = rf_to_computed_integer(cx, rf_ragged_attribute(cx, x, "size"), "a size");
    if (RF_MAX(rows, size) <= RF_MOST_SHOWN_WHOLE)
        return rf_format_object(cx, call_tolist(cx, &(rf_call){.arg = {x}}), 's', "");
    rf_object *pieces = rf_new_list(cx);
    for (int64_t row = 0; row < rows; row++) {
        rf_append(cx, pieces, rf_new_text(cx, row ? ", " : "["));
        bool skips = row == RF_EDGE_ITEMS && rows > 2 * RF_EDGE_ITEMS;
        rf_append(cx, pieces,
                  skips ? rf_new_text(cx, "...")
                        : rf_format_object(cx, rf_get_item(cx, x, rf_new_int(cx, row)), 's', ""));
        if (skips) row = rows - RF_EDGE_ITEMS - 1;
    }
    rf_append(cx, pieces, rf_new_text(cx, "]"));
    return rf_join_texts(cx, pieces->items, pieces->count);
}

static const rf_protocol protocol = {
    .to_text = to_text,
    .description = "a ragged array",
    .advice = RF_RAGGED_ADVICE,
    .get_item = rf_ragged_get_item,
    .pick = rf_ragged_pick,
    .set_item = rf_ragged_set_item,
    .length = length,
    .serve = rf_ragged_serve,
    .operate = rf_ragged_operate,
    .to_pending = rf_ragged_to_pending,
    .methods = methods,
    .attribute = rf_ragged_attribute,
    .attribute_names = names,
};
