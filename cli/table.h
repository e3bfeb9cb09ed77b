/* The two formats whose columns are aligned. */
#pragma once

#include "cli/print.h"

bool print_table(const Display *display, tqp_result *result);
bool print_markdown(const Display *display, tqp_result *result);
