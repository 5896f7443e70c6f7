/* src/io/arrow/in_memory.h: the batches of a stream, kept as the row groups of a table. */
#ifndef RF_IO_ARROW_IN_MEMORY_H
#define RF_IO_ARROW_IN_MEMORY_H
#include "io/arrow/table.h"

/* Start as {0}, and do not move it. */
typedef struct {
    rf_arena arena;
    const rf_type *type; /* records; a stream of anything else is their one member */
    bool is_one_column;
    rf_table *table; /* all of its leaves are ready */
    /* The rest is private. */
    struct ArrowSchema given, schema;
    RF_LIST(struct rf_kept_batch *) batches;
    riffle_table_library library;
} rf_kept_table;

/* Takes all the stream's batches. Fails if a column cannot be read. Close it even then. */
rf_status rf_kept_table_open(rf_kept_table *kept, struct ArrowArrayStream *stream, rf_error *err);
/* The values of one of the table's arrays, if they lie in one batch as they are wanted; or NULL. */
const void *rf_kept_table_values(const rf_kept_table *kept, const rf_dataset_info *info);
void rf_kept_table_close(rf_kept_table *kept);
#endif
