#include "io/chunked/fields.h"

#include "base/strided_copy.h"

#include <stdlib.h>

enum { SHORT_AXIS = 8 };

/* A leaf's values in a box, by loops from the innermost out. */
typedef struct {
    int ndim;
    rf_copy_loop axis[2 * RF_MAX_DIMS];
} strided_box;

/* Merges the axis with the one inside it where it only continues that. */
static void add_axis(strided_box *p, rf_copy_loop outer) {
    if (outer.count == 1) return;
    rf_copy_loop *inner = &p->axis[RF_MAX(p->ndim - 1, 0)];
    if (p->ndim > 0 && outer.from == inner->from * inner->count &&
        outer.to == inner->to * inner->count)
        inner->count *= outer.count;
    else
        p->axis[p->ndim++] = outer;
}

static void find_loops(strided_box *p, const rf_field_layout *leaf, const rf_box *box,
                       int64_t target_bytes) {
    p->ndim = 0;
    for (int i = 0; i < leaf->array_count; i++) {
        add_axis(p, (rf_copy_loop){leaf->arrays[i].count, leaf->arrays[i].stride, target_bytes});
        target_bytes *= leaf->arrays[i].count;
    }
    for (int i = box->ndim - 1; i >= 0; i--)
        add_axis(p, (rf_copy_loop){box->axis[i].count, box->axis[i].from_bytes,
                                   box->axis[i].to_elements * target_bytes});
    if (p->ndim == 0) p->axis[p->ndim++] = (rf_copy_loop){.count = 1};
}

/* Goes through the lines along a strided box's innermost axis. Start as {0}, at the first. */
typedef struct {
    int64_t from, to, index[2 * RF_MAX_DIMS];
} cursor;

static bool next_line(const strided_box *p, cursor *at) {
    for (int i = 1; i < p->ndim; i++) {
        at->from += p->axis[i].from;
        at->to += p->axis[i].to;
        if (++at->index[i] < p->axis[i].count) return true;
        at->index[i] = 0;
        at->from -= p->axis[i].from * p->axis[i].count;
        at->to -= p->axis[i].to * p->axis[i].count;
    }
    return false;
}

int64_t rf_leaf_target_bytes(const rf_field_layout *leaf, const rf_leaf_target *target) {
    if (target->form == RF_AS_LENGTHS) return sizeof(int64_t);
    return leaf->kind == RF_PART_NUMBER ? leaf->bytes : target->string_bytes;
}

bool rf_leaf_is_element(const rf_field_layout *leaf, const rf_leaf_target *target,
                        int64_t element_bytes) {
    return !rf_leaf_varies(leaf, target) && leaf->values * leaf->bytes == element_bytes &&
           rf_leaf_target_bytes(leaf, target) == leaf->bytes;
}

bool rf_leaf_copy(const rf_field_layout *leaf, const rf_leaf_target *target, const rf_box *box) {
    int64_t width = rf_leaf_target_bytes(leaf, target);
    if (width < leaf->bytes) return false;
    if (width == 0 || leaf->values == 0) return true;
    strided_box p;
    find_loops(&p, leaf, box, width);
    rf_copy_strided((char *)target->rows + box->to * leaf->values * width, box->from + leaf->offset,
                    p.axis, p.ndim, leaf->bytes);
    return true;
}

void rf_leaf_visit(const rf_field_layout *leaf, const rf_box *box,
                   bool (*visit)(void *context, const rf_value_line *line), void *context) {
    if (leaf->values == 0) return;
    strided_box p;
    find_loops(&p, leaf, box, 1);
    if (p.ndim > 1 && p.axis[0].count < SHORT_AXIS && p.axis[1].count > p.axis[0].count) {
        rf_copy_loop longer = p.axis[1];
        p.axis[1] = p.axis[0];
        p.axis[0] = longer;
    }
    cursor at = {0};
    while (visit(context, &(rf_value_line){box->from + leaf->offset + at.from,
                                           box->to * leaf->values + at.to, p.axis[0].count,
                                           p.axis[0].from, p.axis[0].to}))
        if (!next_line(&p, &at)) return;
}

#define SWAP_BYTES(bits, elements, count)                                                          \
    for (int64_t i = 0; i < (count); i++) {                                                        \
        uint##bits##_t word;                                                                       \
        memcpy(&word, (elements) + i * (bits / 8), sizeof word);                                   \
        word = __builtin_bswap##bits(word);                                                        \
        memcpy((elements) + i * (bits / 8), &word, sizeof word);                                   \
    }

void rf_encoding_finish(rf_encoding encoding, void *elements, int64_t count) {
    uint8_t *bytes = elements;
    if (encoding.dtype == RF_BOOL) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++) bytes[i] = bytes[i] != 0;
    }
    switch (encoding.swapped ? rf_dtype_size(encoding.dtype) : 1) {
    case 2: SWAP_BYTES(16, bytes, count) break;
    case 4: SWAP_BYTES(32, bytes, count) break;
    case 8: SWAP_BYTES(64, bytes, count) break;
    default: break;
    }
}

/* As in h5py, only a string that is padded with zeros may have one inside it. */
int64_t rf_fixed_string_length(const rf_field_layout *leaf, const char *string) {
    size_t length = (size_t)leaf->bytes;
    if (leaf->padding == RF_ENDS_AT_ZERO) length = strnlen(string, length);
    while (leaf->padding == RF_PADDED_WITH_SPACES && length > 0 && string[length - 1] == ' ')
        length--;
    while (length > 0 && !string[length - 1]) length--;
    return (int64_t)length;
}

static void finish_values(const rf_field_layout *leaf, char *values, int64_t count, int64_t width) {
    if (leaf->kind == RF_PART_NUMBER) {
        rf_encoding_finish(leaf->encoding, values, count);
        return;
    }
    for (char *string = values; count--; string += width) {
        int64_t length = rf_fixed_string_length(leaf, string);
        memset(string + length, 0, (size_t)(width - length));
    }
}

static bool needs_finishing(const rf_field_layout *leaf, const rf_leaf_target *target) {
    if (leaf->kind == RF_PART_NUMBER)
        return leaf->encoding.swapped || leaf->encoding.dtype == RF_BOOL;
    return leaf->kind == RF_PART_FIXED_STRING && !rf_leaf_varies(leaf, target) &&
           (leaf->padding != RF_PADDED_WITH_ZEROS || target->string_bytes != leaf->bytes);
}

void rf_leaf_finish(const rf_field_layout *leaf, const rf_leaf_target *target, const rf_box *box) {
    if (!needs_finishing(leaf, target)) return;
    int64_t width = rf_leaf_target_bytes(leaf, target), each = leaf->values * width, run = 1;
    char *first = (char *)target->rows + box->to * each;
    strided_box p = {.ndim = 1}; /* the first axis stands for the runs */
    for (int i = 0; i < box->ndim; i++) {
        int64_t count = box->axis[i].count, to = box->axis[i].to_elements;
        if (count == 1) continue;
        if (to < 0) first += (count - 1) * to * each;
        int k = p.ndim++;
        for (; k > 1 && p.axis[k - 1].to > llabs(to); k--) p.axis[k] = p.axis[k - 1];
        p.axis[k] = (rf_copy_loop){count, 0, llabs(to)};
    }
    for (int k = 1; k < p.ndim && p.axis[k].to == run; k++) {
        run *= p.axis[k].count;
        p.axis[k].count = 1;
    }
    cursor at = {0};
    do finish_values(leaf, first + at.to * each, run * leaf->values, width);
    while (next_line(&p, &at));
}

int64_t rf_leaf_string_count(const rf_field_layout *leaf) {
    return leaf->kind == RF_PART_VARIABLE_STRING ? leaf->values : 0;
}

char *rf_leaf_value_in(const rf_field_layout *leaf, char *element, int64_t value) {
    char *slot = element + leaf->offset;
    for (int i = 0; i < leaf->array_count; value /= leaf->arrays[i++].count)
        slot += value % leaf->arrays[i].count * leaf->arrays[i].stride;
    return slot;
}
