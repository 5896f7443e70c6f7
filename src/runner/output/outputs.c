#include "io/arrow/output.h"
#include "io/fs/coherence.h"
#include "io/fs/output_path.h"
#include "io/hdf5/write/format.h"
#include "io/npy/format.h"
#include "io/zarr/write/format.h"
#include "runner/comm/stop.h"
#include "runner/output/chunk_files.h"
#include "runner/output/sequences.h"
#include "runner/output/shared_writes.h"
#include "runner/output/structure.h"

#include <stdio.h>
#include <unistd.h>

static const rf_file_format *format_of(const rf_output_file *file) {
    static const rf_file_format *const formats[RF_FORMAT_COUNT] = {
        [RF_FORMAT_HDF5] = &rf_hdf5_format,   [RF_FORMAT_ZARR] = &rf_zarr_format,
        [RF_FORMAT_NPY] = &rf_npy_format,     [RF_FORMAT_PARQUET] = &rf_parquet_format,
        [RF_FORMAT_ARROW] = &rf_arrow_format,
    };
    if (file->addition && file->traits->format == RF_FORMAT_ZARR) return &rf_zarr_addition_format;
    return formats[file->traits->format];
}

static int shards_of(const rf_output_file *file) { return RF_MAX(file->shards, 1); }

int rf_output_path_count(const rf_output_file *file) {
    return file->shards > 1 ? file->shards + 1 : 1;
}

rf_status rf_output_find_path(const rf_output_file *file, int index, const char **path,
                              char room[PATH_MAX], rf_error *err) {
    bool is_shard = index < rf_output_path_count(file) - 1;
    *path = is_shard ? room : file->path;
    return is_shard
               ? rf_output_shard_path(file->path, file->addition, index, file->shards, room, err)
               : RF_OK;
}

/* The first of the job's first `count` outputs that has a file at `path`, or NULL. */
static const rf_output_file *output_at(const rf_effects *effects, int count, const char *path) {
    for (const rf_output_file *file = effects->files.at; count--; file++)
        for (int i = 0; i < rf_output_path_count(file); i++) {
            char room[PATH_MAX];
            const char *other;
            if (rf_output_find_path(file, i, &other, room, &(rf_error){0}) == RF_OK &&
                rf_output_same_path(path, other))
                return file;
        }
    return NULL;
}

/* A file that appears at the path of an output that adds must not be lost. Shards with the number
 * of this addition are what a killed run has left. */
static bool may_replace(const rf_request *request, const rf_replacing *replacing,
                        const rf_output_file *file, const char *path) {
    if (file->addition || (file->adds && path == file->path)) return file->addition;
    return request->options.overwrite || file->overwrites ||
           (replacing && replacing->allows(replacing->context, path));
}

static rf_status check_path(const rf_request *request, const rf_effects *effects,
                            const rf_catalog *catalog, const rf_replacing *replacing, int file,
                            int index, bool free, rf_error *err) {
    char room[PATH_MAX];
    const char *path;
    RF_TRY(rf_output_find_path(&effects->files.at[file], index, &path, room, err));
    bool is_added_to = effects->files.at[file].addition && path == effects->files.at[file].path;
    if (is_added_to && request->options.limits_rows)
        return rf_fail(err, RF_ERR_JOB,
                       "a trial with --limit-rows would add only a part of the rows to %s; try "
                       "the job on a path that has no file",
                       path);
    if (effects->files.at[file].adds && request->options.checkpoint &&
        effects->files.at[file].traits->holds != RF_HOLDS_TREE)
        return rf_fail(err, RF_ERR_JOB,
                       "%s cannot record what was added to it, so a run that resumes might add "
                       "that twice; leave out the checkpoint, or write a .h5 or a .zarr",
                       path);
    if (!is_added_to && rf_catalog_uses(catalog, path))
        return rf_fail(err, RF_ERR_JOB, "the output '%s' is also an input; write to another file",
                       path);
    if (rf_output_same_path(path, request->job.file))
        return rf_fail(err, RF_ERR_JOB, "the output '%s' is the job file; write to another file",
                       path);
    const rf_output_file *earlier = output_at(effects, file, path);
    if (earlier && !earlier->at.file)
        return rf_fail(err, RF_ERR_JOB, "the output '%s' is created twice", path);
    if (earlier)
        return rf_fail(err, RF_ERR_JOB, "the output '%s' is already created on line %d", path,
                       earlier->at.line_no);
    if (free)
        format_of(&effects->files.at[file])
            ->check_path(path, may_replace(request, replacing, &effects->files.at[file], path),
                         err);
done:
    return err->status;
}

static void check_side_file(const rf_side_file *file, const rf_effects *effects,
                            const rf_catalog *catalog, rf_error *err) {
    const char *victim = rf_catalog_uses(catalog, file->path)                   ? "an input"
                         : output_at(effects, effects->files.count, file->path) ? "an output"
                                                                                : NULL;
    if (victim)
        rf_fail(err, RF_ERR_JOB, "--%s %s would replace %s", file->noun, file->path, victim);
}

rf_status rf_outputs_check(const rf_request *request, const rf_effects *effects,
                           const rf_catalog *catalog, const rf_replacing *replacing, bool free,
                           rf_error *err) {
    for (int file = 0; request->ranks->rank == 0 && file < effects->files.count; file++) {
        int paths = rf_output_path_count(&effects->files.at[file]);
        rf_error cause = {0};
        for (int i = 0; i < paths && cause.status == RF_OK; i++) /* its own path first */
            check_path(request, effects, catalog, replacing, file, (i + paths - 1) % paths, free,
                       &cause);
        rf_placed(&cause, effects->files.at[file].at, err);
    }
    for (int i = 0; request->ranks->rank == 0 && i < RF_SIDE_FILE_COUNT; i++)
        if (request->side_files[i].path)
            check_side_file(&request->side_files[i], effects, catalog, err);
    return rf_agree(request->ranks, err);
}

static void make_lists(void *context) {
    rf_outputs *outputs = context;
    const rf_effects *effects = outputs->effects;
    rf_arena *arena = outputs->request->arena;
    outputs->arrays = RF_NEW(arena, rf_reserved_array, effects->arrays.count);
    for (int i = 0; i < effects->arrays.count; i++)
        outputs->arrays[i] =
            (rf_reserved_array){&effects->arrays.at[i], .ranks = outputs->request->ranks};
    outputs->stagings = RF_NEW(arena, rf_shard, effects->files.count);
    outputs->first_parts = RF_NEW(arena, int, effects->files.count);
    for (int file = 0; file < effects->files.count; file++) {
        int shards = shards_of(&effects->files.at[file]);
        const rf_file_format *format = format_of(&effects->files.at[file]);
        outputs->first_parts[file] = outputs->parts.count;
        outputs->stagings[file] = (rf_shard){file, .format = format};
        for (int shard = 0; shard < shards; shard++)
            RF_PUSH(arena, outputs->parts,
                    (rf_shard){file, shard % outputs->request->ranks->count, .shard = shard,
                               .format = format});
        if (shards > 1)
            RF_PUSH(arena, outputs->parts, (rf_shard){file, .is_view = true, .format = format});
    }
    int64_t offset_count = 0;
    for (int i = 0; i < effects->datasets.count; i++)
        offset_count += shards_of(&effects->files.at[effects->datasets.at[i].file]);
    int64_t *offsets = RF_NEW(arena, int64_t, offset_count);
    outputs->datasets = RF_NEW(arena, rf_laid_dataset, effects->datasets.count);
    for (int i = 0; i < effects->datasets.count; i++) {
        rf_shard *staging = &outputs->stagings[effects->datasets.at[i].file];
        if (effects->datasets.at[i].is_staged && !staging->staged_path)
            staging->staged_path = RF_NEW(arena, char, PATH_MAX);
        const rf_output_dataset *wanted = &effects->datasets.at[i];
        rf_laid_dataset *laid = &outputs->datasets[i];
        bool is_stream = wanted->tile[0] || !rf_shape_equal(&wanted->node->shape, &wanted->shape);
        laid->stream = is_stream ? RF_NEW(arena, rf_output_form, 1) : &laid->form;
        if (wanted->sequences) laid->sequences = RF_NEW(arena, rf_output_form, 1);
        laid->offsets = offsets;
        offsets += shards_of(&effects->files.at[effects->datasets.at[i].file]);
    }
}

/* Collective. Returns whether this rank finds the file system coherent. */
static bool create_part(rf_outputs *outputs, rf_shard *part, rf_error *err) {
    const rf_request *request = outputs->request;
    const rf_output_file *file = &outputs->effects->files.at[part->file];
    char room[PATH_MAX], temporary[PATH_MAX] = "";
    const char *path;
    if (rf_output_find_path(file, part->is_view ? file->shards : part->shard, &path, room, err) ==
            RF_OK &&
        part->owner == request->ranks->rank &&
        part->format->create(path, file->path, may_replace(request, outputs->replacing, file, path),
                             &part->owned, err) == RF_OK &&
        rf_structure_begin(outputs, part, err) == RF_OK &&
        part->format->end_edits(part->owned, err) == RF_OK)
        snprintf(temporary, sizeof temporary, "%s", part->format->temporary_path(part->owned));
    rf_ranks_broadcast(request->ranks, part->owner, temporary, sizeof temporary);
    if (!*temporary || part->is_view) return true;
    part->folder.will_sync = !request->options.no_sync;
    if (part->format->chunk_files)
        rf_chunk_files_join(part, temporary, file->path, err);
    else
        rf_parallel_writer_open(temporary, path, !request->options.no_sync, &part->rows, err);
    return rf_is_coherent(temporary);
}

/* Collective. */
static void create_staging(const rf_outputs *outputs, rf_shard *part, rf_error *err) {
    const rf_ranks *ranks = outputs->request->ranks;
    const char *path = outputs->effects->files.at[part->file].path;
    if (part->owner == ranks->rank && rf_staging_create(path, &part->staging, err) == RF_OK)
        snprintf(part->staged_path, PATH_MAX, "%s", rf_staging_path(part->staging));
    rf_ranks_broadcast(ranks, part->owner, part->staged_path, PATH_MAX);
    if (*part->staged_path)
        rf_parallel_writer_open(part->staged_path, path, false, &part->rows, err);
}

static const rf_shard *numbered_part(const rf_outputs *outputs, int64_t number) {
    int count = outputs->parts.count;
    return number < count ? &outputs->parts.at[number] : &outputs->stagings[number - count];
}

static rf_status write_part(void *context, int64_t part, int64_t offset, const void *bytes,
                            int64_t size, rf_error *err) {
    return rf_parallel_writer_write(numbered_part(context, part)->rows, offset, bytes, size, err);
}

static bool owns_part(void *context, int64_t part) {
    const rf_outputs *outputs = context;
    return numbered_part(outputs, part)->owner == outputs->request->ranks->rank;
}

rf_status rf_outputs_fill(const rf_outputs *outputs, const rf_shard *part, int64_t offset,
                          const void *bytes, int64_t size, rf_error *err) {
    if (!outputs->pages) return rf_parallel_writer_write(part->rows, offset, bytes, size, err);
    int64_t number =
        part->staged_path ? outputs->parts.count + part->file : part - outputs->parts.at;
    return rf_partial_pages_write(outputs->pages, number, offset, bytes, size, err);
}

rf_status rf_outputs_create(rf_outputs *outputs, const rf_request *request,
                            const rf_effects *effects, const rf_replacing *replacing,
                            rf_machine *machine, rf_error *err) {
    *outputs = (rf_outputs){.request = request,
                            .effects = effects,
                            .replacing = replacing,
                            .pool = machine->pool,
                            .memory = machine->options.memory};
    rf_arena_guard(request->arena, make_lists, outputs, err);
    for (int i = 0; i < effects->arrays.count && err->status == RF_OK; i++)
        rf_array_begin(&outputs->arrays[i], machine, err);
    bool is_coherent = true;
    for (int i = 0; rf_agree(request->ranks, err) == RF_OK && i < outputs->parts.count; i++)
        is_coherent &= create_part(outputs, &outputs->parts.at[i], err);
    for (int i = 0; err->status == RF_OK && i < effects->files.count; i++) {
        if (!outputs->stagings[i].staged_path) continue;
        create_staging(outputs, &outputs->stagings[i], err);
        rf_agree(request->ranks, err);
    }
    return rf_shared_writes_start(request->ranks, is_coherent,
                                  (rf_shared_files){outputs, write_part, owns_part},
                                  machine->options.scratch, &outputs->pages, err);
}

static bool leads_dataset(const rf_sink *sink) {
    return sink->kind == RF_TO_FILE && sink->leaf == 0;
}

/* Collective, and agrees. */
static rf_status reserve_arrays(rf_outputs *outputs, rf_results *results, const rf_program *program,
                                rf_error *err) {
    bool any = false;
    for (int i = 0; i < program->sinks.count; i++) {
        if (program->sinks.at[i].kind != RF_TO_MEMORY) continue;
        any = true;
        if (err->status == RF_OK)
            rf_array_reserve(&outputs->arrays[program->sinks.at[i].target], results, err);
    }
    return any ? rf_agree(outputs->request->ranks, err) : err->status;
}

static rf_status reserve_staged(rf_outputs *outputs, int dataset, rf_error *err) {
    rf_laid_dataset *laid = &outputs->datasets[dataset];
    rf_staging *staging = rf_outputs_part(outputs, dataset, 0)->staging;
    if (!staging) return RF_OK;
    return rf_staging_reserve(staging, laid->form.name, laid->form.dim[0] * laid->form.row_bytes,
                              laid->offsets, err);
}

static rf_status lay_out_here(rf_outputs *outputs, rf_results *results, const rf_program *program,
                              rf_error *err) {
    for (int i = 0; i < program->sinks.count; i++) {
        if (!leads_dataset(&program->sinks.at[i])) continue;
        RF_TRY(rf_structure_form(outputs, results, program->sinks.at[i].target, err));
        RF_TRY(reserve_staged(outputs, program->sinks.at[i].target, err));
    }
    for (int index = 0; index < outputs->parts.count; index++) {
        const rf_shard *part = &outputs->parts.at[index];
        if (!part->owned) continue;
        for (int i = 0; i < program->sinks.count; i++) {
            const rf_sink *sink = &program->sinks.at[i];
            if (leads_dataset(sink) && !outputs->effects->datasets.at[sink->target].is_staged &&
                outputs->effects->datasets.at[sink->target].file == part->file)
                RF_TRY(rf_structure_add_dataset(outputs, part, sink->target, err));
        }
        RF_TRY(part->format->end_edits(part->owned, err));
    }
done:
    return err->status;
}

/* Collective. A new offset is still 0 on all ranks but its owner. */
static void share_offsets(const rf_outputs *outputs, const rf_program *program) {
    enum { AT_A_TIME = 1024 };
    int64_t words[AT_A_TIME], *places[AT_A_TIME];
    int count = 0;
    for (int i = 0, shard = 0; i < program->sinks.count || count;) {
        if (i == program->sinks.count || count == AT_A_TIME) {
            rf_ranks_reduce(outputs->request->ranks, RF_COMBINE_MAX, (uint64_t *)words,
                            (size_t)count);
            for (; count; count--) *places[count - 1] = words[count - 1];
            continue;
        }
        const rf_sink *sink = &program->sinks.at[i];
        if (leads_dataset(sink) && shard < outputs->datasets[sink->target].form.shards) {
            places[count] = &outputs->datasets[sink->target].offsets[shard++];
            words[count] = *places[count];
            count++;
        } else {
            i++;
            shard = 0;
        }
    }
}

typedef struct {
    rf_arena *arena;
    rf_laid_dataset *laid;
} address_list;

static void make_addresses(void *context) {
    const address_list *list = context;
    list->laid->chunk_addresses =
        RF_NEW(list->arena, int64_t, rf_form_reserved_chunks(&list->laid->form));
}

/* Collective, and agrees. */
static void share_chunk_addresses(const rf_outputs *outputs, int dataset, rf_error *err) {
    const rf_request *request = outputs->request;
    const rf_shard *part = rf_outputs_part(outputs, dataset, 0);
    rf_laid_dataset *laid = &outputs->datasets[dataset];
    int64_t count = rf_form_reserved_chunks(&laid->form);
    if (!count || !part->format->locate_chunks) return;
    rf_arena_guard(request->arena, make_addresses, &(address_list){request->arena, laid}, err);
    if (part->owned && err->status == RF_OK) {
        part->format->locate_chunks(part->owned, &laid->form, laid->chunk_addresses, err);
        part->format->end_edits(part->owned, err);
    }
    if (rf_agree(request->ranks, err) != RF_OK) return;
    rf_ranks_broadcast(request->ranks, part->owner, laid->chunk_addresses,
                       (size_t)count * sizeof(int64_t));
    if (!laid->chunk_addresses[0]) laid->chunk_addresses = NULL;
}

rf_status rf_outputs_lay_out(rf_outputs *outputs, rf_results *results, const rf_program *program,
                             rf_error *err) {
    if (reserve_arrays(outputs, results, program, err) != RF_OK) return err->status;
    bool any = false;
    for (int i = 0; i < program->sinks.count; i++) any |= leads_dataset(&program->sinks.at[i]);
    if (!any) return err->status;
    lay_out_here(outputs, results, program, err);
    if (rf_agree(outputs->request->ranks, err) == RF_OK) share_offsets(outputs, program);
    for (int i = 0; i < program->sinks.count && err->status == RF_OK; i++)
        if (leads_dataset(&program->sinks.at[i]))
            share_chunk_addresses(outputs, program->sinks.at[i].target, err);
    return err->status;
}

rf_status rf_outputs_end_edits(const rf_outputs *outputs, rf_error *err) {
    for (int i = 0; i < outputs->parts.count && err->status == RF_OK; i++)
        if (outputs->parts.at[i].owned)
            outputs->parts.at[i].format->end_edits(outputs->parts.at[i].owned, err);
    return err->status;
}

const rf_shard *rf_outputs_part(const rf_outputs *outputs, int dataset, int shard) {
    int file = outputs->effects->datasets.at[dataset].file;
    if (outputs->effects->datasets.at[dataset].is_staged) return &outputs->stagings[file];
    return &outputs->parts.at[outputs->first_parts[file] + shard];
}

/* So that no view ever shows a mixture of old and new shards, an old view goes before they come,
 * and the new one after them. A view that is added to keeps its shards, and so stays until then. */
typedef enum { CLEAR_VIEWS, NAME_FILES, NAME_VIEWS, STEP_COUNT } commit_step;

static void take_step(const rf_outputs *outputs, const rf_shard *part, commit_step step, bool sync,
                      rf_error *err) {
    if (step == CLEAR_VIEWS && part->is_view && !outputs->effects->files.at[part->file].addition)
        part->format->clear_path(part->owned, err);
    if (step == (part->is_view ? NAME_VIEWS : NAME_FILES))
        part->format->commit(part->owned, sync, err);
}

typedef struct {
    rf_outputs *outputs;
    const rf_catalog *catalog;
    const rf_shard *part;
} shard_search;

/* One stays if it is protected, or if this job has read or written it. */
static void list_old_shards(void *context) {
    const shard_search *s = context;
    const rf_effects *effects = s->outputs->effects;
    const rf_output_file *file = &effects->files.at[s->part->file];
    const rf_file_format *format = s->part->format;
    rf_arena *arena = s->outputs->request->arena;
    rf_old_view view = format->old_view_at(file->path);
    for (int addition = view.shards == file->shards; addition <= view.additions; addition++)
        for (int i = 0; i < view.shards; i++) {
            char path[PATH_MAX];
            rf_error reason = {0};
            if (rf_output_shard_path(file->path, addition, i, view.shards, path, &reason) ==
                    RF_OK &&
                format->check_path(path, true, &reason) == RF_OK &&
                !rf_catalog_uses(s->catalog, path) &&
                !output_at(effects, effects->files.count, path) &&
                format->is_old_shard(file->path, addition, path))
                RF_PUSH(arena, s->outputs->old_shards, rf_arena_printf(arena, "%s", path));
        }
}

static void note_old_shards(rf_outputs *outputs, const rf_catalog *catalog, const rf_shard *part,
                            rf_error *err) {
    const rf_output_file *file = &outputs->effects->files.at[part->file];
    bool takes_own_path = part->is_view || file->shards <= 1;
    if (takes_own_path && part->format->old_view_at && !file->adds &&
        may_replace(outputs->request, NULL, file, file->path))
        rf_arena_guard(outputs->request->arena, list_old_shards,
                       &(shard_search){outputs, catalog, part}, err);
}

/* Collective. Afterwards any rank can read what all have written there. */
static void close_staging_writers(rf_outputs *outputs, rf_error *err) {
    for (rf_shard *part = outputs->stagings;
         part < outputs->stagings + outputs->effects->files.count; part++) {
        if (!part->staged_path) continue;
        rf_parallel_writer_close(part->rows, false, err);
        part->rows = NULL;
        rf_agree(outputs->request->ranks, err);
    }
}

rf_status rf_outputs_finish(rf_outputs *outputs, rf_results *results, const rf_catalog *catalog,
                            rf_error *err) {
    const rf_ranks *ranks = outputs->request->ranks;
    bool sync = !outputs->request->options.no_sync;
    rf_shard *parts = outputs->parts.at;
    int count = outputs->parts.count;
    rf_shared_writes_flush(ranks, outputs->pages, err);
    close_staging_writers(outputs, err);
    for (int i = 0; i < count; i++) {
        if (parts[i].owned && err->status == RF_OK)
            note_old_shards(outputs, catalog, &parts[i], err);
        bool is_folder = parts[i].format->chunk_files;
        if ((parts[i].owned || is_folder) && err->status == RF_OK)
            rf_sequences_write(outputs, &parts[i], err);
        if (parts[i].owned && err->status == RF_OK)
            rf_structure_complete(outputs, results, &parts[i], err);
        if (is_folder) rf_chunk_files_finish(outputs, &parts[i], sync, err);
        rf_parallel_writer_close(parts[i].rows, sync && err->status == RF_OK, err);
        parts[i].rows = NULL;
    }
    RF_TRY(rf_agree(ranks, err));
    for (int i = 0; i < count && err->status == RF_OK; i++)
        if (parts[i].owned) parts[i].format->finish(parts[i].owned, sync, err);
    RF_TRY(rf_agree(ranks, err));
    RF_TRY(rf_catalog_verify(catalog, err));
    rf_stop_choose(RF_STOP_PATIENTLY);
    rf_stop_agree(ranks, err);
done:
    return err->status;
}

rf_status rf_outputs_commit(rf_outputs *outputs, rf_error *err) {
    bool sync = !outputs->request->options.no_sync;
    rf_shard *parts = outputs->parts.at;
    int count = outputs->parts.count;
    for (int step = 0; step < STEP_COUNT && err->status == RF_OK; step++) {
        for (int i = 0; i < count && err->status == RF_OK; i++)
            if (parts[i].owned) take_step(outputs, &parts[i], step, sync, err);
        rf_agree(outputs->request->ranks, err);
    }
    for (int i = 0; i < count && err->status != RF_OK; i++)
        if (parts[i].owned) parts[i].format->revert(parts[i].owned);
    for (int i = 0; i < outputs->old_shards.count && err->status == RF_OK; i++)
        unlink(outputs->old_shards.at[i]);
    return err->status;
}

void rf_outputs_close(rf_outputs *outputs) {
    rf_chunk_files_close(outputs);
    for (int i = 0; i < outputs->parts.count; i++) {
        rf_error of_no_consequence = {0};
        rf_parallel_writer_close(outputs->parts.at[i].rows, false, &of_no_consequence);
        outputs->parts.at[i].format->close(outputs->parts.at[i].owned);
    }
    for (int i = 0; outputs->stagings && i < outputs->effects->files.count; i++) {
        rf_parallel_writer_close(outputs->stagings[i].rows, false, &(rf_error){0});
        rf_staging_close(outputs->stagings[i].staging);
    }
    rf_partial_pages_close(outputs->pages);
    *outputs = (rf_outputs){0};
}
