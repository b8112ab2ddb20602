"""Writing trained models as ONNX, each checked against its source."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from weld_core.files import staged
from weld_io.onnx_model import OnnxModel
from weld_train.quantising import KEPT

_HALF = ".half"


def traced(
    model: torch.nn.Module, example: torch.Tensor, takes: str, gives: str, any_size: bool = False, folded: bool = False
) -> onnx.ModelProto:
    """A `folded` graph has lost its batch norms and its weights' names, and cannot be fine-tuned."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval().to(memory_format=torch.contiguous_format),
            (example,),
            buffer,
            input_names=[takes],
            output_names=[gives],
            dynamic_axes={takes: {2: "height", 3: "width"}} if any_size else None,
            opset_version=17,
            do_constant_folding=folded,
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())


def rounded(model: torch.nn.Module) -> torch.nn.Module:
    """With its kernels rounded as `halved` stores them."""
    for weights in model.parameters():
        if weights.ndim == 4:
            weights.data = weights.data.half().float()
    return model


def halved(model: onnx.ModelProto) -> onnx.ModelProto:
    """With the kernels stored as float16. ONNX Runtime widens them once, when it loads the file."""
    for weights in model.graph.initializer:
        if len(weights.dims) == 4 and weights.data_type == onnx.TensorProto.FLOAT:
            name = weights.name
            weights.CopyFrom(
                onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights).astype(np.float16), name + _HALF)
            )
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [name + _HALF], [name], to=onnx.TensorProto.FLOAT))
    return model


def stored_weights(path: Path, prefix: str = "") -> dict[str, torch.Tensor]:
    """What a network that was saved here had learnt, by the names that PyTorch gives it."""
    graph = onnx.load(path).graph
    arrays = {each.name.removesuffix(_HALF): onnx.numpy_helper.to_array(each) for each in graph.initializer}
    arrays |= {name.removeprefix(KEPT): array for name, array in arrays.items() if name.startswith(KEPT)}
    # The exporter stores equal arrays once.
    arrays |= {
        node.output[0]: arrays[node.input[0]]
        for node in graph.node
        if node.op_type == "Identity" and node.input[0] in arrays
    }
    return {name.removeprefix(prefix): torch.tensor(array) for name, array in arrays.items() if name.startswith(prefix)}


def save_network(model: torch.nn.Module, path: Path, metadata: dict[str, str], channels: int = 3) -> None:
    """A network from one image of any size, in steps of 32 px, to one output."""
    graph = halved(traced(rounded(model), torch.zeros(1, channels, 320, 320), "images", "output0", any_size=True))
    probe = torch.rand(1, channels, 96, 160)
    with torch.no_grad():
        expected = model(probe).numpy()
    save_checked(graph, path, metadata, probe.numpy(), expected)


def save_checked(
    model: onnx.ModelProto, path: Path, metadata: dict[str, str], probe: np.ndarray, expected: np.ndarray
) -> None:
    """Keep the file only if ONNX Runtime's last output for `probe` is the `expected` one."""
    onnx.helper.set_model_props(model, {"license": "Apache-2.0"} | metadata)
    with staged(path) as partial:
        onnx.save(model, partial)
        np.testing.assert_allclose(OnnxModel(partial).run(probe)[-1], expected, rtol=2e-3, atol=2e-2)
