/* src/io/arrow/table.h: the row groups of one file or of many, or batches in memory, as sources
 * (base/source.h) of a table's leaves. It lives as long as its arena. Local.
 *
 * A column is what is decoded together: a member that is no struct, reached through structs. Before
 * a leaf is first used its column is summarised and then measured. Each step takes a share of the
 * table, and gives words that the ranks must combine. Call all but the last inside a guard, while
 * no read is under way. */
#ifndef RF_IO_ARROW_TABLE_H
#define RF_IO_ARROW_TABLE_H
#include "base/source.h"
#include "base/type.h"
#include "io/fs/file_identity.h"
#include "riffle_arrow.h"

typedef struct rf_table rf_table;

typedef struct {
    const char *path;
    rf_format format;
    const char *group_rows; /* an int64 for each, unaligned */
    int64_t group_count;
} rf_table_file;

/* All of it is borrowed. */
typedef struct {
    const riffle_table_library *library; /* NULL for the one that is lent */
    const rf_type *type;
    int64_t rows; /* which may be fewer than the files have */
    const rf_table_file *files;
    int file_count;
    rf_file_set_identity identity;
} rf_table_parts;

/* What a rank has. The first two must be the same on all. */
typedef struct {
    int threads;
    int64_t memory;
    const char *scratch; /* or NULL */
} rf_table_budget;

rf_table *rf_table_new(rf_arena *arena, const rf_table_parts *parts, rf_table_budget budget);

/* The first `maxima` combine by the maximum, and the rest by sums. */
typedef struct {
    uint64_t *at;
    size_t count, maxima;
} rf_table_words;

int rf_table_leaf_count(const rf_table *table); /* with those of the values of lists */
/* Raises if the leaf cannot be read. False if its column is ready. */
bool rf_table_needs_steps(rf_table *table, int leaf);
rf_table_words rf_table_summarise(rf_table *table, int leaf, int share, int shares, rf_error *err);
rf_table_words rf_table_measure(rf_table *table, int leaf, rf_table_words summary, int share,
                                int shares, rf_error *err);
void rf_table_make_ready(rf_table *table, int leaf, rf_table_words measures);

/* Of a leaf that is ready, as base/type.h numbers them. That of lists has only `valid` to read.
 * The second is for strings whose length varies, and for lists, which have no `values`. */
const rf_dataset_info *rf_table_leaf(rf_table *table, int leaf);
const rf_sequences_info *rf_table_sequences(rf_table *table, int leaf);
/* The values of such an array where they lie in a batch of the whole table, if they need no
 * conversion; otherwise NULL. */
const void *rf_table_in_place(const rf_dataset_info *info, const struct ArrowSchema *schema,
                              const struct ArrowArray *batch);

/* These spare what reads are using, and any thread may call them. The second also frees what has
 * been decoded, and accepts NULL. */
void rf_table_close_files(rf_table *table);
void rf_table_release(rf_table *table);
#endif
