/* The built-in functions that make something to loop over. */
#include "lang/object/call.h"
#include "lang/object/convert.h"
#include "lang/object/items.h"
#include "lang/object/list.h"
#include "lang/python/list_methods.h"

/* So that no difference or slice of a range overflows. */
#define FARTHEST_BOUND ((int64_t)1 << 60)

static int64_t range_argument(rf_context *cx, rf_object *x, int64_t fallback) {
    int64_t value = x ? rf_to_computed_integer(cx, x, "an argument of range()") : fallback;
    if (value > FARTHEST_BOUND || value < -FARTHEST_BOUND)
        RF_REFUSE(cx, "the arguments of range() are limited to 2**60");
    return value;
}

static rf_object *call_range(rf_context *cx, const rf_call *call) {
    if (call->positional_count < call->argument_count)
        RF_REFUSE(cx, "range() takes no keywords; write range(start, stop, step)");
    int64_t first = range_argument(cx, call->arg[0], 0), start = call->arg[1] ? first : 0;
    int64_t stop = range_argument(cx, call->arg[1], first);
    int64_t step = range_argument(cx, call->arg[2], 1);
    if (!step) RF_REFUSE(cx, "the step of range() cannot be zero");
    int64_t count = (stop - start + step + (step > 0 ? -1 : 1)) / step;
    rf_object *range = rf_object_new(cx, RF_OBJECT_RANGE);
    range->range = (rf_py_range){start, step, RF_MAX(count, 0)};
    return range;
}

typedef struct {
    rf_iterator base;
    rf_iterator **sources;
    int count;
    bool strict;
} zipper;

static rf_object *next_zipped(rf_context *cx, rf_iterator *base) {
    zipper *self = (zipper *)base;
    rf_object *row = rf_new_sequence(cx, RF_OBJECT_TUPLE, NULL, 0);
    for (int i = 0; i < self->count; i++) {
        rf_object *item = rf_next(cx, self->sources[i]);
        if (!item && !self->strict) return NULL;
        if (item) rf_append(cx, row, item);
    }
    if (row->count && row->count < self->count)
        RF_REFUSE(cx, "the arguments of zip() differ in length");
    return row->count ? row : NULL;
}

static rf_object *zip(rf_context *cx, const rf_argument *sources, int count, bool strict) {
    zipper *self = RF_NEW(cx->arena, zipper, 1);
    *self = (zipper){{.next = next_zipped}, RF_NEW(cx->arena, rf_iterator *, count), count, strict};
    for (int i = 0; i < count; i++) self->sources[i] = rf_iterate(cx, sources[i].value);
    return rf_new_iterator(cx, &self->base);
}

static rf_object *call_zip(rf_context *cx, const rf_call *call) {
    bool strict = false;
    for (int i = call->positional_count; i < call->argument_count; i++) {
        const rf_argument *argument = &call->arguments[i];
        if (strcmp(argument->keyword, "strict") != 0)
            RF_REFUSE(cx, "zip() has no argument '%s'; it takes strict=", argument->keyword);
        strict = rf_to_flag(cx, argument->value, false);
    }
    return zip(cx, call->arguments, call->positional_count, strict);
}

static rf_object *call_enumerate(rf_context *cx, const rf_call *call) {
    rf_object *counter = rf_object_new(cx, RF_OBJECT_RANGE);
    int64_t start = call->arg[1] ? rf_to_computed_integer(cx, call->arg[1], "start") : 0;
    counter->range = (rf_py_range){start, 1, INT64_MAX};
    return zip(cx, (rf_argument[]){{.value = counter}, {.value = call->arg[0]}}, 2, false);
}

typedef struct {
    rf_iterator base;
    rf_object *function; /* NULL where filter() tests the items themselves */
    rf_iterator *rows;   /* tuples of its arguments */
    bool filters;
} mapper;

static rf_object *next_mapped(rf_context *cx, rf_iterator *base) {
    mapper *self = (mapper *)base;
    for (rf_object *row; (row = rf_next(cx, self->rows));) {
        rf_argument *arguments = RF_NEW(cx->arena, rf_argument, row->count);
        for (int i = 0; i < row->count; i++)
            arguments[i] = (rf_argument){.value = row->items[i], .at = cx->g->at};
        rf_object *result = self->function
                                ? rf_call_object(cx, self->function, arguments, row->count)
                                : row->items[0];
        if (!self->filters) return result;
        if (rf_to_flag(cx, result, false)) return row->items[0];
    }
    return NULL;
}

/* The variant is true for filter(). */
static rf_object *call_map(rf_context *cx, const rf_call *call) {
    int count = call->argument_count;
    if (call->positional_count < count || count < 2 || (call->variant && count > 2))
        RF_REFUSE_AS(cx, TYPE, "%s() takes a function and an iterable", call->name);
    rf_object *function = call->arguments[0].value;
    mapper *self = RF_NEW(cx->arena, mapper, 1);
    *self = (mapper){{.next = next_mapped},
                     call->variant && function->kind == RF_OBJECT_NONE ? NULL : function,
                     zip(cx, call->arguments + 1, count - 1, false)->iterator,
                     call->variant};
    return rf_new_iterator(cx, &self->base);
}

static rf_object *call_reversed(rf_context *cx, const rf_call *call) {
    rf_object *list = rf_new_list(cx);
    rf_extend(cx, list, call->arg[0]);
    rf_list_reverse(cx, list);
    return rf_new_iterator(cx, rf_iterate(cx, list));
}

static rf_object *call_sorted(rf_context *cx, const rf_call *call) {
    rf_object *list = rf_new_list(cx);
    rf_extend(cx, list, call->arg[0]);
    rf_list_sort(cx, list, call->arg[1], rf_to_flag(cx, call->arg[2], false));
    return list;
}

static rf_object *call_iter(rf_context *cx, const rf_call *call) {
    return rf_new_iterator(cx, rf_iterate(cx, call->arg[0]));
}

static rf_object *call_next(rf_context *cx, const rf_call *call) {
    if (call->arg[0]->kind != RF_OBJECT_ITERATOR)
        RF_REFUSE(cx, "next() takes an iterator, not %s; write next(iter(x))",
                  rf_describe(cx, call->arg[0]));
    rf_object *item = rf_next(cx, call->arg[0]->iterator);
    if (item) return item;
    if (!call->given[1]) RF_REFUSE(cx, "next() found no item; give it a default");
    return call->arg[1] ? call->arg[1] : rf_object_new(cx, RF_OBJECT_NONE);
}

enum { PLAIN = RF_BARE | RF_ITERATES };

const rf_function rf_iteration_functions[] = {
    {"range", "start stop? step?", PLAIN | RF_CLASS, call_range, 0},
    {"zip", NULL, PLAIN, call_zip, 0},
    {"enumerate", "iterable start?", PLAIN, call_enumerate, 0},
    {"map", NULL, PLAIN, call_map, false},
    {"filter", NULL, PLAIN, call_map, true},
    {"reversed", "sequence", PLAIN, call_reversed, 0},
    {"sorted", "iterable key? reverse?", PLAIN, call_sorted, 0},
    {"iter", "iterable", PLAIN, call_iter, 0},
    {"next", "iterator default?", PLAIN, call_next, 0},
    {0},
};
