/* Chooses an output's filters, from what the job asks for and what a copy's origin has. */
#include "io/codec/stages.h"

enum { DEFAULT_GZIP_LEVEL = 4, HIGHEST_GZIP_LEVEL = 9, DEFAULT_ZSTD_LEVEL = 3 };

bool rf_filters_include(const rf_filters *filters, rf_codec_kind codec) {
    for (int i = 0; i < filters->count; i++)
        if (filters->at[i].codec == codec) return true;
    return false;
}

/* No filter is there twice, so they cannot be too many. */
static void add(rf_filters *filters, rf_filter filter) {
    _Static_assert(RF_MOST_FILTERS >= 8, "each that is built in has a place");
    if (!rf_filters_include(filters, filter.codec)) filters->at[filters->count++] = filter;
}

static rf_filter compressor(rf_codec_kind codec, bool has_level, int level) {
    int usual_level = codec == RF_GZIP ? DEFAULT_GZIP_LEVEL : DEFAULT_ZSTD_LEVEL;
    rf_filter filter = {.codec = codec};
    if (codec == RF_GZIP || codec == RF_ZSTD) filter.level = has_level ? level : usual_level;
    return filter;
}

static bool can_encode(const rf_filter *filter) {
    if (filter->codec == RF_BLOSC) return rf_blosc_compressor(filter);
    if (filter->codec == RF_GZIP) return filter->level >= 0 && filter->level <= HIGHEST_GZIP_LEVEL;
    return filter->codec != RF_OPAQUE;
}

/* Of those that every format has, the one that does the same work. */
static rf_filter in_usual_framing(rf_filter filter) {
    if (filter.codec == RF_GZIP_FILE) filter.codec = RF_GZIP;
    if (filter.codec == RF_LZ4_SIZED) filter.codec = RF_LZ4;
    if (rf_filter_kind_of(filter.codec)->checksum) filter = (rf_filter){.codec = RF_FLETCHER32};
    return filter;
}

static void note_sizes(rf_filter *filter, uint32_t element_bytes, uint32_t chunk_bytes) {
    rf_codec_kind codec = filter->codec;
    if (codec == RF_SHUFFLE || codec == RF_BITSHUFFLE) filter->element_bytes = element_bytes;
    if (codec == RF_BLOSC) filter->element_bytes = element_bytes <= UINT8_MAX ? element_bytes : 1;
    if (codec == RF_BLOSC || codec == RF_LZF) filter->chunk_bytes = chunk_bytes;
}

rf_filters rf_filters_for(const rf_storage *storage, int64_t element_bytes, int64_t chunk_bytes) {
    rf_filters inherited = storage->like ? storage->like->filters : (rf_filters){0};
    for (int i = 0; i < inherited.count; i++)
        if (inherited.at[i].codec > RF_OPAQUE) inherited.at[i] = in_usual_framing(inherited.at[i]);
    const rf_filters *old = &inherited;
    bool checksum =
        storage->checksum || (!storage->sets_checksum && rf_filters_include(old, RF_FLETCHER32));
    rf_filters filters = {0};
    if (storage->shuffle) add(&filters, (rf_filter){.codec = RF_SHUFFLE});
    if (storage->compression != RF_PLAIN)
        add(&filters, compressor(storage->compression, storage->has_level, storage->level));
    for (int i = 0; i < old->count && !storage->sets_compression; i++) {
        const rf_filter *filter = &old->at[i];
        if (filter->codec == RF_SHUFFLE && storage->sets_shuffle) continue;
        if (filter->codec == RF_FLETCHER32 && !checksum) continue;
        add(&filters, can_encode(filter) ? *filter : compressor(RF_GZIP, false, 0));
    }
    if (checksum) add(&filters, (rf_filter){.codec = RF_FLETCHER32});
    for (int i = 0; i < filters.count; i++)
        note_sizes(&filters.at[i], (uint32_t)element_bytes, (uint32_t)chunk_bytes);
    return filters;
}
