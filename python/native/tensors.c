/* DLPack capsules for results. The structs are declared from the specification:
 * https://dmlc.github.io/dlpack/latest/c_api.html. Python fills in the tensor. */

#include "python/native/native.h"

typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t dimension_count;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
    uint64_t byte_offset;
} Tensor;

/* DLManagedTensor, which every consumer takes. */
typedef struct Managed {
    Tensor tensor;
    PyObject *owner;
    void (*deleter)(struct Managed *);
} Managed;

#define UNUSED_NAME "dltensor"

/* A consumer may call this from any thread, and even after the interpreter has gone. */
static void delete_tensor(Managed *managed)
{
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(managed->owner);
        PyGILState_Release(state);
    }
    free(managed);
}

/* A consumer renames the capsule when it takes the tensor over. */
static void destroy(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, UNUSED_NAME))
        delete_tensor(PyCapsule_GetPointer(capsule, UNUSED_NAME));
}

PyObject *tensor_capsule(PyObject *module, PyObject *arguments)
{
    (void)module;
    const Tensor *tensor;
    PyObject *owner;
    if (!PyArg_ParseTuple(arguments, "O&O", parse_address, &tensor, &owner))
        return NULL;
    Managed *managed = malloc(sizeof *managed);
    if (!managed)
        return PyErr_NoMemory();
    *managed = (Managed){*tensor, Py_NewRef(owner), delete_tensor};
    PyObject *capsule = PyCapsule_New(managed, UNUSED_NAME, destroy);
    if (!capsule)
        delete_tensor(managed);
    return capsule;
}
