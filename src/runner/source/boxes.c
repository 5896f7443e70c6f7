/* Groups the reads that go in boxes, and sizes their batches, pieces and caches. */
#include "runner/source/boxes.h"

#include "runner/source/box_picks.h"
#include "runner/source/dataset.h"

enum {
    /* Rounds end often enough for signals to be obeyed. */
    MOST_DECODED_PER_THREAD = 32 << 20,
    MOST_STRETCH = 8,
};

/* What is decoded from one cut to the next. */
static double decoded_bytes(const rf_source_state *source) {
    return (double)source->boxes->in_use * (double)source->boxes->chunk_bytes;
}

static bool have_same_rows(const rf_source_state *a, const rf_source_state *b) {
    return a->first_row == b->first_row && a->range.first == b->range.first &&
           a->range.count == b->range.count;
}

static rf_status find_loops(rf_pipeline *p, rf_source_state *source, rf_error *err) {
    rf_box_loops loops;
    if (!source->strided || !rf_box_loops_find(&loops, source)) return RF_OK;
    if (rf_picks_prepare(p, &loops, err) != RF_OK) return err->status;
    rf_box_loops_find_cuts(&loops, source->origin.layout.chunk_rows);
    rf_boxes_state *boxes = source->boxes = RF_PASS_NEW(p, rf_boxes_state, 1, err);
    if (!boxes) return err->status;
    *boxes = (rf_boxes_state){.loops = loops,
                              .has_dataset = true,
                              .chunk_bytes = loops.chunk[0] ? source->origin.layout.chunk_bytes : 0,
                              .in_use = loops.in_use};
    return RF_OK;
}

/* Puts it after a source that takes the same cells, or else last. */
static void join(rf_source_state *first, rf_source_state *source) {
    rf_source_state *last = first;
    bool is_counted = false;
    for (;; last = last->next_leaf) {
        is_counted |= rf_box_loops_share_chunks(&last->boxes->loops, &source->boxes->loops);
        source->boxes->repeats_last =
            rf_box_loops_are_equal(&last->boxes->loops, &source->boxes->loops);
        if (source->boxes->repeats_last || !last->next_leaf) break;
    }
    if (!is_counted) first->boxes->in_use += source->boxes->in_use;
    source->next_leaf = last->next_leaf;
    last->next_leaf = source;
    source->follows = true;
}

static void form_groups(rf_sources *sources) {
    const rf_program *program = sources->pipeline->program;
    for (rf_source_state *first = sources->at; first < sources->end; first++) {
        if (!first->boxes || first->follows) continue;
        for (rf_source_state *other = sources->at; other < sources->end; other++) {
            if (other == first || other->origin.dataset != first->origin.dataset) continue;
            if (other > first && other->boxes && !other->follows && have_same_rows(first, other) &&
                other->planned->predicates == first->planned->predicates &&
                rf_box_loops_cut_alike(&first->boxes->loops, &other->boxes->loops))
                join(first, other);
            else
                first->boxes->has_dataset = false;
        }
        for (int i = 0; i < program->gathers.count; i++) {
            const rf_dataset_info *gathered = program->gathers.at[i].leaves.at->origin->dataset;
            if (gathered && gathered->handle == first->origin.dataset)
                first->boxes->has_dataset = false;
        }
    }
}

const rf_source_state *rf_boxes_leader(const rf_sources *sources) {
    const rf_pipeline *p = sources->pipeline;
    return sources->followed || p->context->machine->options.batch_rows ? NULL : sources->costliest;
}

rf_status rf_boxes_open(rf_sources *sources, rf_error *err) {
    for (rf_source_state *source = sources->at; source < sources->end; source++)
        if (find_loops(sources->pipeline, source, err) != RF_OK) return err->status;
    form_groups(sources);
    double most = 0;
    for (const rf_source_state *source = sources->at; source < sources->end; source++) {
        if (!source->boxes || source->follows) continue;
        double cuts = (double)source->range.count / (double)source->boxes->loops.cut_rows;
        if (cuts * decoded_bytes(source) <= most) continue;
        most = cuts * decoded_bytes(source);
        sources->costliest = source;
    }
    const rf_source_state *leader = sources->costliest;
    for (rf_source_state *source = sources->at; source < sources->end; source++)
        if (source->boxes)
            source->boxes->ends_at_cuts =
                leader && have_same_rows(source, leader) &&
                rf_box_loops_cut_alike(&source->boxes->loops, &leader->boxes->loops);
    return RF_OK;
}

int64_t rf_sources_fit_to_cuts(const rf_sources *sources, int64_t rows) {
    const rf_source_state *leader = rf_boxes_leader(sources);
    if (!leader) return rows;
    const rf_pipeline *p = sources->pipeline;
    int64_t unit = leader->boxes->loops.cut_rows, threads = rf_pool_threads(p->pool);
    int64_t for_all_threads = unit * rf_ceil_div(threads, leader->boxes->in_use);
    int64_t least = RF_MIN(for_all_threads, RF_MAX(MOST_STRETCH * rows, for_all_threads / 2));
    /* Threads that share many chunks need no whole unit, but ranks do. */
    if (p->ranks->count > 1 || leader->boxes->in_use < threads)
        least = RF_MAX(least, unit);
    else if (unit > MOST_STRETCH * rows)
        least = 1;
    double most = (double)(MOST_DECODED_PER_THREAD * threads) / decoded_bytes(leader);
    if (!rf_program_exchanges(p->program)) rows = RF_MIN(rows, unit * (int64_t)RF_MAX(most, 1));
    return RF_MAX(rows, least);
}

int64_t rf_sources_cut_rows(const rf_sources *sources) {
    const rf_source_state *leader = rf_boxes_leader(sources);
    return leader ? leader->boxes->loops.cut_rows : 1;
}

static int64_t held_bytes(const rf_source_state *source, int64_t threads, int64_t cache_bytes) {
    const rf_array_source *dataset = source->origin.dataset;
    return dataset->ops->layout(dataset, (int)threads, cache_bytes).cache_bytes;
}

/* The groups that decode share half of the budget, by what they have in use. */
static int64_t share_of_budget(const rf_sources *sources, const rf_source_state *source) {
    double all = 0;
    for (const rf_source_state *other = sources->at; other < sources->end; other++)
        if (other->boxes && !other->follows && other->first_row <= source->first_row &&
            source->first_row < other->first_row + other->range.count)
            all += decoded_bytes(other);
    double budget = (double)sources->pipeline->context->machine->host.limit;
    return (int64_t)(budget / 2 * decoded_bytes(source) / all);
}

/* The most chunks, up to those wanted, with which reading stays within the bytes; at least one. */
static int64_t affordable_chunks(const rf_source_state *source, int64_t threads, int64_t wanted,
                                 int64_t bytes) {
    int64_t each = source->boxes->chunk_bytes, low = 1;
    for (int64_t high = RF_MIN(wanted, bytes / source->boxes->chunk_bytes); low < high;) {
        int64_t middle = high - (high - low) / 2;
        if (held_bytes(source, threads, middle * each) <= bytes)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static bool is_read_once(const rf_sources *sources, const rf_source_state *source) {
    const rf_boxes_state *boxes = source->boxes;
    for (const rf_source_state *leaf = source->next_leaf; leaf; leaf = leaf->next_leaf)
        if (!leaf->boxes->repeats_last) return false;
    if (!boxes->has_dataset || !boxes->loops.cuts_are_true) return false;
    return boxes->loops.cut_rows == 1 ||
           (boxes->ends_at_cuts && rf_boxes_leader(sources) &&
            sources->pipeline->bindings.capacity >= boxes->loops.cut_rows);
}

void rf_boxes_size(const rf_sources *sources, rf_source_state *source) {
    const rf_pipeline *p = sources->pipeline;
    rf_boxes_state *boxes = source->boxes;
    int64_t capacity = p->bindings.capacity, threads = rf_pool_threads(p->pool);
    int64_t unit = boxes->loops.cut_rows, under_way = capacity * RF_MAX(p->slot_count - 1, 1);
    int64_t rows = RF_MAX(p->piece_bytes / rf_leaves_row_bytes(source), 1);
    if (!boxes->chunk_bytes) {
        source->piece_rows = RF_MIN(rows, capacity);
        boxes->cache_bytes = 0;
        return;
    }
    int64_t units = RF_MIN(rows / unit, (int64_t)((double)p->piece_bytes / decoded_bytes(source)));
    int64_t whole = RF_MIN(RF_MAX(units, 1) * unit, capacity);
    int64_t pieces = rf_ceil_div(RF_MIN(under_way, source->range.count), whole);
    /* With too few of those, the threads decode the chunks of one piece together. */
    int64_t shared = RF_MIN(rows, whole);
    if (pieces < threads)
        shared = RF_MIN(shared, rf_ceil_div(whole, RF_MIN(boxes->in_use, threads)));
    int64_t spanned = rf_ceil_div(RF_MIN(under_way, threads * shared), unit) + (capacity > 1);
    /* Another group may come to the chunks only when this one has been through its batch. */
    if (!boxes->has_dataset) spanned = RF_MAX(spanned, rf_ceil_div(capacity, unit) + threads + 1);
    int64_t last_cut =
        rf_box_loops_cut_before(&boxes->loops, source->range.first + source->range.count - 1);
    spanned = RF_MIN(spanned, rf_ceil_div(RF_MAX(last_cut - source->range.first, 0), unit) + 1);
    int64_t share = share_of_budget(sources, source);
    int64_t wanted = rf_bytes_times(spanned, boxes->in_use);
    /* What a table has in use is known only from its first turns. */
    if (boxes->loops.listed >= 0 && !boxes->loops.cuts_are_true)
        wanted = RF_MAX(wanted, source->origin.layout.row_cuts + 1);
    int64_t chunks = affordable_chunks(source, threads, wanted, share);
    bool has_enough = pieces >= threads || boxes->in_use == 1 || shared == whole;
    if (is_read_once(sources, source) && (has_enough || chunks < boxes->in_use) &&
        held_bytes(source, RF_MIN(pieces, threads), RF_KEEP_NO_CHUNKS) <= share) {
        source->piece_rows = whole;
        boxes->cache_bytes = RF_KEEP_NO_CHUNKS;
        threads = RF_MIN(pieces, threads);
    } else {
        source->piece_rows = shared;
        boxes->cache_bytes = chunks * boxes->chunk_bytes;
    }
    source->origin.layout.cache_bytes = held_bytes(source, threads, boxes->cache_bytes);
}
