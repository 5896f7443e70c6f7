/* A stable radix sort from the top digit down. Each digit is taken from the range that its keys
 * span, so shared bits cost nothing. All threads split what is large; then each takes buckets that
 * fit in its cache, splits them to about a key a bin, and finishes by insertion. */
#include "kernels/cpu/executable.h"
#include "kernels/cpu/near_sort.h"
#include "kernels/cpu/reorder.h"

#include <string.h>

enum {
    SHARED_BITS = 10, /* more streams than this would overrun the cache */
    SHARED_BINS = 1 << SHARED_BITS,
    OWN_BITS = 14,
    MOST_INSERTED = 24,
    CACHED_KEYS = 1 << 16,
    MOST_PARTS = 64,
};

/* Keys with their places in the input. Without `order`, those are 0, 1, 2 and so on. */
typedef struct {
    char *keys;
    uint32_t *order;
} pairs;

typedef struct {
    uint64_t least, most;
} key_range;

typedef struct {
    uint64_t least;
    int shift;
    uint32_t bins;
} digit;

/* `size`, the bytes of a key, is a constant wherever these are inlined. */

RF_INLINE uint64_t key_at(pairs p, uint32_t i, int size) {
    return size == 4 ? ((const uint32_t *)p.keys)[i] : ((const uint64_t *)p.keys)[i];
}

RF_INLINE void put(pairs p, uint32_t i, uint64_t key, uint32_t place, int size) {
    if (size == 4)
        ((uint32_t *)p.keys)[i] = (uint32_t)key;
    else
        ((uint64_t *)p.keys)[i] = key;
    p.order[i] = place;
}

RF_INLINE uint32_t place_at(pairs p, uint32_t i) { return p.order ? p.order[i] : i; }

RF_INLINE pairs skip(pairs p, uint32_t n, int size) {
    return (pairs){p.keys + (int64_t)n * size, p.order + n};
}

RF_INLINE key_range range_of(pairs p, uint32_t first, uint32_t end, int size) {
    key_range range = {UINT64_MAX, 0};
    for (uint32_t i = first; i < end; i++) {
        range.least = RF_MIN(range.least, key_at(p, i, size));
        range.most = RF_MAX(range.most, key_at(p, i, size));
    }
    return range;
}

static int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

static digit top_digit(key_range range, int bits) {
    int shift = RF_MAX(bit_length(range.most - range.least) - bits, 0);
    return (digit){range.least, shift, (uint32_t)((range.most - range.least) >> shift) + 1};
}

RF_INLINE void count_digits(pairs p, uint32_t first, uint32_t end, digit d, uint32_t *counts,
                            int size) {
    memset(counts, 0, d.bins * sizeof *counts);
    for (uint32_t i = first; i < end; i++) counts[(key_at(p, i, size) - d.least) >> d.shift]++;
}

/* next[bin] is where the bin's next key goes. */
RF_INLINE void deal(pairs from, pairs to, uint32_t first, uint32_t end, digit d, uint32_t *next,
                    int size) {
    for (uint32_t i = first; i < end; i++) {
        uint64_t key = key_at(from, i, size);
        put(to, next[(key - d.least) >> d.shift]++, key, place_at(from, i), size);
    }
}

/* For keys that are nearly in order. `to` may be `from`. */
RF_INLINE void insert(pairs from, pairs to, uint32_t first, uint32_t end, int size) {
    for (uint32_t i = first; i < end; i++) {
        uint64_t key = key_at(from, i, size);
        uint32_t place = place_at(from, i), at = i;
        for (; at > first && key_at(to, at - 1, size) > key; at--)
            put(to, at, key_at(to, at - 1, size), to.order[at - 1], size);
        put(to, at, key, place, size);
    }
}

/* `n` pairs lie in `from`, and end up sorted in `home`, which is `from` or `spare`. */
typedef struct {
    pairs from, spare, home;
    uint32_t n;
} bucket;

/* What [first, end) of a bucket is once it has been dealt into `spare`. The input is never written
 * to: it is dealt into `home`, and `reserve` takes its place. */
RF_INLINE bucket dealt_part(const bucket *b, pairs reserve, uint32_t first, uint32_t end,
                            int size) {
    return (bucket){skip(b->spare, first, size),
                    skip(b->from.order ? b->from : reserve, first, size),
                    skip(b->home, first, size), end - first};
}

static void sort_alone(const bucket *b, int size);

RF_INLINE void split_alone(const bucket *b, int size) {
    digit d = top_digit(range_of(b->from, 0, b->n, size),
                        b->n > 4 * CACHED_KEYS ? SHARED_BITS : RF_MIN(bit_length(b->n), OWN_BITS));
    uint32_t next[d.bins], largest = 0, done = 0;
    count_digits(b->from, 0, b->n, d, next, size);
    for (uint32_t bin = 0, before = 0; bin < d.bins; bin++) {
        uint32_t count = next[bin];
        largest = RF_MAX(largest, count);
        next[bin] = before;
        before += count;
    }
    deal(b->from, b->spare, 0, b->n, d, next, size);
    bool has_large_bins = d.shift && largest > MOST_INSERTED;
    for (uint32_t bin = 0, first = 0; has_large_bins && bin < d.bins; first = next[bin++]) {
        if (next[bin] - first <= MOST_INSERTED) continue;
        bucket part = dealt_part(b, b->from, first, next[bin], size);
        insert(b->spare, b->home, done, first, size);
        sort_alone(&part, size);
        done = next[bin];
    }
    insert(b->spare, b->home, done, b->n, size);
}

static void sort_alone(const bucket *b, int size) {
    if (b->n <= MOST_INSERTED)
        insert(b->from, b->home, 0, b->n, size);
    else if (size == 4)
        split_alone(b, 4);
    else
        split_alone(b, 8);
}

/* The workspace, and what follows from the count. */
typedef struct {
    rf_pool *pool;
    int size;
    uint32_t most_alone, cached_keys;
    pairs reserve, cached; /* `cached` has cached_keys for each worker */
    uint32_t *counts;      /* SHARED_BINS for each part */
} sorter;

/* One bucket that all threads split, each a part at a time. */
typedef struct {
    const sorter *sorter;
    bucket bucket;
    int parts;
    digit digit;
    key_range ranges[MOST_PARTS];
    uint32_t starts[SHARED_BINS + 1];
} splitting;

static int part_count(const rf_pool *pool, int64_t n) {
    return (int)RF_MIN(rf_ceil_div(n, CACHED_KEYS), RF_MIN(2 * rf_pool_threads(pool), MOST_PARTS));
}

static uint32_t part_start(const splitting *s, int64_t part) {
    return (uint32_t)(s->bucket.n * part / s->parts);
}

static void measure_part(void *context, int64_t part, int worker) {
    (void)worker;
    splitting *s = context;
    uint32_t first = part_start(s, part), end = part_start(s, part + 1);
    s->ranges[part] = s->sorter->size == 4 ? range_of(s->bucket.from, first, end, 4)
                                           : range_of(s->bucket.from, first, end, 8);
}

static void count_part(void *context, int64_t part, int worker) {
    (void)worker;
    const splitting *s = context;
    count_digits(s->bucket.from, part_start(s, part), part_start(s, part + 1), s->digit,
                 s->sorter->counts + part * SHARED_BINS, s->sorter->size);
}

static void deal_part(void *context, int64_t part, int worker) {
    (void)worker;
    const splitting *s = context;
    deal(s->bucket.from, s->bucket.spare, part_start(s, part), part_start(s, part + 1), s->digit,
         s->sorter->counts + part * SHARED_BINS, s->sorter->size);
}

static bucket bin_of(const splitting *s, int64_t bin) {
    return dealt_part(&s->bucket, s->sorter->reserve, s->starts[bin], s->starts[bin + 1],
                      s->sorter->size);
}

static bool needs_all_threads(const splitting *s, const bucket *b) {
    return s->digit.shift && b->n > s->sorter->most_alone;
}

static void finish_bin(void *context, int64_t bin, int worker) {
    const splitting *s = context;
    const sorter *by = s->sorter;
    bucket b = bin_of(s, bin);
    bool is_home = b.from.keys == b.home.keys;
    if (needs_all_threads(s, &b)) return;
    if (is_home && b.n <= by->cached_keys)
        b.spare = skip(by->cached, (uint32_t)worker * by->cached_keys, by->size);
    if (s->digit.shift) {
        sort_alone(&b, by->size);
    } else if (!is_home) {
        memcpy(b.home.keys, b.from.keys, (size_t)b.n * (size_t)by->size);
        memcpy(b.home.order, b.from.order, b.n * sizeof(uint32_t));
    }
}

/* Turns each part's counts into the places where it starts to write. */
static void place_parts(splitting *s) {
    uint32_t before = 0;
    for (uint32_t bin = 0; bin < s->digit.bins; bin++) {
        s->starts[bin] = before;
        for (int64_t part = 0; part < s->parts; part++) {
            uint32_t *cell = &s->sorter->counts[part * SHARED_BINS + bin], count = *cell;
            *cell = before;
            before += count;
        }
    }
    s->starts[s->digit.bins] = before;
}

static void sort_together(const sorter *by, bucket whole) {
    splitting s = {.sorter = by, .bucket = whole, .parts = part_count(by->pool, whole.n)};
    rf_pool_for(by->pool, s.parts, measure_part, &s);
    key_range range = s.ranges[0];
    for (int part = 1; part < s.parts; part++)
        range = (key_range){RF_MIN(range.least, s.ranges[part].least),
                            RF_MAX(range.most, s.ranges[part].most)};
    s.digit = top_digit(range, RF_MIN(bit_length(whole.n >> 11) + 1, SHARED_BITS));
    rf_pool_for(by->pool, s.parts, count_part, &s);
    place_parts(&s);
    rf_pool_for(by->pool, s.parts, deal_part, &s);
    rf_pool_for(by->pool, s.digit.bins, finish_bin, &s);
    for (uint32_t bin = 0; bin < s.digit.bins; bin++) {
        bucket b = bin_of(&s, bin);
        if (needs_all_threads(&s, &b)) sort_together(by, b);
    }
}

typedef struct {
    const rf_sorting *sorting;
    int parts, reach, reaches[MOST_PARTS];
} near_sorting;

static void measure_reach(void *context, int64_t part, int worker) {
    (void)worker;
    near_sorting *s = context;
    int64_t n = s->sorting->count;
    s->reaches[part] = RF_ISA_PICK(rf_near_sorter_for)
                           ->reach(s->sorting, n * part / s->parts, n * (part + 1) / s->parts);
}

static void place_near(void *context, int64_t part, int worker) {
    (void)worker;
    const near_sorting *s = context;
    int64_t n = s->sorting->count;
    RF_ISA_PICK(rf_near_sorter_for)
        ->place(s->sorting, n * part / s->parts, n * (part + 1) / s->parts, s->reach);
}

/* Whether the keys were so nearly in order that this has sorted them. */
static bool sorts_near(rf_pool *pool, const rf_sorting *sorting) {
    enum { TRIED_ALONE = 256 };
    if (sorting->key_bytes != 8 ||
        RF_ISA_PICK(rf_near_sorter_for)->reach(sorting, 0, RF_MIN(sorting->count, TRIED_ALONE)) < 0)
        return false;
    near_sorting s = {sorting, .parts = part_count(pool, sorting->count)};
    rf_pool_for(pool, s.parts, measure_reach, &s);
    for (int part = 0; part < s.parts; part++) {
        if (s.reaches[part] < 0) return false;
        s.reach = RF_MAX(s.reach, s.reaches[part]);
    }
    rf_pool_for(pool, s.parts, place_near, &s);
    return true;
}

static int64_t cached_keys(const rf_pool *pool, int64_t count) {
    return RF_MIN(count / 16 / rf_pool_threads(pool), CACHED_KEYS);
}

static int64_t spare_pairs(const rf_pool *pool, int64_t count) {
    return count + rf_pool_threads(pool) * cached_keys(pool, count);
}

int64_t rf_cpu_sort_bytes(const rf_device *dev, int64_t count, int key_bytes) {
    int64_t most_spare =
        count + RF_MIN(count / 16, (int64_t)rf_pool_threads(dev->pool) * CACHED_KEYS);
    return most_spare * (key_bytes + 4) + (int64_t)part_count(dev->pool, count) * SHARED_BINS * 4;
}

rf_status rf_cpu_sort(rf_device *dev, const rf_sorting *sorting, rf_error *err) {
    if (!sorting->count || sorts_near(dev->pool, sorting)) return err->status;
    int64_t spare = spare_pairs(dev->pool, sorting->count);
    uint32_t n = (uint32_t)sorting->count, threads = (uint32_t)rf_pool_threads(dev->pool);
    char *keys = sorting->workspace;
    sorter by = {.pool = dev->pool,
                 .size = sorting->key_bytes,
                 .most_alone = RF_MAX(n / (4 * threads), CACHED_KEYS),
                 .cached_keys = (uint32_t)cached_keys(dev->pool, n),
                 .reserve = {keys, (uint32_t *)(keys + spare * sorting->key_bytes)}};
    by.cached = skip(by.reserve, n, by.size);
    by.counts = by.reserve.order + spare;
    pairs home = {sorting->sorted, sorting->order};
    sort_together(&by, (bucket){{(char *)sorting->keys, NULL}, home, home, n});
    return err->status;
}
