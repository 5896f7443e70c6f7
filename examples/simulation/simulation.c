/* An MPI simulation that analyses its particles where they are, with no file between.
 *
 *     mpirun -n 3 ./simulation 1000000 clean.h5 [particles.h5]
 *
 * Each rank moves its own particles. Riffle takes them all as one array, and does what
 * jobs/standardize.rf does. With a third argument the particles are saved too, and that job then
 * gives the same bits from the file. */
#include <inttypes.h>
#include <mpi.h>
#include <riffle.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int64_t count;
    float (*position)[3];
    float *energy;
} particles;

/* From -1 to 1. It depends on the particle's number alone, and not on the rank that has it. */
static float noise(int64_t particle, int component) {
    uint64_t x = (uint64_t)(particle * 8 + component + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 31) * 0xd6e8feb86659fd93U;
    return (float)(x >> 40) / (1 << 23) - 1;
}

/* Each particle swings in a harmonic well. */
static void simulate(particles *mine, int64_t first) {
    for (int64_t i = 0; i < mine->count; i++) {
        mine->energy[i] = 0;
        for (int axis = 0; axis < 3; axis++) {
            float x = 2 * noise(first + i, axis), v = noise(first + i, 3 + axis);
            for (int step = 0; step < 20; step++) {
                v -= x / 16;
                x += v / 16;
            }
            mine->position[i][axis] = x;
            mine->energy[i] += (x * x + v * v) / 2;
        }
    }
}

static riffle_value *call(riffle_context *rf, const char *function, riffle_value *x) {
    return riffle_call(rf, function, RIFFLE_ARGS(x));
}

static bool put(riffle_context *rf, riffle_value *file, const char *name, riffle_value *x) {
    return riffle_assign(rf, file, riffle_text(rf, name), x) == RIFFLE_OK;
}

/* A call that fails gives NULL, and so do all that use it, so only the last ones are checked. */
static bool analyse(riffle_context *rf, riffle_value *pos, riffle_value *e, const char *path) {
    /* keep = (e > 1.0) & isfinite(e) */
    riffle_value *hot = riffle_binary(rf, e, ">", riffle_float(rf, 1.0));
    riffle_value *keep = riffle_binary(rf, hot, "&", call(rf, "isfinite", e));

    /* r = sqrt(sum(pos * pos, axis=1))[keep] */
    riffle_value *axis = riffle_keyword(rf, "axis", riffle_int(rf, 1));
    riffle_value *r2 = riffle_call(rf, "sum", RIFFLE_ARGS(riffle_binary(rf, pos, "*", pos), axis));
    riffle_value *r = riffle_index(rf, call(rf, "sqrt", r2), keep);

    /* z = (r - mean(r)) / std(r) */
    riffle_value *mean = call(rf, "mean", r);
    riffle_value *z = riffle_binary(rf, riffle_binary(rf, r, "-", mean), "/", call(rf, "std", r));

    /* histogram(r, 64, (0, 5)) */
    riffle_value *range = riffle_tuple(rf, RIFFLE_ARGS(riffle_int(rf, 0), riffle_int(rf, 5)));
    riffle_value *pair = riffle_call(rf, "histogram", RIFFLE_ARGS(r, riffle_int(rf, 64), range));

    riffle_value *out = riffle_create(rf, path);
    int64_t kept;
    double mean_r;
    riffle_target targets[] = {
        {.value = out},
        {.value = call(rf, "count_nonzero", keep),
         .array = {.data = &kept, .dtype = RIFFLE_INT64},
         .capacity = sizeof kept},
        {.value = call(rf, "float64", mean),
         .array = {.data = &mean_r, .dtype = RIFFLE_FLOAT64},
         .capacity = sizeof mean_r},
    };
    bool ok = put(rf, out, "z", z) &&
              put(rf, out, "cum_e", call(rf, "cumsum", riffle_index(rf, e, keep))) &&
              put(rf, out, "hist", riffle_index(rf, pair, riffle_int(rf, 0))) &&
              put(rf, out, "edges", riffle_index(rf, pair, riffle_int(rf, 1))) &&
              riffle_compute(rf, 3, targets) == RIFFLE_OK;
    if (ok && riffle_rank(rf) == 0) printf("kept = %" PRId64 "\nmean_r = %.9g\n", kept, mean_r);
    return ok;
}

static bool save(riffle_context *rf, riffle_value *pos, riffle_value *e, const char *path) {
    riffle_target file = {.value = riffle_create(rf, path)};
    return put(rf, file.value, "particles/pos", pos) &&
           put(rf, file.value, "particles/energy", e) && riffle_compute(rf, 1, &file) == RIFFLE_OK;
}

static bool hand_over(const particles *mine, const char *result, const char *snapshot) {
    riffle_context *rf = riffle_context_new();
    bool ok = rf && riffle_set_communicator(rf, MPI_Comm_c2f(MPI_COMM_WORLD)) == RIFFLE_OK;
    if (ok) {
        riffle_array position = {mine->position, RIFFLE_FLOAT32, 2, {mine->count, 3}, RIFFLE_HOST};
        riffle_array energy = {mine->energy, RIFFLE_FLOAT32, 1, {mine->count}, RIFFLE_HOST};
        riffle_value *pos = riffle_wrap_own_rows(rf, &position, NULL, NULL);
        riffle_value *e = riffle_wrap_own_rows(rf, &energy, NULL, NULL);
        ok = analyse(rf, pos, e, result) && (!snapshot || save(rf, pos, e, snapshot));
    }
    if (!ok && (!rf || riffle_rank(rf) == 0)) fprintf(stderr, "simulation: %s\n", riffle_error());
    riffle_context_free(rf); /* and with it all the values */
    return ok;
}

int main(int argc, char **argv) {
    int64_t total = argc == 3 || argc == 4 ? strtoll(argv[1], NULL, 10) : 0;
    if (total <= 0) {
        fputs("usage: simulation PARTICLES RESULT.h5 [SNAPSHOT.h5]\n", stderr);
        return 2;
    }
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int64_t first = total * rank / ranks;
    particles mine = {.count = total * (rank + 1) / ranks - first};
    mine.position = calloc((size_t)mine.count + 1, sizeof *mine.position);
    mine.energy = calloc((size_t)mine.count + 1, sizeof *mine.energy);
    if (!mine.position || !mine.energy) {
        fputs("simulation: too many particles\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    simulate(&mine, first);
    bool ok = hand_over(&mine, argv[2], argv[3]);

    free(mine.position);
    free(mine.energy);
    MPI_Finalize();
    return ok ? 0 : 1;
}
