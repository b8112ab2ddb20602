"""Writing rosbag2 recordings."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Connection, Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from weld_core.messages import Fields

#: Stamp, topic, message type and the message's fields.
Entry = tuple[int, str, str, Fields]


def build(store: Typestore, msgtype: str, fields: Fields) -> Any:
    """A rosbags message; fields that are not given are zero or empty."""
    return store.types[msgtype](
        **{name: _value(store, kind, fields.get(name)) for name, kind in store.fielddefs[msgtype][1]}
    )


def _value(store: Typestore, kind: Any, given: Any) -> Any:
    node, detail = kind
    if node == Nodetype.NAME:
        return build(store, detail, given or {})
    if node == Nodetype.BASE:
        return given if given is not None else "" if detail[0] == "string" else 0
    item, length = detail
    if item[0] == Nodetype.BASE and item[1][0] != "string":
        return np.zeros(length, item[1][0]) if given is None else np.asarray(given, item[1][0])
    return [_value(store, item, each) for each in given or []]


def write_bag(path: Path, entries: Iterable[Entry], storage: str = "mcap") -> None:
    store = get_typestore(Stores.ROS2_JAZZY)
    connections: dict[str, Connection] = {}
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        for stamp_ns, topic, msgtype, fields in entries:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, msgtype, typestore=store)
            writer.write(connections[topic], stamp_ns, store.serialize_cdr(build(store, msgtype, fields), msgtype))
