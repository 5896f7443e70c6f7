#include "io/zarr/shard.h"

#include "io/codec/codec.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

rf_zarr_key rf_zarr_key_of(const rf_zarr_layout *layout, const int64_t *corner) {
    rf_zarr_key key = {{layout->has_key_prefix ? 'c' : '0'}};
    size_t length = layout->has_key_prefix;
    for (int axis = 0; axis < layout->ndim; axis++) {
        if (length) key.text[length++] = layout->separator;
        length += (size_t)snprintf(key.text + length, sizeof key.text - length, "%" PRId64,
                                   corner[axis] / layout->shard[axis]);
    }
    return key;
}

bool rf_zarr_next_chunk(const rf_zarr_layout *layout, int64_t *corner) {
    for (int axis = layout->ndim - 1; axis >= 0; axis--) {
        if (layout->chunk[axis] < layout->dim[axis] - corner[axis]) {
            corner[axis] += layout->chunk[axis];
            return true;
        }
        corner[axis] = 0;
    }
    return false;
}

int64_t rf_zarr_file_count(const rf_zarr_layout *layout) {
    int64_t count = 1;
    for (int axis = 0; axis < layout->ndim; axis++)
        count *= rf_ceil_div(layout->dim[axis], layout->shard[axis]);
    return count;
}

int64_t rf_zarr_chunk_elements(const rf_zarr_layout *layout) {
    int64_t count = 1;
    for (int axis = 0; axis < layout->ndim; axis++) count *= layout->chunk[axis];
    return count;
}

int64_t rf_zarr_chunks_in_shard(const rf_zarr_layout *layout) {
    int64_t count = 1;
    for (int axis = 0; axis < layout->ndim; axis++)
        count *= layout->shard[axis] / layout->chunk[axis];
    return count;
}

int64_t rf_zarr_place_in_shard(const rf_zarr_layout *layout, const int64_t *corner) {
    int64_t place = 0;
    for (int i = 0; i < layout->ndim; i++) {
        int axis = layout->index_order[i];
        int64_t shard = layout->shard[axis], chunk = layout->chunk[axis];
        place = place * (shard / chunk) + corner[axis] % shard / chunk;
    }
    return place;
}

int64_t rf_zarr_index_bytes(const rf_zarr_layout *layout) {
    return rf_zarr_chunks_in_shard(layout) * (int64_t)sizeof(rf_zarr_extent) +
           (layout->index_has_checksum ? (int64_t)sizeof(uint32_t) : 0);
}

static void swap_if_foreign(const rf_zarr_layout *layout, rf_zarr_extent *index, int64_t count) {
    if (layout->index_is_big_endian == (BYTE_ORDER == BIG_ENDIAN)) return;
    for (int64_t i = 0; i < count; i++)
        index[i] =
            (rf_zarr_extent){__builtin_bswap64(index[i].offset), __builtin_bswap64(index[i].bytes)};
}

static uint32_t stored_checksum(const rf_zarr_extent *index, int64_t count) {
    return htole32(rf_crc32c(index, count * (int64_t)sizeof *index));
}

void rf_zarr_index_encode(const rf_zarr_layout *layout, rf_zarr_extent *index) {
    int64_t count = rf_zarr_chunks_in_shard(layout);
    swap_if_foreign(layout, index, count);
    if (!layout->index_has_checksum) return;
    uint32_t sum = stored_checksum(index, count);
    memcpy(index + count, &sum, sizeof sum);
}

const char *rf_zarr_index_decode(const rf_zarr_layout *layout, rf_zarr_extent *index,
                                 int64_t shard_bytes) {
    int64_t count = rf_zarr_chunks_in_shard(layout);
    if (layout->index_has_checksum) {
        uint32_t sum = stored_checksum(index, count);
        if (memcmp(index + count, &sum, sizeof sum) != 0)
            return layout->index_is_first ? "fails the checksum of its index"
                                          : "fails the checksum of its index, and may be truncated";
    }
    swap_if_foreign(layout, index, count);
    for (int64_t i = 0; i < count; i++) {
        rf_zarr_extent chunk = index[i];
        if (chunk.offset == RF_ZARR_ABSENT && chunk.bytes == RF_ZARR_ABSENT) continue;
        if (chunk.offset > (uint64_t)shard_bytes ||
            chunk.bytes > (uint64_t)shard_bytes - chunk.offset)
            return "has a chunk that lies past its end, and may be truncated";
    }
    return NULL;
}
