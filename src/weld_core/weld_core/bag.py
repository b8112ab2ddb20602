"""Reading any recording as a stream of messages."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from weld_core.errors import InputError

BAG_SUFFIXES = (".mcap", ".db3", ".bag")


def part_of(path: Path) -> tuple[str, int]:
    """A split bag's parts are `name_0.mcap`, `name_1.mcap`: the name that they share, and this one's number."""
    match = re.fullmatch(r"(.*)_(\d+)", path.stem)
    return (f"{match[1]}_*{path.suffix}", int(match[2])) if match else (path.name, 0)


class Bag:
    """A bag folder, a single file, or the parts of a split bag."""

    def __init__(self, paths: Collection[Path]) -> None:
        self.paths = list(paths)
        with self._reading():
            self._reader = AnyReader(self.paths, default_typestore=get_typestore(Stores.ROS2_JAZZY))
            self._reader.open()
        #: The type and the number of messages of each topic that has any.
        self.topics = {
            name: (str(topic.msgtype), topic.msgcount) for name, topic in self._reader.topics.items() if topic.msgcount
        }

    def close(self) -> None:
        self._reader.close()

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        connections = [each for each in self._reader.connections if each.topic in topics]
        if not connections:
            return
        read = 0
        with self._reading():
            for connection, _, data in self._reader.messages(connections):
                read += 1
                yield connection.topic, self._reader.deserialize(data, connection.msgtype)
        listed = sum(each.msgcount for each in connections)
        if read < listed:
            raise InputError(f"{self.paths[0]}: the bag lists {listed} messages, but only {read} could be read")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A damaged file fails in any of the storage, compression and CDR libraries.
            cause = " ".join(str(error).split()) or type(error).__name__
            raise InputError(f"{self.paths[0]}: not a readable bag ({cause})") from None
