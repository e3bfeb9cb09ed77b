/* tqpc run: prints the result of each query as soon as it has one. */

#include "cli/commands.h"
#include "cli/session.h"

typedef struct {
    const Format *format;
    int status; /* of the last printing */
} Printer;

static void print_timing(const tqp_timing *timing)
{
    fprintf(stderr,
            "%sload %.1f ms, plan %.1f ms, compile %.1f ms (kernels: %d compiled, %d cached), ",
            timing->steps, timing->load_seconds * 1e3, timing->plan_seconds * 1e3,
            timing->compile_seconds * 1e3, timing->kernels_compiled, timing->kernels_cached);
    if (timing->transfer_seconds > 0)
        fprintf(stderr, "transfer %.1f ms, ", timing->transfer_seconds * 1e3);
    fprintf(stderr, "run %.1f ms\n", timing->run_seconds * 1e3);
}

static bool print_result(void *context, tqp_result *result)
{
    Session *session = context;
    Printer *printer = session->context;
    bool is_query = tqp_result_column_count(result) > 0;
    if (is_query)
        printer->status = printer->format->print(session_next_output(session), result)
                              ? output_flush(session->output.stream, session->output.path)
                              : complain(STATUS_FAILED, "out of memory");
    if (session->options->timing && (is_query || tqp_result_row_count(result) > 0))
        print_timing(tqp_result_timing(result));
    return printer->status == STATUS_OK;
}

static int run_script(Session *session, tqp_script *script)
{
    const Printer *printer = session->context;
    script->time_steps = session->options->timing;
    script->on_result = print_result;
    script->context = session;
    tqp_error error;
    if (tqp_execute(session->connection, script, NULL, &error) == TQP_OK)
        return STATUS_OK;
    return printer->status == STATUS_OK ? complain_of(&error) : printer->status;
}

int command_run(const Options *options)
{
    Printer printer = {options->format ? options->format : format_for_path(options->output),
                       STATUS_OK};
    if (!printer.format)
        return complain(STATUS_USAGE,
                        "cannot tell the format of \"%s\": end its name in .csv, .json, .md or "
                        ".txt, or give --format",
                        options->output);
    return session_run(options, run_script, NULL, &printer);
}
