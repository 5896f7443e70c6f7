/* A splitter is found by bisection: first on the key, and then among equal keys on the run. At each
 * step the ranks add up how many rows lie at or below the pivot. All of a round's splitters go
 * together. */
#include "runner/exchange/splitters.h"

enum { MOST_BLOCK_KEYS = 256, LEAST_BLOCK_KEYS = 8, SEARCHES_AT_A_TIME = 64 };

/* One splitter in one run: it lies in [low, high], and the pivot puts it at `tried`. */
typedef struct rf_run_search {
    int64_t low, high, tried, guess;
    int64_t first, count; /* the keys in `block` */
    char *block;
} run_search;

typedef enum { BY_KEY, BY_RUN, FOUND } phase;

typedef struct rf_bisection {
    phase phase;
    int64_t row, below;        /* `below` is the sum of all runs' `low` */
    uint64_t least, most;      /* the key or run of the splitter */
    uint64_t likely[2], pivot; /* the key should lie in that range, so it is tried first */
} bisection;

rf_splitters *rf_splitters_new(rf_pipeline *p, const rf_stored *keys, bool keys_are_rows) {
    rf_arena *arena = &p->arena;
    int ranks = p->ranks->count;
    rf_splitters *all = RF_NEW(arena, rf_splitters, 1);
    *all = (rf_splitters){.pipeline = p, .keys = keys, .keys_are_rows = keys_are_rows};
    for (int64_t run = 0; run < keys->segment_count; run++)
        all->own_count += keys->segments[run].owner == p->ranks->rank;
    all->own = RF_NEW(arena, int64_t, all->own_count);
    for (int64_t run = 0, i = 0; run < keys->segment_count; run++)
        if (keys->segments[run].owner == p->ranks->rank) all->own[i++] = run;

    int64_t searches = all->own_count * ranks;
    int64_t affordable = p->context->machine->host.limit / 16 / keys->row_bytes / (searches + 1);
    all->block_keys = (int)RF_MAX(RF_MIN(affordable, MOST_BLOCK_KEYS), LEAST_BLOCK_KEYS);
    char *blocks = RF_NEW(arena, char, searches * all->block_keys * keys->row_bytes);
    all->searches = RF_NEW(arena, run_search, searches);
    for (int64_t i = 0; i < searches; i++)
        all->searches[i].block = blocks + i * all->block_keys * keys->row_bytes;
    all->at = RF_NEW(arena, int64_t, searches + all->own_count);
    all->bisections = RF_NEW(arena, bisection, ranks);
    all->words = RF_NEW(arena, uint64_t, 2 * ranks);
    return all;
}

static const rf_segment *run_of(const rf_splitters *all, int64_t index) {
    return &all->keys->segments[all->own[index % all->own_count]];
}

static uint64_t key_at(const rf_splitters *all, const run_search *in, int64_t row) {
    return all->keys->row_bytes == 4 ? ((const uint32_t *)in->block)[row - in->first]
                                     : ((const uint64_t *)in->block)[row - in->first];
}

static rf_status load_around(const rf_splitters *all, int64_t index, int64_t row, int worker,
                             rf_error *err) {
    run_search *in = &all->searches[index];
    const rf_segment *run = run_of(all, index);
    int64_t size = all->keys->row_bytes;
    in->first = RF_MAX(row - all->block_keys / 2, in->low);
    in->count = RF_MIN(all->block_keys, run->rows - in->first);
    return rf_move(&all->pipeline->transfers[worker], rf_place_in_host(in->block),
                   rf_place_after(run->place, in->first * size), in->count * size, err);
}

/* Sets `tried` past the keys that are at most the pivot. It looks in the block that it has, then at
 * the guess, and then in ever longer leaps. */
static void search(const rf_splitters *all, int64_t index, uint64_t pivot, int worker,
                   rf_error *err) {
    run_search *in = &all->searches[index];
    int64_t low = in->low, high = in->high, leap = all->block_keys / 2;
    while (low < high) {
        int64_t first = RF_MAX(low, in->first), end = RF_MIN(high, in->first + in->count);
        if (first >= end) {
            int64_t middle = low + (high - low) / 2;
            int64_t row = in->guess < low     ? RF_MIN(low + leap, middle)
                          : in->guess >= high ? RF_MAX(high - leap, middle)
                                              : in->guess;
            if (load_around(all, index, row, worker, err) != RF_OK) break;
            leap = RF_MIN(4 * leap, high);
            continue;
        }
        int64_t middle = first + (end - first) / 2;
        if (key_at(all, in, middle) <= pivot)
            low = middle + 1;
        else
            high = middle;
    }
    in->tried = low;
}

static void try_pivot(const rf_splitters *all, int64_t index, int worker, rf_error *err) {
    const bisection *splitter = &all->bisections[index / all->own_count];
    run_search *in = &all->searches[index];
    if (splitter->phase == BY_KEY)
        search(all, index, splitter->pivot, worker, err);
    else if (splitter->phase == BY_RUN)
        in->tried =
            (uint64_t)all->own[index % all->own_count] <= splitter->pivot ? in->high : in->low;
}

static void load_guess(const rf_splitters *all, int64_t index, int worker, rf_error *err) {
    const run_search *in = &all->searches[index];
    bool has_it = in->guess >= in->first && in->guess < in->first + in->count;
    if (in->guess < in->high && !has_it) load_around(all, index, in->guess, worker, err);
}

typedef struct {
    const rf_splitters *all;
    int64_t searches;
    void (*visit)(const rf_splitters *all, int64_t index, int worker, rf_error *err);
} visiting;

static rf_status visit_some(void *context, int64_t item, int worker, rf_error *err) {
    const visiting *v = context;
    int64_t end = RF_MIN((item + 1) * SEARCHES_AT_A_TIME, v->searches);
    for (int64_t index = item * SEARCHES_AT_A_TIME; index < end && err->status == RF_OK; index++)
        v->visit(v->all, index, worker, err);
    return err->status;
}

static void visit_all(visiting v, rf_error *err) {
    rf_pool_run(v.all->pipeline->pool, rf_ceil_div(v.searches, SEARCHES_AT_A_TIME), visit_some, &v,
                err);
}

/* The guess is that each run gives its share of the rows. */
static void begin(rf_splitters *all, int k, int64_t row) {
    bool is_inside = row > all->row && row < all->keys->rows;
    double share = is_inside ? (double)(row - all->row) / (double)(all->keys->rows - all->row) : 0;
    all->bisections[k] = (bisection){.phase = is_inside ? BY_KEY : FOUND,
                                     .row = row,
                                     .below = all->row,
                                     .most = all->keys->row_bytes == 4 ? UINT32_MAX : UINT64_MAX,
                                     .pivot = (uint64_t)row - 1};
    for (int64_t i = 0; i < all->own_count; i++) {
        run_search *in = &all->searches[k * all->own_count + i];
        in->low = all->at[i];
        in->high = row > all->row ? run_of(all, i)->rows : in->low;
        if (!is_inside) in->low = in->high;
        in->tried = in->low;
        in->guess = in->low + (int64_t)(share * (double)(in->high - in->low));
    }
}

/* The splitter's key lies between the least and the greatest of the keys at the guesses. */
static void find_likely_keys(rf_splitters *all, int count, rf_error *err) {
    visit_all((visiting){all, count * all->own_count, load_guess}, err);
    memset(all->words, 0, 2 * (size_t)count * sizeof *all->words);
    for (int64_t index = 0; index < count * all->own_count && err->status == RF_OK; index++) {
        const run_search *in = &all->searches[index];
        uint64_t *extremes = &all->words[index / all->own_count * 2];
        if (in->guess >= in->high) continue;
        extremes[0] = RF_MAX(extremes[0], ~key_at(all, in, in->guess));
        extremes[1] = RF_MAX(extremes[1], key_at(all, in, in->guess));
    }
    rf_ranks_reduce(all->pipeline->ranks, RF_COMBINE_MAX, all->words, 2 * (size_t)count);
    for (int64_t k = 0; k < count; k++) {
        all->bisections[k].likely[0] = ~all->words[2 * k];
        all->bisections[k].likely[1] = all->words[2 * k + 1];
    }
}

static uint64_t choose_pivot(const bisection *splitter) {
    if (splitter->phase == BY_KEY && splitter->likely[0] > splitter->least &&
        splitter->likely[0] <= splitter->most)
        return splitter->likely[0] - 1;
    if (splitter->phase == BY_KEY && splitter->likely[1] >= splitter->least &&
        splitter->likely[1] < splitter->most)
        return splitter->likely[1];
    return splitter->least + (splitter->most - splitter->least) / 2;
}

/* `reached` rows of all runs are at or below the pivot. */
static void narrow(rf_splitters *all, int k, int64_t reached) {
    bisection *splitter = &all->bisections[k];
    run_search *searches = &all->searches[k * all->own_count];
    for (int64_t i = 0; i < all->own_count; i++)
        *(reached <= splitter->row ? &searches[i].low : &searches[i].high) = searches[i].tried;
    if (reached <= splitter->row) {
        splitter->below = reached;
        splitter->least = splitter->pivot + 1;
    } else {
        splitter->most = splitter->pivot;
    }
    if (reached == splitter->row) {
        splitter->phase = FOUND;
    } else if (splitter->least == splitter->most && splitter->phase == BY_KEY) {
        splitter->phase = BY_RUN;
        splitter->least = 0;
        splitter->most = (uint64_t)all->keys->segment_count;
    } else if (splitter->least == splitter->most) {
        splitter->phase = FOUND;
        for (int64_t i = 0; i < all->own_count; i++)
            if ((uint64_t)all->own[i] == splitter->least)
                searches[i].low += splitter->row - splitter->below;
    }
}

/* Leaves in `words` the rows that each pivot reaches. False if any rank has failed. */
static bool try_pivots(rf_splitters *all, int count, rf_error *err) {
    visit_all((visiting){all, count * all->own_count, try_pivot}, err);
    for (int k = 0; k < count; k++) {
        all->words[k] = 0;
        for (int64_t i = 0; i < all->own_count; i++)
            all->words[k] += (uint64_t)all->searches[k * all->own_count + i].tried;
    }
    all->words[count] = err->status != RF_OK;
    rf_ranks_reduce(all->pipeline->ranks, RF_COMBINE_ADD, all->words, (size_t)count + 1);
    return !all->words[count];
}

bool rf_splitters_find(rf_splitters *all, const int64_t *rows, int count, rf_error *err) {
    for (int k = 0; k < count; k++) begin(all, k, rows[k]);
    if (!all->keys_are_rows) find_likely_keys(all, count, err);
    for (bool searching = true; searching;) {
        for (int k = 0; k < count && !all->keys_are_rows; k++)
            all->bisections[k].pivot = choose_pivot(&all->bisections[k]);
        if (!try_pivots(all, count, err)) return false;
        searching = false;
        for (int k = 0; k < count; k++) {
            if (all->bisections[k].phase != FOUND) narrow(all, k, (int64_t)all->words[k]);
            searching |= all->bisections[k].phase != FOUND;
        }
        if (searching && all->keys_are_rows) {
            rf_fail(err, RF_ERR_DATA, "the destinations of the moved rows are not each row once");
            return false;
        }
    }
    for (int64_t index = 0; index < count * all->own_count; index++)
        all->at[all->own_count + index] = all->searches[index].low;
    return true;
}

void rf_splitters_advance(rf_splitters *all, int k, int64_t row) {
    memmove(all->at, all->at + k * all->own_count, (size_t)all->own_count * sizeof *all->at);
    all->row = row;
}
