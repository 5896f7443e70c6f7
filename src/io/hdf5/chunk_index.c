/* Gets the addresses of a dataset's chunks out of libhdf5. */
#include "io/fs/file.h"
#include "io/hdf5/descriptor.h"

#include <stdlib.h>

enum {
    MOST_CHUNKS = 1 << 22, /* every rank holds the table */
    LARGEST_SAMPLE = 64 << 20,
};

typedef struct {
    const rf_descriptor *descriptor;
    rf_stored_chunk *chunks;
    int64_t count, capacity;
    bool doubtful;
    /* The smallest chunk. */
    rf_stored_chunk sample;
    hsize_t sample_corner[H5S_MAX_RANK];
} table;

static int note_chunk(const hsize_t *corner, unsigned skipped, haddr_t address, hsize_t bytes,
                      void *context) {
    table *t = context;
    const rf_descriptor *descriptor = t->descriptor;
    rf_stored_chunk chunk = {.address = (int64_t)RF_MIN(address, INT64_MAX / 2),
                             .bytes = (int64_t)RF_MIN(bytes, INT64_MAX / 2),
                             .skipped = skipped};
    for (int axis = 0; axis < descriptor->ndim; axis++) {
        int64_t length = descriptor->chunk[axis];
        t->doubtful |= corner[axis] >= (hsize_t)descriptor->dim[axis] || corner[axis] % length != 0;
        if (t->doubtful) return H5_ITER_STOP;
        chunk.number = chunk.number * rf_ceil_div(descriptor->dim[axis], length) +
                       (int64_t)corner[axis] / length;
    }
    if ((t->doubtful = t->count == t->capacity)) return H5_ITER_STOP;
    if (t->count == 0 || chunk.bytes < t->sample.bytes) {
        t->sample = chunk;
        memcpy(t->sample_corner, corner, (size_t)descriptor->ndim * sizeof *corner);
    }
    t->chunks[t->count++] = chunk;
    return H5_ITER_CONT;
}

#ifdef RF_HAS_CHUNK_ITER
static bool is_worth_listing(hid_t dataset, hsize_t count) {
    (void)dataset;
    return count <= MOST_CHUNKS;
}

static void list_chunks(hid_t dataset, hid_t space, table *t) {
    (void)space;
    H5Dchunk_iter(dataset, H5P_DEFAULT, note_chunk, t);
}
#else
/* Each query walks the index from its start, at some 10 ns a chunk. That must stay well below
 * what fetching the stored bytes on one thread would take. */
static bool is_worth_listing(hid_t dataset, hsize_t count) {
    return count <= 256 ||
           (count <= MOST_CHUNKS && 64 * count * count <= H5Dget_storage_size(dataset));
}

static void list_chunks(hid_t dataset, hid_t space, table *t) {
    for (int64_t i = 0; i < t->capacity && !t->doubtful; i++) {
        hsize_t corner[H5S_MAX_RANK], bytes;
        unsigned skipped;
        haddr_t address;
        if (H5Dget_chunk_info(dataset, space, (hsize_t)i, corner, &skipped, &address, &bytes) < 0)
            return;
        note_chunk(corner, skipped, address, bytes, t);
    }
}
#endif

/* The newer format indexes such a dataset with its axes reordered, and most versions of libhdf5
 * forget that when they list the chunks. */
static bool grows_along_one_later_axis(hid_t space) {
    hsize_t limit[H5S_MAX_RANK] = {0};
    int ndim = H5Sget_simple_extent_dims(space, NULL, limit), unlimited = 0;
    for (int axis = 0; axis < ndim; axis++) unlimited += limit[axis] == H5S_UNLIMITED;
    return unlimited == 1 && limit[0] != H5S_UNLIMITED;
}

herr_t rf_chunk_fetch(hid_t dataset, const hsize_t *corner, uint32_t *skipped, void *bytes,
                      size_t size) {
#if H5_VERS_MAJOR >= 2
    return H5Dread_chunk2(dataset, H5P_DEFAULT, corner, skipped, bytes, &size);
#else
    (void)size;
    return H5Dread_chunk(dataset, H5P_DEFAULT, corner, skipped, bytes);
#endif
}

static bool lies_at(rf_file *file, int64_t address, const char *expected, char *found,
                    int64_t size) {
    return rf_file_read(file, address, found, size, &(rf_error){0}) == RF_OK &&
           memcmp(found, expected, (size_t)size) == 0;
}

/* Whether addresses count a user block depends on the version, so see where one chunk really is. */
static void allow_for_user_block(hid_t dataset, const char *home, table *t) {
    hsize_t user_block = 0;
    hid_t home_id = rf_hdf5_scoped(H5Iget_file_id(dataset));
    H5Pget_userblock(rf_hdf5_scoped(H5Fget_create_plist(home_id)), &user_block);
    if (user_block == 0) return;

    t->doubtful = true;
    int64_t size = t->sample.bytes, address = t->sample.address;
    char *expected = size > 0 && size <= LARGEST_SAMPLE ? malloc(2 * (size_t)size) : NULL;
    rf_file *file = NULL;
    uint32_t skipped;
    if (expected && rf_file_open(home, home, false, &file, &(rf_error){0}) == RF_OK &&
        rf_chunk_fetch(dataset, t->sample_corner, &skipped, expected, (size_t)size) >= 0) {
        bool counted = lies_at(file, address, expected, expected + size, size);
        bool omitted =
            lies_at(file, address + (int64_t)user_block, expected, expected + size, size);
        t->doubtful = counted == omitted;
        for (int64_t i = 0; omitted && i < t->count; i++)
            t->chunks[i].address += (int64_t)user_block;
    }
    rf_file_close(file, false, &(rf_error){0});
    free(expected);
}

static int compare_numbers(const void *a, const void *b) {
    const rf_stored_chunk *left = a, *right = b;
    return (left->number > right->number) - (left->number < right->number);
}

const rf_stored_chunk *rf_chunk_index(rf_arena *arena, hid_t dataset, const char *home,
                                      rf_descriptor *descriptor) {
    hid_t space = rf_hdf5_scoped(H5Dget_space(dataset));
    hsize_t count = 0;
    if (grows_along_one_later_axis(space) || H5Dget_num_chunks(dataset, space, &count) < 0 ||
        !is_worth_listing(dataset, count))
        return NULL;
    table t = {.descriptor = descriptor,
               .chunks = RF_NEW(arena, rf_stored_chunk, count + 1),
               .capacity = (int64_t)count};
    if (count == 0) return t.chunks;
    list_chunks(dataset, space, &t);
    if (t.doubtful || t.count != t.capacity) return NULL;
    allow_for_user_block(dataset, home, &t);
    qsort(t.chunks, (size_t)t.count, sizeof *t.chunks, compare_numbers);
    for (int64_t i = 1; i < t.count; i++)
        t.doubtful |= t.chunks[i].number == t.chunks[i - 1].number;
    if (t.doubtful) return NULL;
    descriptor->chunk_count = t.count;
    return t.chunks;
}

int64_t rf_chunks_written(hid_t dataset) {
    hsize_t count = 0;
    H5Dget_num_chunks(dataset, rf_hdf5_scoped(H5Dget_space(dataset)), &count);
    return (int64_t)count;
}
