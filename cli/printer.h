/* Runs scripts, and prints the result of each query as soon as it has one. */
#pragma once

#include "cli/session.h"

typedef struct {
    Session *session;
    const Format *format; /* null if the library writes the session's output file */
    const Fit *fit;       /* as in a Display */
    bool shows_time;      /* of each statement; --timing adds that of each step */
    int status;           /* of the last printing */
} Printer;

/* Returns an exit status, having reported any failure. */
int printer_run(Printer *printer, tqp_script *script);
