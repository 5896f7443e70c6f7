#include "base/netcdf_fill.h"

rf_scalar rf_netcdf_fill(rf_dtype dtype) {
    const double real = 0x1.ep122; /* 9.969209968386869e36 */
    rf_scalar fill = {.dtype = dtype, .bits = 0};
    switch (dtype) {
    case RF_I8: fill.i8 = INT8_MIN + 1; break;
    case RF_I16: fill.i16 = INT16_MIN + 1; break;
    case RF_I32: fill.i32 = INT32_MIN + 1; break;
    case RF_I64: fill.i64 = INT64_MIN + 2; break;
    case RF_U8: fill.u8 = UINT8_MAX; break;
    case RF_U16: fill.u16 = UINT16_MAX; break;
    case RF_U32: fill.u32 = UINT32_MAX; break;
    case RF_U64: fill.u64 = UINT64_MAX - 1; break;
    case RF_F32: fill.f32 = (float)real; break;
    case RF_F64: fill.f64 = real; break;
    default: break;
    }
    return fill;
}
