#include "lang/numpy/products/tiled.h"

#include "graph/layout.h"
#include "graph/move.h"
#include "lang/lower/gather.h"
#include "lang/lower/range_analysis.h"
#include "lang/lower/shape.h"
#include "lang/numpy/common/axes.h"
#include "lang/numpy/common/sums.h"

enum {
    /* A smaller product is done sooner by a kernel that is fused with its neighbours. */
    FEWEST_MATRIX_ELEMENTS = 64,
    FEWEST_UNSHARED_LINES = 4,
    FEWEST_CELLS = 32,
    LARGEST_BLOCK = 128, /* lines or columns, where neither operand is a table */
    /* See is_summed_exactly. */
    MOST_ROUNDED_TERMS = 4096,
    FEW_LINES = 4096,
    LARGE_TABLE_ELEMENTS = 1 << 25,
};

bool rf_tiles_products(const rf_context *cx, rf_dtype dtype) {
    return rf_dtype_is_float(dtype) && rf_graph_edition(cx->g) >= 3;
}

bool rf_tiles_within_rows(const rf_context *cx, rf_product p, rf_dtype dtype) {
    return rf_tiles_products(cx, dtype) && p.terms > 1 && p.columns > 1 &&
           (double)p.terms * (double)p.columns >= FEWEST_MATRIX_ELEMENTS && p.stack &&
           p.lines >= (p.shared ? 1 : FEWEST_UNSHARED_LINES);
}

bool rf_tiles_across_rows(const rf_context *cx, int64_t lines, int64_t columns, rf_dtype dtype) {
    return rf_tiles_products(cx, dtype) && RF_MIN(lines, columns) > 1 &&
           RF_MAX(lines, columns) <= RF_WIDEST_ROW && lines * columns >= FEWEST_CELLS;
}

static double largest_magnitude(rf_context *cx, const rf_node *integers) {
    rf_value_range range = rf_value_range_of(cx, integers);
    return (double)RF_MAX(-range.least, range.most);
}

/* The dtype in which a product is made. Integers and bools stay as they are, and so untiled, unless
 * float64 is sure to hold every sum of so many terms. */
static rf_dtype working_dtype(rf_context *cx, const rf_node *a, const rf_node *b, int64_t terms,
                              rf_dtype dtype) {
    if (rf_dtype_is_float(dtype)) return dtype;
    double largest = largest_magnitude(cx, a) * largest_magnitude(cx, b);
    return terms != RF_UNKNOWN && largest * (double)terms < 0x1p52 ? RF_F64 : dtype;
}

static rf_node *as_result(rf_context *cx, rf_node *sums, rf_dtype dtype) {
    if (!rf_dtype_is_integer(dtype)) return rf_cast(cx, sums, dtype);
    return rf_narrow_sum(cx, rf_cast(cx, sums, rf_widest_integer(dtype)), dtype);
}

/* The kernels widen float32 themselves. */
static rf_node *as_factor(rf_context *cx, rf_node *x) {
    if (x->kind == RF_NODE_MAP && x->op == RF_OP_CAST && x->dtype == RF_F64) x = x->args[0];
    return rf_cast(cx, x, x->dtype == RF_F32 || rf_dtype_size(x->dtype) <= 2 ? RF_F32 : RF_F64);
}

static bool is_wide(const rf_shape *shape) { return rf_shape_width(shape) > RF_WIDEST_ROW; }

/* The shape with its first `count` axes made one. */
static rf_shape merged(rf_context *cx, const rf_shape *shape, int count) {
    if (count == 1) return *shape;
    rf_shape outer = rf_shape_of(shape->rows, count, shape->dim);
    return rf_shape_of(rf_graph_rows(cx->g, rf_size(cx, &outer)), shape->ndim - count + 1,
                       shape->dim + count - 1);
}

static rf_node *in_shape(rf_context *cx, rf_node *x, rf_shape shape) {
    return rf_shape_equal(&x->shape, &shape) ? x : rf_graph_regroup(cx->g, x, &shape);
}

/* The shape of `result`, with other lengths on its last two axes. */
static rf_shape with_matrices(const rf_shape *result, int64_t down, int64_t across) {
    rf_shape shape = *result;
    if (shape.ndim > 2) shape.dim[shape.ndim - 2] = down;
    shape.dim[shape.ndim - 1] = across;
    return shape;
}

/* Whether b's matrices are the same for every row of the result, and are a table's worth. */
static bool is_shared(const rf_shape *b, const rf_shape *result) {
    if (b->ndim == 2) return true;
    return b->ndim == result->ndim - 1 &&
           !memcmp(b->dim, result->dim + 1, (size_t)(b->ndim - 2) * sizeof *b->dim);
}

static bool makes_a_table(const rf_context *cx, const rf_node *x) {
    return rf_graph_fits(cx->g, x) && !rf_node_is_wide(x);
}

/* Each of the ways below gives NULL if it cannot be taken. */

/* Wide rows are cut into their lines, or into their matrices. */
static rf_node *directly(rf_context *cx, rf_matrices m, rf_product p, const rf_shape *result,
                         rf_dtype dtype) {
    rf_shape of_a = with_matrices(result, p.lines, p.terms);
    rf_shape of_b = p.transposed ? with_matrices(result, p.columns, p.terms)
                                 : with_matrices(result, p.terms, p.columns);
    if (p.shared && !makes_a_table(cx, m.b)) return NULL;
    int outer = 1;
    if (is_wide(&of_a) || is_wide(result) || (!p.shared && is_wide(&of_b)))
        outer = result->ndim - (m.b->shape.ndim == 2 ? 1 : 2);
    rf_shape cut_a = merged(cx, &of_a, outer), cut_b = merged(cx, &of_b, outer);
    rf_shape cut = merged(cx, result, outer);
    bool streams_b = !p.shared || (outer > 1 && m.b->shape.ndim > 2);
    if (is_wide(&cut_a) || is_wide(&cut) || (streams_b && is_wide(&cut_b))) return NULL;
    rf_node *a = in_shape(cx, rf_broadcast_to(cx, m.a, &of_a), cut_a);
    rf_node *b =
        streams_b ? in_shape(cx, rf_broadcast_to(cx, m.b, &of_b), cut_b) : rf_measure(cx, m.b);
    return in_shape(cx, rf_graph_product(cx->g, a, b, p.transposed, dtype), *result);
}

/* As (b.T @ a.T).T, for a few lines and very many columns. */
static rf_node *swapped(rf_context *cx, rf_matrices m, const rf_shape *result, rf_dtype dtype) {
    if (result->ndim != 2 || result->dim[0] < 1 || result->dim[0] > RF_WIDEST_ROW ||
        !makes_a_table(cx, m.a))
        return NULL;
    rf_node *columns = m.transposed ? m.b : rf_swap_axes(cx, m.b, 0, 1);
    return rf_lay_out(cx, rf_graph_product(cx->g, columns, m.a, true, dtype), (int[]){1, 0},
                      result);
}

/* A matrix as a stack of blocks of its rows, with zeros after the last. */
static rf_node *in_blocks(rf_context *cx, rf_node *x, int64_t size) {
    int64_t rows = rf_computed_dim(cx, x, 0), terms = x->shape.dim[1];
    rf_shape rest =
        rf_graph_known_shape(cx->g, 2, (int64_t[]){rf_round_up(rows, size) - rows, terms});
    rf_node *parts[] = {rf_measure(cx, x), rf_graph_full(cx->g, &rest, rf_int_as(cx, 0, x->dtype))};
    return in_shape(
        cx, rf_graph_concat_rows(cx->g, parts, 2),
        rf_graph_known_shape(cx->g, 3, (int64_t[]){rf_ceil_div(rows, size), size, terms}));
}

/* Each pair of a block of lines and a block of columns gets a row. */
static rf_node *block_by_block(rf_context *cx, rf_matrices m, rf_product p, const rf_shape *result,
                               rf_dtype dtype) {
    int64_t size = LARGEST_BLOCK;
    while (size && !rf_graph_holds_rows(
                       cx->g, &(rf_shape){.ndim = 3, .dim = {1, size, RF_MAX(p.terms, p.columns)}}))
        size /= 2;
    bool can_measure = result->dim[0] != RF_UNKNOWN || cx->host->will_run;
    if (m.b->shape.ndim != 2 || size < FEWEST_UNSHARED_LINES || !can_measure) return NULL;
    rf_node *lines = rf_measure(cx, in_shape(cx, m.a, merged(cx, &m.a->shape, result->ndim - 1)));
    if (lines->shape.dim[0] < FEWEST_UNSHARED_LINES) return NULL;
    rf_node *a = in_blocks(cx, lines, size);
    rf_node *b = in_blocks(cx, m.transposed ? m.b : rf_swap_axes(cx, m.b, 0, 1), size);
    int64_t down = a->shape.dim[0], across = b->shape.dim[0];
    rf_shape pairs = rf_graph_known_shape(cx->g, 4, (int64_t[]){down, across, size, p.terms});
    b = rf_graph_tile(cx->g, rf_graph_stored(cx->g, b), down);
    a = in_shape(cx, rf_lay_out(cx, a, (int[]){0, 2, 3}, &pairs), b->shape);
    pairs.dim[3] = size;
    rf_node *x =
        rf_swap_axes(cx, in_shape(cx, rf_graph_product(cx->g, a, b, true, dtype), pairs), 1, 2);
    x = in_shape(cx, x, rf_shape_of(lines->shape.rows, 2, (int64_t[]){0, across * size}));
    return in_shape(cx, rf_take_range(cx, x, 1, 0, 1, p.columns), *result);
}

/* Each element of the result gets a row, which has its terms. This reads b again for every line. */
static rf_node *element_by_element(rf_context *cx, rf_matrices m, const rf_shape *result,
                                   rf_dtype dtype) {
    rf_shape terms = merged(cx, &m.factors[0]->shape, result->ndim);
    terms = rf_shape_of(terms.rows, 3, (int64_t[]){0, 1, terms.dim[1]});
    rf_node *a = as_factor(cx, in_shape(cx, m.factors[0], terms));
    rf_node *b = as_factor(cx, in_shape(cx, m.factors[1], terms));
    return in_shape(cx, rf_graph_product(cx->g, a, b, true, dtype), *result);
}

/* A fused sum of many terms in a wide row is exact, and a float64 would show any loss. Narrower
 * results follow it where that is the faster way, as in (x.T * weights) @ x. */
static bool is_summed_exactly(rf_product p, const rf_shape *terms, rf_dtype dtype) {
    if (p.terms <= MOST_ROUNDED_TERMS || !is_wide(terms)) return false;
    bool has_few_lines = terms->ndim == 3 && terms->dim[0] > 0 && terms->dim[0] <= FEW_LINES;
    return dtype == RF_F64 || p.terms > RF_WIDEST_ROW ||
           (has_few_lines && p.terms * p.columns > LARGE_TABLE_ELEMENTS);
}

/* As a sum across the rows of a.T and b, which is exact. */
static rf_node *exactly(rf_context *cx, rf_matrices m, const rf_shape *result, rf_dtype dtype) {
    if (result->ndim != 2 || result->dim[0] < 1 ||
        !rf_graph_fits(cx->g, rf_graph_full(cx->g, result, rf_int(cx, 0))))
        return NULL;
    rf_node *pair[] = {rf_swap_axes(cx, m.a, 0, 1),
                       m.transposed ? rf_swap_axes(cx, m.b, 0, 1) : m.b};
    rf_align_all(cx, pair, 2);
    rf_node *sums = rf_tiled_across_rows(cx, pair[0], pair[1], RF_F64);
    return sums ? as_result(cx, rf_align(cx, sums, result->rows), dtype) : NULL;
}

rf_node *rf_tiled_within_rows(rf_context *cx, rf_matrices m, rf_dtype dtype) {
    if (m.a->shape.ndim < 2 || m.b->shape.ndim < 2 || rf_graph_edition(cx->g) < 3) return NULL;
    const rf_shape *terms = &m.factors[0]->shape;
    rf_shape result = rf_shape_of(terms->rows, terms->ndim - 1, terms->dim);
    int last = result.ndim - 1;
    if (m.b->shape.ndim < result.ndim) m.b = rf_measure(cx, m.b); /* as broadcasting it has */
    rf_product p = {.stack = rf_shape_extent(&result, rf_axis(last - 1) - 1),
                    .lines = last > 1 ? result.dim[last - 1] : 1,
                    .terms = terms->dim[last + 1],
                    .columns = result.dim[last],
                    .shared = is_shared(&m.b->shape, &result),
                    .transposed = m.transposed};
    if (!rf_tiles_within_rows(cx, p, working_dtype(cx, m.a, m.b, p.terms, dtype))) return NULL;
    m.a = as_factor(cx, m.a);
    m.b = as_factor(cx, m.b);
    if (is_summed_exactly(p, terms, dtype)) return exactly(cx, m, &result, dtype);
    rf_dtype made = dtype == RF_F32 ? RF_F32 : RF_F64;
    rf_node *product = directly(cx, m, p, &result, made);
    if (!product) product = swapped(cx, m, &result, made);
    if (!product) product = block_by_block(cx, m, p, &result, made);
    if (!product) product = element_by_element(cx, m, &result, made);
    return as_result(cx, product, dtype);
}

/* The symmetric matrix that has that lower triangle. */
static rf_node *mirrored(rf_context *cx, rf_node *triangle, int64_t side) {
    rf_shape shape = rf_graph_known_shape(cx->g, 2, (int64_t[]){side, side});
    rf_node *i = rf_graph_iota(cx->g, &shape, 0), *j = rf_graph_iota(cx->g, &shape, 1);
    rf_node *line = rf_binary(cx, RF_OP_MAXIMUM, i, j);
    rf_node *twice_before = rf_binary(cx, RF_OP_MUL, line, rf_with(cx, RF_OP_ADD, line, 1));
    rf_node *place = rf_binary(cx, RF_OP_ADD, rf_with(cx, RF_OP_SHIFT_RIGHT, twice_before, 1),
                               rf_binary(cx, RF_OP_MINIMUM, i, j));
    return rf_graph_fits(cx->g, triangle) ? rf_graph_lookup(cx->g, triangle, place)
                                          : rf_take_rows(cx, triangle, place);
}

rf_node *rf_tiled_across_rows(rf_context *cx, rf_node *a, rf_node *b, rf_dtype dtype) {
    int64_t lines = rf_shape_width(&a->shape);
    rf_dtype made = working_dtype(cx, a, b, rf_rows_at_most(a->shape.rows), dtype);
    if (!rf_tiles_across_rows(cx, lines, rf_shape_width(&b->shape), made)) return NULL;
    a = as_factor(cx, a);
    b = as_factor(cx, b);
    rf_node *sums = rf_graph_product_sums(cx->g, a, b, made);
    return as_result(cx, a == b ? mirrored(cx, sums, lines) : sums, dtype);
}
