#include "fixtures.cuh"
#include "textbook_scans.h"

#include <utility>

namespace {
constexpr int MOST_THREADS = 1024, BANKS = 32;

int levels_of(int64_t n) {
    int levels = 0;
    while (int64_t(1) << levels < n) levels++;
    return levels;
}

/* Moves the elements `shift` places on, with zeros around them, up to `length`. */
__global__ void place(const int *in, int64_t n, int shift, int *out, int64_t length) {
    const int64_t i = thread_number();
    if (i < length) out[i] = i >= shift && i - shift < n ? in[i - shift] : 0;
}

__global__ void add_from_distance(const int *in, int *out, int64_t n, int64_t distance) {
    const int64_t i = thread_number();
    if (i < n) out[i] = in[i] + (i >= distance ? in[i - distance] : 0);
}

/* One node of the tree, with its children at `left` and `right`. */
template <bool UP> __device__ void sweep_node(int &left, int &right) {
    const int sum = left + right;
    if (!UP) left = right;
    right = sum;
}

/* A node covers `span` elements, and is kept in the last of them. */
template <bool UP, bool COMPACTED> __global__ void sweep(int *tree, int64_t length, int64_t span) {
    const int64_t last = COMPACTED ? (thread_number() + 1) * span - 1 : thread_number();
    if (last < length && ((last + 1) & (span - 1)) == 0)
        sweep_node<UP>(tree[last - span / 2], tree[last]);
}

template <bool COMPACTED> void blelloch(const scan_task *t) {
    const int64_t length = int64_t(1) << levels_of(t->n);
    launch(place, length, t->block, t->in, t->n, 0, t->out, length);
    for (int64_t span = 2; span < length; span *= 2)
        launch(sweep<true, COMPACTED>, COMPACTED ? length / span : length, t->block, t->out, length,
               span);
    check(cudaMemsetAsync(t->out + length - 1, 0, sizeof *t->out, stream));
    for (int64_t span = length; span >= 2; span /= 2)
        launch(sweep<false, COMPACTED>, COMPACTED ? length / span : length, t->block, t->out,
               length, span);
}

/* A block scans two elements for each thread. `in` may be `out`. */
__global__ void scan_tiles(const int *in, int *out, int64_t n, int *totals) {
    __shared__ int padded[2 * MOST_THREADS + 2 * MOST_THREADS / BANKS];
    auto tree = [&](int i) -> int & { return padded[i + i / BANKS]; }; /* spreads the banks */
    const int length = 2 * int(blockDim.x), thread = int(threadIdx.x);
    const int64_t first = int64_t(blockIdx.x) * length;
    for (int i = thread; i < length; i += length / 2) tree(i) = first + i < n ? in[first + i] : 0;
    for (int span = 2; span <= length; span *= 2) {
        __syncthreads();
        const int last = (thread + 1) * span - 1;
        if (last < length) sweep_node<true>(tree(last - span / 2), tree(last));
    }
    if (thread == 0) { /* which made the root */
        totals[blockIdx.x] = tree(length - 1);
        tree(length - 1) = 0;
    }
    for (int span = length; span >= 2; span /= 2) {
        const int last = (thread + 1) * span - 1;
        if (last < length) sweep_node<false>(tree(last - span / 2), tree(last));
        __syncthreads();
    }
    for (int i = thread; i < length && first + i < n; i += length / 2) out[first + i] = tree(i);
}

__global__ void add_to_tiles(int *out, int64_t n, const int *before) {
    const int64_t first = 2 * int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (first < n) out[first] += before[blockIdx.x];
    if (first + blockDim.x < n) out[first + blockDim.x] += before[blockIdx.x];
}

__global__ void mark(const float *in, int *marks, int64_t n) {
    const int64_t i = thread_number();
    if (i < n) marks[i] = in[i] > 0;
}

__global__ void scatter(const float *in, const int *places, float *out, int64_t n, int *count) {
    const int64_t i = thread_number();
    if (i >= n) return;
    const bool keeps = in[i] > 0;
    if (keeps) out[places[i]] = in[i];
    if (i == n - 1) *count = places[i] + keeps;
}
} // namespace

void scan_hillis_steele(const scan_task *t) {
    int *from = t->out, *to = t->scratch;
    if (levels_of(t->n) % 2) std::swap(from, to); /* so that the last level writes `out` */
    launch(place, t->n, t->block, t->in, t->n, 1, from, t->n);
    for (int64_t distance = 1; distance < t->n; distance *= 2) {
        launch(add_from_distance, t->n, t->block, from, to, t->n, distance);
        std::swap(from, to);
    }
}

void scan_blelloch(const scan_task *t) { blelloch<false>(t); }
void scan_blelloch_compacted(const scan_task *t) { blelloch<true>(t); }

void scan_blelloch_shared(const scan_task *t) {
    const int64_t tiles = (t->n + 2 * t->block - 1) / (2 * t->block);
    launch(scan_tiles, tiles * t->block, t->block, t->in, t->out, t->n, t->scratch);
    if (tiles == 1) return;
    const scan_task totals = {t->scratch, t->scratch, t->scratch + tiles, tiles, t->block};
    scan_blelloch_shared(&totals);
    launch(add_to_tiles, tiles * t->block, t->block, t->out, t->n, t->scratch);
}

void compact_by_scan(scan_function *scan, scan_task task, int32_t *marks, const float *in,
                     float *out) {
    launch(mark, task.n, task.block, in, marks, task.n);
    task.in = marks;
    scan(&task);
    launch(scatter, task.n, task.block, in, task.out, out, task.n, kept);
}
