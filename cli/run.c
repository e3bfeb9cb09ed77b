/* tqpc run: prints the result of each query as soon as it has one. */

#include "cli/commands.h"
#include "cli/printer.h"

static int run_script(Session *session, tqp_script *script)
{
    Printer *printer = session->context;
    printer->session = session;
    return printer_run(printer, script);
}

int command_run(const Options *options)
{
    Printer printer = {.format =
                           options->format ? options->format : format_for_path(options->output),
                       .shows_time = options->timing};
    if (!printer.format)
        return complain(STATUS_USAGE,
                        "cannot tell the format of \"%s\": end its name in .csv, .json, .md or "
                        ".txt, or give --format",
                        options->output);
    return session_run(options, run_script, NULL, &printer);
}
