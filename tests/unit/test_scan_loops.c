/* The CPU's float32 scan, which adds in float64 where it can, against the same sums in limbs. */
#include "check.h"
#include "kernels/cpu/scan_loops.h"

#include <math.h>
#include <string.h>

enum { LONGEST = 700, TRIALS = 6000 };

static const rf_scan_kind kind = {.in = RF_F32, .out = RF_F32};

static int below(int limit) { return (int)(seeded_bits() % (uint64_t)limit); }

static float signed_power(int exponent) { return ldexpf(below(2) ? 1 : -1, exponent); }

/* Sums start beside a tie of float32, and then drift by amounts that float64 loses. */
static void fill_beside_tie(float *x, int n) {
    int hair = -below(40) - 45;
    for (int i = 0; i < n; i++) x[i] = (float)seeded_between(-1, 1.2) * ldexpf(1, hair);
    x[below(RF_MIN(n, 3))] = 1 + ldexpf((float)below(8), -23);
    x[below(RF_MIN(n, 6))] = signed_power(-24);
    x[below(n)] = signed_power(hair + below(8));
}

static void fill(float *x, int n, int style) {
    for (int i = 0; i < n; i++)
        x[i] = (float)seeded_between(-1, 1) * ldexpf(1, style == 1 ? below(80) - 40 : 0);
    if (style == 2) fill_beside_tie(x, n);
    if (style == 3) x[below(n)] = below(2) ? NAN : signed_power(128);
    for (int i = 0; style == 4 && i < n; i++) x[i] = signed_power(127);
    for (int i = 0; style == 5 && i < n; i++) x[i] = signed_power(below(2) ? -149 : -200);
}

static void check_split(const rf_scan_loops *loops, const float *x, uint32_t n, uint32_t split) {
    uint64_t start[RF_MOST_SCAN_WORDS] = {0}, state[RF_MOST_SCAN_WORDS] = {0};
    uint32_t expected[LONGEST];
    float got[LONGEST];
    rf_scan_floats_in_limbs(kind, x, expected, (rf_run_extent){0, 1, n, NULL}, 0, state);
    rf_run_extent head = {0, 1, split, NULL}, tail = {split, 1, n - split, NULL};
    memset(state, 0, sizeof state);
    loops->run(kind, x, got, head, start, state, NULL);
    loops->total(kind, x, head, state);
    loops->run(kind, x, got, tail, start, state, NULL);
    for (uint32_t i = 0; i < n; i++)
        CHECK_THAT(rf_bits_of_f32(got[i]) == expected[i], "element %u of %u is %a, not %a", i, n,
                   got[i], rf_f32_of_bits(expected[i]));
}

int main(void) {
    for (int trial = 0; trial < TRIALS; trial++) {
        float x[LONGEST];
        int n = 2 + below(below(2) ? LONGEST - 2 : 12);
        fill(x, n, trial % 2 ? 2 : trial / 2 % 6);
        check_split(trial % 5 ? RF_ISA_PICK(rf_scan_loops_for) : &rf_scan_loops_for_portable, x,
                    (uint32_t)n, 1 + (uint32_t)below(n - 1));
    }
    return verdict();
}
