/* Copies attributes of any type from origins, and points their references into the output. */
#include "io/hdf5/lookup.h"
#include "io/hdf5/write/origins.h"

#include <stdlib.h>

enum { MOST_ATTRIBUTE_BYTES = 1 << 30 };

typedef struct {
    rf_origins *origins;
    bool nulls; /* a reference that is lost becomes null, and the rest go on */
    int64_t lost;
    const char *lost_target;
} remapping;

static void remap_reference(remapping *r, char *value) {
    hobj_ref_t reference;
    memcpy(&reference, value, sizeof reference);
    if (!reference || (r->lost && !r->nulls)) return;
    const char *target = rf_origins_target(r->origins, reference);
    const rf_heir *heir = rf_origins_heir_of(r->origins, target, NULL, NULL);
    reference = 0;
    if (heir) {
        H5Rcreate(&reference, r->origins->output->id, heir->name, H5R_OBJECT, -1);
    } else {
        r->lost++;
        r->lost_target = target;
    }
    memcpy(value, &reference, sizeof reference);
}

/* Only a whole file is sure to have the same rows in the region. */
static void remap_region(remapping *r, hid_t type, char *value) {
    static const hdset_reg_ref_t null;
    const rf_origins *o = r->origins;
    bool is_old_kind = H5Tequal(type, H5T_STD_REF_DSETREG) > 0;
    if ((is_old_kind && !memcmp(value, &null, sizeof null)) || rf_hdf5_failure()) return;
    const rf_heir *heir = NULL;
    hid_t region = H5I_INVALID_HID;
    int mark = rf_hdf5_mark();
    if (is_old_kind && rf_origins_keeps_all(o)) {
        hobj_ref_t reference = 0;
        hid_t target =
            rf_hdf5_scoped(H5Rdereference2(o->from, H5P_DEFAULT, H5R_DATASET_REGION, value));
        region = rf_hdf5_scoped(H5Rget_region(o->from, H5R_DATASET_REGION, value));
        if (H5Rcreate(&reference, target, ".", H5R_OBJECT, -1) >= 0 && region >= 0)
            heir = rf_origins_heir_of(r->origins, rf_origins_target(r->origins, reference), NULL,
                                      NULL);
        rf_hdf5_forget_failure(); /* it may dangle */
    }
    if (heir || r->nulls) memset(value, 0, H5Tget_size(type));
    if (heir)
        H5Rcreate(value, o->output->id, heir->name, H5R_DATASET_REGION, region);
    else
        r->lost++;
    rf_hdf5_release(mark);
}

static void remap(remapping *r, hid_t type, char *values, size_t count, size_t stride) {
    if (H5Tdetect_class(type, H5T_REFERENCE) <= 0) return;
    int mark = rf_hdf5_mark();
    H5T_class_t class = H5Tget_class(type);
    for (int i = 0; class == H5T_COMPOUND && i < H5Tget_nmembers(type); i++) {
        remap(r, rf_hdf5_scoped(H5Tget_member_type(type, (unsigned)i)),
              values + H5Tget_member_offset(type, (unsigned)i), count, stride);
        rf_hdf5_release(mark);
    }
    if (class == H5T_ARRAY || class == H5T_VLEN) {
        hid_t inner = rf_hdf5_scoped(H5Tget_super(type));
        size_t size = H5Tget_size(inner);
        for (size_t i = 0; size && i < count; i++) {
            hvl_t run = {H5Tget_size(type) / size, values + i * stride};
            if (class == H5T_VLEN) memcpy(&run, values + i * stride, sizeof run);
            if (run.len) remap(r, inner, run.p, run.len, size);
        }
    }
    if (class == H5T_REFERENCE && H5Tequal(type, H5T_STD_REF_OBJ) > 0) {
        for (size_t i = 0; i < count; i++) remap_reference(r, values + i * stride);
    } else if (class == H5T_REFERENCE) {
        for (size_t i = 0; i < count; i++) remap_region(r, type, values + i * stride);
    }
    rf_hdf5_release(mark);
}

/* NULL if that is too large, or else with a breakdown. */
static char *room_for(size_t count, size_t size) {
    if (count > MOST_ATTRIBUTE_BYTES / size) return NULL;
    char *values = calloc(count, size);
    if (!values) rf_hdf5_lack_memory();
    return values;
}

static bool attaches_scales(const char *name) {
    return !strcmp(name, "DIMENSION_LIST") || !strcmp(name, "REFERENCE_LIST");
}

static void copy_attribute(rf_origins *o, const char *name) {
    hid_t attribute = rf_hdf5_scoped(H5Aopen(o->from, name, H5P_DEFAULT));
    hid_t stored = rf_hdf5_scoped(H5Aget_type(attribute)), type = rf_hdf5_scoped(H5Tcopy(stored));
    hid_t space = rf_hdf5_scoped(H5Aget_space(attribute));
    size_t count = (size_t)RF_MAX(H5Sget_simple_extent_npoints(space), 0);
    size_t size = RF_MAX(H5Tget_size(type), 1);
    char *values = room_for(count + 1, size);
    if (values && count) H5Aread(attribute, type, values);
    if (!values || rf_hdf5_failure()) {
        rf_origins_notice(o, "loses its attribute '%s', which cannot be read: %s", name,
                          values ? rf_hdf5_failure() : "it is too large");
        rf_hdf5_forget_failure();
        free(values);
        return;
    }
    /* An input may list users of a scale that it no longer has. */
    remapping r = {.origins = o, .nulls = !strcmp(name, "REFERENCE_LIST")};
    remap(&r, type, values, count, H5Tget_size(type));
    if (r.lost && !r.nulls) {
        rf_origins_notice(o,
                          "loses its attribute '%s': it refers to %s, which is not in the output",
                          name, r.lost_target ? r.lost_target : "a part of the input");
    } else {
        hid_t creation = rf_hdf5_scoped(H5Aget_create_plist(attribute));
        if (H5Aexists(o->to, name) > 0) H5Adelete(o->to, name);
        hid_t copy = rf_hdf5_scoped(H5Acreate2(o->to, name,
                                               rf_edit_type_like(o->output, stored, o->heir->name),
                                               space, creation, H5P_DEFAULT));
        if (count) H5Awrite(copy, type, values);
    }
    if (count) rf_type_reclaim(type, space, values);
    free(values);
}

/* In a part of a file, attachments of scales are made anew, since both sides record them. */
static bool is_inherited(const rf_origins *o, const char *name) {
    if (o->heritage->is_same_file || !strcmp(name, RF_TIME_TYPE_ATTRIBUTE)) return true;
    return strncmp(name, "riffle_", strlen("riffle_")) != 0 &&
           (rf_origins_keeps_all(o) || !attaches_scales(name));
}

static herr_t consider_attribute(hid_t from, const char *name, const H5A_info_t *info,
                                 void *origins) {
    (void)from;
    (void)info;
    int mark = rf_hdf5_mark();
    if (is_inherited(origins, name)) copy_attribute(origins, name);
    rf_hdf5_release(mark);
    return rf_hdf5_failure() ? H5_ITER_STOP : H5_ITER_CONT;
}

static void remap_values(void *context, hid_t type, char *values, size_t count) {
    remap(context, type, values, count, H5Tget_size(type));
}

/* References in a copied dataset have waited for their targets. */
static void finish_dataset(rf_origins *o) {
    char external[PATH_MAX] = "";
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(o->from));
    if (H5Pget_external_count(creation) > 0) {
        H5Pget_external(creation, 0, sizeof external - 1, external, NULL, NULL);
        if (!o->heritage->is_same_file)
            rf_origins_notice(o, "keeps its rows in %s, as its origin does", external);
    } else if (H5Pget_layout(creation) != H5D_VIRTUAL &&
               H5Tdetect_class(rf_hdf5_scoped(H5Dget_type(o->from)), H5T_REFERENCE) > 0) {
        remapping r = {.origins = o, .nulls = true};
        rf_edit_copy_contents(o->from, o->to, &(rf_value_editor){remap_values, &r}, o->err);
        if (r.lost) rf_origins_notice(o, "has null references for what is not in the output");
    }
}

static void inherit(rf_origins *o) {
    if (o->heir->verbatim && H5Iget_type(o->from) == H5I_DATASET) finish_dataset(o);
    if (rf_hdf5_failure()) return;
    H5_index_t order = rf_tracking_of(o->from).attributes ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
    if (H5Aiterate2(o->from, order, H5_ITER_INC, NULL, consider_attribute, o) >= 0) return;
    rf_origins_notice(o, "loses attributes that cannot be read: %s", rf_hdf5_failure());
    rf_hdf5_forget_failure();
}

static bool is_empty_line(hid_t object, bool unlimited) {
    if (H5Iget_type(object) != H5I_DATASET) return false;
    hid_t space = rf_hdf5_scoped(H5Dget_space(object));
    hsize_t length[H5S_MAX_RANK], most[H5S_MAX_RANK];
    return H5Sget_simple_extent_dims(space, length, most) == 1 && !length[0] &&
           (most[0] == H5S_UNLIMITED) == unlimited;
}

/* netCDF's unlimited dimension with no variable is an empty dataset that may grow, and it is as
 * long as its users only while it may. */
static void keep_unlimited(rf_origins *o) {
    if (!is_empty_line(o->from, true) || H5Aexists(o->from, "REFERENCE_LIST") <= 0) return;
    int mark = rf_hdf5_mark();
    bool is_fixed =
        is_empty_line(rf_hdf5_scoped(H5Oopen(o->output->id, o->heir->name, H5P_DEFAULT)), false);
    rf_hdf5_release(mark);
    if (!is_fixed) return;
    H5Ldelete(o->output->id, o->heir->name, H5P_DEFAULT);
    rf_edit_copy_dataset(o->output, o->heir->name, o->from, o->err);
}

static void survey(rf_origins *o) {
    static const char *const of_axes[] = {"DIMENSION_LIST", "_Netcdf4Dimid", "_Netcdf4Coordinates"};
    keep_unlimited(o);
    if (rf_hdf5_failure()) return;
    bool has_some = rf_has_attributes(o->from);
    o->heir->is_bare = !has_some && !o->heir->verbatim;
    o->heir->has_no_axes = true;
    for (size_t i = 0; has_some && i < sizeof of_axes / sizeof *of_axes; i++)
        o->heir->has_no_axes &= H5Aexists(o->from, of_axes[i]) == 0;
    rf_hdf5_forget_failure(); /* which comes again when they are copied */
}

rf_status rf_output_inherit_attributes(rf_output *output, const rf_heritage *heritage,
                                       rf_error *err) {
    rf_origins origins = {.output = output, .heritage = heritage};
    rf_origins_each(&origins, RF_SURVEY_HEIRS, survey, err);
    return rf_origins_each(&origins, RF_EDIT_HEIRS, inherit, err);
}
