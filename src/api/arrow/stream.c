/* riffle_stream_arrow. The parts (io/arrow/batches.h) that have a row for each of the value's come
 * from one stream. The values of lists and of uneven strings move at another pace, so they are
 * persisted first, and computed a slice at a time. On several ranks all parts are. */
#include "api/draft.h"
#include "api/values.h"
#include "io/arrow/batches.h"
#include "io/inputs/entry.h"
#include "lang/numpy/tables/parts.h"

#include <errno.h>
#include <stdlib.h>

enum { BATCH_BYTES = 16 << 20, BATCH_ROWS = 1 << 20 };

typedef struct {
    riffle_value *value; /* flat, once it is persisted */
    int64_t row_bytes;
    int place;       /* among the streamed arrays, or -1 */
    int64_t earlier; /* the last 8 bytes of the batches before */
} part;

typedef struct {
    riffle_context *context;
    const riffle_value *value; /* while it is being opened */
    rf_blob packed_layout;
    rf_arena arena;
    const rf_type *layout;
    part *parts;
    riffle_value **listed, **kept; /* room for each part */
    int part_count;
    bool has_begun;
    riffle_stream *stream;
    riffle_batch batch; /* without a stream, all the rows */
    int64_t next_row;
    rf_error err;
} exporting;

static rf_status fail_as_the_call(rf_error *err) {
    if (err->status == RF_OK) *err = *rf_api_error();
    return err->status;
}

static void find_layout(rf_context *cx, rf_object *x, void *data) {
    rf_entry entry = {.type = rf_to_column_parts(cx, x).layout};
    ((exporting *)data)->packed_layout = rf_entry_pack(cx->arena, &entry);
}

static void keep_layout(void *context) {
    exporting *e = context;
    e->layout = rf_entry_unpack(&e->arena, NULL, e->packed_layout).type;
    int count = rf_layout_part_count(e->layout);
    int64_t *row_bytes = RF_NEW(&e->arena, int64_t, count);
    rf_layout_row_bytes(e->layout, row_bytes);
    e->listed = RF_NEW(&e->arena, riffle_value *, count);
    e->kept = RF_NEW(&e->arena, riffle_value *, count);
    e->parts = RF_NEW(&e->arena, part, count);
    for (int i = 0; i < count; i++) e->parts[i] = (part){.row_bytes = row_bytes[i], .place = -1};
    e->part_count = count;
}

static rf_status examine(riffle_context *context, void *argument, rf_error *err) {
    exporting *e = argument;
    rf_expression *expression = e->value->expression;
    if (rf_draft_visit_afresh(context, expression, expression->openings, find_layout, e, err))
        return err->status;
    return rf_arena_guard(&e->arena, keep_layout, e, err);
}

static bool is_streamed(const exporting *e, const part *p) {
    return p->row_bytes && riffle_rank_count(e->context) == 1;
}

static rf_status persist_parts(exporting *e, rf_error *err) {
    int count = 0;
    for (part *p = e->parts; p < e->parts + e->part_count; p++)
        if (!is_streamed(e, p))
            e->listed[count++] = riffle_call(e->context, "ravel", RIFFLE_ARGS(p->value));
    if (count && riffle_persist(e->context, count, e->listed, e->kept)) fail_as_the_call(err);
    for (int i = 0; i < count; i++) riffle_release(e->listed[i]);
    riffle_value **kept = e->kept;
    for (part *p = e->parts; err->status == RF_OK && p < e->parts + e->part_count; p++) {
        if (is_streamed(e, p)) continue;
        riffle_release(p->value);
        p->value = *kept++;
    }
    return err->status;
}

static rf_status begin(exporting *e, rf_error *err) {
    e->has_begun = true;
    if (persist_parts(e, err) != RF_OK) return err->status;
    int count = 0;
    for (part *p = e->parts; p < e->parts + e->part_count; p++)
        if (is_streamed(e, p)) e->listed[p->place = count++] = p->value;
    if (count) {
        e->stream = riffle_stream_open(e->context, RIFFLE_HOST, count, e->listed);
        return e->stream ? RF_OK : fail_as_the_call(err);
    }
    riffle_array first;
    if (riffle_layout_of(e->context, e->parts->value, &first)) return fail_as_the_call(err);
    e->batch.rows = first.shape[0] * rf_dtype_size((rf_dtype)first.dtype) / e->parts->row_bytes;
    return RF_OK;
}

static rf_status read_persisted(const exporting *e, const part *p, int64_t first, int64_t bytes,
                                void *to, rf_error *err) {
    riffle_context *context = e->context;
    riffle_array all;
    if (riffle_layout_of(context, p->value, &all)) return fail_as_the_call(err);
    int64_t size = rf_dtype_size((rf_dtype)all.dtype);
    riffle_value *made[] = {riffle_int(context, first / size),
                            riffle_int(context, (first + bytes) / size), riffle_none(context), NULL,
                            NULL};
    made[3] = riffle_slice(context, made[0], made[1], made[2]);
    made[4] = riffle_index(context, p->value, made[3]);
    riffle_target target = {made[4], {to, .dtype = all.dtype}, .capacity = bytes};
    if (riffle_compute(context, 1, &target)) fail_as_the_call(err);
    for (size_t i = 0; i < sizeof made / sizeof(riffle_value *); i++) riffle_release(made[i]);
    return err->status;
}

static rf_status read_part(void *context, int number, int64_t first, int64_t bytes, void *to,
                           rf_error *err) {
    const exporting *e = context;
    const part *p = &e->parts[number];
    if (p->place < 0) return read_persisted(e, p, first, bytes, to, err);
    first -= e->batch.first_row * p->row_bytes;
    memcpy(to, first < 0 ? (char *)&p->earlier : (char *)e->batch.arrays[p->place].data + first,
           (size_t)bytes);
    return RF_OK;
}

static rf_status take_batch(exporting *e, rf_error *err) {
    for (part *p = e->parts; e->batch.rows && p < e->parts + e->part_count; p++) {
        int64_t size = sizeof p->earlier, end = e->next_row * p->row_bytes;
        if (p->place >= 0 && p->row_bytes >= size)
            read_part(e, (int)(p - e->parts), end - size, size, &p->earlier, err);
    }
    if (riffle_stream_next(e->stream, &e->batch)) return fail_as_the_call(err);
    for (const part *p = e->parts; e->batch.arrays && p < e->parts + e->part_count; p++) {
        if (p->place < 0) continue;
        const riffle_array *rows = &e->batch.arrays[p->place];
        int64_t bytes = rf_dtype_size((rf_dtype)rows->dtype);
        for (int axis = 1; axis < rows->ndim; axis++) bytes *= rows->shape[axis];
        if (bytes != p->row_bytes)
            return rf_fail(err, RF_ERR_IO, "an input has changed since the stream was made");
    }
    if (e->batch.arrays) return RF_OK;
    riffle_stream_close(e->stream);
    e->stream = NULL;
    return RF_OK;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    exporting *e = stream->private_data;
    return rf_arrow_make_schema(e->layout, NULL, out, &e->err) ? ENOMEM : 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    exporting *e = stream->private_data;
    rf_error *err = &e->err;
    out->release = NULL;
    if (!e->has_begun) begin(e, err);
    while (err->status == RF_OK && e->stream && e->next_row >= e->batch.first_row + e->batch.rows)
        take_batch(e, err);
    int64_t left = e->batch.first_row + e->batch.rows - e->next_row;
    if (err->status == RF_OK && left > 0 &&
        rf_arrow_make_batch(&(rf_part_reader){e->layout, read_part, e}, e->next_row,
                            RF_MIN(left, BATCH_ROWS), BATCH_BYTES, out, err) == RF_OK)
        e->next_row += out->length;
    return err->status == RF_OK ? 0 : err->status == RF_ERR_MEMORY ? ENOMEM : EIO;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((exporting *)stream->private_data)->err.text;
}

static void destroy(exporting *e) {
    riffle_stream_close(e->stream);
    for (int i = 0; i < e->part_count; i++) riffle_release(e->parts[i].value);
    rf_arena_free(&e->arena);
    free(e);
}

static void release(struct ArrowArrayStream *stream) {
    destroy(stream->private_data);
    stream->release = NULL;
}

static riffle_status split(exporting *e, riffle_value *value) {
    riffle_value *all = riffle_call(e->context, "column_parts", RIFFLE_ARGS(value));
    bool has_failed = false;
    for (int i = 0; i < e->part_count && !has_failed; i++) {
        riffle_value *number = riffle_int(e->context, i);
        has_failed = !(e->parts[i].value = riffle_index(e->context, all, number));
        riffle_release(number);
    }
    riffle_release(all);
    return has_failed ? riffle_error_status() : RIFFLE_OK;
}

riffle_status riffle_stream_arrow(riffle_context *context, riffle_value *value,
                                  struct ArrowArrayStream *out) {
    rf_error err = {0};
    if (!out) return rf_api_refuse("the stream is NULL");
    exporting *e = calloc(1, sizeof *e);
    if (!e) {
        rf_fail_memory(&err);
        return rf_api_report(&err);
    }
    rf_value_check(context, value, &err);
    *e = (exporting){context, .value = rf_value_hold(value)};
    riffle_status status = rf_run_locally(context, &err, examine, e);
    if (status == RIFFLE_OK) status = split(e, value);
    rf_value_drop(value);
    if (status == RIFFLE_OK)
        *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, e};
    else
        destroy(e);
    return status;
}
