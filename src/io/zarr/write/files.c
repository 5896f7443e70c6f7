/* A shard is not held in memory. Its chunks are appended as they come, and its index follows the
 * last of them. If they did not come in the order of the index, the shard is then copied into that
 * order, so that its bytes never depend on how the job was run. So is one that had chunks before
 * rows were appended, which are not decoded. */
#include "io/zarr/write/files.h"

#include "io/fs/tree.h"
#include "io/zarr/write/earlier.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* A file that is under way: a shard, or a chunk on its own. */
typedef struct rf_growing_file {
    int64_t corner[RF_MAX_DIMS]; /* comes first, as its key */
    int64_t awaited;             /* chunks that are still to come */
    int64_t written, end, last_place;
    bool is_shuffled, is_queued;
    struct iovec *pieces; /* that lie from `written` to `end` */
    int64_t piece_count, piece_room;
    int failure; /* errno */
    rf_zarr_extent index[];
} growing;

rf_status rf_zarr_files_open(const rf_open_folder *folder, const rf_output_form *form,
                             rf_chunk_files **out, rf_error *err) {
    *out = malloc(sizeof **out);
    if (!*out) return rf_fail_memory(err);
    **out = (rf_chunk_files){folder, .form = form};
    return RF_OK;
}

/* Neighbours along any axis go to different ranks. */
int rf_zarr_writer_of(const rf_output_form *form, const int64_t *corner, int ranks) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    int64_t sum = 0, in_array[RF_MAX_DIMS] = {0};
    rf_zarr_find_in_array(form, corner, in_array);
    for (int axis = 0; axis < layout->ndim; axis++)
        sum += in_array[axis] / layout->shard[axis] % ranks;
    return (int)(sum % ranks);
}

/* Single files. */

static bool find_path(const char *name, const char *key, char path[PATH_MAX]) {
    bool fits = snprintf(path, PATH_MAX, "%s%s%s", name + 1, name[1] ? "/" : "", key) < PATH_MAX;
    if (!fits) errno = ENAMETOOLONG;
    return fits;
}

int rf_zarr_create_file(int root, const char *name, const char *key, int flags) {
    char path[PATH_MAX];
    if (!find_path(name, key, path)) return -1;
    flags |= O_RDWR | O_NOFOLLOW | O_CLOEXEC;
    int file = openat(root, path, flags, DEFFILEMODE);
    if (file >= 0 || errno != ENOENT || (errno = rf_tree_make_parents(root, path))) return file;
    return openat(root, path, flags, DEFFILEMODE);
}

/* Like the next few, returns errno, or 0. It uses the pieces up. */
static int write_pieces(int file, int64_t offset, struct iovec *pieces, int64_t count) {
    while (count) {
        ssize_t done = pwritev(file, pieces, (int)RF_MIN(count, IOV_MAX), offset);
        if (done < 0 && errno == EINTR) continue;
        if (done < 0) return errno;
        offset += done;
        for (; count && (size_t)done >= pieces->iov_len; count--)
            done -= (ssize_t)pieces++->iov_len;
        if (count)
            *pieces =
                (struct iovec){(char *)pieces->iov_base + done, pieces->iov_len - (size_t)done};
    }
    return 0;
}

static int write_bytes(int file, int64_t offset, const void *bytes, int64_t size) {
    return write_pieces(file, offset, &(struct iovec){(void *)bytes, (size_t)size}, 1);
}

static int close_after(int file, int cause) { return close(file) != 0 && !cause ? errno : cause; }

int rf_zarr_put_file(int root, const char *name, const char *key, const void *bytes, int64_t size) {
    int file = rf_zarr_create_file(root, name, key, O_CREAT | O_EXCL);
    return file < 0 ? errno : close_after(file, write_bytes(file, 0, bytes, size));
}

/* Shards. */

static int64_t first_offset(const rf_zarr_layout *layout) {
    return layout->is_sharded && layout->index_is_first ? rf_zarr_index_bytes(layout) : 0;
}

/* Chunks that follow each other in a file. */
typedef struct {
    int file;
    int64_t offset, size;
} run;

static int copy_run(run from, int to, int64_t to_offset) {
    char piece[64 << 10];
    int cause = 0;
    for (int64_t done = 0, size; !cause && done < from.size; done += size) {
        size = RF_MIN(from.size - done, (int64_t)sizeof piece);
        cause = rf_zarr_read_bytes(from.file, from.offset + done, piece, size);
        if (!cause) cause = write_bytes(to, to_offset + done, piece, size);
    }
    return cause;
}

/* Leaves it the chunks that stay. */
static int open_earlier(const rf_output_form *form, const growing *g, rf_zarr_earlier_file *shard) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(form);
    int cause = rf_zarr_earlier_open(form, g->corner, shard);
    int64_t stride = rf_zarr_place_in_shard(layout, (int64_t[RF_MAX_DIMS]){layout->chunk[0]});
    int64_t height = layout->shard[0] / layout->chunk[0], count = rf_zarr_chunks_in_shard(layout);
    for (int64_t place = 0; shard->index && place < count; place++)
        if (g->corner[0] + place / stride % height * layout->chunk[0] >= form->kept_rows)
            shard->index[place].offset = RF_ZARR_ABSENT;
    return cause;
}

static int copy_chunks(const rf_zarr_layout *layout, growing *g, int file,
                       const rf_zarr_earlier_file *earlier, int to) {
    run waiting = {0};
    int cause = 0;
    g->end = first_offset(layout);
    for (int64_t i = 0, count = rf_zarr_chunks_in_shard(layout); i < count && !cause; i++) {
        bool stays = earlier->index && earlier->index[i].offset != RF_ZARR_ABSENT;
        rf_zarr_extent chunk = stays ? earlier->index[i] : g->index[i];
        if (chunk.offset == RF_ZARR_ABSENT) continue;
        run next = {stays ? earlier->file : file, .offset = (int64_t)chunk.offset};
        if (next.file != waiting.file || next.offset != waiting.offset + waiting.size) {
            cause = copy_run(waiting, to, g->end - waiting.size);
            waiting = next;
        }
        g->index[i] = (rf_zarr_extent){(uint64_t)g->end, chunk.bytes};
        waiting.size += (int64_t)chunk.bytes;
        g->end += (int64_t)chunk.bytes;
    }
    return cause ? cause : copy_run(waiting, to, g->end - waiting.size);
}

/* *file becomes a new one of the same name. */
static int put_in_order(const rf_chunk_files *files, growing *g, const char *key,
                        const rf_zarr_earlier_file *earlier, int *file) {
    char path[PATH_MAX], aside[sizeof(rf_zarr_key) + 1], new_path[PATH_MAX];
    snprintf(aside, sizeof aside, "%s~", key);
    if (!find_path(files->form->name, key, path) || !find_path(files->form->name, aside, new_path))
        return errno;
    int ordered =
        rf_zarr_create_file(files->folder->descriptor, files->form->name, aside, O_CREAT | O_EXCL);
    if (ordered < 0) return errno;
    int cause =
        close_after(*file, copy_chunks(rf_zarr_layout_of(files->form), g, *file, earlier, ordered));
    *file = ordered;
    return cause || renameat(files->folder->descriptor, new_path, files->folder->descriptor,
                             path) == 0
               ? cause
               : errno;
}

static int add_index(const rf_chunk_files *files, growing *g, const char *key, int *file) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(files->form);
    rf_zarr_earlier_file earlier = {.file = -1};
    int cause = g->corner[0] < files->form->kept_rows ? open_earlier(files->form, g, &earlier) : 0;
    if (!cause && (g->is_shuffled || earlier.index))
        cause = put_in_order(files, g, key, &earlier, file);
    rf_zarr_earlier_close(&earlier);
    if (cause) return cause;
    rf_zarr_index_encode(layout, g->index);
    return write_bytes(*file, layout->index_is_first ? 0 : g->end, g->index,
                       rf_zarr_index_bytes(layout));
}

/* The disk starts on a large file at once, so that the end of the job need not wait for all. */
static void write_file(void *context, int64_t item, int worker) {
    enum { LEAST_EARLY_BYTES = 256 << 10 };
    (void)worker;
    const rf_chunk_files *files = context;
    growing *g = files->queue[item];
    const rf_zarr_layout *layout = rf_zarr_layout_of(files->form);
    if (g->end == first_offset(layout)) return;
    rf_moment started = rf_stage_begin();
    rf_zarr_key key = rf_zarr_key_of(layout, g->corner);
    int file = rf_zarr_create_file(files->folder->descriptor, files->form->name, key.text,
                                   g->written == first_offset(layout) ? O_CREAT | O_EXCL : 0);
    if (file < 0) {
        g->failure = errno;
        return;
    }
    int cause = write_pieces(file, g->written, g->pieces, g->piece_count);
    if (!cause && layout->is_sharded && !g->awaited) cause = add_index(files, g, key.text, &file);
    if (!cause && files->folder->will_sync && !g->awaited && g->end >= LEAST_EARLY_BYTES)
        sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    g->failure = close_after(file, cause);
    rf_stage_end(RF_STAGE_WRITE, g->end - g->written, started);
}

static int by_corner(const void *a, const void *b) {
    return memcmp(a, b, sizeof(int64_t[RF_MAX_DIMS]));
}

static void free_growing(void *file) {
    free(((growing *)file)->pieces);
    free(file);
}

/* NULL for want of memory. */
static growing *find_growing(rf_chunk_files *files, const int64_t *corner) {
    const rf_zarr_layout *layout = rf_zarr_layout_of(files->form);
    int64_t first[RF_MAX_DIMS] = {0};
    int64_t chunks = 1;
    for (int axis = 0; axis < layout->ndim; axis++) {
        first[axis] = corner[axis] - corner[axis] % layout->shard[axis];
        int64_t kept = axis ? 0 : RF_MAX(files->form->kept_rows - first[0], 0);
        chunks *= rf_ceil_div(RF_MIN(layout->shard[axis], layout->dim[axis] - first[axis]) - kept,
                              layout->chunk[axis]);
    }
    growing *const *known = tfind(first, &files->growing, by_corner);
    if (known) return *known;
    size_t index_bytes = (size_t)rf_zarr_index_bytes(layout);
    growing *g = malloc(sizeof *g + index_bytes);
    if (!g) return NULL;
    int64_t start = first_offset(layout);
    *g = (growing){.awaited = chunks, .written = start, .end = start};
    memcpy(g->corner, first, sizeof first);
    memset(g->index, UINT8_MAX, index_bytes); /* all are absent */
    if (tsearch(g, &files->growing, by_corner)) return g;
    free(g);
    return NULL;
}

/* Makes room for one more item in a list from malloc. NULL leaves the list as it is. */
static void *with_room(void *items, int64_t count, int64_t *room, size_t size) {
    if (count < *room) return items;
    items = realloc(items, (size_t)(2 * count + 1) * size);
    if (items) *room = 2 * count + 1;
    return items;
}

static bool enqueue(rf_chunk_files *files, growing *g) {
    if (g->is_queued) return true;
    growing **queue = with_room(files->queue, files->queued, &files->queue_room, sizeof(growing *));
    if (!queue) return false;
    files->queue = queue;
    queue[files->queued++] = g;
    return g->is_queued = true;
}

rf_status rf_zarr_files_add(rf_chunk_files *files, const int64_t *corner, const char *bytes,
                            int64_t size, rf_error *err) {
    if (!size && !rf_zarr_layout_of(files->form)->is_sharded) return RF_OK;
    int64_t in_array[RF_MAX_DIMS] = {0};
    rf_zarr_find_in_array(files->form, corner, in_array);
    growing *g = find_growing(files, in_array);
    if (!g) return rf_fail_memory(err);
    g->awaited--;
    if (size) {
        struct iovec *pieces = with_room(g->pieces, g->piece_count, &g->piece_room, sizeof *pieces);
        if (!pieces) return rf_fail_memory(err);
        g->pieces = pieces;
        pieces[g->piece_count++] = (struct iovec){(void *)bytes, (size_t)size};
        int64_t place = rf_zarr_place_in_shard(rf_zarr_layout_of(files->form), in_array);
        g->index[place] = (rf_zarr_extent){(uint64_t)g->end, (uint64_t)size};
        g->end += size;
        g->is_shuffled |= place < g->last_place;
        g->last_place = place;
    }
    return (!size && g->awaited) || enqueue(files, g) ? RF_OK : rf_fail_memory(err);
}

rf_status rf_zarr_files_flush(rf_chunk_files *files, rf_pool *pool, rf_error *err) {
    if (files->queued && err->status == RF_OK) rf_pool_for(pool, files->queued, write_file, files);
    for (int64_t i = 0; i < files->queued; i++) {
        growing *g = files->queue[i];
        if (g->failure == EBADMSG && files->form->extends)
            rf_zarr_earlier_fail(files->form, g->corner, g->failure, err);
        if (g->failure)
            rf_fail(err, RF_BECAUSE(RF_ERR_IO, rf_cause_of_errno(g->failure)),
                    "cannot write %s in %s: %s", files->form->name, files->folder->label,
                    strerror(g->failure));
        g->written = g->end;
        g->piece_count = 0;
        g->is_queued = false;
        if (g->awaited) continue;
        tdelete(g, &files->growing, by_corner);
        free_growing(g);
    }
    files->queued = 0;
    return err->status;
}

/* A resumed run is not told of the chunks that an earlier one left out, so shards may still wait.
 */
rf_status rf_zarr_files_finish(rf_chunk_files *files, rf_pool *pool, rf_error *err) {
    while (files->growing && err->status == RF_OK) {
        growing *g = *(growing **)files->growing;
        g->awaited = 0;
        if (!enqueue(files, g)) return rf_fail_memory(err);
        rf_zarr_files_flush(files, pool, err);
    }
    return err->status;
}

void rf_zarr_files_close(rf_chunk_files *files) {
    if (!files) return;
    tdestroy(files->growing, free_growing);
    free(files->queue);
    free(files);
}
