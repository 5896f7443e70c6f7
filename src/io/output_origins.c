#include "io/output_origins.h"

#include <stdio.h>
#include <stdlib.h>

static void forget_targets(rf_origins *o) {
    for (int i = 0; i < RF_REMEMBERED_TARGETS; i++) {
        free(o->targets[i].path);
        o->targets[i].path = NULL;
    }
}

static void close_input(rf_origins *o) {
    if (o->path && o->file >= 0) H5Fclose(o->file);
    o->path = NULL;
    forget_targets(o);
}

static bool is_elsewhere(hid_t object, hid_t file) {
    char a[PATH_MAX] = "", b[PATH_MAX] = "";
    H5Fget_name(object, a, sizeof a);
    H5Fget_name(file, b, sizeof b);
    return strcmp(a, b) != 0;
}

static void visit(rf_origins *o, void (*step)(rf_origins *), rf_error *err) {
    const rf_heir *heir = o->heir;
    if (!o->path || strcmp(o->path, heir->file) != 0) {
        close_input(o);
        o->path = heir->file;
        o->file = H5Fopen(o->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    }
    o->from = rf_hdf5_scoped(H5Oopen(o->file, heir->origin, H5P_DEFAULT));
    if (rf_hdf5_failure()) {
        rf_fail(err, RF_ERR_IO, "cannot read the attributes of %s in %s: %s", heir->origin,
                heir->file, rf_hdf5_failure());
        return;
    }
    /* Behind an external link, the same references mean other objects. */
    bool linked = is_elsewhere(o->from, o->file);
    if (linked) forget_targets(o);
    o->to = rf_hdf5_scoped(H5Oopen(o->output->id, heir->name, H5P_DEFAULT));
    step(o);
    if (linked) forget_targets(o);
}

rf_status rf_origins_each(rf_origins *o, void (*step)(rf_origins *), rf_error *err) {
    for (int i = 0; i < o->heritage->count && err->status == RF_OK; i++) {
        o->heir = &o->heritage->heirs[i];
        if (!o->heir->file) continue;
        rf_edit_begin(o->output);
        if (!rf_hdf5_failure()) visit(o, step, err);
        rf_edit_end(o->output, o->heir->name, err);
    }
    rf_hdf5_enter();
    close_input(o);
    rf_hdf5_leave();
    return err->status;
}

const char *rf_origins_target(rf_origins *o, hobj_ref_t reference) {
    for (int i = 0; i < RF_REMEMBERED_TARGETS; i++)
        if (o->targets[i].path && o->targets[i].reference == reference) return o->targets[i].path;
    if (rf_hdf5_failure()) return NULL;
    char path[PATH_MAX];
    ssize_t length = H5Rget_name(o->from, H5R_OBJECT, &reference, path, sizeof path);
    rf_hdf5_forget_failure(); /* a reference may dangle */
    if (length <= 0 || length >= PATH_MAX) return NULL;
    int slot = o->next_target++ % RF_REMEMBERED_TARGETS;
    free(o->targets[slot].path);
    o->targets[slot].reference = reference;
    o->targets[slot].path = strdup(path);
    if (!o->targets[slot].path) rf_hdf5_lack_memory();
    return o->targets[slot].path;
}

/* 0 if it cannot stand for the path. Of several copies, the nearest to the heir in hand is best. */
static int claim_of(const rf_origins *o, const rf_heir *heir, const char *path) {
    if (heir->file && strcmp(heir->origin, path) != 0) return 0;
    if (heir->file && strcmp(heir->file, o->heir->file) == 0)
        return 2 + rf_shared_start(heir->name, o->heir->name);
    return strcmp(heir->name, path) == 0;
}

const rf_heir *rf_origins_heir_of(const rf_origins *o, const char *path,
                                  bool (*suits)(const rf_heir *, void *), void *context) {
    const rf_heir *best = NULL;
    for (int i = 0, strongest = 0; path && i < o->heritage->count; i++) {
        const rf_heir *heir = &o->heritage->heirs[i];
        int claim = claim_of(o, heir, path);
        if (claim <= strongest || (suits && !suits(heir, context))) continue;
        best = heir;
        strongest = claim;
    }
    return best;
}

void rf_origins_notice(const rf_origins *o, const char *fmt, ...) {
    if (!o->heritage->notice || rf_hdf5_breakdown()) return;
    char text[1024];
    int start =
        snprintf(text, sizeof text, "%.200s in %.200s ", o->heir->name, o->output->file.label);
    va_list args;
    va_start(args, fmt);
    vsnprintf(text + start, sizeof text - (size_t)start, fmt, args);
    va_end(args);
    o->heritage->notice(o->heritage->context, text);
}

void rf_origins_reclaim(hid_t type, hid_t space, void *values) {
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(type, space, H5P_DEFAULT, values);
#else
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
#endif
}

void rf_origins_copy(hid_t file, const char *origin, rf_output *output, const char *name) {
    hid_t copying = rf_hdf5_scoped(H5Pcreate(H5P_OBJECT_COPY));
    H5Pset_copy_object(copying, H5O_COPY_WITHOUT_ATTR_FLAG);
    H5Ocopy(file, origin, output->id, name, copying, rf_edit_utf8_link());
}
