/* Every item runs once and before its call returns, whether workers are busy, idle or asleep. */
#include "base/pool.h"
#include "check.h"

#include <unistd.h>

enum { MOST_ITEMS = 40, ROUNDS = 1000 };

static void count_item(void *context, int64_t item, int worker) {
    if (worker && item == 1) usleep(200); /* outlasts the driver's patience */
    rf_stage_end(RF_STAGE_ENCODE, 1, rf_stage_begin());
    ((int *)context)[item]++;
}

static rf_status count_queued_item(void *context, int64_t item, int worker, rf_error *err) {
    count_item(context, item, worker);
    return err->status;
}

static void check_counts(const int *runs, int count) {
    for (int i = 0; i < MOST_ITEMS; i++)
        CHECK_THAT(runs[i] == (i < count), "item %d of %d ran %d times", i, count, runs[i]);
}

static void check_pool(int threads) {
    rf_error err = {0};
    rf_pool *pool;
    CHECK(rf_pool_open(threads, &pool, &err) == RF_OK);
    int64_t items = 0;
    for (int round = 0; pool && round < ROUNDS; round++) {
        int queued[MOST_ITEMS] = {0}, behind = round % 3 ? 0 : (int)(seeded_bits() % MOST_ITEMS);
        int rushed[MOST_ITEMS] = {0}, ahead = (int)(seeded_bits() % MOST_ITEMS);
        rf_work work = {.run = count_queued_item, .context = queued, .count = behind};
        if (round % 50 == 0) usleep(300);
        rf_pool_start(pool, &work);
        rf_pool_for(pool, ahead, count_item, rushed);
        check_counts(rushed, ahead);
        CHECK(rf_pool_await(pool, &work, &err) == RF_OK);
        check_counts(queued, behind);
        items += ahead + behind;
    }
    rf_stage_totals totals = {0};
    rf_stages_take(&totals);
    CHECK(totals.of[RF_STAGE_ENCODE].bytes == items);
    rf_pool_close(pool);
}

int main(void) {
    for (int threads = 1; threads <= 8; threads *= 2) check_pool(threads);
    return verdict();
}
