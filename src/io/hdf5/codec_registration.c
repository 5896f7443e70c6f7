/* Lends the filters to libhdf5, so that what goes through H5Dread and H5Dwrite needs no plugin. */
#include "io/codec/stages.h"
#include "io/hdf5/filters.h"
#include "io/hdf5/libhdf5.h"

static rf_codec shared_codec; /* guarded by the visit */

static unsigned number_of(rf_codec_kind codec) {
    return rf_filter_to_hdf5(&(rf_filter){.codec = codec}).id;
}

/* libhdf5 does not say how large the decoded chunk is, so the room grows until it is enough. */
static size_t run_filter(rf_codec_kind codec, unsigned flags, size_t value_count,
                         const unsigned *values, size_t size, size_t *capacity, void **buffer) {
    const rf_filter_kind *kind = rf_filter_kind_of(codec);
    bool decoding = flags & H5Z_FLAG_REVERSE;
    rf_codec_stage *stage = decoding ? kind->decode : kind->encode;
    if (size == 0 || size > UINT32_MAX) return 0;
    rf_hdf5_filter stored = {
        number_of(codec), (unsigned)RF_MIN(value_count, RF_MOST_FILTER_VALUES), {0}};
    for (unsigned i = 0; i < stored.value_count; i++) stored.values[i] = values[i];
    rf_filter filter = rf_filter_from_hdf5(&stored);
    if (filter.codec == RF_OPAQUE) return 0;

    for (int64_t room = 4 * (int64_t)size + 1024;; room *= 4) {
        char *to = H5allocate_memory((size_t)room, false);
        if (!to) return 0;
        int64_t made = stage(&shared_codec, &filter, *buffer, (int64_t)size, to, room);
        if (made > 0) {
            H5free_memory(*buffer);
            char *trimmed = H5resize_memory(to, (size_t)made);
            *buffer = trimmed ? trimmed : to;
            return *capacity = (size_t)made;
        }
        H5free_memory(to);
        if (!decoding || made != RF_STAGE_NO_ROOM || room > UINT32_MAX) return 0;
    }
}

/* A filter's function is not told which filter it is. */
#define RF_LENT_FILTERS(X) X(LZF) X(BLOSC) X(LZ4) X(BITSHUFFLE) X(ZSTD)
#define RF_X(name)                                                                                 \
    static size_t run_##name(unsigned flags, size_t value_count, const unsigned *values,           \
                             size_t size, size_t *capacity, void **buffer) {                       \
        return run_filter(RF_##name, flags, value_count, values, size, capacity, buffer);          \
    }
RF_LENT_FILTERS(RF_X)
#undef RF_X

static void lend(rf_codec_kind codec, H5Z_func_t run) {
    const rf_filter_kind *kind = rf_filter_kind_of(codec);
    H5Zregister(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                .id = (H5Z_filter_t)number_of(codec),
                                .encoder_present = true,
                                .decoder_present = true,
                                .name = kind->name,
                                .filter = run});
}

void rf_codec_register(void) {
#define RF_X(name) lend(RF_##name, run_##name);
    RF_LENT_FILTERS(RF_X)
#undef RF_X
}
