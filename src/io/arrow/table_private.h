/* src/io/arrow/table_private.h: a table from inside. Private to the files behind table.h. */
#ifndef RF_IO_ARROW_TABLE_PRIVATE_H
#define RF_IO_ARROW_TABLE_PRIVATE_H
#include "io/arrow/library.h"
#include "io/arrow/table.h"
#include "io/arrow/values.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

typedef struct {
    const rf_table_file *file;
    int64_t number; /* in the file */
} rf_row_group;

/* A column is decoded in blocks, which never reach from one row group into the next. */
typedef struct {
    const char *names[RF_DEEPEST_ARROW_TYPE];
    const char *label;
    RF_LIST(int) leaves;
    bool varies; /* it has strings or lists of any length */
    bool is_ready;
    _Atomic bool is_shared; /* several sources read each of its blocks */
    int64_t block_rows, block_bytes;
    int64_t block_count;
    int64_t *first_blocks;    /* by row group, and then their count */
    int64_t *starts;          /* the first row of each block, and then the table's rows */
    struct rf_block **blocks; /* those that are decoded */
} rf_table_column;

typedef struct {
    rf_arrow_leaf arrow;
    const char *label;
    rf_table_column *column;
    int list; /* the leaf of the lists that it is in, or -1 */
    int ndim;
    int64_t dim[RF_MAX_DIMS]; /* of its array, but for the first and a string's bytes */
    bool has_zeros;
    int64_t longest;
    int64_t *offsets; /* of each block's first string or list, and then the end of the last */
    const rf_dataset_info *info;
    const rf_sequences_info *sequences;
} rf_table_leaf_state;

/* What is decoded, and the streams that are open. Its lock is held only briefly, and never during a
 * call to the library. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    TAILQ_HEAD(, rf_block) idle; /* the next to go is first */
    TAILQ_HEAD(, rf_cursor) cursors;
    LIST_HEAD(, rf_block_reader) readers;
    int64_t bytes;
    int cursor_count, reader_count, most_readers;
} rf_block_cache;

struct rf_table {
    rf_arena *arena;
    rf_table_parts parts;
    rf_table_budget budget;
    int column_count;
    rf_row_group *groups;
    int64_t group_count, *group_starts, largest_group;
    RF_LIST(rf_table_leaf_state) leaves;
    /* Of the columns that are used. */
    int used_columns, streamed_columns; /* the second have several blocks in a row group */
    int64_t used_row_bytes;
    rf_block_cache cache;
    _Atomic bool has_open_files; /* the library may have */
};

/* table.c. The last of `count` ascending starts that is at most `at`. */
int64_t rf_last_start(const int64_t *starts, int64_t count, int64_t at);
/* Records a cause with the column and the file. */
rf_status rf_column_fail(const char *label, const rf_table_file *file, const rf_error *cause,
                         rf_error *err);

/* measure_cache.c. From any thread. The first fills the words, unless it knows none. */
bool rf_measures_recall(rf_hash128 key, rf_table_words words);
void rf_measures_remember(rf_hash128 key, rf_table_words words);

/* cursor.c: one column of one row group, from block to block. */

typedef struct rf_cursor {
    const rf_table_column *column;
    int64_t group, next; /* the block that it gives next */
    struct ArrowArrayStream stream;
    bool is_busy, is_spilled; /* the second, if its rows are to wait in scratch */
    TAILQ_ENTRY(rf_cursor) link;
} rf_cursor;

/* An array of a block, converted. */
typedef struct rf_block_array {
    struct rf_block_array *next;
    const void *key;
    int64_t words[];
} rf_block_array;

typedef struct rf_block {
    rf_table_column *column;
    int64_t number;
    struct ArrowSchema schema;
    struct ArrowArray array;
    rf_block_array *_Atomic converted;
    int users;
    int64_t bytes, unread; /* the second is rows */
    TAILQ_ENTRY(rf_block) link;
} rf_block;

/* Start the cursor with its first three. It leaves `next` as it is. NULL on failure. */
rf_block *rf_cursor_decode(rf_table *table, rf_cursor *cursor, rf_error *err);
void rf_block_free(rf_block *block); /* accepts NULL */
rf_arrow_rows rf_block_rows(const rf_block *block);
const rf_table_file *rf_block_file(const rf_table *table, const rf_block *block);

/* block_cache.c */

/* One read, which takes blocks in their order. Start with the first three. */
typedef struct rf_block_reader {
    rf_table *table;
    rf_table_column *column;
    int64_t last;
    /* Of the block at hand. That is freed once all its rows are read, unless its column is shared.
     */
    int64_t rows_read;
    /* The rest is the cache's. */
    bool has_begun;
    int64_t next; /* the first block that it may still want */
    rf_block *block;
    LIST_ENTRY(rf_block_reader) link;
} rf_block_reader;

/* The block lasts until the next of these two calls. NULL on failure. */
rf_block *rf_block_reader_take(rf_block_reader *reader, int64_t number, rf_error *err);
void rf_block_reader_end(rf_block_reader *reader);
/* A column's share of what is held while so many threads read it. */
int64_t rf_block_cache_bytes(const rf_table *table, const rf_table_column *column, int threads);
/* As rf_table_release, for one column, or with NULL for all. */
void rf_column_release(rf_table *table, const rf_table_column *column);
#endif
