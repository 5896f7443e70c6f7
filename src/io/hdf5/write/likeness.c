/* Makes an output's root, groups and named types with the properties that they had in an input. */
#include "io/fs/file.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/lookup.h"
#include "io/hdf5/open_files.h"
#include "io/hdf5/write/origins.h"

#include <stdio.h>
#include <stdlib.h>

enum { USER_BLOCK_PIECE_BYTES = 64 << 10 };

void rf_edit_close_origin(rf_output *output) {
    if (output->origin_path && output->origin_file >= 0) H5Fclose(output->origin_file);
    output->origin_path = NULL;
}

hid_t rf_edit_origin_file(rf_output *output, const char *path) {
    if (output->origin_path && !strcmp(output->origin_path, path)) return output->origin_file;
    rf_edit_close_origin(output);
    output->origin_file = rf_input_file_open(path);
    if (output->origin_file < 0) return output->origin_file;
    output->origin_path = path;
    if (!rf_hdf5_is_writable(output->origin_file)) rf_hdf5_limit_cache(output->origin_file);
    return output->origin_file;
}

hid_t rf_edit_open_origin(rf_output *output, rf_origin origin) {
    hid_t file = rf_edit_origin_file(output, origin.file);
    return rf_input_object_open(file, origin.name);
}

static hid_t creation_of(hid_t object) {
    H5I_type_t kind = H5Iget_type(object);
    return rf_hdf5_scoped(kind == H5I_GROUP     ? H5Gget_create_plist(object)
                          : kind == H5I_DATASET ? H5Dget_create_plist(object)
                                                : H5Tget_create_plist(object));
}

rf_tracking rf_tracking_of(hid_t object) {
    rf_tracking tracking = {0};
    int mark = rf_hdf5_mark();
    hid_t creation = creation_of(object);
    H5Pget_attr_creation_order(creation, &tracking.attributes);
    if (H5Iget_type(object) == H5I_GROUP) H5Pget_link_creation_order(creation, &tracking.links);
    rf_hdf5_release(mark);
    return tracking;
}

hid_t rf_edit_tracking(hid_t property_class, rf_tracking tracking) {
    hid_t creation = rf_edit_timeless(property_class);
    H5Pset_attr_creation_order(creation, tracking.attributes);
    if (tracking.links) H5Pset_link_creation_order(creation, tracking.links);
    return creation;
}

static rf_status copy_user_block(rf_output *output, const char *path, int64_t size, rf_error *err) {
    char piece[USER_BLOCK_PIECE_BYTES];
    rf_file *from = NULL, *to = NULL;
    RF_TRY(rf_file_open(path, path, false, &from, err));
    RF_TRY(rf_file_open(output->file.temporary, output->file.label, true, &to, err));
    for (int64_t at = 0; at < size; at += USER_BLOCK_PIECE_BYTES) {
        int64_t bytes = RF_MIN(size - at, USER_BLOCK_PIECE_BYTES);
        RF_TRY(rf_file_read(from, at, piece, bytes, err));
        RF_TRY(rf_file_write(to, at, piece, bytes, err));
    }
done:
    rf_file_close(from, false, err);
    return rf_file_close(to, false, err);
}

rf_status rf_output_take_root(rf_output *output, rf_origin group, bool with_user_block,
                              rf_error *err) {
    hsize_t user_block = 0;
    rf_edit_begin(output);
    output->tracking = rf_tracking_of(rf_edit_open_origin(output, group));
    if (with_user_block)
        H5Pget_userblock(rf_hdf5_scoped(H5Fget_create_plist(output->origin_file)), &user_block);
    if (!rf_hdf5_failure() &&
        (user_block || output->tracking.links || output->tracking.attributes)) {
        /* These are fixed as a file is made. libhdf5 then refuses an alignment beyond the user
         * block, though not when it opens the file again. */
        hid_t creation = rf_edit_tracking(H5P_FILE_CREATE, output->tracking);
        hid_t access = rf_edit_file_access();
        H5Pset_userblock(creation, user_block);
        H5Pset_alignment(access, 1, 1);
        rf_hdf5_close_written(output->id);
        output->id = H5Fcreate(output->file.temporary, H5F_ACC_TRUNC, creation, access);
    }
    RF_TRY(rf_edit_end(output, NULL, err));
    RF_TRY(rf_output_end_edits(output, err));
    if (user_block) copy_user_block(output, group.file, (int64_t)user_block, err);
done:
    return err->status;
}

bool rf_output_has(rf_output *output, const char *name) {
    rf_edit_begin(output);
    rf_hdf5_overlook_failures(true); /* as of a group above it that is missing */
    bool has = !name[1] || H5Lexists(output->id, name, H5P_DEFAULT) > 0;
    rf_hdf5_overlook_failures(false);
    rf_hdf5_leave();
    return has;
}

rf_status rf_output_add_group(rf_output *output, const char *name, rf_origin origin,
                              rf_error *err) {
    rf_edit_begin(output);
    rf_edit_make_groups(output, name, !origin.file, err);
    if (origin.file && name[1] && H5Lexists(output->id, name, H5P_DEFAULT) == 0) {
        rf_tracking tracking = rf_tracking_of(rf_edit_open_origin(output, origin));
        rf_hdf5_scoped(H5Gcreate2(output->id, name, rf_edit_utf8_link(),
                                  rf_edit_tracking(H5P_GROUP_CREATE, tracking), H5P_DEFAULT));
    }
    return rf_edit_end(output, name, err);
}

rf_status rf_output_add_type(rf_output *output, const char *name, rf_origin origin, rf_error *err) {
    rf_named_type *record = malloc(sizeof *record);
    if (!record) return rf_fail_memory(err);
    rf_edit_begin(output);
    rf_edit_make_groups(output, name, false, err);
    hid_t type = rf_edit_open_origin(output, origin);
    H5Tcommit2(output->id, name, rf_hdf5_scoped(H5Tcopy(type)), rf_edit_utf8_link(),
               rf_edit_tracking(H5P_DATATYPE_CREATE, rf_tracking_of(type)), H5P_DEFAULT);
    *record = (rf_named_type){name, rf_lookup_identity(type), output->types};
    output->types = record;
    return rf_edit_end(output, name, err);
}

hid_t rf_edit_type_like(rf_output *output, hid_t type, const char *user) {
    const char *best = NULL;
    if (output->types && H5Tcommitted(type) > 0) {
        uint64_t identity = rf_lookup_identity(type);
        for (const rf_named_type *named = output->types; named; named = named->next)
            if (named->origin == identity &&
                (!best || rf_shared_start(named->name, user) > rf_shared_start(best, user)))
                best = named->name;
    }
    return rf_hdf5_scoped(best ? H5Topen2(output->id, best, H5P_DEFAULT) : H5Tcopy(type));
}

rf_status rf_output_add_hard_link(rf_output *output, const char *name, const char *target,
                                  rf_error *err) {
    rf_edit_begin(output);
    H5Lcreate_hard(output->id, target, output->id, name, rf_edit_utf8_link(), H5P_DEFAULT);
    return rf_edit_end(output, name, err);
}

/* A link that is renamed counts as new. */
rf_status rf_output_make_latest(rf_output *output, const char *name, rf_error *err) {
    H5L_info_t link = {0};
    char *aside = NULL;
    rf_edit_begin(output);
    H5Lget_info(output->id, name, &link, H5P_DEFAULT);
    for (int attempt = 0; link.corder_valid && !rf_hdf5_failure(); attempt++) {
        if (asprintf(&aside, "%s~%d", name, attempt) < 0) {
            rf_fail_memory(err);
            break;
        }
        if (H5Lexists(output->id, aside, H5P_DEFAULT) == 0) {
            H5Lmove(output->id, name, output->id, aside, H5P_DEFAULT, H5P_DEFAULT);
            H5Lmove(output->id, aside, output->id, name, rf_edit_utf8_link(), H5P_DEFAULT);
            link.corder_valid = false;
        }
        free(aside);
    }
    return rf_edit_end(output, name, err);
}
