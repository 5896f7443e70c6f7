/* Chooses an output's filters, from what the job asks for and what a copy's origin has. */
#include "io/codec/stages.h"

enum { DEFAULT_GZIP_LEVEL = 4, HIGHEST_GZIP_LEVEL = 9, DEFAULT_ZSTD_LEVEL = 3 };

bool rf_filters_include(const rf_filters *filters, unsigned id) {
    for (int i = 0; i < filters->count; i++)
        if (filters->at[i].id == id) return true;
    return false;
}

/* No filter is there twice, so they cannot be too many. */
static void add(rf_filters *filters, rf_filter filter) {
    _Static_assert(RF_MOST_FILTERS >= 8, "each that is built in has a place");
    if (!rf_filters_include(filters, filter.id)) filters->at[filters->count++] = filter;
}

static rf_filter compressor(rf_compression compression, bool has_level, int level) {
    int usual_level = compression == RF_GZIP ? DEFAULT_GZIP_LEVEL : DEFAULT_ZSTD_LEVEL;
    unsigned value = (unsigned)(has_level ? level : usual_level);
    const rf_filter compressors[] = {
        [RF_GZIP] = {RF_FILTER_GZIP, 1, {value}},
        [RF_ZSTD] = {RF_FILTER_ZSTD, 1, {value}},
        [RF_LZ4] = {RF_FILTER_LZ4, 1, {0}},
        /* As h5py has them: the versions of the filter and of the format, and a hint. */
        [RF_LZF] = {RF_FILTER_LZF, 3, {4, 0x105}},
    };
    return compressors[compression];
}

static bool can_encode(const rf_filter *filter) {
    if (filter->id == RF_FILTER_BLOSC) return rf_blosc_compressor(filter);
    if (filter->id == RF_FILTER_GZIP) return filter->values[0] <= HIGHEST_GZIP_LEVEL;
    return rf_codec_decodes(filter);
}

/* Some filters record the sizes that they work on. */
static void note_sizes(rf_filter *filter, unsigned element_bytes, unsigned chunk_bytes) {
    if (filter->id == RF_FILTER_SHUFFLE) *filter = (rf_filter){filter->id, 1, {element_bytes}};
    if (filter->id == RF_FILTER_LZF) filter->values[2] = chunk_bytes;
    if (filter->id == RF_FILTER_BITSHUFFLE) filter->values[RF_BITS_WIDTH] = element_bytes;
    if (filter->id == RF_FILTER_BLOSC) {
        filter->values[RF_BLOSC_WIDTH] = element_bytes <= UINT8_MAX ? element_bytes : 1;
        filter->values[RF_BLOSC_CHUNK] = chunk_bytes;
    }
}

rf_filters rf_filters_for(const rf_storage *storage, int64_t element_bytes, int64_t chunk_bytes) {
    static const rf_filters none;
    const rf_filters *old = storage->like ? &storage->like->filters : &none;
    bool checksum = storage->checksum ||
                    (!storage->sets_checksum && rf_filters_include(old, RF_FILTER_FLETCHER32));
    rf_filters filters = {0};
    if (storage->shuffle) add(&filters, (rf_filter){.id = RF_FILTER_SHUFFLE});
    if (storage->compression != RF_PLAIN)
        add(&filters, compressor(storage->compression, storage->has_level, storage->level));
    for (int i = 0; i < old->count && !storage->sets_compression; i++) {
        const rf_filter *filter = &old->at[i];
        if (filter->id == RF_FILTER_SHUFFLE && storage->sets_shuffle) continue;
        if (filter->id == RF_FILTER_FLETCHER32 && !checksum) continue;
        add(&filters, can_encode(filter) ? *filter : compressor(RF_GZIP, false, 0));
    }
    if (checksum) add(&filters, (rf_filter){.id = RF_FILTER_FLETCHER32});
    for (int i = 0; i < filters.count; i++)
        note_sizes(&filters.at[i], (unsigned)element_bytes, (unsigned)chunk_bytes);
    return filters;
}
