/* src/lang/syntax/lexer.h: cuts a job's text into tokens, one at a time, by Python's rules.
 * Comments, blank lines and continuations give no tokens. Mistakes raise. */
#ifndef RF_LANG_SYNTAX_LEXER_H
#define RF_LANG_SYNTAX_LEXER_H
#include "base/arena.h"
#include "base/prelude.h"
#include "lang/syntax/source.h"

#include <string.h>

typedef enum {
    RF_TOKEN_END,
    RF_TOKEN_NEWLINE,
    RF_TOKEN_NAME, /* keywords too */
    RF_TOKEN_NUMBER,
    RF_TOKEN_STRING, /* with its prefix and quotes */
    RF_TOKEN_SYMBOL,
} rf_token_kind;

typedef struct {
    rf_token_kind kind;
    rf_pos at;
    const char *start;
    int length;
} rf_token;

typedef struct {
    rf_arena *arena;
    rf_pos at; /* of the next byte */
    const char *end;
    int open_brackets; /* inside them, a line break is only space */
    bool mid_line;
} rf_lexer;

/* Raises unless the job is UTF-8 text of an allowed size. */
rf_lexer rf_lexer_start(rf_arena *arena, const rf_job *job);
rf_token rf_lexer_next(rf_lexer *lexer);

/* For reading the inside of a string. A line break of any kind is one step; past the end are NULs.
 */
char rf_lexer_peek(const rf_lexer *lexer, int ahead);
void rf_lexer_step(rf_lexer *lexer);
static inline const char *rf_lexer_cursor(const rf_lexer *lexer) {
    return lexer->at.line + lexer->at.offset;
}
#endif
