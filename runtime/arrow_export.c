/* Copies a batch into an Arrow stream.
 *
 * The stream belongs to the caller, so its memory comes from the C library and
 * not from the pool. Arrow lets a consumer keep one child and release its
 * parent, so each child owns its own buffers. */

#include "runtime/arrow.h"

#include "runtime/arrow_format.h"
#include "runtime/column_arrays.h"
#include "runtime/column_tasks.h"
#include "support/arena.h"
#include "templates/interval.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { ARRAY_ROWS = 1 << 20, SMALLEST_ARRAY_ROWS = 100, SMALLEST_TEXT_BYTES = 500 };

typedef struct {
    char *name;
    FormatString format;
    bool needs_256_bits; /* a HUGEINT with 39 digits */
} Field;

typedef struct {
    Field *fields;
    int field_count;
    struct ArrowArray *arrays;
    int64_t array_count, next_array;
} Contents;

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t index = 0; index < schema->n_children; index++)
        if (schema->children[index]->release)
            schema->children[index]->release(schema->children[index]);
    free(schema->private_data);
    schema->release = NULL;
}

static bool describe_field(const Field *field, struct ArrowSchema *schema)
{
    char *format = malloc(sizeof field->format + strlen(field->name) + 1);
    if (!format)
        return false;
    char *name = stpcpy(format, field->format.text) + 1;
    stpcpy(name, field->name);
    *schema = (struct ArrowSchema){.format = format,
                                   .name = name,
                                   .flags = ARROW_FLAG_NULLABLE,
                                   .release = release_schema,
                                   .private_data = format};
    return true;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    const Contents *contents = stream->private_data;
    size_t count = (size_t)contents->field_count;
    struct ArrowSchema *children = calloc(count + 1, sizeof *children + sizeof(void *));
    if (!children)
        return ENOMEM;
    *out = (struct ArrowSchema){.format = "+s",
                                .name = "",
                                .children = (struct ArrowSchema **)&children[count],
                                .release = release_schema,
                                .private_data = children};
    for (size_t index = 0; index < count; index++) {
        out->children[out->n_children++] = &children[index];
        if (!describe_field(&contents->fields[index], &children[index])) {
            release_schema(out);
            return ENOMEM;
        }
    }
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    Contents *contents = stream->private_data;
    bool more = contents->next_array < contents->array_count;
    *out = more ? contents->arrays[contents->next_array++] : (struct ArrowArray){0};
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return NULL;
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t index = 0; index < array->n_children; index++)
        if (array->children[index]->release)
            array->children[index]->release(array->children[index]);
    for (int64_t index = 0; index < array->n_buffers; index++)
        free((void *)array->buffers[index]);
    free(array->private_data);
    array->release = NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    Contents *contents = stream->private_data;
    for (int64_t index = contents->next_array; index < contents->array_count; index++)
        release_array(&contents->arrays[index]);
    for (int index = 0; index < contents->field_count; index++)
        free(contents->fields[index].name);
    free(contents->arrays);
    free(contents->fields);
    free(contents);
    stream->release = NULL;
}

static bool out_of_memory(Error *error)
{
    return error_out_of_memory(error, "exporting a result");
}

/* One block holds the children, the pointers to them, and the pointers to the buffers. */
static bool start_array(struct ArrowArray *array, int64_t rows, int buffer_count, int child_count)
{
    struct ArrowArray *children =
        calloc(1, (size_t)child_count * (sizeof *children + sizeof(void *)) +
                      (size_t)buffer_count * sizeof(void *));
    if (!children)
        return false;
    struct ArrowArray **pointers = (struct ArrowArray **)&children[child_count];
    for (int index = 0; index < child_count; index++)
        pointers[index] = &children[index];
    *array = (struct ArrowArray){.length = rows,
                                 .n_buffers = buffer_count,
                                 .n_children = child_count,
                                 .buffers = (const void **)&pointers[child_count],
                                 .children = pointers,
                                 .release = release_array,
                                 .private_data = children};
    return true;
}

/* Zeroed, so that nothing undefined lies under a NULL. */
static void *add_buffer(struct ArrowArray *array, int buffer, int64_t count, size_t size)
{
    void *data = calloc((size_t)MAX(count, 1), size);
    array->buffers[buffer] = data;
    return data;
}

static bool is_valid(const BatchColumn *column, int64_t row)
{
    return !column->validity || column->validity[row];
}

static bool export_bits(struct ArrowArray *array, int buffer, const uint8_t *flags)
{
    uint8_t *bits = add_buffer(array, buffer, (array->length + 7) / 8, 1);
    for (int64_t row = 0; bits && row < array->length; row++)
        bits[row / 8] |= (uint8_t)((flags[row] != 0) << row % 8);
    return bits != NULL;
}

static bool export_validity(struct ArrowArray *array, const BatchColumn *column)
{
    if (!column->validity)
        return true;
    for (int64_t row = 0; row < array->length; row++)
        array->null_count += !column->validity[row];
    return array->null_count == 0 || export_bits(array, 0, column->validity);
}

static bool export_text(struct ArrowArray *array, const BatchColumn *column)
{
    const Text *texts = column->values;
    int32_t *offsets = add_buffer(array, 1, array->length + 1, sizeof *offsets);
    if (!offsets)
        return false;
    for (int64_t row = 0; row < array->length; row++)
        offsets[row + 1] = offsets[row] + (is_valid(column, row) ? (int32_t)texts[row].length : 0);
    char *bytes = add_buffer(array, 2, offsets[array->length], 1);
    for (int64_t row = 0; bytes && row < array->length; row++)
        if (offsets[row + 1] > offsets[row])
            memcpy(bytes + offsets[row], texts[row].bytes, (size_t)texts[row].length);
    return bytes != NULL;
}

static bool export_decimals(struct ArrowArray *array, const BatchColumn *column, size_t words)
{
    MachineType type = type_machine(column->type);
    Int128 *values = add_buffer(array, 1, array->length, words * sizeof *values);
    for (int64_t row = 0; values && row < array->length; row++) {
        Int128 value = is_valid(column, row) ? integer_at(type, column->values, row) : 0;
        for (size_t word = 0; word < words; word++, value >>= 127)
            values[(size_t)row * words + word] = value;
    }
    return values != NULL;
}

static bool export_intervals(struct ArrowArray *array, const BatchColumn *column, Error *error)
{
    const Int128 *intervals = column->values;
    MonthDayNano *values = add_buffer(array, 1, array->length, sizeof *values);
    if (!values)
        return out_of_memory(error);
    for (int64_t row = 0; row < array->length; row++) {
        Int128 interval = is_valid(column, row) ? intervals[row] : 0;
        values[row] = (MonthDayNano){interval_months(interval), interval_days(interval), 0};
        if (__builtin_mul_overflow(interval_microseconds(interval), 1000, &values[row].nanoseconds))
            return error_set(error, ERROR_DATA, NO_SPAN,
                             "column \"%s\" has an interval with more nanoseconds than Arrow holds",
                             column->name);
    }
    return true;
}

static bool export_plain(struct ArrowArray *array, const BatchColumn *column)
{
    void *values = add_buffer(array, 1, array->length, external_size(column->type));
    if (values)
        export_values(column->type, values, column->values, column->validity, array->length);
    return values != NULL;
}

/* The rows of the batch that go into one array. */
typedef struct {
    const Batch *batch;
    const Field *fields;
    int64_t begin;
    struct ArrowArray *array;
} Slice;

static bool export_column(void *context, int index, Error *error)
{
    const Slice *slice = context;
    BatchColumn column = slice->batch->columns[index];
    column.values = element_at(type_machine(column.type), column.values, slice->begin);
    column.validity = column.validity ? column.validity + slice->begin : NULL;

    struct ArrowArray *array = slice->array->children[index];
    if (!start_array(array, slice->array->length, type_is_bytes(column.type) ? 3 : 2, 0) ||
        !export_validity(array, &column))
        return out_of_memory(error);
    switch (column.type.kind) {
    case TYPE_BOOLEAN: return export_bits(array, 1, column.values) || out_of_memory(error);
    case TYPE_BLOB:
    case TYPE_TEXT: return export_text(array, &column) || out_of_memory(error);
    case TYPE_INTERVAL: return export_intervals(array, &column, error);
    case TYPE_HUGEINT:
    case TYPE_DECIMAL:
        return export_decimals(array, &column, slice->fields[index].needs_256_bits ? 2 : 1) ||
               out_of_memory(error);
    default: return export_plain(array, &column) || out_of_memory(error);
    }
}

/* An array ends before any column's text would pass what 32-bit offsets reach.
 * One text always fits. */
static int64_t slice_rows(const Batch *batch, int64_t begin, bool smallest)
{
    int64_t rows = MIN(batch->rows - begin, smallest ? SMALLEST_ARRAY_ROWS : ARRAY_ROWS);
    for (int index = 0; index < batch->column_count; index++) {
        const BatchColumn *column = &batch->columns[index];
        const Text *texts = column->values;
        int64_t room = smallest ? SMALLEST_TEXT_BYTES : INT32_MAX;
        for (int64_t row = 0; type_is_bytes(column->type) && row < rows; row++) {
            room -= is_valid(column, begin + row) ? texts[begin + row].length : 0;
            if (room < 0)
                rows = MAX(row, 1);
        }
    }
    return rows;
}

static bool export_arrays(Contents *contents, const Batch *batch, const Resources *resources,
                          Error *error)
{
    for (int64_t begin = 0, rows; begin < batch->rows; begin += rows) {
        rows = slice_rows(batch, begin, resources->smallest_capacities);
        struct ArrowArray *arrays =
            reallocarray(contents->arrays, (size_t)contents->array_count + 1, sizeof *arrays);
        if (!arrays)
            return out_of_memory(error);
        contents->arrays = arrays;
        Slice slice = {batch, contents->fields, begin, &arrays[contents->array_count]};
        if (!start_array(slice.array, rows, 1, batch->column_count))
            return out_of_memory(error);
        contents->array_count++;
        if (!check_not_cancelled(resources, error) ||
            !for_each_column(batch->column_count, rows, export_column, &slice, resources, error))
            return false;
    }
    return true;
}

static bool needs_256_bits(const BatchColumn *column, int64_t rows)
{
    return column->type.kind == TYPE_HUGEINT &&
           !range_contains(type_range(type_decimal(DECIMAL_DIGIT_LIMIT, 0)),
                           bound_integers(MACHINE_I128, column->values, column->validity, rows));
}

static bool export_fields(Contents *contents, const Batch *batch, const char *zone)
{
    contents->fields = calloc((size_t)batch->column_count + 1, sizeof(Field));
    if (!contents->fields)
        return false;
    for (int index = 0; index < batch->column_count; index++) {
        const BatchColumn *column = &batch->columns[index];
        Field *field = &contents->fields[contents->field_count++];
        field->name = strdup(column->name ? column->name : "");
        if (!field->name)
            return false;
        field->needs_256_bits = needs_256_bits(column, batch->rows);
        field->format = field->needs_256_bits ? (FormatString){"d:39,0,256"}
                                              : arrow_format_string(column->type, zone);
    }
    return true;
}

bool batch_export_arrow(const Batch *batch, const char *zone, const Resources *resources,
                        struct ArrowArrayStream *out, Error *error)
{
    *out = (struct ArrowArrayStream){0};
    Contents *contents = calloc(1, sizeof *contents);
    if (!contents)
        return out_of_memory(error);
    *out =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, contents};
    bool exported = export_fields(contents, batch, zone)
                        ? export_arrays(contents, batch, resources, error)
                        : out_of_memory(error);
    if (!exported)
        release_stream(out);
    return exported;
}
