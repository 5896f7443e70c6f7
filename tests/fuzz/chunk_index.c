/* Reads the index of a dataset's chunks from any bytes, as an HDF5 file. Before those come the
 * numbers that libhdf5 would give. A listing must agree with searches for single chunks. */
#include "io/hdf5/index/index.h"
#include "target.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_AXES = 3, MOST_LISTED = 32 };

typedef struct {
    uint32_t header, ndim;
    struct {
        uint32_t chunk, dim;
        int32_t limit;
    } axis[MOST_AXES];
} dataset;

static rf_file *file_of(const uint8_t *data, size_t size) {
    static int descriptor = -1;
    if (descriptor < 0) descriptor = memfd_create("in.h5", 0);
    if (ftruncate(descriptor, 0) || pwrite(descriptor, data, size, 0) != (ssize_t)size) abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    rf_file *file;
    if (rf_file_open(path, "in.h5", false, &file, &(rf_error){0}) != RF_OK) abort();
    return file;
}

static bool find(rf_index_search *search, uint64_t number, rf_stored_chunk *chunk) {
    const rf_chunk_index *index = search->index;
    int64_t corner[RF_MAX_DIMS] = {0};
    for (int axis = index->ndim - 1; axis >= 0; axis--) {
        uint64_t along = (uint64_t)rf_ceil_div(index->dim[axis], index->chunk[axis]);
        corner[axis] = (int64_t)(number % along) * index->chunk[axis];
        number /= along;
    }
    *search->err = (rf_error){0};
    bool is_found = rf_chunk_index_find(search, corner, chunk);
    assert(search->err->status == RF_OK || (search->err->status == RF_ERR_IO && !is_found));
    assert(!is_found || (chunk->address >= 0 && chunk->bytes >= 0));
    return is_found;
}

static void search_in(const rf_chunk_index *index, rf_file *file) {
    rf_kept_blocks kept = {0};
    rf_index_search search = {index, file, &kept, .err = &(rf_error){0}};
    rf_stored_chunk listed[MOST_LISTED], found;
    int64_t count = rf_chunk_index_list(&search, listed, MOST_LISTED);
    search.looks_ahead = false;
    for (int64_t i = 0; i < count; i++) {
        assert(!i || listed[i].number > listed[i - 1].number);
        assert(find(&search, (uint64_t)listed[i].number, &found));
        assert(found.address == listed[i].address && found.bytes == listed[i].bytes);
    }
    for (uint64_t number = 1; number >> 40 == 0; number = 3 * number + 1)
        find(&search, number - 1, &found);
    rf_kept_blocks_free(&kept);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dataset d;
    if (size < sizeof d) return -1;
    memcpy(&d, data, sizeof d);
    rf_chunk_index index = {.file_bytes = (int64_t)(size - sizeof d),
                            .ndim = (int)RF_MIN(RF_MAX(d.ndim, 1), MOST_AXES),
                            .chunk_bytes = 1};
    for (int axis = 0; axis < index.ndim; axis++) {
        index.chunk_bytes *= index.chunk[axis] = RF_MAX(d.axis[axis].chunk % 1024, 1);
        index.dim[axis] = RF_MAX(d.axis[axis].dim, 1);
        index.limit[axis] = RF_MAX(d.axis[axis].limit, -1);
    }
    rf_file *file = file_of(data + sizeof d, size - sizeof d);
    if (rf_chunk_index_open(&index, file, d.header)) search_in(&index, file);
    rf_file_close(file, false, &(rf_error){0});
    return 0;
}
