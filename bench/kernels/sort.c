/* The back end's stable argsort of random keys, beside CUB's radix sort of pairs. CUB is given its
 * 0, 1, 2... before the clock starts. */
#include "harness.h"
#include "peer_kernels.h"

#include <stdio.h>

#define TARGET 0.7

static void compare_sort(int key_bytes, int log2, const char *label) {
    const char *name = key_bytes == 4 ? "argsort of uint32" : "argsort of uint64";
    int64_t n = (int64_t)1 << log2, bytes = n * key_bytes;
    int64_t work_bytes = RF_MAX(gpu.backend->sort_bytes(gpu.device, n, key_bytes),
                                peer_sort(&(peer_pairs){.key_bytes = key_bytes, .n = n}));
    void *keys = zeroed(bytes), *places = zeroed(4 * n), *workspace = zeroed(work_bytes);
    rf_sorting ours = {n, key_bytes, 8 * key_bytes, keys, zeroed(bytes), zeroed(4 * n), workspace};
    peer_pairs theirs = {key_bytes,     n,         keys,      places, zeroed(bytes),
                         zeroed(4 * n), workspace, work_bytes};
    fill_bits(keys, bytes / 4);
    fill_places(places, n);
    result r = {.name = name, .peer = "CUB", .n = n, .target = TARGET, .tuning = label};
    for (int i = 0; i < REPEATS; i++) {
        start_timer();
        require(gpu.backend->sort(gpu.device, &ours, &err));
        r.ours[i] = stop_timer();
        start_timer();
        peer_sort(&theirs);
        r.theirs[i] = stop_timer();
    }
    if (!equal_words(ours.sorted, theirs.sorted, bytes / 4) ||
        !equal_words(ours.order, theirs.order, n))
        require(rf_fail(&err, RF_ERR_DATA, "%s differs from CUB's", name));
    report(&r);
    void *all[] = {keys, places, workspace, ours.sorted, ours.order, theirs.sorted, theirs.order};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) release(all[i]);
}

void compare_sorts(void) {
    compare_sort(4, 27, NULL);
    compare_sort(4, 30, NULL);
    compare_sort(8, 27, NULL);
}

void sweep_sorts(void) {
    /* Threads, items of 32-bit keys, and blocks. */
    static const int shapes[][3] = {{256, 12, 5}, {256, 16, 4}, {256, 22, 3}, {256, 30, 2},
                                    {384, 12, 3}, {384, 16, 3}, {384, 22, 2}, {512, 12, 2},
                                    {512, 16, 2}, {512, 20, 2}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (int window = 2; window <= 8; window *= 2)
            for (int key_bytes = 4; key_bytes <= (window == 4 ? 8 : 4); key_bytes += 4) {
                rf_cuda_tuning tuning = rf_cuda_default_tuning;
                int items = shapes[i][1] * 8 / (key_bytes + 4);
                tuning.sort32 = tuning.sort64 =
                    (rf_sort_tuning){shapes[i][0], items, shapes[i][2], window};
                char label[80];
                snprintf(label, sizeof label, "threads %d, items %d, blocks %d, window %d",
                         shapes[i][0], items, shapes[i][2], window);
                rf_cuda_tune(gpu.device, &tuning);
                compare_sort(key_bytes, 27, label);
            }
}
