/* A table's row groups, columns and leaves. */
#include "base/leaves.h"
#include "io/arrow/table_private.h"
#include "io/chunked/descriptor.h"
#include "io/inputs/entry.h"

int64_t rf_last_start(const int64_t *starts, int64_t count, int64_t at) {
    int64_t low = 0;
    for (int64_t high = count; high - low > 1;) {
        int64_t middle = (low + high) / 2;
        *(starts[middle] <= at ? &low : &high) = middle;
    }
    return low;
}

rf_status rf_column_fail(const char *label, const rf_table_file *file, const rf_error *cause,
                         rf_error *err) {
    if (cause->status == RF_OK) return err->status;
    return rf_fail(err, RF_BECAUSE(cause->status, cause->cause),
                   "cannot read column '%s' of %s: %s", label, file->path, cause->text);
}

/* Those without rows are left out. */
static void list_groups(rf_table *table) {
    const rf_table_parts *parts = &table->parts;
    int64_t most = 0, row = 0;
    for (int i = 0; i < parts->file_count; i++) most += parts->files[i].group_count;
    table->groups = RF_NEW(table->arena, rf_row_group, most);
    table->group_starts = RF_NEW(table->arena, int64_t, most + 1);
    for (const rf_table_file *file = parts->files; file < parts->files + parts->file_count; file++)
        for (int64_t i = 0; i < file->group_count; i++) {
            int64_t rows = RF_MIN(rf_scalar_at(RF_I64, file->group_rows, i).i64, parts->rows - row);
            if (!rows) continue;
            table->groups[table->group_count++] = (rf_row_group){file, i};
            table->group_starts[table->group_count] = row += rows;
            table->largest_group = RF_MAX(table->largest_group, rows);
        }
}

/* `around` has what lies above the type. */
static void add_leaves(rf_table *table, const rf_type *type, rf_table_leaf_state around) {
    rf_arena *arena = table->arena;
    bool is_record = type->kind == RF_TYPE_RECORD && !type->obstacle;
    if (!around.column && (!is_record || type->ndim)) {
        around.column = RF_NEW(arena, rf_table_column, 1);
        table->column_count++;
        around.column->label = around.label;
        memcpy(around.column->names, around.arrow.names, sizeof around.arrow.names);
    }
    for (int axis = 0; axis < type->ndim; axis++) {
        around.dim[around.ndim++] = type->dim[axis];
        around.arrow.width = rf_saturating_times(around.arrow.width, type->dim[axis]);
    }
    if (!is_record) {
        around.arrow.type = type;
        around.column->varies |= type->kind == RF_TYPE_LIST || rf_length_varies(type);
        RF_PUSH(arena, around.column->leaves, table->leaves.count);
        RF_PUSH(arena, table->leaves, around);
        return;
    }
    int depth = 0;
    while (around.arrow.names[depth]) depth++;
    for (int i = 0; i < type->member_count; i++) {
        rf_table_leaf_state inner = around;
        inner.arrow.names[depth] = type->members[i].name;
        inner.label = rf_field_within(arena, around.label, type->members[i].name);
        add_leaves(table, type->members[i].type, inner);
    }
}

rf_table *rf_table_new(rf_arena *arena, const rf_table_parts *parts, rf_table_budget budget) {
    rf_table *table = RF_NEW(arena, rf_table, 1);
    *table = (rf_table){.arena = arena,
                        .parts = *parts,
                        .budget = budget,
                        .cache = {PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}};
    TAILQ_INIT(&table->cache.idle);
    TAILQ_INIT(&table->cache.cursors);
    rf_error err = {0};
    const rf_table_file *first = parts->files;
    if (!parts->library &&
        !(table->parts.library = rf_table_library("read", first->format, first->path, &err)))
        rf_reraise(arena, &err, (rf_pos){0});
    list_groups(table);
    add_leaves(table, parts->type, (rf_table_leaf_state){.arrow.width = 1, .list = -1, .ndim = 1});
    for (int i = 0; i < parts->type->leaf_count; i++) {
        rf_table_leaf_state list = table->leaves.at[i];
        if (list.arrow.type->kind != RF_TYPE_LIST) continue;
        list.arrow.is_listed = true;
        list.list = i;
        add_leaves(table, list.arrow.type->members->type, list);
    }
    return table;
}

int rf_table_leaf_count(const rf_table *table) { return table->leaves.count; }

bool rf_table_needs_steps(rf_table *table, int leaf) {
    const rf_table_leaf_state *own = &table->leaves.at[leaf];
    const char *obstacle = own->arrow.type->obstacle;
    if (own->arrow.width > INT32_MAX) obstacle = "has over 2^31 elements in a row";
    if (obstacle)
        RF_RAISE_IO_AS(table->arena, RF_CAUSE_UNSUPPORTED, "column '%s' of %s %s", own->label,
                       table->parts.files->path, obstacle);
    return !own->column->is_ready;
}
