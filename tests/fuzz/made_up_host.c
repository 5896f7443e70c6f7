#include "made_up_host.h"

#include "base/source.h"
#include "plan/plan.h"

#include <ctype.h>
#include <stdlib.h>

enum { USUAL_ROWS = 1000, STRING_BYTES = 5 };

#define RF_X(enumerator, suffix, storage, name)                                                    \
    {.kind = RF_TYPE_NUMBER, .dtype = enumerator, .leaf_count = 1},
static const rf_type numbers[] = {RF_DTYPES(RF_X)};
#undef RF_X
static const rf_type string = {RF_TYPE_STRING, RF_U8, STRING_BYTES, .leaf_count = 1};
static const rf_type triple = {RF_TYPE_NUMBER, RF_F64, .ndim = 1, .dim = {3}, .leaf_count = 1};
static const rf_member members[] = {{"a", &numbers[RF_I32]}, {"v", &triple}, {"s", &string}};
static const rf_type record = {RF_TYPE_RECORD, .members = members, .member_count = 3,
                               .leaf_count = 3};
static const char *const paths[] = {"a.h5", "b.h5"};

/* NULL unless the name starts with a type. */
static const rf_type *type_named(const char *name) {
    static const char codes[] = "b1i1i2i4i8u1u2u4u8f2f4f8";
    for (int dtype = 0; dtype < RF_DTYPE_COUNT; dtype++)
        if (strncmp(name, codes + 2 * dtype, 2) == 0) return &numbers[dtype];
    return strncmp(name, "S ", 2) == 0 ? &string : strncmp(name, "R ", 2) == 0 ? &record : NULL;
}

static rf_entry entry_of(const char *path) {
    const char *name = strrchr(path, '/') + 1;
    rf_entry entry = {RF_ENTRY_DATASET, .file = paths[0], .type = type_named(name)};
    if (!entry.type && (!*name || isupper((unsigned char)*name)))
        return (rf_entry){RF_ENTRY_GROUP, .file = paths[0],
                          .identity = rf_hash(path, strlen(path))};
    if (!entry.type) {
        bool is_index = strstr(name, "key") || strstr(name, "ind") || strstr(name, "label");
        entry.type = &numbers[is_index ? RF_I64 : RF_F32];
        entry.dim[entry.ndim++] = USUAL_ROWS;
        return entry;
    }
    /* As in a real file, the size fits 64 bits, and there is room for a leaf's own axis. */
    int64_t size = 256;
    for (name += 2;
         isdigit((unsigned char)name[strspn(name, " ")]) && entry.ndim < RF_MAX_DIMS - 1;) {
        int64_t length = strtoll(name, (char **)&name, 10);
        if (__builtin_mul_overflow(size, RF_MAX(length, 1), &size)) break;
        entry.dim[entry.ndim++] = length;
    }
    return entry;
}

static rf_status open_many(void *context, const char *const *patterns, int count, bool skip_missing,
                           void **file, rf_error *err) {
    (void)context, (void)count, (void)skip_missing;
    *file = (void *)&paths[strchr(patterns[0], '*') != NULL];
    return err->status;
}

static rf_status files(void *context, void *file, void *const **singles, const char *const **names,
                       int *count, rf_error *err) {
    static void *const each[] = {(void *)paths, (void *)paths};
    (void)context;
    *singles = each;
    *names = paths;
    *count = file == paths ? 1 : 2;
    return err->status;
}

static rf_status entry(void *context, void *file, const char *name, rf_entry *out, rf_error *err) {
    (void)context, (void)file;
    *out = entry_of(name);
    return err->status;
}

static rf_status find(void *context, void *file, const char *name, rf_error *err) {
    (void)context, (void)file, (void)name;
    return err->status;
}

static rf_value number_value(rf_dtype dtype, int ndim) {
    static const double data[3] = {1.0000000000000002, 2, 0.5}; /* the first byte is 1 */
    return (rf_value){RF_VALUE_ARRAY, .array = {dtype, ndim, {3}, data}};
}

static rf_status attribute(void *context, void *file, const char *object, const char *name,
                           rf_value *out, rf_error *err) {
    static const rf_value texts[] = {{RF_VALUE_TEXT, .text = "days since 2000-01-01"},
                                     {RF_VALUE_TEXT, .text = "noleap"}};
    (void)context, (void)file, (void)object;
    *out = strcmp(name, "units") == 0      ? texts[0]
           : strcmp(name, "calendar") == 0 ? texts[1]
           : strcmp(name, "names") == 0    ? (rf_value){RF_VALUE_LIST, .items = texts, .count = 2}
                                           : number_value(RF_F64, strstr(name, "Table") != NULL);
    return err->status;
}

static rf_status names(void *context, void *file, const char *object, bool attributes,
                       const char *const **out, int *count, rf_error *err) {
    static const char *const of_attributes[] = {"units", "calendar", "scale_factor", "names"};
    static const char *const of_members[] = {"x", "i4", "S 1000", "Group"};
    (void)context, (void)file;
    *out = attributes ? of_attributes : of_members;
    *count = attributes || !object[1] ? 4 : 3;
    return err->status;
}

/* The second file differs in all but its units. */
static rf_status digests(void *context, void *file, const char *object, const char *name,
                         const uint64_t **out, rf_error *err) {
    const made_up_files *self = context;
    uint64_t *each = RF_NEW(self->graph->arena, uint64_t, 2);
    (void)file;
    each[0] = rf_hash(name ? name : object, strlen(name ? name : object));
    each[1] = each[0] + (!name || strcmp(name, "units") != 0);
    *out = each;
    return err->status;
}

static rf_status enums_agree(void *context, const rf_type *a, const rf_type *b, bool *agree,
                             rf_error *err) {
    (void)context;
    *agree = a == b;
    return err->status;
}

static const rf_type *leaf_type(const rf_entry *found, int leaf) {
    return found->type == &record ? members[leaf].type : found->type;
}

static bool no_identity(const rf_array_source *source, rf_hash128 *out) {
    (void)source, (void)out;
    return false;
}

typedef struct {
    rf_array_source source; /* which is never read */
    rf_dataset_info leaves[sizeof members / sizeof *members];
} made_up_dataset;

static rf_status leaf(void *context, void *file, const char *name, int index,
                      const rf_dataset_info **out, rf_error *err) {
    made_up_files *self = context;
    rf_arena *arena = self->graph->arena;
    (void)file;
    void **known = rf_map_slot(arena, &self->leaves, name, strlen(name));
    if (!*known) *known = RF_NEW(arena, made_up_dataset, 1);
    static const rf_source_ops ops = {.identity = no_identity};
    made_up_dataset *dataset = *known;
    dataset->source.ops = &ops;
    rf_dataset_info *info = &dataset->leaves[index];
    *out = info;
    if (info->name) return err->status;
    rf_entry found = entry_of(name);
    const rf_type *type = leaf_type(&found, index);
    *info = (rf_dataset_info){paths[0],
                              rf_arena_copy(arena, name, strlen(name)),
                              type->dtype,
                              found.ndim,
                              .handle = &dataset->source,
                              .leaf = index};
    memcpy(info->dim, found.dim, sizeof info->dim);
    if (type->ndim || type->length) info->dim[info->ndim++] = type->dim[0] + type->length;
    return err->status;
}

static rf_status single(void *context, void *file, const char *name, int index, rf_value *out,
                        rf_error *err) {
    (void)context, (void)file;
    rf_entry found = entry_of(name);
    const rf_type *type = leaf_type(&found, index);
    *out = type == &string ? (rf_value){RF_VALUE_TEXT, .text = "text"}
                           : number_value(type->dtype, type->ndim);
    return err->status;
}

static rf_status compute(void *context, rf_node *scalar, rf_scalar *out, rf_error *err) {
    const made_up_files *self = context;
    rf_print wanted = {.value = {.kind = RF_VALUE_ARRAY, .node = scalar}};
    rf_plan plan;
    *out = rf_scalar_cast((rf_scalar){.dtype = RF_I64, .i64 = 2}, scalar->dtype);
    rf_arena brief = {0};
    rf_graph graph = *self->graph;
    graph.arena = &brief;
    rf_plan_make(&graph, &(rf_effects){.prints = {&wanted, 1, 1}}, &plan, err);
    rf_arena_free(&brief);
    return err->status;
}

static rf_status compute_array(void *context, rf_node *array, rf_array *out, rf_error *err) {
    const made_up_files *self = context;
    *out = (rf_array){.dtype = array->dtype, .ndim = array->shape.ndim};
    memcpy(out->dim, array->shape.dim, sizeof out->dim);
    if (out->dim[0] == RF_UNKNOWN) out->dim[0] = 2;
    out->data = RF_NEW(self->graph->arena, char, rf_array_size(out) * rf_dtype_size(out->dtype));
    return compute(context, array, &(rf_scalar){0}, err);
}

rf_job_host made_up_host(made_up_files *self) {
    return (rf_job_host){.context = self,
                         .open_many = open_many,
                         .files = files,
                         .entry = entry,
                         .find = find,
                         .attribute = attribute,
                         .names = names,
                         .digests = digests,
                         .enums_agree = enums_agree,
                         .leaf = leaf,
                         .single = single,
                         .compute = compute,
                         .compute_array = compute_array};
}
