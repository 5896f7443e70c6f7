/* rng.sample and rng.choice. docs/sampling.md defines their streams, which never change.
 *
 * Without replacement each row draws a key, and the smallest keys win. With replacement each row
 * holds a run of numbered tickets, and each draw picks a ticket. */
#include "graph/move.h"
#include "lang/lower/key_sums.h"
#include "lang/lower/lookup.h"
#include "lang/lower/radix_select.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/common/groups.h"
#include "lang/numpy/random/generator.h"
#include "lang/numpy/sorting/sort_keys.h"
#include "lang/object/call.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/strings.h"

#define ALL_TICKETS ((int64_t)1 << 62)

/* The rows to draw from. What is "by group" is a scalar if there are no groups. */
typedef struct {
    rf_node *stream;
    rf_shape rows, groups;
    rf_node *weights; /* NULL, or float64: finite and not negative */
    rf_node *group;   /* NULL, or that of each row */
} urn;

static rf_node *by_group(rf_context *cx, const urn *u, rf_statistic what, rf_node *x) {
    return rf_graph_reduce(cx->g, &(rf_reduction){.what = what,
                                                  .x = x,
                                                  .dtype = x->dtype == RF_BOOL ? RF_I64 : x->dtype,
                                                  .key = u->group,
                                                  .shape = u->groups});
}

static rf_node *group_sizes(rf_context *cx, const urn *u) {
    if (!u->group) return u->rows.rows->length;
    return rf_sum_by_key(cx, u->group, u->groups.rows->length, NULL);
}

/* The entry of each group that `group` names. */
static rf_node *of_group(rf_context *cx, rf_node *entries, rf_node *group) {
    return entries->shape.ndim ? rf_table_at(cx, entries, group) : entries;
}

static rf_node *over_groups(rf_context *cx, rf_statistic what, rf_node *entries) {
    if (!entries->shape.ndim) return entries;
    return rf_graph_reduce(cx->g, &(rf_reduction){.what = what, .x = entries, .dtype = RF_I64});
}

static rf_node *is_positive(rf_context *cx, rf_node *x) {
    return rf_binary(cx, RF_OP_LT, rf_int_as(cx, 0, x->dtype), x);
}

/* Without replacement. */

/* How many rows of each group can be drawn. */
static rf_node *candidate_counts(rf_context *cx, const urn *u) {
    if (!u->weights) return group_sizes(cx, u);
    rf_node *counts = by_group(cx, u, RF_SUM, is_positive(cx, u->weights));
    rf_node *last_row = rf_with(cx, RF_OP_SUB, u->rows.rows->length, 1);
    rf_require(cx,
               rf_binary(cx, RF_OP_OR, is_positive(cx, over_groups(cx, RF_SUM, counts)),
                         rf_with(cx, RF_OP_LT, last_row, 0)),
               "every weight is zero, from row 0 to row {0}, so no row can be drawn", last_row,
               NULL);
    return counts;
}

/* The time at which an exponential clock rings, with the weight as its rate. Its logarithm neither
 * overflows nor underflows, and a zero weight's is never a finite number. */
static rf_node *row_keys(rf_context *cx, const urn *u) {
    if (!u->weights)
        return rf_stream_draw(cx, u->stream, RF_OP_RANDOM_BITS, RF_U64, &u->rows, NULL);
    rf_node *unit = rf_stream_draw(cx, u->stream, RF_OP_RANDOM_UNIT, RF_F64, &u->rows, NULL);
    rf_node *survival = rf_binary(cx, RF_OP_SUB, rf_int_as(cx, 1, RF_F64), unit);
    rf_node *time = rf_unary(cx, RF_OP_ABS, rf_unary(cx, RF_OP_LOG, survival));
    return rf_binary(cx, RF_OP_SUB, rf_unary(cx, RF_OP_LOG, time),
                     rf_unary(cx, RF_OP_LOG, u->weights));
}

/* `k` is by group, and no more than its candidates. */
static rf_node *winners(rf_context *cx, const urn *u, rf_node *k) {
    rf_population from = {.values = row_keys(cx, u),
                          .is_spread = !u->weights,
                          .cell = u->group,
                          .cell_count = u->group ? u->groups.dim[0] : 1,
                          .cell_sizes = group_sizes(cx, u)};
    rf_threshold threshold = (u->group ? rf_select_thresholds : rf_select_threshold)(cx, &from, k);
    rf_node *mask = rf_select_mask(cx, &from, threshold), *count = over_groups(cx, RF_SUM, k);
    rf_graph_promise_count(cx->g, mask, count);
    rf_graph_promise_count(cx->g, rf_unary(cx, RF_OP_NOT, mask),
                           rf_binary(cx, RF_OP_SUB, u->rows.rows->length, count));
    return mask;
}

static void warn_if_short(rf_context *cx, const urn *u, rf_node *k, rf_node *candidates) {
    rf_node *is_short = rf_binary(cx, RF_OP_LT, candidates, k);
    rf_node *count = rf_graph_count(cx->g, is_short), *is_fine = rf_with(cx, RF_OP_EQ, count, 0);
    if (!u->group) {
        rf_warn_unless(cx, is_fine,
                       "sample() is to draw {} rows, but only {} have a non-zero weight, so it "
                       "takes those",
                       (rf_node *[]){k, candidates});
        return;
    }
    rf_node *groups = u->groups.rows->length;
    rf_node *first = rf_choose(cx, is_short, rf_graph_iota(cx->g, &u->groups, 0), groups);
    rf_warn_unless(cx, is_fine,
                   u->weights ? "sample() finds fewer than k non-zero weights in {} of {} groups, "
                                "first in group {}, and takes all of those rows"
                              : "sample() finds fewer than k rows in {} of {} groups, first in "
                                "group {}, and takes those groups whole",
                   (rf_node *[]){count, groups, over_groups(cx, RF_MIN, first)});
}

static rf_node *at_most_rows(rf_context *cx, const urn *u, rf_node *k, const char *message) {
    rf_node *n = u->rows.rows->length;
    rf_node *ok = rf_binary(cx, RF_OP_AND, rf_at_least(cx, k, 0), rf_binary(cx, RF_OP_LE, k, n));
    return rf_graph_check(cx->g, k, ok, message, k, n);
}

static rf_node *sample_mask(rf_context *cx, const urn *u, rf_node *k) {
    if (!u->group)
        k = at_most_rows(cx, u, k, "cannot sample {0} of {1} rows; k must be from 0 to n");
    if (!u->group && !u->weights) return winners(cx, u, k);
    rf_node *candidates = candidate_counts(cx, u);
    warn_if_short(cx, u, k, candidates);
    return winners(cx, u, rf_binary(cx, RF_OP_MINIMUM, k, candidates));
}

/* With replacement. */

/* Each group has an equal number for each of its rows, and shares them out by weight. Whole numbers
 * add exactly, so one group's huge weights cannot swamp the next one's tiny ones. */
static rf_node *tickets_of_rows(rf_context *cx, const urn *u) {
    rf_node *largest = of_group(cx, by_group(cx, u, RF_MAX, u->weights), u->group);
    rf_node *relative = rf_graph_check(
        cx->g, rf_binary(cx, RF_OP_DIV, u->weights, largest),
        rf_binary(cx, RF_OP_OR, is_positive(cx, largest), is_positive(cx, u->weights)),
        u->group ? "no row of group {0} can be drawn: all its weights are zero, starting"
                 : "no row can be drawn: all weights are zero, starting",
        u->group, NULL);
    rf_node *total = of_group(cx, by_group(cx, u, RF_SUM, relative), u->group);
    rf_node *per_row =
        rf_binary(cx, RF_OP_FLOOR_DIV, rf_int(cx, ALL_TICKETS), u->rows.rows->length);
    rf_node *quota = rf_binary(cx, RF_OP_MUL, of_group(cx, group_sizes(cx, u), u->group), per_row);
    return rf_cast(cx,
                   rf_binary(cx, RF_OP_MUL, rf_binary(cx, RF_OP_DIV, relative, total),
                             rf_cast(cx, quota, RF_F64)),
                   RF_I64);
}

/* Numbers below the length of a row set, as the narrowest keys that sort them. */
static rf_node *sort_keys(rf_context *cx, rf_node *numbers, const rf_shape *below) {
    int64_t most = rf_rows_at_most(below->rows);
    return rf_cast(cx, numbers, most != RF_UNKNOWN && most <= UINT32_MAX ? RF_U32 : RF_U64);
}

/* Which of consecutive runs of these lengths holds each number. */
static rf_node *run_holding(rf_context *cx, rf_node *lengths, rf_node *numbers) {
    rf_node *ends = rf_graph_scan(cx->g, RF_SUM, lengths, RF_I64, false);
    return rf_count_below(cx, rf_cast(cx, ends, RF_U64), rf_cast(cx, numbers, RF_U64),
                          rf_bool(cx, true));
}

/* Independent draws of a row. Each is from the group that `group` gives it, which has rows. */
static rf_node *draw_rows(rf_context *cx, const urn *u, const rf_shape *draws, rf_node *group) {
    rf_node *tickets = u->weights ? tickets_of_rows(cx, u) : NULL;
    rf_node *counts = tickets ? by_group(cx, u, RF_SUM, tickets) : group_sizes(cx, u);
    rf_node *highest = rf_cast(cx, rf_with(cx, RF_OP_SUB, of_group(cx, counts, group), 1), RF_U64);
    rf_node *ticket = rf_cast(
        cx, rf_stream_draw(cx, u->stream, RF_OP_RANDOM_UP_TO, RF_U64, draws, highest), RF_I64);
    if (!group) return tickets ? run_holding(cx, tickets, ticket) : ticket;

    rf_node *first = of_group(cx, rf_graph_scan(cx->g, RF_SUM, counts, RF_I64, true), group);
    rf_node *keys = sort_keys(cx, u->group, &u->groups);
    rf_node *place = rf_binary(cx, RF_OP_ADD, first, ticket);
    if (tickets) place = run_holding(cx, rf_graph_sort(cx->g, tickets, keys), place);
    return rf_table_at(cx, rf_graph_argsort(cx->g, keys), place);
}

static void require_rows(rf_context *cx, const urn *u, rf_node *draws) {
    rf_node *ok = rf_binary(cx, RF_OP_OR, is_positive(cx, u->rows.rows->length),
                            rf_with(cx, RF_OP_EQ, draws, 0));
    rf_require(cx, ok, "cannot draw {0} of 0 rows", draws, NULL);
}

static rf_node *sample_rows(rf_context *cx, const urn *u, rf_node *k) {
    if (u->group)
        k = rf_choose(cx, is_positive(cx, group_sizes(cx, u)), k, rf_int(cx, 0));
    else
        require_rows(cx, u, k);
    rf_shape draws = rf_vector_shape(cx, over_groups(cx, RF_SUM, k));
    rf_node *group = u->group ? run_holding(cx, k, rf_graph_iota(cx->g, &draws, 0)) : NULL;
    rf_node *keys = sort_keys(cx, draw_rows(cx, u, &draws, group), &u->rows);
    return rf_declare_ascending(cx, rf_cast(cx, rf_graph_sort(cx->g, keys, keys), RF_I64));
}

/* The calls. */

static urn new_urn(rf_context *cx, rf_object *rng, rf_node *n) {
    return (urn){.stream = rf_generator_next_key(cx, rng), .rows = rf_vector_shape(cx, n)};
}

static void read_weights(rf_context *cx, urn *u, rf_object *given, const char *what) {
    rf_node *x = rf_to_node(cx, given);
    if (x->shape.ndim != 1)
        RF_REFUSE(cx, "%s must have one number for each row, but is %s", what,
                  rf_describe(cx, given));
    x = rf_align(cx, x, u->rows.rows);
    rf_node *weights = rf_cast(cx, x, RF_F64);
    rf_node *ok = rf_binary(cx, RF_OP_AND, rf_at_least(cx, weights, 0),
                            rf_unary(cx, RF_OP_ISFINITE, weights));
    u->weights = rf_graph_check(cx->g, weights, ok,
                                "a weight must be finite and not negative, but is {0}", x, NULL);
}

/* `k` is an int64 scalar or 1-D array; without groups=, its length is their number. */
static void read_groups(rf_context *cx, urn *u, rf_object *by, rf_object *groups, rf_node *k) {
    const rf_grouping *found = rf_as_grouping(by);
    rf_node *keys = rf_align(cx, found ? found->index : rf_to_keys(cx, by, "by="), u->rows.rows);
    rf_node *count = found                      ? found->groups->length
                     : !groups && k->shape.ndim ? rf_dim(cx, k, 0)
                                                : rf_group_count(cx, groups, keys, NULL);
    count = rf_graph_const(cx->g, rf_compute_now(cx, count));
    u->group = rf_checked_keys(cx, keys, count, NULL);
    u->groups = rf_vector_shape(cx, count);
}

static rf_node *read_k(rf_context *cx, rf_object *given, bool is_grouped) {
    rf_node *k = is_grouped ? rf_to_node(cx, given) : NULL;
    if (!k || !k->shape.ndim) return rf_to_integer(cx, given, "k");
    if (k->shape.ndim != 1 || !rf_dtype_is_integer(k->dtype))
        RF_REFUSE_AS(cx, TYPE, "k must be an integer, or one integer for each group, but is %s",
                     rf_describe(cx, given));
    return rf_cast(cx, k, RF_I64);
}

static rf_object *call_sample(rf_context *cx, const rf_call *call) {
    enum { RNG, N, K, WEIGHTS, BY, GROUPS, REPLACE };
    rf_read_by(cx, call->arg[BY], call->arg[GROUPS]);
    urn u = new_urn(cx, call->arg[RNG], rf_to_length(cx, call->arg[N], "n"));
    rf_node *k = read_k(cx, call->arg[K], call->arg[BY]);
    bool replaces = rf_to_flag(cx, call->arg[REPLACE], false);
    if (call->arg[BY] || replaces)
        k = rf_graph_check(cx->g, k, rf_at_least(cx, k, 0), "k cannot be negative, but is {0}", k,
                           NULL);
    if (call->arg[WEIGHTS]) read_weights(cx, &u, call->arg[WEIGHTS], "weights=");
    if (call->arg[BY]) read_groups(cx, &u, call->arg[BY], call->arg[GROUPS], k);
    if (k->shape.ndim) k = rf_align(cx, k, u.groups.rows);
    if (u.group && !u.groups.dim[0]) { /* no key is in range, so only no rows are right */
        rf_node *rows = rf_graph_count(cx->g, rf_at_least(cx, u.group, 0));
        u = (urn){.stream = u.stream, .rows = u.rows};
        k = rf_with(cx, RF_OP_MINIMUM, rows, 0);
    }
    return rf_new_array(cx, replaces ? sample_rows(cx, &u, k) : sample_mask(cx, &u, k));
}

/* NumPy's tolerance, which is the square root of the dtype's precision. */
static void require_sum_of_one(rf_context *cx, const urn *u, rf_dtype dtype) {
    double tolerance = dtype == RF_F16 ? 0x1p-5 : dtype == RF_F32 ? 0x1.6a09e6p-12 : 0x1p-26;
    rf_node *sum = by_group(cx, u, RF_SUM, u->weights);
    rf_node *error = rf_unary(cx, RF_OP_ABS, rf_with(cx, RF_OP_SUB, sum, 1));
    rf_require(cx, rf_binary(cx, RF_OP_LE, error, rf_float_as(cx, tolerance, RF_F64)),
               "p must sum to 1, but sums to {0}; write p=w / sum(w)", sum, NULL);
}

/* The rows in the order in which they are drawn, one after another. */
static rf_node *draw_distinct_rows(rf_context *cx, const urn *u, rf_node *k) {
    k = at_most_rows(cx, u, k, "cannot choose {0} of {1} rows without replacement");
    if (!u->weights) {
        rf_node *start = rf_with(cx, RF_OP_MINIMUM, k, 0); /* which waits for that check */
        return rf_graph_slice(cx->g, rf_graph_permutation(cx->g, u->rows.rows, u->stream),
                              rf_graph_rows(cx->g, k), start, rf_int(cx, 1));
    }
    rf_node *candidates = by_group(cx, u, RF_SUM, is_positive(cx, u->weights));
    k = rf_graph_check(cx->g, k, rf_binary(cx, RF_OP_LE, k, candidates),
                       "cannot choose {0} rows without replacement, as only {1} have a non-zero p",
                       k, candidates);
    rf_node *mask = winners(cx, u, k), *keys = rf_order_key(cx, row_keys(cx, u));
    return rf_graph_sort(cx->g, rf_graph_filter(cx->g, rf_graph_iota(cx->g, &u->rows, 0), mask),
                         rf_graph_filter(cx->g, keys, mask));
}

static rf_object *call_choice(rf_context *cx, const rf_call *call) {
    enum { RNG, FROM, SIZE, REPLACE, P, AXIS, SHUFFLE };
    rf_object *from = call->arg[FROM];
    if (rf_is_texts(from) && rf_is_sequence(from))
        from = rf_new_composite(cx, rf_to_strings(cx, from, "a"));
    if (rf_is_sequence(from)) from = rf_to_operand(cx, from);
    bool is_count = !rf_is_array(from) || !rf_array_shape(cx, from).ndim;
    int axis =
        call->arg[AXIS] ? rf_to_axis(cx, call->arg[AXIS], is_count ? 1 : rf_ndim_of(cx, from)) : 0;
    urn u = new_urn(cx, call->arg[RNG],
                    is_count ? rf_to_length(cx, from, "the number to choose from")
                             : rf_length_along(cx, from, axis));
    if (call->arg[P]) {
        read_weights(cx, &u, call->arg[P], "p=");
        require_sum_of_one(cx, &u, rf_to_node(cx, call->arg[P])->dtype);
    }
    rf_shape shape = rf_to_shape(cx, call->arg[SIZE], "size");
    rf_node *count = rf_size(cx, &shape), *rows;
    require_rows(cx, &u, count);
    if (rf_to_flag(cx, call->arg[REPLACE], true))
        rows = draw_rows(cx, &u, &shape, NULL);
    else
        rows = rf_refill(cx, draw_distinct_rows(cx, &u, count), &shape);
    if (is_count) return call->arg[SIZE] ? rf_new_ndarray(cx, rows) : rf_new_number(cx, rows);
    rf_object *index = rf_new_ndarray(cx, rows);
    return axis ? rf_index_along(cx, from, axis, index) : rf_get_item(cx, from, index);
}

const rf_function rf_sampling_functions[] = {
    {"sample", "rng n k weights? by? groups? replace?", RF_ON_GENERATOR, call_sample, 0},
    {"choice", "rng a size? replace? p? axis? shuffle?", RF_ON_GENERATOR, call_choice, 0},
    {0},
};
