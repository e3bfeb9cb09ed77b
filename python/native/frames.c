/* The functions of a tqp_frame, as methods of a Python object.
 *
 * A ctypes callback cannot do this: KeyboardInterrupt may be raised before its first line, and it
 * would then return anything. Here every exception joins the object's `failures`. */

#include "python/native/native.h"

static void keep_failure(PyObject *frame)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback)
        PyException_SetTraceback(value, traceback);
    PyObject *failures = PyObject_GetAttrString(frame, "failures");
    if (!failures || PyList_Append(failures, value) != 0)
        PyErr_WriteUnraisable(frame);
    Py_XDECREF(failures);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
}

/* Passes as many of the numbers as `format` asks for. */
static bool call(PyObject *frame, const char *method, const char *format, uintptr_t first,
                 uintptr_t second, uintptr_t third)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(frame, method, format, first, second, third);
    if (!result)
        keep_failure(frame);
    Py_XDECREF(result);
    PyGILState_Release(state);
    return result != NULL;
}

static bool describe(void *frame, const struct ArrowSchema **schema, int64_t *rows)
{
    return call(frame, "describe", "kk", (uintptr_t)schema, (uintptr_t)rows, 0);
}

static bool read_column(void *frame, int32_t index, void *stream, tqp_frame_column *column)
{
    return call(frame, "read", "kkk", (uintptr_t)index, (uintptr_t)stream, (uintptr_t)column);
}

static void finish(void *frame)
{
    call(frame, "finish", NULL, 0, 0, 0);
}

static void release(void *frame)
{
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF((PyObject *)frame);
    PyGILState_Release(state);
}

PyObject *fill_frame(PyObject *module, PyObject *arguments)
{
    (void)module;
    tqp_frame *filled;
    PyObject *frame;
    if (!PyArg_ParseTuple(arguments, "O&O", parse_address, &filled, &frame))
        return NULL;
    *filled = (tqp_frame){describe, read_column, finish, release, Py_NewRef(frame)};
    Py_RETURN_NONE;
}
