/* Decodes a shard whole: one that lies within another, or that has codecs around it. */
#include "base/strided_copy.h"
#include "io/zarr/chunks.h"
#include "io/zarr/shard.h"

typedef struct {
    rf_zarr_decoder decoder; /* for its chunks */
    const rf_zarr_layout *layout;
    const char *stored;
    rf_zarr_extent *index;
    char *chunk;        /* room for one */
    void **attachments; /* as many as the index has entries */
} shard;

/* Copies the chunk in hand to its place in the shard. */
static void put_chunk(const shard *s, const int64_t *corner, char *whole) {
    const rf_zarr_layout *layout = s->layout;
    rf_copy_loop loops[RF_MAX_DIMS] = {0};
    int64_t size = s->decoder.element_bytes, from = size, to = size;
    for (int i = layout->ndim - 1; i >= 0; i--) {
        int axis = layout->order[i];
        loops[i] = (rf_copy_loop){layout->chunk[axis], from, to};
        whole += corner[axis] * to;
        from *= layout->chunk[axis];
        to *= layout->shard[axis];
    }
    rf_copy_strided(whole, s->chunk, loops, layout->ndim, size);
}

static rf_status decode_chunks(const shard *s, char *whole, rf_error *err) {
    int64_t corner[RF_MAX_DIMS] = {0}, size = s->decoder.element_bytes;
    do {
        int64_t place = rf_zarr_place_in_shard(s->layout, corner);
        rf_zarr_extent extent = s->index[place];
        if (extent.offset == RF_ZARR_ABSENT)
            rf_repeat(s->chunk, rf_zarr_chunk_elements(s->layout) * size, s->decoder.fill, size);
        else if (rf_zarr_decode(s->decoder, s->layout,
                                (rf_blob){s->stored + extent.offset, extent.bytes}, s->chunk,
                                &s->attachments[place], err) != RF_OK)
            return err->status;
        put_chunk(s, corner, whole);
    } while (rf_zarr_next_chunk(s->layout, corner));
    return RF_OK;
}

/* Moves them out of the attachments of their chunks, into one. */
static rf_status gather_strings(rf_zarr_string *strings, int64_t count, void **attachment,
                                rf_error *err) {
    size_t size = 1;
    for (int64_t i = 0; i < count; i++) size += strings[i].bytes ? strings[i].length : 0;
    char *to = *attachment = malloc(size);
    if (!to) return rf_fail_memory(err);
    for (rf_zarr_string *string = strings; string < strings + count; string++) {
        if (!string->bytes) continue;
        string->bytes = memcpy(to, string->bytes, string->length);
        to += string->length;
    }
    return RF_OK;
}

static rf_status decode_plain_shard(rf_zarr_decoder decoder, const char *stored, int64_t size,
                                    char *whole, void **attachment, rf_error *err) {
    const rf_zarr_layout *layout = decoder.inner++;
    int64_t index_bytes = rf_zarr_index_bytes(layout), chunks = rf_zarr_chunks_in_shard(layout);
    int64_t elements = rf_zarr_chunk_elements(layout);
    if (size < index_bytes) return rf_fail(err, RF_ERR_DATA, RF_ZARR_SHORT_SHARD);
    shard s = {decoder,
               layout,
               stored,
               .index = malloc((size_t)index_bytes),
               .chunk = malloc((size_t)(elements * decoder.element_bytes)),
               .attachments = calloc((size_t)chunks, sizeof(void *))};
    if (s.index && s.chunk && s.attachments) {
        memcpy(s.index, stored + rf_zarr_index_address(layout, size), (size_t)index_bytes);
        const char *fault = rf_zarr_index_decode(layout, s.index, size);
        if (fault)
            rf_fail(err, RF_ERR_DATA, "%s", fault);
        else if (decode_chunks(&s, whole, err) == RF_OK && layout->has_varying_strings)
            gather_strings((rf_zarr_string *)whole, chunks * elements, attachment, err);
        for (int64_t i = 0; i < chunks; i++) free(s.attachments[i]);
    } else {
        rf_fail_memory(err);
    }
    free(s.index);
    free(s.chunk);
    free(s.attachments);
    return err->status;
}

rf_status rf_zarr_decode_shard(rf_zarr_decoder decoder, const rf_zarr_layout *layout,
                               rf_blob stored, char *chunk, void **attachment, rf_error *err) {
    int64_t whole = rf_zarr_chunk_elements(layout) * decoder.element_bytes, size;
    const char *bytes;
    rf_codec *codec; /* its buffers hold the shard while another decodes the chunks */
    if (rf_codec_open(&codec, err) == RF_OK &&
        rf_codec_decode_unsized(codec, &layout->filters, stored.bytes, (int64_t)stored.size,
                                whole + RF_ZARR_MOST_STRING_BYTES, &bytes, &size, err) == RF_OK)
        decode_plain_shard(decoder, bytes, size, chunk, attachment, err);
    rf_codec_close(codec);
    return err->status;
}
