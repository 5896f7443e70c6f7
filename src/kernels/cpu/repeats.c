#include "kernels/cpu/repeats.h"

#include "kernels/math/search.h"

/* A run is filled a whole step at a time, and the next overwrites what is too much. So the length
 * of a short run decides no branch. */
enum { STEP = 16 };

RF_INLINE void fill(void *out, int at, int count, uint64_t value, int size) {
    for (int i = 0; i < count; i++)
        memcpy((char *)out + (int64_t)(at + i) * size, &value, (size_t)size);
}

/* With the rows' numbers if there is no table. */
RF_INLINE int64_t fill_runs(void *restrict out, const rf_span *table, rf_consecutive r, int size) {
    const int64_t *limits = r.ends.data;
    int64_t row = rf_search_i64(limits, r.ends.count, r.first, r.guess);
    for (int at = 0; at < r.n; row++) {
        bool ends_within = row < r.ends.count && limits[row] < r.first + r.n;
        int end = ends_within ? (int)(RF_MAX(limits[row], r.first + at) - r.first) : r.n;
        uint64_t value = table ? 0 : (uint64_t)row;
        if (table && row < table->count)
            memcpy(&value, (const char *)table->data + row * size, (size_t)size);
        if (end + STEP > r.room) {
            fill(out, at, end - at, value, size);
        } else {
            do fill(out, at, STEP, value, size);
            while ((at += STEP) < end);
        }
        at = end;
    }
    return row - 1;
}

static int64_t search(int64_t *out, rf_consecutive r) { return fill_runs(out, NULL, r, 8); }
static int64_t look_up_8(void *out, rf_span table, rf_consecutive r) {
    return fill_runs(out, &table, r, 1);
}
static int64_t look_up_16(void *out, rf_span table, rf_consecutive r) {
    return fill_runs(out, &table, r, 2);
}
static int64_t look_up_32(void *out, rf_span table, rf_consecutive r) {
    return fill_runs(out, &table, r, 4);
}
static int64_t look_up_64(void *out, rf_span table, rf_consecutive r) {
    return fill_runs(out, &table, r, 8);
}

static int64_t match(uint8_t *restrict out, rf_span table, rf_consecutive r) {
    const int64_t *limits = r.ends.data;
    int64_t row = rf_search_i64(limits, r.ends.count, r.first, r.guess), stop = r.first + r.n;
    memset(out, 0, (size_t)r.n);
    for (int64_t at = r.first, end; at < stop; row++, at = end) {
        end = row < r.ends.count ? RF_MIN(RF_MAX(limits[row], at), stop) : stop;
        int64_t value = row < table.count ? ((const int64_t *)table.data)[row] : 0;
        if (value >= at && value < end) out[value - r.first] = true;
    }
    return row - 1;
}

const rf_repeat_loops RF_PER_ISA(rf_repeat_loops_for) = {
    search, {look_up_8, look_up_16, look_up_32, look_up_64}, match};
