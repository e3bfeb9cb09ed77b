/* tqpc compile: writes the kernels of every query to one file. */

#include "cli/commands.h"
#include "cli/session.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *form;
    tqp_script *scripts; /* with copies of their text */
    size_t count;
} Sources;

static int keep_script(Session *session, tqp_script *script)
{
    Sources *sources = session->context;
    size_t size = (script->length ? script->length : strlen(script->text)) + 1;
    char *copy = malloc(size);
    if (!copy)
        return complain(STATUS_FAILED, "out of memory");
    sources->scripts[sources->count] = *script;
    sources->scripts[sources->count++].text = memcpy(copy, script->text, size);
    return STATUS_OK;
}

static int write_code(Session *session)
{
    const Sources *sources = session->context;
    char *code;
    size_t size;
    tqp_error error;
    if (tqp_compile(session->connection, sources->scripts, sources->count, session->options->target,
                    sources->form, &code, &size, &error) != TQP_OK)
        return complain_of(&error);
    fwrite(code, 1, size, session->output.stream);
    tqp_text_release(code);
    return output_flush(session->output.stream, session->output.path);
}

static const char *form_for_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, ".cu") == 0    ? "cuda"
           : extension && strcmp(extension, ".ptx") == 0 ? "ptx"
                                                         : "cubin";
}

int command_compile(const Options *options)
{
    if (!targets_gpu(options))
        return complain(STATUS_USAGE,
                        "tqpc compile needs a GPU's --target, such as sm_90; for a CPU's "
                        "code, use tqpc explain --stage llvm or asm");
    if (!options->output)
        return complain(STATUS_USAGE, "tqpc compile needs -o FILE");
    Sources sources = {options->emit ? options->emit : form_for_path(options->output),
                       calloc(options->input_count, sizeof(tqp_script)), 0};
    if (!sources.scripts)
        return complain(STATUS_FAILED, "out of memory");
    int status = session_run(options, keep_script, write_code, &sources);
    while (sources.count > 0)
        free((char *)sources.scripts[--sources.count].text);
    free(sources.scripts);
    return status;
}
