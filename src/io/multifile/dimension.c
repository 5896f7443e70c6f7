#include "io/multifile/dimension.h"

#include "io/multifile/digest.h"

typedef enum { STATIC, CONCATENATED, IN_DOUBT } dimension_role;

typedef struct {
    bool used;     /* by a variable */
    bool ragged;   /* it numbers the rows of a ragged array, so it follows that array */
    bool eligible; /* it may be concatenated: no unlimited dimension takes precedence */
    bool inner;    /* it is a later axis of a variable whose first is eligible */
    dimension_role role;
} standing;

typedef struct {
    rf_inputs *inputs;
    rf_arena *arena;
    const char *const *paths;
    int path_count;
    const rf_netcdf *file;
    const rf_netcdf_dimension *dimensions;
    standing *standings;
    int count;
} choice;

static const char *base_name(const char *name) { return strrchr(name, '/') + 1; }

/* netCDF's scope: a dimension is seen from its own group and those below. */
static bool is_seen_from(const char *dimension, const char *object) {
    return strncmp(dimension, object, (size_t)(base_name(dimension) - dimension)) == 0;
}

static void take_stock(choice *c) {
    const rf_netcdf_dataset *datasets = c->file->datasets.at;
    standing *s = c->standings;
    for (int i = 0; i < c->file->datasets.count; i++)
        for (int axis = 0; datasets[i].is_variable && axis < datasets[i].ndim; axis++) {
            int d = datasets[i].dimension[axis];
            if (d < 0) continue;
            s[d].used = s[d].eligible = true;
            s[d].ragged |= axis == 0 && datasets[i].counts_samples;
        }
    for (int u = 0; u < c->count; u++)
        for (int d = 0; s[u].used && c->dimensions[u].unlimited && d < c->count; d++)
            if (!c->dimensions[d].unlimited && !s[d].ragged &&
                is_seen_from(c->dimensions[u].name, c->dimensions[d].name))
                s[d].eligible = false;
    for (int i = 0; i < c->file->datasets.count; i++) {
        const int *axes = datasets[i].dimension;
        for (int axis = 1; axes[0] >= 0 && s[axes[0]].eligible && axis < datasets[i].ndim; axis++)
            if (axes[axis] >= 0 && axes[axis] != axes[0]) s[axes[axis]].inner = true;
    }
}

static bool is_outer(const choice *c, int d) {
    return c->standings[d].eligible && !c->standings[d].inner;
}

/* Packed, or empty if it has none that name an epoch. */
static rf_blob time_units(const choice *c, const char *path, const char *name) {
    rf_input *input = rf_input_at(c->inputs, path);
    const rf_paths *attributes = rf_input_names(input, name, true);
    for (int i = 0; i < attributes->count; i++) {
        if (strcmp(attributes->at[i], "units") != 0) continue;
        rf_blob units = rf_input_attribute(input, name, "units");
        if (memmem(units.bytes, units.size, " since ", strlen(" since "))) return units;
    }
    return (rf_blob){"", 0};
}

/* xarray counts each file's times from its first, so equal numbers may be other times. */
static bool values_differ(const choice *c, const char *path, const char *name) {
    if (rf_input_digest(c->inputs, path, name) != rf_input_digest(c->inputs, c->paths[0], name))
        return true;
    rf_blob own = time_units(c, path, name), first = time_units(c, c->paths[0], name);
    return !rf_blobs_equal(own, first);
}

/* Among the files that have it: in length, and with `by_value` in anything. */
static bool dataset_differs(const choice *c, const char *name, bool by_value) {
    const rf_entry *first = rf_input_entry(rf_input_at(c->inputs, c->paths[0]), name);
    for (int i = 1; i < c->path_count; i++) {
        const rf_entry *next = rf_input_entry(rf_input_at(c->inputs, c->paths[i]), name);
        if (next->kind == RF_ENTRY_MISSING) continue;
        if (next->dim[0] != first->dim[0] || (by_value && values_differ(c, c->paths[i], name)))
            return true;
    }
    return false;
}

/* Those with fewer axes are cheaper to compare, and come first. */
static bool variables_differ(const choice *c, int d) {
    for (int ndim = 1; ndim <= RF_MAX_DIMS; ndim++)
        for (int i = 0; i < c->file->datasets.count; i++) {
            const rf_netcdf_dataset *dataset = &c->file->datasets.at[i];
            if (dataset->is_variable && dataset->ndim == ndim && dataset->dimension[0] == d &&
                dataset_differs(c, dataset->name, true))
                return true;
        }
    return false;
}

/* In its length or its coordinate, or if it has none, in any of its variables. */
static bool dimension_differs(const choice *c, int d) {
    bool has_coordinate = c->dimensions[d].has_coordinate;
    return dataset_differs(c, c->dimensions[d].name, has_coordinate) ||
           (!has_coordinate && variables_differ(c, d));
}

static bool is_inner_coordinate(const choice *c, int d) {
    return c->standings[d].eligible && c->standings[d].inner && c->dimensions[d].has_coordinate;
}

/* As with v(station, time) in files that have the same stations and different times. */
static bool choose_inner(choice *c) {
    int candidates = 0, differing = 0;
    for (int d = 0; d < c->count; d++) {
        if (is_outer(c, d) && !c->dimensions[d].has_coordinate) return false;
        candidates += is_inner_coordinate(c, d);
    }
    for (int d = 0; candidates && d < c->count; d++)
        if (is_outer(c, d) && dimension_differs(c, d)) return false;
    for (int d = 0; d < c->count; d++)
        if (is_inner_coordinate(c, d) && dimension_differs(c, d)) {
            c->standings[d].role = CONCATENATED;
            differing++;
        }
    for (int d = 0; differing > 1 && d < c->count; d++)
        if (c->standings[d].eligible) c->standings[d].role = IN_DOUBT;
    return differing > 0;
}

/* Equal values alone prove little, since two tables may both add rows. So a dimension that is equal
 * in all files is static only if it, or one that is concatenated, has a coordinate or is unlimited.
 */
static void choose_outer(choice *c) {
    int outer = 0, chosen = 0;
    bool decisive = false;
    for (int d = 0; d < c->count; d++) outer += is_outer(c, d);
    for (int d = 0; d < c->count; d++) {
        const rf_netcdf_dimension *dimension = &c->dimensions[d];
        if (!is_outer(c, d) || !(outer == 1 || dimension->unlimited || c->standings[d].ragged ||
                                 dimension_differs(c, d)))
            continue;
        c->standings[d].role = CONCATENATED;
        decisive |= dimension->unlimited || dimension->has_coordinate;
        chosen++;
    }
    /* As with images on one grid, each in its own file. */
    for (int d = 0; !decisive && d < c->count; d++)
        if (is_outer(c, d) && c->standings[d].role != CONCATENATED && variables_differ(c, d)) {
            c->standings[d].role = CONCATENATED;
            chosen++;
        }
    for (int d = 0; d < c->count; d++) {
        standing *s = &c->standings[d];
        bool competes = outer ? is_outer(c, d) : s->eligible;
        if (competes && s->role != CONCATENATED &&
            !(decisive || (chosen && c->dimensions[d].has_coordinate)))
            s->role = IN_DOUBT;
    }
}

static const char *names_of_rivals(const choice *c) {
    enum { MOST_NAMED = 6 };
    const char *names = "";
    for (int d = 0, named = 0; d < c->count && named <= MOST_NAMED; d++)
        if (c->standings[d].role != STATIC)
            names = rf_arena_printf(c->arena, "%s%s%s", names, *names ? ", " : "",
                                    named++ < MOST_NAMED ? c->dimensions[d].name + 1 : "...");
    return names;
}

static rf_concat_role role_of(const choice *c, const rf_netcdf_dataset *dataset, const char *name) {
    for (int axis = 1; axis < dataset->ndim; axis++) {
        int d = dataset->dimension[axis];
        if (d >= 0 && c->standings[d].role == CONCATENATED)
            return (rf_concat_role){
                .obstacle = rf_arena_printf(
                    c->arena,
                    "has the joined dimension '%s' on axis %d, and files are joined only along "
                    "axis 0; write concatenate([file[\"%s\"] for file in src.files], axis=%d)",
                    base_name(c->dimensions[d].name), axis, name, axis)};
    }
    dimension_role own = c->standings[dataset->dimension[0]].role;
    rf_concat_role role = {.is_static = own == STATIC};
    if (own == IN_DOUBT)
        role.obstacle = rf_arena_printf(
            c->arena,
            "cannot be joined, since the files do not show which of their dimensions (%s) they "
            "divide; take it from src.files[0], or write concatenate([file[\"%s\"] for file in "
            "src.files])",
            names_of_rivals(c), name);
    for (int d = 0; d < c->count && !role.lacked; d++)
        if (c->standings[d].role == CONCATENATED) role.lacked = base_name(c->dimensions[d].name);
    return role;
}

rf_concat_role rf_concat_role_of(rf_inputs *inputs, rf_arena *arena, const char *const *paths,
                                 int path_count, const char *name) {
    rf_input *input = rf_input_at(inputs, paths[0]);
    const rf_netcdf *file = rf_input_netcdf(input, name);
    uint64_t identity = rf_input_entry(input, name)->identity;
    const rf_netcdf_dataset *dataset = NULL;
    for (int i = 0; file && i < file->datasets.count && !dataset; i++)
        if (file->datasets.at[i].identity == identity) dataset = &file->datasets.at[i];
    if (!dataset || dataset->dimension[0] < 0) return (rf_concat_role){0};

    choice c = {.inputs = inputs,
                .arena = arena,
                .paths = paths,
                .path_count = path_count,
                .file = file,
                .dimensions = file->dimensions.at,
                .standings = RF_NEW(arena, standing, file->dimensions.count),
                .count = file->dimensions.count};
    take_stock(&c);
    if (!choose_inner(&c)) choose_outer(&c);
    return role_of(&c, dataset, name);
}
