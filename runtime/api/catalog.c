#include "runtime/api/catalog.h"

#include <stdlib.h>

void catalog_initialise(Catalog *catalog)
{
    *catalog = (Catalog){.lock = PTHREAD_MUTEX_INITIALIZER, .turn = PTHREAD_MUTEX_INITIALIZER};
}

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

CatalogEntry *catalog_hold(Catalog *catalog, const char *name)
{
    pthread_mutex_lock(&catalog->lock);
    CatalogEntry *entry = catalog_find(catalog, name);
    if (entry)
        entry->holders++;
    pthread_mutex_unlock(&catalog->lock);
    return entry;
}

void catalog_let_go(Catalog *catalog, CatalogEntry *entry)
{
    if (!entry || --entry->holders > 0)
        return;
    pthread_mutex_lock(&catalog->turn);
    table_destroy(entry->table);
    if (entry->files)
        catalog->file_operations->destroy(entry->files);
    pthread_mutex_unlock(&catalog->turn);
    arena_release(&entry->arena);
    free(entry);
}

/* Removes the entry with a name, and adds `successor` unless it is null, in one step. */
static void replace(Catalog *catalog, const char *name, CatalogEntry *successor)
{
    pthread_mutex_lock(&catalog->lock);
    CatalogEntry **link = &catalog->first;
    while (*link && !names_equal((*link)->name, name))
        link = &(*link)->next;
    CatalogEntry *old = *link;
    if (old)
        *link = old->next;
    if (successor) {
        successor->next = catalog->first;
        catalog->first = successor;
    }
    pthread_mutex_unlock(&catalog->lock);
    catalog_let_go(catalog, old);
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
        fail_out_of_memory(arena, arena_format(arena, "creating \"%s\"", entry->name));
    *copy = *entry;
    if (!arena_try(&copy->arena, arena->error, copy_borrowed, copy)) {
        arena_release(&copy->arena);
        free(copy);
        fail_with_error(arena);
    }
    atomic_init(&copy->holders, 1);
    replace(catalog, copy->name, copy);
}

void catalog_remove(Catalog *catalog, const char *name)
{
    replace(catalog, name, NULL);
}

void catalog_release(Catalog *catalog)
{
    while (catalog->first)
        catalog_remove(catalog, catalog->first->name);
}
