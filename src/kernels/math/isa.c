#include "kernels/math/isa.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static rf_isa best_supported(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd"))
        return RF_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        return RF_ISA_AVX2;
#endif
    return RF_ISA_PORTABLE;
}

static rf_isa choose(void) {
    rf_isa best = best_supported();
    const char *limit = getenv("RIFFLE_ISA");
    for (rf_isa isa = RF_ISA_PORTABLE; limit && isa < best; isa++)
        if (strcmp(limit, rf_isa_name(isa)) == 0) return isa;
    return best;
}

rf_isa rf_isa_best(void) {
    static atomic_int chosen = -1; /* threads that race store the same value */
    if (chosen < 0) chosen = (int)choose();
    return (rf_isa)chosen;
}

const char *rf_isa_name(rf_isa isa) {
    static const char *const names[] = {
        [RF_ISA_PORTABLE] = "portable", [RF_ISA_AVX2] = "avx2", [RF_ISA_AVX512] = "avx512"};
    return names[isa];
}
