/* tqpc explain: prints what the compiler makes of each query. */

#include "cli/commands.h"
#include "cli/session.h"
#include "cli/visible.h"

static int explain_script(Session *session, tqp_script *script)
{
    const Options *options = session->options;
    const char *stage = options->stage ? options->stage : targets_gpu(options) ? "cuda" : "plan";
    char *text;
    tqp_error error;
    if (tqp_explain(session->connection, script, stage, &text, &error) != TQP_OK)
        return complain_of(&error);
    if (text[0])
        print_lines(session_next_output(session), text);
    tqp_text_release(text);
    return output_flush(session->output.stream, session->output.path);
}

int command_explain(const Options *options)
{
    return session_run(options, explain_script, NULL, NULL);
}
