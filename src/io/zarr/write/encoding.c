/* Turns a chunk of packed elements into the bytes that are stored. */
#include "base/text.h"
#include "io/zarr/write/array.h"

#include <endian.h>
#include <stdlib.h>

enum { LENGTH_BYTES = sizeof(uint32_t) };

/* Part of a chunk, with its axes in the order of the destination. */
typedef struct {
    int ndim;
    int64_t size, extent[RF_MAX_DIMS], from_stride[RF_MAX_DIMS], to_stride[RF_MAX_DIMS];
} box;

RF_INLINE void gather(char *to, const char *from, int64_t count, int64_t stride, size_t size) {
    for (int64_t i = 0; i < count; i++) memcpy(to + (size_t)i * size, from + i * stride, size);
}

static void copy_box(const box *b, int axis, const char *from, char *to) {
    int64_t count = b->extent[axis], stride = b->from_stride[axis];
    if (axis < b->ndim - 1) {
        for (int64_t i = 0; i < count; i++)
            copy_box(b, axis + 1, from + i * stride, to + i * b->to_stride[axis]);
        return;
    }
    switch (b->size) {
    case 1: gather(to, from, count, stride, 1); break;
    case 2: gather(to, from, count, stride, 2); break;
    case 4: gather(to, from, count, stride, 4); break;
    case 8: gather(to, from, count, stride, 8); break;
    default: gather(to, from, count, stride, (size_t)b->size);
    }
}

/* Halves the box until both sides of it stay in the cache. */
static void copy_in_blocks(box *b, const char *from, char *to) {
    enum { BLOCK_ELEMENTS = 1024 };
    int longest = 0;
    int64_t count = 1;
    for (int axis = 0; axis < b->ndim; axis++) {
        count *= b->extent[axis];
        if (b->extent[axis] > b->extent[longest]) longest = axis;
    }
    if (count <= BLOCK_ELEMENTS) {
        copy_box(b, 0, from, to);
        return;
    }
    int64_t whole = b->extent[longest], half = b->extent[longest] = whole / 2;
    copy_in_blocks(b, from, to);
    b->extent[longest] = whole - half;
    copy_in_blocks(b, from + half * b->from_stride[longest], to + half * b->to_stride[longest]);
    b->extent[longest] = whole;
}

static bool is_transposed(const rf_zarr_layout *layout) {
    for (int axis = 0; axis < layout->ndim; axis++)
        if (layout->order[axis] != axis) return true;
    return false;
}

void rf_zarr_reorder(const rf_zarr_layout *layout, int64_t size, const char *from, char *to) {
    if (!is_transposed(layout)) {
        memcpy(to, from, (size_t)(rf_zarr_chunk_elements(layout) * size));
        return;
    }
    box b = {.ndim = layout->ndim, .size = size};
    int64_t strides[RF_MAX_DIMS], stride = size;
    for (int axis = b.ndim - 1; axis >= 0; stride *= layout->chunk[axis--]) strides[axis] = stride;
    stride = size;
    for (int i = b.ndim - 1; i >= 0; stride *= b.extent[i--]) {
        b.extent[i] = layout->chunk[layout->order[i]];
        b.from_stride[i] = strides[layout->order[i]];
        b.to_stride[i] = stride;
    }
    copy_in_blocks(&b, from, to);
}

char *rf_zarr_put_length(char *to, int64_t length) {
    uint32_t stored = htole32((uint32_t)length);
    return mempcpy(to, &stored, sizeof stored);
}

static bool is_utf8(const char *bytes, int64_t length) {
    for (int64_t at = 0, step; at < length; at += step) {
        step = 1;
        if (!(bytes[at] & 0x80)) continue;
        char next[5] = {0};
        memcpy(next, bytes + at, (size_t)RF_MIN(length - at, 4));
        step = rf_utf8_decode(next, &(uint32_t){0});
        if (!step) return false;
    }
    return true;
}

/* One such string would make its whole chunk unreadable for zarr-python. */
char *rf_zarr_put_string(const rf_output_form *form, char *to, const char *bytes, int64_t length,
                         rf_error *err) {
    if (is_utf8(bytes, length))
        return mempcpy(rf_zarr_put_length(to, length), bytes, (size_t)length);
    rf_fail(err, RF_ERR_DATA,
            "a string of %s is not UTF-8, as texts in a Zarr store must be; to store bytes, give "
            "them a length, as with astype(\"S20\")",
            form->name);
    return NULL;
}

int64_t rf_zarr_bound(const rf_output_form *form) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    int64_t added = layout->has_varying_strings ? LENGTH_BYTES : 0;
    return rf_filters_full_bound(&layout->filters, added + rf_zarr_chunk_elements(layout) *
                                                               (added + form->element.bytes));
}

/* Returns the end of what it has made, or NULL. */
static char *put_padded(const rf_output_form *form, const char *from, int64_t count, char *to,
                        rf_error *err) {
    to = rf_zarr_put_length(to, count);
    for (int64_t i = 0; to && i < count; i++, from += form->element.bytes) {
        int64_t length = form->element.bytes;
        while (length && !from[length - 1]) length--;
        to = rf_zarr_put_string(form, to, from, length, err);
    }
    return to;
}

rf_status rf_zarr_encode(const rf_output_form *form, rf_codec *codec, char *chunk, int64_t *bytes,
                         rf_error *err) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    int64_t count = rf_zarr_chunk_elements(layout);
    *bytes = count * form->element.bytes;
    if (layout->has_varying_strings || is_transposed(layout)) {
        char *ordered = malloc((size_t)*bytes);
        if (!ordered) return rf_fail_memory(err);
        rf_zarr_reorder(layout, form->element.bytes, chunk, ordered);
        const char *end = layout->has_varying_strings ? put_padded(form, ordered, count, chunk, err)
                                                      : mempcpy(chunk, ordered, (size_t)*bytes);
        free(ordered);
        if (!end) return err->status;
        *bytes = end - chunk;
    }
    return rf_codec_encode_fully(codec, &layout->filters, chunk, bytes, err);
}
