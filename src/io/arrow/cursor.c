/* Has the library decode the blocks of one column of one row group, in order. */
#include "io/arrow/table_private.h"

#include <stdlib.h>

static rf_status open_stream(rf_table *table, rf_cursor *cursor, rf_error *cause) {
    const riffle_table_library *library = table->parts.library;
    const rf_row_group *group = &table->groups[cursor->group];
    riffle_table_call call =
        rf_table_call(library, group->file->format, group->file->path, cursor->column->names);
    if (cursor->is_spilled) call.scratch = table->budget.scratch;
    table->has_open_files = true;
    if (!library->read(&call, group->number, cursor->column->block_rows, &cursor->stream))
        return RF_OK;
    return rf_fail(cause, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_FILE), "%s", call.error);
}

static rf_status fill(rf_table *table, rf_cursor *cursor, rf_block *block, rf_error *cause) {
    struct ArrowArrayStream *stream = &cursor->stream;
    if (!stream->release && open_stream(table, cursor, cause) != RF_OK) return cause->status;
    int code = stream->get_next(stream, &block->array);
    if (!code) code = stream->get_schema(stream, &block->schema);
    if (code) {
        const char *text = rf_arrow_stream_error(stream, code);
        return rf_fail(cause, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_FILE), "%.*s",
                       (int)strcspn(text, "\n"), text);
    }
    /* The table may end within a block. */
    bool is_last = block->number == block->column->block_count - 1;
    int64_t rows = block->array.release ? block->array.length : 0;
    if (rows == block->unread || (is_last && rows > block->unread)) return RF_OK;
    return rf_fail(cause, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_FILE),
                   "a row group does not have the rows that its metadata says");
}

rf_block *rf_cursor_decode(rf_table *table, rf_cursor *cursor, rf_error *err) {
    rf_block *block = malloc(sizeof *block);
    if (!block) {
        rf_fail_memory(err);
        return NULL;
    }
    const int64_t *start = cursor->column->starts + cursor->next;
    *block =
        (rf_block){(rf_table_column *)cursor->column, cursor->next, .unread = start[1] - start[0]};
    rf_error cause = {0};
    if (fill(table, cursor, block, &cause) == RF_OK) return block;
    rf_column_fail(cursor->column->label, table->groups[cursor->group].file, &cause, err);
    rf_block_free(block);
    return NULL;
}

void rf_block_free(rf_block *block) {
    if (!block) return;
    for (rf_block_array *array = block->converted, *next; array; array = next) {
        next = array->next;
        free(array);
    }
    RF_ARROW_RELEASE(&block->array);
    RF_ARROW_RELEASE(&block->schema);
    free(block);
}

rf_arrow_rows rf_block_rows(const rf_block *block) {
    const int64_t *start = block->column->starts + block->number;
    return (rf_arrow_rows){&block->schema, &block->array, 0, start[1] - start[0]};
}

const rf_table_file *rf_block_file(const rf_table *table, const rf_block *block) {
    int64_t group = rf_last_start(block->column->first_blocks, table->group_count, block->number);
    return table->groups[group].file;
}

void rf_table_close_files(rf_table *table) {
    if (!table->has_open_files) return;
    table->has_open_files = false;
    const riffle_table_library *library = table->parts.library;
    if (library->close_files) library->close_files(library->user);
}
