#include "fixtures.cuh"
#include "peer_kernels.h"

#include <cub/device/device_select.cuh>

namespace {
struct is_above {
    float limit;
    __device__ bool operator()(float x) const { return x > limit; }
};

struct is_between {
    float low, high;
    __device__ bool operator()(float x) const { return x >= low && x <= high; }
};

template <class Predicate> void keep(const peer_task *t, Predicate predicate) {
    size_t bytes = WORKSPACE_BYTES;
    check(cub::DeviceSelect::If(workspace, bytes, static_cast<const float *>(t->in),
                                static_cast<float *>(t->out), kept, int(t->n), predicate, stream));
}
} // namespace

void peer_above(const peer_task *t) { keep(t, is_above{t->limit}); }
void peer_between(const peer_task *t) { keep(t, is_between{-t->limit, t->limit}); }
