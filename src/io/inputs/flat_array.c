#include "io/inputs/flat_array.h"

#include "io/chunked/format.h"

#include <errno.h>

static void release(rf_reader *reader) { (void)reader; }

const rf_chunk_format rf_flat_chunk_format = {.release = release};

static void describe(const rf_flat_array *array, rf_cached_metadata *object, rf_arena *scratch) {
    const char *path = object->input->path;
    rf_descriptor descriptor = {.format = array->format,
                                .method = RF_BY_ADDRESS,
                                .ndim = RF_MAX(array->ndim, 1),
                                .element_bytes = array->element.bytes,
                                .home_bytes = array->file_bytes,
                                .home_inode = array->inode,
                                .chunk_count = 1,
                                .leaf_count = array->element.type->leaf_count};
    rf_stored_chunk whole = {.address = array->address, .bytes = array->element.bytes};
    for (int axis = 0; axis < descriptor.ndim; axis++) {
        descriptor.dim[axis] = descriptor.shape[axis] = array->ndim ? array->dim[axis] : 1;
        descriptor.chunk[axis] = RF_MAX(descriptor.dim[axis], 1);
        descriptor.stride[axis] = array->stride[axis];
        whole.bytes *= descriptor.dim[axis];
    }
    rf_descriptor_parts parts = {.descriptor = &descriptor,
                                 .chunks = &whole,
                                 .leaves = array->element.leaves,
                                 .fill = RF_NEW(scratch, char, array->element.bytes),
                                 .file = path,
                                 .name = object->name,
                                 .home = path};
    rf_cached_metadata_keep_descriptor(object, rf_descriptor_pack(scratch, &parts), (rf_paths){0});
}

void rf_flat_array_examine(const rf_flat_array *array, rf_cached_metadata *object,
                           rf_arena *scratch) {
    rf_entry entry = {.kind = RF_ENTRY_DATASET,
                      .format = array->format,
                      .identity = rf_object_identity(object->input, object->name),
                      .obstacle = array->obstacle ? array->obstacle : array->element.type->obstacle,
                      .ndim = array->ndim};
    memcpy(entry.dim, array->dim, sizeof entry.dim);
    if (!entry.obstacle) entry.type = array->element.type;
    rf_cached_metadata_keep_entry(object, scratch, entry, "", false);
    if (object->entry.type) describe(array, object, scratch);
}

rf_blob rf_flat_file_start(rf_arena *arena, const char *path, int64_t most, rf_flat_array *array) {
    struct stat status;
    if (stat(path, &status) != 0)
        RF_RAISE_IO_AS(arena, rf_cause_of_errno(errno), "cannot open %s: %s", path,
                       strerror(errno));
    array->file_bytes = status.st_size;
    array->inode = status.st_ino;
    int64_t size = RF_MIN(most, status.st_size);
    char *bytes = RF_NEW(arena, char, size + 1);
    rf_error err = {0};
    rf_file *file;
    if (rf_file_open(path, path, false, &file, &err) == RF_OK)
        rf_file_read(file, 0, bytes, size, &err);
    if (rf_file_close(file, false, &err) != RF_OK) rf_reraise(arena, &err, (rf_pos){0});
    return (rf_blob){bytes, (size_t)size};
}
