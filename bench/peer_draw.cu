#include "fixtures.cuh"
#include "peer_kernels.h"

#include <cstdio>
#include <cstdlib>
#include <curand.h>

static void check(curandStatus_t status) {
    if (status == CURAND_STATUS_SUCCESS) return;
    fprintf(stderr, "cuRAND failed: %d\n", int(status));
    exit(1);
}

static curandGenerator_t philox() {
    static curandGenerator_t generator;
    if (generator) return generator;
    check(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    check(curandSetStream(generator, stream));
    return generator;
}

void peer_uniform(const peer_task *t) {
    check(curandGenerateUniform(philox(), static_cast<float *>(t->out), size_t(t->n)));
}

/* cuRAND makes these only in pairs. */
void peer_normal(const peer_task *t) {
    size_t even = size_t(t->n + t->n % 2);
    check(curandGenerateNormal(philox(), static_cast<float *>(t->out), even, 0, 1));
}
