/* Describes a plan: its passes, and the bytes, memory, scratch and collectives that they take. */
#include "base/interrupt.h"
#include "base/source.h"
#include "base/text.h"
#include "graph/move.h"
#include "kernels/cuda/source.h"
#include "runner/engine/engine.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    FILE *out;
    const rf_engine *engine;
    int64_t read, written, kept, most_kept; /* bytes, at most; -1 once the data decide */
    bool may_skip, exchanges; /* an exchange's batches leave the store little memory */
    int64_t *kept_by_node;    /* with any keys that are kept with it */
    rf_error *err;
} explaining;

static int64_t most_bytes(const rf_rows *rows, const rf_node *node) {
    return rf_rows_at_most(rows) == RF_UNKNOWN
               ? RF_UNKNOWN
               : rf_bytes_times(rf_rows_at_most(rows), rf_node_row_bytes(node));
}

static void add(int64_t *total, int64_t bytes) {
    *total = *total == RF_UNKNOWN || bytes == RF_UNKNOWN ? RF_UNKNOWN : *total + bytes;
}

static void print_amount(FILE *out, int64_t bytes, bool exact) {
    if (bytes == RF_UNKNOWN)
        fputs("a size that the data decide", out);
    else
        fprintf(out, "%s%s", exact || !bytes ? "" : "up to ", rf_size_text(bytes).text);
}

/* Ends a line with the array's type and size, and returns that size. */
static int64_t print_array(FILE *out, const rf_rows *rows, const rf_node *node) {
    fprintf(out, ": %s", rf_dtype_name(node->dtype));
    for (int axis = 1; axis < node->shape.ndim; axis++)
        fprintf(out, " x %" PRId64, node->shape.dim[axis]);
    fputs(", ", out);
    print_amount(out, most_bytes(rows, node), rows->length->kind == RF_NODE_CONST);
    fputc('\n', out);
    return most_bytes(rows, node);
}

static void explain_read(const explaining *e, const rf_source *planned) {
    const rf_dataset_info *dataset = planned->origin->dataset;
    rf_source_layout layout =
        dataset->handle->ops->layout(dataset->handle, e->engine->machine.options.threads, 0);
    fprintf(e->out, "  read     %s in %s", dataset->name, dataset->file);
    if (layout.part_count > 1) fprintf(e->out, " (%d parts)", layout.part_count);
    fprintf(e->out, ", %s%s", planned->follows ? "another field of the same chunks" : layout.how,
            planned->predicates ? ", only near rows that a mask keeps" : "");
}

static void explain_sources(explaining *e, const rf_program *program) {
    for (int i = 0; i < program->sources.count; i++) {
        const rf_node *origin = program->sources.at[i].origin;
        const rf_dataset_info *dataset = origin->dataset;
        if (dataset)
            explain_read(e, &program->sources.at[i]);
        else
            fprintf(e->out, "  %s the array from line %d",
                    rf_node_is_runs(origin) ? "merge    the runs of" : "fetch   ",
                    origin->check_message.at.line_no);
        const rf_node *part = program->sources.at[i].part;
        int64_t bytes = print_array(e->out, part->shape.rows, part);
        if (dataset && bytes > most_bytes(origin->shape.rows, origin))
            bytes = most_bytes(origin->shape.rows, origin); /* windows and copies share a read */
        if (dataset) add(&e->read, bytes);
        e->may_skip |= program->sources.at[i].predicates != 0;
    }
}

static void explain_gathers(explaining *e, const rf_program *program) {
    for (int i = 0; i < program->gathers.count; i++) {
        const rf_gather *gather = &program->gathers.at[i];
        if (rf_gather_finds(gather))
            fprintf(e->out, "  find     keys for line %d, in an index on every rank\n",
                    gather->leaves.at->part->check_message.at.line_no);
        for (int leaf = 0; gather->table < 0 && leaf < gather->leaves.count; leaf++) {
            rf_source planned = gather->leaves.at[leaf];
            planned.follows = leaf > 0;
            if (planned.origin->dataset)
                explain_read(e, &planned);
            else
                fprintf(e->out, "  fetch    the array from line %d",
                        planned.origin->check_message.at.line_no);
            fputs(", only near rows that an index lists", e->out);
            int64_t bytes = print_array(e->out, planned.origin->shape.rows, planned.origin);
            if (planned.origin->dataset) add(&e->read, bytes);
            e->may_skip = true;
        }
    }
}

static void explain_write(FILE *out, const rf_effects *effects, const rf_sink *sink) {
    static const char *const codecs[] = {
        [RF_GZIP] = "gzip", [RF_ZSTD] = "zstd", [RF_LZ4] = "lz4", [RF_LZF] = "lzf"};
    const rf_output_dataset *dataset = &effects->datasets.at[sink->target];
    const rf_output_file *file = &effects->files.at[dataset->file];
    const rf_storage *storage = &dataset->storage;
    const char *part = !dataset->is_staged || file->traits->holds == RF_HOLDS_TABLE ? ""
                       : dataset->sequences ? "the offsets of "
                                            : "the values of ";
    fprintf(out, "  write    %s%s in %s", part, dataset->name, file->path);
    if (file->shards > 1) fprintf(out, " (%d shards)", file->shards);
    if (dataset->node->kind == RF_NODE_BUNDLE && dataset->node->arg_count > 1)
        fprintf(out, ", field %d of %d", sink->leaf + 1, dataset->node->arg_count);
    if (storage->is_exact && storage->chunked) {
        fputs(", in the input's chunks, as they are stored", out);
        return;
    }
    if (storage->chunked) fputs(storage->shuffle ? ", in shuffled chunks" : ", in chunks", out);
    if (storage->compression) fprintf(out, " with %s", codecs[storage->compression]);
    if (storage->has_level) fprintf(out, " level %d", storage->level);
    if (storage->chunked && storage->like && storage->like->filters.count &&
        !storage->sets_compression)
        fputs(" with the input's filters", out);
}

static void explain_keep(explaining *e, const rf_sink *sink) {
    int64_t bytes = print_array(e->out, sink->node->shape.rows, sink->node);
    add(&e->kept, bytes);
    e->kept_by_node[(sink->key_holder ? sink->key_holder : sink->node)->id] += bytes;
}

static void explain_sinks(explaining *e, const rf_pass *pass) {
    const rf_effects *effects = &e->engine->plan.graph.effects;
    for (int i = 0; i < pass->program.sinks.count; i++) {
        const rf_sink *sink = &pass->program.sinks.at[i];
        if (sink->kind == RF_TO_FILE) {
            explain_write(e->out, effects, sink);
            add(&e->written, print_array(e->out, sink->node->shape.rows, sink->node));
        } else if (sink->kind == RF_TO_MEMORY || sink->kind == RF_TO_CALLBACK) {
            fputs("  return   a result", e->out);
            print_array(e->out, sink->node->shape.rows, sink->node);
        } else if (sink->role != RF_SINK_PLAIN) {
            fprintf(e->out, "  keep     sorted runs of the %s from line %d",
                    sink->key_holder ? "keys" : "array", sink->node->check_message.at.line_no);
            explain_keep(e, sink);
        } else if (!pass->local) {
            fprintf(e->out, "  keep     the array from line %d%s",
                    sink->node->check_message.at.line_no,
                    sink->replicated ? ", whole on every rank" : "");
            explain_keep(e, sink);
        }
    }
}

static void explain_work(const explaining *e, const rf_program *program) {
    int kernels = 0, filters = 0, scans = 0, reductions = 0;
    for (int i = 0; i < program->steps.count; i++) {
        const rf_step *step = &program->steps.at[i];
        kernels += step->kind != RF_STEP_SCAN;
        filters += step->kind == RF_STEP_KERNEL && step->kernel.defines >= 0;
        scans += step->kind == RF_STEP_SCAN;
    }
    for (int i = 0; i < program->accumulators.count; i++)
        reductions +=
            program->accumulators.at[i].counted_space < 0 && program->accumulators.at[i].owner == i;
    fprintf(e->out, "  compute  fused kernels %d, filters %d, scans %d, reductions %d\n", kernels,
            filters, scans, reductions);
    fprintf(e->out,
            "  combine  collectives: all-gathers in each round %d, all-reduces at the end %d\n",
            filters + scans + 1, reductions);
    int merged = 0;
    for (int i = 0; i < program->sources.count; i++)
        merged += program->sources.at[i].key_holder != NULL;
    if (merged)
        fprintf(e->out, "  exchange arrays that go from all ranks to all in each round: %d\n",
                merged);
}

static int64_t decoding_bytes(const rf_source *planned, int threads) {
    const rf_dataset_info *dataset = planned->origin->dataset;
    return dataset && !planned->follows
               ? dataset->handle->ops->layout(dataset->handle, threads, 0).cache_bytes
               : 0;
}

static void explain_memory(explaining *e, const rf_program *program) {
    const rf_options *options = &e->engine->machine.options;
    if (!program->columns.count) return;
    int64_t rows = rf_rows_at_most(program->spaces.at[0].rows), batch[2];
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        batch[on_gpu] = rf_pass_preferred_rows(program, options, on_gpu, RF_MAX(rows, 0));
        if (rows != RF_UNKNOWN) batch[on_gpu] = RF_MIN(batch[on_gpu], rows);
    }
    fprintf(e->out,
            "  memory   batches of up to %" PRId64 " rows in %s; on a GPU, %" PRId64 " rows in %s",
            batch[0], rf_size_text(rf_pass_column_bytes(program, batch[0], false)).text, batch[1],
            rf_size_text(rf_pass_column_bytes(program, batch[1], true)).text);
    int64_t decoding = 0;
    for (int i = 0; i < program->sources.count; i++)
        decoding += decoding_bytes(&program->sources.at[i], options->threads);
    for (int i = 0; i < program->gathers.count; i++)
        if (program->gathers.at[i].table < 0)
            decoding += decoding_bytes(program->gathers.at[i].leaves.at, options->threads);
    if (decoding) fprintf(e->out, "; %s to decode chunks", rf_size_text(decoding).text);
    fputc('\n', e->out);
}

static void explain_part(explaining *e, const rf_program *program) {
    explain_sources(e, program);
    explain_gathers(e, program);
    explain_sinks(e, &(rf_pass){.program = *program});
}

/* The first few parts stand for the rest, whose bytes are only added up. */
static void explain_shared_pass(explaining *e, const rf_pass *pass, int number) {
    enum { PARTS_SHOWN = 3 };
    int count = pass->draft.parts.count;
    FILE *out = e->out, *nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    fprintf(out, "pass %d: shared by %d small part%s, each on one thread of the host\n", number,
            count, count == 1 ? "" : "s");
    if (!nowhere) rf_fail_memory(e->err);
    for (int i = 0; i < count && rf_interrupt_check(e->err) == RF_OK; i++) {
        rf_arena arena = {0};
        rf_program program;
        e->out = i < PARTS_SHOWN ? out : nowhere;
        if (rf_plan_lower_part(&e->engine->plan, pass, i, &arena, &program, e->err) == RF_OK)
            explain_part(e, &program);
        rf_arena_free(&arena);
    }
    if (count > PARTS_SHOWN) fprintf(out, "  and %d more\n", count - PARTS_SHOWN);
    if (nowhere) fclose(nowhere);
    e->out = out;
}

static void explain_pass(explaining *e, const rf_pass *pass, int number) {
    const rf_rows *root = pass->program.spaces.at[0].rows;
    if (rf_rows_at_most(root) == RF_UNKNOWN)
        fprintf(e->out, "pass %d: as many rows as the data decide\n", number);
    else
        fprintf(e->out, "pass %d: %s%" PRId64 " rows\n", number,
                root->length->kind == RF_NODE_CONST ? "" : "up to ", rf_rows_at_most(root));
    explain_sources(e, &pass->program);
    explain_gathers(e, &pass->program);
    e->exchanges |= rf_program_exchanges(&pass->program);
    explain_work(e, &pass->program);
    explain_sinks(e, pass);
    explain_memory(e, &pass->program);
}

static void forget_expiring(explaining *e, const rf_pass *pass) {
    e->most_kept = e->kept == RF_UNKNOWN ? RF_UNKNOWN : RF_MAX(e->most_kept, e->kept);
    for (int i = 0; i < pass->expiring.count && e->kept != RF_UNKNOWN; i++)
        e->kept -= RF_MIN(e->kept, e->kept_by_node[pass->expiring.at[i]->id]);
}

static void explain_totals(const explaining *e) {
    const rf_options *options = &e->engine->machine.options;
    int ranks = e->engine->request->ranks->count;
    fputs("in all\n  read     ", e->out);
    print_amount(e->out, e->read, !e->may_skip);
    fputs("\n  write    ", e->out);
    print_amount(e->out, e->written, false);
    fprintf(e->out, "\n  memory   a budget of %s on each rank (ranks %d, threads %d); kept: ",
            rf_size_text(options->memory).text, ranks, options->threads);
    print_amount(e->out, e->most_kept, false);
    fputs("\n  scratch  ", e->out);
    int64_t held = rf_bytes_times(options->memory / (e->exchanges ? 16 : 2), ranks);
    int64_t spilled = RF_MAX(e->most_kept - held, 0);
    print_amount(e->out, e->most_kept == RF_UNKNOWN ? RF_UNKNOWN : spilled, false);
    fprintf(e->out, " in %s\n", options->scratch);
}

static void explain_plan(const rf_engine *engine, FILE *out, rf_error *err) {
    explaining e = {.out = out, .engine = engine, .err = err};
    e.kept_by_node = calloc((size_t)engine->plan.graph.nodes.count + 1, sizeof *e.kept_by_node);
    if (!e.kept_by_node) {
        rf_fail_memory(err);
        return;
    }
    if (engine->pass_count)
        fprintf(out, "while planning: %d passes, to learn shapes or names that the data decide\n",
                engine->pass_count);
    for (int i = 0, number = engine->pass_count; i < engine->plan.passes.count; i++) {
        const rf_pass *pass = &engine->plan.passes.at[i];
        if (pass->local) continue;
        (pass->draft.root ? explain_pass : explain_shared_pass)(&e, pass, ++number);
        forget_expiring(&e, pass);
    }
    bool titled = false;
    for (int i = 0; i < engine->plan.passes.count; i++) {
        const rf_pass *pass = &engine->plan.passes.at[i];
        for (int s = 0; pass->local && !titled && s < pass->program.sinks.count; s++)
            if (pass->program.sinks.at[s].kind == RF_TO_FILE)
                titled = fputs("from small results\n", out) >= 0;
        if (pass->local) explain_sinks(&e, pass);
    }
    explain_totals(&e);
    free(e.kept_by_node);
}

static rf_status emit_kernels(const rf_engine *engine, FILE *out, rf_error *err) {
    rf_cuda_tuning tuning = rf_cuda_default_tuning;
    rf_tuning_turn_all(&tuning, &engine->options.knobs);
    for (int i = 0, number = engine->pass_count; i < engine->plan.passes.count; i++) {
        const rf_pass *pass = &engine->plan.passes.at[i];
        if (pass->local) continue;
        if (!pass->draft.root) {
            fprintf(out, "// ==== pass %d runs on the host\n", ++number);
            continue;
        }
        char *source = NULL;
        RF_TRY(rf_cuda_source(&pass->program, 0, pass->program.steps.count, &tuning, &source, err));
        fprintf(out, "// ==== pass %d\n%s", ++number, source);
        free(source);
    }
done:
    return err->status;
}

rf_status rf_explain(const rf_request *request, bool emit_cuda, FILE *out, rf_error *err) {
    /* A plan is the same for any device, and explaining should work where there is none. */
    rf_request on_cpu = *request;
    on_cpu.options.device = RF_DEVICE_CPU;
    on_cpu.options.collectives = RF_COLLECTIVES_MPI;
    rf_engine engine = {.request = &on_cpu};
    RF_TRY(rf_engine_plan(&engine, err));
    RF_TRY(
        rf_outputs_check(request, &engine.plan.graph.effects, &engine.catalog, NULL, false, err));
    RF_TRY(rf_engine_start(&engine, &engine.plan, err));
    if (request->ranks->rank == 0 && emit_cuda) emit_kernels(&engine, out, err);
    if (request->ranks->rank == 0 && !emit_cuda) explain_plan(&engine, out, err);
    rf_agree(request->ranks, err);
done:
    rf_engine_close(&engine);
    return err->status;
}
