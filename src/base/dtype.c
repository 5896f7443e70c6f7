#include "base/dtype.h"

const char *rf_dtype_name(rf_dtype dtype) {
#define RF_X(enumerator, suffix, storage, name) name,
    static const char *const names[] = {RF_DTYPES(RF_X)};
#undef RF_X
    return names[dtype];
}

const char *rf_dtype_suffix(rf_dtype dtype) {
#define RF_X(enumerator, suffix, storage, name) #suffix,
    static const char *const suffixes[] = {RF_DTYPES(RF_X)};
#undef RF_X
    return suffixes[dtype];
}
