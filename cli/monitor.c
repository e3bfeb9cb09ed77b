#include "cli/monitor.h"

#include "cli/progress_bar.h"
#include "cli/signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

enum { FRAME_MILLISECONDS = 100, QUIET_MILLISECONDS = 500 };

static double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void erase(Monitor *monitor)
{
    if (monitor->is_drawn)
        progress_bar_erase();
    monitor->is_drawn = false;
}

/* It never waits for the terminal, since Ctrl-C must be heard while a result is printed. */
static void draw(Monitor *monitor)
{
    if (!monitor->wants_bar || pthread_mutex_trylock(&monitor->terminal) != 0)
        return;
    double seconds = clock_seconds() - monitor->started;
    tqp_progress progress = tqp_progress_of(monitor->connection);
    if (seconds * 1e3 >= QUIET_MILLISECONDS && progress.activity && progress_bar_can_show()) {
        progress_bar_draw(progress, seconds);
        monitor->is_drawn = true;
    }
    pthread_mutex_unlock(&monitor->terminal);
}

static void take_signal(Monitor *monitor)
{
    int received = signals_read(monitor->signals);
    if (received == SIGINT) {
        monitor->interrupted = true;
    } else if (received != SIGWINCH) {
        progress_bar_erase();
        signals_obey(received);
    }
}

static void *attend(void *context)
{
    Monitor *monitor = context;
    struct pollfd events[] = {{monitor->wake, POLLIN, 0}, {monitor->signals, POLLIN, 0}};
    while (poll(events, 2, FRAME_MILLISECONDS) <= 0 || !events[0].revents) {
        if (events[1].revents)
            take_signal(monitor);
        /* Once is not enough: it would miss a call that had not quite begun. */
        if (monitor->interrupted)
            tqp_cancel(monitor->connection);
        draw(monitor);
    }
    return NULL;
}

Monitor monitor_create(int signals)
{
    return (Monitor){.signals = signals, .terminal = PTHREAD_MUTEX_INITIALIZER};
}

void monitor_start(Monitor *monitor, bool wants_bar)
{
    monitor->interrupted = false;
    monitor->wants_bar = wants_bar && progress_bar_can_show();
    monitor->started = clock_seconds();
    if (!monitor->wants_bar && monitor->signals == NO_SIGNALS)
        return;
    monitor->wake = eventfd(0, EFD_CLOEXEC);
    monitor->is_running =
        monitor->wake >= 0 && pthread_create(&monitor->thread, NULL, attend, monitor) == 0;
    if (!monitor->is_running && monitor->wake >= 0)
        close(monitor->wake);
}

void monitor_stop(Monitor *monitor)
{
    if (!monitor->is_running)
        return;
    eventfd_write(monitor->wake, 1);
    pthread_join(monitor->thread, NULL);
    close(monitor->wake);
    monitor->is_running = false;
    /* The terminal has echoed ^C. */
    monitor->is_drawn |= monitor->interrupted && monitor->wants_bar;
    erase(monitor);
}

void monitor_hide(Monitor *monitor)
{
    pthread_mutex_lock(&monitor->terminal);
    erase(monitor);
}

void monitor_resume(Monitor *monitor)
{
    monitor->started = clock_seconds();
    pthread_mutex_unlock(&monitor->terminal);
}
