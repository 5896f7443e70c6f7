#include "io/hdf5/write/old_shards.h"

#include "base/map.h"
#include "base/storage.h"
#include "io/hdf5/libhdf5.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Of a string attribute; 0 if there is none. */
static uint64_t hash_text(hid_t file, const char *name) {
    hid_t attribute = rf_hdf5_scoped(H5Aopen(file, name, H5P_DEFAULT));
    hid_t type = rf_hdf5_scoped(H5Aget_type(attribute));
    char *text = NULL;
    if (H5Tis_variable_str(type) > 0 &&
        H5Sget_simple_extent_npoints(rf_hdf5_scoped(H5Aget_space(attribute))) == 1)
        H5Aread(attribute, type, &text);
    uint64_t hash = text ? rf_hash(text, strlen(text)) | 1 : 0;
    H5free_memory(text);
    return hash;
}

/* Stops at the first virtual dataset whose source is named as a shard is. */
static herr_t count_by_source(hid_t group, const char *name, const H5L_info_t *link, void *shards) {
    if (link->type != H5L_TYPE_HARD) return 0;
    int mark = rf_hdf5_mark();
    hid_t dataset = rf_hdf5_scoped(H5Dopen2(group, name, H5P_DEFAULT));
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    char source[PATH_MAX] = "";
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        H5Pget_virtual_filename(creation, 0, source, sizeof source - 1);
    rf_hdf5_release(mark);
    for (const char *of = source; (of = strstr(of, "-of-")); of++)
        *(long *)shards = strtol(of + strlen("-of-"), NULL, 10);
    return *(long *)shards != 0;
}

/* A view with no rows has no sources, and one from release 0.1 has no attribute. */
static int count_shards(hid_t file) {
    long shards = 0;
    hid_t attribute = rf_hdf5_scoped(H5Aopen(file, RF_SHARDS_ATTRIBUTE, H5P_DEFAULT));
    if (H5Sget_simple_extent_npoints(rf_hdf5_scoped(H5Aget_space(attribute))) == 1)
        H5Aread(attribute, H5T_NATIVE_LONG, &shards);
    else
        H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, count_by_source, &shards);
    return shards > 1 && shards <= RF_MOST_SHARDS ? (int)shards : 0;
}

static rf_old_view examine(const char *path, bool counts_shards) {
    rf_hdf5_enter();
    hid_t file = rf_hdf5_scoped(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    rf_old_view found = {.job = hash_text(file, "riffle_job")};
    if (found.job && counts_shards) found.shards = count_shards(file);
    rf_hdf5_leave();
    return found;
}

rf_old_view rf_old_view_at(const char *path) { return examine(path, true); }

bool rf_is_old_shard(rf_old_view view, const char *path) {
    return examine(path, false).job == view.job;
}
