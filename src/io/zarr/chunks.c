/* Finds a chunk's file by its name, and the chunk in a shard by that one's index. No folder is
 * listed. Each file is checked once it has been read, so all that a run reads is as it was when
 * the store was opened. */
#include "io/zarr/chunks.h"

#include "io/fs/coherence.h"
#include "io/fs/file_identity.h"
#include "io/zarr/shard.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

enum { INDEXES_BYTES = 8 << 20, MOST_INDEXES = 1024, LOCKS = 16 };

/* Shard n has the place n modulo their count. */
typedef struct {
    int64_t shard; /* 1 more than its number, or 0 */
    rf_zarr_extent *entries;
} cached_index;

typedef struct {
    pthread_mutex_t locks[LOCKS]; /* likewise shared among the places */
    int count;
    cached_index at[];
} index_cache;

typedef struct {
    index_cache *_Atomic indexes;
} reader_state;

typedef struct {
    char text[PATH_MAX + sizeof(rf_zarr_key)];
} file_path;

static const rf_zarr_descriptor *own_of(const rf_reader *reader) {
    return reader->parts.format_part.bytes;
}

static int places_for_indexes(const rf_zarr_layout *layout) {
    int64_t affordable = RF_MAX(INDEXES_BYTES / rf_zarr_index_bytes(layout), 2);
    return (int)RF_MAX(RF_MIN(RF_MIN(affordable, MOST_INDEXES), rf_zarr_file_count(layout)), 1);
}

int64_t rf_zarr_indexes_held_bytes(const rf_zarr_layout *layout) {
    return layout->is_sharded ? places_for_indexes(layout) * rf_zarr_index_bytes(layout) : 0;
}

static void free_indexes(index_cache *cache) {
    for (int i = 0; cache && i < LOCKS; i++) pthread_mutex_destroy(&cache->locks[i]);
    for (int i = 0; cache && i < cache->count; i++) free(cache->at[i].entries);
    free(cache);
}

/* NULL without memory. */
static index_cache *indexes_of(rf_reader *reader) {
    reader_state *state = reader->state;
    index_cache *cache = state->indexes;
    if (cache) return cache;
    int count = places_for_indexes(&own_of(reader)->layout);
    index_cache *made = calloc(1, sizeof *made + (size_t)count * sizeof *made->at);
    if (!made) return NULL;
    made->count = count;
    for (int i = 0; i < LOCKS; i++) pthread_mutex_init(&made->locks[i], NULL);
    if (atomic_compare_exchange_strong(&state->indexes, &cache, made)) return made;
    free_indexes(made);
    return cache;
}

static void release(rf_reader *reader) { free_indexes(((reader_state *)reader->state)->indexes); }

static int64_t file_number(const rf_zarr_layout *layout, const int64_t *corner) {
    int64_t number = 0;
    for (int axis = 0; axis < layout->ndim; axis++)
        number = number * rf_ceil_div(layout->dim[axis], layout->shard[axis]) +
                 corner[axis] / layout->shard[axis];
    return number;
}

static rf_status fail_changed(const char *path, rf_error *err) {
    *err = (rf_error){0}; /* which may be the cause of any other failure */
    return rf_fail(err, RF_ERR_IO, "%s was changed during the run, so nothing was written", path);
}

static rf_status leave_file(const rf_reader *reader, rf_chunk_file *held, rf_error *err) {
    if (held->file && rf_changed_after(rf_file_descriptor(held->file), rf_file_label(held->file),
                                       own_of(reader)->changed_after))
        fail_changed(rf_file_label(held->file), err);
    rf_file_close(held->file, false, err);
    *held = (rf_chunk_file){0};
    return err->status;
}

static rf_status fail_to_open(const char *path, const char *cause, rf_error *err) {
    return rf_fail(err, RF_ERR_IO, "cannot open %s: %s", path, cause);
}

typedef enum { FOUND, ABSENT, UNREADABLE } presence;

/* A broken link is unreadable, and errno then says why. */
static presence look_for(const char *path, struct stat *status) {
    if (lstat(path, status) != 0) return errno == ENOENT ? ABSENT : UNREADABLE;
    return !S_ISLNK(status->st_mode) || stat(path, status) == 0 ? FOUND : UNREADABLE;
}

/* A file that has been removed must not pass for one that was never written, and nor must one
 * behind a broken link. So this goes up to the nearest folder that is there. The files of each
 * folder that is not there need no looking for. */
static rf_status check_absence(const rf_reader *reader, file_path *path, rf_chunk_file *held,
                               rf_error *err) {
    const rf_zarr_layout *layout = &own_of(reader)->layout;
    struct stat status;
    size_t least = strlen(reader->parts.home);
    for (int axis = layout->ndim - 1; strlen(path->text) > least; axis--) {
        *strrchr(path->text, '/') = '\0';
        presence folder = look_for(path->text, &status);
        if (folder == UNREADABLE) return fail_to_open(path->text, strerror(errno), err);
        if (folder == FOUND && !rf_modified_after(&status, own_of(reader)->changed_after))
            return RF_OK;
        if (folder == FOUND) break;
        if (axis >= 0) held->count *= rf_ceil_div(layout->dim[axis], layout->shard[axis]);
    }
    return fail_changed(path->text, err);
}

/* Leaves held->file NULL if there is none. */
static rf_status open_file(const rf_reader *reader, const int64_t *corner, rf_chunk_file *held,
                           rf_error *err) {
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", reader->parts.home,
             rf_zarr_key_of(&own_of(reader)->layout, corner).text);
    struct stat status;
    presence file = look_for(path.text, &status);
    if (file != FOUND && !own_of(reader)->is_coherent) {
        rf_refresh_name(path.text);
        file = look_for(path.text, &status);
    }
    if (file == ABSENT) return check_absence(reader, &path, held, err);
    if (file == UNREADABLE) return fail_to_open(path.text, strerror(errno), err);
    if (!S_ISREG(status.st_mode)) return fail_to_open(path.text, "it is not a plain file", err);
    if (rf_file_open(path.text, path.text, false, &held->file, err) != RF_OK) return err->status;
    if (fstat(rf_file_descriptor(held->file), &status) != 0)
        return fail_to_open(path.text, strerror(errno), err);
    held->bytes = status.st_size;
    return RF_OK;
}

static rf_status read_index(const rf_zarr_layout *layout, const rf_chunk_file *shard,
                            cached_index *index, rf_error *err) {
    int64_t bytes = rf_zarr_index_bytes(layout);
    const char *fault = RF_ZARR_SHORT_SHARD;
    index->shard = 0;
    if (shard->bytes >= bytes) {
        if (!index->entries && !(index->entries = malloc((size_t)bytes)))
            return rf_fail_memory(err);
        int64_t address = rf_zarr_index_address(layout, shard->bytes);
        if (rf_file_read(shard->file, address, index->entries, bytes, err)) return err->status;
        fault = rf_zarr_index_decode(layout, index->entries, shard->bytes);
    }
    if (fault)
        return rf_fail(err, RF_ERR_IO, "the shard %s is damaged: it %s", rf_file_label(shard->file),
                       fault);
    index->shard = shard->number + 1;
    return RF_OK;
}

static rf_status look_up(rf_reader *reader, const rf_chunk_file *shard, const int64_t *corner,
                         rf_zarr_extent *found, rf_error *err) {
    const rf_zarr_layout *layout = &own_of(reader)->layout;
    index_cache *cache = indexes_of(reader);
    if (!cache) return rf_fail_memory(err);
    int64_t place = shard->number % cache->count;
    cached_index *index = &cache->at[place];
    pthread_mutex_lock(&cache->locks[place % LOCKS]);
    if (index->shard != shard->number + 1) read_index(layout, shard, index, err);
    if (index->shard == shard->number + 1)
        *found = index->entries[rf_zarr_place_in_shard(layout, corner)];
    pthread_mutex_unlock(&cache->locks[place % LOCKS]);
    return err->status;
}

static bool locate_chunk(const rf_reading *reading, const int64_t *corner, rf_stored_chunk *chunk,
                         rf_error *err) {
    rf_reader *reader = reading->reader;
    const rf_zarr_layout *layout = &own_of(reader)->layout;
    rf_chunk_file *held = &reading->buffers->located;
    int64_t number = file_number(layout, corner);
    if (number < held->number || number >= held->number + held->count) {
        if (leave_file(reader, held, err) != RF_OK) return false;
        held->count = 1;
        if (open_file(reader, corner, held, err) != RF_OK) return false;
        held->number = number - number % held->count;
    }
    if (!held->file) return false;
    rf_zarr_extent extent = {0, (uint64_t)held->bytes};
    if (layout->is_sharded && look_up(reader, held, corner, &extent, err) != RF_OK) return false;
    *chunk = (rf_stored_chunk){.address = (int64_t)extent.offset, .bytes = (int64_t)extent.bytes};
    return extent.offset != RF_ZARR_ABSENT;
}

static rf_status decode_chunk(const rf_reading *reading, int64_t stored_bytes, char *chunk,
                              void **attachment, rf_error *err) {
    const rf_reader *reader = reading->reader;
    rf_zarr_decoder decoder = {reading->buffers->codec, own_of(reader)->inner,
                               reader->descriptor->element_bytes, reader->parts.fill};
    return rf_zarr_decode(decoder, &own_of(reader)->layout,
                          (rf_blob){reading->buffers->stored.bytes, (size_t)stored_bytes}, chunk,
                          attachment, err);
}

static rf_status read_string(const rf_reading *reading, const char *reference, int64_t first,
                             int64_t bytes, char *to, rf_error *err) {
    (void)err;
    rf_zarr_string string;
    memcpy(&string, reference, sizeof string);
    const char *from = string.bytes ? string.bytes : reading->reader->parts.fill_texts.bytes;
    memcpy(to, from + first, (size_t)bytes);
    return RF_OK;
}

const rf_chunk_format rf_zarr_chunk_format = {.state_bytes = sizeof(reader_state),
                                              .locate_chunk = locate_chunk,
                                              .leave_file = leave_file,
                                              .decode_chunk = decode_chunk,
                                              .read_heap = read_string,
                                              .release = release};
