/* A leaf of sequences, or of strings whose length varies, as sources of its offsets, its lengths
 * and its values. Measuring notes the offset of each block of rows, and a read works out the rest
 * from the lengths of the rows that follow that. */
#include "io/multifile/dataset_parts.h"

#include <stdlib.h>

enum { MOST_BLOCKS = 1 << 16, ELEMENTS_AT_ONCE = 1 << 14 };

typedef enum { OFFSETS, LENGTHS, VALUES } array_kind;

typedef struct {
    rf_array_source source;
    rf_dataset_info info;
    array_kind kind;
    rf_multifile *dataset;
    int leaf, blocks;
    const int64_t *block_ends; /* the offset after each block */
} sequence_array;

/* The serial route reads the values to learn their lengths, so its blocks are shorter. */
static int64_t block_rows(const rf_multifile *dataset) {
    int64_t least = dataset->route == RF_READ_SERIAL ? 4 : 256;
    return RF_MAX(rf_ceil_div(dataset->entry.dim[0], MOST_BLOCKS), least);
}

static int64_t elements_in_row(const rf_multifile *dataset, int leaf) {
    int64_t elements = 1;
    for (int axis = 1; axis < dataset->leaves[leaf].ndim; axis++)
        elements *= dataset->leaves[leaf].dim[axis];
    return elements;
}

/* Goes through the rows up to `end`, some of one part at a time. Start with the first four, and
 * `offset`. Free `offsets` afterwards. */
typedef struct {
    const rf_multifile *dataset;
    int leaf;
    int64_t row, end, offset; /* of the rows at hand */
    int64_t rows, elements;   /* how many those are */
    int64_t *offsets;         /* one more than the elements */
    const part *part;
} walk;

static bool next_rows(walk *w, rf_error *err) {
    int64_t in_row = elements_in_row(w->dataset, w->leaf);
    if (w->offsets) w->offset = w->offsets[w->elements];
    w->row += w->rows;
    if (w->row >= w->end || !in_row || err->status != RF_OK) return false;
    int64_t most = RF_MIN(rf_ceil_div(ELEMENTS_AT_ONCE, in_row), w->end - w->row);
    if (!w->offsets && !(w->offsets = malloc((size_t)(most * in_row + 1) * sizeof *w->offsets)))
        return !rf_fail_memory(err);
    w->part = part_at(w->dataset, w->row);
    w->rows = RF_MIN(most, w->part->start + w->part->rows - w->row);
    w->elements = w->rows * in_row;
    rf_leaf_target lengths = {w->leaf, w->offsets + 1, .form = RF_AS_LENGTHS};
    if (rf_part_read(w->part, w->row, 1, w->rows, &lengths, 1, err) != RF_OK) return false;
    w->offsets[0] = w->offset;
    for (int64_t i = 0; i < w->elements; i++) w->offsets[i + 1] += w->offsets[i];
    return true;
}

rf_measures rf_multifile_no_measures(rf_arena *arena, const rf_multifile *dataset) {
    int blocks = (int)rf_ceil_div(dataset->entry.dim[0], block_rows(dataset));
    return (rf_measures){.totals = RF_NEW(arena, int64_t, blocks + 1), .blocks = blocks};
}

rf_status rf_multifile_measure(rf_multifile *dataset, int leaf, int share, int shares,
                               rf_measures *measures, rf_error *err) {
    int64_t rows = dataset->entry.dim[0], each = rf_ceil_div(rows, shares);
    int64_t start = RF_MIN(each * share, rows), block = block_rows(dataset);
    int64_t in_row = elements_in_row(dataset, leaf), longest = 0;
    walk w = {dataset, leaf, start, .end = start + RF_MIN(each, rows - start)};
    while (next_rows(&w, err)) {
        const char *fixed = w.part->source->lengths + (size_t)leaf * sizeof(int64_t);
        int64_t fixed_length = rf_take_number(&fixed);
        longest = RF_MAX(longest, fixed_length);
        for (int64_t i = 0; i < w.elements; i++)
            longest = RF_MAX(longest, w.offsets[i + 1] - w.offsets[i]);
        for (int64_t row = 0, next, at = w.row / block; row < w.rows; row = next, at++) {
            next = RF_MIN((at + 1) * block - w.row, w.rows);
            measures->totals[at] += w.offsets[next * in_row] - w.offsets[row * in_row];
        }
    }
    measures->longest = RF_MAX(measures->longest, longest);
    free(w.offsets);
    rf_multifile_release(dataset);
    return err->status;
}

/* How many blocks end at or before that offset. */
static int blocks_before(const sequence_array *a, int64_t offset) {
    int low = 0;
    for (int high = a->blocks; low < high;) {
        int middle = (low + high) / 2;
        if (a->block_ends[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static walk walk_from_block(const sequence_array *a, int64_t block, int64_t end_row) {
    return (walk){a->dataset, a->leaf, block * block_rows(a->dataset),
                  RF_MIN(end_row, a->dataset->entry.dim[0]),
                  .offset = block ? a->block_ends[block - 1] : 0};
}

static rf_status read_values(const sequence_array *a, int64_t first, int64_t end, void *to,
                             rf_error *err) {
    int64_t in_row = elements_in_row(a->dataset, a->leaf);
    walk w = walk_from_block(a, blocks_before(a, first),
                             (blocks_before(a, end - 1) + 1) * block_rows(a->dataset));
    while (next_rows(&w, err)) {
        int64_t low = 0, high = w.rows;
        while (low < high && w.offsets[(low + 1) * in_row] <= first) low++;
        while (low < high && w.offsets[(high - 1) * in_row] >= end) high--;
        rf_leaf_target values = {a->leaf, to, .form = RF_AS_VALUES, w.offsets + low * in_row,
                                 first,   end};
        if (low < high) rf_part_read(w.part, w.row + low, 1, high - low, &values, 1, err);
        if (w.offsets[w.elements] >= end) w.end = w.row;
    }
    free(w.offsets);
    if (w.offset >= end) return err->status;
    return rf_fail(err, RF_ERR_IO, "%s has changed since it was examined", a->dataset->group.name);
}

static rf_status read_bounds(const sequence_array *a, int64_t first, int64_t end, int64_t *to,
                             rf_error *err) {
    int64_t in_row = RF_MAX(elements_in_row(a->dataset, a->leaf), 1);
    if (a->kind == OFFSETS && end == a->info.dim[0])
        to[--end - first] = a->blocks ? a->block_ends[a->blocks - 1] : 0;
    if (first == end) return RF_OK;
    walk w = walk_from_block(a, first / in_row / block_rows(a->dataset), rf_ceil_div(end, in_row));
    if (a->kind == LENGTHS) w.row = first / in_row;
    while (next_rows(&w, err)) {
        int64_t base = w.row * in_row;
        for (int64_t i = RF_MAX(first - base, 0); i < RF_MIN(end - base, w.elements); i++)
            to[base + i - first] =
                a->kind == OFFSETS ? w.offsets[i] : w.offsets[i + 1] - w.offsets[i];
    }
    free(w.offsets);
    return err->status;
}

static rf_status read_range(const sequence_array *a, int64_t first, int64_t count, void *to,
                            rf_error *err) {
    if (!count) return RF_OK;
    return a->kind == VALUES ? read_values(a, first, first + count, to, err)
                             : read_bounds(a, first, first + count, to, err);
}

static rf_status read_spaced(const sequence_array *a, int64_t start, int64_t step, int64_t count,
                             char *to, rf_error *err) {
    int64_t size = rf_dtype_size(a->info.dtype), at_once = rf_ceil_div(ELEMENTS_AT_ONCE, step);
    char *span = malloc((size_t)(ELEMENTS_AT_ONCE * size));
    if (!span) return rf_fail_memory(err);
    for (int64_t done = 0; done < count; done += at_once) {
        int64_t taken = RF_MIN(at_once, count - done);
        if (read_range(a, start + done * step, (taken - 1) * step + 1, span, err) != RF_OK) break;
        for (int64_t i = 0; i < taken; i++)
            memcpy(to + (done + i) * size, span + i * step * size, (size_t)size);
    }
    free(span);
    return err->status;
}

static rf_status read_rows(rf_array_source *self, int64_t start, int64_t step, int64_t count,
                           const rf_read_target *targets, int target_count, rf_error *err) {
    const sequence_array *a = (sequence_array *)self;
    for (int i = 0; i < target_count && err->status == RF_OK; i++) {
        if (step == 1 || count == 1)
            read_range(a, start, count, targets[i].rows, err);
        else
            read_spaced(a, start, step, count, targets[i].rows, err);
    }
    return err->status;
}

static rf_status read_bytes(rf_array_source *self, rf_read_target target, int64_t first,
                            int64_t bytes, int64_t cache_bytes, rf_error *err) {
    (void)cache_bytes;
    const sequence_array *a = (sequence_array *)self;
    int64_t size = rf_dtype_size(a->info.dtype), skipped = first % size;
    int64_t count = rf_ceil_div(skipped + bytes, size);
    if (count * size == bytes && (uintptr_t)target.rows % (uintptr_t)size == 0)
        return read_range(a, first / size, count, target.rows, err);
    char *whole = malloc((size_t)(count * size) + 1);
    if (!whole) return rf_fail_memory(err);
    if (read_range(a, first / size, count, whole, err) == RF_OK)
        memcpy(target.rows, whole + skipped, (size_t)bytes);
    free(whole);
    return err->status;
}

static rf_array_source *whole_dataset(const rf_array_source *self) {
    return &((const sequence_array *)self)->dataset->source;
}

/* The dataset's chunks do not cut these arrays at any regular rows. */
static rf_source_layout layout_of(const rf_array_source *self, int threads, int64_t cache_bytes) {
    (void)cache_bytes;
    rf_source_layout layout = whole_dataset(self)->ops->layout(whole_dataset(self), threads, 0);
    layout.chunk_rows = 1;
    layout.row_cuts = layout.box_axes = 0;
    return layout;
}

static void release(rf_array_source *self) {
    whole_dataset(self)->ops->release(whole_dataset(self));
}

static bool identity_of(const rf_array_source *self, rf_hash128 *out) {
    const sequence_array *a = (const sequence_array *)self;
    *out = rf_hash128_of(a->dataset->identity.hash, &a->kind, sizeof a->kind);
    return a->dataset->identity.exists;
}

static const rf_dataset_info *add_array(rf_arena *arena, const sequence_array *like,
                                        array_kind kind, rf_dtype dtype, int64_t length) {
    sequence_array *a = rf_arena_copy(arena, like, sizeof *like);
    a->kind = kind;
    a->info = (rf_dataset_info){
        a->dataset->entry.file, a->dataset->name, dtype, 1, {length}, &a->source, .leaf = a->leaf};
    return &a->info;
}

const rf_sequences_info *rf_sequences_make(rf_arena *arena, rf_multifile *dataset, int leaf,
                                           rf_measures measures) {
    static const rf_source_ops ops = {.reads_files = true,
                                      .read = read_rows,
                                      .read_bytes = read_bytes,
                                      .layout = layout_of,
                                      .chunk_around = rf_source_has_no_chunks,
                                      .release = release,
                                      .identity = identity_of};
    int64_t count = dataset->entry.dim[0] * elements_in_row(dataset, leaf), total = 0;
    for (int i = 0; i < measures.blocks; i++) measures.totals[i] = total += measures.totals[i];
    sequence_array like = {.source.ops = &ops,
                           .dataset = dataset,
                           .leaf = leaf,
                           .blocks = measures.blocks,
                           .block_ends = measures.totals};
    rf_sequences_info info = {.offsets = add_array(arena, &like, OFFSETS, RF_I64, count + 1),
                              .lengths = add_array(arena, &like, LENGTHS, RF_I64, count),
                              .longest = measures.longest,
                              .has_zeros = dataset->leaves[leaf].type->is_binary};
    if (!dataset->lacks_values)
        info.values = add_array(arena, &like, VALUES, dataset->leaves[leaf].type->dtype, total);
    return rf_arena_copy(arena, &info, sizeof info);
}
