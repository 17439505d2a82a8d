"""Writing a network as an ONNX file that computes in 8-bit integers, with as little error as that allows."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from figure_model import Bottleneck, Pretrained, Trunk
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

LEVELS = 64
"""Weights stay within this, or processors without VNNI instructions would overflow."""
PERCENTILE = 99.999
"""Of a layer's outputs: those that its 256 levels cover."""
USUAL_RANGE = 8.0
"""Of each channel in a trunk's maps, which gives them a deviation near 1."""
DAMPING = 0.003
"""Of the inputs' mean variance. It is added to each, so that no weight makes up for another by chance."""


@torch.no_grad()
def export_eight_bit(network: nn.Module, inputs: dict[str, Tensor], output: str, grey: int, path: Path) -> None:
    """`inputs` are examples, with their channels last. Those of type uint8 reach the network less `grey`."""
    bytes_in = [name for name, one in inputs.items() if one.dtype == torch.uint8]
    inputs = {name: one.float() - grey * (name in bytes_in) for name, one in inputs.items()}
    _fold_normalisations(network)
    _round_weights(network, nn.Conv2d, list(inputs.values()))
    with TemporaryDirectory() as folder:
        _quantise(_as_onnx(network, inputs, output, Path(folder)), inputs, bytes_in, grey, path)


@torch.no_grad()
def prepare_trunk(trunk: Trunk, pictures: Tensor) -> None:
    """Make it what it will be in 8 bits, before anything learns from it.

    A map's channels share their 256 levels, so each is brought to one range, and the layers that read it undo that.
    """
    layers = [one for one in trunk.modules() if isinstance(one, Pretrained)]
    blocks = [one for one in trunk.modules() if isinstance(one, Bottleneck) and not one.first]
    ranges: dict[nn.Module, Tensor] = {}
    hooks = [
        one.register_forward_hook(lambda module, _, maps: ranges.update({module: maps.abs().amax(dim=(0, 2, 3))}))
        for one in (*layers, *blocks)
    ]
    trunk(pictures)
    for hook in hooks:
        hook.remove()
    # A residual block adds to its input, so its last layer shares its scales with the layer before the block.
    leaders = {layer: layer for layer in layers}
    for block in blocks:
        leader = leaders[block[-1]] = leaders[layers[layers.index(block[0]) - 1]]
        ranges[leader] = ranges[leader].maximum(ranges[block]).maximum(ranges[block[-1]])
    for layer, reader in zip_longest(layers, layers[1:]):
        scales = ranges[leaders[layer]].clamp(min=ranges[leaders[layer]].max() / 100)[:, None, None] / USUAL_RANGE
        layer.gain /= scales[:, None]
        layer.bias /= scales.flatten()
        if reader is not None:
            reader.weight *= scales[:, None] if reader.weight.shape[1] == 1 else scales
        layer.weight *= layer.gain
        layer.gain.fill_(1)
    _round_weights(trunk, Pretrained, [pictures])


def _fold_normalisations(network: nn.Module) -> None:
    for module in list(network.modules()):
        if isinstance(module, nn.Sequential) and any(isinstance(one, nn.BatchNorm2d) for one in module):
            module[0], module[1] = fuse_conv_bn_eval(module[0], module[1]), nn.Identity()


def _round_weights(network: nn.Module, kind: type[nn.Module], inputs: Sequence[Tensor]) -> None:
    layers = [one for one in network.modules() if isinstance(one, kind) and one.bias is not None]
    hooks = [layer.register_forward_pre_hook(_round_layer) for layer in layers]
    network(*inputs)
    for hook in hooks:
        hook.remove()


def _round_layer(layer: nn.Module, given: tuple[Tensor]) -> None:
    """One weight at a time, while those that remain make up for its error, as in GPTQ (Frantar and others)."""
    outputs, depth, side, _ = layer.weight.shape
    groups = given[0].shape[1] // depth
    patches = F.unfold(given[0], side, getattr(layer, "dilation", 1), stride=len(given[0][0, 0]) // 20 + 1)
    patches = patches.transpose(0, 1).reshape(groups, depth * side**2, -1).double()
    means = patches.mean(dim=2, keepdim=True)
    products = (patches - means) @ (patches - means).mT
    products += torch.eye(means.shape[1]) * (DAMPING * products.diagonal(0, 1, 2).mean(dim=1) + 1e-9)[:, None, None]
    spread = torch.linalg.cholesky(torch.linalg.inv(products), upper=True)
    exact = layer.weight.reshape(groups, outputs // groups, -1).double()
    largest, weights = exact.abs().amax(dim=2).clamp(min=1e-12), exact.clone()
    for i in range(exact.shape[2]):
        rounded = (weights[..., i] * LEVELS / largest).round().clamp(-LEVELS, LEVELS) * largest / LEVELS
        # The largest weight stays, since the file's levels are derived from it.
        rounded = torch.where(exact[..., i].abs() == largest, exact[..., i], rounded)
        weights -= ((weights[..., i] - rounded) / spread[:, i, i, None])[..., None] * spread[:, None, i]
    layer.weight.copy_(weights.reshape(layer.weight.shape))
    layer.bias += ((exact - weights) @ means).flatten()


def _as_onnx(network: nn.Module, inputs: dict[str, Tensor], output: str, folder: Path) -> Path:
    torch.onnx.export(
        network,
        tuple(one[:1] for one in inputs.values()),
        folder / "traced.onnx",
        dynamo=False,
        opset_version=17,
        input_names=list(inputs),
        output_names=[output],
        dynamic_axes={name: {0: "pictures", 1: f"{name} rows", 2: f"{name} columns"} for name in inputs},
    )
    quantization.quant_pre_process(folder / "traced.onnx", folder / "folded.onnx", skip_symbolic_shape=True)
    return folder / "folded.onnx"


def _quantise(source: Path, inputs: dict[str, Tensor], bytes_in: list[str], grey: int, path: Path) -> None:
    class Examples(quantization.CalibrationDataReader):
        batches = zip(*(one.split(4) for one in inputs.values()), strict=True)

        def get_next(self) -> dict[str, np.ndarray] | None:
            return {name: one.numpy() for name, one in zip(inputs, next(self.batches, ()), strict=False)} or None

    nodes = onnx.load(source).graph.node
    entries = [node.output[0] for node in nodes if node.input[0] in bytes_in]
    products = {node.output[0] for node in nodes if node.op_type == "MatMul"}
    as_given = [{"scale": np.array(1, np.float32), "zero_point": np.array(grey, np.uint8)}]
    quantization.quantize_static(
        source,
        path,
        Examples(),
        quantization.QuantFormat.QOperator,
        ["Conv", "Relu", "Add", "Resize"],
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        nodes_to_exclude=[node.name for node in nodes if products.intersection(node.input)],
        calibrate_method=quantization.CalibrationMethod.Percentile,
        extra_options={"TensorQuantOverrides": dict.fromkeys(entries, as_given), "CalibPercentile": PERCENTILE},
    )
    model = onnx.load(path)
    for node in model.graph.node:
        if node.op_type == "QuantizeLinear" and node.input[0] in entries:
            node.CopyFrom(onnx.helper.make_node("Identity", node.input[:1], node.output))
    for one in model.graph.input:
        if one.name in bytes_in:
            one.type.tensor_type.elem_type = onnx.TensorProto.UINT8
    del model.graph.value_info[:]
    onnx.save(model, path)
