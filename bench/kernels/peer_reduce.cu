#include "fixtures.cuh"
#include "peer_kernels.h"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>

template <class Float> static void sum(const peer_task *t) {
    size_t bytes = WORKSPACE_BYTES;
    check(cub::DeviceReduce::Sum(workspace, bytes, static_cast<const Float *>(t->in),
                                 static_cast<Float *>(t->out), int(t->n), stream));
}

void peer_sum_floats(const peer_task *t) { sum<float>(t); }
void peer_sum_doubles(const peer_task *t) { sum<double>(t); }

void peer_histogram(const peer_task *t) {
    size_t bytes = WORKSPACE_BYTES;
    check(cub::DeviceHistogram::HistogramEven(
        workspace, bytes, static_cast<const float *>(t->in), static_cast<int *>(t->out),
        HISTOGRAM_BINS + 1, -float(HISTOGRAM_REACH), float(HISTOGRAM_REACH), int(t->n), stream));
}
