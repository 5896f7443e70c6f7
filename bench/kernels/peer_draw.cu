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

/* cuRAND is slower after a draw of odd length, so it is given whole Philox blocks. */
static size_t in_whole_blocks(int64_t n) { return size_t((n + 3) / 4 * 4); }

/* A new one for each size, so that no comparison inherits another's offset. */
static curandGenerator_t philox(int64_t n) {
    static curandGenerator_t generator;
    static int64_t last_n;
    if (n == last_n) return generator;
    last_n = n;
    if (generator) check(curandDestroyGenerator(generator));
    check(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    check(curandSetStream(generator, stream));
    return generator;
}

void peer_uniform(const peer_task *t) {
    check(curandGenerateUniform(philox(t->n), static_cast<float *>(t->out), in_whole_blocks(t->n)));
}

void peer_normal(const peer_task *t) {
    check(curandGenerateNormal(philox(t->n), static_cast<float *>(t->out), in_whole_blocks(t->n), 0,
                               1));
}
