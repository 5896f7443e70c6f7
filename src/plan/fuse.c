/* Puts requests of one stage and shape into shared kernels, and writes their instructions.
 * Views are pushed down to the loads, so slicing and broadcasting within rows copy nothing. */
#include "plan/lowering.h"

#include <stdlib.h>

/* A kernel takes no further request past this, which keeps its arguments under CUDA's 4 KiB. */
enum { FULL_INSTRUCTIONS = 128 };

typedef struct {
    rf_lowering *l;
    rf_step step;
    rf_map values; /* (node, indices) to instruction */
} builder;

static int add(builder *b, rf_instruction instruction) {
    return RF_PUSH(b->l->arena, b->step.kernel.instructions, instruction);
}

static int load(builder *b, const rf_node *node, const rf_view *where) {
    return add(b, (rf_instruction){.code = RF_DO_LOAD,
                                   .dtype = node->dtype,
                                   .slot = rf_lowered_node(b->l, node)->column,
                                   .access = rf_access_through(&node->shape, where)});
}

static int scalar(builder *b, const rf_node *node) {
    rf_lowered *lowered = rf_lowered_node(b->l, node);
    if (lowered->scalar < 0) lowered->scalar = RF_PUSH(b->l->arena, b->l->program->scalars, node);
    return add(
        b, (rf_instruction){.code = RF_DO_SCALAR, .dtype = node->dtype, .slot = lowered->scalar});
}

int rf_lowering_table(rf_lowering *l, const rf_node *table) {
    rf_lowered *lowered = rf_lowered_node(l, table);
    if (lowered->table < 0) lowered->table = RF_PUSH(l->arena, l->program->tables, table);
    return lowered->table;
}

static int fault_slot(rf_lowering *l, const rf_node *node) {
    return RF_PUSH(l->arena, l->program->faults, (rf_fault_site){node, l->program->steps.count});
}

static int iota(builder *b, int axis, const rf_view *where) {
    rf_instruction index = {.code = RF_DO_INDEX, .dtype = RF_I64, .slot = axis == 0};
    index.access.base = where->start[axis];
    index.access.stride[where->from[axis]] = axis ? where->step[axis] : 1;
    return add(b, index);
}

static int value(builder *b, const rf_node *node, const rf_view *where);

static int operand(builder *b, const rf_node *node, const rf_view *where) {
    if (rf_lowered_node(b->l, node)->loads_operand) return load(b, node->args[0], where);
    return value(b, node->args[0], where);
}

static int through_view(builder *b, const rf_node *node, const rf_view *where) {
    const rf_view *view = node->view;
    rf_view inner = {0};
    for (int axis = 1; axis < node->args[0]->shape.ndim; axis++) {
        int64_t from = view->from[axis];
        inner.start[axis] = view->start[axis] + view->step[axis] * where->start[from];
        inner.step[axis] = view->step[axis] * where->step[from];
        inner.from[axis] = where->from[from];
    }
    return operand(b, node, &inner);
}

static int unrolled_reduction(builder *b, const rf_node *node, const rf_view *where) {
    const rf_shape *shape = &node->args[0]->shape;
    rf_view inner = {0};
    int reduced = rf_last_axis(node->axes);
    for (int axis = 1; axis < shape->ndim; axis++) {
        if (axis == reduced) continue;
        int outer = axis - (axis > reduced);
        inner.start[axis] = where->start[outer];
        inner.step[axis] = where->step[outer];
        inner.from[axis] = where->from[outer];
    }
    int total = operand(b, node, &inner);
    while (++inner.start[reduced] < shape->dim[reduced]) {
        int next = operand(b, node, &inner);
        total = add(
            b, (rf_instruction){.code = RF_DO_OP,
                                .dtype = node->dtype,
                                .op = node->combine == RF_COMBINE_ADD ? RF_OP_ADD : RF_OP_MAXIMUM,
                                .op_type = node->dtype,
                                .arg_count = 2,
                                .args = {total, next}});
    }
    return total;
}

/* Adds `factor` times the index to `sum`, if it is made of constants and places within a row. */
static bool add_places(const rf_node *index, const rf_view *where, int64_t factor, int depth,
                       rf_access *sum) {
    if (index->kind == RF_NODE_CONST && index->value.u64 <= INT32_MAX / (uint64_t)factor) {
        sum->base += factor * index->value.i64;
        return true;
    }
    if (index->kind == RF_NODE_IOTA && index->axis > 0) {
        sum->base += factor * where->start[index->axis];
        sum->stride[where->from[index->axis]] += factor * where->step[index->axis];
        return true;
    }
    if (index->kind != RF_NODE_MAP || depth == 2 * RF_MAX_DIMS) return false;
    rf_node *const *args = index->args;
    if (index->op == RF_OP_ADD)
        return add_places(args[0], where, factor, depth + 1, sum) &&
               add_places(args[1], where, factor, depth + 1, sum);
    return index->op == RF_OP_MUL && args[1]->kind == RF_NODE_CONST && args[1]->value.i64 > 0 &&
           args[1]->value.i64 <= INT32_MAX / factor &&
           add_places(args[0], where, factor * args[1]->value.i64, depth + 1, sum);
}

/* A broadcast looks its table up at fixed strides, so the table can be loaded like a column. */
static bool is_strided(const builder *b, const rf_node *lookup, const rf_view *where,
                       rf_access *access) {
    const rf_shape *table = &lookup->args[0]->shape;
    if (table->dim[0] == RF_UNKNOWN || !add_places(lookup->args[1], where, 1, 0, access))
        return false;
    double lowest = (double)access->base, highest = lowest;
    for (int axis = 1; axis < b->step.kernel.ndim; axis++)
        *(access->stride[axis] < 0 ? &lowest : &highest) +=
            (double)access->stride[axis] * (double)(b->step.kernel.dim[axis] - 1);
    return lowest >= 0 && highest <= INT32_MAX &&
           highest < (double)table->dim[0] * (double)rf_shape_width(table);
}

static int computed(builder *b, const rf_node *node, const rf_view *where) {
    rf_instruction made = {
        .code = RF_DO_OP, .dtype = node->dtype, .op = node->op, .op_type = node->op_type};
    rf_instruction entry = {.code = RF_DO_ENTRY, .dtype = node->dtype};
    if (node->kind == RF_NODE_LOOKUP && is_strided(b, node, where, &entry.access)) {
        entry.slot = rf_lowering_table(b->l, node->args[0]);
        return add(b, entry);
    }
    bool uses_table = node->kind == RF_NODE_LOOKUP || node->kind == RF_NODE_SEARCH;
    for (int i = uses_table; i < node->arg_count && i < 3; i++)
        made.args[made.arg_count++] = value(b, node->args[i], where);
    if (uses_table) {
        made.code = node->kind == RF_NODE_LOOKUP ? RF_DO_LOOKUP : RF_DO_SEARCH;
        made.op_type = node->args[0]->dtype;
        made.slot = rf_lowering_table(b->l, node->args[0]);
    } else if (node->kind == RF_NODE_CHECK) {
        made.code = RF_DO_CHECK;
        made.slot = fault_slot(b->l, node);
    }
    return add(b, made);
}

static int evaluate(builder *b, const rf_node *node, const rf_view *where) {
    switch (node->kind) {
    case RF_NODE_IOTA: return iota(b, node->axis, where);
    case RF_NODE_FULL: return value(b, node->args[0], where);
    case RF_NODE_CHECK:
        return b->l->skips_checks ? value(b, node->args[0], where) : computed(b, node, where);
    case RF_NODE_VIEW: return through_view(b, node, where);
    case RF_NODE_ROW_REDUCE: return unrolled_reduction(b, node, where);
    default: return computed(b, node, where);
    }
}

/* The instruction for the node's element at `where`. With `fills`, the node's own column is being
 * made, so it cannot be loaded from there. */
static int element(builder *b, const rf_node *node, const rf_view *where, bool fills) {
    struct {
        int64_t id;
        rf_view where;
    } key = {.id = node->id};
    if (node->shape.ndim) key.where = *where;
    void **slot = rf_map_slot(b->l->arena, &b->values, &key, sizeof key);
    if (!*slot) {
        int made = !node->shape.ndim                               ? scalar(b, node)
                   : rf_lowered_node(b->l, node)->loaded && !fills ? load(b, node, where)
                                                                   : evaluate(b, node, where);
        *slot = rf_arena_copy(b->l->arena, &made, sizeof made);
    }
    return *(int *)*slot;
}

static int value(builder *b, const rf_node *node, const rf_view *where) {
    return element(b, node, where, false);
}

static void start_step(builder *b, const rf_step_request *request) {
    rf_lowering *l = b->l;
    *b = (builder){.l = l,
                   .step = {.kind = request->kind,
                            .space = request->space,
                            .width = rf_shape_width(&request->domain),
                            .kernel = {.ndim = request->domain.ndim,
                                       .fold = request->fold,
                                       .mask = -1,
                                       .defines = -1},
                            .fault = -1}};
    memcpy(b->step.kernel.dim, request->domain.dim, sizeof request->domain.dim);
    if (request->child < 0) return;
    const rf_node *mask = rf_lowered_rows(l, l->program->spaces.at[request->child].rows)->mask;
    rf_view by_row = {0};
    b->step.kernel.mask = b->step.width > 1 ? load(b, mask, &by_row) : value(b, mask, &by_row);
}

static void take(builder *b, const rf_step_request *request) {
    const rf_node *node = request->node;
    if (request->kind != RF_STEP_KERNEL) {
        b->step.scan = node;
        b->step.in = request->in;
        b->step.resets = request->resets;
        b->step.out = request->out;
        b->step.ranks = request->ranks;
        b->step.slot = request->emit.slot;
        if (node->kind == RF_NODE_SCAN && node->combine == RF_COMBINE_ADD &&
            !rf_dtype_is_float(node->dtype))
            b->step.fault = fault_slot(b->l, node);
    } else if (!node) {
        b->step.kernel.defines = request->child;
    } else {
        rf_emit emit = request->emit;
        bool fills = emit.kind == RF_EMIT_STORE && emit.slot == rf_lowered_node(b->l, node)->column;
        emit.value = element(b, node, &request->where, fills);
        emit.key = request->key ? value(b, request->key, &request->where) : -1;
        RF_PUSH(b->l->arena, b->step.kernel.emits, emit);
    }
}

/* Zero if the two requests can share a step. */
static int compare_steps(const rf_step_request *a, const rf_step_request *b) {
    enum { HEAD = 8 };
    int64_t keys[2][HEAD + RF_MAX_DIMS];
    for (int i = 0; i < 2; i++) {
        const rf_step_request *r = i ? b : a;
        int64_t head[] = {
            r->stage,       r->space,      r->kind == RF_STEP_KERNEL && !r->gather ? -1 : r->order,
            r->child,       r->apart,      r->fold.extent,
            r->fold.beside, r->domain.ndim};
        memcpy(keys[i], head, sizeof head);
        memcpy(keys[i] + HEAD, r->domain.dim, sizeof r->domain.dim);
    }
    for (int k = 0; k < HEAD + RF_MAX_DIMS; k++)
        if (keys[0][k] != keys[1][k]) return keys[0][k] < keys[1][k] ? -1 : 1;
    return 0;
}

static int compare_requests(const void *left, const void *right) {
    const rf_step_request *a = left, *b = right;
    int by_step = compare_steps(a, b);
    return by_step ? by_step : a->order - b->order;
}

void rf_lowering_fuse(rf_lowering *l) {
    rf_step_request *requests = l->requests.at;
    if (l->requests.count)
        qsort(requests, (size_t)l->requests.count, sizeof *requests, compare_requests);
    builder b = {.l = l};
    for (int i = 0; i < l->requests.count;) {
        const rf_step_request *first = &requests[i];
        if (first->gather)
            l->program->gathers.at[first->gather - 1].before_step = l->program->steps.count;
        if (first->gather || !rf_shape_width(&first->domain)) {
            i++;
            continue;
        }
        start_step(&b, first);
        do take(&b, &requests[i++]);
        while (i < l->requests.count && !compare_steps(first, &requests[i]) &&
               b.step.kernel.instructions.count < FULL_INSTRUCTIONS &&
               b.step.kernel.emits.count < RF_MOST_EMITS);
        RF_PUSH(l->arena, l->program->steps, b.step);
    }
}
