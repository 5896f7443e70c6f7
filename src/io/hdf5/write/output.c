/* An output's life, and its groups and attributes. fs/atomic_file.c has the part that concerns
 * paths. */
#include "io/hdf5/attribute.h"
#include "io/hdf5/open_files.h"
#include "io/hdf5/write/earlier.h"

#include <stdio.h>
#include <stdlib.h>

enum { PAGE_BYTES = 4096, ALIGNED_FROM_BYTES = 64 << 10 };

hid_t rf_edit_file_access(void) {
    hid_t access = rf_hdf5_unlocked_access();
    /* The oldest format in which an attribute may exceed 64 KiB. Only views and copies of newer
     * objects go beyond it. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
    /* libhdf5_hl 1.10 leaks identifiers, which would leave the file open and unflushed. */
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    H5Pset_alignment(access, ALIGNED_FROM_BYTES, PAGE_BYTES);
    return access;
}

hid_t rf_edit_timeless(hid_t property_class) {
    hid_t creation = rf_hdf5_scoped(H5Pcreate(property_class));
    H5Pset_obj_track_times(creation, false);
    return creation;
}

hid_t rf_edit_utf8_link(void) {
    hid_t creation = rf_hdf5_scoped(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_char_encoding(creation, H5T_CSET_UTF8);
    return creation;
}

static void begin(rf_output *output, bool aligns) {
    rf_hdf5_enter();
    if (output->id >= 0) return;
    hid_t access = rf_edit_file_access();
    if (!aligns) H5Pset_alignment(access, 1, 1);
    output->id = H5Fopen(output->file.temporary, H5F_ACC_RDWR, access);
    rf_hdf5_limit_cache(output->id);
}

void rf_edit_begin(rf_output *output) { begin(output, true); }

void rf_edit_begin_packed(rf_output *output) { begin(output, false); }

rf_status rf_edit_end(const rf_output *output, const char *what, rf_error *err) {
    rf_hdf5_release(0);
    const char *cause = rf_hdf5_breakdown() ? rf_hdf5_breakdown() : rf_hdf5_failure();
    if (cause)
        rf_fail(err, RF_ERR_IO, "cannot write %s%s%s: %s", what ? what : "", what ? " in " : "",
                output->file.label, cause);
    rf_hdf5_leave();
    return err->status;
}

/* libhdf5 could, but would give them timestamps. */
void rf_edit_make_groups(rf_output *output, const char *name, bool itself, rf_error *err) {
    size_t length = itself ? strlen(name) : (size_t)(strrchr(name, '/') - name);
    if (output->last_group && !strncmp(output->last_group, name, length) &&
        (!output->last_group[length] || output->last_group[length] == '/'))
        return;
    char *path = strndup(name, length);
    if (!path) {
        rf_fail_memory(err);
        return;
    }
    int mark = rf_hdf5_mark();
    for (size_t end = 2; end <= length; end++) {
        if (end < length && name[end] != '/') continue;
        path[end] = '\0';
        if (H5Lexists(output->id, path, H5P_DEFAULT) == 0)
            rf_hdf5_scoped(H5Gcreate2(output->id, path, rf_edit_utf8_link(),
                                      rf_edit_tracking(H5P_GROUP_CREATE, output->tracking),
                                      H5P_DEFAULT));
        rf_hdf5_release(mark);
        if (end < length) path[end] = '/';
    }
    free(output->last_group);
    output->last_group = path;
}

rf_status rf_output_create(const char *path, const char *whole, bool overwrite, rf_output **out,
                           rf_error *err) {
    rf_output *output = *out = calloc(1, sizeof *output);
    if (!output) return rf_fail_memory(err);
    output->id = H5I_INVALID_HID;
    if (rf_atomic_file_create(&output->file, path, whole, overwrite, err) == RF_OK) {
        rf_hdf5_enter();
        output->id = H5Fcreate(output->file.temporary, H5F_ACC_TRUNC,
                               rf_edit_timeless(H5P_FILE_CREATE), rf_edit_file_access());
        if (rf_edit_end(output, NULL, err) == RF_OK) return RF_OK;
    }
    rf_output_close(output);
    *out = NULL;
    return err->status;
}

rf_status rf_output_set_attribute(rf_output *output, const char *object, const char *name,
                                  const rf_value *value, rf_error *err) {
    rf_edit_begin(output);
    rf_edit_make_groups(output, object, true, err);
    rf_attribute_write(rf_hdf5_scoped(H5Oopen(output->id, object, H5P_DEFAULT)), name, value, err);
    char what[512];
    snprintf(what, sizeof what, "attribute '%.200s' of %.200s", name, object);
    return rf_edit_end(output, what, err);
}

rf_status rf_output_end_edits(rf_output *output, rf_error *err) {
    if (output->id < 0) return err->status;
    rf_hdf5_enter();
    rf_edit_close_origin(output);
    if (output->written_form) H5Dclose(output->written);
    output->written_form = NULL;
    rf_hdf5_close_written(output->id);
    output->id = H5I_INVALID_HID; /* a second close after a failed one crashes */
    return rf_edit_end(output, NULL, err);
}

rf_status rf_output_finish(rf_output *output, bool sync, rf_error *err) {
    if (rf_output_end_edits(output, err) != RF_OK) return err->status;
    return rf_atomic_file_finish(&output->file, sync, err);
}

void rf_output_close(rf_output *output) {
    if (!output) return;
    rf_output_end_edits(output, &(rf_error){0});
    rf_atomic_file_discard(&output->file);
    rf_earlier_free(output->earlier);
    for (rf_named_type *type = output->types, *next; type; type = next) {
        next = type->next;
        free(type);
    }
    free(output->last_group);
    free(output);
}
