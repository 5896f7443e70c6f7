/* Gets at a dataset's chunks: by their addresses if possible, and otherwise through libhdf5. */
#include "io/hdf5/descriptor.h"
#include "io/hdf5/open_files.h"

/* Listing more takes longer than finding the few that a small box needs. */
enum { MOST_LISTED = 128 };

static uint64_t header_address(hid_t dataset) {
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info = {0};
    haddr_t address = HADDR_UNDEF;
    H5Oget_info3(dataset, &info, H5O_INFO_BASIC);
    H5VLnative_token_to_addr(dataset, info.token, &address);
    return address;
#else
    H5O_info_t info = {0};
    H5Oget_info2(dataset, &info, H5O_INFO_BASIC);
    return info.addr;
#endif
}

static rf_chunk_index index_to_open(hid_t dataset, const rf_descriptor *descriptor) {
    rf_chunk_index index = {.file_bytes = descriptor->home_bytes,
                            .ndim = descriptor->ndim,
                            .chunk_bytes = descriptor->element_bytes};
    hsize_t limit[H5S_MAX_RANK] = {0};
    H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Dget_space(dataset)), NULL, limit);
    for (int axis = 0; axis < index.ndim; axis++) {
        index.chunk_bytes *= index.chunk[axis] = descriptor->chunk[axis];
        index.dim[axis] = descriptor->dim[axis];
        index.limit[axis] =
            limit[axis] == H5S_UNLIMITED ? -1 : (int64_t)RF_MIN(limit[axis], INT64_MAX);
    }
    return index;
}

/* A file may have thousands of datasets, and opening it is slow on a shared file system. */
static rf_status open_home(hid_t dataset, const char *home, rf_file **out, rf_error *err) {
    int descriptor = rf_hdf5_file_descriptor(rf_hdf5_scoped(H5Iget_file_id(dataset)));
    return descriptor < 0 ? rf_file_open(home, home, false, out, err)
                          : rf_file_share(descriptor, home, out, err);
}

/* Gives a search its index and its file. End it even if that fails. */
static bool begin_search(rf_index_search *search, rf_chunk_index *index, hid_t dataset,
                         const char *home, const rf_descriptor *descriptor) {
    *index = index_to_open(dataset, descriptor);
    search->index = index;
    return rf_heap_is_readable(dataset, &index->base) &&
           open_home(dataset, home, &search->file, search->err) == RF_OK &&
           rf_chunk_index_open(index, search->file, header_address(dataset));
}

static void end_search(rf_index_search *search) {
    rf_kept_blocks_free(search->kept);
    rf_file_close(search->file, false, search->err);
}

bool rf_chunks_survey(rf_arena *arena, hid_t dataset, const char *home, rf_descriptor *descriptor,
                      rf_chunk_index *index, const rf_stored_chunk **chunks) {
    rf_index_search search = {.kept = &(rf_kept_blocks){0}, .err = &(rf_error){0}};
    rf_stored_chunk listed[MOST_LISTED];
    bool is_open = begin_search(&search, index, dataset, home, descriptor);
    int64_t count = is_open ? rf_chunk_index_list(&search, listed, MOST_LISTED) : 0;
    end_search(&search);
    descriptor->is_unlisted = count < 0;
    descriptor->chunk_count = RF_MAX(count, 0);
    *chunks = rf_arena_copy(arena, listed, (size_t)descriptor->chunk_count * sizeof *listed);
    return is_open;
}

bool rf_chunks_locate_all(hid_t dataset, const char *home, const rf_descriptor *descriptor,
                          int64_t *addresses, int64_t count) {
    rf_index_search search = {.kept = &(rf_kept_blocks){0}, .err = &(rf_error){0}};
    rf_chunk_index index;
    bool are_found = begin_search(&search, &index, dataset, home, descriptor);
    int64_t corner[RF_MAX_DIMS] = {0};
    for (int64_t number = 0; are_found && number < count; number++) {
        rf_stored_chunk chunk = {0};
        are_found = rf_chunk_index_find(&search, corner, &chunk);
        addresses[number] = chunk.address;
        int axis = index.ndim - 1;
        while ((corner[axis] += index.chunk[axis]) >= index.dim[axis] && axis) corner[axis--] = 0;
    }
    end_search(&search);
    return are_found;
}

bool rf_chunks_find(const rf_reading *reading, const int64_t *corner, rf_stored_chunk *chunk,
                    rf_error *err) {
    const rf_reader *reader = reading->reader;
    const rf_hdf5_descriptor *own = reader->parts.format_part.bytes;
    rf_index_search search = {(const rf_chunk_index *)(own + 1),
                              reading->file,
                              &reading->buffers->kept,
                              reader->serial,
                              .err = err,
                              .is_random = reading->is_listed};
    return rf_chunk_index_find(&search, corner, chunk);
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

int64_t rf_chunks_written(hid_t dataset) {
    hsize_t count = 0;
    H5Dget_num_chunks(dataset, rf_hdf5_scoped(H5Dget_space(dataset)), &count);
    return (int64_t)count;
}
