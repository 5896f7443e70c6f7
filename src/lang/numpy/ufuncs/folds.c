#include "lang/numpy/ufuncs/folds.h"

#include "lang/numpy/common/along.h"
#include "lang/object/convert.h"
#include "lang/object/list.h"

#include <inttypes.h>
#include <math.h>

enum { BLOCK = 16, LONGEST_IN_ORDER = 1024 };

rf_object *rf_apply_ufunc(rf_context *cx, rf_object *ufunc, rf_object *a, rf_object *b) {
    rf_argument operands[] = {{.value = a, .at = cx->g->at}, {.value = b, .at = cx->g->at}};
    return rf_call_object(cx, ufunc, operands, b ? 2 : 1);
}

/* `next`, combined with the result before it if the two are of one run. */
static rf_object *going_on(rf_context *cx, const rf_ufunc_fold *f, rf_object *before,
                           rf_object *next, rf_object *const runs[2]) {
    rf_object *both = rf_apply_ufunc(cx, f->ufunc, before, next);
    return runs[0] ? RF_NUMPY(cx, "where", RF_NUMPY(cx, "equal", runs[0], runs[1]), both, next)
                   : both;
}

static rf_object *element(rf_context *cx, rf_object *x, int axis, int index) {
    return x ? rf_index_along(cx, x, axis, rf_new_int(cx, index)) : NULL;
}

/* The list of the results so far. */
static rf_object *steps_along(rf_context *cx, const rf_ufunc_fold *f, rf_object *x, rf_object *runs,
                              int axis) {
    int64_t length = rf_computed_dim(cx, x->node, axis);
    if (length > LONGEST_IN_ORDER)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "%s() must take the elements one after another, so it takes at most %d along "
                     "its axis, and not %" PRId64,
                     f->name, LONGEST_IN_ORDER, length);
    rf_object *steps = rf_new_list(cx), *run[2] = {0};
    for (int i = 0; i < length; i++) {
        rf_object *next = element(cx, x, axis, i);
        run[i % 2] = element(cx, runs, axis, i);
        rf_append(cx, steps, i ? going_on(cx, f, steps->items[i - 1], next, run) : next);
    }
    return steps;
}

static rf_object *last_of(const rf_object *list) { return list->items[list->count - 1]; }

static bool takes_tree(rf_context *cx, const rf_ufunc_fold *f, const rf_object *x, int axis) {
    return f->identity && rf_computed_dim(cx, x->node, axis) > BLOCK;
}

rf_object *rf_fold_along(rf_context *cx, const rf_ufunc_fold *f, rf_object *x, int axis) {
    while (takes_tree(cx, f, x, axis))
        x = last_of(
            steps_along(cx, f, rf_in_blocks(cx, x, axis, BLOCK, f->identity), NULL, axis + 1));
    return last_of(steps_along(cx, f, x, NULL, axis));
}

rf_object *rf_starting_with(rf_context *cx, rf_object *start, rf_object *x, int axis) {
    rf_object *first = RF_NUMPY(cx, "full", rf_shape_with(cx, x, axis, rf_int(cx, 1)), start,
                                rf_new_dtype(cx, x->node->dtype));
    return RF_NUMPY(cx, "concatenate", rf_new_pair(cx, first, x), rf_new_int(cx, axis));
}

/* x moved one place up the axis. */
static rf_object *delayed(rf_context *cx, rf_object *start, rf_object *x, int axis) {
    return rf_starting_with(cx, start, rf_slice_along(cx, x, axis, NULL, rf_new_int(cx, -1)), axis);
}

/* Each block goes on from the result of all those before it. */
static rf_object *running_tree(rf_context *cx, const rf_ufunc_fold *f, rf_object *x,
                               rf_object *runs, int axis) {
    rf_object *no_run = rf_new_int(cx, -1);
    if (runs) runs = rf_in_blocks(cx, runs, axis, BLOCK, no_run);
    rf_object *steps =
        steps_along(cx, f, rf_in_blocks(cx, x, axis, BLOCK, f->identity), runs, axis + 1);
    rf_object *last_runs = element(cx, runs, axis + 1, BLOCK - 1);
    rf_object *carried =
        delayed(cx, f->identity, rf_running_fold(cx, f, last_of(steps), last_runs, axis), axis);
    rf_object *run[2] = {runs ? delayed(cx, no_run, last_runs, axis) : NULL};
    for (int i = 0; i < BLOCK; i++) {
        run[1] = element(cx, runs, axis + 1, i);
        steps->items[i] = going_on(cx, f, carried, steps->items[i], run);
    }
    rf_object *all =
        rf_join_blocks(cx, RF_NUMPY(cx, "stack", steps, rf_new_int(cx, axis + 1)), axis);
    all = rf_slice_along(cx, all, axis, NULL, rf_new_length(cx, rf_dim(cx, x->node, axis)));
    if (runs) return all;
    /* The first element stays as it is, where gcd() and hypot() would take its sign. */
    rf_node *is_first = rf_with(cx, RF_OP_EQ, rf_graph_iota(cx->g, &x->node->shape, axis), 0);
    return RF_NUMPY(cx, "where", rf_new_array(cx, is_first), x, all);
}

rf_object *rf_running_fold(rf_context *cx, const rf_ufunc_fold *f, rf_object *x, rf_object *runs,
                           int axis) {
    if (takes_tree(cx, f, x, axis)) return running_tree(cx, f, x, runs, axis);
    if (rf_computed_dim(cx, x->node, axis) < 2) return rf_new_array(cx, x->node);
    return RF_NUMPY(cx, "stack", steps_along(cx, f, x, runs, axis), rf_new_int(cx, axis));
}

rf_object *rf_identity_of(rf_context *cx, const rf_object *ufunc, rf_dtype dtype) {
    static const struct {
        const char *name;
        double identity; /* as an integer, -1 has all the bits */
    } associative[] = {{"bitwise_and", -1},
                       {"bitwise_or", 0},
                       {"bitwise_xor", 0},
                       {"gcd", 0},
                       {"lcm", 1},
                       {"hypot", 0},
                       {"logaddexp", -INFINITY},
                       {"logaddexp2", -INFINITY}};
    for (size_t i = 0; i < sizeof associative / sizeof *associative; i++) {
        if (strcmp(associative[i].name, ufunc->function->name) != 0) continue;
        double value = associative[i].identity;
        return rf_new_array(cx, rf_dtype_is_float(dtype) ? rf_float_as(cx, value, RF_F64)
                                                         : rf_int_as(cx, (int64_t)value, dtype));
    }
    return NULL;
}
