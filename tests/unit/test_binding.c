/* How the ranks of described hosts divide GPUs and CPUs. A view lists the GPUs that a rank sees, a
 * letter each, in capitals if it is on the rank's NUMA node. */
#include "check.h"
#include "runner/machine/binding.h"

#include <ctype.h>

enum { MOST_RANKS = 8 };

/* The last three arguments have a character for each rank. */
static void expect(const char *const *described, const char *taken, const char *sharers,
                   const char *sees_peers) {
    static rf_gpu_view views[MOST_RANKS];
    int ranks = (int)strlen(taken);
    for (int rank = 0; rank < ranks; rank++) {
        views[rank] = (rf_gpu_view){.gpus.count = (int)strlen(described[rank])};
        for (int i = 0; i < views[rank].gpus.count; i++) {
            views[rank].gpus.uuids[i].bytes[15] = (char)tolower(described[rank][i]);
            views[rank].near |= (uint64_t)(isupper(described[rank][i]) != 0) << i;
        }
    }
    rf_gpu_seat seats[MOST_RANKS];
    rf_bind_gpus(views, ranks, seats);
    for (int rank = 0; rank < ranks; rank++) {
        rf_gpu_seat seat = seats[rank];
        CHECK_THAT(described[rank][seat.ordinal] == taken[rank], "rank %d of %s", rank, taken);
        CHECK_THAT(seat.sharers == sharers[rank] - '0', "sharers of rank %d of %s", rank, taken);
        CHECK_THAT(seat.sees_peers == (sees_peers[rank] == 'y'), "peers of %d of %s", rank, taken);
    }
}
#define EXPECT(taken, sharers, sees_peers, ...)                                                    \
    expect((const char *[]){__VA_ARGS__}, taken, sharers, sees_peers)

/* One node has GPUs a to d, and the other e to h. Each has two sockets with two GPUs. */
static void two_nodes_of_four_gpus(void) {
    /* --gpus-per-node=4, with ranks that may run anywhere */
    EXPECT("abcd", "1111", "yyyy", "abcd", "abcd", "abcd", "abcd");
    EXPECT("efgh", "1111", "yyyy", "efgh", "efgh", "efgh", "efgh");
    /* ranks bound to the sockets in blocks on one node, and in turn on the other */
    EXPECT("ABCD", "1111", "yyyy", "ABcd", "ABcd", "abCD", "abCD");
    EXPECT("EGFH", "1111", "yyyy", "EFgh", "efGH", "EFgh", "efGH");
    /* --gpus-per-task=1: each sees its own as number 0, near or not */
    EXPECT("CAdb", "1111", "nnnn", "C", "A", "d", "b");
    EXPECT("efgh", "1111", "nnnn", "e", "f", "g", "h");
    /* --gpu-bind=closest */
    EXPECT("ABCD", "1111", "nnnn", "AB", "AB", "CD", "CD");
    /* two ranks for each GPU */
    EXPECT("ABCDABCD", "22222222", "yyyyyyyy", "ABcd", "ABcd", "abCD", "abCD", "ABcd", "ABcd",
           "abCD", "abCD");
}

static void odd_hosts(void) {
    EXPECT("CD", "11", "yy", "abCD", "abCD");            /* GPUs numbered against the sockets */
    EXPECT("ABc", "111", "yyy", "ABcd", "ABcd", "ABcd"); /* a far GPU beats a shared one */
    EXPECT("aa", "22", "yy", "a", "a");
    EXPECT("aba", "212", "yyy", "ab", "ab", "ab");
    EXPECT("ba", "11", "yy", "ba", "ba");
}

static rf_cpu_mask cpus(int first, int end) {
    rf_cpu_mask mask = {0};
    for (int cpu = first; cpu < end; cpu++) CPU_SET_S((size_t)cpu, sizeof mask, mask.sets);
    return mask;
}

static void sockets_of_24_cores(void) {
    rf_cpu_mask whole = cpus(0, 48), left = cpus(0, 24), right = cpus(24, 48),
                astride = cpus(20, 32);
    CHECK(rf_is_near(&left, &left) && !rf_is_near(&left, &right));
    CHECK(!rf_is_near(&whole, &left) && rf_is_near(&left, &whole));
    CHECK(rf_is_near(&astride, &right) && !rf_is_near(&astride, &left));

    const rf_cpu_mask unbound[] = {whole, whole, whole}, beside_gpus[] = {left, left, left, right};
    CHECK((int)rf_cpu_share(unbound, 3, 1) == 16);
    CHECK((int)rf_cpu_share(beside_gpus, 4, 0) == 8);
    CHECK((int)rf_cpu_share(beside_gpus, 4, 3) == 24);
}

int main(void) {
    two_nodes_of_four_gpus();
    odd_hosts();
    sockets_of_24_cores();
    return verdict();
}
