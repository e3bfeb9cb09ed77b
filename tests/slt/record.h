/* Reads the sqllogictest format: records of SQL and expected results, between blank lines. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    RECORD_STATEMENT_OK,
    RECORD_STATEMENT_ERROR,
    RECORD_QUERY,
    RECORD_HALT,
    RECORD_MALFORMED,
} RecordKind;

typedef enum { SORT_NONE, SORT_ROWS, SORT_VALUES } SortMode;

/* Its strings lie in the reader's text, and last as long as the reader. */
typedef struct {
    RecordKind kind;
    int line;
    const char *letters; /* I, R or T for each column of a query */
    SortMode sort;
    const char *label; /* may be null */
    const char *sql;
    const char *expected; /* the lines after "----", or null if there is no such rule */
} Record;

typedef struct {
    char *text;
    char *next;
    int lines_read;
    bool on_cuda; /* conditions then take "cuda" for a second name of the engine */
} Reader;

/* Returns false, with errno set, if the file cannot be read. */
bool reader_open(Reader *reader, const char *path, bool on_cuda);
void reader_close(Reader *reader);
/* Finds the next record whose conditions admit tqpc. Returns false at the end. */
bool reader_next(Reader *reader, Record *record);
