/* What libhdf5 needs to read a dataset: which files, which filters, and how large a cache. */
#include "base/map.h"
#include "io/hdf5/descriptor.h"
#include "io/hdf5/input_file.h"
#include "io/hdf5/virtual.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    DEEPEST_VIEW = 16,
    CHUNKS_PER_CALL = 1024,
    MOST_SLOTS = 1 << 20,
    SMALL_SLAB_BYTES = 8 << 20,
    WIDE_SLAB_BYTES = 16 << 20, /* wide rows are read a part at a time */
    CACHE_ENTRY_BYTES = 512,    /* libhdf5's own record of a cached chunk */
    VIEW_SPAN_BYTES = 16 << 20,
};

/* Covers a dataset and, if it is virtual, all its sources. */
typedef struct {
    rf_arena *arena;
    const char *file, *name;
    rf_paths *used, *swmr;
    rf_library_plan plan;   /* enough for any of them */
    int64_t decoding_bytes; /* held beside the cache while a chunk is decoded */
    int64_t chunked_count;
} survey;

#define RAISE(s, ...) rf_raise((s)->arena, RF_ERR_IO, (rf_pos){0}, __VA_ARGS__)

/* Files often carry no name for a filter, or a sentence. */
static const char *usual_name(H5Z_filter_t filter) {
    switch (filter) {
    case H5Z_FILTER_DEFLATE: return "gzip";
    case H5Z_FILTER_SZIP: return "szip";
    case 305: return "lzo";
    case 307: return "bzip2";
    case 32013: return "zfp";
    case 32026: return "blosc2";
    default: return NULL;
    }
}

static bool lacks_filter(hid_t dataset, char *words, size_t size) {
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    for (int i = 0, count = H5Pget_nfilters(creation); i < count; i++) {
        char stored[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof stored, stored, NULL);
        if (rf_hdf5_has_filter(filter)) continue;
        const char *name = usual_name(filter);
        if (!name) name = stored[0] ? stored : "with no name";
        snprintf(words, size,
                 "libhdf5 lacks its filter %s (number %d); set HDF5_PLUGIN_PATH to a folder with "
                 "that plugin",
                 name, filter);
        return true;
    }
    return false;
}

const char *rf_explain_read_failure(hid_t dataset, char *words, size_t size) {
    snprintf(words, size, "%s", rf_hdf5_failure());
    lacks_filter(dataset, words, size);
    return words;
}

herr_t rf_read_element(hid_t dataset, const hsize_t *coordinates, void *element) {
    hid_t space = rf_hdf5_scoped(H5Dget_space(dataset));
    H5Sselect_elements(space, H5S_SELECT_SET, 1, coordinates);
    return H5Dread(dataset, rf_hdf5_scoped(H5Dget_type(dataset)),
                   rf_hdf5_scoped(H5Screate(H5S_SCALAR)), space, H5P_DEFAULT, element);
}

/* Writers may skip an optional filter, so only a read shows that its lack matters. */
static void refuse_missing_filter(survey *s, hid_t dataset, hid_t type, hid_t space) {
    char words[256];
    if (rf_hdf5_failure()) return;
    bool lacking = lacks_filter(dataset, words, sizeof words);
    if (lacking) rf_hdf5_lend(s->plan.codecs, dataset);
    if (lacking && H5Sget_simple_extent_npoints(space) > 0 && rf_leaves_are_plain(type, 0) &&
        rf_read_element(dataset, (hsize_t[H5S_MAX_RANK]){0},
                        rf_arena_alloc(s->arena, H5Tget_size(type), 1)) < 0)
        RAISE(s, "cannot read %s in %s: %s", s->name, s->file, words);
    rf_hdf5_forget_failure(); /* of looking for plugins */
}

/* A slab is the chunks that share their rows. Holding one is enough for reads in order; a second
 * serves threads that arrive slightly out of order. */
static void survey_chunks(survey *s, hid_t dataset, hid_t creation) {
    hid_t type = rf_hdf5_scoped(H5Dget_type(dataset)),
          space = rf_hdf5_scoped(H5Dget_space(dataset));
    s->plan.codecs |= rf_hdf5_codecs_of(creation);
    refuse_missing_filter(s, dataset, type, space);
    hsize_t chunk[H5S_MAX_RANK] = {0}, dims[H5S_MAX_RANK] = {0};
    int ndim = H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    H5Sget_simple_extent_dims(space, dims, NULL);
    int64_t chunk_rows = RF_MAX((int64_t)chunk[0], 1), width = 1, across = 1, slots = 2;
    /* In a chunk, a variable-length string takes twice what its pointer does. */
    int64_t element_bytes = (int64_t)H5Tget_size(type) * (rf_leaves_are_plain(type, 0) ? 1 : 2);
    int64_t chunk_bytes = rf_saturating_times(element_bytes, chunk_rows);
    bool whole_rows = true;
    for (int axis = 1; axis < ndim; axis++) {
        int64_t chunks =
            RF_MAX(rf_ceil_div((int64_t)dims[axis], RF_MAX((int64_t)chunk[axis], 1)), 1);
        chunk_bytes = rf_saturating_times(chunk_bytes, (int64_t)chunk[axis]);
        across = rf_saturating_times(across, chunks);
        width = rf_saturating_times(width, (int64_t)dims[axis]);
        whole_rows &= chunk[axis] == dims[axis];
        /* libhdf5 hashes a chunk's coordinates by giving each axis a whole number of bits. */
        for (int64_t reach = 1; reach < chunks && slots < MOST_SLOTS; reach *= 2) slots *= 2;
    }
    s->chunked_count++;
    if (width > RF_WIDEST_ROW)
        across = RF_MIN(across, RF_MAX(WIDE_SLAB_BYTES / RF_MAX(chunk_bytes, 1), 2));
    int64_t slab_bytes = rf_saturating_times(across, chunk_bytes);
    bool small = slab_bytes <= SMALL_SLAB_BYTES;
    if (!small && whole_rows && H5Pget_nfilters(creation) == 0) return;
    int64_t decoding_bytes = 2 * chunk_bytes + rf_saturating_times(across, 2 * CACHE_ENTRY_BYTES);
    int64_t rows_per_call = rf_saturating_times(chunk_rows, RF_MAX(CHUNKS_PER_CALL / across, 1));
    s->plan.cache_bytes = RF_MAX(s->plan.cache_bytes, small ? 2 * slab_bytes : slab_bytes);
    s->plan.cache_slots = RF_MAX(s->plan.cache_slots, slots);
    s->plan.rows_per_call = RF_MIN(s->plan.rows_per_call, rows_per_call);
    s->decoding_bytes = RF_MAX(s->decoding_bytes, decoding_bytes);
}

static bool exists(const char *path) { return access(path, F_OK) == 0; }

static void survey_external_files(survey *s, hid_t dataset, hid_t creation) {
    int count = H5Pget_external_count(creation);
    if (count <= 0) return;
    char prefix[PATH_MAX] = "";
    H5Pget_efile_prefix(rf_hdf5_scoped(H5Dget_access_plist(dataset)), prefix, sizeof prefix);
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX] = "";
        H5Pget_external(creation, (unsigned)i, sizeof file - 1, file, NULL, NULL);
        bool prefixed = prefix[0] && file[0] != '/';
        const char *path =
            rf_arena_printf(s->arena, "%s%s%s", prefixed ? prefix : "", prefixed ? "/" : "", file);
        if (!exists(path))
            RAISE(s, "%s in %s keeps its rows in %s: %s", s->name, s->file, path, strerror(errno));
        RF_PUSH(s->arena, *s->used, path);
    }
}

static const char *home_of(rf_arena *arena, hid_t object) {
    char home[PATH_MAX] = "";
    H5Fget_name(object, home, sizeof home);
    return rf_arena_copy(arena, home, strlen(home));
}

static void survey_dataset(survey *s, hid_t dataset, int depth);

static void survey_view(survey *s, hid_t view, int depth) {
    if (depth == DEEPEST_VIEW)
        RAISE(s, "%s in %s is a virtual dataset that draws on itself", s->name, s->file);
    rf_mappings mappings = rf_view_mappings(s->arena, view, s->file, s->name);
    rf_map seen = {0};
    for (int i = 0; i < mappings.count; i++) {
        const char *path = mappings.at[i].path, *name = mappings.at[i].name;
        const char *key = rf_arena_printf(s->arena, "%s\n%s", path, name);
        void **slot = rf_map_slot(s->arena, &seen, key, strlen(key));
        if (*slot) continue;
        *slot = s;

        int mark = rf_hdf5_mark();
        hid_t source = rf_view_open_source(view, path, name);
        if (source < 0)
            RAISE(s, "%s in %s draws on %s in %s, which cannot be opened: %s", s->name, s->file,
                  name, path, rf_hdf5_failure());
        survey_dataset(s, source, depth + 1);
        rf_hdf5_release(mark);
    }
}

static void survey_dataset(survey *s, hid_t dataset, int depth) {
    const char *home = home_of(s->arena, dataset);
    RF_PUSH(s->arena, *s->used, home);
    if (strcmp(home, s->file) != 0 && rf_input_is_swmr(dataset)) RF_PUSH(s->arena, *s->swmr, home);
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    switch (H5Pget_layout(creation)) {
    case H5D_VIRTUAL: survey_view(s, dataset, depth); break;
    case H5D_CHUNKED: survey_chunks(s, dataset, creation); break;
    default: survey_external_files(s, dataset, creation); break;
    }
}

rf_library_plan rf_sources_survey(rf_arena *arena, hid_t dataset, const char *file,
                                  const char *name, int64_t row_bytes, rf_paths *used,
                                  rf_paths *swmr) {
    survey s = {
        .arena = arena,
        .file = file,
        .name = name,
        .used = used,
        .swmr = swmr,
        .plan = {.cache_slots = 1, .rows_per_call = INT64_MAX, .rows_per_opening = INT64_MAX}};
    survey_dataset(&s, dataset, 0);
    rf_library_plan plan = s.plan;
    plan.held_bytes = plan.cache_bytes + s.decoding_bytes;
    if (s.chunked_count > 1) {
        int64_t span_bytes = RF_MAX(4 * plan.cache_bytes, VIEW_SPAN_BYTES);
        plan.rows_per_opening = RF_MAX(span_bytes / RF_MAX(row_bytes, 1), 1);
        plan.held_bytes += plan.cache_bytes * RF_MIN(s.chunked_count - 1, 4) + VIEW_SPAN_BYTES;
    }
    return plan;
}
