"""Labelled boxes, as one array-backed value."""

from __future__ import annotations

from collections.abc import Iterable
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

    def moved(self, dx: float, dy: float) -> Detections:
        return Detections(self.boxes + np.array([dx, dy, dx, dy]), self.scores, self.labels)
