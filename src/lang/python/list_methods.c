#include "lang/python/list_methods.h"

#include "lang/numpy/operators/compare.h"
#include "lang/numpy/operators/operators.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"

static rf_object *none(rf_context *cx) { return rf_object_new(cx, RF_OBJECT_NONE); }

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
    rf_list_splice(cx, call->arg[0], rf_list_clamp(cx, call->arg[0], call->arg[1]), 0,
                   &call->arg[2], 1);
    return none(cx);
}

static rf_object *call_pop(rf_context *cx, const rf_call *call) {
    rf_object *list = call->arg[0], *index = call->arg[1] ? call->arg[1] : rf_new_int(cx, -1);
    int64_t at = rf_position_in(cx, list, list->count, index);
    rf_object *item = list->items[at];
    rf_list_splice(cx, list, at, 1, NULL, 0);
    return item;
}

static bool matches_at(rf_context *cx, const rf_call *call, int position) {
    return rf_compute_now(cx, rf_items_equal(cx, call->arg[0]->items[position], call->arg[1])).b8;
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
    rf_list_splice(cx, call->arg[0], find_item(cx, call), 1, NULL, 0);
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

const rf_function rf_tuple_methods[] = {
    {"index", "tuple item", RF_ITERATES, call_index, 0},
    {"count", "tuple item", RF_ITERATES, call_count, 0},
    {0},
};

const rf_function rf_list_methods[] = {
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
