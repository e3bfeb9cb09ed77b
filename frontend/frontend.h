/* From SQL text to plans. Both steps run inside `arena_try`, and report errors
 * through `fail`, with positions in the text that was parsed. */
#pragma once

#include "ir/plan.h"
#include "support/names.h"

typedef struct AstStatement AstStatement;
typedef LIST(AstStatement *) Script;

/* Parses any number of statements. It needs no catalog. */
Script parse_script(Arena *arena, const char *text, size_t length);
/* The statement as an indented tree, for `explain --stage ast`. */
const char *ast_print(Arena *arena, const AstStatement *statement);
bool ast_is_query(const AstStatement *statement);
/* The name from a `-- name: x` comment before the statement, or null. */
const char *ast_statement_name(const AstStatement *statement);

/* A parameter, and the type that a cast directly on it gives it: TYPE_NULL if none does. */
typedef struct {
    const char *name;
    Type type;
    Span span;
} DeclaredParameter;

typedef LIST(DeclaredParameter) DeclaredParameters;

/* Each once, in order of first use; where several casts differ, the first counts. */
DeclaredParameters ast_parameters(Arena *arena, const AstStatement *statement);

/* What the binder asks of a connection. Names compare without regard to case. */
typedef struct Environment {
    /* Each returns null if there is no such thing, or fails in `arena`. One
     * statement gets the same TableSource each time that it names a table. */
    TableSource *(*find_table)(struct Environment *, Arena *arena, const char *name, Span span);
    /* Returns the `view_definition` that created the view. */
    const char *(*find_view)(struct Environment *, const char *name);
    /* FROM 'path', read_parquet('path') or read_csv('path'). `format` is
     * "parquet", "csv", or null to go by the extension. Never returns null. */
    TableSource *(*open_file)(struct Environment *, Arena *arena, const char *path,
                              const char *format, Span span);
    /* The names of all tables and views, for hints. */
    NameList (*list_names)(struct Environment *, Arena *arena);
    /* A constant for $name. Both ? and $1 are named by their number. */
    Expression *(*find_parameter)(struct Environment *, Arena *arena, const char *name);

    bool integer_division;
    /* Where NULLs go when ORDER BY does not say. */
    bool nulls_first_ascending, nulls_first_descending;
} Environment;

typedef enum {
    STATEMENT_SELECT,
    STATEMENT_CREATE_TABLE,
    STATEMENT_CREATE_VIEW,
    STATEMENT_INSERT,
    STATEMENT_DROP_TABLE,
    STATEMENT_DROP_VIEW,
    STATEMENT_SET,
} StatementKind;

typedef struct {
    StatementKind kind;
    const char *name; /* of the table, view or setting */
    Span name_span;
    bool or_replace;
    bool if_needed; /* IF NOT EXISTS, or IF EXISTS */

    /* For SELECT, CREATE TABLE AS and INSERT. The outputs of an INSERT are the
     * table's columns, in its order and types. No output has TYPE_NULL. */
    Query *query;

    LIST(SourceColumn) columns;    /* of a new table, with or without AS */
    LIST(OrdinalList) unique_keys; /* its PRIMARY KEY and UNIQUE constraints */
    const char *table_definition;  /* the text of the CREATE TABLE, if it has CHECK constraints */
    const char *view_definition;   /* the text of the whole CREATE VIEW, which has been checked */
    const char *setting_value;
} Statement;

Statement *bind_statement(Arena *arena, const AstStatement *statement, Environment *environment);

/* A CHECK constraint. A row breaks it by making the condition FALSE. */
typedef struct {
    const char *text; /* of the condition, as written */
    Expression *condition;
} Check;

typedef LIST(Check) CheckList;

/* The constraints of a `table_definition`, over one of the query's columns for each of its own. */
CheckList bind_checks(Query *query, Environment *environment, const char *table_definition,
                      ColumnList columns);
/* Sets `checked` and `allowed` in the columns of the table that it defined. */
void derive_ranges(Arena *arena, Environment *environment, const char *table_definition,
                   TableSource *table);
