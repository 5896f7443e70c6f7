#include "runner/source/strided_box.h"

#include <stdlib.h>

enum { SHORT_LOOP = 8 };

RF_INLINE void copy_units(char *to, const char *from, rf_strided_box_loop line, size_t unit) {
    for (int64_t i = 0; i < line.count; i++) memcpy(to + i * line.to, from + i * line.from, unit);
}

/* The loops' steps are in bytes here. */
static void copy_loops(char *to, const char *from, const rf_strided_box_loop *at, int loops,
                       int64_t unit) {
    for (int64_t i = 0; loops > 1 && i < at->count; i++)
        copy_loops(to + i * at->to, from + i * at->from, at + 1, loops - 1, unit);
    if (loops > 1) return;
    switch (unit) { /* a copy of known size is an instruction or two, not a call */
    case 1: copy_units(to, from, *at, 1); break;
    case 2: copy_units(to, from, *at, 2); break;
    case 4: copy_units(to, from, *at, 4); break;
    case 8: copy_units(to, from, *at, 8); break;
    default: copy_units(to, from, *at, (size_t)unit); break;
    }
}

static int by_place_in_result(const void *a, const void *b) {
    int64_t left = llabs(((const rf_strided_box_loop *)a)->to),
            right = llabs(((const rf_strided_box_loop *)b)->to);
    return (left < right) - (left > right);
}

void rf_strided_box_copy(char *to, const char *from, rf_strided_box b, int64_t unit) {
    qsort(b.at, (size_t)b.loops, sizeof(rf_strided_box_loop), by_place_in_result);
    for (int j = 0; j < b.loops; j++) {
        b.at[j].from *= unit;
        b.at[j].to *= unit;
    }
    while (b.loops && b.at[b.loops - 1].from == unit && b.at[b.loops - 1].to == unit)
        unit *= b.at[--b.loops].count;
    if (!b.loops) b.at[b.loops++] = (rf_strided_box_loop){.count = 1};
    rf_strided_box_loop *last = &b.at[b.loops - 1], inner = *last;
    if (b.loops > 1 && inner.count < SHORT_LOOP && last[-1].count > inner.count) {
        *last = last[-1];
        last[-1] = inner;
    }
    copy_loops(to, from, b.at, b.loops, unit);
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
