/* Says what a file has in place of a name that it lacks. */
#include "base/text.h"
#include "io/inputs/format.h"

enum { NAMES_LISTED = 8 };

static const char *listing(rf_arena *arena, const rf_paths *names) {
    const char *text = names->count ? "" : "nothing";
    for (int i = 0; i < RF_MIN(names->count, NAMES_LISTED + 1); i++)
        text = rf_arena_printf(arena, "%s%s%.50s", text, i ? ", " : "",
                               i < NAMES_LISTED ? names->at[i] : "...");
    return text;
}

static const char *nearest(const rf_paths *names, const char *wanted) {
    rf_nearest search = {.wanted = wanted};
    for (int i = 0; i < names->count; i++) rf_nearest_offer(&search, names->at[i]);
    return search.best;
}

void rf_require_by_names(rf_input *input, rf_cached_metadata *object) {
    rf_arena *arena = &input->inputs->arena;
    const char *name = object->name, *parent = "/";
    if (object->entry.kind != RF_ENTRY_MISSING && object->entry.obstacle)
        RF_RAISE_IO_AS(arena, RF_CAUSE_KEY, "%s in %s %s", name, input->path,
                       object->entry.obstacle);
    for (size_t start = 1, end; name[start - 1] && name[start]; start = end + 1) {
        end = start + strcspn(name + start, "/");
        if (rf_input_entry(input, parent)->kind != RF_ENTRY_GROUP)
            RF_RAISE_IO_AS(arena, RF_CAUSE_KEY, "%s has no %s, since %s is not a group",
                           input->path, name, parent);
        const char *step = rf_arena_copy(arena, name, end);
        if (rf_input_entry(input, step)->kind == RF_ENTRY_MISSING) {
            const rf_paths *members = rf_input_names(input, parent, false);
            const char *meant = nearest(members, step + start);
            if (meant)
                RF_RAISE_IO_AS(arena, RF_CAUSE_KEY, "%s has no %s; did you mean %.*s%s%s?",
                               input->path, name, (int)start, name, meant, name + end);
            RF_RAISE_IO_AS(arena, RF_CAUSE_KEY, "%s has no %s; the group %s holds %s", input->path,
                           name, parent, listing(arena, members));
        }
        parent = step;
    }
}

_Noreturn void rf_raise_missing_attribute(rf_input *input, const char *owner, const char *name) {
    rf_arena *arena = &input->inputs->arena;
    const rf_paths *names = rf_input_names(input, owner, true);
    const char *meant = nearest(names, name);
    if (meant)
        RF_RAISE_IO_AS(arena, RF_CAUSE_KEY, "%s in %s has no attribute '%s'; did you mean '%s'?",
                       owner, input->path, name, meant);
    RF_RAISE_IO_AS(arena, RF_CAUSE_KEY, "%s in %s has no attribute '%s'; it has %s", owner,
                   input->path, name, listing(arena, names));
}
