#include "lang/h5py/columns.h"

#include "graph/wide.h"
#include "lang/h5py/files.h"
#include "lang/h5py/kept_attributes.h"
#include "lang/h5py/other_formats.h"
#include "lang/numpy/ragged/array.h"
#include "lang/numpy/tables/parts.h"
#include "lang/object/dataset.h"
#include "lang/object/strings.h"

#include <inttypes.h>

/* Lengths that only a pass can tell are compared when the file is written. */
static void check_like_first(rf_context *cx, const rf_file_object *place, int64_t rows,
                             const rf_storage *storage) {
    const rf_effects *effects = &cx->g->effects;
    const char *path = effects->files.at[place->output].path;
    const rf_output_dataset *first = effects->datasets.at, *end = first + effects->datasets.count;
    while (first < end && first->file != place->output) first++;
    if (first == end) return;
    const rf_storage *usual = &first->sequences->storage;
    if (rows != RF_UNKNOWN && first->shape.dim[0] != RF_UNKNOWN && rows != first->shape.dim[0])
        RF_REFUSE(cx,
                  "the columns of %s must be equally long, but '%s' has %" PRId64
                  " rows and '%s' has %" PRId64,
                  path, place->name + 1, rows, first->name + 1, first->shape.dim[0]);
    if (storage->sets_compression != usual->sets_compression ||
        storage->compression != usual->compression || storage->level != usual->level)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "the columns of %s are all compressed alike; give compression= to create()",
                     path);
    if (storage->chunk[0] && storage->chunk[0] != usual->chunk[0])
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "the columns of %s share their row groups; give chunks= with the first", path);
}

/* Stored numbers would lose their meaning without their attributes. */
static void keep_attributes(rf_context *cx, rf_file_object *place, rf_object *value) {
    if (rf_is_ragged(value) || !value->provenance) return;
    rf_keep_attributes(cx, place, value);
    const rf_file_object *origin = value->provenance->dataset;
    if (!origin || rf_is_table_format(origin->entry.format)) return;
    place->origin = origin;
    rf_copy_attributes(cx, place);
}

void rf_write_column(rf_context *cx, rf_object *dataset, rf_object *value,
                     const rf_storage *storage) {
    rf_file_object *place = dataset->place;
    rf_column_parts parts = rf_to_column_parts(cx, value);
    if (!place->name[1] && (parts.layout->kind != RF_TYPE_RECORD || parts.layout->ndim))
        RF_REFUSE_AS(cx, TYPE,
                     "a whole table is records with one axis, not %s; give a column its name, as "
                     "in out[\"x\"]",
                     rf_describe(cx, value));
    check_like_first(cx, place, parts.rows.dim[0], storage);
    value = rf_contents(cx, value);
    place->contents = rf_is_ragged(value) ? value : RF_NUMPY(cx, "as_stored", value);
    rf_update_protocol(dataset);
    keep_attributes(cx, place, value);
    rf_output_sequences column = {parts.layout, *storage, .ndim = 1};
    for (int i = 0; i < parts.arrays.count; i++) {
        rf_output_dataset output = {.file = place->output,
                                    .name = place->name,
                                    .node = parts.arrays.at[i],
                                    .at = cx->g->at,
                                    .is_staged = true};
        if (!i) output.sequences = rf_arena_copy(cx->arena, &column, sizeof column);
        rf_graph_lay_output(cx->g, &output);
        RF_PUSH(cx->arena, cx->g->effects.datasets, output);
    }
}
