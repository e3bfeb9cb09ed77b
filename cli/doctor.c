/* tqpc doctor: what was found on this machine, and what to do about the rest. */

#include "cli/commands.h"
#include "cli/output.h"

int command_doctor(const Options *options)
{
    if (options->input_count > 0)
        return complain(STATUS_USAGE, "tqpc doctor takes no input");
    char *text = tqp_describe_machine();
    if (!text)
        return complain_of_memory();
    printf("tqpc    %s\n%s", tqp_version(), text);
    tqp_text_release(text);
    return output_flush(stdout, NULL);
}
