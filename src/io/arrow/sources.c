/* The arrays of a table's leaves. Each is a source of its own, so that a mask from one column can
 * skip the row groups of another; but a leaf's nulls are read with its values. An array that has a
 * row for each of the table's is converted straight to where it is wanted, and any other, such as
 * the values of lists, a block at a time. */
#include "base/leaves.h"
#include "io/arrow/table_private.h"
#include "io/chunked/descriptor.h"

#include <stdlib.h>

typedef struct array {
    rf_array_source source;
    rf_dataset_info info;
    rf_table *table;
    const rf_table_leaf_state *leaf;
    rf_arrow_part part;
    bool is_offsets;       /* the sums of the lengths, which have one more row */
    const int64_t *starts; /* times `scale`, the first row of each block */
    int64_t scale, row_bytes, chunk_rows;
    const struct array *valid; /* or NULL */
} array;

static int64_t first_row(const array *a, int64_t block) { return a->starts[block] * a->scale; }

static int64_t block_at(const array *a, int64_t row) {
    return rf_last_start(a->starts, a->leaf->column->block_count, row / a->scale);
}

static rf_status convert(const array *a, const rf_block *block, rf_arrow_rows rows, void *to,
                         int64_t bytes, rf_error *err) {
    rf_error cause = {0};
    if (rf_arrow_copy(&a->leaf->arrow, rows, a->part, to, bytes, &cause) == RF_OK) return RF_OK;
    return rf_column_fail(a->leaf->label, rf_block_file(a->table, block), &cause, err);
}

/* All that the block has of the array, which it keeps. NULL on failure. */
static const char *converted(const array *a, rf_block *block, rf_error *err) {
    for (const rf_block_array *known = block->converted; known; known = known->next)
        if (known->key == a) return (const char *)known->words;
    int64_t rows = first_row(a, block->number + 1) - first_row(a, block->number);
    rf_block_array *made = malloc(sizeof *made + (size_t)(rows * a->row_bytes));
    if (!made) rf_fail_memory(err);
    if (!made || convert(a, block, rf_block_rows(block), made->words, rows * a->row_bytes, err)) {
        free(made);
        return NULL;
    }
    for (int64_t i = 0, offset = a->is_offsets ? a->leaf->offsets[block->number] : 0;
         a->is_offsets && i < rows; i++) {
        int64_t length = made->words[i];
        made->words[i] = offset;
        offset += length;
    }
    made->key = a;
    made->next = block->converted;
    while (!atomic_compare_exchange_weak(&block->converted, &made->next, made)) continue;
    return (const char *)made->words;
}

/* `count` pieces of `size` bytes, which start `stride` bytes apart and lie within rows. */
typedef struct {
    int64_t first, stride, size, count;
} pieces;

static rf_status read_pieces(const array *a, pieces p, char *to, rf_error *err) {
    rf_table_column *column = a->leaf->column;
    int64_t stored = first_row(a, column->block_count) * a->row_bytes;
    column->is_shared = true;
    rf_block_reader reader = {a->table, .column = column};
    if (p.count && p.first < stored)
        reader.last = block_at(a, (p.first + (p.count - 1) * p.stride) / a->row_bytes);
    while (p.count && p.first < stored) {
        int64_t number = block_at(a, p.first / a->row_bytes);
        int64_t start = first_row(a, number) * a->row_bytes;
        int64_t end = first_row(a, number + 1) * a->row_bytes;
        int64_t taken = RF_MIN(p.count, rf_ceil_div(end - p.first, p.stride));
        rf_block *block = rf_block_reader_take(&reader, number, err);
        const char *from = block ? converted(a, block, err) : NULL;
        if (!from) break;
        if (p.stride == p.size) memcpy(to, from + p.first - start, (size_t)(taken * p.size));
        for (int64_t i = 0; p.stride != p.size && i < taken; i++)
            memcpy(to + i * p.size, from + p.first - start + i * p.stride, (size_t)p.size);
        to += taken * p.size;
        p.first += taken * p.stride;
        p.count -= taken;
    }
    rf_block_reader_end(&reader);
    if (p.count && err->status == RF_OK) /* the last of the offsets */
        memcpy(to, (const char *)&a->leaf->offsets[column->block_count] + p.first - stored,
               (size_t)(p.count * p.size));
    return err->status;
}

static rf_status read_spaced(const array *a, int64_t start, int64_t step, int64_t count, void *to,
                             rf_error *err) {
    int64_t size = a->row_bytes;
    return read_pieces(a, (pieces){start * size, count > 1 ? step * size : size, size, count}, to,
                       err);
}

static const array *array_of(const rf_array_source *source, int leaf) {
    const array *a = (const array *)source;
    return leaf == a->info.leaf ? a : a->valid;
}

static bool has_table_rows(const array *a) {
    return a->leaf->list < 0 && (a->part == RF_ARROW_VALUES || a->part == RF_ARROW_VALID);
}

static rf_status read_table_rows(const array *own, int64_t start, int64_t count,
                                 const rf_read_target *targets, int target_count, rf_error *err) {
    rf_block_reader reader = {own->table, own->leaf->column,
                              .last = block_at(own, start + count - 1)};
    for (int64_t done = 0, number = block_at(own, start); done < count && err->status == RF_OK;
         number++) {
        const rf_block *block = rf_block_reader_take(&reader, number, err);
        if (!block) break;
        rf_arrow_rows rows = rf_block_rows(block);
        rows.first = start + done - first_row(own, number);
        reader.rows_read = rows.count = RF_MIN(rows.count - rows.first, count - done);
        for (int i = 0; i < target_count && err->status == RF_OK; i++) {
            const array *a = array_of(&own->source, targets[i].leaf);
            convert(a, block, rows, (char *)targets[i].rows + done * a->row_bytes,
                    rows.count * a->row_bytes, err);
        }
        done += rows.count;
    }
    rf_block_reader_end(&reader);
    return err->status;
}

static rf_status read_rows(rf_array_source *source, int64_t start, int64_t step, int64_t count,
                           const rf_read_target *targets, int target_count, rf_error *err) {
    if (has_table_rows((array *)source) && (step == 1 || count == 1))
        return read_table_rows((array *)source, start, count, targets, target_count, err);
    for (int i = 0; i < target_count && err->status == RF_OK; i++)
        read_spaced(array_of(source, targets[i].leaf), start, step, count, targets[i].rows, err);
    return err->status;
}

static rf_status read_bytes(rf_array_source *source, rf_read_target target, int64_t first,
                            int64_t bytes, int64_t cache_bytes, rf_error *err) {
    (void)cache_bytes;
    return read_pieces(array_of(source, target.leaf), (pieces){first, 1, 1, bytes}, target.rows,
                       err);
}

/* The offsets, lengths and values of a column share its part of the cache. */
static rf_source_layout layout_of(const rf_array_source *source, int threads, int64_t cache_bytes) {
    enum { SHARERS = 3 };
    (void)cache_bytes;
    const array *a = (const array *)source;
    int64_t bytes = rf_block_cache_bytes(a->table, a->leaf->column, threads);
    return (rf_source_layout){.route = RF_READ_DECODED,
                              .how = "by row groups, decoded on all threads",
                              .part_count = a->table->parts.file_count,
                              .chunk_rows = a->chunk_rows,
                              .cache_bytes = has_table_rows(a) ? bytes : bytes / SHARERS,
                              .is_sequential = true};
}

static bool chunk_around(const rf_array_source *source, int64_t row, int64_t *first, int64_t *end) {
    const array *a = (const array *)source;
    const rf_table_column *column = a->leaf->column;
    if (row >= first_row(a, column->block_count))
        return rf_source_has_no_chunks(source, row, first, end);
    const int64_t *group =
        column->first_blocks +
        rf_last_start(column->first_blocks, a->table->group_count, block_at(a, row));
    *first = first_row(a, group[0]);
    *end = first_row(a, group[1]);
    return true;
}

static void release(rf_array_source *source) {
    const array *a = (const array *)source;
    rf_column_release(a->table, a->leaf->column);
}

static bool identity_of(const rf_array_source *source, rf_hash128 *out) {
    const array *a = (const array *)source;
    const rf_file_set_identity *identity = &a->table->parts.identity;
    const int which[] = {a->part, a->is_offsets};
    *out = rf_hash128_of(identity->hash, which, sizeof which);
    return identity->exists;
}

static const rf_source_ops ops = {.reads_files = true,
                                  .read = read_rows,
                                  .read_bytes = read_bytes,
                                  .layout = layout_of,
                                  .chunk_around = chunk_around,
                                  .release = release,
                                  .identity = identity_of};

/* Making them. */

static array *new_array(rf_table *table, int number, rf_arrow_part part) {
    const rf_table_leaf_state *leaf = &table->leaves.at[number];
    const rf_type *type = leaf->arrow.type;
    array *a = RF_NEW(table->arena, array, 1);
    rf_dataset_info *info = &a->info;
    *a = (array){.source.ops = &ops,
                 .info = {table->parts.files->path, leaf->label, type->dtype, 1,
                          .handle = &a->source, .leaf = number},
                 .table = table,
                 .leaf = leaf,
                 .part = part,
                 .starts =
                     leaf->list < 0 ? leaf->column->starts : table->leaves.at[leaf->list].offsets,
                 .scale = 1};
    if (part == RF_ARROW_BYTES) a->starts = leaf->offsets;
    if (part == RF_ARROW_LENGTHS) a->scale = leaf->arrow.width;
    if (part == RF_ARROW_LENGTHS) info->dtype = RF_I64;
    if (part == RF_ARROW_VALID) info->dtype = RF_BOOL;
    if (part == RF_ARROW_VALID) info->leaf += table->leaves.count;
    bool has_axes = part == RF_ARROW_VALUES || part == RF_ARROW_VALID;
    if (has_axes) memcpy(info->dim, leaf->dim, sizeof info->dim);
    if (has_axes) info->ndim = leaf->ndim;
    if (part == RF_ARROW_VALUES && type->kind == RF_TYPE_STRING)
        info->dim[info->ndim++] = leaf->arrow.string_bytes;
    a->row_bytes = rf_dtype_size(info->dtype);
    for (int axis = 1; axis < info->ndim; axis++) a->row_bytes *= info->dim[axis];
    info->dim[0] = first_row(a, leaf->column->block_count);
    const int64_t *blocks = leaf->column->first_blocks;
    a->chunk_rows = 1;
    for (int64_t g = 0; g < table->group_count; g++)
        a->chunk_rows =
            RF_MAX(a->chunk_rows, first_row(a, blocks[g + 1]) - first_row(a, blocks[g]));
    return a;
}

const rf_dataset_info *rf_table_leaf(rf_table *table, int leaf) {
    rf_table_leaf_state *own = &table->leaves.at[leaf];
    if (own->info) return own->info;
    array *values = new_array(table, leaf, RF_ARROW_VALUES);
    if (own->arrow.has_nulls) {
        array *valid = new_array(table, leaf, RF_ARROW_VALID);
        valid->info.handle = &values->source;
        values->valid = valid;
        values->info.valid = &valid->info;
    }
    return own->info = &values->info;
}

const rf_sequences_info *rf_table_sequences(rf_table *table, int leaf) {
    rf_table_leaf_state *own = &table->leaves.at[leaf];
    if (own->sequences) return own->sequences;
    array *offsets = new_array(table, leaf, RF_ARROW_LENGTHS);
    offsets->is_offsets = true;
    offsets->info.dim[0]++;
    rf_sequences_info info = {.offsets = &offsets->info,
                              .lengths = &new_array(table, leaf, RF_ARROW_LENGTHS)->info,
                              .longest = own->longest,
                              .total = own->offsets[own->column->block_count],
                              .has_zeros = own->has_zeros};
    if (own->arrow.type->kind == RF_TYPE_STRING)
        info.values = &new_array(table, leaf, RF_ARROW_BYTES)->info;
    return own->sequences = rf_arena_copy(table->arena, &info, sizeof info);
}

const void *rf_table_in_place(const rf_dataset_info *info, const struct ArrowSchema *schema,
                              const struct ArrowArray *batch) {
    const array *a = (const array *)((const char *)info - offsetof(array, info));
    if (a->part != RF_ARROW_VALUES) return NULL;
    return rf_arrow_in_place(&a->leaf->arrow, (rf_arrow_rows){schema, batch, 0, batch->length});
}
