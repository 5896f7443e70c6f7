#include "runner/output/structure.h"

#include "base/format.h"

#include <inttypes.h>

typedef struct {
    rf_arena *arena;
    const rf_file_format *format;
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
    if (f->format->describe_element(f->arena, type, leaf_bytes, leaves, &f->form->element,
                                    &cause) != RF_OK)
        rf_reraise(f->arena, &cause, f->dataset->at);
}

rf_status rf_structure_form(rf_outputs *outputs, rf_results *results, int dataset, rf_error *err) {
    const rf_output_dataset *wanted = &outputs->effects->datasets.at[dataset];
    const rf_shape *shape = &wanted->shape;
    rf_output_form *form = &outputs->datasets[dataset].form;
    const rf_file_format *format = rf_outputs_part(outputs, dataset, 0)->format;
    rf_arena *arena = outputs->request->arena;
    rf_error cause = {0};
    *form = (rf_output_form){.name = wanted->name,
                             .ndim = shape->ndim,
                             .origin = wanted->origin,
                             .is_moved = wanted->parts.count > 0,
                             .shards = RF_MAX(outputs->effects->files.at[wanted->file].shards, 1)};
    if (wanted->is_staged) form->shards = 1;
    memcpy(form->dim, shape->dim, sizeof form->dim);
    if (shape->ndim) RF_TRY(rf_results_length(results, shape->rows, &form->dim[0], err));
    RF_TRY(rf_arena_guard(arena, describe_element, &(forming){arena, format, wanted, form}, err));
    if (rf_form_complete(form, &wanted->storage, wanted->tile, &cause) == RF_OK &&
        format->complete_form && !wanted->is_staged)
        format->complete_form(arena, outputs->effects->files.at[wanted->file].traits,
                              &wanted->storage, form, &cause);
    rf_output_form *stream = outputs->datasets[dataset].stream;
    bool is_stream = stream != form && cause.status == RF_OK;
    if (is_stream && form->element.converted)
        rf_fail(&cause, RF_ERR_JOB,
                "rows as wide as those of %s cannot be written in its unusual stored type; convert "
                "it with astype()",
                wanted->name);
    if (is_stream)
        *stream = rf_form_as_stream(form, rf_shape_width(&wanted->node->shape), wanted->by_strips);
done:
    return rf_placed(&cause, wanted->at, err);
}

rf_status rf_structure_add_dataset(rf_outputs *outputs, const rf_shard *part, int dataset,
                                   rf_error *err) {
    rf_laid_dataset *laid = &outputs->datasets[dataset];
    rf_error cause = {0};
    if (part->is_view && laid->form.ndim)
        part->format->add_view(part->owned, &laid->form, &cause);
    else
        part->format->add_dataset(part->owned, &laid->form, part->shard,
                                  &laid->offsets[part->shard], &cause);
    return rf_placed(&cause, outputs->effects->datasets.at[dataset].at, err);
}

/* A part's contents, while they are being listed. */
typedef struct {
    rf_outputs *outputs;
    rf_results *results; /* NULL before the passes */
    int file;
    rf_arena arena;
    rf_file_contents contents;
} listing;

static void reraise_if_failed(listing *l, const rf_error *err) {
    if (err->status != RF_OK) rf_reraise(&l->arena, err, (rf_pos){0});
}

static rf_value value_of(listing *l, const rf_pending *pending) {
    rf_value value = {0};
    rf_error err = {0};
    if (l->results) rf_results_value(l->results, pending, &value, &err);
    reraise_if_failed(l, &err);
    return value;
}

static void list_dataset(listing *l, int index) {
    const rf_output_dataset *d = &l->outputs->effects->datasets.at[index];
    rf_content_dataset listed = {.name = d->name,
                                 .origin = d->origin,
                                 .is_whole = d->is_whole,
                                 .extends =
                                     (d->sequences ? d->sequences->storage : d->storage).extends,
                                 .parts = d->parts.at,
                                 .part_count = d->parts.count,
                                 .rows = d->shape.ndim ? d->shape.rows : d->node->shape.rows,
                                 .form = l->results ? &l->outputs->datasets[index].form : NULL,
                                 .at = d->at};
    if (l->outputs->effects->files.at[d->file].traits->holds == RF_HOLDS_TABLE) {
        listed.staged_at = l->outputs->datasets[index].offsets[0];
        listed.column = d->sequences ? d->sequences->type : NULL;
        listed.column_storage = d->sequences ? &d->sequences->storage : NULL;
    } else if (d->is_staged) {
        if (!d->sequences) return;
        listed.origin = d->sequences->origin;
        if (l->results) listed.form = l->outputs->datasets[index].sequences;
    }
    if (l->results && !d->node->shape.ndim) {
        rf_error err = {0};
        if (rf_results_scalar(l->results, d->node, &listed.scalar, &err) == RF_OK)
            rf_structure_form(l->outputs, l->results, index, &err);
        reraise_if_failed(l, &err);
    }
    RF_PUSH(&l->arena, l->contents.datasets, listed);
}

static rf_value parameter_list(rf_arena *arena, const rf_effects *effects) {
    rf_value *items = RF_NEW(arena, rf_value, effects->parameters.count);
    for (int i = 0; i < effects->parameters.count; i++) {
        const rf_parameter *parameter = &effects->parameters.at[i];
        const rf_value *value = &parameter->value;
        const char *text = value->kind == RF_VALUE_TEXT ? value->text : "None";
        if (value->kind == RF_VALUE_ARRAY)
            text = rf_format_scalar(arena, rf_scalar_at(value->array.dtype, value->array.data, 0));
        items[i] = (rf_value){RF_VALUE_TEXT,
                              .text = rf_arena_printf(arena, "%s=%s", parameter->name, text)};
    }
    return (rf_value){RF_VALUE_LIST, .items = items, .count = effects->parameters.count};
}

static rf_value integer(const int64_t *value) {
    return (rf_value){RF_VALUE_ARRAY, .array = {.dtype = RF_I64, .data = value}};
}

static void record(listing *l, const char *name, rf_value value) {
    RF_PUSH(&l->arena, l->contents.attributes, (rf_content_attribute){"/", name, .value = value});
}

/* A shard has the record of one job. */
static int64_t addition_of(const listing *l) {
    return rf_contents_are_of_a_shard(&l->contents) ? 0 : l->contents.addition;
}

static void record_numbered(listing *l, const char *name, rf_value value) {
    record(l, rf_arena_printf(&l->arena, "%s", rf_record_name(name, (int)addition_of(l)).text),
           value);
}

static void record_job(listing *l) {
    static const int64_t format = RF_RECORD_FORMAT;
    const rf_request *request = l->outputs->request;
    int64_t addition = addition_of(l);
    uint64_t id = l->outputs->effects->files.at[l->file].id;
    record(l, RF_FORMAT_ATTRIBUTE, integer(&format));
    record_numbered(l, "riffle_version", (rf_value){RF_VALUE_TEXT, .text = RF_VERSION});
    record_numbered(l, "riffle_job", (rf_value){RF_VALUE_TEXT, .text = request->job.text});
    record_numbered(l, "riffle_parameters", parameter_list(&l->arena, l->outputs->effects));
    if (id)
        record_numbered(
            l, "riffle_id",
            (rf_value){RF_VALUE_TEXT, .text = rf_arena_printf(&l->arena, "%016" PRIx64, id)});
    if (addition)
        record(l, RF_ADDITIONS_ATTRIBUTE,
               integer(rf_arena_copy(&l->arena, &addition, sizeof addition)));
    if (request->options.limits_rows)
        record(l, "riffle_limit_rows", integer(&request->options.limit_rows));
}

static void list_contents(void *context) {
    listing *l = context;
    const rf_effects *effects = l->outputs->effects;
    for (int i = 0; i < effects->datasets.count; i++)
        if (effects->datasets.at[i].file == l->file) list_dataset(l, i);
    for (int i = 0; i < effects->objects.count; i++) {
        const rf_output_object *o = &effects->objects.at[i];
        if (o->file != l->file) continue;
        rf_content_object listed = {o->kind, o->name, o->target, o->origin, value_of(l, &o->text),
                                    o->axis, o->at};
        RF_PUSH(&l->arena, l->contents.objects, listed);
    }
    for (int i = 0; i < effects->members.count; i++)
        if (effects->members.at[i].file == l->file)
            RF_PUSH(&l->arena, l->contents.members, effects->members.at[i].name);
    for (int i = 0; i < effects->attributes.count; i++) {
        const rf_output_attribute *a = &effects->attributes.at[i];
        if (a->file != l->file) continue;
        rf_content_attribute listed = {a->object, a->name, value_of(l, &a->value), a->value.at};
        RF_PUSH(&l->arena, l->contents.attributes, listed);
    }
    if (l->results) record_job(l);
}

static rf_status edit_with_contents(rf_outputs *outputs, rf_results *results, const rf_shard *part,
                                    rf_status (*edit)(rf_output *, const rf_file_contents *,
                                                      rf_error *),
                                    rf_error *err) {
    const rf_observer *observer = &outputs->request->observer;
    listing l = {outputs, results, part->file,
                 .contents = {.traits = outputs->effects->files.at[part->file].traits,
                              .shard = part->shard,
                              .shards = RF_MAX(outputs->effects->files.at[part->file].shards, 1),
                              .is_view = part->is_view,
                              .addition = outputs->effects->files.at[part->file].addition,
                              .notice = observer->notice,
                              .context = observer->context,
                              .staged_path = outputs->stagings[part->file].staged_path,
                              .memory = outputs->memory,
                              .threads = rf_pool_threads(outputs->pool)}};
    if (rf_arena_guard(&l.arena, list_contents, &l, err) == RF_OK)
        edit(part->owned, &l.contents, err);
    rf_arena_free(&l.arena);
    return err->status;
}

rf_status rf_structure_begin(rf_outputs *outputs, const rf_shard *part, rf_error *err) {
    return edit_with_contents(outputs, NULL, part, part->format->begin, err);
}

rf_status rf_structure_complete(rf_outputs *outputs, rf_results *results, const rf_shard *part,
                                rf_error *err) {
    return edit_with_contents(outputs, results, part, part->format->complete, err);
}
