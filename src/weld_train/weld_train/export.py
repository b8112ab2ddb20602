"""Writing trained models as ONNX, each checked against its source."""

from pathlib import Path

import numpy as np
import onnx

from weld_core.files import staged
from weld_core.onnx_model import OnnxModel


def save_checked(
    model: onnx.ModelProto, path: Path, metadata: dict[str, str], probe: np.ndarray, expected: np.ndarray
) -> None:
    """Keep the file only if ONNX Runtime's last output for `probe` is the `expected` one."""
    onnx.helper.set_model_props(model, metadata | {"license": "Apache-2.0"})
    with staged(path) as partial:
        onnx.save(model, partial)
        np.testing.assert_allclose(OnnxModel(partial).run(probe)[-1], expected, rtol=2e-3, atol=2e-2)
