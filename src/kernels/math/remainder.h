/* src/kernels/math/remainder.h: Python's % and // on floats, built on an exact fmod.
 * The rf_*_near functions have no branches, so loops over them vectorise. They give the same bits
 * as the full functions unless rf_quotient_is_far, and some harmless value if it is. */
#ifndef RF_KERNELS_MATH_REMAINDER_H
#define RF_KERNELS_MATH_REMAINDER_H
#include "base/dtype.h"
#include "kernels/math/bits.h"

#define RF_FAR_QUOTIENT 0x1p50

RF_INLINE bool rf_quotient_is_far(double a, double b) {
    return rf_fabs(a) > rf_fabs(b) * RF_FAR_QUOTIENT;
}

/* The rounded quotient is at most one too large, and fma gives what is left exactly. */
RF_INLINE double rf_fmod_near(double a, double b) {
    double dividend = rf_fabs(a), divisor = rf_fabs(b);
    double left = rf_fma(-RF_IEEE(trunc)(dividend / divisor), divisor, dividend);
    left += left < 0 ? divisor : 0;
    return dividend < divisor ? a : RF_IEEE(copysign)(left, a);
}

/* Long division, with digits in base RF_FAR_QUOTIENT. */
RF_COLD double rf_fmod_far(double a, double b) {
    if (b == 0 || rf_fabs(a) == RF_INF_F64) return RF_NAN_F64;
    double step = b;
    int digits = 1;
    for (; rf_quotient_is_far(a, step); digits++) step *= RF_FAR_QUOTIENT;
    for (; digits > 0; digits--) {
        a = rf_fmod_near(a, step);
        step /= RF_FAR_QUOTIENT;
    }
    return a;
}

RF_INLINE double rf_fmod(double a, double b) {
    return rf_quotient_is_far(a, b) ? rf_fmod_far(a, b) : rf_fmod_near(a, b);
}

/* `left` is fmod(a, b). The roundings after it are the ones that NumPy makes. */
#define RF_REMAINDERS(t, floor, copysign)                                                          \
    RF_INLINE bool rf_signs_differ_##t(rf_##t left, rf_##t b) {                                    \
        return left * RF_IEEE(copysign)((rf_##t)1, b) < 0;                                         \
    }                                                                                              \
    RF_INLINE rf_##t rf_mod_given_##t(rf_##t b, rf_##t left) {                                     \
        return RF_IEEE(copysign)(left + (rf_signs_differ_##t(left, b) ? b : 0), b);                \
    }                                                                                              \
    RF_INLINE rf_##t rf_floor_div_given_##t(rf_##t a, rf_##t b, rf_##t left) {                     \
        rf_##t nearly = (a - left) / b - (rf_signs_differ_##t(left, b) ? (rf_##t)1 : 0);           \
        rf_##t whole = RF_IEEE(floor)(nearly), quotient = a / b;                                   \
        whole += nearly - whole > (rf_##t)0.5 ? (rf_##t)1 : 0;                                     \
        return b == 0 ? quotient : RF_IEEE(copysign)(whole, quotient);                             \
    }                                                                                              \
    RF_INLINE rf_##t rf_mod_near_##t(rf_##t a, rf_##t b) {                                         \
        return rf_mod_given_##t(b, (rf_##t)rf_fmod_near(a, b));                                    \
    }                                                                                              \
    RF_INLINE rf_##t rf_mod_##t(rf_##t a, rf_##t b) {                                              \
        return rf_mod_given_##t(b, (rf_##t)rf_fmod(a, b));                                         \
    }                                                                                              \
    RF_INLINE rf_##t rf_floor_div_near_##t(rf_##t a, rf_##t b) {                                   \
        return rf_floor_div_given_##t(a, b, (rf_##t)rf_fmod_near(a, b));                           \
    }                                                                                              \
    RF_INLINE rf_##t rf_floor_div_##t(rf_##t a, rf_##t b) {                                        \
        return rf_floor_div_given_##t(a, b, (rf_##t)rf_fmod(a, b));                                \
    }

RF_REMAINDERS(f32, floorf, copysignf)
RF_REMAINDERS(f64, floor, copysign)
#undef RF_REMAINDERS
#endif
