/* Means and variances of more terms than any test could add up. */
#include "check.h"
#include "kernels/math/finish.h"

#include <string.h>

static uint64_t sums[RF_MOST_SCAN_WORDS], squares[RF_FLAG_WORDS + RF_MOST_LIMBS];

static rf_cells one_cell(rf_accumulator kind, uint64_t *words) {
    return (rf_cells){
        .words = words, .count = 1, .flags = RF_FLAG_WORDS, .limbs = rf_acc_limbs(kind)};
}

/* Half of the terms are 3 and half are 7, so the mean is 5 and the variance 4. */
static double statistic_of(rf_statistic what, int64_t half, int64_t ddof) {
    memset(sums, 0, sizeof sums);
    memset(squares, 0, sizeof squares);
    rf_exact_add(RF_ACC_FLOAT64, rf_cell_in(RF_ACC_FLOAT64, sums), 10.0 * (double)half, false,
                 false);
    rf_exact_add(RF_ACC_FLOAT64_SQUARE, rf_cell_in(RF_ACC_FLOAT64_SQUARE, squares),
                 58.0 * (double)half, false, false);
    rf_finishing f = {.statistic = what,
                      .dtype = RF_F64,
                      .sums_kind = RF_ACC_FLOAT64,
                      .squares_kind = RF_ACC_FLOAT64_SQUARE,
                      .sums = one_cell(RF_ACC_FLOAT64, sums),
                      .squares = one_cell(RF_ACC_FLOAT64_SQUARE, squares),
                      .terms = 2 * half,
                      .ddof = ddof};
    return rf_f64_of_bits(what == RF_MEAN ? rf_finish_total(&f, 0) : rf_finish_spread(&f, 0));
}

int main(void) {
    for (int shift = 0; shift <= 50; shift++) {
        int64_t half = (int64_t)1021 << shift;
        CHECK(statistic_of(RF_MEAN, half, 0) == 5);
        CHECK(statistic_of(RF_VAR, half, 0) == 4);
        CHECK(statistic_of(RF_STD, half, 0) == 2);
        CHECK(statistic_of(RF_VAR, half, -half) == 8.0 / 3);
        CHECK(statistic_of(RF_STD, half, half) == __builtin_sqrt(8));
    }
    return verdict();
}
