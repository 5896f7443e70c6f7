#include "cub_peer.h"

#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <curand.h>
#include <curand_kernel.h>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/transform_reduce.h>

namespace {
constexpr size_t WORKSPACE_BYTES = 64 << 20;
constexpr int FILL_BLOCKS = 1024, FILL_THREADS = 256;

cudaStream_t stream;
cudaEvent_t started, stopped;
void *workspace;
int *compacted;

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    exit(1);
}

template <class T> __global__ void fill(T *out, int64_t n) {
    int64_t thread = blockIdx.x * blockDim.x + threadIdx.x;
    curandStatePhilox4_32_10_t state;
    curand_init(1, thread, 0, &state);
    for (int64_t i = thread; i < n; i += FILL_BLOCKS * FILL_THREADS)
        out[i] = cuda::std::is_unsigned_v<T>   ? T(curand(&state))
                 : cuda::std::is_integral_v<T> ? T(int(curand(&state) % 201) - 100)
                                               : T(curand_normal(&state));
}

void check(curandStatus_t status) {
    if (status == CURAND_STATUS_SUCCESS) return;
    fprintf(stderr, "cuRAND failed: %d\n", int(status));
    exit(1);
}

curandGenerator_t philox() {
    static curandGenerator_t generator;
    if (generator) return generator;
    check(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    check(curandSetStream(generator, stream));
    return generator;
}

struct square {
    __device__ double operator()(float x) const { return double(x) * x; }
};

struct is_positive {
    __device__ bool operator()(float x) const { return x > 0; }
};

template <class Key> int64_t sort(const peer_pairs &p) {
    size_t bytes = size_t(p.workspace_bytes);
    check(cub::DeviceRadixSort::SortPairs(
        p.workspace, bytes, static_cast<const Key *>(p.keys), static_cast<Key *>(p.sorted),
        static_cast<const uint32_t *>(p.places), static_cast<uint32_t *>(p.order), int(p.n), 0,
        8 * int(sizeof(Key)), stream));
    return int64_t(bytes);
}
} // namespace

void peer_use_stream(void *used) {
    stream = static_cast<cudaStream_t>(used);
    check(cudaEventCreate(&started));
    check(cudaEventCreate(&stopped));
    check(cudaMalloc(&workspace, WORKSPACE_BYTES));
    check(cudaMalloc(&compacted, sizeof *compacted));
}

void peer_start_timer(void) { check(cudaEventRecord(started, stream)); }

double peer_stop_timer(void) {
    float milliseconds;
    check(cudaEventRecord(stopped, stream));
    check(cudaEventSynchronize(stopped));
    check(cudaEventElapsedTime(&milliseconds, started, stopped));
    return milliseconds;
}

void peer_fill_floats(void *out, int64_t n) {
    fill<<<FILL_BLOCKS, FILL_THREADS, 0, stream>>>(static_cast<float *>(out), n);
    check(cudaGetLastError());
}

void peer_fill_integers(void *out, int64_t n) {
    fill<<<FILL_BLOCKS, FILL_THREADS, 0, stream>>>(static_cast<int *>(out), n);
    check(cudaGetLastError());
}

void peer_fill_bits(void *out, int64_t n) {
    fill<<<FILL_BLOCKS, FILL_THREADS, 0, stream>>>(static_cast<uint32_t *>(out), n);
    check(cudaGetLastError());
}

void peer_fill_places(void *out, int64_t n) {
    uint32_t *places = static_cast<uint32_t *>(out);
    thrust::sequence(thrust::cuda::par.on(stream), places, places + n);
}

void peer_scan(const void *in, void *out, int64_t n) {
    size_t bytes = WORKSPACE_BYTES;
    check(cub::DeviceScan::ExclusiveSum(workspace, bytes, static_cast<const int *>(in),
                                        static_cast<int *>(out), int(n), stream));
}

void peer_compact(const void *in, void *out, int64_t n) {
    size_t bytes = WORKSPACE_BYTES;
    check(cub::DeviceSelect::If(workspace, bytes, static_cast<const float *>(in),
                                static_cast<float *>(out), compacted, int(n), is_positive(),
                                stream));
}

void peer_sum(const void *in, void *out, int64_t n) {
    size_t bytes = WORKSPACE_BYTES;
    check(cub::DeviceReduce::Sum(workspace, bytes, static_cast<const float *>(in),
                                 static_cast<float *>(out), int(n), stream));
}

int64_t peer_sort(const peer_pairs *pairs) {
    return pairs->key_bytes == 4 ? sort<uint32_t>(*pairs) : sort<uint64_t>(*pairs);
}

int64_t peer_compacted(void) {
    int count;
    check(cudaMemcpyAsync(&count, compacted, sizeof count, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return count;
}

double peer_sum_in_float64(const void *in, int64_t n) {
    const float *x = static_cast<const float *>(in);
    return thrust::reduce(thrust::cuda::par.on(stream), x, x + n, 0.0);
}

bool peer_equal_words(const void *a, const void *b, int64_t n) {
    const int *left = static_cast<const int *>(a), *right = static_cast<const int *>(b);
    return thrust::equal(thrust::cuda::par.on(stream), left, left + n, right);
}

void peer_uniform(const void *, void *out, int64_t n) {
    check(curandGenerateUniform(philox(), static_cast<float *>(out), size_t(n)));
}

void peer_normal(const void *, void *out, int64_t n) {
    check(curandGenerateNormal(philox(), static_cast<float *>(out), size_t(n), 0, 1));
}

double peer_squares(const void *in, int64_t n) {
    const float *x = static_cast<const float *>(in);
    return thrust::transform_reduce(thrust::cuda::par.on(stream), x, x + n, square(), 0.0,
                                    thrust::plus<double>());
}
