/* The grammar of SQL, with PostgreSQL's precedence. Actions only build the tree
 * of ast.h: they know no catalog, and leave types and names to the binder.
 * SQL that has no rule here is named by syntax_error.c. */

%require "3.6"
%expect 0
%locations
%define api.pure full
%define api.prefix {tqp_sql_}
%define api.token.prefix {TOKEN_}
%define api.location.type {Span}
%define api.header.include {"frontend/grammar.h"}
%define parse.error custom
%param {Parser *parser}

%code requires {
#include "frontend/parser.h"
}

%code provides {
int tqp_sql_lex(TQP_SQL_STYPE *value, Span *span, Parser *parser);
}

%code {
#include "support/names.h"

#include <string.h>

/* The parser's stack lives in the arena, so an action may fail at any point. */
#define YYMALLOC(size) arena_allocate(parser->arena, size, 1)
#define YYFREE(memory) ((void)(memory))
#define YYMAXDEPTH (10 * NESTING_LIMIT)
#define YYLLOC_DEFAULT(span, parts, count)                                              \
    ((span) = (Span){(count) ? YYRHSLOC(parts, 1).begin : YYRHSLOC(parts, 0).end, \
                     YYRHSLOC(parts, count).end})

/* NODE(kind, span, fields...) */
#define NODE(name, ...) ast_create(parser->arena, (Ast){.kind = AST_##name, .span = __VA_ARGS__})
#define ITEMS(...) gather(parser, (Ast *[]){__VA_ARGS__, NULL})
#define APPEND(node, item) ast_append(parser->arena, node, item)
#define OPERATOR(span, symbol, ...) \
    NODE(OPERATOR, span, .text = symbol, .items = ITEMS(__VA_ARGS__))
#define SPELLED(span, name, ...) \
    NODE(CALL, span, .text = name, .flags = FLAG_SPELLED, .items = ITEMS(__VA_ARGS__))
#define SUBQUERY(name, span, query_span, ...) \
    NODE(name, span, .source = source_text(parser, query_span), __VA_ARGS__)

/* With custom syntax errors, bison calls this only when its stack is full. */
static void tqp_sql_error(const Span *span, Parser *parser, const char *message)
{
    (void)message;
    fail_for_nesting(parser->arena, *span);
}

/* The nodes up to the first null. */
static AstList gather(Parser *parser, Ast *const *nodes)
{
    AstList list = {0};
    for (; *nodes; nodes++)
        PUSH(parser->arena, list, *nodes);
    return list;
}

static Ast *flagged(Ast *node, unsigned flags)
{
    node->flags |= flags;
    return node;
}

/* Chains of AND, OR and UNION stay flat, so that their length is no depth. */
static Ast *chain(Parser *parser, Ast link, Ast *left, Ast *right)
{
    if (left->kind == link.kind && left->function == link.function && left->flags == link.flags)
        return APPEND(left, right);
    link.items = ITEMS(left, right);
    return ast_create(parser->arena, link);
}

static Ast *logic(Parser *parser, Span span, Function function, Ast *left, Ast *right)
{
    return chain(parser, (Ast){.kind = AST_LOGIC, .span = span, .function = function}, left, right);
}

static Ast *cast(Parser *parser, Span span, Ast *operand, Ast *type)
{
    return NODE(CAST, span, .function = FUNCTION_CAST, .children = {operand, type});
}

/* The sign is part of a number, or the least BIGINT could not be written. */
static Ast *negate(Parser *parser, Span span, Ast *operand)
{
    if (operand->kind != AST_NUMBER)
        return OPERATOR(span, "-", operand);
    const char *text = operand->text;
    return NODE(NUMBER, span,
                .text = text[0] == '-' ? text + 1 : arena_format(parser->arena, "-%s", text));
}

static Function opposite(Function comparison)
{
    switch (comparison) {
    case FUNCTION_EQUAL: return FUNCTION_NOT_EQUAL;
    case FUNCTION_NOT_EQUAL: return FUNCTION_EQUAL;
    case FUNCTION_LESS: return FUNCTION_GREATER_EQUAL;
    case FUNCTION_LESS_EQUAL: return FUNCTION_GREATER;
    case FUNCTION_GREATER: return FUNCTION_LESS_EQUAL;
    default: return FUNCTION_LESS;
    }
}

/* Makes `alias` name `operand`. Without an alias, the operand stands alone. */
static Ast *aliased(Parser *parser, Ast *operand, const Ast *alias)
{
    if (!alias)
        return operand;
    return NODE(ALIAS, alias->span, .text = alias->text, .items = alias->items,
                .children = {operand});
}

static Ast *query(Parser *parser, Span span, Ast *with, Ast *body, Ast *order, const Ast *limits)
{
    if (!with && !order && !limits)
        return body;
    return NODE(QUERY, span, .children = {with, body, order, limits ? limits->children[0] : NULL,
                                          limits ? limits->children[1] : NULL});
}

static Ast *join(Parser *parser, Span span, const Ast *kind, Ast *left, Ast *right, Ast *condition,
                 Ast *names)
{
    return NODE(JOIN, span, .join_kind = kind->join_kind, .flags = kind->flags,
                .children = {left, right, condition, names});
}
}

%union {
    Ast *node;
    const char *text;
    unsigned flags;
    Function function;
}

%token END_OF_INPUT 0
%token <text> IDENTIFIER STRING NUMBER PARAMETER
%token NOT_EQUAL LESS_EQUAL GREATER_EQUAL CONCATENATE QUOTIENT COLONS
/* No rule accepts these. */
%token RESERVED OPERATOR STRAY

%token ALL AND ANTI ANY AS ASC BETWEEN BOTH CASE CAST CHECK CONSTRAINT CREATE CROSS DESC DISTINCT
%token ELSE END EXCEPT FALSE FOR FROM FULL GROUP HAVING IN INNER INTERSECT INTO IS ISNULL JOIN
%token LATERAL LEADING LIKE LIMIT NATURAL NOT NOTNULL NULL OFFSET ON OR ORDER OUTER PRIMARY SELECT
%token SEMI TABLE THEN TO TRAILING TRUE TRY_CAST UNION UNIQUE USING WHEN WHERE WITH
/* Keywords that may also be names of some sort. */
%token <text> BY DROP ESCAPE EXISTS EXTRACT FILTER FIRST IF INSERT INTERVAL KEY LAST LEFT
%token <text> MATERIALIZED NULLS POSITION PRECISION REPLACE RIGHT SET SUBSTRING TEMPORARY TRIM
%token <text> UNIT VALUES VARYING VIEW WITHOUT

%type <node> statement created_name dropped_name table_elements table_element constraints
%type <node> constraint key check setting
%type <node> query bare_query enclosed_query query_term simple_query with ctes cte rows
%type <node> select_items select_item from_clause where groups having
%type <node> order optional_order order_keys order_key limits optional_limits limit offset
%type <node> tables table table_source joined_table join_kind alias optional_alias
%type <node> names enclosed_names optional_names
%type <node> expression predicate expressions arguments operand primary literal boolean
%type <node> optional_expression cases otherwise call filter spelled_call type numbers
%type <text> name plain_name function_name table_name type_name trim_side date_part
%type <flags> create quantifier set_quantifier direction null_order negation
%type <function> comparison

%left UNION EXCEPT
%left INTERSECT
%left OR
%left AND
%precedence NOT
%left IS ISNULL NOTNULL
%nonassoc '=' '<' '>' NOT_EQUAL LESS_EQUAL GREATER_EQUAL
%left CONCATENATE
%left '+' '-'
%left '*' '/' '%' QUOTIENT
%precedence SIGN
%precedence COLONS
/* In ((SELECT 1)), both pairs of parentheses belong to the query. */
%precedence ')'
%left JOIN CROSS INNER LEFT RIGHT FULL SEMI ANTI NATURAL

%%

script
    : optional_statement
    | script ';' optional_statement
    ;

optional_statement
    : %empty
    | statement                         { add_statement(parser, $1, @1); }
    ;

/* Statements. The position of each is that of the name it acts on. */

statement
    : query
    | create TABLE created_name '(' table_elements ')'
        { $$ = NODE(CREATE_TABLE, $3->span, .text = $3->text, .flags = $1 | $3->flags,
                    .items = $5->items); }
    | create TABLE created_name optional_names AS query
        { $$ = NODE(CREATE_TABLE, $3->span, .text = $3->text, .flags = $1 | $3->flags,
                    .items = ast_items($4), .children = {$6}); }
    | create VIEW created_name optional_names AS query
        { $$ = NODE(CREATE_VIEW, $3->span, .text = $3->text, .flags = $1 | $3->flags,
                    .items = ast_items($4), .children = {$6}); }
    | INSERT INTO table_name query
        { $$ = NODE(INSERT, @3, .text = $3, .children = {$4}); }
    | INSERT INTO table_name enclosed_names query
        { $$ = NODE(INSERT, @3, .text = $3, .items = $4->items, .children = {$5}); }
    | DROP TABLE dropped_name
        { $$ = NODE(DROP_TABLE, $3->span, .text = $3->text, .flags = $3->flags); }
    | DROP VIEW dropped_name
        { $$ = NODE(DROP_VIEW, $3->span, .text = $3->text, .flags = $3->flags); }
    | SET name assignment setting       { $$ = NODE(SET, @2, .text = $2, .children = {$4}); }
    ;

create
    : CREATE temporary                  { $$ = 0; }
    | CREATE OR REPLACE temporary       { $$ = FLAG_OR_REPLACE; }
    ;

/* Every table lasts as long as its connection. */
temporary: %empty | TEMPORARY ;

created_name
    : table_name                        { $$ = NODE(NAME, @1, .text = $1); }
    | IF NOT EXISTS table_name
        { $$ = NODE(NAME, @4, .text = $4, .flags = FLAG_IF_NEEDED); }
    ;

dropped_name
    : table_name                        { $$ = NODE(NAME, @1, .text = $1); }
    | IF EXISTS table_name
        { $$ = NODE(NAME, @3, .text = $3, .flags = FLAG_IF_NEEDED); }
    ;

table_elements
    : table_element                     { $$ = NODE(LIST, @$, .items = ITEMS($1)); }
    | table_elements ',' table_element  { $$ = APPEND($1, $3); }
    ;

table_element
    : name type constraints
        { $$ = NODE(COLUMN_DEFINITION, @1, .text = $1, .items = $3->items, .children = {$2}); }
    | constraint_name key enclosed_names
        { $$ = NODE(KEY, @2, .flags = $2->flags, .items = $3->items); }
    | constraint_name check             { $$ = $2; }
    ;

constraints
    : %empty                                    { $$ = NODE(LIST, @$); }
    | constraints constraint_name constraint    { $$ = APPEND($1, $3); }
    | constraints constraint_name NULL          { $$ = $1; }
    ;

constraint_name: %empty | CONSTRAINT name ;

constraint
    : NOT NULL                          { $$ = NODE(NOT_NULL, @$); }
    | key
    | check
    ;

check
    : CHECK '(' expression ')'
        { $$ = NODE(CHECK, @$, .source = source_text(parser, @3), .children = {$3}); }
    ;

key
    : PRIMARY KEY                       { $$ = NODE(KEY, @$, .flags = FLAG_PRIMARY); }
    | UNIQUE                            { $$ = NODE(KEY, @$); }
    ;

assignment: '=' | TO ;

setting
    : boolean
    | STRING                            { $$ = NODE(STRING, @$, .text = $1); }
    | NUMBER                            { $$ = NODE(NUMBER, @$, .text = $1); }
    | '-' NUMBER                        { $$ = negate(parser, @$, NODE(NUMBER, @2, .text = $2)); }
    | name                              { $$ = NODE(NAME, @$, .text = $1); }
    | ON                                { $$ = NODE(NAME, @$, .text = "on"); }
    ;

/* Queries */

query: bare_query | enclosed_query ;

enclosed_query
    : '(' bare_query ')'                { $$ = $2; }
    | '(' enclosed_query ')'            { $$ = $2; }
    ;

bare_query
    : simple_query
    | query_term order optional_limits  { $$ = query(parser, @$, NULL, $1, $2, $3); }
    | query_term limits                 { $$ = query(parser, @$, NULL, $1, NULL, $2); }
    | with query_term optional_order optional_limits
                                        { $$ = query(parser, @$, $1, $2, $3, $4); }
    ;

query_term: simple_query | enclosed_query ;

simple_query
    : SELECT quantifier select_items from_clause where groups having
        { $$ = NODE(SELECT, @$, .flags = $2, .children = {$3, $4, $5, $6, $7}); }
    | FROM tables SELECT quantifier select_items where groups having
        { $$ = NODE(SELECT, @$, .flags = $4, .children = {$5, $2, $6, $7, $8}); }
    | FROM tables where groups having
        { $$ = NODE(SELECT, @$,
                    .children = {NODE(LIST, @1, .items = ITEMS(NODE(STAR, @1))), $2, $3, $4, $5}); }
    | VALUES rows                       { $$ = NODE(VALUES, @$, .items = $2->items); }
    | query_term UNION set_quantifier query_term
        { $$ = chain(parser, (Ast){.kind = AST_UNION, .span = @2, .flags = $3}, $1, $4); }
    | query_term INTERSECT set_quantifier query_term
        { $$ = NODE(INTERSECT, @2, .flags = $3, .items = ITEMS($1, $4)); }
    | query_term EXCEPT set_quantifier query_term
        { $$ = NODE(EXCEPT, @2, .flags = $3, .items = ITEMS($1, $4)); }
    ;

quantifier
    : %empty                            { $$ = 0; }
    | ALL                               { $$ = 0; }
    | DISTINCT                          { $$ = FLAG_DISTINCT; }
    ;

set_quantifier
    : %empty                            { $$ = 0; }
    | DISTINCT                          { $$ = 0; }
    | ALL                               { $$ = FLAG_ALL; }
    ;

with: WITH ctes                         { $$ = $2; } ;

ctes
    : cte                               { $$ = NODE(LIST, @$, .items = ITEMS($1)); }
    | ctes ',' cte                      { $$ = APPEND($1, $3); }
    ;

cte
    : name optional_names AS materialized enclosed_query
        { $$ = NODE(ALIAS, @1, .text = $1, .items = ast_items($2), .children = {$5}); }
    ;

/* A hint that cannot change the result. */
materialized: %empty | MATERIALIZED | NOT MATERIALIZED ;

rows
    : '(' expressions ')'               { $$ = NODE(LIST, @$, .items = ITEMS($2)); }
    | rows ',' '(' expressions ')'      { $$ = APPEND($1, $4); }
    ;

select_items
    : select_item                       { $$ = NODE(LIST, @$, .items = ITEMS($1)); }
    | select_items ',' select_item      { $$ = APPEND($1, $3); }
    ;

select_item
    : expression
    | expression IDENTIFIER             { $$ = NODE(ALIAS, @$, .text = $2, .children = {$1}); }
    | expression AS name                { $$ = NODE(ALIAS, @$, .text = $3, .children = {$1}); }
    | expression AS STRING              { $$ = NODE(ALIAS, @$, .text = $3, .children = {$1}); }
    | '*'                               { $$ = NODE(STAR, @$); }
    ;

from_clause
    : %empty                            { $$ = NULL; }
    | FROM tables                       { $$ = $2; }
    ;

where
    : %empty                            { $$ = NULL; }
    | WHERE expression                  { $$ = $2; }
    ;

groups
    : %empty                            { $$ = NULL; }
    | GROUP BY expressions              { $$ = $3; }
    | GROUP BY '(' ')'                  { $$ = NODE(LIST, @$); }
    | GROUP BY ALL                      { $$ = NODE(LIST, @$, .flags = FLAG_ALL); }
    ;

having
    : %empty                            { $$ = NULL; }
    | HAVING expression                 { $$ = $2; }
    ;

optional_order: %empty { $$ = NULL; } | order ;

order
    : ORDER BY order_keys               { $$ = $3; }
    | ORDER BY ALL direction null_order
        { $$ = NODE(LIST, @$, .items = ITEMS(NODE(ORDER, @3, .flags = FLAG_ALL | $4 | $5))); }
    ;

order_keys
    : order_key                         { $$ = NODE(LIST, @$, .items = ITEMS($1)); }
    | order_keys ',' order_key          { $$ = APPEND($1, $3); }
    ;

order_key
    : expression direction null_order
        { $$ = NODE(ORDER, @$, .flags = $2 | $3, .children = {$1}); }
    ;

direction
    : %empty                            { $$ = 0; }
    | ASC                               { $$ = 0; }
    | DESC                              { $$ = FLAG_DESCENDING; }
    ;

null_order
    : %empty                            { $$ = 0; }
    | NULLS FIRST                       { $$ = FLAG_NULLS_FIRST; }
    | NULLS LAST                        { $$ = FLAG_NULLS_LAST; }
    ;

optional_limits: %empty { $$ = NULL; } | limits ;

limits
    : limit                             { $$ = NODE(LIST, @$, .children = {$1, NULL}); }
    | offset                            { $$ = NODE(LIST, @$, .children = {NULL, $1}); }
    | limit offset                      { $$ = NODE(LIST, @$, .children = {$1, $2}); }
    | offset limit                      { $$ = NODE(LIST, @$, .children = {$2, $1}); }
    ;

limit
    : LIMIT expression                  { $$ = $2; }
    | LIMIT ALL                         { $$ = NODE(NULL, @2); }
    ;

offset: OFFSET expression               { $$ = $2; } ;

/* Tables */

tables
    : table
    | tables ',' table                  { $$ = NODE(JOIN, @$, .children = {$1, $3}); }
    ;

/* Any table may read those to its left, so LATERAL adds nothing. */
table
    : table_source optional_alias           { $$ = aliased(parser, $1, $2); }
    | LATERAL table_source optional_alias   { $$ = aliased(parser, $2, $3); }
    | '(' joined_table ')' alias            { $$ = aliased(parser, $2, $4); }
    | joined_table
    ;

table_source
    : table_name                        { $$ = NODE(TABLE, @$, .text = $1); }
    | STRING                            { $$ = NODE(FILE, @$, .text = $1); }
    | function_name '(' arguments ')'
        { $$ = NODE(TABLE_FUNCTION, @$, .text = $1, .items = $3->items); }
    | enclosed_query                    %prec SIGN
    ;

joined_table
    : '(' joined_table ')'              { $$ = $2; }
    | table CROSS JOIN table            { $$ = NODE(JOIN, @$, .children = {$1, $4}); }
    | table join_kind table ON expression
        { $$ = join(parser, @$, $2, $1, $3, $5, NULL); }
    | table join_kind table USING enclosed_names
        { $$ = join(parser, @$, $2, $1, $3, NULL, $5); }
    | table NATURAL join_kind table     %prec NATURAL
        { $$ = join(parser, @$, flagged($3, FLAG_NATURAL), $1, $4, NULL, NULL); }
    ;

join_kind
    : JOIN                              { $$ = NODE(JOIN, @$, .join_kind = JOIN_INNER); }
    | INNER JOIN                        { $$ = NODE(JOIN, @$, .join_kind = JOIN_INNER); }
    | LEFT outer JOIN                   { $$ = NODE(JOIN, @$, .join_kind = JOIN_LEFT); }
    | RIGHT outer JOIN  { $$ = NODE(JOIN, @$, .join_kind = JOIN_LEFT, .flags = FLAG_SWAPPED); }
    | FULL outer JOIN                   { $$ = NODE(JOIN, @$, .join_kind = JOIN_FULL); }
    | SEMI JOIN                         { $$ = NODE(JOIN, @$, .join_kind = JOIN_SEMI); }
    | ANTI JOIN                         { $$ = NODE(JOIN, @$, .join_kind = JOIN_ANTI); }
    ;

outer: %empty | OUTER ;

optional_alias: %empty { $$ = NULL; } | alias ;

alias
    : name optional_names               { $$ = NODE(NAME, @1, .text = $1, .items = ast_items($2)); }
    | AS name optional_names            { $$ = NODE(NAME, @2, .text = $2, .items = ast_items($3)); }
    ;

/* Expressions, from the loosest to the tightest */

expressions
    : expression                        { $$ = NODE(LIST, @$, .items = ITEMS($1)); }
    | expressions ',' expression        { $$ = APPEND($1, $3); }
    ;

expression
    : expression OR expression          { $$ = logic(parser, @$, FUNCTION_OR, $1, $3); }
    | expression AND expression         { $$ = logic(parser, @$, FUNCTION_AND, $1, $3); }
    | NOT expression    { $$ = NODE(LOGIC, @$, .function = FUNCTION_NOT, .items = ITEMS($2)); }
    | expression IS negation NULL       { $$ = NODE(IS_NULL, @$, .flags = $3, .items = ITEMS($1)); }
    | expression ISNULL                 { $$ = NODE(IS_NULL, @$, .items = ITEMS($1)); }
    | expression NOTNULL    { $$ = NODE(IS_NULL, @$, .flags = FLAG_NEGATED, .items = ITEMS($1)); }
    | expression IS negation boolean
        { $$ = NODE(COMPARISON, @$, .function = FUNCTION_NOT_DISTINCT, .flags = $3,
                    .items = ITEMS(cast(parser, @1, $1, NODE(TYPE, @4, .text = "BOOLEAN")), $4)); }
    | expression IS negation DISTINCT FROM expression   %prec IS
        { $$ = NODE(COMPARISON, @$, .function = FUNCTION_NOT_DISTINCT, .flags = $3 ^ FLAG_NEGATED,
                    .items = ITEMS($1, $6)); }
    | expression comparison expression  %prec '='
        { $$ = NODE(COMPARISON, @$, .function = $2, .items = ITEMS($1, $3)); }
    | expression comparison ANY enclosed_query
        { $$ = SUBQUERY(ANY, @$, @4, .function = $2, .children = {$4, $1}); }
    | expression comparison ALL enclosed_query
        { $$ = SUBQUERY(ANY, @$, @4, .function = opposite($2), .flags = FLAG_NEGATED,
                        .children = {$4, $1}); }
    | predicate
    | operand
    ;

comparison
    : '='                               { $$ = FUNCTION_EQUAL; }
    | NOT_EQUAL                         { $$ = FUNCTION_NOT_EQUAL; }
    | '<'                               { $$ = FUNCTION_LESS; }
    | LESS_EQUAL                        { $$ = FUNCTION_LESS_EQUAL; }
    | '>'                               { $$ = FUNCTION_GREATER; }
    | GREATER_EQUAL                     { $$ = FUNCTION_GREATER_EQUAL; }
    ;

negation
    : %empty                            { $$ = 0; }
    | NOT                               { $$ = FLAG_NEGATED; }
    ;

predicate
    : operand negation BETWEEN operand AND operand
        { $$ = NODE(BETWEEN, @$, .flags = $2, .items = ITEMS($1, $4, $6)); }
    | operand negation LIKE operand
        { $$ = NODE(LIKE, @$, .flags = $2, .items = ITEMS($1, $4)); }
    | operand negation LIKE operand ESCAPE operand
        { $$ = NODE(LIKE, @$, .flags = $2, .items = ITEMS($1, $4, $6)); }
    | operand negation IN enclosed_query
        { $$ = SUBQUERY(ANY, @$, @4, .function = FUNCTION_EQUAL, .flags = $2,
                        .children = {$4, $1}); }
    | operand negation IN '(' expressions ')'
        {
            $$ = NODE(IN, @$, .flags = $2, .items = ITEMS($1));
            FOR_EACH (value, $5->items)
                APPEND($$, value);
        }
    ;

operand
    : operand CONCATENATE operand       { $$ = OPERATOR(@$, "||", $1, $3); }
    | operand '+' operand               { $$ = OPERATOR(@$, "+", $1, $3); }
    | operand '-' operand               { $$ = OPERATOR(@$, "-", $1, $3); }
    | operand '*' operand               { $$ = OPERATOR(@$, "*", $1, $3); }
    | operand '/' operand               { $$ = OPERATOR(@$, "/", $1, $3); }
    | operand QUOTIENT operand          { $$ = OPERATOR(@$, "//", $1, $3); }
    | operand '%' operand               { $$ = OPERATOR(@$, "%", $1, $3); }
    | '+' operand   %prec SIGN          { $$ = OPERATOR(@$, "+", $2); }
    | '-' operand   %prec SIGN          { $$ = negate(parser, @$, $2); }
    | operand COLONS type               { $$ = cast(parser, @$, $1, $3); }
    | primary
    ;

primary
    : literal
    | name                              { $$ = NODE(COLUMN, @$, .text = $1); }
    | name '.' name                     { $$ = NODE(COLUMN, @$, .qualifier = $1, .text = $3); }
    | name '.' '*'                      { $$ = NODE(STAR, @$, .qualifier = $1); }
    | name '.' name '.'                 { $$ = NULL; refuse(parser, @1, "a schema name"); }
    | '(' expression ')'                { $$ = $2; }
    | '(' expression ',' expressions ')'
        { $$ = NULL; refuse(parser, @$, "a row of several values"); }
    | enclosed_query    %prec SIGN      { $$ = SUBQUERY(SUBQUERY, @$, @1, .children = {$1}); }
    | EXISTS enclosed_query             { $$ = SUBQUERY(EXISTS, @$, @2, .children = {$2}); }
    | CASE optional_expression cases otherwise END
        { $$ = NODE(CASE, @$, .items = $3->items, .children = {$2, $4}); }
    | CAST '(' expression AS type ')'   { $$ = cast(parser, @$, $3, $5); }
    | TRY_CAST '(' expression AS type ')'
        { $$ = NODE(CAST, @$, .function = FUNCTION_TRY_CAST, .children = {$3, $5}); }
    | IDENTIFIER STRING
        { $$ = cast(parser, @$, NODE(STRING, @2, .text = $2), NODE(TYPE, @1, .text = $1)); }
    | INTERVAL STRING
        { $$ = cast(parser, @$, NODE(STRING, @2, .text = $2), NODE(TYPE, @1, .text = $1)); }
    | INTERVAL literal UNIT             { $$ = NODE(INTERVAL, @$, .text = $3, .items = ITEMS($2)); }
    | INTERVAL literal UNIT TO
        { $$ = NULL; refuse(parser, @4, "a range of INTERVAL units"); }
    | INTERVAL '(' expression ')' UNIT  { $$ = NODE(INTERVAL, @$, .text = $5, .items = ITEMS($3)); }
    | call
    | spelled_call
    ;

literal
    : NULL                              { $$ = NODE(NULL, @$); }
    | NUMBER                            { $$ = NODE(NUMBER, @$, .text = $1); }
    | STRING                            { $$ = NODE(STRING, @$, .text = $1); }
    | PARAMETER                         { $$ = NODE(PARAMETER, @$, .text = $1); }
    | boolean
    ;

boolean
    : TRUE                              { $$ = NODE(BOOLEAN, @$, .text = "true"); }
    | FALSE                             { $$ = NODE(BOOLEAN, @$, .text = "false"); }
    ;

optional_expression: %empty { $$ = NULL; } | expression ;

cases
    : WHEN expression THEN expression       { $$ = NODE(LIST, @$, .items = ITEMS($2, $4)); }
    | cases WHEN expression THEN expression { $$ = APPEND(APPEND($1, $3), $5); }
    ;

otherwise
    : %empty                            { $$ = NULL; }
    | ELSE expression                   { $$ = $2; }
    ;

call
    : function_name '(' quantifier arguments ')' filter
        { $$ = NODE(CALL, @$, .text = $1, .flags = $3, .items = $4->items, .children = {$6}); }
    | function_name '(' quantifier arguments ORDER
        { $$ = NULL; refuse(parser, @5, "ORDER BY within an aggregate"); }
    ;

arguments
    : %empty                            { $$ = NODE(LIST, @$); }
    | '*'                               { $$ = NODE(LIST, @$, .items = ITEMS(NODE(STAR, @$))); }
    | expressions
    ;

filter
    : %empty                            { $$ = NULL; }
    | FILTER '(' WHERE expression ')'   { $$ = $4; }
    | FILTER '(' expression ')'         { $$ = $3; }
    ;

spelled_call
    : EXTRACT '(' date_part FROM expression ')'
        { $$ = SPELLED(@$, "date_part", NODE(STRING, @3, .text = $3), $5); }
    | POSITION '(' operand IN operand ')'           { $$ = SPELLED(@$, "position", $5, $3); }
    | SUBSTRING '(' expressions ')'
        { $$ = NODE(CALL, @$, .text = "substring", .flags = FLAG_SPELLED, .items = $3->items); }
    | SUBSTRING '(' expression FROM expression ')'  { $$ = SPELLED(@$, "substring", $3, $5); }
    | SUBSTRING '(' expression FROM expression FOR expression ')'
        { $$ = SPELLED(@$, "substring", $3, $5, $7); }
    | SUBSTRING '(' expression FOR expression ')'
        { $$ = SPELLED(@$, "substring", $3, NODE(NUMBER, @4, .text = "1"), $5); }
    | TRIM '(' trim_side expressions ')'
        { $$ = NODE(CALL, @$, .text = $3, .flags = FLAG_SPELLED, .items = $4->items); }
    | TRIM '(' trim_side FROM expression ')'        { $$ = SPELLED(@$, $3, $5); }
    | TRIM '(' trim_side expression FROM expression ')' { $$ = SPELLED(@$, $3, $6, $4); }
    ;

date_part
    : name                              { $$ = name_in_lower_case(parser->arena, $1); }
    | STRING
    ;

trim_side
    : %empty                            { $$ = "trim"; }
    | BOTH                              { $$ = "trim"; }
    | LEADING                           { $$ = "ltrim"; }
    | TRAILING                          { $$ = "rtrim"; }
    ;

/* Types and names */

type
    : type_name                         { $$ = NODE(TYPE, @$, .text = $1); }
    | type_name '(' numbers ')'         { $$ = NODE(TYPE, @$, .text = $1, .items = $3->items); }
    ;

type_name
    : IDENTIFIER
    | INTERVAL
    | IDENTIFIER PRECISION              { $$ = arena_format(parser->arena, "%s %s", $1, $2); }
    | IDENTIFIER VARYING                { $$ = arena_format(parser->arena, "%s %s", $1, $2); }
    | IDENTIFIER WITHOUT IDENTIFIER IDENTIFIER
        { $$ = arena_format(parser->arena, "%s %s %s %s", $1, $2, $3, $4); }
    ;

numbers
    : NUMBER                { $$ = NODE(LIST, @$, .items = ITEMS(NODE(NUMBER, @1, .text = $1))); }
    | numbers ',' NUMBER                { $$ = APPEND($1, NODE(NUMBER, @3, .text = $3)); }
    ;

optional_names: %empty { $$ = NULL; } | enclosed_names ;

enclosed_names: '(' names ')'           { $$ = $2; } ;

names
    : name                  { $$ = NODE(LIST, @$, .items = ITEMS(NODE(NAME, @1, .text = $1))); }
    | names ',' name                    { $$ = APPEND($1, NODE(NAME, @3, .text = $3)); }
    ;

table_name
    : name
    | name '.' name                     { $$ = NULL; refuse(parser, @1, "a schema name"); }
    ;

function_name
    : plain_name                        { $$ = name_in_lower_case(parser->arena, $1); }
    | LEFT                              { $$ = "left"; }
    | RIGHT                             { $$ = "right"; }
    ;

/* These keywords mean something else before a parenthesis. */
name: plain_name | EXISTS | EXTRACT | INTERVAL | POSITION | SUBSTRING | TRIM | VALUES ;

plain_name
    : IDENTIFIER | BY | DROP | ESCAPE | FILTER | FIRST | IF | INSERT | KEY | LAST | MATERIALIZED
    | NULLS | PRECISION | REPLACE | SET | TEMPORARY | UNIT | VARYING | VIEW | WITHOUT
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser)
{
    (void)context;
    fail_for_syntax(parser);
}
