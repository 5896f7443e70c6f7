#include "kernels/cuda/tuning.h"

#include "kernels/cuda/cache.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The file has this line, one with the GPU's model, and then one for each family: its name, and
 * " knob=value" for each knob that is set. */
#define TITLE "riffle tuning "
#define VERSION_LINE TITLE "1\n"
enum { MOST_FILE_BYTES = 1024 };

const char *rf_tuned_name(rf_tuned family) {
    static const char *const names[RF_TUNED_COUNT] = {"map", "compact", "scan", "draw"};
    return names[family];
}

static rf_tile_tuning *tile_of(rf_cuda_tuning *tuning, rf_tuned family) {
    rf_tile_tuning *tiles[RF_TUNED_COUNT] = {&tuning->map, &tuning->compact, &tuning->scan,
                                             &tuning->draw};
    return tiles[family];
}

void rf_tuning_turn(rf_cuda_tuning *tuning, rf_tuned family, const rf_knobs *knobs) {
    rf_tile_tuning *tile = tile_of(tuning, family);
    const int *of = knobs->of;
    if (of[RF_KNOB_BLOCK_SIZE]) tile->threads = of[RF_KNOB_BLOCK_SIZE];
    if (of[RF_KNOB_ITEMS_PER_THREAD]) tile->packs = of[RF_KNOB_ITEMS_PER_THREAD] / RF_PACK_ITEMS;
    if (family != RF_TUNED_DRAW) return;
    if (of[RF_KNOB_RNG_THREADS]) tuning->drawing_threads = of[RF_KNOB_RNG_THREADS];
    if (of[RF_KNOB_RNG_MIN_PER_THREAD]) tuning->fewest_draws = of[RF_KNOB_RNG_MIN_PER_THREAD];
}

void rf_tuning_turn_all(rf_cuda_tuning *tuning, const rf_knobs *knobs) {
    for (rf_tuned family = 0; family < RF_TUNED_COUNT; family++)
        rf_tuning_turn(tuning, family, knobs);
    if (knobs->of[RF_KNOB_BLOCK_SIZE]) tuning->plain_threads = knobs->of[RF_KNOB_BLOCK_SIZE];
}

rf_knobs rf_tuning_knobs(const rf_cuda_tuning *tuning, rf_tuned family) {
    rf_cuda_tuning copy = *tuning;
    const rf_tile_tuning *tile = tile_of(&copy, family);
    bool draws = family == RF_TUNED_DRAW;
    return (rf_knobs){{[RF_KNOB_BLOCK_SIZE] = tile->threads,
                       [RF_KNOB_ITEMS_PER_THREAD] = tile->packs * RF_PACK_ITEMS,
                       [RF_KNOB_RNG_THREADS] = draws ? tuning->drawing_threads : 0,
                       [RF_KNOB_RNG_MIN_PER_THREAD] = draws ? tuning->fewest_draws : 0}};
}

static bool find_path(const char *model, char path[PATH_MAX]) {
    char name[96];
    snprintf(name, sizeof name, "%.80s", model);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '-';
    return rf_cache_path(name, ".tuning", path);
}

/* Moves past `expected`, if that comes next. */
static bool skip(const char **at, const char *expected) {
    bool found = strncmp(*at, expected, strlen(expected)) == 0;
    if (found) *at += strlen(expected);
    return found;
}

static bool parse_family(const char **at, rf_tuned family, rf_cuda_tuning *tuning) {
    rf_knobs knobs = {0};
    if (!skip(at, rf_tuned_name(family))) return false;
    for (rf_knob knob = 0; knob < RF_KNOB_COUNT; knob++) {
        const char *next = *at;
        if (!skip(&next, " ") || !skip(&next, rf_knob_ranges[knob].name) || !skip(&next, "="))
            continue;
        char *end;
        int64_t value = strtoll(next, &end, 10);
        if (!rf_knob_allows(knob, value)) return false;
        knobs.of[knob] = (int)value;
        *at = end;
    }
    rf_tuning_turn(tuning, family, &knobs);
    return skip(at, "\n");
}

/* What is wrong with the text, or NULL. */
static const char *parse(const char *text, size_t size, const char *model, rf_cuda_tuning *tuning) {
    static const char damaged[] = "it is damaged";
    const char *at = text;
    if (!skip(&at, VERSION_LINE))
        return skip(&at, TITLE) ? "it is from another version of riffle"
                                : "it was not written by riffle tune";
    if (!skip(&at, "gpu ") || !strchr(at, '\n')) return damaged;
    if (!skip(&at, model) || !skip(&at, "\n")) return "it is for another GPU";
    for (rf_tuned family = 0; family < RF_TUNED_COUNT; family++)
        if (!parse_family(&at, family, tuning)) return damaged;
    return at == text + size ? NULL : damaged;
}

rf_status rf_tuning_recall(const char *model, rf_cuda_tuning *tuning, rf_error *err) {
    char path[PATH_MAX], text[MOST_FILE_BYTES + 1] = "";
    if (!find_path(model, path) || access(path, F_OK) != 0) return RF_OK;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, text, MOST_FILE_BYTES);
    rf_cuda_tuning recalled = *tuning;
    const char *flaw = size < 0 ? strerror(errno) : parse(text, (size_t)size, model, &recalled);
    if (descriptor >= 0) close(descriptor);
    if (flaw) return rf_fail(err, RF_ERR_IO, "%s: %s; riffle tune replaces it", path, flaw);
    *tuning = recalled;
    return RF_OK;
}

rf_status rf_tuning_remember(const char *model, const rf_cuda_tuning *tuning, char path[PATH_MAX],
                             rf_error *err) {
    if (!find_path(model, path))
        return rf_fail(err, RF_ERR_IO, "there is no folder for the settings; set RIFFLE_CACHE");
    char text[MOST_FILE_BYTES];
    size_t size = (size_t)snprintf(text, sizeof text, VERSION_LINE "gpu %.80s\n", model);
    for (rf_tuned family = 0; family < RF_TUNED_COUNT; family++) {
        rf_knobs knobs = rf_tuning_knobs(tuning, family);
        size += (size_t)snprintf(text + size, sizeof text - size, "%s", rf_tuned_name(family));
        for (rf_knob knob = 0; knob < RF_KNOB_COUNT; knob++)
            if (knobs.of[knob])
                size += (size_t)snprintf(text + size, sizeof text - size, " %s=%d",
                                         rf_knob_ranges[knob].name, knobs.of[knob]);
        text[size++] = '\n';
    }
    int cause = rf_cache_write(path, &(struct iovec){text, size}, 1);
    if (!cause) return RF_OK;
    return rf_fail(err, RF_ERR_IO, "cannot write %s: %s; RIFFLE_CACHE chooses the folder", path,
                   strerror(cause));
}
