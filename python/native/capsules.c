/* The Arrow PyCapsule interface. A capsule owns its struct, and releases what is still in it. */

#include "python/native/native.h"

#include <string.h>

#define SCHEMA_NAME "arrow_schema"
#define ARRAY_NAME "arrow_array"
#define STREAM_NAME "arrow_array_stream"

typedef union {
    struct ArrowSchema schema;
    struct ArrowArray array;
    struct ArrowArrayStream stream;
} Contents;

/* A producer's release may run Python, so any exception in flight is set aside. */
static void destroy(PyObject *capsule)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    const char *name = PyCapsule_GetName(capsule);
    Contents *contents = PyCapsule_GetPointer(capsule, name);
    if (strcmp(name, SCHEMA_NAME) == 0 && contents->schema.release)
        contents->schema.release(&contents->schema);
    else if (strcmp(name, ARRAY_NAME) == 0 && contents->array.release)
        contents->array.release(&contents->array);
    else if (strcmp(name, STREAM_NAME) == 0 && contents->stream.release)
        contents->stream.release(&contents->stream);
    PyMem_Free(contents);
    PyErr_Restore(type, value, traceback);
}

static PyObject *new_capsule(const char *name, Contents **contents)
{
    *contents = PyMem_Calloc(1, sizeof **contents);
    PyObject *capsule = *contents ? PyCapsule_New(*contents, name, destroy) : PyErr_NoMemory();
    if (!capsule)
        PyMem_Free(*contents);
    return capsule;
}

PyObject *capsule_address(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule;
    const char *name;
    void *address = PyArg_ParseTuple(arguments, "Os", &capsule, &name)
                        ? PyCapsule_GetPointer(capsule, name)
                        : NULL;
    return address ? PyLong_FromVoidPtr(address) : NULL;
}

PyObject *empty_stream(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    Contents *contents;
    return new_capsule(STREAM_NAME, &contents);
}

static struct ArrowArrayStream *open_stream(PyObject *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_NAME);
    if (!stream || stream->release)
        return stream;
    PyErr_SetString(PyExc_ValueError, "the Arrow stream has been released");
    return NULL;
}

/* Takes what a function of the stream returned. */
static bool check_stream(struct ArrowArrayStream *stream, int code)
{
    if (code == 0)
        return true;
    const char *message = stream->get_last_error(stream);
    PyErr_Format(PyExc_OSError, "%s", message ? message : "the Arrow stream failed");
    return false;
}

PyObject *stream_schema(PyObject *module, PyObject *capsule)
{
    (void)module;
    Contents *contents;
    struct ArrowArrayStream *stream = open_stream(capsule);
    PyObject *schema = stream ? new_capsule(SCHEMA_NAME, &contents) : NULL;
    if (schema && !check_stream(stream, stream->get_schema(stream, &contents->schema)))
        Py_CLEAR(schema);
    return schema;
}

PyObject *stream_arrays(PyObject *module, PyObject *capsule)
{
    (void)module;
    struct ArrowArrayStream *stream = open_stream(capsule);
    PyObject *arrays = stream ? PyList_New(0) : NULL;
    for (bool more = true; arrays && more;) {
        Contents *contents;
        PyObject *array = new_capsule(ARRAY_NAME, &contents);
        bool succeeded = array && check_stream(stream, stream->get_next(stream, &contents->array));
        more = succeeded && contents->array.release;
        if (!succeeded || (more && PyList_Append(arrays, array) != 0))
            Py_CLEAR(arrays);
        Py_XDECREF(array);
    }
    return arrays;
}
