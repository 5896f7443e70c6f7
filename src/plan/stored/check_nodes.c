/* The rules for each kind of node: its operands, dtypes, shapes and row sets, and the bounds of
 * what it reads wherever constants give them. A rewrite puts in constants and folds nothing, so of
 * two numbers that must agree, either may be the only one that is constant. */
#include "graph/fold.h"
#include "graph/text.h"
#include "plan/stored/check.h"
#include "plan/stored/rules.h"

static bool same_later_axes(const rf_shape *a, const rf_shape *b) {
    return a->ndim == b->ndim && !memcmp(a->dim + 1, b->dim + 1, sizeof a->dim - sizeof *a->dim);
}

static bool has_rows_like(const rf_node *x, const rf_node *node) {
    return x->dtype == node->dtype && same_later_axes(&x->shape, &node->shape);
}

/* Whether `count` places from `start` on, `step` apart, all lie below `length`. */
static bool stays_within(int64_t start, int64_t step, int64_t count, int64_t length) {
    big last = start + (big)step * (count - 1);
    return start >= 0 && start < length && last >= 0 && last < length;
}

bool rf_rows_are_sound(const rf_rows *rows) {
    const rf_node *length = rows->length, *mask = rows->mask;
    REQUIRE(is_scalar(length, RF_I64) && (!is_const(length) || length->value.i64 >= 0));
    if (mask) return is_column(mask, RF_BOOL, rows->parent);
    if (!rows->parent) return true;
    const rf_node *above = rows->parent->length;
    REQUIRE(rows->factor >= 0);
    return !is_const(above) || !is_const(length) ||
           (big)above->value.i64 * rows->factor == length->value.i64;
}

/* Leaves, and the nodes that work element by element. */

static bool are_elements(rf_dtype dtype, const uint8_t *bytes, int64_t count) {
    for (int64_t i = 0; dtype == RF_BOOL && i < count; i++) REQUIRE(bytes[i] <= 1);
    return true;
}

static bool is_sound_const(const rf_node *node) {
    const uint64_t *bits = &node->value.bits;
    return !node->shape.ndim && rf_scalar_at(node->dtype, bits, 0).bits == *bits &&
           are_elements(node->dtype, (const uint8_t *)bits, 1);
}

static bool is_sound_source(const rf_node *node) {
    const rf_dataset_info *info = node->dataset;
    return info->dtype == node->dtype && info->ndim == node->shape.ndim &&
           !memcmp(info->dim, node->shape.dim, (size_t)info->ndim * sizeof *info->dim);
}

static bool is_sound_map(const rf_node *node) {
    const rf_op_info *info = rf_op_describe(node->op);
    REQUIRE(rf_op_takes(node->op, node->op_type));
    REQUIRE(node->arg_count == (int)strlen(info->operands));
    for (int i = 0; i < node->arg_count; i++)
        REQUIRE(goes_with(node->args[i], rf_op_dtype(info->operands[i], node->op_type), node));
    return node->op == RF_OP_CAST ? node->dtype != node->op_type
                                  : node->dtype == rf_op_dtype(info->result, node->op_type);
}

static bool is_sound_check(const rf_node *node) {
    rf_node *const *args = node->args;
    return goes_with(args[0], node->dtype, node) && goes_with(args[1], RF_BOOL, node) &&
           goes_with(args[2], args[2]->dtype, node) && !args[3]->shape.ndim;
}

static bool is_sound_search(const rf_node *node) {
    const rf_node *table = node->args[0];
    REQUIRE(is_array(table) && table->shape.ndim == 1 && node->dtype == RF_I64);
    REQUIRE(rf_dtype_size(table->dtype) == 8 || table->dtype == RF_F32);
    return goes_with(node->args[1], table->dtype, node) && goes_with(node->args[2], RF_I64, node);
}

/* Within rows. */

static bool is_beside(const rf_node *x, const rf_node *node) {
    return is_array(x) && x->shape.rows == node->shape.rows;
}

static bool is_sound_view(const rf_node *node) {
    const rf_node *x = node->args[0];
    const rf_view *view = node->view;
    REQUIRE(is_beside(x, node) && x->dtype == node->dtype);
    for (int axis = 1; axis < x->shape.ndim; axis++) {
        int64_t from = view->from[axis], step = view->step[axis], length = x->shape.dim[axis];
        REQUIRE(from >= 0 && from < node->shape.ndim && !from == !step);
        if (!rf_shape_width(&node->shape)) continue; /* so no kernel looks through it */
        REQUIRE(stays_within(view->start[axis], step, from ? node->shape.dim[from] : 1, length));
        REQUIRE(step >= -length && step <= length);
    }
    return true;
}

static bool is_sound_reshape(const rf_node *node) {
    const rf_node *x = node->args[0];
    const rf_rows *rows = node->shape.rows;
    REQUIRE(is_array(x) && x->dtype == node->dtype);
    bool is_finer = rows->parent == x->shape.rows && !rows->mask;
    REQUIRE(is_finer || rows == x->shape.rows);
    return (big)rf_shape_width(&node->shape) * (is_finer ? rows->factor : 1) ==
           rf_shape_width(&x->shape);
}

static bool is_sound_concat(const rf_node *node) {
    REQUIRE(node->arg_count > 0 && node->axis > 0 && node->axis < node->shape.ndim);
    big length = 0;
    for (int i = 0; i < node->arg_count; i++) {
        rf_node part = *node->args[i];
        length += part.shape.dim[node->axis];
        part.shape.dim[node->axis] = node->shape.dim[node->axis];
        REQUIRE(part.dtype == node->dtype && has_shape_of(&part, node));
    }
    return length == node->shape.dim[node->axis];
}

/* Scans and reductions within rows work on 64-bit words. */
static bool combines_words(const rf_node *node) {
    REQUIRE(node->combine != RF_COMBINE_HASH);
    const rf_node *x = node->args[0];
    return is_beside(x, node) && x->dtype == node->dtype &&
           (node->combine == RF_COMBINE_ADD ? rf_dtype_size(x->dtype) == 8 : x->dtype == RF_U64);
}

static bool is_sound_row_reduce(const rf_node *node) {
    const rf_shape *terms = &node->args[0]->shape;
    REQUIRE(combines_words(node) && node->axes && are_later_axes(node->axes, terms));
    int64_t extent = rf_shape_extent(terms, node->axes);
    bool has_one_axis = node->axes == rf_axis(rf_last_axis(node->axes));
    REQUIRE(extent > RF_UNROLLED_EXTENT || (extent > 0 && has_one_axis));
    rf_shape folded = rf_fold_shape(terms, node->axes);
    return rf_shape_equal(&folded, &node->shape);
}

static bool is_one_line(const rf_node *x, rf_dtype dtype, const rf_node *node) {
    return is_beside(x, node) && x->dtype == dtype && x->shape.ndim == 3 && x->shape.dim[1] == 1 &&
           x->shape.dim[2] > 0;
}

static bool is_sound_correlation(const rf_node *node) {
    REQUIRE(node->arg_count == 3 && (node->dtype == RF_F64 || node->dtype == RF_I64));
    const rf_node *values = node->args[0], *bounds = node->args[1], *weights = node->args[2];
    REQUIRE(is_one_line(node, node->dtype, node) && is_one_line(values, node->dtype, node));
    REQUIRE(is_one_line(bounds, RF_I64, node) && is_one_line(weights, node->dtype, node));
    return bounds->shape.dim[2] == 2 &&
           values->shape.dim[2] == node->shape.dim[2] + weights->shape.dim[2] - 1;
}

static bool is_sound_row_select(const rf_node *node) {
    if (node->line_op == RF_LINE_CORRELATE) return is_sound_correlation(node);
    if (rf_node_is_text(node)) return rf_text_node_is_sound(node);
    REQUIRE(node->arg_count == (node->line_op == RF_LINE_ORDER ? 1 : 2));
    const rf_node *lines = node->args[0], *wanted = node->args[node->arg_count - 1];
    const int64_t *dim = lines->shape.dim;
    REQUIRE(is_beside(lines, node) && lines->shape.ndim == 3 && node->shape.ndim == 3);
    REQUIRE(has_shape_of(wanted, node) && dim[1] == node->shape.dim[1]);
    REQUIRE(dim[2] > 0 || !rf_shape_width(&node->shape));
    if (node->line_op == RF_LINE_HASH || node->line_op == RF_LINE_HASH_UNPADDED)
        return node->dtype == RF_U64 && wanted->dtype == RF_U64 && node->shape.dim[2] == 1;
    bool are_keys = lines->dtype == RF_U32 || lines->dtype == RF_U64;
    if (node->line_op == RF_LINE_ORDER)
        return are_keys && node->dtype == RF_I64 && dim[2] <= RF_LONGEST_ORDERED_LINE;
    return node->dtype == lines->dtype && wanted->dtype == RF_I64 &&
           (node->line_op == RF_LINE_TAKE ? dim[1] == 1 : are_keys);
}

/* Along axis 0. */

/* Whether the origin has the rows that a SLICE or a MERGE takes. `step` is NULL for 1. */
static bool takes_rows_that_exist(const rf_node *node, const rf_node *start, const rf_node *step) {
    int64_t count = node->shape.dim[0], length = node->args[0]->shape.dim[0];
    REQUIRE(has_rows_like(node->args[0], node) && is_scalar(start, RF_I64));
    REQUIRE(!step || (is_scalar(step, RF_I64) && (!is_const(step) || step->value.i64)));
    if (count <= 0 || !is_const(start) || (step && !is_const(step))) return true;
    return stays_within(start->value.i64, step ? step->value.i64 : 1, count,
                        length == RF_UNKNOWN ? INT64_MAX : length);
}

static bool is_sound_concat_rows(const rf_node *node) {
    REQUIRE(node->arg_count > 0 && node->arg_count % 2 == 0);
    big rows = 0; /* so far, or negative if the data decide */
    for (int i = 0; i < node->arg_count; i += 2) {
        const rf_node *part = node->args[i], *end = node->args[i + 1];
        REQUIRE(part->kind == RF_NODE_SLICE || part->kind == RF_NODE_STRIDED);
        REQUIRE(has_rows_like(part, node) && is_scalar(end, RF_I64));
        rows = rows < 0 || part->shape.dim[0] < 0 ? -1 : rows + part->shape.dim[0];
        REQUIRE(!is_const(end) || (end->value.i64 >= 0 && may_be_equal(rows, end->value.i64)));
    }
    return may_be_equal(rows, node->shape.dim[0]);
}

/* An operand of a STRIDED node that counts elements, or -1 if the data decide. */
static big count_or_unknown(const rf_node *x) { return is_const(x) ? x->value.i64 : -1; }

/* Offsets from LOW to HIGH are read, and the runner reads no others. */
static bool has_sound_bounds(const rf_node *node) {
    rf_node *const *args = node->args;
    for (int i = RF_STRIDED_LOW; i <= RF_STRIDED_EDGE; i++)
        REQUIRE(!is_const(args[i]) ||
                args[i]->value.i64 >= (i == RF_STRIDED_EDGE ? RF_STRIDED_PADDED : 0));
    big size = element_count(&args[RF_STRIDED_ORIGIN]->shape);
    big low = count_or_unknown(args[RF_STRIDED_LOW]),
        high = count_or_unknown(args[RF_STRIDED_HIGH]);
    big edge = count_or_unknown(args[RF_STRIDED_EDGE]);
    REQUIRE(size < 0 || high <= size);
    return edge <= 0 || low < 0 || high < 0 || low + edge <= high;
}

static bool is_sound_strided(const rf_node *node) {
    int loop_args = node->arg_count - RF_STRIDED_LOOPS;
    REQUIRE(loop_args >= 0 && loop_args % RF_STRIDED_LOOP_ARGS == 0);
    REQUIRE(loop_args / RF_STRIDED_LOOP_ARGS <= RF_MOST_LOOPS);
    const rf_node *origin = node->args[RF_STRIDED_ORIGIN], *table = node->args[RF_STRIDED_TABLE];
    REQUIRE(is_array(origin) && origin->dtype == node->dtype);
    REQUIRE(is_value(table) && table->shape.ndim <= 2 && table->dtype == RF_I64);
    REQUIRE(table->shape.ndim < 2 || (table->kind == RF_NODE_LITERAL && table->shape.dim[1] == 2));
    for (int i = RF_STRIDED_START; i < node->arg_count; i++)
        REQUIRE(is_scalar(node->args[i], RF_I64));
    big elements = element_count(&node->shape), visits = 1;
    if (elements <= 0) return true; /* nothing may be read, and then the bounds mean nothing */
    for (int i = RF_STRIDED_LOOPS; i < node->arg_count; i += RF_STRIDED_LOOP_ARGS) {
        const rf_node *count = node->args[i];
        REQUIRE(!is_const(count) || count->value.i64 > 0);
        if (visits >= 0) visits = is_const(count) ? visits * count->value.i64 : -1;
        REQUIRE(visits <= INT64_MAX);
    }
    return (visits < 0 || visits >= elements) && has_sound_bounds(node); /* the rest are not made */
}

static bool is_sound_runs(const rf_node *node) {
    const rf_node *x = node->args[0], *keys = node->args[1];
    return has_shape_of(x, node) && x->dtype == node->dtype &&
           (is_column(keys, RF_U32, node->shape.rows) || is_column(keys, RF_U64, node->shape.rows));
}

static bool is_sound_find(const rf_node *node) {
    const rf_node *table = node->args[0], *keys = node->args[1];
    return is_column(node, RF_I64, keys->shape.rows) && is_array(table) && is_array(keys) &&
           has_rows_like(table, keys) && rf_shape_width(&keys->shape) > 0;
}

static bool is_sound_filter(const rf_node *node) {
    const rf_node *x = node->args[0];
    const rf_rows *rows = node->shape.rows;
    return rows->mask && is_array(x) && x->shape.rows == rows->parent && has_rows_like(x, node) &&
           is_column(node->args[1], RF_BOOL, rows->parent);
}

static bool is_sound_hash_scan(const rf_node *node) {
    REQUIRE(node->arg_count == 3 && is_column(node, RF_U64, node->shape.rows) && !node->exclusive);
    const rf_node *x = node->args[0], *seed = node->args[2];
    REQUIRE(is_beside(x, node) && rf_shape_width(&x->shape));
    return is_column(node->args[1], RF_BOOL, node->shape.rows) && seed->dtype == RF_U64 &&
           (seed->kind == RF_NODE_CONST || is_column(seed, RF_U64, node->shape.rows));
}

static bool is_sound_scan(const rf_node *node) {
    if (node->combine == RF_COMBINE_HASH) return is_sound_hash_scan(node);
    REQUIRE(node->arg_count == 1 ||
            (node->arg_count == 2 && is_column(node->args[1], RF_BOOL, node->shape.rows)));
    const rf_node *x = node->args[0];
    REQUIRE(has_shape_of(x, node));
    if (node->combine == RF_COMBINE_MAX)
        return x->dtype == RF_U64 && node->dtype == RF_U64 && !node->exclusive;
    return x->dtype != RF_F16 && node->dtype != RF_BOOL &&
           rf_dtype_is_float(x->dtype) == rf_dtype_is_float(node->dtype);
}

static bool is_sound_rolling(const rf_node *node) {
    REQUIRE(node->arg_count == RF_ROLLING_OPERANDS && node->dtype == RF_F64);
    REQUIRE(node->statistic != RF_MIN && node->statistic != RF_MAX);
    const rf_node *in = node->args[RF_ROLLING_ENTERING], *out = node->args[RF_ROLLING_LEAVING];
    const rf_node *least = node->args[RF_ROLLING_LEAST], *ddof = node->args[RF_ROLLING_DDOF];
    const rf_node *changes = node->args[RF_ROLLING_CHANGES];
    REQUIRE(has_shape_of(in, node) && has_shape_of(out, node) && in->dtype == out->dtype);
    REQUIRE(in->dtype == RF_F32 || rf_dtype_size(in->dtype) == 8);
    REQUIRE(rf_dtype_is_float(in->dtype) ? is_scalar(changes, RF_I64)
                                         : is_column(changes, RF_I8, node->shape.rows));
    REQUIRE(is_scalar(least, RF_I64) && is_const(least) && is_scalar(ddof, RF_I64) &&
            is_const(ddof));
    return node->statistic == RF_SUM || least->value.i64 > RF_MAX(ddof->value.i64, 0);
}

static bool is_sound_bundle(const rf_node *node) {
    for (int i = 0; i < node->arg_count; i++) REQUIRE(is_beside(node->args[i], node));
    return node->arg_count > 0;
}

bool rf_node_is_sound(const rf_node *node) {
    rf_node *const *args = node->args;
    int count = node->arg_count;
    REQUIRE(node->shape.ndim || node->kind == RF_NODE_CONST || node->kind == RF_NODE_MAP ||
            node->kind == RF_NODE_CHECK || node->kind == RF_NODE_LOOKUP ||
            node->kind == RF_NODE_FINISH);
    switch (node->kind) {
    case RF_NODE_CONST: return count == 0 && is_sound_const(node);
    case RF_NODE_LITERAL:
        return count == 0 &&
               are_elements(node->dtype, node->data, (int64_t)element_count(&node->shape));
    case RF_NODE_SOURCE: return count == 0 && is_sound_source(node);
    case RF_NODE_IOTA: return count == 0 && node->dtype == RF_I64 && node->axis < node->shape.ndim;
    case RF_NODE_FULL: return count == 1 && is_scalar(args[0], node->dtype);
    case RF_NODE_MAP: return is_sound_map(node);
    case RF_NODE_CHECK: return count == 4 && is_sound_check(node);
    case RF_NODE_LOOKUP:
        return count == 2 && is_array(args[0]) && args[0]->dtype == node->dtype &&
               goes_with(args[1], RF_I64, node);
    case RF_NODE_SEARCH: return count == 3 && is_sound_search(node);
    case RF_NODE_VIEW: return count == 1 && is_sound_view(node);
    case RF_NODE_RESHAPE: return count == 1 && is_sound_reshape(node);
    case RF_NODE_CONCAT: return is_sound_concat(node);
    case RF_NODE_SLICE:
        return count == 3 && is_array(args[0]) && takes_rows_that_exist(node, args[1], args[2]);
    case RF_NODE_CONCAT_ROWS: return is_sound_concat_rows(node);
    case RF_NODE_STRIDED: return is_sound_strided(node);
    case RF_NODE_SORT:
    case RF_NODE_PLACE: return count == 2 && is_sound_runs(node);
    case RF_NODE_MERGE:
        return count == 2 && rf_node_is_runs(args[0]) && takes_rows_that_exist(node, args[1], NULL);
    case RF_NODE_GATHER:
    case RF_NODE_PICK:
        return count == 2 && is_array(args[0]) && has_rows_like(args[0], node) &&
               is_column(args[1], RF_I64, node->shape.rows);
    case RF_NODE_FIND: return count == 2 && is_sound_find(node);
    case RF_NODE_FILTER: return count == 2 && is_sound_filter(node);
    case RF_NODE_SCAN: return is_sound_scan(node);
    case RF_NODE_ROLLING: return is_sound_rolling(node);
    case RF_NODE_ROW_SCAN:
        return count == 1 && combines_words(node) && has_shape_of(args[0], node) &&
               node->axis > 0 && node->axis < node->shape.ndim;
    case RF_NODE_ROW_REDUCE: return count == 1 && is_sound_row_reduce(node);
    case RF_NODE_ROW_SELECT: return is_sound_row_select(node);
    case RF_NODE_PRODUCT: return count == 2 && rf_product_is_sound(node);
    case RF_NODE_BUNDLE: return is_sound_bundle(node);
    case RF_NODE_ACCUMULATOR:
        return count == RF_ACCUMULATOR_OPERANDS && rf_accumulator_is_sound(node);
    case RF_NODE_AGGREGATE: return count == RF_AGGREGATE_OPERANDS && rf_aggregate_is_sound(node);
    case RF_NODE_FINISH: return count == 1 && rf_finish_is_sound(node);
    }
    return false;
}

/* A rewrite may have put in a length that the plain graph leaves to the data. */
bool rf_shape_can_replace(const rf_shape *root, const rf_shape *plain) {
    return same_later_axes(root, plain) &&
           (plain->dim[0] == RF_UNKNOWN || plain->dim[0] == root->dim[0]);
}

bool rf_node_can_replace(const rf_node *root, const rf_node *plain) {
    REQUIRE(root->dtype == plain->dtype && rf_shape_can_replace(&root->shape, &plain->shape));
    if (plain->kind != RF_NODE_BUNDLE) return is_value(root);
    REQUIRE(root->kind == RF_NODE_BUNDLE && root->arg_count == plain->arg_count);
    for (int i = 0; i < root->arg_count; i++)
        REQUIRE(rf_node_can_replace(root->args[i], plain->args[i]));
    return true;
}
