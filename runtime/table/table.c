/* A table is its columns, which are loaded side by side, each by one thread. Vectors and matrices
 * can outweigh all the rest, so their columns come first, one at a time, and share out their rows.
 */

#include "runtime/table/table.h"

#include "runtime/ranges.h"
#include "runtime/table/loading.h"
#include "runtime/table/state.h"
#include "support/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>

/* Stands for every array that has no elements. */
static const alignas(64) char zeros[2 * OVERREAD_BYTES];

static const char *copy_name(char **next, const char *name)
{
    const char *copy = *next;
    *next = stpcpy(*next, name) + 1;
    return copy;
}

Table *table_create(MemoryPool *memory, const char *name, const ColumnDefinition *columns,
                    int column_count)
{
    size_t bytes = sizeof(Table) + strlen(name) + 1;
    int text_count = 0, array_count = 0;
    for (int index = 0; index < column_count; index++) {
        bytes += sizeof(Column) + sizeof(int) + strlen(columns[index].name) + 1;
        text_count += type_is_bytes(columns[index].type);
        array_count += type_is_array(columns[index].type);
    }
    Table *table = memory_allocate(memory, bytes);
    if (!table)
        return NULL;
    int *order = (int *)&table->columns[column_count];
    char *names = (char *)&order[column_count];
    *table = (Table){.memory = memory,
                     .name = copy_name(&names, name),
                     .column_count = column_count,
                     .loading_order = order,
                     .array_count = array_count,
                     .derived = {PTHREAD_MUTEX_INITIALIZER, .holdings = {.pool = memory}}};

    int next_array = 0, next_text = array_count, next_other = text_count;
    for (int index = 0; index < column_count; index++) {
        ColumnDefinition definition = columns[index];
        definition.name = copy_name(&names, definition.name);
        column_initialize(&table->columns[index], memory, table->name, definition);
        order[type_is_array(definition.type)   ? next_array++
              : type_is_bytes(definition.type) ? next_text++
                                               : next_other++] = index;
    }
    return table;
}

Table *table_create_or_fail(Arena *arena, MemoryPool *memory, const char *name,
                            const ColumnDefinition *columns, int column_count)
{
    Table *table = table_create(memory, name, columns, column_count);
    if (!table)
        fail_for_pool(arena, memory, "creating a table");
    return table;
}

bool table_work_error(const Table *table, const Resources *resources, const char *verb,
                      Error *error)
{
    char activity[sizeof error->message];
    snprintf(activity, sizeof activity, "%s table \"%s\"", verb, table->name);
    return check_not_cancelled(resources, error) && memory_error(table->memory, error, activity);
}

/* Being watched is no part of a table's value. */
void table_watch(const Table *table, TableWatch *watch)
{
    Table *owner = table->base ? table->base : (Table *)table;
    watch->link = &owner->watches;
    watch->next = owner->watches;
    if (watch->next)
        watch->next->link = &watch->next;
    *watch->link = watch;
}

void table_end_watch(TableWatch *watch)
{
    *watch->link = watch->next;
    if (watch->next)
        watch->next->link = watch->link;
}

void table_announce_change(Table *table)
{
    while (table->watches)
        table->watches->forget(table->watches);
    holdings_release(&table->derived.holdings);
    table->derived.forms = NULL;
    table->derived.proofs = NULL;
}

void table_destroy(Table *table)
{
    if (!table)
        return;
    table_announce_change(table);
    for (int index = 0; index < table->column_count; index++)
        column_release(&table->columns[index]);
    memory_free(table->memory, table);
}

typedef struct {
    Table *table;
    ColumnFeeder feeder;
    const void *source;
    SideWork side;
    const Resources *resources;
    int first; /* in the order of loading */
} Feeding;

static bool feed_column(const Feeding *feeding, int position, Error *error)
{
    int index = feeding->table->loading_order[feeding->first + position];
    Column *column = &feeding->table->columns[index];
    column->resources = feeding->resources;
    return feeding->feeder(feeding->source, index, column, error);
}

/* Columns that are too few to fill the threads must not come last. Others are short tasks, which
 * even out the end. */
static bool feed_or_help(void *context, int task, Error *error)
{
    const Feeding *feeding = context;
    SideWork side = feeding->side;
    int columns = feeding->table->column_count - feeding->first;
    if (columns < worker_count(feeding->resources))
        task = (task + side.count) % (columns + side.count);
    return task < side.count ? side.task(side.context, task, error)
                             : feed_column(feeding, task - side.count, error);
}

bool table_feed_beside(Table *table, ColumnFeeder feeder, const void *source, int64_t rows,
                       SideWork side, const Resources *resources, Error *error)
{
    Feeding feeding = {table, feeder, source, side, resources, 0};
    table_announce_change(table);
    table->provisional_rows += rows;
    for (; feeding.first < table->array_count; feeding.first++)
        if (!feed_column(&feeding, 0, error))
            return false;
    return for_each_column(side.count + table->column_count - feeding.first,
                           side.count > 1 ? INT64_MAX : rows, feed_or_help, &feeding, resources,
                           error);
}

bool table_feed(Table *table, ColumnFeeder feeder, const void *source, int64_t rows,
                const Resources *resources, Error *error)
{
    return table_feed_beside(table, feeder, source, rows, (SideWork){0}, resources, error);
}

void table_mark_brief(Table *table)
{
    for (int index = 0; index < table->column_count; index++)
        table->columns[index].is_brief = true;
}

void table_expect_rows(Table *table, int64_t rows)
{
    for (int index = 0; index < table->column_count; index++)
        table->columns[index].expected_rows = table->rows + table->provisional_rows + rows;
}

static bool commit_column(void *table, int index, Error *error)
{
    (void)error;
    column_commit(&((Table *)table)->columns[index]);
    return true;
}

bool table_settle(Table *table, bool succeeded, const Resources *resources)
{
    if (!succeeded) {
        for (int index = 0; index < table->column_count; index++)
            column_roll_back(&table->columns[index]);
    } else if (table->provisional_rows > 0) {
        for (int index = 0; index < table->column_count; index++)
            table->columns[index].resources = resources;
        for_each_column(table->column_count, table->provisional_rows, commit_column, table,
                        resources, NULL);
        table->rows += table->provisional_rows;
    }
    table->provisional_rows = 0;
    table_expect_rows(table, 0);
    return succeeded;
}

static bool feed_from_batch(const void *source, int index, Column *column, Error *error)
{
    const Batch *batch = source;
    const BatchColumn *given = &batch->columns[index];
    Piece piece = {.type = type_machine(column->definition.type)};
    for (int64_t begin = 0; begin < batch->rows; begin += piece.count) {
        piece.count = column_piece_rows(column, batch->rows - begin);
        piece.values = element_at(piece.type, given->values, begin);
        piece.validity = given->validity ? given->validity + begin : NULL;
        if (!column_append(column, piece, error))
            return false;
    }
    return true;
}

/* Where the texts of a batch's column lie, and how long they are together. */
typedef struct {
    uintptr_t first, last;
    size_t bytes;
} Footprint;

static Footprint footprint_of(const BatchColumn *column, int64_t rows)
{
    const Text *texts = column->values;
    Footprint footprint = {UINTPTR_MAX, 0, 0};
    for (int64_t row = 0; row < rows; row++) {
        if (column->validity && !column->validity[row])
            continue;
        footprint.first = MIN(footprint.first, (uintptr_t)texts[row].bytes);
        footprint.last = MAX(footprint.last, (uintptr_t)texts[row].bytes);
        footprint.bytes += (size_t)texts[row].length;
    }
    return footprint;
}

static bool overlaps_table(const Table *table, Footprint footprint)
{
    for (int index = 0; index < table->column_count; index++) {
        const Part *bytes = &table->columns[index].now.parts[PART_TEXT_BYTES];
        uintptr_t start = (uintptr_t)bytes->data;
        if (start && footprint.first <= start + (size_t)bytes->length && start <= footprint.last)
            return true;
    }
    return false;
}

/* The table's text moves as it grows, so text that may point into it is copied first. */
static bool detach_text(const Table *table, BatchColumn *column, int64_t rows)
{
    if (!type_is_bytes(column->type) || table->rows == 0)
        return true;
    Footprint footprint = footprint_of(column, rows);
    if (!overlaps_table(table, footprint))
        return true;
    Text *copies = memory_allocate(table->memory, (size_t)rows * sizeof(Text) + footprint.bytes);
    if (!copies)
        return false;
    const Text *texts = column->values;
    char *next = (char *)&copies[rows];
    for (int64_t row = 0; row < rows; row++) {
        copies[row] =
            (Text){next, !column->validity || column->validity[row] ? texts[row].length : 0};
        if (copies[row].length > 0)
            next = mempcpy(next, texts[row].bytes, (size_t)texts[row].length);
    }
    column->values = copies;
    return true;
}

bool table_feed_batch(Table *table, const Batch *batch, const Resources *resources, Error *error)
{
    BatchColumn *columns =
        memory_allocate(table->memory, (size_t)table->column_count * sizeof *columns);
    bool ready = columns != NULL;
    int prepared = 0;
    for (; ready && prepared < table->column_count; prepared++) {
        columns[prepared] = batch->columns[prepared];
        ready = detach_text(table, &columns[prepared], batch->rows);
    }
    Batch detached = {columns, table->column_count, batch->rows, NULL};
    bool fed = ready ? table_feed(table, feed_from_batch, &detached, batch->rows, resources, error)
                     : memory_error(table->memory, error, "adding rows to a table");
    for (int index = 0; index < prepared; index++)
        if (columns[index].values != batch->columns[index].values)
            memory_free(table->memory, (void *)columns[index].values);
    memory_free(table->memory, columns);
    return fed;
}

bool table_append(Table *table, const Batch *batch, const Resources *resources, Error *error)
{
    return table_settle(table, table_feed_batch(table, batch, resources, error), resources);
}

const char *table_name(const Table *table)
{
    return table->name;
}

int64_t table_rows(const Table *table)
{
    return table->rows;
}

size_t table_bytes(const Table *table)
{
    size_t bytes = 0;
    for (int index = 0; index < table->column_count; index++) {
        const Part *parts = table->columns[index].now.parts;
        for (int part = 0; part < PART_COUNT; part++)
            bytes += (size_t)parts[part].length * machine_size(parts[part].type);
    }
    return bytes;
}

int table_column_count(const Table *table)
{
    return table->column_count;
}

const ColumnDefinition *table_column(const Table *table, int column)
{
    return &table->columns[column].definition;
}

ColumnFacts table_facts(const Table *table, int column)
{
    return column_facts(&table->columns[column]);
}

Array table_part(const Table *table, int column, ColumnPart part)
{
    const Part *stored = &table->columns[column].now.parts[part];
    return (Array){stored->type, stored->length > 0 ? stored->data : (void *)zeros};
}

size_t table_part_bytes(const Table *table, int column, ColumnPart part)
{
    const Part *stored = &table->columns[column].now.parts[part];
    return (size_t)stored->length * machine_size(stored->type);
}

int64_t table_dictionary_size(const Table *table, int column)
{
    const ColumnState *state = &table->columns[column].now;
    return state->dictionary ? column_entry_count(state) : 0;
}

Range table_chunk_range(const Table *table, int column, int64_t chunk)
{
    const ColumnState *state = &table->columns[column].now;
    if (!machine_is_integer(state->parts[PART_VALUES].type))
        return machine_range(MACHINE_I128);
    return column_chunk_range(state, chunk);
}

bool table_is_on_device(const Table *table, int column)
{
    return table->columns[column].now.parts[PART_SAMPLE].data;
}

bool table_read(const Table *table, int column, int64_t row, Scalar *value)
{
    const ColumnState *state = &table->columns[column].now;
    const Part *values = &state->parts[PART_VALUES];
    const uint8_t *validity = state->parts[PART_VALIDITY].data;
    if (validity && !validity[row])
        return false;
    if (table_is_on_device(table, column)) {
        values = &state->parts[PART_SAMPLE];
        row = row * values->length / state->rows;
    }
    if (values->type == MACHINE_TEXT)
        value->text = column_entry(state, row);
    else if (state->dictionary)
        value->text = column_entry(state, narrow_integer_at(values->type, values->data, row));
    else
        *value = machine_get(values->type, values->data, row);
    return true;
}
