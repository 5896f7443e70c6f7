/* src/api/expression.h: the record of one call that made a value, and of the calls before it.
 *
 * A graph serves one computation, while a value may serve thousands. So a value keeps only this
 * record, and each computation replays the records that it needs into a graph of its own
 * (replay.h). An expression does not change once it has been checked. Its references may be counted
 * from any thread. */
#ifndef RF_API_EXPRESSION_H
#define RF_API_EXPRESSION_H
#include "io/memory/source.h"
#include "lang/object/object.h"
#include "riffle.h"

#include <stdatomic.h>

/* Operands are in brackets. */
typedef enum {
    RF_EXPRESSION_NONE,
    RF_EXPRESSION_ELLIPSIS,
    RF_EXPRESSION_NUMBER,
    RF_EXPRESSION_TEXT,
    RF_EXPRESSION_TUPLE,     /* [items...] */
    RF_EXPRESSION_LIST,      /* [items...] */
    RF_EXPRESSION_SLICE,     /* [start, stop, step] */
    RF_EXPRESSION_KEYWORD,   /* [value]: the argument text=value */
    RF_EXPRESSION_CONSTANT,  /* the one called `text` */
    RF_EXPRESSION_CALL,      /* [arguments...] of the function `text` */
    RF_EXPRESSION_METHOD,    /* [owner, arguments...] */
    RF_EXPRESSION_ATTRIBUTE, /* [owner] */
    RF_EXPRESSION_INDEX,     /* [owner, index] */
    RF_EXPRESSION_ASSIGN,    /* [owner, index, value] */
    RF_EXPRESSION_OPERATOR,  /* [operand] or [left, right], and the symbol `text` */
    RF_EXPRESSION_SOURCE,
} rf_expression_kind;

static inline bool rf_expression_has_owner(rf_expression_kind kind) {
    return kind >= RF_EXPRESSION_METHOD && kind <= RF_EXPRESSION_ASSIGN;
}

/* A source of the program's rows. A graph may still look at it, though not read from it, after the
 * last value that uses it has gone. So graphs count references to it too. */
typedef struct {
    atomic_int_least64_t references;
    const rf_dataset_info *info;
    riffle_source given;
    rf_array shape; /* of the whole array, whose elements `info` may have in other rows */
    bool is_own;    /* the library gave it, so its `user` means nothing to the program */
    rf_hash128 tag; /* of own rows, by which the ranks know that they mean the same array */
} rf_shared_source;

/* The program's own array. */
typedef struct {
    rf_shared_source *source;
    void (*release)(void *user);
    void *user;
    bool read_only;
} rf_wrapped;

/* Drafts (draft.h) last through computations, so an expression can be in three graphs at once. A
 * guest takes no slot and only reads expressions, so it needs no lock of their context. */
typedef enum {
    RF_IN_DRAFT,
    RF_IN_OWN_DRAFT,
    RF_IN_COMPUTATION,
    RF_REPLAY_SLOTS,
    RF_AS_GUEST
} rf_replay_slot;

/* What a signature (signature.h) takes in of the program's arrays. The second also tells
 * `a + b + a` from `a + b + b` whatever they hold, since their graphs differ. */
typedef enum { RF_SOURCES_BY_CONTENT, RF_SOURCES_NUMBERED, RF_SIGNING_COUNT } rf_signing;

/* The device that a value is meant for. */
typedef struct {
    bool is_set;
    int gpu; /* or RIFFLE_NO_GPU */
} rf_placement;

/* The calls of open() that an expression draws on, so that only their files need be looked at; and
 * the device that it has from its operands. */
typedef struct {
    const struct rf_expression *first; /* or NULL */
    bool has_others;
    rf_placement place;
} rf_openings;

static inline void rf_openings_add(rf_openings *all, rf_openings more) {
    if (!all->first) all->first = more.first;
    all->has_others |= more.has_others || (more.first && more.first != all->first);
    if (more.place.is_set && (!all->place.is_set || all->place.gpu == RIFFLE_NO_GPU))
        all->place = more.place;
}

typedef struct rf_expression {
    atomic_int_least64_t references;
    rf_expression_kind kind;
    riffle_kind result;
    const char *text;
    rf_pos origin; /* in the program, or zero */
    union {
        rf_numeral number;
        rf_wrapped wrapped;
    };
    rf_openings openings;
    /* Of a generator: its calls so far. Of one of those calls: how many came before it. */
    uint64_t draws;
    /* For a step in filling an output, the step before it. */
    struct rf_expression *after;
    /* What it became in the replay of that number. For the holder of the context's lock. */
    struct {
        uint64_t number;
        rf_object *object;
    } replayed[RF_REPLAY_SLOTS];
    /* Of an array that has been replayed. The maker is this expression, or one that it needs. */
    rf_memory_name memory;
    /* Of such a maker: the values that have its memory, under the lock of the handles; and whether
     * some of them have gone to another context. */
    riffle_value *sharers;
    atomic_bool is_parted;
    bool writes;      /* to an array, which is then what it stands for: see writes.h */
    bool needs_ranks; /* only the shared draft can lower it */
    /* signature.c's, for the same holder. */
    struct {
        uint64_t signer;
        rf_hash128 hash;
    } signatures[RF_SIGNING_COUNT];
    struct {
        struct rf_expression *from;
        int next_part;
    } walk;
    struct rf_expression *next_unused; /* while it is being freed */
    int count;
    struct rf_expression *operands[];
} rf_expression;

static inline bool rf_expression_calls(const rf_expression *expression, const char *function) {
    return expression->kind == RF_EXPRESSION_CALL && !strcmp(expression->text, function);
}

/* Whether it may read a file. An output does, if it adds to one. */
static inline bool rf_expression_opens(const rf_expression *expression) {
    return rf_expression_calls(expression, "open") || rf_expression_calls(expression, "create");
}

/* Its parts are its operands, and then the step before it. */
static inline int rf_expression_part_count(const rf_expression *expression) {
    return expression->count + (expression->after != NULL);
}

static inline rf_expression *rf_expression_part(const rf_expression *expression, int index) {
    return index < expression->count ? expression->operands[index] : expression->after;
}

/* With one reference, copies of `text` and of the thread's origin, and operands that are NULL. NULL
 * if memory runs out. */
rf_expression *rf_expression_new(rf_expression_kind kind, const char *text, int count);
rf_expression *rf_expression_new_at(rf_expression_kind kind, const char *text, int count,
                                    rf_pos origin);
void rf_expression_set_operand(rf_expression *expression, int index, rf_expression *operand);
/* These accept NULL. */
rf_expression *rf_expression_retain(rf_expression *expression);
void rf_expression_release(rf_expression *expression);
void rf_shared_source_release(rf_shared_source *source);
#endif
