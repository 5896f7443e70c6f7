#include "lang/syntax/parser.h"

/* Words that are not names, and symbols. `advice` is for those that jobs do not have. */
typedef struct {
    const char *spelling, *advice;
} reserved_word;

static const reserved_word reserved_words[] = {
    {"False", NULL},
    {"None", NULL},
    {"True", NULL},
    {"and", NULL},
    {"as", NULL},
    {"assert", NULL},
    {"from", NULL},
    {"import", NULL},
    {"is", NULL},
    {"not", NULL},
    {"or", NULL},
    {"pass", NULL},
    {"for", NULL},
    {"in", NULL},
    {"break", NULL},
    {"continue", NULL},
    {"if", NULL},
    {"elif", NULL},
    {"else", NULL},
    {"def", NULL},
    {"return", NULL},
    {"while", NULL},
    {"lambda", NULL},
    {"with", NULL},
    {"raise", NULL},
    {"del", NULL},
    {"yield", "return a list"},
    {"try", "any error ends the job"},
    {"except", "any error ends the job"},
    {"finally", "any error ends the job"},
    {"global", "return the value, or keep it in a dict"},
    {"nonlocal", "return the value, or keep it in a dict"},
    {"class", "group values in a dict"},
    {"async", "leave it out, as a job already runs in parallel"},
    {"await", "leave it out, as a job already runs in parallel"},
    {"&&", "write (a) & (b)"},
    {"||", "write (a) | (b)"},
    {"!", "write ~mask"},
};

static const reserved_word *find_reserved(const rf_parser *p) {
    for (size_t i = 0; i < sizeof reserved_words / sizeof *reserved_words; i++)
        if (rf_parser_sees(p, reserved_words[i].spelling)) return &reserved_words[i];
    return NULL;
}

void rf_parser_advance(rf_parser *p) { p->token = rf_lexer_next(&p->lexer); }

bool rf_parser_sees(const rf_parser *p, const char *spelling) {
    size_t length = (size_t)p->token.length;
    return *p->token.start == *spelling && strlen(spelling) == length &&
           !memcmp(p->token.start, spelling, length);
}

bool rf_parser_accept(rf_parser *p, const char *spelling) {
    if (!rf_parser_sees(p, spelling)) return false;
    rf_parser_advance(p);
    return true;
}

void rf_parser_expected(rf_parser *p, const char *what) {
    const reserved_word *word = find_reserved(p);
    rf_token found = p->token;
    if (word && word->advice)
        RF_SYNTAX_ERROR(p, found.at, "'%s' is not supported; %s", word->spelling, word->advice);
    if (found.kind == RF_TOKEN_END || found.kind == RF_TOKEN_NEWLINE)
        RF_SYNTAX_ERROR(p, found.at, "expected %s before the end of the line", what);
    if (found.kind == RF_TOKEN_STRING)
        RF_SYNTAX_ERROR(p, found.at, "expected %s, not a string", what);
    RF_SYNTAX_ERROR(p, found.at, "expected %s, not '%.*s'", what, RF_MIN(found.length, 200),
                    found.start);
}

static _Noreturn void refuse_nesting(rf_parser *p, rf_pos at) {
    RF_SYNTAX_ERROR(p, at, "nesting is deeper than the limit of %d; give the inner parts names",
                    RF_MAX_NESTING);
}

void rf_parser_descend(rf_parser *p) {
    if (++p->depth > RF_MAX_NESTING) refuse_nesting(p, p->token.at);
}

bool rf_parser_sees_name(const rf_parser *p) {
    return p->token.kind == RF_TOKEN_NAME && !find_reserved(p);
}

const char *rf_parse_name(rf_parser *p) {
    if (!rf_parser_sees_name(p)) rf_parser_expected(p, "a name");
    const char *name = rf_arena_copy(p->arena, p->token.start, (size_t)p->token.length);
    rf_parser_advance(p);
    return name;
}

rf_expr *rf_expr_new(rf_parser *p, rf_expr_kind kind, rf_pos at) {
    rf_expr *expr = RF_NEW(p->arena, rf_expr, 1);
    expr->kind = kind;
    expr->at = at;
    return expr;
}

rf_expr *rf_expr_add(rf_parser *p, rf_expr *whole, rf_expr *part) {
    /* Suffixes make a tree grow upwards, as in (a.b).c, which `depth` does not see. */
    enum { NODES_PER_LEVEL = 10 };
    whole->height = RF_MAX(whole->height, part->height + 1);
    if (whole->height > NODES_PER_LEVEL * RF_MAX_NESTING) refuse_nesting(p, whole->at);
    RF_PUSH(p->arena, whole->parts, part);
    return whole;
}
