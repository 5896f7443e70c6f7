/* Turns a chunk of packed elements into the bytes that are stored. */
#include "base/strided_copy.h"
#include "base/text.h"
#include "io/zarr/write/array.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

enum { LENGTH_BYTES = sizeof(uint32_t) };

static bool is_transposed(const rf_zarr_layout *layout) {
    for (int axis = 0; axis < layout->ndim; axis++)
        if (layout->order[axis] != axis) return true;
    return false;
}

void rf_zarr_reorder(const rf_zarr_layout *layout, int64_t size, const char *from, char *to) {
    rf_copy_loop loops[RF_MAX_DIMS] = {0};
    int64_t from_stride = size, to_stride = size;
    for (int axis = layout->ndim - 1; axis >= 0; axis--) {
        loops[axis].count = layout->chunk[axis];
        loops[axis].from = from_stride;
        loops[layout->order[axis]].to = to_stride;
        from_stride *= layout->chunk[axis];
        to_stride *= layout->chunk[layout->order[axis]];
    }
    rf_copy_strided(to, from, loops, layout->ndim, size);
}

static char *put_length(char *to, int64_t length) {
    uint32_t stored = htole32((uint32_t)length);
    return mempcpy(to, &stored, sizeof stored);
}

char *rf_zarr_start_strings(const rf_output_form *form, char *to) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    return layout->has_varying_strings ? put_length(to, rf_zarr_chunk_elements(layout)) : to;
}

static bool is_zero(const char *bytes, int64_t size) {
    return size <= 0 || (!*bytes && !memcmp(bytes, bytes + 1, (size_t)size - 1));
}

/* Completes a stored value. `excess` is what did not fit in it. */
static bool finish_value(const rf_output_form *form, const rf_field_layout *leaf, char *value,
                         const char *excess, int64_t excess_bytes, rf_error *err) {
    if (leaf->encoding.swapped)
        rf_encoding_finish(leaf->encoding, value,
                           leaf->bytes / rf_dtype_size(leaf->encoding.dtype));
    if (is_zero(excess, excess_bytes)) return true;
    rf_fail(err, RF_ERR_DATA,
            "cannot append a string of more than %" PRId64 " characters to %s, whose strings have "
            "that fixed length",
            leaf->bytes / (int64_t)sizeof(uint32_t), form->name);
    return false;
}

/* It is given room for one more character, to see whether it needs that. */
static char *put_utf32(const rf_output_form *form, char *to, const char *bytes, int64_t length,
                       rf_error *err) {
    const rf_field_layout *stored = rf_zarr_array_of(form)->stored;
    rf_element_leaf leaf = {1, &(int64_t){0}, length, stored->bytes + LENGTH_BYTES,
                            .is_utf32 = true};
    memset(to, 0, (size_t)leaf.room);
    rf_element_pack(&(rf_element){.leaves = &leaf}, 0, bytes, 1, to);
    char *end = to + stored->bytes;
    return finish_value(form, stored, to, end, LENGTH_BYTES, err) ? end : NULL;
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
    const rf_zarr_array *array = rf_zarr_array_of(form);
    if (array->stored) return put_utf32(form, to, bytes, length, err);
    if (array->holds_bytes || is_utf8(bytes, length))
        return mempcpy(put_length(to, length), bytes, (size_t)length);
    rf_fail(err, RF_ERR_DATA,
            "a string of %s is not UTF-8, as texts in a Zarr store must be; to store bytes, give "
            "them a length, as with astype(\"S20\")",
            form->name);
    return NULL;
}

int64_t rf_zarr_bound(const rf_output_form *form) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    int64_t added = rf_zarr_is_text(form->element.type) ? LENGTH_BYTES : 0;
    int64_t each = RF_MAX(form->element.bytes, rf_zarr_array_of(form)->stored_bytes);
    return rf_filters_full_bound(&layout->filters,
                                 added + rf_zarr_chunk_elements(layout) * (added + each));
}

/* Like the next, returns the end of what it has made, or NULL. */
static char *put_padded(const rf_output_form *form, const char *from, int64_t count, char *to,
                        rf_error *err) {
    to = rf_zarr_start_strings(form, to);
    for (int64_t i = 0; to && i < count; i++, from += form->element.bytes) {
        int64_t length = form->element.bytes;
        while (length && !from[length - 1]) length--;
        to = rf_zarr_put_string(form, to, from, length, err);
    }
    return to;
}

static char *put_elements(const rf_output_form *form, const char *from, int64_t count, char *to,
                          rf_error *err) {
    const rf_zarr_array *array = rf_zarr_array_of(form);
    if (!array->stored) return mempcpy(to, from, (size_t)(count * form->element.bytes));
    memset(to, 0, (size_t)(count * array->stored_bytes));
    for (; count--; from += form->element.bytes, to += array->stored_bytes)
        for (int i = 0; i < form->element.leaf_count; i++) {
            const rf_element_leaf *packed = &form->element.leaves[i];
            int64_t size = RF_MIN(packed->room, array->stored[i].bytes);
            for (int64_t k = 0; k < packed->count; k++) {
                const char *value = from + packed->offsets[k];
                char *place =
                    memcpy(rf_leaf_value_in(&array->stored[i], to, k), value, (size_t)size);
                if (!finish_value(form, &array->stored[i], place, value + size, packed->room - size,
                                  err))
                    return NULL;
            }
        }
    return to;
}

/* numcodecs' delta, for integers. */
static void take_differences(rf_dtype dtype, char *elements, int64_t count) {
    int size = rf_dtype_size(dtype);
    for (int64_t i = count - 1; i > 0; i--) {
        uint64_t difference =
            rf_scalar_at(dtype, elements, i).bits - rf_scalar_at(dtype, elements, i - 1).bits;
        memcpy(elements + i * size, &difference, (size_t)size);
    }
}

rf_status rf_zarr_encode(const rf_output_form *form, rf_codec *codec, char *chunk, int64_t *bytes,
                         rf_error *err) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    int64_t count = rf_zarr_chunk_elements(layout);
    *bytes = count * form->element.bytes;
    bool is_text = rf_zarr_is_text(form->element.type);
    if (is_text || rf_zarr_array_of(form)->stored || is_transposed(layout)) {
        char *ordered = malloc((size_t)*bytes);
        if (!ordered) return rf_fail_memory(err);
        rf_zarr_reorder(layout, form->element.bytes, chunk, ordered);
        const char *end = (is_text ? put_padded : put_elements)(form, ordered, count, chunk, err);
        free(ordered);
        if (!end) return err->status;
        *bytes = end - chunk;
    }
    if (layout->conversion_count) take_differences(layout->conversions->plain, chunk, count);
    return rf_codec_encode_fully(codec, &layout->filters, chunk, bytes, err);
}
