"""Reading any recording as a stream of messages."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from weld_core.errors import InputError


def _storage_of(path: Path) -> list[Path]:
    """An uncompressed bag folder is opened by its files.

    Through the folder, rosbags drops every topic whose QoS is spelt differently in metadata.yaml and in the file.
    """
    if not path.is_dir():
        return [path]
    about = yaml.safe_load((path / "metadata.yaml").read_bytes())["rosbag2_bagfile_information"]
    if str(about.get("compression_mode") or "none").lower() != "none":
        return [path]
    return [path / Path(name).name for name in about["relative_file_paths"]]


class Bag:
    """A bag folder, a single file, or the parts of a split bag."""

    def __init__(self, paths: Collection[Path]) -> None:
        self.paths = list(paths)
        with self._reading():
            files = [file for path in self.paths for file in _storage_of(path)]
            self._reader = AnyReader(files, default_typestore=get_typestore(Stores.ROS2_JAZZY))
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
            raise InputError(f"the bag lists {listed} messages, but only {read} could be read")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A damaged file fails in any of the storage, compression and CDR libraries.
            cause = " ".join(str(error).split()) or type(error).__name__
            raise InputError(f"not a readable bag ({cause})") from None
