/* Reads any bytes as the stored plan of a job, with no checksum in the way. An input is the job, a
 * NUL and the plan. A plan that is accepted has been lowered, and its kernels must stay within
 * their columns. The seeds are jobs alone, and the mutator gives them their true plans to damage.
 */
#include "made_up_job.h"
#include "plan/stored/words.h"
#include "target.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_USES = 50 }; /* of one evaluation, whose arena grows with each */

static void check_access(const rf_program *program, const rf_step *step, int column, rf_dtype dtype,
                         const rf_access *access) {
    __int128 lowest = access->base, highest = lowest;
    for (int axis = 1; axis < step->kernel.ndim; axis++)
        *(access->stride[axis] < 0 ? &lowest : &highest) +=
            (__int128)access->stride[axis] * (step->kernel.dim[axis] - 1);
    assert(column >= 0 && column < program->columns.count);
    assert(program->columns.at[column].dtype == dtype);
    assert(lowest >= 0 && highest < access->stride[0]);
    assert(access->stride[0] * (__int128)program->spaces.at[step->space].scale <=
           program->columns.at[column].elements);
}

static void check_step(const rf_program *program, const rf_step *step) {
    const rf_instruction *instructions = step->kernel.instructions.at;
    for (int i = 0; i < step->kernel.instructions.count; i++) {
        const rf_instruction *at = &instructions[i];
        if (at->code == RF_DO_LOAD) check_access(program, step, at->slot, at->dtype, &at->access);
        if (at->code != RF_DO_OP) continue;
        assert(rf_op_loop(at->op, at->op_type, at->dtype));
        for (int k = 0; k < at->arg_count; k++)
            assert(instructions[at->args[k]].dtype ==
                   rf_op_dtype(rf_op_describe(at->op)->operands[k], at->op_type));
    }
    for (int i = 0; i < step->kernel.emits.count; i++) {
        const rf_emit *emit = &step->kernel.emits.at[i];
        if (emit->kind == RF_EMIT_STORE)
            check_access(program, step, emit->slot, instructions[emit->value].dtype, &emit->access);
    }
}

static void read_and_check(made_up_job *job, rf_plan_text text) {
    rf_plan plan;
    const rf_slot_keys *slots;
    rf_error err = {0};
    if (rf_plan_read(&job->arena, &job->plain, text, &plan, &slots, &err) != RF_OK) {
        assert(err.status != RF_ERR_MEMORY);
        return;
    }
    for (int pass = 0; pass < plan.passes.count; pass++) {
        const rf_program *program = &plan.passes.at[pass].program;
        if (program->widest > RF_MOST_BATCH_ELEMENTS) continue; /* which the runner refuses */
        for (int i = 0; i < program->steps.count; i++) check_step(program, &program->steps.at[i]);
    }
    made_up_job_store(job, &plan);
}

static size_t job_size(const uint8_t *data, size_t size) {
    return strnlen((const char *)data, size);
}

/* Evaluating a job takes longer than reading its plan, and one is damaged many times in a row. NULL
 * if the job is refused. */
static made_up_job *job_of(const uint8_t *data, size_t size) {
    static made_up_job job;
    static uint64_t hash;
    static int uses;
    static bool is_planned;
    if (!job.text || hash != rf_hash(data, size) || ++uses == MOST_USES) {
        made_up_job_free(&job);
        is_planned = made_up_job_plan(&job, data, size);
        hash = rf_hash(data, size);
        uses = 0;
    }
    return is_planned ? &job : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t first = job_size(data, size) + 1;
    made_up_job *job = job_of(data, first - 1);
    if (job && first > size) read_and_check(job, made_up_job_store(job, &job->plan));
    if (job && first <= size)
        read_and_check(job, (rf_plan_text){(const char *)data + first, size - first});
    return 0;
}

static size_t add_true_plan(uint8_t *data, size_t size, size_t most) {
    made_up_job *job = job_of(data, size);
    if (!job) return size;
    rf_plan_text text = made_up_job_store(job, &job->plan);
    if (size + 1 + text.size > most) return size;
    data[size] = 0;
    memcpy(data + size + 1, text.bytes, text.size);
    return size + 1 + text.size;
}

/* Most changes to bytes end in the scanner, so most changes are to a whole number, word or line. */

enum { LONGEST_PIECE = 256 };

static void another_number(char *piece, long long number, unsigned *seed) {
    static const long long extremes[] = {0, 1, -1, 1LL << 31, 1LL << 40, INT64_MAX, INT64_MIN};
    int choice = rand_r(seed) % 8;
    if (choice == 0) number = extremes[rand_r(seed) % (int)(sizeof extremes / sizeof *extremes)];
    if (choice > 0 && choice < 4) number = rand_r(seed) % (RF_MIN(RF_MAX(number, 0), 999) + 8);
    if (choice >= 4) number = (long long)((uint64_t)number + (uint64_t)(rand_r(seed) % 5 - 2));
    snprintf(piece, LONGEST_PIECE, "%lld", number);
}

/* Replaces a word by another of the same enum. */
static void another_word(char *piece, unsigned *seed) {
    static rf_vocabulary *const vocabularies[] = {
        rf_kind_word,    rf_dtype_word,       rf_op_word,        rf_combine_word,
        rf_line_op_word, rf_accumulator_word, rf_cell_rule_word, rf_statistic_word};
    enum { COUNT = sizeof vocabularies / sizeof *vocabularies };
    for (int i = rand_r(seed) % COUNT, end = i + COUNT; i < end; i++) {
        rf_vocabulary *words = vocabularies[i % COUNT];
        bool has_it = false;
        int count = 0;
        for (; words(count); count++) has_it |= strcmp(words(count), piece) == 0;
        if (!has_it) continue;
        snprintf(piece, LONGEST_PIECE, "%s", words(rand_r(seed) % count));
        return;
    }
    *piece = 0;
}

static bool is_in_line(uint8_t byte) { return byte != '\n'; }

static bool is_in_word(uint8_t byte) { return isalnum(byte) || byte == '_' || byte == '-'; }

/* Copies a random line or word, and gives its place. */
static void pick(const uint8_t *text, size_t size, bool (*is_inside)(uint8_t), unsigned *seed,
                 char *piece, size_t *from, size_t *to) {
    *from = (size_t)rand_r(seed) % size;
    while (*from + 1 < size && !is_inside(text[*from])) ++*from;
    for (*to = *from; *to < size && is_inside(text[*to]);) ++*to;
    while (*from > 0 && is_inside(text[*from - 1])) --*from;
    *(char *)mempcpy(piece, text + *from, RF_MIN(*to - *from, LONGEST_PIECE - 1)) = 0;
}

/* A length or a dtype that changes wherever it stands may leave the nodes sound. */
static size_t replace_each(uint8_t *text, size_t size, size_t most, const char *old,
                           const char *piece) {
    size_t length = strlen(old), longer = strlen(piece);
    for (size_t at = 1; at + length < size && size + longer <= most; at++)
        if (text[at - 1] == ' ' && !memcmp(text + at, old, length) &&
            !is_in_word(text[at + length]))
            size = replace_bytes(text, size, most, at, at + length, piece);
    return size;
}

static size_t damage(uint8_t *text, size_t size, size_t most, unsigned *seed) {
    char piece[LONGEST_PIECE], old[LONGEST_PIECE];
    size_t from, to;
    int choice = rand_r(seed) % 10;
    if (!size || choice == 0) return LLVMFuzzerMutate(text, size, most);
    pick(text, size, choice < 3 ? is_in_line : is_in_word, seed, piece, &from, &to);
    memcpy(old, piece, sizeof old);
    if (choice == 1) {
        pick(text, size, is_in_line, seed, old, &from, &to);
    } else if (choice == 2) {
        *piece = 0;
        to += to < size;
    } else if (isalpha((unsigned char)*piece)) {
        another_word(piece, seed);
    } else {
        another_number(piece, strtoll(piece, NULL, 10), seed);
    }
    if (choice > 7 && *old) return replace_each(text, size, most, old, piece);
    return replace_bytes(text, size, most, from, to, piece);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    size_t first = job_size(data, size) + 1;
    if (first > size || rand_r(&seed) % 4 == 0) size = add_true_plan(data, first - 1, most);
    if (first > size || first >= most) return size;
    return first + damage(data + first, size - first, most - first, &seed);
}
