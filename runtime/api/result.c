#include "runtime/api/result.h"

#include "runtime/api/report.h"
#include "runtime/arrow.h"
#include "runtime/column_arrays.h"
#include "support/arena.h"
#include "support/format.h"
#include "templates/templates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PRINTED_BYTES = 1024, /* more than any value but a text or a blob takes to print */
    ESCAPED_BYTES = 4,    /* the most that one byte of a blob takes */
};

struct tqp_result {
    Arena arena;
    tqp_column *columns;
    int32_t column_count;
    int64_t rows;
    tqp_timing timing;
    Text zone; /* as in templates/zone.h */
    /* Room for the longest value, so that tqp_result_text cannot fail. */
    char *printed;
    size_t printed_room;
};

static Type column_type(const tqp_column *column)
{
    return (Type){(TypeKind)column->type, (uint8_t)column->precision, (uint8_t)column->scale};
}

static void *duplicate(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_allocate(arena, count, size);
    return count > 0 ? memcpy(copy, items, count * size) : copy;
}

static void copy_texts(tqp_result *result, const Text *texts, tqp_column *column)
{
    int64_t *offsets = NEW_ARRAY(&result->arena, int64_t, (size_t)result->rows + 1);
    for (int64_t row = 0; row < result->rows; row++)
        offsets[row + 1] =
            offsets[row] + (!column->validity || column->validity[row] ? texts[row].length : 0);
    char *bytes = NEW_ARRAY(&result->arena, char, (size_t)offsets[result->rows] + OVERREAD_BYTES);
    for (int64_t row = 0; row < result->rows; row++) {
        size_t length = (size_t)(offsets[row + 1] - offsets[row]);
        if (length > 0)
            memcpy(bytes + offsets[row], texts[row].bytes, length);
        size_t printed = column->type == TQP_TYPE_BLOB ? length * ESCAPED_BYTES : length;
        result->printed_room = MAX(result->printed_room, printed);
    }
    column->values = bytes;
    column->offsets = offsets;
}

static void copy_numbers(tqp_result *result, const void *numbers, tqp_column *column)
{
    Type type = column_type(column);
    void *values = arena_allocate(&result->arena, (size_t)result->rows, external_size(type));
    export_values(type, values, numbers, column->validity, result->rows);
    column->values = values;
}

static tqp_column copy_column(tqp_result *result, const BatchColumn *source)
{
    Arena *arena = &result->arena;
    size_t rows = (size_t)result->rows;
    tqp_column column = {.name = arena_format(arena, "%s", source->name),
                         .type_name = arena_format(arena, "%s", type_name(source->type).text),
                         .type = (tqp_type)source->type.kind,
                         .precision = source->type.precision,
                         .scale = source->type.scale};
    if (source->validity && memchr(source->validity, 0, rows))
        column.validity = duplicate(arena, source->validity, rows, 1);
    if (type_is_bytes(source->type))
        copy_texts(result, source->values, &column);
    else
        copy_numbers(result, source->values, &column);
    return column;
}

/* Runs `work` in an arena, where the only failure is a lack of memory. */
static bool allocating(Arena *arena, Error *error, void (*work)(Arena *, void *), void *context)
{
    return (arena && arena_try(arena, error, work, context)) ||
           error_out_of_memory(error, "copying the result");
}

typedef struct {
    tqp_result *result;
    const Batch *batch;
} Capture;

static void copy_batch(Arena *arena, void *context)
{
    tqp_result *result = ((Capture *)context)->result;
    const Batch *batch = ((Capture *)context)->batch;
    result->rows = batch->rows;
    result->column_count = batch->column_count;
    result->columns = NEW_ARRAY(arena, tqp_column, (size_t)batch->column_count);
    for (int index = 0; index < batch->column_count; index++)
        result->columns[index] = copy_column(result, &batch->columns[index]);
    result->printed_room = MAX(result->printed_room, PRINTED_BYTES);
    result->printed = NEW_ARRAY(arena, char, result->printed_room + OVERREAD_BYTES);
    result->timing.steps = result->timing.code = "";
}

bool result_capture(void *out, const Batch *batch, Error *error)
{
    tqp_result *result = calloc(1, sizeof *result);
    if (!allocating(result ? &result->arena : NULL, error, copy_batch, &(Capture){result, batch})) {
        tqp_result_release(result);
        return false;
    }
    *(tqp_result **)out = result;
    return true;
}

static void copy_descriptions(Arena *arena, void *context)
{
    tqp_timing *timing = context;
    timing->steps = arena_format(arena, "%s", timing->steps ? timing->steps : "");
    timing->code = arena_format(arena, "%s", timing->code ? timing->code : "");
}

bool result_set_timing(tqp_result *result, const tqp_timing *timing, Error *error)
{
    result->timing = *timing;
    return allocating(&result->arena, error, copy_descriptions, &result->timing);
}

static void copy_zone(Arena *arena, void *context)
{
    Text *zone = context;
    *zone = arena_copy_text(arena, zone->bytes, (size_t)zone->length);
}

bool result_set_zone(tqp_result *result, Text zone, Error *error)
{
    result->zone = zone;
    return allocating(&result->arena, error, copy_zone, &result->zone);
}

void tqp_result_release(tqp_result *result)
{
    if (result)
        arena_release(&result->arena);
    free(result);
}

int32_t tqp_result_column_count(const tqp_result *result)
{
    return result->column_count;
}

int64_t tqp_result_row_count(const tqp_result *result)
{
    return result->rows;
}

const tqp_column *tqp_result_column(const tqp_result *result, int32_t column)
{
    return column >= 0 && column < result->column_count ? &result->columns[column] : NULL;
}

const tqp_timing *tqp_result_timing(const tqp_result *result)
{
    return &result->timing;
}

/* A zone starts with its name. */
const char *tqp_result_time_zone(const tqp_result *result)
{
    return result->zone.length > 0 ? result->zone.bytes : "UTC";
}

bool tqp_result_is_null(const tqp_result *result, int64_t row, int32_t column)
{
    const tqp_column *found = tqp_result_column(result, column);
    return !found || row < 0 || row >= result->rows || (found->validity && !found->validity[row]);
}

static Scalar value_at(const tqp_column *column, int64_t row)
{
    Type type = column_type(column);
    const char *values = column->values;
    if (type_is_bytes(type))
        return (Scalar){.text = {values + column->offsets[row],
                                 column->offsets[row + 1] - column->offsets[row]}};
    Scalar held;
    import_values(type, &held, values + (size_t)row * external_size(type), 1);
    return machine_get(type_machine(type), &held, 0);
}

static bool is_number(const tqp_result *result, int64_t row, int32_t column)
{
    return !tqp_result_is_null(result, row, column) &&
           result->columns[column].type < TQP_TYPE_INTERVAL;
}

int64_t tqp_result_int64(const tqp_result *result, int64_t row, int32_t column)
{
    if (!is_number(result, row, column))
        return 0;
    Type type = column_type(&result->columns[column]);
    Scalar value = value_at(&result->columns[column], row);
    Int128 whole = 0;
    if (!type_is_float(type))
        whole = value.integer / power_of_ten(type.scale);
    else if (!isnan(value.real))
        whole = (Int128)fmax(fmin(value.real, 0x1p64), -0x1p64);
    return (int64_t)MAX(MIN(whole, INT64_MAX), INT64_MIN);
}

double tqp_result_double(const tqp_result *result, int64_t row, int32_t column)
{
    if (!is_number(result, row, column))
        return 0;
    Type type = column_type(&result->columns[column]);
    Scalar value = value_at(&result->columns[column], row);
    return type_is_float(type) ? value.real : tqp_decimal_to_double(&value.integer, type.scale);
}

static bool never_grow(TextHeap *heap, int64_t bytes)
{
    (void)heap;
    (void)bytes;
    return false;
}

static Text print_value(tqp_result *result, const tqp_column *column, int64_t row)
{
    TextHeap heap = {result->printed, result->printed + result->printed_room, never_grow, NULL};
    Scalar value = value_at(column, row);
    if (column->type != TQP_TYPE_TIMESTAMPTZ)
        return format_value(column_type(column), value, &heap);
    Text text;
    int64_t instant = (int64_t)value.integer;
    tqp_format_instant(&text, &heap, instant, tqp_zone_offset(&result->zone, instant));
    return text;
}

const char *tqp_result_text(tqp_result *result, int64_t row, int32_t column, size_t *length)
{
    if (length)
        *length = 0;
    if (tqp_result_is_null(result, row, column))
        return NULL;
    Text text = print_value(result, &result->columns[column], row);
    memmove(result->printed, text.bytes, (size_t)text.length);
    result->printed[text.length] = '\0';
    if (length)
        *length = (size_t)text.length;
    return result->printed;
}

typedef struct {
    const tqp_result *result;
    Batch batch;
} View;

/* The column's values in its machine type. */
static const void *batch_values(Arena *arena, const tqp_column *column, int64_t rows)
{
    Type type = column_type(column);
    if (!type_is_bytes(type) && !type_is_unsigned(type))
        return column->values;
    MachineType machine = type_machine(type);
    void *values = arena_allocate(arena, (size_t)rows, machine_size(machine));
    for (int64_t row = 0; row < rows; row++)
        machine_set(machine, values, row, value_at(column, row));
    return values;
}

static void view_as_batch(Arena *arena, void *context)
{
    View *view = context;
    const tqp_result *result = view->result;
    BatchColumn *columns = NEW_ARRAY(arena, BatchColumn, (size_t)result->column_count);
    for (int32_t index = 0; index < result->column_count; index++) {
        const tqp_column *column = &result->columns[index];
        columns[index] = (BatchColumn){column->name, column_type(column),
                                       batch_values(arena, column, result->rows), column->validity};
    }
    view->batch =
        (Batch){columns, result->column_count, result->column_count > 0 ? result->rows : 0};
}

/* The connection may be closed or busy, so the calling thread works alone. */
tqp_status tqp_result_arrow(const tqp_result *result, struct ArrowArrayStream *stream,
                            tqp_error *error)
{
    Arena arena = {0};
    View view = {.result = result};
    Error failure;
    bool exported = allocating(&arena, &failure, view_as_batch, &view) &&
                    batch_export_arrow(&view.batch, tqp_result_time_zone(result), &(Resources){0},
                                       stream, &failure);
    arena_release(&arena);
    return exported ? TQP_OK : report_error(&failure, error);
}
