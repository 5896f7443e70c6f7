#include "report/tune.h"

#include <inttypes.h>

static void print_candidate(const rf_contest *contest, int index, FILE *out) {
    const rf_tuning_trial *candidate = &contest->candidates[index];
    fprintf(out, "%-7s", rf_tuned_name(contest->family));
    for (rf_knob knob = 0; knob < RF_KNOB_COUNT; knob++) {
        int width = (int)strlen(rf_knob_ranges[knob].name), value = candidate->knobs.of[knob];
        if (value)
            fprintf(out, "  %*d", width, value);
        else
            fprintf(out, "  %*s", width, "-");
    }
    fprintf(out, " %9.3f  %5.2fx%s\n", 1e3 * candidate->seconds,
            contest->candidates[0].seconds / candidate->seconds,
            index == contest->winner ? "  chosen" : "");
}

void rf_tune_print(const rf_autotune *autotune, FILE *out) {
    fprintf(out, "%s, %" PRId64 " elements\n\nkernels", autotune->model, autotune->elements);
    for (rf_knob knob = 0; knob < RF_KNOB_COUNT; knob++)
        fprintf(out, "  %s", rf_knob_ranges[knob].name);
    fputs("        ms   speed\n", out);
    for (int i = 0; i < RF_AUTOTUNE_CONTESTS; i++) {
        for (int index = 0; index < autotune->contests[i].count; index++)
            print_candidate(&autotune->contests[i], index, out);
        fputc('\n', out);
    }
    fprintf(out, "Runs on this model will use the chosen settings, which are in %s\n",
            autotune->path);
}
