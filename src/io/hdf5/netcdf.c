#include "io/hdf5/netcdf.h"

#include "base/file_structure.h"
#include "io/hdf5/lookup.h"

#include <limits.h>

static bool has(hid_t object, const char *attribute) { return H5Aexists(object, attribute) > 0; }

/* False unless the attribute is there, has `count` elements, and converts to `type`. */
static bool read_attribute(hid_t object, const char *name, hid_t type, int count, void *values) {
    if (!has(object, name)) return false;
    hid_t attribute = rf_hdf5_scoped(H5Aopen(object, name, H5P_DEFAULT));
    return H5Sget_simple_extent_npoints(rf_hdf5_scoped(H5Aget_space(attribute))) == count &&
           H5Aread(attribute, type, values) >= 0;
}

static bool begins_with(hid_t object, const char *attribute, const char *start) {
    char text[sizeof RF_DIMENSION_ONLY];
    rf_lookup_label(object, attribute, text, sizeof text);
    return strncmp(text, start, strlen(start)) == 0;
}

/* A reference to each axis's scale, or 0. */
static void read_scales(hid_t dataset, int ndim, hobj_ref_t *scales) {
    hvl_t lists[H5S_MAX_RANK];
    hid_t type = rf_hdf5_scoped(H5Tvlen_create(H5T_STD_REF_OBJ));
    bool listed = ndim > 0 && read_attribute(dataset, "DIMENSION_LIST", type, ndim, lists);
    for (int axis = 0; axis < ndim; axis++) {
        scales[axis] = listed && lists[axis].len ? *(const hobj_ref_t *)lists[axis].p : 0;
        if (listed) H5free_memory(lists[axis].p);
    }
}

static bool is_marked(hid_t dataset) {
    return has(dataset, "_Netcdf4Dimid") || has(dataset, "_Netcdf4Coordinates") ||
           begins_with(dataset, "NAME", RF_DIMENSION_ONLY);
}

/* Before netCDF 4.4.1 the root had no mark, and often only the dimensions had one. */
static bool is_included(hid_t dataset) {
    if (!has(dataset, "DIMENSION_LIST") && !has(dataset, "CLASS"))
        return has(dataset, "_Netcdf4Coordinates");
    hid_t file = rf_hdf5_scoped(H5Iget_file_id(dataset));
    if (has(file, "_NCProperties") || has(file, "_nc3_strict") || is_marked(dataset)) return true;
    hobj_ref_t scales[H5S_MAX_RANK];
    int ndim = H5Sget_simple_extent_ndims(rf_hdf5_scoped(H5Dget_space(dataset)));
    read_scales(dataset, ndim, scales);
    bool marked = false;
    for (int axis = 0, mark = rf_hdf5_mark(); axis < ndim && !marked; axis++) {
        marked = scales[axis] && is_marked(rf_hdf5_scoped(H5Rdereference2(
                                     dataset, H5P_DEFAULT, H5R_OBJECT, &scales[axis])));
        rf_hdf5_release(mark);
    }
    return marked;
}

bool rf_netcdf_includes(hid_t dataset) {
    int mark = rf_hdf5_mark();
    bool included = is_included(dataset);
    rf_hdf5_release(mark);
    rf_hdf5_forget_failure();
    return included;
}

/* How a dataset names its dimensions, which may come later in the file: by reference, and where it
 * cannot have scales, by number. */
typedef struct {
    hobj_ref_t scales[RF_MAX_DIMS];
    int ids[RF_MAX_DIMS];
    bool has_ids;
} axis_names;

typedef struct {
    rf_lookup in;
    bool only_unlimited; /* pass over the datasets that cannot grow */
    rf_netcdf *file;
    RF_LIST(axis_names) names;  /* of each dataset */
    rf_map by_reference, by_id; /* to the index of a dimension */
    rf_map seen;
    rf_paths groups;
} survey;

static void add_dimension(survey *s, hid_t scale, rf_netcdf_dataset *dataset) {
    rf_arena *arena = s->in.arena;
    int *index = RF_NEW(arena, int, 1), id;
    *index = dataset->dimension[0] = s->file->dimensions.count;
    dataset->is_variable = !begins_with(scale, "NAME", RF_DIMENSION_ONLY);
    rf_netcdf_dimension dimension = {.name = dataset->name,
                                     .unlimited = dataset->unlimited[0],
                                     .has_coordinate = dataset->is_variable};
    RF_PUSH(arena, s->file->dimensions, dimension);
    hobj_ref_t reference;
    if (H5Rcreate(&reference, scale, ".", H5R_OBJECT, -1) >= 0)
        *rf_map_slot(arena, &s->by_reference, &reference, sizeof reference) = index;
    if (read_attribute(scale, "_Netcdf4Dimid", H5T_NATIVE_INT, 1, &id))
        *rf_map_slot(arena, &s->by_id, &id, sizeof id) = index;
}

static bool may_grow(hid_t space) {
    hsize_t most[H5S_MAX_RANK];
    bool grows = false;
    for (int axis = H5Sget_simple_extent_dims(space, NULL, most) - 1; axis >= 0; axis--)
        grows |= most[axis] == H5S_UNLIMITED;
    return grows;
}

static void add_dataset(survey *s, hid_t id, const char *name, uint64_t identity) {
    hsize_t dim[H5S_MAX_RANK], most[H5S_MAX_RANK];
    hid_t space = rf_hdf5_scoped(H5Dget_space(id));
    int ndim = H5Sget_simple_extent_dims(space, dim, most);
    if (ndim < 1 || ndim > RF_MAX_DIMS || (s->only_unlimited && !may_grow(space))) return;
    rf_netcdf_dataset dataset = {.name = name,
                                 .identity = identity,
                                 .is_variable = true,
                                 .counts_samples =
                                     !s->only_unlimited && has(id, "sample_dimension"),
                                 .ndim = ndim};
    for (int axis = 0; axis < ndim; axis++) {
        dataset.dimension[axis] = -1;
        dataset.stored[axis] = (int64_t)(dim[axis] & INT64_MAX);
        dataset.unlimited[axis] = most[axis] == H5S_UNLIMITED;
    }
    axis_names names = {0};
    read_scales(id, ndim, names.scales);
    if (!names.scales[0]) {
        names.has_ids = read_attribute(id, "_Netcdf4Coordinates", H5T_NATIVE_INT, ndim, names.ids);
        if (begins_with(id, "CLASS", "DIMENSION_SCALE")) add_dimension(s, id, &dataset);
    }
    RF_PUSH(s->in.arena, s->names, names);
    RF_PUSH(s->in.arena, s->file->datasets, dataset);
}

static void add_member(survey *s, const char *name) {
    H5L_info_t link;
    if (H5Lget_info(s->in.file, name, &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD) return;
    hid_t object = rf_hdf5_scoped(H5Oopen(s->in.file, name, H5P_DEFAULT));
    if (object < 0) return;
    uint64_t identity = rf_lookup_identity(object);
    void **seen = rf_map_slot(s->in.arena, &s->seen, &identity, sizeof identity);
    if (*seen) return;
    *seen = s;
    if (H5Iget_type(object) == H5I_GROUP) RF_PUSH(s->in.arena, s->groups, name);
    if (H5Iget_type(object) == H5I_DATASET) add_dataset(s, object, name, identity);
}

static void find_dimensions(const survey *s, rf_netcdf_dataset *dataset, const axis_names *names) {
    for (int axis = 0; axis < dataset->ndim; axis++) {
        const int *index =
            names->has_ids
                ? rf_map_find(&s->by_id, &names->ids[axis], sizeof *names->ids)
                : rf_map_find(&s->by_reference, &names->scales[axis], sizeof *names->scales);
        if (index && dataset->dimension[axis] < 0) dataset->dimension[axis] = *index;
        if (dataset->dimension[axis] < 0 || !dataset->is_variable) continue;
        rf_netcdf_dimension *dimension = &s->file->dimensions.at[dataset->dimension[axis]];
        dimension->length = RF_MAX(dimension->length, dataset->stored[axis]);
    }
}

static const rf_netcdf *survey_file(rf_arena *arena, hid_t object, bool only_unlimited) {
    char path[PATH_MAX] = "";
    H5Fget_name(object, path, sizeof path);
    survey s = {.in = {arena, rf_hdf5_scoped(H5Iget_file_id(object)), path},
                .only_unlimited = only_unlimited,
                .file = RF_NEW(arena, rf_netcdf, 1)};
    RF_PUSH(arena, s.groups, "/");
    for (int next = 0, mark = rf_hdf5_mark(); next < s.groups.count; next++) {
        const char *group = s.groups.at[next];
        rf_paths members = rf_lookup_names(&s.in, group, false);
        for (int i = 0; i < members.count; i++) {
            add_member(&s, rf_arena_printf(arena, "%s/%s", next ? group : "", members.at[i]));
            rf_hdf5_release(mark);
            rf_hdf5_forget_failure(); /* a damaged object fails when the job asks for it */
        }
        rf_hdf5_release(mark);
    }
    for (int i = 0; i < s.names.count; i++)
        find_dimensions(&s, &s.file->datasets.at[i], &s.names.at[i]);
    return s.file;
}

const rf_netcdf *rf_netcdf_survey(rf_arena *arena, hid_t object) {
    return survey_file(arena, object, false);
}

static void note_if_short(rf_arena *lasting, rf_short_variables *known, const rf_netcdf *file,
                          const rf_netcdf_dataset *dataset) {
    int64_t lengths[RF_MAX_DIMS] = {0};
    bool is_short = false;
    for (int axis = 0; axis < dataset->ndim && dataset->is_variable; axis++) {
        if (dataset->dimension[axis] >= 0 && dataset->unlimited[axis])
            lengths[axis] = file->dimensions.at[dataset->dimension[axis]].length;
        is_short |= lengths[axis] > dataset->stored[axis];
    }
    if (!is_short) return;
    void *kept = rf_arena_copy(lasting, lengths, sizeof lengths);
    *rf_map_slot(lasting, &known->lengths, &dataset->identity, sizeof dataset->identity) = kept;
}

void rf_netcdf_pad(rf_arena *lasting, rf_short_variables *known, rf_arena *scratch, hid_t dataset,
                   rf_entry *entry) {
    if (!entry->type || !may_grow(rf_hdf5_scoped(H5Dget_space(dataset)))) return;
    char path[PATH_MAX] = "";
    H5Fget_name(dataset, path, sizeof path);
    if (!rf_map_find(&known->surveyed, path, strlen(path))) {
        if (!rf_netcdf_includes(dataset)) return;
        const rf_netcdf *file = survey_file(scratch, dataset, true);
        if (rf_hdf5_breakdown()) return;
        for (int i = 0; i < file->datasets.count; i++)
            note_if_short(lasting, known, file, &file->datasets.at[i]);
        *rf_map_slot(lasting, &known->surveyed, path, strlen(path)) = known;
    }
    const int64_t *lengths = rf_map_find(&known->lengths, &entry->identity, sizeof entry->identity);
    if (!lengths) return;
    entry->is_padded = true;
    memcpy(entry->stored_dim, entry->dim, sizeof entry->dim);
    for (int axis = 0; axis < entry->ndim; axis++)
        entry->dim[axis] = RF_MAX(entry->dim[axis], lengths[axis]);
}
