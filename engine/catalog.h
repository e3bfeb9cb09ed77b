/* The tables and views of a connection. They share one set of names. */
#pragma once

#include "engine/file_table.h"
#include "frontend/frontend.h"

/* Exactly one of `table`, `files` and `view_definition` is set. */
typedef struct CatalogEntry {
    const char *name;
    Table *table;
    LIST(OrdinalList) unique_keys; /* of `table` */
    const char *table_definition;  /* its CREATE TABLE, if that has CHECK constraints */
    FileTable *files;
    const char *view_definition;

    Arena arena;
    struct CatalogEntry *next;
} CatalogEntry;

typedef struct {
    CatalogEntry *first;
} Catalog;

/* Returns null if there is no such entry. */
CatalogEntry *catalog_find(const Catalog *catalog, const char *name);
NameList catalog_names(const Catalog *catalog, Arena *arena);

/* Adds a copy of `entry` in place of any other of its name, and takes its table
 * or files. If it fails in `arena`, it has changed and taken nothing. */
void catalog_put(Catalog *catalog, Arena *arena, const CatalogEntry *entry);
/* Does nothing if there is no such entry. */
void catalog_remove(Catalog *catalog, const char *name);
void catalog_release(Catalog *catalog);
