/* libhdf5 reads fill values in place of a source that it cannot find, and before that tries the
 * working directory. So sources are found here, and only where the view says that they are. */
#include "io/hdf5/virtual.h"

#include "io/hdf5/input_file.h"
#include "io/hdf5/open_files.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    rf_arena *arena;
    hid_t view;
    const char *file, *name;
    char home[PATH_MAX];    /* the file that holds the view, which a link may have led to */
    char folders[PATH_MAX]; /* HDF5_VDS_PREFIX */
    int ndim;
    hsize_t dim[H5S_MAX_RANK];
    int64_t type_elements; /* above 1 for an array type */
    rf_mappings mappings;
    bool has_no_shape; /* `dim` is what it was made with */
} survey;

/* "%%" is "%", and "%b" is the block's number. */
static const char *spell(rf_arena *arena, const char *pattern, int64_t block, bool *numbered) {
    enum { MOST_DIGITS = 20 };
    size_t marks = 0;
    for (const char *at = pattern; *at; at++) marks += *at == '%';
    char *name = RF_NEW(arena, char, strlen(pattern) + marks * MOST_DIGITS + 1), *to = name;
    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'b') {
            to += snprintf(to, MOST_DIGITS, "%" PRId64, block);
            *numbered = true;
            pattern++;
        } else {
            pattern += pattern[0] == '%' && pattern[1] == '%';
            *to++ = *pattern;
        }
    }
    return name;
}

static bool exists(const char *path) { return stat(path, &(struct stat){0}) == 0; }

static const char *beside(rf_arena *arena, const char *neighbour, const char *name) {
    const char *slash = strrchr(neighbour, '/');
    return rf_arena_printf(arena, "%.*s%s", slash ? (int)(slash + 1 - neighbour) : 0, neighbour,
                           name);
}

/* libhdf5's order, less the working directory. If the file is nowhere, where it should be. */
static const char *locate(const survey *s, const char *file) {
    if (strcmp(file, ".") == 0) return rf_arena_printf(s->arena, "%s", s->home);
    if (file[0] == '/' && exists(file)) return file;
    const char *name = file[0] == '/' ? strrchr(file, '/') + 1 : file;
    char *folders = rf_arena_printf(s->arena, "%s", s->folders);
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        const char *path = rf_arena_printf(s->arena, "%s/%s", folder, name);
        if (folder[0] && exists(path)) return path;
    }
    const char *near = beside(s->arena, s->home, name);
    if (exists(near)) return near;
    char resolved[PATH_MAX];
    if (realpath(s->home, resolved) && !exists(name)) { /* which libhdf5 would take first */
        const char *near_target = beside(s->arena, resolved, name);
        if (exists(near_target)) return near_target;
    }
    return file[0] == '/' ? file : near;
}

static void add_mapping(survey *s, rf_mapping mapping, const char *file, const char *name) {
    mapping.path = locate(s, file);
    mapping.name = name[0] == '/' ? name : rf_arena_printf(s->arena, "/%s", name);
    bool found = exists(mapping.path);
    if (!found && errno != ENOENT && errno != ENOTDIR)
        RF_RAISE_IO(s->arena, "%s in %s draws on %s: %s", s->name, s->file, mapping.path,
                    strerror(errno));
    if (!found)
        RF_RAISE_IO(s->arena, "%s in %s draws on %s in %s, which is missing%s", s->name, s->file,
                    mapping.name, mapping.path,
                    exists(file) ? "; sources are found beside the view, or in the folders of "
                                   "HDF5_VDS_PREFIX, and not in the working directory"
                                 : "");
    RF_PUSH(s->arena, s->mappings, mapping);
}

/* The bounds of a selection. One that is unlimited repeats along `endless_axis`, and is then known
 * by its first block. */
typedef struct {
    int ndim, endless_axis; /* that is -1 if there is none */
    hsize_t start[H5S_MAX_RANK], end[H5S_MAX_RANK];
    hsize_t period;
    bool solid;
} box;

static box bound_selection(hid_t space) {
    box b = {.ndim = H5Sget_simple_extent_ndims(space), .endless_axis = -1, .solid = true};
    hsize_t stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
    if (H5Sget_select_type(space) == H5S_SEL_HYPERSLABS && H5Sis_regular_hyperslab(space) > 0) {
        H5Sget_regular_hyperslab(space, b.start, stride, count, block);
        for (int axis = 0; axis < b.ndim; axis++) {
            if (count[axis] == H5S_UNLIMITED || block[axis] == H5S_UNLIMITED) {
                b.endless_axis = axis;
                b.period = RF_MAX(stride[axis], 1);
                count[axis] = 1;
                if (block[axis] == H5S_UNLIMITED) block[axis] = 1;
            }
            b.end[axis] = b.start[axis] + (count[axis] - 1) * stride[axis] + block[axis];
            b.solid &= count[axis] == 1 || stride[axis] == block[axis];
        }
    } else if (b.ndim > 0) {
        H5Sget_select_bounds(space, b.start, b.end);
        hsize_t volume = 1;
        for (int axis = 0; axis < b.ndim; axis++) volume *= ++b.end[axis] - b.start[axis];
        b.solid = (hssize_t)volume == H5Sget_select_npoints(space);
    }
    return b;
}

static bool fills_rows(const survey *s, const box *b) {
    bool fills = b->solid && b->ndim == s->ndim && s->ndim > 0;
    for (int axis = 1; fills && axis < s->ndim; axis++)
        fills = b->start[axis] == 0 && b->end[axis] == s->dim[axis];
    return fills;
}

static rf_mapping relate(const survey *s, const box *to, hid_t view_space, hid_t source_space) {
    rf_mapping mapping = {.first = (int64_t)to->start[0],
                          .end = s->ndim ? (int64_t)to->end[0] : 1,
                          .whole_rows = fills_rows(s, to),
                          .elements = -1};
    if (H5Sget_select_type(source_space) == H5S_SEL_ALL) {
        if (to->endless_axis < 0)
            mapping.elements = s->type_elements * H5Sget_select_npoints(view_space);
        if (to->endless_axis >= 0 && to->solid) {
            mapping.elements = s->type_elements;
            for (int axis = 0; axis < to->ndim; axis++)
                mapping.elements *= (int64_t)(to->end[axis] - to->start[axis]);
        }
        return mapping;
    }
    box from = bound_selection(source_space);
    mapping.whole_rows &= fills_rows(s, &from);
    mapping.source_first = (int64_t)from.start[0];
    mapping.ndim = RF_MIN(from.ndim, RF_MAX_DIMS);
    for (int axis = 0; axis < mapping.ndim; axis++)
        mapping.extent[axis] = axis == from.endless_axis ? 0 : (int64_t)from.end[axis];
    return mapping;
}

/* libhdf5 opens a source as the view's file is open, and reads fill values if that fails. It may,
 * if the calling program has one of the two open in its own way. */
static bool opens_like(hid_t view, const char *path) {
    int mark = rf_hdf5_mark();
    hid_t home = rf_hdf5_scoped(H5Iget_file_id(view));
    hid_t access = rf_hdf5_scoped(H5Fget_access_plist(home));
    unsigned intent = 0;
    H5Fget_intent(home, &intent);
    H5Pset_fclose_degree(access, H5F_CLOSE_WEAK);
    bool opens = rf_hdf5_scoped(H5Fopen(path, intent, access)) >= 0;
    rf_hdf5_release(mark);
    if (!opens && (intent & H5F_ACC_RDWR || strstr(rf_hdf5_failure(), "match"))) {
        rf_hdf5_forget_failure();
        rf_hdf5_fail("this program has it open, or the view, in a way that keeps libhdf5 from "
                     "following the view; close those files first");
    }
    return opens;
}

hid_t rf_view_open_source(hid_t view, const char *path, const char *name) {
    hid_t file = rf_hdf5_scoped(rf_input_file_open(path));
    if (file < 0) return file;
    if (rf_input_is_swmr(file)) {
        if (!rf_input_file_hold(path)) return H5I_INVALID_HID;
    } else if (rf_input_is_swmr(view)) {
        /* libhdf5 would open it as a SWMR file, and read fill values if it were open as another. */
        rf_hdf5_refuse_unfinished("a program is writing the view, or died doing so (then run "
                                  "h5clear -s on the view)");
        return H5I_INVALID_HID;
    }
    if (rf_hdf5_is_writable(file) && !rf_input_file_hold(path)) return H5I_INVALID_HID;
    if (!rf_input_is_swmr(file) && !opens_like(view, path)) return H5I_INVALID_HID;
    return rf_input_object_open(file, name);
}

/* A source that libhdf5 cannot open would silently shorten a view that grows with it. */
static void check_growing_source(const survey *s, const char *file, const char *name) {
    const char *path = locate(s, file);
    if (!exists(path) || rf_view_open_source(s->view, path, "/") >= 0) return;
    RF_RAISE_IO(s->arena, "%s in %s draws on %s in %s, which cannot be opened: %s", s->name,
                s->file, name, path, rf_hdf5_failure());
}

/* libhdf5 ends the view at the first numbered source that it lacks. */
static void refuse_gap(survey *s, const char *file, const char *name, int64_t block) {
    bool numbered = false;
    const char *lacking = spell(s->arena, file, block, &numbered);
    check_growing_source(s, lacking, spell(s->arena, name, block, &(bool){false}));
    while (s->has_no_shape && numbered && exists(locate(s, lacking))) {
        int mark = rf_hdf5_mark();
        lacking = spell(s->arena, file, ++block, &numbered);
        check_growing_source(s, lacking, spell(s->arena, name, block, &(bool){false}));
        rf_hdf5_release(mark);
    }
    if (numbered && !exists(locate(s, lacking)) &&
        exists(locate(s, spell(s->arena, file, block + 1, &numbered))))
        add_mapping(s, (rf_mapping){0}, lacking, spell(s->arena, name, block, &numbered));
}

static void survey_mapping(survey *s, hid_t creation, size_t index) {
    char file[PATH_MAX] = "", name[PATH_MAX] = "";
    H5Pget_virtual_filename(creation, index, file, sizeof file);
    H5Pget_virtual_dsetname(creation, index, name, sizeof name);
    hid_t view_space = rf_hdf5_scoped(H5Pget_virtual_vspace(creation, index));
    if (H5Sget_select_type(view_space) == H5S_SEL_NONE) return;
    box to = bound_selection(view_space);
    if (to.endless_axis < 0 && H5Sget_select_npoints(view_space) == 0) return;
    rf_mapping mapping =
        relate(s, &to, view_space, rf_hdf5_scoped(H5Pget_virtual_srcspace(creation, index)));
    if (rf_hdf5_failure())
        RF_RAISE_IO(s->arena, "cannot read %s in %s: %s", s->name, s->file, rf_hdf5_failure());

    bool numbered = false;
    const char *first_file = spell(s->arena, file, 0, &numbered);
    const char *first_name = spell(s->arena, name, 0, &numbered);
    int axis = to.endless_axis;
    if (axis >= 0) mapping.whole_rows &= numbered && axis == 0;
    if (axis < 0 || !numbered) {
        if (axis >= 0) { /* libhdf5 opens such a source for any row, to learn the extent */
            mapping.first = 0, mapping.end = (int64_t)s->dim[0];
            check_growing_source(s, first_file, first_name);
        }
        add_mapping(s, mapping, first_file, first_name);
        return;
    }
    int64_t block = 0;
    for (hsize_t at = to.start[axis]; at < s->dim[axis]; at += to.period, block++) {
        add_mapping(s, mapping, spell(s->arena, file, block, &numbered),
                    spell(s->arena, name, block, &numbered));
        if (axis == 0) mapping.first += (int64_t)to.period, mapping.end += (int64_t)to.period;
    }
    refuse_gap(s, file, name, block);
}

static int by_first_row(const void *a, const void *b) {
    int64_t left = ((const rf_mapping *)a)->first, right = ((const rf_mapping *)b)->first;
    return (left > right) - (left < right);
}

static int64_t elements_per_point(hid_t view) {
    hid_t type = rf_hdf5_scoped(H5Dget_type(view)), element = type;
    while (H5Tget_class(element) == H5T_ARRAY) element = rf_hdf5_scoped(H5Tget_super(element));
    return (int64_t)(H5Tget_size(type) / RF_MAX(H5Tget_size(element), 1));
}

static rf_mappings list_mappings(rf_arena *arena, hid_t view, const char *file, const char *name) {
    survey s = {.arena = arena,
                .view = view,
                .file = file,
                .name = name,
                .type_elements = elements_per_point(view)};
    H5Fget_name(view, s.home, sizeof s.home);
    H5Pget_virtual_prefix(rf_hdf5_scoped(H5Dget_access_plist(view)), s.folders, sizeof s.folders);
    const char *variable = getenv("HDF5_VDS_PREFIX"); /* the property drops a lone "." */
    if (variable && strcmp(variable, ".") == 0) snprintf(s.folders, sizeof s.folders, ".");
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(view));
    hid_t space = rf_hdf5_scoped(H5Dget_space(view));
    /* From 1.14, a view has no shape while a source that it grows with cannot be opened. The shape
     * that it was made with leads to that source. */
    int held = rf_input_files_held();
    s.has_no_shape = space < 0 && creation >= 0;
    if (s.has_no_shape) {
        rf_hdf5_forget_failure();
        s.ndim = H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Pget_virtual_vspace(creation, 0)),
                                           s.dim, NULL);
    } else {
        s.ndim = H5Sget_simple_extent_dims(space, s.dim, NULL);
    }
    size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    int mark = rf_hdf5_mark();
    for (size_t i = 0; i < count; i++) {
        survey_mapping(&s, creation, i);
        rf_hdf5_release(mark);
    }
    if (space < 0 && rf_input_files_held() == held) rf_hdf5_scoped(H5Dget_space(view));
    if (rf_hdf5_failure())
        RF_RAISE_IO(arena, "cannot read %s in %s: %s", name, file, rf_hdf5_failure());
    if (s.mappings.count > 1)
        qsort(s.mappings.at, (size_t)s.mappings.count, sizeof(rf_mapping), by_first_row);
    return s.mappings;
}

/* Each source that comes to be held may lengthen the view, and so lead to another. */
rf_mappings rf_view_mappings(rf_arena *arena, hid_t view, const char *file, const char *name) {
    for (int mark = rf_hdf5_mark();; rf_hdf5_release(mark)) {
        int held = rf_input_files_held();
        rf_mappings mappings = list_mappings(arena, view, file, name);
        if (rf_input_files_held() == held) return mappings;
    }
}
