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

/* The loop of which one turn has so many elements. */
static const rf_strided_box_loop *loop_of(const rf_strided_box *b, int64_t elements) {
    const rf_strided_box_loop *loop = &b->at[b->loops - 1];
    for (int64_t inner = 1; inner < elements; loop--) inner *= loop->count;
    return loop;
}

void rf_strided_box_copy_part(char *result, const char *from, rf_strided_box part,
                              const rf_strided_box *whole, int64_t unit) {
    for (int j = 0; j < part.loops; j++) {
        rf_strided_box_loop loop = part.at[j];
        int64_t turns = loop_of(whole, loop.to)->count, left = turns - part.to / loop.to % turns;
        if (loop.count <= left) continue;
        int64_t head = left % turns, rounds = (loop.count - head) / turns;
        int64_t tail = loop.count - head - rounds * turns;
        rf_strided_box parts[] = {rf_strided_box_part(part, j, 0, head),
                                  rf_strided_box_part(part, j, head, rounds ? turns : 0),
                                  rf_strided_box_part(part, j, loop.count - tail, tail)};
        if (rounds > 1)
            parts[1].at[parts[1].loops++] =
                (rf_strided_box_loop){rounds, loop.from * turns, 0, loop.to * turns};
        for (int i = 0; i < 3; i++)
            if (parts[i].at[j].count) rf_strided_box_copy_part(result, from, parts[i], whole, unit);
        return;
    }
    int64_t place = whole->to;
    for (int j = whole->loops - 1; j >= 0; part.to /= whole->at[j--].count)
        place += part.to % whole->at[j].count * whole->at[j].to;
    for (int j = 0; j < part.loops; j++) part.at[j].to = loop_of(whole, part.at[j].to)->to;
    rf_strided_box_copy(result + place * unit, from + part.from * unit, part, unit);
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
