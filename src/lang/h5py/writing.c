#include "lang/h5py/writing.h"

#include "graph/wide.h"
#include "lang/eval/parameters.h"
#include "lang/h5py/copying.h"
#include "lang/h5py/files.h"
#include "lang/h5py/kept_attributes.h"
#include "lang/h5py/storage_options.h"
#include "lang/h5py/writing_private.h"
#include "lang/lower/shape.h"
#include "lang/numpy/string_arrays.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/dtypes.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

#include <inttypes.h>

static rf_object *call_create(rf_interpreter *in, const rf_call *call) {
    enum { PATH, COMPRESSION, LEVEL, SHARDS, SHUFFLE, CHECKSUM };
    rf_effects *effects = &in->g->effects;
    int64_t shards = call->arg[SHARDS] ? rf_to_settled_integer(in, call->arg[SHARDS], "shards") : 1;
    if (shards < 1 || shards > RF_MOST_SHARDS)
        RF_REFUSE(in, "shards must be from 1 to %d, not %" PRId64, RF_MOST_SHARDS, shards);
    rf_output_file file = {
        .path = rf_to_name(in, call->arg[PATH], "a path"), .at = in->g->at, .shards = (int)shards};
    rf_spend(in, effects->files.count);
    for (int i = 0; i < effects->files.count; i++)
        if (!strcmp(effects->files.at[i].path, file.path))
            RF_REFUSE(in, "%s is already created on line %d; use that one", file.path,
                      effects->files.at[i].at.line_no);
    rf_storage *storage = RF_NEW(in->arena, rf_storage, 1);
    rf_object *filters[] = {call->arg[COMPRESSION], call->arg[LEVEL], call->arg[SHUFFLE],
                            call->arg[CHECKSUM]};
    rf_set_filters(in, storage, filters, call->given[COMPRESSION]);
    rf_place place = {.is_output = true, .output = effects->files.count, .usual_storage = storage};
    RF_PUSH(in->arena, effects->files, file);
    rf_object *root = rf_new_member(in, RF_OBJECT_GROUP, &place, "/");
    *rf_output_slot(in, place.output, "/", NULL) = root;
    return root;
}

const rf_function rf_writing_functions[] = {
    {"create", "path compression? compression_opts? shards? shuffle? fletcher32?", RF_BARE,
     call_create, 0},
    {0},
};

/* Names. */

static const char *name_to_write(rf_interpreter *in, const rf_place *group, rf_object *name) {
    rf_check_writable(in, group);
    return rf_absolute_name(in, group, rf_to_name(in, name, "the name of a dataset or group"));
}

rf_object *rf_output_claim(rf_interpreter *in, rf_object_kind kind, const rf_place *near,
                           const char *name) {
    const rf_object *taken = *rf_output_slot(in, near->output, name, NULL);
    if (taken)
        RF_REFUSE(in, "%s already exists, as a %s from line %d; choose another name", name,
                  taken->kind == RF_OBJECT_GROUP ? "group" : "dataset", taken->place->at.line_no);
    rf_object *parent = *rf_output_slot(in, near->output, "/", NULL);
    for (const char *step = name + 1;; step += strcspn(step, "/") + 1) {
        size_t length = strcspn(step, "/");
        const char *path = rf_arena_copy(in->arena, name, (size_t)(step - name) + length);
        void **slot = rf_output_slot(in, near->output, path, NULL);
        if (!*slot) {
            *slot = rf_new_member(in, step[length] ? RF_OBJECT_GROUP : kind, near, path);
            RF_PUSH(in->arena, parent->place->members, path + (step - name));
            RF_PUSH(in->arena, in->g->effects.members, (rf_output_member){near->output, path});
        }
        parent = *slot;
        if (!step[length]) return parent;
        if (parent->kind != RF_OBJECT_GROUP)
            RF_REFUSE(in, "cannot write %s, because %s is a dataset and not a group", name, path);
    }
}

rf_origin rf_origin_of(const rf_place *input) {
    return input ? (rf_origin){input->entry.file, input->name} : (rf_origin){0};
}

void rf_add_fitting(rf_interpreter *in, const rf_place *place, rf_fitting fitting) {
    fitting.file = place->output;
    fitting.name = place->name;
    fitting.at = in->g->at;
    RF_PUSH(in->arena, in->g->effects.fittings, fitting);
}

/* Datasets. */

static rf_node *bundle_of(rf_interpreter *in, const rf_composite *x) {
    if (x->calendar) rf_refuse_as_numbers(in, x);
    if (!x->shape.ndim)
        RF_REFUSE(
            in,
            "%s on its own cannot be written this way; write an array, such as x[i:i + 1], or "
            "x[-1:] for the last",
            rf_describe_composite(in, x));
    int count = rf_leaf_count(x->type);
    rf_node **leaves = RF_NEW(in->arena, rf_node *, count);
    for (int i = 0; i < count; i++) leaves[i] = rf_leaf_node(in, x, i);
    rf_align_all(in, leaves, count);
    for (int i = 0; i < count; i++) leaves[i] = rf_graph_canonical(in->g, leaves[i]);
    return rf_graph_bundle(in->g, leaves, count, x->shape.ndim);
}

static void write_array(rf_interpreter *in, rf_place *place, rf_object *value,
                        const rf_storage *storage, const rf_dataset_copy *copy) {
    value = rf_contents(in, value);
    const rf_provenance *provenance = value->provenance;
    rf_output_dataset output = {.file = place->output, .name = place->name, .at = in->g->at};
    if (value->kind == RF_OBJECT_COMPOSITE) {
        place->contents = rf_copy_composite(in, value);
        output.node = bundle_of(in, value->composite);
        output.type = rf_type_with_axes(in, value->composite->type, 0, NULL);
    } else {
        place->contents = rf_new_array(in, rf_to_node(in, value));
        place->contents->provenance = provenance;
        output.node = rf_graph_canonical(in->g, place->contents->node);
        output.type = provenance ? provenance->type : NULL;
    }
    rf_keep_attributes(in, place, value);
    if (provenance && provenance->dataset) {
        place->origin = provenance->dataset;
        output.origin = rf_origin_of(place->origin);
    }
    if (output.type && !output.origin.file) output.type = rf_without_bit_fields(in, output.type);
    if (output.node->shape.ndim) output.storage = *storage;
    if (copy->like) rf_inherit_storage(in, copy, &output);
    rf_graph_lay_output(in->g, &output);
    RF_PUSH(in->arena, in->g->effects.datasets, output);
}

static bool can_stream(const rf_entry *entry) {
    return entry->kind == RF_ENTRY_DATASET && entry->type && !rf_type_has_obstacle(entry->type) &&
           (entry->ndim || entry->type->kind == RF_TYPE_NUMBER);
}

/* A copy is taken from one file, so it must lose nothing that the others hold. */
static void check_one_copy_serves(rf_interpreter *in, rf_object *source) {
    const rf_entry *entry = &source->place->entry;
    if (entry->unjoinable) rf_contents(in, source); /* raises */
    if (entry->kind != RF_ENTRY_DATASET || rf_files_of(in, source->place).count == 1) return;
    if (!entry->type && !entry->ndim) return;
    for (int leaf = 0; leaf < (entry->type ? rf_leaf_count(entry->type) : 1); leaf++)
        rf_read_leaf(in, source->place, leaf);
}

void rf_copy_as_it_is(rf_interpreter *in, rf_place *place, rf_object *source, bool follows_link) {
    const rf_entry *entry = &source->place->entry;
    rf_fitting_kind kind = !follows_link                     ? RF_MAKE_SAME_LINK
                           : entry->kind == RF_ENTRY_DATASET ? RF_MAKE_DATASET
                                                             : RF_MAKE_TYPE;
    place->origin = source->place;
    place->contents = source;
    rf_add_fitting(in, place, (rf_fitting){.kind = kind, .origin = rf_origin_of(source->place)});
}

/* The input that `value` is a copy of, if any. An input's dataset is not read to find that. */
static rf_dataset_copy copy_in(rf_interpreter *in, rf_object *value) {
    if (value->kind == RF_OBJECT_DATASET && !value->place->is_output)
        return (rf_dataset_copy){value->place,
                                 .is_whole = !rf_is_broken_link(&value->place->entry)};
    const rf_provenance *from = rf_contents(in, value)->provenance;
    return from ? (rf_dataset_copy){from->dataset, .is_whole = from->is_whole}
                : (rf_dataset_copy){0};
}

static void write_values(rf_interpreter *in, rf_place *place, rf_object *value,
                         const rf_storage *storage, bool in_group) {
    rf_dataset_copy copy = copy_in(in, value);
    copy.in_group = in_group;
    if (!copy.input) {
        write_array(in, place, value, storage, &copy);
        return;
    }
    const rf_entry *entry = &copy.input->entry;
    bool is_unstreamable = copy.is_whole && !can_stream(entry);
    if (!is_unstreamable && entry->type && in->host->storage)
        rf_consider_copy(in, &copy, storage, place->output);
    if (is_unstreamable || rf_copy_needs_no_pass(&copy)) {
        rf_object *source = rf_input_member(in, copy.input, copy.input->name);
        check_one_copy_serves(in, source);
        rf_copy_as_it_is(in, place, source, true);
        rf_provenance whole = {.type = entry->type, .dataset = copy.input, .is_whole = true};
        if (!is_unstreamable) rf_keep_attributes(in, place, &(rf_object){.provenance = &whole});
    } else {
        write_array(in, place, value, storage, &copy);
    }
}

rf_object *rf_write_dataset(rf_interpreter *in, const rf_place *near, const char *name,
                            rf_object *value, const rf_storage *storage, bool in_group) {
    rf_object *dataset = rf_output_claim(in, RF_OBJECT_DATASET, near, name);
    rf_place *place = dataset->place;
    if (rf_is_sequence(value) && rf_is_texts(value) && storage->chunked)
        value = rf_new_composite(in, rf_to_strings(in, value, "data"));
    if (rf_is_texts(value)) {
        place->contents = rf_is_sequence(value)
                              ? rf_new_sequence(in, RF_OBJECT_TUPLE, value->items, value->count)
                              : value;
        rf_add_fitting(in, place,
                       (rf_fitting){.kind = RF_MAKE_TEXT, .text = rf_to_pending(in, value)});
    } else {
        write_values(in, place, value, storage, in_group);
    }
    return dataset;
}

/* Groups. */

void rf_group_set(rf_interpreter *in, const rf_object *group, rf_object *name, rf_object *value) {
    const rf_place *near = group->place;
    const char *full = name_to_write(in, near, name);
    if (value->kind != RF_OBJECT_GROUP) {
        rf_write_dataset(in, near, full, value, near->usual_storage, false);
        return;
    }
    if (value->place->is_output)
        RF_REFUSE(in, "only a group of an input can be copied; assign each of its datasets");
    const rf_object *copy = full[1] ? rf_output_claim(in, RF_OBJECT_GROUP, near, full)
                                    : *rf_output_slot(in, near->output, full, NULL);
    rf_copy_group(in, value->place, copy->place);
}

/* The variant says whether the group may exist already. */
static rf_object *call_create_group(rf_interpreter *in, const rf_call *call) {
    const rf_place *near = call->arg[0]->place;
    const char *name = name_to_write(in, near, call->arg[1]);
    rf_object *group = *rf_output_slot(in, near->output, name, NULL);
    if (call->variant && group && group->kind == RF_OBJECT_GROUP) return group;
    group = rf_output_claim(in, RF_OBJECT_GROUP, near, name);
    rf_add_fitting(in, group->place, (rf_fitting){.kind = RF_MAKE_GROUP});
    return group;
}

/* As libhdf5 converts for h5py: an integer that does not fit becomes the nearest that does. */
static rf_object *converted(rf_interpreter *in, rf_object *data, rf_object *dtype) {
    if (rf_is_texts(data)) {
        const rf_type *type = rf_try_type(in, dtype);
        if (type && type->kind == RF_TYPE_STRING && !type->length) return data;
        data = rf_new_composite(in, rf_to_strings(in, data, "data"));
    }
    if (rf_as_composite(in, data)) return rf_convert_composite(in, data, dtype);
    rf_dtype to = rf_to_dtype(in, dtype, RF_F32);
    if (!rf_is_array(data)) return rf_new_array(in, rf_to_node_as(in, data, to));
    rf_node *x = rf_to_node(in, data);
    if (x->dtype == to) return data;
    return rf_new_array(in, rf_cast_saturating(in, x, to));
}

static rf_object *call_create_dataset(rf_interpreter *in, const rf_call *call) {
    enum { GROUP, NAME, SHAPE, DTYPE, DATA, CHUNKS, COMPRESSION, LEVEL, SHUFFLE, CHECKSUM };
    const rf_place *near = call->arg[GROUP]->place;
    const char *name = name_to_write(in, near, call->arg[NAME]);
    rf_object *data = call->arg[DATA];
    if (!data) RF_REFUSE(in, "create_dataset() needs data=, as a dataset cannot be filled later");
    if (call->arg[DTYPE]) data = converted(in, data, call->arg[DTYPE]);

    rf_storage storage = *near->usual_storage;
    rf_set_filters(in, &storage, call->arg + COMPRESSION, call->given[COMPRESSION]);
    if (call->arg[CHUNKS] || call->arg[COMPRESSION] || call->arg[SHUFFLE] || call->arg[CHECKSUM]) {
        rf_shape shape = data->kind == RF_OBJECT_TEXT ? (rf_shape){0}
                         : rf_is_texts(data)          ? rf_to_strings(in, data, "data")->shape
                                                      : rf_array_shape(in, data);
        rf_set_chunks(in, &storage, call->arg[CHUNKS], &shape);
    }
    return rf_write_dataset(in, near, name, data, &storage, false);
}

const rf_function rf_group_methods[] = {
    {"create_dataset",
     "group name shape! dtype? data? chunks? compression? compression_opts? shuffle? fletcher32? "
     "maxshape!",
     0, call_create_dataset, 0},
    {"create_group", "group name track_order!", 0, call_create_group, false},
    {"require_group", "group name", 0, call_create_group, true},
    {0},
};

/* Dimension scales. */

static void mark_as_scale(rf_interpreter *in, rf_place *place) {
    if (place->has_scales)
        RF_REFUSE(in, "%s has scales attached, so it cannot be a scale itself", place->name);
    place->is_scale = true;
}

static rf_object *call_make_scale(rf_interpreter *in, const rf_call *call) {
    rf_place *place = call->arg[0]->place;
    rf_check_writable(in, place);
    mark_as_scale(in, place);
    const char *label = call->arg[1] ? rf_to_text(in, call->arg[1], "a scale's name") : "";
    rf_add_fitting(
        in, place,
        (rf_fitting){.kind = RF_MAKE_SCALE, .text = rf_to_pending(in, rf_new_text(in, label))});
    return rf_object_new(in, RF_OBJECT_NONE);
}

const rf_function rf_dataset_methods[] = {
    {"make_scale", "dataset name?", 0, call_make_scale, 0},
    {0},
};

rf_object *rf_axes_of(rf_interpreter *in, rf_object *dataset) {
    rf_object *axes[RF_MAX_DIMS] = {0};
    int ndim = rf_array_shape(in, dataset).ndim;
    for (int axis = 0; axis < ndim; axis++) {
        axes[axis] = rf_object_new(in, RF_OBJECT_AXIS);
        axes[axis]->place = dataset->place;
        axes[axis]->axis = axis;
    }
    return rf_new_sequence(in, RF_OBJECT_TUPLE, axes, ndim);
}

static rf_object *call_attach_scale(rf_interpreter *in, const rf_call *call) {
    const rf_object *axis = call->arg[0], *scale = call->arg[1];
    rf_place *place = axis->place;
    rf_check_writable(in, place);
    if (scale->kind != RF_OBJECT_DATASET || !scale->place->is_output ||
        scale->place->output != place->output)
        RF_REFUSE(in, "a scale must be a dataset of the same output, such as out[\"x\"], not %s%s",
                  rf_describe(in, scale),
                  scale->kind == RF_OBJECT_DATASET ? " of another file" : "");
    mark_as_scale(in, scale->place);
    if (place->is_scale)
        RF_REFUSE(in, "%s is a scale, so no scale can be attached to it", place->name);
    place->has_scales = true;
    rf_add_fitting(in, place,
                   (rf_fitting){.kind = RF_MAKE_ATTACHMENT,
                                .text = rf_to_pending(in, rf_new_text(in, scale->place->name)),
                                .axis = axis->axis});
    return rf_object_new(in, RF_OBJECT_NONE);
}

static const rf_function axis_methods[] = {
    {"attach_scale", "axis scale", 0, call_attach_scale, 0},
    {0},
};

const rf_protocol rf_axis_protocol = {.methods = axis_methods};
