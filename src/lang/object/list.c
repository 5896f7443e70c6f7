#include "lang/object/list.h"

#include "lang/object/convert.h"
#include "lang/object/index.h"
#include "lang/object/items.h"
#include "lang/object/slice.h"
#include "lang/object/strings.h"

#include <inttypes.h>

rf_object *rf_new_list(rf_context *cx) { return rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0); }

rf_object *rf_new_named_tuple(rf_context *cx, const char *const *names, rf_object *const *items) {
    int count = 0;
    while (names[count]) count++;
    rf_object *tuple = rf_new_sequence(cx, RF_OBJECT_TUPLE, items, count);
    tuple->item_names = names;
    return tuple;
}

int64_t rf_position_in(rf_context *cx, const rf_object *x, int64_t count, rf_object *index) {
    if (rf_is_array(index) && !rf_is_integer(cx, index))
        RF_REFUSE_AS(cx, TYPE,
                     "only an array can be indexed by an array; write array([...])[index]");
    int64_t at = rf_to_computed_integer(cx, index, "this index");
    if (at < -count || at >= count)
        RF_REFUSE_AS(cx, INDEX, "index %" PRId64 " is out of range for %s of length %" PRId64, at,
                     rf_describe(cx, x), count);
    return at < 0 ? at + count : at;
}

rf_object *rf_sequence_get(rf_context *cx, const rf_object *x, rf_object *index) {
    if (index->kind != RF_OBJECT_SLICE) return x->items[rf_position_in(cx, x, x->count, index)];
    rf_py_range range = rf_compute_slice(cx, index, x->count);
    rf_object *part = rf_new_sequence(cx, x->kind, NULL, 0);
    part->is_ndarray = x->is_ndarray;
    for (int i = 0; i < range.count; i++)
        rf_append(cx, part, x->items[range.start + i * range.step]);
    return part;
}

rf_object *rf_range_item(rf_context *cx, const rf_object *x, int64_t position) {
    return rf_new_int(cx, x->range.start + (rf_wide)position * x->range.step);
}

static rf_object *range_get(rf_context *cx, rf_object *x, rf_object *index) {
    if (index->kind != RF_OBJECT_SLICE)
        return rf_range_item(cx, x, rf_position_in(cx, x, x->range.count, index));
    rf_py_range taken = rf_compute_slice(cx, index, x->range.count);
    rf_object *part = rf_object_new(cx, RF_OBJECT_RANGE);
    part->range = (rf_py_range){x->range.start + taken.start * x->range.step,
                                taken.step * x->range.step, taken.count};
    return part;
}

void rf_list_splice(rf_context *cx, rf_object *list, int64_t start, int64_t removed,
                    rf_object *const *items, int count) {
    int64_t tail = list->count - start - removed;
    rf_spend(cx, tail + count);
    for (int64_t i = removed; i < count; i++) rf_append(cx, list, items[0]);
    memmove(list->items + start + count, list->items + start + removed,
            (size_t)tail * sizeof(rf_object *));
    for (int i = 0; i < count; i++) list->items[start + i] = items[i];
    list->count = (int)(start + count + tail);
}

int64_t rf_list_clamp(rf_context *cx, const rf_object *list, rf_object *index) {
    int64_t at = rf_to_computed_integer(cx, index, "this index");
    return at < 0 ? RF_MAX(at + list->count, 0) : RF_MIN(at, list->count);
}

void rf_list_delete(rf_context *cx, rf_object *list, rf_object *index) {
    rf_py_range gone = index->kind == RF_OBJECT_SLICE
                           ? rf_compute_slice(cx, index, list->count)
                           : (rf_py_range){rf_position_in(cx, list, list->count, index), 1, 1};
    if (gone.step == 1 && gone.count) {
        rf_list_splice(cx, list, gone.start, gone.count, NULL, 0);
        return;
    }
    for (int64_t i = 0; i < gone.count; i++) /* from the end, so that the rest stay in place */
        rf_list_splice(cx, list, gone.start + (gone.step < 0 ? i : gone.count - 1 - i) * gone.step,
                       1, NULL, 0);
}

static void list_set(rf_context *cx, rf_object *list, rf_object *index, rf_object *value) {
    if (index->kind != RF_OBJECT_SLICE) {
        list->items[rf_position_in(cx, list, list->count, index)] = value;
        return;
    }
    rf_object *fresh = rf_new_list(cx), *start = index->items[0], *step = index->items[2];
    rf_extend(cx, fresh, value);
    rf_py_range range = rf_compute_slice(cx, index, list->count);
    if (step->kind == RF_OBJECT_NONE || rf_to_computed_integer(cx, step, "a step") == 1) {
        rf_list_splice(cx, list, start->kind == RF_OBJECT_NONE ? 0 : rf_list_clamp(cx, list, start),
                       range.count, fresh->items, fresh->count);
        return;
    }
    if (fresh->count != range.count)
        RF_REFUSE(cx, "cannot assign %d items to a slice of %" PRId64 " that has a step",
                  fresh->count, range.count);
    for (int i = 0; i < fresh->count; i++)
        list->items[range.start + i * range.step] = fresh->items[i];
}

static rf_object *range_length(rf_context *cx, rf_object *x) {
    return rf_new_int(cx, x->range.count);
}

static rf_object *sequence_get(rf_context *cx, rf_object *x, rf_object *index) {
    if (rf_is_attribute_array(x) && index->kind != RF_OBJECT_SLICE && !rf_is_integer(cx, index))
        return rf_index_array(cx, rf_attribute_as_array(cx, x), index);
    return rf_sequence_get(cx, x, index);
}

const rf_protocol rf_tuple_protocol = {.class_name = "tuple", .get_item = sequence_get};
const rf_protocol rf_list_protocol = {
    .class_name = "list", .get_item = sequence_get, .set_item = list_set};
const rf_protocol rf_range_protocol = {
    .class_name = "range", .get_item = range_get, .length = range_length};
