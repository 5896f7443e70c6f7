#include "lang/h5py/sequences.h"

#include "lang/h5py/appending.h"
#include "lang/h5py/creating.h"
#include "lang/h5py/files.h"
#include "lang/h5py/other_formats.h"
#include "lang/h5py/writing_private.h"
#include "lang/inputs/sequences.h"
#include "lang/numpy/ragged/array.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dataset.h"
#include "lang/object/items.h"
#include "lang/object/leaves.h"

bool rf_holds_ragged(const rf_file_object *dataset) {
    if (dataset->contents) return rf_is_ragged(dataset->contents);
    return dataset->entry.sequence_type && dataset->entry.ndim == 1;
}

rf_object *rf_read_ragged(rf_context *cx, const rf_file_object *dataset) {
    rf_sequences s = rf_read_sequences(cx, dataset, 0);
    if (!s.values)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "the sequences of %s in %s are stored in a way that cannot be read",
                     dataset->name, dataset->entry.file);
    return rf_new_ragged(cx, rf_new_array(cx, s.values),
                         (rf_ragged){s.values, s.starts, s.ends, s.lengths});
}

rf_object *rf_length_of_sequences(rf_context *cx, rf_object *dataset) {
    if (!dataset->place->is_output) return rf_new_int(cx, dataset->place->entry.dim[0]);
    rf_join_appended(cx, dataset->place);
    return rf_length_of(cx, dataset->place->contents);
}

bool rf_copies_sequences_as_they_are(rf_context *cx, const rf_object *value,
                                     const rf_file_object *output) {
    return value->kind == RF_OBJECT_DATASET && !value->place->is_output &&
           rf_copies_natively(cx, value->place, output) && rf_files_of(cx, value->place).count == 1;
}

static void stage(rf_context *cx, const rf_file_object *place, rf_node *x,
                  const rf_output_sequences *sequences) {
    rf_output_dataset output = {.file = place->output,
                                .name = place->name,
                                .node = rf_graph_canonical(cx->g, x),
                                .at = cx->g->at,
                                .shape = x->shape,
                                .is_staged = true,
                                .sequences = sequences};
    RF_PUSH(cx->arena, cx->g->effects.datasets, output);
}

/* `each` has a value for each element. */
static void stage_first(rf_context *cx, const rf_file_object *place, const rf_type *type,
                        const rf_shape *shape, const rf_storage *storage, rf_node *each) {
    rf_output_sequences sequences = {type, *storage, rf_origin_of(cx, place), .ndim = shape->ndim};
    memcpy(sequences.dim, shape->dim, sizeof sequences.dim);
    if (!rf_shape_width(shape)) sequences.dim[0] = rf_compute_now(cx, shape->rows->length).i64;
    stage(cx, place, each, rf_arena_copy(cx->arena, &sequences, sizeof sequences));
}

void rf_write_ragged(rf_context *cx, const rf_file_object *place, const rf_type *type,
                     const rf_shape *shape, const rf_storage *storage, rf_ragged r) {
    stage_first(cx, place, type, shape, storage, r.ends);
    stage(cx, place, r.values, NULL);
}

bool rf_has_uneven_strings(rf_context *cx, const rf_composite *x) {
    for (int i = 0; x->shape.ndim && i < rf_leaf_count(x->type); i++)
        if (rf_length_varies(rf_leaf_type(x->type, i)) && rf_coded_leaf(cx, x, i).dictionary)
            return true;
    return false;
}

void rf_write_uneven_strings(rf_context *cx, const rf_file_object *place, const rf_type *type,
                             const rf_storage *storage, rf_object *value) {
    rf_leaves x = rf_to_coded_leaves(cx, value);
    rf_shape shape = rf_leaves_shape(&x);
    if (type->kind == RF_TYPE_STRING) {
        rf_write_ragged(cx, place, type, &shape, storage,
                        rf_rows_of_strings(cx, (rf_strings){x.at[0], x.dictionaries[0]}));
        return;
    }
    stage_first(cx, place, type, &shape, storage,
                rf_flatten(cx, rf_graph_full(cx->g, &shape, rf_bool(cx, true))));
    for (int i = 0; i < x.count; i++) {
        rf_node *values = x.at[i];
        if (rf_length_varies(rf_leaf_type(type, i))) {
            rf_ragged rows = rf_rows_of_strings(cx, (rf_strings){x.at[i], x.dictionaries[i]});
            stage(cx, place, rows.ends, NULL);
            values = rows.values;
        }
        stage(cx, place, values, NULL);
    }
}

void rf_write_ragged_array(rf_context *cx, rf_object *dataset, rf_object *value,
                           const rf_storage *storage) {
    const rf_ragged_array *x = rf_as_ragged(cx, value);
    const rf_output_traits *traits = rf_traits_at(cx, dataset->place);
    if (!traits->has_sequences)
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "%s cannot hold %s, whose rows differ in length; write its .values and "
                     ".offsets as two arrays",
                     traits->name, dataset->place->name);
    if (rf_as_composite(cx, x->values) || rf_ragged_array_ndim(cx, x) != 2)
        RF_REFUSE_AS(
            cx, UNSUPPORTED,
            "a dataset of sequences holds numbers, but the values of this ragged array are "
            "%s; write each field on its own, or .values and .offsets as two datasets",
            rf_describe(cx, x->values));
    rf_file_object *place = dataset->place;
    place->contents = rf_contents(cx, value);
    if (value->kind == RF_OBJECT_DATASET && !value->place->is_output) place->origin = value->place;
    rf_update_protocol(dataset);
    if (place->origin && !rf_copies_natively(cx, place->origin, place))
        rf_copy_attributes(cx, place);
    rf_ragged r = rf_ragged_with(x->rows, rf_to_node(cx, x->values));
    rf_type type = {.kind = RF_TYPE_SEQUENCE, .dtype = r.values->dtype, .leaf_count = 1};
    rf_write_ragged(cx, place, rf_arena_copy(cx->arena, &type, sizeof type), &r.ends->shape,
                    storage, r);
}
