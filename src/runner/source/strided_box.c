#include "runner/source/strided_box.h"

#include "base/strided_copy.h"

#include <stdlib.h>

static int by_place_in_result(const void *a, const void *b) {
    int64_t left = llabs(((const rf_strided_box_loop *)a)->to),
            right = llabs(((const rf_strided_box_loop *)b)->to);
    return (left < right) - (left > right);
}

void rf_strided_box_copy(char *to, const char *from, rf_strided_box b, int64_t unit) {
    rf_copy_loop loops[RF_MOST_LOOPS];
    for (int j = 0; j < b.loops; j++)
        loops[j] = (rf_copy_loop){b.at[j].count, b.at[j].from * unit, b.at[j].to * unit};
    rf_copy_strided(to, from, loops, b.loops, unit);
}

static int by_place_in_origin(const void *a, const void *b) {
    const rf_strided_box_loop *left = a, *right = b;
    if (left->from == right->from) return by_place_in_result(a, b);
    return left->from < right->from ? 1 : -1;
}

rf_strided_box rf_strided_box_ascending(rf_strided_box b) {
    int kept = 0;
    for (int j = 0; j < b.loops; j++) {
        rf_strided_box_loop one = b.at[j];
        if (one.count == 1) continue;
        if (one.from < 0) {
            b = rf_strided_box_part(b, j, one.count - 1, one.count);
            one = (rf_strided_box_loop){one.count, -one.from, 0, -one.to};
        }
        b.at[kept++] = one;
    }
    b.loops = kept;
    qsort(b.at, (size_t)b.loops, sizeof(rf_strided_box_loop), by_place_in_origin);
    return b;
}
