/* Finds a statement's parameters in its syntax tree, for those who must know
 * their types before there are values. */

#include "frontend/types.h"
#include "support/names.h"

#include <stdlib.h>

/* `cast` is the type that the node's parent converts it to, or null. */
static void collect_uses(Arena *arena, const Ast *node, const Ast *cast, DeclaredParameters *uses)
{
    if (!node)
        return;
    if (node->kind == AST_PARAMETER) {
        Type type = cast ? bind_type(arena, cast) : TYPE(NULL);
        PUSH(arena, *uses, (DeclaredParameter){node->text, type, node->span});
    }
    bool is_cast = node->kind == AST_CAST && node->function == FUNCTION_CAST;
    FOR_EACH (item, node->items)
        collect_uses(arena, item, NULL, uses);
    for (int index = 0; index < AST_CHILD_COUNT; index++)
        collect_uses(arena, node->children[index], is_cast ? node->cast.type : NULL, uses);
}

static int compare_positions(const void *left, const void *right)
{
    const DeclaredParameter *first = left, *second = right;
    return first->span.begin - second->span.begin;
}

DeclaredParameters ast_parameters(Arena *arena, const AstStatement *statement)
{
    DeclaredParameters uses = {0};
    collect_uses(arena, statement->root, NULL, &uses);
    if (uses.count == 0)
        return uses;
    /* A tree does not keep all of its parts in the order of the text. */
    qsort(uses.items, uses.count, sizeof *uses.items, compare_positions);

    /* The first use of each name moves to the front of the same list. */
    DeclaredParameters parameters = {uses.items, 0, uses.capacity};
    NameIndex names = {0};
    FOR_EACH (use, uses) {
        int earlier = name_index_find(&names, use.name);
        if (earlier == NOT_FOUND) {
            name_index_add(arena, &names, use.name);
            parameters.items[parameters.count++] = use;
        } else if (parameters.items[earlier].type.kind == TYPE_NULL) {
            parameters.items[earlier].type = use.type;
        }
    }
    return parameters;
}
