#include "runner/output/staged_records.h"

#include "base/interrupt.h"
#include "base/leaves.h"

/* One write takes so much of the records and of each leaf's strings, or else one row. */
enum { BLOCK_BYTES = 4 << 20 };

typedef struct {
    const rf_outputs *outputs;
    int dataset;
    const rf_shard *part;
    rf_file *staged;
    rf_arena *arena;
    int64_t row, rows; /* of a block, which may be cut short */
    rf_error *err;
} conversion;

static rf_output_form *form_of(const conversion *c) {
    return c->outputs->datasets[c->dataset].sequences;
}

static const rf_type *type_of(const conversion *c) {
    return c->outputs->effects->datasets.at[c->dataset].sequences->type;
}

static bool varies(const conversion *c, int leaf) {
    return rf_length_varies(rf_leaf_type(type_of(c), leaf));
}

static void describe(void *context) {
    const conversion *c = context;
    int count = type_of(c)->leaf_count, ndim = form_of(c)->ndim;
    int64_t *leaf_bytes = RF_NEW(c->arena, int64_t, count);
    const rf_output_dataset *staged = &c->outputs->effects->datasets.at[c->dataset + 1];
    for (int i = 0; i < count; staged += 1 + varies(c, i++)) {
        if (varies(c, i)) continue;
        leaf_bytes[i] = rf_dtype_size(staged->node->dtype);
        for (int axis = ndim; axis < staged->shape.ndim; axis++)
            leaf_bytes[i] *= staged->shape.dim[axis];
    }
    rf_element *element = &form_of(c)->element;
    if (c->part->format->describe_element(c->arena, type_of(c), leaf_bytes, count, element, c->err))
        return;
    rf_element_leaf *leaves =
        rf_arena_copy(c->arena, element->leaves, (size_t)count * sizeof *leaves);
    for (int i = 0; i < count; i++)
        if (varies(c, i))
            leaves[i] = (rf_element_leaf){leaves[i].count, leaves[i].offsets, sizeof(char *),
                                          .room = sizeof(char *)};
    element->leaves = leaves;
}

rf_status rf_staged_records_describe(const rf_outputs *outputs, int dataset, const rf_shard *part,
                                     rf_error *err) {
    conversion c = {outputs, dataset, part, .arena = outputs->request->arena, .err = err};
    return rf_arena_guard(c.arena, describe, &c, err);
}

/* Reads them after `room` bytes of zeros. */
static void *read_staged(const conversion *c, const rf_laid_dataset *from, int64_t first,
                         int64_t bytes, int64_t room) {
    char *read = rf_arena_alloc(c->arena, (size_t)(room + bytes), 1);
    rf_error cause = {0};
    if (rf_file_read(c->staged, from->offsets[0] + first, read + room, bytes, &cause) != RF_OK)
        rf_reraise(c->arena, &cause, (rf_pos){0});
    return read;
}

/* Pointers to the block's strings, of which a row has `each`. It may cut the block short. */
static char **read_strings(conversion *c, const rf_laid_dataset *ends, int64_t each) {
    int64_t size = sizeof(int64_t), before = c->row > 0;
    const int64_t *offsets = read_staged(c, ends, (c->row * each - before) * size,
                                         (c->rows * each + before) * size, !before * size);
    while (c->rows > 1 && offsets[c->rows * each] - offsets[0] > BLOCK_BYTES) c->rows--;
    int64_t count = c->rows * each;
    char *text = read_staged(c, ends + 1, offsets[0], offsets[count] - offsets[0], count);
    rf_error cause = {0};
    if (rf_form_check_string(form_of(c), text + count, offsets[count] - offsets[0], &cause) !=
        RF_OK)
        rf_reraise(c->arena, &cause, (rf_pos){0});
    char **strings = RF_NEW(c->arena, char *, count);
    for (int64_t i = 0; i < count; i++) { /* each moves forward, to have a zero after it */
        size_t length = (size_t)(offsets[i + 1] - offsets[i]);
        strings[i] = memmove(text, text + count - i, length);
        text += length;
        *text++ = '\0';
    }
    return strings;
}

static void write_block(void *context) {
    conversion *c = context;
    const rf_output_form *form = form_of(c);
    const rf_element *element = &form->element;
    char *elements =
        rf_arena_alloc(c->arena, (size_t)(c->rows * form->row_elements), (size_t)element->bytes);
    const rf_laid_dataset *from = &c->outputs->datasets[c->dataset + 1];
    for (int i = 0; i < element->leaf_count; from += 1 + varies(c, i++)) {
        int64_t each = form->row_elements * element->leaves[i].count,
                row_bytes = each * element->leaves[i].width;
        const void *values = varies(c, i)
                                 ? read_strings(c, from, each)
                                 : read_staged(c, from, c->row * row_bytes, c->rows * row_bytes, 0);
        rf_element_pack(element, i, values, c->rows * form->row_elements, elements);
    }
    c->part->format->write_rows(c->part->owned, form,
                                c->row - rf_form_shard_start(form, c->part->shard), c->rows,
                                elements, c->err);
}

rf_status rf_staged_records_write(const rf_outputs *outputs, int dataset, const rf_shard *part,
                                  rf_file *staged, rf_error *err) {
    conversion c = {outputs, dataset, part, staged, .rows = 1, .err = err};
    const rf_output_form *form = form_of(&c);
    if (!form->row_elements || part->is_view) return RF_OK;
    int64_t end = rf_form_shard_start(form, part->shard + 1);
    int64_t most = rf_ceil_div(BLOCK_BYTES, form->row_elements * form->element.bytes);
    for (c.row = rf_form_shard_start(form, part->shard); c.row < end && err->status == RF_OK;) {
        rf_arena brief = {0};
        c.arena = &brief;
        c.rows = RF_MIN(RF_MIN(8 * c.rows, most), end - c.row);
        if (rf_arena_guard(&brief, write_block, &c, err) == RF_OK) rf_interrupt_check(err);
        rf_arena_free(&brief);
        c.row += c.rows;
    }
    return err->status;
}
