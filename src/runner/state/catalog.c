#include "runner/state/catalog.h"

#include "io/fs/coherence.h"
#include "io/fs/overlay.h"
#include "io/hdf5/write/input_storage.h"
#include "io/hdf5/write/old_shards.h"
#include "io/zarr/version.h"
#include "plan/fingerprint.h"
#include "runner/state/metadata_exchange.h"
#include "runner/state/tables.h"

#include <errno.h>
#include <stdlib.h>

/* What the job knows as a `file`. */
typedef struct {
    const char *const *paths;
    int count;
    bool skip_missing;
    void **singles;
    rf_table *table; /* once its columns are wanted, if the files are tables */
    rf_map answers;  /* by query */
} file_set;

/* One call to the host. It runs inside a guard on the catalog's arena. */
typedef struct call {
    void (*run)(struct call *);
    rf_catalog *catalog;
    file_set *set;
    rf_query query;
    const rf_type *types[2];
    const void *result;
} call;

static void **slot_of_answer(rf_arena *arena, file_set *set, const rf_query *query) {
    const int head[] = {2 * (int)query->kind + !query->attribute, query->leaf};
    const char *attribute = query->attribute ? query->attribute : "";
    size_t size = sizeof head + strlen(query->name) + 1 + strlen(attribute);
    char few[1024], *key = size < sizeof few ? few : RF_NEW(arena, char, size + 1);
    stpcpy(stpcpy(mempcpy(key, head, sizeof head), query->name) + 1, attribute);
    return rf_map_slot(arena, &set->answers, key, size);
}

static const rf_answer *answer_to(rf_catalog *catalog, file_set *set, rf_query query) {
    rf_arena *arena = &catalog->arena;
    void **slot = slot_of_answer(arena, set, &query);
    if (*slot) return *slot;

    query.paths = set->paths;
    query.path_count = set->count;
    query.skip_missing = set->skip_missing;
    query.most_rows = catalog->most_rows;
    rf_answer answer =
        rf_answer_unpack(arena, &catalog->types, query.kind, rf_metadata_request(catalog, &query));
    if (query.kind == RF_ASK_ROWS) RF_PUSH(arena, catalog->datasets, answer.dataset);
    return *slot = rf_arena_copy(arena, &answer, rf_answer_size(query.kind));
}

static void run_call(void *context) {
    call *c = context;
    c->run(c);
}

static const void *make(call c, rf_error *err) {
    return rf_arena_guard(&c.catalog->arena, run_call, &c, err) == RF_OK ? c.result : NULL;
}

/* `role` keeps patterns and paths apart. */
static void **slot_of_set(rf_catalog *catalog, char role, const char *const *texts, int count,
                          bool skip_missing) {
    size_t size = 2;
    for (int i = 0; i < count; i++) size += strlen(texts[i]) + 1;
    char *key = RF_NEW(&catalog->arena, char, size), *end = key;
    *end++ = role;
    *end++ = (char)skip_missing;
    for (int i = 0; i < count; i++) end = stpcpy(end, texts[i]) + 1;
    return rf_map_slot(&catalog->arena, &catalog->file_sets, key, size);
}

static file_set *set_of(rf_catalog *catalog, const char *const *paths, int count,
                        bool skip_missing) {
    void **slot = slot_of_set(catalog, '/', paths, count, skip_missing && count > 1);
    if (!*slot) {
        file_set set = {.paths = paths, .count = count, .skip_missing = skip_missing};
        *slot = rf_arena_copy(&catalog->arena, &set, sizeof set);
    }
    return *slot;
}

static void note_path(rf_catalog *catalog, const char *path) {
    RF_FINGERPRINT(&catalog->order, (int64_t)rf_hash(path, strlen(path)));
    void **known = rf_map_slot(&catalog->arena, &catalog->paths, path, strlen(path));
    catalog->reopened += *known != NULL;
    *known = catalog;
}

static void find_set(call *c) {
    const rf_query *q = &c->query;
    void **slot = slot_of_set(c->catalog, '*', q->paths, q->path_count, q->skip_missing);
    if (!*slot) {
        rf_answer found =
            rf_answer_unpack(&c->catalog->arena, NULL, q->kind, rf_metadata_request(c->catalog, q));
        *slot = set_of(c->catalog, found.texts.at, found.texts.count, q->skip_missing);
        for (int i = 0; i < found.texts.count; i++) note_path(c->catalog, found.texts.at[i]);
    } else {
        c->catalog->reopened++;
    }
    c->result = *slot;
}

static rf_status open_many(void *context, const char *const *patterns, int count, bool skip_missing,
                           void **file, rf_error *err) {
    rf_query query = {
        .kind = RF_ASK_PATHS, .paths = patterns, .path_count = count, .skip_missing = skip_missing};
    *file = (void *)make((call){.run = find_set, .catalog = context, .query = query}, err);
    return err->status;
}

/* Collective. The view is looked at once it has its stamp, so that any later change shows. */
static rf_status open_output(void *context, const char *path, rf_earlier_output *out,
                             rf_error *err) {
    rf_catalog *catalog = context;
    const rf_ranks *ranks = catalog->ranks;
    struct statx status = {0};
    int cause = ranks->rank == 0 ? rf_stat_fresh(path, &status) : 0;
    if (cause && cause != ENOENT)
        rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(cause)), "cannot write %s: %s", path,
                strerror(cause));
    if (S_ISDIR(status.stx_mode)) rf_overlay_tidy(path); /* the job may have nothing left to add */
    catalog->lacks_an_output |= rf_agree(ranks, err) != RF_OK || rf_ranks_any(ranks, cause);
    if (err->status != RF_OK || rf_ranks_any(ranks, cause)) return err->status;
    RF_TRY(open_many(context, &path, 1, false, &out->file, err));
    int found[2] = {0};
    if (ranks->rank == 0 && S_ISDIR(status.stx_mode))
        found[0] = rf_zarr_version_at(path, err);
    else if (ranks->rank == 0)
        found[1] = rf_old_view_at(path).shards;
    rf_ranks_broadcast(ranks, 0, found, sizeof found);
    out->version = found[0];
    out->shards = RF_MAX(found[1], 1);
    rf_agree(ranks, err);
done:
    return err->status;
}

static void split_set(call *c) {
    file_set *set = c->set;
    void **singles = RF_NEW(&c->catalog->arena, void *, set->count);
    for (int i = 0; i < set->count; i++) singles[i] = set_of(c->catalog, set->paths + i, 1, false);
    set->singles = singles;
}

static rf_status files(void *context, void *file, void *const **singles, const char *const **paths,
                       int *count, rf_error *err) {
    file_set *set = file;
    if (!set->singles) make((call){.run = split_set, .catalog = context, .set = set}, err);
    *singles = set->singles;
    *paths = set->paths;
    *count = set->count;
    return err->status;
}

static void find_answer(call *c) { c->result = answer_to(c->catalog, c->set, c->query); }

/* NULL on failure. */
static const rf_answer *ask(void *context, void *file, rf_query query, rf_error *err) {
    return make((call){.run = find_answer, .catalog = context, .set = file, .query = query}, err);
}

static const char not_an_array[] = "holds variable-length sequences, which are a ragged array if "
                                   "the dataset has one axis, and no ordinary array";

static bool holds_sequences(const rf_entry *entry) {
    return entry->type && entry->type->kind == RF_TYPE_SEQUENCE;
}

static rf_status entry(void *context, void *file, const char *name, rf_entry *out, rf_error *err) {
    const rf_answer *a = ask(context, file, (rf_query){.kind = RF_ASK_ENTRY, .name = name}, err);
    if (a) *out = a->entry;
    if (a && holds_sequences(out)) {
        out->sequence_type = out->type;
        out->type = NULL;
        out->obstacle = not_an_array;
    }
    return err->status;
}

static rf_status find(void *context, void *file, const char *name, rf_error *err) {
    rf_entry found = {0};
    RF_TRY(entry(context, file, name, &found, err));
    if (found.kind == RF_ENTRY_OTHER && found.obstacle)
        rf_fail(err, RF_BECAUSE(RF_ERR_IO, RF_CAUSE_KEY), "%s in %s %s", name, found.file,
                found.obstacle);
    if (found.kind == RF_ENTRY_MISSING)
        ask(context, file, (rf_query){.kind = RF_ASK_PRESENCE, .name = name}, err);
done:
    return err->status;
}

static rf_status names(void *context, void *file, const char *object, bool attributes,
                       const char *const **out, int *count, rf_error *err) {
    rf_query query = {.kind = attributes ? RF_ASK_ATTRIBUTE_NAMES : RF_ASK_MEMBERS, .name = object};
    const rf_answer *a = ask(context, file, query, err);
    if (!a) return err->status;
    *out = a->texts.at;
    *count = a->texts.count;
    return RF_OK;
}

static rf_status scales(void *context, void *file, const char *name, const char *const **out,
                        int *count, rf_error *err) {
    const rf_answer *a = ask(context, file, (rf_query){.kind = RF_ASK_SCALES, .name = name}, err);
    *out = a ? a->texts.at : NULL;
    *count = a ? a->texts.count : 0;
    return err->status;
}

static rf_status attribute(void *context, void *file, const char *object, const char *name,
                           rf_value *out, rf_error *err) {
    rf_query query = {.kind = RF_ASK_ATTRIBUTE, .name = object, .attribute = name};
    const rf_answer *a = ask(context, file, query, err);
    if (a) *out = a->value;
    return err->status;
}

static rf_status single(void *context, void *file, const char *name, int leaf, rf_value *out,
                        rf_error *err) {
    ((rf_catalog *)context)->has_read_elements = true;
    rf_query query = {.kind = RF_ASK_SINGLE, .name = name, .leaf = leaf};
    const rf_answer *a = ask(context, file, query, err);
    if (a) *out = a->value;
    return err->status;
}

static rf_status digests(void *context, void *file, const char *object, const char *name,
                         const uint64_t **out, rf_error *err) {
    rf_query query = {.kind = RF_ASK_DIGESTS, .name = object, .attribute = name};
    const rf_answer *a = ask(context, file, query, err);
    if (a) *out = a->digests;
    return err->status;
}

static void compare_enums(call *c) {
    c->result = rf_enums_agree(&c->catalog->arena, c->types[0], c->types[1]) ? c->catalog : NULL;
}

static rf_status enums_agree(void *context, const rf_type *a, const rf_type *b, bool *agree,
                             rf_error *err) {
    *agree = make((call){.run = compare_enums, .catalog = context, .types = {a, b}}, err);
    return err->status;
}

/* Collective. Each rank reads a share of the lengths. */
static rf_measures measure(rf_catalog *catalog, rf_multifile *dataset, int leaf) {
    const rf_ranks *ranks = catalog->ranks;
    rf_measures measures = rf_multifile_no_measures(&catalog->arena, dataset);
    rf_error err = {0};
    catalog->has_read_elements = true;
    rf_catalog_meet(catalog);
    rf_multifile_measure(dataset, leaf, ranks->rank, ranks->count, &measures, &err);
    if (rf_agree(ranks, &err) != RF_OK) rf_reraise(&catalog->arena, &err, (rf_pos){0});
    rf_ranks_reduce(ranks, RF_COMBINE_MAX, (uint64_t *)&measures.longest, 1);
    rf_ranks_reduce(ranks, RF_COMBINE_ADD, (uint64_t *)measures.totals,
                    (size_t)measures.blocks + 1);
    return measures;
}

/* Sets the result to the leaf's info. */
static rf_multifile *prepare_leaf(call *c, bool takes_sequences) {
    int leaf = c->query.leaf;
    rf_query query = {.kind = RF_ASK_ENTRY, .name = c->query.name};
    rf_entry found = answer_to(c->catalog, c->set, query)->entry;
    if (holds_sequences(&found) && !takes_sequences)
        RF_RAISE_IO(&c->catalog->arena, "%s in %s %s", query.name, found.file, not_an_array);
    query.is_static = found.is_static;
    query.kind = RF_ASK_ROWS;
    rf_multifile *dataset = answer_to(c->catalog, c->set, query)->dataset;
    rf_measures measures = {0};
    if (rf_multifile_needs_measuring(dataset, leaf)) measures = measure(c->catalog, dataset, leaf);
    c->result = rf_multifile_leaf(&c->catalog->arena, dataset, leaf, measures);
    return dataset;
}

/* NULL unless the files are tables. */
static rf_table *prepare_column(const call *c) {
    file_set *set = c->set;
    rf_query query = {.kind = RF_ASK_ENTRY, .name = c->query.name};
    if (!rf_is_table_format(answer_to(c->catalog, set, query)->entry.format)) return NULL;
    query.kind = RF_ASK_TABLE;
    if (!set->table)
        set->table = rf_catalog_open_table(c->catalog, &answer_to(c->catalog, set, query)->table);
    rf_catalog_prepare_column(c->catalog, set->table, c->query.leaf);
    return set->table;
}

static void find_leaf(call *c) {
    rf_table *table = prepare_column(c);
    if (table)
        c->result = rf_table_leaf(table, c->query.leaf);
    else
        prepare_leaf(c, false);
}

static rf_status leaf(void *context, void *file, const char *name, int index,
                      const rf_dataset_info **out, rf_error *err) {
    rf_query query = {.name = name, .leaf = index};
    *out = make((call){.run = find_leaf, .catalog = context, .set = file, .query = query}, err);
    return err->status;
}

static void find_sequences(call *c) {
    rf_table *table = prepare_column(c);
    c->result = table ? rf_table_sequences(table, c->query.leaf)
                      : rf_multifile_sequences(prepare_leaf(c, true), c->query.leaf);
}

static rf_status sequences(void *context, void *file, const char *name, int index,
                           const rf_sequences_info **out, rf_error *err) {
    rf_query query = {.name = name, .leaf = index};
    *out =
        make((call){.run = find_sequences, .catalog = context, .set = file, .query = query}, err);
    return err->status;
}

typedef struct {
    rf_catalog *catalog;
    rf_origin dataset;
    const rf_type *type;
    rf_input_storage *found, *shared;
} storage_query;

/* Collective. Rank 0 looks, for all. */
static void share_storage(void *context) {
    storage_query *q = context;
    const rf_ranks *ranks = q->catalog->ranks;
    rf_error err = {0};
    rf_input_storage room;
    bool is_known =
        q->catalog->metadata && rf_metadata_known_storage(q->catalog->metadata, q->dataset, &room);
    if (ranks->rank == 0)
        rf_input_storage_examine(&q->catalog->last_copied, q->dataset, q->type,
                                 is_known ? &room : NULL, &q->found, &err);
    if (rf_agree(ranks, &err) != RF_OK) rf_reraise(&q->catalog->arena, &err, (rf_pos){0});
    size_t size = sizeof *q->found + (q->found ? (size_t)q->found->fill_bytes : 0);
    rf_ranks_broadcast(ranks, 0, &size, sizeof size);
    q->shared = rf_arena_alloc(&q->catalog->arena, 1, size);
    if (q->found) memcpy(q->shared, q->found, size);
    rf_catalog_meet(q->catalog);
    rf_ranks_broadcast(ranks, 0, q->shared, size);
}

static void find_storage(call *c) {
    const char **path = RF_NEW(&c->catalog->arena, const char *, 1);
    *path = rf_arena_copy(&c->catalog->arena, *c->query.paths, strlen(*c->query.paths));
    c->result = answer_to(c->catalog, set_of(c->catalog, path, 1, false), c->query)->storage;
}

static rf_status storage(void *context, const rf_entry *entry, const char *name,
                         const rf_input_storage **out, rf_error *err) {
    if (entry->format != RF_FORMAT_HDF5) {
        rf_query query = {.kind = RF_ASK_STORAGE, .paths = &entry->file, .name = name};
        *out = make((call){.run = find_storage, .catalog = context, .query = query}, err);
        return err->status;
    }
    storage_query q = {context, {entry->file, name}, .type = entry->type};
    rf_arena_guard(&q.catalog->arena, share_storage, &q, err);
    free(q.found);
    *out = q.shared;
    return err->status;
}

rf_job_host rf_catalog_host(rf_catalog *catalog, const rf_ranks *ranks, const rf_options *options) {
    catalog->ranks = ranks;
    catalog->threads = options->threads;
    if (options->scratch) memccpy(catalog->scratch, options->scratch, 0, PATH_MAX - 1);
    catalog->memory = options->memory;
    catalog->most_rows = options->limits_rows ? options->limit_rows : INT64_MAX;
    return (rf_job_host){.context = catalog,
                         .open_many = open_many,
                         .open_output = open_output,
                         .may_overwrite = options->overwrite,
                         .files = files,
                         .find = find,
                         .entry = entry,
                         .names = names,
                         .scales = scales,
                         .attribute = attribute,
                         .leaf = leaf,
                         .sequences = sequences,
                         .single = single,
                         .storage = storage,
                         .digests = digests,
                         .enums_agree = enums_agree};
}

void rf_catalog_release(rf_catalog *catalog) {
    for (int i = 0; i < catalog->tables.count; i++) rf_table_close_files(catalog->tables.at[i]);
    rf_input_storage_release(&catalog->last_copied);
    rf_metadata_release(catalog->metadata);
    rf_metadata_release(catalog->prefetched);
}

bool rf_catalog_has_record(rf_catalog *catalog, void *file, const char *name, int addition,
                           const char *text, rf_error *err) {
    rf_numbered_name numbered = rf_record_name(name, addition);
    const char *const *listed = NULL;
    int count = 0;
    rf_value value = {0};
    if (file) names(catalog, file, "/", true, &listed, &count, err);
    for (int i = count - 1; i >= 0 && !value.kind && err->status == RF_OK; i--)
        if (!strcmp(listed[i], numbered.text))
            attribute(catalog, file, "/", listed[i], &value, err);
    bool is_list = value.kind == RF_VALUE_LIST, has = false;
    for (int i = 0; i < (is_list ? value.count : 1); i++) {
        const rf_value *item = is_list ? &value.items[i] : &value;
        has |= item->kind == RF_VALUE_TEXT && !strcmp(item->text, text);
    }
    return has;
}

bool rf_catalog_uses(const rf_catalog *catalog, const char *path) {
    return rf_metadata_uses(catalog->metadata, path);
}

rf_status rf_catalog_verify(const rf_catalog *catalog, rf_error *err) {
    if (catalog->metadata) rf_stamps_check(rf_metadata_stamps(catalog->metadata), err);
    return rf_agree(catalog->ranks, err);
}

static bool rests_on_unstamped_chunks(const rf_catalog *catalog) {
    return catalog->has_read_elements && catalog->metadata &&
           rf_metadata_stamps(catalog->metadata)->lacks_trees;
}

bool rf_catalog_is_current(const rf_catalog *catalog, const void *file) {
    const file_set *set = file ? file : &(file_set){0};
    bool is_current =
        !catalog->metadata ||
        rf_stamps_are_current(rf_metadata_stamps(catalog->metadata), set->paths, set->count);
    return rf_ranks_least(catalog->ranks, is_current && !rests_on_unstamped_chunks(catalog) &&
                                              (file || !catalog->lacks_an_output));
}

bool rf_catalog_object_is_current(const rf_catalog *catalog, const void *file, const char *name) {
    const file_set *set = file;
    bool is_current =
        set->count == 1 && !rests_on_unstamped_chunks(catalog) &&
        (!catalog->metadata ||
         rf_stamps_of_object_are_current(rf_metadata_stamps(catalog->metadata), *set->paths, name));
    return rf_ranks_least(catalog->ranks, is_current);
}

size_t rf_catalog_bytes(const rf_catalog *catalog) {
    return catalog->arena.bytes + rf_metadata_bytes(catalog->metadata) +
           rf_metadata_bytes(catalog->prefetched);
}

void rf_catalog_close(rf_catalog *catalog) {
    for (int i = 0; i < catalog->datasets.count; i++) rf_multifile_release(catalog->datasets.at[i]);
    for (int i = 0; i < catalog->tables.count; i++) rf_table_release(catalog->tables.at[i]);
    rf_input_storage_release(&catalog->last_copied);
    rf_metadata_close(catalog->metadata);
    rf_metadata_close(catalog->prefetched);
    rf_arena_free(&catalog->arena);
}
