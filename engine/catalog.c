#include "engine/catalog.h"

#include "frontend/names.h"

#include <stdlib.h>

CatalogEntry *catalog_find(const Catalog *catalog, const char *name)
{
    CatalogEntry *entry = catalog->first;
    while (entry && !names_equal(entry->name, name))
        entry = entry->next;
    return entry;
}

NameList catalog_names(const Catalog *catalog, Arena *arena)
{
    NameList names = {0};
    for (const CatalogEntry *entry = catalog->first; entry; entry = entry->next)
        PUSH(arena, names, entry->name);
    return names;
}

/* Replaces what an entry borrows by copies in its own arena. */
static void copy_borrowed(Arena *arena, void *context)
{
    CatalogEntry *entry = context;
    const CatalogEntry borrowed = *entry;
    entry->name = arena_format(arena, "%s", borrowed.name);
    if (borrowed.table_definition)
        entry->table_definition = arena_format(arena, "%s", borrowed.table_definition);
    if (borrowed.view_definition)
        entry->view_definition = arena_format(arena, "%s", borrowed.view_definition);

    entry->unique_keys.count = entry->unique_keys.capacity = 0;
    FOR_EACH (key, borrowed.unique_keys) {
        OrdinalList copy = {0};
        FOR_EACH (ordinal, key)
            PUSH(arena, copy, ordinal);
        PUSH(arena, entry->unique_keys, copy);
    }
}

void catalog_put(Catalog *catalog, Arena *arena, const CatalogEntry *entry)
{
    CatalogEntry *copy = malloc(sizeof *copy);
    if (!copy)
        fail(arena, ERROR_MEMORY, NO_SPAN, "out of memory while creating \"%s\"", entry->name);
    *copy = *entry;
    if (!arena_try(&copy->arena, arena->error, copy_borrowed, copy)) {
        arena_release(&copy->arena);
        free(copy);
        fail_with_error(arena);
    }
    catalog_remove(catalog, copy->name);
    copy->next = catalog->first;
    catalog->first = copy;
}

static void remove_at(CatalogEntry **link)
{
    CatalogEntry *entry = *link;
    *link = entry->next;
    table_destroy(entry->table);
    file_table_destroy(entry->files);
    arena_release(&entry->arena);
    free(entry);
}

void catalog_remove(Catalog *catalog, const char *name)
{
    CatalogEntry **link = &catalog->first;
    while (*link && !names_equal((*link)->name, name))
        link = &(*link)->next;
    if (*link)
        remove_at(link);
}

void catalog_release(Catalog *catalog)
{
    while (catalog->first)
        remove_at(&catalog->first);
}
