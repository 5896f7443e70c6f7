#include "lang/lower/bytes.h"

#include "lang/lower/shape.h"

static rf_dtype unsigned_of_size(int size) { return (rf_dtype)(RF_U8 + __builtin_ctz(size)); }

/* Each element's bytes, as the lowest of a uint64. */
static rf_node *to_words(rf_context *cx, rf_node *x) {
    if (rf_dtype_is_float(x->dtype))
        return rf_unary(cx, RF_OP_TO_BITS, rf_graph_canonical(cx->g, x));
    return rf_cast(cx, rf_cast(cx, x, unsigned_of_size(rf_dtype_size(x->dtype))), RF_U64);
}

static rf_node *from_words(rf_context *cx, rf_node *words, rf_dtype dtype) {
    if (rf_dtype_is_float(dtype))
        return rf_graph_map_to(cx->g, RF_OP_FROM_BITS, dtype, words, NULL, NULL);
    return rf_cast(cx, rf_cast(cx, words, unsigned_of_size(rf_dtype_size(dtype))), dtype);
}

/* For pieces of `size` bytes along the last axis: the bit of a word at which each starts. */
static rf_node *first_bits(rf_context *cx, const rf_shape *shape, int size) {
    rf_node *place = rf_graph_iota(cx->g, shape, shape->ndim - 1);
    return rf_cast(cx, rf_with(cx, RF_OP_MUL, place, 8 * (int64_t)size), RF_U64);
}

/* The words that the pieces along x's last axis make up. */
static rf_node *join_pieces(rf_context *cx, rf_node *x) {
    rf_node *placed = rf_binary(cx, RF_OP_SHIFT_LEFT, to_words(cx, x),
                                first_bits(cx, &x->shape, rf_dtype_size(x->dtype)));
    return rf_graph_row_reduce(cx->g, RF_SUM, placed, rf_axis(x->shape.ndim - 1));
}

static rf_node *split_items(rf_context *cx, rf_node *x, rf_dtype dtype) {
    int size = rf_dtype_size(dtype), pieces = rf_dtype_size(x->dtype) / size;
    rf_shape result = x->shape;
    int64_t dim[] = {0, rf_shape_width(&result), pieces};
    rf_shape apart = rf_checked_shape(cx, result.rows, 3, dim);
    rf_node *words = to_words(cx, rf_graph_reshape(cx->g, x, 2, dim));
    words = rf_graph_view(cx->g, words, 3, dim, &(rf_view){.step[1] = 1, .from[1] = 1});
    words = rf_binary(cx, RF_OP_SHIFT_RIGHT, words, first_bits(cx, &apart, size));
    if (result.ndim == 1) return rf_flatten(cx, from_words(cx, words, dtype));
    result.dim[result.ndim - 1] *= pieces;
    return rf_graph_reshape(cx->g, from_words(cx, words, dtype), result.ndim, result.dim);
}

rf_node *rf_count_items(rf_context *cx, const rf_node *x, int64_t size) {
    rf_node *length = x->shape.ndim ? rf_dim(cx, x, x->shape.ndim - 1) : rf_int(cx, 1);
    rf_node *bytes = rf_with(cx, RF_OP_MUL, length, rf_dtype_size(x->dtype));
    return rf_graph_check(cx->g, rf_with(cx, RF_OP_FLOOR_DIV, bytes, size),
                          rf_with(cx, RF_OP_EQ, rf_with(cx, RF_OP_MOD, bytes, size), 0),
                          "view() cannot make items of {1} bytes from a last axis of {0} bytes",
                          bytes, rf_int(cx, size));
}

static rf_node *join_items(rf_context *cx, rf_node *x, rf_dtype dtype) {
    int pieces = rf_dtype_size(dtype) / rf_dtype_size(x->dtype), last = x->shape.ndim - 1;
    rf_node *items = rf_count_items(cx, x, rf_dtype_size(dtype));
    if (!last) {
        rf_shape apart = rf_shape_of(rf_graph_rows(cx->g, items), 2, (int64_t[]){0, pieces});
        return from_words(cx, join_pieces(cx, rf_refill(cx, x, &apart)), dtype);
    }
    rf_shape result = x->shape;
    result.dim[last] /= pieces;
    x = rf_graph_reshape(cx->g, x, 3, (int64_t[]){0, rf_shape_width(&result), pieces});
    return rf_graph_reshape(cx->g, from_words(cx, join_pieces(cx, x), dtype), last + 1, result.dim);
}

rf_node *rf_reinterpret(rf_context *cx, rf_node *x, rf_dtype dtype) {
    int from = rf_dtype_size(x->dtype), to = rf_dtype_size(dtype);
    if (x->dtype == dtype) return x;
    if (from == to && !rf_dtype_is_float(x->dtype) && !rf_dtype_is_float(dtype))
        return rf_cast(cx, x, dtype);
    if (from == to) return from_words(cx, to_words(cx, x), dtype);
    if (!x->shape.ndim)
        RF_REFUSE(cx, "view() of a single %s needs a dtype of the same size, not %s",
                  rf_dtype_name(x->dtype), rf_dtype_name(dtype));
    return to < from ? split_items(cx, x, dtype) : join_items(cx, x, dtype);
}

rf_node *rf_hash_bytes(rf_context *cx, rf_node *x, int ndim, bool drops_padding, rf_node *seed) {
    rf_graph *g = cx->g;
    int size = rf_dtype_size(x->dtype);
    if (x->shape.ndim == ndim && size >= 4 && !drops_padding)
        return rf_binary(cx, size == 8 ? RF_OP_HASH_OF_8 : RF_OP_HASH_OF_4, to_words(cx, x), seed);
    if (!ndim) {
        rf_node *one = rf_hash_bytes(cx, rf_insert_axis(cx, x, 0), 1, drops_padding, seed);
        return rf_graph_lookup(g, one, rf_int(cx, 0));
    }
    rf_shape result = rf_shape_of(x->shape.rows, ndim, x->shape.dim);
    rf_shape lines = rf_shape_of(result.rows, 3, (int64_t[]){0, rf_shape_width(&result), 1});
    seed =
        seed->shape.ndim ? rf_graph_reshape(g, seed, 3, lines.dim) : rf_graph_full(g, &lines, seed);
    if (rf_shape_width(&x->shape)) {
        lines.dim[2] = rf_shape_width(&x->shape) / lines.dim[1];
        x = rf_graph_reshape(g, rf_graph_canonical(g, x), 3, lines.dim);
    } else {
        x = rf_graph_full(g, &lines, rf_int_as(cx, 0, RF_U8));
        drops_padding = true; /* which leaves no bytes */
    }
    return rf_graph_reshape(g, rf_graph_row_hash(g, x, seed, drops_padding), ndim, result.dim);
}
