/* As-of joins. The right's rows are put in the order of their times, where a search gives each left
 * row its place. With more keys, a second search among the rows of its group follows. */
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/lookup.h"
#include "lang/lower/order.h"
#include "lang/lower/probe.h"
#include "lang/lower/promotion.h"
#include "lang/lower/range_analysis.h"
#include "lang/numpy/joins/pairs.h"
#include "lang/numpy/sorting/find.h"

typedef struct {
    rf_node *times;  /* of the left */
    rf_node *length; /* of the right */
    /* The right's rows by time, and then by number: their numbers, times and order keys. */
    rf_node *rows, *sorted, *keys;
    /* With more keys, a row's rank is its place in that order plus a base that its group has. */
    rf_node *ranks; /* of the right's rows, ascending; NULL with one key */
    rf_node *bases; /* of the left's */
    bool has_nat;   /* the greatest key stands for no time */
} timeline;

/* Both in a dtype that holds them. Only int64 and uint64 may have none, and the run checks those.
 */
static void make_comparable(rf_context *cx, rf_node *times[RF_SIDES]) {
    rf_dtype dtype = rf_promote(times[RF_LEFT]->dtype, times[RF_RIGHT]->dtype);
    if (!rf_dtype_is_float(times[RF_LEFT]->dtype) && !rf_dtype_is_float(times[RF_RIGHT]->dtype))
        dtype = dtype == RF_U64 ? RF_U64 : RF_I64;
    for (int side = 0; side < RF_SIDES; side++) {
        rf_node *x = times[side];
        times[side] = rf_cast(cx, x, dtype == RF_F16 ? RF_F32 : dtype);
        if (x->dtype != dtype && rf_dtype_size(x->dtype) == 8)
            times[side] = rf_graph_check(
                cx->g, times[side], rf_cast_is_exact(cx, x, times[side]),
                rf_arena_printf(cx->arena,
                                "join() compares these times as %s, which cannot hold {0}; give "
                                "both sides one dtype",
                                rf_dtype_name(dtype)),
                x, NULL);
    }
}

static bool turns_out_sorted(rf_context *cx, rf_node *times) {
    if (rf_value_range_of(cx, times).ascends) return true;
    if (!rf_is_worth_reading(cx, times)) return false;
    rf_node *keys = rf_order_key(cx, times);
    rf_node *falls =
        rf_binary(cx, RF_OP_LT, keys, rf_graph_scan(cx->g, RF_MAX, keys, RF_U64, false));
    return !rf_compute_now(cx, rf_graph_count(cx->g, falls)).i64;
}

/* A group is known by its first right row, and a left row without one comes after all groups. */
static void rank_in_groups(rf_context *cx, timeline *t, rf_join_words by) {
    rf_node *room = rf_with(cx, RF_OP_ADD, t->length, 1);
    rf_node *groups = rf_take_rows(cx, rf_find_rows(cx, by.right, by.right), t->rows);
    room = rf_graph_check(
        cx->g, room, rf_with(cx, RF_OP_LE, room, UINT32_MAX),
        "an as-of join on several keys takes fewer than 2^32 - 1 right rows, not {0}", t->length,
        NULL);
    room = rf_cast(cx, room, RF_U64);
    rf_node *ranks =
        rf_binary(cx, RF_OP_ADD, rf_binary(cx, RF_OP_MUL, rf_cast(cx, groups, RF_U64), room),
                  rf_cast(cx, rf_row_numbers(cx, groups), RF_U64));
    t->ranks = rf_graph_sort(cx->g, ranks, rf_cast(cx, groups, RF_U32));
    t->bases = rf_binary(cx, RF_OP_MUL, rf_cast(cx, rf_first_partners(cx, by), RF_U64), room);
}

static timeline lay_out(rf_context *cx, rf_key_pairs keys) {
    rf_node **times = keys.at[keys.count - 1].of;
    rf_node *right = times[RF_RIGHT];
    if (cx->host->will_run && !rf_graph_fits(cx->g, right)) {
        const rf_rows *measured = rf_measure(cx, right)->shape.rows;
        for (int i = 0; i < keys.count; i++)
            keys.at[i].of[RF_RIGHT] = rf_align(cx, keys.at[i].of[RF_RIGHT], measured);
    }
    bool is_sorted = turns_out_sorted(cx, right);
    make_comparable(cx, times);
    right = times[RF_RIGHT];
    timeline t = {.times = times[RF_LEFT],
                  .length = rf_dim(cx, right, 0),
                  .rows = is_sorted ? rf_row_numbers(cx, right)
                                    : rf_graph_argsort(cx->g, rf_order_key(cx, right))};
    t.has_nat = keys.at[keys.count - 1].times;
    t.sorted = rf_take_rows(cx, right, t.rows);
    t.keys = rf_order_key(cx, t.sorted);
    if (keys.count > 1) rank_in_groups(cx, &t, rf_equal_keys(cx, keys.at, keys.count - 1));
    return t;
}

/* x[place] for an array as long as the right. Out of range it gives any value. */
static rf_node *right_at(rf_context *cx, const timeline *t, rf_node *x, rf_node *place) {
    if (x == rf_row_numbers(cx, x)) return place;
    if (rf_graph_fits(cx->g, x)) return rf_graph_lookup(cx->g, x, place);
    place = rf_binary(cx, RF_OP_MINIMUM, place, rf_with(cx, RF_OP_SUB, t->length, 1));
    return rf_take_rows(cx, x, rf_with(cx, RF_OP_MAXIMUM, place, 0));
}

static rf_node *is_place(rf_context *cx, const timeline *t, rf_node *place) {
    return rf_binary(cx, RF_OP_LT, rf_cast(cx, place, RF_U64), rf_cast(cx, t->length, RF_U64));
}

typedef struct {
    rf_node *exists, *place; /* in the order of times */
    rf_node *distance;       /* uint64 for integers */
} neighbour;

static neighbour find_neighbour(rf_context *cx, const timeline *t, bool looks_back,
                                bool allows_exact) {
    rf_node *own = rf_order_key(cx, t->times);
    rf_node *before = rf_count_below(cx, t->keys, own, rf_bool(cx, looks_back == allows_exact));
    if (t->ranks)
        before = rf_count_below(cx, t->ranks,
                                rf_binary(cx, RF_OP_ADD, t->bases, rf_cast(cx, before, RF_U64)),
                                rf_bool(cx, false));
    neighbour n = {.place = rf_with(cx, RF_OP_SUB, before, looks_back)};
    n.exists = is_place(cx, t, n.place);
    if (t->ranks) {
        rf_node *rank = right_at(cx, t, t->ranks, n.place);
        n.place = rf_cast(cx, rf_binary(cx, RF_OP_SUB, rank, t->bases), RF_I64);
        n.exists = rf_binary(cx, RF_OP_AND, n.exists, is_place(cx, t, n.place));
    }
    rf_node *other = right_at(cx, t, t->keys, n.place);
    if (t->has_nat)
        n.exists = rf_binary(cx, RF_OP_AND, n.exists,
                             rf_with(cx, RF_OP_NE, rf_binary(cx, RF_OP_MAXIMUM, own, other), -1));
    if (!rf_dtype_is_float(t->times->dtype)) {
        n.distance = rf_binary(cx, RF_OP_SUB, looks_back ? own : other, looks_back ? other : own);
        return n;
    }
    other = rf_graph_map_to(cx->g, RF_OP_FROM_MAX_KEY, t->times->dtype, other, NULL, NULL);
    n.distance =
        rf_choose(cx, rf_binary(cx, RF_OP_EQ, other, t->times), rf_int_as(cx, 0, other->dtype),
                  rf_unary(cx, RF_OP_ABS, rf_binary(cx, RF_OP_SUB, other, t->times)));
    n.exists = rf_binary(cx, RF_OP_AND, n.exists, rf_binary(cx, RF_OP_EQ, n.distance, n.distance));
    return n;
}

static neighbour nearer(rf_context *cx, neighbour earlier, neighbour later) {
    rf_node *takes_later =
        rf_choose(cx, earlier.exists,
                  rf_binary(cx, RF_OP_AND, later.exists,
                            rf_binary(cx, RF_OP_LT, later.distance, earlier.distance)),
                  later.exists);
    return (neighbour){rf_binary(cx, RF_OP_OR, earlier.exists, later.exists),
                       rf_choose(cx, takes_later, later.place, earlier.place),
                       rf_choose(cx, takes_later, later.distance, earlier.distance)};
}

rf_pairs rf_join_asof(rf_context *cx, rf_key_pairs keys, const rf_asof_options *options) {
    timeline t = lay_out(cx, keys);
    neighbour n = find_neighbour(cx, &t, options->direction != RF_FORWARD, options->allows_exact);
    if (options->direction == RF_NEAREST)
        n = nearer(cx, n, find_neighbour(cx, &t, false, options->allows_exact));
    if (options->tolerance) {
        rf_node *most = rf_cast(cx, options->tolerance, n.distance->dtype);
        n.exists = rf_binary(cx, RF_OP_AND, n.exists, rf_binary(cx, RF_OP_LE, n.distance, most));
    }
    rf_node *j = rf_choose(cx, n.exists, right_at(cx, &t, t.rows, n.place), t.length);
    rf_wide last = rf_value_range_of(cx, rf_row_numbers(cx, t.rows)).most;
    return (rf_pairs){rf_row_numbers(cx, j),
                      rf_declare_value_range(cx, j, (rf_value_range){0, last + 1, false})};
}
