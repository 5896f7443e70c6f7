#include "base/leaves.h"
#include "io/formats/formats.h"
#include "io/multifile/dataset_parts.h"

#include <assert.h>
#include <stdlib.h>

enum {
    /* The caches of a dataset's open files stay within this, unless two files need more. */
    OPEN_FILES_BYTES = 256 << 20,
    MOST_OPEN_FILES = 1024,
};

static const rf_source_ops multifile_ops;

static bool varies(const rf_leaf_shape *leaf) {
    return leaf->type->kind == RF_TYPE_SEQUENCE || rf_length_varies(leaf->type);
}

static void put_lengths(rf_packet *packet, const rf_type *type) {
    if (type->kind != RF_TYPE_RECORD || type->obstacle) {
        rf_put_number(packet, type->length);
        return;
    }
    for (int i = 0; i < type->member_count; i++) put_lengths(packet, type->members[i].type);
}

void rf_put_multifile(rf_packet *packet, const char *name, const rf_entry *entry,
                      const rf_multifile_parts *parts, rf_file_set_identity identity) {
    rf_arena *arena = packet->arena;
    const rf_leaf_shape *leaves = rf_leaves_of(arena, entry);
    bool any_varies = false;
    for (int i = 0; i < entry->type->leaf_count; i++) any_varies |= varies(&leaves[i]);
    int count = 0;
    for (int64_t rows = 0; rows < entry->dim[0]; count++) rows += parts->at[count].rows;
    rf_put_text(packet, name);
    rf_put_number(packet, identity.exists);
    rf_put_number(packet, (int64_t)identity.hash.low);
    rf_put_number(packet, (int64_t)identity.hash.high);
    rf_put_blob(packet, rf_entry_pack(arena, entry));
    rf_put_number(packet, count);

    rf_map first_uses = {0};
    for (int i = 0; i < count; i++) {
        const rf_multifile_part *p = &parts->at[i];
        void **first_use = rf_map_slot(arena, &first_uses, &p->descriptor, sizeof p->descriptor);
        if (!*first_use) *first_use = (void *)p;
        rf_put_number(packet, p->first);
        rf_put_number(packet, p->rows);
        rf_put_number(packet, p->stretch);
        rf_put_number(packet, p->descriptors);
        rf_put_number(packet, (const rf_multifile_part *)*first_use - parts->at);
        if (*first_use != p) continue;
        rf_packet lengths = {.arena = arena};
        if (any_varies) put_lengths(&lengths, p->type);
        rf_put_blob(packet, *p->descriptor);
        rf_put_blob(packet, rf_packet_blob(&lengths));
        rf_put_number(packet, (int64_t)rf_hash(p->home, strlen(p->home)));
    }
}

static source *take_source(rf_arena *arena, rf_multifile *dataset, const char **at) {
    source *s = RF_NEW(arena, source, 1);
    s->pooled = (rf_pooled_reader){.descriptor = rf_take_blob(at), .group = &dataset->group};
    const rf_input_format *format = rf_format_of_descriptor(s->pooled.descriptor);
    s->pooled.format = format->chunks;
    s->lengths = rf_take_blob(at).bytes;
    rf_dataset_layout layout = rf_descriptor_layout(s->pooled.descriptor, 1, 0);
    s->chunk_rows = layout.chunk_rows;
    s->decoded = layout.decoded;
    s->pooled.file = (uint64_t)rf_take_number(at) + layout.direct; /* a fallback opens its own */
    rf_read_route route = !layout.direct   ? RF_READ_SERIAL
                          : layout.decoded ? RF_READ_DECODED
                                           : RF_READ_DIRECT;
    if (!layout.direct) dataset->fallback_text = format->fallback_text;
    dataset->route = RF_MAX(dataset->route, route);
    dataset->chunk_rows = RF_MAX(dataset->chunk_rows, layout.chunk_rows);
    dataset->lacks_values |= !layout.gives_values;
    dataset->row_cuts = RF_MAX(dataset->row_cuts, layout.across - 1);
    if (!dataset->source_count || layout.box_axes < dataset->box_axes)
        dataset->box_axes = layout.box_axes;
    if (dataset->source_count++ == 0 || layout.cache_bytes > dataset->cache_bytes) {
        dataset->hungriest = s;
        dataset->chunk_bytes = layout.chunk_bytes;
        dataset->cache_bytes = layout.cache_bytes;
        memcpy(dataset->chunk, layout.chunk, (size_t)layout.ndim * sizeof *layout.chunk);
    }
    return s;
}

rf_multifile *rf_take_multifile(rf_arena *arena, rf_map *types, const char **at) {
    rf_multifile *dataset = RF_NEW(arena, rf_multifile, 1);
    dataset->source.ops = &multifile_ops;
    dataset->name = rf_take_text(at);
    dataset->identity.exists = rf_take_number(at);
    dataset->identity.hash.low = (uint64_t)rf_take_number(at);
    dataset->identity.hash.high = (uint64_t)rf_take_number(at);
    dataset->entry = rf_entry_unpack(arena, types, rf_take_blob(at));
    dataset->leaves = rf_leaves_of(arena, &dataset->entry);
    dataset->arrays = RF_NEW(arena, leaf_array, dataset->entry.type->leaf_count);
    dataset->part_count = (int)rf_take_number(at);
    dataset->parts = RF_NEW(arena, part, dataset->part_count);
    dataset->chunk_rows = 1;
    int64_t start = 0;
    for (int i = 0; i < dataset->part_count; i++) {
        part *p = &dataset->parts[i];
        p->start = start;
        p->first = rf_take_number(at);
        int64_t offered = rf_take_number(at);
        p->rows = RF_MIN(offered, dataset->entry.dim[0] - start);
        p->stretch = (int)rf_take_number(at);
        p->descriptors = (int)rf_take_number(at);
        int64_t first_use = rf_take_number(at);
        p->source =
            first_use < i ? dataset->parts[first_use].source : take_source(arena, dataset, at);
        start += p->rows;
    }
    int64_t affordable = OPEN_FILES_BYTES / RF_MAX(dataset->cache_bytes, 1);
    dataset->group.name = rf_arena_printf(arena, "%s in %s", dataset->name, dataset->entry.file);
    dataset->group.shares_cache = dataset->source_count > 1;
    dataset->group.most_open =
        (int)RF_MAX(RF_MIN(affordable, MOST_OPEN_FILES), RF_MOST_IDLE_READERS);
    return dataset;
}

bool rf_multifile_needs_measuring(const rf_multifile *dataset, int leaf) {
    return varies(&dataset->leaves[leaf]) && !dataset->arrays[leaf].info.handle;
}

const rf_sequences_info *rf_multifile_sequences(const rf_multifile *dataset, int leaf) {
    return dataset->arrays[leaf].sequences;
}

const rf_dataset_info *rf_multifile_leaf(rf_arena *arena, rf_multifile *dataset, int leaf,
                                         rf_measures measures) {
    assert(leaf >= 0 && leaf < dataset->entry.type->leaf_count);
    const rf_leaf_shape *shape = &dataset->leaves[leaf];
    leaf_array *array = &dataset->arrays[leaf];
    rf_dataset_info *info = &array->info;
    if (info->handle) return info;
    rf_leaf_check(arena, shape, dataset->entry.file, dataset->name);
    *info = (rf_dataset_info){.file = dataset->entry.file,
                              .name = dataset->name,
                              .dtype = shape->type->dtype,
                              .ndim = shape->ndim,
                              .leaf = leaf};
    memcpy(info->dim, shape->dim, sizeof info->dim);
    if (shape->type->kind == RF_TYPE_STRING) {
        array->string_bytes = varies(shape) ? RF_MAX(measures.longest, 1) : shape->type->length;
        info->dim[info->ndim++] = array->string_bytes;
    }
    int64_t bound = array->row_bytes = rf_dtype_size(info->dtype);
    for (int axis = 0; axis < info->ndim; axis++) {
        if (__builtin_mul_overflow(bound, RF_MAX(info->dim[axis], 1), &bound))
            RF_RAISE_IO(arena, "%s is larger than 2^63 bytes", dataset->group.name);
        if (axis > 0) array->row_bytes *= info->dim[axis];
        int64_t *chunk = dataset->chunk_bytes ? info->chunk : info->raw_chunk;
        if (dataset->chunk[0])
            chunk[axis] = dataset->chunk[axis] ? dataset->chunk[axis] : info->dim[axis];
    }
    if (varies(shape)) array->sequences = rf_sequences_make(arena, dataset, leaf, measures);
    info->handle = &dataset->source;
    return info;
}

rf_status rf_part_read(const part *p, int64_t start, int64_t step, int64_t count,
                       const rf_leaf_target *targets, int target_count, rf_error *err) {
    rf_pooled_reader *pooled = &p->source->pooled;
    if (p->source->decoded) pooled->group->keeps_chunks = true;
    if (rf_pooled_borrow(pooled, p->stretch, p->descriptors, err) != RF_OK) return err->status;
    rf_status status = rf_reader_read(pooled->reader, p->first + (start - p->start), step, count,
                                      targets, target_count, err);
    rf_pooled_give_back(pooled);
    return status;
}

static rf_status read_rows(rf_array_source *self, int64_t start, int64_t step, int64_t count,
                           const rf_read_target *targets, int target_count, rf_error *err) {
    const rf_multifile *dataset = (rf_multifile *)self;
    if (count == 0 || target_count == 0) return RF_OK;
    rf_leaf_target *places = malloc((size_t)target_count * sizeof *places);
    if (!places) return rf_fail_memory(err);
    rf_status status = RF_OK;
    for (int64_t done = 0; done < count && status == RF_OK;) {
        int64_t row = start + done * step;
        const part *p = part_at(dataset, row);
        int64_t taken = RF_MIN(count - done, rf_ceil_div(p->start + p->rows - row, step));
        for (int i = 0; i < target_count; i++) {
            const leaf_array *array = &dataset->arrays[targets[i].leaf];
            places[i] = (rf_leaf_target){.leaf = targets[i].leaf,
                                         .rows = (char *)targets[i].rows + done * array->row_bytes,
                                         .string_bytes = array->string_bytes};
        }
        status = rf_part_read(p, row, step, taken, places, target_count, err);
        done += taken;
    }
    free(places);
    return status;
}

/* How many of its files are open at once; at least 1. */
static int64_t open_at_most(const rf_multifile *dataset, int threads) {
    int most = RF_MIN(dataset->group.most_open, threads + RF_MOST_IDLE_READERS);
    return RF_MAX(RF_MIN(dataset->source_count, most), 1);
}

static int64_t held_by_one(const rf_multifile *dataset, int threads, int64_t cache_bytes) {
    if (!dataset->hungriest) return 0;
    return rf_descriptor_layout(dataset->hungriest->pooled.descriptor, threads, cache_bytes)
        .cache_bytes;
}

/* A walk tile by tile comes back to every file. */
static void expect_revisits(rf_multifile *dataset, int64_t cache_bytes) {
    if (dataset->route != RF_READ_SERIAL) dataset->group.is_revisited = true;
    if (dataset->route == RF_READ_DECODED && !cache_bytes) dataset->group.keeps_chunks = true;
}

static rf_status read_box(rf_array_source *self, const rf_read_box *box,
                          const rf_read_target *targets, int target_count, int64_t cache_bytes,
                          rf_error *err) {
    rf_multifile *dataset = (rf_multifile *)self;
    expect_revisits(dataset, cache_bytes);
    rf_leaf_target *places = malloc((size_t)target_count * sizeof *places);
    if (!places) return rf_fail_memory(err);
    int64_t cells_in_row = 1;
    for (int axis = 1; axis < box->ndim; axis++) cells_in_row *= dataset->entry.dim[axis];
    const rf_box_side *rows = box->side;
    rf_read_box within = *box;
    for (int64_t done = 0; done < rows->count; done += within.side->count) {
        int64_t row = rows->start + done * rows->step;
        const part *p = part_at(dataset, row);
        within.side->start = p->first + (row - p->start);
        within.side->count =
            RF_MIN(rows->count - done, rf_ceil_div(p->start + p->rows - row, rows->step));
        for (int i = 0; i < target_count; i++) {
            const leaf_array *array = &dataset->arrays[targets[i].leaf];
            char *first = targets[i].rows;
            places[i] = (rf_leaf_target){
                targets[i].leaf, first + done * rows->to * (array->row_bytes / cells_in_row),
                .string_bytes = array->string_bytes};
        }
        rf_pooled_reader *pooled = &p->source->pooled;
        if (rf_pooled_borrow(pooled, p->stretch, p->descriptors, err) != RF_OK) break;
        rf_reader_read_box(pooled->reader, &within, places, target_count, cache_bytes, err);
        rf_pooled_give_back(pooled);
        if (err->status != RF_OK) break;
    }
    free(places);
    return err->status;
}

static rf_status read_bytes(rf_array_source *self, rf_read_target target, int64_t first,
                            int64_t bytes, int64_t cache_bytes, rf_error *err) {
    rf_multifile *dataset = (rf_multifile *)self;
    const leaf_array *array = &dataset->arrays[target.leaf];
    expect_revisits(dataset, cache_bytes);
    for (int64_t done = 0, taken; done < bytes && err->status == RF_OK; done += taken) {
        const part *p = part_at(dataset, (first + done) / array->row_bytes);
        rf_pooled_reader *pooled = &p->source->pooled;
        int64_t within = first + done - p->start * array->row_bytes;
        taken = RF_MIN(bytes - done, p->rows * array->row_bytes - within);
        if (rf_pooled_borrow(pooled, p->stretch, p->descriptors, err) != RF_OK) break;
        rf_leaf_target place = {target.leaf, (char *)target.rows + done,
                                .string_bytes = array->string_bytes};
        rf_reader_read_bytes(pooled->reader, place, p->first * array->row_bytes + within, taken,
                             cache_bytes, err);
        rf_pooled_give_back(pooled);
    }
    return err->status;
}

/* The threads either share one file or each have their own, beside the idle ones. Reads that give a
 * cache's size share one among all the files. */
static int64_t held_by_all(const rf_multifile *dataset, int threads, int64_t cache_bytes) {
    int64_t open = open_at_most(dataset, threads);
    if (open == 1 || !cache_bytes)
        return held_by_one(dataset, threads, cache_bytes) + (open - 1) * held_by_one(dataset, 1, 0);
    if (dataset->route == RF_READ_DIRECT) return open * held_by_one(dataset, 1, 0);
    int64_t kept = RF_MAX(cache_bytes, 0), busy = threads;
    if (dataset->route == RF_READ_SERIAL)
        busy = open;
    else if (kept && dataset->chunk_bytes)
        busy = RF_MIN(busy, rf_ceil_div(kept, dataset->chunk_bytes));
    return kept + busy * held_by_one(dataset, 1, RF_KEEP_NO_CHUNKS);
}

static rf_source_layout layout_of(const rf_array_source *self, int threads, int64_t cache_bytes) {
    const rf_multifile *dataset = (const rf_multifile *)self;
    const char *const routes[] = {[RF_READ_DIRECT] = "directly on all threads",
                                  [RF_READ_DECODED] = "decoded on all threads",
                                  [RF_READ_SERIAL] = dataset->fallback_text};
    return (rf_source_layout){.route = dataset->route,
                              .how = routes[dataset->route],
                              .part_count = dataset->source_count,
                              .chunk_rows = dataset->chunk_rows,
                              .row_cuts = dataset->row_cuts,
                              .chunk_bytes = dataset->chunk_bytes,
                              .box_axes = dataset->box_axes,
                              .cache_bytes = held_by_all(dataset, threads, cache_bytes)};
}

static bool chunk_around(const rf_array_source *self, int64_t row, int64_t *first, int64_t *end) {
    const part *p = part_at((const rf_multifile *)self, row);
    int64_t chunk_rows = p->source->chunk_rows, before = (p->first + (row - p->start)) % chunk_rows;
    *first = RF_MAX(row - before, p->start);
    *end = row + RF_MIN(chunk_rows - before, p->start + p->rows - row);
    return chunk_rows > 1 || p->source->decoded;
}

void rf_multifile_release(rf_multifile *dataset) { rf_reader_group_release(&dataset->group); }

static void release(rf_array_source *self) { rf_multifile_release((rf_multifile *)self); }

static bool identity_of(const rf_array_source *self, rf_hash128 *out) {
    const rf_multifile *dataset = (const rf_multifile *)self;
    *out = dataset->identity.hash;
    return dataset->identity.exists;
}

static const rf_source_ops multifile_ops = {.reads_files = true,
                                            .read = read_rows,
                                            .read_bytes = read_bytes,
                                            .layout = layout_of,
                                            .chunk_around = chunk_around,
                                            .release = release,
                                            .identity = identity_of,
                                            .read_listed = rf_multifile_read_listed,
                                            .read_box = read_box};
