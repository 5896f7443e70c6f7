#include "io/hdf5/lent_filters.h"

#include "io/codec/stages.h"
#include "io/hdf5/descriptor.h"
#include "io/hdf5/filters.h"
#include "io/hdf5/open_files.h"

/* Guarded by the visit. libhdf5 runs one filter at a time, whoever calls it. */
static rf_codec_set lent;
static hid_t latest_user = H5I_INVALID_HID;
static rf_codec *shared_codec; /* while any is lent */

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
        int64_t made = stage(shared_codec, &filter, *buffer, (int64_t)size, to, room);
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

#define RF_X(name) [RF_##name] = run_##name,
static const H5Z_func_t functions[RF_OPAQUE + 1] = {RF_LENT_FILTERS(RF_X)};
#undef RF_X

rf_codec_set rf_hdf5_codecs_of(hid_t creation) {
    if (H5Pget_layout(creation) == H5D_VIRTUAL) return ~0U;
    rf_codec_set codecs = 0;
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        H5Z_filter_t id = H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL);
        codecs |= 1U << rf_codec_of_hdf5((unsigned)id);
    }
    return codecs;
}

/* Unlike H5Zfilter_avail, this loads no plugin. */
static bool is_registered(rf_codec_kind codec) {
    unsigned abilities;
    rf_hdf5_overlook_failures(true);
    bool found = H5Zget_filter_info((H5Z_filter_t)number_of(codec), &abilities) >= 0;
    rf_hdf5_overlook_failures(false);
    return found;
}

void rf_hdf5_lend(rf_codec_set codecs, hid_t user) {
    for (rf_codec_kind codec = RF_GZIP; codec < RF_OPAQUE; codec++) {
        if (!(codecs >> codec & 1) || !functions[codec]) continue;
        if (user >= 0) latest_user = user;
        if (is_registered(codec)) continue;
        if (!shared_codec && rf_codec_open(&shared_codec, &(rf_error){0}) != RF_OK) {
            rf_hdf5_break_down("out of memory");
            return;
        }
        H5Z_class2_t filter = {.version = H5Z_CLASS_T_VERS,
                               .id = (H5Z_filter_t)number_of(codec),
                               .encoder_present = true,
                               .decoder_present = true,
                               .name = rf_codec_name(codec),
                               .filter = functions[codec]};
        if (H5Zregister(&filter) >= 0) lent |= 1U << codec;
    }
}

bool rf_hdf5_has_filter(H5Z_filter_t id) {
    return functions[rf_codec_of_hdf5((unsigned)id)] || H5Zfilter_avail(id) > 0;
}

/* H5Zunregister flushes every file, and fails while any open dataset has the filter. What cannot be
 * taken back now is left for a later visit. */
void rf_hdf5_take_back_filters(void) {
    if (lent && H5Iis_valid(latest_user) > 0) return;
    latest_user = H5I_INVALID_HID;
    if (lent && !rf_hdf5_may_flush_all()) return;
    for (rf_codec_kind codec = RF_GZIP; codec < RF_OPAQUE; codec++)
        if (lent >> codec & 1 &&
            (!is_registered(codec) || H5Zunregister((H5Z_filter_t)number_of(codec)) >= 0))
            lent &= ~(1U << codec);
    if (lent) return;
    rf_codec_close(shared_codec);
    shared_codec = NULL;
}

/* All zero if there is none. */
static rf_filter bitshuffle_in(hid_t creation) {
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        rf_filter filter = rf_filter_at(creation, i);
        if (filter.codec == RF_BITSHUFFLE) return filter;
    }
    return (rf_filter){0};
}

/* The plugin for bitshuffle puts three values of its own in front of those that it is given. */
static hid_t without_bitshuffle_prefix(hid_t creation, const rf_filter *filter) {
    enum { PREFIX = 3 };
    rf_hdf5_filter stored = rf_filter_to_hdf5(filter);
    hid_t copy = rf_hdf5_scoped(H5Pcopy(creation));
    unsigned flags = 0;
    H5Pget_filter_by_id2(copy, (H5Z_filter_t)stored.id, &flags, NULL, NULL, 0, NULL, NULL);
    H5Pmodify_filter(copy, (H5Z_filter_t)stored.id, flags, stored.value_count - PREFIX,
                     stored.values + PREFIX);
    return copy;
}

hid_t rf_hdf5_create_dataset(hid_t file, const char *name, hid_t type, hid_t space, hid_t link,
                             hid_t creation) {
    if (H5Pget_layout(creation) == H5D_CHUNKED) rf_hdf5_lend(rf_hdf5_codecs_of(creation), file);
    rf_filter wanted = bitshuffle_in(creation);
    bool is_foreign = wanted.codec == RF_BITSHUFFLE && !(lent >> RF_BITSHUFFLE & 1);
    if (is_foreign) creation = without_bitshuffle_prefix(creation, &wanted);
    hid_t dataset =
        rf_hdf5_scoped(H5Dcreate2(file, name, type, space, link, creation, H5P_DEFAULT));
    if (!is_foreign) return dataset;
    rf_filter made = bitshuffle_in(rf_hdf5_scoped(H5Dget_create_plist(dataset)));
    if (made.codec != wanted.codec || made.inner != wanted.inner ||
        made.block_elements != wanted.block_elements)
        rf_hdf5_fail("the bitshuffle filter that this program has registered changes its options");
    return dataset;
}
