#include "io/hdf5/lookup.h"

#include "base/interrupt.h"
#include "base/map.h"
#include "base/text.h"
#include "io/hdf5/descriptor.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/pytables.h"
#include "io/hdf5/times.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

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
_Noreturn static void raise_missing_member(const rf_lookup *in, const char *name,
                                           const char *parent, const char *member,
                                           const char *rest) {
    name_search siblings = {.nearest.wanted = member};
    name_search elsewhere = {.nearest.wanted = base_name(name)};
    H5Literate_by_name(in->file, parent, H5_INDEX_NAME, H5_ITER_INC, NULL, offer_link, &siblings,
                       H5P_DEFAULT);
    const char *meant = NULL;
    if (siblings.best[0]) meant = rf_arena_printf(in->arena, "%s%s%s", parent, siblings.best, rest);
    if (!meant || H5Lexists(in->file, meant, H5P_DEFAULT) <= 0) {
        H5Lvisit(in->file, H5_INDEX_NAME, H5_ITER_NATIVE, match_base_name, &elsewhere);
        meant = elsewhere.best[0] ? elsewhere.best : NULL;
    }
    if (meant)
        RF_RAISE_IO_AS(in->arena, RF_CAUSE_KEY, "%s has no %s; did you mean %s?", in->path, name,
                       meant);
    RF_RAISE_IO_AS(in->arena, RF_CAUSE_KEY, "%s has no %s; the group %s holds %s", in->path, name,
                   parent, siblings.count ? siblings.listing : "nothing");
}

/* A link into a file that is being written is not broken, so a job must not pass it by. */
static void refuse_if_unfinished(const rf_lookup *in, const char *name) {
    if (rf_hdf5_met_unfinished())
        RF_RAISE_IO_AS(in->arena, RF_CAUSE_KEY,
                       "%s in %s is in a linked file that cannot be opened: %s", name, in->path,
                       rf_hdf5_failure());
}

static hid_t try_to_open(const rf_lookup *in, const char *name) {
    hid_t object = rf_input_object_open(in->file, name);
    if (object < 0) refuse_if_unfinished(in, name);
    return object;
}

/* libhdf5 does not say why it could not open a linked file, so that is tried here. */
static void try_linked_file(const rf_lookup *in, const char *name, const char *file) {
    int folder = file[0] == '/' ? 0 : (int)(base_name(in->path) - in->path);
    const char *paths[] = {rf_arena_printf(in->arena, "%.*s%s", folder, in->path, file), file};
    for (int i = 0; i < 2; i++) {
        struct stat status;
        if (stat(paths[i], &status) != 0 || !S_ISREG(status.st_mode)) continue;
        rf_hdf5_forget_failure();
        rf_hdf5_scoped(rf_input_file_open(paths[i]));
        refuse_if_unfinished(in, name);
        return;
    }
}

/* Why a link leads nowhere, to follow its name. Call straight after the failure to open it. */
static const char *describe_unopenable(const rf_lookup *in, const char *name) {
    const char *cause = rf_arena_printf(in->arena, "%s", rf_hdf5_failure());
    H5L_info_t link;
    if (H5Lget_info(in->file, name, &link, H5P_DEFAULT) < 0 ||
        (link.type != H5L_TYPE_SOFT && link.type != H5L_TYPE_EXTERNAL))
        return rf_arena_printf(in->arena, "cannot be opened: %s", cause);

    char *value = rf_arena_alloc(in->arena, link.u.val_size + 1, 1);
    H5Lget_val(in->file, name, value, link.u.val_size, H5P_DEFAULT);
    const char *file = in->path, *target = value;
    if (link.type == H5L_TYPE_EXTERNAL &&
        H5Lunpack_elink_val(value, link.u.val_size, NULL, &file, &target) >= 0)
        try_linked_file(in, name, file);
    return rf_arena_printf(in->arena, "is a link to %s in %s, which is missing or unreadable",
                           target, file);
}

/* Walks down a name that does not open, to the first step that fails, and returns the obstacle. If
 * the object is merely missing, it raises if that is `required` and otherwise returns NULL. */
static const char *find_failing_step(const rf_lookup *in, const char *name, bool required) {
    rf_arena *arena = in->arena;
    int mark = rf_hdf5_mark();
    for (size_t start = 1; name[start - 1];) {
        size_t end = start + strcspn(name + start, "/");
        const char *step = rf_arena_copy(arena, name, end);
        rf_hdf5_forget_failure();
        if (H5Lexists(in->file, step, H5P_DEFAULT) == 0) {
            if (!required) return NULL;
            raise_missing_member(in, name, rf_arena_copy(arena, name, start), step + start,
                                 name + end);
        }
        hid_t object = try_to_open(in, step);
        if (object < 0 && !name[end]) return describe_unopenable(in, step);
        if (object < 0)
            return rf_arena_printf(arena, "lies under %s, which %s", step,
                                   describe_unopenable(in, step));
        if (name[end] && H5Iget_type(object) != H5I_GROUP) {
            if (!required) return NULL;
            RF_RAISE_IO_AS(arena, RF_CAUSE_KEY, "%s has no %s, since %s is not a group", in->path,
                           name, step);
        }
        rf_hdf5_release(mark);
        start = end + 1;
    }
    return "is reached through too many links";
}

hid_t rf_lookup_open(const rf_lookup *in, const char *name) {
    hid_t object = try_to_open(in, name);
    if (object < 0)
        RF_RAISE_IO_AS(in->arena, RF_CAUSE_KEY, "%s in %s %s", name, in->path,
                       find_failing_step(in, name, true));
    return object;
}

/* By the file's name, since its number changes when it is reopened. */
uint64_t rf_lookup_identity(hid_t object) {
    char file[PATH_MAX] = "";
    H5Fget_name(object, file, sizeof file);
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info = {0};
    H5Oget_info3(object, &info, H5O_INFO_BASIC);
    uint64_t in_file = rf_hash(&info.token, sizeof info.token);
#else
    H5O_info_t info = {0};
    H5Oget_info2(object, &info, H5O_INFO_BASIC);
    uint64_t in_file = info.addr;
#endif
    return rf_hash(file, strlen(file)) + in_file;
}

static const char *soft_link_target(const rf_lookup *in, const char *name) {
    H5L_info_t link;
    if (!name[1] || H5Lget_info(in->file, name, &link, H5P_DEFAULT) < 0 ||
        link.type != H5L_TYPE_SOFT)
        return NULL;
    char *target = rf_arena_alloc(in->arena, link.u.val_size + 1, 1);
    H5Lget_val(in->file, name, target, link.u.val_size, H5P_DEFAULT);
    return target;
}

rf_entry rf_lookup_entry(const rf_lookup *in, const char *name, hid_t *object) {
    *object = try_to_open(in, name);
    rf_entry entry = {.kind = RF_ENTRY_OTHER, .file = in->path};
    if (*object < 0) {
        entry.obstacle = find_failing_step(in, name, false);
        if (!entry.obstacle) entry.kind = RF_ENTRY_MISSING;
    } else if (H5Iget_type(*object) == H5I_DATASET) {
        entry = rf_dataset_examine(in->arena, *object, in->path);
        rf_pytables_find_bools(in->arena, *object, &entry);
        rf_find_written_times(in->arena, *object, &entry);
    } else if (H5Iget_type(*object) == H5I_GROUP) {
        entry.kind = RF_ENTRY_GROUP;
    }
    if (*object >= 0) entry.identity = rf_lookup_identity(*object);
    if (*object >= 0) entry.link = soft_link_target(in, name);
    rf_hdf5_forget_failure();
    return entry;
}

typedef struct {
    rf_arena *arena;
    const char *next;
    rf_paths names;
    rf_error err;
} listing;

static void keep_next(void *context) {
    listing *list = context;
    RF_PUSH(list->arena, list->names, rf_arena_copy(list->arena, list->next, strlen(list->next)));
}

static herr_t keep_name(listing *list, const char *name) {
    list->next = name;
    if (rf_interrupt_check(&list->err) != RF_OK) return 1;
    return rf_arena_guard(list->arena, keep_next, list, &list->err) != RF_OK;
}

static herr_t keep_link(hid_t group, const char *name, const H5L_info_t *info, void *list) {
    (void)group, (void)info;
    return keep_name(list, name);
}

static herr_t keep_attribute(hid_t object, const char *name, const H5A_info_t *info, void *list) {
    (void)object, (void)info;
    return keep_name(list, name);
}

static H5_index_t order_of(hid_t object, bool attributes) {
    H5I_type_t kind = H5Iget_type(object);
    hid_t creation = rf_hdf5_scoped(kind == H5I_GROUP     ? H5Gget_create_plist(object)
                                    : kind == H5I_DATASET ? H5Dget_create_plist(object)
                                                          : H5Tget_create_plist(object));
    unsigned flags = 0;
    (attributes ? H5Pget_attr_creation_order : H5Pget_link_creation_order)(creation, &flags);
    return flags & H5P_CRT_ORDER_TRACKED ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
}

rf_paths rf_lookup_names(const rf_lookup *in, const char *name, bool attributes) {
    hid_t object = rf_lookup_open(in, name);
    if (!attributes && H5Iget_type(object) != H5I_GROUP)
        RF_RAISE_IO(in->arena, "%s in %s is not a group", name, in->path);
    listing list = {.arena = in->arena};
    H5_index_t order = order_of(object, attributes);
    herr_t outcome = attributes
                         ? H5Aiterate2(object, order, H5_ITER_INC, NULL, keep_attribute, &list)
                         : H5Literate(object, order, H5_ITER_INC, NULL, keep_link, &list);
    if (list.err.status != RF_OK) rf_reraise(in->arena, &list.err, (rf_pos){0});
    if (outcome < 0)
        RF_RAISE_IO(in->arena, "cannot list the %s of %s in %s: %s",
                    attributes ? "attributes" : "members", name, in->path, rf_hdf5_failure());
    return list.names;
}

static herr_t stop_at_first(hid_t object, const char *name, const H5A_info_t *info, void *unused) {
    (void)object, (void)name, (void)info, (void)unused;
    return 1;
}

bool rf_has_attributes(hid_t object) {
    return H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop_at_first, NULL) != 0;
}

hid_t rf_lookup_open_attribute(const rf_lookup *in, const char *object, const char *name) {
    hid_t owner = rf_lookup_open(in, object);
    if (name[0] && H5Aexists(owner, name) != 0)
        return rf_hdf5_scoped(H5Aopen(owner, name, H5P_DEFAULT));
    name_search search = {.nearest.wanted = name};
    H5Aiterate2(owner, H5_INDEX_NAME, H5_ITER_INC, NULL, offer_attribute, &search);
    if (search.best[0])
        RF_RAISE_IO_AS(in->arena, RF_CAUSE_KEY,
                       "%s in %s has no attribute '%s'; did you mean '%s'?", object, in->path, name,
                       search.best);
    RF_RAISE_IO_AS(in->arena, RF_CAUSE_KEY, "%s in %s has no attribute '%s'; it has %s", object,
                   in->path, name, search.count ? search.listing : "none");
}

void rf_lookup_label(hid_t object, const char *attribute, char *text, size_t size) {
    text[0] = '\0';
    if (H5Aexists(object, attribute) <= 0) return;
    int mark = rf_hdf5_mark();
    hid_t id = rf_hdf5_scoped(H5Aopen(object, attribute, H5P_DEFAULT));
    hid_t type = rf_hdf5_scoped(H5Tcopy(rf_hdf5_scoped(H5Aget_type(id))));
    if (H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 &&
        H5Sget_simple_extent_npoints(rf_hdf5_scoped(H5Aget_space(id))) == 1 &&
        H5Tset_size(type, size - 1) >= 0 && H5Tset_strpad(type, H5T_STR_NULLPAD) >= 0) {
        text[size - 1] = '\0';
        H5Aread(id, type, text);
    }
    rf_hdf5_release(mark);
}
