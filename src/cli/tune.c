#include "cli/tune.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

#define REFUSE(arena, ...) rf_raise(arena, RF_ERR_JOB, (rf_pos){0}, __VA_ARGS__)

static rf_knob find_knob(rf_arena *arena, const char *source, const char *key) {
    rf_nearest nearest = {.wanted = key};
    const char *keys = "";
    for (rf_knob knob = 0; knob < RF_KNOB_COUNT; knob++) {
        const char *name = rf_knob_ranges[knob].name;
        if (strcmp(key, name) == 0) return knob;
        rf_nearest_offer(&nearest, name);
        keys = rf_arena_printf(arena, "%s%s%s", keys, knob ? ", " : "", name);
    }
    if (nearest.best)
        REFUSE(arena, "%s has no key '%s'; did you mean %s?", source, key, nearest.best);
    REFUSE(arena, "%s has no key '%s'; the keys are %s", source, key, keys);
}

static int parse_value(rf_arena *arena, const char *source, rf_knob knob, const char *text) {
    const rf_knob_range *range = &rf_knob_ranges[knob];
    int64_t value = strtoll(text, NULL, 10);
    if (!text[strspn(text, "0123456789")] && rf_knob_allows(knob, value)) return (int)value;
    REFUSE(arena, "%s %s takes %s from %d to %d, not '%s'", source, range->name,
           range->step > 1 ? rf_arena_printf(arena, "a multiple of %d", range->step)
                           : "a whole number",
           range->step, range->most, text);
}

void rf_tune_parse(rf_arena *arena, const char *source, const char *settings, rf_knobs *knobs) {
    for (char *rest = rf_arena_printf(arena, "%s", settings); rest;) {
        char *key = strsep(&rest, ","), *equals = strchr(key, '=');
        if (!equals)
            REFUSE(arena, "%s takes KEY=VALUE, such as block_size=256, not '%s'", source, key);
        *equals = '\0';
        rf_knob knob = find_knob(arena, source, key);
        knobs->of[knob] = parse_value(arena, source, knob, equals + 1);
    }
}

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

void rf_tune_print(const rf_autotune *sweep, FILE *out) {
    fprintf(out, "%s, %" PRId64 " elements\n\nkernels", sweep->model, sweep->elements);
    for (rf_knob knob = 0; knob < RF_KNOB_COUNT; knob++)
        fprintf(out, "  %s", rf_knob_ranges[knob].name);
    fputs("        ms   speed\n", out);
    for (int i = 0; i < RF_AUTOTUNE_CONTESTS; i++) {
        for (int index = 0; index < sweep->contests[i].count; index++)
            print_candidate(&sweep->contests[i], index, out);
        fputc('\n', out);
    }
    fprintf(out, "Runs on this model will use the chosen settings, which are in %s\n", sweep->path);
}
