#include "lang/lower/product.h"

#include "lang/lower/promotion.h"
#include "lang/lower/sign.h"

enum { ROUGH_LOG, REST_OF_LOG, NEGATIVES, RESIDUE_LOG };

static rf_node *scaled(rf_context *cx, rf_node *x, double factor) {
    return rf_binary(cx, RF_OP_MUL, x, rf_float_as(cx, factor, RF_F64));
}

rf_product_terms rf_terms_of_factors(rf_context *cx, rf_node *factors, rf_dtype dtype) {
    rf_node *magnitude = rf_magnitude(cx, factors), *size = rf_cast(cx, magnitude, RF_F64);
    rf_node *steps = rf_unary(cx, RF_OP_RINT, scaled(cx, rf_unary(cx, RF_OP_LOG2, size), 0x1p20));
    rf_product_terms terms = {.count = RESIDUE_LOG};
    terms.at[ROUGH_LOG] = scaled(cx, steps, 0x1p-20);
    terms.at[REST_OF_LOG] = rf_binary(cx, RF_OP_LOG2_REST, size, terms.at[ROUGH_LOG]);
    terms.at[NEGATIVES] = rf_sign_bit(cx, factors);
    /* As floats these cannot overflow, which they would in a long product that has a zero. */
    if (!rf_dtype_is_float(dtype))
        terms.at[terms.count++] = rf_cast(cx, rf_unary(cx, RF_OP_RESIDUE_LOG, magnitude), RF_F64);
    return terms;
}

static rf_node *with_sign(rf_context *cx, rf_node *magnitude, rf_node *negative) {
    return rf_choose(cx, negative, rf_unary(cx, RF_OP_NEG, magnitude), magnitude);
}

/* A magnitude that has wrapped at 2^64 is far below its estimate. */
static rf_node *whole_product(rf_context *cx, rf_node *size, rf_node *residue_logs,
                              rf_node *negative, rf_dtype dtype) {
    rf_node *estimate = rf_cast(cx, size, RF_U64);
    rf_node *magnitude =
        rf_binary(cx, RF_OP_MATCH_RESIDUE, estimate, rf_cast(cx, residue_logs, RF_U64));
    magnitude = rf_choose(cx, rf_with(cx, RF_OP_EQ, size, 0), estimate, magnitude);
    rf_node *limit = rf_choose(cx, negative, rf_int_as(cx, (int64_t)-rf_dtype_least(dtype), RF_U64),
                               rf_int_as(cx, (int64_t)rf_dtype_greatest(dtype), RF_U64));
    rf_node *is_whole =
        rf_binary(cx, RF_OP_AND, rf_binary(cx, RF_OP_LE, size, rf_float_as(cx, 0x1p64, RF_F64)),
                  rf_binary(cx, RF_OP_LE, rf_with(cx, RF_OP_SHIFT_RIGHT, estimate, 1), magnitude));
    rf_node *fits = rf_binary(cx, RF_OP_AND, is_whole, rf_binary(cx, RF_OP_LE, magnitude, limit));
    const char *message =
        rf_arena_printf(cx->arena, "the product overflows %s", rf_dtype_name(dtype));
    rf_node *product = rf_cast(cx, with_sign(cx, magnitude, negative), dtype);
    return rf_graph_check(cx->g, product, fits, message, NULL, NULL);
}

rf_node *rf_product_of_sums(rf_context *cx, const rf_product_terms *sums, rf_dtype dtype) {
    rf_node *size = rf_binary(cx, RF_OP_EXP2_OF_SUM, sums->at[ROUGH_LOG], sums->at[REST_OF_LOG]);
    rf_node *negative = rf_cast(cx, rf_with(cx, RF_OP_AND, sums->at[NEGATIVES], 1), RF_BOOL);
    if (rf_dtype_is_float(dtype)) return rf_cast(cx, with_sign(cx, size, negative), dtype);
    return whole_product(cx, size, sums->at[RESIDUE_LOG], negative, dtype);
}
