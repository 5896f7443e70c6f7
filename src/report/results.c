#include "report/results.h"

#include "base/format.h"
#include "report/json.h"

#include <inttypes.h>

enum { MOST_SHOWN_WHOLE = 1000, EDGE_ITEMS = 3 };

/* `index` counts the parts of the array that span `axis` and the later axes. */
static void print_part(rf_arena *arena, const rf_array *array, int axis, int64_t index,
                       bool edges_only, FILE *out) {
    if (axis == array->ndim) {
        fputs(rf_format_scalar(arena, rf_scalar_at(array->dtype, array->data, index)), out);
        return;
    }
    int64_t length = array->dim[axis];
    fputc('[', out);
    for (int64_t i = 0; i < length; i++) {
        if (i > 0) fputs(", ", out);
        if (edges_only && i == EDGE_ITEMS && length > 2 * EDGE_ITEMS) {
            fputs("..., ", out);
            i = length - EDGE_ITEMS;
        }
        print_part(arena, array, axis + 1, index * length + i, edges_only, out);
    }
    fputc(']', out);
}

static void print_array(rf_arena *arena, const rf_array *array, FILE *out) {
    int64_t items = 1; /* elements, or the empty brackets that stand in their place */
    for (int axis = 0; axis < array->ndim && array->dim[axis] > 0; axis++)
        items *= array->dim[axis];
    bool edges_only = items > MOST_SHOWN_WHOLE;
    print_part(arena, array, 0, 0, edges_only, out);
    if (!edges_only) return;
    for (int axis = 0; axis < array->ndim; axis++)
        fprintf(out, "%s%" PRId64, axis ? " x " : " (shape ", array->dim[axis]);
    fputc(')', out);
}

static void print_value(rf_arena *arena, const rf_value *value, bool in_list, FILE *out) {
    switch (value->kind) {
    case RF_VALUE_NONE: fputs("None", out); break;
    case RF_VALUE_TEXT: fprintf(out, in_list ? "'%s'" : "%s", value->text); break;
    case RF_VALUE_ARRAY: print_array(arena, &value->array, out); break;
    case RF_VALUE_LIST:
        fputc('[', out);
        for (int i = 0; i < value->count; i++) {
            if (i > 0) fputs(", ", out);
            print_value(arena, &value->items[i], true, out);
        }
        fputc(']', out);
    }
}

void rf_results_print(rf_arena *arena, const rf_outcome *outcome, FILE *out) {
    for (int i = 0; i < outcome->result_count; i++) {
        fprintf(out, "%s = ", outcome->results[i].name);
        print_value(arena, &outcome->results[i].value, false, out);
        fputc('\n', out);
    }
}

static void add_results(rf_arena *arena, json_object *root, const void *context) {
    const rf_outcome *outcome = context;
    for (int i = 0; i < outcome->result_count; i++)
        rf_json_add_value(arena, root, outcome->results[i].name, &outcome->results[i].value);
}

const char *rf_results_json(rf_arena *arena, const rf_outcome *outcome) {
    return rf_json_text(arena, false, add_results, outcome);
}
