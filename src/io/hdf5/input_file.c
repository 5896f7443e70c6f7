#include "io/hdf5/input_file.h"

#include "io/fs/file.h"
#include "io/hdf5/open_files.h"
#include "io/hdf5/process.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

static rf_held_files held_by_visit, *holder = &held_by_visit; /* guarded by the visit */

/* File systems without locks fail in many ways, such as ENOSYS, ENOLCK, EOPNOTSUPP and 524 on
 * Lustre, so only the answers that mean something are listed. */
static bool is_unlocked(const rf_file *file) {
    if (!rf_hdf5_heeds_locks() || flock(rf_file_descriptor(file), LOCK_SH | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK || errno == EACCES)
        rf_hdf5_refuse_unfinished("a program has locked it for writing; wait until that closes it");
    else if (errno == EIO || errno == ESTALE)
        rf_hdf5_break_down(strerror(errno));
    else
        return true;
    return false;
}

/* A writer sets these in the superblock, and clears them as it closes the file. */
enum { WRITING = 1, SWMR_WRITING = 4 };

/* The superblock is at 0, or after a user block of 512 bytes times a power of two. */
static unsigned writer_flags(rf_file *file) {
    enum { VERSION_AT = 8, FLAGS_AT = 11, FIRST_VERSION = 3 };
    unsigned char head[FLAGS_AT + 1];
    for (int64_t at = 0; rf_file_read(file, at, head, sizeof head, &(rf_error){0}) == RF_OK;
         at = at ? 2 * at : 512)
        if (memcmp(head, RF_HDF5_SIGNATURE, VERSION_AT) == 0)
            return head[VERSION_AT] >= FIRST_VERSION ? head[FLAGS_AT] : 0;
    return 0;
}

/* libhdf5 shares an open file only with those who lock it alike, and it opens the targets of links
 * and the sources of views with its default. So inputs have that too. */
static hid_t open_anew(const char *path) {
    rf_file *file;
    rf_error err = {0};
    if (rf_file_open(path, path, false, &file, &err) != RF_OK) {
        rf_hdf5_fail(err.status == RF_ERR_MEMORY ? "out of memory" : strerror(errno));
        return H5I_INVALID_HID;
    }
    bool unlocked = is_unlocked(file);
    unsigned flags = unlocked ? writer_flags(file) : 0;
    rf_file_close(file, false, &err);
    if (!unlocked) return H5I_INVALID_HID;
    if (flags & SWMR_WRITING) return H5Fopen(path, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, H5P_DEFAULT);
    if (!(flags & WRITING)) return H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    rf_hdf5_refuse_unfinished(RF_HDF5_NOT_CLOSED);
    return H5I_INVALID_HID;
}

/* A refusal may be due to the calling program. A writer's lock or mark is the program's own only if
 * that has the file open for writing. */
static hid_t share_with_program(const char *path) {
    hid_t file = rf_hdf5_reopen(path);
    if (file < 0 || !rf_hdf5_met_unfinished() || rf_hdf5_is_writable(file)) return file;
    H5Fclose(file);
    return H5I_INVALID_HID;
}

hid_t rf_input_file_open(const char *path) {
    bool had_failed = rf_hdf5_failure();
    hid_t file = open_anew(path);
    if (file < 0 && (file = share_with_program(path)) >= 0 && !had_failed) rf_hdf5_forget_failure();
    return file;
}

bool rf_input_is_swmr(hid_t object) {
    unsigned intent = 0;
    hid_t file = H5Iget_file_id(object);
    H5Fget_intent(file, &intent);
    H5Fclose(file);
    return intent & H5F_ACC_SWMR_READ;
}

bool rf_input_file_hold(const char *path) {
    for (const rf_held_file *held = holder->first; held; held = held->next)
        if (strcmp(held->path, path) == 0) return true;
    hid_t id = rf_input_file_open(path);
    if (id < 0) return false;
    if (!rf_input_is_swmr(id) && !rf_hdf5_is_writable(id)) return H5Fclose(id) >= 0;
    size_t size = strlen(path) + 1;
    rf_held_file *held = malloc(sizeof *held + size);
    if (!held) {
        H5Fclose(id);
        rf_hdf5_break_down("out of memory");
        return false;
    }
    *held = (rf_held_file){.next = holder->first, .id = id, .is_writable = rf_hdf5_is_writable(id)};
    memcpy(held->path, path, size);
    holder->first = held;
    return true;
}

int rf_input_files_held(void) {
    int count = 0;
    for (const rf_held_file *held = holder->first; held; held = held->next) count++;
    return count;
}

void rf_input_files_hold_in(rf_held_files *owner) { holder = owner; }

void rf_input_files_release(rf_held_files *owner) {
    for (rf_held_file *held; (held = owner->first); free(held)) {
        owner->first = held->next;
        H5Fclose(held->id);
    }
}

void rf_input_files_end_visit(void) {
    rf_input_files_release(&held_by_visit);
    holder = &held_by_visit;
}

static hid_t open_through_links(hid_t file, const char *name, unsigned flags) {
    hid_t access = H5Pcreate(H5P_LINK_ACCESS);
    H5Pset_elink_acc_flags(access, flags);
    hid_t object = H5Oopen(file, name, access);
    H5Pclose(access);
    return rf_hdf5_scoped(object);
}

hid_t rf_input_object_open(hid_t file, const char *name) {
    bool had_failed = rf_hdf5_failure();
    hid_t object = open_through_links(file, name, H5F_ACC_RDONLY);
    if (object < 0) object = open_through_links(file, name, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ);
    if (object < 0) return object;
    if (!had_failed) rf_hdf5_forget_failure();
    char path[PATH_MAX] = "", home[PATH_MAX] = "";
    H5Fget_name(file, path, sizeof path);
    H5Fget_name(object, home, sizeof home);
    return strcmp(home, path) == 0 || rf_input_file_hold(home) ? object : H5I_INVALID_HID;
}
