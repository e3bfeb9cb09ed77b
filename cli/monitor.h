/* A thread that attends to the user while the library works: it draws a progress bar once the work
 * has proved long, and in the interactive shell it turns Ctrl-C into a cancellation. */
#pragma once

#include "include/tqp.h"

#include <pthread.h>
#include <stdatomic.h>

enum { NO_SIGNALS = -1 };

typedef struct {
    tqp_connection *connection;
    int signals;             /* from `signals_open`, or NO_SIGNALS */
    atomic_bool interrupted; /* since it was last started */

    bool is_running, wants_bar;
    pthread_t thread;
    int wake; /* an event that ends the thread */

    pthread_mutex_t terminal; /* is held to print, and guards what follows */
    double started;
    bool is_drawn;
} Monitor;

Monitor monitor_create(int signals);

/* These surround a call of the library. The bar is drawn only where it disturbs nothing. */
void monitor_start(Monitor *monitor, bool wants_bar);
void monitor_stop(Monitor *monitor);

/* These surround any printing between the two above. The next statement's clock starts afresh. */
void monitor_hide(Monitor *monitor);
void monitor_resume(Monitor *monitor);
