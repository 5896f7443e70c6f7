/* The keyed permutation: that it is one, that it never changes, and that it looks uniform. Keys are
 * seeded, and each bound is 5 or 6 standard deviations. */
#include "check.h"
#include "kernels/math/op.h"
#include "kernels/math/permutation.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int64_t permuted(uint64_t key, int64_t index, int64_t n) {
    return (int64_t)rf_random_permute_u64(key, index, n);
}

static uint64_t next_key(void) {
    static uint64_t call;
    return rf_random_key((uint64_t[]){5}, 1, call++);
}

static void check_inverse_and_loops(int64_t n) {
    enum { TRIED = 700 };
    uint64_t key[TRIED], there[TRIED], back[TRIED];
    int64_t index[TRIED], length[TRIED];
    for (int i = 0; i < TRIED; i++) {
        key[i] = i % 600 ? key[i - 1] : next_key();
        length[i] = n;
        index[i] = n < TRIED ? i - 1 : (int64_t)(seeded_bits() % (uint64_t)n);
    }
    rf_op_loop(RF_OP_RANDOM_PERMUTE, RF_U64, RF_U64)(there, key, index, length, TRIED);
    rf_op_loop(RF_OP_RANDOM_UNPERMUTE, RF_U64, RF_U64)(back, key, there, length, TRIED);
    for (int i = 0; i < TRIED; i++) {
        CHECK((int64_t)there[i] == permuted(key[i], index[i], n));
        CHECK((there[i] < (uint64_t)n) == (index[i] >= 0 && index[i] < n));
        CHECK((int64_t)back[i] == index[i]);
        CHECK(rf_random_unpermute_u64(key[i], (int64_t)there[i], n) == back[i]);
    }
}

/* Each is n, an index, and the element there. */
static void check_pinned(void) {
    static const int64_t pinned[][3] = {{5, 0, 0},
                                        {5, 3, 4},
                                        {1000, 999, 668},
                                        {32768, 7, 14514},
                                        {32769, 7, 7584},
                                        {1000000000, 123456789, 629066047},
                                        {9223372036854775807, 1099511627776, 2064627432456580722}};
    for (int i = 0; i < COUNT(pinned); i++)
        CHECK(permuted(0x0123456789abcdef, pinned[i][1], pinned[i][0]) == pinned[i][2]);
}

static void check_even_spread(const char *what, int64_t n, const int *counts, int cells) {
    double total = 0, chi_squared = 0;
    for (int i = 0; i < cells; i++) total += counts[i];
    for (int i = 0; i < cells; i++)
        chi_squared += pow(counts[i] - total / cells, 2) / (total / cells);
    double deviations = (chi_squared - (cells - 1)) / sqrt(2.0 * (cells - 1));
    CHECK_THAT(fabs(deviations) < 6, "%s of %" PRId64 ": %.1f deviations", what, n, deviations);
}

static void check_all_orders(int n) {
    int counts[720] = {0}, orders = 1;
    for (int i = 2; i <= n; i++) orders *= i;
    for (int trial = 0; trial < 5000 + 15 * orders; trial++) {
        uint64_t key = next_key();
        int64_t order[6];
        int number = 0;
        for (int i = 0; i < n; i++) {
            order[i] = permuted(key, i, n);
            number *= i + 1;
            for (int before = 0; before < i; before++) number += order[before] > order[i];
        }
        counts[number]++;
    }
    check_even_spread("the orders", n, counts, orders);
}

/* At a power of two nothing walks, so a network of even permutations would show. */
static void check_parity(int n) {
    int counts[2] = {0};
    for (int trial = 0; trial < 400; trial++) {
        uint64_t key = next_key();
        bool seen[512] = {0};
        int cycles = 0;
        for (int start = 0; start < n; start++) {
            cycles += !seen[start];
            for (int64_t i = start; !seen[i]; i = permuted(key, i, n)) seen[i] = true;
        }
        counts[cycles % 2]++;
    }
    CHECK_THAT(abs(counts[0] - counts[1]) < 100, "the parities of %d", n);
}

/* Too few rounds leave a difference between two inputs in their outputs. */
static void check_differences(int64_t n, int64_t apart) {
    int low[256] = {0}, high[256] = {0};
    for (int trial = 0; trial < 100000; trial++) {
        uint64_t key = next_key();
        int64_t difference = (permuted(key, apart, n) - permuted(key, 0, n) + n) % n;
        low[difference % 256]++;
        high[difference * 256 / n]++;
    }
    int never = n == 256; /* a difference of 0 */
    check_even_spread("low differences", n, low + never, 256 - never);
    check_even_spread("high differences", n, high + never, 256 - never);
}

static void check_neighbours(int64_t n, int64_t apart) {
    int pairs[32 * 32] = {0}, places[32 * 32] = {0};
    uint64_t key = next_key();
    for (int64_t trial = 0; trial < 20000; trial++) {
        int64_t i = trial * (n / 20000 - 1) % (n - apart), here = permuted(key, i, n);
        pairs[here * 32 / n * 32 + permuted(key, i + apart, n) * 32 / n]++;
        places[i * 32 / n * 32 + here * 32 / n]++;
    }
    check_even_spread("neighbours", n, pairs, 32 * 32);
    check_even_spread("places", n, places, 32 * 32);
}

int main(void) {
    const int64_t lengths[] = {0, 1, 2, 255, 256, 257, 32769, 1000003, 1LL << 32, INT64_MAX};
    for (int i = 0; i < COUNT(lengths); i++) check_inverse_and_loops(lengths[i]);
    check_pinned();
    for (int n = 2; n <= 6; n++) check_all_orders(n);
    for (int n = 255; n <= 257; n++) check_parity(n);
    check_parity(512);
    for (int64_t apart = 1; apart <= 256; apart *= 16) {
        check_differences(256, RF_MIN(apart, 128));
        check_differences(65536, apart);
        check_neighbours(100000007, apart);
        check_neighbours(1LL << 40, apart);
    }
    return verdict();
}
