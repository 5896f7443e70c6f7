#include "graph/expand.h"

#include "graph/intern.h"
#include "graph/layout.h"
#include "graph/move.h"
#include "graph/wide.h"

/* A larger expression is kept, or else one like x[1:] += x[:-1] would double in each turn of a
 * loop.
 */
enum { MOST_REBUILT = 256 };

typedef struct {
    int part, rows, start, step;
} origin_key;

static origin_key key_of(const rf_node *part, const rf_rows *whole, const rf_node *start,
                         const rf_node *step) {
    return (origin_key){part->id, whole->id, start ? start->id : -1, step ? step->id : -1};
}

rf_node *rf_graph_note_origin(rf_graph *g, rf_node *part, rf_node *whole, const rf_node *start,
                              const rf_node *step) {
    origin_key key = key_of(part, whole->shape.rows, start, step);
    void **slot = rf_map_slot(g->arena, &g->origins, &key, sizeof key);
    if (!*slot) *slot = whole;
    return part;
}

static rf_node *origin_of(const rf_graph *g, const rf_node *part, const rf_rows *whole,
                          const rf_node *start, const rf_node *step) {
    origin_key key = key_of(part, whole, start, step);
    return rf_map_find(&g->origins, &key, sizeof key);
}

/* x in another shape and with other operands. A check keeps its place in the job. */
static rf_node *rebuilt(rf_graph *g, const rf_node *x, const rf_shape *shape, rf_node **args) {
    rf_node draft = *x;
    draft.shape = *shape;
    draft.args = args;
    rf_pos at = g->at;
    g->at = x->check_message.at;
    rf_node *node = rf_graph_intern(g, draft);
    g->at = at;
    return node;
}

typedef struct {
    rf_graph *g;
    const rf_row_subset *subset;
    const rf_rows *whole;
    rf_map done; /* by id */
} expansion;

static rf_node *clamped_rank(const expansion *e, const rf_node *x) {
    rf_graph *g = e->g;
    rf_node *last = rf_graph_map(g, RF_OP_ADD, x->shape.rows->length, rf_graph_int(g, -1), NULL);
    rf_node *rank = rf_graph_map(g, RF_OP_MINIMUM, e->subset->rank, last, NULL);
    return rf_graph_map(g, RF_OP_MAXIMUM, rank, rf_graph_int(g, 0), NULL);
}

static rf_node *gathered(const expansion *e, rf_node *x) {
    rf_graph *g = e->g;
    rf_node *index = clamped_rank(e, x);
    if (e->subset->descends) {
        rf_node *last =
            rf_graph_map(g, RF_OP_ADD, x->shape.rows->length, rf_graph_int(g, -1), NULL);
        index = rf_graph_map(g, RF_OP_SUB, last, index, NULL);
        index = rf_graph_map(g, RF_OP_MAXIMUM, index, rf_graph_int(g, 0), NULL);
        x = rf_graph_reverse(g, x);
    }
    if (x->shape.dim[0] <= 0) { /* there must be a row to ignore, even if none is taken */
        rf_shape one =
            rf_shape_of(rf_graph_rows(g, rf_graph_int(g, 1)), x->shape.ndim, x->shape.dim);
        rf_node *zeros = rf_graph_full(g, &one, rf_graph_const(g, (rf_scalar){.dtype = x->dtype}));
        x = rf_graph_concat_rows(g, (rf_node *[]){x, zeros}, 2);
    }
    return rf_node_is_wide(x) ? rf_wide_take(g, x, index) : rf_graph_gather_ascending(g, x, index);
}

/* Whether each row comes from the same row of its operands, whatever those hold. */
static bool works_row_by_row(const rf_node *x) {
    switch (x->kind) {
    case RF_NODE_RESHAPE: return x->args[0]->shape.rows == x->shape.rows;
    case RF_NODE_IOTA:
    case RF_NODE_FULL:
    case RF_NODE_MAP:
    case RF_NODE_CHECK:
    case RF_NODE_LOOKUP:
    case RF_NODE_VIEW:
    case RF_NODE_CONCAT:
    case RF_NODE_PRODUCT:
    case RF_NODE_ROW_SCAN:
    case RF_NODE_ROW_REDUCE: return true;
    default: return false;
    }
}

static rf_node *expanded(expansion *e, rf_node *x);

static rf_node *with_expanded_operands(expansion *e, const rf_node *x) {
    rf_graph *g = e->g;
    rf_shape shape = rf_shape_of(e->whole, x->shape.ndim, x->shape.dim);
    if (x->kind == RF_NODE_IOTA && !x->axis) return rf_graph_spread(g, clamped_rank(e, x), &shape);
    rf_node **args = RF_NEW(g->arena, rf_node *, x->arg_count);
    for (int i = 0; i < x->arg_count; i++) {
        args[i] = rf_node_streams(x, i) ? expanded(e, x->args[i]) : x->args[i];
        if (!args[i]) return NULL;
    }
    if (x->kind == RF_NODE_CHECK) { /* the other rows raise nothing */
        rf_node *is_other = rf_graph_map(g, RF_OP_NOT, e->subset->is_taken, NULL, NULL);
        args[1] = rf_graph_map(g, RF_OP_OR, args[1], rf_graph_spread(g, is_other, &shape), NULL);
    }
    return rebuilt(g, x, &shape, args);
}

/* NULL if it is too large. */
static rf_node *expanded(expansion *e, rf_node *x) {
    const rf_row_subset *s = e->subset;
    rf_node *origin = origin_of(e->g, x, e->whole, s->start ? s->start : s->is_taken, s->step);
    if (origin) return origin;
    void **slot = rf_map_slot(e->g->arena, &e->done, &x->id, sizeof x->id);
    if (!*slot && e->done.count <= MOST_REBUILT)
        *slot = works_row_by_row(x) ? with_expanded_operands(e, x) : gathered(e, x);
    return *slot;
}

rf_node *rf_graph_expand(rf_graph *g, const rf_row_subset *subset, rf_node *x) {
    expansion e = {g, subset, .whole = subset->is_taken->shape.rows};
    rf_node *result = expanded(&e, x);
    return result ? result : gathered(&e, rf_graph_stored(g, x));
}

typedef struct {
    rf_graph *g;
    const rf_shape *to;
    int added; /* axes */
    rf_map done;
} splitting;

static rf_node *split(splitting *s, rf_node *x);

static rf_node *with_split_operands(splitting *s, const rf_node *x, const rf_shape *shape) {
    rf_node **args = RF_NEW(s->g->arena, rf_node *, x->arg_count);
    for (int i = 0; i < x->arg_count; i++)
        args[i] = rf_node_streams(x, i) ? split(s, x->args[i]) : x->args[i];
    if (x->kind != RF_NODE_VIEW) return rebuilt(s->g, x, shape, args);
    rf_view view = {0};
    for (int axis = 1; axis < args[0]->shape.ndim; axis++) {
        int own = axis - s->added;
        view.start[axis] = own > 0 ? x->view->start[own] : 0;
        view.step[axis] = own > 0 ? x->view->step[own] : 1;
        view.from[axis] = own > 0 ? x->view->from[own] + s->added : axis;
    }
    return rf_graph_view(s->g, args[0], shape->ndim, shape->dim, &view);
}

static rf_node *split(splitting *s, rf_node *x) {
    rf_graph *g = s->g;
    rf_shape shape = rf_shape_of(s->to->rows, s->added + 1, s->to->dim);
    for (int axis = 1; axis < x->shape.ndim; axis++) shape.dim[shape.ndim++] = x->shape.dim[axis];
    rf_node *origin = x->shape.rows == shape.rows ? x : origin_of(g, x, shape.rows, NULL, NULL);
    if (origin) return rf_graph_reshape(g, origin, shape.ndim, shape.dim);
    bool is_elementwise =
        x->kind == RF_NODE_MAP || x->kind == RF_NODE_CHECK || x->kind == RF_NODE_LOOKUP ||
        (x->kind == RF_NODE_VIEW && x->args[0]->shape.ndim + s->added <= RF_MAX_DIMS);
    if (!is_elementwise) return rf_graph_regroup(g, x, &shape);
    void **slot = rf_map_slot(g->arena, &s->done, &x->id, sizeof x->id);
    if (!*slot) *slot = with_split_operands(s, x, &shape);
    return *slot;
}

rf_node *rf_graph_split_rows(rf_graph *g, rf_node *x, const rf_shape *shape) {
    return split(&(splitting){g, shape, .added = shape->ndim - x->shape.ndim}, x);
}
