/* Every rank knows every rank's rows, so all work out the same bands, encoders and turns without a
 * word. Messages go between pairs of ranks in that one order, and so cannot deadlock. */
#include "runner/output/chunk_files.h"
#include "runner/sink/file_sink.h"

enum { CONVERTED_BAND_BYTES = 1 << 20, CODEC_STATE_BYTES = 1 << 20, NOBODY = -1 };

typedef struct {
    int64_t first, rows;
    int64_t place; /* among its encoder's bands in the wave */
    int shard, encoder;
} band;

typedef struct {
    const rf_bands *bands;
    band *all; /* of all ranks, in order */
    int64_t count;
    int64_t *held; /* by rank */
    /* This rank's, by place: */
    band *mine;
    char *rows, *encoded; /* the same, where chunks are rows */
    rf_encoded_chunk *chunks;
    rf_work encoding;
} wave;

/* Elements of this rank's batch, and where they are to be packed. */
typedef struct {
    int64_t first, count;
    char *to;
    int64_t pieces_before; /* in the stretches that are packed with it */
} stretch;

struct rf_bands {
    rf_pipeline *pipeline;
    const rf_sinks *sinks;
    const rf_sink *sink;
    const rf_output_form *form;
    const rf_chunk_file_ops *own_files; /* NULL unless the output is a folder */
    const int64_t *addresses; /* NULL unless each rank writes the chunks that it has there */
    int64_t band_rows, rows_bytes, encoded_bytes, chunks; /* of one band; no chunks if converted */
    int64_t chunk_room;                                   /* encoding may add to a chunk */
    int64_t depth;                                        /* bands of one rank in a wave */
    wave waves[2], *filling;
    band open;
    int64_t next_row, shared_count;

    const rf_slot *slot;
    stretch *stretches; /* yet to be packed */
    int64_t stretch_count;
    char *message; /* a band on its way to or from another rank */
    rf_encoded_chunk *message_chunks;
};

/* If not, a band's rows are its one chunk, and are encoded where they lie. */
static bool is_tiled(const rf_bands *b) {
    return b->chunks > 1 ||
           (b->chunks && b->form->chunk_bytes != b->band_rows * b->form->row_bytes);
}

static const rf_shard *part_of(const rf_bands *b, int shard) {
    return rf_outputs_part(b->pipeline->context->outputs, b->sink->target, shard);
}

rf_bands *rf_bands_new(rf_sinks *sinks, const rf_sink *sink) {
    rf_pipeline *p = sinks->pipeline;
    rf_bands *b = RF_NEW(&p->arena, rf_bands, 1);
    const rf_output_form *form = p->context->outputs->datasets[sink->target].stream;
    *b = (rf_bands){p, sinks, sink, form, .band_rows = form->chunk[0], .filling = b->waves};
    if (form->element.converted) {
        b->band_rows = RF_MAX(RF_MIN(CONVERTED_BAND_BYTES / form->row_bytes, form->dim[0]), 1);
        if (form->chunked && b->band_rows > form->chunk[0])
            b->band_rows -= b->band_rows % form->chunk[0];
    } else {
        b->chunks = form->chunks_across;
    }
    b->rows_bytes = rf_bytes_times(b->band_rows, form->row_bytes);
    b->own_files = part_of(b, 0)->format->chunk_files;
    /* A checkpoint's journal is the owner's. */
    if (!p->local && !sinks->observer.band)
        b->addresses = p->context->outputs->datasets[sink->target].chunk_addresses;
    b->chunk_room = b->own_files ? b->own_files->bound(form)
                                 : rf_filters_bound(&form->filters, form->chunk_bytes);
    b->encoded_bytes = rf_bytes_times(b->chunks, b->chunk_room);
    if (b->chunks && !is_tiled(b)) b->rows_bytes = b->chunk_room;
    for (int i = 0; i < 2; i++)
        b->waves[i] = (wave){b, .held = RF_NEW(&p->arena, int64_t, p->ranks->count)};
    return b;
}

int64_t rf_bands_bytes_each(const rf_bands *b) {
    return 2 * (b->rows_bytes + (is_tiled(b) ? b->encoded_bytes : 0));
}

int64_t rf_bands_chunks_each(const rf_bands *b) { return b->chunks; }

static int64_t chunks_in_file(const rf_bands *b) {
    return b->own_files ? b->own_files->chunks_in_file(b->form) : 1;
}

static int64_t band_count(const rf_bands *b) {
    int64_t shards = RF_MIN(b->form->shards, b->form->dim[0]);
    return rf_ceil_div(rf_ceil_div(b->form->dim[0], shards), b->band_rows) * shards;
}

static int64_t choose_depth(const rf_bands *b) {
    const rf_pipeline *p = b->pipeline;
    if (!b->chunks) return 1;
    int64_t batch = p->bindings.capacity * p->program->spaces.at[b->sink->space].scale;
    return RF_MAX(RF_MIN(batch / b->band_rows + b->sinks->files->spare_bands, band_count(b)), 1);
}

static void *carve(rf_slab *host, int64_t count, int64_t size) {
    return rf_slab_carve(host, rf_bytes_times(count, size));
}

void rf_bands_carve(rf_bands *b, rf_slab *host) {
    int64_t depth = b->depth = choose_depth(b), ranks = b->pipeline->ranks->count;
    for (int i = 0; i < 2; i++) {
        wave *w = &b->waves[i];
        /* The second is never filled if the first holds all. */
        int64_t places = i && depth == band_count(b) && ranks == 1 ? 0 : depth;
        w->all = carve(host, places * ranks, sizeof(band));
        w->mine = carve(host, places, sizeof(band));
        w->chunks = carve(host, places, b->chunks * (int64_t)sizeof(rf_encoded_chunk));
        w->rows = carve(host, places, b->rows_bytes);
        w->encoded = is_tiled(b) ? carve(host, places, b->encoded_bytes) : w->rows;
    }
    b->stretches = carve(host, depth, sizeof(stretch));
    b->message = carve(host, ranks > 1, RF_MAX(b->rows_bytes, b->encoded_bytes));
    b->message_chunks = carve(host, ranks > 1, b->chunks * (int64_t)sizeof(rf_encoded_chunk));
}

int64_t rf_bands_library_bytes(const rf_bands *b) {
    if (!b->chunks) return 2 * (b->rows_bytes + b->form->chunk_bytes);
    int stages = b->form->filters.count - rf_filters_include(&b->form->filters, RF_FLETCHER32);
    if (b->own_files) stages++; /* for another order of its elements */
    if (!stages) return 0;
    int64_t under_way = rf_bytes_times(RF_MIN(2 * choose_depth(b), band_count(b)), b->chunks);
    return RF_MIN(under_way, rf_pool_threads(b->pipeline->pool)) *
           (RF_MIN(stages, 2) * b->chunk_room + CODEC_STATE_BYTES);
}

typedef struct {
    const rf_bands *bands;
    const stretch *stretches;
    int64_t count;
} packing;

static void pack_piece(void *context, int64_t piece, int worker) {
    const packing *work = context;
    const rf_bands *b = work->bands;
    const rf_element *element = &b->form->element;
    int64_t most = rf_file_sink_piece_elements(b->pipeline, element);
    const stretch *s = work->stretches;
    for (int64_t count = work->count; count > 1; count -= count / 2)
        if (s[count / 2].pieces_before <= piece) s += count / 2;
    int64_t at = (piece - s->pieces_before) * most;
    rf_file_sink_pack(b->slot, b->sink, s->first + at, RF_MIN(most, s->count - at),
                      s->to + at * element->bytes, worker, &b->sinks->files->failures[worker]);
}

/* Runs ahead of the encoding that fills the pool's queue. */
static void pack(const rf_bands *b, stretch *stretches, int64_t count, rf_error *err) {
    const rf_pipeline *p = b->pipeline;
    int64_t pieces = 0, most = rf_file_sink_piece_elements(p, &b->form->element);
    for (int64_t i = 0; i < count; i++) {
        stretches[i].pieces_before = pieces;
        pieces += rf_ceil_div(stretches[i].count, most);
    }
    if (!pieces || err->status != RF_OK) return;
    rf_pool_for(p->pool, pieces, pack_piece, &(packing){b, stretches, count});
    for (int worker = 0; worker < rf_pool_threads(p->pool); worker++)
        if (b->sinks->files->failures[worker].status != RF_OK)
            *err = b->sinks->files->failures[worker];
}

static void pack_waiting(rf_bands *b, rf_error *err) {
    pack(b, b->stretches, b->stretch_count, err);
    b->stretch_count = 0;
}

static void pack_later(rf_bands *b, stretch next) {
    stretch *last = &b->stretches[RF_MAX(b->stretch_count, 1) - 1];
    if (b->stretch_count && last->first + last->count == next.first &&
        last->to + last->count * b->form->element.bytes == next.to)
        last->count += next.count;
    else
        b->stretches[b->stretch_count++] = next;
}

/* Replaces the chunk's bytes with their encoding. */
static rf_status encode(const rf_bands *b, char *bytes, rf_encoded_chunk *chunk, rf_error *err) {
    const rf_pipeline *p = b->pipeline;
    rf_coder *coder = b->sinks->files->coders;
    for (int i = 1; atomic_exchange(&coder->taken, true); i++)
        coder = &b->sinks->files->coders[i % rf_pool_threads(p->pool)];
    int64_t size = b->form->chunk_bytes;
    if (!coder->codec) RF_TRY(rf_codec_open(&coder->codec, err));
    RF_TRY(b->own_files ? b->own_files->encode(b->form, coder->codec, bytes, &size, err)
                        : rf_codec_encode(coder->codec, &b->form->filters, bytes, &size,
                                          &chunk->skipped, err));
    chunk->bytes = (uint32_t)size;
done:
    atomic_store(&coder->taken, false);
    return err->status;
}

static rf_status encode_chunk(void *context, int64_t item, int worker, rf_error *err) {
    (void)worker;
    const wave *w = context;
    const rf_bands *b = w->bands;
    const rf_output_form *form = b->form;
    rf_moment started = rf_stage_begin();
    int64_t place = item / b->chunks, index = item % b->chunks, rows = w->mine[place].rows;
    char *bytes = w->encoded + item * b->chunk_room;
    if (is_tiled(b))
        rf_form_cut_chunk(form, w->rows + place * b->rows_bytes, rows, index, bytes);
    else
        memset(bytes + rows * form->row_bytes, 0,
               (size_t)((b->band_rows - rows) * form->row_bytes));
    int shard = w->mine[place].shard;
    int64_t row = w->mine[place].first - rf_form_shard_start(form, shard);
    w->chunks[item] = (rf_encoded_chunk){index * b->chunk_room, (uint32_t)form->chunk_bytes, 0};
    if (!rf_form_pad_chunk(form, shard, row, index, bytes))
        w->chunks[item].bytes = 0;
    else if (form->filters.count || b->own_files)
        encode(b, bytes, &w->chunks[item], err);
    rf_stage_end(RF_STAGE_ENCODE, form->chunk_bytes, started);
    return err->status;
}

static int64_t chunks_written_together(const rf_bands *b) {
    return b->addresses ? RF_MAX(RF_PARALLEL_WRITE_PAGE_BYTES / b->chunk_room, 1) : 1;
}

static int64_t address_of(const wave *w, int64_t item) {
    const rf_bands *b = w->bands;
    int64_t row = w->mine[item / b->chunks].first;
    return b->addresses[rf_form_chunk_number(b->form, row, item % b->chunks)];
}

/* So that threads seldom meet in a page of the file, a write ends where one does. */
static void write_by_pages(const rf_bands *b, int64_t address, const char *bytes, int64_t size,
                           rf_error *err) {
    rf_moment started = rf_stage_begin();
    for (int64_t done = 0, part; done < size && err->status == RF_OK; done += part) {
        int64_t at = address + done;
        part =
            RF_MIN(size - done, RF_PARALLEL_WRITE_PAGE_BYTES - at % RF_PARALLEL_WRITE_PAGE_BYTES);
        rf_outputs_fill(b->pipeline->context->outputs, part_of(b, 0), at, bytes + done, part, err);
    }
    rf_stage_end(RF_STAGE_WRITE, size, started);
}

/* Chunks that have addresses are unfiltered, and so lie side by side in the wave. */
static rf_status write_in_place(void *context, int64_t group, int worker, rf_error *err) {
    const wave *w = context;
    const rf_bands *b = w->bands;
    int64_t together = chunks_written_together(b), first = group * together, size = b->chunk_room;
    int64_t end = RF_MIN(first + together, w->held[b->pipeline->ranks->rank] * b->chunks);
    for (int64_t item = first; item < end && err->status == RF_OK; item++) {
        encode_chunk(context, item, worker, err);
        if (item + 1 < end && address_of(w, item + 1) == address_of(w, item) + size) continue;
        write_by_pages(b, address_of(w, first), w->encoded + first * size,
                       (item + 1 - first) * size, err);
        first = item + 1;
    }
    return err->status;
}

static void send_to(const rf_pipeline *p, int rank, const void *bytes, int64_t size) {
    rf_moment started = rf_stage_begin();
    rf_ranks_swap(p->ranks, rank, bytes, (size_t)size, rank, NULL, 0);
    rf_stage_end(RF_STAGE_COLLECTIVE, size, started);
}

static void receive_from(const rf_pipeline *p, int rank, void *bytes, int64_t size) {
    rf_moment started = rf_stage_begin();
    rf_ranks_swap(p->ranks, rank, NULL, 0, rank, bytes, (size_t)size);
    rf_stage_end(RF_STAGE_COLLECTIVE, 0, started);
}

static int64_t total_bytes(const rf_bands *b, const rf_encoded_chunk *chunks) {
    int64_t bytes = 0;
    for (int64_t i = 0; i < b->chunks; i++) bytes += chunks[i].bytes;
    return bytes;
}

/* A rank that has failed sends empty chunks. */
static void send_band(const rf_bands *b, int owner, rf_encoded_chunk *chunks, char *bytes,
                      const rf_error *err) {
    int64_t end = 0;
    for (int64_t i = 0; i < b->chunks; i++) {
        if (err->status != RF_OK) chunks[i] = (rf_encoded_chunk){0};
        if (chunks[i].at != end) memmove(bytes + end, bytes + chunks[i].at, chunks[i].bytes);
        chunks[i].at = end;
        end += chunks[i].bytes;
    }
    send_to(b->pipeline, owner, chunks, b->chunks * (int64_t)sizeof *chunks);
    send_to(b->pipeline, owner, bytes, end);
}

/* In a local pass each rank has all the rows, and writes those of its own shards. */
static int owner_of(const rf_bands *b, int shard) {
    if (b->pipeline->local) return part_of(b, shard)->owned ? 0 : NOBODY;
    return part_of(b, shard)->owner;
}

static void append(const rf_bands *b, const band *one, const rf_encoded_chunk *chunks,
                   const char *bytes, rf_error *err) {
    const rf_write_observer *observer = &b->sinks->observer;
    int64_t row = one->first - rf_form_shard_start(b->form, one->shard);
    int64_t size = b->chunks ? total_bytes(b, chunks) : one->rows * b->form->row_bytes;
    if (err->status != RF_OK || (!size && !b->own_files)) return;
    rf_moment started = rf_stage_begin();
    rf_band_bytes written = {b->sink->target, one->shard, row, one->rows, size, chunks, bytes};
    (b->own_files ? rf_outputs_add_chunks : rf_outputs_write_band)(b->pipeline->context->outputs,
                                                                   &written, err);
    if (err->status == RF_OK && size && observer->band)
        observer->band(observer->context, &written, err);
    rf_stage_end(RF_STAGE_WRITE, b->own_files ? 0 : size, started);
}

/* The files of a folder are written on all threads, from all the bands that have been appended. */
static void flush(const rf_bands *b, rf_error *err) {
    const rf_pipeline *p = b->pipeline;
    if (b->own_files) rf_outputs_flush_chunks(p->context->outputs, b->sink->target, p->pool, err);
}

/* In a folder, a band that shares no file with others is written where it is encoded. But a
 * checkpoint's journal is the owner's. */
static int writer_of(const rf_bands *b, const band *one) {
    const rf_pipeline *p = b->pipeline;
    if (!b->own_files || p->local || b->sinks->observer.band) return owner_of(b, one->shard);
    if (chunks_in_file(b) == 1) return one->encoder;
    int64_t corner[RF_MAX_DIMS];
    rf_form_chunk_corner(b->form, one->first, 0, corner);
    return b->own_files->writer_of(b->form, corner, p->ranks->count);
}

static void deliver(const rf_bands *b, const wave *w, const band *one, rf_error *err) {
    const rf_pipeline *p = b->pipeline;
    int me = p->ranks->rank, owner = writer_of(b, one);
    rf_encoded_chunk *chunks = w->chunks + one->place * b->chunks;
    char *bytes = w->encoded + one->place * (b->chunks ? b->encoded_bytes : b->rows_bytes);
    if (one->encoder == me && owner == me) {
        if (err->status == RF_OK) append(b, one, chunks, bytes, err);
    } else if (one->encoder == me) {
        send_band(b, owner, chunks, bytes, err);
    } else if (owner == me) {
        receive_from(p, one->encoder, b->message_chunks, b->chunks * (int64_t)sizeof *chunks);
        receive_from(p, one->encoder, b->message, total_bytes(b, b->message_chunks));
        append(b, one, b->message_chunks, b->message, err);
        flush(b, err);
    }
}

void rf_bands_turn(rf_bands *b, rf_error *err) {
    const rf_pipeline *p = b->pipeline;
    wave *full = b->filling, *earlier = &b->waves[full == b->waves];
    pack_waiting(b, err);
    int64_t chunks = err->status == RF_OK ? full->held[p->ranks->rank] * b->chunks : 0;
    full->encoding = (rf_work){.run = b->addresses ? write_in_place : encode_chunk,
                               .context = full,
                               .count = rf_ceil_div(chunks, chunks_written_together(b))};
    rf_pool_start(p->pool, &full->encoding);

    rf_pool_await(p->pool, &earlier->encoding, err);
    for (int64_t i = 0; !b->addresses && i < earlier->count; i++)
        deliver(b, earlier, &earlier->all[i], err);
    flush(b, err);
    earlier->count = 0;
    memset(earlier->held, 0, (size_t)p->ranks->count * sizeof *earlier->held);
    b->filling = earlier;
}

static void enlist_open_band(rf_bands *b) {
    wave *w = b->filling;
    band *open = &b->open;
    open->place = w->held[open->encoder]++;
    w->all[w->count++] = *open;
    if (open->encoder == b->pipeline->ranks->rank) w->mine[open->place] = *open;
}

/* Opens the band at the next row, which `rank` has, with the rows up to `batch_end`. Bands that
 * batches share go to the ranks in turn. */
static void open_band(rf_bands *b, int rank, int64_t batch_end, rf_error *err) {
    const rf_ranks *ranks = b->pipeline->ranks;
    band *next = &b->open;
    *next = (band){.first = b->next_row, .shard = rf_form_shard_of(b->form, b->next_row)};
    next->rows = RF_MIN(b->band_rows, rf_form_shard_start(b->form, next->shard + 1) - next->first);
    next->encoder = owner_of(b, next->shard);
    if (next->encoder == NOBODY) return;
    if (b->chunks)
        next->encoder =
            next->first + next->rows <= batch_end ? rank : (int)(b->shared_count++ % ranks->count);
    if (b->filling->held[next->encoder] == b->depth) rf_bands_turn(b, err);
    enlist_open_band(b);
}

/* Brings the next `rows` rows, which `rank` has, to the open band. */
static void fill_band(rf_bands *b, int rank, int64_t rows, rf_error *err) {
    const rf_pipeline *p = b->pipeline;
    const rf_output_form *form = b->form;
    int me = p->ranks->rank, encoder = b->open.encoder;
    stretch s = {(b->next_row - p->spaces[b->sink->space].first) * form->row_elements,
                 rows * form->row_elements, .to = b->message};
    if (encoder == me) {
        s.to = b->filling->rows + b->open.place * b->rows_bytes +
               (b->next_row - b->open.first) * form->row_bytes;
        if (rank == me)
            pack_later(b, s);
        else
            receive_from(p, rank, s.to, rows * form->row_bytes);
    } else if (rank == me && encoder != NOBODY) {
        pack(b, &s, 1, err);
        if (err->status != RF_OK) memset(s.to, 0, (size_t)(rows * form->row_bytes));
        send_to(p, encoder, s.to, rows * form->row_bytes);
    }
    b->next_row += rows;
}

/* A turn in the middle of a round would leave the later ranks with nothing to encode. */
static bool round_fits(const rf_bands *b, const int64_t *counts) {
    int ranks = b->pipeline->ranks->count;
    if (ranks == 1 || !b->chunks || b->depth == band_count(b)) return true;
    for (int rank = 0; rank < ranks; rank++) {
        int64_t whole = counts[rank] / b->band_rows, held = b->filling->held[rank];
        if (whole && held && held + whole + 1 > b->depth) return false;
    }
    return true;
}

void rf_bands_take(rf_bands *b, const rf_slot *slot, rf_error *err) {
    const rf_pipeline *p = b->pipeline;
    const int64_t *counts = p->spaces[b->sink->space].counts;
    bool crowded = !round_fits(b, counts);
    b->slot = slot;
    for (int rank = 0; rank < p->ranks->count; rank++) {
        int64_t end = b->next_row + counts[rank];
        while (b->next_row < end) {
            if (b->next_row == b->open.first + b->open.rows) {
                if (crowded) rf_bands_turn(b, err);
                crowded = false;
                open_band(b, rank, end, err);
            }
            fill_band(b, rank, RF_MIN(end, b->open.first + b->open.rows) - b->next_row, err);
        }
    }
    pack_waiting(b, err);
}

static rf_open_band rows_so_far(const rf_bands *b) {
    int64_t rows = b->next_row - b->open.first;
    if (rows == b->open.rows) return (rf_open_band){.dataset = b->sink->target};
    char *held = b->filling->rows + b->open.place * b->rows_bytes;
    return (rf_open_band){b->sink->target, rows * b->form->row_bytes,
                          b->open.encoder == b->pipeline->ranks->rank ? held : NULL};
}

/* The open band sits out both turns, which end at its own wave. */
rf_open_band rf_sinks_flush_bands(rf_sinks *sinks, int index, rf_error *err) {
    rf_bands *b = sinks->files->streams.at[index];
    rf_open_band open = rows_so_far(b);
    if (open.bytes) {
        b->filling->count--;
        b->filling->held[b->open.encoder]--;
    }
    for (int turn = 0; turn < 2; turn++) rf_bands_turn(b, err);
    if (open.bytes) enlist_open_band(b);
    if (open.rows) open.rows = memmove(b->filling->rows, open.rows, (size_t)open.bytes);
    return open;
}

rf_open_band rf_sinks_resume_bands(rf_sinks *sinks, int index, rf_error *err) {
    rf_bands *b = sinks->files->streams.at[index];
    int64_t row = b->pipeline->spaces[b->sink->space].before, into = 0;
    if (row < b->form->dim[0])
        into = (row - rf_form_shard_start(b->form, rf_form_shard_of(b->form, row))) % b->band_rows;
    b->open = (band){.first = b->next_row = row - into};
    if (into) open_band(b, 0, row, err);
    b->next_row = row;
    return rows_so_far(b);
}

void rf_bands_stop(rf_bands *b) {
    for (int i = 0; i < 2; i++)
        rf_pool_await(b->pipeline->pool, &b->waves[i].encoding, &(rf_error){0});
}
