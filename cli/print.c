#include "cli/print.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

/* The row that holds the names of the columns. */
enum { HEADER = -1 };

typedef struct {
    const char *bytes; /* null for NULL */
    size_t length;
} Cell;

static Cell cell_at(tqp_result *result, int64_t row, int32_t column)
{
    Cell cell;
    if (row == HEADER) {
        cell.bytes = tqp_result_column(result, column)->name;
        cell.length = strlen(cell.bytes);
    } else {
        cell.bytes = tqp_result_text(result, row, column, &cell.length);
    }
    return cell;
}

static bool is_number(const tqp_result *result, int32_t column)
{
    tqp_type type = tqp_result_column(result, column)->type;
    return type >= TQP_TYPE_TINYINT && type <= TQP_TYPE_DOUBLE;
}

static bool has_row(FILE *stream, const tqp_result *result, int64_t row)
{
    return row < tqp_result_row_count(result) && !ferror(stream);
}

/* NULL is nothing at all, so the empty text is quoted. */
static void print_csv_cell(FILE *stream, Cell cell)
{
    if (!cell.bytes)
        return;
    if (cell.length > 0 && strcspn(cell.bytes, ",\"\r\n") == cell.length) {
        fwrite_unlocked(cell.bytes, 1, cell.length, stream);
        return;
    }
    putc_unlocked('"', stream);
    for (size_t index = 0; index < cell.length; index++) {
        if (cell.bytes[index] == '"')
            putc_unlocked('"', stream);
        putc_unlocked(cell.bytes[index], stream);
    }
    putc_unlocked('"', stream);
}

static bool print_csv(FILE *stream, tqp_result *result)
{
    int32_t width = tqp_result_column_count(result);
    for (int64_t row = HEADER; has_row(stream, result, row); row++) {
        for (int32_t column = 0; column < width; column++) {
            print_csv_cell(stream, cell_at(result, row, column));
            putc_unlocked(column + 1 < width ? ',' : '\n', stream);
        }
    }
    return true;
}

static void print_json_string(FILE *stream, Cell cell)
{
    putc_unlocked('"', stream);
    for (size_t index = 0; index < cell.length; index++) {
        unsigned char byte = (unsigned char)cell.bytes[index];
        if (byte == '"' || byte == '\\' || byte == '\n')
            fprintf(stream, "\\%c", byte == '\n' ? 'n' : byte);
        else if (byte < ' ')
            fprintf(stream, "\\u%04x", byte);
        else
            putc_unlocked(byte, stream);
    }
    putc_unlocked('"', stream);
}

/* JSON has no NaN or infinity, which become strings, and wants a digit before a point. */
static void print_json_value(FILE *stream, tqp_result *result, int64_t row, int32_t column)
{
    Cell cell = cell_at(result, row, column);
    if (!cell.bytes) {
        fputs("null", stream);
    } else if (tqp_result_column(result, column)->type == TQP_TYPE_BOOLEAN) {
        fputs(cell.bytes, stream);
    } else if (is_number(result, column) && !strchr(cell.bytes, 'n')) {
        int sign = cell.bytes[0] == '-';
        fprintf(stream, "%s%s%s", sign ? "-" : "", cell.bytes[sign] == '.' ? "0" : "",
                cell.bytes + sign);
    } else {
        print_json_string(stream, cell);
    }
}

static bool print_json(FILE *stream, tqp_result *result)
{
    fputc('[', stream);
    for (int64_t row = 0; has_row(stream, result, row); row++) {
        fputs(row > 0 ? ",\n  {" : "\n  {", stream);
        for (int32_t column = 0; column < tqp_result_column_count(result); column++) {
            fputs(column > 0 ? ", " : "", stream);
            print_json_string(stream, cell_at(result, HEADER, column));
            fputs(": ", stream);
            print_json_value(stream, result, row, column);
        }
        fputc('}', stream);
    }
    fputs(tqp_result_row_count(result) > 0 ? "\n]\n" : "]\n", stream);
    return true;
}

/* A table or a Markdown table. */
typedef struct {
    const char *left, *between, *right;
    const char *special; /* characters that take a backslash */
    int *widths;
} Grid;

/* One very long value does not widen the other rows beyond this. */
enum { PADDED_WIDTH_LIMIT = 200 };

/* A control character, or one that reorders the line around it. */
static bool needs_escape(int32_t code)
{
    int direction = utf8proc_get_property(code)->bidi_class;
    return utf8proc_category(code) == UTF8PROC_CATEGORY_CC ||
           direction == UTF8PROC_BIDI_CLASS_RLO || direction == UTF8PROC_BIDI_CLASS_LRO;
}

/* Prints the cell unless `stream` is null, and returns its width on a terminal. */
static int64_t show_cell(FILE *stream, Cell cell, const char *special)
{
    static const char controls[] = "\n\r\t", letters[] = "nrt";
    if (!cell.bytes)
        cell = (Cell){"NULL", strlen("NULL")};
    int64_t width = 0;
    for (size_t at = 0; at < cell.length;) {
        const char *next = cell.bytes + at;
        int32_t code;
        utf8proc_ssize_t bytes =
            utf8proc_iterate((const uint8_t *)next, (utf8proc_ssize_t)(cell.length - at), &code);
        char escape[16] = "";
        const char *control = *next ? strchr(controls, *next) : NULL;
        if (control || (*next && strchr(special, *next)))
            snprintf(escape, sizeof escape, "\\%c", control ? letters[control - controls] : *next);
        else if (bytes < 1 || (bytes == 1 && needs_escape(code)))
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*next);
        else if (needs_escape(code))
            snprintf(escape, sizeof escape, "\\u%04x", (unsigned)code);

        size_t taken = bytes < 1 ? 1 : (size_t)bytes;
        if (stream)
            fwrite_unlocked(escape[0] ? escape : next, 1, escape[0] ? strlen(escape) : taken,
                            stream);
        width += escape[0] ? (int64_t)strlen(escape) : utf8proc_charwidth(code);
        at += taken;
    }
    return width;
}

static bool measure(Grid *grid, tqp_result *result)
{
    grid->widths = calloc((size_t)tqp_result_column_count(result), sizeof *grid->widths);
    for (int32_t column = 0; grid->widths && column < tqp_result_column_count(result); column++) {
        for (int64_t row = HEADER; row < tqp_result_row_count(result); row++) {
            int64_t width = show_cell(NULL, cell_at(result, row, column), grid->special);
            if (width > grid->widths[column])
                grid->widths[column] = width < PADDED_WIDTH_LIMIT ? (int)width : PADDED_WIDTH_LIMIT;
        }
    }
    return grid->widths != NULL;
}

static void repeat(FILE *stream, const char *text, int64_t count)
{
    for (; count > 0; count--)
        fputs_unlocked(text, stream);
}

/* Numbers are aligned to the right. */
static void print_grid_row(FILE *stream, const Grid *grid, tqp_result *result, int64_t row)
{
    for (int32_t column = 0; column < tqp_result_column_count(result); column++) {
        Cell cell = cell_at(result, row, column);
        int64_t padding = grid->widths[column] - show_cell(NULL, cell, grid->special);
        fputs_unlocked(column == 0 ? grid->left : grid->between, stream);
        repeat(stream, " ", is_number(result, column) ? padding : 0);
        show_cell(stream, cell, grid->special);
        repeat(stream, " ", is_number(result, column) ? 0 : padding);
    }
    fputs_unlocked(grid->right, stream);
}

static void print_rule(FILE *stream, const Grid *grid, const tqp_result *result, const char *left,
                       const char *between, const char *right)
{
    for (int32_t column = 0; column < tqp_result_column_count(result); column++) {
        fputs(column == 0 ? left : between, stream);
        repeat(stream, "─", grid->widths[column] + 2);
    }
    fprintf(stream, "%s\n", right);
}

static bool print_table(FILE *stream, tqp_result *result)
{
    Grid grid = {"│ ", " │ ", " │\n", "", NULL};
    if (!measure(&grid, result))
        return false;
    print_rule(stream, &grid, result, "┌", "┬", "┐");
    print_grid_row(stream, &grid, result, HEADER);
    print_rule(stream, &grid, result, "├", "┼", "┤");
    for (int64_t row = 0; has_row(stream, result, row); row++)
        print_grid_row(stream, &grid, result, row);
    print_rule(stream, &grid, result, "└", "┴", "┘");
    free(grid.widths);
    return true;
}

static bool print_markdown(FILE *stream, tqp_result *result)
{
    Grid grid = {"| ", " | ", " |\n", "|\\<`*[", NULL};
    if (!measure(&grid, result))
        return false;
    print_grid_row(stream, &grid, result, HEADER);
    for (int32_t column = 0; column < tqp_result_column_count(result); column++) {
        fputc('|', stream);
        repeat(stream, "-", grid.widths[column] + 1);
        fputc(is_number(result, column) ? ':' : '-', stream);
    }
    fputs("|\n", stream);
    for (int64_t row = 0; has_row(stream, result, row); row++)
        print_grid_row(stream, &grid, result, row);
    free(grid.widths);
    return true;
}

static const Format formats[] = {
    {"table", ".txt", print_table},
    {"csv", ".csv", print_csv},
    {"json", ".json", print_json},
    {"markdown", ".md", print_markdown},
    {0},
};

const Format *format_named(const char *name)
{
    for (const Format *format = formats; format->name; format++)
        if (strcmp(name, format->name) == 0)
            return format;
    return NULL;
}

const Format *format_for_path(const char *path)
{
    const char *extension = path ? strrchr(basename(path), '.') : NULL;
    if (!extension)
        return &formats[0];
    for (const Format *format = formats; format->name; format++)
        if (strcasecmp(extension, format->extension) == 0)
            return format;
    return NULL;
}
