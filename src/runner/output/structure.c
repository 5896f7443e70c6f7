#include "runner/output/structure.h"

#include "base/format.h"
#include "io/hdf5/write/copy.h"
#include "io/hdf5/write/objects.h"

#include <stdlib.h>

/* Of the riffle_ attributes. The rest of an output is plain HDF5. */
enum { RECORD_FORMAT = 1 };

typedef struct {
    rf_arena *arena;
    const rf_output_dataset *dataset;
    rf_output_form *form;
} forming;

static void describe_element(void *context) {
    forming *f = context;
    const rf_node *node = f->dataset->node;
    bool bundled = node->kind == RF_NODE_BUNDLE;
    int leaves = bundled ? node->arg_count : 1;
    int64_t *leaf_bytes = RF_NEW(f->arena, int64_t, leaves);
    for (int i = 0; i < leaves; i++) {
        const rf_node *leaf = bundled ? node->args[i] : node;
        leaf_bytes[i] = rf_dtype_size(leaf->dtype);
        for (int axis = node->shape.ndim; axis < leaf->shape.ndim; axis++)
            leaf_bytes[i] *= leaf->shape.dim[axis];
    }
    const rf_type *type = f->dataset->type;
    rf_type number = {.kind = RF_TYPE_NUMBER, .dtype = node->dtype, .leaf_count = 1};
    if (!type) type = rf_arena_copy(f->arena, &number, sizeof number);
    rf_error cause = {0};
    if (rf_element_describe(f->arena, type, leaf_bytes, leaves, &f->form->element, &cause) != RF_OK)
        rf_reraise(f->arena, &cause, f->dataset->at);
}

rf_status rf_structure_form(rf_outputs *outputs, rf_results *results, int dataset, rf_error *err) {
    const rf_output_dataset *wanted = &outputs->effects->datasets.at[dataset];
    const rf_shape *shape = &wanted->shape;
    rf_output_form *form = &outputs->datasets[dataset].form;
    rf_arena *arena = outputs->request->arena;
    rf_error cause = {0};
    *form = (rf_output_form){.name = wanted->name,
                             .ndim = shape->ndim,
                             .origin = wanted->origin,
                             .is_moved = wanted->parts.count > 0,
                             .shards = RF_MAX(outputs->effects->files.at[wanted->file].shards, 1)};
    memcpy(form->dim, shape->dim, sizeof form->dim);
    if (shape->ndim) RF_TRY(rf_results_length(results, shape->rows, &form->dim[0], err));
    RF_TRY(rf_arena_guard(arena, describe_element, &(forming){arena, wanted, form}, err));
    rf_form_complete(form, &wanted->storage, wanted->tile, &cause);
    const rf_shape *laid = &wanted->node->shape;
    bool is_stream = (wanted->tile[0] || !rf_shape_equal(laid, shape)) && cause.status == RF_OK;
    if (is_stream && form->element.converted)
        rf_fail(&cause, RF_ERR_JOB,
                "rows as wide as those of %s cannot be written in its unusual stored type; convert "
                "it with astype()",
                wanted->name);
    outputs->datasets[dataset].stream =
        is_stream ? rf_form_as_stream(form, rf_shape_width(laid)) : *form;
done:
    return rf_placed(&cause, wanted->at, err);
}

/* The group that the root takes after: the one that it is a copy of, or else the root of the first
 * input that the file copies from. */
static rf_origin model_of_root(const rf_effects *effects, int file, bool *is_copy) {
    const char *first = NULL;
    for (int i = 0; i < effects->datasets.count && !first; i++)
        if (effects->datasets.at[i].file == file) first = effects->datasets.at[i].origin.file;
    for (int i = 0; i < effects->objects.count; i++) {
        const rf_output_object *fitting = &effects->objects.at[i];
        if (fitting->file != file || !fitting->origin.file) continue;
        if ((*is_copy = !fitting->name[1])) return fitting->origin;
        if (!first) first = fitting->origin.file;
    }
    return (rf_origin){first, "/"};
}

typedef struct {
    rf_arena *arena;
    const rf_output_object *fitting;
    rf_output *file;
    rf_error cause;
} early_fitting;

static void add_early(void *context) {
    early_fitting *e = context;
    const rf_output_object *fitting = e->fitting;
    if (fitting->kind == RF_MAKE_GROUP)
        rf_output_add_group(e->file, fitting->name, fitting->origin, &e->cause);
    if (fitting->kind == RF_MAKE_GROUP_LINK)
        rf_output_add_hard_link(e->file, fitting->name, fitting->target, &e->cause);
    if (fitting->kind == RF_MAKE_TYPE)
        rf_output_add_type(e->file, fitting->name, fitting->origin,
                           RF_NEW(e->arena, rf_named_type, 1), &e->cause);
}

rf_status rf_structure_begin(rf_outputs *outputs, const rf_shard *part, rf_error *err) {
    const rf_effects *effects = outputs->effects;
    bool is_copy = false;
    rf_origin model = model_of_root(effects, part->file, &is_copy);
    if (model.file) rf_output_take_root(part->owned, model, is_copy && !model.name[1], err);
    for (int i = 0; i < effects->objects.count && err->status == RF_OK; i++) {
        early_fitting e = {outputs->request->arena, &effects->objects.at[i], part->owned, {0}};
        if (e.fitting->file != part->file) continue;
        rf_arena_guard(e.arena, add_early, &e, err);
        rf_placed(&e.cause, e.fitting->at, err);
    }
    return err->status;
}

rf_status rf_structure_add_dataset(rf_outputs *outputs, const rf_shard *part, int dataset,
                                   rf_error *err) {
    rf_laid_dataset *laid = &outputs->datasets[dataset];
    rf_error cause = {0};
    if (part->is_view && laid->form.ndim)
        rf_output_add_view(part->owned, &laid->form, &cause);
    else
        rf_output_add_dataset(part->owned, &laid->form, part->shard, &laid->offsets[part->shard],
                              &cause);
    return rf_placed(&cause, outputs->effects->datasets.at[dataset].at, err);
}

static rf_status add_scalar(rf_outputs *outputs, rf_results *results, const rf_shard *part,
                            int dataset, rf_error *err) {
    const rf_output_form *form = &outputs->datasets[dataset].form;
    rf_scalar scalar;
    char packed[sizeof scalar.bits] = {0};
    RF_TRY(rf_results_scalar(results, outputs->effects->datasets.at[dataset].node, &scalar, err));
    RF_TRY(rf_structure_form(outputs, results, dataset, err));
    RF_TRY(rf_structure_add_dataset(outputs, part, dataset, err));
    rf_element_pack(&form->element, 0, &scalar.bits, 1, packed);
    rf_output_write_rows(part->owned, form, 0, 1, packed, err);
done:
    return err->status;
}

/* Adds the rows that the owner takes from the inputs, and has not yet. */
static rf_status add_moved_rows(const rf_outputs *outputs, const rf_shard *part, int dataset,
                                rf_error *err) {
    const rf_output_dataset *wanted = &outputs->effects->datasets.at[dataset];
    const rf_output_form *form = &outputs->datasets[dataset].form;
    if (!form->is_moved || part->is_view) return RF_OK;
    if (form->is_exact) return rf_output_move_other_chunks(part->owned, form, err);
    int64_t first = rf_form_shard_start(form, part->shard), start = 0;
    int64_t end = rf_form_shard_start(form, part->shard + 1);
    for (int i = 0; i < wanted->parts.count && err->status == RF_OK; i++) {
        const rf_origin_part *from = &wanted->parts.at[i];
        int64_t row = RF_MAX(start, first), rows = RF_MIN(start + from->rows, end) - row;
        if (rows > 0)
            rf_output_copy_rows(part->owned, form, (rf_origin){from->file, wanted->origin.name},
                                row - start, row - first, rows, err);
        start += from->rows;
    }
    return err->status;
}

typedef struct {
    rf_arena *arena;
    const rf_effects *effects;
    rf_value list;
} parameter_list;

static void list_parameters(void *context) {
    parameter_list *p = context;
    rf_value *items = RF_NEW(p->arena, rf_value, p->effects->parameters.count);
    for (int i = 0; i < p->effects->parameters.count; i++) {
        const rf_parameter *parameter = &p->effects->parameters.at[i];
        const rf_value *value = &parameter->value;
        const char *text = value->kind == RF_VALUE_TEXT ? value->text : "None";
        if (value->kind == RF_VALUE_ARRAY)
            text =
                rf_format_scalar(p->arena, rf_scalar_at(value->array.dtype, value->array.data, 0));
        items[i] = (rf_value){RF_VALUE_TEXT,
                              .text = rf_arena_printf(p->arena, "%s=%s", parameter->name, text)};
    }
    p->list = (rf_value){RF_VALUE_LIST, .items = items, .count = p->effects->parameters.count};
}

static rf_status record_job(const rf_outputs *outputs, rf_output *file, rf_error *err) {
    const int64_t format = RECORD_FORMAT;
    parameter_list parameters = {outputs->request->arena, outputs->effects, {0}};
    RF_TRY(rf_arena_guard(parameters.arena, list_parameters, &parameters, err));
    const rf_result record[] = {
        {"riffle_format", {RF_VALUE_ARRAY, .array = {.dtype = RF_I64, .data = &format}}},
        {"riffle_version", {RF_VALUE_TEXT, .text = RF_VERSION}},
        {"riffle_job", {RF_VALUE_TEXT, .text = outputs->request->job.text}},
        {"riffle_parameters", parameters.list},
    };
    for (size_t i = 0; i < sizeof record / sizeof *record; i++)
        RF_TRY(rf_output_set_attribute(file, "/", record[i].name, &record[i].value, err));
    const rf_options *options = &outputs->request->options;
    rf_value limit = {RF_VALUE_ARRAY, .array = {.dtype = RF_I64, .data = &options->limit_rows}};
    if (options->limits_rows) rf_output_set_attribute(file, "/", "riffle_limit_rows", &limit, err);
done:
    return err->status;
}

static rf_status set_attributes(const rf_outputs *outputs, rf_results *results,
                                const rf_shard *part, rf_error *err) {
    for (int i = 0; i < outputs->effects->attributes.count; i++) {
        const rf_output_attribute *attribute = &outputs->effects->attributes.at[i];
        rf_value value;
        rf_error cause = {0};
        if (attribute->file != part->file) continue;
        RF_TRY(rf_results_value(results, &attribute->value, &value, err));
        rf_output_set_attribute(part->owned, attribute->object, attribute->name, &value, &cause);
        RF_TRY(rf_placed(&cause, attribute->value.at, err));
    }
done:
    return err->status;
}

/* A part while it is being completed. */
typedef struct {
    const rf_effects *effects;
    rf_results *results;
    const rf_shard *part;
    bool is_shard;
    rf_heir *heirs;
    rf_heritage heritage;
} fitting_out;

static void add_heir(fitting_out *f, const char *name, rf_origin origin, const rf_rows *rows,
                     bool verbatim) {
    f->heirs[f->heritage.count++] = (rf_heir){name, origin.file, origin.name, rows, verbatim};
}

static rf_status add_object(fitting_out *f, const rf_output_object *fitting, rf_error *err) {
    rf_output *file = f->part->owned;
    rf_error cause = {0};
    rf_value text;
    if (fitting->kind == RF_MAKE_DATASET) {
        rf_output_add_copy(file, fitting->name, fitting->origin, &cause);
    } else if (fitting->kind == RF_MAKE_TEXT) {
        RF_TRY(rf_results_value(f->results, &fitting->text, &text, err));
        rf_output_add_text(file, fitting->name, &text, &cause);
    } else if (fitting->kind != RF_MAKE_GROUP && fitting->kind != RF_MAKE_TYPE) {
        return RF_OK;
    }
    add_heir(f, fitting->name, fitting->origin, NULL, fitting->kind == RF_MAKE_DATASET);
done:
    return rf_placed(&cause, fitting->at, err);
}

static rf_status add_link(fitting_out *f, const rf_output_object *fitting, rf_error *err) {
    rf_error cause = {0};
    if (fitting->kind == RF_MAKE_LINK)
        rf_output_add_hard_link(f->part->owned, fitting->name, fitting->target, &cause);
    if (fitting->kind == RF_MAKE_SAME_LINK)
        rf_output_copy_link(f->part->owned, fitting->name, fitting->origin, &cause);
    return rf_placed(&cause, fitting->at, err);
}

/* The input whose root is copied to the root with all its rows, unless the job has scales. */
static const char *whole_file_in(const rf_effects *effects, int file) {
    bool is_whole = false;
    rf_origin root = model_of_root(effects, file, &is_whole);
    if (!is_whole || root.name[1]) return NULL;
    for (int i = 0; i < effects->datasets.count; i++) {
        const rf_output_dataset *d = &effects->datasets.at[i];
        if (d->file == file && d->origin.file && !strcmp(d->name, d->origin.name) && !d->is_whole)
            return NULL;
    }
    for (int i = 0; i < effects->objects.count; i++) {
        const rf_output_object *f = &effects->objects.at[i];
        if (f->file == file && (f->kind == RF_MAKE_SCALE || f->kind == RF_MAKE_ATTACHMENT))
            return NULL;
    }
    return root.file;
}

/* A scale is cut into shards like any dataset, and then no longer fits a later axis. */
static bool scales_fit(const fitting_out *f, const char *name, rf_error *err) {
    for (int i = 0; i < f->effects->objects.count; i++) {
        const rf_output_object *other = &f->effects->objects.at[i];
        rf_value scale;
        if (other->kind != RF_MAKE_ATTACHMENT || other->file != f->part->file ||
            strcmp(other->name, name) != 0)
            continue;
        if (rf_results_value(f->results, &other->text, &scale, err) != RF_OK ||
            !rf_output_scale_fits(f->part->owned, name, other->axis, scale.text))
            return false;
    }
    return true;
}

static rf_status add_scale(fitting_out *f, const rf_output_object *fitting, rf_error *err) {
    if (fitting->kind != RF_MAKE_SCALE && fitting->kind != RF_MAKE_ATTACHMENT) return RF_OK;
    rf_error cause = {0};
    rf_value text;
    RF_TRY(rf_results_value(f->results, &fitting->text, &text, err));
    if (fitting->kind == RF_MAKE_SCALE)
        rf_output_make_scale(f->part->owned, fitting->name, text.text, &cause);
    else if (!f->is_shard || scales_fit(f, fitting->name, err))
        rf_output_attach_scale(f->part->owned, fitting->name, fitting->axis, text.text, &cause);
done:
    return rf_placed(&cause, fitting->at, err);
}

static rf_status for_fittings(fitting_out *f,
                              rf_status (*add)(fitting_out *, const rf_output_object *, rf_error *),
                              rf_error *err) {
    for (int i = 0; i < f->effects->objects.count && err->status == RF_OK; i++)
        if (f->effects->objects.at[i].file == f->part->file)
            add(f, &f->effects->objects.at[i], err);
    return err->status;
}

rf_status rf_structure_complete(rf_outputs *outputs, rf_results *results, const rf_shard *part,
                                rf_error *err) {
    const rf_effects *effects = outputs->effects;
    const rf_observer *observer = &outputs->request->observer;
    bool is_shard = !part->is_view && effects->files.at[part->file].shards > 1;
    rf_heir *heirs =
        calloc((size_t)effects->datasets.count + (size_t)effects->objects.count + 1, sizeof *heirs);
    if (!heirs) return rf_fail_memory(err);
    fitting_out f = {effects,
                     results,
                     part,
                     is_shard,
                     heirs,
                     {heirs, 0, is_shard ? NULL : observer->notice, observer->context,
                      is_shard ? NULL : whole_file_in(effects, part->file)}};
    for (int i = 0; i < effects->datasets.count; i++) {
        const rf_output_dataset *dataset = &effects->datasets.at[i];
        if (dataset->file != part->file) continue;
        if (!dataset->node->shape.ndim) RF_TRY(add_scalar(outputs, results, part, i, err));
        RF_TRY(add_moved_rows(outputs, part, i, err));
        add_heir(&f, dataset->name, dataset->origin, dataset->node->shape.rows, false);
    }
    RF_TRY(for_fittings(&f, add_object, err));
    RF_TRY(rf_output_inherit_attributes(part->owned, &f.heritage, err));
    RF_TRY(for_fittings(&f, add_link, err));
    RF_TRY(for_fittings(&f, add_scale, err));
    RF_TRY(rf_output_inherit_dimensions(part->owned, &f.heritage, err));
    RF_TRY(set_attributes(outputs, results, part, err));
    RF_TRY(record_job(outputs, part->owned, err));
    for (int i = 0; i < effects->members.count; i++)
        if (effects->members.at[i].file == part->file)
            RF_TRY(rf_output_make_latest(part->owned, effects->members.at[i].name, err));
    rf_output_end_edits(part->owned, err);
done:
    free(heirs);
    return err->status;
}
