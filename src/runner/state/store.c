#include "runner/state/store.h"

#include <assert.h>
#include <stdlib.h>

/* Blocks double up to this, so that segments need few allocations and little is left unused. */
enum { LARGEST_BLOCK = 64 << 20 };
/* Those in scratch grow with the array, so that they stay few however many rounds there
 * are. What is not used of them is a hole. */
enum { SCRATCH_BLOCK_ONE_IN = 16 };
/* However large its batches, a pass has this much of the budget for what it makes at its end. */
enum { LEFT_FREE_ONE_IN = 8 };

typedef struct rf_store_block {
    struct rf_store_block *next;
    rf_buffer buffer; /* empty for a block of scratch */
    rf_location place;
    int64_t size, used;
} block;

void rf_store_open(rf_store *store, rf_memory_pool *device, rf_memory_pool *host,
                   const char *scratch_folder, int threads) {
    const char *cap = getenv("RIFFLE_STORE_MEMORY");
    *store = (rf_store){.tiers = {device, host},
                        .most_in_tier = cap && *cap ? strtoll(cap, NULL, 10) : INT64_MAX,
                        .scratch_folder = scratch_folder,
                        .threads = threads};
}

/* Closing the files, if nothing is left in them, costs far less than a hole for every block. */
void rf_store_collect_garbage(rf_store *store, rf_pool *pool) {
    while (store->dropped) {
        block *dropped = store->dropped;
        store->dropped = dropped->next;
        if (store->scratch_used)
            rf_scratch_discard(store->scratch, dropped->place.offset, dropped->size);
        free(dropped);
    }
    if (store->scratch_used) return;
    rf_scratch_close(store->scratch, pool);
    store->scratch = NULL;
    store->scratch_end = 0;
}

void rf_store_close(rf_store *store) {
    store->scratch_used = 0;
    rf_store_collect_garbage(store, NULL);
}

static bool place_in_memory(const rf_store *store, rf_memory_pool *memory, int64_t wanted,
                            block *made) {
    /* Nothing leaves the store to make room, and passes need a quarter beside the tables. */
    int64_t share = RF_MIN(memory->limit / 2, memory->limit / 4 * 3 - store->table_bytes);
    int64_t free_bytes = RF_MIN(RF_MIN(share, store->most_in_tier) - memory->kept,
                                rf_memory_free(memory) - memory->limit / LEFT_FREE_ONE_IN);
    int64_t size = RF_MIN(RF_MAX(wanted, made->size), free_bytes - RF_COLUMN_ALIGNMENT);
    rf_error refused = {0}; /* the next tier may still have space */
    if (size < made->size ||
        rf_buffer_allocate(memory, size + RF_COLUMN_ALIGNMENT, &made->buffer, &refused) != RF_OK)
        return false;
    memory->kept += made->buffer.bytes;
    made->size = size;
    made->place = (rf_location){rf_memory_is_host(memory) ? RF_IN_HOST : RF_IN_DEVICE,
                                made->buffer.data, NULL, 0};
    return true;
}

static rf_status add_block(rf_store *store, rf_stored *array, int64_t bytes, rf_error *err) {
    block *made = malloc(sizeof *made);
    if (!made) return rf_fail_memory(err);
    *made = (block){.next = array->blocks, .size = bytes};
    array->blocks = made;
    for (int tier = 0; tier < 2; tier++)
        if (store->tiers[tier] &&
            place_in_memory(store, store->tiers[tier], RF_MIN(2 * array->own_bytes, LARGEST_BLOCK),
                            made))
            return RF_OK;
    if (!store->scratch)
        store->scratch = rf_scratch_open(store->scratch_folder, store->threads, err);
    made->place = (rf_location){RF_IN_SCRATCH, NULL, store->scratch, store->scratch_end};
    if (bytes) made->size = RF_MAX(array->own_bytes / SCRATCH_BLOCK_ONE_IN / bytes, 1) * bytes;
    store->scratch_end += made->size;
    if (!store->scratch) return err->status;
    store->scratch_used += made->size;
    return rf_scratch_extend(store->scratch, store->scratch_end, err);
}

static rf_status reserve(rf_store *store, rf_stored *array, int64_t bytes, rf_location *place,
                         rf_error *err) {
    bytes = rf_round_up(bytes, RF_COLUMN_ALIGNMENT);
    if (!array->blocks || array->blocks->size - array->blocks->used < bytes)
        RF_TRY(add_block(store, array, bytes, err));
    assert(array->blocks);
    *place = rf_place_after(array->blocks->place, array->blocks->used);
    array->blocks->used += bytes;
    array->own_bytes += bytes;
done:
    return err->status;
}

static void add_segments(rf_stored *array, const int64_t *counts, int rank, int ranks,
                         rf_location mine) {
    for (int owner = 0; owner < ranks; owner++) {
        if (!counts[owner]) continue;
        array->segments[array->segment_count++] = (rf_segment){
            array->rows, counts[owner], owner, owner == rank ? mine : (rf_location){0}};
        array->rows += counts[owner];
    }
}

rf_status rf_store_append(rf_store *store, rf_stored *array, const int64_t *counts, int rank,
                          int ranks, rf_location *mine, rf_error *err) {
    if (array->segment_count + ranks > array->segment_capacity) {
        int64_t capacity = 2 * array->segment_capacity + ranks;
        rf_segment *larger = realloc(array->segments, (size_t)capacity * sizeof *larger);
        if (!larger) return rf_fail_memory(err);
        array->segments = larger;
        array->segment_capacity = capacity;
    }
    *mine = (rf_location){0};
    if (counts[rank]) RF_TRY(reserve(store, array, counts[rank] * array->row_bytes, mine, err));
    add_segments(array, counts, rank, ranks, *mine);
done:
    return err->status;
}

void rf_store_drop(rf_store *store, rf_stored *array) {
    while (array->blocks) {
        block *dropped = array->blocks;
        array->blocks = dropped->next;
        if (dropped->place.file) {
            store->scratch_used -= dropped->size;
            dropped->next = store->dropped;
            store->dropped = dropped;
            continue;
        }
        if (dropped->buffer.data) dropped->buffer.memory->kept -= dropped->buffer.bytes;
        rf_buffer_free(&dropped->buffer);
        free(dropped);
    }
    free(array->segments);
    *array = (rf_stored){0};
}

void rf_stored_hand_over(rf_stored *array, rf_memory_pool *device, rf_memory_pool *host) {
    for (block *b = array->blocks; b; b = b->next) {
        if (!b->buffer.data) continue;
        b->buffer.memory = b->place.medium == RF_IN_DEVICE ? device : host;
        b->buffer.memory->used += b->buffer.bytes;
        b->buffer.memory->kept += b->buffer.bytes;
    }
}

bool rf_stored_is_on_device(const rf_stored *array) {
    for (const block *b = array->blocks; b; b = b->next)
        if (b->place.medium != RF_IN_DEVICE) return false;
    return array->blocks;
}

void rf_stored_borrow_all(rf_stored *array, int64_t rows, int rank, rf_location mine) {
    array->is_borrowed = array->is_replicated = true;
    array->rows = rows;
    if (rows) array->segments[array->segment_count++] = (rf_segment){0, rows, rank, mine};
}

void rf_stored_borrow_parts(rf_stored *array, const int64_t *counts, int rank, int ranks,
                            rf_location mine) {
    array->is_borrowed = true;
    add_segments(array, counts, rank, ranks, mine);
}

bool rf_stored_locate(const rf_stored *array, int rank, int64_t first, int64_t bytes,
                      int64_t padding, rf_location *out) {
    const rf_segment *segment = rf_stored_segment(array, first / array->row_bytes);
    int64_t offset = first - segment->first * array->row_bytes;
    int64_t end = offset + bytes + (array->is_borrowed ? padding : 0);
    *out = rf_place_after(segment->place, offset);
    return segment->owner == rank && end <= segment->rows * array->row_bytes;
}

const rf_segment *rf_stored_segment(const rf_stored *array, int64_t row) {
    int64_t low = 0, high = array->segment_count - 1;
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (array->segments[middle].first <= row)
            low = middle;
        else
            high = middle - 1;
    }
    return &array->segments[low];
}

bool rf_stored_next(const rf_stored *array, rf_row_range range, rf_overlap *overlap) {
    overlap->at += overlap->count;
    overlap->count = 0;
    if (overlap->at >= range.count) return false;
    int64_t row = range.first + overlap->at * range.step;
    const rf_segment *segment = overlap->segment = rf_stored_segment(array, row);
    int64_t left = range.step > 0 ? segment->first + segment->rows - row : row - segment->first + 1;
    overlap->count = RF_MIN(range.count - overlap->at, rf_ceil_div(left, llabs(range.step)));
    overlap->place = rf_place_after(segment->place, (row - segment->first) * array->row_bytes);
    return true;
}
