#include "runtime/arrow_reader.h"

#include <string.h>

/* Remembering the codes of a dictionary costs two bytes for each entry and
 * array, which does not pay if it has many more entries than the array has rows. */
enum { REMEMBERED_ENTRIES_PER_ROW = 16 };

static bool refuse(ArrowReader *reader, int index, const char *fault)
{
    reader->fault = fault;
    reader->fault_index = index;
    return false;
}

/* The slow way, for indices of which some are NULL or wrong. */
static bool check_indices(ArrowReader *reader, int64_t entries)
{
    uint8_t *validity = selection_validity(&reader->selection);
    for (int index = 0; index < reader->selection.count; index++) {
        int64_t position = reader->positions[index];
        validity[index] &= position >= 0 || !reader->field.marks_nulls;
        if (validity[index] && (position < 0 || position >= entries))
            return refuse(reader, index, "an index outside its dictionary");
        reader->positions[index] = validity[index] ? position : 0;
    }
    return true;
}

/* Replaces a selection of indices by the selection of dictionary values that they name. */
static bool follow_indices(ArrowReader *reader)
{
    Selection *selection = &reader->selection;
    ArrowFormat format = reader->field.indices;
    format.type = TYPE(BIGINT);
    Piece indices = arrow_decode(format, selection, &reader->room);
    convert_integers(MACHINE_I64, reader->positions, indices.type, indices.values, indices.count);
    selection->array = selection->array->dictionary;
    selection->stride = reader->field.values.width;
    selection->positions = reader->positions;
    int64_t entries = selection->array->length;
    return range_contains((Range){0, entries - 1},
                          bound_integers(indices.type, indices.values, NULL, indices.count)) ||
           check_indices(reader, entries);
}

bool arrow_reader_select(ArrowReader *reader, const struct ArrowArray *array, int64_t begin,
                         int count)
{
    Selection *selection = &reader->selection;
    selection->array = array;
    selection->stride = reader->field.stride;
    selection->marks_nulls = reader->field.marks_nulls;
    selection->count = count;
    selection->begin = begin;
    selection->positions = NULL;
    selection->has_validity = false;
    return !reader->field.has_dictionary || follow_indices(reader);
}

bool arrow_reader_decode(ArrowReader *reader, Piece *piece)
{
    *piece = arrow_decode(reader->field.values, &reader->selection, &reader->room);
    piece->numbers = reader->selection.positions;
    int inexact = reader->selection.first_inexact;
    return inexact < 0 || !reader->field.is_exact ||
           refuse(reader, inexact, "nanoseconds, unless they are rounded to microseconds");
}

bool column_append_field(Column *column, ArrowField field, const struct ArrowArray *array,
                         int64_t begin, int64_t rows, Error *error)
{
    if (!arrow_is_well_formed(array, field, begin + rows))
        return error_set(error, ERROR_FILE, NO_SPAN,
                         "the Arrow array of column \"%s\" is malformed", column->definition.name);

    /* Without this memory the load is slower, but still right. */
    uint16_t *known_codes = NULL;
    if (field.has_dictionary && column->now.dictionary &&
        array->dictionary->length / REMEMBERED_ENTRIES_PER_ROW <= rows)
        known_codes = memory_allocate_zeroed(column->memory,
                                             (size_t)array->dictionary->length * sizeof(uint16_t));
    ArrowReader reader;
    reader.field = field;
    bool succeeded = true;
    for (int64_t end = begin + rows; succeeded && begin < end;) {
        int count = column_piece_rows(column, end - begin);
        Piece piece;
        if (arrow_reader_select(&reader, array, begin, count) &&
            arrow_reader_decode(&reader, &piece)) {
            piece.known_codes = known_codes;
            succeeded = column_append_untrusted(column, piece, error);
        } else {
            succeeded = column_reject(column, reader.fault_index, reader.fault, error);
        }
        begin += count;
    }
    memory_free(column->memory, known_codes);
    return succeeded;
}
