"""Writing trained models as ONNX, each checked against its source."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from weld_core.files import staged
from weld_core.onnx_model import OnnxModel


def save_network(model: torch.nn.Module, path: Path, metadata: dict[str, str], channels: int = 3) -> None:
    """A network from one image of any size, in steps of 32 px, to one output."""
    model = model.eval().to(memory_format=torch.contiguous_format)
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (torch.zeros(1, channels, 320, 320),),
            buffer,
            input_names=["images"],
            output_names=["output0"],
            dynamic_axes={"images": {2: "height", 3: "width"}},
            opset_version=17,
            dynamo=False,
        )
    probe = torch.rand(1, channels, 96, 160)
    with torch.no_grad():
        expected = model(probe).numpy()
    save_checked(onnx.load_from_string(buffer.getvalue()), path, metadata, probe.numpy(), expected)


def save_checked(
    model: onnx.ModelProto, path: Path, metadata: dict[str, str], probe: np.ndarray, expected: np.ndarray
) -> None:
    """Keep the file only if ONNX Runtime's last output for `probe` is the `expected` one."""
    onnx.helper.set_model_props(model, {"license": "Apache-2.0"} | metadata)
    with staged(path) as partial:
        onnx.save(model, partial)
        np.testing.assert_allclose(OnnxModel(partial).run(probe)[-1], expected, rtol=2e-3, atol=2e-2)
