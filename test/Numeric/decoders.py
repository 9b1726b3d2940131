"""Small seeded decoders with past and present, in the spellings of three exporters."""

from dataclasses import dataclass

import numpy as np
from harness import Graph, reference
from onnx import TensorProto, helper

HEADS, SHARED, SIZE, WIDTH, INNER, VOCABULARY, POSITIONS = 4, 2, 32, 128, 256, 96, 4096
SPELLINGS = ["optimum", "opset 23", "onnxruntime"]
MICROSOFT = {"domain": "com.microsoft"}


@dataclass(frozen=True)
class Decoder:
    spelling: str = "optimum"
    # A Qwen2 has biases, and a Qwen3 normalises each head.
    family: str = "llama"
    layers: int = 2
    element: int = TensorProto.FLOAT16
    bits: int = 0

    def model(self, element=None):
        """In any `element`, it has the weights that its own can hold."""
        return Builder(self, element or self.element).build()

    def logits(self, tokens):
        """Those of onnxruntime in float32 for each token, without a cache."""
        tokens = np.array([tokens], np.int64)
        inputs = [tokens, np.ones_like(tokens), np.arange(tokens.size)[None]]
        past = [np.zeros((1, SHARED, 0, SIZE), np.float32)] * 2 * self.layers
        return reference(self.model(TensorProto.FLOAT), inputs + past)[0][0]


class Builder(Graph):
    heads, shared, size, width, inner, vocabulary = HEADS, SHARED, SIZE, WIDTH, INNER, VOCABULARY
    capacity = "past"

    def __init__(self, spec, element):
        super().__init__(opset=23 if spec.spelling == "opset 23" else 18)
        self.spec, self.element, self.presents = spec, element, []

    def port(self, name, element, *dims):
        self.ports.append(helper.make_tensor_value_info(name, element, dims))
        return name

    def real(self, value):
        own, wanted = map(helper.tensor_dtype_to_np_dtype, (self.spec.element, self.element))
        return self.constant(np.asarray(value, np.float32).astype(own), wanted)

    def matrix(self, rows, columns, spread):
        return self.real(self.random.normal(0, spread, (rows, columns)))

    def several(self, op_type, count, *inputs, **attributes):
        first = getattr(self, op_type)(*inputs, **attributes)
        self.nodes[-1].output.extend(f"{first}_{index}" for index in range(1, count))
        return self.nodes[-1].output

    def dim(self, x, axis):
        return self.Gather(self.Shape(x), self.constant(axis, np.int64))

    def linear(self, x, rows, columns, biased=False):
        if bits := self.spec.bits:
            levels = self.random.integers(0, 256, (columns, rows // 32, 4 * bits))
            scales = self.random.uniform(2, 4, columns * rows // 32) / 2**bits / rows**0.5
            weights = self.constant(levels, np.uint8), self.real(scales)
            sizes = {"K": rows, "N": columns, "bits": bits, "block_size": 32}
            y = self.MatMulNBits(x, *weights, **sizes, **MICROSOFT)
        else:
            y = self.MatMul(x, self.matrix(rows, columns, rows**-0.5))
        return self.Add(self.real(self.random.normal(0, 1, columns)), y) if biased else y

    def norm(self, x, width=None):
        gamma = self.real(self.random.uniform(0.5, 1.5, width or self.width))
        if self.spec.spelling == "opset 23":
            return self.RMSNormalization(x, gamma, epsilon=1e-5)
        if self.spec.spelling == "onnxruntime":
            return self.SimplifiedLayerNormalization(x, gamma, epsilon=1e-5)
        wide = self.Cast(x, to=TensorProto.FLOAT)
        mean = self.ReduceMean(self.Pow(wide, self.constant(2)), self.ints(-1))
        factor = self.Div(self.constant(1), self.Sqrt(self.Add(mean, self.constant(1e-5))))
        return self.Mul(gamma, self.Cast(self.Mul(wide, factor), to=self.element))

    def add_and_norm(self, x, y):
        if self.spec.spelling != "onnxruntime":
            return self.norm(total := self.Add(x, y)), total
        gamma = self.real(self.random.uniform(0.5, 1.5, self.width))
        outputs = self.several(
            "SkipSimplifiedLayerNormalization", 4, x, y, gamma, epsilon=1e-5, **MICROSOFT
        )
        outputs[1] = outputs[2] = ""
        return outputs[0], outputs[3]

    def prepare(self):
        """The angles and the mask, which all layers share."""
        frequencies = 10000.0 ** -(np.arange(0, self.size, 2) / self.size)
        angles = np.outer(np.arange(POSITIONS), frequencies)
        total = self.dim("attention_mask", 1)
        if self.spec.spelling == "onnxruntime":
            self.angles = self.real(np.cos(angles)), self.real(np.sin(angles))
            last = self.Sub(self.ReduceSum("attention_mask", self.ints(1)), self.ints(1))
            self.lengths = [self.Cast(x, to=TensorProto.INT32) for x in (last, total)]
            return
        places = self.Cast(self.Unsqueeze("position_ids", self.ints(2)), to=TensorProto.FLOAT)
        angles = self.Mul(places, self.constant(frequencies))
        if self.spec.spelling == "optimum":
            angles = self.Unsqueeze(self.Concat(angles, angles, axis=-1), self.ints(1))
        self.angles = [self.Cast(f(angles), to=self.element) for f in (self.Cos, self.Sin)]
        past, (zero, one) = (
            self.dim("past_key_values.0.key", 2),
            (self.constant(n, np.int64) for n in (0, 1)),
        )
        end = self.Add(past, self.dim("input_ids", 1))
        queries = self.Unsqueeze(self.Range(past, end, one), self.ints(1))
        given = self.Cast(self.Unsqueeze("attention_mask", self.ints(1, 2)), to=TensorProto.BOOL)
        self.mask = self.And(self.LessOrEqual(self.Range(zero, total, one), queries), given)
        if self.spec.spelling == "optimum":
            self.mask = self.Where(self.mask, self.real(0), self.real(-65280))

    def rotate(self, x):
        if self.spec.spelling == "opset 23":
            return self.RotaryEmbedding(x, *self.angles)
        low, high = (
            self.Slice(x, self.ints(start), self.ints(end), self.ints(3))
            for start, end in ((0, self.size // 2), (self.size // 2, 2**62))
        )
        turned = self.Concat(self.Neg(high), low, axis=-1)
        return self.Add(self.Mul(x, self.angles[0]), self.Mul(turned, self.angles[1]))

    def repeat(self, x):
        wide = self.Expand(
            self.Unsqueeze(x, self.ints(2)), self.ints(1, 1, self.heads // self.shared, 1, 1)
        )
        return self.Reshape(wide, self.ints(0, self.heads, -1, self.size))

    def extend(self, past, new):
        return self.Concat(past, new, axis=2)

    def attend(self, x, past):
        parts = []
        for index, heads in enumerate((self.heads, self.shared, self.shared)):
            y = self.linear(x, self.width, heads * self.size, biased=self.spec.family == "qwen2")
            y = self.Reshape(y, self.ints(0, 0, heads, self.size))
            parts.append(
                self.norm(y, self.size) if self.spec.family == "qwen3" and index < 2 else y
            )
        if self.spec.spelling == "onnxruntime":
            parts = [self.Reshape(y, self.ints(0, 0, -1)) for y in parts]
            sizes = {"num_heads": self.heads, "kv_num_heads": self.shared, "do_rotary": 1}
            inputs = [*parts, *past, *self.lengths, *self.angles]
            return self.several("GroupQueryAttention", 3, *inputs, **sizes, **MICROSOFT)
        q, k, v = (self.Transpose(y, perm=[0, 2, 1, 3]) for y in parts)
        q, k = self.rotate(q), self.rotate(k)
        k, v = self.extend(past[0], k), self.extend(past[1], v)
        if self.spec.spelling == "opset 23":
            y = self.Attention(q, k, v, self.mask)
        else:
            scores = self.MatMul(q, self.Transpose(self.repeat(k), perm=[0, 1, 3, 2]))
            scores = self.Add(self.Mul(scores, self.real(self.size**-0.5)), self.mask)
            weights = self.Softmax(self.Cast(scores, to=TensorProto.FLOAT))
            y = self.MatMul(self.Cast(weights, to=self.element), self.repeat(v))
        return self.Reshape(self.Transpose(y, perm=[0, 2, 1, 3]), self.ints(0, 0, -1)), k, v

    def named(self, x, name):
        self.nodes.append(helper.make_node("Identity", [x], [name]))
        return name

    def build(self):
        for name, length in (("input_ids", "new"), ("attention_mask", "total")):
            self.port(name, TensorProto.INT64, "batch", length)
        self.port("position_ids", TensorProto.INT64, "batch", "new")
        self.prepare()
        x = self.Gather(self.matrix(self.vocabulary, self.width, 1), "input_ids")
        normed = self.norm(x)
        for layer in range(self.spec.layers):
            names = [f"{layer}.key", f"{layer}.value"]
            dims = ["batch", self.shared, self.capacity, self.size]
            past = [self.port(f"past_key_values.{name}", self.element, *dims) for name in names]
            y, *present = self.attend(normed, past)
            self.presents += map(self.named, present, (f"present.{name}" for name in names))
            normed, x = self.add_and_norm(x, self.linear(y, self.width, self.width))
            gate, up = (self.linear(normed, self.width, self.inner) for _ in range(2))
            gated = self.Mul(self.Mul(gate, self.Sigmoid(gate)), up)
            normed, x = self.add_and_norm(x, self.linear(gated, self.inner, self.width))
        logits = self.named(self.linear(normed, self.width, self.vocabulary), "logits")
        model = self.model(logits, *self.presents)
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
        return model


class FixedCache(Builder):
    """A decoder that writes into a cache of fixed size itself, with the operator `write`."""

    def __init__(self, spec, write, capacity):
        super().__init__(spec, spec.element)
        self.write, self.capacity, self.opset = write, capacity, 24

    def prepare(self):
        super().prepare()
        places = self.port("cache_position", TensorProto.INT64, "new")
        keys = self.ints(*range(self.capacity))
        seen = self.LessOrEqual(keys, self.Unsqueeze(places, self.ints(1)))
        self.mask = self.Where(seen, self.real(0), self.real(-65280))

    def extend(self, past, new):
        places = "cache_position"
        if self.write == "TensorScatter":
            first = self.Slice(places, self.ints(0), self.ints(1))
            return self.TensorScatter(past, new, self.Expand(first, self.Shape(new, end=1)))
        if self.write == "ScatterElements":
            places = self.Expand(self.Unsqueeze(places, self.ints(0, 1, 3)), self.Shape(new))
            return self.ScatterElements(past, places, new, axis=2)
        past, new = (self.Transpose(x, perm=[2, 0, 1, 3]) for x in (past, new))
        written = self.ScatterND(past, self.Unsqueeze(places, self.ints(1)), new)
        return self.Transpose(written, perm=[1, 2, 0, 3])
