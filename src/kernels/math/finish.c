#include "kernels/math/finish.h"

#include "kernels/math/exact.h"

/* Limbs put below a dividend, so that after two divisions by 64 bits, 128 are still left. */
enum { GUARD_LIMBS = 8, MOST_LIMBS = 2 * RF_MOST_PLANES + GUARD_LIMBS };

/* (-1)^negative * limbs * 2^exponent, and a little more in magnitude if `inexact`. */
typedef struct {
    uint64_t limbs[MOST_LIMBS];
    int count, exponent;
    bool negative, inexact;
} big;

static void trim(big *x) {
    while (x->count && !x->limbs[x->count - 1]) x->count--;
}

static void load(big *x, rf_cell cell) {
    x->exponent = rf_acc_lowest_exponent(cell.kind);
    x->inexact = false;
    uint64_t counted[2] = {cell.words[0], 0};
    bool one_word = cell.kind == RF_ACC_COUNT;
    x->count = one_word ? 2 : rf_acc_planes(cell.kind);
    x->negative = rf_planes_magnitude(
        one_word ? counted : cell.words + rf_acc_first_plane(cell.kind), x->count, x->limbs);
    trim(x);
}

static void multiply(big *product, const big *a, const big *b) {
    product->count = a->count + b->count;
    product->exponent = a->exponent + b->exponent;
    product->negative = product->inexact = false;
    memset(product->limbs, 0, sizeof product->limbs);
    for (int i = 0; i < a->count; i++) {
        if (!a->limbs[i]) continue;
        uint64_t carried = 0;
        for (int j = 0; j < b->count; j++) {
            carried += product->limbs[i + j] + a->limbs[i] * b->limbs[j];
            product->limbs[i + j] = carried & RF_PLANE_MASK;
            carried >>= 32;
        }
        product->limbs[i + b->count] = carried;
    }
    trim(product);
}

/* Needs equal exponents, and b no larger than x. */
static void subtract(big *x, const big *b) {
    for (int i = 0; i < b->count; i++) x->limbs[i] -= b->limbs[i];
    rf_planes_carry(x->limbs, x->count);
    trim(x);
}

static void add_guard_limbs(big *x) {
    memmove(x->limbs + GUARD_LIMBS, x->limbs, (size_t)x->count * sizeof x->limbs[0]);
    memset(x->limbs, 0, GUARD_LIMBS * sizeof x->limbs[0]);
    x->count += GUARD_LIMBS;
    x->exponent -= 32 * GUARD_LIMBS;
}

static void divide(big *x, uint64_t divisor) {
    __uint128_t rest = 0;
    for (int i = x->count - 1; i >= 0; i--) {
        rest = rest << 32 | x->limbs[i];
        x->limbs[i] = (uint64_t)(rest / divisor);
        rest -= (__uint128_t)x->limbs[i] * divisor;
    }
    x->inexact |= rest != 0;
    trim(x);
}

/* Needs an even exponent, and four limbs or none. The top four give 49 to 64 bits of the root, and
 * the fifth 16 more, found bit by bit as in long division. */
static void take_root(big *x) {
    if (!x->count) return;
    __uint128_t root = 0, rest = 0;
    for (int i = x->count - 1; i >= x->count - 5; i--)
        for (int bit = 30; bit >= 0; bit -= 2) {
            rest = rest << 2 | (i >= 0 ? x->limbs[i] >> bit & 3 : 0);
            root <<= 1;
            if (rest > 2 * root) {
                rest -= 2 * root + 1;
                root |= 1;
            }
        }
    x->inexact |= rest != 0;
    for (int i = 0; i < x->count - 5; i++) x->inexact |= x->limbs[i] != 0;
    x->exponent = (x->exponent + 32 * (x->count - 5)) / 2;
    x->count = 3;
    for (int i = 0; i < 3; i++) x->limbs[i] = (uint64_t)(root >> 32 * i) & RF_PLANE_MASK;
}

static rf_scalar from_bits(rf_dtype dtype, uint64_t bits) { return rf_scalar_at(dtype, &bits, 0); }

static rf_scalar rounded(const big *x, rf_dtype dtype) {
    uint64_t bits = rf_limbs_round(x->limbs, x->count, x->exponent, x->inexact, dtype);
    return from_bits(dtype, bits | (x->negative ? rf_float_sign_bit(dtype) : 0));
}

static uint64_t special(rf_cell cell, rf_dtype dtype) {
    return rf_acc_is_float(cell.kind) ? rf_exact_special(cell.words, dtype) : 0;
}

bool rf_finish_sum(rf_cell sum, rf_dtype dtype, rf_scalar *out) {
    big x;
    load(&x, sum);
    if (rf_dtype_is_float(dtype)) {
        *out = special(sum, dtype) ? from_bits(dtype, special(sum, dtype)) : rounded(&x, dtype);
        return true;
    }
    uint64_t magnitude = x.limbs[1] << 32 | x.limbs[0];
    uint64_t most = UINT64_MAX >> (64 - 8 * rf_dtype_size(dtype));
    if (rf_dtype_is_signed(dtype))
        most = most / 2 + x.negative;
    else if (x.negative)
        most = 0;
    *out = from_bits(dtype, x.negative ? 0 - magnitude : magnitude);
    return x.count <= 2 && magnitude <= most;
}

rf_scalar rf_finish_mean(rf_cell sum, int64_t count, rf_dtype dtype) {
    if (!count) return from_bits(dtype, rf_float_nan(dtype));
    if (special(sum, dtype)) return from_bits(dtype, special(sum, dtype));
    big x;
    load(&x, sum);
    add_guard_limbs(&x);
    divide(&x, (uint64_t)count);
    return rounded(&x, dtype);
}

/* (n * sum(x^2) - sum(x)^2) / (n * (n - ddof)) */
rf_scalar rf_finish_variance(rf_cell sum, rf_cell squares, int64_t count, int64_t ddof, bool root,
                             rf_dtype dtype) {
    if (!count || special(sum, dtype)) return from_bits(dtype, rf_float_nan(dtype));
    big factor, spread, squared_sum;
    big n = {.limbs = {(uint64_t)count & RF_PLANE_MASK, (uint64_t)count >> 32}, .count = 2};
    load(&factor, squares);
    multiply(&spread, &n, &factor);
    load(&factor, sum);
    multiply(&squared_sum, &factor, &factor);
    subtract(&spread, &squared_sum);
    if (ddof >= count) /* NumPy divides by zero here */
        return from_bits(dtype, spread.count ? rf_float_infinity(dtype) : rf_float_nan(dtype));
    add_guard_limbs(&spread);
    divide(&spread, (uint64_t)count);
    divide(&spread, (uint64_t)count - (uint64_t)ddof);
    if (root) take_root(&spread);
    return rounded(&spread, dtype);
}
