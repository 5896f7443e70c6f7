#include "kernels/cpu/scan_loops.h"

enum { LANES = 32, BLOCK = 256 };

/* float64 has bits to spare for these, so plain additions that vectorise nearly always do. */
static bool is_float32_line(rf_scan_kind kind, rf_run_extent run) {
    return kind.in == RF_F32 && kind.out == RF_F32 && kind.combine == RF_COMBINE_ADD &&
           !kind.exclusive && !kind.resets && run.stride == 1;
}

/* False, with `state` untouched, if any addition was inexact. */
static bool total_in_float64(const float *x, int n, uint64_t *state) {
    double sums[LANES] = {0};
    uint64_t errors = 0;
    for (int first = 0; first < n; first += LANES)
        for (int i = 0; i < RF_MIN(n - first, LANES); i++) {
            double error;
            sums[i] = rf_two_sum(sums[i], x[first + i], &error);
            errors |= rf_bits_of_f64(error);
        }
    if (errors << 1) return false;
    for (int w = 0; w < rf_acc_words(RF_ACC_FLOAT32); w++) state[w] = 0;
    rf_cell cell = rf_cell_in(RF_ACC_FLOAT32, state);
    rf_register_sum partial = {{0}};
    for (int i = 0; i < LANES; i++)
        rf_register_sum_pair_add(RF_ACC_FLOAT32, partial.word, sums[i], cell, false);
    rf_register_sum_empty(RF_ACC_FLOAT32, &partial, cell, false);
    return true;
}

/* False if the errors of its additions leave some rounding in doubt. Each is at most 2^-53 of its
 * result, and summing a block from zero keeps most of those results small. */
static bool scan_in_float64(const float *x, float *out, int n, const uint64_t *before) {
    if (rf_exact_special(before, RF_F32)) return false;
    rf_estimate start = rf_estimate_of(RF_ACC_FLOAT32, before);
    double base = start.high, error = rf_fabs(start.low) + start.error;
    for (int first = 0; first < n; first += BLOCK) {
        int count = RF_MIN(n - first, BLOCK);
        double sums[BLOCK], sum = 0, sizes = 0;
        for (int i = 0; i < count; i++) {
            sums[i] = sum += x[first + i];
            sizes += rf_fabs(sum);
        }
        error += 0x1p-53 * (rf_fabs(base) + 2 * sizes);
        double margin = 4 * error; /* which covers its own roundings, and those below */
        uint32_t doubt = !(margin < 0x1p1022);
        for (int i = 0; i < count; i++) {
            out[first + i] = (float)(base + sums[i] + margin);
            doubt |=
                rf_bits_of_f32(out[first + i]) ^ rf_bits_of_f32((float)(base + sums[i] - margin));
        }
        if (doubt) return false;
        base += sum;
    }
    return true;
}

/* The commonest scans get loops of their own, with the kind known to the compiler. */
#define WITH_KNOWN_KIND(call, ...)                                                                 \
    do {                                                                                           \
        bool plain = kind.combine == RF_COMBINE_ADD && !kind.exclusive && !kind.resets;            \
        if (plain && kind.in == RF_F32 && kind.out == RF_F32)                                      \
            call((rf_scan_kind){.in = RF_F32, .out = RF_F32}, __VA_ARGS__);                        \
        else if (plain && kind.in == RF_F64 && kind.out == RF_F64)                                 \
            call((rf_scan_kind){.in = RF_F64, .out = RF_F64}, __VA_ARGS__);                        \
        else if (plain && kind.in == RF_I32 && kind.out == RF_I64)                                 \
            call((rf_scan_kind){.in = RF_I32, .out = RF_I64}, __VA_ARGS__);                        \
        else if (plain && kind.in == RF_I64 && kind.out == RF_I64)                                 \
            call((rf_scan_kind){.in = RF_I64, .out = RF_I64}, __VA_ARGS__);                        \
        else if (plain && kind.in == RF_BOOL && kind.out == RF_I64)                                \
            call((rf_scan_kind){.in = RF_BOOL, .out = RF_I64}, __VA_ARGS__);                       \
        else if (kind.combine == RF_COMBINE_MAX && kind.resets)                                    \
            call((rf_scan_kind){RF_U64, RF_U64, RF_COMBINE_MAX, .resets = true}, __VA_ARGS__);     \
        else if (!kind.resets)                                                                     \
            call((rf_scan_kind){kind.in, kind.out, kind.combine, .exclusive = kind.exclusive},     \
                 __VA_ARGS__);                                                                     \
        else                                                                                       \
            call((rf_scan_kind){kind.in, kind.out, kind.combine, kind.exclusive, .resets = true},  \
                 __VA_ARGS__);                                                                     \
    } while (0)

static void scan_total(rf_scan_kind kind, const void *in, rf_run_extent run, uint64_t *state) {
    if (is_float32_line(kind, run) &&
        total_in_float64((const float *)in + run.first, (int)run.count, state))
        return;
    WITH_KNOWN_KIND(rf_scan_run_total, in, run, state);
}

static void scan_run(rf_scan_kind kind, const void *in, void *out, rf_run_extent run,
                     const uint64_t *start, uint64_t *state, uint64_t *fault) {
    if (is_float32_line(kind, run)) {
        uint64_t before[RF_MOST_SCAN_WORDS];
        for (int w = 0; w < rf_acc_words(RF_ACC_FLOAT32); w++) before[w] = start[w] + state[w];
        if (scan_in_float64((const float *)in + run.first, (float *)out + run.first, (int)run.count,
                            before))
            return;
    }
    WITH_KNOWN_KIND(rf_scan_run, in, out, run, start, state, fault);
}

const rf_scan_loops RF_PER_ISA(rf_scan_loops_for) = {scan_total, scan_run};
