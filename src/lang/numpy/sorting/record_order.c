#include "lang/numpy/sorting/record_order.h"

#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/object/lists.h"
#include "lang/object/str.h"
#include "lang/object/strings.h"

/* Puts the keys of x before those in the list, since for lexsort() the last decides most. */
static void add_keys(rf_context *cx, rf_object *keys, rf_object *x, rf_names first) {
    const rf_composite *records = rf_as_composite(cx, x);
    if (!records || records->type->kind != RF_TYPE_RECORD) {
        rf_list_splice(cx, keys, 0, 0, &x, 1);
        return;
    }
    for (int i = 0; i < first.count; i++)
        add_keys(cx, keys, rf_get_item(cx, x, rf_new_text(cx, first.at[i])), (rf_names){0});
    for (int member = 0; member < records->type->member_count; member++) {
        const char *name = records->type->members[member].name;
        bool is_taken = false;
        for (int i = 0; i < first.count; i++) is_taken |= !strcmp(name, first.at[i]);
        if (!is_taken) add_keys(cx, keys, rf_get_item(cx, x, rf_new_text(cx, name)), (rf_names){0});
    }
}

rf_object *rf_order_of_records(rf_context *cx, rf_object *records, rf_object *first,
                               rf_object *axis) {
    rf_refuse_lists(cx, rf_as_composite(cx, records));
    rf_object *keys = rf_new_list(cx);
    add_keys(cx, keys, records, first ? rf_to_texts(cx, first, "order") : (rf_names){0});
    for (int i = 0; i < keys->count; i++)
        if (rf_array_shape(cx, keys->items[i]).ndim != rf_array_shape(cx, records).ndim)
            RF_REFUSE_AS(cx, UNSUPPORTED,
                         "records with a field that is an array have no order; sort by other "
                         "fields, as in t[argsort(t[\"a\"])]");
    return RF_NUMPY(cx, "lexsort", keys, axis);
}
