/* The tables and views of a connection. They share one set of names.
 *
 * Entries may be put, removed and held from any number of threads. An entry that
 * is replaced or removed lives on until the last who holds it lets go. */
#pragma once

#include "runtime/table.h"
#include "support/names.h"

#include <pthread.h>

/* Tables that live in files are the engine's, which says how to reach them. */
typedef struct FileTable FileTable;

typedef struct {
    /* Runs inside `arena_try`. The table has at least these columns, and lasts until the next load.
     */
    Table *(*load)(FileTable *files, Arena *arena, const Resources *resources, const char *name,
                   NameList columns);
    void (*destroy)(FileTable *files);
} FileOperations;

/* Exactly one of `table`, `files` and `view_definition` is set. */
typedef struct CatalogEntry {
    const char *name;
    Table *table;
    LIST(OrdinalList) unique_keys; /* of `table` */
    const char *table_definition;  /* its CREATE TABLE, if that has CHECK constraints */
    FileTable *files;
    const char *view_definition;

    Arena arena;
    atomic_int holders; /* of which the catalog is one */
    struct CatalogEntry *next;
} CatalogEntry;

typedef struct {
    CatalogEntry *first;
    pthread_mutex_t lock; /* guards the list */
    /* Taken to watch a table, to read one that lives in files, and to destroy an entry. */
    pthread_mutex_t turn;
    const FileOperations *file_operations;
} Catalog;

void catalog_initialise(Catalog *catalog);
void catalog_release(Catalog *catalog);

/* These two are for a call that has the connection to itself. The first returns
 * null if there is no such entry. */
CatalogEntry *catalog_find(const Catalog *catalog, const char *name);
NameList catalog_names(const Catalog *catalog, Arena *arena);

/* Returns null if there is no such entry. */
CatalogEntry *catalog_hold(Catalog *catalog, const char *name);
/* Accepts null. The caller must not have the turn. */
void catalog_let_go(Catalog *catalog, CatalogEntry *entry);

/* Adds a copy of `entry` in place of any other of its name, and takes its table
 * or files. If it fails in `arena`, it has changed and taken nothing. */
void catalog_put(Catalog *catalog, Arena *arena, const CatalogEntry *entry);
/* Does nothing if there is no such entry. */
void catalog_remove(Catalog *catalog, const char *name);
