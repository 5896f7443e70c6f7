#include "fixtures.cuh"
#include "peer_kernels.h"

#include <cub/device/device_radix_sort.cuh>

template <class Key> static int64_t sort(const peer_pairs &p) {
    size_t bytes = size_t(p.workspace_bytes);
    check(cub::DeviceRadixSort::SortPairs(
        p.workspace, bytes, static_cast<const Key *>(p.keys), static_cast<Key *>(p.sorted),
        static_cast<const uint32_t *>(p.places), static_cast<uint32_t *>(p.order), int(p.n), 0,
        8 * int(sizeof(Key)), stream));
    return int64_t(bytes);
}

int64_t peer_sort(const peer_pairs *pairs) {
    return pairs->key_bytes == 4 ? sort<uint32_t>(*pairs) : sort<uint64_t>(*pairs);
}
