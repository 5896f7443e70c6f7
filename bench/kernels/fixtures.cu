#include "fixtures.cuh"

#include <cstdio>
#include <cstdlib>
#include <curand_kernel.h>
#include <vector>

cudaStream_t stream;
void *workspace;
int *kept;

namespace {
constexpr int THREADS = 1 << 18, BLOCK = 256;
constexpr int FRACTION_BITS = 100;
using fixed = __int128;
using counter = unsigned long long;

cudaEvent_t started, stopped;

enum filling { FLOATS, DOUBLES, INTEGERS, BITS, PLACES };

__global__ void fill(filling with, void *out, int64_t n) {
    curandStatePhilox4_32_10_t state;
    curand_init(1, thread_number(), 0, &state);
    for (int64_t i = thread_number(); i < n; i += THREADS) switch (with) {
        case FLOATS: static_cast<float *>(out)[i] = curand_normal(&state); break;
        case DOUBLES: static_cast<double *>(out)[i] = curand_normal_double(&state); break;
        case INTEGERS: static_cast<int *>(out)[i] = int(curand(&state) % 201) - 100; break;
        case BITS: static_cast<uint32_t *>(out)[i] = curand(&state); break;
        case PLACES: static_cast<uint32_t *>(out)[i] = uint32_t(i); break;
        }
}

/* Launches a kernel whose last parameter is zeroed room for its results, and fetches those. */
template <class Result, class Kernel, class... Arguments>
void collect(Result *results, size_t count, Kernel kernel, Arguments... arguments) {
    size_t bytes = count * sizeof(Result);
    check(cudaMemsetAsync(workspace, 0, bytes, stream));
    launch(kernel, THREADS, BLOCK, arguments..., workspace);
    check(cudaMemcpyAsync(results, workspace, bytes, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
}

__global__ void compare(const int *a, const int *b, int64_t n, bool *differs) {
    for (int64_t i = thread_number(); i < n; i += THREADS)
        if (a[i] != b[i]) *differs = true;
}

__global__ void add_moments(const float *x, int64_t n, double *moments) {
    double sum = 0, squares = 0;
    for (int64_t i = thread_number(); i < n; i += THREADS) {
        sum += x[i];
        squares += double(x[i]) * x[i];
    }
    atomicAdd(moments, sum / double(n));
    atomicAdd(moments + 1, squares / double(n));
}

/* The scale is a power of two, so nothing is rounded. */
__global__ void count(const float *x, int64_t n, counter *counts) {
    __shared__ unsigned bins[HISTOGRAM_BINS];
    static_assert(BLOCK == HISTOGRAM_BINS, "a thread for each bin");
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int64_t i = thread_number(); i < n; i += THREADS) {
        int bin = int(floorf(x[i] * (HISTOGRAM_BINS / 2 / HISTOGRAM_REACH))) + HISTOGRAM_BINS / 2;
        if (fabsf(x[i]) <= HISTOGRAM_REACH) atomicAdd(&bins[min(bin, HISTOGRAM_BINS - 1)], 1U);
    }
    __syncthreads();
    atomicAdd(counts + threadIdx.x, counter(bins[threadIdx.x]));
}

__device__ fixed to_fixed(double x) {
    double scaled = ldexp(x, FRACTION_BITS - 60), whole = trunc(scaled);
    return fixed(int64_t(whole)) * (fixed(1) << 60) + int64_t(ldexp(scaled - whole, 60));
}

/* By way of the leading 64 bits, the last of which stands for all that follow. */
template <class Float> __host__ __device__ Float from_fixed(fixed x) {
    fixed magnitude = x < 0 ? -x : x;
    int dropped = 0;
    for (; magnitude >> 64; dropped += 4) magnitude = magnitude >> 4 | ((magnitude & 15) != 0);
    Float rounded = Float(ldexp(double(Float(uint64_t(magnitude))), dropped - FRACTION_BITS));
    return x < 0 ? -rounded : rounded;
}

__device__ int64_t share_start(int64_t thread, int64_t n) { return thread * n / THREADS; }

template <class Float> __global__ void add_shares(const Float *x, int64_t n, fixed *totals) {
    const int64_t thread = thread_number();
    fixed total = 0;
    for (int64_t i = share_start(thread, n); i < share_start(thread + 1, n); i++)
        total += to_fixed(x[i]);
    totals[thread] = total;
}

__global__ void compare_shares(const float *x, const float *sums, int64_t n, const fixed *before,
                               bool *differs) {
    const int64_t thread = thread_number();
    fixed total = before[thread];
    for (int64_t i = share_start(thread, n); i < share_start(thread + 1, n); i++) {
        total += to_fixed(x[i]);
        if (sums[i] != from_fixed<float>(total)) *differs = true;
    }
}

/* The total before each thread's share, and last that of all. */
std::vector<fixed> totals_before(const void *in, int element_bytes, int64_t n) {
    std::vector<fixed> before(THREADS + 1);
    if (element_bytes == 4)
        collect(&before[1], THREADS, add_shares<float>, in, n);
    else
        collect(&before[1], THREADS, add_shares<double>, in, n);
    for (int i = 0; i < THREADS; i++) before[i + 1] += before[i];
    return before;
}
} // namespace

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(error));
    exit(1);
}

void use_stream(void *used) {
    stream = static_cast<cudaStream_t>(used);
    check(cudaEventCreate(&started));
    check(cudaEventCreate(&stopped));
    check(cudaMalloc(&workspace, WORKSPACE_BYTES));
    check(cudaMalloc(&kept, sizeof *kept));
}

void start_timer(void) { check(cudaEventRecord(started, stream)); }

double stop_timer(void) {
    float milliseconds;
    check(cudaEventRecord(stopped, stream));
    check(cudaEventSynchronize(stopped));
    check(cudaEventElapsedTime(&milliseconds, started, stopped));
    return milliseconds;
}

void fill_floats(void *out, int64_t n) { launch(fill, THREADS, BLOCK, FLOATS, out, n); }
void fill_doubles(void *out, int64_t n) { launch(fill, THREADS, BLOCK, DOUBLES, out, n); }
void fill_integers(void *out, int64_t n) { launch(fill, THREADS, BLOCK, INTEGERS, out, n); }
void fill_bits(void *out, int64_t n) { launch(fill, THREADS, BLOCK, BITS, out, n); }
void fill_places(void *out, int64_t n) { launch(fill, THREADS, BLOCK, PLACES, out, n); }

int64_t last_kept(void) {
    int count;
    check(cudaMemcpyAsync(&count, kept, sizeof count, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return count;
}

bool equal_words(const void *a, const void *b, int64_t n) {
    bool differs;
    collect(&differs, 1, compare, a, b, n);
    return !differs;
}

void mean_and_square(const void *floats, int64_t n, double moments[2]) {
    collect(moments, 2, add_moments, floats, n);
}

void count_into_bins(const void *floats, int64_t n, uint64_t counts[HISTOGRAM_BINS]) {
    collect(counts, HISTOGRAM_BINS, count, floats, n);
}

double exact_sum(const void *in, int element_bytes, int64_t n) {
    return from_fixed<double>(totals_before(in, element_bytes, n).back());
}

bool is_exact_cumsum(const void *floats, const void *sums, int64_t n) {
    std::vector<fixed> before = totals_before(floats, 4, n);
    fixed *uploaded = static_cast<fixed *>(workspace) + 1; /* after the result */
    check(cudaMemcpyAsync(uploaded, before.data(), THREADS * sizeof(fixed), cudaMemcpyHostToDevice,
                          stream));
    bool differs;
    collect(&differs, 1, compare_shares, floats, sums, n, uploaded);
    return !differs;
}
