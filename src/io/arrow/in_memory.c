#include "io/arrow/in_memory.h"

#include "io/arrow/library.h"
#include "io/arrow/types.h"

#include <errno.h>
#include <stdlib.h>

enum { BUDGET_BYTES = 256 << 20 };

/* The second is the first, or a struct around it, and owns nothing. */
typedef struct rf_kept_batch {
    struct ArrowArray given, array, *child;
    const void *no_buffer;
} kept_batch;

static bool has_nulls(const struct ArrowSchema *schema, const struct ArrowArray *array,
                      const char *const *names) {
    if (array->null_count || (array->dictionary && array->dictionary->null_count)) return true;
    for (int64_t i = 0; i < array->n_children; i++) {
        const struct ArrowSchema *child = schema->children[i];
        if ((!*names || !strcmp(child->name ? child->name : "", *names)) &&
            has_nulls(child, array->children[i], names + (*names != NULL)))
            return true;
    }
    return false;
}

static int summarise(riffle_table_call *call, riffle_column_summary *out) {
    const rf_kept_table *kept = call->user;
    for (int i = 0; i < kept->batches.count && !out->may_have_nulls; i++)
        out->may_have_nulls = has_nulls(&kept->schema, &kept->batches.at[i]->array, call->column);
    return 0;
}

/* A stream of views of one batch. */
typedef struct {
    const struct ArrowSchema *schema;
    struct ArrowArray rest;
    int64_t batch_rows;
} slicing;

static void forget_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void forget_array(struct ArrowArray *array) { array->release = NULL; }

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    *out = *((const slicing *)stream->private_data)->schema;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    slicing *s = stream->private_data;
    *out = s->rest;
    out->length = RF_MIN(out->length, s->batch_rows);
    s->rest.offset += out->length;
    s->rest.length -= out->length;
    return 0;
}

static void release(struct ArrowArrayStream *stream) {
    free(stream->private_data);
    stream->release = NULL;
}

static int read_group(riffle_table_call *call, int64_t group, int64_t batch_rows,
                      struct ArrowArrayStream *out) {
    const rf_kept_table *kept = call->user;
    slicing *s = malloc(sizeof *s);
    if (!s) {
        memccpy(call->error, strerror(ENOMEM), 0, sizeof call->error);
        return ENOMEM;
    }
    *s = (slicing){&kept->schema, kept->batches.at[group]->array, batch_rows};
    *out = (struct ArrowArrayStream){get_schema, get_next, NULL, release, s};
    return 0;
}

typedef struct {
    rf_kept_table *kept;
    struct ArrowArrayStream *stream;
} opening;

static void check(const opening *o, int code) {
    if (code)
        rf_raise(&o->kept->arena, RF_ERR_DATA, (rf_pos){0}, "cannot read Arrow's stream: %s",
                 rf_arrow_stream_error(o->stream, code));
}

static void take_schema(const opening *o) {
    rf_kept_table *kept = o->kept;
    check(o, o->stream->get_schema(o->stream, &kept->given));
    kept->is_one_column = strcmp(kept->given.format, "+s") != 0;
    kept->schema = kept->given;
    if (kept->is_one_column) {
        struct ArrowSchema **child = RF_NEW(&kept->arena, struct ArrowSchema *, 1);
        *child = &kept->given;
        kept->schema = (struct ArrowSchema){"+s", .n_children = 1, .children = child};
    }
    kept->schema.release = forget_schema;
    kept->type = rf_arrow_table_type(&kept->arena, &kept->schema);
    if (kept->type->obstacle)
        rf_raise(&kept->arena, RF_ERR_JOB, (rf_pos){0}, "the table has no columns");
}

/* False at the stream's end. */
static bool take_batch(const opening *o) {
    rf_kept_table *kept = o->kept;
    kept_batch *b = RF_NEW(&kept->arena, kept_batch, 1);
    RF_PUSH(&kept->arena, kept->batches, b);
    check(o, o->stream->get_next(o->stream, &b->given));
    b->child = &b->given;
    b->array = !kept->is_one_column
                   ? b->given
                   : (struct ArrowArray){b->given.length, .n_buffers = 1, .n_children = 1,
                                         .buffers = &b->no_buffer, .children = &b->child};
    b->array.release = forget_array;
    kept->batches.count -= !b->given.release;
    return b->given.release;
}

static void prepare_leaves(rf_kept_table *kept) {
    rf_error err = {0};
    for (int leaf = 0; leaf < rf_table_leaf_count(kept->table); leaf++) {
        if (!rf_table_needs_steps(kept->table, leaf)) continue;
        rf_table_words words = rf_table_summarise(kept->table, leaf, 0, 1, &err);
        words = rf_table_measure(kept->table, leaf, words, 0, 1, &err);
        if (err.status != RF_OK) rf_reraise(&kept->arena, &err, (rf_pos){0});
        rf_table_make_ready(kept->table, leaf, words);
    }
}

static void open_table(void *context) {
    const opening *o = context;
    rf_kept_table *kept = o->kept;
    take_schema(o);
    while (take_batch(o)) continue;
    int64_t *rows = RF_NEW(&kept->arena, int64_t, kept->batches.count);
    rf_table_file file = {"the table", RF_FORMAT_ARROW, (const char *)rows, kept->batches.count};
    kept->library =
        (riffle_table_library){.summarise = summarise, .read = read_group, .user = kept};
    rf_table_parts parts = {&kept->library, kept->type,
                            .files = rf_arena_copy(&kept->arena, &file, sizeof file),
                            .file_count = 1};
    for (int i = 0; i < kept->batches.count; i++)
        parts.rows += rows[i] = kept->batches.at[i]->array.length;
    kept->table = rf_table_new(&kept->arena, &parts, (rf_table_budget){1, BUDGET_BYTES, NULL});
    prepare_leaves(kept);
}

rf_status rf_kept_table_open(rf_kept_table *kept, struct ArrowArrayStream *stream, rf_error *err) {
    return rf_arena_guard(&kept->arena, open_table, &(opening){kept, stream}, err);
}

const void *rf_kept_table_values(const rf_kept_table *kept, const rf_dataset_info *info) {
    if (kept->batches.count != 1) return NULL;
    return rf_table_in_place(info, &kept->schema, &kept->batches.at[0]->array);
}

void rf_kept_table_close(rf_kept_table *kept) {
    rf_table_release(kept->table);
    for (int i = 0; i < kept->batches.count; i++) RF_ARROW_RELEASE(&kept->batches.at[i]->given);
    RF_ARROW_RELEASE(&kept->given);
    rf_arena_free(&kept->arena);
}
