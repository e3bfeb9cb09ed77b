/* Loads an Arrow stream into a table. Each column of each batch is decoded a
 * piece at a time, so that nothing the size of a batch is ever copied twice. */

#include "runtime/arrow.h"

#include "runtime/arrow_decode.h"
#include "runtime/table_loading.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Remembering the codes of a dictionary costs two bytes for each entry and
     * batch, which does not pay if it has many more entries than the batch has rows. */
    REMEMBERED_ENTRIES_PER_ROW = 16,
    /* After a load of this size, the arrays that it outgrew go back to the system. */
    LARGE_LOAD_ROWS = 1 << 20,
};

typedef struct {
    const struct ArrowSchema *schema;
    const struct ArrowArray *batch;
} Source;

/* One column of a batch, on its way into the table. */
typedef struct {
    ArrowField field;
    const struct ArrowArray *array;
    Column *column;
    uint16_t *known_codes;
    Selection selection;
    PieceValues values;
} Reader;

/* Replaces a selection of indices by the selection of dictionary values that they name. */
static bool follow_indices(Reader *reader, Error *error)
{
    Selection *selection = &reader->selection;
    ArrowFormat format = reader->field.indices;
    format.type = TYPE(BIGINT);
    arrow_decode(format, selection, &reader->values);
    selection->array = reader->array->dictionary;
    for (int index = 0; index < selection->count; index++) {
        int64_t position = reader->values.narrow[index];
        if (!selection->validity[index])
            position = 0;
        else if (position < 0 || position >= selection->array->length)
            return column_reject(reader->column, index, "an index outside its dictionary", error);
        selection->positions[index] = position;
    }
    return true;
}

static bool read_piece(Reader *reader, int64_t begin, int count, Error *error)
{
    Selection *selection = &reader->selection;
    selection->array = reader->array;
    selection->count = count;
    memset(selection->validity, 1, (size_t)count);
    for (int index = 0; index < count; index++)
        selection->positions[index] = begin + index;
    if (reader->field.has_dictionary && !follow_indices(reader, error))
        return false;

    Piece piece = {.count = count,
                   .type = arrow_decode(reader->field.values, selection, &reader->values),
                   .values = &reader->values,
                   .validity = selection->validity,
                   .numbers = selection->positions,
                   .known_codes = reader->known_codes};
    return column_append_untrusted(reader->column, piece, error);
}

static bool is_well_formed(const struct ArrowArray *array, ArrowField field, int64_t rows)
{
    if (array->length < rows)
        return false;
    if (!field.has_dictionary)
        return arrow_has_buffers(array, field.values);
    return arrow_has_buffers(array, field.indices) && array->dictionary &&
           arrow_has_buffers(array->dictionary, field.values);
}

bool column_append_arrow(Column *column, const struct ArrowSchema *field,
                         const struct ArrowArray *array, int64_t offset, int64_t rows, Error *error)
{
    Reader reader;
    reader.array = array;
    reader.column = column;
    reader.known_codes = NULL;
    arrow_parse_field(field, &reader.field);
    if (!is_well_formed(reader.array, reader.field, offset + rows))
        return error_set(error, ERROR_FILE, NO_SPAN,
                         "the Arrow array of column \"%s\" is malformed", column->definition.name);

    /* Without this memory the load is slower, but still right. */
    const struct ArrowArray *dictionary = reader.array->dictionary;
    if (reader.field.has_dictionary && column->now.dictionary &&
        dictionary->length / REMEMBERED_ENTRIES_PER_ROW <= rows)
        reader.known_codes =
            memory_allocate_zeroed(column->memory, (size_t)dictionary->length * sizeof(uint16_t));

    bool succeeded = true;
    for (int64_t begin = 0; succeeded && begin < rows;) {
        int count = column_piece_rows(column, rows - begin);
        succeeded = read_piece(&reader, offset + begin, count, error);
        begin += count;
    }
    memory_free(column->memory, reader.known_codes);
    return succeeded;
}

static bool feed_from_arrow(const void *context, int index, Column *column, Error *error)
{
    const Source *source = context;
    return column_append_arrow(column, source->schema->children[index],
                               source->batch->children[index], source->batch->offset,
                               source->batch->length, error);
}

static bool stream_error(struct ArrowArrayStream *stream, int code, Error *error)
{
    char buffer[128];
    const char *message = stream->get_last_error(stream);
    return error_set(error, ERROR_FILE, NO_SPAN, "%s",
                     message ? message : strerror_r(code, buffer, sizeof buffer));
}

static bool check_schema(const Table *table, const struct ArrowSchema *schema, Error *error)
{
    if (strcmp(schema->format, "+s") != 0 || schema->n_children != table_column_count(table))
        return error_set(error, ERROR_DATA, NO_SPAN,
                         "table \"%s\" has %d columns, but its input has %" PRId64,
                         table_name(table), table_column_count(table), schema->n_children);
    for (int index = 0; index < table_column_count(table); index++) {
        const ColumnDefinition *column = table_column(table, index);
        Type type;
        if (!arrow_field_type(schema->children[index], &type) || !type_equal(type, column->type))
            return error_set(error, ERROR_DATA, NO_SPAN,
                             "column \"%s\" of table \"%s\" is %s, but its input has the Arrow "
                             "format \"%s\"",
                             column->name, table_name(table), type_name(column->type).text,
                             schema->children[index]->format);
    }
    return true;
}

static bool feed_batch(Table *table, Source source, const Resources *resources, Error *error)
{
    const struct ArrowArray *batch = source.batch;
    if (batch->n_children != source.schema->n_children || batch->length < 0 || batch->offset < 0 ||
        batch->null_count > 0)
        return error_set(error, ERROR_FILE, NO_SPAN, "an Arrow batch for table \"%s\" is malformed",
                         table_name(table));
    return table_feed(table, feed_from_arrow, &source, batch->length, resources, error);
}

static bool feed_batches(Table *table, struct ArrowArrayStream *stream,
                         const struct ArrowSchema *schema, const Resources *resources, Error *error)
{
    while (check_not_cancelled(resources, error)) {
        struct ArrowArray batch = {0};
        int code = stream->get_next(stream, &batch);
        if (code != 0)
            return stream_error(stream, code, error);
        if (!batch.release)
            return true;
        bool fed = feed_batch(table, (Source){schema, &batch}, resources, error);
        batch.release(&batch);
        if (!fed)
            break;
    }
    return false;
}

static bool feed_stream(Table *table, struct ArrowArrayStream *stream, const Resources *resources,
                        Error *error)
{
    struct ArrowSchema schema = {0};
    int code = stream->get_schema(stream, &schema);
    if (code != 0)
        return stream_error(stream, code, error);
    bool fed = check_schema(table, &schema, error) &&
               feed_batches(table, stream, &schema, resources, error);
    schema.release(&schema);
    return fed;
}

bool table_append_arrow(Table *table, struct ArrowArrayStream *stream, const Resources *resources,
                        Error *error)
{
    int64_t rows_before = table_rows(table);
    bool fed = feed_stream(table, stream, resources, error);
    stream->release(stream);
    table_settle(table, fed, resources);
    if (table_rows(table) - rows_before >= LARGE_LOAD_ROWS)
        memory_trim(resources->memory);
    return fed;
}
