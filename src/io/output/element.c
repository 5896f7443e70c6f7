#include "io/output/element.h"

#include "base/text.h"

typedef struct {
    char *to;
    const char *from;
    int64_t to_stride, from_stride, count;
} strided;

RF_INLINE void copy_values(strided s, size_t size, bool swapped) {
    for (int64_t i = 0; i < s.count; i++, s.to += s.to_stride, s.from += s.from_stride) {
        if (swapped)
            for (size_t byte = 0; byte < size; byte++) s.to[byte] = s.from[size - 1 - byte];
        else
            memcpy(s.to, s.from, size);
    }
}

/* With a constant size, each copy is one instruction. */
RF_INLINE void copy_by_size(strided s, int64_t size, bool swapped) {
    switch (size) {
    case 1: copy_values(s, 1, swapped); break;
    case 2: copy_values(s, 2, swapped); break;
    case 4: copy_values(s, 4, swapped); break;
    case 8: copy_values(s, 8, swapped); break;
    default: copy_values(s, (size_t)size, swapped);
    }
}

static void pad_with_spaces(strided s, int64_t room) {
    for (int64_t i = 0; i < s.count; i++, s.to += s.to_stride)
        for (int64_t end = room; end > 0 && !s.to[end - 1]; end--) s.to[end - 1] = ' ';
}

/* As in Python, a byte that is no part of a character becomes a surrogate. */
static void widen_text(strided s, int64_t width, int64_t room) {
    enum { ESCAPES = 0xDC00 };
    for (int64_t i = 0; i < s.count; i++, s.to += s.to_stride, s.from += s.from_stride)
        for (int64_t at = 0, made = 0; at < width && made < room; made += sizeof(uint32_t)) {
            char next[5] = {0};
            uint32_t code;
            memcpy(next, s.from + at, (size_t)RF_MIN(width - at, 4));
            int length = rf_utf8_decode(next, &code);
            if (!length) code = ESCAPES + (uint8_t)*next;
            memcpy(s.to + made, &code, sizeof code);
            at += RF_MAX(length, 1);
        }
}

static int64_t text_at(const rf_element_leaf *leaf, int64_t index) {
    return leaf->texts_at + index * (leaf->width + 1);
}

void rf_element_pack(const rf_element *element, int leaf, const void *values, int64_t count,
                     void *elements) {
    const rf_element_leaf *l = &element->leaves[leaf];
    for (int64_t i = 0; i < l->count; i++) {
        strided s = {(char *)elements + (l->texts_at ? text_at(l, i) : l->offsets[i]),
                     (const char *)values + i * l->width, element->bytes, l->count * l->width,
                     count};
        if (l->is_utf32)
            widen_text(s, l->width, l->room);
        else if (l->swapped)
            copy_by_size(s, l->width, true);
        else
            copy_by_size(s, l->texts_at ? l->width : RF_MIN(l->width, l->room), false);
        if (l->spaced) pad_with_spaces(s, l->room);
    }
}

void rf_element_point(const rf_element *element, const char *elements, int64_t count, size_t size,
                      char *out) {
    for (int64_t at = 0; at < count; at++, elements += element->bytes, out += size) {
        memcpy(out, elements, size);
        for (int leaf = 0; leaf < element->leaf_count; leaf++) {
            const rf_element_leaf *l = &element->leaves[leaf];
            for (int64_t i = 0; l->texts_at && i < l->count; i++) {
                const char *text = elements + text_at(l, i);
                memcpy(out + l->offsets[i], &text, sizeof text);
            }
        }
    }
}
