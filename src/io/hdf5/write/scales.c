/* Dimension scales: those that a job makes, and those that datasets had in their input. netCDF's
 * readers refuse a dataset with only some of its scales, or with one of another length. */
#include "base/interrupt.h"
#include "io/hdf5/lookup.h"
#include "io/hdf5/write/origins.h"

#include <hdf5_hl.h>
#include <stdlib.h>

static const char *const DIMENSION_ID = "_Netcdf4Dimid", *const AXIS_IDS = "_Netcdf4Coordinates";

static hid_t open_object(const rf_output *output, const char *name) {
    return rf_hdf5_scoped(H5Oopen(output->id, name, H5P_DEFAULT));
}

/* -1 if the object has no such axis. */
static int64_t length_of(hid_t object, int axis) {
    if (H5Iget_type(object) != H5I_DATASET) return -1;
    hsize_t dims[H5S_MAX_RANK];
    hid_t space = H5Dget_space(object);
    int ndim = H5Sget_simple_extent_dims(space, dims, NULL);
    H5Sclose(space);
    return axis < ndim ? (int64_t)dims[axis] : -1;
}

static bool has(hid_t object, const char *attribute) { return H5Aexists(object, attribute) > 0; }

/* Not H5DSis_scale, which takes any attribute called CLASS for a string of fixed length. */
bool rf_is_scale(hid_t object) {
    char class[32] = "";
    if (H5Iget_type(object) == H5I_DATASET) rf_lookup_label(object, "CLASS", class, sizeof class);
    return strcmp(class, "DIMENSION_SCALE") == 0;
}

rf_status rf_output_make_scale(rf_output *output, const char *name, const char *label,
                               rf_error *err) {
    rf_edit_begin(output);
    if (H5DSset_scale(open_object(output, name), label) < 0 && !rf_hdf5_failure())
        rf_fail(err, RF_ERR_JOB, "%s has dimension scales attached, so it cannot become one", name);
    return rf_edit_end(output, name, err);
}

bool rf_output_scale_fits(rf_output *output, const char *name, int axis, const char *scale) {
    rf_edit_begin(output);
    bool fits =
        length_of(open_object(output, name), axis) == length_of(open_object(output, scale), 0);
    rf_hdf5_leave();
    return fits;
}

rf_status rf_output_attach_scale(rf_output *output, const char *name, int axis, const char *scale,
                                 rf_error *err) {
    rf_edit_begin(output);
    if (H5DSattach_scale(open_object(output, name), open_object(output, scale), (unsigned)axis) <
            0 &&
        !rf_hdf5_failure())
        rf_fail(err, RF_ERR_JOB,
                "cannot attach %s to axis %d of %s: a dimension scale cannot have scales itself",
                scale, axis, name);
    return rf_edit_end(output, name, err);
}

typedef struct {
    rf_origins origins; /* first, so that a step can get from it to the rest */
    bool attaching, all_hold;
    int axis;
    const char *target;
} inheriting;

static bool suits_axis(const rf_heir *heir, void *context) {
    const inheriting *in = context;
    const rf_origins *o = &in->origins;
    int mark = rf_hdf5_mark();
    hid_t scale = open_object(o->output, heir->name);
    hid_t old_scale = rf_hdf5_scoped(H5Oopen(o->from, in->target, H5P_DEFAULT));
    int64_t length = length_of(scale, 0), wanted = length_of(o->to, in->axis);
    bool unchanged = length == length_of(old_scale, 0);
    bool same_rows = in->axis > 0 || !heir->rows || !o->heir->rows || heir->rows == o->heir->rows;
    /* A scale may have had another length all along: edges of bins, or netCDF's empty one. */
    bool suits = length == wanted
                     ? same_rows
                     : unchanged && (length == 0 || wanted == length_of(o->from, in->axis));
    suits = suits && length >= 0 && heir != o->heir && !has(scale, "DIMENSION_LIST") &&
            (!heir->file || rf_is_scale(scale));
    rf_hdf5_release(mark);
    return suits;
}

/* Whether the output has each scale in the lists, one list for each axis. */
static bool find_scales(inheriting *in, const hvl_t *lists, int ndim, bool attach) {
    rf_origins *o = &in->origins;
    for (in->axis = 0; in->axis < ndim; in->axis++) {
        if (H5DSget_num_scales(o->to, (unsigned)in->axis) > 0) continue; /* the job's own */
        for (size_t i = 0; i < lists[in->axis].len; i++) {
            in->target = rf_origins_target(o, ((const hobj_ref_t *)lists[in->axis].p)[i]);
            const rf_heir *scale = rf_origins_heir_of(o, in->target, suits_axis, in);
            if (!scale) return false;
            int mark = rf_hdf5_mark();
            if (attach)
                H5DSattach_scale(o->to, open_object(o->output, scale->name), (unsigned)in->axis);
            rf_hdf5_release(mark);
        }
    }
    return true;
}

static void inherit_scales(rf_origins *o) {
    inheriting *in = (inheriting *)o;
    if (!has(o->from, "DIMENSION_LIST") || length_of(o->to, 0) < 0 || rf_is_scale(o->to) ||
        rf_origins_keeps_all(o) || rf_hdf5_failure())
        return;
    hid_t attribute = rf_hdf5_scoped(H5Aopen(o->from, "DIMENSION_LIST", H5P_DEFAULT));
    hid_t type = rf_hdf5_scoped(H5Tvlen_create(H5T_STD_REF_OBJ));
    hid_t space = rf_hdf5_scoped(H5Aget_space(attribute));
    int ndim = (int)H5Sget_simple_extent_npoints(space);
    hvl_t lists[H5S_MAX_RANK];
    bool read = ndim > 0 && ndim <= H5S_MAX_RANK && H5Aread(attribute, type, lists) >= 0;
    rf_hdf5_forget_failure();
    bool same_axes = read && length_of(o->to, ndim - 1) >= 0 && length_of(o->to, ndim) < 0;
    bool holds = same_axes && find_scales(in, lists, ndim, false);
    in->all_hold &= holds;
    if (in->attaching && holds)
        find_scales(in, lists, ndim, true);
    else if (in->attaching && same_axes && in->target)
        rf_origins_notice(o,
                          "loses its dimension scales (DIMENSION_LIST): the output has no %s that "
                          "matches its axis %d",
                          in->target, in->axis);
    else if (in->attaching)
        rf_origins_notice(o, "loses its dimension scales (DIMENSION_LIST), which no longer apply");
    if (read) rf_type_reclaim(type, space, lists);
}

/* Returns how many there are, or 0. */
static int read_ids(hid_t object, const char *name, int ids[H5S_MAX_RANK]) {
    if (!has(object, name)) return 0;
    hid_t attribute = rf_hdf5_scoped(H5Aopen(object, name, H5P_DEFAULT));
    hssize_t count = H5Sget_simple_extent_npoints(rf_hdf5_scoped(H5Aget_space(attribute)));
    bool usable = count > 0 && count <= H5S_MAX_RANK &&
                  H5Tget_class(rf_hdf5_scoped(H5Aget_type(attribute))) == H5T_INTEGER;
    return usable && H5Aread(attribute, H5T_NATIVE_INT, ids) >= 0 ? (int)count : 0;
}

/* Whether the scales are numbered from 0 with no gap or repeat, and each dataset's numbers name
 * scales of its lengths. `lengths`, by number, has room for all heirs. */
static bool numbering_is_whole(const rf_output *output, const rf_heritage *heritage,
                               int64_t *lengths) {
    int mark = rf_hdf5_mark(), scales = 0, highest = -1, ids[H5S_MAX_RANK];
    for (int i = 0; i < heritage->count; i++) lengths[i] = -1;
    for (int i = 0; i < heritage->count && !rf_interrupt_signal(); i++, rf_hdf5_release(mark)) {
        hid_t object = open_object(output, heritage->heirs[i].name);
        if (!rf_is_scale(object)) continue;
        if (read_ids(object, DIMENSION_ID, ids) != 1 || ids[0] < 0 || ids[0] >= heritage->count ||
            lengths[ids[0]] >= 0)
            return false;
        lengths[ids[0]] = length_of(object, 0);
        highest = RF_MAX(highest, ids[0]);
        scales++;
    }
    for (int i = 0; i < heritage->count && !rf_interrupt_signal(); i++, rf_hdf5_release(mark)) {
        hid_t object = open_object(output, heritage->heirs[i].name);
        if (has(object, "DIMENSION_LIST") && has(object, AXIS_IDS)) return false; /* the job's */
        for (int axis = read_ids(object, AXIS_IDS, ids) - 1; axis >= 0; axis--)
            if (ids[axis] < 0 || ids[axis] > highest ||
                (lengths[ids[axis]] && lengths[ids[axis]] != length_of(object, axis)))
                return false;
    }
    return highest + 1 == scales;
}

/* Readers then number the dimensions themselves, which they cannot for a scale of several axes. */
static void remove_numbering(rf_origins *o) {
    bool demoted = has(o->to, AXIS_IDS) && rf_is_scale(o->to) && length_of(o->to, 1) >= 0 &&
                   !has(o->to, "REFERENCE_LIST");
    const char *names[] = {DIMENSION_ID, AXIS_IDS, "CLASS", "NAME"};
    for (int i = 0; i < (demoted ? 4 : 2); i++)
        if (has(o->to, names[i])) H5Adelete(o->to, names[i]);
}

rf_status rf_output_inherit_dimensions(rf_output *output, const rf_heritage *heritage,
                                       rf_error *err) {
    bool is_all_in_place = true, any_has_axes = false;
    for (const rf_heir *heir = heritage->heirs; heir < heritage->heirs + heritage->count; heir++) {
        is_all_in_place &= !heir->file || rf_origins_is_in_place(heritage, heir);
        any_has_axes |= heir->file && !heir->is_bare && !heir->has_no_axes;
    }
    if (!any_has_axes) return err->status;
    inheriting in = {{.output = output, .heritage = heritage}, .all_hold = true};
    int64_t *lengths = calloc((size_t)heritage->count + 1, sizeof *lengths);
    if (!lengths) return rf_fail_memory(err);
    RF_TRY(rf_origins_each(&in.origins, RF_EDIT_HEIRS_WITH_AXES, inherit_scales, err));
    rf_edit_begin(output);
    bool numbered =
        in.all_hold && (is_all_in_place || numbering_is_whole(output, heritage, lengths));
    RF_TRY(rf_edit_end(output, NULL, err));
    if (!numbered)
        RF_TRY(rf_origins_each(&in.origins, RF_EDIT_HEIRS_WITH_AXES, remove_numbering, err));
    in.attaching = true;
    rf_origins_each(&in.origins, RF_EDIT_HEIRS_WITH_AXES, inherit_scales, err);
done:
    free(lengths);
    return err->status;
}
