#include "io/formats/outline.h"

#include "base/interrupt.h"
#include "base/numpy_text.h"
#include "io/codec/codec.h"
#include "io/formats/formats.h"
#include "io/hdf5/outline.h"

#include <inttypes.h>

typedef struct {
    rf_arena *arena;
    const char *path;
    rf_inputs inputs;
    rf_input *input;
    rf_outline *outline;
    rf_paths pending;     /* the last comes next */
    rf_outline_item item; /* being filled */
    bool is_hdf5;
    rf_error *err;
} walk;

#define TEXT(w, ...) rf_arena_printf((w)->arena, __VA_ARGS__)

static const char *type_text(walk *w, const rf_type *type);

static const char *member_text(walk *w, const rf_member *member) {
    return TEXT(w, "%s: %s", member->name, type_text(w, member->type));
}

static const char *element_text(walk *w, const rf_type *type) {
    if (type->obstacle) return TEXT(w, "unreadable: it %s", type->obstacle);
    if (type->kind == RF_TYPE_NUMBER) return rf_dtype_name(type->dtype);
    if (type->kind == RF_TYPE_TIME) return rf_time_type_name(w->arena, type->time);
    if (type->kind == RF_TYPE_SEQUENCE)
        return TEXT(w, "sequence of %s", rf_dtype_name(type->dtype));
    if (type->kind == RF_TYPE_LIST) return TEXT(w, "list of %s", type_text(w, type->members->type));
    if (type->kind == RF_TYPE_STRING)
        return type->length ? TEXT(w, "string of %" PRId64 " bytes", type->length) : "string";
    const char **members = RF_NEW(w->arena, const char *, type->member_count);
    for (int i = 0; i < type->member_count; i++) members[i] = member_text(w, &type->members[i]);
    return TEXT(w, "record {%s}", rf_join_items(w->arena, members, type->member_count));
}

static const char *type_text(walk *w, const rf_type *type) {
    const char *element = element_text(w, type);
    if (!type->ndim) return element;
    return TEXT(w, "array %s of %s", rf_numpy_shape(w->arena, type->ndim, type->dim), element);
}

static void add(walk *w, const char *label, const char *text) {
    w->item.summary = TEXT(w, "%s, %s%s", w->item.summary, label, text);
}

static void describe_dimensions(walk *w, const rf_entry *entry) {
    const rf_netcdf *file = rf_input_scales(w->input, w->item.name);
    for (int i = 0; file && i < file->datasets.count; i++) {
        const rf_netcdf_dataset *dataset = &file->datasets.at[i];
        if (dataset->identity != entry->identity) continue;
        const char *names[RF_MAX_DIMS] = {0};
        for (int axis = 0; axis < dataset->ndim; axis++) {
            int d = dataset->dimension[axis];
            names[axis] = d < 0 ? "?" : strrchr(file->dimensions.at[d].name, '/') + 1;
        }
        add(w, "dimensions ", TEXT(w, "(%s)", rf_join_items(w->arena, names, dataset->ndim)));
    }
}

static void describe_storage(walk *w) {
    rf_input_storage *storage = rf_arena_alloc(w->arena, 1, sizeof *storage + sizeof(int64_t));
    rf_input_read_storage(w->input, w->item.name, storage);
    if (storage->most[0] == RF_UNLIMITED) add(w, "unlimited along axis 0", "");
    if (storage->chunked)
        add(w, "chunks ", rf_numpy_shape(w->arena, storage->ndim, storage->chunk));
    if (storage->shard[0])
        add(w, "shards ", rf_numpy_shape(w->arena, storage->ndim, storage->shard));
    for (int i = 0; i < storage->filters.count; i++)
        w->item.summary = TEXT(w, "%s%s%s", w->item.summary, i ? " + " : ", ",
                               rf_codec_name(storage->filters.at[i].codec));
}

static void describe_dataset(walk *w, const rf_entry *entry) {
    const rf_type *type = entry->type;
    bool is_record = type->kind == RF_TYPE_RECORD;
    w->item.summary = TEXT(w, "%s %s", rf_numpy_shape(w->arena, entry->ndim, entry->dim),
                           is_record ? "record" : type_text(w, type));
    for (int i = 0; i < type->member_count; i++)
        RF_PUSH(w->arena, w->item.fields, member_text(w, &type->members[i]));
    describe_dimensions(w, entry);
    describe_storage(w);
}

static void describe_item(void *context) {
    walk *w = context;
    const char *name = w->item.name;
    const rf_entry *entry = rf_input_entry(w->input, name);
    if (entry->obstacle) w->item.trouble = TEXT(w, "it %s", entry->obstacle);
    if (entry->kind != RF_ENTRY_GROUP && entry->kind != RF_ENTRY_DATASET) return;
    w->item.summary = entry->kind == RF_ENTRY_GROUP ? "group" : "dataset";
    if (entry->type) describe_dataset(w, entry);
    const rf_paths *names = rf_input_names(w->input, name, true);
    for (int i = 0; i < names->count; i++)
        RF_PUSH(w->arena, w->item.attributes, TEXT(w, "%s", names->at[i]));
    if (entry->kind != RF_ENTRY_GROUP) return;
    names = rf_input_names(w->input, name, false);
    for (int i = names->count - 1; i >= 0; i--)
        RF_PUSH(w->arena, w->pending, TEXT(w, "%s/%s", name[1] ? name : "", names->at[i]));
}

static void open_root(void *context) {
    walk *w = context;
    w->input = rf_input_at(&w->inputs, w->path);
    w->is_hdf5 = rf_input_format_of(w->input) == rf_input_formats[RF_FORMAT_HDF5];
    if (!w->is_hdf5) rf_input_entry(w->input, "/");
}

static void walk_file(void *context) {
    walk *w = context;
    if (rf_arena_guard(&w->inputs.arena, open_root, w, w->err) != RF_OK || w->is_hdf5) return;
    RF_PUSH(w->arena, w->pending, "/");
    while (w->pending.count) {
        rf_interrupt_raise(w->arena);
        w->item = (rf_outline_item){.name = w->pending.at[--w->pending.count],
                                    .summary = "cannot be opened"};
        rf_error trouble = {0};
        if (rf_arena_guard(&w->inputs.arena, describe_item, w, &trouble) != RF_OK)
            w->item.trouble = TEXT(w, "%s", trouble.text);
        RF_PUSH(w->arena, *w->outline, w->item);
    }
}

rf_status rf_outline_read(rf_arena *arena, const char *path, rf_outline *out, rf_error *err) {
    walk w = {arena, path, {.formats = rf_input_formats}, .outline = out, .err = err};
    *out = (rf_outline){0};
    rf_arena_guard(arena, walk_file, &w, err);
    rf_inputs_close(&w.inputs);
    return w.is_hdf5 ? rf_hdf5_outline(arena, path, out, err) : err->status;
}
