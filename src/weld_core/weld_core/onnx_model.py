"""Opening an ONNX model."""

import ast
from pathlib import Path

import numpy as np
import onnxruntime

from weld_core.errors import InputError
from weld_core.files import sha256_of
from weld_core.threads import cores


class OnnxModel:
    """A model with one input, whose metadata names its classes."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        self.sha256 = sha256_of([path])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or cores()
        options.log_severity_level = 4
        # Idle threads that spin would take the core from the stage that runs next.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception:  # ONNX Runtime's errors share no base class.
            raise InputError(f"{path}: not a readable ONNX model") from None
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.input_shape: list[int | str] = self._session.get_inputs()[0].shape
        try:
            names = ast.literal_eval(self.metadata["names"])
            self.names = np.array([names[index] for index in range(len(names))], str)
        except (LookupError, SyntaxError, TypeError, ValueError):
            raise InputError(f"{path}: the model's metadata has no class `names`") from None

    def run(self, batch: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {self._session.get_inputs()[0].name: batch})
