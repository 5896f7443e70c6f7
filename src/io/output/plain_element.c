/* Elements as NumPy holds them in memory. */
#include "base/leaves.h"
#include "base/numpy_text.h"
#include "io/output/element.h"

#include <endian.h>
#include <inttypes.h>

typedef struct {
    rf_arena *arena;
    const int64_t *leaf_bytes;
    rf_element_leaf *leaves;
    rf_element *element;
} describing;

static int64_t repeats_of(const rf_type *type) {
    int64_t repeats = 1;
    for (int axis = 0; axis < type->ndim; axis++) repeats *= type->dim[axis];
    return repeats;
}

/* An element has `count` values of the type, whose first leaf is `leaf`. Returns the bytes of one.
 */
static int64_t measure(describing *d, const rf_type *type, int leaf, int64_t count) {
    if (type->kind == RF_TYPE_RECORD) {
        int64_t bytes = 0;
        for (const rf_member *m = type->members; m < type->members + type->member_count; m++) {
            bytes += repeats_of(m->type) * measure(d, m->type, leaf, count * repeats_of(m->type));
            leaf += m->type->leaf_count;
        }
        return bytes;
    }
    rf_element_leaf *l = &d->leaves[leaf];
    l->count = count;
    l->room = l->width = d->leaf_bytes[leaf] / RF_MAX(count, 1);
    if (type->kind != RF_TYPE_STRING) return l->room;
    l->is_utf32 = type->is_text || (!type->length && !type->is_binary);
    if (l->is_utf32) return l->room = 4 * RF_MAX(l->width, 1);
    return l->room = type->length ? type->length : RF_MAX(l->width, 1);
}

static void place(describing *d, const rf_type *type, int leaf, const int64_t *offsets,
                  int64_t count) {
    if (type->kind != RF_TYPE_RECORD) {
        d->leaves[leaf].offsets = offsets;
        return;
    }
    int64_t start = 0;
    for (const rf_member *m = type->members; m < type->members + type->member_count; m++) {
        int64_t repeats = repeats_of(m->type), stride = measure(d, m->type, leaf, count * repeats);
        int64_t *finer = RF_NEW(d->arena, int64_t, count * repeats);
        for (int64_t at = 0; at < count * repeats; at++)
            finer[at] = offsets[at / repeats] + start + at % repeats * stride;
        place(d, m->type, leaf, finer, count * repeats);
        start += repeats * stride;
        leaf += m->type->leaf_count;
    }
}

static void describe(void *context) {
    static const int64_t start = 0;
    describing *d = context;
    rf_element *element = d->element;
    element->leaves = d->leaves = RF_NEW(d->arena, rf_element_leaf, element->leaf_count);
    element->bytes = element->stored_bytes = measure(d, element->type, 0, 1);
    place(d, element->type, 0, &start, 1);
    element->verbatim = element->leaf_count == 1 && d->leaves->count == 1 && !d->leaves->is_utf32 &&
                        d->leaves->width == element->bytes;
}

rf_status rf_element_describe_plain(rf_arena *arena, const rf_type *type, const int64_t *leaf_bytes,
                                    int leaf_count, rf_element *out, rf_error *err) {
    *out = (rf_element){.type = type, .leaf_count = leaf_count};
    return rf_arena_guard(arena, describe, &(describing){arena, leaf_bytes, .element = out}, err);
}

const char *rf_element_leaf_name(rf_arena *arena, const rf_element *element, int leaf) {
    const rf_type *type = rf_leaf_type(element->type, leaf);
    const rf_element_leaf *l = &element->leaves[leaf];
    char order = BYTE_ORDER == LITTLE_ENDIAN ? '<' : '>';
    if (l->is_utf32) return rf_arena_printf(arena, "%cU%" PRId64, order, l->room / 4);
    if (type->kind == RF_TYPE_STRING) return rf_arena_printf(arena, "|S%" PRId64, l->room);
    return rf_numpy_type_string(arena, type);
}
