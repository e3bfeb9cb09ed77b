#include "cli/printer.h"

#include "cli/visible.h"

static void print_timing(const tqp_timing *timing)
{
    print_lines(stderr, timing->steps);
    fprintf(stderr,
            "load %.1f ms, plan %.1f ms, compile %.1f ms (kernels: %d compiled, %d cached), ",
            timing->load_seconds * 1e3, timing->plan_seconds * 1e3, timing->compile_seconds * 1e3,
            timing->kernels_compiled, timing->kernels_cached);
    if (timing->transfer_seconds > 0)
        fprintf(stderr, "transfer %.1f ms, ", timing->transfer_seconds * 1e3);
    fprintf(stderr, "run %.1f ms\n", timing->run_seconds * 1e3);
}

static int print_rows(const Printer *printer, tqp_result *result)
{
    Session *session = printer->session;
    Display display = {session_next_output(session), printer->fit, &session->monitor.interrupted};
    if (!printer->format->print(&display, result))
        return complain_of_memory();
    int status = output_flush(session->output.stream, session->output.path);
    return status == STATUS_OK && session->monitor.interrupted
               ? complain(STATUS_FAILED, "the query was cancelled")
               : status;
}

static bool print_result(void *context, tqp_result *result)
{
    Printer *printer = context;
    bool is_query = tqp_result_column_count(result) > 0;
    monitor_hide(&printer->session->monitor);
    if (is_query)
        printer->status = print_rows(printer, result);
    if (printer->shows_time && (is_query || tqp_result_row_count(result) > 0))
        print_timing(tqp_result_timing(result));
    monitor_resume(&printer->session->monitor);
    return printer->status == STATUS_OK;
}

int printer_run(Printer *printer, tqp_script *script)
{
    script->time_steps = printer->shows_time && printer->session->options->timing;
    script->on_result = print_result;
    script->context = printer;
    printer->status = STATUS_OK;
    tqp_error error;
    tqp_status status = printer->format ? session_execute(printer->session, script, NULL, &error)
                                        : session_write(printer->session, script, &error);
    if (status == TQP_OK)
        return STATUS_OK;
    return printer->status == STATUS_OK ? complain_of(&error) : printer->status;
}
