#include "cli/shell/dot_commands.h"

#include "cli/cell.h"
#include "cli/shell/tokens.h"
#include "cli/visible.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static int show_help(Shell *shell, const char *argument)
{
    (void)argument;
    enum { USAGE_WIDTH = 31 };
    FILE *stream = session_next_output(shell->printer.session);
    for (const DotCommand *command = dot_commands; command->name; command++)
        fprintf(stream, "%s %-*s%s\n", command->name, USAGE_WIDTH - (int)strlen(command->name),
                command->argument, command->help);
    fputs("\nTab completes a word, Ctrl-R searches the history, and Ctrl-C cancels.\n"
          "To query a file, name it: SELECT * FROM 'trips.parquet';\n",
          stream);
    return output_flush(stream, NULL);
}

static int show_tables(Shell *shell, const char *argument)
{
    (void)argument;
    return shell_print(shell, (tqp_script){.text = "SHOW TABLES"});
}

static void print_name(FILE *stream, const char *name)
{
    char quote = is_plain_name(name) ? '\0' : '"';
    char *spelled = spell(name, quote, quote, quote);
    print_lines(stream, spelled ? spelled : name);
    free(spelled);
}

static void print_schema(FILE *stream, const char *table, tqp_result *description)
{
    enum { NAME, TYPE, NULLABLE };
    fputs("CREATE TABLE ", stream);
    print_name(stream, table);
    for (int64_t row = 0; row < tqp_result_row_count(description); row++) {
        fputs(row == 0 ? " (\n    " : ",\n    ", stream);
        print_name(stream, cell_at(description, row, NAME).bytes);
        fputc(' ', stream);
        print_lines(stream, cell_at(description, row, TYPE).bytes);
        if (strcmp(cell_at(description, row, NULLABLE).bytes, "NO") == 0)
            fputs(" NOT NULL", stream);
    }
    fputs("\n);\n", stream);
}

static int show_table_schema(Session *session, const char *table)
{
    char *name = spell(table, '"', '"', '"'), *sql;
    bool is_written = name && asprintf(&sql, "DESCRIBE %s", name) >= 0;
    free(name);
    if (!is_written)
        return complain_of_memory();
    tqp_result *description;
    tqp_error error;
    tqp_status status = session_execute(session, &(tqp_script){.text = sql}, &description, &error);
    free(sql);
    if (status != TQP_OK)
        return complain(STATUS_FAILED, "%s", error.message);
    print_schema(session_next_output(session), table, description);
    tqp_result_release(description);
    return output_flush(stdout, NULL);
}

static int show_schema(Shell *shell, const char *table)
{
    Session *session = shell->printer.session;
    if (table[0])
        return show_table_schema(session, table);
    tqp_result *tables;
    tqp_error error;
    if (session_execute(session, &(tqp_script){.text = "SHOW TABLES"}, &tables, &error) != TQP_OK)
        return complain_of(&error);
    int status = STATUS_OK;
    for (int64_t row = 0; status == STATUS_OK && row < tqp_result_row_count(tables); row++)
        status = show_table_schema(session, cell_at(tables, row, 0).bytes);
    tqp_result_release(tables);
    return status;
}

static int set_mode(Shell *shell, const char *format)
{
    shell->printer.format = format_named(format);
    return STATUS_OK;
}

/* Returns -1 unless it is a count or "all". */
static int64_t parse_limit(const char *argument)
{
    char *end;
    errno = 0;
    int64_t limit = strtoll(argument, &end, 10);
    if (strcmp(argument, "all") == 0)
        return INT64_MAX;
    return isdigit((unsigned char)argument[0]) && !*end && errno == 0 ? limit : -1;
}

static int set_most_rows(Shell *shell, const char *limit)
{
    shell->limits.rows = parse_limit(limit);
    shell->fits_tables = true;
    return STATUS_OK;
}

static int set_most_width(Shell *shell, const char *limit)
{
    shell->limits.width = parse_limit(limit);
    shell->fits_tables = true;
    return STATUS_OK;
}

static int set_timer(Shell *shell, const char *state)
{
    shell->printer.shows_time = strcmp(state, "on") == 0;
    return STATUS_OK;
}

static int quit(Shell *shell, const char *argument)
{
    (void)argument;
    shell->has_quit = true;
    return STATUS_OK;
}

const DotCommand dot_commands[] = {
    {".help", TAKES_NOTHING, "", "Shows this list", show_help},
    {".tables", TAKES_NOTHING, "", "Lists the tables and views", show_tables},
    {".schema", TAKES_TABLE, "[TABLE]", "Shows the columns of one table, or of all", show_schema},
    {".read", TAKES_FILE, "FILE", "Runs a file of statements and commands", shell_run_file},
    {".mode", TAKES_CHOICE, "table|csv|json|markdown", "Sets the format of results", set_mode},
    {".maxrows", TAKES_LIMIT, "N|all", "Sets how many rows a table shows", set_most_rows},
    {".maxwidth", TAKES_LIMIT, "N|all", "Sets a table's width; 0 is the terminal's",
     set_most_width},
    {".timer", TAKES_CHOICE, "on|off", "Shows how long each statement took", set_timer},
    {".quit", TAKES_NOTHING, "", "Leaves the shell", quit},
    {".exit", TAKES_NOTHING, "", "The same", quit},
    {0},
};

bool is_dot_command(const char *line, size_t length)
{
    const char *end = line + length;
    while (line < end && isblank((unsigned char)*line))
        line++;
    return line < end && *line == '.';
}

const DotCommand *find_dot_command(const char *name, size_t length)
{
    for (const DotCommand *command = dot_commands; command->name; command++)
        if (strlen(command->name) == length && memcmp(command->name, name, length) == 0)
            return command;
    return NULL;
}

static bool is_among(const char *word, const char *choices)
{
    size_t length = strcspn(choices, "|");
    return (strlen(word) == length && memcmp(word, choices, length) == 0) ||
           (choices[length] && is_among(word, choices + length + 1));
}

static bool accepts(const DotCommand *command, const char *argument)
{
    switch (command->kind) {
    case TAKES_NOTHING: return !argument[0];
    case TAKES_CHOICE: return is_among(argument, command->argument);
    case TAKES_LIMIT: return parse_limit(argument) >= 0;
    case TAKES_FILE: return argument[0];
    default: return true;
    }
}

/* Habit ends a command with a semicolon, and puts a path in quotes. */
static char *trim(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\r\n;", text[length - 1]))
        length--;
    bool is_quoted = length > 1 && strchr("'\"", text[0]) && text[length - 1] == text[0];
    text[length - is_quoted] = '\0';
    return text + is_quoted;
}

static int refuse(const Source *source, const char *name, const DotCommand *command)
{
    if (source->name) {
        print_lines(stderr, source->name);
        fprintf(stderr, ":%d:1: ", source->lines);
    }
    if (!command)
        return complain(STATUS_FAILED, "there is no command \"%s\"; .help lists them", name);
    return complain(STATUS_FAILED, "%s takes %s", name,
                    command->argument[0] ? command->argument : "no argument");
}

int run_dot_command(const Source *source)
{
    char *line = strndup(source->text, source->length);
    if (!line)
        return complain_of_memory();
    char *name = trim(line);
    size_t length = strcspn(name, " \t");
    const char *argument = trim(name + length);
    name[length] = '\0';
    const DotCommand *command = find_dot_command(name, length);
    int status = command && accepts(command, argument) ? command->run(source->shell, argument)
                                                       : refuse(source, name, command);
    free(line);
    return status;
}
