/* src/kernels/math/elementwise.h: the operations of op.h on single elements, as
 * rf_<name>_<suffix> and rf_cast_<from>_<to>. Valid as C11 and under NVRTC.
 * The one-line operations are here; the included headers and functions.h hold the rest. */
#ifndef RF_KERNELS_MATH_ELEMENTWISE_H
#define RF_KERNELS_MATH_ELEMENTWISE_H
#include "kernels/math/cast.h"
#include "kernels/math/remainder.h"
#include "kernels/math/xxh64.h"

#define RF_UNARY(name, t, result, expression)                                                      \
    RF_INLINE rf_##result rf_##name##_##t(rf_##t a) { return (rf_##result)(expression); }
#define RF_BINARY(name, t, result, expression)                                                     \
    RF_INLINE rf_##result rf_##name##_##t(rf_##t a, rf_##t b) { return (rf_##result)(expression); }
#define RF_FROM_KEY(name, t, expression)                                                           \
    RF_INLINE rf_##t rf_##name##_##t(uint64_t key) { return (rf_##t)(expression); }

#define RF_X(enumerator, t, storage, name)                                                         \
    RF_INLINE rf_##t rf_where_##t(rf_b8 condition, rf_##t a, rf_##t b) { return condition ? a : b; }
RF_DTYPES(RF_X)
#undef RF_X

#define RF_COMPARISONS(t)                                                                          \
    RF_BINARY(eq, t, b8, a == b)                                                                   \
    RF_BINARY(ne, t, b8, a != b)                                                                   \
    RF_BINARY(lt, t, b8, a < b)                                                                    \
    RF_BINARY(le, t, b8, a <= b)

/* `u` is the unsigned type of t's width; a key is no wider. `lowest` is t's least value, and
 * `ones` has all of its bits set. */
#define RF_BITS_OPS(t, u, lowest, ones)                                                            \
    RF_COMPARISONS(t)                                                                              \
    RF_BINARY(minimum, t, t, RF_MIN(a, b))                                                         \
    RF_BINARY(maximum, t, t, RF_MAX(a, b))                                                         \
    RF_BINARY(bit_and, t, t, (a & b))                                                              \
    RF_BINARY(bit_or, t, t, a | b)                                                                 \
    RF_BINARY(bit_xor, t, t, a ^ b)                                                                \
    RF_UNARY(bit_not, t, t, a ^ (ones))                                                            \
    RF_UNARY(max_key, t, u64, (rf_##u)((rf_##u)a ^ (lowest)))                                      \
    RF_UNARY(min_key, t, u64, rf_max_key_##t(rf_bit_not_##t(a)))                                   \
    RF_FROM_KEY(from_max_key, t, (key ^ (lowest)) & (rf_##u)(ones))                                \
    RF_FROM_KEY(from_min_key, t, rf_bit_not_##t(rf_from_max_key_##t(key)))

/* Arithmetic is done in `wrapping`, an unsigned type that C does not promote to int. */
#define RF_INTEGER_OPS(t, u, wrapping, lowest)                                                     \
    RF_BITS_OPS(t, u, lowest, (rf_##t) ~(wrapping)0)                                               \
    RF_BINARY(add, t, t, (wrapping)a + (wrapping)b)                                                \
    RF_BINARY(sub, t, t, (wrapping)a - (wrapping)b)                                                \
    RF_BINARY(mul, t, t, ((wrapping)a) * ((wrapping)b))                                            \
    RF_UNARY(neg, t, t, 0 - (wrapping)a)                                                           \
    RF_BINARY(shift_left, t, t, (rf_##u)b < 8 * sizeof a ? (wrapping)a << b : 0)

#define RF_UNSIGNED_OPS(t, wrapping)                                                               \
    RF_INTEGER_OPS(t, t, wrapping, 0)                                                              \
    RF_BINARY(shift_right, t, t, b < 8 * sizeof a ? a >> b : 0)                                    \
    RF_BINARY(floor_div, t, t, b == 0 ? 0 : a / b)                                                 \
    RF_BINARY(mod, t, t, b == 0 ? 0 : a % b)                                                       \
    RF_UNARY(abs, t, t, a)                                                                         \
    RF_UNARY(sign, t, t, a != 0)                                                                   \
    RF_INLINE rf_##t rf_pow_##t(rf_##t base, rf_##t exponent) {                                    \
        wrapping power = 1, square = base;                                                         \
        for (wrapping left = exponent; left != 0; left >>= 1, square *= square)                    \
            if (left & 1) power *= square;                                                         \
        return (rf_##t)power;                                                                      \
    }

/* Dividing the lowest value by -1 would trap. */
#define RF_SIGNED_OPS(t, u, wrapping)                                                              \
    RF_INTEGER_OPS(t, u, wrapping, (wrapping)1 << (8 * sizeof(rf_##t) - 1))                        \
    RF_BINARY(shift_right, t, t, a >> ((wrapping)b < 8 * sizeof a ? b : (int)(8 * sizeof a - 1)))  \
    RF_UNARY(abs, t, t, a < 0 ? rf_neg_##t(a) : a)                                                 \
    RF_UNARY(sign, t, t, (a > 0) - (a < 0))                                                        \
    RF_BINARY(pow, t, t, b < 0 ? 0 : rf_pow_##u((rf_##u)a, (rf_##u)b))                             \
    RF_INLINE rf_##t rf_floor_div_##t(rf_##t a, rf_##t b) {                                        \
        if (b == 0 || b == -1) return rf_mul_##t(a, b);                                            \
        return (rf_##t)(a / b - ((a % b != 0) & ((a ^ b) < 0)));                                   \
    }                                                                                              \
    RF_INLINE rf_##t rf_mod_##t(rf_##t a, rf_##t b) {                                              \
        if (b == 0 || b == -1) return 0;                                                           \
        return (rf_##t)(a % b + (((a % b != 0) & ((a ^ b) < 0)) ? b : 0));                         \
    }

RF_BITS_OPS(b8, u8, 0, 1)
RF_UNSIGNED_OPS(u8, uint32_t)
RF_UNSIGNED_OPS(u16, uint32_t)
RF_UNSIGNED_OPS(u32, uint32_t)
RF_UNSIGNED_OPS(u64, uint64_t)
RF_SIGNED_OPS(i8, u8, uint32_t)
RF_SIGNED_OPS(i16, u16, uint32_t)
RF_SIGNED_OPS(i32, u32, uint32_t)
RF_SIGNED_OPS(i64, u64, uint64_t)

RF_INLINE int rf_trailing_zeros(uint64_t nonzero) {
    return 63 - rf_leading_zeros(nonzero & (0 - nonzero));
}

/* Stein's method, which does not divide. */
RF_INLINE uint64_t rf_gcd_u64(uint64_t a, uint64_t b) {
    if (!a || !b) return a | b;
    int twos = rf_trailing_zeros(a | b);
    a >>= rf_trailing_zeros(a);
    while (b) {
        b >>= rf_trailing_zeros(b);
        uint64_t least = RF_MIN(a, b);
        b = RF_MAX(a, b) - least;
        a = least;
    }
    return a << twos;
}

/* `f` ends the names of C's functions on t, and T those of our constants.
 * The two choices in `minimum` differ only for zeros and NaN, where OR keeps the sign or the NaN.
 * A key is the float's bits, all flipped if it is negative, else with the sign bit set. */
#define RF_REAL_OPS(t, T, u, f)                                                                    \
    RF_COMPARISONS(t)                                                                              \
    RF_BINARY(add, t, t, a + b)                                                                    \
    RF_BINARY(sub, t, t, a - b)                                                                    \
    RF_BINARY(mul, t, t, (a) * (b))                                                                \
    RF_BINARY(div, t, t, a / b)                                                                    \
    RF_UNARY(neg, t, t, -a)                                                                        \
    RF_UNARY(abs, t, t, RF_IEEE(fabs##f)(a))                                                       \
    RF_UNARY(sign, t, t, a == 0 ? 0 : a == a ? RF_IEEE(copysign##f)((rf_##t)1, a) : a)             \
    RF_UNARY(sqrt, t, t, RF_IEEE(sqrt##f)(a))                                                      \
    RF_UNARY(floor, t, t, RF_IEEE(floor##f)(a))                                                    \
    RF_UNARY(ceil, t, t, RF_IEEE(ceil##f)(a))                                                      \
    RF_UNARY(rint, t, t, RF_IEEE(rint##f)(a))                                                      \
    RF_UNARY(trunc, t, t, RF_IEEE(trunc##f)(a))                                                    \
    RF_UNARY(isnan, t, b8, a != a)                                                                 \
    RF_UNARY(isinf, t, b8, rf_abs_##t(a) == RF_INF_##T)                                            \
    RF_UNARY(isfinite, t, b8, rf_abs_##t(a) < RF_INF_##T)                                          \
    RF_UNARY(canonical, t, t,                                                                      \
             rf_##t##_of_bits(a == a ? rf_bits_of_##t(a) : rf_bits_of_##t(RF_NAN_##T)))            \
    RF_BINARY(minimum, t, t,                                                                       \
              rf_##t##_of_bits(rf_bits_of_##t(RF_MIN(a, b)) | rf_bits_of_##t(RF_MIN(b, a))))       \
    RF_BINARY(maximum, t, t, -rf_minimum_##t(-a, -b))                                              \
    RF_INLINE uint64_t rf_max_key_##t(rf_##t a) {                                                  \
        rf_##u bits = rf_bits_of_##t(a), negative = 0 - (bits >> (8 * sizeof a - 1));              \
        return (bits ^ (negative | RF_SIGN_BIT_##T)) | (a == a ? 0 : ~(rf_##u)0);                  \
    }                                                                                              \
    RF_UNARY(min_key, t, u64, rf_max_key_##t(-a))                                                  \
    RF_FROM_KEY(                                                                                   \
        from_max_key, t,                                                                           \
        rf_##t##_of_bits((rf_##u)((key & RF_SIGN_BIT_##T) ? key ^ RF_SIGN_BIT_##T : ~key)))        \
    RF_FROM_KEY(from_min_key, t, -rf_from_max_key_##t(key))

RF_REAL_OPS(f32, F32, u32, f)
RF_REAL_OPS(f64, F64, u64, )
RF_UNARY(canonical, f16, f16, (a & 0x7fff) > RF_INF_F16 ? (rf_f16)RF_NAN_F16 : a)

/* The operations on a float's sign and magnitude, as the bits of the unsigned type `u`. */
#define RF_SIGN_MAGNITUDE_OPS(t, T, u, bits_of, of_bits)                                           \
    RF_UNARY(to_bits, t, u64, bits_of(a))                                                          \
    RF_FROM_KEY(from_bits, t, of_bits((rf_##u)key))                                                \
    RF_INLINE rf_##t rf_copysign_##t(rf_##t a, rf_##t b) {                                         \
        const rf_##u size_bits = (rf_##u) ~(rf_##u)0 >> 1;                                         \
        return of_bits((rf_##u)((bits_of(a) & size_bits) | (bits_of(b) & ~size_bits)));            \
    }                                                                                              \
    RF_INLINE rf_##t rf_nextafter_##t(rf_##t a, rf_##t b) {                                        \
        const rf_##u size_bits = (rf_##u) ~(rf_##u)0 >> 1, from = bits_of(a), to = bits_of(b);     \
        rf_##u size = from & size_bits, larger = RF_MAX(size, (rf_##u)(to & size_bits));           \
        bool grows = (rf_##u)(from ^ to) <= size_bits && larger > size;                            \
        rf_##u next = (rf_##u)(!size ? (to & ~size_bits) | 1 : grows ? from + 1 : from - 1);       \
        next = from == to || !larger ? to : next;                                                  \
        return of_bits(larger > bits_of(RF_INF_##T) ? larger : next);                              \
    }

RF_SIGN_MAGNITUDE_OPS(f16, F16, u16, (rf_u16), (rf_f16))
RF_SIGN_MAGNITUDE_OPS(f32, F32, u32, rf_bits_of_f32, rf_f32_of_bits)
RF_SIGN_MAGNITUDE_OPS(f64, F64, u64, rf_bits_of_f64, rf_f64_of_bits)

#undef RF_UNARY
#undef RF_BINARY
#undef RF_FROM_KEY
#undef RF_COMPARISONS
#undef RF_BITS_OPS
#undef RF_INTEGER_OPS
#undef RF_UNSIGNED_OPS
#undef RF_SIGNED_OPS
#undef RF_REAL_OPS
#undef RF_SIGN_MAGNITUDE_OPS
#endif
