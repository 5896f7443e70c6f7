/* Copies attributes of any type from origins, and points their references into the output. */
#include "io/output_origins.h"

#include <stdlib.h>

/* A copied dataset of references is held whole while they are changed. */
enum { MOST_REFERRING_BYTES = 64 << 20, MOST_ATTRIBUTE_BYTES = 1 << 30 };

typedef struct {
    rf_origins *origins;
    bool in_dataset; /* where a reference that is lost becomes null, and the rest go on */
    int64_t lost;
    const char *lost_target;
} remapping;

static void remap_reference(remapping *r, char *value) {
    hobj_ref_t reference;
    memcpy(&reference, value, sizeof reference);
    if (!reference || (r->lost && !r->in_dataset)) return;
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
    } else if (class == H5T_REFERENCE) { /* to regions, whose rows may be gone */
        r->lost += (int64_t)count;
        for (size_t i = 0; r->in_dataset && i < count; i++)
            memset(values + i * stride, 0, H5Tget_size(type));
    }
    rf_hdf5_release(mark);
}

/* NULL if that is too large, or else with a breakdown. */
static char *room_for(size_t count, size_t size, size_t most) {
    if (count > most / size) return NULL;
    char *values = calloc(count, size);
    if (!values) rf_hdf5_lack_memory();
    return values;
}

static void copy_attribute(rf_origins *o, const char *name) {
    hid_t attribute = rf_hdf5_scoped(H5Aopen(o->from, name, H5P_DEFAULT));
    hid_t type = rf_hdf5_scoped(H5Tcopy(rf_hdf5_scoped(H5Aget_type(attribute))));
    hid_t space = rf_hdf5_scoped(H5Aget_space(attribute));
    size_t count = (size_t)RF_MAX(H5Sget_simple_extent_npoints(space), 0);
    size_t size = RF_MAX(H5Tget_size(type), 1);
    char *values = room_for(count + 1, size, MOST_ATTRIBUTE_BYTES);
    if (values && count) H5Aread(attribute, type, values);
    if (!values || rf_hdf5_failure()) {
        rf_origins_notice(o, "loses its attribute '%s', which cannot be read: %s", name,
                          values ? rf_hdf5_failure() : "it is too large");
        rf_hdf5_forget_failure();
        free(values);
        return;
    }
    remapping r = {.origins = o};
    remap(&r, type, values, count, H5Tget_size(type));
    if (r.lost) {
        rf_origins_notice(o,
                          "loses its attribute '%s': it refers to %s, which is not in the output",
                          name, r.lost_target ? r.lost_target : "a part of the input");
    } else {
        hid_t creation = rf_hdf5_scoped(H5Aget_create_plist(attribute));
        if (H5Aexists(o->to, name) > 0) H5Adelete(o->to, name);
        hid_t copy = rf_hdf5_scoped(H5Acreate2(o->to, name, type, space, creation, H5P_DEFAULT));
        if (count) H5Awrite(copy, type, values);
    }
    if (count) rf_origins_reclaim(type, space, values);
    free(values);
}

/* Attachments of scales are made anew, since both sides record them. */
static bool is_inherited(const char *name) {
    return strncmp(name, "riffle_", strlen("riffle_")) != 0 &&
           strcmp(name, "DIMENSION_LIST") != 0 && strcmp(name, "REFERENCE_LIST") != 0;
}

static herr_t consider_attribute(hid_t from, const char *name, const H5A_info_t *info,
                                 void *origins) {
    (void)from;
    (void)info;
    int mark = rf_hdf5_mark();
    if (is_inherited(name)) copy_attribute(origins, name);
    rf_hdf5_release(mark);
    return rf_hdf5_failure() ? H5_ITER_STOP : H5_ITER_CONT;
}

/* H5Ocopy leaves the references in a dataset null. */
static void remap_dataset(rf_origins *o) {
    hid_t type = rf_hdf5_scoped(H5Dget_type(o->from));
    hid_t space = rf_hdf5_scoped(H5Dget_space(o->from));
    hssize_t count = H5Sget_simple_extent_npoints(space);
    size_t size = H5Tget_size(type);
    if (count <= 0 || H5Tdetect_class(type, H5T_REFERENCE) <= 0) return;
    char *values = room_for((size_t)count, size, MOST_REFERRING_BYTES);
    if (!values) {
        rf_origins_notice(o, "has null references, as it is too large for them to be redirected");
    } else if (H5Dread(o->from, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0) {
        remapping r = {.origins = o, .in_dataset = true};
        remap(&r, type, values, (size_t)count, size);
        H5Dwrite(o->to, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
        rf_origins_reclaim(type, space, values);
        if (r.lost) rf_origins_notice(o, "has null references for what is not in the output");
    }
    free(values);
}

static void inherit(rf_origins *o) {
    if (o->heir->verbatim && H5Iget_type(o->from) == H5I_DATASET) remap_dataset(o);
    if (rf_hdf5_failure()) return;
    if (H5Aiterate2(o->from, H5_INDEX_NAME, H5_ITER_INC, NULL, consider_attribute, o) >= 0) return;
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
    if (!is_empty_line(o->from, true) || !is_empty_line(o->to, false) ||
        H5Aexists(o->from, "REFERENCE_LIST") <= 0)
        return;
    H5Ldelete(o->output->id, o->heir->name, H5P_DEFAULT);
    rf_origins_copy(o->file, o->heir->origin, o->output, o->heir->name);
}

rf_status rf_output_inherit_attributes(rf_output *output, const rf_heritage *heritage,
                                       rf_error *err) {
    rf_origins origins = {.output = output, .heritage = heritage};
    rf_origins_each(&origins, keep_unlimited, err);
    return rf_origins_each(&origins, inherit, err);
}
