#include "plan/lowering.h"

#include <assert.h>

/* A longer expression goes through a column, which bounds kernels' size and compile time. */
enum { MOST_FUSED_COST = 96 };
/* In each batch, a scan pays for a state of each column, which so many rows repay. */
enum { SCANNED_ROWS = 128, MOST_SCANNED_ELEMENTS = 1 << 25 };

rf_lowered *rf_lowered_node(rf_lowering *l, const rf_node *node) {
    void **slot = rf_map_slot(l->arena, &l->nodes, &node->id, sizeof node->id);
    rf_lowered fresh = {.column = -1, .scalar = -1, .table = -1};
    if (!*slot) *slot = rf_arena_copy(l->arena, &fresh, sizeof fresh);
    return *slot;
}

rf_lowered_space *rf_lowered_rows(rf_lowering *l, const rf_rows *rows) {
    void **slot = rf_map_slot(l->arena, &l->spaces, &rows->id, sizeof rows->id);
    rf_lowered_space fresh = {.index = -1};
    if (!*slot) *slot = rf_arena_copy(l->arena, &fresh, sizeof fresh);
    return *slot;
}

static rf_view same_indices(const rf_shape *shape) {
    rf_view where = {0};
    for (int axis = 1; axis < shape->ndim; axis++) {
        where.step[axis] = 1;
        where.from[axis] = axis;
    }
    return where;
}

rf_access rf_access_through(const rf_shape *shape, const rf_view *where) {
    rf_access access = {0};
    int64_t stride = 1;
    for (int axis = shape->ndim - 1; axis > 0; axis--) {
        access.base += stride * where->start[axis];
        access.stride[where->from[axis]] += stride * where->step[axis];
        stride *= shape->dim[axis];
    }
    access.stride[0] = stride;
    return access;
}

/* A broadcast would otherwise compute its operand again for every copy. */
static bool broadcasts_work(const rf_node *node) {
    return node->kind == RF_NODE_VIEW && node->args[0]->kind != RF_NODE_IOTA &&
           rf_shape_width(&node->shape) > rf_shape_width(&node->args[0]->shape);
}

static const rf_lowered *prepare(rf_lowering *l, const rf_node *node);
static const rf_lowered *with_column(rf_lowering *l, const rf_node *node);
static const rf_lowered_space *space_of(rf_lowering *l, const rf_rows *rows);

static int64_t per_root_row(rf_lowering *l, int space, int64_t per_row) {
    int64_t elements;
    if (__builtin_mul_overflow(l->program->spaces.at[space].scale, per_row, &elements))
        elements = INT64_MAX;
    l->program->widest = RF_MAX(l->program->widest, elements);
    return elements;
}

int rf_lowering_new_column(rf_lowering *l, const rf_node *node) {
    int space = space_of(l, node->shape.rows)->index;
    rf_column column = {node->dtype, per_root_row(l, space, rf_shape_width(&node->shape)), false};
    return RF_PUSH(l->arena, l->program->columns, column);
}

int rf_lowering_submit(rf_lowering *l, rf_step_request request) {
    const rf_lowered_space *space = space_of(l, request.domain.rows);
    request.space = space->index;
    request.stage = RF_MAX(request.stage, space->stage);
    request.order = l->requests.count;
    int64_t elements = per_root_row(l, request.space, rf_shape_width(&request.domain));
    if (request.kind == RF_STEP_SCAN) {
        int64_t rows = RF_MIN(SCANNED_ROWS / RF_MAX(l->program->spaces.at[request.space].scale, 1),
                              MOST_SCANNED_ELEMENTS / RF_MAX(elements, 1));
        l->program->fewest_rows = RF_MAX(l->program->fewest_rows, rows);
    }
    RF_PUSH(l->arena, l->requests, request);
    return request.stage + 1;
}

static rf_step_request request_value(rf_lowering *l, const rf_node *node, rf_emit emit) {
    return (rf_step_request){.stage = prepare(l, node)->stage,
                             .node = node,
                             .domain = node->shape,
                             .where = same_indices(&node->shape),
                             .emit = emit,
                             .child = -1};
}

static const rf_lowered_space *space_of(rf_lowering *l, const rf_rows *rows) {
    rf_lowered_space *space = rf_lowered_rows(l, rows);
    if (space->index >= 0) return space;
    assert(rows->parent);
    const rf_lowered_space *parent = space_of(l, rows->parent);
    rf_space entry = {rows, parent->index,
                      per_root_row(l, parent->index, rows->mask ? 1 : rows->factor)};
    space->index = RF_PUSH(l->arena, l->program->spaces, entry);
    space->stage = parent->stage;
    if (!rows->mask) return space;
    rf_step_request count = request_value(l, space->mask, (rf_emit){.kind = RF_EMIT_COMPACT});
    count.node = NULL;
    count.child = space->index;
    space->stage = rf_lowering_submit(l, count);
    return space;
}

static void add_source(rf_lowering *l, rf_source source, int column) {
    rf_shared_read *read = rf_shared_read_of(l, &source);
    source.column = column;
    source.next_leaf = -1;
    source.key_holder = l->planner->facts[source.origin->id].key_holder;
    if (read) source.predicates = read->predicates;
    if (read && source.part->kind != RF_NODE_STRIDED) {
        source.follows = read->last_source >= 0;
        if (source.follows)
            l->program->sources.at[read->last_source].next_leaf = l->program->sources.count;
        read->last_source = l->program->sources.count;
    }
    l->program->columns.at[column].crosses_edge = true;
    RF_PUSH(l->arena, l->program->sources, source);
}

static void add_sources(rf_lowering *l, const rf_node *node, int column) {
    if (node->kind != RF_NODE_CONCAT_ROWS) add_source(l, rf_source_of(node), column);
    for (int i = 0; node->kind == RF_NODE_CONCAT_ROWS && i < node->arg_count; i += 2) {
        rf_source part = rf_source_of(node->args[i]);
        part.first = i ? node->args[i - 1] : NULL;
        part.end = node->args[i + 1];
        add_source(l, part, column);
    }
}

static int request_filter(rf_lowering *l, const rf_node *node, int column) {
    const rf_lowered_space *child = space_of(l, node->shape.rows);
    rf_step_request request =
        request_value(l, node->args[0], (rf_emit){.kind = RF_EMIT_COMPACT, .slot = column});
    int mask_stage = rf_shape_width(&node->shape) > 1 ? with_column(l, child->mask)->column_stage
                                                      : prepare(l, child->mask)->stage;
    request.stage = RF_MAX(request.stage, mask_stage);
    request.child = child->index;
    return rf_lowering_submit(l, request);
}

static int request_scan(rf_lowering *l, const rf_node *node, int column) {
    const rf_lowered *in = with_column(l, node->args[0]);
    const rf_lowered *resets = node->arg_count > 1 ? with_column(l, node->args[1]) : NULL;
    bool has_seeds = node->arg_count > 2 && node->args[2]->shape.ndim;
    const rf_lowered *seeds = has_seeds ? with_column(l, node->args[2]) : NULL;
    int stage = RF_MAX(in->column_stage, resets ? resets->column_stage : 0);
    return rf_lowering_submit(
        l, (rf_step_request){.kind = node->kind == RF_NODE_SCAN ? RF_STEP_SCAN : RF_STEP_ROW_SCAN,
                             .stage = RF_MAX(stage, seeds ? seeds->column_stage : 0),
                             .ranks = seeds ? seeds->column : -1,
                             .node = node,
                             .in = in->column,
                             .resets = resets ? resets->column : -1,
                             .out = column,
                             .domain = node->shape,
                             .child = -1});
}

/* A step of that kind, with the columns of these operands as its `in`, `ranks` and `resets`. The
 * last may be NULL, or a scalar. */
static int request_with_columns(rf_lowering *l, rf_step_kind kind, const rf_node *node, int column,
                                rf_node *const *operands) {
    rf_step_request request = {.kind = kind,
                               .node = node,
                               .resets = -1,
                               .out = column,
                               .domain = node->shape,
                               .child = -1};
    int *const columns[] = {&request.in, &request.ranks, &request.resets};
    for (int i = 0; i < 3 && operands[i] && operands[i]->shape.ndim; i++) {
        const rf_lowered *operand = with_column(l, operands[i]);
        *columns[i] = operand->column;
        request.stage = RF_MAX(request.stage, operand->column_stage);
    }
    return rf_lowering_submit(l, request);
}

static int request_row_select(rf_lowering *l, const rf_node *node, int column) {
    rf_node *const *args = node->args;
    rf_node *operands[] = {args[0], args[node->arg_count - 1],
                           node->arg_count > 2 ? args[1] : NULL};
    return request_with_columns(l, RF_STEP_ROW_SELECT, node, column, operands);
}

/* The kernel sees the operand with the reduced axes together, before only the inner ones. */
static int request_row_reduce(rf_lowering *l, const rf_node *node, int column) {
    const rf_shape *shape = &node->args[0]->shape;
    rf_step_request request = request_value(
        l, node->args[0],
        (rf_emit){.kind = RF_EMIT_ROW_REDUCE, .slot = column, .combine = node->combine});
    request.fold = rf_fold_over(shape, node->axes);
    rf_axes inner = rf_fold_inner_axes(shape, node->axes);
    const rf_axes order[] = {~(node->axes | inner), node->axes, inner};
    for (int i = 0, moved = 1; i < 3; i++)
        for (int axis = 1; axis < shape->ndim; axis++) {
            if (!(order[i] & rf_axis(axis))) continue;
            request.where.from[axis] = moved;
            request.domain.dim[moved++] = shape->dim[axis];
        }
    return rf_lowering_submit(l, request);
}

static int request_concat(rf_lowering *l, const rf_node *node, int column) {
    rf_view place = same_indices(&node->shape);
    int stage = 0;
    for (int i = 0; i < node->arg_count; i++) {
        rf_emit store = {.slot = column, .access = rf_access_through(&node->shape, &place)};
        int ready = rf_lowering_submit(l, request_value(l, node->args[i], store));
        stage = RF_MAX(stage, ready);
        place.start[node->axis] += node->args[i]->shape.dim[node->axis];
    }
    return stage;
}

static int request_store(rf_lowering *l, const rf_node *node, int column) {
    rf_view where = same_indices(&node->shape);
    rf_emit store = {.slot = column, .access = rf_access_through(&node->shape, &where)};
    return rf_lowering_submit(l, request_value(l, node, store));
}

static bool needs_own_step(const rf_node *node) {
    if (node->kind == RF_NODE_ROW_REDUCE)
        return rf_shape_extent(&node->args[0]->shape, node->axes) > RF_UNROLLED_EXTENT;
    return rf_node_gathers(node) || node->kind == RF_NODE_FILTER || rf_node_scans(node) ||
           node->kind == RF_NODE_ROW_SCAN || node->kind == RF_NODE_ROW_SELECT ||
           node->kind == RF_NODE_CONCAT || node->kind == RF_NODE_PRODUCT;
}

static int request_own_step(rf_lowering *l, const rf_node *node, int column) {
    switch (node->kind) {
    case RF_NODE_FILTER: return request_filter(l, node, column);
    case RF_NODE_ROW_REDUCE: return request_row_reduce(l, node, column);
    case RF_NODE_ROW_SELECT: return request_row_select(l, node, column);
    case RF_NODE_PRODUCT: return rf_lowering_product(l, node, column);
    case RF_NODE_ROLLING: return request_with_columns(l, RF_STEP_SCAN, node, column, node->args);
    case RF_NODE_CONCAT: return request_concat(l, node, column);
    case RF_NODE_FIND:
    case RF_NODE_GATHER:
    case RF_NODE_PICK: return rf_lowering_gather(l, node, column);
    default: return request_scan(l, node, column);
    }
}

static int copies_of_operand(const rf_node *node) {
    return node->kind == RF_NODE_ROW_REDUCE
               ? (int)rf_shape_extent(&node->args[0]->shape, node->axes)
               : 1;
}

static bool unrolls_too_much(rf_lowering *l, const rf_node *node) {
    return node->kind == RF_NODE_ROW_REDUCE &&
           copies_of_operand(node) * prepare(l, node->args[0])->cost > MOST_FUSED_COST;
}

static void prepare_fused(rf_lowering *l, const rf_node *node, rf_lowered *lowered) {
    for (int i = 0; i < node->arg_count; i++) {
        if (!rf_node_streams(node, i)) continue;
        const rf_lowered *arg = prepare(l, node->args[i]);
        if (i == 0 || node->args[i] != node->args[i - 1])
            lowered->cost += copies_of_operand(node) * arg->cost;
        lowered->stage = RF_MAX(lowered->stage, arg->stage);
    }
    /* A search with no guess is too slow to repeat in each kernel that uses it, unless it is for
     * the row numbers: a CPU then fills runs, and the threads of a warp read the same entries. */
    if (node->kind != RF_NODE_SEARCH || node->args[2]->shape.ndim) return;
    bool is_quick =
        l->planner->is_rewritten && node->args[1]->kind == RF_NODE_IOTA && node->shape.ndim == 1;
    if (!is_quick) lowered->cost += MOST_FUSED_COST;
}

static const rf_lowered *prepare(rf_lowering *l, const rf_node *node) {
    rf_lowered *lowered = rf_lowered_node(l, node);
    if (lowered->prepared) return lowered;
    lowered->prepared = true;
    lowered->cost = 1;
    if (rf_lowering_fetches(l, node)) {
        lowered->column = rf_lowering_new_column(l, node);
        add_sources(l, node, lowered->column);
    } else if (needs_own_step(node)) {
        lowered->column = rf_lowering_new_column(l, node);
        lowered->column_stage = request_own_step(l, node, lowered->column);
    } else if (node->kind == RF_NODE_RESHAPE) {
        const rf_lowered *same_elements = with_column(l, node->args[0]);
        lowered->column = same_elements->column;
        lowered->column_stage = same_elements->column_stage;
    } else if (broadcasts_work(node) || unrolls_too_much(l, node)) {
        lowered->loads_operand = true;
        lowered->stage = with_column(l, node->args[0])->column_stage;
        lowered->cost = 2 * copies_of_operand(node);
        return lowered;
    } else {
        prepare_fused(l, node, lowered);
        if (lowered->cost <= MOST_FUSED_COST) return lowered;
        with_column(l, node);
        lowered->cost = 1;
    }
    lowered->loaded = true;
    lowered->stage = lowered->column_stage;
    return lowered;
}

static const rf_lowered *with_column(rf_lowering *l, const rf_node *node) {
    prepare(l, node);
    rf_lowered *lowered = rf_lowered_node(l, node);
    if (lowered->column < 0) {
        lowered->column = rf_lowering_new_column(l, node);
        lowered->column_stage = request_store(l, node, lowered->column);
    }
    return lowered;
}

int rf_lowering_column(rf_lowering *l, const rf_node *node) { return with_column(l, node)->column; }

static void find_masks(rf_lowering *l, const rf_node *node) {
    if (!rf_planner_visit(l->planner, node) || rf_lowering_fetches(l, node)) return;
    if (node->kind == RF_NODE_FILTER) {
        rf_lowered_rows(l, node->shape.rows)->mask = node->args[1];
        rf_lowered_node(l, node->args[1])->selects = node->shape.rows;
    }
    for (int i = 0; i < node->arg_count; i++)
        if (rf_node_streams(node, i)) find_masks(l, node->args[i]);
}

int rf_lowering_space(rf_lowering *l, const rf_rows *rows) { return space_of(l, rows)->index; }

void rf_lowering_request_accumulator(rf_lowering *l, int slot, bool runs_again,
                                     int64_t terms_in_row) {
    const rf_node *node = l->program->accumulators.at[slot].node;
    rf_step_request request = request_value(l, node->args[RF_ACCUMULATOR_TERMS],
                                            (rf_emit){.kind = RF_EMIT_ACCUMULATE, .slot = slot});
    for (int axis = 1; axis < node->shape.ndim; axis++)
        if (node->axes & rf_axis(axis))
            request.emit.access.stride[axis] =
                rf_shape_extent(&node->shape, node->axes & ~0U << axis << 1);
    if (node->cell_rule == RF_CELL_KEYED) {
        request.key = node->args[RF_ACCUMULATOR_CELL];
        int key_stage = prepare(l, request.key)->stage;
        request.stage = RF_MAX(request.stage, key_stage);
    }
    if (runs_again) request.apart = 1 + l->program->accumulators.at[slot].family;
    rf_lowering_submit(l, request);
    per_root_row(l, rf_lowering_space(l, node->shape.rows), terms_in_row);
}

static void lower_sinks(rf_lowering *l, const rf_goal *goal) {
    bool bundled = goal->node->kind == RF_NODE_BUNDLE;
    bool replicated = goal->kind == RF_TO_STORE && l->planner->facts[goal->node->id].replicated;
    for (int leaf = 0; leaf < (bundled ? goal->node->arg_count : 1); leaf++) {
        const rf_node *node = bundled ? goal->node->args[leaf] : goal->node;
        int column = with_column(l, node)->column;
        rf_sink sink = {column,       space_of(l, node->shape.rows)->index,
                        node,         goal->kind,
                        goal->target, replicated,
                        .leaf = leaf};
        l->program->columns.at[column].crosses_edge = true;
        RF_PUSH(l->arena, l->program->sinks, sink);
    }
}

void rf_planner_lower(rf_planner *p, int pass, const rf_draft *draft, rf_program *program) {
    for (int i = 0; i < draft->goals.count; i++) /* a part is lowered more than once */
        p->facts[draft->goals.at[i].node->id].key_holder = NULL;
    rf_lowering l = {.planner = p,
                     .arena = p->arena,
                     .program = program,
                     .pass = pass,
                     .draft = draft,
                     .root = draft->root};
    program->widest = 1;
    rf_lowered_rows(&l, l.root)->index =
        RF_PUSH(l.arena, program->spaces, (rf_space){l.root, -1, 1});
    rf_lowering_push_down_predicates(&l);
    p->walks++;
    for (int i = 0; i < draft->goals.count; i++) find_masks(&l, draft->goals.at[i].node);
    for (int i = 0; i < draft->goals.count; i++) {
        const rf_goal *goal = &draft->goals.at[i];
        if (goal->node->kind == RF_NODE_AGGREGATE)
            rf_lowering_add_reduction(&l, goal->node);
        else if (rf_node_is_runs(goal->node))
            rf_lowering_runs(&l, goal->node);
        else
            lower_sinks(&l, goal);
    }
    rf_lowering_fuse(&l);
}
