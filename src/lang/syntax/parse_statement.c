/* The grammar of the statements that have no block. */
#include "lang/syntax/parser.h"

static _Noreturn void refuse_target(rf_parser *p, const rf_expr *target) {
    RF_SYNTAX_ERROR(p, target->at, "cannot assign to this; assign to a name or out[\"name\"]");
}

static bool unpacks(const rf_expr *target) {
    return target->kind == RF_EXPR_TUPLE || target->kind == RF_EXPR_LIST;
}

void rf_check_target(rf_parser *p, const rf_expr *target) {
    if (target->kind == RF_EXPR_NAME || target->kind == RF_EXPR_INDEX) return;
    if (target->kind == RF_EXPR_ATTRIBUTE)
        RF_SYNTAX_ERROR(p, target->at,
                        "cannot assign to .%s; assign to a name, or write .attrs[\"%s\"] = value",
                        target->text, target->text);
    if (!unpacks(target)) refuse_target(p, target);
    for (int i = 0, stars = 0; i < target->parts.count; i++) {
        const rf_expr *part = target->parts.at[i];
        if (part->kind == RF_EXPR_STAR && stars++)
            RF_SYNTAX_ERROR(p, part->at, "only one of these names can have a *");
        rf_check_target(p, part->kind == RF_EXPR_STAR ? part->parts.at[0] : part);
    }
}

void rf_declare_name(rf_parser *p, const char *name) {
    if (p->function)
        *rf_map_slot(p->arena, &p->function->locals, name, strlen(name)) = (void *)name;
}

void rf_declare_target(rf_parser *p, const rf_expr *target) {
    if (target->kind == RF_EXPR_NAME) rf_declare_name(p, target->text);
    if (!unpacks(target) && target->kind != RF_EXPR_STAR) return;
    for (int i = 0; i < target->parts.count; i++) rf_declare_target(p, target->parts.at[i]);
}

static void add_target(rf_parser *p, rf_statement *statement, rf_expr *target) {
    rf_check_target(p, target);
    rf_declare_target(p, target);
    RF_PUSH(p->arena, statement->targets, target);
}

static bool sees_augmented(const rf_parser *p, rf_operator op) {
    const char *spelling = rf_operator_spelling(op);
    size_t length = strlen(spelling);
    return (size_t)p->token.length == length + 1 && !memcmp(p->token.start, spelling, length) &&
           p->token.start[length] == '=';
}

/* assignment = (expressions "=")* expressions | expression operator "=" expressions
 *            | name ":" expression "=" expressions, whose annotation means nothing */
static rf_statement assignment(rf_parser *p) {
    rf_statement statement = {.kind = RF_STATEMENT_EXPRESSION, .at = p->token.at};
    statement.value = rf_parse_expressions(p);
    if (statement.value->kind == RF_EXPR_NAME && rf_parser_accept(p, ":")) {
        rf_parse_expression(p);
        if (!rf_parser_sees(p, "=")) rf_parser_expected(p, "'='");
    }
    for (rf_operator op = RF_PLUS; op <= RF_RIGHT_SHIFT; op++) {
        if (!sees_augmented(p, op)) continue;
        if (unpacks(statement.value)) refuse_target(p, statement.value);
        add_target(p, &statement, statement.value);
        statement.kind = RF_STATEMENT_AUGMENT;
        statement.op = op;
        statement.at = p->token.at;
        rf_parser_advance(p);
        statement.value = rf_parse_expressions(p);
        return statement;
    }
    while (rf_parser_accept(p, "=")) {
        add_target(p, &statement, statement.value);
        statement.kind = RF_STATEMENT_ASSIGN;
        statement.value = rf_parse_expressions(p);
    }
    return statement;
}

/* assertion = "assert" expression ["," expression] */
static rf_statement assertion(rf_parser *p) {
    rf_statement statement = {.kind = RF_STATEMENT_ASSERT, .at = p->token.at};
    rf_parser_advance(p);
    statement.value = rf_parse_expression(p);
    if (statement.value->kind == RF_EXPR_TUPLE)
        RF_SYNTAX_ERROR(p, statement.value->at,
                        "a tuple is always true; write assert condition, \"message\" without the "
                        "parentheses");
    if (rf_parser_accept(p, ",")) statement.message = rf_parse_expression(p);
    return statement;
}

static rf_expr *name(rf_parser *p) {
    rf_expr *expr = rf_expr_new(p, RF_EXPR_NAME, p->token.at);
    expr->text = rf_parse_name(p);
    return expr;
}

/* module = name ("." name)* */
static rf_expr *module(rf_parser *p, rf_expr **root) {
    rf_expr *path = *root = name(p);
    if (!strstr(" numpy h5py math ", rf_arena_printf(p->arena, " %s ", path->text)))
        RF_SYNTAX_ERROR(p, path->at,
                        "only numpy, h5py and math can be imported, not %s; for the rest of "
                        "Python, write a script that imports riffle",
                        path->text);
    while (rf_parser_accept(p, ".")) path = rf_parse_attribute(p, path);
    return path;
}

static void add_import(rf_parser *p, rf_block *block, rf_expr *target, rf_expr *value) {
    rf_statement statement = {.kind = RF_STATEMENT_IMPORT, .at = target->at, .value = value};
    add_target(p, &statement, target);
    RF_PUSH(p->arena, *block, statement);
}

/* import = "import" module ["as" name] ("," module ["as" name])* */
static void import(rf_parser *p, rf_block *block) {
    do {
        rf_expr *root, *path = module(p, &root);
        if (rf_parser_accept(p, "as"))
            add_import(p, block, name(p), path);
        else
            add_import(p, block, root, root);
    } while (rf_parser_accept(p, ","));
}

/* from_import = "from" module "import" ("*" | members | "(" members [","] ")")
 * members = name ["as" name] ("," name ["as" name])* */
static void from_import(rf_parser *p, rf_block *block) {
    rf_expr *root, *path = module(p, &root);
    if (!rf_parser_accept(p, "import")) rf_parser_expected(p, "'import'");
    if (rf_parser_sees(p, "*") && !strcmp(root->text, "math"))
        RF_SYNTAX_ERROR(p, p->token.at, "name what to import, as in from math import floor, sqrt");
    if (rf_parser_accept(p, "*")) return; /* NumPy's functions need no prefix anyway */
    bool enclosed = rf_parser_accept(p, "(");
    do {
        rf_expr *member = rf_parse_attribute(p, path);
        rf_expr *target = rf_expr_new(p, RF_EXPR_NAME, member->at);
        target->text = rf_parser_accept(p, "as") ? rf_parse_name(p) : member->text;
        add_import(p, block, target, member);
    } while (rf_parser_accept(p, ",") && !(enclosed && rf_parser_sees(p, ")")));
    if (enclosed && !rf_parser_accept(p, ")")) rf_parser_expected(p, "')'");
}

static bool sees_line_end(const rf_parser *p) {
    return p->token.kind == RF_TOKEN_NEWLINE || p->token.kind == RF_TOKEN_END;
}

/* jump = "break" | "continue" */
static rf_statement jump(rf_parser *p) {
    bool breaks = rf_parser_sees(p, "break");
    rf_statement statement = {.kind = breaks ? RF_STATEMENT_BREAK : RF_STATEMENT_CONTINUE,
                              .at = p->token.at};
    if (!p->in_loop)
        RF_SYNTAX_ERROR(p, statement.at, "'%s' is outside a loop", breaks ? "break" : "continue");
    rf_parser_advance(p);
    return statement;
}

/* result = "return" [expressions] */
static rf_statement result(rf_parser *p) {
    rf_statement statement = {.kind = RF_STATEMENT_RETURN, .at = p->token.at};
    if (!p->function)
        RF_SYNTAX_ERROR(p, statement.at,
                        "'return' is outside a function; a job gives its results with "
                        "print(name=value) or out[\"name\"] = value");
    rf_parser_advance(p);
    if (!sees_line_end(p) && !rf_parser_sees(p, ";")) statement.value = rf_parse_expressions(p);
    return statement;
}

/* raise = "raise" name [call] */
static rf_statement raising(rf_parser *p) {
    rf_statement statement = {.kind = RF_STATEMENT_RAISE, .at = p->token.at};
    rf_parser_advance(p);
    statement.value = rf_parse_expression(p);
    const rf_expr *exception = statement.value;
    if (exception->kind == RF_EXPR_CALL) exception = exception->parts.at[0];
    if (exception->kind != RF_EXPR_NAME)
        RF_SYNTAX_ERROR(p, exception->at, "write an exception, as in raise ValueError(\"why\")");
    return statement;
}

/* deletion = "del" expression ("," expression)* */
static rf_statement deletion(rf_parser *p) {
    rf_statement statement = {.kind = RF_STATEMENT_DELETE, .at = p->token.at};
    rf_parser_advance(p);
    do {
        rf_expr *target = rf_parse_expression(p);
        if (target->kind != RF_EXPR_NAME && target->kind != RF_EXPR_INDEX)
            RF_SYNTAX_ERROR(p, target->at, "del takes names, and items of lists and dicts");
        add_target(p, &statement, target);
    } while (rf_parser_accept(p, ","));
    return statement;
}

/* action = assertion | raise | deletion | jump | result | assignment */
static rf_statement action(rf_parser *p) {
    if (rf_parser_sees(p, "raise")) return raising(p);
    if (rf_parser_sees(p, "del")) return deletion(p);
    if (rf_parser_sees(p, "assert")) return assertion(p);
    if (rf_parser_sees(p, "break") || rf_parser_sees(p, "continue")) return jump(p);
    return rf_parser_sees(p, "return") ? result(p) : assignment(p);
}

/* statement = "pass" | import | from_import | action */
static void statement(rf_parser *p, rf_block *block) {
    if (rf_parser_accept(p, "import")) {
        import(p, block);
    } else if (rf_parser_accept(p, "from")) {
        from_import(p, block);
    } else if (!rf_parser_accept(p, "pass")) {
        rf_statement parsed = action(p);
        RF_PUSH(p->arena, *block, parsed);
    }
}

/* simple_line = statement (";" statement)* [";"] NEWLINE */
void rf_parse_simple_line(rf_parser *p, rf_block *block) {
    do statement(p, block);
    while (rf_parser_accept(p, ";") && !sees_line_end(p));
    if (!sees_line_end(p)) rf_parser_expected(p, "an operator or the end of the line");
    rf_parser_advance(p);
}
