/* The file is read whole and cut up in place. */

#include "record.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char rule[] = "----";

static void remove_carriage_returns(char *text)
{
    char *kept = text;
    for (; *text; text++)
        if (text[0] != '\r' || text[1] != '\n')
            *kept++ = *text;
    *kept = '\0';
}

bool reader_open(Reader *reader, const char *path, bool on_cuda)
{
    *reader = (Reader){.on_cuda = on_cuda};
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    size_t capacity = 0;
    if (getdelim(&reader->text, &capacity, '\0', file) >= 0) {
        remove_carriage_returns(reader->text);
        reader->next = reader->text;
    }
    bool failed = ferror(file);
    fclose(file);
    return !failed;
}

void reader_close(Reader *reader)
{
    free(reader->text);
}

/* Returns null at the end of the file. */
static char *read_line(Reader *reader)
{
    reader->lines_read++;
    return strsep(&reader->next, "\n");
}

static bool is_blank(const char *line)
{
    return !line || line[strspn(line, " \t")] == '\0';
}

/* Returns the lines up to a blank one or a rule, and says which ended them. */
static const char *read_paragraph(Reader *reader, bool *at_rule)
{
    const char *first = NULL;
    char *line = read_line(reader);
    for (; !is_blank(line) && strcmp(line, rule) != 0; line = read_line(reader)) {
        if (first)
            line[-1] = '\n';
        else
            first = line;
    }
    *at_rule = line && strcmp(line, rule) == 0;
    return first ? first : "";
}

static const char *next_word(char **rest)
{
    const char *word = strtok_r(NULL, " \t", rest);
    return word ? word : "";
}

static RecordKind parse_statement_header(char *rest)
{
    const char *outcome = next_word(&rest);
    if (strcmp(outcome, "ok") == 0)
        return RECORD_STATEMENT_OK;
    return strcmp(outcome, "error") == 0 ? RECORD_STATEMENT_ERROR : RECORD_MALFORMED;
}

static RecordKind parse_query_header(char *rest, Record *record)
{
    record->letters = next_word(&rest);
    const char *mode = next_word(&rest);
    const char *label = next_word(&rest);
    record->label = *label ? label : NULL;

    if (strcmp(mode, "rowsort") == 0)
        record->sort = SORT_ROWS;
    else if (strcmp(mode, "valuesort") == 0)
        record->sort = SORT_VALUES;
    else if (*mode && strcmp(mode, "nosort") != 0)
        return RECORD_MALFORMED;

    size_t count = strspn(record->letters, "IRT");
    return count > 0 && record->letters[count] == '\0' ? RECORD_QUERY : RECORD_MALFORMED;
}

static Record read_record(Reader *reader, const char *keyword, char *rest)
{
    Record record = {.kind = RECORD_MALFORMED, .line = reader->lines_read};
    if (strcmp(keyword, "statement") == 0)
        record.kind = parse_statement_header(rest);
    else if (strcmp(keyword, "query") == 0)
        record.kind = parse_query_header(rest, &record);
    else if (strcmp(keyword, "halt") == 0)
        record.kind = RECORD_HALT;

    bool at_rule;
    record.sql = read_paragraph(reader, &at_rule);
    if (at_rule)
        record.expected = read_paragraph(reader, &at_rule);
    return record;
}

static bool names_this_engine(const Reader *reader, const char *name)
{
    return strcmp(name, "tqpc") == 0 || (reader->on_cuda && strcmp(name, "cuda") == 0);
}

bool reader_next(Reader *reader, Record *record)
{
    bool admitted = true;
    for (char *line = read_line(reader); line; line = read_line(reader)) {
        char *rest;
        const char *keyword = strtok_r(line, " \t", &rest);
        /* The threshold matters only to writers: an expected result shows whether it is a hash. */
        if (!keyword || keyword[0] == '#' || strcmp(keyword, "hash-threshold") == 0)
            continue;
        bool only = strcmp(keyword, "onlyif") == 0;
        if (only || strcmp(keyword, "skipif") == 0) {
            admitted &= only == names_this_engine(reader, next_word(&rest));
            continue;
        }
        *record = read_record(reader, keyword, rest);
        if (admitted)
            return true;
        admitted = true;
    }
    return false;
}
