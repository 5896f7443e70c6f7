/* tests/api/client.h: what the C tests of the public interface share. Each works in its current
 * folder, and is one rank of MPI_COMM_WORLD if it is given the argument "mpi". */
#ifndef RF_TESTS_API_CLIENT_H
#define RF_TESTS_API_CLIENT_H
#include "../unit/check.h"
#include "riffle.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) CHECK_THAT((call) == RIFFLE_OK, "%s: %s", #call, riffle_error())
/* `failed` is true, and the error has that status and phrase. */
#define FAILS(failed, status, phrase)                                                              \
    CHECK_THAT((failed) && riffle_error_status() == (status) && strstr(riffle_error(), phrase),    \
               "%s: status %d, \"%s\"", #failed, riffle_error_status(), riffle_error())
#define REFUSED(failed, phrase) FAILS(failed, RIFFLE_ERROR_USAGE, phrase)

static riffle_context *rf;
static bool has_mpi;

static inline bool has_argument(char **argv, const char *word) {
    while (*++argv)
        if (!strcmp(*argv, word)) return true;
    return false;
}

static inline void start(char **argv) {
    has_mpi = has_argument(argv, "mpi");
    if (has_mpi) MPI_Init(NULL, NULL);
    rf = riffle_context_new();
    if (has_mpi) OK(riffle_set_communicator(rf, MPI_Comm_c2f(MPI_COMM_WORLD)));
    OK(riffle_set_option(rf, "device", has_argument(argv, "cuda") ? "cuda" : "cpu"));
    OK(riffle_set_option(rf, "threads", "2"));
    OK(riffle_set_option(rf, "overwrite", "true"));
    OK(riffle_set_option(rf, "no-sync", "true"));
}

static inline int finish(void) {
    riffle_context_free(rf);
    if (has_mpi) MPI_Finalize();
    return verdict();
}

#define CALL(name, ...) riffle_call(rf, name, RIFFLE_ARGS(__VA_ARGS__))
#define METHOD(owner, name, ...) riffle_call_method(rf, owner, name, RIFFLE_ARGS(__VA_ARGS__))
#define INT(n) riffle_int(rf, n)
#define TEXT(text) riffle_text(rf, text)
#define OP(a, symbol, b) riffle_binary(rf, a, symbol, b)
#define AT(owner, index) riffle_index(rf, owner, index)

static inline riffle_value *wrap_integers(int64_t *data, int64_t rows) {
    return riffle_wrap(rf, &(riffle_array){data, RIFFLE_INT64, 1, {rows}, RIFFLE_HOST}, NULL, NULL);
}

static inline int64_t int_of(riffle_value *value) {
    int64_t result = -1;
    OK(riffle_to_int(rf, value, &result));
    return result;
}

static inline riffle_status write_file(const char *path, riffle_value *x) {
    riffle_target file = {.value = riffle_create(rf, path)};
    riffle_status status = riffle_assign(rf, file.value, TEXT("x"), x);
    return status ? status : riffle_compute(rf, 1, &file);
}
#endif
