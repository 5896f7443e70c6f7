/* Lends the filters to libhdf5, so that what goes through H5Dread and H5Dwrite needs no plugin. */
#include "io/codec/stages.h"
#include "io/hdf5/libhdf5.h"

static rf_codec shared_codec; /* guarded by the visit */

/* libhdf5 does not say how large the decoded chunk is, so the room grows until it is enough. */
static size_t run_filter(unsigned id, unsigned flags, size_t value_count, const unsigned *values,
                         size_t size, size_t *capacity, void **buffer) {
    const rf_filter_kind *kind = rf_filter_kind_of(id);
    bool decoding = flags & H5Z_FLAG_REVERSE;
    rf_codec_stage *stage = decoding ? kind->decode : kind->encode;
    if (size == 0 || size > UINT32_MAX) return 0;
    rf_filter filter = {id, (unsigned)RF_MIN(value_count, RF_MOST_FILTER_VALUES), {0}};
    for (unsigned i = 0; i < filter.value_count; i++) filter.values[i] = values[i];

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
        return run_filter(RF_FILTER_##name, flags, value_count, values, size, capacity, buffer);   \
    }
RF_LENT_FILTERS(RF_X)
#undef RF_X

static void lend(unsigned id, H5Z_func_t run) {
    const rf_filter_kind *kind = rf_filter_kind_of(id);
    H5Zregister(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                .id = (H5Z_filter_t)id,
                                .encoder_present = true,
                                .decoder_present = true,
                                .name = kind->name,
                                .filter = run});
}

void rf_codec_register(void) {
#define RF_X(name) lend(RF_FILTER_##name, run_##name);
    RF_LENT_FILTERS(RF_X)
#undef RF_X
}
