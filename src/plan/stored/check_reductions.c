/* The rules for the nodes of a reduction: which accumulators go with which statistic, and that
 * their terms stay within the cells. */
#include "graph/products.h"
#include "plan/stored/rules.h"

static rf_dtype dtype_of_terms(rf_accumulator kind) {
    if (rf_acc_is_float(kind)) return RF_F64;
    return kind == RF_ACC_COUNT ? RF_BOOL : kind == RF_ACC_SIGNED ? RF_I64 : RF_U64;
}

static bool is_accumulator(const rf_node *x, rf_accumulator kind, const rf_node *user) {
    return x->kind == RF_NODE_ACCUMULATOR && x->kind_of == kind &&
           x->shape.rows == user->shape.rows;
}

static bool has_sound_terms(const rf_node *node) {
    const rf_node *terms = node->args[RF_ACCUMULATOR_TERMS],
                  *cell = node->args[RF_ACCUMULATOR_CELL];
    const rf_node *earlier = node->args[RF_ACCUMULATOR_EARLIER];
    REQUIRE(has_shape_of(terms, node) && terms->dtype == dtype_of_terms(node->kind_of));
    REQUIRE(goes_with(cell, RF_I64, node));
    REQUIRE((node->cell_rule == RF_CELL_KEYED) == (cell->shape.ndim > 0));
    REQUIRE((node->cell_rule == RF_CELL_COLUMN) == (node->axes != 0));
    REQUIRE(are_later_axes(node->axes, &node->shape));
    return !earlier->shape.ndim || is_accumulator(earlier, node->kind_of, node);
}

bool rf_accumulator_is_sound(const rf_node *node) {
    REQUIRE(rf_accumulator_multiplies(node) ? rf_product_sums_are_sound(node)
                                            : has_sound_terms(node));
    bool is_surveyed =
        rf_acc_is_float(node->kind_of) && node->args[RF_ACCUMULATOR_SMALLEST]->dtype == RF_F64;
    for (int i = RF_ACCUMULATOR_SMALLEST; i <= RF_ACCUMULATOR_LARGEST; i++)
        REQUIRE(is_scalar(node->args[i], is_surveyed ? RF_F64 : RF_I64));
    return true;
}

static bool holds_squares(const rf_node *squares, rf_accumulator sums, const rf_node *user) {
    switch (sums) {
    case RF_ACC_COUNT: return is_accumulator(squares, RF_ACC_COUNT, user);
    case RF_ACC_FLOAT32: return is_accumulator(squares, RF_ACC_FLOAT32_SQUARED, user);
    case RF_ACC_FLOAT64: return is_accumulator(squares, RF_ACC_FLOAT64_SQUARE, user);
    default:
        return is_accumulator(squares, RF_ACC_UNSIGNED, user) ||
               is_accumulator(squares, RF_ACC_UNSIGNED_SQUARE, user);
    }
}

static bool gives_statistic(rf_accumulator sums, const rf_node *node) {
    if (node->statistic == RF_MIN || node->statistic == RF_MAX)
        return node->statistic == RF_MAX && sums == RF_ACC_MAX && node->dtype == RF_U64;
    if (rf_acc_is_float(sums))
        return (sums == RF_ACC_FLOAT32 || sums == RF_ACC_FLOAT64) && rf_dtype_is_float(node->dtype);
    REQUIRE(sums == RF_ACC_COUNT || sums == RF_ACC_SIGNED || sums == RF_ACC_UNSIGNED);
    return node->statistic == RF_SUM ? node->dtype != RF_BOOL : rf_dtype_is_float(node->dtype);
}

/* Kernels check a key against the cells, but not a place among the kept axes. */
static bool fits_cells(const rf_node *accumulator, big cells) {
    for (const rf_node *link = accumulator; link->shape.ndim;
         link = link->args[RF_ACCUMULATOR_EARLIER])
        REQUIRE(link->cell_rule == RF_CELL_KEYED || rf_accumulator_multiplies(link) ||
                cells == rf_shape_extent(&link->shape, link->axes));
    return true;
}

bool rf_aggregate_is_sound(const rf_node *node) {
    rf_node *const *args = node->args;
    const rf_node *squares = args[RF_AGGREGATE_SQUARES], *counts = args[RF_AGGREGATE_COUNTS];
    const rf_node *groups = args[RF_AGGREGATE_GROUPS], *extra = args[RF_AGGREGATE_EXTRA];
    rf_accumulator sums = args[RF_AGGREGATE_SUMS]->kind_of;
    REQUIRE(is_accumulator(args[RF_AGGREGATE_SUMS], sums, node) && gives_statistic(sums, node));
    REQUIRE(rf_is_spread(node->statistic) ? holds_squares(squares, sums, node)
                                          : !squares->shape.ndim);
    REQUIRE(!counts->shape.ndim || is_accumulator(counts, RF_ACC_COUNT, node));
    REQUIRE(goes_with(groups, RF_I64, node) || is_column(groups, RF_I64, node->shape.rows));
    REQUIRE(node->statistic == RF_SUM ? is_value(extra) : is_scalar(extra, RF_I64));
    REQUIRE(is_scalar(args[RF_AGGREGATE_CELLS], RF_I64) &&
            are_later_axes(node->axes, &node->shape));
    return true;
}

bool rf_finish_is_sound(const rf_node *node) {
    const rf_node *aggregate = node->args[0];
    REQUIRE(aggregate->kind == RF_NODE_AGGREGATE && !aggregate->result);
    REQUIRE(aggregate->dtype == node->dtype && aggregate->statistic == node->statistic);
    const rf_node *cells = aggregate->args[RF_AGGREGATE_CELLS];
    const rf_node *initial = aggregate->args[RF_AGGREGATE_EXTRA];
    big count = element_count(&node->shape);
    if (is_const(cells)) {
        REQUIRE(cells->value.i64 >= 0 && may_be_equal(count, cells->value.i64));
        count = cells->value.i64;
    }
    for (int i = RF_AGGREGATE_SUMS; i <= RF_AGGREGATE_COUNTS; i++)
        REQUIRE(fits_cells(aggregate->args[i], count));
    return !initial->shape.ndim || may_be_equal(element_count(&initial->shape), count);
}
