#include "report/results.h"

#include "base/format.h"
#include "io/output/json.h"

static void print_value(rf_arena *arena, const rf_value *value, bool in_list, FILE *out) {
    switch (value->kind) {
    case RF_VALUE_NONE: fputs("None", out); break;
    case RF_VALUE_TEXT: fprintf(out, in_list ? "'%s'" : "%s", value->text); break;
    case RF_VALUE_ARRAY: fputs(rf_format_array(arena, &value->array, NULL, NULL), out); break;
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
        const rf_result *result = &outcome->results[i];
        if (!result->end) fprintf(out, "%s = ", result->name);
        print_value(arena, &result->value, false, out);
        fputs(result->end ? result->end : "\n", out);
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
