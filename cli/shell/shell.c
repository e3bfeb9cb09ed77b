/* tqpc shell. On a terminal it prompts, and outlives errors and Ctrl-C. Otherwise standard input is
 * a script, which either of those ends. */

#include "cli/commands.h"
#include "cli/shell/completion.h"
#include "cli/signals.h"
#include "cli/visible.h"

#include <errno.h>
#include <string.h>

static Shell *shell_of(Session *session)
{
    Shell *shell = session->context;
    shell->printer.session = session;
    return shell;
}

static int run_input(Session *session, tqp_script *script)
{
    size_t length = script->length ? script->length : strlen(script->text);
    FILE *stream = fmemopen((void *)script->text, length, "r");
    if (!stream)
        return complain_of_memory();
    int status = shell_run_stream(shell_of(session), stream, script->name ? script->name : "<sql>");
    fclose(stream);
    return status;
}

static int run_standard_input(Session *session)
{
    return shell_run_stream(shell_of(session), stdin, "<stdin>");
}

static const char *prompt_for(const Source *source)
{
    switch (source->unclosed) {
    case '\'': return "   '> ";
    case '"': return "   \"> ";
    case '/': return "  /*> ";
    default: return source->length > 0 ? " ...> " : "tqpc> ";
    }
}

static void converse(Session *session, Source *source)
{
    fprintf(stderr, "tqpc %s. End a statement with ; or type .help. Ctrl-D leaves.\n",
            tqp_version());
    while (!source->shell->has_quit) {
        const char *lines;
        switch (editor_read(source->editor, prompt_for(source), &lines)) {
        case EDIT_ENTERED:
            /* On the terminal, the prompt already parts one result from the next. */
            session->has_printed = session->has_printed && !is_terminal(stdout);
            clearerr(stdout);
            source_feed(source, lines, strlen(lines));
            break;
        case EDIT_ABANDONED: source_abandon(source); break;
        case EDIT_ENDED: source->shell->has_quit = true; break;
        }
    }
    source_abandon(source);
}

static int run_prompt(Session *session)
{
    Source source;
    Shell *shell = shell_of(session);
    if (shell->has_quit)
        return STATUS_OK;
    int status = source_open(&source, shell, NULL);
    if (status == STATUS_OK) {
        source.editor = editor_open(session->monitor.signals, complete, &source);
        if (source.editor)
            converse(session, &source);
        else
            status = complain_of_memory();
    }
    editor_close(source.editor);
    source_close(&source);
    return status;
}

int command_shell(const Options *options)
{
    if (options->output)
        return complain(STATUS_USAGE, "tqpc shell does not take -o: use tqpc run, or COPY ... TO");
    Shell shell = {.printer = {.format = options->format ? options->format : format_for_path(NULL),
                               .shows_time = options->timing},
                   .limits = {INT64_MAX, INT64_MAX}};
    if (!is_terminal(stdin) || !(is_terminal(stdout) || is_terminal(stderr)))
        return session_run(options, run_input, run_standard_input, &shell);

    if (is_terminal(stdout)) {
        shell.limits = (Fit){DEFAULT_MOST_ROWS, AS_THE_TERMINAL};
        shell.fits_tables = true;
    }
    int signals = signals_open();
    if (signals < 0)
        return complain(STATUS_FAILED, "cannot watch for signals: %s", strerror(errno));
    Session session = {options, .output.stream = stdout, .monitor = monitor_create(signals),
                       .context = &shell};
    return session_work(&session, run_input, run_prompt);
}
