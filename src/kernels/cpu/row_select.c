#include "kernels/cpu/row_select.h"

#include "graph/text.h"
#include "kernels/cpu/text.h"
#include "kernels/math/row_select.h"
#include "kernels/math/xxh64.h"

enum { CHUNK_KEYS = 1 << 14, RANKED_RUN = 64 };

typedef struct selecting selecting;
typedef void line_function(const selecting *s, int64_t line);
struct selecting {
    const void *keys;
    const int64_t *ranks;
    void *out;
    line_function *on_line;
    uint32_t length; /* of a line */
    int64_t line_bytes;
    int64_t lines, lines_in_chunk, wanted; /* results from each line */
};

#define DEFINE_SELECT(t)                                                                           \
    static void select_##t(const selecting *s, int64_t line) {                                     \
        const rf_##t *keys = (const rf_##t *)s->keys + line * s->length;                           \
        for (int64_t i = line * s->wanted; i < (line + 1) * s->wanted; i++)                        \
            ((rf_##t *)s->out)[i] = rf_row_select_##t(keys, s->length, (uint32_t)s->ranks[i]);     \
    }

/* Short runs are put in order by counting, which vectorises, and then merged. */
#define DEFINE_ORDER(t)                                                                            \
    static void merge_##t(const rf_##t *keys, const uint16_t *from, uint16_t *to, uint32_t half,   \
                          uint32_t length) {                                                       \
        uint32_t left = 0, right = half;                                                           \
        while (left < half && right < length) {                                                    \
            bool takes_right = keys[from[right]] < keys[from[left]];                               \
            *to++ = from[takes_right ? right : left];                                              \
            right += takes_right;                                                                  \
            left += !takes_right;                                                                  \
        }                                                                                          \
        while (left < half) *to++ = from[left++];                                                  \
        while (right < length) *to++ = from[right++];                                              \
    }                                                                                              \
    static void order_##t(const selecting *s, int64_t line) {                                      \
        const uint32_t length = s->length;                                                         \
        const rf_##t *keys = (const rf_##t *)s->keys + line * length;                              \
        uint16_t orders[2][RF_LONGEST_ORDERED_LINE];                                               \
        for (uint32_t first = 0; first < length; first += RANKED_RUN) {                            \
            uint32_t count = RF_MIN(length - first, RANKED_RUN);                                   \
            rf_##t places[RANKED_RUN] = {0};                                                       \
            const rf_##t *run = keys + first;                                                      \
            for (uint32_t k = 0; k < count; k++)                                                   \
                for (uint32_t i = 0; i < count; i++)                                               \
                    places[i] += (run[k] < run[i]) | ((run[k] == run[i]) & (k < i));               \
            for (uint32_t i = 0; i < count; i++)                                                   \
                orders[0][first + places[i]] = (uint16_t)(first + i);                              \
        }                                                                                          \
        int from = 0;                                                                              \
        for (uint32_t half = RANKED_RUN; half < length; half *= 2, from ^= 1)                      \
            for (uint32_t first = 0; first < length; first += 2 * half)                            \
                merge_##t(keys, orders[from] + first, orders[from ^ 1] + first,                    \
                          RF_MIN(half, length - first), RF_MIN(2 * half, length - first));         \
        for (uint32_t i = 0; i < length; i++)                                                      \
            ((int64_t *)s->out)[line * length + i] = orders[from][i];                              \
    }

#define DEFINE_TAKE(t)                                                                             \
    static void take_##t(const selecting *s, int64_t line) {                                       \
        const rf_##t *values = (const rf_##t *)s->keys + line * s->length;                         \
        for (int64_t i = line * s->wanted; i < (line + 1) * s->wanted; i++)                        \
            ((rf_##t *)s->out)[i] = values[(uint64_t)s->ranks[i] < s->length ? s->ranks[i] : 0];   \
    }

#define DEFINE_HASH(name)                                                                          \
    static void name(const selecting *s, int64_t line) {                                           \
        const uint8_t *bytes = (const uint8_t *)s->keys + line * s->line_bytes;                    \
        ((uint64_t *)s->out)[line] =                                                               \
            rf_##name(bytes, (uint64_t)s->line_bytes, (uint64_t)s->ranks[line]);                   \
    }

DEFINE_HASH(xxh64)
DEFINE_HASH(xxh64_unpadded)
DEFINE_SELECT(u32)
DEFINE_SELECT(u64)
DEFINE_ORDER(u32)
DEFINE_ORDER(u64)
DEFINE_TAKE(u8)
DEFINE_TAKE(u16)
DEFINE_TAKE(u32)
DEFINE_TAKE(u64)

/* By the bytes in an element. */
static line_function *const line_functions[][9] = {
    [RF_LINE_SELECT] = {[4] = select_u32, [8] = select_u64},
    [RF_LINE_ORDER] = {[4] = order_u32, [8] = order_u64},
    [RF_LINE_TAKE] = {[1] = take_u8, [2] = take_u16, [4] = take_u32, [8] = take_u64},
    [RF_LINE_HASH] = {[1] = xxh64, [2] = xxh64, [4] = xxh64, [8] = xxh64},
    [RF_LINE_HASH_UNPADDED] =
        {[1] = xxh64_unpadded, [2] = xxh64_unpadded, [4] = xxh64_unpadded, [8] = xxh64_unpadded},
};

static void select_chunk(void *context, int64_t chunk, int worker) {
    (void)worker;
    const selecting *s = context;
    int64_t first = chunk * s->lines_in_chunk, end = RF_MIN(first + s->lines_in_chunk, s->lines);
    for (int64_t line = first; line < end; line++) s->on_line(s, line);
}

static void run(rf_executable *exe, const rf_launch *launch) {
    const rf_step *step = &exe->program->steps.at[launch->step];
    if (rf_node_is_text(step->scan)) {
        rf_cpu_text(exe, launch);
        return;
    }
    const rf_node *keys = step->scan->args[0];
    rf_line_op op = step->scan->line_op;
    if (op == RF_LINE_CORRELATE) {
        rf_cpu_correlate(exe, launch);
        return;
    }
    selecting s = {.keys = launch->columns[step->in],
                   .ranks = launch->columns[step->ranks],
                   .out = launch->columns[step->out],
                   .on_line = line_functions[op][rf_dtype_size(keys->dtype)],
                   .length = (uint32_t)keys->shape.dim[2],
                   .line_bytes = rf_line_bytes(keys),
                   .lines = launch->rows * keys->shape.dim[1],
                   .wanted = step->scan->shape.dim[2]};
    bool reads_whole_line = op != RF_LINE_ORDER && op != RF_LINE_TAKE; /* for each result */
    s.lines_in_chunk = rf_ceil_div(CHUNK_KEYS, s.wanted * (reads_whole_line ? s.length : 1));
    rf_pool_for(exe->pool, rf_ceil_div(s.lines, s.lines_in_chunk), select_chunk, &s);
}

const rf_row_selector RF_PER_ISA(rf_row_selector_for) = {run};
