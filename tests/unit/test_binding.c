/* Which GPU each rank of a host takes. A view lists the GPUs that a rank sees, a letter each. */
#include "check.h"
#include "runner/binding.h"

enum { MOST_RANKS = 8 };

static void expect(const char *const *views, int ranks, const char *taken, const char *sharers) {
    static rf_gpu_list visible[MOST_RANKS];
    for (int rank = 0; rank < ranks; rank++) {
        visible[rank] = (rf_gpu_list){.count = (int)strlen(views[rank])};
        for (int i = 0; i < visible[rank].count; i++)
            visible[rank].uuids[i].bytes[15] = views[rank][i];
    }
    for (int rank = 0; rank < ranks; rank++) {
        int ordinals[MOST_RANKS];
        int sharing = rf_bind_gpus(visible, ranks, rank, ordinals);
        CHECK_THAT(views[rank][ordinals[rank]] == taken[rank], "rank %d of %s", rank, taken);
        CHECK_THAT(sharing == sharers[rank] - '0', "sharers of rank %d of %s", rank, taken);
    }
}
#define EXPECT(taken, sharers, ...)                                                                \
    expect((const char *[]){__VA_ARGS__}, (int)strlen(taken), taken, sharers)

int main(void) {
    EXPECT("abcd", "1111", "abcd", "abcd", "abcd", "abcd");
    EXPECT("ab", "11", "abcd", "abcd");
    EXPECT("cadb", "1111", "c", "a", "d", "b"); /* each sees its own as number 0 */
    EXPECT("aa", "22", "a", "a");
    EXPECT("aba", "212", "ab", "ab", "ab");
    EXPECT("abcd", "1111", "ab", "ab", "cd", "cd");
    EXPECT("ba", "11", "ba", "ba");
    return verdict();
}
