#include "io/hdf5/open_files.h"

#include "base/prelude.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Once a close has failed, libhdf5's list of files cannot be walked. Guarded by the visit. */
static bool list_is_damaged;

hid_t rf_hdf5_unlocked_access(void) {
    hid_t access = rf_hdf5_scoped(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    H5Pset_file_locking(access, false, true);
#endif
    return access;
}

void rf_hdf5_limit_cache(hid_t file) {
    enum { MOST_CACHED_BYTES = 2 << 20 };
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    if (file < 0 || H5Fget_mdc_config(file, &config) < 0) return;
    config.incr_mode = H5C_incr__off; /* it still grows for an entry that would not fit */
    config.decr_mode = H5C_decr__off;
    config.set_initial_size = true;
    config.initial_size = RF_MAX(config.min_size, RF_MIN(config.max_size, MOST_CACHED_BYTES));
    H5Fset_mdc_config(file, &config);
}

bool rf_hdf5_is_writable(hid_t file) {
    unsigned intent = 0;
    H5Fget_intent(file, &intent);
    return intent & H5F_ACC_RDWR;
}

/* H5Fflush alone would miss the caches of datasets that were opened through another identifier. */
void rf_hdf5_flush_if_writable(hid_t dataset) {
    hid_t file = rf_hdf5_scoped(H5Iget_file_id(dataset));
    if (rf_hdf5_is_writable(file) && H5Dflush(dataset) >= 0) H5Fflush(file, H5F_SCOPE_LOCAL);
}

int rf_hdf5_file_descriptor(hid_t file) {
    hid_t access = H5Fget_access_plist(file);
    void *handle = NULL;
    if (H5Pget_driver(access) == H5FD_SEC2) H5Fget_vfd_handle(file, access, &handle);
    H5Pclose(access);
    return handle ? *(int *)handle : -1;
}

typedef bool file_test(hid_t file, const void *context);

/* Sets *found to the first file that passes the test, scoped, or to a negative number. A file may
 * be open only through an object in it. False if the files cannot be listed. */
static bool find_file(file_test *test, const void *context, hid_t *found) {
    const unsigned kinds = H5F_OBJ_FILE | H5F_OBJ_DATASET | H5F_OBJ_GROUP;
    *found = H5I_INVALID_HID;
    ssize_t count = list_is_damaged ? -1 : H5Fget_obj_count(H5F_OBJ_ALL, kinds);
    if (count <= 0) return count == 0;
    hid_t *ids = malloc((size_t)count * sizeof *ids);
    if (!ids) return false;
    count = H5Fget_obj_ids(H5F_OBJ_ALL, kinds, (size_t)count, ids);
    for (ssize_t i = 0; i < count && *found < 0; i++) {
        hid_t file = H5Iget_file_id(ids[i]);
        if (file >= 0 && test(file, context))
            *found = rf_hdf5_scoped(file);
        else if (file >= 0)
            H5Fclose(file);
    }
    free(ids);
    return count >= 0;
}

static bool is_same_file(hid_t file, const void *context) {
    const struct stat *wanted = context;
    struct stat status;
    int descriptor = rf_hdf5_file_descriptor(file);
    return descriptor >= 0 && fstat(descriptor, &status) == 0 && status.st_dev == wanted->st_dev &&
           status.st_ino == wanted->st_ino;
}

/* H5Freopen shares a file however it was opened, but keeps the name that it was opened by. That may
 * be relative to another folder. */
static hid_t open_again(hid_t file, const char *path) {
    char name[PATH_MAX] = "";
    struct stat status;
    H5Fget_name(file, name, sizeof name);
    if (stat(name, &status) == 0 && is_same_file(file, &status)) return H5Freopen(file);
    return H5Fopen(path, H5F_ACC_RDONLY, rf_hdf5_scoped(H5Fget_access_plist(file)));
}

hid_t rf_hdf5_reopen(const char *path) {
    struct stat status;
    hid_t file = H5I_INVALID_HID;
    int mark = rf_hdf5_mark();
    if (stat(path, &status) == 0) find_file(is_same_file, &status, &file);
    if (file >= 0) file = open_again(file, path);
    rf_hdf5_release(mark);
    return file;
}

static bool may_be_collective(hid_t file, const void *unused) {
    (void)unused;
    return rf_hdf5_is_writable(file) && rf_hdf5_file_descriptor(file) < 0;
}

bool rf_hdf5_may_flush_all(void) {
    hid_t file;
    int mark = rf_hdf5_mark();
    bool is_listed = find_file(may_be_collective, NULL, &file);
    rf_hdf5_release(mark);
    return is_listed && file < 0;
}

/* Puts a file in memory in the place of the one on the disk. */
static void divert_writes(hid_t file) {
    int descriptor = rf_hdf5_file_descriptor(file);
    int scrap = descriptor < 0 ? -1 : memfd_create("riffle", MFD_CLOEXEC);
    if (scrap < 0) return;
    dup3(scrap, descriptor, O_CLOEXEC);
    close(scrap);
}

void rf_hdf5_close_written(hid_t file) {
    if (H5Fflush(file, H5F_SCOPE_LOCAL) < 0) divert_writes(file);
    if (H5Fclose(file) < 0 && file >= 0) list_is_damaged = true;
}

bool rf_hdf5_close_has_failed(void) { return list_is_damaged; }
