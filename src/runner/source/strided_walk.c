/* The elements of some rows are a few boxes of the read's loops. Those are cut into tiles, and each
 * tile is split until it lies in a short span of the origin, which is read in one go. */
#include "runner/source/strided_walk.h"

#include <stdlib.h>

enum {
    SPAN_BYTES = 128 << 10, /* stays in a core's cache */
    TILE_BYTES = 512 << 10, /* so does this, mostly */
    LINE_BYTES = 128,       /* of the result, that a tile should fill at a time */
};

typedef struct {
    rf_strided_walk walk;
    const rf_strided_state *read;
    int64_t passed, first, end; /* elements in the walk's order: so far, and of its part */
    int64_t packed_bytes;
    /* NULL, or the box that is being visited, in whose order the `to` of its parts then counts. */
    const rf_strided_box *whole;
    rf_error *err;
    char span[SPAN_BYTES], tile[TILE_BYTES];
} task;

/* Elements that all exist, and if they are stored, lie in one segment. */
static void read_inside(const task *t, char *to, int64_t first, int64_t count) {
    const rf_source_state *source = t->walk.source;
    int64_t size = t->read->size;
    if (t->err->status != RF_OK || !count) return;
    if (source->origin.dataset) {
        rf_moment started = rf_stage_begin();
        rf_read_target target = {source->origin.leaf, to};
        source->origin.dataset->ops->read_bytes(source->origin.dataset, target, first * size,
                                                count * size, t->read->cache_bytes, t->err);
        rf_stage_end(RF_STAGE_READ, count * size, started);
        return;
    }
    rf_location from;
    rf_stored_locate(source->origin.stored, 0, first * size, count * size, 0, &from);
    bool is_staging_free = t->read->batch_rows || t->read->is_distributed;
    (is_staging_free ? rf_move_staged : rf_move)(t->walk.transfer, rf_place_in_host(to), from,
                                                 count * size, t->err);
}

/* Elements before or after those that exist: zeros, or the row at `row` again and again. */
static void read_outside(const task *t, char *to, int64_t first, int64_t count, int64_t row) {
    int64_t size = t->read->size, edge = t->read->edge;
    if (!edge) {
        memset(to, 0, (size_t)(count * size));
        return;
    }
    int64_t phase = ((first - row) % edge + edge) % edge;
    int64_t head = RF_MIN(edge - phase, count), done = RF_MIN(edge, count);
    read_inside(t, to, row + phase, head);
    read_inside(t, to + head * size, row, done - head);
    for (; done < count; done *= 2)
        memcpy(to + done * size, to, (size_t)(RF_MIN(done, count - done) * size));
}

static void read_span(const task *t, char *to, int64_t first, int64_t count) {
    const rf_strided_state *read = t->read;
    int64_t end = first + count, low = RF_MIN(RF_MAX(read->low, first), end);
    int64_t high = RF_MAX(RF_MIN(read->high, end), low);
    read_outside(t, to, first, low - first, read->low);
    read_inside(t, to + (low - first) * read->size, low, high - low);
    read_outside(t, to + (high - first) * read->size, high, end - high, read->high - read->edge);
}

/* Whether the box is one run of elements, in the origin and in the result alike. */
static bool is_run(const task *t, const rf_strided_box *b) {
    if (t->whole) return false;
    int64_t inner = 1;
    for (int j = b->loops - 1; j >= 0; inner *= b->at[j--].count)
        if (b->at[j].from != inner || b->at[j].to != inner) return false;
    return true;
}

/* Copies a box to the result, given its first element. */
static void deliver(const task *t, const char *from, rf_strided_box b) {
    int64_t size = t->read->size;
    b.from = 0;
    if (t->whole)
        rf_strided_box_copy_part(t->walk.result, from, b, t->whole, size);
    else
        rf_strided_box_copy(t->walk.result + b.to * size, from, b, size);
}

/* Does the action for a box that lies in `span` elements. A box is packed in its own order. */
static void handle(task *t, rf_strided_box b, int64_t span) {
    int64_t size = t->read->size, elements = 1;
    bool runs = is_run(t, &b);
    for (int j = b.loops - 1; j >= 0; elements *= b.at[j--].count) {
        if (t->walk.action == RF_WALK_PACK) b.at[j].to = elements;
        if (t->walk.action == RF_WALK_UNPACK) b.at[j].from = elements;
    }
    int64_t packed = t->packed_bytes;
    t->packed_bytes += elements * size;
    if (t->walk.action == RF_WALK_COUNT || t->err->status != RF_OK) return;
    bool packs = t->walk.action == RF_WALK_PACK;
    if (t->walk.action == RF_WALK_UNPACK) {
        deliver(t, t->walk.packed + packed, b);
    } else if (runs) {
        read_span(t, packs ? t->walk.packed + packed : t->walk.result + b.to * size, b.from, span);
    } else {
        read_span(t, t->span, b.from, span);
        if (packs)
            rf_strided_box_copy(t->walk.packed + packed, t->span, b, size);
        else
            deliver(t, t->span, b);
    }
}

/* The owner of the element, and how many from it on are in the same segment. */
static int owner_of(const task *t, int64_t element, int64_t *reach) {
    const rf_strided_state *read = t->read;
    *reach = INT64_MAX;
    const rf_stored *stored = t->walk.source->origin.stored;
    if (!stored || stored->is_replicated) return t->walk.owner;
    if (read->high <= read->low) return 0;
    int64_t inside = RF_MIN(RF_MAX(element, read->low), read->high - 1);
    const rf_segment *segment = rf_stored_segment(stored, inside / read->origin_width);
    int64_t end = (segment->first + segment->rows) * read->origin_width;
    if (end < read->high) *reach = end - element;
    return segment->owner;
}

/* Where loops overlap, as those of windows do, cutting the one that reaches furthest reads the
 * least twice. That is otherwise the first. */
static int loop_to_cut(const rf_strided_box *b, int64_t span, int64_t reach) {
    for (int j = 0; j < b->loops; j++)
        if (span - (b->at[j].count - 1) * b->at[j].from <= RF_MIN(reach, span) / 2) return j;
    return 0;
}

/* The box has no picks, and its loops go up the origin, in steps from the longest down. */
static void split(task *t, rf_strided_box b) {
    for (;;) {
        while (b.loops && b.at[0].count == 1)
            memmove(b.at, b.at + 1, --b.loops * sizeof(rf_strided_box_loop));
        int64_t span = 1, reach;
        bool has_gaps = false;
        for (int j = b.loops - 1; j >= 0; j--) {
            has_gaps |= b.at[j].from - span > t->read->small_gap;
            span += (b.at[j].count - 1) * b.at[j].from;
        }
        bool has_zeros = has_gaps && !t->read->edge;
        if (has_zeros && (b.from >= t->read->high || b.from + span <= t->read->low)) {
            for (int j = 0; j < b.loops; j++) b.at[j].from = 0; /* one zero serves for all */
            continue;
        }
        int owner = owner_of(t, b.from, &reach);
        if (!is_run(t, &b)) reach = RF_MIN(reach, SPAN_BYTES / t->read->size);
        if (!has_gaps && span <= reach) {
            if (owner == t->walk.owner) handle(t, b, span);
            return;
        }
        int j = has_gaps ? 0 : loop_to_cut(&b, span, reach);
        int64_t inner = span - (b.at[j].count - 1) * b.at[j].from;
        int64_t taken = has_gaps || inner > reach ? 1 : (reach - inner) / b.at[j].from + 1;
        if (has_zeros && b.from + inner <= t->read->low)
            taken = (t->read->low - inner - b.from) / b.at[0].from + 1;
        split(t, rf_strided_box_part(b, j, 0, taken));
        b = rf_strided_box_part(b, j, taken, b.at[j].count - taken);
    }
}

static int64_t elements_of(const rf_strided_box *b) {
    int64_t elements = 1;
    for (int j = 0; j < b->loops; j++) elements *= b->at[j].count;
    return elements;
}

static int64_t span_of(const rf_strided_box *b) {
    int64_t span = 1;
    for (int j = 0; j < b->loops; j++) span += (b->at[j].count - 1) * b->at[j].from;
    return span;
}

/* Whether the box lies outside the task's part, which is then done with it. */
static bool passes_over(task *t, const rf_strided_box *b) {
    int64_t end = t->passed + elements_of(b);
    if (end > t->first && t->passed < t->end && t->err->status == RF_OK) return false;
    if (t->walk.action == RF_WALK_COUNT) return false;
    t->passed = end;
    return true;
}

/* Of a box that transposes, the loop along the result's lines, and the turns that fill one. */
typedef struct {
    int loop; /* or -1 */
    int64_t turns;
} line;

static line line_of(const rf_strided_box *b, int64_t size) {
    int64_t unit = 1;
    int last = b->loops - 1, nearest = 0;
    while (last >= 0 && b->at[last].from == unit && b->at[last].to == unit)
        unit *= b->at[last--].count;
    for (int j = 1; j <= last; j++)
        if (llabs(b->at[j].to) < llabs(b->at[nearest].to)) nearest = j;
    bool transposes = nearest < last && unit * size < LINE_BYTES;
    return (line){transposes ? nearest : -1, rf_ceil_div(LINE_BYTES, unit * size)};
}

/* The box's first element, if this rank has them all in one stretch of host memory. */
static const char *in_host_memory(const task *t, const rf_strided_box *b) {
    const rf_stored *stored = t->walk.source->origin.stored;
    int64_t size = t->read->size, span = span_of(b);
    rf_location place;
    if (!stored || b->from < t->read->low || b->from + span > t->read->high ||
        !rf_stored_locate(stored, t->walk.owner, b->from * size, span * size, 0, &place) ||
        place.medium != RF_IN_HOST)
        return NULL;
    return place.memory + place.offset;
}

/* A tile that transposes and lies in several spans is gathered first, so that whole lines of the
 * result are written at once. */
static void read_tile(task *t, rf_strided_box b) {
    int64_t size = t->read->size, elements = 1;
    const char *from = in_host_memory(t, &b);
    char *result = t->walk.result;
    if (from) {
        deliver(t, from, b);
        return;
    }
    if (t->read->is_distributed || t->whole || line_of(&b, size).loop < 0 ||
        span_of(&b) * size <= SPAN_BYTES) {
        split(t, b);
        return;
    }
    rf_strided_box gathered = b;
    gathered.to = 0;
    for (int j = b.loops - 1; j >= 0; elements *= b.at[j--].count)
        gathered.at[j].to = b.at[j].from = elements;
    t->walk.result = t->tile;
    split(t, gathered);
    t->walk.result = result;
    deliver(t, t->tile, b);
}

/* A tile belongs to the part in which it starts. */
static void take_tile(task *t, const rf_strided_box *b) {
    int64_t start = t->passed, packed = t->packed_bytes;
    t->passed += elements_of(b);
    if (start < t->first) return;
    (t->walk.action == RF_WALK_READ ? read_tile : split)(t, *b);
    if (t->walk.packed_parts)
        t->walk.packed_parts[start / t->walk.part_elements] += t->packed_bytes - packed;
}

/* The box ascends. Its outer loops are cut first, so that runs stay long, but no line is. */
static void cut_tiles(task *t, rf_strided_box b) {
    int64_t most = TILE_BYTES / t->read->size;
    while (!passes_over(t, &b)) {
        int64_t elements = elements_of(&b);
        if (elements <= most) {
            take_tile(t, &b);
            return;
        }
        line along = line_of(&b, t->read->size);
        int j = 0;
        while (b.at[j].count <= (j == along.loop ? along.turns : 1)) j++;
        int64_t taken = RF_MAX(most / (elements / b.at[j].count), 1);
        if (j == along.loop) taken = RF_MAX(taken - taken % along.turns, along.turns);
        cut_tiles(t, rf_strided_box_part(b, j, 0, taken));
        b = rf_strided_box_part(b, j, taken, b.at[j].count - taken);
    }
}

/* An offset in an origin that lies in blocks (graph/blocks.h), as digits. */
static void find_digits(const rf_strided_state *read, int64_t offset, int64_t *digits) {
    for (int d = read->digit_count - 1; d > 0; offset /= read->digits[d--].base)
        digits[d] = offset % read->digits[d].base;
    digits[0] = offset;
}

static int64_t place_of_digits(const rf_strided_state *read, const int64_t *digits) {
    int64_t place = 0;
    for (int d = 0; d < read->digit_count; d++) place += digits[d] * read->digits[d].stride;
    return place;
}

/* The box ascends. It is cut until no digit carries, and then has fixed steps in the origin. */
static void cut_at_carries(task *t, rf_strided_box b) {
    const rf_strided_state *read = t->read;
    int64_t first[RF_MOST_LOOPS] = {0}, steps[RF_MOST_LOOPS][RF_MOST_LOOPS];
    for (int j = 0; j < b.loops; j++) find_digits(read, b.at[j].from, steps[j]);
    while (!passes_over(t, &b)) {
        find_digits(read, b.from, first);
        int longest = -1, d = read->digit_count;
        int64_t room = 0; /* below the base */
        while (room >= 0 && --d > 0) {
            room = read->digits[d].base - 1 - first[d];
            longest = -1;
            for (int j = 0; j < b.loops; j++) {
                room -= (b.at[j].count - 1) * steps[j][d];
                if (b.at[j].count > 1 && (longest < 0 || steps[j][d] > steps[longest][d]))
                    longest = j;
            }
        }
        if (room >= 0) {
            b.from = place_of_digits(read, first);
            for (int j = 0; j < b.loops; j++) b.at[j].from = place_of_digits(read, steps[j]);
            cut_tiles(t, rf_strided_box_ascending(b));
            return;
        }
        int64_t count = b.at[longest].count;
        int64_t taken = RF_MAX(count - rf_ceil_div(-room, steps[longest][d]), 1);
        cut_at_carries(t, rf_strided_box_part(b, longest, 0, taken));
        b = rf_strided_box_part(b, longest, taken, count - taken);
    }
}

static bool is_step_of_a_digit(const rf_strided_state *read, int64_t step) {
    int64_t weight = 1;
    for (int d = read->digit_count - 1; d > 0 && weight < step; d--) weight *= read->digits[d].base;
    return weight == step;
}

/* The box ascends. Loops that cut an axis into tiles are merged, so that a piece which several
 * tiles share is read once. */
static void visit_blocks(task *t, const rf_strided_box *b) {
    rf_strided_box merged = {.from = b->from};
    int64_t inner = elements_of(b);
    for (const rf_strided_box_loop *loop = b->at; loop < b->at + b->loops; loop++) {
        int64_t count = loop->count, all = loop->from * count;
        if (loop > b->at && all && loop[-1].from == all && !is_step_of_a_digit(t->read, all))
            count *= merged.at[--merged.loops].count;
        merged.at[merged.loops++] =
            (rf_strided_box_loop){count, loop->from, 0, inner /= loop->count};
    }
    t->whole = merged.loops < b->loops ? b : NULL;
    cut_at_carries(t, t->whole ? merged : *b);
    t->whole = NULL;
}

int64_t rf_strided_picked_offset(const rf_strided_state *read, int64_t pick) {
    const rf_array *table = &read->table;
    return table->ndim && pick >= 0 && pick < table->dim[0] ? ((const int64_t *)table->data)[pick]
                                                            : 0;
}

static void visit(task *t, rf_strided_box b) {
    if (passes_over(t, &b)) return;
    for (int j = 0; j < b.loops; j++) {
        if (!b.at[j].pick || b.at[j].count == 1) continue;
        for (int64_t i = 0; i < b.at[j].count; i++) visit(t, rf_strided_box_part(b, j, i, 1));
        return;
    }
    b.from += rf_strided_picked_offset(t->read, b.pick);
    b = rf_strided_box_ascending(b);
    if (t->read->digit_count)
        visit_blocks(t, &b);
    else if (t->walk.part_elements)
        cut_tiles(t, b);
    else
        split(t, b);
}

/* Elements [first, end) of a box whose loops before j go round once. */
static void cover(task *t, rf_strided_box b, int j, int64_t first, int64_t end) {
    int64_t inner = b.at[j].to, low = rf_ceil_div(first, inner), high = end / inner;
    if (first % inner)
        cover(t, rf_strided_box_part(b, j, low - 1, 1), j + 1, first % inner,
              RF_MIN(end - (low - 1) * inner, inner));
    if (low < high) visit(t, rf_strided_box_part(b, j, low, high - low));
    if (low <= high && end % inner)
        cover(t, rf_strided_box_part(b, j, high, 1), j + 1, 0, end % inner);
}

void rf_strided_walk_run(const rf_strided_walk *walk, rf_error *err) {
    task t; /* its buffers are not cleared */
    t.walk = *walk;
    t.read = walk->source->strided;
    t.passed = t.packed_bytes = 0;
    t.first = walk->part * walk->part_elements;
    t.end = walk->part_elements && !walk->packed_parts ? t.first + walk->part_elements : INT64_MAX;
    t.whole = NULL;
    t.err = err;
    rf_strided_box b = t.read->box;
    int64_t first = walk->rows.first * t.read->width, count = walk->rows.count * t.read->width;
    b.to = -first;
    if (count) cover(&t, b, 0, first, first + count);
}
