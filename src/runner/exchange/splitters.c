/* A cut is found by bisection: first on the key, and then among equal keys on the run. At each step
 * the ranks add up how many rows lie at or below the pivot. All of a round's cuts go together. */
#include "runner/exchange/splitters.h"

enum { MOST_BLOCK_KEYS = 256, LEAST_BLOCK_KEYS = 8, PROBES_AT_A_TIME = 64 };

/* One cut in one run: it lies in [low, high], and the pivot puts it at `tried`. */
typedef struct rf_probe {
    int64_t low, high, tried, guess;
    int64_t first, count; /* the keys in `block` */
    char *block;
} probe;

typedef enum { BY_KEY, BY_RUN, FOUND } phase;

typedef struct rf_bisection {
    phase phase;
    int64_t row, below;        /* `below` is the sum of all runs' `low` */
    uint64_t least, most;      /* the key or run of the cut */
    uint64_t likely[2], pivot; /* the key should lie in that range, so it is tried first */
} bisection;

rf_splitters *rf_splitters_new(rf_pipeline *p, const rf_stored *keys, bool keys_are_rows) {
    rf_arena *arena = &p->arena;
    int ranks = p->ranks->count;
    rf_splitters *cuts = RF_NEW(arena, rf_splitters, 1);
    *cuts = (rf_splitters){.pipeline = p, .keys = keys, .keys_are_rows = keys_are_rows};
    for (int64_t run = 0; run < keys->segment_count; run++)
        cuts->own_count += keys->segments[run].owner == p->ranks->rank;
    cuts->own = RF_NEW(arena, int64_t, cuts->own_count);
    for (int64_t run = 0, i = 0; run < keys->segment_count; run++)
        if (keys->segments[run].owner == p->ranks->rank) cuts->own[i++] = run;

    int64_t probes = cuts->own_count * ranks;
    int64_t affordable = p->context->machine->host.limit / 16 / keys->row_bytes / (probes + 1);
    cuts->block_keys = (int)RF_MAX(RF_MIN(affordable, MOST_BLOCK_KEYS), LEAST_BLOCK_KEYS);
    char *blocks = RF_NEW(arena, char, probes * cuts->block_keys * keys->row_bytes);
    cuts->probes = RF_NEW(arena, probe, probes);
    for (int64_t i = 0; i < probes; i++)
        cuts->probes[i].block = blocks + i * cuts->block_keys * keys->row_bytes;
    cuts->at = RF_NEW(arena, int64_t, probes + cuts->own_count);
    cuts->bisections = RF_NEW(arena, bisection, ranks);
    cuts->words = RF_NEW(arena, uint64_t, 2 * ranks);
    return cuts;
}

static const rf_segment *run_of(const rf_splitters *cuts, int64_t index) {
    return &cuts->keys->segments[cuts->own[index % cuts->own_count]];
}

static uint64_t key_at(const rf_splitters *cuts, const probe *in, int64_t row) {
    return cuts->keys->row_bytes == 4 ? ((const uint32_t *)in->block)[row - in->first]
                                      : ((const uint64_t *)in->block)[row - in->first];
}

static rf_status load_around(const rf_splitters *cuts, int64_t index, int64_t row, int worker,
                             rf_error *err) {
    probe *in = &cuts->probes[index];
    const rf_segment *run = run_of(cuts, index);
    int64_t size = cuts->keys->row_bytes;
    in->first = RF_MAX(row - cuts->block_keys / 2, in->low);
    in->count = RF_MIN(cuts->block_keys, run->rows - in->first);
    return rf_move(&cuts->pipeline->transfers[worker], rf_place_in_host(in->block),
                   rf_place_after(run->place, in->first * size), in->count * size, err);
}

/* Sets `tried` past the keys that are at most the pivot. It looks in the block that it has, then at
 * the guess, and then in ever longer leaps. */
static void search(const rf_splitters *cuts, int64_t index, uint64_t pivot, int worker,
                   rf_error *err) {
    probe *in = &cuts->probes[index];
    int64_t low = in->low, high = in->high, leap = cuts->block_keys / 2;
    while (low < high) {
        int64_t first = RF_MAX(low, in->first), end = RF_MIN(high, in->first + in->count);
        if (first >= end) {
            int64_t middle = low + (high - low) / 2;
            int64_t row = in->guess < low     ? RF_MIN(low + leap, middle)
                          : in->guess >= high ? RF_MAX(high - leap, middle)
                                              : in->guess;
            if (load_around(cuts, index, row, worker, err) != RF_OK) break;
            leap = RF_MIN(4 * leap, high);
            continue;
        }
        int64_t middle = first + (end - first) / 2;
        if (key_at(cuts, in, middle) <= pivot)
            low = middle + 1;
        else
            high = middle;
    }
    in->tried = low;
}

static void try_pivot(const rf_splitters *cuts, int64_t index, int worker, rf_error *err) {
    const bisection *cut = &cuts->bisections[index / cuts->own_count];
    probe *in = &cuts->probes[index];
    if (cut->phase == BY_KEY)
        search(cuts, index, cut->pivot, worker, err);
    else if (cut->phase == BY_RUN)
        in->tried = (uint64_t)cuts->own[index % cuts->own_count] <= cut->pivot ? in->high : in->low;
}

static void load_guess(const rf_splitters *cuts, int64_t index, int worker, rf_error *err) {
    const probe *in = &cuts->probes[index];
    bool has_it = in->guess >= in->first && in->guess < in->first + in->count;
    if (in->guess < in->high && !has_it) load_around(cuts, index, in->guess, worker, err);
}

typedef struct {
    const rf_splitters *cuts;
    int64_t probes;
    void (*visit)(const rf_splitters *cuts, int64_t index, int worker, rf_error *err);
} visiting;

static rf_status visit_some(void *context, int64_t item, int worker, rf_error *err) {
    const visiting *v = context;
    int64_t end = RF_MIN((item + 1) * PROBES_AT_A_TIME, v->probes);
    for (int64_t index = item * PROBES_AT_A_TIME; index < end && err->status == RF_OK; index++)
        v->visit(v->cuts, index, worker, err);
    return err->status;
}

static void visit_all(visiting v, rf_error *err) {
    rf_pool_run(v.cuts->pipeline->pool, rf_ceil_div(v.probes, PROBES_AT_A_TIME), visit_some, &v,
                err);
}

/* The guess is that each run gives its share of the rows. */
static void begin(rf_splitters *cuts, int k, int64_t row) {
    bool is_inside = row > cuts->row && row < cuts->keys->rows;
    double share =
        is_inside ? (double)(row - cuts->row) / (double)(cuts->keys->rows - cuts->row) : 0;
    cuts->bisections[k] = (bisection){.phase = is_inside ? BY_KEY : FOUND,
                                      .row = row,
                                      .below = cuts->row,
                                      .most = cuts->keys->row_bytes == 4 ? UINT32_MAX : UINT64_MAX,
                                      .pivot = (uint64_t)row - 1};
    for (int64_t i = 0; i < cuts->own_count; i++) {
        probe *in = &cuts->probes[k * cuts->own_count + i];
        in->low = cuts->at[i];
        in->high = row > cuts->row ? run_of(cuts, i)->rows : in->low;
        if (!is_inside) in->low = in->high;
        in->tried = in->low;
        in->guess = in->low + (int64_t)(share * (double)(in->high - in->low));
    }
}

/* The cut's key lies between the least and the greatest of the keys at the guesses. */
static void find_likely_keys(rf_splitters *cuts, int count, rf_error *err) {
    visit_all((visiting){cuts, count * cuts->own_count, load_guess}, err);
    memset(cuts->words, 0, 2 * (size_t)count * sizeof *cuts->words);
    for (int64_t index = 0; index < count * cuts->own_count && err->status == RF_OK; index++) {
        const probe *in = &cuts->probes[index];
        uint64_t *extremes = &cuts->words[index / cuts->own_count * 2];
        if (in->guess >= in->high) continue;
        extremes[0] = RF_MAX(extremes[0], ~key_at(cuts, in, in->guess));
        extremes[1] = RF_MAX(extremes[1], key_at(cuts, in, in->guess));
    }
    rf_ranks_reduce(cuts->pipeline->ranks, RF_COMBINE_MAX, cuts->words, 2 * (size_t)count);
    for (int64_t k = 0; k < count; k++) {
        cuts->bisections[k].likely[0] = ~cuts->words[2 * k];
        cuts->bisections[k].likely[1] = cuts->words[2 * k + 1];
    }
}

static uint64_t choose_pivot(const bisection *cut) {
    if (cut->phase == BY_KEY && cut->likely[0] > cut->least && cut->likely[0] <= cut->most)
        return cut->likely[0] - 1;
    if (cut->phase == BY_KEY && cut->likely[1] >= cut->least && cut->likely[1] < cut->most)
        return cut->likely[1];
    return cut->least + (cut->most - cut->least) / 2;
}

/* `reached` rows of all runs are at or below the pivot. */
static void narrow(rf_splitters *cuts, int k, int64_t reached) {
    bisection *cut = &cuts->bisections[k];
    probe *probes = &cuts->probes[k * cuts->own_count];
    for (int64_t i = 0; i < cuts->own_count; i++)
        *(reached <= cut->row ? &probes[i].low : &probes[i].high) = probes[i].tried;
    if (reached <= cut->row) {
        cut->below = reached;
        cut->least = cut->pivot + 1;
    } else {
        cut->most = cut->pivot;
    }
    if (reached == cut->row) {
        cut->phase = FOUND;
    } else if (cut->least == cut->most && cut->phase == BY_KEY) {
        cut->phase = BY_RUN;
        cut->least = 0;
        cut->most = (uint64_t)cuts->keys->segment_count;
    } else if (cut->least == cut->most) {
        cut->phase = FOUND;
        for (int64_t i = 0; i < cuts->own_count; i++)
            if ((uint64_t)cuts->own[i] == cut->least) probes[i].low += cut->row - cut->below;
    }
}

/* Leaves in `words` the rows that each pivot reaches. False if any rank has failed. */
static bool try_pivots(rf_splitters *cuts, int count, rf_error *err) {
    visit_all((visiting){cuts, count * cuts->own_count, try_pivot}, err);
    for (int k = 0; k < count; k++) {
        cuts->words[k] = 0;
        for (int64_t i = 0; i < cuts->own_count; i++)
            cuts->words[k] += (uint64_t)cuts->probes[k * cuts->own_count + i].tried;
    }
    cuts->words[count] = err->status != RF_OK;
    rf_ranks_reduce(cuts->pipeline->ranks, RF_COMBINE_ADD, cuts->words, (size_t)count + 1);
    return !cuts->words[count];
}

bool rf_splitters_find(rf_splitters *cuts, const int64_t *rows, int count, rf_error *err) {
    for (int k = 0; k < count; k++) begin(cuts, k, rows[k]);
    if (!cuts->keys_are_rows) find_likely_keys(cuts, count, err);
    for (bool searching = true; searching;) {
        for (int k = 0; k < count && !cuts->keys_are_rows; k++)
            cuts->bisections[k].pivot = choose_pivot(&cuts->bisections[k]);
        if (!try_pivots(cuts, count, err)) return false;
        searching = false;
        for (int k = 0; k < count; k++) {
            if (cuts->bisections[k].phase != FOUND) narrow(cuts, k, (int64_t)cuts->words[k]);
            searching |= cuts->bisections[k].phase != FOUND;
        }
        if (searching && cuts->keys_are_rows) {
            rf_fail(err, RF_ERR_DATA, "the destinations of the moved rows are not each row once");
            return false;
        }
    }
    for (int64_t index = 0; index < count * cuts->own_count; index++)
        cuts->at[cuts->own_count + index] = cuts->probes[index].low;
    return true;
}

void rf_splitters_advance(rf_splitters *cuts, int k, int64_t row) {
    memmove(cuts->at, cuts->at + k * cuts->own_count, (size_t)cuts->own_count * sizeof *cuts->at);
    cuts->row = row;
}
