/* Gathers lines into statements. The library's lexer says which semicolons count, and sees each
 * line once, unless a string or a comment stays open at its end. */

#include "cli/shell/dot_commands.h"
#include "cli/visible.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { OPEN_FILE_LIMIT = 32 };

int shell_print(Shell *shell, tqp_script script)
{
    Printer *printer = &shell->printer;
    Fit fit = shell->limits;
    if (fit.width == AS_THE_TERMINAL)
        fit.width = is_terminal(stdout) ? terminal_width(stdout) : INT64_MAX;
    script.parameters = printer->session->options->parameters;
    script.parameter_count = printer->session->options->parameter_count;
    printer->fit = shell->fits_tables ? &fit : NULL;
    int status = printer_run(printer, &script);
    printer->fit = NULL;
    return status;
}

int source_open(Source *source, Shell *shell, const char *name)
{
    *source = (Source){shell, .name = name};
    source->pending = open_memstream(&source->text, &source->length);
    return source->pending && fflush(source->pending) == 0 ? STATUS_OK : complain_of_memory();
}

void source_close(Source *source)
{
    if (source->pending)
        fclose(source->pending);
    free(source->text);
}

static void remember(const Source *source)
{
    if (source->editor)
        editor_remember(source->editor, source->text, source->length);
}

static void clear(Source *source)
{
    fseek(source->pending, 0, SEEK_SET);
    source->length = source->settled = 0;
    source->has_tokens = source->ends_in_semicolon = false;
    source->unclosed = 0;
    source->lines_before = source->name ? source->lines : 0;
}

void source_abandon(Source *source)
{
    remember(source);
    clear(source);
}

static int run_pending(Source *source, bool is_command)
{
    remember(source);
    int status = is_command ? run_dot_command(source)
                            : shell_print(source->shell,
                                          (tqp_script){source->text, source->length, source->name,
                                                       .lines_before = source->lines_before});
    clear(source);
    return status;
}

static void note_token(void *context, tqp_token token)
{
    Source *source = context;
    if (token.kind == TQP_TOKEN_UNCLOSED) {
        source->unclosed = token.text[0];
        source->settled = (size_t)(token.text - source->text);
    } else {
        source->has_tokens = true;
        source->ends_in_semicolon = token.text[0] == ';';
    }
}

static int feed_line(Source *source, const char *line, size_t length)
{
    source->lines++;
    bool is_command = source->length == 0 && is_dot_command(line, length);
    if (fwrite(line, 1, length, source->pending) != length || fflush(source->pending) != 0)
        return complain_of_memory();
    if (is_command)
        return run_pending(source, true);

    size_t begin = source->settled;
    source->settled = source->length;
    source->unclosed = 0;
    tqp_error error;
    if (tqp_tokenize(source->text + begin, source->length - begin, note_token, source, &error) !=
        TQP_OK)
        return complain_of(&error);
    if (!source->unclosed && source->ends_in_semicolon)
        return run_pending(source, false);
    if (!source->unclosed && !source->has_tokens)
        clear(source);
    return STATUS_OK;
}

int source_feed(Source *source, const char *lines, size_t length)
{
    int status = STATUS_OK;
    for (const char *end = lines + length;
         lines < end && status == STATUS_OK && !source->shell->has_quit;) {
        const char *line_break = memchr(lines, '\n', (size_t)(end - lines));
        const char *next = line_break ? line_break + 1 : end;
        status = feed_line(source, lines, (size_t)(next - lines));
        lines = next;
    }
    if (status != STATUS_OK)
        clear(source);
    return status;
}

static int complain_of_read(const char *name)
{
    return complain(STATUS_FAILED, "cannot read \"%s\": %s", name, strerror(errno));
}

int shell_run_stream(Shell *shell, FILE *stream, const char *name)
{
    Source source;
    char *line = NULL;
    size_t capacity = 0;
    int status = source_open(&source, shell, name);
    for (ssize_t length; status == STATUS_OK && !shell->has_quit &&
                         (length = getline(&line, &capacity, stream)) > 0;) {
        size_t skipped = source.lines == 0 ? byte_order_mark_length(line) : 0;
        status = source_feed(&source, line + skipped, (size_t)length - skipped);
    }
    if (status == STATUS_OK && !shell->has_quit && !feof(stream))
        status = complain_of_read(name);
    if (status == STATUS_OK && source.length > 0)
        status = run_pending(&source, false);
    free(line);
    source_close(&source);
    return status;
}

int shell_run_file(Shell *shell, const char *path)
{
    if (shell->open_files == OPEN_FILE_LIMIT)
        return complain(STATUS_FAILED, "cannot read \"%s\": .read is nested more than %d deep",
                        path, OPEN_FILE_LIMIT);
    FILE *file = fopen(path, "re");
    if (!file)
        return complain_of_read(path);
    shell->open_files++;
    int status = shell_run_stream(shell, file, path);
    shell->open_files--;
    fclose(file);
    return status;
}
