#include "runner/outputs.h"

#include "base/format.h"
#include "io/output.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Of the riffle_ attributes. The rest of an output is plain HDF5. */
enum { RECORD_FORMAT = 1 };

typedef struct rf_open_output {
    rf_output *owned; /* on rank 0 */
    rf_file *rows;
} open_output;

static bool is_owner(const rf_outputs *outputs) { return outputs->request->ranks->rank == 0; }

/* Gives a failure of the file layer its place in the job. */
static rf_status placed(const rf_error *cause, rf_pos at, rf_error *err) {
    return cause->status == RF_OK ? err->status
                                  : rf_fail_at(err, cause->status, at, "%s", cause->text);
}

rf_status rf_outputs_check(const rf_request *request, const rf_effects *effects,
                           const rf_catalog *catalog, bool free, rf_error *err) {
    for (int i = 0; request->ranks->rank == 0 && i < effects->files.count; i++) {
        const rf_output_file *file = &effects->files.at[i];
        if (rf_catalog_uses(catalog, file->path))
            rf_fail_at(err, RF_ERR_JOB, file->at,
                       "the output '%s' is also an input; write to another file", file->path);
        if (rf_output_same_path(file->path, request->job.file))
            rf_fail_at(err, RF_ERR_JOB, file->at,
                       "the output '%s' is the job file; write to another file", file->path);
        for (int before = 0; before < i; before++)
            if (rf_output_same_path(file->path, effects->files.at[before].path))
                rf_fail_at(err, RF_ERR_JOB, file->at,
                           "the output '%s' is already created on line %d", file->path,
                           effects->files.at[before].at.line_no);
        rf_error cause = {0};
        if (free) rf_output_check(file->path, request->options.overwrite, &cause);
        placed(&cause, file->at, err);
    }
    return rf_agree(request->ranks, err);
}

rf_status rf_outputs_create(rf_outputs *outputs, const rf_request *request,
                            const rf_effects *effects, rf_error *err) {
    *outputs = (rf_outputs){request, effects,
                            calloc((size_t)effects->files.count + 1, sizeof(open_output)),
                            calloc((size_t)effects->datasets.count + 1, sizeof(int64_t))};
    if (!outputs->files || !outputs->offsets) rf_fail_memory(err);
    for (int i = 0;
         rf_agree(request->ranks, err) == RF_OK && outputs->files && i < effects->files.count;
         i++) {
        const char *path = effects->files.at[i].path;
        open_output *file = &outputs->files[i];
        char temporary[PATH_MAX] = "";
        if (is_owner(outputs) &&
            rf_output_create(path, request->options.overwrite, &file->owned, err) == RF_OK)
            snprintf(temporary, sizeof temporary, "%s", rf_output_temporary_path(file->owned));
        rf_ranks_broadcast(request->ranks, 0, temporary, sizeof temporary);
        if (*temporary) rf_file_open(temporary, path, true, &file->rows, err);
    }
    return err->status;
}

static rf_status add_dataset(rf_outputs *outputs, rf_known *known, int index, rf_error *err) {
    const rf_output_dataset *dataset = &outputs->effects->datasets.at[index];
    const rf_shape *shape = &dataset->node->shape;
    rf_array array = {.dtype = dataset->node->dtype, .ndim = shape->ndim};
    rf_error cause = {0};
    memcpy(array.dim, shape->dim, sizeof array.dim);
    if (shape->ndim) RF_TRY(rf_known_length(known, shape->rows, &array.dim[0], err));
    rf_output_add_dataset(outputs->files[dataset->file].owned, dataset->name, &array,
                          &outputs->offsets[index], &cause);
done:
    return placed(&cause, dataset->at, err);
}

static rf_status settle(rf_outputs *outputs, rf_error *err) {
    for (int i = 0; err->status == RF_OK && i < outputs->effects->files.count; i++)
        rf_output_settle(outputs->files[i].owned, err);
    return err->status;
}

rf_status rf_outputs_lay_out(rf_outputs *outputs, rf_known *known, const rf_program *program,
                             rf_error *err) {
    bool any = false;
    for (int i = 0; i < program->sinks.count; i++) {
        int dataset = program->sinks.at[i].dataset;
        any |= dataset >= 0;
        if (dataset >= 0 && is_owner(outputs) && err->status == RF_OK)
            add_dataset(outputs, known, dataset, err);
    }
    if (!any) return err->status;
    if (is_owner(outputs)) settle(outputs, err);
    if (rf_agree(outputs->request->ranks, err) == RF_OK)
        rf_ranks_broadcast(outputs->request->ranks, 0, outputs->offsets,
                           (size_t)outputs->effects->datasets.count * sizeof *outputs->offsets);
    return err->status;
}

rf_place rf_outputs_place(const rf_outputs *outputs, int dataset) {
    return (rf_place){.medium = RF_IN_OUTPUT,
                      .file = outputs->files[outputs->effects->datasets.at[dataset].file].rows,
                      .offset = outputs->offsets[dataset]};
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

static rf_status record_origin(const rf_outputs *outputs, rf_output *file, rf_error *err) {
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

static rf_status write_small_values(rf_outputs *outputs, rf_known *known, rf_error *err) {
    const rf_effects *effects = outputs->effects;
    for (int i = 0; i < effects->datasets.count; i++)
        if (!effects->datasets.at[i].node->shape.ndim) RF_TRY(add_dataset(outputs, known, i, err));
    for (int i = 0; i < effects->attributes.count; i++) {
        const rf_output_attribute *attribute = &effects->attributes.at[i];
        rf_value value;
        rf_error cause = {0};
        RF_TRY(rf_known_value(known, &attribute->value, &value, err));
        rf_output_set_attribute(outputs->files[attribute->file].owned, attribute->object,
                                attribute->name, &value, &cause);
        RF_TRY(placed(&cause, attribute->value.at, err));
    }
    for (int i = 0; i < effects->files.count; i++)
        RF_TRY(record_origin(outputs, outputs->files[i].owned, err));
    RF_TRY(settle(outputs, err));
    for (int i = 0; i < effects->datasets.count; i++) {
        const rf_node *node = effects->datasets.at[i].node;
        rf_place place = rf_outputs_place(outputs, i);
        rf_scalar scalar;
        if (node->shape.ndim) continue;
        RF_TRY(rf_known_scalar(known, node, &scalar, err));
        RF_TRY(
            rf_file_write(place.file, place.offset, &scalar.bits, rf_dtype_size(node->dtype), err));
    }
done:
    return err->status;
}

rf_status rf_outputs_commit(rf_outputs *outputs, rf_known *known, rf_error *err) {
    const rf_ranks *ranks = outputs->request->ranks;
    bool sync = !outputs->request->options.no_sync;
    int files = outputs->effects->files.count, owned = is_owner(outputs) ? files : 0;
    if (owned) write_small_values(outputs, known, err);
    for (int i = 0; i < files; i++) {
        rf_file_close(outputs->files[i].rows, sync && err->status == RF_OK, err);
        outputs->files[i].rows = NULL;
    }
    if (rf_agree(ranks, err) != RF_OK) return err->status;
    for (int i = 0; i < owned; i++) RF_TRY(rf_output_finish(outputs->files[i].owned, sync, err));
    for (int i = 0; i < owned; i++) RF_TRY(rf_output_commit(outputs->files[i].owned, sync, err));
done:
    return rf_agree(ranks, err);
}

void rf_outputs_close(rf_outputs *outputs) {
    for (int i = 0; outputs->files && i < outputs->effects->files.count; i++) {
        rf_error of_no_consequence = {0};
        rf_file_close(outputs->files[i].rows, false, &of_no_consequence);
        rf_output_close(outputs->files[i].owned);
    }
    free(outputs->files);
    free(outputs->offsets);
    *outputs = (rf_outputs){0};
}
