#include "lang/numpy/indexing/scatter.h"

#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/hits.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/sums.h"
#include "lang/numpy/sorting/string_arrays.h"
#include "lang/object/call.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/leaves.h"
#include "lang/object/lists.h"
#include "lang/object/selection.h"
#include "lang/object/types.h"

enum { BASE, INDEX, ROWS, ALPHA, BETA };

static rf_targets read_targets(rf_context *cx, const rf_call *call, const rf_shape *base) {
    if (!base->ndim) RF_REFUSE(cx, "%s() needs an array as its base, not one value", call->name);
    const rf_node *given = rf_to_node(cx, call->arg[INDEX]);
    if (given->dtype == RF_BOOL && given->shape.ndim > 1)
        RF_REFUSE_AS(
            cx, TYPE,
            "the indices must be integers, not a mask; write %s(base, nonzero(mask), rows)",
            call->name);
    rf_node *index = rf_to_indices(cx, call->arg[INDEX], "the indices");
    rf_node *base_rows = rf_graph_iota(cx->g, base, 0);
    return (rf_targets){base->rows, index->shape,
                        rf_flatten(cx, rf_checked_index(cx, base_rows, 0, index))};
}

/* One row like the base's for each index. */
static rf_node *spread_updates(rf_context *cx, const rf_targets *t, const rf_node *base,
                               rf_node *rows) {
    rf_shape flat = rf_taken_shape(cx, &base->shape, 1, &t->index->shape);
    if (!t->given.ndim) return rf_broadcast_to(cx, rows, &flat);
    rf_shape shape = rf_taken_shape(cx, &base->shape, 1, &t->given);
    rows = rf_merge_axes(cx, rf_broadcast_to(cx, rows, &shape), t->given.ndim);
    return rf_align(cx, rows, flat.rows);
}

/* Python's numbers take the base's dtype; arrays keep their own. */
static rf_node *read_numbers(rf_context *cx, const rf_call *call, rf_node *base) {
    rf_object *rows = call->arg[ROWS];
    if (rf_is_sequence(rows) && !rows->count) return rf_to_node_as(cx, rows, base->dtype);
    if (base->dtype == RF_BOOL && rows->kind == RF_OBJECT_NUMBER) /* as in mask[idx] = 1 */
        return rf_cast(cx, rf_to_node(cx, rows), RF_BOOL);
    bool is_list = rf_is_sequence(rows);
    rf_object *operands[] = {rf_new_array(cx, base), rf_to_operand(cx, rows)};
    rf_dtype dtype = operands[1]->kind == RF_OBJECT_NUMBER ? rf_result_type(cx, operands, 2)
                                                           : operands[1]->node->dtype;
    bool both_integers = rf_dtype_is_integer(dtype) && rf_dtype_is_integer(base->dtype);
    if (!both_integers && !rf_casts_within_kind(dtype, base->dtype))
        RF_REFUSE_AS(cx, TYPE, "%s() does not cast %s to the base's %s; convert one with astype",
                     call->name, rf_dtype_name(dtype), rf_dtype_name(base->dtype));
    return rf_to_node_as(cx, rows, is_list && both_integers ? base->dtype : dtype);
}

/* Putting. */

static rf_node *put_leaf(rf_context *cx, const rf_targets *t, rf_node *base, rf_node *rows) {
    rf_winners w = rf_find_winners(cx, t);
    base = rf_align(cx, base, t->base);
    rows = rf_cast(cx, rows, base->dtype);
    if (!rows->shape.ndim)
        return rf_choose(cx, rf_extend_to(cx, w.is_hit, &base->shape), rows, base);
    return rf_merge_hits(cx, base, w.is_hit,
                         rf_take_rows(cx, spread_updates(cx, t, base, rows), w.last));
}

/* Puts each leaf of `type`, from number *leaf on. A string of varying length grows to fit. */
static void put_leaves(rf_context *cx, const rf_targets *t, const rf_type *type,
                       const rf_composite *const pair[2], rf_field_array *leaves, int *leaf) {
    if (type->kind == RF_TYPE_RECORD && !type->obstacle) {
        for (int i = 0; i < type->member_count; i++)
            put_leaves(cx, t, type->members[i].type, pair, leaves, leaf);
        return;
    }
    rf_strings both[] = {rf_coded_leaf(cx, pair[0], *leaf), rf_coded_leaf(cx, pair[1], *leaf)};
    if (type->kind == RF_TYPE_STRING) rf_fit_strings(cx, both, type->length);
    leaves[*leaf].dictionary = both[0].dictionary;
    leaves[(*leaf)++].node = put_leaf(cx, t, both[0].node, both[1].node);
}

static rf_object *put_composite(rf_context *cx, const rf_call *call, const rf_composite *base) {
    rf_refuse_lists(cx, base);
    rf_targets t = read_targets(cx, call, &base->shape);
    bool is_record = base->type->kind == RF_TYPE_RECORD;
    const rf_composite *rows = is_record ? rf_as_composite(cx, call->arg[ROWS])
                                         : rf_to_strings(cx, call->arg[ROWS], "the rows");
    const char *type = rf_type_text(cx, rf_type_with_axes(cx, base->type, 0, NULL));
    if (is_record &&
        (!rows || strcmp(type, rf_type_text(cx, rf_type_with_axes(cx, rows->type, 0, NULL))) != 0))
        RF_REFUSE_AS(cx, TYPE,
                     "the rows must be records of the base's dtype, %s; build them with record()",
                     type);
    rf_field_array *leaves = RF_NEW(cx->arena, rf_field_array, rf_leaf_count(base->type));
    put_leaves(cx, &t, base->type, (const rf_composite *[]){base, rows}, leaves, &(int){0});
    return rf_new_composite(
        cx, &(rf_composite){.type = base->type, .shape = base->shape, .leaves = leaves});
}

static rf_object *call_put_rows(rf_context *cx, const rf_call *call) {
    const rf_composite *composite = rf_as_composite(cx, call->arg[BASE]);
    if (composite) return put_composite(cx, call, composite);
    rf_node *base = rf_to_node(cx, call->arg[BASE]);
    rf_targets t = read_targets(cx, call, &base->shape);
    return rf_new_array(cx, put_leaf(cx, &t, base, read_numbers(cx, call, base)));
}

/* Adding. */

/* The sum of the updates for each row of `current`. */
typedef struct {
    rf_reduction sum;
    rf_node *current; /* the whole base, or else the rows that are hit... */
    rf_node *is_hit;  /* ...and then the mask of those */
} totals;

/* The rows that are hit, with a bound on their number, by which the reduction tells whether its
 * cells fit. Cutting wide rows into tiles loses any bound but a known length. */
static rf_node *bounded(rf_context *cx, rf_node *hit, const rf_node *base) {
    if (rf_rows_at_most(hit->shape.rows) != RF_UNKNOWN && !rf_node_is_wide(base)) return hit;
    return rf_measure(cx, hit);
}

static totals find_totals(rf_context *cx, const rf_call *call, rf_node *base, rf_node *rows,
                          rf_dtype dtype) {
    rf_graph *g = cx->g;
    rf_targets t = read_targets(cx, call, &base->shape);
    rows = spread_updates(cx, &t, base, rows);
    totals found = {.sum = {.what = RF_SUM,
                            .x = rows,
                            .dtype = dtype,
                            .kept = rf_later_axes(&base->shape),
                            .key = t.index,
                            .keys_ascend = rf_value_range_of(cx, t.index).ascends},
                    .current = base};
    if (!rf_targets_are_dense(cx, &t, base)) {
        rf_sorted_targets s = rf_sort_targets(cx, &t);
        rf_node *hit = rf_last_true(cx, s.starts);
        found.sum.key = found.sum.keys_ascend ? hit : rf_graph_place(g, hit, s.order);
        found.current = rf_take_rows_ascending(cx, base, bounded(cx, s.rows, base));
        found.is_hit = rf_mask_at(cx, s.rows, t.base);
    }
    found.sum.shape = found.current->shape;
    return found;
}

static rf_node *add_rows(rf_context *cx, const rf_call *call, rf_node *base, rf_node *rows) {
    totals found = find_totals(cx, call, base, rows, base->dtype);
    found.sum.initial = found.current;
    /* A base that is itself a sum counts as it was rounded, not as its exact value. */
    if (rf_graph_reduction_of(cx->g, found.current))
        found.sum.initial = rf_binary(cx, RF_OP_MAXIMUM, found.current, found.current);
    rf_node *sums = rf_graph_reduce(cx->g, &found.sum);
    if (!found.is_hit) return sums;
    /* An exact sum is never -0, and that holds for the rows with no updates too. */
    if (rf_dtype_is_float(base->dtype)) base = rf_with(cx, RF_OP_ADD, base, 0);
    return rf_merge_hits(cx, base, found.is_hit, sums);
}

static rf_object *call_add_rows(rf_context *cx, const rf_call *call) {
    rf_node *base = rf_to_node(cx, call->arg[BASE]), *rows = read_numbers(cx, call, base);
    if (base->dtype == RF_BOOL)
        RF_REFUSE(cx, "add_rows() cannot add to bools; convert the base with astype, or write "
                      "put_rows(base, idx, True)");
    if (rf_dtype_is_float(base->dtype) || rows->dtype == RF_BOOL ||
        rf_dtype_is_signed(base->dtype) == rf_dtype_is_signed(rows->dtype))
        return rf_new_array(cx, add_rows(cx, call, base, rows));
    rf_dtype wide = base->dtype == RF_U64 ? RF_U64 : RF_I64;
    const char *message =
        rf_arena_printf(cx->arena, "cannot add {0} to a base of %s", rf_dtype_name(base->dtype));
    rf_node *sums =
        add_rows(cx, call, rf_cast(cx, base, wide), rf_cast_exactly(cx, rows, wide, message));
    return rf_new_array(cx, rf_narrow_sum(cx, sums, base->dtype));
}

rf_node *rf_add_rows(rf_context *cx, const char *name, rf_node *base, rf_node *index,
                     rf_node *rows) {
    rf_call call = {
        name, .arg = {rf_new_array(cx, base), rf_new_array(cx, index), rf_new_array(cx, rows)}};
    return call_add_rows(cx, &call)->node;
}

static rf_node *read_factor(rf_context *cx, const rf_call *call, int slot) {
    return rf_to_node_as(cx, rf_to_scalar(cx, call->arg[slot], slot == ALPHA ? "alpha" : "beta"),
                         RF_F64);
}

static rf_object *call_update_rows(rf_context *cx, const rf_call *call) {
    rf_node *base = rf_to_node(cx, call->arg[BASE]);
    if (!rf_dtype_is_float(base->dtype))
        RF_REFUSE(cx, "update_rows() needs a base of floats, not %s; convert it with astype",
                  rf_dtype_name(base->dtype));
    rf_node *alpha = read_factor(cx, call, ALPHA), *beta = read_factor(cx, call, BETA);
    totals found = find_totals(cx, call, base, read_numbers(cx, call, base), RF_F64);
    const rf_shape *shape = &found.sum.shape;
    rf_reduction count = {.what = RF_SUM,
                          .x = rf_graph_full(cx->g, &found.sum.key->shape, rf_bool(cx, true)),
                          .dtype = RF_I64,
                          .key = found.sum.key,
                          .keys_ascend = found.sum.keys_ascend,
                          .shape = rf_shape_of(shape->rows, 1, shape->dim)};
    rf_node *hits = rf_graph_reduce(cx->g, &count);
    rf_node *decay =
        rf_binary(cx, RF_OP_MUL, rf_binary(cx, RF_OP_MUL, rf_cast(cx, hits, RF_F64), alpha), beta);
    rf_node *share =
        rf_extend_to(cx, rf_binary(cx, RF_OP_SUB, rf_int_as(cx, 1, RF_F64), decay), shape);
    rf_node *kept = rf_binary(cx, RF_OP_MUL, rf_cast(cx, found.current, RF_F64), share);
    rf_node *step = rf_binary(cx, RF_OP_MUL, alpha, rf_graph_reduce(cx->g, &found.sum));
    rf_node *changed = rf_cast(cx, rf_binary(cx, RF_OP_ADD, kept, step), base->dtype);
    if (found.is_hit) return rf_new_array(cx, rf_merge_hits(cx, base, found.is_hit, changed));
    rf_node *is_hit = rf_extend_to(cx, rf_with(cx, RF_OP_NE, hits, 0), shape);
    return rf_new_array(cx, rf_choose(cx, is_hit, changed, base));
}

enum { PUT, ADD, UPDATE };

/* As in base[i, j], a tuple has an index for each of the first axes. Those are made one, so that
 * what it picks are rows. */
static rf_object *call_scatter(rf_context *cx, const rf_call *call) {
    static rf_object *(*const by_rows[])(rf_context *, const rf_call *) = {
        [PUT] = call_put_rows, [ADD] = call_add_rows, [UPDATE] = call_update_rows};
    const rf_object *index = call->arg[INDEX];
    if (index->kind != RF_OBJECT_TUPLE) return by_rows[call->variant](cx, call);
    if (!index->count)
        RF_REFUSE(cx, "%s() needs an index in the tuple; for no rows, give []", call->name);
    rf_leaves base = rf_to_coded_leaves(cx, call->arg[BASE]);
    rf_shape shape = rf_leaves_shape(&base);
    rf_call flat = *call;
    flat.arg[INDEX] =
        rf_new_array(cx, rf_flat_positions(cx, rf_graph_flat_index(cx->g, &shape), index));
    for (int i = 0; i < base.count; i++) base.at[i] = rf_merge_axes(cx, base.at[i], index->count);
    base.ndim -= index->count - 1;
    flat.arg[BASE] = rf_from_leaves(cx, &base);
    rf_leaves result = rf_to_coded_leaves(cx, by_rows[call->variant](cx, &flat));
    rf_leaves_reshape(cx, &result, &shape);
    return rf_from_leaves(cx, &result);
}

const rf_function rf_scatter_functions[] = {
    {"put_rows", "base idx rows", RF_BARE, call_scatter, PUT},
    {"add_rows", "base idx rows", RF_BARE, call_scatter, ADD},
    {"update_rows", "base idx rows alpha beta", RF_BARE, call_scatter, UPDATE},
    {0},
};
