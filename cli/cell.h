/* A result as every format reads it: rows of text, under two rows that describe the columns. */
#pragma once

#include "cli/print.h"

#include <string.h>

enum { ROW_OF_TYPES = -2, ROW_OF_NAMES = -1 };

typedef struct {
    const char *bytes; /* null for NULL */
    size_t length;
} Cell;

static inline Cell cell_of(const char *text)
{
    return (Cell){text, strlen(text)};
}

/* It lasts until the next is asked for. */
static inline Cell cell_at(tqp_result *result, int64_t row, int32_t column)
{
    if (row < 0) {
        const tqp_column *described = tqp_result_column(result, column);
        return cell_of(row == ROW_OF_NAMES ? described->name : described->type_name);
    }
    Cell cell;
    cell.bytes = tqp_result_text(result, row, column, &cell.length);
    return cell;
}

static inline bool is_number(const tqp_result *result, int32_t column)
{
    tqp_type type = tqp_result_column(result, column)->type;
    return type >= TQP_TYPE_TINYINT && type <= TQP_TYPE_DOUBLE;
}

/* Whether there is such a row, and still a reason to print it. */
static inline bool has_row(const Display *display, const tqp_result *result, int64_t row)
{
    return row < tqp_result_row_count(result) && !ferror(display->stream) && !*display->interrupted;
}
