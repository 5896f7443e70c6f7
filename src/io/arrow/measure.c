/* The steps that make a column ready: how long its blocks are, whether it has nulls, and where the
 * strings and lists of each block start. */
#include "base/interrupt.h"
#include "base/leaves.h"
#include "base/pool.h"
#include "io/arrow/table_private.h"

enum {
    /* A call to the library for each must cost little, and it should still be in a cache when it is
     * copied. */
    LARGEST_BLOCK_BYTES = 1 << 20,
    SMALLEST_BLOCK_BYTES = 16 << 10,
    /* A dictionary hides how long the strings are. */
    MOST_VARYING_ROWS = 1 << 15,
    THREAD_BYTES = 8 << 20, /* that one which measures may hold */
};

enum { MAY_HAVE_NULLS, ROW_BYTES, SUMMARY_WORDS };
enum { HAS_NULLS, HAS_ZEROS, LONGEST, LEAF_WORDS }; /* by leaf; then come its blocks' totals */

static rf_table_leaf_state *leaf_of(const rf_table *table, const rf_table_column *column,
                                    int index) {
    return &table->leaves.at[column->leaves.at[index]];
}

static bool varies(const rf_table_leaf_state *leaf) {
    return leaf->arrow.type->kind == RF_TYPE_LIST || rf_length_varies(leaf->arrow.type);
}

static bool may_need_fill(const rf_table_leaf_state *leaf) {
    const rf_type *type = leaf->arrow.type;
    return !type->obstacle && type->may_be_null && rf_lacks_null_value(type);
}

/* Of one share of a step. A summary has no `block_rows`. */
static rf_hash128 key_of(const rf_table *table, const rf_table_column *column, int64_t block_rows,
                         int share, int shares) {
    const int64_t which[] = {column->leaves.at[0], block_rows, table->parts.rows, share, shares};
    return rf_hash128_of(table->parts.identity.hash, which, sizeof which);
}

static bool recall(const rf_table *table, rf_hash128 key, rf_table_words words) {
    return table->parts.identity.exists && rf_measures_recall(key, words);
}

static rf_table_words remembered(const rf_table *table, rf_hash128 key, rf_table_words words,
                                 const rf_error *err) {
    if (table->parts.identity.exists && err->status == RF_OK) rf_measures_remember(key, words);
    return words;
}

rf_table_words rf_table_summarise(rf_table *table, int leaf, int share, int shares, rf_error *err) {
    const rf_table_column *column = table->leaves.at[leaf].column;
    const rf_table_parts *parts = &table->parts;
    uint64_t *words = RF_NEW(table->arena, uint64_t, SUMMARY_WORDS);
    bool matters = column->varies;
    for (int i = 0; i < column->leaves.count; i++)
        matters |= may_need_fill(leaf_of(table, column, i));
    rf_table_words summary = {words, SUMMARY_WORDS, SUMMARY_WORDS};
    rf_hash128 key = key_of(table, column, 0, share, shares);
    if (!matters || recall(table, key, summary)) return summary;
    int64_t files = parts->file_count;
    for (int64_t i = files * share / shares;
         i < files * (share + 1) / shares && rf_interrupt_check(err) == RF_OK; i++) {
        const rf_table_file *file = &parts->files[i];
        riffle_table_call call =
            rf_table_call(parts->library, file->format, file->path, column->names);
        riffle_column_summary found = {0};
        rf_error cause = {0};
        if (parts->library->summarise(&call, &found)) rf_fail(&cause, RF_ERR_IO, "%s", call.error);
        rf_column_fail(column->label, file, &cause, err);
        words[MAY_HAVE_NULLS] |= found.may_have_nulls;
        words[ROW_BYTES] = RF_MAX(words[ROW_BYTES], (uint64_t)RF_MAX(found.row_bytes, 0));
    }
    return remembered(table, key, summary, err);
}

/* Of what is not a string's bytes. */
static int64_t element_bytes(const rf_table_leaf_state *leaf) {
    const rf_type *type = leaf->arrow.type;
    return varies(leaf) ? (int64_t)sizeof(int64_t)
                        : RF_MAX(type->length, (int64_t)rf_dtype_size(type->dtype));
}

/* The cache must hold a few blocks for each thread, and for each column that may yet be used. */
static void cut_blocks(rf_table *table, rf_table_column *column, int64_t summarised_bytes) {
    int64_t holders = RF_MAX(table->budget.threads, table->column_count / 2);
    int64_t fixed = 0, share = table->budget.memory / 32 / holders;
    for (int i = 0; i < column->leaves.count; i++) {
        const rf_table_leaf_state *leaf = leaf_of(table, column, i);
        if (leaf->list < 0) fixed += leaf->arrow.width * element_bytes(leaf);
    }
    int64_t row_bytes = fixed + (column->varies ? summarised_bytes : 0);
    int64_t most = RF_MAX(RF_MIN(share, LARGEST_BLOCK_BYTES), SMALLEST_BLOCK_BYTES) /
                   RF_MAX(row_bytes, (int64_t)sizeof(int32_t));
    if (column->varies) most = RF_MIN(most, MOST_VARYING_ROWS);
    for (column->block_rows = 1; 2 * column->block_rows <= most;) column->block_rows *= 2;

    const int64_t *groups = table->group_starts;
    int64_t *first = column->first_blocks = RF_NEW(table->arena, int64_t, table->group_count + 1);
    for (int64_t g = 0; g < table->group_count; g++)
        first[g + 1] = first[g] + rf_ceil_div(groups[g + 1] - groups[g], column->block_rows);
    column->block_count = first[table->group_count];
    column->blocks = RF_NEW(table->arena, rf_block *, column->block_count);
    column->starts = RF_NEW(table->arena, int64_t, column->block_count + 1);
    for (int64_t g = 0; g < table->group_count; g++)
        for (int64_t block = first[g]; block < first[g + 1]; block++)
            column->starts[block] = groups[g] + (block - first[g]) * column->block_rows;
    column->starts[column->block_count] = groups[table->group_count];
}

typedef struct {
    rf_table *table;
    rf_table_column *column;
    int64_t first_group;
    rf_table_words words;
    pthread_mutex_t lock; /* of the maxima */
} measuring;

static uint64_t *totals_of(const rf_table_column *column, rf_table_words words, int index) {
    return words.at + words.maxima + index * column->block_count;
}

static rf_status measure_block(measuring *m, const rf_block *block, rf_error *err) {
    for (int i = 0; i < m->column->leaves.count && err->status == RF_OK; i++) {
        const rf_table_leaf_state *leaf = leaf_of(m->table, m->column, i);
        if (!varies(leaf) && !may_need_fill(leaf)) continue;
        rf_arrow_measures found;
        rf_error cause = {0};
        rf_arrow_measure(&leaf->arrow, rf_block_rows(block), &found, &cause);
        rf_column_fail(leaf->label, rf_block_file(m->table, block), &cause, err);
        totals_of(m->column, m->words, i)[block->number] = (uint64_t)found.total;
        uint64_t *own = m->words.at + (size_t)i * LEAF_WORDS;
        pthread_mutex_lock(&m->lock);
        own[HAS_NULLS] |= found.has_nulls;
        own[HAS_ZEROS] |= found.has_zeros;
        own[LONGEST] = RF_MAX(own[LONGEST], (uint64_t)found.longest);
        pthread_mutex_unlock(&m->lock);
    }
    return err->status;
}

static rf_status measure_group(void *context, int64_t item, int worker, rf_error *err) {
    (void)worker;
    measuring *m = context;
    const int64_t *first = m->column->first_blocks + m->first_group + item;
    rf_cursor cursor = {m->column, m->first_group + item, .next = first[0]};
    for (; cursor.next < first[1] && rf_interrupt_check(err) == RF_OK; cursor.next++) {
        rf_block *block = rf_cursor_decode(m->table, &cursor, err);
        if (block) measure_block(m, block, err);
        rf_block_free(block);
    }
    RF_ARROW_RELEASE(&cursor.stream);
    return err->status;
}

rf_table_words rf_table_measure(rf_table *table, int leaf, rf_table_words summary, int share,
                                int shares, rf_error *err) {
    rf_table_column *column = table->leaves.at[leaf].column;
    cut_blocks(table, column, (int64_t)summary.at[ROW_BYTES]);
    size_t leaves = (size_t)column->leaves.count, maxima = leaves * LEAF_WORDS;
    size_t count = maxima + (column->varies ? leaves * (size_t)column->block_count : 0);
    rf_table_words words = {RF_NEW(table->arena, uint64_t, count), count, maxima};
    if (!column->varies) {
        for (size_t i = 0; i < leaves; i++)
            words.at[i * LEAF_WORDS + HAS_NULLS] = summary.at[MAY_HAVE_NULLS];
        return words;
    }
    rf_hash128 key = key_of(table, column, column->block_rows, share, shares);
    if (recall(table, key, words)) return words;
    measuring m = {table, column, table->group_count * share / shares, words,
                   PTHREAD_MUTEX_INITIALIZER};
    int64_t groups = table->group_count * (share + 1) / shares - m.first_group;
    int64_t threads = RF_MIN(table->budget.threads, table->budget.memory / THREAD_BYTES);
    rf_pool *pool;
    if (rf_pool_open((int)RF_MAX(RF_MIN(threads, groups), 1), &pool, err) == RF_OK)
        rf_pool_run(pool, groups, measure_group, &m, err);
    rf_pool_close(pool);
    return remembered(table, key, words, err);
}

static int64_t bytes_of_block(const rf_table *table, const rf_table_column *column, int64_t block) {
    int64_t bytes = 0;
    for (int i = 0; i < column->leaves.count; i++) {
        const rf_table_leaf_state *leaf = leaf_of(table, column, i);
        const int64_t *rows =
            leaf->list < 0 ? column->starts : table->leaves.at[leaf->list].offsets;
        bytes += (rows[block + 1] - rows[block]) * leaf->arrow.width * element_bytes(leaf);
        if (rf_length_varies(leaf->arrow.type))
            bytes += leaf->offsets[block + 1] - leaf->offsets[block];
    }
    return bytes;
}

void rf_table_make_ready(rf_table *table, int leaf, rf_table_words measures) {
    rf_table_column *column = table->leaves.at[leaf].column;
    for (int i = 0; i < column->leaves.count; i++) {
        rf_table_leaf_state *own = leaf_of(table, column, i);
        const uint64_t *found = measures.at + (size_t)i * LEAF_WORDS;
        own->arrow.has_nulls = found[HAS_NULLS] && may_need_fill(own);
        own->has_zeros = found[HAS_ZEROS];
        own->longest = (int64_t)found[LONGEST];
        own->arrow.string_bytes = RF_MAX(RF_MAX(own->arrow.type->length, own->longest), 1);
        if (!varies(own)) continue;
        own->offsets = RF_NEW(table->arena, int64_t, column->block_count + 1);
        for (int64_t block = 0; block < column->block_count; block++)
            own->offsets[block + 1] =
                own->offsets[block] + (int64_t)totals_of(column, measures, i)[block];
    }
    int64_t total = 0;
    for (int64_t block = 0; block < column->block_count; block++) {
        int64_t bytes = bytes_of_block(table, column, block);
        column->block_bytes = RF_MAX(column->block_bytes, bytes);
        total += bytes;
    }
    column->is_ready = true;
    table->used_columns++;
    table->streamed_columns += column->block_count > table->group_count;
    table->used_row_bytes += rf_ceil_div(total, RF_MAX(table->parts.rows, 1));
    column->is_shared = column->leaves.count > 1;
}
