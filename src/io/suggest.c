#include "io/suggest.h"

#include "base/text.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NAMES_TRIED = 100000 };

const char *rf_describe_missing_file(rf_arena *arena, const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *folder = rf_arena_copy(arena, path, (size_t)(name - path));
    DIR *entries = opendir(folder[0] ? folder : ".");
    if (!entries) return rf_arena_printf(arena, "there is no folder %s", folder);

    rf_nearest nearest = {.wanted = name};
    char best[NAME_MAX + 1];
    const struct dirent *entry;
    for (int tried = 0; tried < MOST_NAMES_TRIED && (entry = readdir(entries)); tried++) {
        if (entry->d_name[0] != '.') rf_nearest_offer(&nearest, entry->d_name);
        if (nearest.best != entry->d_name) continue;
        snprintf(best, sizeof best, "%s", entry->d_name); /* readdir reuses its entry */
        nearest.best = best;
    }
    closedir(entries);
    if (!nearest.best) return "no such file";
    if (strcmp(nearest.best, name) == 0) return "it is a link to no file";
    return rf_arena_printf(arena, "no such file; did you mean %s%s?", folder, nearest.best);
}
