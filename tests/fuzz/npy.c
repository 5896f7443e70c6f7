/* Parses any bytes as a .npy file, and as the layout of a raw one. What is accepted must lie within
 * the file. */
#include "io/npy/header.h"
#include "target.h"

enum { DATA_BYTES = 1 << 16 }; /* that the file has beyond the input */

typedef struct {
    rf_arena arena;
    rf_blob input;
    bool is_raw;
} trial;

static void check_leaf(const rf_field_layout *leaf, int64_t element_bytes) {
    if (leaf->kind == RF_PART_UNREADABLE || !leaf->values) return;
    int64_t end = leaf->offset + leaf->bytes;
    for (int i = 0; i < leaf->array_count; i++)
        end += (int64_t)(leaf->arrays[i].count - 1) * leaf->arrays[i].stride;
    assert(leaf->offset >= 0 && end <= element_bytes);
}

static void parse(void *context) {
    trial *t = context;
    rf_flat_array array = {.file_bytes = (int64_t)t->input.size + DATA_BYTES};
    if (t->is_raw) {
        const char *text = rf_arena_copy(&t->arena, t->input.bytes, t->input.size);
        rf_raw_parse(&t->arena, "in", rf_arena_printf(&t->arena, "/%s", text), &array);
    } else {
        int64_t length = rf_npy_header_bytes(&t->arena, "in", t->input, (int64_t)t->input.size);
        rf_npy_parse(&t->arena, "in", (rf_blob){t->input.bytes, (size_t)length}, &array);
    }
    if (array.obstacle || array.element.type->obstacle) return;
    int64_t bytes = array.element.bytes;
    assert(bytes > 0 && array.ndim >= 0 && array.ndim <= RF_MAX_DIMS);
    for (int axis = 0; axis < array.ndim; axis++) bytes *= array.dim[axis];
    assert(bytes >= 0 && array.address >= 0 && array.address + bytes <= array.file_bytes);
    for (int i = 0; i < array.element.type->leaf_count; i++)
        check_leaf(&array.element.leaves[i], array.element.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int is_raw = 0; is_raw < 2; is_raw++) {
        trial t = {.input = {data, size}, .is_raw = is_raw};
        rf_error err = {0};
        rf_arena_guard(&t.arena, parse, &t, &err);
        assert(err.status == RF_OK || err.status == RF_ERR_IO);
        rf_arena_free(&t.arena);
    }
    return 0;
}
