#include "runner/tools/describe.h"

#include "base/leaves.h"
#include "runner/engine/engine.h"

/* Names reach the job only as parameters: "3.0" is column 3's dataset, and "3.1" its field. */
static const char statistics_job[] =
    "def of_floats(x, bins):\n"
    "    finite = isfinite(x)\n"
    "    least, most = min(where(finite, x, inf)), max(where(finite, x, -inf))\n"
    "    low, high = [where(least <= most, end, 0).astype(float64) for end in (least, most)]\n"
    "    part = linspace(0, 1, bins + 1)\n"
    "    edges = cummax(clip(low * (1 - part) + high * part, low, high))\n"
    "    counts = histogram(x.astype(float64), edges)[0]\n"
    "    odd = [count_nonzero(isnan(x)), count_nonzero(isinf(x))]\n"
    "    return x[finite], [*odd, least, most, counts, edges]\n"
    "def of_integers(x, bins):\n"
    "    least, most = min(x), max(x)\n"
    "    width = (uint64(most) - uint64(least)) // bins + 1\n"
    "    index = ((x.astype(uint64) - uint64(least)) // width).astype(uint8)\n"
    "    return x, [0, 0, least, most, histogram(index, bins, (0, bins))[0], width]\n"
    "src, bins = open(param('input')), param('bins', 0)\n"
    "for column in range(param('columns', 0)):\n"
    "    x = src\n"
    "    for step in range(param(f'{column}', 0)):\n"
    "        x = x[param(f'{column}.{step}')]\n"
    "    x = ravel(x[~is_null(x)] if param(f'{column}.nullable', 0) else x)\n"
    "    found = [x.size]\n"
    "    if x.size:\n"
    "        of = of_floats if x.dtype in (float16, float32, float64) else of_integers\n"
    "        x, spread = of(x, bins)\n"
    "        found += [*spread, mean(x, dtype=float64), std(x, dtype=float64)]\n"
    "    print(**{f'{column}': found})\n";
enum { SIZE, NANS, INFINITIES, LEAST, MOST, COUNTS, SPACING, MEAN, STD }; /* in what it prints */

typedef struct {
    const rf_request *request;
    const char *pattern;
    const char *const *datasets;
    int dataset_count;
    rf_description *out;
    rf_job_host host;
    RF_LIST(const char *) arguments;
    int job_columns;
} survey;

#define TEXT(s, ...) rf_arena_printf((s)->request->arena, __VA_ARGS__)

/* A name, and those that lead to it. */
typedef struct step {
    const struct step *outer;
    const char *name;
    int depth;
} step;

static void ask_job(survey *s, const step *last, const rf_type *type) {
    rf_arena *arena = s->request->arena;
    int column = s->job_columns++;
    if (type->may_be_null && rf_lacks_null_value(type))
        RF_PUSH(arena, s->arguments, TEXT(s, "%d.nullable=1", column));
    RF_PUSH(arena, s->arguments, TEXT(s, "%d=%d", column, last ? last->depth + 1 : 0));
    for (; last; last = last->outer)
        RF_PUSH(arena, s->arguments, TEXT(s, "%d.%d=%s", column, last->depth, last->name));
}

static void add_columns(survey *s, const step *at, const rf_type *type,
                        rf_column_statistics column) {
    for (int axis = 0; axis < type->ndim && column.ndim < RF_MAX_DIMS; axis++)
        column.dim[column.ndim++] = type->dim[axis];
    if (type->kind == RF_TYPE_RECORD && !type->obstacle) {
        const char *label = column.label;
        for (int i = 0; i < type->member_count; i++) {
            const rf_member *member = &type->members[i];
            column.label = TEXT(s, "%s[%s]", label, member->name);
            add_columns(s, &(step){at, member->name, at ? at->depth + 1 : 0}, member->type, column);
        }
        return;
    }
    if (type->obstacle)
        column.obstacle = TEXT(s, "%s", type->obstacle);
    else if (type->kind == RF_TYPE_STRING)
        column.obstacle = "holds strings, which have no statistics";
    else if (type->kind == RF_TYPE_LIST)
        column.obstacle = "holds lists, which have no statistics";
    else if (type->kind == RF_TYPE_TIME)
        column.obstacle = "holds times, which have no statistics";
    else
        ask_job(s, at, type);
    column.dtype = type->dtype;
    RF_PUSH(s->request->arena, s->out->columns, column);
}

static const char *plain_name(survey *s, const char *given) {
    const char *name = "";
    for (char *rest = TEXT(s, "%s", given), *word; (word = strsep(&rest, "/"));)
        if (*word && strcmp(word, ".") != 0) name = TEXT(s, "%s/%s", name, word);
    return *name ? name : "/";
}

static void add_dataset(survey *s, void *files, const char *name) {
    rf_arena *arena = s->request->arena;
    rf_entry entry;
    rf_error err = {0};
    if (s->host.find(s->host.context, files, name, &err) != RF_OK ||
        s->host.entry(s->host.context, files, name, &entry, &err) != RF_OK)
        rf_reraise(arena, &err, (rf_pos){0});
    if (entry.kind != RF_ENTRY_DATASET)
        rf_raise(arena, RF_ERR_JOB, (rf_pos){0},
                 "%s in %s is not a dataset; riffle describe with only the file lists them", name,
                 entry.file);
    if (!entry.type)
        rf_raise(arena, RF_ERR_IO, (rf_pos){0}, "%s in %s %s", name, entry.file, entry.obstacle);
    rf_column_statistics column = {.label = name, .ndim = entry.ndim};
    memcpy(column.dim, entry.dim, sizeof column.dim);
    add_columns(s, name[1] ? &(step){.name = name} : NULL, entry.type, column);
}

/* In a file that is one table, a name is that of a column. */
static void add_named(survey *s, void *files, const char *given) {
    rf_entry root;
    rf_error err = {0};
    if (s->host.entry(s->host.context, files, "/", &root, &err) != RF_OK)
        rf_reraise(s->request->arena, &err, (rf_pos){0});
    for (int i = 0; root.type && i < root.type->member_count; i++) {
        if (strcmp(root.type->members[i].name, given) != 0) continue;
        rf_column_statistics column = {.label = given, .ndim = root.ndim};
        memcpy(column.dim, root.dim, sizeof column.dim);
        add_columns(s, &(step){.name = given}, root.type->members[i].type, column);
        return;
    }
    add_dataset(s, files, plain_name(s, given));
}

static void find_columns(void *context) {
    survey *s = context;
    rf_arena *arena = s->request->arena;
    void *files, *const *each;
    const char *const *paths;
    rf_error err = {0};
    if (s->host.open_many(s->host.context, &s->pattern, 1, false, &files, &err) != RF_OK ||
        s->host.files(s->host.context, files, &each, &paths, &s->out->file_count, &err) != RF_OK)
        rf_reraise(arena, &err, (rf_pos){0});
    s->out->first_file = TEXT(s, "%s", paths[0]);
    for (int i = 0; i < s->dataset_count; i++) add_named(s, files, s->datasets[i]);
    RF_PUSH(arena, s->arguments, TEXT(s, "input=%s", s->pattern));
    RF_PUSH(arena, s->arguments, TEXT(s, "columns=%d", s->job_columns));
    RF_PUSH(arena, s->arguments, TEXT(s, "bins=%d", RF_DESCRIBE_BINS));
}

static rf_scalar scalar_of(const rf_value *value) {
    return rf_scalar_at(value->array.dtype, value->array.data, 0);
}

static void take_results(rf_column_statistics *column, const rf_value *printed) {
    const rf_value *found = printed->items;
    column->count = 1;
    for (int axis = 0; axis < column->ndim; axis++) column->count *= column->dim[axis];
    column->nulls = column->count - scalar_of(&found[SIZE]).i64;
    if (printed->count == 1) return;
    column->nans = scalar_of(&found[NANS]).i64;
    column->infinities = scalar_of(&found[INFINITIES]).i64;
    column->min = scalar_of(&found[LEAST]);
    column->max = scalar_of(&found[MOST]);
    column->mean = scalar_of(&found[MEAN]);
    column->std = scalar_of(&found[STD]);
    column->bins = found[COUNTS].array.data;
    if (found[SPACING].array.ndim)
        column->edges = found[SPACING].array.data;
    else
        column->bin_width = scalar_of(&found[SPACING]).u64;
}

static rf_status compute_statistics(const survey *s, rf_error *err) {
    rf_request request = *s->request;
    /* With no file name, its failures quote no line of a job that the user never wrote. */
    request.job = (rf_job){.text = statistics_job,
                           .size = sizeof statistics_job - 1,
                           .arguments = s->arguments.at,
                           .argument_count = s->arguments.count};
    request.front_end = rf_job_front_end(&request.job);
    rf_outcome outcome;
    RF_TRY(rf_run(&request, &outcome, err));
    for (int i = 0, next = 0; i < s->out->columns.count; i++)
        if (!s->out->columns.at[i].obstacle)
            take_results(&s->out->columns.at[i], &outcome.results[next++].value);
done:
    return err->status;
}

rf_status rf_describe_files(const rf_request *request, const char *pattern,
                            const char *const *datasets, int dataset_count, rf_description *out,
                            rf_error *err) {
    *out = (rf_description){0};
    rf_catalog catalog = {0};
    survey s = {request,  pattern,
                datasets, dataset_count,
                out,      .host = rf_catalog_host(&catalog, request->ranks, &request->options)};
    rf_arena_guard(request->arena, find_columns, &s, err);
    rf_catalog_close(&catalog);
    RF_TRY(rf_agree(request->ranks, err));
    if (s.job_columns) RF_TRY(compute_statistics(&s, err));
    if (!dataset_count && request->ranks->rank == 0)
        rf_outline_read(request->arena, out->first_file, &out->outline, err);
done:
    return rf_agree(request->ranks, err);
}
