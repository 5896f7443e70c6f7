#include "io/chunked/fields.h"

enum { SHORT_AXIS = 8 };

typedef struct {
    int64_t count, from, to; /* strides, in bytes */
} stride;

/* A leaf's values in a box: runs of `unit` bytes along axes, the innermost first. */
typedef struct {
    int64_t unit;
    int ndim;
    stride axis[2 * RF_MAX_DIMS];
} strided_box;

/* Merges the axis with the run or with the axis inside it where it only continues them. */
static void add_axis(strided_box *p, stride outer, bool runs_may_grow) {
    if (outer.count == 1) return;
    if (p->ndim == 0 && runs_may_grow && outer.from == p->unit && outer.to == p->unit) {
        p->unit *= outer.count;
        return;
    }
    stride *inner = &p->axis[RF_MAX(p->ndim - 1, 0)];
    if (p->ndim > 0 && outer.from == inner->from * inner->count &&
        outer.to == inner->to * inner->count)
        inner->count *= outer.count;
    else
        p->axis[p->ndim++] = outer;
}

static strided_box strided_box_of(const rf_field_layout *leaf, const rf_box *box,
                                  int64_t target_bytes, bool runs_may_grow) {
    strided_box p = {.unit = leaf->bytes};
    for (int i = 0; i < leaf->array_count; i++) {
        add_axis(&p, (stride){leaf->arrays[i].count, leaf->arrays[i].stride, target_bytes},
                 runs_may_grow);
        target_bytes *= leaf->arrays[i].count;
    }
    for (int i = box->ndim - 1; i >= 0; i--)
        add_axis(&p,
                 (stride){box->axis[i].count, box->axis[i].from_bytes,
                          box->axis[i].to_elements * target_bytes},
                 runs_may_grow);
    if (p.ndim == 0) p.axis[p.ndim++] = (stride){.count = 1};
    if (p.ndim > 1 && p.axis[0].count < SHORT_AXIS && p.axis[1].count > p.axis[0].count) {
        stride longer = p.axis[1];
        p.axis[1] = p.axis[0];
        p.axis[0] = longer;
    }
    return p;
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

RF_INLINE void copy_runs(char *to, const char *from, stride line, size_t unit) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < line.count; i++) memcpy(to + i * line.to, from + i * line.from, unit);
}

static void copy_line(char *to, const char *from, stride line, int64_t unit) {
    switch (unit) { /* a copy of known size is an instruction or two, not a call */
    case 1: copy_runs(to, from, line, 1); break;
    case 2: copy_runs(to, from, line, 2); break;
    case 4: copy_runs(to, from, line, 4); break;
    case 8: copy_runs(to, from, line, 8); break;
    case 12: copy_runs(to, from, line, 12); break;
    case 16: copy_runs(to, from, line, 16); break;
    case 24: copy_runs(to, from, line, 24); break;
    default: copy_runs(to, from, line, (size_t)unit); break;
    }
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
    strided_box p = strided_box_of(leaf, box, width, true);
    char *to = (char *)target->rows + box->to * leaf->values * width;
    const char *from = box->from + leaf->offset;
    cursor at = {0};
    do copy_line(to + at.to, from + at.from, p.axis[0], p.unit);
    while (next_line(&p, &at));
    return true;
}

void rf_leaf_visit(const rf_field_layout *leaf, const rf_box *box,
                   bool (*visit)(void *context, const rf_value_line *line), void *context) {
    if (leaf->values == 0) return;
    strided_box p = strided_box_of(leaf, box, 1, false);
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

void rf_leaf_finish(const rf_field_layout *leaf, const rf_leaf_target *target, int64_t elements) {
    int64_t count = elements * leaf->values, width = target->string_bytes;
    if (leaf->kind == RF_PART_NUMBER) rf_encoding_finish(leaf->encoding, target->rows, count);
    if (leaf->kind != RF_PART_FIXED_STRING || target->form != RF_AS_ELEMENTS) return;
    if (leaf->padding == RF_PADDED_WITH_ZEROS && width == leaf->bytes) return;
    for (char *string = target->rows; count--; string += width) {
        int64_t length = rf_fixed_string_length(leaf, string);
        memset(string + length, 0, (size_t)(width - length));
    }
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
