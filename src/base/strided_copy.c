#include "base/strided_copy.h"

#include "base/prelude.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORT_LOOP = 8,
    LINE_BYTES = 64,
    VECTOR_BYTES = 16,
    PREFETCHED_BYTES = 4 << 10,
    /* The turns of a block: along what is written in order, and along what is read in order. */
    BLOCK_WRITTEN = 128,
    BLOCK_READ = 32,
};

RF_INLINE void copy_units(char *to, const char *from, rf_copy_loop line, size_t unit) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < line.count; i++) memcpy(to + i * line.to, from + i * line.from, unit);
}

static void repeat_unit(char *to, const char *from, int64_t unit, int64_t count) {
    enum { STAYS_CACHED = 8 << 10 };
    int64_t bytes = unit * count;
    memcpy(to, from, (size_t)unit);
    for (int64_t done = unit, known = unit; done < bytes; done += known) {
        if (done <= STAYS_CACHED) known = done;
        memcpy(to + done, to, (size_t)RF_MIN(known, bytes - done));
    }
}

/* Runs that land apart are too short for the processor to see where the next one goes. */
static void copy_scattered(char *to, const char *from, rf_copy_loop line, int64_t unit) {
    int64_t ahead = rf_ceil_div(PREFETCHED_BYTES, unit);
    for (int64_t i = 0; i < line.count; i++) {
        for (int64_t at = 0; i + ahead < line.count && at < unit; at += LINE_BYTES)
            __builtin_prefetch(to + (i + ahead) * line.to + at, 1);
        memcpy(to + i * line.to, from + i * line.from, (size_t)unit);
    }
}

static void copy_line(char *to, const char *from, rf_copy_loop line, int64_t unit) {
    if (!line.from && line.to == unit && line.count > LINE_BYTES) {
        repeat_unit(to, from, unit, line.count);
        return;
    }
    if (unit >= LINE_BYTES && unit <= PREFETCHED_BYTES && line.to > unit) {
        copy_scattered(to, from, line, unit);
        return;
    }
    switch (unit) { /* a copy of known size is an instruction or two, not a call */
    case 1: copy_units(to, from, line, 1); break;
    case 2: copy_units(to, from, line, 2); break;
    case 4: copy_units(to, from, line, 4); break;
    case 8: copy_units(to, from, line, 8); break;
    case 12: copy_units(to, from, line, 12); break;
    case 16: copy_units(to, from, line, 16); break;
    case 24: copy_units(to, from, line, 24); break;
    default: copy_units(to, from, line, (size_t)unit); break;
    }
}

static void copy_plane(char *to, const char *from, rf_copy_loop inner, rf_copy_loop outer,
                       int64_t unit) {
    bool swaps = inner.count < SHORT_LOOP && outer.count > inner.count;
    rf_copy_loop line = swaps ? outer : inner, lines = swaps ? inner : outer;
    for (int64_t i = 0; line.count && i < lines.count; i++)
        copy_line(to + i * lines.to, from + i * lines.from, line, unit);
}

#define ZIP_2(a, b, i) a[i], b[i]
#define ZIP_4(a, b, i) ZIP_2(a, b, i), ZIP_2(a, b, (i) + 1)
#define ZIP_8(a, b, i) ZIP_4(a, b, i), ZIP_4(a, b, (i) + 2)
#define ZIP_16(a, b, i) ZIP_8(a, b, i), ZIP_8(a, b, (i) + 4)

/* Transposes squares of n vectors of n elements. Interleaving the first half of the vectors with
 * the second, log2(n) times, does that. Both counts are multiples of n. */
#define DEFINE_SQUARES(bits, n)                                                                    \
    static void copy_squares_##bits(char *to, const char *from, rf_copy_loop written,              \
                                    rf_copy_loop read) {                                           \
        typedef uint##bits##_t vector __attribute__((vector_size(VECTOR_BYTES)));                  \
        for (int64_t j = 0; j < read.count; j += (n))                                              \
            for (int64_t i = 0; i < written.count; i += (n)) {                                     \
                vector v[n], w[n];                                                                 \
                _Pragma("GCC unroll 16") for (int k = 0; k < (n); k++)                             \
                    memcpy(&v[k], from + (i + k) * written.from + j * read.from, sizeof *v);       \
                _Pragma("GCC unroll 4") for (int round = 1; round < (n); round *= 2) {             \
                    _Pragma("GCC unroll 8") for (int k = 0; k < (n); k += 2) {                     \
                        vector a = v[k / 2], b = v[(k + (n)) / 2];                                 \
                        w[k] = (vector){ZIP_##n(a, b, 0)};                                         \
                        w[k + 1] = (vector){ZIP_##n(a, b, (n) / 2)};                               \
                    }                                                                              \
                    _Pragma("GCC unroll 16") for (int k = 0; k < (n); k++) v[k] = w[k];            \
                }                                                                                  \
                _Pragma("GCC unroll 16") for (int k = 0; k < (n); k++)                             \
                    memcpy(to + (j + k) * read.to + i * written.to, &v[k], sizeof *v);             \
            }                                                                                      \
    }
DEFINE_SQUARES(8, 16)
DEFINE_SQUARES(16, 8)
DEFINE_SQUARES(32, 4)
DEFINE_SQUARES(64, 2)

static rf_copy_loop first_turns(rf_copy_loop loop, int64_t count) {
    loop.count = count;
    return loop;
}

static void copy_block(char *to, const char *from, rf_copy_loop written, rf_copy_loop read,
                       int64_t unit) {
    static void (*const squares[VECTOR_BYTES])(char *, const char *, rf_copy_loop, rf_copy_loop) = {
        [1] = copy_squares_8, [2] = copy_squares_16, [4] = copy_squares_32, [8] = copy_squares_64};
    if (unit >= VECTOR_BYTES || !squares[unit] || written.to != unit || read.from != unit) {
        copy_plane(to, from, written, read, unit);
        return;
    }
    int64_t whole = -(VECTOR_BYTES / unit), i = written.count & whole, j = read.count & whole;
    squares[unit](to, from, first_turns(written, i), first_turns(read, j));
    copy_plane(to + i * written.to, from + i * written.from,
               first_turns(written, written.count - i), first_turns(read, j), unit);
    copy_plane(to + j * read.to, from + j * read.from, written, first_turns(read, read.count - j),
               unit);
}

static void copy_blocks(char *to, const char *from, rf_copy_loop written, rf_copy_loop read,
                        int64_t unit) {
    int64_t across = RF_MAX(BLOCK_READ, LINE_BYTES / unit);
    if (written.count < SHORT_LOOP) across *= BLOCK_WRITTEN / SHORT_LOOP;
    for (int64_t i = 0; i < written.count; i += BLOCK_WRITTEN)
        for (int64_t j = 0; j < read.count; j += across)
            copy_block(to + i * written.to + j * read.to, from + i * written.from + j * read.from,
                       first_turns(written, RF_MIN(BLOCK_WRITTEN, written.count - i)),
                       first_turns(read, RF_MIN(across, read.count - j)), unit);
}

/* The loops are innermost first, and the first `inner` of them, 1 or 2, are done together. */
static void copy_loops(char *to, const char *from, const rf_copy_loop *at, int count, int inner,
                       int64_t unit) {
    const rf_copy_loop *outer = &at[count - 1];
    if (count > inner)
        for (int64_t i = 0; i < outer->count; i++)
            copy_loops(to + i * outer->to, from + i * outer->from, at, count - 1, inner, unit);
    else if (inner == 2)
        copy_blocks(to, from, at[0], at[1], unit);
    else
        copy_line(to, from, at[0], unit);
}

/* Leaves the loops that do not merely continue the unit or the loop inside them. */
static int merge_loops(rf_copy_loop *at, int count, int64_t *unit) {
    int kept = 0;
    for (int j = 0; j < count; j++) {
        rf_copy_loop *last = &at[RF_MAX(kept - 1, 0)];
        if (!kept && at[j].from == *unit && at[j].to == *unit)
            *unit *= at[j].count;
        else if (kept && at[j].from == last->from * last->count &&
                 at[j].to == last->to * last->count)
            last->count *= at[j].count;
        else
            at[kept++] = at[j];
    }
    return kept;
}

void rf_copy_strided(char *to, const char *from, const rf_copy_loop *loops, int count,
                     int64_t unit) {
    rf_copy_loop at[RF_MOST_COPY_LOOPS];
    int used = 0;
    for (int j = 0; j < count; j++) {
        rf_copy_loop loop = loops[j];
        if (loop.count == 1) continue;
        if (loop.to < 0) {
            to += (loop.count - 1) * loop.to;
            from += (loop.count - 1) * loop.from;
            loop = (rf_copy_loop){loop.count, -loop.from, -loop.to};
        }
        int k = used++;
        for (; k && at[k - 1].to > loop.to; k--) at[k] = at[k - 1];
        at[k] = loop;
    }
    if (!(used = merge_loops(at, used, &unit))) {
        memcpy(to, from, (size_t)unit);
        return;
    }
    int nearest = 0;
    for (int j = 1; j < used && unit < LINE_BYTES; j++)
        if (at[j].from && llabs(at[j].from) < llabs(at[nearest].from)) nearest = j;
    if (!nearest && used > 1 && at[0].count < SHORT_LOOP && unit < LINE_BYTES) nearest = 1;
    rf_copy_loop partner = at[nearest];
    for (int j = nearest; j > 1; j--) at[j] = at[j - 1];
    if (nearest) at[1] = partner;
    copy_loops(to, from, at, used, nearest ? 2 : 1, unit);
}
