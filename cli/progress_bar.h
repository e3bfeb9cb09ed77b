/* One line on standard error, which is drawn over and over:
 *
 *     ████████░░░░░░░░░░░░  43%  2.1 s  scanning, step 2 of 7, 25,794,000 rows
 *
 * The bar is that of the current step, since nobody knows how long the later ones will take. */
#pragma once

#include "include/tqp.h"

/* Whether the terminal is ours alone: a pipe may lead to a pager that draws on it too. */
bool progress_bar_can_show(void);
void progress_bar_draw(tqp_progress progress, double seconds);
void progress_bar_erase(void);
/* For a process that is about to end: no other thread can draw, or print a message, after this. */
void progress_bar_erase_for_good(void);
