"""Arrow streams in Python capsules, as the Arrow PyCapsule interface passes them."""

import ctypes
from collections.abc import Callable
from ctypes import CFUNCTYPE, PYFUNCTYPE, Structure, c_char_p, c_size_t, c_void_p, py_object

_NAME = b"arrow_array_stream"
_Release = CFUNCTYPE(None, c_void_p)


class _Stream(Structure):
    _fields_ = (
        ("get_schema", c_void_p),
        ("get_next", c_void_p),
        ("get_last_error", c_void_p),
        ("release", _Release),
        ("private_data", c_void_p),
    )


# Prototypes of our own, since the attributes of `pythonapi` are shared with other packages.
_api = ctypes.pythonapi
_allocate = PYFUNCTYPE(c_void_p, c_size_t, c_size_t)(("PyMem_RawCalloc", _api))
_free = PYFUNCTYPE(None, c_void_p)(("PyMem_RawFree", _api))
_new_capsule = PYFUNCTYPE(py_object, c_void_p, c_char_p, _Release)(("PyCapsule_New", _api))
_get_pointer = PYFUNCTYPE(c_void_p, c_void_p, c_char_p)(("PyCapsule_GetPointer", _api))


def _destroy_capsule(capsule: int) -> None:
    address = _get_pointer(capsule, _NAME)
    stream = _Stream.from_address(address)
    if stream.release:
        stream.release(address)
    _free(address)


_destructor = _Release(_destroy_capsule)


def stream_address(capsule: object) -> int:
    """The stream inside, which lasts as long as the capsule."""
    return int(_get_pointer(id(capsule), _NAME))


def stream_capsule(fill: Callable[[int], None]) -> object:
    """A capsule that owns the stream that `fill` writes at the address it is given."""
    address = _allocate(1, ctypes.sizeof(_Stream))
    if not address:
        raise MemoryError
    try:
        fill(address)
    except BaseException:
        _free(address)
        raise
    return _new_capsule(address, _NAME, _destructor)
