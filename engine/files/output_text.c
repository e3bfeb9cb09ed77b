/* Threads print a block of rows each, and the blocks are then written in order. */

#include "engine/files/output_text.h"

#include "support/format.h"
#include "support/names.h"
#include "support/strings.h"
#include "templates/templates.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    BLOCK_VALUES = 1 << 14,
    WAVE_BLOCKS = 16,     /* printed before any is written */
    PRINTED_BYTES = 1024, /* more than any value of a fixed size takes, without a pattern */
    ESCAPED_BYTES = 6,    /* the most that one byte of a text, a blob or an array takes */
    PATTERN_BYTES = 32,   /* the most that one byte of a pattern gives */
};

static const char *text_option(const FileOptions *options, OptionName name, const char *otherwise)
{
    FileOption option = options->given[name];
    return option.count > 0 ? option.values[0].text : otherwise;
}

/* A line break may be given as it is, or spelled with backslashes. */
static const char *line_end(const char *given)
{
    return strcmp(given, "\\r\\n") == 0 ? "\r\n"
           : strcmp(given, "\\n") == 0  ? "\n"
           : strcmp(given, "\\r") == 0  ? "\r"
                                        : given;
}

TextOutput text_output(FileFormat format, const FileOptions *options)
{
    const char *quote = text_option(options, OPTION_QUOTE, "\"");
    const char *escape = text_option(options, OPTION_ESCAPE, "");
    return (TextOutput){
        .is_json = format == FILE_JSON,
        .is_array = file_option_number(options, OPTION_ARRAY, false),
        .has_header = format != FILE_JSON && file_option_number(options, OPTION_HEADER, true),
        .delimiter = text_option(options, OPTION_DELIMITER, format == FILE_TSV ? "\t" : ","),
        .null_text = text_option(options, OPTION_NULL_TEXTS, ""),
        .line_end = line_end(text_option(options, OPTION_LINE_END, "\n")),
        .quote = *quote,
        .escape = *(*escape ? escape : quote),
        .quoted = options->given[OPTION_FORCE_QUOTE],
        .date_pattern = text_option(options, OPTION_DATE_PATTERN, NULL),
        .timestamp_pattern = text_option(options, OPTION_TIMESTAMP_PATTERN, NULL),
        .zone = options->zone,
    };
}

/* Once memory has run out, nothing more is added. */
typedef struct {
    MemoryPool *memory;
    char *bytes;
    size_t length, capacity;
    bool failed;
} Buffer;

static bool reserve(Buffer *buffer, size_t count)
{
    if ((!buffer->bytes || buffer->length + count > buffer->capacity) && !buffer->failed) {
        size_t capacity = MAX(buffer->length + count, 2 * buffer->capacity);
        char *bytes = memory_resize(buffer->memory, buffer->bytes, capacity);
        buffer->failed = !bytes;
        buffer->bytes = bytes ? bytes : buffer->bytes;
        buffer->capacity = capacity;
    }
    return !buffer->failed;
}

static void add_text(Buffer *buffer, Text text)
{
    if (text.length == 0 || !reserve(buffer, (size_t)text.length))
        return;
    if (text.length == 1)
        buffer->bytes[buffer->length] = text.bytes[0];
    else
        memcpy(buffer->bytes + buffer->length, text.bytes, (size_t)text.length);
    buffer->length += (size_t)text.length;
}

static void add(Buffer *buffer, const char *string)
{
    add_text(buffer, text_of(string));
}

/* Quotes also keep a text apart from NULL, and its outer spaces from being trimmed. */
static bool needs_quotes(const TextOutput *output, Text text)
{
    if (text.length == 0 || spells(text, output->null_text))
        return true;
    char delimiter = output->delimiter[0], quote = output->quote;
    bool found = text.bytes[0] == ' ' || text.bytes[text.length - 1] == ' ';
    for (int64_t index = 0; index < text.length; index++) {
        char byte = text.bytes[index];
        found |= (byte == delimiter) | (byte == quote) | ((unsigned char)byte < ' ');
    }
    return found;
}

static void add_field(Buffer *buffer, const TextOutput *output, Text text, bool is_forced)
{
    if (!output->quote || !(is_forced || needs_quotes(output, text))) {
        add_text(buffer, text);
        return;
    }
    if (!reserve(buffer, 2 * (size_t)text.length + 2))
        return;
    char *next = buffer->bytes + buffer->length;
    *next++ = output->quote;
    for (int64_t index = 0; index < text.length; index++) {
        if (text.bytes[index] == output->quote || text.bytes[index] == output->escape)
            *next++ = output->escape;
        *next++ = text.bytes[index];
    }
    *next++ = output->quote;
    buffer->length = (size_t)(next - buffer->bytes);
}

static void add_json_string(Buffer *buffer, Text text)
{
    static const char controls[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    if (!reserve(buffer, ESCAPED_BYTES * (size_t)text.length + 2))
        return;
    char *next = buffer->bytes + buffer->length;
    *next++ = '"';
    for (int64_t index = 0; index < text.length; index++) {
        unsigned char byte = (unsigned char)text.bytes[index];
        if (byte >= ' ' && byte != '"' && byte != '\\') {
            *next++ = (char)byte;
            continue;
        }
        const char *control = memchr(controls, byte, sizeof controls - 1);
        next += control ? sprintf(next, "\\%c", letters[control - controls])
                        : sprintf(next, "\\u%04x", byte);
    }
    *next++ = '"';
    buffer->length = (size_t)(next - buffer->bytes);
}

/* Of a number or an array, without spaces. JSON wants a digit before a point. It has no NaN or
 * infinity, but most readers know these words. */
static void add_json_numbers(Buffer *buffer, Text text)
{
    enum { WORD_BYTES = 3, GROWTH = 3 };
    if (!reserve(buffer, GROWTH * (size_t)text.length + 1))
        return;
    char *next = buffer->bytes + buffer->length, previous = 0;
    for (int64_t index = 0; index < text.length; index++) {
        char byte = text.bytes[index];
        if (byte == 'i' || byte == 'n') {
            next = byte == 'i' ? stpcpy(next, "Infinity") : stpcpy(next - (previous == '-'), "NaN");
            index += WORD_BYTES - 1;
            continue;
        }
        if (byte == '.' && previous < '0')
            *next++ = '0';
        *next = previous = byte;
        next += byte != ' ';
    }
    buffer->length = (size_t)(next - buffer->bytes);
}

static bool never_grow(TextHeap *heap, int64_t bytes)
{
    (void)heap, (void)bytes;
    return false;
}

static const char *pattern_for(const TextOutput *output, Type type)
{
    return type.kind == TYPE_DATE ? output->date_pattern
           : type_is_moment(type) ? output->timestamp_pattern
                                  : NULL;
}

/* An offset is printed in whole minutes, so an instant that has another is printed in UTC. */
static void add_printed(Buffer *buffer, const TextOutput *output, Type type, Scalar value)
{
    const char *pattern = pattern_for(output, type);
    size_t room = PRINTED_BYTES + (pattern ? PATTERN_BYTES * strlen(pattern) : 0) +
                  (type_is_bytes(type) ? ESCAPED_BYTES * (size_t)value.text.length : 0);
    if (!reserve(buffer, room))
        return;
    char *start = buffer->bytes + buffer->length;
    TextHeap heap = {start, start + room, never_grow, NULL};
    Text text, zone = type.kind == TYPE_TIMESTAMPTZ ? output->zone : text_of("");
    int64_t instant = (int64_t)value.integer;
    bool overflows =
        type.kind == TYPE_DATE && __builtin_mul_overflow(instant, MICROSECONDS_PER_DAY, &instant);
    if (pattern && !overflows) {
        Text written = text_of(pattern);
        tqp_zoned_format_pattern(&text, &heap, &zone, instant, &written);
    } else if (type.kind == TYPE_TIMESTAMPTZ) {
        int32_t offset = tqp_zone_offset(&zone, instant);
        tqp_format_instant(&text, &heap, instant, offset % 60 == 0 ? offset : 0);
    } else {
        text = format_value(type, value, &heap);
    }
    if (text.bytes != start && text.length > 0)
        memmove(start, text.bytes, (size_t)text.length);
    buffer->length += (size_t)text.length;
}

static bool is_always_quoted(const TextOutput *output, const char *name)
{
    for (size_t index = 0; index < output->quoted.count; index++) {
        const char *listed = output->quoted.values[index].text;
        if (strcmp(listed, "*") == 0 || names_equal(listed, name))
            return true;
    }
    return false;
}

/* What is settled once for all of a column's rows. */
typedef struct {
    BatchColumn column;
    MachineType machine;
    size_t lead_start, lead_length; /* of what comes before each value, in the leads */
    bool is_forced;                 /* into quotes */
    bool is_plain;                  /* no value needs quotes or escapes */
} Field;

/* Whether the text of a number, a truth value or a time can have the byte in it. */
static bool is_printed(char byte)
{
    return isalnum((unsigned char)byte) || (byte && strchr(" +-.:()", byte));
}

static bool prints_plainly(const TextOutput *output, Type type)
{
    if (output->is_json)
        return type.kind == TYPE_BOOLEAN || type_is_integer(type) ||
               (type.kind == TYPE_DECIMAL && type.scale < type.precision);
    return !type_is_bytes(type) && !pattern_for(output, type) && !*output->null_text &&
           !is_printed(output->delimiter[0]) && !is_printed(output->quote);
}

static Field field_for(const TextOutput *output, const Batch *batch, int index, Buffer *leads)
{
    BatchColumn column = batch->columns[index];
    Field field = {column, type_machine(column.type), .lead_start = leads->length,
                   .is_forced = is_always_quoted(output, column.name)};
    field.is_plain = !field.is_forced && prints_plainly(output, column.type);
    if (output->is_json) {
        add(leads, index > 0 ? "," : "{");
        add_json_string(leads, text_of(column.name));
        add(leads, ":");
    } else if (index > 0) {
        add(leads, output->delimiter);
    }
    field.lead_length = leads->length - field.lead_start;
    return field;
}

static void add_value(Buffer *buffer, const TextOutput *output, const Field *field, int64_t row,
                      Buffer *scratch)
{
    const BatchColumn *column = &field->column;
    if (column->validity && !column->validity[row]) {
        add(buffer, output->is_json ? "null" : output->null_text);
        return;
    }
    Scalar value = machine_get(field->machine, column->values, row);
    if (field->is_plain ||
        (output->is_json && machine_is_float(field->machine) && isfinite(value.real))) {
        add_printed(buffer, output, column->type, value);
        return;
    }
    Text text = value.text;
    if (column->type.kind != TYPE_TEXT) {
        scratch->length = 0;
        add_printed(scratch, output, column->type, value);
        text = (Text){scratch->bytes, (int64_t)scratch->length};
    }
    if (!output->is_json)
        add_field(buffer, output, text, field->is_forced);
    else if (column->type.kind <= TYPE_DOUBLE || type_is_array(column->type))
        add_json_numbers(buffer, text);
    else
        add_json_string(buffer, text);
}

typedef struct {
    const TextOutput *output;
    const Batch *batch;
    Field *fields;
    Buffer leads;
    int64_t begin, block_rows;
    Buffer blocks[WAVE_BLOCKS];
} Wave;

static bool print_block(void *context, int worker, int64_t block)
{
    (void)worker;
    Wave *wave = context;
    const TextOutput *output = wave->output;
    Buffer buffer = wave->blocks[block], scratch = {.memory = buffer.memory};
    Text end = text_of(output->is_array ? "}" : output->is_json ? "}\n" : output->line_end);
    int64_t begin = wave->begin + block * wave->block_rows;
    buffer.length = 0;
    for (int64_t row = begin; row < MIN(begin + wave->block_rows, wave->batch->rows); row++) {
        if (output->is_array)
            add(&buffer, output->rows_written + row > 0 ? ",\n\t" : "\n\t");
        for (int column = 0; column < wave->batch->column_count; column++) {
            const Field *field = &wave->fields[column];
            if (field->lead_length > 0)
                add_text(&buffer, (Text){wave->leads.bytes + field->lead_start,
                                         (int64_t)field->lead_length});
            add_value(&buffer, output, field, row, &scratch);
        }
        add_text(&buffer, end);
    }
    memory_free(scratch.memory, scratch.bytes);
    buffer.failed |= scratch.failed;
    wave->blocks[block] = buffer;
    return true;
}

static bool write_buffer(const TextOutput *output, const Buffer *buffer, Error *error)
{
    return buffer->failed ? memory_error(buffer->memory, error, "writing a file")
                          : output->write(output->context, buffer->bytes, buffer->length, error);
}

bool text_output_begin(const TextOutput *output, const Batch *batch, const Resources *resources,
                       Error *error)
{
    Buffer buffer = {.memory = resources->memory};
    add(&buffer, output->is_array ? "[" : "");
    for (int column = 0; output->has_header && column < batch->column_count; column++) {
        add_field(&buffer, output, text_of(batch->columns[column].name), false);
        add(&buffer, column + 1 < batch->column_count ? output->delimiter : output->line_end);
    }
    bool written = write_buffer(output, &buffer, error);
    memory_free(buffer.memory, buffer.bytes);
    return written;
}

int64_t text_bytes(BatchColumn column, int64_t rows)
{
    const Text *texts = type_is_bytes(column.type) ? column.values : NULL;
    int64_t bytes = 0;
    for (int64_t row = 0; texts && row < rows; row++)
        bytes += !column.validity || column.validity[row] ? texts[row].length : 0;
    return bytes;
}

/* On average, where each element of an array counts. */
static int64_t values_per_row(const Batch *batch)
{
    int64_t bytes = 0;
    for (int index = 0; index < batch->column_count; index++)
        if (type_is_array(batch->columns[index].type))
            bytes += text_bytes(batch->columns[index], batch->rows);
    return batch->column_count + bytes / (int64_t)sizeof(double) / (batch->rows + 1);
}

bool text_output_write(TextOutput *output, const Batch *batch, const Resources *resources,
                       Error *error)
{
    Wave wave = {.output = output, .batch = batch, .leads.memory = resources->memory};
    wave.fields = memory_allocate(resources->memory, sizeof(Field) * (size_t)batch->column_count);
    for (int index = 0; wave.fields && index < batch->column_count; index++)
        wave.fields[index] = field_for(output, batch, index, &wave.leads);
    wave.block_rows = capacity_for(resources, BLOCK_VALUES / values_per_row(batch) + 1, 3);
    int64_t most = MIN(WAVE_BLOCKS, 2 * thread_pool_size(resources->threads));
    for (int block = 0; block < WAVE_BLOCKS; block++)
        wave.blocks[block].memory = resources->memory;

    bool written = (wave.fields && !wave.leads.failed) ||
                   memory_error(resources->memory, error, "writing a file");
    for (; written && wave.begin < batch->rows; wave.begin += most * wave.block_rows) {
        int64_t count = MIN(most, (batch->rows - wave.begin - 1) / wave.block_rows + 1);
        parallel_for(resources->threads, count, print_block, &wave);
        written = check_not_cancelled(resources, error);
        for (int64_t block = 0; written && block < count; block++)
            written = write_buffer(output, &wave.blocks[block], error);
    }
    for (int block = 0; block < WAVE_BLOCKS; block++)
        memory_free(resources->memory, wave.blocks[block].bytes);
    memory_free(resources->memory, wave.leads.bytes);
    memory_free(resources->memory, wave.fields);
    output->rows_written += batch->rows;
    return written;
}

bool text_output_end(const TextOutput *output, Error *error)
{
    return !output->is_array || output->write(output->context, "\n]\n", 3, error);
}
