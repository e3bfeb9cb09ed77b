/* tqpc compile: writes the code of every query to one file, and a header beside an object file. */

#include "cli/commands.h"
#include "cli/depfile.h"
#include "cli/session.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    tqp_compile_options options;
    char stem[PATH_MAX]; /* the output's path without its extension */
    tqp_script *scripts; /* with copies of their text */
    size_t count;
} Sources;

static int keep_script(Session *session, tqp_script *script)
{
    Sources *sources = session->context;
    size_t size = (script->length ? script->length : strlen(script->text)) + 1;
    char *copy = malloc(size);
    if (!copy)
        return complain_of_memory();
    sources->scripts[sources->count] = *script;
    sources->scripts[sources->count++].text = memcpy(copy, script->text, size);
    return STATUS_OK;
}

static int write_header(const Sources *sources, const char *text)
{
    char path[sizeof sources->stem + sizeof ".h"];
    snprintf(path, sizeof path, "%s.h", sources->stem);
    Output output;
    int status = output_open(&output, path);
    if (status != STATUS_OK)
        return status;
    fputs(text, output.stream);
    return output_close(&output, STATUS_OK);
}

static int write_code(Session *session)
{
    const Sources *sources = session->context;
    tqp_compiled compiled;
    tqp_error error;
    if (tqp_compile(session->connection, sources->scripts, sources->count, &sources->options,
                    &compiled, &error) != TQP_OK)
        return complain_of(&error);
    fwrite(compiled.code, 1, compiled.size, session->output.stream);
    int status = output_flush(session->output.stream, session->output.path);
    if (status == STATUS_OK && strcmp(sources->options.form, "obj") == 0)
        status = write_header(sources, compiled.header);
    if (status == STATUS_OK && session->options->depfile)
        status = write_depfile(session->options);
    tqp_compiled_release(&compiled);
    return status;
}

static const char *form_for(const char *extension)
{
    static const char *const forms[][2] = {
        {".ll", "llvm"}, {".s", "asm"}, {".cu", "cuda"}, {".ptx", "ptx"}, {".cubin", "cubin"}};
    for (size_t index = 0; index < sizeof forms / sizeof forms[0]; index++)
        if (strcmp(extension, forms[index][0]) == 0)
            return forms[index][1];
    return "obj";
}

int command_compile(const Options *options)
{
    if (!options->output)
        return complain(STATUS_USAGE, "tqpc compile needs -o FILE");
    const char *slash = strrchr(options->output, '/'), *name = slash ? slash + 1 : options->output;
    const char *dot = strrchr(name, '.'), *extension = dot ? dot : name + strlen(name);
    Sources sources = {.options = {options->target,
                                   options->emit ? options->emit : form_for(extension),
                                   options->prefix}};
    snprintf(sources.stem, sizeof sources.stem, "%.*s", (int)(extension - options->output),
             options->output);
    if (!options->prefix)
        sources.options.prefix = basename(sources.stem);
    if (strcmp(sources.options.form, "obj") == 0 &&
        (strcmp(extension, ".h") == 0 || strcmp(options->output, "-") == 0))
        return complain(
            STATUS_USAGE,
            "-o must name the object file, such as queries.o, beside which its header is written");

    sources.scripts = calloc(options->input_count, sizeof(tqp_script));
    if (!sources.scripts)
        return complain_of_memory();
    int status = session_run(options, keep_script, write_code, &sources);
    while (sources.count > 0)
        free((char *)sources.scripts[--sources.count].text);
    free(sources.scripts);
    return status;
}
