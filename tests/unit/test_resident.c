/* `riffle tune` and the kernel benchmark plan jobs against a file that does not exist. Only a GPU
 * runs them, so this checks without one that the language asks nothing of it that it cannot answer.
 */
#include "check.h"
#include "runner/tools/kernel_bench.h"

int main(void) {
    static const char *const jobs[] = {
        "create('o')['y'] = open('i')['x'][:] * 3 + 1",
        "x = open('i')['x'][:]\ncreate('o')['y'] = x[x > 0]",
        "create('o')['y'] = cumsum(open('i')['x'], dtype='i4')",
        "print(counts=histogram(open('i')['x'], bins=256, range=(-4, 4))[0])",
    };
    for (int i = 0; i < COUNT(jobs); i++) {
        rf_resident resident;
        rf_error err = {0};
        rf_status status = rf_resident_plan(&resident, jobs[i], RF_F32, 1 << 20, &err);
        CHECK_THAT(status == RF_OK, "%s: %s", jobs[i], err.text);
        rf_resident_close(&resident);
    }
    return verdict();
}
