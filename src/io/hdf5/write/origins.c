#include "io/hdf5/write/origins.h"

#include "base/interrupt.h"
#include "io/hdf5/input_file.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct rf_listed_origin {
    hobj_ref_t reference;
    const char *path;
} listed_origin;

static void forget_targets(rf_origins *o) {
    for (int i = 0; i < RF_REMEMBERED_TARGETS; i++) {
        free(o->targets[i].path);
        o->targets[i].path = NULL;
    }
}

static void forget_input(rf_origins *o) {
    o->path = NULL;
    free(o->listed);
    o->listed = NULL;
    forget_targets(o);
}

static bool is_elsewhere(hid_t object, hid_t file) {
    char a[PATH_MAX] = "", b[PATH_MAX] = "";
    H5Fget_name(object, a, sizeof a);
    H5Fget_name(file, b, sizeof b);
    return strcmp(a, b) != 0;
}

bool rf_origins_is_in_place(const rf_heritage *heritage, const rf_heir *heir) {
    return heritage->whole_file && heir->file && !strcmp(heir->file, heritage->whole_file) &&
           !strcmp(heir->name, heir->origin);
}

bool rf_origins_keeps_all(const rf_origins *o) {
    return rf_origins_is_in_place(o->heritage, o->heir) && !o->is_linked;
}

static void visit(rf_origins *o, rf_heir_walk walk, void (*step)(rf_origins *), rf_error *err) {
    const rf_heir *heir = o->heir;
    if (o->path && strcmp(o->path, heir->file) != 0) forget_input(o);
    o->path = heir->file;
    o->file = rf_edit_origin_file(o->output, o->path);
    o->err = err;
    o->from = rf_input_object_open(o->file, heir->origin);
    if (rf_hdf5_failure()) {
        rf_fail(err, RF_ERR_IO, "cannot read the attributes of %s in %s: %s", heir->origin,
                heir->file, rf_hdf5_failure());
        return;
    }
    /* Behind an external link, the same references mean other objects. */
    o->is_linked = is_elsewhere(o->from, o->file);
    if (o->is_linked) forget_targets(o);
    o->to = walk == RF_SURVEY_HEIRS
                ? H5I_INVALID_HID
                : rf_hdf5_scoped(H5Oopen(o->output->id, heir->name, H5P_DEFAULT));
    step(o);
    if (o->is_linked) forget_targets(o);
}

rf_status rf_origins_each(rf_origins *o, rf_heir_walk walk, void (*step)(rf_origins *),
                          rf_error *err) {
    for (int i = 0; i < o->heritage->count && rf_interrupt_check(err) == RF_OK; i++) {
        o->heir = &o->heritage->heirs[i];
        if (!o->heir->file || o->heir->is_bare ||
            (walk == RF_EDIT_HEIRS_WITH_AXES && o->heir->has_no_axes))
            continue;
        rf_edit_begin(o->output);
        if (!rf_hdf5_failure()) visit(o, walk, step, err);
        rf_edit_end(o->output, o->heir->name, err);
    }
    forget_input(o);
    free(o->by_path);
    o->by_path = NULL;
    return err->status;
}

static int by_reference(const void *a, const void *b) {
    const listed_origin *left = a, *right = b;
    return (left->reference > right->reference) - (left->reference < right->reference);
}

static void list_origins(rf_origins *o) {
    o->listed = calloc((size_t)o->heritage->count, sizeof *o->listed);
    o->listed_count = 0;
    if (!o->listed) rf_hdf5_lack_memory();
    for (int i = 0, mark = rf_hdf5_mark();
         o->listed && i < o->heritage->count && !rf_interrupt_signal(); i++) {
        const rf_heir *heir = &o->heritage->heirs[i];
        if (!heir->file || strcmp(heir->file, o->path) != 0) continue;
        hid_t object = rf_input_object_open(o->file, heir->origin);
        listed_origin *next = &o->listed[o->listed_count];
        next->path = heir->origin;
        o->listed_count += !is_elsewhere(object, o->file) &&
                           H5Rcreate(&next->reference, object, ".", H5R_OBJECT, -1) >= 0;
        rf_hdf5_release(mark);
    }
    if (o->listed) qsort(o->listed, (size_t)o->listed_count, sizeof *o->listed, by_reference);
}

const char *rf_origins_target(rf_origins *o, hobj_ref_t reference) {
    if (!o->listed && !o->is_linked) list_origins(o);
    if (o->listed && !o->is_linked) {
        const listed_origin *found = bsearch(&(listed_origin){.reference = reference}, o->listed,
                                             (size_t)o->listed_count, sizeof *found, by_reference);
        if (found) return found->path;
    }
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
static int likeness_of(const rf_origins *o, const rf_heir *heir, const char *path) {
    if (rf_origins_keeps_all(o) && rf_origins_is_in_place(o->heritage, heir)) return INT_MAX;
    if (heir->file && strcmp(heir->file, o->heir->file) == 0)
        return 2 + rf_shared_start(heir->name, o->heir->name);
    return strcmp(heir->name, path) == 0;
}

static const char *path_of(const rf_heir *heir) { return heir->file ? heir->origin : heir->name; }

static int by_path(const void *a, const void *b) {
    const rf_heir *left = *(const rf_heir *const *)a, *right = *(const rf_heir *const *)b;
    int order = strcmp(path_of(left), path_of(right));
    return order ? order : (left > right) - (left < right);
}

static bool sort_heirs(rf_origins *o) {
    size_t count = (size_t)o->heritage->count;
    if (!(o->by_path = calloc(count, sizeof(rf_heir *)))) {
        rf_hdf5_lack_memory();
        return false;
    }
    for (size_t i = 0; i < count; i++) o->by_path[i] = &o->heritage->heirs[i];
    qsort(o->by_path, count, sizeof(rf_heir *), by_path);
    return true;
}

const rf_heir *rf_origins_heir_of(rf_origins *o, const char *path,
                                  bool (*suits)(const rf_heir *, void *), void *context) {
    if (!path || (!o->by_path && !sort_heirs(o))) return NULL;
    int first = 0;
    for (int end = o->heritage->count; first < end;) {
        int middle = (first + end) / 2;
        if (strcmp(path_of(o->by_path[middle]), path) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    const rf_heir *best = NULL;
    for (int i = first, closest = 0;
         i < o->heritage->count && !strcmp(path_of(o->by_path[i]), path); i++) {
        const rf_heir *heir = o->by_path[i];
        int likeness = likeness_of(o, heir, path);
        if (likeness <= closest || (suits && !suits(heir, context))) continue;
        best = heir;
        closest = likeness;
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
