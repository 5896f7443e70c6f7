/* src/lang/syntax/syntax.h: a job as a tree. Trees are shallow enough to walk by recursion: a run
 * of operators of one precedence is a single node, and other nesting is limited. */
#ifndef RF_LANG_SYNTAX_SYNTAX_H
#define RF_LANG_SYNTAX_SYNTAX_H
#include "base/map.h"
#include "lang/common/numeral.h"
#include "lang/common/operator.h"
#include "lang/syntax/source.h"

/* Parts are in brackets. */
typedef enum {
    RF_EXPR_NONE,
    RF_EXPR_ELLIPSIS,
    RF_EXPR_NUMBER,
    RF_EXPR_NAME,
    RF_EXPR_TEXT,
    RF_EXPR_JOINED,      /* [TEXT or FIELD...]: an f-string, or adjacent strings */
    RF_EXPR_FIELD,       /* [value, format spec if any] */
    RF_EXPR_TUPLE,       /* [items...] */
    RF_EXPR_LIST,        /* [items...] */
    RF_EXPR_DICT,        /* [key, value...], where a DOUBLE_STAR stands for a pair */
    RF_EXPR_SLICE,       /* [start, stop, step] */
    RF_EXPR_UNARY,       /* [operand] */
    RF_EXPR_ARITHMETIC,  /* [first, STEP...], from left to right */
    RF_EXPR_COMPARISON,  /* [first, STEP...] */
    RF_EXPR_LOGIC,       /* [first, STEP...], all `and` or all `or` */
    RF_EXPR_STEP,        /* [operand]: an operator and its right side */
    RF_EXPR_ATTRIBUTE,   /* [owner] */
    RF_EXPR_INDEX,       /* [owner, index] */
    RF_EXPR_CALL,        /* [function, arguments...] */
    RF_EXPR_KEYWORD,     /* [value]: a named argument */
    RF_EXPR_STAR,        /* [iterable] */
    RF_EXPR_DOUBLE_STAR, /* [mapping] */
    RF_EXPR_CONDITIONAL, /* [value if true, condition, value if false] */
    RF_EXPR_GENERATOR,   /* [element, FOR...] */
    RF_EXPR_LIST_OF,     /* [GENERATOR] */
    RF_EXPR_DICT_OF,     /* [GENERATOR of pairs] */
    RF_EXPR_FOR,         /* [target, iterable, conditions...] */
    RF_EXPR_SET,         /* [LIST or LIST_OF] */
    RF_EXPR_LAMBDA,
} rf_expr_kind;

typedef struct rf_expr {
    rf_expr_kind kind;
    rf_pos at;
    int height;
    RF_LIST(struct rf_expr *) parts;
    union {
        const char *text;                 /* NAME, TEXT, ATTRIBUTE, KEYWORD */
        const rf_numeral *number;         /* NUMBER */
        rf_operator op;                   /* UNARY, STEP */
        char conversion;                  /* FIELD: 's', 'r' or 0 */
        struct rf_definition *definition; /* LAMBDA */
    };
} rf_expr;

typedef enum {
    RF_STATEMENT_EXPRESSION,
    RF_STATEMENT_ASSIGN,
    RF_STATEMENT_AUGMENT,
    RF_STATEMENT_ASSERT,
    RF_STATEMENT_IMPORT,
    RF_STATEMENT_IF,
    RF_STATEMENT_FOR,
    RF_STATEMENT_BREAK,
    RF_STATEMENT_CONTINUE,
    RF_STATEMENT_DEF,
    RF_STATEMENT_RETURN,
    RF_STATEMENT_WHILE,
    RF_STATEMENT_WITH, /* an ASSIGN of a file, perhaps with no target; its block follows it */
    RF_STATEMENT_RAISE,
    RF_STATEMENT_DELETE,
} rf_statement_kind;

typedef RF_LIST(struct rf_statement) rf_block;

typedef struct {
    rf_expr *condition;
    rf_block body;
} rf_branch;

typedef struct {
    const char *name;
    rf_expr *fallback; /* its default, or NULL */
} rf_formal;

/* What `def` or `lambda` says. */
typedef struct rf_definition {
    const char *name;
    RF_LIST(rf_formal) formals;
    int positional_only, positional; /* how many of the first formals are such */
    const char *rest, *keywords;     /* the names after * and **, or NULL */
    rf_map locals;                   /* each name that it binds anywhere, to itself */
    rf_block body;
} rf_definition;

typedef struct rf_statement {
    rf_statement_kind kind;
    rf_pos at;
    RF_LIST(rf_expr *) targets;
    /* For IMPORT, a dotted name that starts with a module. NULL for a bare RETURN. For RAISE,
     * the NAME of an exception or a CALL of that. */
    rf_expr *value;
    rf_expr *message;            /* ASSERT; may be NULL */
    rf_operator op;              /* AUGMENT */
    RF_LIST(rf_branch) branches; /* IF */
    rf_block body, otherwise;    /* FOR and WHILE have both; IF has the second */
    rf_definition *definition;   /* DEF */
} rf_statement;

/* Raises at the first mistake in the text. */
rf_block rf_parse(rf_arena *arena, const rf_job *job);
#endif
