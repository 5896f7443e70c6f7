/* src/lang/syntax/parser.h: what the parsers of statements, expressions and strings share.
 * Each rule starts at the current token and leaves the first one that it did not use. */
#ifndef RF_LANG_SYNTAX_PARSER_H
#define RF_LANG_SYNTAX_PARSER_H
#include "lang/common/nesting.h"
#include "lang/syntax/lexer.h"
#include "lang/syntax/syntax.h"

typedef struct {
    rf_arena *arena;
    rf_lexer lexer;
    rf_token token;
    int depth;
    rf_definition *function; /* the innermost one being read, or NULL */
    bool in_loop;
} rf_parser;

#define RF_SYNTAX_ERROR(p, at, ...) rf_raise((p)->arena, RF_ERR_JOB, at, __VA_ARGS__)

void rf_parser_advance(rf_parser *p);
/* Whether the current token is that symbol or word. Accepting also moves past it. */
bool rf_parser_sees(const rf_parser *p, const char *spelling);
bool rf_parser_accept(rf_parser *p, const char *spelling);
/* Raises about the current token, with advice if it starts Python that jobs lack. */
_Noreturn void rf_parser_expected(rf_parser *p, const char *what);
/* Goes one level deeper, within RF_MAX_NESTING. The caller restores `depth`. */
void rf_parser_descend(rf_parser *p);
bool rf_parser_sees_name(const rf_parser *p); /* not a keyword */
const char *rf_parse_name(rf_parser *p);

rf_expr *rf_expr_new(rf_parser *p, rf_expr_kind kind, rf_pos at);
rf_expr *rf_expr_add(rf_parser *p, rf_expr *whole, rf_expr *part); /* returns `whole` */

rf_expr *rf_parse_expression(rf_parser *p);
rf_expr *rf_parse_expressions(rf_parser *p); /* a tuple if there is a comma */
rf_expr *rf_parse_loop_target(rf_parser *p); /* and the `in` after it */
rf_expr *rf_parse_attribute(rf_parser *p, rf_expr *owner);
rf_expr *rf_parse_strings(rf_parser *p);
rf_expr *rf_parse_lambda(rf_parser *p);

/* Raises unless the expression can be assigned to. */
void rf_check_target(rf_parser *p, const rf_expr *target);
/* Notes the names that a target binds as locals of the function being read. */
void rf_declare_target(rf_parser *p, const rf_expr *target);
void rf_declare_name(rf_parser *p, const char *name);
/* One line of statements that have no block. */
void rf_parse_simple_line(rf_parser *p, rf_block *block);
#endif
