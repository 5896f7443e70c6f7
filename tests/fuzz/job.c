/* Evaluates and plans any text as a job. It is planned as it is, and again through the rewrite
 * stage. A checkpoint must be able to store both plans. */
#include "made_up_job.h"
#include "plan/rewrite.h"
#include "target.h"

#include <ctype.h>
#include <stdio.h>

/* Makes out that about a third of the values have been found: each scalar is 2, and so is each
 * length that the data decide. */
static void make_up_values(rf_memo *memo, size_t size, rf_error *err) {
    static const uint64_t zeros[RF_MEMO_ARRAY_BYTES / sizeof(uint64_t)];
    rf_memo_update(memo, err);
    for (int id = 0; id < memo->graph->nodes.count; id++) {
        const rf_node *node = memo->graph->nodes.at[id];
        bool can_be_found = node->kind == RF_NODE_FINISH || node->kind == RF_NODE_FILTER ||
                            node->kind == RF_NODE_MAP || node->kind == RF_NODE_LOOKUP;
        if (!can_be_found || rf_node_is_wide(node) || (memo->hashes.at[id].hash.low + size) % 3)
            continue;
        rf_scalar two = rf_scalar_cast((rf_scalar){.dtype = RF_I64, .i64 = 2}, node->dtype);
        rf_array value = {node->dtype, node->shape.ndim,
                          .data = node->shape.ndim ? zeros : &two.bits};
        memcpy(value.dim, node->shape.dim, sizeof value.dim);
        if (value.dim[0] == RF_UNKNOWN) value.dim[0] = 2;
        if (value.dim[0] <= RF_MEMO_ARRAY_BYTES) rf_memo_add(memo, node, &value, err);
    }
}

static void rewrite_and_store(made_up_job *job, size_t size) {
    rf_memo memo = {.graph = &job->graph};
    rf_plan plan;
    rf_error err = {0};
    const rf_effects *effects = &job->graph.effects;
    if (rf_plan_rewrite(&job->arena, &memo, effects, &plan, &err) == RF_OK)
        made_up_job_store(job, &plan);
    /* These values contradict each other, so a reader of stored plans may rightly refuse them. */
    make_up_values(&memo, size, &err);
    rf_plan_rewrite(&job->arena, &memo, effects, &plan, &err);
    assert(err.status != RF_ERR_MEMORY);
    rf_memo_clear(&memo);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    made_up_job job;
    if (made_up_job_plan(&job, data, size)) {
        made_up_job_store(&job, &job.plan);
        rewrite_and_store(&job, size);
    }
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
