/* The grammar of statements. */
#include "lang/parser.h"

static void check_target(rf_parser *p, const rf_expr *target, bool may_unpack) {
    if (target->kind == RF_EXPR_NAME || target->kind == RF_EXPR_INDEX) return;
    if (target->kind == RF_EXPR_ATTRIBUTE)
        RF_SYNTAX_ERROR(p, target->at,
                        "cannot assign to .%s; assign to a name, or write .attrs[\"%s\"] = value",
                        target->text, target->text);
    if (!may_unpack || (target->kind != RF_EXPR_TUPLE && target->kind != RF_EXPR_LIST))
        RF_SYNTAX_ERROR(p, target->at, "cannot assign to this; assign to a name or out[\"name\"]");
    for (int i = 0; i < target->parts.count; i++) check_target(p, target->parts.at[i], true);
}

static bool sees_augmented(const rf_parser *p, rf_operator op) {
    const char *spelling = rf_operator_spelling(op);
    size_t length = strlen(spelling);
    return (size_t)p->token.length == length + 1 && !memcmp(p->token.start, spelling, length) &&
           p->token.start[length] == '=';
}

/* assignment = (expressions "=")* expressions | expression operator "=" expressions */
static rf_statement assignment(rf_parser *p) {
    rf_statement statement = {.kind = RF_STATEMENT_EXPRESSION, .at = p->token.at};
    statement.value = rf_parse_expressions(p);
    for (rf_operator op = RF_PLUS; op <= RF_RIGHT_SHIFT; op++) {
        if (!sees_augmented(p, op)) continue;
        check_target(p, statement.value, false);
        RF_PUSH(p->arena, statement.targets, statement.value);
        statement.kind = RF_STATEMENT_AUGMENT;
        statement.op = op;
        statement.at = p->token.at;
        rf_parser_advance(p);
        statement.value = rf_parse_expressions(p);
        return statement;
    }
    while (rf_parser_accept(p, "=")) {
        check_target(p, statement.value, true);
        RF_PUSH(p->arena, statement.targets, statement.value);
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
    if (!strcmp(path->text, "h5py"))
        RF_SYNTAX_ERROR(p, path->at,
                        "only numpy can be imported; in place of h5py.File, write open(path) to "
                        "read and create(path) to write");
    if (strcmp(path->text, "numpy") != 0)
        RF_SYNTAX_ERROR(p, path->at, "only numpy can be imported, not %s", path->text);
    while (rf_parser_accept(p, ".")) path = rf_parse_attribute(p, path);
    return path;
}

static void add_import(rf_parser *p, rf_block *block, rf_expr *target, rf_expr *value) {
    rf_statement statement = {.kind = RF_STATEMENT_IMPORT, .at = target->at, .value = value};
    RF_PUSH(p->arena, statement.targets, target);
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

/* statement = "pass" | import | from_import | assertion | assignment */
static void statement(rf_parser *p, rf_block *block) {
    if (rf_parser_accept(p, "import")) {
        import(p, block);
    } else if (rf_parser_accept(p, "from")) {
        from_import(p, block);
    } else if (!rf_parser_accept(p, "pass")) {
        rf_statement parsed = rf_parser_sees(p, "assert") ? assertion(p) : assignment(p);
        RF_PUSH(p->arena, *block, parsed);
    }
}

static bool sees_line_end(const rf_parser *p) {
    return p->token.kind == RF_TOKEN_NEWLINE || p->token.kind == RF_TOKEN_END;
}

/* line = statement (";" statement)* [";"] NEWLINE */
static void line(rf_parser *p, rf_block *block) {
    if (p->token.at.offset > 0 && p->token.start[-1] != '\f')
        RF_SYNTAX_ERROR(p, p->token.at,
                        "unexpected indent; to continue the line above, put the whole expression "
                        "in parentheses");
    do statement(p, block);
    while (rf_parser_accept(p, ";") && !sees_line_end(p));
    if (!sees_line_end(p)) rf_parser_expected(p, "an operator or the end of the line");
    rf_parser_advance(p);
}

/* job = line* */
rf_block rf_parse(rf_arena *arena, const rf_job *job) {
    rf_parser p = {.arena = arena, .lexer = rf_lexer_start(arena, job)};
    rf_block block = {0};
    rf_parser_advance(&p);
    while (p.token.kind != RF_TOKEN_END) line(&p, &block);
    return block;
}
