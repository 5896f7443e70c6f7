/* riffle_wrap_arrow: each of a table's arrays is wrapped, and calls put those together. */
#include "api/values.h"
#include "base/leaves.h"
#include "io/arrow/in_memory.h"
#include "io/arrow/library.h"

#include <stdlib.h>

void riffle_lend_tables(const riffle_table_library *library) { rf_table_library_lend(library); }

typedef struct {
    rf_kept_table kept;
    atomic_int references;
} shared_table;

typedef struct {
    shared_table *table;
    const rf_dataset_info *info;
} wrapped_array;

static void let_go(shared_table *table) {
    if (--table->references) return;
    rf_kept_table_close(&table->kept);
    free(table);
}

static void release_array(void *user) { let_go(((wrapped_array *)user)->table); }

static void drop_blocks(void *user) {
    rf_array_source *source = ((wrapped_array *)user)->info->handle;
    source->ops->release(source);
}

static int read_rows(void *user, int64_t first_row, int64_t rows, void *to) {
    const rf_dataset_info *info = ((wrapped_array *)user)->info;
    return (int)info->handle->ops->read(info->handle, first_row, 1, rows,
                                        &(rf_read_target){info->leaf, to}, 1, &(rf_error){0});
}

typedef struct {
    riffle_context *context;
    shared_table *table;
    rf_arena *arena;
    RF_LIST(riffle_value *) made; /* to be released at the end */
    int next_value_leaf;
    riffle_value *result;
} building;

static riffle_value *noted(building *b, riffle_value *value) {
    if (!value) rf_reraise(b->arena, rf_api_error(), (rf_pos){0});
    RF_PUSH(b->arena, b->made, value);
    return value;
}

#define CALL(b, name, ...) noted(b, riffle_call((b)->context, name, RIFFLE_ARGS(__VA_ARGS__)))

static riffle_value *number(building *b, int64_t n) { return noted(b, riffle_int(b->context, n)); }
static riffle_value *flag(building *b, bool on) { return noted(b, riffle_bool(b->context, on)); }
static riffle_value *text(building *b, const char *s) {
    return noted(b, riffle_text(b->context, s));
}

static riffle_value *wrapped(building *b, const rf_dataset_info *info) {
    wrapped_array *user = RF_NEW(b->arena, wrapped_array, 1);
    *user = (wrapped_array){b->table, info};
    riffle_source source = {.array = {(void *)rf_kept_table_values(&b->table->kept, info),
                                      (riffle_dtype)info->dtype, .ndim = info->ndim},
                            .release = release_array,
                            .user = user};
    memcpy(source.array.shape, info->dim, sizeof info->dim);
    if (!source.array.data) source.read = read_rows, source.unpin = drop_blocks;
    b->table->references++;
    riffle_value *value = noted(b, riffle_wrap_source(b->context, &source));
    value->expression->wrapped.source->is_own = true;
    return value;
}

static riffle_value *strings_of(building *b, const rf_type *type, int leaf) {
    rf_table *table = b->table->kept.table;
    const rf_dataset_info *padded = rf_table_leaf(table, leaf);
    const rf_sequences_info *s = type->length ? NULL : rf_table_sequences(table, leaf);
    int64_t is_uneven = s && s->has_zeros;
    if (s && !is_uneven)
        riffle_to_int(b->context,
                      CALL(b, "are_uneven", number(b, s->lengths->dim[0]), number(b, s->total),
                           number(b, s->longest)),
                      &is_uneven);
    if (!is_uneven)
        return CALL(b, "strings_of", wrapped(b, padded), flag(b, s), flag(b, type->is_text));
    riffle_value *shape[RF_MAX_DIMS];
    for (int axis = 0; axis < padded->ndim - 1; axis++) shape[axis] = number(b, padded->dim[axis]);
    riffle_value *lengths = CALL(b, "reshape", wrapped(b, s->lengths),
                                 noted(b, riffle_tuple(b->context, padded->ndim - 1, shape)));
    return CALL(b, "uneven_strings_of", wrapped(b, s->values), lengths, flag(b, type->is_text));
}

static riffle_value *value_of(building *b, const rf_type *type, int ndim, int *leaf);

static riffle_value *lists_of(building *b, const rf_type *type, int leaf) {
    const rf_sequences_info *s = rf_table_sequences(b->table->kept.table, leaf);
    riffle_value *offsets = wrapped(b, s->offsets), *none = noted(b, riffle_none(b->context));
    riffle_value *before = noted(b, riffle_slice(b->context, none, number(b, -1), none));
    riffle_value *after = noted(b, riffle_slice(b->context, number(b, 1), none, none));
    return CALL(b, "ragged_of", value_of(b, type->members->type, 1, &b->next_value_leaf),
                noted(b, riffle_index(b->context, offsets, before)),
                noted(b, riffle_index(b->context, offsets, after)), wrapped(b, s->lengths));
}

static riffle_value *records_of(building *b, const rf_type *type, int ndim, int *leaf) {
    riffle_value **arguments = RF_NEW(b->arena, riffle_value *, type->member_count + 1);
    arguments[0] = number(b, ndim);
    for (int i = 0; i < type->member_count; i++)
        arguments[i + 1] = noted(b, riffle_keyword(b->context, type->members[i].name,
                                                   value_of(b, type->members[i].type, ndim, leaf)));
    return noted(b, riffle_call(b->context, "records_of", type->member_count + 1, arguments));
}

/* `ndim` is of what the type lies in. It takes its leaves from *leaf on. */
static riffle_value *value_of(building *b, const rf_type *type, int ndim, int *leaf) {
    if (type->kind == RF_TYPE_RECORD) return records_of(b, type, ndim + type->ndim, leaf);
    int own = (*leaf)++;
    const rf_dataset_info *info = rf_table_leaf(b->table->kept.table, own);
    riffle_value *value = type->kind == RF_TYPE_LIST     ? lists_of(b, type, own)
                          : type->kind == RF_TYPE_STRING ? strings_of(b, type, own)
                                                         : wrapped(b, info);
    if (type->kind == RF_TYPE_TIME)
        value = noted(
            b, riffle_call_method(b->context, value, "view",
                                  RIFFLE_ARGS(text(b, rf_time_type_name(b->arena, type->time)))));
    if (type->is_utc || type->is_binary) value = CALL(b, "as_in_arrow", value);
    if (!info->valid) return value;
    return CALL(b, "nullable_of", value, wrapped(b, info->valid), text(b, info->name));
}

static void build(void *context) {
    building *b = context;
    const rf_kept_table *kept = &b->table->kept;
    b->next_value_leaf = kept->type->leaf_count;
    b->result =
        value_of(b, kept->is_one_column ? kept->type->members->type : kept->type, 1, &(int){0});
}

riffle_value *riffle_wrap_arrow(riffle_context *context, struct ArrowArrayStream *stream) {
    rf_error err = {0};
    shared_table *table = calloc(1, sizeof *table);
    if (!table) rf_fail_memory(&err);
    if (!stream || !stream->release) rf_fail(&err, RF_ERR_JOB, "the stream is NULL or released");
    building b = {context, table, .arena = table ? &table->kept.arena : NULL};
    if (table) table->references = 1;
    if (table && err.status == RF_OK && rf_kept_table_open(&table->kept, stream, &err) == RF_OK)
        rf_arena_guard(b.arena, build, &b, &err);
    if (stream) RF_ARROW_RELEASE(stream);
    for (int i = 0; i < b.made.count; i++)
        if (b.made.at[i] != b.result) riffle_release(b.made.at[i]);
    if (err.status != RF_OK) rf_api_report(&err);
    if (table) let_go(table);
    return b.result; // NOLINT(clang-analyzer-unix.Malloc): the values hold the table
}
