#include "io/chunked/descriptor.h"

#include "io/fs/serialize.h"

/* A packed descriptor opens with this. */
typedef struct {
    size_t unpacked_size;
    rf_format format;
} label;

/* The parts follow it in the order that rf_descriptor_pack lists them. It and the leaves are packed
 * without their zeros. */
typedef struct {
    rf_descriptor descriptor;
    size_t format_size, fill_texts_size;
} head;

static rf_blob with_end(const char *text) { return (rf_blob){text, strlen(text) + 1}; }

rf_blob rf_descriptor_pack(rf_arena *arena, const rf_descriptor_parts *parts) {
    const rf_descriptor *descriptor = parts->descriptor;
    head start = {*descriptor, parts->format_part.size, parts->fill_texts.size};
    const rf_blob pieces[] = {
        {parts->chunks, (size_t)descriptor->chunk_count * sizeof *parts->chunks},
        parts->format_part,
        {parts->fill, (size_t)descriptor->element_bytes},
        {parts->padding, descriptor->padded ? (size_t)descriptor->element_bytes : 0},
        parts->fill_texts,
        with_end(parts->file),
        with_end(parts->name),
        with_end(parts->home),
    };
    enum { PIECE_COUNT = sizeof pieces / sizeof *pieces };
    size_t size = 0, leaf_bytes = (size_t)descriptor->leaf_count * sizeof *parts->leaves;
    for (int i = 0; i < PIECE_COUNT; i++) size += pieces[i].size;
    label front;
    memset(&front, 0, sizeof front);
    front.unpacked_size = sizeof start + leaf_bytes + size;
    front.format = descriptor->format;
    rf_packet sparse = {.arena = arena};
    rf_put_bytes(&sparse, &front, sizeof front);
    rf_put_sparse(&sparse, &start, sizeof start);
    rf_put_sparse(&sparse, parts->leaves, leaf_bytes);
    char *bytes = rf_arena_alloc(arena, sparse.size + size, 1);
    char *end = mempcpy(bytes, sparse.bytes, sparse.size);
    for (int i = 0; i < PIECE_COUNT; i++)
        if (pieces[i].size) end = mempcpy(end, pieces[i].bytes, pieces[i].size);
    return (rf_blob){bytes, sparse.size + size};
}

static label label_of(rf_blob packed) {
    label front;
    memcpy(&front, packed.bytes, sizeof front);
    return front;
}

size_t rf_descriptor_unpacked_size(rf_blob packed) { return label_of(packed).unpacked_size; }

static void point_to_texts(const rf_descriptor_parts *parts, char *element) {
    for (int64_t i = 0; i < parts->descriptor->leaf_count; i++)
        for (int64_t value = 0; value < rf_leaf_string_count(&parts->leaves[i]); value++) {
            if (parts->leaves[i].is_in_heap) break;
            char *slot = rf_leaf_value_in(&parts->leaves[i], element, value);
            uintptr_t place;
            memcpy(&place, slot, sizeof place);
            const char *string = place ? (const char *)parts->fill_texts.bytes + place - 1 : NULL;
            memcpy(slot, &string, sizeof string);
        }
}

rf_descriptor_parts rf_descriptor_unpack(rf_blob packed, char *room) {
    const char *at = (const char *)packed.bytes + sizeof(label);
    head *start = (head *)room;
    rf_take_sparse(&at, start, sizeof *start);
    const rf_descriptor *descriptor = &start->descriptor;
    rf_field_layout *leaves = (rf_field_layout *)(start + 1);
    rf_take_sparse(&at, leaves, (size_t)descriptor->leaf_count * sizeof *leaves);
    rf_stored_chunk *chunks = (rf_stored_chunk *)(leaves + descriptor->leaf_count);
    memcpy(chunks, at, packed.size - (size_t)(at - (const char *)packed.bytes));
    char *format_part = (char *)(chunks + descriptor->chunk_count);
    char *fill = format_part + start->format_size, *padding = fill + descriptor->element_bytes;
    const char *texts = padding + (descriptor->padded ? descriptor->element_bytes : 0);
    rf_descriptor_parts parts = {.descriptor = descriptor,
                                 .chunks = chunks,
                                 .leaves = leaves,
                                 .fill = fill,
                                 .padding = padding,
                                 .fill_texts = {texts, start->fill_texts_size},
                                 .format_part = {format_part, start->format_size},
                                 .file = texts + start->fill_texts_size};
    parts.name = strchr(parts.file, '\0') + 1;
    parts.home = strchr(parts.name, '\0') + 1;
    point_to_texts(&parts, fill);
    if (descriptor->padded) point_to_texts(&parts, padding);
    return parts;
}

rf_descriptor rf_descriptor_head(rf_blob packed) {
    head start;
    rf_take_sparse(&(const char *){(const char *)packed.bytes + sizeof(label)}, &start,
                   sizeof start);
    return start.descriptor;
}

rf_format rf_descriptor_format(rf_blob packed) { return label_of(packed).format; }
