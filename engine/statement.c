/* Each statement changes the connection as its very last step, so that one
 * that fails has changed nothing. */

#include "engine/statement.h"

#include "engine/insert.h"
#include "engine/schema.h"
#include "runtime/api/result.h"
#include "support/names.h"

static const char *kind_name(bool is_view)
{
    return is_view ? "view" : "table";
}

/* Whether a CREATE is to go ahead. */
static bool may_create(Job *job, const Statement *statement)
{
    const CatalogEntry *entry = catalog_find(&job->connection->catalog, statement->name);
    if (!entry)
        return true;
    if (statement->if_needed)
        return false;
    bool is_view = entry->view_definition != NULL;
    if (!statement->or_replace || is_view != (statement->kind == STATEMENT_CREATE_VIEW))
        fail(&job->arena, ERROR_QUERY, statement->name_span, "%s \"%s\" already exists",
             kind_name(is_view), entry->name);
    return true;
}

static int64_t create_table(Job *job, const Statement *statement)
{
    TableSource schema = {.name = statement->name,
                          .columns = statement->columns.items,
                          .column_count = (int)statement->columns.count};
    job->new_table = schema_create_table(&job->arena, job->connection->resources.memory, &schema);
    if (statement->query)
        store_query(job, statement->query, job->new_table);
    int64_t rows = table_rows(job->new_table);
    job_publish(job, (CatalogEntry){.name = statement->name,
                                    .table_definition = statement->table_definition,
                                    .unique_keys = {statement->unique_keys.items,
                                                    statement->unique_keys.count, 0}});
    return rows;
}

/* The entry that a statement names, which must be of the kind that it expects. */
static CatalogEntry *find_target(Job *job, const Statement *statement, bool is_view)
{
    const Catalog *catalog = &job->connection->catalog;
    CatalogEntry *entry = catalog_find(catalog, statement->name);
    if (!entry)
        fail_for_name(&job->arena, statement->name_span, statement->name,
                      catalog_names(catalog, &job->arena), "%s \"%s\" does not exist",
                      kind_name(is_view), statement->name);
    if ((entry->view_definition != NULL) != is_view)
        fail(&job->arena, ERROR_QUERY, statement->name_span, "\"%s\" is a %s, not a %s",
             entry->name, kind_name(!is_view), kind_name(is_view));
    return entry;
}

static int64_t insert(Job *job, const Statement *statement)
{
    CatalogEntry *entry = find_target(job, statement, false);
    if (entry->files) {
        error_set(job->arena.error, ERROR_QUERY, statement->name_span,
                  "table \"%s\" is read from files, and cannot be changed", entry->name);
        error_hint(job->arena.error, "CREATE TABLE ... AS SELECT makes a copy in memory");
        fail_with_error(&job->arena);
    }
    int64_t rows_before = table_rows(entry->table);
    insert_query(job, statement->query, entry);
    return table_rows(entry->table) - rows_before;
}

static void drop(Job *job, const Statement *statement)
{
    Catalog *catalog = &job->connection->catalog;
    if (statement->if_needed && !catalog_find(catalog, statement->name))
        return;
    find_target(job, statement, statement->kind == STATEMENT_DROP_VIEW);
    catalog_remove(catalog, statement->name);
}

typedef struct {
    tqp_connection *connection;
    const Statement *statement;
} Setting;

static void assign(Arena *arena, void *context)
{
    const Setting *setting = context;
    connection_set(setting->connection, arena, setting->statement->name,
                   setting->statement->setting_value);
}

/* In SQL, a bad setting is a fault in the query, and has a position. */
static void set(Job *job, const Statement *statement)
{
    Error *error = job->arena.error;
    if (arena_try(&job->arena, error, assign, &(Setting){job->connection, statement}))
        return;
    error->span = statement->name_span;
    if (error->kind == ERROR_USAGE)
        error->kind = ERROR_QUERY;
    fail_with_error(&job->arena);
}

int64_t statement_execute(Job *job, const Statement *statement)
{
    switch (statement->kind) {
    case STATEMENT_SELECT: job_query(job, statement->query, result_capture, &job->result); break;
    case STATEMENT_CREATE_TABLE:
        return may_create(job, statement) ? create_table(job, statement) : 0;
    case STATEMENT_CREATE_VIEW:
        if (may_create(job, statement))
            job_publish(job, (CatalogEntry){.name = statement->name,
                                            .view_definition = statement->view_definition});
        break;
    case STATEMENT_INSERT: return insert(job, statement);
    case STATEMENT_DROP_TABLE:
    case STATEMENT_DROP_VIEW: drop(job, statement); break;
    case STATEMENT_SET: set(job, statement); break;
    }
    return 0;
}
