/* Strings that passes have staged end to end. Each rank takes the chunks of its own files from
 * there, and encodes a wave of them at a time. */
#include "base/interrupt.h"
#include "io/zarr/write/earlier.h"
#include "io/zarr/write/files.h"

#include <stdlib.h>

enum { WAVE_BYTES = 16 << 20, LARGEST_CHUNK = 2000 << 20 };

/* Strings that lie together in the staging file, and in a chunk in C order. */
typedef struct {
    int64_t first, count, place;
} run;

/* A string among a chunk's bytes. */
typedef struct {
    uint32_t start, length;
} span;
#define IN_EARLIER_CHUNK UINT32_MAX /* as its start */

typedef struct {
    int64_t corner[RF_MAX_DIMS];
    char *bytes;
    int64_t size;
} chunk;

typedef struct {
    const rf_output_form *form;
    const rf_zarr_layout *layout;
    const rf_staged_strings *strings;
    chunk *chunks;
} wave;

/* One chunk while it is read. */
typedef struct {
    const wave *wave;
    int64_t *offsets;
    span *spans;
    char *text;
    int64_t size, room;
    rf_codec *codec;
    rf_zarr_earlier_texts earlier;
} gathering;

static rf_status read_run(gathering *g, run r, rf_error *err) {
    const rf_staged_strings *strings = g->wave->strings;
    int64_t *offsets = g->offsets, skipped = r.first == 0, size = sizeof *offsets;
    offsets[0] = 0;
    RF_TRY(rf_file_read(strings->file, strings->ends_at + (r.first - 1 + skipped) * size,
                        offsets + skipped, (r.count + 1 - skipped) * size, err));
    int64_t bytes = offsets[r.count] - offsets[0];
    if (g->size + bytes + size * rf_zarr_chunk_elements(g->wave->layout) > LARGEST_CHUNK)
        return rf_fail(
            err, RF_ERR_DATA,
            "a chunk of %s would take over 2000 MiB; give smaller chunks=", g->wave->form->name);
    if (g->size + bytes >= g->room) {
        char *larger = realloc(g->text, (size_t)(g->room = 2 * g->size + bytes + 1));
        if (!larger) return rf_fail_memory(err);
        g->text = larger;
    }
    RF_TRY(rf_file_read(strings->file, strings->values_at + offsets[0], g->text + g->size, bytes,
                        err));
    for (int64_t i = 0; i < r.count; i++)
        g->spans[r.place + i] = (span){(uint32_t)(g->size + offsets[i] - offsets[0]),
                                       (uint32_t)(offsets[i + 1] - offsets[i])};
    g->size += bytes;
done:
    return err->status;
}

/* `at` has the number of the first string that the earlier axes lead to, and its place. */
static rf_status read_from(gathering *g, const int64_t *corner, int axis, run at, rf_error *err) {
    const rf_output_form *form = g->wave->form;
    int64_t old = axis ? 0 : rf_zarr_array_of(form)->old_rows,
            skipped = RF_MAX(old - corner[axis], 0);
    int64_t extent = RF_MIN(form->chunk[axis], form->dim[axis] - corner[axis]) - skipped, inner = 1;
    bool is_one_run = true;
    for (int later = axis + 1; later < form->ndim; later++) {
        is_one_run &= form->chunk[later] == form->dim[later];
        inner *= form->dim[later];
    }
    at = (run){at.first * form->dim[axis] + corner[axis] + skipped - old,
               .place = at.place * form->chunk[axis] + skipped};
    if (is_one_run)
        return read_run(g, (run){at.first * inner, extent * inner, at.place * inner}, err);
    for (int64_t i = 0; i < extent && err->status == RF_OK; i++)
        read_from(g, corner, axis + 1, (run){at.first + i, .place = at.place + i}, err);
    return err->status;
}

static rf_status take_old_rows(gathering *g, const chunk *c, rf_error *err) {
    const rf_output_form *form = g->wave->form;
    int64_t rows = c->corner[0] ? 0 : rf_zarr_array_of(form)->old_rows, in_array[RF_MAX_DIMS];
    if (!rows) return RF_OK;
    int64_t count = rows * (rf_zarr_chunk_elements(g->wave->layout) / form->chunk[0]);
    for (int64_t i = 0; i < count; i++) g->spans[i].start = IN_EARLIER_CHUNK;
    rf_zarr_find_in_array(form, c->corner, in_array);
    return rf_zarr_earlier_read_texts(form, in_array, g->codec, &g->earlier, err);
}

/* That of a place in the stored order. It has no bytes if it is in the earlier chunk as UTF-32. */
static rf_zarr_string string_at(const gathering *g, const span *spans, int64_t place) {
    if (spans[place].start != IN_EARLIER_CHUNK)
        return (rf_zarr_string){spans[place].length, g->text ? g->text + spans[place].start : ""};
    return g->wave->layout->has_varying_strings
               ? ((const rf_zarr_string *)g->earlier.elements)[place]
               : (rf_zarr_string){0};
}

static rf_status encode(const gathering *g, const span *spans, chunk *c, rf_error *err) {
    const rf_output_form *form = g->wave->form;
    const rf_filters *filters = &g->wave->layout->filters;
    int64_t count = rf_zarr_chunk_elements(g->wave->layout),
            fixed = rf_zarr_array_of(form)->stored_bytes;
    int64_t room = (count + 1) * (fixed + (int64_t)sizeof(uint32_t));
    for (int64_t i = 0; i < count; i++) room += string_at(g, spans, i).length;
    c->bytes = malloc((size_t)rf_filters_full_bound(filters, room));
    if (!c->bytes) return rf_fail_memory(err);
    char *end = rf_zarr_start_strings(form, c->bytes);
    for (int64_t i = 0; end && i < count; i++) {
        rf_zarr_string string = string_at(g, spans, i);
        end = string.bytes ? rf_zarr_put_string(form, end, string.bytes, string.length, err)
                           : mempcpy(end, g->earlier.elements + i * fixed, (size_t)fixed);
    }
    if (!end) return err->status;
    c->size = end - c->bytes;
    return rf_codec_encode_fully(g->codec, filters, c->bytes, &c->size, err);
}

static rf_status make_chunk(void *context, int64_t item, int worker, rf_error *err) {
    (void)worker;
    const wave *w = context;
    chunk *c = &w->chunks[item];
    size_t count = (size_t)rf_zarr_chunk_elements(w->layout);
    rf_moment started = rf_stage_begin();
    gathering g = {w, malloc((count + 1) * sizeof(int64_t)), .spans = calloc(count, sizeof(span))};
    _Static_assert(sizeof(span) == sizeof(int64_t), "the spans in order replace the offsets");
    if (!g.offsets || !g.spans) {
        rf_fail_memory(err);
    } else if (read_from(&g, c->corner, 0, (run){0}, err) == RF_OK &&
               (g.size || !w->form->leaves_gaps) && rf_codec_open(&g.codec, err) == RF_OK &&
               take_old_rows(&g, c, err) == RF_OK) {
        rf_zarr_reorder(w->layout, sizeof(span), (const char *)g.spans, (char *)g.offsets);
        encode(&g, (const span *)g.offsets, c, err);
    }
    free(g.offsets);
    free(g.spans);
    free(g.text);
    free(g.earlier.elements);
    free(g.earlier.attachment);
    rf_codec_close(g.codec);
    rf_stage_end(RF_STAGE_ENCODE, g.size, started);
    return err->status;
}

static rf_status write_wave(rf_chunk_files *files, wave *w, int64_t count, rf_pool *pool,
                            rf_error *err) {
    rf_pool_run(pool, count, make_chunk, w, err);
    for (const chunk *c = w->chunks; c < w->chunks + count && err->status == RF_OK; c++)
        rf_zarr_files_add(files, c->corner, c->bytes, c->size, err);
    rf_zarr_files_flush(files, pool, err);
    for (int64_t i = 0; i < count; i++) free(w->chunks[i].bytes);
    return rf_interrupt_check(err);
}

/* The form's element is as long as the strings are on average. */
rf_status rf_zarr_write_strings(rf_chunk_files *files, const rf_staged_strings *strings, int rank,
                                int ranks, rf_pool *pool, rf_error *err) {
    const rf_output_form *form = files->form;
    if (!form->dim[0] || !form->row_elements) return RF_OK;
    int64_t most = RF_MIN(RF_MAX(WAVE_BYTES / rf_zarr_bound(form), 1), 4 * rf_pool_threads(pool));
    wave w = {form, rf_zarr_layout_of(form), strings, calloc((size_t)most, sizeof(chunk))};
    if (!w.chunks) return rf_fail_memory(err);
    chunk next = {0};
    rf_zarr_layout new_rows = *w.layout;
    new_rows.dim[0] = form->dim[0];
    for (int64_t count = 0, more = true; more && err->status == RF_OK;) {
        if (rf_zarr_writer_of(form, next.corner, ranks) == rank) w.chunks[count++] = next;
        more = rf_zarr_next_chunk(&new_rows, next.corner);
        if (more && count < most) continue;
        write_wave(files, &w, count, pool, err);
        count = 0;
    }
    free(w.chunks);
    return err->status;
}
