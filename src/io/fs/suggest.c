#include "io/fs/suggest.h"

#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NAMES_TRIED = 100000 };

typedef struct {
    const char *folder;
    rf_nearest nearest;
    char best[NAME_MAX + 1];
} file_search;

static void offer(file_search *search, const char *name) {
    rf_nearest_offer(&search->nearest, name);
    if (search->nearest.best != name) return;
    snprintf(search->best, sizeof search->best, "%s", name);
    search->nearest.best = search->best;
}

/* "run12.h5" gives "run*.h5". */
static void offer_as_glob(file_search *search, const char *name) {
    char pattern[NAME_MAX + 1], *to = pattern;
    const char *extension = strrchr(name, '.');
    for (const char *from = name; *from; from++) {
        if (!isdigit((unsigned char)*from) || (extension && from > extension))
            *to++ = *from;
        else if (to == pattern || to[-1] != '*')
            *to++ = '*';
    }
    *to = '\0';
    offer(search, pattern);
}

/* False if the path's folder cannot be listed. */
static bool search_folder(rf_arena *arena, const char *path,
                          void (*consider)(file_search *, const char *), file_search *search) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    *search = (file_search){.folder = rf_arena_copy(arena, path, (size_t)(name - path)),
                            .nearest.wanted = name};
    DIR *entries = opendir(search->folder[0] ? search->folder : ".");
    if (!entries) return false;
    const struct dirent *entry;
    for (int tried = 0; tried < MOST_NAMES_TRIED && (entry = readdir(entries)); tried++)
        if (entry->d_name[0] != '.') consider(search, entry->d_name);
    closedir(entries);
    return true;
}

const char *rf_describe_missing_file(rf_arena *arena, const char *path) {
    file_search search;
    if (!search_folder(arena, path, offer, &search))
        return rf_arena_printf(arena, "there is no folder %s", search.folder);
    if (!search.nearest.best) return "no such file";
    if (strcmp(search.best, search.nearest.wanted) == 0) return "it is a link to no file";
    return rf_arena_printf(arena, "no such file; did you mean %s%s?", search.folder, search.best);
}

const char *rf_describe_unmatched(rf_arena *arena, const char *pattern) {
    file_search search;
    if (!search_folder(arena, pattern, offer_as_glob, &search))
        return strpbrk(search.folder, "*?[")
                   ? ""
                   : rf_arena_printf(arena, "; there is no folder %s", search.folder);
    if (!search.nearest.best || strcmp(search.best, search.nearest.wanted) == 0) return "";
    return rf_arena_printf(arena, "; did you mean %s%s?", search.folder, search.best);
}
