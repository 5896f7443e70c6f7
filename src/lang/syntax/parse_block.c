/* The grammar of the statements that have a block, and the indentation that marks one. */
#include "lang/syntax/parser.h"

/* As in Python, lines must compare alike whether a tab reaches a multiple of 8 or counts as 1. */
typedef struct {
    int columns, characters;
} indentation;

/* Of the line that the current token starts. */
static indentation measure(const rf_parser *p) {
    indentation found = {0};
    if (p->token.kind == RF_TOKEN_END) return found;
    for (const char *c = p->token.at.line; c < p->token.start; c++) {
        found.columns = *c == '\t' ? found.columns / 8 * 8 + 8 : found.columns + 1;
        found.characters++;
        if (*c == '\f') found = (indentation){0};
    }
    return found;
}

static int sign(int x) { return (x > 0) - (x < 0); }

/* Above 0 if the current line is indented further than `level`, and below if less. */
static int compare_indent(rf_parser *p, indentation level) {
    indentation line = measure(p);
    int order = sign(line.columns - level.columns);
    if (order != sign(line.characters - level.characters))
        RF_SYNTAX_ERROR(p, p->token.at,
                        "the indentation mixes tabs and spaces inconsistently; use one of them");
    return order;
}

static void lines(rf_parser *p, indentation level, rf_block *block);

/* suite = ":" (simple_line | NEWLINE lines), under a header at `level` */
static rf_block suite(rf_parser *p, indentation level) {
    rf_block block = {0};
    rf_pos colon = p->token.at;
    if (rf_parser_sees(p, "="))
        RF_SYNTAX_ERROR(p, colon, "expected ':', not '='; to compare, write ==");
    if (!rf_parser_accept(p, ":")) rf_parser_expected(p, "':'");
    if (p->token.kind != RF_TOKEN_NEWLINE && p->token.kind != RF_TOKEN_END) {
        rf_parse_simple_line(p, &block);
        return block;
    }
    rf_parser_advance(p);
    if (compare_indent(p, level) <= 0)
        RF_SYNTAX_ERROR(p, colon, "expected an indented block after this ':'");
    rf_parser_descend(p);
    lines(p, measure(p), &block);
    p->depth--;
    if (compare_indent(p, level) > 0)
        RF_SYNTAX_ERROR(p, p->token.at, "this line's indentation matches no enclosing block");
    return block;
}

static bool accept_clause(rf_parser *p, indentation level, const char *word) {
    return compare_indent(p, level) == 0 && rf_parser_accept(p, word);
}

/* if = "if" expression suite ("elif" expression suite)* ["else" suite] */
static void conditional(rf_parser *p, indentation level, rf_statement *statement) {
    statement->kind = RF_STATEMENT_IF;
    do {
        rf_branch branch = {.condition = rf_parse_expression(p)};
        branch.body = suite(p, level);
        RF_PUSH(p->arena, statement->branches, branch);
    } while (accept_clause(p, level, "elif"));
    if (accept_clause(p, level, "else")) statement->otherwise = suite(p, level);
}

/* loop_body = suite ["else" suite] */
static void loop_body(rf_parser *p, indentation level, rf_statement *statement) {
    bool in_loop = p->in_loop;
    p->in_loop = true;
    statement->body = suite(p, level);
    p->in_loop = in_loop;
    if (accept_clause(p, level, "else")) statement->otherwise = suite(p, level);
}

/* for = "for" loop_target expressions loop_body */
static void for_loop(rf_parser *p, indentation level, rf_statement *statement) {
    statement->kind = RF_STATEMENT_FOR;
    rf_expr *target = rf_parse_loop_target(p);
    rf_declare_target(p, target);
    RF_PUSH(p->arena, statement->targets, target);
    statement->value = rf_parse_expressions(p);
    loop_body(p, level, statement);
}

/* while = "while" expression loop_body */
static void while_loop(rf_parser *p, indentation level, rf_statement *statement) {
    statement->kind = RF_STATEMENT_WHILE;
    statement->value = rf_parse_expression(p);
    loop_body(p, level, statement);
}

/* Whether the current "(" encloses all the items of a `with`, and not the start of the first. */
static bool encloses_items(const rf_parser *p) {
    rf_parser ahead = *p;
    if (!rf_parser_accept(&ahead, "(")) return false;
    for (int depth = 1; depth && ahead.token.kind != RF_TOKEN_END; rf_parser_advance(&ahead))
        depth += rf_parser_sees(&ahead, "(") - rf_parser_sees(&ahead, ")");
    return rf_parser_sees(&ahead, ":");
}

/* with = "with" (items | "(" items [","] ")") suite
 * items = expression ["as" name] ("," expression ["as" name])*
 * Files close when the job ends, so the suite's statements simply follow the items. */
static void with(rf_parser *p, indentation level, rf_block *block) {
    bool enclosed = encloses_items(p) && rf_parser_accept(p, "(");
    do {
        rf_statement item = {.kind = RF_STATEMENT_WITH, .at = p->token.at};
        item.value = rf_parse_expression(p);
        if (rf_parser_accept(p, "as")) {
            rf_expr *target = rf_expr_new(p, RF_EXPR_NAME, p->token.at);
            target->text = rf_parse_name(p);
            rf_declare_target(p, target);
            RF_PUSH(p->arena, item.targets, target);
        }
        RF_PUSH(p->arena, *block, item);
    } while (rf_parser_accept(p, ",") && !(enclosed && rf_parser_sees(p, ")")));
    if (enclosed && !rf_parser_accept(p, ")")) rf_parser_expected(p, "')'");
    rf_block body = suite(p, level);
    for (int i = 0; i < body.count; i++) RF_PUSH(p->arena, *block, body.at[i]);
}

static const char lambda_name[] = "lambda";

/* formal_name = name [":" expression], whose annotation means nothing. A lambda has none. */
static const char *formal_name(rf_parser *p) {
    rf_pos at = p->token.at;
    const char *name = rf_parse_name(p);
    if (*rf_map_slot(p->arena, &p->function->locals, name, strlen(name)))
        RF_SYNTAX_ERROR(p, at, "%s() has two parameters named '%s'", p->function->name, name);
    rf_declare_name(p, name);
    if (p->function->name != lambda_name && rf_parser_accept(p, ":")) rf_parse_expression(p);
    return name;
}

/* formal = formal_name ["=" expression] */
static void formal(rf_parser *p, rf_definition *f, bool is_positional) {
    rf_pos at = p->token.at;
    rf_formal parsed = {.name = formal_name(p)};
    if (rf_parser_accept(p, "=")) parsed.fallback = rf_parse_expression(p);
    if (is_positional && !parsed.fallback && f->positional &&
        f->formals.at[f->positional - 1].fallback)
        RF_SYNTAX_ERROR(p, at, "'%s' needs a default, as it follows a parameter that has one",
                        parsed.name);
    RF_PUSH(p->arena, f->formals, parsed);
    f->positional += is_positional;
}

/* formals = items(formal | "/" | "*" [formal_name] | "**" formal_name), and then `closer` */
static void formals(rf_parser *p, rf_definition *f, const char *closer) {
    for (bool starred = false; !rf_parser_sees(p, closer) && !f->keywords;) {
        if (rf_parser_accept(p, "**")) {
            f->keywords = formal_name(p);
        } else if (!starred && rf_parser_accept(p, "*")) {
            starred = true;
            if (!rf_parser_sees(p, ",")) f->rest = formal_name(p);
        } else if (!starred && rf_parser_accept(p, "/")) {
            f->positional_only = f->positional;
        } else {
            formal(p, f, !starred);
        }
        if (!rf_parser_accept(p, ",")) break;
    }
    if (!rf_parser_accept(p, closer))
        rf_parser_expected(p, rf_arena_printf(p->arena, "'%s'", closer));
}

/* lambda = "lambda" formals ":" expression */
rf_expr *rf_parse_lambda(rf_parser *p) {
    rf_expr *whole = rf_expr_new(p, RF_EXPR_LAMBDA, p->token.at);
    rf_definition *f = RF_NEW(p->arena, rf_definition, 1), *outer = p->function;
    f->name = lambda_name;
    whole->definition = p->function = f;
    rf_parser_descend(p);
    rf_parser_advance(p);
    formals(p, f, ":");
    rf_statement result = {.kind = RF_STATEMENT_RETURN, .at = p->token.at};
    result.value = rf_parse_expression(p);
    RF_PUSH(p->arena, f->body, result);
    p->depth--;
    p->function = outer;
    return whole;
}

/* def = "def" name "(" formals ")" ["->" expression] suite */
static void definition(rf_parser *p, indentation level, rf_statement *statement) {
    rf_definition *f = RF_NEW(p->arena, rf_definition, 1), *outer = p->function;
    statement->kind = RF_STATEMENT_DEF;
    statement->definition = f;
    f->name = rf_parse_name(p);
    rf_declare_name(p, f->name);
    bool in_loop = p->in_loop;
    p->function = f;
    p->in_loop = false;
    if (!rf_parser_accept(p, "(")) rf_parser_expected(p, "'('");
    formals(p, f, ")");
    if (rf_parser_accept(p, "-")) {
        if (!rf_parser_accept(p, ">")) rf_parser_expected(p, "'->'");
        rf_parse_expression(p);
    }
    f->body = suite(p, level);
    p->function = outer;
    p->in_loop = in_loop;
}

/* line = if | for | while | with | def | simple_line */
static void line(rf_parser *p, indentation level, rf_block *block) {
    rf_statement statement = {.at = p->token.at};
    if (rf_parser_sees(p, "else") || rf_parser_sees(p, "elif"))
        RF_SYNTAX_ERROR(p, statement.at, "this '%.4s' follows no 'if' at its indentation",
                        p->token.start);
    if (rf_parser_sees(p, "@"))
        RF_SYNTAX_ERROR(p, statement.at, "decorators are not supported; write f = decorator(f)");
    if (rf_parser_accept(p, "if")) {
        conditional(p, level, &statement);
    } else if (rf_parser_accept(p, "for")) {
        for_loop(p, level, &statement);
    } else if (rf_parser_accept(p, "while")) {
        while_loop(p, level, &statement);
    } else if (rf_parser_accept(p, "with")) {
        with(p, level, block);
        return;
    } else if (rf_parser_accept(p, "def")) {
        definition(p, level, &statement);
    } else {
        rf_parse_simple_line(p, block);
        return;
    }
    RF_PUSH(p->arena, *block, statement);
}

/* lines = line*, all at `level` */
static void lines(rf_parser *p, indentation level, rf_block *block) {
    while (p->token.kind != RF_TOKEN_END) {
        int order = compare_indent(p, level);
        if (order < 0) return;
        if (order > 0)
            RF_SYNTAX_ERROR(p, p->token.at,
                            "unexpected indent; to continue the line above, put the whole "
                            "expression in parentheses");
        line(p, level, block);
    }
}

/* job = lines */
rf_block rf_parse(rf_arena *arena, const rf_job *job) {
    rf_parser p = {.arena = arena, .lexer = rf_lexer_start(arena, job)};
    rf_block block = {0};
    rf_parser_advance(&p);
    lines(&p, (indentation){0}, &block);
    return block;
}
