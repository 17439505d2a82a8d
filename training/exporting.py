"""Writing a network as a small ONNX file."""

import copy
from pathlib import Path

import numpy as np
import onnx
import torch
from model import Pixels
from onnx import numpy_helper


def export(network: torch.nn.Module, inputs: dict[str, torch.Tensor], outputs: list[str], path: Path) -> None:
    """Weights are stored as 16-bit floats, and widened once when the file is loaded."""
    network = copy.deepcopy(network)
    for module in list(network.modules()):
        if isinstance(last := getattr(module, "pixels", None), Pixels):
            module.pixels = last.widened()
    torch.onnx.export(
        network,
        tuple(inputs.values()),
        path,
        dynamo=False,
        opset_version=17,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes={name: {2: f"{name} rows", 3: f"{name} columns"} for name in inputs},
    )
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.ndim == 4:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)
