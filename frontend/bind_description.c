/* Binds DESCRIBE and SHOW TABLES. */

#include "frontend/binder.h"

Relation *bind_description(const Scope *outer, const Ast *node)
{
    fail(outer->arena, ERROR_UNSUPPORTED, node->span, "%s is not supported",
         node->kind == AST_DESCRIBE ? "DESCRIBE" : "SHOW TABLES");
}
