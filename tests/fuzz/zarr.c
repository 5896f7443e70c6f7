/* Parses any bytes as Zarr's metadata, and decodes any bytes as a shard's index and as a chunk of
 * the array that it describes. An input is a byte that chooses the document, the document, and
 * perhaps after a NUL the stored bytes, which are also tried as attributes. */
#include "io/inputs/entry.h"
#include "io/zarr/chunks.h"
#include "io/zarr/shard.h"
#include "io/zarr/store.h"
#include "target.h"

enum { MOST_ELEMENTS = 1 << 16 };

typedef struct {
    rf_arena arena;
    const char *file;
    rf_blob document, stored;
    bool has_attributes;
} input;

static void check_element(rf_arena *arena, const rf_zarr_node *node) {
    const rf_numpy_type *element = &node->element;
    assert(node->layout.has_varying_strings || (int64_t)node->fill.size == element->bytes);
    const rf_leaf_shape *shapes = rf_leaves_of(arena, &(rf_entry){.type = element->type});
    for (int i = 0; i < element->type->leaf_count; i++) {
        const rf_field_layout *leaf = &element->leaves[i];
        if (!leaf->values || shapes[i].ndim > RF_MAX_DIMS) continue;
        int64_t end = leaf->offset + leaf->bytes;
        for (int k = 0; k < leaf->array_count; k++)
            end += (int64_t)(leaf->arrays[k].count - 1) * leaf->arrays[k].stride;
        assert(leaf->offset >= 0 && end <= element->bytes);
    }
}

static void decode_index(const rf_zarr_layout *layout, rf_blob shard) {
    int64_t bytes = rf_zarr_index_bytes(layout), last[RF_MAX_DIMS] = {0};
    for (int axis = 0; axis < layout->ndim; axis++) last[axis] = RF_MAX(layout->dim[axis] - 1, 0);
    assert(strlen(rf_zarr_key_of(layout, last).text) > 0 && rf_zarr_file_count(layout) >= 0);
    if (!layout->is_sharded || bytes > (int64_t)shard.size) return;
    int64_t start = rf_zarr_index_address(layout, (int64_t)shard.size);
    rf_zarr_extent *index = malloc((size_t)bytes);
    memcpy(index, (const char *)shard.bytes + start, (size_t)bytes);
    if (!rf_zarr_index_decode(layout, index, (int64_t)shard.size)) {
        rf_zarr_extent chunk = index[rf_zarr_place_in_shard(layout, last)];
        assert(chunk.offset == RF_ZARR_ABSENT || chunk.offset + chunk.bytes <= shard.size);
    }
    free(index);
}

static void decode_chunk(const rf_zarr_node *node, rf_blob stored) {
    const rf_zarr_layout *layout = &node->layout;
    int64_t count = rf_zarr_chunk_elements(layout), bytes = count * node->element.bytes;
    if (count > MOST_ELEMENTS || bytes > 16 * MOST_ELEMENTS || !stored.size) return;
    rf_codec *codec;
    rf_error err = {0};
    if (rf_codec_open(&codec, &err) != RF_OK) abort();
    char *chunk = malloc((size_t)bytes);
    void *attachment = NULL;
    const void *fill = layout->has_varying_strings ? &(rf_zarr_string){0} : node->fill.bytes;
    rf_zarr_decoder decoder = {codec, node->inner, node->element.bytes, fill};
    rf_zarr_decode(decoder, layout, stored, chunk, &attachment, &err);
    assert(err.status == RF_OK || err.status == RF_ERR_DATA);
    const rf_zarr_string *strings = (const rf_zarr_string *)chunk;
    for (int64_t i = 0; layout->has_varying_strings && err.status == RF_OK && i < count; i++)
        if (strings[i].bytes) rf_hash(strings[i].bytes, strings[i].length);
    free(attachment);
    free(chunk);
    rf_codec_close(codec);
}

static void try_input(void *context) {
    input *in = context;
    rf_zarr_node node = rf_zarr_parse(&in->arena, in->file, in->document,
                                      in->has_attributes ? in->stored : (rf_blob){0});
    rf_zarr_apply_conventions(&in->arena, &node);
    rf_packet packed = {.arena = &in->arena};
    for (int i = 0; i < node.attributes.count; i++)
        rf_put_value(&packed, &node.attributes.at[i].value);
    if (!node.is_array || node.obstacle) return;
    check_element(&in->arena, &node);
    decode_index(&node.layout, in->stored);
    decode_chunk(&node, in->stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const files[] = {RF_ZARR_JSON, RF_ZARR_ARRAY, RF_ZARR_ARRAY, RF_ZARR_GROUP};
    if (size == 0) return 0;
    size_t length = strnlen((const char *)data + 1, size - 1), rest = RF_MIN(length + 2, size);
    input in = {.file = files[*data % 4],
                .document = {data + 1, length},
                .stored = {data + rest, size - rest},
                .has_attributes = *data % 4 >= 2};
    if (rf_arena_guard(&in.arena, try_input, &in, &(rf_error){0}) != RF_OK) abort();
    rf_arena_free(&in.arena);
    return 0;
}
