/* libedit gets its keys from `read_key`, which waits for the terminal and for signals at once.
 *
 * A terminal that is asked to puts brackets around what is pasted. That text goes into the line as
 * it is, so its tabs complete nothing, and none of it runs before Enter. */

#include "cli/shell/editor.h"

#include "cli/shell/history.h"
#include "cli/signals.h"
#include "cli/visible.h"

#include <ctype.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Editor {
    EditLine *line;
    History *history;
    FILE *terminal;
    int signals;
    Completer complete;
    void *context;
    bool takes_pastes;

    const char *prompt;
    bool is_abandoned; /* the line that is being read */
};

static Editor *editor_of(EditLine *line)
{
    void *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static char *give_prompt(EditLine *line)
{
    return (char *)editor_of(line)->prompt;
}

static void send_sequence(const Editor *editor, const char *sequence)
{
    if (is_smart_terminal(editor->terminal))
        fputs(sequence, editor->terminal);
    fflush(editor->terminal);
}

/* Keys are raw from before the prompt shows, so that none is echoed twice. */
static void hold_terminal(const Editor *editor, bool is_held)
{
    el_set(editor->line, EL_PREP_TERM, is_held);
    if (editor->takes_pastes)
        send_sequence(editor, is_held ? "\033[?2004h" : "\033[?2004l");
}

static void take_signal(Editor *editor)
{
    int received = signals_read(editor->signals);
    if (received == SIGINT) {
        editor->is_abandoned = true;
        return;
    }
    if (received != SIGWINCH) {
        hold_terminal(editor, false);
        signals_obey(received);
        hold_terminal(editor, true);
    }
    el_resize(editor->line);
    send_sequence(editor, "\r\033[J");
    el_set(editor->line, EL_REFRESH);
}

/* After Ctrl-C every key is Enter, which leads out of a search or a half-typed sequence as well,
 * and leaves the cursor under the line. Bytes that are not UTF-8 are dropped. */
static int read_key(EditLine *line, wchar_t *key)
{
    Editor *editor = editor_of(line);
    struct pollfd events[] = {{editor->signals, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    mbstate_t state = {0};
    while (!editor->is_abandoned) {
        char byte;
        if (poll(events, 2, -1) < 0)
            continue;
        if (events[0].revents) {
            take_signal(editor);
            continue;
        }
        if (read(STDIN_FILENO, &byte, 1) != 1)
            return 0;
        size_t taken = mbrtowc(key, &byte, 1, &state);
        if (taken == (size_t)-1) {
            state = (mbstate_t){0};
            taken = mbrtowc(key, &byte, 1, &state);
        }
        if (taken <= 1)
            return 1;
    }
    *key = L'\n';
    return 1;
}

static unsigned char paste(EditLine *line, wint_t key)
{
    (void)key;
    static const wchar_t closing[] = L"\033[201~";
    size_t matched = 0;
    wchar_t typed;
    while (closing[matched] && read_key(line, &typed) == 1 && !editor_of(line)->is_abandoned) {
        matched = typed == closing[matched] ? matched + 1 : typed == closing[0];
        el_winsertstr(line, (wchar_t[]){typed == L'\r' ? L'\n' : typed, 0});
    }
    el_deletestr(line, (int)matched);
    return CC_REFRESH;
}

static int count_characters(const char *text, size_t length)
{
    return (int)mbsnrtowcs(NULL, &text, length, 0, &(mbstate_t){0});
}

static bool starts_its_line(const char *text, size_t cursor)
{
    while (cursor > 0 && isblank((unsigned char)text[cursor - 1]))
        cursor--;
    return cursor == 0 || text[cursor - 1] == '\n';
}

static unsigned char complete_at(const Editor *editor, const char *text, size_t cursor)
{
    Candidates candidates = {0};
    editor->complete(editor->context, text, cursor, &candidates);
    /* A quoted word may have begun on a line that is no longer being edited. */
    if (candidates.typed > cursor) {
        candidates_release(&candidates);
        return CC_REFRESH_BEEP;
    }
    candidates_settle(&candidates);
    char *replacement = candidates_replacement(&candidates);
    if (replacement) {
        el_deletestr(editor->line,
                     count_characters(text + cursor - candidates.typed, candidates.typed));
        el_insertstr(editor->line, replacement);
    } else if (candidates.count > 0) {
        fputc('\n', editor->terminal);
        send_sequence(editor, "\033[J");
        candidates_list(&candidates, editor->terminal);
        el_set(editor->line, EL_REFRESH);
    }
    unsigned char outcome = candidates.count > 0 ? CC_REFRESH : CC_REFRESH_BEEP;
    free(replacement);
    candidates_release(&candidates);
    return outcome;
}

static unsigned char complete_or_indent(EditLine *line, wint_t key)
{
    (void)key;
    const LineInfo *shown = el_line(line);
    size_t cursor = (size_t)(shown->cursor - shown->buffer);
    char *text = strndup(shown->buffer, (size_t)(shown->lastchar - shown->buffer));
    unsigned char outcome = CC_REFRESH;
    if (text && !starts_its_line(text, cursor))
        outcome = complete_at(editor_of(line), text, cursor);
    else
        el_insertstr(line, "    ");
    free(text);
    return outcome;
}

/* libedit leaves out some keys that readline has taught everyone. */
static void bind_keys(Editor *editor)
{
    static const char *const bindings[][2] = {
        {"\\e[200~", "paste"},
        {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"},
        {"^U", "vi-kill-line-prev"},
        {"\\e[1~", "ed-move-to-beg"},
        {"\\e[4~", "ed-move-to-end"},
        {"\\e[3~", "ed-delete-next-char"},
        {"\\e[1;5C", "em-next-word"},
        {"\\e[1;5D", "ed-prev-word"},
    };
    EditLine *line = editor->line;
    el_set(line, EL_EDITOR, "emacs");
    /* The narrow form of this call leaks its texts. */
    el_wset(line, EL_ADDFN, L"complete", L"Complete a word", complete_or_indent);
    el_wset(line, EL_ADDFN, L"paste", L"Insert pasted text", paste);
    for (size_t index = 0; index < sizeof bindings / sizeof bindings[0]; index++)
        el_set(line, EL_BIND, bindings[index][0], bindings[index][1], NULL);
    el_source(line, NULL);
    /* A choice of vi's keys in ~/.editrc undoes every binding, and needs Escape for itself. */
    const char *keys;
    el_set(line, EL_BIND, "^I", "complete", NULL);
    editor->takes_pastes = el_get(line, EL_EDITOR, &keys) == 0 && strcmp(keys, "emacs") == 0;
}

Editor *editor_open(int signals, Completer complete, void *context)
{
    /* SQL text is UTF-8, whatever the environment says. */
    setlocale(LC_CTYPE, "C.UTF-8");
    Editor *editor = malloc(sizeof *editor);
    if (!editor)
        return NULL;
    FILE *terminal = is_terminal(stdout) ? stdout : stderr;
    *editor = (Editor){el_init("tqpc", stdin, terminal, stderr),
                       history_open(),
                       terminal,
                       signals,
                       complete,
                       .context = context};
    if (!editor->line || !editor->history) {
        editor_close(editor);
        return NULL;
    }
    el_set(editor->line, EL_CLIENTDATA, editor);
    el_set(editor->line, EL_PROMPT, give_prompt);
    el_set(editor->line, EL_GETCFN, read_key);
    el_set(editor->line, EL_HIST, history, editor->history);
    bind_keys(editor);
    return editor;
}

void editor_close(Editor *editor)
{
    if (editor && editor->line)
        el_end(editor->line);
    if (editor && editor->history)
        history_end(editor->history);
    free(editor);
}

Edit editor_read(Editor *editor, const char *prompt, const char **lines)
{
    int length;
    editor->prompt = prompt;
    editor->is_abandoned = false;
    el_resize(editor->line);
    hold_terminal(editor, true);
    *lines = el_gets(editor->line, &length);
    hold_terminal(editor, false);
    if (*lines && !editor->is_abandoned)
        return EDIT_ENTERED;
    fputs(editor->is_abandoned ? "^C\n" : "\n", editor->terminal);
    return editor->is_abandoned ? EDIT_ABANDONED : EDIT_ENDED;
}

void editor_remember(Editor *editor, const char *text, size_t length)
{
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    char *entry = length > 0 ? strndup(text, length) : NULL;
    if (entry)
        history_add(editor->history, entry);
    free(entry);
}
