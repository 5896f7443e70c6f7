#include "lang/h5py/appending.h"

#include "lang/h5py/adding.h"
#include "lang/h5py/files.h"
#include "lang/h5py/fitting.h"
#include "lang/h5py/sequences.h"
#include "lang/h5py/writing_private.h"
#include "lang/numpy/common/along.h"
#include "lang/numpy/ragged/array.h"
#include "lang/object/composite.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/str.h"
#include "lang/object/types.h"

static rf_output_file *file_of(rf_context *cx, const rf_file_object *place) {
    return &cx->g->effects.files.at[place->output];
}

/* A view over shards is made anew each time, so only a dataset in one file needs room to grow. */
static rf_storage able_to_grow(rf_context *cx, const rf_file_object *place, rf_storage storage) {
    const rf_output_file *file = file_of(cx, place);
    if (file->adds && file->shards <= 1 && file->traits->holds == RF_HOLDS_TREE)
        storage.grows = storage.chunked = storage.sets_chunks = true;
    return storage;
}

static void check_can_grow(rf_context *cx, rf_object *x, const char *name) {
    const rf_entry *entry = x->kind == RF_OBJECT_DATASET ? &x->place->entry : NULL;
    if (entry && !entry->type && !rf_is_ragged(x)) rf_contents(cx, x); /* which says why */
    if (entry && entry->type && rf_type_has_obstacle(entry->type))
        RF_REFUSE_AS(cx, UNSUPPORTED,
                     "cannot append to %s, since Riffle cannot read all its fields", name);
    if (!rf_is_ragged(x) && !rf_array_shape(cx, x).ndim)
        RF_REFUSE_AS(cx, TYPE, "cannot append to %s, which is a single value and has no rows",
                     name);
}

static rf_object *start_of(rf_context *cx, rf_object *dataset) {
    const rf_file_object *place = dataset->place;
    rf_object *start = place->earlier ? rf_input_member(cx, place->earlier, place->name)
                       : place->contents->kind == RF_OBJECT_DATASET ? place->contents
                                                                    : rf_contents(cx, dataset);
    if (!place->earlier && !place->storage)
        RF_REFUSE(cx, "cannot append to %s, which is a link; append to what it leads to",
                  place->name);
    check_can_grow(cx, start, place->name);
    return start;
}

static rf_growth *begin_growing(rf_context *cx, rf_object *dataset, rf_object *start) {
    rf_file_object *place = dataset->place;
    if (place->earlier) {
        const char *object =
            rf_arena_printf(cx->arena, "%llx", (unsigned long long)place->earlier->entry.identity);
        void **other = rf_output_slot(cx, place->output, "", object);
        if (*other)
            RF_REFUSE(cx, "%s and %s are one dataset; append to it under one name", place->name,
                      (const char *)*other);
        *other = (void *)place->name;
    }
    place->growth = rf_arena_copy(cx->arena, &(rf_growth){.start = start}, sizeof(rf_growth));
    RF_PUSH(cx->arena, cx->growing, dataset);
    return place->growth;
}

void rf_append_rows(rf_context *cx, rf_object *dataset, rf_object *value) {
    rf_file_object *place = dataset->place;
    rf_object *start = place->growth ? place->growth->start : start_of(cx, dataset);
    rf_object *rows = rf_fit_rows(cx, start, value, place->name);
    rf_growth *growth = place->growth ? place->growth : begin_growing(cx, dataset, start);
    RF_PUSH(cx->arena, growth->parts, rows);
    growth->at = cx->g->at;
}

/* The root stands for a file's one value. */
static rf_object *dataset_at(rf_context *cx, int file, const char *name) {
    return name[1] ? rf_output_member_at(cx, file, name) : rf_one_value_of(cx, file);
}

rf_object *rf_call_append(rf_context *cx, const rf_call *call) {
    const rf_file_object *named = call->arg[0]->place;
    rf_check_writable(cx, named);
    rf_object *dataset = dataset_at(cx, named->output, named->name);
    if (dataset && dataset->kind != RF_OBJECT_DATASET)
        RF_REFUSE_AS(cx, TYPE, "cannot append to %s, which is a group", named->name);
    if (dataset) {
        rf_append_rows(cx, dataset, call->arg[1]);
    } else {
        rf_storage storage = able_to_grow(cx, named, *named->usual_storage);
        rf_write_dataset(cx, named, named->name, rf_to_rows(cx, call->arg[1]), &storage, false);
    }
    return rf_object_new(cx, RF_OBJECT_NONE);
}

/* Of `first`, unless that is NULL, and then the parts. */
static rf_object *joined(rf_context *cx, rf_object *first, rf_object *const *parts, int count) {
    if (!first && count == 1) return parts[0];
    rf_object *list = rf_new_list(cx);
    if (first) rf_append(cx, list, first);
    for (int i = 0; i < count; i++) rf_append(cx, list, parts[i]);
    return RF_NUMPY(cx, "concatenate", list);
}

rf_object *rf_call_with_rows(rf_context *cx, const rf_call *call) {
    const rf_object *values = rf_items_of(cx, call->arg[1]);
    rf_object *start = call->arg[0], **parts = RF_NEW(cx->arena, rf_object *, values->count);
    if (start->kind != RF_OBJECT_DATASET) start = rf_to_rows(cx, start);
    for (int i = 0; i < values->count; i++)
        parts[i] = rf_fit_rows(cx, start, values->items[i], "the dataset");
    return joined(cx, start, parts, values->count);
}

void rf_join_appended(rf_context *cx, rf_file_object *dataset) {
    rf_growth *growth = dataset->growth;
    if (!growth || growth->joined == growth->parts.count) return;
    dataset->contents = joined(cx, growth->start, growth->parts.at, growth->parts.count);
    growth->joined = growth->parts.count;
}

rf_node *rf_appended_length(rf_context *cx, const rf_growth *growth) {
    rf_node *length = rf_int(cx, 0);
    for (int i = 0; growth && i < growth->parts.count; i++)
        length = rf_binary(cx, RF_OP_ADD, length,
                           rf_to_integer(cx, rf_length_of(cx, growth->parts.at[i]), "a length"));
    return length;
}

/* Names that an output lacks. */

static rf_object *started(rf_context *cx, const rf_object *x) {
    return rf_written_member(cx, x->place->output, x->place->name);
}

static rf_object *started_contents(rf_context *cx, rf_object *x) {
    return rf_contents(cx, started(cx, x));
}

static rf_object *started_item(rf_context *cx, rf_object *x, rf_object *index) {
    return rf_get_item(cx, started(cx, x), index);
}

static rf_object *started_length(rf_context *cx, rf_object *x) {
    return rf_length_of(cx, started(cx, x));
}

static rf_object *started_attribute(rf_context *cx, rf_object *x, const char *name) {
    if (!strcmp(name, "append")) return NULL;
    rf_object *dataset = started(cx, x);
    return rf_protocol_of(dataset)->attribute(cx, dataset, name);
}

rf_object *rf_dataset_to_start(rf_context *cx, const rf_file_object *near, const char *name) {
    static const rf_function methods[] = {{"append", "dataset rows", 0, rf_call_append, 0}, {0}};
    static const rf_protocol protocol = {.as_array = started_contents,
                                         .get_item = started_item,
                                         .length = started_length,
                                         .methods = methods,
                                         .attribute = started_attribute};
    rf_object *x = rf_new_member(cx, RF_OBJECT_DATASET, near, name);
    x->protocol = &protocol;
    return x;
}

/* The effects. */

/* Whether chunks can be encoded for it, from rows that keep all their bits. */
static bool takes_encoded_chunks(const rf_entry *entry, const rf_input_storage *stored) {
    bool can = entry->type && stored->fill_bytes && stored->filters.count < RF_MOST_FILTERS;
    for (int i = 0; i < stored->filters.count; i++) can &= stored->filters.at[i].codec != RF_OPAQUE;
    return can;
}

/* Chunks are written whole, so the rows of a last one that is not full are written again. So are
 * all the rows of a dataset that has no chunks, to give it some. Texts are left to the writer,
 * since to read a few here would take the lengths of all. */
static rf_storage storage_to_extend(rf_context *cx, const rf_file_object *place) {
    if (file_of(cx, place)->traits->holds != RF_HOLDS_TREE) return *place->usual_storage;
    rf_entry entry = place->earlier->entry;
    bool is_ragged = !entry.type;
    if (is_ragged) entry.type = entry.sequence_type;
    const rf_input_storage *stored;
    RF_ASK(cx, cx->g->at, storage, &entry, place->name, &stored);
    if (stored->ndim != entry.ndim)
        RF_REFUSE_AS(cx, UNSUPPORTED, "cannot append to %s, whose elements are arrays",
                     place->name);
    if (file_of(cx, place)->shards > 1) {
        rf_storage storage = *place->usual_storage;
        storage.extends = file_of(cx, place)->path;
        storage.kept_rows = stored->is_elsewhere ? entry.dim[0] : 0;
        return storage;
    }
    if (stored->is_elsewhere && stored->is_rounded)
        RF_REFUSE_AS(cx, UNSUPPORTED, "cannot append to %s, whose long doubles lie in other files",
                     place->name);
    rf_storage storage = {.chunked = true,
                          .sets_chunks = stored->chunked,
                          .keeps_chunks = stored->chunked,
                          .grows = true,
                          .extends = file_of(cx, place)->path};
    if (stored->chunked) memcpy(storage.chunk, stored->chunk, sizeof storage.chunk);
    if (entry.format == RF_FORMAT_ZARR) { /* whose writer reads the rest for itself */
        memcpy(storage.shard, stored->shard, sizeof storage.shard);
        storage.kept_rows = entry.dim[0];
        if (!rf_length_varies(entry.type)) storage.kept_rows -= entry.dim[0] % stored->chunk[0];
    } else if (is_ragged || !takes_encoded_chunks(&entry, stored)) {
        storage.kept_rows = stored->is_elsewhere ? 0 : entry.dim[0];
    } else {
        storage.like = stored;
        if (stored->chunked) storage.kept_rows = entry.dim[0] - entry.dim[0] % stored->chunk[0];
    }
    return storage;
}

static rf_object *rows_from(rf_context *cx, rf_object *dataset, int64_t first) {
    return rf_get_item(cx, dataset, rf_new_slice(cx, rf_new_int(cx, first), NULL));
}

static void extend(rf_context *cx, const rf_object *dataset) {
    const rf_growth *growth = dataset->place->growth;
    const rf_entry *entry = &dataset->place->earlier->entry;
    if (rf_is_exactly(rf_appended_length(cx, growth), 0)) return;
    rf_storage storage = storage_to_extend(cx, dataset->place);
    rf_object *tail =
        storage.kept_rows < entry->dim[0] ? rows_from(cx, growth->start, storage.kept_rows) : NULL;
    rf_write_rows_as(cx, dataset->place, joined(cx, tail, growth->parts.at, growth->parts.count),
                     entry->type ? entry->type : entry->sequence_type, &storage);
}

static bool is_rewritten(rf_context *cx, int file, const char *name) {
    const rf_object *member = dataset_at(cx, file, name);
    return member && member->place->growth && !member->place->earlier;
}

/* Of the datasets that the job has assigned, and then appended to. */
static void withdraw_effects(rf_context *cx) {
    rf_effects *effects = &cx->g->effects;
    int kept = 0;
    for (int i = 0; i < effects->datasets.count; i++) {
        const rf_output_dataset *d = &effects->datasets.at[i];
        if (!is_rewritten(cx, d->file, d->name)) effects->datasets.at[kept++] = *d;
    }
    effects->datasets.count = kept;
    kept = 0;
    for (int i = 0; i < effects->objects.count; i++) {
        const rf_output_object *o = &effects->objects.at[i];
        if ((o->kind != RF_MAKE_TEXT && o->kind != RF_MAKE_DATASET) ||
            !is_rewritten(cx, o->file, o->name))
            effects->objects.at[kept++] = *o;
    }
    effects->objects.count = kept;
}

/* It stays a copy of what its first rows were copied from, and has its attributes already. */
static void write_again(rf_context *cx, rf_object *dataset) {
    const rf_growth *growth = dataset->place->growth;
    rf_object *all = joined(cx, growth->start, growth->parts.at, growth->parts.count);
    const rf_provenance *first = rf_contents(cx, growth->start)->provenance;
    rf_provenance *kept = first ? rf_arena_copy(cx->arena, first, sizeof *first) : NULL;
    if (kept) kept->is_whole = false;
    all->provenance = kept;
    rf_storage storage = able_to_grow(cx, dataset->place, *dataset->place->storage);
    int attributes = cx->g->effects.attributes.count;
    dataset->place->growth = NULL;
    rf_write_value(cx, dataset, all, &storage, false);
    cx->g->effects.attributes.count = attributes;
}

void rf_finish_appending(rf_context *cx) {
    rf_effects *effects = &cx->g->effects;
    for (int file = 0; file < effects->files.count; file++)
        if (effects->files.at[file].addition && !effects->files.at[file].is_done)
            rf_keep_dimensions_whole(cx, file);
    if (cx->growing.count) withdraw_effects(cx);
    for (int i = 0; i < cx->growing.count; i++) {
        rf_object *dataset = cx->growing.at[i];
        if (file_of(cx, dataset->place)->is_done) continue;
        cx->g->at = dataset->place->growth->at;
        if (dataset->place->earlier)
            extend(cx, dataset);
        else
            write_again(cx, dataset);
    }
}
