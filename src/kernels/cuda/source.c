#include "kernels/cuda/source.h"

#include "graph/text.h"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/products.h"
#include "kernels/cuda/source_writer.h"
#include "kernels/scan_layout.h"

#include <inttypes.h>
#include <stdlib.h>

extern const unsigned char rf_device_code[];

void rf_source_open_struct(const rf_source_writer *w) {
    const rf_geometry *g = &w->geometry;
    fprintf(w->out,
            "\nstruct s%d {\n    static constexpr int THREADS = %d, ITEMS = %d, PACKS = %d, "
            "PAUSE_NS = %d, AHEAD = %d;\n",
            w->number, g->threads, g->items, g->packs, g->pause_ns, g->ahead);
}

void rf_source_open_kernel(const rf_source_writer *w, const char *suffix, int threads) {
    fprintf(w->out,
            "extern \"C\" __global__ void __launch_bounds__(%d) step%d%s(const __grid_constant__ "
            "s%d::arguments a) { ",
            threads, w->number, suffix, w->number);
}

static void write_scan(const rf_source_writer *w) {
    const rf_node *scan = w->step->scan;
    rf_scan_kind kind = rf_scan_kind_of(w->step);
    const char *runs = kind.rolls ? "rolling" : "scan";
    int n = w->number;
    rf_source_open_struct(w);
    fprintf(w->out,
            "    static constexpr uint32_t WIDTH = %" PRId64 ", RUN_ROWS = %d;\n"
            "    static constexpr rf_combine COMBINE = rf_combine(%d);\n"
            "    using In = rf_%s;\n    using Out = rf_%s;\n    using Word = uint%d_t;\n"
            "    using arguments = rf_scan_arguments;\n"
            "    static RF_METHOD rf_scan_kind kind() { return {rf_dtype(%d), rf_dtype(%d), "
            "COMBINE, %s, %s, %s, rf_statistic(%d)}; }\n};\n",
            w->step->width, w->geometry.run_rows, kind.combine, rf_dtype_suffix(kind.in),
            rf_dtype_suffix(kind.out), rf_dtype_size(kind.out) > 4 ? 64 : 32, kind.in, kind.out,
            kind.exclusive ? "true" : "false", kind.resets ? "true" : "false",
            kind.rolls ? "true" : "false", kind.statistic);
    rf_source_open_kernel(w, "", w->geometry.threads);
    if (w->geometry.form == RF_FORM_ROW_SCAN) {
        fprintf(w->out,
                "rf_row_scan_kernel<s%d::COMBINE, rf_dtype(%d), %" PRId64 ", %" PRId64 ">(a); }\n",
                n, scan->dtype, scan->shape.dim[scan->axis], rf_row_scan_stride(scan));
        return;
    }
    if (w->geometry.form == RF_FORM_CHAINED_SCAN)
        fprintf(w->out, "rf_chained_scan_kernel<s%d>(a); }\n", n);
    else if (w->geometry.form == RF_FORM_FLOAT_SCAN)
        fprintf(w->out, "rf_float_scan_kernel<s%d>(a); }\n", n);
    else
        fprintf(w->out, "rf_%s_runs_kernel<s%d, true>(a); }\n", runs, n);
    rf_source_open_kernel(w, "_totals", w->geometry.threads);
    if (w->geometry.run_lanes > 1)
        fprintf(w->out, "rf_warp_totals_kernel<s%d>(a); }\n", n);
    else
        fprintf(w->out, "rf_%s_runs_kernel<s%d, false>(a); }\n", runs, n);
    rf_source_open_kernel(w, "_states", w->geometry.states_threads);
    fprintf(w->out, "rf_scan_states_kernel<s%d>(a); }\n", n);
    rf_source_open_kernel(w, "_advance", w->geometry.threads);
    fprintf(w->out, "rf_scan_advance_kernel<s%d>(a); }\n", n);
}

static void write_hash_scan(const rf_source_writer *w) {
    rf_source_open_struct(w);
    fputs("    using arguments = rf_hash_arguments;\n};\n", w->out);
    rf_source_open_kernel(w, "", w->geometry.threads);
    fprintf(w->out, "rf_hash_segments_kernel<%d>(a); }\n", w->geometry.run_rows);
    rf_source_open_kernel(w, "_totals", w->geometry.states_threads);
    fputs("rf_hash_total_kernel(a); }\n", w->out);
}

static void write_row_select(const rf_source_writer *w) {
    static const char *const names[] = {[RF_LINE_SELECT] = "select",
                                        [RF_LINE_ORDER] = "order",
                                        [RF_LINE_TAKE] = "take",
                                        [RF_LINE_HASH] = "hash",
                                        [RF_LINE_HASH_UNPADDED] = "hash_unpadded",
                                        [RF_LINE_CORRELATE] = "correlate"};
    const rf_node *keys = w->step->scan->args[0];
    bool adds_floats = w->step->scan->line_op == RF_LINE_CORRELATE && keys->dtype == RF_F64;
    rf_source_open_struct(w);
    fputs("    using arguments = rf_select_arguments;\n};\n", w->out);
    rf_source_open_kernel(w, "", w->geometry.threads);
    fprintf(w->out, "rf_row_%s_kernel<rf_%c%d, %" PRId64 ", %" PRId64 ", %d>(a); }\n",
            names[w->step->scan->line_op], adds_floats ? 'f' : 'u', 8 * rf_dtype_size(keys->dtype),
            keys->shape.dim[2], w->step->scan->shape.dim[2], w->geometry.selecting_lanes);
}

static bool works_on_text(const rf_step *step) {
    return step->kind == RF_STEP_ROW_SELECT && rf_node_is_text(step->scan);
}

static void write_text(const rf_source_writer *w) {
    const rf_node *node = w->step->scan;
    rf_source_open_struct(w);
    fputs("    using arguments = rf_select_arguments;\n};\n", w->out);
    rf_source_open_kernel(w, "", w->geometry.threads);
    fprintf(w->out, "rf_text_kernel<%d, %" PRId64 ", %" PRId64 ", %" PRId64 ", %s>(a); }\n",
            rf_text_op_of(node), rf_line_bytes(node->args[0]), rf_line_bytes(node->args[1]),
            rf_line_bytes(node), node->dtype == RF_U8 ? "false" : "true");
}

rf_status rf_cuda_source(const rf_program *program, int first, int count,
                         const rf_cuda_tuning *tuning, char **out, rf_error *err) {
    size_t size;
    rf_source_writer w = {.out = open_memstream(out, &size), .program = program};
    if (!w.out) return rf_fail_memory(err);
    int level = 0;
    for (int s = first; s < first + count; s++)
        level = RF_MAX(level, rf_math_level(&program->steps.at[s].kernel));
    for (int s = first; s < first + count; s++)
        if (works_on_text(&program->steps.at[s])) fputs("#define RF_USES_TEXT\n", w.out);
    for (const rf_step *s = program->steps.at + first; s < program->steps.at + first + count; s++)
        if (s->kind == RF_STEP_SCAN && rf_scan_kind_of(s).rolls) fputs("#define RF_ROLLS\n", w.out);
    fprintf(w.out, "#define RF_MATH_LEVEL %d\n%s", level, (const char *)rf_device_code);
    for (; w.number < count; w.number++) {
        w.step = &program->steps.at[first + w.number];
        w.kernel = &w.step->kernel;
        w.geometry = rf_geometry_of(program, w.step, tuning);
        if (w.step->kind == RF_STEP_KERNEL)
            rf_source_write_fused(&w);
        else if (works_on_text(w.step))
            write_text(&w);
        else if (w.step->kind == RF_STEP_ROW_SELECT)
            write_row_select(&w);
        else if (w.step->kind == RF_STEP_PRODUCT)
            rf_source_write_product(&w);
        else if (rf_step_hashes(w.step))
            write_hash_scan(&w);
        else
            write_scan(&w);
    }
    bool failed = ferror(w.out);
    if (fclose(w.out) == 0 && !failed) return RF_OK;
    free(*out);
    *out = NULL;
    return rf_fail_memory(err);
}
