#include "runner/outputs_structure.h"

#include "base/format.h"
#include "io/output_fittings.h"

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

rf_status rf_structure_form(rf_outputs *outputs, rf_known *known, int dataset, rf_error *err) {
    const rf_output_dataset *wanted = &outputs->effects->datasets.at[dataset];
    const rf_shape *shape = &wanted->shape;
    rf_output_form *form = &outputs->datasets[dataset].form;
    rf_arena *arena = outputs->request->arena;
    rf_error cause = {0};
    *form = (rf_output_form){.name = wanted->name,
                             .ndim = shape->ndim,
                             .shards = RF_MAX(outputs->effects->files.at[wanted->file].shards, 1)};
    memcpy(form->dim, shape->dim, sizeof form->dim);
    if (shape->ndim) RF_TRY(rf_known_length(known, shape->rows, &form->dim[0], err));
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
    for (int i = 0; i < effects->fittings.count; i++) {
        const rf_fitting *fitting = &effects->fittings.at[i];
        if (fitting->file != file || !fitting->origin.file) continue;
        if ((*is_copy = !fitting->name[1])) return fitting->origin;
        if (!first) first = fitting->origin.file;
    }
    return (rf_origin){first, "/"};
}

rf_status rf_structure_begin(rf_outputs *outputs, const rf_part *part, rf_error *err) {
    const rf_effects *effects = outputs->effects;
    bool is_copy = false;
    rf_origin model = model_of_root(effects, part->file, &is_copy);
    if (model.file) rf_output_take_root(part->owned, model, is_copy && !model.name[1], err);
    return err->status;
}

rf_status rf_structure_add_dataset(rf_outputs *outputs, const rf_part *part, int dataset,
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

static rf_status add_scalar(rf_outputs *outputs, rf_known *known, const rf_part *part, int dataset,
                            rf_error *err) {
    const rf_output_form *form = &outputs->datasets[dataset].form;
    rf_scalar scalar;
    char packed[sizeof scalar.bits] = {0};
    RF_TRY(rf_known_scalar(known, outputs->effects->datasets.at[dataset].node, &scalar, err));
    RF_TRY(rf_structure_form(outputs, known, dataset, err));
    RF_TRY(rf_structure_add_dataset(outputs, part, dataset, err));
    rf_element_pack(&form->element, 0, &scalar.bits, 1, packed);
    rf_output_write_rows(part->owned, form, 0, 1, packed, err);
done:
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
done:
    return err->status;
}

static rf_status set_attributes(const rf_outputs *outputs, rf_known *known, const rf_part *part,
                                rf_error *err) {
    for (int i = 0; i < outputs->effects->attributes.count; i++) {
        const rf_output_attribute *attribute = &outputs->effects->attributes.at[i];
        rf_value value;
        rf_error cause = {0};
        if (attribute->file != part->file) continue;
        RF_TRY(rf_known_value(known, &attribute->value, &value, err));
        rf_output_set_attribute(part->owned, attribute->object, attribute->name, &value, &cause);
        RF_TRY(rf_placed(&cause, attribute->value.at, err));
    }
done:
    return err->status;
}

/* A part while it is being completed. */
typedef struct {
    const rf_effects *effects;
    rf_known *known;
    const rf_part *part;
    bool is_shard;
    rf_heir *heirs;
    rf_heritage heritage;
} fitting_out;

static void add_heir(fitting_out *f, const char *name, rf_origin origin, const rf_rows *rows,
                     bool verbatim) {
    f->heirs[f->heritage.count++] = (rf_heir){name, origin.file, origin.name, rows, verbatim};
}

static rf_status add_object(fitting_out *f, const rf_fitting *fitting, rf_error *err) {
    rf_output *file = f->part->owned;
    rf_error cause = {0};
    rf_value text;
    bool is_link = false;
    if (fitting->kind == RF_MAKE_GROUP) {
        rf_output_add_group(file, fitting->name, (rf_origin){0}, &cause);
    } else if (fitting->kind == RF_MAKE_COPY) {
        rf_output_add_copy(file, fitting->name, fitting->origin.file, fitting->origin.name,
                           &is_link, &cause);
    } else if (fitting->kind == RF_MAKE_TEXT) {
        RF_TRY(rf_known_value(f->known, &fitting->text, &text, err));
        rf_output_add_text(file, fitting->name, &text, &cause);
    } else {
        return RF_OK;
    }
    if (!is_link) add_heir(f, fitting->name, fitting->origin, NULL, fitting->kind == RF_MAKE_COPY);
done:
    return rf_placed(&cause, fitting->at, err);
}

/* A scale is cut into shards like any dataset, and then no longer fits a later axis. */
static bool scales_fit(const fitting_out *f, const char *name, rf_error *err) {
    for (int i = 0; i < f->effects->fittings.count; i++) {
        const rf_fitting *other = &f->effects->fittings.at[i];
        rf_value scale;
        if (other->kind != RF_MAKE_ATTACHMENT || other->file != f->part->file ||
            strcmp(other->name, name) != 0)
            continue;
        if (rf_known_value(f->known, &other->text, &scale, err) != RF_OK ||
            !rf_output_scale_fits(f->part->owned, name, other->axis, scale.text))
            return false;
    }
    return true;
}

static rf_status add_scale(fitting_out *f, const rf_fitting *fitting, rf_error *err) {
    if (fitting->kind != RF_MAKE_SCALE && fitting->kind != RF_MAKE_ATTACHMENT) return RF_OK;
    rf_error cause = {0};
    rf_value text;
    RF_TRY(rf_known_value(f->known, &fitting->text, &text, err));
    if (fitting->kind == RF_MAKE_SCALE)
        rf_output_make_scale(f->part->owned, fitting->name, text.text, &cause);
    else if (!f->is_shard || scales_fit(f, fitting->name, err))
        rf_output_attach_scale(f->part->owned, fitting->name, fitting->axis, text.text, &cause);
done:
    return rf_placed(&cause, fitting->at, err);
}

static rf_status for_fittings(fitting_out *f,
                              rf_status (*add)(fitting_out *, const rf_fitting *, rf_error *),
                              rf_error *err) {
    for (int i = 0; i < f->effects->fittings.count && err->status == RF_OK; i++)
        if (f->effects->fittings.at[i].file == f->part->file)
            add(f, &f->effects->fittings.at[i], err);
    return err->status;
}

rf_status rf_structure_complete(rf_outputs *outputs, rf_known *known, const rf_part *part,
                                rf_error *err) {
    const rf_effects *effects = outputs->effects;
    const rf_observer *observer = &outputs->request->observer;
    bool is_shard = !part->is_view && effects->files.at[part->file].shards > 1;
    rf_heir *heirs = calloc((size_t)effects->datasets.count + (size_t)effects->fittings.count + 1,
                            sizeof *heirs);
    if (!heirs) return rf_fail_memory(err);
    fitting_out f = {effects, known,
                     part,    is_shard,
                     heirs,   {heirs, 0, is_shard ? NULL : observer->notice, observer->context}};
    for (int i = 0; i < effects->datasets.count; i++) {
        const rf_output_dataset *dataset = &effects->datasets.at[i];
        if (dataset->file != part->file) continue;
        if (!dataset->node->shape.ndim) RF_TRY(add_scalar(outputs, known, part, i, err));
        add_heir(&f, dataset->name, dataset->origin, dataset->node->shape.rows, false);
    }
    RF_TRY(for_fittings(&f, add_object, err));
    RF_TRY(rf_output_inherit_attributes(part->owned, &f.heritage, err));
    RF_TRY(for_fittings(&f, add_scale, err));
    RF_TRY(rf_output_inherit_dimensions(part->owned, &f.heritage, err));
    RF_TRY(set_attributes(outputs, known, part, err));
    RF_TRY(record_job(outputs, part->owned, err));
    rf_output_settle(part->owned, err);
done:
    free(heirs);
    return err->status;
}
