#include "lang/h5py/writing.h"

#include "graph/wide.h"
#include "lang/h5py/adding.h"
#include "lang/h5py/appending.h"
#include "lang/h5py/columns.h"
#include "lang/h5py/copying.h"
#include "lang/h5py/creating.h"
#include "lang/h5py/files.h"
#include "lang/h5py/kept_attributes.h"
#include "lang/h5py/other_formats.h"
#include "lang/h5py/sequences.h"
#include "lang/h5py/storage_options.h"
#include "lang/h5py/visiting.h"
#include "lang/h5py/writing_private.h"
#include "lang/h5py/writing_times.h"
#include "lang/lower/shape.h"
#include "lang/numpy/composite/composite_methods.h"
#include "lang/numpy/ragged/array.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/lists.h"
#include "lang/object/pending.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"
#include "lang/object/times.h"
#include "lang/object/types.h"

/* As libhdf5 converts for h5py: an integer that does not fit becomes the nearest that does. */
static rf_object *converted(rf_context *cx, rf_object *data, rf_object *dtype) {
    if (rf_is_ragged(data)) return RF_NUMPY(cx, "as_stored", data, dtype);
    if (rf_has_times(cx, data) || rf_try_time_type(cx, dtype, &(rf_time_type){0}))
        return RF_NUMPY(cx, "asarray", data, dtype);
    if (rf_is_texts(data)) {
        const rf_type *type = rf_try_type(cx, dtype);
        if (type && type->kind == RF_TYPE_STRING && !type->length) return data;
        data = rf_new_composite(cx, rf_to_strings(cx, data, "data"));
    }
    if (rf_as_composite(cx, data)) return rf_convert_composite(cx, data, dtype);
    rf_dtype to = rf_to_dtype(cx, dtype, RF_F32);
    if (!rf_is_array(data)) return rf_new_array(cx, rf_to_node_as(cx, data, to));
    rf_node *x = rf_to_node(cx, data);
    if (x->dtype == to) return data;
    return rf_new_array(cx, rf_cast_saturating(cx, x, to));
}

static rf_object *call_as_stored(rf_context *cx, const rf_call *call) {
    rf_object *data = call->arg[1] ? converted(cx, call->arg[0], call->arg[1]) : call->arg[0];
    rf_unify_times(cx, &data, 1, "a list");
    if (rf_is_texts(data)) return rf_new_composite(cx, rf_to_strings(cx, data, "data"));
    if (rf_as_composite(cx, data)) return rf_copy_composite(cx, data);
    return rf_new_ndarray(cx, rf_to_node(cx, data));
}

const rf_function rf_writing_functions[] = {
    {"as_stored", "data dtype?", RF_FOR_PROGRAMS, call_as_stored, 0},
    {"create",
     "path compression? compression_opts? shards? shuffle? fletcher32? overwrite? zarr_format? "
     "mode?",
     RF_BARE, rf_call_create, 0},
    {0},
};

/* Names. */

static const char *name_to_write(rf_context *cx, const rf_file_object *group, rf_object *name) {
    rf_check_writable(cx, group);
    bool is_all = name->kind == RF_OBJECT_ELLIPSIS && !group->name[1];
    if (is_all) return "/";
    return rf_absolute_name(cx, group, rf_to_name(cx, name, "the name of a dataset or group"));
}

rf_object *rf_add_output_member(rf_context *cx, rf_object_kind kind, const rf_file_object *near,
                                const char *name) {
    rf_object *taken = name[1] || kind == RF_OBJECT_GROUP
                           ? rf_output_member_at(cx, near->output, name)
                           : rf_one_value_of(cx, near->output);
    bool gives_way = taken && rf_give_way(cx, taken, kind);
    if (gives_way && kind == RF_OBJECT_GROUP) return taken;
    if (taken && !gives_way && (name[1] || kind == RF_OBJECT_GROUP))
        RF_REFUSE(cx, "%s already exists, as a %s%s; choose another name", name,
                  taken->kind == RF_OBJECT_GROUP ? "group" : "dataset",
                  rf_line_text(cx, " from", taken->place->at, ""));
    rf_check_room_for(cx, near, kind, name);
    rf_object *parent = *rf_output_slot(cx, near->output, "/", NULL);
    if (!name[1]) {
        parent->place->is_one_value = true;
        return *rf_one_value_slot(cx, near->output) = rf_new_member(cx, kind, near, name);
    }
    for (const char *step = name + 1;; step += strcspn(step, "/") + 1) {
        size_t length = strcspn(step, "/");
        const char *path = rf_arena_copy(cx->arena, name, (size_t)(step - name) + length);
        void **slot = rf_output_slot(cx, near->output, path, NULL);
        if (step[length]) rf_output_member_at(cx, near->output, path); /* which may enter it */
        if (!*slot) {
            *slot = rf_new_member(cx, step[length] ? RF_OBJECT_GROUP : kind, near, path);
            RF_PUSH(cx->arena, parent->place->members, path + (step - name));
            RF_PUSH(cx->arena, cx->g->effects.members, (rf_output_member){near->output, path});
        }
        parent = *slot;
        if (!step[length]) return parent;
        if (parent->kind != RF_OBJECT_GROUP)
            RF_REFUSE(cx, "cannot write %s, because %s is a dataset and not a group", name, path);
    }
}

rf_origin rf_origin_of(rf_context *cx, const rf_file_object *output) {
    const rf_file_object *input = output->origin;
    if (!input || !rf_copies_natively(cx, input, output)) return (rf_origin){0};
    return (rf_origin){input->entry.file, input->name};
}

void rf_add_output_object(rf_context *cx, const rf_file_object *place, rf_output_object object) {
    object.file = place->output;
    object.name = place->name;
    object.at = cx->g->at;
    RF_PUSH(cx->arena, cx->g->effects.objects, object);
}

/* Datasets. */

static rf_node *bundle_of(rf_context *cx, const rf_composite *x) {
    if (!x->shape.ndim)
        RF_REFUSE(
            cx,
            "%s on its own cannot be written this way; write an array, such as x[i:i + 1], or "
            "x[-1:] for the last",
            rf_describe_composite(cx, x));
    int count = rf_leaf_count(x->type);
    rf_node **leaves = RF_NEW(cx->arena, rf_node *, count);
    for (int i = 0; i < count; i++) leaves[i] = rf_leaf_node(cx, x, i);
    rf_align_all(cx, leaves, count);
    for (int i = 0; i < count; i++) leaves[i] = rf_graph_canonical(cx->g, leaves[i]);
    return rf_graph_bundle(cx->g, leaves, count, x->shape.ndim);
}

static bool is_to_be_staged(rf_context *cx, const rf_output_traits *traits, const rf_composite *x) {
    return (x->type->kind == RF_TYPE_RECORD ? traits->stages_records : traits->stages_strings) &&
           rf_has_uneven_strings(cx, x);
}

static void write_array(rf_context *cx, rf_file_object *place, rf_object *value,
                        const rf_storage *storage, const rf_dataset_copy *copy) {
    value = rf_contents(cx, value);
    const rf_provenance *provenance = value->provenance;
    rf_output_dataset output = {.file = place->output, .name = place->name, .at = cx->g->at};
    const rf_output_traits *traits = rf_traits_at(cx, place);
    if (value->kind == RF_OBJECT_COMPOSITE) rf_refuse_lists(cx, value->composite);
    bool is_staged =
        value->kind == RF_OBJECT_COMPOSITE && is_to_be_staged(cx, traits, value->composite);
    if (rf_time_type_of(value)) {
        place->contents = rf_copy_composite(cx, value);
        rf_store_times(cx, place, value, &output);
    } else if (value->kind == RF_OBJECT_COMPOSITE) {
        place->contents = rf_copy_composite(cx, value);
        output.node = is_staged ? rf_graph_flat_index(cx->g, &value->composite->shape)
                                : bundle_of(cx, value->composite);
        output.type = rf_type_with_axes(cx, value->composite->type, 0, NULL);
    } else {
        place->contents = rf_new_array(cx, rf_to_node(cx, value));
        place->contents->provenance = provenance;
        output.node = rf_graph_canonical(cx->g, place->contents->node);
        output.type = provenance ? provenance->type : NULL;
    }
    rf_keep_attributes(cx, place, value);
    if (provenance && provenance->dataset) {
        place->origin = provenance->dataset;
        output.origin = rf_origin_of(cx, place);
    }
    if (output.type && !output.origin.file) output.type = rf_without_bit_fields(cx, output.type);
    if (traits->format != RF_FORMAT_HDF5)
        output.type = rf_plain_type(cx, output.type);
    else if (copy->input && !output.origin.file)
        output.type = rf_type_for_hdf5(cx, output.type);
    if (output.node->shape.ndim) output.storage = *storage;
    if (copy->like) rf_inherit_storage(cx, copy, &output);
    if (traits->format == RF_FORMAT_ZARR) rf_check_zarr_records(cx, place, &output);
    if (traits->needs_chunks) rf_complete_chunks(cx, copy, &output);
    if (is_staged) {
        rf_write_uneven_strings(cx, place, output.type, &output.storage, value);
        return;
    }
    if (rf_graph_chunks_await_length(cx->g, &output)) {
        int64_t rows = rf_computed_dim(cx, output.node, 0);
        output.storage.chunk[0] = RF_MAX(RF_MIN(output.storage.chunk[0], rows), 1);
    }
    rf_graph_lay_output(cx->g, &output);
    RF_PUSH(cx->arena, cx->g->effects.datasets, output);
}

void rf_write_rows_as(rf_context *cx, const rf_file_object *place, rf_object *rows,
                      const rf_type *type, const rf_storage *storage) {
    const rf_file_object bare = {.name = place->name, .output = place->output};
    const rf_output_traits *traits = rf_traits_at(cx, place);
    if (traits->format != RF_FORMAT_HDF5) type = rf_plain_type(cx, type);
    rf_output_dataset output = {.file = place->output,
                                .name = place->name,
                                .at = cx->g->at,
                                .type = type,
                                .storage = *storage};
    if (type->kind == RF_TYPE_SEQUENCE) {
        const rf_ragged_array *x = rf_as_ragged(cx, rows);
        rf_ragged r = rf_ragged_with(x->rows, rf_to_node(cx, x->values));
        rf_write_ragged(cx, &bare, type, &r.ends->shape, storage, r);
        return;
    }
    const rf_composite *composite = rf_as_composite(cx, rows);
    bool joins_old_texts = traits->is_folder && rf_length_varies(type);
    if (composite && (joins_old_texts || is_to_be_staged(cx, traits, composite))) {
        rf_write_uneven_strings(cx, &bare, type, storage, rows);
        return;
    }
    if (type->kind == RF_TYPE_TIME)
        rf_store_times_as(cx, rows, type, &output);
    else
        output.node =
            composite ? bundle_of(cx, composite) : rf_graph_canonical(cx->g, rf_to_node(cx, rows));
    rf_graph_lay_output(cx->g, &output);
    RF_PUSH(cx->arena, cx->g->effects.datasets, output);
}

static bool can_stream(const rf_entry *entry) {
    return entry->kind == RF_ENTRY_DATASET && entry->type && !rf_type_has_obstacle(entry->type) &&
           (entry->ndim || entry->type->kind == RF_TYPE_NUMBER ||
            entry->type->kind == RF_TYPE_TIME);
}

/* A copy is taken from one file, so it must lose nothing that the others hold. */
static void check_one_copy_serves(rf_context *cx, rf_object *source) {
    const rf_entry *entry = &source->place->entry;
    if (entry->cannot_concatenate) rf_contents(cx, source); /* raises */
    if (entry->kind != RF_ENTRY_DATASET || rf_files_of(cx, source->place).count == 1) return;
    if (!entry->type && !entry->ndim) return;
    for (int leaf = 0; leaf < (entry->type ? rf_leaf_count(entry->type) : 1); leaf++)
        rf_read_leaf(cx, source->place, leaf);
}

void rf_copy_as_it_is(rf_context *cx, rf_object *copy, rf_object *source, bool follows_link) {
    const rf_entry *entry = &source->place->entry;
    rf_output_object_kind kind = !follows_link                     ? RF_MAKE_SAME_LINK
                                 : entry->kind == RF_ENTRY_DATASET ? RF_MAKE_DATASET
                                                                   : RF_MAKE_TYPE;
    copy->place->origin = source->place;
    copy->place->contents = source;
    rf_update_protocol(copy);
    rf_add_output_object(cx, copy->place,
                         (rf_output_object){.kind = kind, .origin = rf_origin_of(cx, copy->place)});
}

/* The input that `value` is a copy of, if any. An input's dataset is not read to find that. */
static rf_dataset_copy copy_in(rf_context *cx, rf_object *value) {
    if (value->kind == RF_OBJECT_DATASET && !value->place->is_output)
        return (rf_dataset_copy){value->place,
                                 .is_whole = !rf_is_broken_link(&value->place->entry)};
    const rf_provenance *from = rf_contents(cx, value)->provenance;
    return from ? (rf_dataset_copy){from->dataset, .is_whole = from->is_whole}
                : (rf_dataset_copy){0};
}

static void write_texts(rf_context *cx, rf_file_object *place, rf_object *value) {
    place->contents = rf_is_sequence(value)
                          ? rf_new_sequence(cx, RF_OBJECT_TUPLE, value->items, value->count)
                          : value;
    rf_add_output_object(
        cx, place, (rf_output_object){.kind = RF_MAKE_TEXT, .text = rf_to_pending(cx, value)});
}

static void write_from_other_format(rf_context *cx, rf_file_object *place, rf_object *value,
                                    rf_storage storage, rf_dataset_copy *copy) {
    const rf_entry *entry = &copy->input->entry;
    place->origin = copy->input;
    if (copy->in_group && rf_has_no_values(entry))
        value = rf_new_bool(cx, false); /* as anndata stores None there */
    rf_object *contents = rf_contents(cx, value);
    const rf_composite *x = rf_time_type_of(contents) ? NULL : rf_as_composite(cx, contents);
    bool is_string = x && x->type->kind == RF_TYPE_STRING;
    bool may_be_a_row = rf_traits_at(cx, place)->holds == RF_HOLDS_TREE &&
                        cx->g->effects.files.at[place->output].shards == 1;
    if (is_string && !x->shape.ndim && (x->type->is_text || !x->type->length || !may_be_a_row)) {
        write_texts(cx, place, rf_scalar_string_as_text(cx, contents));
    } else if (x && !x->shape.ndim && may_be_a_row) {
        write_array(cx, place, RF_NUMPY(cx, "reshape", contents, rf_new_int(cx, 1)),
                    &(rf_storage){.is_scalar = true}, copy);
        place->contents = rf_copy_composite(cx, contents);
    } else {
        if (entry->type) copy->like = rf_translate_storage(cx, copy, place, &storage);
        write_array(cx, place, value, &storage, copy);
        rf_copy_dimensions(cx, place, rf_array_shape(cx, contents).ndim, copy->is_whole);
    }
    rf_copy_attributes(cx, place);
}

static void write_values(rf_context *cx, rf_object *dataset, rf_object *value,
                         const rf_storage *storage, bool in_group) {
    rf_file_object *place = dataset->place;
    rf_dataset_copy copy = copy_in(cx, value);
    copy.in_group = in_group;
    if (!copy.input) {
        write_array(cx, place, value, storage, &copy);
        return;
    }
    if (!rf_copies_natively(cx, copy.input, place)) {
        write_from_other_format(cx, place, value, *storage, &copy);
        return;
    }
    const rf_entry *entry = &copy.input->entry;
    bool is_unstreamable = copy.is_whole && !can_stream(entry);
    bool is_small = rf_copy_is_small(cx, &copy, storage, place->output);
    if (!is_unstreamable && !is_small && entry->type && cx->host->storage)
        rf_consider_copy(cx, &copy, storage, place->output);
    if (is_unstreamable || is_small || rf_copy_needs_no_pass(&copy)) {
        rf_object *source = rf_input_member(cx, copy.input, copy.input->name);
        check_one_copy_serves(cx, source);
        rf_copy_as_it_is(cx, dataset, source, true);
        rf_provenance whole = {.type = entry->type, .dataset = copy.input, .is_whole = true};
        if (!is_unstreamable) rf_keep_attributes(cx, place, &(rf_object){.provenance = &whole});
    } else {
        write_array(cx, place, value, storage, &copy);
    }
}

void rf_write_value(rf_context *cx, rf_object *dataset, rf_object *value, const rf_storage *storage,
                    bool in_group) {
    rf_file_object *place = dataset->place;
    rf_unify_times(cx, &value, 1, "a list");
    const rf_output_traits *traits = rf_traits_at(cx, place);
    if (traits->holds == RF_HOLDS_TABLE) {
        rf_write_column(cx, dataset, value, storage);
        return;
    }
    if (rf_is_sequence(value) && rf_is_texts(value) &&
        (storage->chunked || traits->format != RF_FORMAT_HDF5))
        value = rf_new_composite(cx, rf_to_strings(cx, value, "data"));
    if (rf_is_texts(value)) {
        write_texts(cx, place, value);
    } else if (rf_is_ragged(value) && !rf_copies_sequences_as_they_are(cx, value, place)) {
        rf_write_ragged_array(cx, dataset, value, storage);
    } else {
        write_values(cx, dataset, value, storage, in_group);
    }
}

rf_object *rf_write_dataset(rf_context *cx, const rf_file_object *near, const char *name,
                            rf_object *value, const rf_storage *storage, bool in_group) {
    rf_object *dataset = rf_add_output_member(cx, RF_OBJECT_DATASET, near, name);
    dataset->place->storage = storage == near->usual_storage
                                  ? storage
                                  : rf_arena_copy(cx->arena, storage, sizeof *storage);
    rf_write_value(cx, dataset, value, storage, in_group);
    return dataset;
}

/* Groups. */

void rf_group_set(rf_context *cx, rf_object *group, rf_object *name, rf_object *value) {
    const rf_file_object *near = group->place;
    const char *full = name_to_write(cx, near, name);
    if (value->kind != RF_OBJECT_GROUP) {
        rf_write_dataset(cx, near, full, value, near->usual_storage, false);
        return;
    }
    if (value->place->is_output)
        RF_REFUSE_AS(cx, TYPE,
                     "only a group of an input can be copied; assign each of its datasets");
    const rf_object *copy = full[1] ? rf_add_output_member(cx, RF_OBJECT_GROUP, near, full)
                                    : *rf_output_slot(cx, near->output, full, NULL);
    rf_copy_group(cx, value->place, copy->place);
}

/* The variant says whether the group may exist already. */
static rf_object *call_create_group(rf_context *cx, const rf_call *call) {
    const rf_file_object *near = call->arg[0]->place;
    const char *name = name_to_write(cx, near, call->arg[1]);
    rf_object *group = rf_output_member_at(cx, near->output, name);
    if (call->variant && group && group->kind == RF_OBJECT_GROUP) return group;
    group = rf_add_output_member(cx, RF_OBJECT_GROUP, near, name);
    if (!group->place->earlier)
        rf_add_output_object(cx, group->place, (rf_output_object){.kind = RF_MAKE_GROUP});
    return group;
}

static rf_shape shape_to_write(rf_context *cx, rf_object *data) {
    if (data->kind == RF_OBJECT_TEXT) return (rf_shape){0};
    if (rf_is_ragged(data)) return rf_as_ragged(cx, data)->rows.ends->shape;
    return rf_is_texts(data) ? rf_to_strings(cx, data, "data")->shape : rf_array_shape(cx, data);
}

static rf_object *call_create_dataset(rf_context *cx, const rf_call *call) {
    enum { GROUP, NAME, SHAPE, DTYPE, DATA, CHUNKS, COMPRESSION, LEVEL, SHUFFLE, CHECKSUM };
    enum { MAXSHAPE = CHECKSUM + 1, FILL, DIMENSIONS, SHARDS, ORDER, ZARR_FILL };
    const rf_file_object *near = call->arg[GROUP]->place;
    const char *name = name_to_write(cx, near, call->arg[NAME]);
    rf_object *data = call->arg[DATA];
    if (!data) RF_REFUSE(cx, "create_dataset() needs data=, as a dataset cannot be filled later");
    if (call->arg[DTYPE]) data = converted(cx, data, call->arg[DTYPE]);

    rf_storage storage = *near->usual_storage;
    const rf_output_traits *traits = rf_traits_at(cx, near);
    rf_set_filters(cx, traits, &storage, call->arg + COMPRESSION, call->given[COMPRESSION]);
    if (call->arg[CHUNKS] || call->arg[COMPRESSION] || call->arg[SHUFFLE] || call->arg[CHECKSUM] ||
        call->arg[SHARDS]) {
        rf_shape shape = shape_to_write(cx, data);
        rf_set_chunks(cx, traits, &storage, call->arg[CHUNKS], &shape);
        rf_set_shards(cx, traits, &storage, call->arg[SHARDS], &shape);
    }
    rf_set_order(cx, traits, &storage, call->arg[ORDER]);
    rf_set_fill(cx, traits, &storage, call->arg[call->arg[FILL] ? FILL : ZARR_FILL], data);
    rf_object *dataset = rf_write_dataset(cx, near, name, data, &storage, false);
    if (call->arg[DIMENSIONS])
        rf_name_dimensions(cx, dataset->place, call->arg[DIMENSIONS],
                           shape_to_write(cx, data).ndim);
    return dataset;
}

/* Files are written and closed when the job ends. */
static rf_object *call_close(rf_context *cx, const rf_call *call) {
    (void)call;
    return rf_object_new(cx, RF_OBJECT_NONE);
}

const rf_function rf_group_methods[] = {
    {"create_dataset",
     "group name shape! dtype? data? chunks? compression? compression_opts? shuffle? fletcher32? "
     "maxshape! fillvalue? dimension_names? shards? order? fill_value?",
     0, call_create_dataset, 0},
    {"append", "file rows", 0, rf_call_append, 0},
    {"create_group", "group name track_order!", 0, call_create_group, false},
    {"require_group", "group name", 0, call_create_group, true},
    {"visit", "group func", 0, rf_call_visit, false},
    {"visititems", "group func", 0, rf_call_visit, true},
    {"close", "file", 0, call_close, 0},
    {"flush", "file", 0, call_close, 0},
    {0},
};

/* Dimension scales. */

static void mark_as_scale(rf_context *cx, rf_file_object *place) {
    rf_check_is_tree(cx, place, "dimension scales");
    if (place->has_scales)
        RF_REFUSE(cx, "%s has scales attached, so it cannot be a scale itself", place->name);
    place->is_scale = true;
}

static rf_object *call_make_scale(rf_context *cx, const rf_call *call) {
    rf_file_object *place = call->arg[0]->place;
    rf_check_writable(cx, place);
    mark_as_scale(cx, place);
    const char *label = call->arg[1] ? rf_to_text(cx, call->arg[1], "a scale's name") : "";
    rf_add_output_object(cx, place,
                         (rf_output_object){.kind = RF_MAKE_SCALE,
                                            .text = rf_to_pending(cx, rf_new_text(cx, label))});
    return rf_object_new(cx, RF_OBJECT_NONE);
}

const rf_function rf_dataset_methods[] = {
    {"append", "dataset rows", 0, rf_call_append, 0},
    {"make_scale", "dataset name?", 0, call_make_scale, 0},
    {0},
};

static rf_object *call_attach_scale(rf_context *cx, const rf_call *call) {
    const rf_object *axis = call->arg[0], *scale = call->arg[1];
    rf_file_object *place = axis->place;
    rf_check_writable(cx, place);
    if (scale->kind != RF_OBJECT_DATASET || !scale->place->is_output ||
        scale->place->output != place->output)
        RF_REFUSE_AS(
            cx, TYPE, "a scale must be a dataset of the same output, such as out[\"x\"], not %s%s",
            rf_describe(cx, scale), scale->kind == RF_OBJECT_DATASET ? " of another file" : "");
    mark_as_scale(cx, scale->place);
    if (place->is_scale)
        RF_REFUSE(cx, "%s is a scale, so no scale can be attached to it", place->name);
    place->has_scales = true;
    rf_add_output_object(
        cx, place,
        (rf_output_object){.kind = RF_MAKE_ATTACHMENT,
                           .text = rf_to_pending(cx, rf_new_text(cx, scale->place->name)),
                           .axis = axis->axis});
    return rf_object_new(cx, RF_OBJECT_NONE);
}

static const rf_function axis_methods[] = {
    {"attach_scale", "axis scale", 0, call_attach_scale, 0},
    {0},
};

rf_object *rf_axes_of(rf_context *cx, rf_object *dataset) {
    static const rf_protocol protocol = {.methods = axis_methods};
    rf_object *axes[RF_MAX_DIMS] = {0};
    int ndim = rf_array_shape(cx, dataset).ndim;
    for (int axis = 0; axis < ndim; axis++) {
        axes[axis] = rf_new_with_protocol(cx, RF_OBJECT_AXIS, &protocol);
        axes[axis]->place = dataset->place;
        axes[axis]->axis = axis;
    }
    return rf_new_sequence(cx, RF_OBJECT_TUPLE, axes, ndim);
}
