/* Finds objects by name, and works out what was meant by a name that is not there. */
#include "base/text.h"
#include "io/reader.h"

#include <limits.h>
#include <stdio.h>

enum { NAMES_LISTED = 8, MOST_NAMES_TRIED = 100000 };

/* Owns its strings, since libhdf5's callbacks only lend theirs, and must not raise. */
typedef struct {
    rf_nearest nearest;
    char best[PATH_MAX];
    char listing[512];
    int count;
} name_search;

static int offer(name_search *search, const char *name) {
    rf_nearest_offer(&search->nearest, name);
    if (search->nearest.best == name) {
        snprintf(search->best, sizeof search->best, "%s", name);
        search->nearest.best = search->best;
    }
    size_t used = strlen(search->listing);
    if (search->count <= NAMES_LISTED)
        snprintf(search->listing + used, sizeof search->listing - used, "%s%.50s", used ? ", " : "",
                 search->count < NAMES_LISTED ? name : "...");
    return ++search->count >= MOST_NAMES_TRIED;
}

static herr_t offer_link(hid_t group, const char *name, const H5L_info_t *info, void *search) {
    (void)group, (void)info;
    return offer(search, name);
}

static herr_t offer_attribute(hid_t object, const char *name, const H5A_info_t *info,
                              void *search) {
    (void)object, (void)info;
    return offer(search, name);
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static herr_t match_base_name(hid_t group, const char *path, const H5L_info_t *info,
                              void *context) {
    (void)group, (void)info;
    name_search *search = context;
    if (strcmp(base_name(path), search->nearest.wanted) != 0)
        return ++search->count >= MOST_NAMES_TRIED;
    snprintf(search->best, sizeof search->best, "/%s", path);
    return 1;
}

/* `name` is `parent` (which ends in a slash), then `member`, which is missing, then `rest`. */
_Noreturn static void raise_missing_member(rf_input *input, const char *name, const char *parent,
                                           const char *member, const char *rest) {
    name_search siblings = {.nearest.wanted = member};
    name_search elsewhere = {.nearest.wanted = base_name(name)};
    H5Literate_by_name(input->id, parent, H5_INDEX_NAME, H5_ITER_INC, NULL, offer_link, &siblings,
                       H5P_DEFAULT);
    const char *meant = NULL;
    if (siblings.best[0])
        meant = rf_arena_printf(&input->arena, "%s%s%s", parent, siblings.best, rest);
    if (!meant || H5Lexists(input->id, meant, H5P_DEFAULT) <= 0) {
        H5Lvisit(input->id, H5_INDEX_NAME, H5_ITER_NATIVE, match_base_name, &elsewhere);
        meant = elsewhere.best[0] ? elsewhere.best : NULL;
    }
    if (meant) RF_INPUT_RAISE(input, "%s has no %s; did you mean %s?", input->path, name, meant);
    RF_INPUT_RAISE(input, "%s has no %s; the group %s holds %s", input->path, name, parent,
                   siblings.count ? siblings.listing : "nothing");
}

_Noreturn static void raise_unopenable(rf_input *input, const char *name) {
    const char *cause = rf_arena_printf(&input->arena, "%s", rf_hdf5_failure());
    H5L_info_t link;
    if (H5Lget_info(input->id, name, &link, H5P_DEFAULT) < 0 ||
        (link.type != H5L_TYPE_SOFT && link.type != H5L_TYPE_EXTERNAL))
        RF_INPUT_RAISE(input, "cannot open %s in %s: %s", name, input->path, cause);

    char *value = rf_arena_alloc(&input->arena, link.u.val_size + 1, 1);
    H5Lget_val(input->id, name, value, link.u.val_size, H5P_DEFAULT);
    const char *file = input->path, *target = value;
    if (link.type == H5L_TYPE_EXTERNAL)
        H5Lunpack_elink_val(value, link.u.val_size, NULL, &file, &target);
    RF_INPUT_RAISE(input, "%s in %s is a link to %s in %s, which is missing or unreadable", name,
                   input->path, target, file);
}

/* Walks down `name` to the first step that fails. */
_Noreturn static void raise_at_failing_step(rf_input *input, const char *name) {
    rf_arena *arena = &input->arena;
    int mark = rf_hdf5_mark();
    for (size_t start = 1; name[start - 1];) {
        size_t end = start + strcspn(name + start, "/");
        const char *step = rf_arena_copy(arena, name, end);
        rf_hdf5_forget_failure();
        if (H5Lexists(input->id, step, H5P_DEFAULT) == 0)
            raise_missing_member(input, name, rf_arena_copy(arena, name, start), step + start,
                                 name + end);
        hid_t object = rf_hdf5_scoped(H5Oopen(input->id, step, H5P_DEFAULT));
        if (object < 0) raise_unopenable(input, step);
        if (name[end] && H5Iget_type(object) != H5I_GROUP)
            RF_INPUT_RAISE(input, "%s has no %s, since %s is not a group", input->path, name, step);
        rf_hdf5_release(mark);
        start = end + 1;
    }
    RF_INPUT_RAISE(input, "cannot open %s in %s: it has too many links", name, input->path);
}

hid_t rf_object_open(rf_input *input, const char *name) {
    hid_t object = rf_hdf5_scoped(H5Oopen(input->id, name, H5P_DEFAULT));
    if (object < 0) raise_at_failing_step(input, name);
    rf_storage_note_home(input, object);
    return object;
}

void rf_raise_missing_attribute(rf_input *input, hid_t object, const char *object_name,
                                const char *name) {
    name_search search = {.nearest.wanted = name};
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, offer_attribute, &search);
    if (search.best[0])
        RF_INPUT_RAISE(input, "%s in %s has no attribute '%s'; did you mean '%s'?", object_name,
                       input->path, name, search.best);
    RF_INPUT_RAISE(input, "%s in %s has no attribute '%s'; it has %s", object_name, input->path,
                   name, search.count ? search.listing : "none");
}
