"""Writes a Llama-family checkpoint as an ONNX graph that multiplies in 8-bit integers.

Whole-matrix int8 reads a prompt about twice as fast as block-wise int4, but a few huge activations ruin
it. So each product is taken in a rotated basis, which spreads those outliers, with a scale for each token.
"""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx  # also teaches NumPy bfloat16, through ml_dtypes
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open
from scipy.fft import dct
from scipy.linalg import hadamard

_ORT = "com.microsoft"
_BLOCK = 64
_ROTATION = (hadamard(_BLOCK) / np.sqrt(_BLOCK)).astype(np.float32)  # orthogonal, so (xR)(WR)' = xW'
_INLINE_BYTES = 1024


class _Graph:
    """Nodes and constants. Large constants go straight to a file, so the model is never in memory whole."""

    def __init__(self, data: BinaryIO) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._data = data
        self._rotation = self.constant(_ROTATION)

    def constant(self, array: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(array, f"constant{len(self.constants)}")
        if array.nbytes > _INLINE_BYTES:
            self._data.write(bytes(-self._data.tell() % 64))
            name = Path(self._data.name).name
            onnx.external_data_helper.set_external_data(tensor, name, self._data.tell(), array.nbytes)
            self._data.write(tensor.raw_data)
            tensor.ClearField("raw_data")
        self.constants.append(tensor)
        return tensor.name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def node(self, operator: str, *inputs: str, more_outputs: tuple[str, ...] = (), **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output, *more_outputs], **attributes))
        return output

    def linear(self, x: str, *matrices: NDArray[np.float32], spiky: bool = False) -> list[str]:
        """`x @ matrix.T` for each matrix. A spiky `x` is rotated across its blocks as well as within them."""
        width = matrices[0].shape[1]
        shape = (-1, width // _BLOCK, _BLOCK)
        rotated = self.node("MatMul", self.node("Reshape", x, self.integers(*shape)), self._rotation)
        weights = [(matrix.reshape(-1, _BLOCK) @ _ROTATION).reshape(shape) for matrix in matrices]
        if spiky:
            across = dct(np.eye(shape[1], dtype=np.float32), norm="ortho")
            rotated = self.node("MatMul", self.constant(across), rotated)
            weights = [across @ weight for weight in weights]
        rotated = self.node("Reshape", rotated, self.integers(1, -1, width))
        peak = self.node("ReduceMax", self.node("Abs", rotated), axes=[-1])
        peak = self.node("Add", peak, self.constant(np.array(1e-12, np.float32)))
        levelled = self.node("Div", rotated, peak)
        products = (
            self.node(
                "DynamicQuantizeMatMul", levelled, *self._quantized(weight.reshape(-1, width)), domain=_ORT
            )
            for weight in weights
        )
        return [self.node("Mul", product, peak) for product in products]

    def _quantized(self, matrix: NDArray[np.float32]) -> tuple[str, str]:
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 127
        levels = np.rint(matrix / scales[:, None]).astype(np.int8)
        return self.constant(np.ascontiguousarray(levels.T)), self.constant(scales.astype(np.float32))


class _Llama:
    def __init__(self, config: dict[str, Any], checkpoint: Any, graph: _Graph) -> None:
        self._config, self._checkpoint, self._graph = config, checkpoint, graph
        head_size = config["hidden_size"] // config["num_attention_heads"]
        frequencies = config["rope_theta"] ** -(np.arange(0, head_size, 2) / head_size)
        angles = np.outer(np.arange(config["max_position_embeddings"]), frequencies)
        self._rope = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        self._cache_shape = [1, config["num_key_value_heads"], "capacity", head_size]

    def weight(self, name: str) -> NDArray[np.float32]:
        return self._checkpoint.get_tensor(f"{name}.weight").astype(np.float32)

    def model(self) -> onnx.ModelProto:
        """From the embeddings of new tokens to the logits after the last, updating the caches in place."""
        config, graph = self._config, self._graph
        layers = range(config["num_hidden_layers"])
        x = "embeddings"
        for layer in layers:
            x = graph.node("Add", x, self._attention(x, layer))
            x = graph.node("Add", x, self._feed_forward(x, layer))
        last = self._normalised(graph.node("Gather", x, graph.integers(-1), axis=1), "model.norm")
        head = self.weight("model.embed_tokens" if config["tie_word_embeddings"] else "lm_head")
        graph.nodes.append(helper.make_node("Identity", graph.linear(last, head), ["logits"]))

        value, real, whole = helper.make_tensor_value_info, TensorProto.FLOAT, TensorProto.INT32
        caches = [f"{part}{layer}" for layer in layers for part in ("key", "value")]
        inputs = [
            value("embeddings", real, [1, "tokens", config["hidden_size"]]),
            value("last_position", whole, [1]),
            value("length", whole, []),
            *(value(f"past.{cache}", real, self._cache_shape) for cache in caches),
        ]
        outputs = [
            value("logits", real, [1, 1, len(head)]),
            *(value(f"present.{cache}", real, self._cache_shape) for cache in caches),
        ]
        return helper.make_model(
            helper.make_graph(graph.nodes, "llama", inputs, outputs, graph.constants),
            ir_version=9,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_ORT, 1)],
        )

    def _normalised(self, x: str, name: str) -> str:
        gain, epsilon = self._graph.constant(self.weight(name)), self._config["rms_norm_eps"]
        return self._graph.node("SimplifiedLayerNormalization", x, gain, axis=-1, epsilon=epsilon)

    def _attention(self, x: str, layer: int) -> str:
        graph, name = self._graph, f"model.layers.{layer}"
        x = self._normalised(x, f"{name}.input_layernorm")
        attended = graph.node(
            "GroupQueryAttention",
            *graph.linear(x, *(self.weight(f"{name}.self_attn.{part}_proj") for part in "qkv")),
            *(f"past.key{layer}", f"past.value{layer}", "last_position", "length", *self._rope),
            more_outputs=(f"present.key{layer}", f"present.value{layer}"),
            domain=_ORT,
            num_heads=self._config["num_attention_heads"],
            kv_num_heads=self._config["num_key_value_heads"],
            do_rotary=1,
        )
        return graph.linear(attended, self.weight(f"{name}.self_attn.o_proj"))[0]

    def _feed_forward(self, x: str, layer: int) -> str:
        graph, name = self._graph, f"model.layers.{layer}"
        x = self._normalised(x, f"{name}.post_attention_layernorm")
        gate, up = graph.linear(x, self.weight(f"{name}.mlp.gate_proj"), self.weight(f"{name}.mlp.up_proj"))
        gated = graph.node("Mul", graph.node("QuickGelu", gate, domain=_ORT, alpha=1.0), up)  # SiLU
        return graph.linear(gated, self.weight(f"{name}.mlp.down_proj"), spiky=True)[0]


def export(source: str, target: str) -> None:
    config = json.loads(Path(source, "config.json").read_text())
    checkpoint = safe_open(Path(source, "model.safetensors"), "numpy")
    with Path(target, "model.data").open("wb") as data:
        llama = _Llama(config, checkpoint, _Graph(data))
        Path(target, "model.onnx").write_bytes(llama.model().SerializeToString())
    np.save(Path(target, "embeddings.npy"), llama.weight("model.embed_tokens").astype(np.float16))
    for file in ("config.json", "tokenizer.json"):
        shutil.copyfile(Path(source, file), Path(target, file))
