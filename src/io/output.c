/* Lays out an output's HDF5 structure. staging.c has the part that concerns paths. */
#include "io/output.h"

#include "io/attribute.h"
#include "io/staging.h"
#include "io/types.h"

#include <stdio.h>
#include <stdlib.h>

enum { PAGE_BYTES = 4096, ALIGNED_FROM_BYTES = 64 << 10 };

struct rf_output {
    rf_staged_file file;
    hid_t id; /* open only between settlings */
};

static hid_t file_access(void) {
    hid_t access = rf_hdf5_scoped(H5Pcreate(H5P_FILE_ACCESS));
    /* The oldest format in which an attribute may exceed 64 KiB. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_alignment(access, ALIGNED_FROM_BYTES, PAGE_BYTES);
    return access;
}

/* Without timestamps, equal runs give equal files. */
static hid_t timeless(hid_t property_class) {
    hid_t creation = rf_hdf5_scoped(H5Pcreate(property_class));
    H5Pset_obj_track_times(creation, false);
    return creation;
}

static hid_t utf8_link(void) {
    hid_t creation = rf_hdf5_scoped(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_char_encoding(creation, H5T_CSET_UTF8);
    return creation;
}

static void begin_edit(rf_output *output) {
    rf_hdf5_enter();
    if (output->id < 0) output->id = H5Fopen(output->file.temporary, H5F_ACC_RDWR, file_access());
}

/* `what` is the part of the file that was edited, or NULL. */
static rf_status end_edit(const rf_output *output, const char *what, rf_error *err) {
    rf_hdf5_release(0);
    if (rf_hdf5_failure())
        rf_fail(err, RF_ERR_IO, "cannot write %s%s%s: %s", what ? what : "", what ? " in " : "",
                output->file.label, rf_hdf5_failure());
    rf_hdf5_leave();
    return err->status;
}

/* Makes whatever is missing of the first `length` bytes of `name`, as groups. libhdf5 could, but
 * would give them timestamps. */
static void make_groups(rf_output *output, const char *name, size_t length, rf_error *err) {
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
            rf_hdf5_scoped(
                H5Gcreate2(output->id, path, utf8_link(), timeless(H5P_GROUP_CREATE), H5P_DEFAULT));
        rf_hdf5_release(mark);
        if (end < length) path[end] = '/';
    }
    free(path);
}

rf_status rf_output_create(const char *path, bool overwrite, rf_output **out, rf_error *err) {
    rf_output *output = *out = malloc(sizeof *output);
    if (!output) return rf_fail_memory(err);
    output->id = H5I_INVALID_HID;
    if (rf_staged_create(&output->file, path, overwrite, err) == RF_OK) {
        rf_hdf5_enter();
        output->id = H5Fcreate(output->file.temporary, H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE),
                               file_access());
        if (end_edit(output, NULL, err) == RF_OK) return RF_OK;
    }
    rf_output_close(output);
    *out = NULL;
    return err->status;
}

const char *rf_output_temporary_path(const rf_output *output) { return output->file.temporary; }

rf_status rf_output_add_dataset(rf_output *output, const char *name, const rf_array *shape,
                                int64_t *offset, rf_error *err) {
    int64_t bytes;
    if (!rf_shape_bytes(shape, &bytes))
        return rf_fail(err, RF_ERR_IO, "cannot write %s in %s: it is larger than 2^63 bytes", name,
                       output->file.label);
    if (rf_staged_check_room(&output->file, name, bytes, err) != RF_OK) return err->status;

    begin_edit(output);
    make_groups(output, name, (size_t)(strrchr(name, '/') - name), err);
    hid_t creation = timeless(H5P_DATASET_CREATE);
    if (bytes > 0) H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    hid_t dataset =
        rf_hdf5_scoped(H5Dcreate2(output->id, name, rf_type_of_dtype(shape->dtype),
                                  rf_space_of_shape(shape), utf8_link(), creation, H5P_DEFAULT));
    *offset = bytes > 0 ? (int64_t)H5Dget_offset(dataset) : 0;
    if (end_edit(output, name, err) != RF_OK || bytes == 0) return err->status;
    return rf_staged_reserve(&output->file, name, *offset, bytes, err);
}

rf_status rf_output_set_attribute(rf_output *output, const char *object, const char *name,
                                  const rf_value *value, rf_error *err) {
    begin_edit(output);
    make_groups(output, object, strlen(object), err);
    rf_attribute_write(rf_hdf5_scoped(H5Oopen(output->id, object, H5P_DEFAULT)), name, value, err);
    char what[512];
    snprintf(what, sizeof what, "attribute '%.200s' of %.200s", name, object);
    return end_edit(output, what, err);
}

rf_status rf_output_settle(rf_output *output, rf_error *err) {
    if (output->id < 0) return err->status;
    rf_hdf5_enter();
    H5Fclose(output->id);
    output->id = H5I_INVALID_HID; /* a second close after a failed one crashes */
    return end_edit(output, NULL, err);
}

rf_status rf_output_finish(rf_output *output, bool sync, rf_error *err) {
    if (rf_output_settle(output, err) != RF_OK) return err->status;
    return rf_staged_finish(&output->file, sync, err);
}

rf_status rf_output_commit(rf_output *output, bool sync, rf_error *err) {
    return rf_staged_commit(&output->file, sync, err);
}

void rf_output_close(rf_output *output) {
    if (!output) return;
    rf_output_settle(output, &(rf_error){0});
    rf_staged_discard(&output->file);
    free(output);
}
