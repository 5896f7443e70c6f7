#include "base/setting.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

const char *rf_did_you_mean(rf_arena *arena, const rf_nearest *nearest, const char *otherwise) {
    return nearest->best ? rf_arena_printf(arena, "; did you mean %s?", nearest->best) : otherwise;
}

int rf_parse_choice(rf_arena *arena, rf_setting given, const char *listed) {
    rf_nearest nearest = {.wanted = given.text};
    char *choices = rf_arena_printf(arena, "%s", listed);
    for (int index = 0; choices; index++) {
        const char *choice = strsep(&choices, "|");
        if (strcmp(choice, given.text) == 0) return index;
        rf_nearest_offer(&nearest, choice);
    }
    if (strstr(listed, "cpu|cuda") && strcasecmp(given.text, "gpu") == 0) nearest.best = "cuda";
    RF_RAISE_USAGE(arena, "%s takes %s, not '%s'%s", given.source, listed, given.text,
                   rf_did_you_mean(arena, &nearest, ""));
}

bool rf_parse_switch(rf_arena *arena, rf_setting given) {
    static const char *const off_and_on[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < sizeof off_and_on / sizeof *off_and_on; i++)
        if (strcasecmp(given.text, off_and_on[i]) == 0) return i % 2;
    RF_RAISE_USAGE(arena, "%s takes 1 or 0, not '%s'", given.source, given.text);
}

int64_t rf_parse_count(rf_arena *arena, rf_setting given, int64_t most) {
    errno = 0;
    int64_t count = strtoll(given.text, NULL, 10);
    if (given.text[strspn(given.text, digits)] || count < 1)
        RF_RAISE_USAGE(arena, "%s takes a positive whole number, not '%s'", given.source,
                       given.text);
    if (errno == ERANGE || count > most)
        RF_RAISE_USAGE(arena, "%s takes at most %" PRId64 ", not '%s'", given.source, most,
                       given.text);
    return count;
}

/* seconds: digits ["." digits] */
double rf_parse_seconds(rf_arena *arena, rf_setting given, double least) {
    const char *end = given.text + strspn(given.text, digits);
    if (*end == '.') end += 1 + strspn(end + 1, digits);
    double seconds = strtod(given.text, NULL);
    if (*end || seconds < least || seconds > 1e9)
        RF_RAISE_USAGE(arena, "%s takes a number of seconds, at least %g, not '%s'", given.source,
                       least, given.text);
    return seconds;
}

/* size: digits ["." digits] ["B" | ("K" | "M" | "G" | "T") ["B" | "iB"]], in powers of 1024 */
int64_t rf_parse_size(rf_arena *arena, rf_setting given) {
    static const char prefixes[] = "KMGT";
    const char *unit = given.text + strspn(given.text, digits);
    bool has_number = unit > given.text;
    if (unit[0] == '.' && isdigit((unsigned char)unit[1])) unit += 1 + strspn(unit + 1, digits);
    double bytes = strtod(given.text, NULL);
    const char *prefix = unit[0] ? strchr(prefixes, toupper((unsigned char)unit[0])) : NULL;
    if (prefix) {
        bytes = ldexp(bytes, 10 * (int)(prefix - prefixes + 1));
        unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    }
    if (!has_number || (unit[0] && strcasecmp(unit, "B") != 0) || bytes < 1)
        RF_RAISE_USAGE(arena, "%s takes a size such as 512M or 8G, not '%s'", given.source,
                       given.text);
    if (bytes > 0x1p60) RF_RAISE_USAGE(arena, "%s is too large: '%s'", given.source, given.text);
    return (int64_t)bytes;
}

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
        RF_RAISE_USAGE(arena, "%s has no key '%s'; did you mean %s?", source, key, nearest.best);
    RF_RAISE_USAGE(arena, "%s has no key '%s'; the keys are %s", source, key, keys);
}

static int parse_knob_value(rf_arena *arena, const char *source, rf_knob knob, const char *text) {
    const rf_knob_range *range = &rf_knob_ranges[knob];
    int64_t value = strtoll(text, NULL, 10);
    if (!text[strspn(text, digits)] && rf_knob_allows(knob, value)) return (int)value;
    RF_RAISE_USAGE(arena, "%s %s takes %s from %d to %d, not '%s'", source, range->name,
                   range->step > 1 ? rf_arena_printf(arena, "a multiple of %d", range->step)
                                   : "a whole number",
                   range->step, range->most, text);
}

void rf_parse_knobs(rf_arena *arena, rf_setting given, rf_knobs *knobs) {
    const char *source = given.source;
    for (char *rest = rf_arena_printf(arena, "%s", given.text); rest;) {
        char *key = strsep(&rest, ","), *equals = strchr(key, '=');
        if (!equals)
            RF_RAISE_USAGE(arena, "%s takes KEY=VALUE, such as block_size=256, not '%s'", source,
                           key);
        *equals = '\0';
        rf_knob knob = find_knob(arena, source, key);
        knobs->of[knob] = parse_knob_value(arena, source, knob, equals + 1);
    }
}
