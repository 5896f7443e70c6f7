#include "lang/lower/box.h"

#include "graph/expand.h"
#include "graph/layout.h"
#include "lang/lower/gather.h"
#include "lang/lower/shape.h"

enum {
    /* Rows are replaced by choosing, which streams, but each choice looks at every row. After so
     * many, the pieces are kept and read one after another. */
    MOST_CHOICES = 8,
    /* Each assignment lists all the pieces again, so beyond twice this many, so many become one. */
    MERGED_PIECES = 64,
};

/* `count` indices of `source` along the axis, from `start` on. */
typedef struct {
    rf_node *source;
    int64_t start, count;
    rf_node *node; /* those alone, once they were needed */
} piece;

typedef struct {
    int axis;
    RF_LIST(piece) list;
    /* Of rows: how many choices make the array, and the last one's rows and other operand. */
    int choices;
    int64_t last_start, last_count;
    rf_node *before;
} pieces;

static pieces *pieces_of(rf_context *cx, const rf_node *x) {
    return rf_map_find(&cx->pieces, &x->id, sizeof x->id);
}

bool rf_has_pieces(rf_context *cx, const rf_node *x) { return pieces_of(cx, x); }

/* The first way in which a node was made is the one to keep, as its pieces are older than it. */
static rf_node *remember(rf_context *cx, rf_node *x, const pieces *p) {
    for (int i = 0; i < p->list.count; i++)
        if (p->list.at[i].source->id >= x->id) return x;
    void **slot = rf_map_slot(cx->arena, &cx->pieces, &x->id, sizeof x->id);
    if (!*slot) *slot = rf_arena_copy(cx->arena, p, sizeof *p);
    return x;
}

/* Adds to `to` the pieces of x from index `start` up to `end`. */
static void add_pieces(rf_context *cx, pieces *to, rf_node *x, int64_t start, int64_t end) {
    const pieces *own = pieces_of(cx, x);
    if (!own || own->axis != to->axis) {
        if (start < end) RF_PUSH(cx->arena, to->list, (piece){x, start, end - start, NULL});
        return;
    }
    int64_t at = 0;
    for (const piece *p = own->list.at; at < end; at += p++->count) {
        int64_t first = RF_MAX(start - at, 0), count = RF_MIN(end - at, p->count) - first;
        if (count <= 0) continue;
        RF_PUSH(cx->arena, to->list,
                count == p->count ? *p : (piece){p->source, p->start + first, count, NULL});
    }
}

static rf_node *joined(rf_context *cx, pieces *p);

/* `count` consecutive indices of x along the axis. */
static rf_node *cut(rf_context *cx, rf_node *x, int axis, int64_t start, int64_t count) {
    if (count == x->shape.dim[axis]) return x;
    const pieces *own = pieces_of(cx, x);
    if (own && own->axis == axis) {
        pieces touched = {.axis = axis};
        add_pieces(cx, &touched, x, start, start + count);
        const piece *first = touched.list.at;
        if (touched.list.count == 1) return cut(cx, first->source, axis, first->start, count);
        if (touched.list.count && axis) return joined(cx, &touched);
    }
    if (axis) return rf_take_range(cx, x, axis, start, 1, count);
    return rf_graph_slice(cx->g, x, rf_graph_rows(cx->g, rf_int(cx, count)), rf_int(cx, start),
                          rf_int(cx, 1));
}

static rf_node *joined(rf_context *cx, pieces *p) {
    int count = p->list.count;
    rf_node **nodes = RF_NEW(cx->arena, rf_node *, count);
    for (int i = 0; i < count; i++) {
        piece *one = &p->list.at[i];
        if (!one->node) {
            one->node = cut(cx, one->source, p->axis, one->start, one->count);
            bool is_constant = one->node->kind == RF_NODE_FULL && one->count > 1;
            if (!p->axis && !is_constant) one->node = rf_graph_stored(cx->g, one->node);
        }
        nodes[i] = one->node;
    }
    rf_node *x = p->axis ? rf_graph_concat(cx->g, nodes, count, p->axis)
                         : rf_graph_concat_rows(cx->g, nodes, count);
    return remember(cx, x, p);
}

/* Joins the run of pieces that is the shortest, which keeps the nesting shallow. */
static void merge_some(rf_context *cx, pieces *p) {
    piece *all = p->list.at;
    int best = 0;
    int64_t length = 0, least = INT64_MAX;
    for (int i = 0; i < p->list.count; i++) {
        length += all[i].count - (i < MERGED_PIECES ? 0 : all[i - MERGED_PIECES].count);
        if (i + 1 < MERGED_PIECES || length >= least) continue;
        least = length;
        best = i + 1 - MERGED_PIECES;
    }
    pieces run = {.axis = p->axis, .choices = MOST_CHOICES};
    for (int i = 0; i < MERGED_PIECES; i++) RF_PUSH(cx->arena, run.list, all[best + i]);
    rf_node *x = joined(cx, &run);
    /* A concatenation of rows would be taken apart again by the next. */
    rf_node *kept = p->axis ? x : rf_graph_kept(cx->g, x);
    all[best] = (piece){x, 0, least, kept};
    p->list.count -= MERGED_PIECES - 1;
    for (int i = best + 1; i < p->list.count; i++) all[i] = all[i + MERGED_PIECES - 1];
}

static pieces replaced(rf_context *cx, rf_node *x, int axis, int64_t start, rf_node *part) {
    pieces p = {.axis = axis};
    int64_t count = part->shape.dim[axis];
    add_pieces(cx, &p, x, 0, start);
    RF_PUSH(cx->arena, p.list, (piece){part, 0, count, NULL});
    add_pieces(cx, &p, x, start + count, x->shape.dim[axis]);
    if (p.list.count > 2 * MERGED_PIECES) merge_some(cx, &p);
    return p;
}

/* Rows. */

static bool has_known_run_of_rows(const rf_node *x, const rf_array_box *box) {
    int64_t count = box->shape.dim[0];
    return x->shape.dim[0] != RF_UNKNOWN && count != RF_UNKNOWN && rf_is_const(box->first_row) &&
           (count == 1 || rf_is_exactly(box->row_step, 1));
}

static rf_node *take_rows(rf_context *cx, rf_node *x, const rf_array_box *box) {
    if (!has_known_run_of_rows(x, box))
        return rf_graph_slice(cx->g, x, box->shape.rows, box->first_row, box->row_step);
    return rf_align(cx, cut(cx, x, 0, box->first_row->value.i64, box->shape.dim[0]),
                    box->shape.rows);
}

static rf_node *choose_rows(rf_context *cx, rf_node *x, const rf_array_box *box, rf_node *part) {
    rf_node *offset = rf_binary(cx, RF_OP_SUB, rf_row_numbers(cx, x), box->first_row);
    rf_row_subset rows = {.rank = offset,
                          .descends = box->step[0] < 0,
                          .start = box->first_row,
                          .step = box->row_step};
    bool has_gaps = !rf_is_exactly(rows.step, 1);
    if (has_gaps) rows.rank = rf_binary(cx, RF_OP_FLOOR_DIV, offset, rows.step);
    rows.is_taken = rf_binary(cx, RF_OP_LT, rf_cast(cx, rows.rank, RF_U64),
                              rf_cast(cx, box->shape.rows->length, RF_U64));
    if (has_gaps)
        rows.is_taken = rf_binary(
            cx, RF_OP_AND, rows.is_taken,
            rf_binary(cx, RF_OP_EQ, rf_binary(cx, RF_OP_MUL, rows.rank, rows.step), offset));
    rf_node *everywhere = part->shape.dim[0] == 1 && part->kind != RF_NODE_FULL
                              ? rf_broadcast_to(cx, part, &x->shape)
                              : rf_graph_expand(cx->g, &rows, part);
    return rf_choose(cx, rf_graph_spread(cx->g, rows.is_taken, &x->shape), everywhere, x);
}

static rf_node *put_rows(rf_context *cx, rf_node *x, const rf_array_box *box, rf_node *part) {
    if (!has_known_run_of_rows(x, box)) return choose_rows(cx, x, box, part);
    pieces p = replaced(cx, x, 0, box->first_row->value.i64, part);
    p.last_start = box->first_row->value.i64;
    p.last_count = box->shape.dim[0];
    p.before = x;
    p.choices = 1;
    const pieces *old = pieces_of(cx, x);
    if (old && !old->axis) {
        bool hides_last = old->last_start == p.last_start && old->last_count == p.last_count;
        if (hides_last) p.before = old->before;
        p.choices = old->choices + !hides_last;
    }
    return remember(cx,
                    p.choices > MOST_CHOICES ? rf_align(cx, joined(cx, &p), x->shape.rows)
                                             : choose_rows(cx, p.before, box, part),
                    &p);
}

/* Later axes. */

/* Each index of the axis, `times` times over. */
static rf_node *repeated(rf_context *cx, rf_node *x, int axis, int64_t times) {
    rf_shape longer = x->shape;
    longer.dim[axis] *= times;
    if (x->kind == RF_NODE_FULL) return rf_graph_full(cx->g, &longer, x->args[0]);
    if (rf_shape_width(&longer) > RF_WIDEST_ROW) { /* where strides would read a few at a time */
        rf_shape places = rf_shape_of(longer.rows, axis + 1, longer.dim);
        rf_node *index = rf_with(cx, RF_OP_FLOOR_DIV, rf_graph_flat_index(cx->g, &places), times);
        return rf_take_rows_ascending(cx, rf_merge_axes(cx, x, axis + 1), index);
    }
    int64_t inner = rf_shape_extent(&x->shape, ~(rf_axis(axis + 1) - 1));
    int64_t dim[] = {0, rf_shape_width(&x->shape) / inner, 1, inner};
    x = rf_graph_reshape(cx->g, x, 4, dim);
    rf_shape copies = x->shape;
    copies.dim[2] = times;
    return rf_graph_reshape(cx->g, rf_broadcast_to(cx, x, &copies), longer.ndim, longer.dim);
}

static rf_node *put_columns(rf_context *cx, rf_node *x, const rf_array_box *box, int axis,
                            rf_node *part) {
    int64_t start = box->start[axis], step = box->step[axis], count = box->shape.dim[axis];
    if (step < 0) {
        part = rf_take_range(cx, part, axis, count - 1, -1, count);
        start += step * (count - 1);
        step = -step;
    }
    if (step > 1) {
        int64_t span = step * (count - 1) + 1;
        rf_node *old = cut(cx, x, axis, start, span);
        rf_node *gap = rf_with(cx, RF_OP_MOD, rf_graph_iota(cx->g, &old->shape, axis), step);
        part = rf_take_range(cx, repeated(cx, part, axis, step), axis, 0, 1, span);
        part = rf_choose(cx, rf_with(cx, RF_OP_EQ, gap, 0), part, old);
    }
    pieces p = replaced(cx, x, axis, start, part);
    return joined(cx, &p);
}

/* All axes. */

/* Those that the box does not take whole and in order. */
static rf_axes cut_axes(const rf_node *x, const rf_array_box *box) {
    bool has_all_rows = box->shape.rows == x->shape.rows && rf_is_exactly(box->first_row, 0) &&
                        rf_is_exactly(box->row_step, 1);
    rf_axes axes = !has_all_rows;
    for (int axis = 1; axis < x->shape.ndim; axis++)
        if (box->shape.dim[axis] != x->shape.dim[axis] || box->step[axis] != 1)
            axes |= rf_axis(axis);
    return axes;
}

/* The axis of x's pieces comes first, and else the one that a loop is likely to go along. */
static int next_axis(rf_context *cx, const rf_node *x, const rf_array_box *box, rf_axes axes) {
    const pieces *own = pieces_of(cx, x);
    if (own && (axes & rf_axis(own->axis))) return own->axis;
    bool rows_first = axes == rf_axis(0) || ((axes & rf_axis(0)) && box->shape.dim[0] == 1);
    return rows_first ? 0 : __builtin_ctz(axes & ~rf_axis(0));
}

static rf_node *take_along(rf_context *cx, rf_node *x, const rf_array_box *box, int axis) {
    if (!axis) return take_rows(cx, x, box);
    int64_t start = box->start[axis], step = box->step[axis], count = box->shape.dim[axis];
    return step == 1 ? cut(cx, x, axis, start, count)
                     : rf_take_range(cx, x, axis, start, step, count);
}

rf_node *rf_take_box(rf_context *cx, rf_node *x, const rf_array_box *box) {
    for (rf_axes axes = cut_axes(x, box); axes;) {
        int axis = next_axis(cx, x, box, axes);
        x = take_along(cx, x, box, axis);
        axes &= ~rf_axis(axis);
    }
    return x;
}

static rf_node *put(rf_context *cx, rf_node *x, const rf_array_box *box, rf_axes axes,
                    rf_node *part) {
    if (!axes) return part;
    int axis = next_axis(cx, x, box, axes);
    axes &= ~rf_axis(axis);
    if (axes) part = put(cx, take_along(cx, x, box, axis), box, axes, part);
    return axis ? put_columns(cx, x, box, axis, part) : put_rows(cx, x, box, part);
}

/* Whether the box of x is known to hold the part. Python assigns twice for x[a:b] += 1. */
static void **holds(rf_context *cx, const rf_node *x, const rf_array_box *box,
                    const rf_node *part) {
    int64_t key[4 + 2 * RF_MAX_DIMS] = {x->id, part->id, box->first_row->id, box->row_step->id};
    memcpy(key + 4, box->start, sizeof box->start);
    memcpy(key + 4 + RF_MAX_DIMS, box->step, sizeof box->step);
    return rf_map_slot(cx->arena, &cx->pieces, key, sizeof key);
}

rf_node *rf_put_box(rf_context *cx, rf_node *x, const rf_array_box *box, rf_node *part) {
    if (!box->shape.dim[0] || !rf_shape_width(&box->shape) || *holds(cx, x, box, part)) return x;
    x = put(cx, x, box, cut_axes(x, box), part);
    return *holds(cx, x, box, part) = x;
}
