"""What the keys of a config do."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from checks import by_name, layer_precisions
from command import COMMAND, TIMEOUT, refuse, succeed
from intaglio.openexplorer import compile_config
from models import Builder, samples_for, save_samples
from vendor_files import PIXELS, normalized, write_config

INT8 = {"stem": "int8", "box_head": "int8", "score_head": "int8"}
WIDE_HEADS = INT8 | {"box_head": "int16", "score_head": "int16"}


@pytest.mark.parametrize(
    ("sections", "precisions"),
    [
        ({}, INT8),
        # The stem reads a camera's input, which hb_mapper gives only int8.
        ({"calibration": "optimization: set_all_nodes_int16"}, WIDE_HEADS),
        (
            {"calibration": "optimization: set_all_nodes_int16", "model": "march: nash-m"},
            dict.fromkeys(INT8, "int16"),
        ),
        ({"calibration": "optimization: set_Relu_output_int16,set_model_output_int8"}, WIDE_HEADS),
        ({"calibration": "run_on_cpu: box_head"}, INT8 | {"box_head": "float"}),
        ({"calibration": "run_on_cpu: box_head", "model": "node_info: {box_head: {'ON': BPU}}"}, INT8),
        ({"model": "node_info: 'stem:int16'"}, WIDE_HEADS),
        ({"model": "node_info: {stem_relu/Relu: {OutputType: int16}}"}, WIDE_HEADS),
        (
            {
                "calibration": "quant_config: {op_config: {conv: {qtype: int16}}, "
                "node_config: {stem: {qtype: int8}}}"
            },
            WIDE_HEADS,
        ),
        (
            {
                "calibration": "quant_config: {node_config: {stem: {input0: int8}}, "
                "model_config: {all_node_type: int16}}"
            },
            WIDE_HEADS,
        ),
        (
            {
                "calibration": "quant_config: {subgraph_config: {a: "
                "{inputs: [stem], outputs: [box_head], qtype: float32}}}"
            },
            INT8 | {"stem": "float", "box_head": "float"},
        ),
        (
            {"calibration": "quant_config: {node_config: {box_head: {input1: float32}}}"},
            INT8 | {"box_head": "float"},
        ),
        (
            {"calibration": "quant_config: {model_config: {all_node_type: float16}}"},
            dict.fromkeys(INT8, "float"),
        ),
    ],
    ids=str,
)
def test_keys_that_set_precisions(sections, precisions):
    assert layer_precisions(compile_config(write_config(**sections))) == precisions


def layers_with_int16_weights(line, march="nash-m"):
    config = write_config(model=f"march: {march}", calibration=line)
    layers = compile_config(config).report()["layers"]
    return {layer["name"] for layer in layers if "weights are int16 too" in layer["reason"]}


@pytest.mark.parametrize(
    ("line", "layers"),
    [
        ("quant_config: {node_config: {box_head: {input0: int16, input1: int16}}}", {"box_head"}),
        ("quant_config: {node_config: {box_head: {qtype: int16}}}", set()),
        ("quant_config: {node_config: {box_head: {qtype: dual-int16}}}", {"box_head"}),
        ("quant_config: {node_config: {box_head: {qtype: int16-ec}}}", {"box_head"}),
        ("quant_config: {model_config: {all_node_type: dual-int16}}", set(INT8)),
        (
            "quant_config: {op_config: {Conv: {qtype: dual-int16}}, "
            "node_config: {stem: {qtype: int16}, box_head: {input1: int8}}}",
            {"score_head"},
        ),
        ("optimization: set_Conv_input_dual-int16", set(INT8)),
    ],
)
def test_keys_that_ask_for_int16_weights(line, layers):
    assert layers_with_int16_weights(line) == layers


@pytest.mark.parametrize(
    ("march", "input_type", "note"),
    [("bayes-e", "int16", "bayes-e has no such choice"), ("nash-m", "int8", "those of 'box_head' stay int8")],
)
def test_int16_weights_that_cannot_be_given_get_a_note(march, input_type, note, caplog):
    quant_config = json.dumps({"node_config": {"box_head": {"input0": input_type, "input1": "int16"}}})
    assert layers_with_int16_weights(f"quant_config: {quant_config}", march) == set()
    assert note in caplog.text


@pytest.mark.parametrize(
    ("lines", "method", "percentile"),
    [
        ("calibration_type: max", "min-max", None),
        ("calibration_type: max\nmax_percentile: 0.999", "percentile", pytest.approx(99.9)),
        ("calibration_type: kl", "kl", None),
        ("quant_config: quant.json", "kl", None),
    ],
)
def test_keys_that_choose_ranges(lines, method, percentile):
    Path("quant.json").write_text(
        json.dumps({"model_config": {"activation": {"calibration_type": ["kl"]}}}, indent="\t")
    )
    tensor = by_name(compile_config(write_config(calibration=lines)).report()["tensors"])["stem_relu_out0"]
    assert (tensor["range_method"], tensor["percentile"]) == (method, percentile)


def test_a_name_that_the_model_lacks_gets_a_note(caplog):
    compile_config(write_config(model="node_info: {stem_mul: {InputType: int16}}"))
    assert "node_info names 'stem_mul', which the model lacks" in caplog.text


@pytest.mark.parametrize(
    ("march", "lines", "inputs"),
    [
        ("bayes-e", "", {"image": [1, 24, 16, 1]}),
        ("bayes-e", "input_type_rt: bgr\ninput_layout_rt: NCHW\ninput_batch: 4", {"image": [4, 3, 16, 16]}),
        ("nash-m", "", {"image_y": [1, 16, 16, 1], "image_uv": [1, 8, 8, 2]}),
        ("nash-m", "input_type_rt: bgr\ninput_layout_rt: NCHW", {"image": [1, 16, 16, 3]}),
        (
            "nash-m",
            "input_type_rt: rgb\ninput_batch: 2\nseparate_batch: true",
            {"image_0": [1, 16, 16, 3], "image_1": [1, 16, 16, 3]},
        ),
    ],
)
def test_each_generation_has_its_own_inputs(march, lines, inputs):
    info = compile_config(write_config(model=f"march: {march}", input=lines)).info()
    assert {spec["name"]: spec["shape"] for spec in info["inputs"]} == inputs


def test_layers_and_samples_can_be_dumped():
    succeed("hb_compile", "-c", write_config(model="layer_out_dump: true\ndebug_mode: dump_calibration_data"))
    outputs = json.loads(succeed("info", "model_output/net.itg", "--json").stdout)["outputs"]
    assert {"boxes", "scores", "stem_out0"} <= by_name(outputs).keys()
    np.testing.assert_allclose(
        np.load("model_output/calibration_data/image/sample_0000.npy"), normalized(PIXELS[0]), atol=1e-5
    )


def test_flags_that_a_config_settles_are_refused():
    refuse("compile", "--config", write_config(), "--march", "bayes", naming=["--march", "--config"])


QUANTIZATION_PARAMETERS = """\
compiler_parameters:
  optimization_level: 2
quantization_parameters:
  default_qconfig: "default_8bit"
  layer_parameters:
  - layer_name: "quiet"
    share_observer: true
  - layer_name: "loud"
    share_observer: true
"""


@pytest.mark.parametrize(
    "text",
    [QUANTIZATION_PARAMETERS, QUANTIZATION_PARAMETERS.replace("  ", "")],
    ids=["indented", "as pasted"],
)
def test_the_forums_command_line_shares_a_scale(text):
    b = Builder()
    x = b.input("x", [1, 4, 6, 6])
    quiet = b.op("Sigmoid", b.conv(x, 4), name="/quiet/Sigmoid")
    loud = b.op("Mul", b.op("Tanh", b.conv(x, 4)), 50.0, name="loud")
    model = b.model(y=b.conv(quiet, 4), z=b.conv(b.op("Concat", quiet, loud, axis=1), 4))
    onnx.save(model, "cat.onnx")
    save_samples("calib_data", samples_for(model, 4))
    Path("quant.yaml").write_text(text)
    assert "only quantization_parameters" in succeed("check", "--config", "quant.yaml").stdout

    def rescales(*flags):
        succeed(
            "hb_mapper",
            "--march",
            "bernoulli2",
            "--model-type",
            "onnx",
            "--input-model",
            "cat.onnx",
            "--calibration-dataset",
            "./calib_data",
            "--output-path",
            "./output",
            *flags,
        )
        return len(json.loads(Path("output/cat.json").read_text())["rescales"])

    assert (rescales(), rescales("--quant-config", "quant.yaml")) == (1, 0)


@pytest.mark.parametrize("name", ["boxes_HzDequantize", "box_head_HzDequantize", "box_head"])
def test_a_dequantize_is_removed_by_the_vendors_name_for_it(name):
    outputs = compile_config(write_config(model=f"remove_node_name: {name}")).info()["outputs"]
    assert {output["name"]: output["dtype"] != "float32" for output in outputs} == {
        "boxes": True,
        "scores": False,
    }


def test_an_effort_that_is_given_outranks_run_fast():
    config = write_config(calibration="optimization: run_fast")

    def learns(*flags):
        flags = ["--config", config, "--target-db", "90", "--report", "r.json", *flags]
        subprocess.run([*COMMAND, "compile", *flags], check=False, capture_output=True, timeout=TIMEOUT)
        return "learned" in Path("r.json").read_text()

    assert (learns(), learns("--effort", "medium")) == (False, True)
