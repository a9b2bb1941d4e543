"""Reductions, normalizations and products follow the number of rows that a run keeps."""

import intaglio
import numpy as np
import pytest
from checks import assert_close, run_everywhere, run_onnxruntime
from models import Builder, noise

SHAPE = [9, 4, 6]
LAYERS = {
    "mean": lambda b, x: b.op("ReduceMean", x, [0, 2]),
    "log sum exp": lambda b, x: b.op("ReduceLogSumExp", x, [0], keepdims=0),
    "suffix sums": lambda b, x: b.op("CumSum", x, 0, reverse=1, exclusive=1),
    "log softmax": lambda b, x: b.op("LogSoftmax", x, axis=0),
    "hardmax": lambda b, x: b.op("Hardmax", x, axis=0),
    "layer norm": lambda b, x: b.op("LayerNormalization", x, *noise(2, 6)),
    "instance norm": lambda b, x: b.op("InstanceNormalization", x, *noise(2, 4)),
    "group norm": lambda b, x: b.op("GroupNormalization", x, *noise(2, 4), num_groups=2),
    "mod": lambda b, x: b.op("Mod", x, b.op("Cos", x), fmod=1),
    "product with a list": lambda b, x: b.op("MatMul", x, noise(6)),
    "einsum that keeps rows": lambda b, x: b.op("Einsum", x, noise(6, 3), equation="nhc,cd->hnd"),
    "einsum that sums rows": lambda b, x: b.op("Einsum", x, x, equation="nhc,nhd->cd"),
    "einsum of pairs": lambda b, x: b.op("Einsum", x, x, equation="nhc,mhc->hnm"),
    "attention in rows": lambda b, x: b.op("Attention", x, x, x, q_num_heads=2, kv_num_heads=2),
    "attention across rows": lambda b, x: b.op(
        "Attention", *[b.op("Transpose", x, perm=[1, 0, 2])] * 3, q_num_heads=2, kv_num_heads=2, is_causal=1
    ),
}


@pytest.mark.parametrize("layer", LAYERS)
def test_layer(layer):
    b = Builder(opset=23)
    rows = b.op("Compress", b.input("x", SHAPE), b.input("keep", SHAPE[:1], bool), axis=0)
    model = b.model(y=LAYERS[layer](b, rows))
    compilation = intaglio.compile(model, precision="float")
    for count in (2, 5, 9):
        inputs = {"x": noise(*SHAPE), "keep": np.arange(9)[::-1] < count}
        assert_close(run_onnxruntime(model, inputs), run_everywhere(compilation, inputs))
