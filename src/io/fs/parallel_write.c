#include "io/fs/parallel_write.h"

#include "base/prelude.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14 */
#endif

enum {
    MOST_WRITERS = 16, /* each has a page or two resident */
    LEAST_MAPPED_BYTES = 256 << 10,
    FLUSHED_BYTES = 64 << 20,
    /* Mapping stops the other threads' faults, so the whole file is mapped. That is renewed after
     * this many writes, which frees its page tables. */
    USES_OF_A_MAPPING = 512,
};

struct rf_parallel_writer {
    rf_file *file;
    bool will_sync;
    _Atomic int64_t written;
    sem_t turns;
    atomic_bool can_map, is_in_write;
    pthread_rwlock_t mapping_lock;
    char *mapping;
    int64_t mapped_bytes;
    atomic_int uses_left;
};

/* Hosts that mapped one page of a network file would undo each other's bytes. Under a limit on
 * address space, a mapping could take what later allocations need. */
static bool is_safe_to_map(const rf_file *file) {
    struct statfs disk;
    struct rlimit space;
    return getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur == RLIM_INFINITY &&
           fstatfs(rf_file_descriptor(file), &disk) == 0 &&
           (disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC);
}

rf_status rf_parallel_writer_open(const char *path, const char *label, bool will_sync,
                                  rf_parallel_writer **out, rf_error *err) {
    rf_parallel_writer *writer = *out = calloc(1, sizeof *writer);
    if (!writer) return rf_fail_memory(err);
    writer->will_sync = will_sync;
    sem_init(&writer->turns, 0, MOST_WRITERS);
    pthread_rwlock_init(&writer->mapping_lock, NULL);
    if (rf_file_open(path, label, true, &writer->file, err) == RF_OK)
        writer->can_map = is_safe_to_map(writer->file);
    return err->status;
}

static void unmap(rf_parallel_writer *writer) {
    if (writer->mapped_bytes) munmap(writer->mapping, (size_t)writer->mapped_bytes);
    writer->mapped_bytes = 0;
}

static void map_anew(rf_parallel_writer *writer) {
    int descriptor = rf_file_descriptor(writer->file);
    int64_t bytes = rf_round_up(lseek(descriptor, 0, SEEK_END), RF_PARALLEL_WRITE_PAGE_BYTES);
    unmap(writer);
    writer->mapping = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (writer->mapping == MAP_FAILED) return;
    madvise(writer->mapping, (size_t)bytes, MADV_HUGEPAGE);
    writer->mapped_bytes = bytes;
    writer->uses_left = USES_OF_A_MAPPING;
}

static bool mapping_serves(const rf_parallel_writer *writer, int64_t end) {
    return end <= writer->mapped_bytes && writer->uses_left > 0;
}

/* Leaves the lock held for reading. */
static void hold_mapping(rf_parallel_writer *writer, int64_t end) {
    pthread_rwlock_rdlock(&writer->mapping_lock);
    if (mapping_serves(writer, end)) return;
    pthread_rwlock_unlock(&writer->mapping_lock);
    pthread_rwlock_wrlock(&writer->mapping_lock);
    if (!mapping_serves(writer, end)) map_anew(writer);
    pthread_rwlock_unlock(&writer->mapping_lock);
    pthread_rwlock_rdlock(&writer->mapping_lock);
}

static bool advise(const rf_parallel_writer *writer, int64_t first, int64_t end, int64_t unit,
                   int advice) {
    first -= first % unit;
    return !madvise(writer->mapping + first, (size_t)rf_round_up(end - first, unit), advice);
}

/* The pages are asked for first, since a copy that could not get one would die of SIGBUS. */
static bool copy_into_mapping(rf_parallel_writer *writer, int64_t offset, const void *bytes,
                              int64_t size) {
    int64_t end = offset + size;
    hold_mapping(writer, end);
    bool has_pages = end <= writer->mapped_bytes &&
                     advise(writer, offset, end, getpagesize(), MADV_POPULATE_WRITE);
    if (has_pages) {
        memcpy(writer->mapping + offset, bytes, (size_t)size);
        advise(writer, offset, end, RF_PARALLEL_WRITE_PAGE_BYTES,
               MADV_DONTNEED); /* the file keeps them */
        writer->uses_left--;
    }
    pthread_rwlock_unlock(&writer->mapping_lock);
    return has_pages;
}

/* False if it is left to a plain write, which will say what is wrong if anything is. */
static bool write_in_turn(rf_parallel_writer *writer, int64_t offset, const void *bytes,
                          int64_t size, rf_error *err) {
    if (size < LEAST_MAPPED_BYTES || !writer->can_map || sem_wait(&writer->turns)) return false;
    bool is_done = true;
    if (!atomic_exchange(&writer->is_in_write, true)) {
        rf_file_write(writer->file, offset, bytes, size, err);
        writer->is_in_write = false;
    } else if (!copy_into_mapping(writer, offset, bytes, size)) {
        writer->can_map = is_done = false;
    }
    sem_post(&writer->turns);
    return is_done;
}

rf_status rf_parallel_writer_write(rf_parallel_writer *writer, int64_t offset, const void *bytes,
                                   int64_t size, rf_error *err) {
    if (!write_in_turn(writer, offset, bytes, size, err))
        rf_file_write(writer->file, offset, bytes, size, err);
    int64_t before = atomic_fetch_add(&writer->written, size);
    if (writer->will_sync && before % FLUSHED_BYTES + size >= FLUSHED_BYTES)
        sync_file_range(rf_file_descriptor(writer->file), 0, 0, SYNC_FILE_RANGE_WRITE);
    return err->status;
}

rf_status rf_parallel_writer_close(rf_parallel_writer *writer, bool sync, rf_error *err) {
    if (!writer) return err->status;
    unmap(writer);
    rf_file_close(writer->file, sync, err);
    pthread_rwlock_destroy(&writer->mapping_lock);
    sem_destroy(&writer->turns);
    free(writer);
    return err->status;
}
