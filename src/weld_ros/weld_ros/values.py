"""The stages' values as typed messages, and back.

A dataclass and its message have the same fields, so a new field needs one more line in the .msg file and no code.
The message's field may add `_mm` to the name. Lengths stay in millimetres: a rounding on the way could move a box
into the next pixel, and a replay would no longer equal `weld inspect`.
"""

import array
import re
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import import_module
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from weld_io.conversion import messages
from weld_io.conversion.image_messages import stored_pixels_of
from weld_io.conversion.messages import Fields

T = TypeVar("T")

_IMAGE, _ARRAY = "sensor_msgs/Image", "weld_interfaces/Array"
#: A field's name in a message that has none of the dataclass's own.
_OTHER_NAMES = {"stamp_ns": "header", "colour": "image"}
#: rclpy takes only Python's own types. All the primitive types that are not here are integers.
_CASTS = {"double": float, "float": float, "boolean": bool, "string": str}


@cache
def interface(name: str) -> Any:
    """The class of `package/msg/Name`, `package/srv/Name`, `package/action/Name` or `package/Name`."""
    package, *kind, title = name.split("/")
    return getattr(import_module(f"{package}.{kind[0] if kind else 'msg'}"), title)


@cache
def _element_of(declared: str) -> str:
    """`double` of `double`, `double[4]`, `sequence<double>` and `sequence<double, 4>`."""
    return re.split(r"[\[,>]", declared.removeprefix("sequence<"))[0]


def filled(message: Any, values: Fields) -> Any:
    for name, value in values.items():
        if isinstance(value, dict):
            filled(getattr(message, name), value)
            continue
        if isinstance(value, list) and value and isinstance(value[0], dict):
            kind = interface(_element_of(message.get_fields_and_field_types()[name]))
            value = [filled(kind(), each) for each in value]
        elif name == "data" and not isinstance(value, str | float):
            # Given anything but an array.array, rclpy checks the bytes one by one.
            data, value = value, array.array("B")
            value.frombytes(data)
        elif isinstance(value, np.ndarray):
            value = value.tolist()
        setattr(message, name, value)
    return message


@cache
def _slots(kind: type, message_class: Any) -> dict[str, tuple[str | None, Any]]:
    """For each field of a dataclass, the message's field that holds it, if there is one, and its type hint."""
    declared, hints = message_class.get_fields_and_field_types(), get_type_hints(kind)
    slots = {}
    for name in (each.name for each in fields(kind)):
        names = name, f"{name}_mm", _OTHER_NAMES.get(name)
        slots[name] = next((each for each in names if each in declared), None), hints[name]
    return slots


def fields_of(value: Any, msgtype: str) -> Fields:
    """A dataclass's fields, for a message of that type. Only an empty array may have no place in it."""
    declared, result = interface(msgtype).get_fields_and_field_types(), {}
    for name, (slot, _) in _slots(value.__class__, interface(msgtype)).items():
        content = getattr(value, name)
        if slot == "header":
            result[slot] = messages.header_fields(content, "")
        elif slot:
            result[slot] = _encoded(content, declared[slot])
        elif not (isinstance(content, np.ndarray) and content.size == 0):
            raise TypeError(f"{msgtype} has no field for {type(value).__name__}.{name}")
    return result


def _encoded(value: Any, declared: str) -> Any:
    element = _element_of(declared)
    if declared != element:
        is_one = is_dataclass(value) or element in (_IMAGE, _ARRAY) or np.isscalar(value)
        return [] if value is None else [_encoded(each, element) for each in ([value] if is_one else value)]
    if declared == _IMAGE:
        return messages.image_fields({}, value)
    if declared == _ARRAY:
        values = np.ascontiguousarray(value)
        return {"dtype": values.dtype.name, "shape": list(values.shape), "data": values.reshape(-1).view(np.uint8)}
    return fields_of(value, declared) if "/" in declared else _CASTS.get(declared, int)(value)


def value_of(kind: type[T], message: Any) -> T:
    """The dataclass that `fields_of` made the message from."""
    values: dict[str, Any] = {}
    for name, (slot, hint) in _slots(kind, message.__class__).items():  # type: ignore[arg-type]
        if slot == "header":
            values[name] = messages.stamp_of(message)
        else:
            values[name] = _decoded(getattr(message, slot), hint) if slot else np.empty((0, 0))
    return kind(**values)


def _decoded(content: Any, hint: Any) -> Any:
    if isinstance(hint, UnionType):
        (hint,) = set(get_args(hint)) - {NoneType}
        if not len(content):
            return None
        is_sequence = get_origin(hint) is tuple or (hint is np.ndarray and np.isscalar(content[0]))
        return _decoded(content if is_sequence else content[0], hint)
    if hasattr(content, "encoding"):
        content = stored_pixels_of(content, "a view")
    elif hasattr(content, "get_fields_and_field_types") and hasattr(content, "dtype"):
        content = np.frombuffer(content.data, content.dtype).reshape(tuple(content.shape))
    if hint is np.ndarray:
        return np.asarray(content)
    if get_origin(hint) is tuple:
        return tuple(_decoded(each, get_args(hint)[0]) for each in content)
    return value_of(hint, content) if is_dataclass(hint) else hint(content)  # type: ignore[arg-type]
