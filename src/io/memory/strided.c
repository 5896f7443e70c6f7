/* An array in host memory whose elements lie any number of bytes apart, in either byte order. */
#include "io/memory/private.h"

#include <stdlib.h>

enum { SHORT_LOOP = 8 };

typedef struct {
    rf_program_source base;
    rf_strided_elements elements;
    int64_t inner[RF_MAX_DIMS]; /* the elements for one index of each axis */
} strided_source;

/* Its steps are in bytes. */
typedef struct {
    int64_t count, from, to;
} loop;

RF_INLINE void copy_each(char *to, const char *from, loop line, size_t size) {
    for (int64_t i = 0; i < line.count; i++) memcpy(to + i * line.to, from + i * line.from, size);
}

static void copy_loops(char *to, const char *from, const loop *loops, int count, int64_t unit) {
    for (int64_t i = 0; count > 1 && i < loops->count; i++)
        copy_loops(to + i * loops->to, from + i * loops->from, loops + 1, count - 1, unit);
    if (count > 1) return;
    switch (unit) { /* a constant size makes each copy a move or two */
    case 1: copy_each(to, from, *loops, 1); break;
    case 2: copy_each(to, from, *loops, 2); break;
    case 4: copy_each(to, from, *loops, 4); break;
    case 8: copy_each(to, from, *loops, 8); break;
    case 12: copy_each(to, from, *loops, 12); break;
    default: copy_each(to, from, *loops, (size_t)unit);
    }
}

/* A long loop goes inside a short one, and otherwise the one whose elements lie closest. */
static bool is_better_inside(loop a, loop b) {
    if (a.count < SHORT_LOOP || b.count < SHORT_LOOP) return a.count > b.count;
    return llabs(a.from) < llabs(b.from);
}

/* Packs `count` indices of an axis, `step` apart, each with all that the later axes have. */
static void copy_block(const strided_source *s, char *to, const char *from, int axis, int64_t step,
                       int64_t count) {
    const rf_dataset_info *info = &s->base.info;
    int64_t size = rf_dtype_size(info->dtype), unit = size;
    loop loops[RF_MAX_DIMS] = {
        {count, count > 1 ? step * s->elements.strides[axis] : 0, s->inner[axis] * size}};
    int used = 1;
    while (++axis < info->ndim)
        if (info->dim[axis] > 1)
            loops[used++] =
                (loop){info->dim[axis], s->elements.strides[axis], s->inner[axis] * size};
    while (used && loops[used - 1].from == unit) unit *= loops[--used].count;
    if (!used) loops[used++].count = 1;
    loop *last = &loops[used - 1];
    for (loop *other = loops; other < last; other++) {
        if (!is_better_inside(*other, *last)) continue;
        loop outer = *last;
        *last = *other;
        *other = outer;
    }
    copy_loops(to, from, loops, used, unit);
}

/* Packs `count` elements from `first` on, which are counted in C order from the axis on. */
static void copy_range(const strided_source *s, char *to, const char *from, int axis, int64_t first,
                       int64_t count) {
    int64_t inner = s->inner[axis], size = rf_dtype_size(s->base.info.dtype);
    for (int64_t taken; count; to += taken * size, first += taken, count -= taken) {
        const char *start = from + first / inner * s->elements.strides[axis];
        bool is_part = first % inner || count < inner;
        taken = is_part ? RF_MIN(inner - first % inner, count) : count - count % inner;
        if (is_part)
            copy_range(s, to, start, axis + 1, first % inner, taken);
        else
            copy_block(s, to, start, axis, 1, taken / inner);
    }
}

#define SWAP_EACH(bits)                                                                            \
    for (int64_t i = 0; i < count; i++) {                                                          \
        uint##bits##_t element;                                                                    \
        memcpy(&element, elements + i * (int64_t)sizeof element, sizeof element);                  \
        element = __builtin_bswap##bits(element);                                                  \
        memcpy(elements + i * (int64_t)sizeof element, &element, sizeof element);                  \
    }

static void make_native(const strided_source *s, char *elements, int64_t count) {
    switch (s->elements.is_swapped ? rf_dtype_size(s->base.info.dtype) : 1) {
    case 2: SWAP_EACH(16) break;
    case 4: SWAP_EACH(32) break;
    case 8: SWAP_EACH(64) break;
    default: break;
    }
}

static rf_status read_rows(rf_array_source *source, int64_t start, int64_t step, int64_t count,
                           const rf_read_target *targets, int target_count, rf_error *err) {
    const strided_source *s = (strided_source *)source;
    (void)err;
    for (int i = 0; count && s->base.row_bytes && i < target_count; i++) {
        copy_block(s, targets[i].rows,
                   (const char *)s->elements.data + start * s->elements.strides[0], 0, step, count);
        make_native(s, targets[i].rows, count * s->inner[0]);
    }
    return RF_OK;
}

static rf_status read_bytes(rf_array_source *source, rf_read_target target, int64_t first,
                            int64_t bytes, int64_t cache_bytes, rf_error *err) {
    const strided_source *s = (strided_source *)source;
    (void)cache_bytes, (void)err;
    int64_t size = rf_dtype_size(s->base.info.dtype);
    char *to = target.rows, one[sizeof(uint64_t)];
    for (int64_t taken; bytes; to += taken, first += taken, bytes -= taken) {
        bool is_part = first % size || bytes < size;
        int64_t count = is_part ? 1 : bytes / size;
        taken = is_part ? RF_MIN(size - first % size, bytes) : count * size;
        copy_range(s, is_part ? one : to, s->elements.data, 0, first / size, count);
        make_native(s, is_part ? one : to, count);
        if (is_part) memcpy(to, one + first % size, (size_t)taken);
    }
    return RF_OK;
}

static const rf_source_ops strided_ops = {.read = read_rows,
                                          .read_bytes = read_bytes,
                                          .layout = rf_source_is_read_directly,
                                          .chunk_around = rf_source_has_no_chunks,
                                          .release = rf_source_holds_nothing,
                                          .identity = rf_program_source_identity};

rf_status rf_strided_source_open(const rf_source_shape *shape, const rf_strided_elements *elements,
                                 const rf_dataset_info **out, rf_error *err) {
    *out = NULL;
    strided_source *s = rf_program_source_new(sizeof *s, &strided_ops, "memory", shape, err);
    if (!s) return err->status;
    s->elements = *elements;
    s->inner[shape->ndim - 1] = 1;
    for (int axis = shape->ndim - 1; axis > 0; axis--)
        s->inner[axis - 1] = s->inner[axis] * shape->dim[axis];
    *out = &s->base.info;
    return RF_OK;
}
