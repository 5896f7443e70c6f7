/* The arrays of a table's leaves. Those that have a row for each of the table's are leaves of one
 * source, and are converted straight to where they are wanted. Any other, such as the values of
 * lists, is a source of its own, and is converted a block at a time. */
#include "base/leaves.h"
#include "io/arrow/table_private.h"
#include "io/chunked/descriptor.h"

#include <stdlib.h>

typedef struct {
    rf_array_source source; /* unless the table's serves */
    rf_dataset_info info;
    rf_table *table;
    const rf_table_leaf_state *leaf;
    rf_arrow_part part;
    bool is_offsets;       /* the sums of the lengths, which have one more row */
    const int64_t *starts; /* times `scale`, the first row of each block */
    int64_t scale, row_bytes;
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
    rf_column *column = a->leaf->column;
    int64_t stored = first_row(a, column->block_count) * a->row_bytes;
    column->is_shared = true;
    while (p.count && p.first < stored) {
        int64_t number = block_at(a, p.first / a->row_bytes);
        int64_t start = first_row(a, number) * a->row_bytes;
        int64_t end = first_row(a, number + 1) * a->row_bytes;
        int64_t taken = RF_MIN(p.count, rf_ceil_div(end - p.first, p.stride));
        rf_block *block = rf_block_hold(a->table, column, number, err);
        const char *from = block ? converted(a, block, err) : NULL;
        if (from && p.stride == p.size)
            memcpy(to, from + p.first - start, (size_t)(taken * p.size));
        for (int64_t i = 0; from && p.stride != p.size && i < taken; i++)
            memcpy(to + i * p.size, from + p.first - start + i * p.stride, (size_t)p.size);
        if (block) rf_block_let_go(a->table, block, 0);
        if (!from) return err->status;
        to += taken * p.size;
        p.first += taken * p.stride;
        p.count -= taken;
    }
    if (p.count) /* the last of the offsets */
        memcpy(to, (const char *)&a->leaf->offsets[column->block_count] + p.first - stored,
               (size_t)(p.count * p.size));
    return RF_OK;
}

static rf_status read_spaced(const array *a, int64_t start, int64_t step, int64_t count, void *to,
                             rf_error *err) {
    int64_t size = a->row_bytes;
    return read_pieces(a, (pieces){start * size, count > 1 ? step * size : size, size, count}, to,
                       err);
}

/* The table's own source. Its leaves are each leaf's values, and then each one's nulls. */

static const array *array_of(const rf_table *table, int number) {
    const rf_dataset_info *info = table->leaves.at[number % table->leaves.count].info;
    if (number >= table->leaves.count) info = info->valid;
    return (const array *)((const char *)info - offsetof(array, info));
}

/* Reads the rows of all the targets that are in the column. */
static rf_status read_column(rf_table *table, rf_column *column, int64_t start, int64_t count,
                             const rf_read_target *targets, int target_count, rf_error *err) {
    int64_t number = rf_last_start(column->starts, column->block_count, start);
    for (int64_t done = 0; done < count && err->status == RF_OK; number++) {
        rf_block *block = rf_block_hold(table, column, number, err);
        if (!block) break;
        rf_arrow_rows rows = rf_block_rows(block);
        rows.first = start + done - column->starts[number];
        rows.count = RF_MIN(rows.count - rows.first, count - done);
        for (int i = 0; i < target_count && err->status == RF_OK; i++) {
            const array *a = array_of(table, targets[i].leaf);
            if (a->leaf->column == column)
                convert(a, block, rows, (char *)targets[i].rows + done * a->row_bytes,
                        rows.count * a->row_bytes, err);
        }
        rf_block_let_go(table, block, rows.count);
        done += rows.count;
    }
    return err->status;
}

static rf_status read_rows(rf_array_source *source, int64_t start, int64_t step, int64_t count,
                           const rf_read_target *targets, int target_count, rf_error *err) {
    rf_table *table = (rf_table *)source;
    for (int i = 0; i < target_count && err->status == RF_OK; i++) {
        const array *a = array_of(table, targets[i].leaf);
        bool is_read = false;
        for (int k = 0; k < i && !is_read; k++)
            is_read = array_of(table, targets[k].leaf)->leaf->column == a->leaf->column;
        if (step > 1 && count > 1)
            read_spaced(a, start, step, count, targets[i].rows, err);
        else if (!is_read)
            read_column(table, a->leaf->column, start, count, targets + i, target_count - i, err);
    }
    return err->status;
}

static rf_status read_bytes(rf_array_source *source, rf_read_target target, int64_t first,
                            int64_t bytes, int64_t cache_bytes, rf_error *err) {
    (void)cache_bytes;
    return read_pieces(array_of((rf_table *)source, target.leaf), (pieces){first, 1, 1, bytes},
                       target.rows, err);
}

static rf_source_layout layout_of(const rf_array_source *source, int threads, int64_t cache_bytes) {
    (void)cache_bytes;
    const rf_table *table = (const rf_table *)source;
    int64_t rows = rf_groups_are_chunks(table) ? table->largest_group : table->longest_block;
    return (rf_source_layout){.route = RF_READ_DECODED,
                              .how = "only the columns used, decoded on all threads",
                              .part_count = table->parts.file_count,
                              .chunk_rows = RF_MAX(RF_MIN(rows, table->largest_group), 1),
                              .cache_bytes = rf_block_cache_bytes(table, threads)};
}

static bool chunk_around(const rf_array_source *source, int64_t row, int64_t *first, int64_t *end) {
    const rf_table *table = (const rf_table *)source;
    const int64_t *group =
        table->group_starts + rf_last_start(table->group_starts, table->group_count, row);
    int64_t rows = layout_of(source, 1, 0).chunk_rows;
    *first = row - (row - group[0]) % rows;
    *end = RF_MIN(*first + rows, group[1]);
    return true;
}

static void release(rf_array_source *source) { rf_table_release((rf_table *)source); }

static bool identity_of(const rf_array_source *source, rf_hash128 *out) {
    const rf_table *table = (const rf_table *)source;
    *out = table->parts.identity.hash;
    return table->parts.identity.exists;
}

const rf_source_ops rf_table_source_ops = {.reads_files = true,
                                           .read = read_rows,
                                           .read_bytes = read_bytes,
                                           .layout = layout_of,
                                           .chunk_around = chunk_around,
                                           .release = release,
                                           .identity = identity_of};

/* The other sources. */

static rf_status read_own_rows(rf_array_source *source, int64_t start, int64_t step, int64_t count,
                               const rf_read_target *targets, int target_count, rf_error *err) {
    for (int i = 0; i < target_count && err->status == RF_OK; i++)
        read_spaced((array *)source, start, step, count, targets[i].rows, err);
    return err->status;
}

static rf_status read_own_bytes(rf_array_source *source, rf_read_target target, int64_t first,
                                int64_t bytes, int64_t cache_bytes, rf_error *err) {
    (void)cache_bytes;
    return read_pieces((array *)source, (pieces){first, 1, 1, bytes}, target.rows, err);
}

/* They share the table's cache. Their chunks differ in length, so the mean stands for them. */
static rf_source_layout own_layout(const rf_array_source *source, int threads,
                                   int64_t cache_bytes) {
    const array *a = (const array *)source;
    rf_source_layout layout = layout_of(&a->table->source, threads, cache_bytes);
    int64_t rows = first_row(a, a->leaf->column->block_count);
    layout.cache_bytes /= a->table->other_sources;
    layout.chunk_rows =
        (int64_t)((__int128)layout.chunk_rows * rows / RF_MAX(a->table->parts.rows, 1));
    layout.chunk_rows = RF_MAX(layout.chunk_rows, 1);
    return layout;
}

static bool own_chunk_around(const rf_array_source *source, int64_t row, int64_t *first,
                             int64_t *end) {
    const array *a = (const array *)source;
    const rf_column *column = a->leaf->column;
    if (row >= first_row(a, column->block_count))
        return rf_source_has_no_chunks(source, row, first, end);
    int64_t low = block_at(a, row), high = low + 1;
    if (rf_groups_are_chunks(a->table)) {
        const int64_t *group =
            column->first_blocks + rf_last_start(column->first_blocks, a->table->group_count, low);
        low = group[0], high = group[1];
    }
    *first = first_row(a, low);
    *end = first_row(a, high);
    return true;
}

static void release_own(rf_array_source *source) { rf_table_release(((array *)source)->table); }

static bool own_identity(const rf_array_source *source, rf_hash128 *out) {
    const array *a = (const array *)source;
    const rf_file_set_identity *identity = &a->table->parts.identity;
    const int which[] = {a->part, a->is_offsets};
    *out = rf_hash128_of(identity->hash, which, sizeof which);
    return identity->exists;
}

static const rf_source_ops own_ops = {.reads_files = true,
                                      .read = read_own_rows,
                                      .read_bytes = read_own_bytes,
                                      .layout = own_layout,
                                      .chunk_around = own_chunk_around,
                                      .release = release_own,
                                      .identity = own_identity};

/* Making them. */

static array *new_array(rf_table *table, int number, rf_arrow_part part) {
    const rf_table_leaf_state *leaf = &table->leaves.at[number];
    const rf_type *type = leaf->arrow.type;
    array *a = RF_NEW(table->arena, array, 1);
    rf_dataset_info *info = &a->info;
    *a = (array){.source.ops = &own_ops,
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
    if (has_axes && leaf->list < 0)
        info->handle = &table->source;
    else
        table->other_sources++;
    return a;
}

const rf_dataset_info *rf_table_leaf(rf_table *table, int leaf) {
    rf_table_leaf_state *own = &table->leaves.at[leaf];
    if (own->info) return own->info;
    rf_dataset_info *info = &new_array(table, leaf, RF_ARROW_VALUES)->info;
    if (own->arrow.has_nulls) info->valid = &new_array(table, leaf, RF_ARROW_VALID)->info;
    return own->info = info;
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
