/* Turns a file's contents into HDF5 objects, in an order in which each finds what it refers to. */
#include "base/interrupt.h"
#include "io/hdf5/write/copy.h"
#include "io/hdf5/write/earlier.h"
#include "io/hdf5/write/old_shards.h"

#include <stdlib.h>

/* The group that the root takes after: the one that it is a copy of, or else the root of the first
 * input that the file copies from. */
static rf_origin model_of_root(const rf_file_contents *contents, bool *is_copy) {
    const char *first = NULL;
    for (int i = 0; i < contents->datasets.count && !first; i++)
        first = contents->datasets.at[i].origin.file;
    for (int i = 0; i < contents->objects.count; i++) {
        const rf_content_object *object = &contents->objects.at[i];
        if (!object->origin.file) continue;
        if ((*is_copy = !object->name[1])) return object->origin;
        if (!first) first = object->origin.file;
    }
    return (rf_origin){first, "/"};
}

rf_status rf_output_begin(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    bool is_copy = false;
    rf_origin model = model_of_root(contents, &is_copy);
    output->addition = contents->addition;
    if (contents->addition && !rf_contents_are_of_a_shard(contents))
        rf_earlier_begin(output, contents, err);
    else if (model.file)
        rf_output_take_root(output, model, is_copy && !model.name[1], err);
    for (int i = 0; i < contents->objects.count && rf_interrupt_check(err) == RF_OK; i++) {
        const rf_content_object *object = &contents->objects.at[i];
        rf_error cause = {0};
        if (object->kind == RF_MAKE_GROUP)
            rf_output_add_group(output, object->name, object->origin, &cause);
        if (object->kind == RF_MAKE_GROUP_LINK)
            rf_output_add_hard_link(output, object->name, object->target, &cause);
        if (object->kind == RF_MAKE_TYPE)
            rf_output_add_type(output, object->name, object->origin, &cause);
        rf_placed(&cause, object->at, err);
    }
    return err->status;
}

/* A file while it is being completed. */
typedef struct {
    rf_output *output;
    const rf_file_contents *contents;
    rf_heir *heirs;
    rf_heritage heritage;
} completing;

static rf_status add_scalar(const completing *c, const rf_content_dataset *dataset, rf_error *err) {
    char packed[sizeof dataset->scalar.bits] = {0};
    int64_t offset;
    rf_error cause = {0};
    if (rf_output_add_dataset(c->output, dataset->form, c->contents->shard, &offset, &cause))
        return rf_placed(&cause, dataset->at, err);
    rf_element_pack(&dataset->form->element, 0, &dataset->scalar.bits, 1, packed);
    return rf_output_write_rows(c->output, dataset->form, 0, 1, packed, err);
}

/* Adds the rows that the owner takes from the inputs, and has not yet. */
static rf_status add_moved_rows(const completing *c, const rf_content_dataset *dataset,
                                rf_error *err) {
    const rf_output_form *form = dataset->form;
    if (!form->is_moved || c->contents->is_view) return RF_OK;
    if (form->is_exact) return rf_output_move_other_chunks(c->output, form, err);
    int64_t first = rf_form_shard_start(form, c->contents->shard), start = 0;
    int64_t end = rf_form_shard_start(form, c->contents->shard + 1);
    for (int i = 0; i < dataset->part_count && err->status == RF_OK; i++) {
        const rf_origin_part *from = &dataset->parts[i];
        int64_t row = RF_MAX(start, first), rows = RF_MIN(start + from->rows, end) - row;
        if (rows > 0)
            rf_output_copy_rows(c->output, form, (rf_origin){from->file, dataset->origin.name},
                                row - start, row - first, rows, err);
        start += from->rows;
    }
    return err->status;
}

static void add_heir(completing *c, const char *name, rf_origin origin, const void *rows,
                     bool verbatim) {
    c->heirs[c->heritage.count++] =
        (rf_heir){name, origin.file, origin.name, rows, .verbatim = verbatim};
}

static void add_object(completing *c, const rf_content_object *object, rf_error *err) {
    bool is_whole = false;
    if (object->kind == RF_MAKE_DATASET)
        rf_output_add_copy(c->output, object->name, object->origin, &is_whole, err);
    else if (object->kind == RF_MAKE_TEXT)
        rf_output_add_text(c->output, object->name, &object->text, err);
    else if (object->kind != RF_MAKE_GROUP && object->kind != RF_MAKE_TYPE)
        return;
    add_heir(c, object->name, object->origin, NULL, object->kind == RF_MAKE_DATASET);
    c->heirs[c->heritage.count - 1].is_bare = is_whole;
}

static void add_link(completing *c, const rf_content_object *object, rf_error *err) {
    if (object->kind == RF_MAKE_LINK)
        rf_output_add_hard_link(c->output, object->name, object->target, err);
    if (object->kind == RF_MAKE_SAME_LINK)
        rf_output_copy_link(c->output, object->name, object->origin, err);
}

/* A shard that is added to a view has nothing of what that held before. */
static bool is_elsewhere(const completing *c, const char *name) {
    return c->contents->addition && !c->output->earlier && !rf_output_has(c->output, name);
}

/* A scale is cut into shards like any dataset, and then no longer fits a later axis. */
static bool scales_fit(const completing *c, const char *name) {
    for (int i = 0; i < c->contents->objects.count; i++) {
        const rf_content_object *other = &c->contents->objects.at[i];
        if (other->kind == RF_MAKE_ATTACHMENT && !strcmp(other->name, name) &&
            (is_elsewhere(c, other->text.text) ||
             !rf_output_scale_fits(c->output, name, other->axis, other->text.text)))
            return false;
    }
    return true;
}

static void add_scale(completing *c, const rf_content_object *object, rf_error *err) {
    if ((object->kind == RF_MAKE_SCALE || object->kind == RF_MAKE_ATTACHMENT) &&
        is_elsewhere(c, object->name))
        return;
    if (object->kind == RF_MAKE_SCALE)
        rf_output_make_scale(c->output, object->name, object->text.text, err);
    if (object->kind == RF_MAKE_ATTACHMENT &&
        (!rf_contents_are_of_a_shard(c->contents) || scales_fit(c, object->name)))
        rf_output_attach_scale(c->output, object->name, object->axis, object->text.text, err);
}

static rf_status for_each_object(completing *c,
                                 void (*add)(completing *, const rf_content_object *, rf_error *),
                                 rf_error *err) {
    for (int i = 0; i < c->contents->objects.count && rf_interrupt_check(err) == RF_OK; i++) {
        rf_error cause = {0};
        add(c, &c->contents->objects.at[i], &cause);
        rf_placed(&cause, c->contents->objects.at[i].at, err);
    }
    return err->status;
}

/* The input whose root is copied to the root with all its rows, unless the job has scales. */
static const char *whole_file_in(const rf_file_contents *contents) {
    bool is_whole = false;
    rf_origin root = model_of_root(contents, &is_whole);
    if (!is_whole || root.name[1] || contents->addition) return NULL;
    for (int i = 0; i < contents->datasets.count; i++) {
        const rf_content_dataset *d = &contents->datasets.at[i];
        if (d->origin.file && !strcmp(d->name, d->origin.name) && !d->is_whole) return NULL;
    }
    for (int i = 0; i < contents->objects.count; i++) {
        rf_output_object_kind kind = contents->objects.at[i].kind;
        if (kind == RF_MAKE_SCALE || kind == RF_MAKE_ATTACHMENT) return NULL;
    }
    return root.file;
}

static rf_status set_attributes(const completing *c, rf_error *err) {
    const rf_file_contents *contents = c->contents;
    for (int i = 0; i < contents->attributes.count && rf_interrupt_check(err) == RF_OK; i++) {
        const rf_content_attribute *a = &contents->attributes.at[i];
        rf_error cause = {0};
        if (is_elsewhere(c, a->object)) continue;
        rf_output_set_attribute(c->output, a->object, a->name, &a->value, &cause);
        rf_placed(&cause, a->at, err);
    }
    return err->status;
}

rf_status rf_output_complete(rf_output *output, const rf_file_contents *contents, rf_error *err) {
    int scale_count;
    const rf_heir *scales = rf_earlier_scales(output->earlier, &scale_count);
    size_t most_heirs =
        (size_t)contents->datasets.count + (size_t)contents->objects.count + (size_t)scale_count;
    rf_heir *heirs = calloc(most_heirs + 1, sizeof *heirs);
    if (!heirs) return rf_fail_memory(err);
    completing c = {output, contents, heirs, {.heirs = heirs}};
    if (!rf_contents_are_of_a_shard(contents))
        c.heritage = (rf_heritage){heirs, 0, contents->notice, contents->context,
                                   .whole_file = whole_file_in(contents)};
    for (int i = 0; i < scale_count; i++) heirs[c.heritage.count++] = scales[i];
    if (output->earlier) RF_TRY(rf_earlier_complete(output, contents, err));
    const int64_t shards = contents->shards;
    rf_value count = {RF_VALUE_ARRAY, .array = {.dtype = RF_I64, .data = &shards}};
    if (contents->is_view)
        RF_TRY(rf_output_set_attribute(output, "/", RF_SHARDS_ATTRIBUTE, &count, err));
    for (int i = 0; i < contents->datasets.count; i++) {
        const rf_content_dataset *dataset = &contents->datasets.at[i];
        RF_TRY(rf_interrupt_check(err));
        if (!dataset->form->ndim) RF_TRY(add_scalar(&c, dataset, err));
        RF_TRY(add_moved_rows(&c, dataset, err));
        if (!dataset->extends) add_heir(&c, dataset->name, dataset->origin, dataset->rows, false);
    }
    RF_TRY(for_each_object(&c, add_object, err));
    RF_TRY(rf_output_inherit_attributes(output, &c.heritage, err));
    RF_TRY(for_each_object(&c, add_link, err));
    RF_TRY(for_each_object(&c, add_scale, err));
    RF_TRY(rf_output_inherit_dimensions(output, &c.heritage, err));
    if (!rf_contents_are_of_a_shard(contents))
        RF_TRY(rf_output_name_dimensions(output, contents, err));
    RF_TRY(set_attributes(&c, err));
    for (int i = 0; i < contents->members.count && rf_interrupt_check(err) == RF_OK; i++)
        rf_output_make_latest(output, contents->members.at[i], err);
    RF_TRY(err->status);
    rf_output_end_edits(output, err);
done:
    free(heirs);
    return err->status;
}
