/* Evaluates and plans any text as a job. To repeat a finding, put `prelude` before it. */
#include "graph/intern.h"
#include "lang/lang.h"
#include "made_up_host.h"
#include "plan/plan.h"
#include "target.h"

#include <ctype.h>
#include <stdio.h>

/* With these names at hand, a short input gets far. */
static const char prelude[] =
    "src, out, rng = open('in'), create('out'), default_rng(1)\n"
    "x, k, b, s, t = src['f4 2000'], src['i8 2000'], src['b1 2000'], src['S 9'], src['R 2000']\n"
    "m, c, z = src['f8 2000 3'], src['u1 2000 4 5'], src['f2 0 3']\n"
    "w, h = src['f4 4 3000 1000'], src['i4 1000000000000']\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int64_t rooms[] = {1 << 30, 1 << 10};
    size_t start = sizeof prelude - 1;
    char *text = calloc(start + size + 1, 1);
    memcpy(mempcpy(text, prelude, start), data, size);
    rf_job job = {.file = "job.rf", .text = text, .size = start + size};
    rf_arena arena = {0};
    rf_graph graph = {
        .arena = &arena, .broadcast_threshold = rooms[size % 2], .ranks = 1 + (int)(size % 3)};
    graph.requests = RF_MOST_REQUESTS - 20000; /* or huge graphs would take all the time */
    made_up_files files = {.graph = &graph};
    rf_job_host host = made_up_host(&files);
    host.will_run = size % 5 > 0;
    rf_plan plan;
    rf_error err = {0};
    if (rf_job_evaluate(&job, &host, &graph, &err) == RF_OK)
        rf_plan_make(&graph, &graph.effects, &plan, &err);
    assert(err.status != RF_ERR_MEMORY); /* a stated limit must come first */
    rf_arena_free(&arena);
    free(text);
    return 0;
}

/* Most changes to bytes end in the parser, so two in three swap a whole word for one of its class:
 * "function(", "keyword=", or an operand. run.py lists them in the file `words`. */

enum { MOST_WORDS = 2048, LONGEST_WORD = 80 };
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static int class_of(int last) { return last == '(' || last == '=' ? last : 0; }

static const char *random_word(int class, unsigned *seed) {
    static char words[MOST_WORDS][LONGEST_WORD];
    static int count;
    if (!count) {
        FILE *file = fopen("words", "r");
        assert(file);
        while (count < MOST_WORDS && fscanf(file, "%79[^\n] ", words[count]) == 1) count++;
        fclose(file);
    }
    for (;;) {
        const char *word = words[rand_r(seed) % count];
        if (class_of(word[strlen(word) - 1]) == class) return word;
    }
}

static bool is_in_word(uint8_t byte) { return isalnum(byte) || byte == '_'; }

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    if (size == 0 || rand_r(&seed) % 3 == 0) return LLVMFuzzerMutate(data, size, most);
    size_t from = (size_t)rand_r(&seed) % size, to;
    while (from + 1 < size && !is_in_word(data[from]) && data[from] != ')') from++;
    char piece[2 * LONGEST_WORD + 4];
    if (data[to = from] == ')') {
        const char *keyword = rand_r(&seed) % 4 ? random_word('=', &seed) : "";
        snprintf(piece, sizeof piece, ", %s%s", keyword, random_word(0, &seed));
    } else {
        while (from > 0 && is_in_word(data[from - 1])) from--;
        while (to < size && is_in_word(data[to])) to++;
        int class = to < size ? class_of(data[to]) : 0;
        to += class != 0;
        snprintf(piece, sizeof piece, "%s", random_word(class, &seed));
    }
    size_t length = strlen(piece), rest = size - to;
    if (from + length + rest > most) return LLVMFuzzerMutate(data, size, most);
    memmove(data + from + length, data + to, rest);
    memcpy(data + from, piece, length);
    return from + length + rest;
}
