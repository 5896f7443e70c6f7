#include "kernels/cuda/products.h"

#include <inttypes.h>

enum {
    FEWEST_TILED_ELEMENTS = 256, /* in the result of a matrix that is not shared */
    WARP_LINES = 16,
    REGISTER_LEVELS = 4,
    FEWEST_STRIP_ROWS = 512,
    BLOCKS_FOR_A_MULTIPROCESSOR = 16, /* so that they end together */
};

static bool is_tiled(rf_product p) {
    return p.shared || p.lines * p.columns >= FEWEST_TILED_ELEMENTS;
}

static int tile_columns(rf_product p) { return p.columns <= 32 ? 32 : 64; }

/* How many of a factor's columns a thread takes, across rows. */
static int columns_each(const rf_factor *factor) {
    return factor->width <= RF_PRODUCT_SIDE ? 1 : factor->width <= 2 * RF_PRODUCT_SIDE ? 2 : 4;
}

static const char *type_of(const rf_node *x) { return x->dtype == RF_F32 ? "float" : "double"; }

static void open_kernel(const rf_source_writer *w, const char *arguments, int blocks) {
    fprintf(w->out,
            "};\nextern \"C\" __global__ void __launch_bounds__(%d, %d) step%d(const "
            "__grid_constant__ %s a) { ",
            RF_PRODUCT_THREADS, blocks, w->number, arguments);
}

void rf_source_write_product(const rf_source_writer *w) {
    const rf_node *node = w->step->scan;
    fprintf(w->out, "\nstruct s%d {\n    using A = %s;\n    using B = %s;\n", w->number,
            type_of(node->args[0]), type_of(node->args[1]));
    if (node->kind == RF_NODE_ACCUMULATOR) {
        rf_product_sum sum = rf_product_sum_of(w->step);
        fprintf(w->out, "    static constexpr int DOWN = %d, ACROSS = %d;\n",
                columns_each(&sum.factors[0]), columns_each(&sum.factors[1]));
        open_kernel(w, "rf_product_sum_arguments", 2);
        fprintf(w->out, "rf_product_sum_kernel<s%d>(a); }\n", w->number);
        return;
    }
    rf_product p = rf_product_of(node);
    int run = rf_run_length(p.terms);
    fprintf(w->out,
            "    using Out = %s;\n    static constexpr rf_product PRODUCT = {%" PRId64 ", %" PRId64
            ", %" PRId64 ", %" PRId64 ", %d, %d};\n"
            "    static constexpr int RUN = %d, LEVELS = %d, TILE_COLUMNS = %d;\n"
            "    static constexpr int WARP_LINES = %d, REGISTER_LEVELS = %d, DEPTH = %d;\n",
            type_of(node), p.stack, p.lines, p.terms, p.columns, p.shared, p.transposed, run,
            rf_run_levels(rf_ceil_div(p.terms, run)), tile_columns(p), WARP_LINES, REGISTER_LEVELS,
            p.terms <= 16 ? 16 : 32);
    open_kernel(w, "rf_product_arguments", 1);
    if (is_tiled(p))
        fprintf(w->out, "rf_product_tile<s%d>::multiply(a); }\n", w->number);
    else
        fprintf(w->out, "rf_untiled_product_kernel<s%d>(a); }\n", w->number);
}

int64_t rf_product_workspace_words(const rf_step *step, int64_t rows) {
    if (step->scan->kind == RF_NODE_PRODUCT) return 0;
    rf_product_sum sum = rf_product_sum_of(step);
    return rf_ceil_div(rows, FEWEST_STRIP_ROWS) * (sum.factors[0].width + sum.factors[1].width) *
           (int64_t)sizeof(rf_column_scale) / 8;
}

static rf_product_launch within_rows(const rf_step *step, const rf_bindings *bindings,
                                     const rf_launch *batch) {
    rf_product p = rf_product_of(step->scan);
    const void *b = p.shared ? bindings->tables[step->slot].data : batch->columns[step->ranks];
    int columns = tile_columns(p);
    int64_t tiles =
        rf_product_groups(p, batch->rows) * rf_ceil_div(p.columns, columns) *
        rf_ceil_div(rf_group_lines(p, batch->rows), RF_PRODUCT_THREADS * WARP_LINES / columns);
    return (rf_product_launch){
        is_tiled(p) ? tiles : rf_ceil_div(batch->rows * step->width, RF_PRODUCT_THREADS),
        {.within_rows = {batch->columns[step->in], b, batch->columns[step->out], batch->rows}}};
}

int rf_product_launches(const rf_step *step, const rf_bindings *bindings, const rf_launch *batch,
                        void *workspace, int multiprocessors, rf_product_launch *out) {
    if (step->scan->kind == RF_NODE_PRODUCT) {
        *out = within_rows(step, bindings, batch);
        return 1;
    }
    rf_product_sum sum = rf_product_sum_of(step);
    rf_factor *factors = sum.factors;
    int64_t tiles = 1;
    for (int side = 0; side < 2; side++) {
        factors[side].x = batch->columns[side ? step->ranks : step->in];
        tiles *= rf_ceil_div(factors[side].width,
                             (int64_t)RF_PRODUCT_SIDE * columns_each(&factors[side]));
    }
    sum.rows = batch->rows;
    sum.cells = bindings->accumulators[step->slot];
    sum.strip_rows = RF_MOST_STRIP_ROWS;
    while (sum.strip_rows > FEWEST_STRIP_ROWS &&
           sum.rows / sum.strip_rows * tiles <
               (int64_t)BLOCKS_FOR_A_MULTIPROCESSOR * multiprocessors)
        sum.strip_rows /= 2;
    int64_t strips = rf_ceil_div(sum.rows, sum.strip_rows);
    int sides = sum.is_triangle ? 1 : 2;
    factors[0].scales = workspace;
    factors[1].scales = factors[0].scales + (sides - 1) * strips * factors[0].width;

    out[sides] = (rf_product_launch){strips * tiles, {.across_rows = {sum, RF_ADD_TILES}}};
    for (int side = 0; side < sides; side++) {
        int64_t width = factors[side].width;
        out[side] = (rf_product_launch){strips * rf_ceil_div(width, RF_PRODUCT_SIDE),
                                        {.across_rows = {sum, RF_FIND_SCALES, side}}};
        out[sides + 1 + side] =
            (rf_product_launch){strips * width, {.across_rows = {sum, RF_ADD_OUTLIERS, side}}};
    }
    return 2 * sides + 1;
}
