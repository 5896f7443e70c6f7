/* The back end's loops over masks, for the runner. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/tile_loops.h"

int rf_cpu_count_true(const char *mask, int n) {
    return RF_ISA_PICK(rf_tile_loops_for)->count_true((const uint8_t *)mask, n);
}

void rf_cpu_list_true(int32_t *places, const char *mask, int n) {
    RF_ISA_PICK(rf_tile_loops_for)->true_places(places, (const uint8_t *)mask, n);
}

void rf_cpu_or_masks(char *any, const char *other, int n) {
    RF_ISA_PICK(rf_tile_loops_for)->or_masks((uint8_t *)any, (const uint8_t *)other, n);
}
