"""Columns on their way into the library, all of which take the form of Arrow arrays."""

from collections.abc import Callable, Sequence
from ctypes import POINTER, Structure, addressof, c_char, c_char_p, c_int64, c_void_p
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._library import FrameColumnStruct
from ._scalars import is_instance


class SchemaStruct(Structure):
    _fields_ = (
        ("format", c_char_p),
        ("name", c_char_p),
        ("metadata", c_void_p),
        ("flags", c_int64),
        ("n_children", c_int64),
        ("children", POINTER(c_void_p)),
        ("dictionary", c_void_p),
        ("release", c_void_p),
        ("private_data", c_void_p),
    )


class ArrayStruct(Structure):
    _fields_ = (
        ("length", c_int64),
        ("null_count", c_int64),
        ("offset", c_int64),
        ("n_buffers", c_int64),
        ("n_children", c_int64),
        ("buffers", POINTER(c_void_p)),
        ("children", c_void_p),
        ("dictionary", c_void_p),
        ("release", c_void_p),
        ("private_data", c_void_p),
    )


@dataclass
class Chunks:
    """What a tqp_frame_column says, and the owners of all that it points to."""

    schema: SchemaStruct
    arrays: Sequence[ArrayStruct]
    owners: list[object] = field(default_factory=list)
    marks_nulls: bool = False
    stride: int | None = None
    gpu: int | None = None

    def fill(self, column: FrameColumnStruct) -> None:
        arrays = addresses(self.arrays)
        self.owners.append(arrays)
        column.schema = addressof(self.schema)
        column.arrays, column.array_count = addressof(arrays), len(arrays)
        column.marks_nulls = self.marks_nulls
        column.is_strided, column.stride = self.stride is not None, self.stride or 0
        column.is_on_gpu, column.gpu = self.gpu is not None, self.gpu or 0


@dataclass(frozen=True)
class Column:
    """Cheap to make, since most columns of a frame are never read."""

    # Arrow's format of the values, or else the name of a type that is not supported.
    format: str
    rows: int
    # Takes the CUDA stream that will read it, or 0.
    read: Callable[[int], Chunks]


def unsupported(type_name: object, rows: int) -> Column:
    """The library refuses it by that name, and so reads nothing."""
    return Column(str(type_name), rows, lambda _: packed("n", rows, []))


def addresses(structs: Sequence[Structure]) -> Any:
    return (c_void_p * len(structs))(*map(addressof, structs))


def one_array(format: str, rows: int, buffers: Sequence[int | None], *owners: object) -> Chunks:
    """From the addresses of its buffers."""
    pointers = (c_void_p * len(buffers))(*buffers)
    array = ArrayStruct(rows, null_count=-1, n_buffers=len(buffers), buffers=pointers)
    return Chunks(SchemaStruct(format.encode()), [array], list(owners))


def packed(format: str, rows: int, buffers: Sequence[bytearray]) -> Chunks:
    starts = [addressof((c_char * 0).from_buffer(buffer)) for buffer in buffers]
    return one_array(format, rows, starts, buffers)


@dataclass(frozen=True)
class Capsules:
    """One array, for one consumer."""

    schema: object
    array: object

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.schema, self.array


def schema_in(capsule: object) -> SchemaStruct:
    return SchemaStruct.from_address(_native.capsule_address(capsule, "arrow_schema"))


def _export(source: Any) -> tuple[object, Callable[[], list[object]]]:
    """Capsules: of the schema now, and of the arrays on demand."""
    if hasattr(source, "__arrow_c_stream__"):
        stream = source.__arrow_c_stream__()
        return _native.stream_schema(stream), lambda: _native.stream_arrays(stream)
    schema, array = source.__arrow_c_array__()
    return schema, lambda: [array]


def speaks_arrow(source: object) -> bool:
    return hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__")


def arrow_column(source: Any, *, marks_nulls: bool = False) -> Column:
    def read(_: int) -> Chunks:
        schema, export_arrays = _export(source)
        capsules = export_arrays()
        arrays = [
            ArrayStruct.from_address(_native.capsule_address(capsule, "arrow_array"))
            for capsule in capsules
        ]
        return Chunks(schema_in(schema), arrays, [schema, capsules], marks_nulls)

    # Polars may convert a column as it exports it.
    capsule, _ = _export(source.clear() if is_instance(source, "polars", "Series") else source)
    schema = schema_in(capsule)
    values = SchemaStruct.from_address(schema.dictionary) if schema.dictionary else schema
    return Column(values.format.decode(), len(source), read)
