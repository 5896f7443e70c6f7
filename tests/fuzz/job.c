/* Evaluates and plans any text as a job. A checkpoint must be able to store the plan. */
#include "made_up_job.h"
#include "target.h"

#include <ctype.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    made_up_job job;
    if (made_up_job_plan(&job, data, size)) made_up_job_store(&job, &job.plan);
    made_up_job_free(&job);
    return 0;
}

/* Most changes to bytes end in the parser, so two in three swap a whole word for one of its class:
 * "function(", "keyword=", or an operand. run.py lists them in the file `words`. */

enum { MOST_WORDS = 2048, LONGEST_WORD = 80 };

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
    return replace_bytes(data, size, most, from, to, piece);
}
