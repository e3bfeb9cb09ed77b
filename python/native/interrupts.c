/* Ctrl-C during a call into the library.
 *
 * Python's handler only sets a flag, which nobody reads until the call returns. So for the length
 * of the call another goes in front of it, and cancels the statement. */

#include "python/native/native.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

/* A signal handler can be reached in no other way. Only the main thread writes this. */
static struct {
    struct sigaction previous;
    void (*cancel)(tqp_connection *);
    tqp_connection *_Atomic connection;
    atomic_int running_handlers; /* which may be on any thread */
} watch;

static void on_interrupt(int number, siginfo_t *details, void *context)
{
    if (watch.previous.sa_flags & SA_SIGINFO)
        watch.previous.sa_sigaction(number, details, context);
    else
        watch.previous.sa_handler(number);
    watch.running_handlers++;
    tqp_connection *connection = watch.connection;
    if (connection)
        watch.cancel(connection);
    watch.running_handlers--;
}

/* A signal that is ignored, or that ends the process, is left to do so. */
static bool start_watching(tqp_connection *connection, const void *cancel)
{
    if (watch.connection || sigaction(SIGINT, NULL, &watch.previous) != 0 ||
        watch.previous.sa_handler == SIG_IGN || watch.previous.sa_handler == SIG_DFL)
        return false;
    memcpy((void *)&watch.cancel, (const void *)&cancel, sizeof cancel);
    watch.connection = connection;
    struct sigaction action = watch.previous;
    action.sa_sigaction = on_interrupt;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGINT, &action, NULL);
    return true;
}

static void stop_watching(void)
{
    sigaction(SIGINT, &watch.previous, NULL);
    watch.connection = NULL;
    while (watch.running_handlers > 0)
        sched_yield();
}

PyObject *call_interruptibly(PyObject *module, PyObject *arguments)
{
    (void)module;
    void *cancel, *connection;
    PyObject *function, *passed;
    if (!PyArg_ParseTuple(arguments, "O&O&OO!", parse_address, &cancel, parse_address, &connection,
                          &function, &PyTuple_Type, &passed))
        return NULL;
    bool watches = start_watching(connection, cancel);
    PyObject *result = PyObject_CallObject(function, passed);
    if (watches)
        stop_watching();
    if (result && PyErr_CheckSignals() != 0)
        Py_CLEAR(result);
    return result;
}
