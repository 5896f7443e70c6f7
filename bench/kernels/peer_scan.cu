#include "fixtures.cuh"
#include "peer_kernels.h"

#include <cub/device/device_scan.cuh>

void peer_scan(const peer_task *t) {
    size_t bytes = WORKSPACE_BYTES;
    check(cub::DeviceScan::ExclusiveSum(workspace, bytes, static_cast<const int *>(t->in),
                                        static_cast<int *>(t->out), int(t->n), stream));
}

void peer_cumsum(const peer_task *t) {
    size_t bytes = WORKSPACE_BYTES;
    check(cub::DeviceScan::InclusiveSum(workspace, bytes, static_cast<const float *>(t->in),
                                        static_cast<float *>(t->out), int(t->n), stream));
}
