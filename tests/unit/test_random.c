/* Philox against published answers, and the streams against their released values. */
#include "check.h"
#include "kernels/math/functions.h"
#include "kernels/math/op.h"

#include <inttypes.h>
#include <math.h>

/* The philox4x32 10 lines of Random123's tests/kat_vectors. */
static void check_known_answers(void) {
    static const struct {
        uint32_t counter[4], key[2], output[4];
    } answers[] = {
        {{0, 0, 0, 0}, {0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {{0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff},
         {0xffffffff, 0xffffffff},
         {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
         {0xa4093822, 0x299f31d0},
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
#define JOINED(words) ((uint64_t)(words)[1] << 32 | (words)[0])
    for (int i = 0; i < COUNT(answers); i++) {
        const uint32_t *counter = answers[i].counter, *output = answers[i].output;
        rf_philox_block block =
            rf_philox(JOINED(answers[i].key), JOINED(counter), counter[2], counter[3]);
        CHECK(block.low == JOINED(output) && block.high == JOINED(output + 2));
    }
}

static void check_keys_differ(void) {
    static const uint64_t zeros[] = {0, 0}, one_zero[] = {1, 0}, zero_one[] = {0, 1};
    const uint64_t keys[] = {rf_random_key(zeros, 0, 0),    rf_random_key(zeros, 1, 0),
                             rf_random_key(zeros, 2, 0),    rf_random_key(zeros, 1, 1),
                             rf_random_key(one_zero, 1, 0), rf_random_key(one_zero, 2, 0),
                             rf_random_key(zero_one, 2, 0)};
    for (int i = 0; i < COUNT(keys); i++)
        for (int j = 0; j < i; j++) CHECK_THAT(keys[i] != keys[j], "keys %d and %d", i, j);
}

static void check_extreme_blocks(void) {
    const rf_philox_block least = {0, 0}, most = {UINT64_MAX, UINT64_MAX};
    CHECK(rf_random_unit_part_f32(least, 0) == 0 &&
          rf_random_unit_part_f32(most, 3) == 1 - 0x1p-24f);
    CHECK(rf_random_unit_part_f64(least, 0) == 0 &&
          rf_random_unit_part_f64(most, 1) == 1 - 0x1p-53);
    CHECK(fabs(rf_random_normal_part_f32(least, 0) - sqrt(66 * M_LN2)) < 1e-6);
    CHECK(fabs(rf_random_normal_part_f64(least, 0) - sqrt(130 * M_LN2)) < 1e-14);
    CHECK(rf_random_normal_part_f32(most, 0) == 0 && rf_random_normal_part_f64(most, 0) == 0);
    const uint64_t highest[] = {0, 1, 5, UINT64_MAX - 1, UINT64_MAX};
    for (int i = 0; i < COUNT(highest); i++)
        CHECK(rf_block_up_to(least, highest[i]) == 0 &&
              rf_block_up_to(most, highest[i]) == highest[i]);
    /* Just over and under a third: the low half decides. */
    CHECK(rf_block_up_to((rf_philox_block){UINT64_MAX / 3 + 1, UINT64_MAX / 3}, 2) == 1);
    CHECK(rf_block_up_to((rf_philox_block){UINT64_MAX / 3, UINT64_MAX / 3}, 2) == 0);
}

static uint64_t digested(uint64_t digest, const uint64_t *draws, int count) {
    for (int k = 0; k < count; k++) digest = (digest ^ digest >> 32) * 1000003 + draws[k];
    return digest;
}

/* tests/numpy/test_math.py shows that the draws are right; this holds them to the last bit.
 * If it fails, undo the change: users' seeded results depend on these values. */
static void check_streams_are_frozen(void) {
    const uint64_t seed[] = {2024, 7}, key = rf_random_key(seed, COUNT(seed), 3);
    uint64_t digest = 0;
    for (int64_t step = 0; step < 100000; step++) {
        int64_t i = step * 1000003;
        const uint64_t draws[] = {rf_random_bits_u64(key, i),
                                  rf_random_up_to_u64(key, i, (uint64_t)i),
                                  rf_bits_of_f32(rf_random_unit_f32(key, i)),
                                  rf_bits_of_f64(rf_random_unit_f64(key, i)),
                                  rf_bits_of_f32(rf_random_normal_f32(key, i)),
                                  rf_bits_of_f64(rf_random_normal_f64(key, i))};
        digest = digested(digest, draws, COUNT(draws));
    }
    CHECK_THAT(digest == 0x8bccd0382aa62924, "the streams' digest is %#" PRIx64, digest);
}

/* The same for tests/numpy/test_distributions.py. The parameters sweep from 2^-12 to 2^62. */
static void check_samplers_are_frozen(void) {
    uint64_t digest = 0;
    for (int64_t i = 0; i < 100000; i++) {
        uint64_t key = rf_random_bits_u64(2024, i);
        double unit = rf_random_unit_f64(7, i), size = ldexp(1 + unit, (int)(i % 74) - 12);
        const uint64_t draws[] = {rf_bits_of_f32(rf_random_exponential_f32(2024, i)),
                                  rf_bits_of_f64(rf_random_exponential_f64(2024, i)),
                                  rf_bits_of_f64(rf_random_gamma_f64(key, size)),
                                  (uint64_t)rf_random_poisson_f64(key, size),
                                  (uint64_t)rf_random_binomial_f64(key, (int64_t)size, unit)};
        digest = digested(digest, draws, COUNT(draws));
    }
    CHECK_THAT(digest == 0xa0f431e1416f053a, "the samplers' digest is %#" PRIx64, digest);
}

int main(void) {
    check_known_answers();
    check_keys_differ();
    check_extreme_blocks();
    check_streams_are_frozen();
    check_samplers_are_frozen();
    return verdict();
}
