#include "io/fs/shared_file.h"

#include "base/fork.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct open_file {
    struct open_file *next;
    rf_file *file;
    int users;
    uint64_t inode;
    char path[];
} open_file;
static open_file *open_files;
static pthread_mutex_t open_files_lock = PTHREAD_MUTEX_INITIALIZER;
RF_GUARD_ACROSS_FORK(&open_files_lock, NULL)

static open_file *open_anew(const char *path, uint64_t inode, rf_error *err) {
    size_t size = strlen(path) + 1;
    open_file *opened = calloc(1, sizeof *opened + size);
    if (!opened) {
        rf_fail_memory(err);
    } else if (rf_file_open(path, path, false, &opened->file, err) == RF_OK) {
        opened->inode = inode;
        memcpy(opened->path, path, size);
        return opened;
    }
    free(opened);
    return NULL;
}

rf_file *rf_shared_file_borrow(const char *path, uint64_t inode, rf_error *err) {
    pthread_mutex_lock(&open_files_lock);
    open_file **link = &open_files;
    while (*link && ((*link)->inode != inode || strcmp((*link)->path, path) != 0))
        link = &(*link)->next;
    if (!*link) *link = open_anew(path, inode, err);
    rf_file *file = *link ? (*link)->file : NULL;
    if (file) (*link)->users++;
    pthread_mutex_unlock(&open_files_lock);
    return file;
}

void rf_shared_file_return(rf_file *file) {
    if (!file) return;
    pthread_mutex_lock(&open_files_lock);
    open_file **link = &open_files;
    while (*link && (*link)->file != file) link = &(*link)->next;
    open_file *opened = *link;
    assert(opened);
    if (--opened->users == 0) {
        *link = opened->next;
        rf_file_close(file, false, &(rf_error){0});
        free(opened);
    }
    pthread_mutex_unlock(&open_files_lock);
}
