"""Where each sensor sits on the trolley."""

import cv2
import numpy as np

from weld_core.samples import Mount

BASE, PIPE = "base_link", "pipe"
#: The camera of a recording that states no mounts: it looks at the pipe, with the top of the picture forwards.
FACING_THE_PIPE = np.array([[0.0, -1, 0, 0], [-1, 0, 0, 0], [0, 0, -1, 0.12], [0, 0, 0, 1]])


def pose_from(rotation: np.ndarray, translation: np.ndarray | tuple[float, ...] = (0, 0, 0)) -> np.ndarray:
    """The 4×4 matrix of a rotation vector and a translation."""
    pose = np.eye(4)
    pose[:3, :3] = cv2.Rodrigues(np.asarray(rotation, float))[0]
    pose[:3, 3] = translation
    return pose


def on_pipe(diameter: float, s: np.ndarray, y: np.ndarray, height: np.ndarray | float) -> np.ndarray:
    """Points of the pipe's frame in metres, from millimetres round it, along it and above it."""
    radius, angle = diameter / 2 + height, 2 * s / diameter
    return np.stack(np.broadcast_arrays(radius * np.sin(angle), y, radius * np.cos(angle)), axis=-1) / 1000


class Mounts:
    """The tree of static transforms."""

    def __init__(self) -> None:
        self._parents: dict[str, Mount] = {}
        self._known: dict[tuple[str, str], np.ndarray | None] = {}

    def add(self, mount: Mount) -> None:
        self._parents[mount.child] = mount
        self._known.clear()

    def in_base(self, frame: str) -> np.ndarray | None:
        return self.between(BASE, frame)

    def between(self, parent: str, child: str) -> np.ndarray | None:
        """The pose of `child` in `parent`, or None while no chain of mounts joins them."""
        if (parent, child) not in self._known:
            (root, pose), (parent_root, parent_pose) = self._to_root(child), self._to_root(parent)
            self._known[parent, child] = np.linalg.inv(parent_pose) @ pose if root == parent_root else None
        return self._known[parent, child]

    def _to_root(self, frame: str) -> tuple[str, np.ndarray]:
        pose = np.eye(4)
        for _ in self._parents:  # bounded, in case the mounts form a loop
            if mount := self._parents.get(frame):
                frame, pose = mount.parent, mount.pose @ pose
        return frame, pose
