"""Writing an ONNX graph whose weights stay in their publisher's safetensors file."""

import json
import zlib
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

STEPS = 63
"""Weights are rounded to this many steps on each side of zero. Processors without VNNI add two products of a weight
and an activation (up to 255) in 16 bits, which overflow from 65 steps on."""
MICROSOFT = "com.microsoft"


class Graph:
    """Values are names. What depends on weights alone, such as their rounding, onnxruntime works out as it loads."""

    def __init__(self, weights: Path, *, may_round: bool) -> None:
        self._may_round = may_round
        with weights.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            self._tensors = json.loads(file.read(length))
        self._file, self._start = weights.name, 8 + length
        self._nodes, self._inputs, self._outputs, self._stored = [], [], [], {}

    def input(self, name: str, *shape: int | str, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def weight(self, name: str) -> str:
        """A reference to where the tensor lies in the file."""
        begin, end = self._tensors[name]["data_offsets"]
        tensor = TensorProto(name=name, dims=self._tensors[name]["shape"], data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": self._file, "offset": self._start + begin, "length": end - begin}.items():
            tensor.external_data.add(key=key, value=str(value))
        self._stored[name] = tensor
        return name

    def layer(self, name: str) -> tuple[str, str]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def __call__(self, operator: str, *inputs: object, outputs: int = 1, **attributes: object) -> str | list[str]:
        """Add a node. Inputs that are not names become constants."""
        names = [f"{len(self._nodes)}:{index}" for index in range(outputs)]
        self._nodes.append(helper.make_node(operator, list(map(self._named, inputs)), names, **attributes))
        return names[0] if outputs == 1 else names

    def reshape(self, x: str, *shape: int) -> str:
        return self("Reshape", x, shape)

    def permute(self, x: str, shape: tuple[int, ...], order: tuple[int, ...], *result: int) -> str:
        return self.reshape(self("Transpose", self.reshape(x, *shape), perm=order), *result)

    def linear(self, x: str, name: str, *, rounded: bool = False) -> str:
        return self.affine(x, *self.layer(name), rounded=rounded)

    def affine(self, x: str, weight: str, bias: str, *, rounded: bool = False) -> str:
        """`weight` has a row for each output. `rounded` multiplies in 8 bits, at twice a CPU's speed."""
        weight = self("Flatten", weight)
        if not (rounded and self._may_round):
            return self("Add", self("MatMul", x, self("Transpose", weight)), bias)
        largest = self("Max", self("ReduceMax", weight, [1]), self("Neg", self("ReduceMin", weight, [1])))
        step = self.reshape(self("Div", largest, float(STEPS)), -1)
        steps = self("QuantizeLinear", weight, step, axis=0, output_dtype=TensorProto.INT8)
        return self("DynamicQuantizeMatMul", x, self("Transpose", steps), step, "", bias, domain=MICROSOFT)

    def norm(self, x: str, name: str, epsilon: float = 1e-6) -> str:
        return self("LayerNormalization", x, *self.layer(name), epsilon=epsilon)

    def gelu(self, x: str) -> str:
        return self("Gelu", x, domain=MICROSOFT)

    def attention(self, queries: str, keys: str, values: str, heads: int) -> str:
        return self("MultiHeadAttention", queries, keys, values, num_heads=heads, domain=MICROSOFT)

    def save(self, path: Path) -> None:
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, self._outputs, list(self._stored.values()))
        operators = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
        path.write_bytes(onnx.helper.make_model(graph, opset_imports=operators, ir_version=10).SerializeToString())

    def _named(self, value: object) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = f"constant {zlib.crc32(repr(array.tolist()).encode())}"
        self._stored[name] = numpy_helper.from_array(array, name)
        return name
