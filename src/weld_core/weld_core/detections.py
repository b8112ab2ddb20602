"""Labelled boxes, as one array-backed value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Detections:
    """`boxes` are rows of x0, y0, x1, y1; a pixel's centre lies at +0.5."""

    boxes: np.ndarray
    scores: np.ndarray
    labels: np.ndarray

    def __post_init__(self) -> None:
        if not self.boxes.shape == (len(self.scores), 4) == (len(self.labels), 4):
            raise ValueError("boxes, scores and labels differ in length")

    @classmethod
    def of(cls, rows: Iterable[tuple[Any, float, str]]) -> Detections:
        """Build from (box, score, label) rows."""
        rows = list(rows)
        return cls(
            np.array([row[0] for row in rows], float).reshape(-1, 4),
            np.array([row[1] for row in rows], float),
            np.array([row[2] for row in rows], str),
        )

    @classmethod
    def joined(cls, parts: Iterable[Detections]) -> Detections:
        return cls.of(row for part in parts for row in part.rows())

    @property
    def sides(self) -> np.ndarray:
        return self.boxes[:, 2:] - self.boxes[:, :2]

    def rows(self) -> list[tuple[np.ndarray, float, str]]:
        return list(zip(self.boxes, self.scores.tolist(), self.labels.tolist(), strict=True))

    def plain(self) -> list[dict[str, Any]]:
        """As JSON holds them."""
        return [
            {"label": label, "score": round(score, 4), "box": box.round(1).tolist()}
            for box, score, label in self.rows()
        ]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: np.ndarray | slice) -> Detections:
        return Detections(self.boxes[index], self.scores[index], self.labels[index])

    def scaled(self, x: float, y: float) -> Detections:
        return Detections(self.boxes * np.array([x, y, x, y]), self.scores, self.labels)

    def clipped(self, width: float, height: float) -> Detections:
        return Detections(self.boxes.clip(0, [width, height, width, height]), self.scores, self.labels)

    def renamed(self, names: Mapping[str, str]) -> Detections:
        return Detections(self.boxes, self.scores, np.array([names.get(each, each) for each in self.labels], str))

    def best_first(self) -> Detections:
        return self[np.argsort(-self.scores, kind="stable")]

    def moved(self, dx: float, dy: float) -> Detections:
        return Detections(self.boxes + np.array([dx, dy, dx, dy]), self.scores, self.labels)


def shared_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each of the first boxes with each of the second."""
    low, high = np.maximum(first[:, None, :2], second[:, :2]), np.minimum(first[:, None, 2:], second[:, 2:])
    return (high - low).clip(0).prod(-1)


def iou(first: Detections, second: Detections) -> np.ndarray:
    shared = shared_area(first.boxes, second.boxes)
    return shared / np.maximum(first.sides.prod(1)[:, None] + second.sides.prod(1) - shared, 1e-12)
