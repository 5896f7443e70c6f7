/* Where a dataset's bytes are kept: in which files, in what chunks and behind which filters. */
#include "io/reader.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    DEEPEST_VIEW = 16,
    CHUNKS_PER_CALL = 1024,
    MOST_SLOTS = 1 << 20,
    SMALL_SLAB_BYTES = 8 << 20,
    CACHE_ENTRY_BYTES = 512, /* libhdf5's own record of a cached chunk */
};

static const rf_chunk_cache no_cache = {.slots = 1, .chunk_rows = 1, .rows_per_call = INT64_MAX};

/* Returns the file's place among those used, or -1 with errno set if it is not there. */
static int note_file(rf_input *input, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return -1;
    for (int i = 0; i < input->used.count; i++)
        if (input->used.at[i].device == status.st_dev && input->used.at[i].inode == status.st_ino)
            return i;
    return RF_PUSH(&input->arena, input->used, (rf_file_identity){status.st_dev, status.st_ino});
}

bool rf_storage_note_home(rf_input *input, hid_t object) {
    char home[PATH_MAX] = "";
    H5Fget_name(object, home, sizeof home);
    return note_file(input, home) == 0;
}

/* Saturates far above any memory, and low enough that a few results can still be added. */
static int64_t times(int64_t a, int64_t b) {
    const int64_t ceiling = INT64_C(1) << 56;
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) || product > ceiling ? ceiling : product;
}

/* A slab is the chunks that share their rows. Holding one is enough for reads in order; a second
 * serves threads that arrive slightly out of order. */
static rf_chunk_cache size_cache(hid_t dataset, hid_t creation) {
    hsize_t chunk[H5S_MAX_RANK] = {0}, dims[H5S_MAX_RANK] = {0};
    int ndim = H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    H5Sget_simple_extent_dims(rf_hdf5_scoped(H5Dget_space(dataset)), dims, NULL);
    int64_t chunk_rows = RF_MAX((int64_t)chunk[0], 1), across = 1, slots = 2;
    int64_t element_bytes = (int64_t)H5Tget_size(rf_hdf5_scoped(H5Dget_type(dataset)));
    int64_t chunk_bytes = times(element_bytes, chunk_rows);
    bool whole_rows = true;
    for (int axis = 1; axis < ndim; axis++) {
        int64_t chunks =
            RF_MAX(rf_ceil_div((int64_t)dims[axis], RF_MAX((int64_t)chunk[axis], 1)), 1);
        chunk_bytes = times(chunk_bytes, (int64_t)chunk[axis]);
        across = times(across, chunks);
        whole_rows &= chunk[axis] == dims[axis];
        /* libhdf5 hashes a chunk's coordinates by giving each axis a whole number of bits. */
        for (int64_t reach = 1; reach < chunks && slots < MOST_SLOTS; reach *= 2) slots *= 2;
    }
    int64_t slab_bytes = times(across, chunk_bytes);
    bool small = slab_bytes <= SMALL_SLAB_BYTES;
    if (!small && whole_rows && H5Pget_nfilters(creation) == 0) return no_cache;
    return (rf_chunk_cache){
        .bytes = small ? 2 * slab_bytes : slab_bytes,
        .slots = slots,
        .decoding_bytes = 2 * chunk_bytes + times(across, 2 * CACHE_ENTRY_BYTES),
        .chunk_rows = chunk_rows,
        .rows_per_call = times(chunk_rows, RF_MAX(CHUNKS_PER_CALL / across, 1)),
    };
}

static void note_external_files(rf_input *input, const char *name, hid_t dataset, hid_t creation) {
    int count = H5Pget_external_count(creation);
    if (count <= 0) return;
    char prefix[PATH_MAX] = "";
    H5Pget_efile_prefix(rf_hdf5_scoped(H5Dget_access_plist(dataset)), prefix, sizeof prefix);
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX] = "";
        H5Pget_external(creation, (unsigned)i, sizeof file - 1, file, NULL, NULL);
        const char *path = file;
        if (prefix[0] && file[0] != '/')
            path = rf_arena_printf(&input->arena, "%s/%s", prefix, file);
        if (note_file(input, path) < 0)
            RF_INPUT_RAISE(input, "%s in %s keeps its rows in %s: %s", name, input->path, path,
                           strerror(errno));
    }
}

/* Turns "%%" into "%". False if the name is a pattern for numbered sources. */
static bool unescape(char *name) {
    char *to = name;
    for (const char *from = name; *from; from++) {
        if (*from == '%' && *++from != '%') return false;
        *to++ = *from;
    }
    *to = '\0';
    return true;
}

/* Looks where libhdf5 does, in its order, and returns the path beside the view if none exists. */
static const char *locate_source(rf_input *input, hid_t view, const char *file) {
    char home[PATH_MAX] = "", prefix[PATH_MAX] = "";
    H5Fget_name(view, home, sizeof home);
    if (strcmp(file, ".") == 0) return rf_arena_printf(&input->arena, "%s", home);
    if (file[0] == '/' && note_file(input, file) >= 0) return file;
    if (file[0] == '/') file = strrchr(file, '/') + 1;

    H5Pget_virtual_prefix(rf_hdf5_scoped(H5Dget_access_plist(view)), prefix, sizeof prefix);
    for (char *rest = prefix, *folder; (folder = strsep(&rest, ":")) && folder[0];) {
        const char *prefixed = rf_arena_printf(&input->arena, "%s/%s", folder, file);
        if (note_file(input, prefixed) >= 0) return prefixed;
    }
    const char *slash = strrchr(home, '/');
    const char *beside =
        rf_arena_printf(&input->arena, "%.*s%s", slash ? (int)(slash - home) + 1 : 0, home, file);
    return note_file(input, beside) < 0 && note_file(input, file) >= 0 ? file : beside;
}

static rf_chunk_cache survey(rf_input *input, const char *name, hid_t dataset, int depth,
                             int64_t *caches);

/* libhdf5 reads fill values in place of a source that it cannot open, so each is tried here. */
static rf_chunk_cache survey_sources(rf_input *input, const char *name, hid_t view, hid_t creation,
                                     int depth, int64_t *caches) {
    if (depth == DEEPEST_VIEW)
        RF_INPUT_RAISE(input, "%s in %s is a virtual dataset that draws on itself", name,
                       input->path);
    rf_chunk_cache largest = no_cache;
    rf_map seen = {0};
    size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    for (size_t i = 0; i < count; i++) {
        char file[PATH_MAX] = "", source_name[PATH_MAX] = "";
        H5Pget_virtual_filename(creation, i, file, sizeof file);
        H5Pget_virtual_dsetname(creation, i, source_name, sizeof source_name);
        if (!unescape(file) || !unescape(source_name)) continue;
        const char *key = rf_arena_printf(&input->arena, "%s\n%s", file, source_name);
        void **slot = rf_map_slot(&input->arena, &seen, key, strlen(key));
        if (*slot) continue;
        *slot = input;

        int mark = rf_hdf5_mark();
        const char *path = locate_source(input, view, file);
        hid_t source_file = rf_hdf5_scoped(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
        hid_t source = rf_hdf5_scoped(H5Dopen2(source_file, source_name, H5P_DEFAULT));
        if (source < 0)
            RF_INPUT_RAISE(input, "%s in %s draws on %s in %s, which cannot be opened: %s", name,
                           input->path, source_name, path, rf_hdf5_failure());
        rf_chunk_cache cache = survey(input, name, source, depth + 1, caches);
        rf_hdf5_release(mark);
        largest.bytes = RF_MAX(largest.bytes, cache.bytes);
        largest.slots = RF_MAX(largest.slots, cache.slots);
        largest.decoding_bytes = RF_MAX(largest.decoding_bytes, cache.decoding_bytes);
        largest.rows_per_call = RF_MIN(largest.rows_per_call, cache.rows_per_call);
    }
    return largest;
}

static rf_chunk_cache survey(rf_input *input, const char *name, hid_t dataset, int depth,
                             int64_t *caches) {
    rf_storage_note_home(input, dataset);
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    switch (H5Pget_layout(creation)) {
    case H5D_VIRTUAL: return survey_sources(input, name, dataset, creation, depth, caches);
    case H5D_CHUNKED: ++*caches; return size_cache(dataset, creation);
    default: note_external_files(input, name, dataset, creation); return no_cache;
    }
}

rf_chunk_cache rf_storage_survey(rf_input *input, const char *name, hid_t dataset,
                                 int64_t *caches) {
    *caches = 0;
    return survey(input, name, dataset, 0, caches);
}

/* Files often carry no name for a filter, or a sentence. */
static const char *usual_name(H5Z_filter_t filter) {
    switch (filter) {
    case H5Z_FILTER_DEFLATE: return "gzip";
    case H5Z_FILTER_SZIP: return "szip";
    case 305: return "lzo";
    case 307: return "bzip2";
    case 32000: return "lzf";
    case 32001: return "blosc";
    case 32004: return "lz4";
    case 32008: return "bitshuffle";
    case 32013: return "zfp";
    case 32015: return "zstd";
    case 32026: return "blosc2";
    default: return NULL;
    }
}

bool rf_storage_lacks_filter(hid_t dataset, char *name, size_t size) {
    hid_t creation = rf_hdf5_scoped(H5Dget_create_plist(dataset));
    for (int i = 0, count = H5Pget_nfilters(creation); i < count; i++) {
        char stored[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof stored, stored, NULL);
        if (H5Zfilter_avail(filter) > 0) continue;
        const char *usual = usual_name(filter);
        snprintf(name, size, "%s (number %d)",
                 usual       ? usual
                 : stored[0] ? stored
                             : "with no name",
                 filter);
        return true;
    }
    return false;
}
