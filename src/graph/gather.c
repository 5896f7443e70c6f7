/* Chooses how x[index] is done: in a table, by fetching rows in order, or by exchanges. */
#include "graph/crop.h"
#include "graph/find.h"
#include "graph/index_map.h"
#include "graph/intern.h"
#include "graph/move.h"
#include "graph/reordering.h"

#include <assert.h>

enum {
    TRIFLING_BYTES = 16 << 10,       /* reading less than this saves nothing */
    CHEAP_TO_SHARE_BYTES = 16 << 20, /* any number of ranks may each hold this */
    WIDE_ROW_BYTES = 32, /* from here on, a row is copied and not looked up by elements */
    /* A rewrite copies narrower rows too, from this many elements on, or from a larger table. */
    SHORTEST_PICKED_ROW = 4,
    CACHED_BYTES = 4 << 20,
    REGROUPED_ROW_BYTES = 256, /* such rows are read in any order about as fast as in order */
};

/* These two are infinite where the data decide. */
static double most_rows(const rf_node *x) {
    int64_t rows = rf_rows_at_most(x->shape.rows);
    return rows == RF_UNKNOWN ? __builtin_inf() : (double)rows;
}
static double most_bytes(const rf_node *x) {
    return most_rows(x) * (double)RF_MAX(rf_node_row_bytes(x), 1);
}

static bool is_read(const rf_node *x) {
    return (x->kind == RF_NODE_SLICE ? x->args[0] : x)->kind == RF_NODE_SOURCE;
}

/* Whether its rows may be short parts of long ones, which cost far more to read than their size. */
static bool is_cropped(rf_graph *g, const rf_node *x) {
    return rf_graph_edition(g) >= 3 && x->addressable && rf_crop_spares_reading(g, x);
}

/* A table is made whole and then sent to every rank, so it should be used enough to repay that. An
 * index that went through a filter may be far shorter than its bound; but a join has read as many
 * keys as x has rows in any case. */
static bool makes_a_good_table(rf_graph *g, const rf_node *x, const rf_node *index) {
    bool is_trifling =
        (most_bytes(x) <= TRIFLING_BYTES && !is_cropped(g, x)) || x->kind == RF_NODE_LITERAL;
    if (is_trifling && rf_graph_fits(g, x)) return true;
    bool is_joined = rf_graph_lists_partners(g, index);
    if (!is_joined && !rf_graph_fits(g, x)) return false;
    double uses_of_a_row = most_rows(index) / most_rows(x);
    bool may_be_short = index->shape.dim[0] == RF_UNKNOWN && !is_joined;
    bool is_sparse = may_be_short ? uses_of_a_row <= 1 : uses_of_a_row < 0.25;
    if (is_sparse && (is_read(x) || is_cropped(g, x) || (x->addressable && !rf_node_is_fetched(x))))
        return false;
    if (g->ranks > 1 && most_bytes(x) > CHEAP_TO_SHARE_BYTES && !(g->ranks <= 4 * uses_of_a_row))
        return false;
    return !is_joined || rf_graph_admit_joined_table(g, x);
}

static rf_shape gathered_shape(const rf_node *x, const rf_node *index) {
    assert(x->shape.ndim && index->shape.ndim == 1 && index->dtype == RF_I64);
    return rf_shape_of(index->shape.rows, x->shape.ndim, x->shape.dim);
}

static rf_node *listed_rows(rf_graph *g, rf_node_kind kind, rf_node *x, rf_node *index) {
    return rf_graph_intern(g, (rf_node){.kind = kind,
                                        .dtype = x->dtype,
                                        .shape = gathered_shape(x, index),
                                        RF_OPERANDS(x, index)});
}

/* A failed check is reported only after the batch, so its index gets as far as a pick. */
static rf_node *forced_below(rf_graph *g, rf_node *index, rf_node *rows) {
    rf_node *last = rf_graph_map(g, RF_OP_ADD, rows, rf_graph_int(g, -1), NULL);
    rf_node *capped = rf_graph_map(g, RF_OP_MINIMUM, index, last, NULL);
    return rf_graph_map(g, RF_OP_MAXIMUM, capped, rf_graph_int(g, 0), NULL);
}

rf_node *rf_graph_pick(rf_graph *g, rf_node *table, rf_node *index) {
    return listed_rows(g, RF_NODE_PICK, table, forced_below(g, index, table->shape.rows->length));
}

const rf_node *rf_graph_rows_to_pick(const rf_graph *g, const rf_node *lookup) {
    return rf_map_find(&g->moved, &lookup->id, sizeof lookup->id);
}

static rf_node *look_up(rf_graph *g, rf_node *x, rf_node *index) {
    if (rf_node_row_bytes(x) >= WIDE_ROW_BYTES) return rf_graph_pick(g, x, index);
    rf_shape shape = gathered_shape(x, index);
    rf_node *flat = rf_graph_spread(g, index, &shape);
    for (int axis = 1; axis < shape.ndim; axis++)
        flat = rf_graph_scale(g, flat, rf_graph_int(g, shape.dim[axis]),
                              rf_graph_iota(g, &shape, axis));
    rf_node *lookup = rf_graph_lookup(g, x, flat);
    if (rf_shape_width(&shape) >= (most_bytes(x) > CACHED_BYTES ? 2 : SHORTEST_PICKED_ROW))
        *rf_map_slot(g->arena, &g->moved, &lookup->id, sizeof lookup->id) = index;
    return lookup;
}

/* Gathers the operands instead, so that only the wanted rows are ever read or generated. */
static rf_node *push_gather(rf_graph *g, rf_node *x, rf_node *index) {
    rf_node draft = *x;
    draft.shape = gathered_shape(x, index);
    if (x->kind == RF_NODE_IOTA && x->axis == 0) return rf_graph_spread(g, index, &draft.shape);
    draft.args = RF_NEW(g->arena, rf_node *, x->arg_count);
    for (int i = 0; i < x->arg_count; i++)
        draft.args[i] =
            rf_node_streams(x, i) ? rf_graph_gather_ascending(g, x->args[i], index) : x->args[i];
    rf_node *gathered = rf_graph_intern(g, draft);
    if (x->kind != RF_NODE_IOTA && x->kind != RF_NODE_FULL) return gathered;
    rf_node *checked =
        rf_graph_spread(g, rf_graph_map(g, RF_OP_EQ, index, index, NULL), &draft.shape);
    return rf_graph_map(g, RF_OP_WHERE, checked, gathered, gathered);
}

rf_node *rf_graph_gather_ascending(rf_graph *g, rf_node *x, rf_node *index) {
    bool repeats_work = x->kind != RF_NODE_IOTA && x->kind != RF_NODE_FULL &&
                        most_rows(index) > 2 * most_rows(x) && rf_graph_fits(g, x);
    if (x->addressable && !rf_node_is_fetched(x) && !repeats_work) {
        int name[] = {x->id, index->id};
        void **pushed = rf_map_slot(g->arena, &g->moved, name, sizeof name);
        if (!*pushed) *pushed = push_gather(g, x, index);
        return *pushed;
    }
    if (x->kind == RF_NODE_STRIDED && is_cropped(g, x) && rf_graph_fits(g, index) &&
        most_rows(index) <= most_rows(x)) {
        rf_shape shape = gathered_shape(x, index);
        rf_index_map map = rf_index_map_over(g, &shape);
        map.picks = index;
        rf_node *picked = rf_strided_compose(g, &map, x);
        if (picked) return picked;
    }
    /* Rows that are fetched in order gain from a table only by repeats, and on a device. */
    double most = is_read(x) ? TRIFLING_BYTES : CHEAP_TO_SHARE_BYTES;
    if (most_bytes(x) <= most && makes_a_good_table(g, x, index)) return look_up(g, x, index);
    if (x->kind == RF_NODE_SLICE && x->args[2]->kind == RF_NODE_CONST && x->args[2]->value.i64 > 0)
        return listed_rows(g, RF_NODE_GATHER, x->args[0],
                           rf_graph_scale(g, index, x->args[2], x->args[1]));
    return listed_rows(g, RF_NODE_GATHER, x, index);
}

/* A reshape of a computed array has to keep that array. Long rows are picked from right there,
 * which spares keeping them a second time. NULL if x is nothing of the kind. */
static rf_node *pick_regrouped(rf_graph *g, rf_node *x, rf_node *index) {
    rf_node *origin = rf_strided_regrouped(x);
    if (!origin || origin->kind == RF_NODE_SOURCE || rf_node_is_wide(origin) || g->ranks > 1 ||
        !g->runs_on_cpu || rf_node_row_bytes(x) < REGROUPED_ROW_BYTES || !rf_graph_fits(g, origin))
        return NULL;
    rf_node *size = rf_graph_map(g, RF_OP_MUL, origin->shape.rows->length,
                                 rf_graph_int(g, rf_shape_width(&origin->shape)), NULL);
    rf_node *rows =
        rf_graph_map(g, RF_OP_FLOOR_DIV, size, rf_graph_int(g, rf_shape_width(&x->shape)), NULL);
    return rf_graph_intern(g, (rf_node){.kind = RF_NODE_PICK,
                                        .dtype = x->dtype,
                                        .shape = gathered_shape(x, index),
                                        RF_OPERANDS(origin, forced_below(g, index, rows))});
}

rf_node *rf_graph_gather(rf_graph *g, rf_node *x, rf_node *index) {
    rf_node *picked = pick_regrouped(g, x, index);
    if (picked) return picked;
    rf_node *reordered = rf_graph_reordered(g, x, index);
    if (reordered) return reordered;
    if (makes_a_good_table(g, x, index)) return look_up(g, x, index);
    rf_node *wanted = rf_graph_index_as_key(g, index, x->shape.rows);
    rf_node *ascending = rf_graph_cast(g, rf_graph_sort(g, wanted, wanted), RF_I64);
    if (rf_graph_lists_partners(g, index)) rf_graph_note_partners(g, ascending);
    return rf_graph_place(g, rf_graph_gather_ascending(g, x, ascending),
                          rf_graph_argsort(g, wanted));
}
