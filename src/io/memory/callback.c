/* Rows that a function of the program gives. It gives only whole consecutive rows, so those for a
 * read with a step, or for a part of a row or of a chunk, pass through a buffer. */
#include "io/memory/private.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    BUFFER_BYTES = 256 << 10,
    WIDEST_GAP_BYTES = 4 << 10, /* rows that lie further apart are asked for one by one */
};

typedef struct {
    rf_program_source base;
    rf_read_callback *read;
    void *user;
    int64_t chunk_rows;
    pthread_mutex_t lock; /* over the calls, and all that follows */
    char *buffer;         /* for buffer_rows(), from its first use until release */
    int64_t first, rows;  /* that it holds */
} callback_source;

static int64_t buffer_rows(const callback_source *c) {
    if (c->chunk_rows > 1) return c->chunk_rows;
    return RF_MAX(RF_MIN(BUFFER_BYTES / RF_MAX(c->base.row_bytes, 1), c->base.info.dim[0]), 1);
}

static rf_status call(const callback_source *c, int64_t first, int64_t rows, void *to,
                      rf_error *err) {
    int code = c->read(c->user, first, rows, to);
    if (code == 0) return RF_OK;
    return rf_fail(err, RF_ERR_IO,
                   "cannot read rows %" PRId64 " to %" PRId64 " of %s: its callback returned %d",
                   first, first + rows - 1, c->base.info.name, code);
}

/* The address of the rows in the buffer, or NULL on failure. */
static const char *buffered(callback_source *c, int64_t first, int64_t rows, rf_error *err) {
    if (first >= c->first && first + rows <= c->first + c->rows)
        return c->buffer + (first - c->first) * c->base.row_bytes;
    if (!c->buffer && !(c->buffer = malloc((size_t)(buffer_rows(c) * c->base.row_bytes)))) {
        rf_fail_memory(err);
        return NULL;
    }
    c->first = first;
    c->rows = call(c, first, rows, c->buffer, err) == RF_OK ? rows : 0;
    return c->rows ? c->buffer : NULL;
}

static bool chunk_around(const rf_array_source *source, int64_t row, int64_t *first, int64_t *end) {
    const callback_source *c = (const callback_source *)source;
    *first = row - row % c->chunk_rows;
    *end = RF_MIN(*first + c->chunk_rows, c->base.info.dim[0]);
    return c->chunk_rows > 1;
}

/* Runs of whole chunks go straight to their place, and the other rows through the buffer. */
static rf_status read_by_chunk(callback_source *c, int64_t start, int64_t step, int64_t count,
                               char *to, rf_error *err) {
    int64_t row_bytes = c->base.row_bytes;
    for (int64_t done = 0, taken, first, end; done < count; done += taken) {
        int64_t row = start + done * step, left = count - done;
        chunk_around(&c->base.source, row, &first, &end);
        if (step == 1 && row == first && row + left >= end) {
            taken = row + left == c->base.info.dim[0] ? left : left - left % c->chunk_rows;
            if (call(c, row, taken, to + done * row_bytes, err) != RF_OK) return err->status;
            continue;
        }
        const char *from = buffered(c, first, end - first, err);
        if (!from) return err->status;
        taken = RF_MIN(left, rf_ceil_div(end - row, step));
        rf_copy_rows_by_step(to + done * row_bytes, from + (row - first) * row_bytes, row_bytes,
                             step, taken);
    }
    return RF_OK;
}

/* How many of the wanted rows one call gives. */
static int64_t rows_per_call(const callback_source *c, int64_t step) {
    if (step == 1) return INT64_MAX;
    return step - 1 > WIDEST_GAP_BYTES / c->base.row_bytes ? 1 : (buffer_rows(c) - 1) / step + 1;
}

static rf_status read_by_step(callback_source *c, int64_t start, int64_t step, int64_t count,
                              char *to, rf_error *err) {
    int64_t row_bytes = c->base.row_bytes, most = rows_per_call(c, step);
    for (int64_t done = 0, taken; done < count; done += taken) {
        int64_t row = start + done * step;
        taken = RF_MIN(count - done, most);
        if (step == 1 || taken == 1) {
            if (call(c, row, taken, to + done * row_bytes, err) != RF_OK) return err->status;
            continue;
        }
        const char *from = buffered(c, row, (taken - 1) * step + 1, err);
        if (!from) return err->status;
        rf_copy_rows_by_step(to + done * row_bytes, from, row_bytes, step, taken);
    }
    return RF_OK;
}

static rf_status read_rows(rf_array_source *source, int64_t start, int64_t step, int64_t count,
                           const rf_read_target *targets, int target_count, rf_error *err) {
    callback_source *c = (callback_source *)source;
    if (count == 0 || target_count == 0 || c->base.row_bytes == 0) return RF_OK;
    pthread_mutex_lock(&c->lock);
    rf_status status = (c->chunk_rows > 1 ? read_by_chunk : read_by_step)(c, start, step, count,
                                                                          targets[0].rows, err);
    pthread_mutex_unlock(&c->lock);
    for (int i = 1; i < target_count && status == RF_OK; i++)
        memcpy(targets[i].rows, targets[0].rows, (size_t)(count * c->base.row_bytes));
    return status;
}

static rf_status read_bytes(rf_array_source *source, rf_read_target target, int64_t first,
                            int64_t bytes, int64_t cache_bytes, rf_error *err) {
    callback_source *c = (callback_source *)source;
    int64_t row_bytes = c->base.row_bytes, done = 0;
    (void)cache_bytes;
    pthread_mutex_lock(&c->lock);
    while (done < bytes) {
        int64_t at = first + done, row, end;
        if (!chunk_around(source, at / row_bytes, &row, &end))
            end = RF_MIN(rf_ceil_div(first + bytes, row_bytes), row + buffer_rows(c));
        const char *from = buffered(c, row, end - row, err);
        if (!from) break;
        int64_t within = at - row * row_bytes, taken = RF_MIN(bytes - done, end * row_bytes - at);
        memcpy((char *)target.rows + done, from + within, (size_t)taken);
        done += taken;
    }
    pthread_mutex_unlock(&c->lock);
    return done < bytes ? err->status : RF_OK;
}

static rf_source_layout layout_of(const rf_array_source *source, int threads, int64_t cache_bytes) {
    const callback_source *c = (const callback_source *)source;
    (void)threads, (void)cache_bytes;
    return (rf_source_layout){.route = RF_READ_SERIAL,
                              .how = "on one thread at a time",
                              .part_count = 1,
                              .chunk_rows = c->chunk_rows,
                              .cache_bytes = buffer_rows(c) * c->base.row_bytes};
}

static void release(rf_array_source *source) {
    callback_source *c = (callback_source *)source;
    if (pthread_mutex_trylock(&c->lock) != 0) return; /* a pass of another context is reading */
    free(c->buffer);
    c->buffer = NULL;
    c->rows = 0;
    pthread_mutex_unlock(&c->lock);
}

static const rf_source_ops callback_ops = {.read = read_rows,
                                           .read_bytes = read_bytes,
                                           .layout = layout_of,
                                           .chunk_around = chunk_around,
                                           .release = release,
                                           .identity = rf_program_source_identity};

rf_status rf_callback_source_open(const rf_source_shape *shape, rf_read_callback *read, void *user,
                                  int64_t chunk_rows, const rf_dataset_info **out, rf_error *err) {
    *out = NULL;
    if (!read) return rf_fail(err, RF_ERR_JOB, "the callback of %s is NULL", shape->name);
    callback_source *c = rf_program_source_new(sizeof *c, &callback_ops, "a callback", shape, err);
    if (!c) return err->status;
    c->read = read;
    c->user = user;
    c->chunk_rows = RF_MAX(RF_MIN(chunk_rows, shape->dim[0]), 1);
    c->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    *out = &c->base.info;
    return RF_OK;
}
