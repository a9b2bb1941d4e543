"""seeds.py FOLDER writes inputs for the fuzzers to start from, into a subfolder for each."""

import contextlib
import io
import logging
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python/runtime"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python/compiler"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python/compiler/quantize"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python/frontends/onnx/operators"))

import intaglio
import numpy as np
import onnx
from bounded_graphs import BoundedGraph
from command import succeed
from models import Builder, noise, samples_for
from node_cases import all_cases, is_in_scope, named_arrays
from onnxruntime.quantization import QuantFormat
from sized_graphs import SizedGraph
from test_already_quantized import every_qlinear_op, quantized
from test_bounded_recurrences import BOUND, line_reader
from test_control_flow import refining_loop
from test_random_graphs import random_model
from vendor_files import config_text

LARGEST = 24 << 10


def add(reader, content):
    Path(reader).mkdir(exist_ok=True)
    if len(content) <= LARGEST:
        Path(reader, f"seed{len(os.listdir(reader))}").write_bytes(content)  # noqa: PTH208


def add_model(model, samples=None, **options):
    add("onnx", model.SerializeToString())
    with contextlib.suppress(intaglio.Error):
        intaglio.compile(model, samples, output="last.itg", threads=1, **options)
        add("itg", Path("last.itg").read_bytes())


def add_models():
    for seed in range(20):
        add_model(model := random_model(seed), samples_for(model, 2), precision="int8")
        for graph in (BoundedGraph(seed), SizedGraph(seed)):
            add_model(graph.model(), input_shapes=graph.input_shapes, precision="float")
    add_model(refining_loop(), precision="float")
    for cell in ({"op": "LSTM"}, {"op": "GRU", "linear_before_reset": 1}):
        add_model(line_reader(direction="reverse", **cell), input_shapes=BOUND, precision="float")
    add_model(model, samples_for(model, 2), remove_node_type="Dequantize", input_batch=2)
    for name, case in all_cases().items():
        if name.startswith(("loop", "scan", "sequence", "split_to_sequence", "if")):
            add("onnx", case.model.SerializeToString())
        if not is_in_scope(case) or "expanded" in name:
            continue
        # They pass even shapes and axes as inputs.
        _, *others = [*named_arrays(case.model.graph.input, case.data_sets[0][0]).items()] or [None]
        case.model.graph.initializer.extend(
            onnx.numpy_helper.from_array(np.asarray(array), name) for name, array in others
        )
        add_model(case.model, precision="float")


def add_onnxruntime_operators():
    for form in QuantFormat:
        add_model(quantized(every_qlinear_op(), form))
    tokens, row, codes = noise(2, 3, 4), noise(4), [0.1, np.uint8(3)]
    leaky = {"activation": "LeakyRelu"}
    for op, operands, attributes in [
        ("Attention", [noise(4, 12), noise(12), np.int32([2, 3]), "", noise(1, 2, 3, 3)], {"num_heads": 2}),
        ("MultiHeadAttention", [tokens, tokens, noise(12), np.ones([2, 3], np.int32)], {"num_heads": 2}),
        ("BiasGelu", [row], {}),
        ("FastGelu", [row], {}),
        ("QuickGelu", [], {"alpha": 1.5}),
        ("FusedConv", [noise(3, 3, 1), noise(3), "x"], leaky | {"activation_params": [0.1]}),
        ("FusedMatMul", [tokens], {"transB": 1, "transBatchA": 0, "alpha": 0.5}),
        ("SkipLayerNormalization", [tokens, row, row, row], {"epsilon": 0.1}),
        ("QuantizeLinear", codes, {}),
    ]:
        b = Builder()
        y = b.op(op, b.input("x", tokens.shape), *operands, domain="com.microsoft", **attributes)
        add_model(b.model(y=y), precision="float")


def add_samples():
    def saved(save, *arguments, **keywords):
        save(file := io.BytesIO(), *arguments, **keywords)
        return file.getvalue()

    for dtype in ["?", "u1", ">i2", "i8", "f2", "f4", ">f8"]:
        array = noise(2, 3, 4).astype(dtype)
        for version, form in [((1, 0), array), ((2, 0), array.T), ((3, 0), array[0, 0, 0, ...])]:
            add("sample", saved(np.lib.format.write_array, form, version))
        for save in (np.savez, np.savez_compressed):
            add("sample", saved(save, x=array, y=array.T))


def add_plans():
    b = Builder()
    stem = b.op("Relu", b.conv(b.input("x", [1, 3, 4, 4]), 2, 3))
    joined = b.op("Concat", stem, b.op("Mul", b.conv(stem, 2), 100.0), axis=1)
    onnx.save(model := b.model(y=b.conv(joined, 2), z=b.op("Sigmoid", b.conv(stem, 2))), "planned.onnx")
    for options in [
        {"save_statistics": "cpu.statistics"},
        {"save_statistics": "chip.statistics", "march": "bayes-e"},
        {"activation_scales": "per-tensor", "share_scale": "op:Conv", "ranges": "percentile"},
        {"set_precision": "Conv_0=float", "precision": "int16", "symmetric": True},
    ]:
        intaglio.compile(model, samples_for(model, 4), save_plan="last.yaml", **options)
        add("plan", Path("last.yaml").read_bytes())


QUANT_CONFIG = """quant_config: {"model_config": {"all_node_type": "int16", "model_output_type": "int8",
    "activation": {"calibration_type": ["max", "kl"], "max_percentile": [0.999], "per_channel": true},
    "weight": {"bias_correction": {"metric": "mse"}}},
    "op_config": {"Conv": {"qtype": "int8"}}, "node_config": {"a": {"input0": "int16"}},
    "subgraph_config": {"b": {"inputs": ["c"], "outputs": ["d"], "qtype": "float32"}}}"""


def add_configs():
    for march in ["bernoulli2", "bayes-e", "nash-m"]:
        succeed("hb_config_generator", "--full-yaml", "-m", "planned.onnx", "--march", march)
        add("config", Path("full_compile_config.yaml").read_bytes())
        Path("full_compile_config.yaml").unlink()
    for sections in [
        {"model": "node_info: {a: {'ON': BPU, InputType: int16}}\nremove_node_type: Quantize;Cast"},
        {"model": "node_info: 'a:int16;b:int16'\noutput_nodes: a;b", "input": "input_shape: 1x3x8x8"},
        {"input": "input_name: &names [a]\nseparate_name: *names\ninput_batch: 2"},
        {"calibration": "optimization: set_all_nodes_int16;bias_correction\nrun_on_cpu: a;b"},
        {"calibration": " ".join(QUANT_CONFIG.split())},
    ]:
        for encoding in ["utf-8", "utf-16", "gbk"]:
            add("config", ("# 配置\n" + config_text(**sections)).encode(encoding))


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    logging.disable(logging.WARNING)
    for make in [add_models, add_onnxruntime_operators, add_samples, add_plans, add_configs]:
        make()
