#include "lang/object/list.h"

#include "lang/numpy/operators.h"
#include "lang/object/compare.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/protocol.h"
#include "lang/object/slice.h"

#include <inttypes.h>

rf_object *rf_new_list(rf_context *cx) { return rf_new_sequence(cx, RF_OBJECT_LIST, NULL, 0); }

static rf_object *none(rf_context *cx) { return rf_object_new(cx, RF_OBJECT_NONE); }

static int64_t position_in(rf_context *cx, const rf_object *x, int64_t count, rf_object *index) {
    if (rf_is_array(index) && !rf_is_integer(cx, index))
        RF_REFUSE(cx, "only an array can be indexed by an array; write array([...])[index]");
    int64_t at = rf_to_computed_integer(cx, index, "this index");
    if (at < -count || at >= count)
        RF_REFUSE(cx, "index %" PRId64 " is out of range for %s of length %" PRId64, at,
                  rf_describe(cx, x), count);
    return at < 0 ? at + count : at;
}

rf_object *rf_sequence_get(rf_context *cx, const rf_object *x, rf_object *index) {
    if (index->kind != RF_OBJECT_SLICE) return x->items[position_in(cx, x, x->count, index)];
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

rf_object *rf_range_get(rf_context *cx, const rf_object *x, rf_object *index) {
    if (index->kind != RF_OBJECT_SLICE)
        return rf_range_item(cx, x, position_in(cx, x, x->range.count, index));
    rf_py_range taken = rf_compute_slice(cx, index, x->range.count);
    rf_object *part = rf_object_new(cx, RF_OBJECT_RANGE);
    part->range = (rf_py_range){x->range.start + taken.start * x->range.step,
                                taken.step * x->range.step, taken.count};
    return part;
}

/* Puts `count` items in place of `removed` at `start`. They may not be the list's own. */
static void splice(rf_context *cx, rf_object *list, int64_t start, int64_t removed,
                   rf_object *const *items, int count) {
    int64_t tail = list->count - start - removed;
    rf_spend(cx, tail + count);
    for (int64_t i = removed; i < count; i++) rf_append(cx, list, items[0]);
    memmove(list->items + start + count, list->items + start + removed,
            (size_t)tail * sizeof(rf_object *));
    for (int i = 0; i < count; i++) list->items[start + i] = items[i];
    list->count = (int)(start + count + tail);
}

/* Where a slice's bound, or insert(), puts an index. */
static int64_t clamped(rf_context *cx, const rf_object *list, rf_object *index) {
    int64_t at = rf_to_computed_integer(cx, index, "this index");
    return at < 0 ? RF_MAX(at + list->count, 0) : RF_MIN(at, list->count);
}

void rf_list_set(rf_context *cx, rf_object *list, rf_object *index, rf_object *value) {
    if (index->kind != RF_OBJECT_SLICE) {
        list->items[position_in(cx, list, list->count, index)] = value;
        return;
    }
    rf_object *fresh = rf_new_list(cx), *start = index->items[0], *step = index->items[2];
    rf_extend(cx, fresh, value);
    rf_py_range range = rf_compute_slice(cx, index, list->count);
    if (step->kind == RF_OBJECT_NONE || rf_to_computed_integer(cx, step, "a step") == 1) {
        splice(cx, list, start->kind == RF_OBJECT_NONE ? 0 : clamped(cx, list, start), range.count,
               fresh->items, fresh->count);
        return;
    }
    if (fresh->count != range.count)
        RF_REFUSE(cx, "cannot assign %d items to a slice of %" PRId64 " that has a step",
                  fresh->count, range.count);
    for (int i = 0; i < fresh->count; i++)
        list->items[range.start + i * range.step] = fresh->items[i];
}

rf_object *rf_list_operate_in_place(rf_context *cx, rf_operator op, rf_object *list,
                                    rf_object *operand) {
    if (op == RF_PLUS && !list->is_ndarray && operand->kind != RF_OBJECT_NUMBER &&
        !rf_is_array(operand)) {
        rf_extend(cx, list, operand);
        return list;
    }
    const rf_object *result = rf_operate(cx, op, list, operand);
    if (result->kind != RF_OBJECT_LIST)
        RF_REFUSE(cx, "write x = x %s y to make a list an array, or x.append(y) to add an item",
                  rf_operator_spelling(op));
    *list = *result;
    return list;
}

void rf_list_reverse(rf_context *cx, rf_object *list) {
    rf_spend(cx, list->count);
    for (int low = 0, high = list->count - 1; low < high; low++, high--) {
        rf_object *item = list->items[low];
        list->items[low] = list->items[high];
        list->items[high] = item;
    }
}

rf_object *rf_sort_key(rf_context *cx, rf_object *key, rf_object *item) {
    if (!key) return item;
    return rf_call_object(cx, key, &(rf_argument){.value = item, .at = cx->g->at}, 1);
}

typedef struct {
    rf_object *key, *item;
} keyed;

/* Not qsort, which is unstable and cannot be left by raising. */
static void merge_sort(rf_context *cx, keyed *all, keyed *spare, int count, bool reverse) {
    if (count < 2) return;
    int half = count / 2;
    merge_sort(cx, all, spare, half, reverse);
    merge_sort(cx, all + half, spare, count - half, reverse);
    memcpy(spare, all, (size_t)half * sizeof *all);
    for (int left = 0, right = half, filled = 0; left < half; filled++) {
        bool takes_right =
            right < count && (reverse ? rf_precedes(cx, spare[left].key, all[right].key)
                                      : rf_precedes(cx, all[right].key, spare[left].key));
        all[filled] = takes_right ? all[right++] : spare[left++];
    }
}

void rf_list_sort(rf_context *cx, rf_object *list, rf_object *key, bool reverse) {
    int count = list->count;
    rf_spend(cx, 2 * (int64_t)count * (int64_t)sizeof(keyed));
    keyed *all = RF_NEW(cx->arena, keyed, 2 * count);
    for (int i = 0; i < count; i++) all[i].item = list->items[i];
    for (int i = 0; i < count; i++) all[i].key = rf_sort_key(cx, key, all[i].item);
    if (list->count != count) RF_REFUSE(cx, "the list changed while it was being sorted");
    merge_sort(cx, all, all + count, count, reverse);
    for (int i = 0; i < count; i++) list->items[i] = all[i].item;
}

static rf_object *call_append(rf_context *cx, const rf_call *call) {
    rf_append(cx, call->arg[0], call->arg[1]);
    return none(cx);
}

static rf_object *call_extend(rf_context *cx, const rf_call *call) {
    rf_extend(cx, call->arg[0], call->arg[1]);
    return none(cx);
}

static rf_object *call_insert(rf_context *cx, const rf_call *call) {
    splice(cx, call->arg[0], clamped(cx, call->arg[0], call->arg[1]), 0, &call->arg[2], 1);
    return none(cx);
}

static rf_object *call_pop(rf_context *cx, const rf_call *call) {
    rf_object *list = call->arg[0], *index = call->arg[1] ? call->arg[1] : rf_new_int(cx, -1);
    int64_t at = position_in(cx, list, list->count, index);
    rf_object *item = list->items[at];
    splice(cx, list, at, 1, NULL, 0);
    return item;
}

static bool matches_at(rf_context *cx, const rf_call *call, int position) {
    return rf_decide(cx, rf_items_equal(cx, call->arg[0]->items[position], call->arg[1]),
                     "compare with == and choose with where(condition, a, b)");
}

static int find_item(rf_context *cx, const rf_call *call) {
    for (int i = 0; i < call->arg[0]->count; i++)
        if (matches_at(cx, call, i)) return i;
    RF_REFUSE(cx, "%s() found no such item; test with 'in' first", call->name);
}

static rf_object *call_index(rf_context *cx, const rf_call *call) {
    return rf_new_int(cx, find_item(cx, call));
}

static rf_object *call_remove(rf_context *cx, const rf_call *call) {
    splice(cx, call->arg[0], find_item(cx, call), 1, NULL, 0);
    return none(cx);
}

static rf_object *call_count(rf_context *cx, const rf_call *call) {
    int count = 0;
    for (int i = 0; i < call->arg[0]->count; i++) count += matches_at(cx, call, i);
    return rf_new_int(cx, count);
}

static rf_object *call_copy(rf_context *cx, const rf_call *call) {
    const rf_object *list = call->arg[0];
    rf_object *copy = rf_new_sequence(cx, RF_OBJECT_LIST, list->items, list->count);
    copy->is_ndarray = list->is_ndarray;
    return copy;
}

static rf_object *call_reverse(rf_context *cx, const rf_call *call) {
    rf_list_reverse(cx, call->arg[0]);
    return none(cx);
}

static rf_object *call_sort(rf_context *cx, const rf_call *call) {
    rf_list_sort(cx, call->arg[0], call->arg[1], rf_to_flag(cx, call->arg[2], false));
    return none(cx);
}

static const rf_function tuple_methods[] = {
    {"index", "tuple item", RF_ITERATES, call_index, 0},
    {"count", "tuple item", RF_ITERATES, call_count, 0},
    {0},
};

static const rf_function list_methods[] = {
    {"append", "list item", RF_ITERATES, call_append, 0},
    {"extend", "list items", RF_ITERATES, call_extend, 0},
    {"insert", "list index item", RF_ITERATES, call_insert, 0},
    {"pop", "list index?", 0, call_pop, 0},
    {"remove", "list item", RF_ITERATES, call_remove, 0},
    {"index", "list item", RF_ITERATES, call_index, 0},
    {"count", "list item", RF_ITERATES, call_count, 0},
    {"copy", "list", 0, call_copy, 0},
    {"reverse", "list", 0, call_reverse, 0},
    {"sort", "list key? reverse?", 0, call_sort, 0},
    {0},
};

static rf_object *range_length(rf_context *cx, rf_object *x) {
    return rf_new_int(cx, x->range.count);
}

const rf_protocol rf_tuple_protocol = {.class_name = "tuple", .methods = tuple_methods};
const rf_protocol rf_list_protocol = {.class_name = "list", .methods = list_methods};
const rf_protocol rf_range_protocol = {.class_name = "range", .length = range_length};
