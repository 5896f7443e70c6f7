#include "io/hdf5/filters.h"

_Static_assert(sizeof(rf_hdf5_filter) <= sizeof((rf_filter){0}.stored), "a filter can keep it");

/* As The HDF Group has registered them. */
static const unsigned numbers[RF_OPAQUE] = {
    [RF_GZIP] = 1,      [RF_SHUFFLE] = 2, [RF_FLETCHER32] = 3,     [RF_LZF] = 32000,
    [RF_BLOSC] = 32001, [RF_LZ4] = 32004, [RF_BITSHUFFLE] = 32008, [RF_ZSTD] = 32015,
};

/* The places of the values. These three filters begin with two for their version. */
enum { LZF_CHUNK = 2 };
enum { BLOSC_WIDTH = 2, BLOSC_CHUNK, BLOSC_LEVEL, BLOSC_SHUFFLE, BLOSC_COMPRESSOR };
enum { BITS_WIDTH = 2, BITS_BLOCK, BITS_COMPRESSOR, BITS_LEVEL };

enum { USUAL_BLOSC_LEVEL = 5, USUAL_BLOSC_SHUFFLE = 1 };
enum { BITS_PLAIN = 0, BITS_LZ4 = 2, BITS_ZSTD = 3 };

static unsigned value_at(const rf_hdf5_filter *stored, unsigned index, unsigned absent) {
    return index < stored->value_count ? stored->values[index] : absent;
}

static void take_bitshuffle(const rf_hdf5_filter *stored, rf_filter *filter) {
    unsigned compressor = value_at(stored, BITS_COMPRESSOR, BITS_PLAIN);
    filter->element_bytes = value_at(stored, BITS_WIDTH, 0);
    filter->block_elements = value_at(stored, BITS_BLOCK, 0);
    filter->level = (int)value_at(stored, BITS_LEVEL, 0);
    filter->inner = compressor == BITS_PLAIN  ? RF_PLAIN
                    : compressor == BITS_LZ4  ? RF_LZ4
                    : compressor == BITS_ZSTD ? RF_ZSTD
                                              : RF_OPAQUE;
    if (filter->element_bytes == 0 || filter->inner == RF_OPAQUE) filter->codec = RF_OPAQUE;
}

rf_codec_kind rf_codec_of_hdf5(unsigned id) {
    rf_codec_kind codec = RF_GZIP;
    while (codec < RF_OPAQUE && numbers[codec] != id) codec++;
    return codec;
}

rf_filter rf_filter_from_hdf5(const rf_hdf5_filter *stored) {
    rf_filter filter = {.codec = rf_codec_of_hdf5(stored->id), .has_stored = true};
    memcpy(filter.stored, stored, sizeof *stored);
    switch (filter.codec) {
    case RF_GZIP:
    case RF_ZSTD: filter.level = (int)value_at(stored, 0, 0); break;
    case RF_SHUFFLE: filter.element_bytes = value_at(stored, 0, 0); break;
    case RF_BITSHUFFLE: take_bitshuffle(stored, &filter); break;
    case RF_BLOSC:
        filter.element_bytes = value_at(stored, BLOSC_WIDTH, 1);
        filter.chunk_bytes = value_at(stored, BLOSC_CHUNK, 0);
        filter.level = (int)value_at(stored, BLOSC_LEVEL, USUAL_BLOSC_LEVEL);
        filter.blosc_shuffle = (int)value_at(stored, BLOSC_SHUFFLE, USUAL_BLOSC_SHUFFLE);
        filter.blosc_compressor = (int)value_at(stored, BLOSC_COMPRESSOR, 0);
        break;
    case RF_LZF: filter.chunk_bytes = value_at(stored, LZF_CHUNK, 0); break;
    default: break;
    }
    return filter;
}

/* Without the sizes. A job cannot ask for Blosc or bitshuffle, so those always come from a file. */
static rf_hdf5_filter made_anew(const rf_filter *filter) {
    unsigned id = numbers[filter->codec];
    switch (filter->codec) {
    case RF_GZIP:
    case RF_ZSTD: return (rf_hdf5_filter){id, 1, {(unsigned)filter->level}};
    case RF_LZ4: return (rf_hdf5_filter){id, 1, {0}};
    /* As h5py has them: the versions of the filter and of the format. */
    case RF_LZF: return (rf_hdf5_filter){id, 3, {4, 0x105}};
    default: return (rf_hdf5_filter){.id = id};
    }
}

rf_hdf5_filter rf_filter_to_hdf5(const rf_filter *filter) {
    rf_hdf5_filter stored;
    if (filter->has_stored)
        memcpy(&stored, filter->stored, sizeof stored);
    else
        stored = made_anew(filter);
    switch (filter->codec) {
    case RF_SHUFFLE: return (rf_hdf5_filter){stored.id, 1, {filter->element_bytes}};
    case RF_LZF: stored.values[LZF_CHUNK] = filter->chunk_bytes; break;
    case RF_BITSHUFFLE: stored.values[BITS_WIDTH] = filter->element_bytes; break;
    case RF_BLOSC:
        stored.values[BLOSC_WIDTH] = filter->element_bytes;
        stored.values[BLOSC_CHUNK] = filter->chunk_bytes;
        break;
    default: break;
    }
    return stored;
}

int64_t rf_filter_tag(const rf_filter *filter) { return rf_filter_to_hdf5(filter).id; }
