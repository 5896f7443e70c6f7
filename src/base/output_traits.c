#include "base/output_traits.h"

#include <string.h>
#include <strings.h>

/* A format's latest version comes first, and alone has extensions. */
static const rf_output_traits written[] = {
    {RF_FORMAT_HDF5, .name = "an HDF5 file", .extensions = "h5",
     .options =
         RF_TAKES_CHUNKS | RF_TAKES_SHUFFLE | RF_TAKES_CHECKSUM | RF_TAKES_VIEW | RF_TAKES_FILL,
     .compressions = "gzip zstd lz4 lzf", .has_sequences = true, .stages_strings = true,
     .stages_records = true},
    {RF_FORMAT_ZARR, 3, "a Zarr store", "zarr", .is_folder = true, .has_root_array = true,
     .needs_chunks = true,
     .options = RF_TAKES_CHUNKS | RF_TAKES_SHUFFLE | RF_TAKES_CHECKSUM | RF_TAKES_SHARDS |
                RF_TAKES_ORDER | RF_TAKES_FILL,
     .compressions = "zstd gzip zlib blosc lz4", .has_times = true, .stages_strings = true},
    {RF_FORMAT_ZARR, 2, "a Zarr 2 store", .is_folder = true, .has_root_array = true,
     .needs_chunks = true,
     .options = RF_TAKES_CHUNKS | RF_TAKES_SHUFFLE | RF_TAKES_ORDER | RF_TAKES_FILL,
     .compressions = "zstd gzip zlib blosc lz4", .has_times = true, .stages_strings = true},
    {RF_FORMAT_NPY, .name = "a .npy file", .extensions = "npy", .holds = RF_HOLDS_ARRAY,
     .has_times = true},
    {RF_FORMAT_NPY, .name = "a raw binary file", .extensions = "bin raw", .holds = RF_HOLDS_ARRAY,
     .is_headerless = true, .has_times = true},
    {RF_FORMAT_PARQUET, .name = "a Parquet file", .extensions = "parquet parq pq",
     .holds = RF_HOLDS_TABLE, .options = RF_TAKES_CHUNKS,
     .compressions = "snappy zstd gzip lz4 brotli none", .has_times = true, .has_sequences = true},
    {RF_FORMAT_ARROW, .name = "an Arrow file", .extensions = "arrow feather ipc",
     .holds = RF_HOLDS_TABLE, .options = RF_TAKES_CHUNKS, .compressions = "zstd lz4 none",
     .has_times = true, .has_sequences = true},
};
enum { WRITTEN_COUNT = sizeof written / sizeof *written };

/* Those of other formats, where a file with HDF5 in it would mislead. */
static const char others[] =
    "7z arrows asdf avro bmp bz2 cdf csv db dta duckdb fit fits geojson gif grb "
    "grb2 grib grib2 gz h4 hdf4 htm html joblib jpeg jpg json jsonl lance lz4 md mrc mtx n5 nc3 "
    "ndjson nii npz orc pdf pickle pkl png pt pth rda rdata rds root "
    "safetensors sav sqlite sqlite3 svg tar tfrecord tgz tif tiff toml tsv txt wav xls xlsx xml xz "
    "yaml yml zip zst";

bool rf_words_include(const char *words, const char *word, size_t length) {
    for (size_t each; words && *words; words += each + (words[each] == ' ')) {
        each = strcspn(words, " ");
        if (each == length && !strncasecmp(words, word, length)) return true;
    }
    return false;
}

const rf_output_traits *rf_output_traits_of(rf_format format, int version) {
    for (const rf_output_traits *traits = written; traits < written + WRITTEN_COUNT; traits++)
        if (traits->format == format && (!version || traits->version == version)) return traits;
    return NULL;
}

const rf_output_traits *rf_output_traits_for(const char *path) {
    size_t end = strlen(path);
    while (end && path[end - 1] == '/') end--;
    size_t start = end;
    while (start && !strchr("./", path[start - 1])) start--;
    if (!start || path[start - 1] == '/') return written;
    for (const rf_output_traits *traits = written; traits < written + WRITTEN_COUNT; traits++)
        if (rf_words_include(traits->extensions, path + start, end - start)) return traits;
    return rf_words_include(others, path + start, end - start) ? NULL : written;
}

const char *rf_written_formats_text(rf_arena *arena) {
    const char *text = "", *last = NULL;
    for (const rf_output_traits *traits = written; traits < written + WRITTEN_COUNT; traits++) {
        if (!traits->extensions) continue;
        if (last) text = rf_arena_printf(arena, "%s%s%s", text, *text ? ", " : "", last);
        last = rf_arena_printf(arena, "%s (.%.*s)", traits->name,
                               (int)strcspn(traits->extensions, " "), traits->extensions);
    }
    return rf_arena_printf(arena, "%s%s%s", text, *text ? " or " : "", last);
}
