/* The source of a fused kernel: the struct that device/fused.cuh describes. */
#include "kernels/cuda/operations.h"
#include "kernels/cuda/source_writer.h"
#include "kernels/math/fault.h"

#include <inttypes.h>

typedef rf_source_writer writer;

static const char *type_of(const writer *w, int value) {
    return rf_dtype_suffix(w->kernel->instructions.at[value].dtype);
}

static int slot_of_instruction(const writer *w, int index) {
    int slot = 0;
    for (int i = 0; i < index; i++) slot += rf_instruction_slots(&w->kernel->instructions.at[i]);
    return slot;
}

static int slot_of_emit(const writer *w, int index) {
    int slot = slot_of_instruction(w, w->kernel->instructions.count);
    for (int i = 0; i < index; i++) slot += rf_emit_slots(&w->kernel->emits.at[i]);
    return slot;
}

/* In 32-bit arithmetic, where a negative stride wraps to the right place. */
static void write_access(const writer *w, const rf_access *access) {
    if (rf_access_is_dense(w->kernel, access)) {
        fputs("e", w->out);
        return;
    }
    fprintf(w->out, "%" PRIu32 "u", (uint32_t)access->base);
    for (int axis = 0; axis < w->kernel->ndim; axis++)
        if (access->stride[axis])
            fprintf(w->out, " + i%d * %" PRIu32 "u", axis, (uint32_t)access->stride[axis]);
}

/* The first load that takes the same pack. */
static int pack_of(const writer *w, int index) {
    const rf_instruction *all = w->kernel->instructions.at;
    int first = 0;
    while (rf_pack_width(w->step, &all[first]) != rf_pack_width(w->step, &all[index]) ||
           all[first].slot != all[index].slot)
        first++;
    return first;
}

static bool loads_pack(const writer *w, int index) {
    return rf_pack_width(w->step, &w->kernel->instructions.at[index]) && pack_of(w, index) == index;
}

static bool draws_pack(const writer *w, int index) {
    return w->geometry.items > 1 && rf_draws_in_order(w->program, w->kernel, index);
}

static bool stores_pack(const writer *w, const rf_emit *emit) {
    return emit->kind == RF_EMIT_STORE && rf_access_is_dense(w->kernel, &emit->access);
}

static void write_outputs(const writer *w) {
    fputs("    struct outputs {\n        uint32_t keep;\n", w->out);
    for (int i = 0; i < w->kernel->emits.count; i++) {
        const rf_emit *emit = &w->kernel->emits.at[i];
        if (stores_pack(w, emit) || emit->kind == RF_EMIT_COMPACT)
            fprintf(w->out, "        rf_pack<rf_%s, ITEMS> p%d;\n", type_of(w, emit->value), i);
    }
    fputs("        RF_METHOD void store(const arguments &a, uint32_t e) const {\n", w->out);
    for (int i = 0; i < w->kernel->emits.count; i++)
        if (stores_pack(w, &w->kernel->emits.at[i]))
            fprintf(w->out, "            p%d.store((void *)a.slot[%d], e);\n", i,
                    slot_of_emit(w, i));
    fputs("        }\n    };\n", w->out);
}

static void write_reducers(const writer *w) {
    static const char *const reducers[] = {[RF_CELL_SINGLE] = "one_cell",
                                           [RF_CELL_COLUMN] = "column",
                                           [RF_CELL_KEYED] = "keyed_cells"};
    for (int i = 0; i < w->kernel->emits.count; i++) {
        const rf_emit *emit = &w->kernel->emits.at[i];
        if (emit->kind == RF_EMIT_ROW_REDUCE)
            fprintf(w->out, "    rf_row_lane<rf_combine(%d), rf_dtype(%d), %s> r%d;\n",
                    emit->combine, w->kernel->instructions.at[emit->value].dtype,
                    w->kernel->fold.beside > 1 ? "false" : "true", i);
        if (emit->kind != RF_EMIT_ACCUMULATE) continue;
        const rf_node *node = w->program->accumulators.at[emit->slot].node;
        if (rf_counts_into_bins(node))
            fprintf(w->out, "    rf_into_bins<%s> r%d;\n",
                    rf_bins_surely_fit(w->program, w->kernel, i, w->geometry.shared_bins) ? "true"
                                                                                          : "false",
                    i);
        else
            fprintf(w->out, "    rf_into_%s<rf_accumulator(%d)> r%d;\n", reducers[node->cell_rule],
                    node->kind_of, i);
    }
}

static void write_load(const writer *w, int index, int slot) {
    const rf_instruction *load = &w->kernel->instructions.at[index];
    int width = rf_pack_width(w->step, load);
    if (width) {
        fprintf(w->out, "in.p%d.at[i * %d + %" PRId64 "]", pack_of(w, index), width,
                load->access.base);
        return;
    }
    fprintf(w->out, "__ldg((const rf_%s *)a.slot[%d] + (", type_of(w, index), slot);
    write_access(w, &load->access);
    fputs("))", w->out);
}

static void write_operation(const writer *w, const rf_instruction *instruction) {
    const char *type = rf_dtype_suffix(instruction->op_type);
    if (instruction->op == RF_OP_CAST)
        fprintf(w->out, "rf_cast_%s_%s(", type, rf_dtype_suffix(instruction->dtype));
    else
        fprintf(w->out, "rf_%s_%s(", rf_op_describe(instruction->op)->name, type);
    for (int i = 0; i < instruction->arg_count; i++)
        fprintf(w->out, "%sv%d", i ? ", " : "", instruction->args[i]);
    fputs(")", w->out);
}

static void write_table(const writer *w, int index) {
    int slot = slot_of_instruction(w, index);
    fprintf(w->out, "(const rf_%s *)a.slot[%d], (int64_t)a.slot[%d]",
            rf_dtype_suffix(w->kernel->instructions.at[index].op_type), slot, slot + 1);
}

static void write_instruction(const writer *w, int index) {
    const rf_instruction *instruction = &w->kernel->instructions.at[index];
    const int *args = instruction->args, slot = slot_of_instruction(w, index);
    const char *type = type_of(w, index), *table_type = rf_dtype_suffix(instruction->op_type);
    fprintf(w->out, "        const rf_%s v%d = ", type, index);
    switch (instruction->code) {
    case RF_DO_LOAD:
    case RF_DO_ENTRY: write_load(w, index, slot); break;
    case RF_DO_OP:
        if (draws_pack(w, index))
            fprintf(w->out, "in.p%d.at[i]", index);
        else
            write_operation(w, instruction);
        break;
    case RF_DO_SCALAR: fprintf(w->out, "rf_from_word<rf_%s>(a.slot[%d])", type, slot); break;
    case RF_DO_INDEX:
        fputs(instruction->slot ? "a.head.first_row + (" : "(", w->out);
        write_access(w, &instruction->access);
        fputs(")", w->out);
        break;
    case RF_DO_LOOKUP:
        fprintf(w->out, "rf_look_up<rf_%s>(a.slot[%d], a.slot[%d], v%d)", type, slot, slot + 1,
                args[0]);
        break;
    case RF_DO_SEARCH:
        if (rf_searches_evenly(w->kernel, index))
            fprintf(w->out, "t%d.find(", index);
        else
            fprintf(w->out, "rf_search_%s(", table_type);
        write_table(w, index);
        fprintf(w->out, ", v%d", args[0]);
        if (!rf_searches_evenly(w->kernel, index)) fprintf(w->out, ", v%d", args[1]);
        fputs(")", w->out);
        break;
    case RF_DO_CHECK:
        fprintf(w->out,
                "v%d;\n        if (!v%d) rf_fault_note(a.head.faults + %d, e, rf_to_word(v%d))",
                args[0], args[1], instruction->slot * RF_FAULT_WORDS, args[2]);
        break;
    }
    fputs(";\n", w->out);
}

/* Draws in order are made like loads, a pack at a time, from the index of element 0. */
static void write_draws(const writer *w) {
    fputs("        RF_METHOD void draw(const arguments &a, uint32_t first) {\n"
          "        const uint32_t e = 0",
          w->out);
    for (int axis = 0; axis < w->kernel->ndim; axis++) fprintf(w->out, ", i%d = 0", axis);
    fputs(";\n", w->out);
    for (int i = 0; i < w->kernel->instructions.count; i++) {
        const rf_instruction *draw = &w->kernel->instructions.at[i];
        if (rf_locates_draw(w->program, w->kernel, i)) write_instruction(w, i);
        if (draws_pack(w, i))
            fprintf(w->out,
                    "        rf_draw_pack(p%d, v%d, v%d, first, [](rf_philox_block block, int i) { "
                    "return rf_%s_part_%s(block, i); });\n",
                    i, draw->args[0], draw->args[1], rf_op_describe(draw->op)->name, type_of(w, i));
    }
    fputs("        }\n", w->out);
}

static void write_inputs(const writer *w) {
    bool draws = false;
    fputs("    struct inputs {\n", w->out);
    for (int i = 0; i < w->kernel->instructions.count; i++) {
        if (!draws_pack(w, i)) continue;
        fprintf(w->out, "        rf_pack<rf_%s, ITEMS> p%d;\n", type_of(w, i), i);
        draws = true;
    }
    for (int i = 0; i < w->kernel->instructions.count; i++)
        if (loads_pack(w, i))
            fprintf(w->out, "        rf_pack<rf_%s, ITEMS, %d> p%d;\n", type_of(w, i),
                    rf_pack_width(w->step, &w->kernel->instructions.at[i]), i);
    if (draws) write_draws(w);
    fputs("        RF_METHOD void load(const arguments &a, uint32_t e) {\n", w->out);
    for (int i = 0; i < w->kernel->instructions.count; i++)
        if (loads_pack(w, i))
            fprintf(w->out, "            p%d.load((void *)a.slot[%d], e);\n", i,
                    slot_of_instruction(w, i));
    if (draws) fputs("            draw(a, e);\n", w->out);
    fputs("        }\n        static RF_METHOD void prefetch(const arguments &a, uint32_t e, "
          "uint32_t n) {\n",
          w->out);
    for (int i = 0; i < w->kernel->instructions.count; i++)
        if (loads_pack(w, i))
            fprintf(w->out, "            decltype(p%d)::prefetch((void *)a.slot[%d], e, n);\n", i,
                    slot_of_instruction(w, i));
    fputs("        }\n    };\n", w->out);
}

static void write_emit(const writer *w, int index) {
    const rf_emit *emit = &w->kernel->emits.at[index];
    int slot = slot_of_emit(w, index);
    if (stores_pack(w, emit) || emit->kind == RF_EMIT_COMPACT) {
        fprintf(w->out, "        out.p%d.at[i] = v%d;\n", index, emit->value);
    } else if (emit->kind == RF_EMIT_STORE) {
        fprintf(w->out, "        ((rf_%s *)a.slot[%d])[", type_of(w, emit->value), slot);
        write_access(w, &emit->access);
        fprintf(w->out, "] = v%d;\n", emit->value);
    } else if (emit->kind == RF_EMIT_ROW_REDUCE) {
        fprintf(w->out, "        r%d.add(rf_to_word(v%d));\n", index, emit->value);
    } else {
        fprintf(w->out, "        r%d.add(rf_cells_in(a.slot + %d), rf_to_word(v%d)", index, slot,
                emit->value);
        if (emit->key >= 0) fprintf(w->out, ", v%d", emit->key);
        fputs(");\n", w->out);
    }
}

static void write_indices(const writer *w) {
    int64_t below = w->step->width;
    fprintf(w->out, "        const uint32_t i0 = e / %" PRId64 "u;\n", below);
    for (int axis = 1; axis < w->kernel->ndim; axis++) {
        below /= w->kernel->dim[axis];
        fprintf(w->out, "        const uint32_t i%d = e / %" PRId64 "u %% %" PRId64 "u;\n", axis,
                below, w->kernel->dim[axis]);
    }
}

static void write_element(const writer *w) {
    fputs("    RF_METHOD void element(const arguments &a, const inputs &in, uint32_t e, int i, "
          "outputs &out) {\n",
          w->out);
    write_indices(w);
    for (int i = 0; i < w->kernel->instructions.count; i++) write_instruction(w, i);
    for (int i = 0; i < w->kernel->emits.count; i++) write_emit(w, i);
    if (w->kernel->mask >= 0)
        fprintf(w->out, "        out.keep |= (uint32_t)v%d << i;\n", w->kernel->mask);
    fputs("    }\n", w->out);
}

static void write_accumulator_calls(const writer *w, bool begins) {
    fputs(begins ? "    RF_METHOD void begin(const arguments &a, uint32_t e) {\n"
                 : "    RF_METHOD void end(const arguments &a) {\n",
          w->out);
    if (begins) write_indices(w);
    for (int i = 0; begins && i < w->kernel->instructions.count; i++) {
        if (!rf_searches_evenly(w->kernel, i)) continue;
        fprintf(w->out, "        t%d.begin(", i);
        write_table(w, i);
        fputs(");\n", w->out);
    }
    for (int i = 0; i < w->kernel->emits.count; i++) {
        if (w->kernel->emits.at[i].kind != RF_EMIT_ACCUMULATE) continue;
        fprintf(w->out, "        r%d.%s(rf_cells_in(a.slot + %d)%s", i, begins ? "begin" : "end",
                slot_of_emit(w, i), begins ? ", " : "");
        if (begins) write_access(w, &w->kernel->emits.at[i].access);
        fputs(");\n", w->out);
    }
    fputs("    }\n", w->out);
}

static void write_ending(const writer *w) {
    bool compacts = w->geometry.form == RF_FORM_COMPACT;
    if (w->geometry.form == RF_FORM_MAP) {
        write_accumulator_calls(w, true);
        write_accumulator_calls(w, false);
        return;
    }
    fputs(compacts ? "    template <class W> RF_METHOD void scatter(const arguments &a, const "
                     "outputs *out, W &w) {\n"
                   : "    RF_METHOD void end_part(const arguments &a, uint32_t result) {\n",
          w->out);
    for (int i = 0; i < w->kernel->emits.count; i++) {
        if (compacts)
            fprintf(w->out,
                    "        w.template write<rf_%s>(a.slot[%d], [&](int p, int i) { return "
                    "out[p].p%d.at[i]; });\n",
                    type_of(w, w->kernel->emits.at[i].value), slot_of_emit(w, i), i);
        else
            fprintf(w->out, "        r%d.finish(a.slot[%d], result);\n", i, slot_of_emit(w, i));
    }
    fputs("    }\n", w->out);
}

void rf_source_write_fused(const rf_source_writer *w) {
    rf_source_open_struct(w);
    fprintf(
        w->out,
        "    static constexpr int WIDEST_OUTPUT = %d;\n    using arguments = rf_arguments<%d>;\n",
        w->geometry.widest_output, slot_of_emit(w, w->kernel->emits.count));
    write_inputs(w);
    write_outputs(w);
    for (int i = 0; i < w->kernel->instructions.count; i++)
        if (rf_searches_evenly(w->kernel, i))
            fprintf(w->out, "    rf_even_search<rf_%s> t%d;\n",
                    rf_dtype_suffix(w->kernel->instructions.at[i].op_type), i);
    write_reducers(w);
    write_element(w);
    write_ending(w);
    fputs("};\n", w->out);
    rf_source_open_kernel(w, "", w->geometry.threads);
    if (w->geometry.form == RF_FORM_ROW_REDUCE)
        fprintf(w->out, "rf_row_reduce_kernel<s%d, %" PRId64 ", %" PRId64 ", %" PRId64 ">(a); }\n",
                w->number, w->kernel->fold.extent, w->kernel->fold.beside, w->kernel->fold.part);
    else
        fprintf(w->out, "rf_%s_kernel<s%d>(a); }\n",
                w->geometry.form == RF_FORM_MAP ? "map" : "compact", w->number);
}
