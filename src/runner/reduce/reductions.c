/* Merges the ranks' cells and turns them into results, a window at a time. */
#include "runner/reduce/state.h"

/* Well before 2^31 additions could overflow a limb. */
#define FLUSH_EVERY ((int64_t)1 << 29)

void rf_reductions_compile(const rf_reductions *r, rf_error *err) {
    const rf_pipeline *p = r->pipeline;
    for (int i = 0; i < p->program->finishes.count && err->status == RF_OK; i++) {
        const rf_finish *finish = &p->program->finishes.at[i];
        if (!r->buffers[finish->family].fetched)
            p->backend->finish(p->device, &(rf_finishing){.statistic = finish->node->statistic},
                               err);
    }
}

void rf_reductions_flush(rf_reductions *r, rf_error *err) {
    rf_pipeline *p = r->pipeline;
    for (int slot = 0; slot < p->program->accumulators.count && err->status == RF_OK; slot++)
        p->backend->flush(p->executable, slot, true, err);
    r->unflushed = 0;
}

void rf_reductions_begin_batch(rf_reductions *r, int64_t rows, rf_error *err) {
    int64_t elements = rows * r->pipeline->program->widest;
    if (r->unflushed + elements > FLUSH_EVERY) rf_reductions_flush(r, err);
    r->unflushed += elements;
}

/* A window's cells where they are finished: in place, or fetched to the host. */
typedef struct {
    rf_pipeline *p;
    int family;
    const rf_window *window;
    const rf_window_buffers *buffers;
    int64_t *shares; /* by rank */
    const rf_processor *finisher;
} closing;

static rf_cells cells_to_finish(const closing *c, int slot) {
    rf_cells cells = *rf_reductions_cells(c->p, slot);
    if (!c->buffers->fetched) return cells;
    cells.register_words = 0;
    cells.words = c->buffers->fetched + c->window->count; /* after the results */
    for (int earlier = 0; earlier < slot; earlier++) {
        const rf_accumulator_slot *accumulator = &c->p->program->accumulators.at[earlier];
        if (accumulator->owner == earlier && accumulator->family == c->family)
            cells.words += rf_cells_copy_words(rf_reductions_cells(c->p, earlier));
    }
    return cells;
}

/* Collective. */
static void merge(const closing *c, int slot, rf_error *err) {
    rf_pipeline *p = c->p;
    const rf_accumulator_slot *accumulator = &p->program->accumulators.at[slot];
    const rf_cells *cells = rf_reductions_cells(p, slot);
    uint64_t *merged = cells_to_finish(c, slot).words;
    if (accumulator->counted_space >= 0) { /* one cell, which is finished on the host */
        *merged = (uint64_t)p->spaces[accumulator->counted_space].before;
        return;
    }
    rf_moment started = rf_stage_begin();
    if (err->status == RF_OK)
        p->backend->flush(p->executable, slot,
                          p->ranks->count > 1 || (c->buffers->fetched && cells->register_words),
                          err);
    p->backend->wait(p->device, err);
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
    if (accumulator->owner != slot) return;
    rf_collectives_reduce(&p->collectives, rf_acc_combine(accumulator->node->kind_of), p->medium,
                          cells->words, rf_cells_copy_words(cells), err);
    if (c->buffers->fetched)
        p->backend->transfer(p->device, 0, merged, cells->words, rf_cells_copy_words(cells) * 8,
                             err);
}

static rf_finishing describe(const closing *c, const rf_finish *finish, rf_error *err) {
    const rf_pipeline *p = c->p;
    const rf_node *node = finish->node, *extra = node->args[RF_AGGREGATE_EXTRA];
    rf_finishing f = {.statistic = node->statistic,
                      .dtype = node->dtype,
                      .sums_kind = node->args[RF_AGGREGATE_SUMS]->kind_of,
                      .sums = cells_to_finish(c, finish->sums),
                      .terms = p->spaces[finish->space].before *
                               rf_shape_extent(&node->shape, ~node->axes),
                      .initial_dtype = extra->dtype};
    if (finish->counts >= 0) f.counts = cells_to_finish(c, finish->counts).words;
    rf_scalar value = {0};
    if (!extra->shape.ndim) rf_results_scalar(p->context->results, extra, &value, err);
    if (finish->squares < 0) {
        f.initial = value.bits;
        return f;
    }
    f.squares_kind = node->args[RF_AGGREGATE_SQUARES]->kind_of;
    f.squares = cells_to_finish(c, finish->squares);
    f.ddof = value.i64;
    return f;
}

/* Finishes `count` cells from the window's `first`, into `to`. */
static void finish_cells(const closing *c, const rf_finish *finish, int64_t first, int64_t count,
                         rf_location to, rf_error *err) {
    const rf_pipeline *p = c->p;
    const rf_window *window = c->window;
    bool on_host = c->finisher->backend->is_host, direct = on_host && to.medium == RF_IN_HOST;
    rf_location made = c->buffers->fetched ? rf_place_in_host(c->buffers->fetched)
                                           : rf_pipeline_place(p, c->buffers->results);
    uint64_t overflowed = 0;
    rf_finishing f = describe(c, finish, err);
    f.first = first;
    f.count = count;
    f.results = direct ? to.memory + to.offset : made.memory;
    f.overflowed = on_host ? &overflowed : c->buffers->overflowed;
    if (finish->initials >= 0) {
        const char *table =
            on_host ? p->tables[finish->initials].data : p->bindings.tables[finish->initials].data;
        f.initials = table + (window->first + first) * rf_dtype_size(f.initial_dtype);
    }
    if (err->status != RF_OK || !count) return;
    rf_moment started = rf_stage_begin();
    c->finisher->backend->finish(c->finisher->device, &f, err);
    if (!on_host) p->backend->transfer(p->device, 0, &overflowed, c->buffers->overflowed, 8, err);
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
    if (overflowed)
        rf_fail_at(err, RF_BECAUSE(RF_ERR_DATA, RF_CAUSE_OVERFLOW), finish->node->check_message.at,
                   "this sum overflows %s; integer sums do not wrap", rf_dtype_name(f.dtype));
    if (!direct) rf_move(p->transfers, to, made, count * rf_dtype_size(f.dtype), err);
}

static void store_share(const closing *c, const rf_finish *finish, int64_t count, rf_error *err) {
    rf_pipeline *p = c->p;
    const rf_node *result = finish->node->result;
    rf_stored *stored = &rf_reductions_entry(p, finish)->stored;
    int64_t width = rf_shape_width(&result->shape), rows = count / width, first = 0;
    int64_t *shares = c->shares;
    for (int rank = 0; rank < p->ranks->count; rank++) {
        shares[rank] = rows / p->ranks->count + (rank < rows % p->ranks->count);
        if (rank < p->ranks->rank) first += shares[rank];
    }
    rf_location to;
    stored->row_bytes = rf_node_row_bytes(result);
    if (err->status == RF_OK && rf_store_append(p->context->results->store, stored, shares,
                                                p->ranks->rank, p->ranks->count, &to, err) == RF_OK)
        finish_cells(c, finish, first * width, shares[p->ranks->rank] * width, to, err);
}

static void deliver(const closing *c, const rf_finish *finish, rf_error *err) {
    const rf_window *window = c->window;
    const rf_node *result = finish->node->result;
    rf_node_result *entry = rf_reductions_entry(c->p, finish);
    int64_t count = RF_MIN(window->count, window->cells - window->first);
    if (!result->shape.ndim) {
        entry->scalar = (rf_scalar){.dtype = result->dtype};
        entry->has_scalar = true;
        finish_cells(c, finish, 0, 1, rf_place_in_host(&entry->scalar.bits), err);
    } else if (entry->whole.data) {
        rf_location to = rf_place_in_host(entry->whole.data);
        finish_cells(c, finish, 0, count,
                     rf_place_after(to, window->first * rf_dtype_size(result->dtype)), err);
    } else {
        store_share(c, finish, count, err);
    }
    entry->finished_cells = window->first + count;
}

/* Collective. Finishes the window, and moves it on. */
static void close_window(rf_reductions *r, int family, rf_error *err) {
    rf_pipeline *p = r->pipeline;
    const rf_program *program = p->program;
    rf_window *window = &r->windows[family];
    closing c = {p,
                 family,
                 window,
                 &r->buffers[family],
                 (int64_t *)r->rank_words,
                 r->buffers[family].fetched ? &p->context->machine->host.processor
                                            : &p->memory->processor};
    for (int slot = 0; slot < program->accumulators.count; slot++)
        if (program->accumulators.at[slot].family == family) merge(&c, slot, err);
    for (int i = 0; i < program->finishes.count; i++)
        if (program->finishes.at[i].family == family) deliver(&c, &program->finishes.at[i], err);
    window->first = RF_MIN(window->first + window->count, window->cells);
}

void rf_reductions_slide(rf_reductions *r, int family, rf_error *err) {
    rf_pipeline *p = r->pipeline;
    close_window(r, family, err);
    const rf_window *window = &r->windows[family];
    for (int slot = 0; window->first < window->cells && slot < p->program->accumulators.count;
         slot++) {
        const rf_accumulator_slot *accumulator = &p->program->accumulators.at[slot];
        rf_cells *cells = rf_reductions_cells(p, slot);
        if (accumulator->family != family) continue;
        cells->first = window->first;
        p->backend->zero(p->device, cells->words, rf_cells_copy_words(cells) * 8, err);
        if (cells->register_words)
            p->backend->zero(p->device, rf_cells_register_sums(cells), cells->count * 8, err);
    }
}

/* The first cell of the group of element `index` of this rank's batch. */
static int64_t cell_at(const rf_reductions *r, const rf_slot *slot, int family, int64_t index,
                       rf_error *err) {
    const rf_pipeline *p = slot->pipeline;
    const rf_family *f = &p->program->families.at[family];
    int64_t group = 0;
    p->backend->transfer(p->device, 0, &group,
                         (const int64_t *)slot->columns[f->group_column] + index, 8, err);
    return RF_MIN(RF_MAX(group, 0), r->windows[family].cells / f->group_cells) * f->group_cells;
}

static void accumulate_again(const rf_slot *slot, int family, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    rf_moment started = rf_stage_begin();
    for (int index = 0; index < p->program->steps.count && err->status == RF_OK; index++) {
        const rf_step *step = &p->program->steps.at[index];
        const rf_emit *emit = step->kernel.emits.count ? step->kernel.emits.at : NULL;
        if (!emit || emit->kind != RF_EMIT_ACCUMULATE ||
            p->program->accumulators.at[emit->slot].family != family)
            continue;
        const rf_space_state *space = &p->spaces[step->space];
        rf_launch launch = {index, slot->columns, space->counts[p->ranks->rank], space->first};
        p->backend->run(p->executable, &launch, &(int64_t){0}, err);
    }
    p->backend->wait(p->device, err);
    rf_stage_end(RF_STAGE_COMPUTE, 0, started);
}

static bool is_last(const rf_window *window) {
    return window->first + window->count >= window->cells;
}

void rf_reductions_follow(rf_reductions *r, const rf_slot *slot, rf_error *err) {
    rf_pipeline *p = slot->pipeline;
    for (int family = 0; family < p->program->families.count; family++) {
        const rf_family *f = &p->program->families.at[family];
        const rf_window *window = &r->windows[family];
        if (f->group_column < 0 || is_last(window)) continue;
        int64_t keys = p->spaces[f->space].counts[p->ranks->rank] * f->keys_in_row;
        int64_t lowest = keys ? cell_at(r, slot, family, 0, err) : 0;
        uint64_t highest = keys ? (uint64_t)cell_at(r, slot, family, keys - 1, err) : 0,
                 reached = 0;
        rf_collectives_gather(&p->collectives, RF_IN_HOST, &highest, r->rank_words, 1, err);
        for (int rank = 0; rank < p->ranks->count; rank++)
            reached = RF_MAX(reached, r->rank_words[rank]);
        while (!is_last(window) && (int64_t)reached >= window->first + window->count) {
            rf_reductions_slide(r, family, err);
            if (keys && lowest < window->first + window->count && (int64_t)highest >= window->first)
                accumulate_again(slot, family, err);
        }
    }
}

rf_status rf_reductions_finish(rf_reductions *r, bool *unfinished, rf_error *err) {
    rf_pipeline *p = r->pipeline;
    *unfinished = false;
    for (int family = 0; family < p->program->families.count; family++) {
        const rf_window *window = &r->windows[family];
        while (p->program->families.at[family].group_column >= 0 && !is_last(window))
            rf_reductions_slide(r, family, err);
        if (window->first < window->cells) close_window(r, family, err);
        *unfinished |= window->first < window->cells;
    }
    return rf_agree(p->ranks, err);
}
