/* src/kernels/math/cast.h: rf_cast_<from>_<to>, for every pair of dtypes.
 * Integers wrap. Floats round to nearest, once. From a float to an integer a cast truncates and
 * saturates, with NaN as 0. Whatever is not zero is true. */
#ifndef RF_KERNELS_MATH_CAST_H
#define RF_KERNELS_MATH_CAST_H
#include "kernels/math/half.h"

#define RF_CAST(from, to, expression)                                                              \
    RF_INLINE rf_##to rf_cast_##from##_##to(rf_##from x) { return (rf_##to)(expression); }

#define RF_CASTS_TO_INTEGERS(from, expression)                                                     \
    RF_CAST(from, i8, expression)                                                                  \
    RF_CAST(from, i16, expression)                                                                 \
    RF_CAST(from, i32, expression)                                                                 \
    RF_CAST(from, i64, expression)                                                                 \
    RF_CAST(from, u8, expression)                                                                  \
    RF_CAST(from, u16, expression)                                                                 \
    RF_CAST(from, u32, expression)                                                                 \
    RF_CAST(from, u64, expression)

/* float32 is exact wherever float16 is finite, so going through it rounds only once. */
#define RF_CASTS_FROM_INTEGER(from, as_f64)                                                        \
    RF_CAST(from, b8, x != 0)                                                                      \
    RF_CASTS_TO_INTEGERS(from, x)                                                                  \
    RF_CAST(from, f16, rf_cast_f32_f16((float)x))                                                  \
    RF_CAST(from, f32, x)                                                                          \
    RF_CAST(from, f64, as_f64)

RF_CASTS_FROM_INTEGER(b8, x)
RF_CASTS_FROM_INTEGER(i8, x)
RF_CASTS_FROM_INTEGER(i16, x)
RF_CASTS_FROM_INTEGER(i32, x)
RF_CASTS_FROM_INTEGER(i64, rf_f64_of_i64(x))
RF_CASTS_FROM_INTEGER(u8, x)
RF_CASTS_FROM_INTEGER(u16, x)
RF_CASTS_FROM_INTEGER(u32, x)
RF_CASTS_FROM_INTEGER(u64, rf_f64_of_u64(x))

/* The integer type holds [lowest, limit), and both ends are exact as floats. */
#define RF_CAST_SATURATING(from, to, lowest, limit, highest, convert)                              \
    RF_INLINE rf_##to rf_cast_##from##_##to(rf_##from x) {                                         \
        rf_##from number = x == x ? x : 0;                                                         \
        rf_##from raised = number > (rf_##from)(lowest) ? number : (rf_##from)(lowest);            \
        rf_##to inside = (rf_##to)convert(x >= (rf_##from)(limit) ? 0 : raised);                   \
        return x >= (rf_##from)(limit) ? (rf_##to)(highest) : inside;                              \
    }

#define RF_CASTS_FROM_REAL(from)                                                                   \
    RF_CAST(from, b8, x != 0)                                                                      \
    RF_CAST_SATURATING(from, i8, -0x1p7, 0x1p7, 0x7f, (int32_t))                                   \
    RF_CAST_SATURATING(from, i16, -0x1p15, 0x1p15, 0x7fff, (int32_t))                              \
    RF_CAST_SATURATING(from, i32, -0x1p31, 0x1p31, 0x7fffffff, (int32_t))                          \
    RF_CAST_SATURATING(from, i64, -0x1p63, 0x1p63, 0x7fffffffffffffff, rf_i64_of_f64)              \
    RF_CAST_SATURATING(from, u8, 0, 0x1p8, 0xff, (int32_t))                                        \
    RF_CAST_SATURATING(from, u16, 0, 0x1p16, 0xffff, (int32_t))                                    \
    RF_CAST_SATURATING(from, u32, 0, 0x1p32, 0xffffffff, (uint32_t))                               \
    RF_CAST_SATURATING(from, u64, 0, 0x1p64, 0xffffffffffffffff, rf_u64_of_f64)                    \
    RF_CAST(from, f32, x)                                                                          \
    RF_CAST(from, f64, x)

RF_CASTS_FROM_REAL(f32)
RF_CASTS_FROM_REAL(f64)

RF_CAST(f16, b8, (x & 0x7fff) != 0)
RF_CAST(f16, i8, rf_cast_f32_i8(rf_cast_f16_f32(x)))
RF_CAST(f16, i16, rf_cast_f32_i16(rf_cast_f16_f32(x)))
RF_CAST(f16, i32, rf_cast_f32_i32(rf_cast_f16_f32(x)))
RF_CAST(f16, i64, rf_cast_f32_i64(rf_cast_f16_f32(x)))
RF_CAST(f16, u8, rf_cast_f32_u8(rf_cast_f16_f32(x)))
RF_CAST(f16, u16, rf_cast_f32_u16(rf_cast_f16_f32(x)))
RF_CAST(f16, u32, rf_cast_f32_u32(rf_cast_f16_f32(x)))
RF_CAST(f16, u64, rf_cast_f32_u64(rf_cast_f16_f32(x)))
RF_CAST(f16, f16, x)

#undef RF_CAST
#undef RF_CASTS_TO_INTEGERS
#undef RF_CASTS_FROM_INTEGER
#undef RF_CAST_SATURATING
#undef RF_CASTS_FROM_REAL
#endif
