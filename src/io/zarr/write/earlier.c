#include "io/zarr/write/earlier.h"

#include "io/fs/coherence.h"
#include "io/zarr/chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char text[PATH_MAX + sizeof(rf_zarr_key)];
} file_path;

static file_path path_of(const rf_output_form *form, const int64_t *corner) {
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", rf_zarr_array_of(form)->folder,
             rf_zarr_key_of(rf_zarr_layout_of(form), corner).text);
    return path;
}

int rf_zarr_read_bytes(int file, int64_t offset, void *bytes, int64_t size) {
    for (int64_t done = 0; done < size;) {
        ssize_t got = pread(file, (char *)bytes + done, (size_t)(size - done), offset + done);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return got ? errno : EIO;
        done += got;
    }
    return 0;
}

/* A broken link must not pass for a file that was never written. */
int rf_zarr_earlier_open(const rf_output_form *form, const int64_t *corner,
                         rf_zarr_earlier_file *earlier) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    file_path path = path_of(form, corner);
    struct stat status;
    rf_refresh_name(path.text);
    if (lstat(path.text, &status) != 0) return errno == ENOENT ? 0 : errno;
    earlier->file = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (earlier->file < 0 || fstat(earlier->file, &status) != 0) return errno;
    earlier->bytes = status.st_size;
    if (!layout->is_sharded) return 0;
    int64_t size = rf_zarr_index_bytes(layout);
    if (earlier->bytes < size) return EBADMSG;
    if (!(earlier->index = malloc((size_t)size))) return ENOMEM;
    int cause = rf_zarr_read_bytes(earlier->file, rf_zarr_index_address(layout, earlier->bytes),
                                   earlier->index, size);
    return !cause && rf_zarr_index_decode(layout, earlier->index, earlier->bytes) ? EBADMSG : cause;
}

void rf_zarr_earlier_close(rf_zarr_earlier_file *earlier) {
    if (earlier->file >= 0) close(earlier->file);
    free(earlier->index);
}

rf_status rf_zarr_earlier_fail(const rf_output_form *form, const int64_t *corner, int cause,
                               rf_error *err) {
    return rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(cause)),
                   "cannot add rows to %s: %s", path_of(form, corner).text,
                   cause == EBADMSG ? "its index is damaged" : strerror(cause));
}

/* *stored is NULL if the chunk was never written. Returns errno, or 0. */
static int read_chunk(const rf_output_form *form, const int64_t *corner, char **stored,
                      size_t *size) {
    rf_zarr_earlier_file earlier = {.file = -1};
    int cause = rf_zarr_earlier_open(form, corner, &earlier);
    rf_zarr_extent chunk = {earlier.file < 0 ? RF_ZARR_ABSENT : 0, (uint64_t)earlier.bytes};
    if (!cause && earlier.index)
        chunk = earlier.index[rf_zarr_place_in_shard(rf_zarr_layout_of(form), corner)];
    if (!cause && chunk.offset != RF_ZARR_ABSENT) {
        *stored = malloc((*size = chunk.bytes) + 1);
        cause = *stored ? rf_zarr_read_bytes(earlier.file, (int64_t)chunk.offset, *stored,
                                             (int64_t)chunk.bytes)
                        : ENOMEM;
    }
    rf_zarr_earlier_close(&earlier);
    return cause;
}

rf_status rf_zarr_earlier_read_texts(const rf_output_form *form, const int64_t *corner,
                                     rf_codec *codec, rf_zarr_earlier_texts *texts, rf_error *err) {
    const rf_zarr_array *array = rf_zarr_array_of(form);
    int64_t count = rf_zarr_chunk_elements(&array->layout);
    size_t each = array->stored ? (size_t)array->stored_bytes : sizeof(rf_zarr_string), size = 0;
    char *stored = NULL;
    rf_error fault = {0};
    if (!(texts->elements = malloc((size_t)count * each))) return rf_fail_memory(err);
    int cause = read_chunk(form, corner, &stored, &size);
    if (cause) rf_zarr_earlier_fail(form, corner, cause, err);
    for (int64_t i = 0; !stored && i < count; i++)
        memcpy(texts->elements + (size_t)i * each, array->text_fill, each);
    if (!cause && stored &&
        rf_zarr_decode((rf_zarr_decoder){codec, .element_bytes = (int64_t)each}, &array->layout,
                       (rf_blob){stored, size}, texts->elements, &texts->attachment, &fault))
        rf_fail(err, fault.status == RF_ERR_DATA ? RF_ERR_IO : fault.status,
                "cannot add rows to %s: %s%s", path_of(form, corner).text,
                fault.status == RF_ERR_DATA ? "its last chunk " : "", fault.text);
    free(stored);
    return err->status;
}
