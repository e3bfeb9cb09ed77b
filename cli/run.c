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
    const char *path = options->output;
    Printer printer = {.format = options->format ? options->format : format_for_path(path),
                       .shows_time = options->timing};
    /* The library writes rows as they come, so that a result need not fit in memory. */
    if (!options->format && printer.format == format_named("csv"))
        printer.format = NULL;
    if (!printer.format && !tqp_can_write(path))
        return complain(STATUS_USAGE,
                        "cannot tell the format of \"%s\": end its name in .parquet, .csv, .tsv, "
                        ".jsonl, .json, .arrow, .md or .txt, or give --format",
                        path);
    return session_run(options, run_script, NULL, &printer);
}
