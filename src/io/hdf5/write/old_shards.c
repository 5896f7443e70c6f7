#include "io/hdf5/write/old_shards.h"

#include "base/map.h"
#include "base/storage.h"
#include "io/hdf5/input_file.h"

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

/* Most of a view's datasets are virtual, so a file with none among so many objects is no view. */
enum { MOST_OBJECTS_TRIED = 1000 };

typedef struct {
    long shards;
    int objects;
} shard_search;

/* Stops at the first virtual dataset whose source is named as a shard is. */
static herr_t count_by_source(hid_t group, const char *name, const H5L_info_t *link,
                              void *context) {
    shard_search *search = context;
    if (link->type != H5L_TYPE_HARD) return 0;
    int mark = rf_hdf5_mark();
    hid_t dataset = rf_hdf5_scoped(H5Dopen2(group, name, H5P_DEFAULT));
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    char source[PATH_MAX] = "";
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        H5Pget_virtual_filename(creation, 0, source, sizeof source - 1);
    rf_hdf5_release(mark);
    for (const char *of = source; (of = strstr(of, "-of-")); of++)
        search->shards = strtol(of + strlen("-of-"), NULL, 10);
    return search->shards || ++search->objects == MOST_OBJECTS_TRIED;
}

/* False if the file has no such attribute. */
static bool read_number(hid_t file, const char *name, long *number) {
    hid_t attribute = rf_hdf5_scoped(H5Aopen(file, name, H5P_DEFAULT));
    return H5Sget_simple_extent_npoints(rf_hdf5_scoped(H5Aget_space(attribute))) == 1 &&
           H5Aread(attribute, H5T_NATIVE_LONG, number) >= 0;
}

/* A view with no rows has no sources, and one from release 0.1 has no attribute. */
static int count_shards(hid_t file) {
    shard_search search = {0};
    if (!read_number(file, RF_SHARDS_ATTRIBUTE, &search.shards))
        H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, count_by_source, &search);
    return search.shards > 1 && search.shards <= RF_MOST_SHARDS ? (int)search.shards : 0;
}

rf_old_view rf_old_view_at(const char *path) {
    rf_hdf5_enter();
    hid_t file = rf_hdf5_scoped(rf_input_file_open(path));
    rf_old_view found = {.shards = hash_text(file, "riffle_job") ? count_shards(file) : 0};
    long additions = 0;
    if (found.shards && read_number(file, RF_ADDITIONS_ATTRIBUTE, &additions))
        found.additions =
            (int)RF_MIN(RF_MAX(additions, 0),
                        H5Aget_num_attrs(rf_hdf5_scoped(H5Gopen2(file, "/", H5P_DEFAULT))));
    rf_hdf5_leave();
    return found;
}

static uint64_t hash_job(const char *path, int addition) {
    rf_hdf5_enter();
    hid_t file = rf_hdf5_scoped(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    uint64_t job = hash_text(file, rf_record_name("riffle_job", addition).text);
    rf_hdf5_leave();
    return job;
}

bool rf_is_old_shard(const char *view, int addition, const char *path) {
    uint64_t job = hash_job(path, 0);
    return job && job == hash_job(view, addition);
}
