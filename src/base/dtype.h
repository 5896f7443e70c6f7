/* src/base/dtype.h: the element types. Valid as C11 and under NVRTC. */
#ifndef RF_BASE_DTYPE_H
#define RF_BASE_DTYPE_H
#include "base/prelude.h"

/* X(enumerator, suffix in function names, storage type, NumPy's name).
 * A bool is a byte that holds 0 or 1. A float16 is stored as its bits. */
#define RF_DTYPES(X)                                                                               \
    X(RF_BOOL, b8, uint8_t, "bool")                                                                \
    X(RF_I8, i8, int8_t, "int8")                                                                   \
    X(RF_I16, i16, int16_t, "int16")                                                               \
    X(RF_I32, i32, int32_t, "int32")                                                               \
    X(RF_I64, i64, int64_t, "int64")                                                               \
    X(RF_U8, u8, uint8_t, "uint8")                                                                 \
    X(RF_U16, u16, uint16_t, "uint16")                                                             \
    X(RF_U32, u32, uint32_t, "uint32")                                                             \
    X(RF_U64, u64, uint64_t, "uint64")                                                             \
    X(RF_F16, f16, uint16_t, "float16")                                                            \
    X(RF_F32, f32, float, "float32")                                                               \
    X(RF_F64, f64, double, "float64")

#define RF_X(enumerator, suffix, storage, name) enumerator,
typedef enum { RF_DTYPES(RF_X) RF_DTYPE_COUNT } rf_dtype;
#undef RF_X
#define RF_X(enumerator, suffix, storage, name) typedef storage rf_##suffix;
RF_DTYPES(RF_X)
#undef RF_X

RF_INLINE bool rf_dtype_is_signed(rf_dtype t) { return t >= RF_I8 && t <= RF_I64; }
RF_INLINE bool rf_dtype_is_unsigned(rf_dtype t) { return t >= RF_U8 && t <= RF_U64; }
RF_INLINE bool rf_dtype_is_integer(rf_dtype t) { return t >= RF_I8 && t <= RF_U64; }
RF_INLINE bool rf_dtype_is_float(rf_dtype t) { return t >= RF_F16; }
RF_INLINE int rf_dtype_size(rf_dtype t) {
    if (t == RF_BOOL) return 1;
    return t >= RF_F16 ? 2 << (t - RF_F16) : 1 << (t - RF_I8) % 4;
}

#ifndef __CUDACC_RTC__
const char *rf_dtype_name(rf_dtype dtype);   /* "float32" */
const char *rf_dtype_suffix(rf_dtype dtype); /* "f32" */
#endif
#endif
