/* The hash is the sum of those of the array's blocks, each keyed by its number. So any thread and
 * rank can take any of them. */
#include "runner/script/contents.h"

#include "kernels/cuda/memory.h"
#include "runner/machine/transfer.h"

#include <stdatomic.h>

enum { BLOCK_BYTES = 256 << 10 };

typedef struct {
    const rf_machine *machine;
    rf_array_source *source;
    rf_location start;  /* where the array's first byte would be */
    int64_t bytes;      /* of the whole array */
    int64_t first, end; /* the bytes that are this rank's to hash */
    _Atomic uint64_t sum[2];
} hashing;

static int64_t row_bytes_of(const rf_dataset_info *array) {
    int64_t bytes = rf_dtype_size(array->dtype);
    for (int axis = 1; axis < array->ndim; axis++) bytes *= array->dim[axis];
    return bytes;
}

/* A strided array is read directly too, while a callback's rows may come from anywhere. */
bool rf_contents_can_be_hashed(const rf_machine *machine, const rf_dataset_info *array) {
    const rf_array_source *source = array->handle;
    if (source->in_memory)
        return !source->in_memory->on_device || !rf_memory_is_host(machine->main);
    return !source->ops->reads_files && !source->stored &&
           source->ops->layout(source, 1, 0).route == RF_READ_DIRECT;
}

int64_t rf_contents_bytes(const rf_dataset_info *array) {
    return array->dim[0] * row_bytes_of(array);
}

static int64_t end_of_block(const hashing *h, int64_t first) {
    return RF_MIN(first + BLOCK_BYTES, h->bytes);
}

static void add_block(hashing *h, int64_t first, const char *bytes) {
    rf_hash128 hash = rf_hash128_of((rf_hash128){.low = (uint64_t)first}, bytes,
                                    (size_t)(end_of_block(h, first) - first));
    h->sum[0] += hash.low;
    h->sum[1] += hash.high;
}

static rf_status fetch(const hashing *h, char *to, int64_t first, int64_t end, int worker,
                       rf_error *err) {
    if (!h->source->in_memory)
        return h->source->ops->read_bytes(h->source, (rf_read_target){.rows = to}, first,
                                          end - first, 0, err);
    rf_transfer transfer = {.processor = &h->machine->main->processor, .worker = worker};
    return rf_move(&transfer, rf_place_in_host(to), rf_place_after(h->start, first), end - first,
                   err);
}

static rf_status hash_own_block(void *context, int64_t item, int worker, rf_error *err) {
    hashing *h = context;
    _Alignas(uint64_t) char copy[BLOCK_BYTES];
    int64_t first = rf_round_up(h->first, BLOCK_BYTES) + item * BLOCK_BYTES;
    if (end_of_block(h, first) > h->end) return RF_OK;
    if (h->source->in_memory && h->start.medium == RF_IN_HOST)
        add_block(h, first, h->start.memory + (h->start.offset + first));
    else if (fetch(h, copy, first, end_of_block(h, first), worker, err) == RF_OK)
        add_block(h, first, copy);
    return err->status;
}

/* Collective. For the blocks in which one rank's rows end and another's begin. */
static void hash_shared_blocks(hashing *h, const rf_ranks *ranks, const rf_dataset_info *array,
                               rf_error *err) {
    int64_t border = 0, done = 0;
    for (int rank = 0; rank < ranks->count; rank++) {
        border += array->handle->in_memory->rank_rows[rank] * row_bytes_of(array);
        int64_t first = border - border % BLOCK_BYTES;
        if (border == first || border == h->bytes || first < done) continue;
        char block[BLOCK_BYTES] = {0};
        done = end_of_block(h, first);
        int64_t from = RF_MAX(first, h->first), to = RF_MIN(done, h->end);
        if (from < to && err->status == RF_OK) fetch(h, block + (from - first), from, to, 0, err);
        rf_ranks_overlay(ranks, block, BLOCK_BYTES);
        if (ranks->rank == 0) add_block(h, first, block);
    }
}

rf_status rf_contents_hash(const rf_ranks *ranks, const rf_machine *machine,
                           const rf_dataset_info *array, rf_hash128 *out, rf_error *err) {
    rf_array_source *source = array->handle;
    const rf_rows_in_memory *rows = source->in_memory ? source->in_memory : &(rf_rows_in_memory){0};
    rf_source_pinning pinning = source->pinning;
    bool is_gone = pinning.pin && pinning.pin(pinning.user);
    if (is_gone)
        rf_fail(err, RF_ERR_JOB, "the memory of %s can no longer be read", array->name);
    else if (rows->on_device && source->gpu_number) /* the program may still be filling it */
        rf_cuda_synchronize(source->gpu_number - 1, err);
    hashing h = {machine,
                 source,
                 {rows->on_device ? RF_IN_DEVICE : RF_IN_HOST, .memory = (char *)rows->data},
                 .bytes = rf_contents_bytes(array)};
    if (rows->rank_rows) {
        for (int rank = 0; rank < ranks->rank; rank++)
            h.first += rows->rank_rows[rank] * row_bytes_of(array);
        h.end = h.first + rows->rank_rows[ranks->rank] * row_bytes_of(array);
        h.start.offset = -h.first;
        hash_shared_blocks(&h, ranks, array, err);
    } else {
        int64_t each = rf_round_up(rf_ceil_div(h.bytes, ranks->count), BLOCK_BYTES);
        h.first = RF_MIN(ranks->rank * each, h.bytes);
        h.end = RF_MIN(h.first + each, h.bytes);
    }
    int64_t blocks = rf_ceil_div(h.end, BLOCK_BYTES) - rf_ceil_div(h.first, BLOCK_BYTES);
    rf_pool_run(machine->pool, blocks, hash_own_block, &h, err);
    if (pinning.unpin && !is_gone) pinning.unpin(pinning.user);
    if (rf_agree(ranks, err) != RF_OK) return err->status;
    uint64_t sum[] = {h.sum[0], h.sum[1]};
    rf_ranks_reduce(ranks, RF_COMBINE_ADD, sum, 2);
    *out = (rf_hash128){sum[0], sum[1]};
    return RF_OK;
}
