/* Copies strings and sequences by their own lengths: padded, as those lengths, or end to end. */
#include "base/text.h"
#include "io/chunked/format.h"

typedef struct {
    const rf_reading *reading;
    const rf_field_layout *leaf;
    const rf_leaf_target *target;
    rf_error *err;
} copying;

/* Puts the bytes from `first` to `end` of a UTF-32 string's UTF-8 in `to`, and returns how many
 * there are in all. What is no character becomes U+FFFD. */
static int64_t transcode(const rf_field_layout *leaf, const char *string, int64_t first,
                         int64_t end, char *to) {
    int64_t length = 0, kept = 0;
    for (int64_t at = 0; at < leaf->bytes; at += (int64_t)sizeof(uint32_t)) {
        uint32_t code;
        memcpy(&code, string + at, sizeof code);
        if (leaf->encoding.swapped) code = __builtin_bswap32(code);
        char bytes[4];
        for (int i = 0, count = rf_utf8_encode(code, bytes); i < count; i++, length++)
            if (length >= first && length < end) to[length - first] = bytes[i];
        if (code) kept = length;
    }
    return kept;
}

/* One in the heap has no `values`. */
RF_INLINE rf_sequence sequence_at(const copying *c, const char *element) {
    rf_sequence found = {0};
    if (c->leaf->is_in_heap) {
        uint32_t length;
        memcpy(&length, element, sizeof length);
        found.length = length;
    } else if (c->leaf->kind == RF_PART_SEQUENCE) {
        memcpy(&found, element, sizeof found);
    } else if (c->leaf->kind == RF_PART_FIXED_STRING) {
        found = (rf_sequence){(size_t)rf_fixed_string_length(c->leaf, element), element};
    } else if (c->leaf->kind == RF_PART_UTF32_STRING) {
        found.length = (size_t)transcode(c->leaf, element, 0, 0, NULL);
    } else {
        memcpy(&found.values, element, sizeof found.values);
        found.length = found.values ? strlen(found.values) : 0;
    }
    return found;
}

static bool fetch(const copying *c, const char *element, rf_sequence from, int64_t first,
                  int64_t bytes, char *to) {
    if (bytes <= 0) return true;
    if (c->leaf->is_in_heap)
        return !c->reading->reader->format->read_heap(c->reading, element, first, bytes, to,
                                                      c->err);
    if (c->leaf->kind == RF_PART_UTF32_STRING)
        transcode(c->leaf, element, first, first + bytes, to);
    else
        memcpy(to, (const char *)from.values + first, (size_t)bytes);
    return true;
}

static bool copy_padded(void *context, const rf_value_line *line) {
    const copying *c = context;
    int64_t width = c->target->string_bytes;
    for (int64_t i = 0; i < line->count; i++) {
        const char *element = line->from + i * line->from_step;
        char *to = (char *)c->target->rows + (line->to + i * line->to_step) * width;
        rf_sequence string = sequence_at(c, element);
        int64_t length = (int64_t)string.length;
        if (length > width)
            return !rf_fail(c->err, RF_ERR_IO, "a string has grown since the file was examined");
        if (!fetch(c, element, string, 0, length, to)) return false;
        memset(to + length, 0, (size_t)(width - length));
    }
    return true;
}

static bool copy_lengths(void *context, const rf_value_line *line) {
    const copying *c = context;
    int64_t *lengths = (int64_t *)c->target->rows + line->to;
    for (int64_t i = 0; i < line->count; i++)
        lengths[i * line->to_step] =
            (int64_t)sequence_at(c, line->from + i * line->from_step).length;
    return true;
}

static bool copy_values(void *context, const rf_value_line *line) {
    const copying *c = context;
    const rf_leaf_target *target = c->target;
    bool are_numbers = c->leaf->kind == RF_PART_SEQUENCE;
    rf_encoding encoding = are_numbers ? c->leaf->encoding : (rf_encoding){.dtype = RF_U8};
    int64_t size = rf_dtype_size(encoding.dtype);
    for (int64_t i = 0; i < line->count; i++) {
        const char *element = line->from + i * line->from_step;
        const int64_t *bounds = target->offsets + line->to + i * line->to_step;
        rf_sequence sequence = sequence_at(c, element);
        if ((int64_t)sequence.length != bounds[1] - bounds[0])
            return !rf_fail(c->err, RF_ERR_IO, "a length has changed since the file was examined");
        int64_t first = RF_MAX(bounds[0], target->first);
        int64_t count = RF_MIN(bounds[1], target->end) - first;
        if (count <= 0) continue;
        char *to = (char *)target->rows + (first - target->first) * size;
        if (!fetch(c, element, sequence, (first - bounds[0]) * size, count * size, to))
            return false;
        if (encoding.swapped || encoding.dtype == RF_BOOL) rf_encoding_finish(encoding, to, count);
    }
    return true;
}

rf_status rf_reading_copy(const rf_reading *reading, const rf_leaf_target *target,
                          const rf_box *box, rf_error *err) {
    static bool (*const copiers[])(void *, const rf_value_line *) = {[RF_AS_ELEMENTS] = copy_padded,
                                                                     [RF_AS_LENGTHS] = copy_lengths,
                                                                     [RF_AS_VALUES] = copy_values};
    const rf_field_layout *leaf = &reading->reader->parts.leaves[target->leaf];
    if (rf_leaf_varies(leaf, target))
        rf_leaf_visit(leaf, box, copiers[target->form], &(copying){reading, leaf, target, err});
    else if (!rf_leaf_copy(leaf, target, box))
        rf_fail(err, RF_ERR_IO, "a string has grown since the file was examined");
    return err->status;
}
