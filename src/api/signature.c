#include "api/signature.h"

#include "api/wrap.h"
#include "io/memory/digest.h"
#include "kernels/cuda/memory.h"

enum { DEVICE_PIECE_BYTES = 16 << 10, DEVICE_PIECES = 16 };

rf_signer rf_signer_new(rf_signing signing) {
    static atomic_uint_least64_t signers;
    return (rf_signer){++signers, .signing = signing};
}

static rf_hash128 hash_call(const rf_expression *e) {
    uint64_t words[] = {e->kind, (uint64_t)e->count, e->after != NULL, 0, 0, 0, 0};
    if (e->kind == RF_EXPRESSION_METHOD) words[3] = e->draws;
    if (e->kind == RF_EXPRESSION_NUMBER) {
        words[3] = e->number.type;
        memcpy(&words[4], &e->number.real, sizeof e->number.real);
        memcpy(&words[5], &e->number.integer, sizeof e->number.integer);
    }
    return rf_hash128_of(rf_hash128_of((rf_hash128){0}, words, sizeof words), e->text,
                         strlen(e->text));
}

/* Each copy takes microseconds, so only a few pieces are read. A GPU that fails here fails again in
 * the computation, which reports it. */
static rf_hash128 hash_device_sample(rf_hash128 hash, const rf_shared_source *source) {
    const riffle_source *given = &source->given;
    int gpu = source->info->handle->gpu_number - 1;
    rf_error err = {0};
    rf_cuda_synchronize(gpu, &err);
    int64_t bytes = rf_array_size(&source->shape) * rf_dtype_size(source->shape.dtype);
    int64_t step =
        RF_MAX((bytes - DEVICE_PIECE_BYTES) / (DEVICE_PIECES - 1), (int64_t)DEVICE_PIECE_BYTES);
    for (int64_t first = 0; first < bytes; first += step) {
        char piece[DEVICE_PIECE_BYTES];
        int64_t size = RF_MIN(bytes - first, (int64_t)sizeof piece);
        if (rf_cuda_copy(gpu, piece, (const char *)given->array.data + first, size, &err) != RF_OK)
            break;
        hash = rf_hash128_of(hash, piece, (size_t)size);
    }
    return hash;
}

/* Zero for elements that cannot be read here: those of a reader, or of other ranks. */
static rf_hash128 hash_elements(const rf_shared_source *source) {
    const riffle_source *given = &source->given;
    const rf_array_source *opened = source->info->handle;
    rf_source_pinning pinning = opened->pinning;
    bool is_on_host = rf_wrapped_is_whole_on_host(source);
    bool is_on_gpu = opened->gpu_number && !given->own_rows && !given->has_strides;
    rf_hash128 hash;
    if (opened->ops->identity(opened, &hash) || !(is_on_host || is_on_gpu) ||
        (pinning.pin && pinning.pin(pinning.user)))
        return hash;
    hash = is_on_host ? (rf_hash128){.low = rf_source_checksum(source->info)}
                      : hash_device_sample(hash, source);
    if (pinning.unpin) pinning.unpin(pinning.user);
    return hash;
}

static rf_hash128 hash_source(rf_signer *signer, const rf_shared_source *source) {
    if (signer->ignores_sources) return (rf_hash128){0};
    rf_hash128 parts[] = {hash_elements(source), {0}};
    if (signer->signing == RF_SOURCES_NUMBERED) parts[1].low = (uint64_t)signer->sources++;
    return rf_hash128_of(rf_wrapped_hash_layout(source), parts, sizeof parts);
}

static bool is_signed(const rf_signer *signer, const rf_expression *e) {
    return e->signatures[signer->signing].signer == signer->number;
}

static rf_hash128 signature(const rf_signer *signer, const rf_expression *e) {
    return e->signatures[signer->signing].hash;
}

rf_hash128 rf_signature_of_head(const rf_signer *signer, const rf_expression *e) {
    return e->kind == RF_EXPRESSION_SOURCE ? signature(signer, e) : hash_call(e);
}

static void sign(rf_signer *signer, rf_expression *e) {
    rf_hash128 hash =
        e->kind == RF_EXPRESSION_SOURCE ? hash_source(signer, e->wrapped.source) : hash_call(e);
    for (int i = 0; i < rf_expression_part_count(e); i++) {
        rf_hash128 part = signature(signer, rf_expression_part(e, i));
        hash = rf_hash128_of(hash, &part, sizeof part);
    }
    e->signatures[signer->signing].signer = signer->number;
    e->signatures[signer->signing].hash = hash;
}

/* Nothing bounds the length of a chain of calls, so the way back is kept in the expressions. */
rf_hash128 rf_signature_of(rf_signer *signer, rf_expression *expression) {
    expression->walk.from = NULL;
    expression->walk.next_part = 0;
    for (rf_expression *e = expression; e && !is_signed(signer, e);) {
        if (e->walk.next_part == rf_expression_part_count(e)) {
            sign(signer, e);
            e = e->walk.from;
            continue;
        }
        rf_expression *part = rf_expression_part(e, e->walk.next_part++);
        if (is_signed(signer, part)) continue;
        part->walk.from = e;
        part->walk.next_part = 0;
        e = part;
    }
    return signature(signer, expression);
}
