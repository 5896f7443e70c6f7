#include "io/arrow/batches.h"

#include "base/leaves.h"
#include "io/arrow/library.h"

#include <stdlib.h>

enum { END_BYTES = sizeof(int64_t), MOST_BUFFERS = 3 };

static int64_t width_of(const rf_type *type) {
    int64_t width = 1;
    for (int axis = 0; axis < type->ndim; axis++) width *= type->dim[axis];
    return width;
}

static bool has_ends(const rf_type *type) {
    return type->kind == RF_TYPE_LIST || rf_length_varies(type);
}

/* In the part that follows any bools. */
static int64_t element_bytes(const rf_type *type) {
    if (has_ends(type)) return END_BYTES;
    return type->kind == RF_TYPE_STRING ? type->length : rf_dtype_size(type->dtype);
}

int rf_layout_part_count(const rf_type *layout) {
    int count = layout->kind == RF_TYPE_RECORD ? 0 : layout->may_be_null + 1;
    for (int i = 0; i < layout->member_count; i++)
        count += rf_layout_part_count(layout->members[i].type);
    return count + rf_length_varies(layout);
}

static int64_t *put_row_bytes(const rf_type *type, int64_t elements, int64_t *bytes) {
    elements *= width_of(type);
    if (type->may_be_null) *bytes++ = elements;
    if (type->kind != RF_TYPE_RECORD) *bytes++ = elements * element_bytes(type);
    if (rf_length_varies(type)) *bytes++ = 0;
    for (int i = 0; i < type->member_count; i++)
        bytes = put_row_bytes(type->members[i].type, has_ends(type) ? 0 : elements, bytes);
    return bytes;
}

void rf_layout_row_bytes(const rf_type *layout, int64_t *bytes) { put_row_bytes(layout, 1, bytes); }

/* A walk over a layout. After a failure its reads do nothing. */
typedef struct {
    const rf_part_reader *reader;
    int part; /* the next */
    rf_error *err;
} walk;

static bool read_part(const walk *w, int part, int64_t first, int64_t bytes, void *to) {
    if (bytes && w->err->status == RF_OK)
        w->reader->read(w->reader->context, part, first, bytes, to, w->err);
    return w->err->status == RF_OK;
}

static int64_t start_of(const walk *w, int part, int64_t element) {
    int64_t start = 0;
    if (element) read_part(w, part, (element - 1) * END_BYTES, END_BYTES, &start);
    return start;
}

static int64_t bytes_of(walk *w, const rf_type *type, int64_t first, int64_t end) {
    int64_t bytes = 0;
    first *= width_of(type), end *= width_of(type);
    if (type->kind != RF_TYPE_RECORD) {
        bytes = (end - first) * element_bytes(type);
        w->part += type->may_be_null + 1;
    }
    if (has_ends(type))
        first = start_of(w, w->part - 1, first), end = start_of(w, w->part - 1, end);
    if (rf_length_varies(type)) bytes += end - first, w->part++;
    for (int i = 0; i < type->member_count; i++)
        bytes += bytes_of(w, type->members[i].type, first, end);
    return bytes;
}

/* What an array owns. Its children follow the pointers to them. */
typedef struct {
    void *buffers[MOST_BUFFERS];
    struct ArrowArray *children[];
} holdings;

static void release(struct ArrowArray *array) {
    holdings *own = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++) RF_ARROW_RELEASE(array->children[i]);
    for (int i = 0; i < MOST_BUFFERS; i++) free(own->buffers[i]);
    free(own);
    array->release = NULL;
}

/* Its buffers and children are yet to be made. NULL on failure. */
static holdings *begin(const walk *w, struct ArrowArray *out, int64_t length, int buffers,
                       int count) {
    holdings *own = calloc(1, sizeof *own + (size_t)count * (sizeof *out + sizeof(void *)));
    if (!own) {
        rf_fail_memory(w->err);
        return NULL;
    }
    for (int i = 0; i < count; i++)
        own->children[i] = (struct ArrowArray *)(own->children + count) + i;
    *out = (struct ArrowArray){.length = length,
                               .n_buffers = buffers,
                               .n_children = count,
                               .buffers = (const void **)own->buffers,
                               .children = own->children,
                               .release = release,
                               .private_data = own};
    return own;
}

/* New memory with those bytes of a part, after `before` others. Free it even on failure. */
static void *fetch(const walk *w, int part, int64_t first, int64_t bytes, int64_t before) {
    char *memory = malloc((size_t)(before + bytes) + 1);
    if (!memory) rf_fail_memory(w->err);
    if (memory) read_part(w, part, first, bytes, memory + before);
    return memory;
}

/* In place. Returns how many are false. */
static int64_t pack_bits(uint8_t *bools, int64_t count) {
    int64_t set = 0;
    for (int64_t at = 0; at < count; at += 8) {
        unsigned bits = 0;
        for (int i = 0; i < RF_MIN(count - at, 8); i++) bits |= (unsigned)(bools[at + i] != 0) << i;
        bools[at / 8] = (uint8_t)bits;
        set += __builtin_popcount(bits);
    }
    return count - set;
}

static void fail_as_too_long(const walk *w) {
    rf_fail(w->err, RF_ERR_DATA,
            "a row has over 2^31 values or bytes, which is too many for Arrow");
}

/* Gives the array its offsets, and returns how many values there are from *start on. */
static int64_t make_offsets(walk *w, holdings *own, int64_t first, int64_t count, int64_t *start) {
    *start = start_of(w, w->part, first);
    char *memory = own->buffers[1] =
        fetch(w, w->part++, first * END_BYTES, count * END_BYTES, END_BYTES);
    if (!memory || w->err->status != RF_OK) return 0;
    memcpy(memory, start, END_BYTES);
    int64_t total = rf_scalar_at(RF_I64, memory, count).i64 - *start;
    if (total > INT32_MAX) fail_as_too_long(w);
    for (int64_t i = 0; i <= count; i++) {
        int32_t offset = (int32_t)(rf_scalar_at(RF_I64, memory, i).i64 - *start);
        memcpy(memory + i * (int64_t)sizeof offset, &offset, sizeof offset);
    }
    return total;
}

/* Moves the padded strings together, in place. */
static void unpad(const walk *w, holdings *own, int64_t count, int64_t width) {
    char *bytes = own->buffers[2];
    int32_t *offsets = own->buffers[1] = malloc((size_t)(count + 1) * sizeof *offsets);
    if (count * width > INT32_MAX) fail_as_too_long(w);
    if (!offsets) rf_fail_memory(w->err);
    if (!offsets || w->err->status != RF_OK) return;
    offsets[0] = 0;
    for (int64_t i = 0; i < count; i++) {
        int32_t length = (int32_t)width;
        while (length && !bytes[i * width + length - 1]) length--;
        memmove(bytes + offsets[i], bytes + i * width, (size_t)length);
        offsets[i + 1] = offsets[i] + length;
    }
}

/* NaT becomes null, and days take 32 bits. */
static void finish_times(const walk *w, const rf_type *type, holdings *own,
                         struct ArrowArray *out) {
    char *ticks = own->buffers[1];
    uint8_t *valid = own->buffers[0] = calloc((size_t)out->length + 1, 1);
    if (!valid) rf_fail_memory(w->err);
    for (int64_t i = 0; valid && i < out->length; i++) {
        int64_t tick = rf_scalar_at(RF_I64, ticks, i).i64;
        valid[i] = tick != RF_NAT;
        if (type->time.unit != RF_DAYS) continue;
        int32_t day = (int32_t)tick;
        if (valid[i] && day != tick)
            rf_fail(w->err, RF_ERR_DATA, "a date is too far from 1970 for Arrow's 32 bits");
        memcpy(ticks + i * (int64_t)sizeof day, &day, sizeof day);
    }
    if (valid) out->null_count = pack_bits(valid, out->length);
}

static void make(walk *w, const rf_type *type, int axis, int64_t first, int64_t count,
                 struct ArrowArray *out);

static void make_leaf(walk *w, const rf_type *type, int64_t first, int64_t count,
                      struct ArrowArray *out) {
    bool has_bytes = type->kind == RF_TYPE_STRING && !type->is_binary;
    holdings *own = begin(w, out, count, 2 + has_bytes, type->member_count);
    if (!own) return;
    if (type->may_be_null) own->buffers[0] = fetch(w, w->part++, first, count, 0);
    if (w->err->status != RF_OK) return;
    if (type->may_be_null) out->null_count = pack_bits(own->buffers[0], count);
    if (has_ends(type)) {
        int64_t start, values = make_offsets(w, own, first, count, &start);
        if (w->err->status != RF_OK) return;
        if (has_bytes)
            own->buffers[2] = fetch(w, w->part++, start, values, 0);
        else
            make(w, type->members->type, 0, start, values, *out->children);
        return;
    }
    int64_t size = element_bytes(type);
    own->buffers[1 + has_bytes] = fetch(w, w->part++, first * size, count * size, 0);
    if (w->err->status != RF_OK) return;
    if (has_bytes) unpad(w, own, count, size);
    if (type->kind == RF_TYPE_TIME) finish_times(w, type, own, out);
    if (type->kind == RF_TYPE_NUMBER && type->dtype == RF_BOOL) pack_bits(own->buffers[1], count);
}

static void make(walk *w, const rf_type *type, int axis, int64_t first, int64_t count,
                 struct ArrowArray *out) {
    if (axis < type->ndim) {
        int64_t size = type->dim[axis];
        if (begin(w, out, count, 1, 1))
            make(w, type, axis + 1, first * size, count * size, *out->children);
    } else if (type->kind != RF_TYPE_RECORD) {
        make_leaf(w, type, first, count, out);
    } else if (begin(w, out, count, 1, type->member_count)) {
        for (int i = 0; i < type->member_count && w->err->status == RF_OK; i++)
            make(w, type->members[i].type, 0, first, count, out->children[i]);
    }
}

rf_status rf_arrow_make_batch(const rf_part_reader *reader, int64_t first, int64_t most,
                              int64_t bytes, struct ArrowArray *out, rf_error *err) {
    while (most > 1 && err->status == RF_OK &&
           bytes_of(&(walk){reader, 0, err}, reader->layout, first, first + most) > bytes)
        most /= 2;
    out->release = NULL;
    make(&(walk){reader, 0, err}, reader->layout, 0, first, most, out);
    if (err->status != RF_OK) RF_ARROW_RELEASE(out);
    return err->status;
}
