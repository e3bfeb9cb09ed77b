/* The syntax tree: SQL as it was written, with no name resolved.
 *
 * Every node has one shape: a kind, a text, a list of `items`, and a few
 * children whose roles depend on the kind. One walk therefore serves to print,
 * measure or search any tree. An absent clause is a null child. */
#pragma once

#include "frontend/frontend.h"

/* The binder and the passes recurse over what is nested. */
enum { NESTING_LIMIT = 500 };

typedef enum {
    AST_LIST, /* items */
    AST_NAME, /* text */
    AST_TYPE, /* text, with its numbers as items */

    /* Expressions. Operands are items, unless the comment names a child. */
    AST_NULL,
    AST_BOOLEAN,   /* text is "true" or "false" */
    AST_NUMBER,    /* text, with its sign */
    AST_STRING,    /* text */
    AST_PARAMETER, /* text is its name or number */
    AST_COLUMN,    /* text, and perhaps a qualifier */
    AST_STAR,      /* perhaps a qualifier */
    AST_OPERATOR,  /* text is its symbol */
    AST_COMPARISON,
    AST_LOGIC, /* AND or OR of any number of items, or NOT of one */
    AST_IS_NULL,
    AST_LIKE,
    AST_BETWEEN,
    AST_IN,       /* the first item is among the others */
    AST_CASE,     /* `choice`; items are pairs of WHEN and THEN */
    AST_CAST,     /* `cast` */
    AST_INTERVAL, /* text is the unit */
    AST_CALL,     /* text is the name, in lower case; `filter` */
    AST_SUBQUERY, /* `subquery` */
    AST_EXISTS,   /* `subquery` */
    AST_ANY,      /* `subquery`, whose operand is compared by `function` */

    /* Tables. A query is a table too. */
    AST_TABLE,          /* text */
    AST_FILE,           /* text */
    AST_TABLE_FUNCTION, /* text, items */
    AST_JOIN,           /* `join`, `join_kind` */
    AST_ALIAS,          /* text and items name `operand` and its columns */

    /* Queries. */
    AST_SELECT,    /* `select` */
    AST_VALUES,    /* items are lists */
    AST_UNION,     /* of any number of items */
    AST_INTERSECT, /* of two items */
    AST_EXCEPT,    /* of two items */
    AST_QUERY,     /* `query` */
    AST_ORDER,     /* `operand`, which is null for ORDER BY ALL */

    /* Statements, and their parts. Text names the table, view or setting. */
    AST_CREATE_TABLE,      /* items are columns, keys and checks; `operand` is the AS query */
    AST_COLUMN_DEFINITION, /* text; `operand` is the type; items are its constraints */
    AST_KEY,               /* items are names, of which a column's own key has none */
    AST_CHECK,             /* `operand` */
    AST_NOT_NULL,
    AST_CREATE_VIEW, /* as AST_ALIAS */
    AST_INSERT,      /* items are names; `operand` is the query */
    AST_DROP_TABLE,
    AST_DROP_VIEW,
    AST_SET, /* `operand` holds the value in its text */
    AST_KIND_COUNT
} AstKind;

typedef enum {
    FLAG_NEGATED = 1 << 0, /* NOT IN, IS NOT NULL, and the like */
    FLAG_DISTINCT = 1 << 1,
    FLAG_ALL = 1 << 2,     /* UNION ALL, GROUP BY ALL */
    FLAG_SPELLED = 1 << 3, /* a call with a syntax of its own, such as EXTRACT */
    FLAG_NATURAL = 1 << 4,
    FLAG_SWAPPED = 1 << 5, /* RIGHT JOIN */
    FLAG_DESCENDING = 1 << 6,
    FLAG_NULLS_FIRST = 1 << 7,
    FLAG_NULLS_LAST = 1 << 8,
    FLAG_PRIMARY = 1 << 9,
    FLAG_OR_REPLACE = 1 << 10,
    FLAG_IF_NEEDED = 1 << 11,
} AstFlag;

enum { AST_CHILD_COUNT = 5 };

typedef struct Ast Ast;
typedef LIST(Ast *) AstList;

struct Ast {
    AstKind kind;
    Span span;
    unsigned flags;
    int depth; /* levels of nesting, from here down */
    Function function;
    JoinKind join_kind;
    const char *text, *qualifier;
    Text source; /* of a subquery or a check, as written */
    AstList items;

    /* The grammar fills `children`; everything else reads them by name. */
    union {
        Ast *children[AST_CHILD_COUNT];
        Ast *operand;
        Ast *filter;
        struct {
            Ast *subject, *otherwise;
        } choice;
        struct {
            Ast *operand, *type;
        } cast;
        struct {
            Ast *query, *operand;
        } subquery;
        struct {
            Ast *left, *right, *condition, *shared_names;
        } join;
        struct {
            Ast *items, *from, *where, *groups, *having;
        } select;
        struct {
            Ast *with, *body, *order, *limit, *offset;
        } query;
    };
};

struct AstStatement {
    Ast *root;
    const char *name;
    Text source;
};

/* Both refuse a tree that nests beyond the limit. */
Ast *ast_create(Arena *arena, Ast node);
Ast *ast_append(Arena *arena, Ast *node, Ast *item);
_Noreturn void fail_for_nesting(Arena *arena, Span span);

/* The items of a list that may be absent. */
AstList ast_items(const Ast *list);
/* Gives every node of the tree the same position. */
void ast_relocate(Ast *node, Span span);
/* The name of a result column that has no alias. */
const char *ast_column_name(Arena *arena, const Ast *expression);
