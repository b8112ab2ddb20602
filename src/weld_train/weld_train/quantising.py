"""Making a saved network run in INT8, about 1.5 times as fast, while it can still be fine-tuned.

Weights take seven bits, so that no processor's sums overflow and all give the same answer.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from weld_core.files import staged

#: How the names of the weights begin that are kept only for fine-tuning.
KEPT = "kept."
#: The layers that stay in floating point, by parts of their names: they take the picture apart, or attend.
_EXACT = ("/front/", "/attention/")
#: An activation's range is the mean of its ranges in the samples, so that one glint does not coarsen every step.
_RANGES = {"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1}


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    logging.disable(logging.WARNING)  # The quantiser advises a step that would lose the weights' names.
    try:
        with staged(path) as partial:
            yield partial
    finally:
        logging.disable(logging.NOTSET)


class _Samples(CalibrationDataReader):
    def __init__(self, samples: Iterable[np.ndarray]) -> None:
        self._feeds = ({"images": each} for each in samples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantise(path: Path, samples: Iterable[np.ndarray]) -> None:
    """`samples` are inputs like those that it will be given."""
    exact = onnx.load(path)
    with TemporaryDirectory() as folder, _replacing(path) as partial:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = folded = f"{folder}/folded.onnx"
        onnxruntime.InferenceSession(path, options)
        quantize_static(
            folded,
            partial,
            _Samples(samples),
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,
            nodes_to_quantize=_inner_layers(onnx.load(folded).graph),
            extra_options=_RANGES,
        )
        model = onnx.load(partial)
        for weights in exact.graph.initializer:
            weights.name = KEPT + weights.name
        model.graph.initializer.extend(exact.graph.initializer)
        onnx.save(model, partial)


def _inner_layers(graph: onnx.GraphProto) -> list[str]:
    """Those between the picture's front end and the output layers, which give logits and must keep their range."""
    feeding: set[str] = set()
    names = []
    for node in reversed(graph.node):
        inner = not feeding.isdisjoint(node.output)
        if (inner and node.op_type != "Shape") or node.op_type == "Conv":
            feeding.update(node.input[:1] if node.op_type == "Resize" else node.input)
        if (
            inner
            and node.op_type in ("Conv", "Relu", "Add", "Resize")
            and not any(each in node.name for each in _EXACT)
        ):
            names.append(node.name)
    return names
