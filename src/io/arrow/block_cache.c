/* A row group can only be decoded from its start. So the thread that wants a block takes the
 * nearest cursor before it, and leaves the blocks on its way for the threads that will want those.
 * Each is then decoded once, however the reads cut the row groups. */
#include "base/interrupt.h"
#include "io/arrow/table_private.h"
#include "io/chunked/descriptor.h"

#include <stdlib.h>

enum {
    CURSOR_BYTES = 2 << 20, /* for its buffer, a page and a dictionary */
    TABLES_IN_A_BUDGET = 4,
};

/* Of one row group of an average column. */
static int64_t chunk_bytes(const rf_table *table) {
    return rf_saturating_times(table->largest_group, table->used_row_bytes) /
               RF_MAX(table->used_columns, 1) +
           1;
}

static int64_t cursor_bytes(const rf_table *table) {
    return RF_MIN(2 * chunk_bytes(table), CURSOR_BYTES);
}

/* What may be held, so that nothing is decoded twice; but no more than a share of the budget. If
 * that has no room for a cursor in each column, each decodes its row group to scratch at once. */
typedef struct {
    int64_t block_bytes, cursors, cursor_bytes; /* the last is of them all */
    bool spills;
} allowance;

static allowance allowance_for(const rf_table *table, int threads) {
    int64_t share = table->budget.memory / TABLES_IN_A_BUDGET, each = cursor_bytes(table);
    int64_t chunks = rf_saturating_times(2 * threads + table->used_columns, chunk_bytes(table));
    int64_t room = RF_MAX(share / each, 2), wanted = 2 * table->streamed_columns + threads;
    bool spills = table->streamed_columns >= room;
    int64_t decoding = spills ? threads : RF_MIN(wanted, RF_MAX(room, threads + 1));
    return (allowance){RF_MIN(chunks, share / 2), spills ? wanted : decoding, decoding * each,
                       spills};
}

/* A block that is in use may have its converted arrays beside it. */
int64_t rf_block_cache_bytes(const rf_table *table, const rf_table_column *column, int threads) {
    allowance most = allowance_for(table, threads);
    int64_t sharers = RF_MAX(table->used_columns, 1);
    int64_t in_use = 2 * RF_MIN(threads * sharers, table->budget.threads) * column->block_bytes;
    return (most.block_bytes + most.cursor_bytes + in_use) / sharers;
}

/* What has left the cache, and is to be freed once the lock is let go. */
typedef struct {
    TAILQ_HEAD(, rf_block) blocks;
    TAILQ_HEAD(, rf_cursor) cursors;
} litter;

static void lock(rf_block_cache *cache, litter *gone) {
    TAILQ_INIT(&gone->blocks);
    TAILQ_INIT(&gone->cursors);
    pthread_mutex_lock(&cache->lock);
}

static void unlock(rf_block_cache *cache, litter *gone) {
    pthread_mutex_unlock(&cache->lock);
    for (rf_block *block = TAILQ_FIRST(&gone->blocks), *next; block; block = next) {
        next = TAILQ_NEXT(block, link);
        rf_block_free(block);
    }
    for (rf_cursor *cursor = TAILQ_FIRST(&gone->cursors), *next; cursor; cursor = next) {
        next = TAILQ_NEXT(cursor, link);
        RF_ARROW_RELEASE(&cursor->stream);
        free(cursor);
    }
}

static void make_idle(rf_block_cache *cache, rf_block *block) {
    block->bytes = block->column->block_bytes * (block->converted ? 2 : 1);
    cache->bytes += block->bytes;
    TAILQ_INSERT_TAIL(&cache->idle, block, link);
}

static void take_idle(rf_block_cache *cache, rf_block *block) {
    cache->bytes -= block->bytes;
    TAILQ_REMOVE(&cache->idle, block, link);
}

static void drop_block(rf_block *block, litter *gone) {
    block->column->blocks[block->number] = NULL;
    TAILQ_INSERT_TAIL(&gone->blocks, block, link);
}

static void drop_cursor(rf_block_cache *cache, rf_cursor *cursor, litter *gone) {
    cache->cursor_count--;
    TAILQ_REMOVE(&cache->cursors, cursor, link);
    TAILQ_INSERT_TAIL(&gone->cursors, cursor, link);
}

static void trim(rf_block_cache *cache, allowance most, litter *gone) {
    for (rf_block *block; cache->bytes > most.block_bytes && (block = TAILQ_FIRST(&cache->idle));) {
        if (!TAILQ_NEXT(block, link)) break; /* the latest always stays */
        take_idle(cache, block);
        drop_block(block, gone);
    }
    for (rf_cursor *cursor = TAILQ_FIRST(&cache->cursors), *next;
         cursor && cache->cursor_count > most.cursors; cursor = next) {
        next = TAILQ_NEXT(cursor, link);
        if (!cursor->is_busy) drop_cursor(cache, cursor, gone);
    }
}

/* NULL without memory. */
static rf_cursor *nearest_cursor(rf_table *table, const rf_table_column *column, int64_t number) {
    rf_block_cache *cache = &table->cache;
    int64_t group = rf_last_start(column->first_blocks, table->group_count, number);
    rf_cursor *best = NULL, *cursor;
    TAILQ_FOREACH(cursor, &cache->cursors, link) {
        if (cursor->column == column && cursor->group == group && cursor->next <= number &&
            (!best || cursor->next > best->next))
            best = cursor;
    }
    if (best || !(best = malloc(sizeof *best))) return best;
    *best = (rf_cursor){column, group, .next = column->first_blocks[group],
                        .is_spilled = allowance_for(table, 1).spills};
    TAILQ_INSERT_TAIL(&cache->cursors, best, link);
    cache->cursor_count++;
    return best;
}

/* Decodes the cursor's next block, for which it lets go of the lock. */
static void advance(rf_table *table, rf_cursor *cursor, litter *gone, rf_error *err) {
    rf_block_cache *cache = &table->cache;
    cursor->is_busy = true;
    trim(cache, allowance_for(table, cache->most_readers), gone);
    unlock(cache, gone);
    rf_block *block = rf_cursor_decode(table, cursor, err);
    lock(cache, gone);
    cursor->is_busy = false;
    TAILQ_REMOVE(&cache->cursors, cursor, link);
    TAILQ_INSERT_TAIL(&cache->cursors, cursor, link);
    if (!block || ++cursor->next == cursor->column->first_blocks[cursor->group + 1])
        drop_cursor(cache, cursor, gone);
    if (block && block->column->blocks[block->number])
        TAILQ_INSERT_TAIL(&gone->blocks, block, link);
    else if (block)
        make_idle(cache, block->column->blocks[block->number] = block);
    pthread_cond_broadcast(&cache->changed);
}

/* Whether another read is under way in the cursor's row group, and will want its next block. To
 * run ahead of that one would only fill the cache. */
static bool is_behind_another(const rf_block_reader *reader, const rf_cursor *cursor) {
    const rf_block_reader *other;
    LIST_FOREACH(other, &reader->table->cache.readers, link) {
        if (other->column == reader->column && other->next < reader->next &&
            other->next >= reader->column->first_blocks[cursor->group] &&
            other->next <= cursor->next && other->last >= cursor->next)
            return true;
    }
    return false;
}

static void let_go(rf_block_reader *reader, litter *gone) {
    rf_block *block = reader->block;
    reader->block = NULL;
    if (!block) return;
    block->unread -= reader->rows_read;
    if (!--block->users && block->unread <= 0 && !block->column->is_shared)
        drop_block(block, gone);
    else if (!block->users)
        make_idle(&reader->table->cache, block);
}

rf_block *rf_block_reader_take(rf_block_reader *reader, int64_t number, rf_error *err) {
    rf_block_cache *cache = &reader->table->cache;
    rf_block *const *wanted = &reader->column->blocks[number];
    litter gone;
    lock(cache, &gone);
    let_go(reader, &gone);
    if (!reader->has_begun) {
        LIST_INSERT_HEAD(&cache->readers, reader, link);
        cache->reader_count++;
        cache->most_readers = RF_MAX(cache->most_readers, cache->reader_count);
    }
    reader->has_begun = true;
    reader->next = number;
    pthread_cond_broadcast(&cache->changed);
    while (!*wanted && rf_interrupt_check(err) == RF_OK) {
        rf_cursor *cursor = nearest_cursor(reader->table, reader->column, number);
        if (!cursor)
            rf_fail_memory(err);
        else if (cursor->is_busy || is_behind_another(reader, cursor))
            pthread_cond_wait(&cache->changed, &cache->lock);
        else
            advance(reader->table, cursor, &gone, err);
    }
    rf_block *block = reader->block = err->status == RF_OK ? *wanted : NULL;
    if (block && !block->users++) take_idle(cache, block);
    unlock(cache, &gone);
    return block;
}

void rf_block_reader_end(rf_block_reader *reader) {
    if (!reader->has_begun) return;
    rf_block_cache *cache = &reader->table->cache;
    litter gone;
    lock(cache, &gone);
    let_go(reader, &gone);
    LIST_REMOVE(reader, link);
    cache->reader_count--;
    pthread_cond_broadcast(&cache->changed);
    unlock(cache, &gone);
}

void rf_column_release(rf_table *table, const rf_table_column *column) {
    rf_block_cache *cache = &table->cache;
    litter gone;
    lock(cache, &gone);
    for (rf_block *block = TAILQ_FIRST(&cache->idle), *next; block; block = next) {
        next = TAILQ_NEXT(block, link);
        if (column && block->column != column) continue;
        take_idle(cache, block);
        drop_block(block, &gone);
    }
    for (rf_cursor *cursor = TAILQ_FIRST(&cache->cursors), *next; cursor; cursor = next) {
        next = TAILQ_NEXT(cursor, link);
        if (!cursor->is_busy && (!column || cursor->column == column))
            drop_cursor(cache, cursor, &gone);
    }
    unlock(cache, &gone);
}

void rf_table_release(rf_table *table) {
    if (!table) return;
    rf_column_release(table, NULL);
    rf_table_close_files(table);
}
