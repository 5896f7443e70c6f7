#include "io/arrow/output.h"

#include "base/interrupt.h"
#include "base/stages.h"
#include "base/thread.h"
#include "io/arrow/batches.h"
#include "io/arrow/library.h"
#include "io/fs/file.h"
#include "io/fs/serialize.h"
#include "io/output/json.h"
#include "io/output/single_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    GROUP_ROWS = 1 << 20,
    LARGEST_GROUP_BYTES = 128 << 20,
    GROUPS_IN_A_BUDGET = 4, /* the library holds it again, encoded */
};

struct rf_output {
    rf_atomic_file file;
    rf_format format;
};

/* The staged columns, as a stream of row groups. */
typedef struct {
    rf_output *output;
    const rf_file_contents *contents;
    rf_arena arena;
    rf_type layout;
    rf_blob *metadata;
    const rf_storage *storage;
    rf_file *staged;
    int64_t rows, next_row;
    rf_error *err;
} writing;

static void put_counted(rf_packet *packet, const char *text) {
    int32_t length = (int32_t)strlen(text);
    rf_put_bytes(packet, &length, sizeof length);
    rf_put_bytes(packet, text, (size_t)length);
}

/* An attribute that is not text is given as JSON. A later one replaces an earlier. */
static rf_blob metadata_of(writing *w, const char *object) {
    const rf_content_attribute *all = w->contents->attributes.at;
    rf_packet packet = {.arena = &w->arena};
    int32_t count = 0;
    rf_put_bytes(&packet, &count, sizeof count);
    for (int i = 0; i < w->contents->attributes.count; i++) {
        bool counts = !strcmp(all[i].object, object);
        for (int k = i + 1; counts && k < w->contents->attributes.count; k++)
            counts = strcmp(all[k].object, object) != 0 || strcmp(all[k].name, all[i].name) != 0;
        if (!counts) continue;
        const rf_value *value = &all[i].value;
        put_counted(&packet, all[i].name);
        put_counted(&packet, value->kind == RF_VALUE_TEXT ? value->text
                                                          : rf_json_value_text(&w->arena, value));
        count++;
    }
    memcpy(packet.bytes, &count, sizeof count);
    return count ? rf_packet_blob(&packet) : (rf_blob){0};
}

/* Records at "/" are the table, and otherwise each dataset is a column. */
static void find_columns(void *context) {
    writing *w = context;
    const rf_content_dataset *all = w->contents->datasets.at;
    const rf_content_dataset *end = all + w->contents->datasets.count;
    if (all == end)
        rf_raise(&w->arena, RF_ERR_JOB, (rf_pos){0},
                 "%s needs a column; assign one, as in out[\"name\"] = x", w->output->file.label);
    RF_LIST(rf_member) members = {0};
    w->rows = all->form->dim[0];
    w->storage = all->column_storage;
    for (const rf_content_dataset *d = all; d < end; d++) {
        if (!d->column) continue;
        if (d->form->dim[0] != w->rows)
            rf_raise(&w->arena, RF_ERR_DATA, d->at,
                     "the columns of %s must be equally long, but '%s' has %" PRId64
                     " rows and '%s' has %" PRId64,
                     w->output->file.label, d->name + 1, d->form->dim[0], all->name + 1, w->rows);
        RF_PUSH(&w->arena, members, (rf_member){d->name + 1, d->column});
    }
    bool is_whole = all->column && !all->name[1];
    w->layout =
        is_whole ? *all->column
                 : (rf_type){RF_TYPE_RECORD, .members = members.at, .member_count = members.count};
    w->metadata = RF_NEW(&w->arena, rf_blob, w->layout.member_count + 1);
    w->metadata[0] = metadata_of(w, "/");
    for (int i = 0; !is_whole && i < members.count; i++)
        w->metadata[i + 1] = metadata_of(w, members.at[i].name - 1);
}

static rf_status read_staged(void *context, int part, int64_t first, int64_t bytes, void *to,
                             rf_error *err) {
    const writing *w = context;
    return rf_file_read(w->staged, w->contents->datasets.at[part].staged_at + first, to, bytes,
                        err);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    const writing *w = stream->private_data;
    return rf_arrow_make_schema(&w->layout, w->metadata, out, w->err) ? EIO : 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    writing *w = stream->private_data;
    int64_t rows = w->storage->chunk[0] ? w->storage->chunk[0] : GROUP_ROWS;
    int64_t bytes = RF_MIN(w->contents->memory / GROUPS_IN_A_BUDGET, LARGEST_GROUP_BYTES);
    out->release = NULL;
    if (rf_interrupt_check(w->err) == RF_OK && w->next_row < w->rows &&
        rf_arrow_make_batch(&(rf_part_reader){&w->layout, read_staged, w}, w->next_row,
                            RF_MIN(rows, w->rows - w->next_row), bytes, out, w->err) == RF_OK)
        w->next_row += out->length;
    return w->err->status ? EIO : 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((const writing *)stream->private_data)->err->text;
}

static void release(struct ArrowArrayStream *stream) { stream->release = NULL; }

static const char *compression_of(const rf_storage *storage) {
    static const char *const names[RF_CODEC_COUNT] = {
        [RF_PLAIN] = "none", [RF_GZIP] = "gzip",     [RF_ZSTD] = "zstd",
        [RF_LZ4] = "lz4",    [RF_SNAPPY] = "snappy", [RF_BROTLI] = "brotli"};
    return storage->sets_compression ? names[storage->compression] : NULL;
}

/* The library's own threads are in no group. */
static bool is_cancelled(void *group) {
    rf_thread_group *own = rf_own_group;
    rf_own_group = group;
    bool is_asked = rf_interrupt_signal();
    rf_own_group = own;
    return is_asked;
}

static rf_status complete(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    const char *label = output->file.label;
    const riffle_table_library *library = rf_table_library("write", output->format, label, err);
    if (!library) return err->status;
    writing w = {output, contents, .err = err};
    rf_moment started = rf_stage_begin();
    RF_TRY(rf_arena_guard(&w.arena, find_columns, &w, err));
    RF_TRY(rf_file_open(contents->staged_path, label, false, &w.staged, err));
    riffle_table_call call = rf_table_call(library, output->format, output->file.temporary, NULL);
    struct ArrowArrayStream groups = {get_schema, get_next, get_last_error, release, &w};
    riffle_table_writing how = {compression_of(w.storage),
                                w.storage->has_level ? &w.storage->level : NULL,
                                contents->threads,
                                contents->memory / 2,
                                is_cancelled,
                                rf_own_group};
    if (library->write(&call, &how, &groups) && rf_interrupt_check(err) == RF_OK)
        rf_fail(err, RF_ERR_IO, "cannot write %s: %s", label, call.error);
    rf_stage_end(RF_STAGE_ENCODE, 0, started);
done:
    rf_arena_free(&w.arena);
    return rf_file_close(w.staged, false, err);
}

static void close_output(rf_output *output) {
    if (output) rf_atomic_file_discard(&output->file);
    free(output);
}

/* The library is asked for now, so that no pass is run in vain. */
static rf_status check(rf_format format, const char *path, bool overwrite, rf_error *err) {
    const riffle_table_library *library = rf_table_library("write", format, path, err);
    if (!library || rf_output_check(path, overwrite, err) != RF_OK) return err->status;
    riffle_table_call call = rf_table_call(library, format, path, NULL);
    if (!library->write(&call, &(riffle_table_writing){0}, NULL)) return RF_OK;
    return rf_fail(err, RF_ERR_IO, "cannot write %s: %s", path, call.error);
}

static rf_status create(rf_format format, const char *path, const char *whole, bool overwrite,
                        rf_output **out, rf_error *err) {
    rf_output *output = *out = calloc(1, sizeof *output);
    if (!output) return rf_fail_memory(err);
    output->format = format;
    if (rf_atomic_file_create(&output->file, path, whole, overwrite, err) == RF_OK) return RF_OK;
    close_output(output);
    *out = NULL;
    return err->status;
}

static rf_status check_parquet(const char *path, bool overwrite, rf_error *err) {
    return check(RF_FORMAT_PARQUET, path, overwrite, err);
}

static rf_status check_arrow(const char *path, bool overwrite, rf_error *err) {
    return check(RF_FORMAT_ARROW, path, overwrite, err);
}

static rf_status create_parquet(const char *path, const char *whole, bool overwrite,
                                rf_output **out, rf_error *err) {
    return create(RF_FORMAT_PARQUET, path, whole, overwrite, out, err);
}

static rf_status create_arrow(const char *path, const char *whole, bool overwrite, rf_output **out,
                              rf_error *err) {
    return create(RF_FORMAT_ARROW, path, whole, overwrite, out, err);
}

static rf_status begin(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    (void)output, (void)contents;
    return err->status;
}

#define SHARED_SLOTS                                                                               \
    .describe_element = rf_element_describe_plain,                                                 \
    .temporary_path = rf_single_file_temporary_path, .begin = begin, .complete = complete,         \
    .end_edits = rf_no_edits_to_end, .finish = rf_single_file_finish,                              \
    .commit = rf_single_file_commit, .revert = rf_single_file_revert, .close = close_output

const rf_file_format rf_parquet_format = {
    .check_path = check_parquet, .create = create_parquet, SHARED_SLOTS};
const rf_file_format rf_arrow_format = {
    .check_path = check_arrow, .create = create_arrow, SHARED_SLOTS};
