"""Scripts that take an ONNX model through hmct and hbdk4."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from checks import assert_close, decibels, raises_naming, run_onnxruntime
from intaglio.openexplorer import HBRuntime
from intaglio.openexplorer.hbdk4.compiler import March, convert, statistics
from intaglio.openexplorer.hbdk4.compiler.apis import compile, link
from intaglio.openexplorer.hbdk4.compiler.onnx import export
from intaglio.openexplorer.hmct.api import build_model, check_model
from models import samples_for, small_model, two_input_model
from vendor_files import MODEL, PIXELS, normalized

SAMPLES = [normalized(pixels) for pixels in PIXELS]
IMAGE = {"image": SAMPLES[0]}
WANTED = run_onnxruntime(MODEL, IMAGE)


def run_compiled(module):
    link([compile(module, "net.hbo", March.nash_e, opt=2)], "deploy.hbm")
    runtime = HBRuntime("deploy.hbm")
    return dict(zip(runtime.output_names, runtime.run(None, IMAGE), strict=True))


def test_a_script_goes_from_a_float_model_to_a_file(caplog, capsys):
    ptq = build_model(onnx_file="model.onnx", cali_data=SAMPLES, name_prefix="out/net", verbose=False)
    assert onnx.load("out/net_ptq_model.onnx") == onnx.load("out/net_calibrated_model.onnx") == ptq
    assert capsys.readouterr().out == ""
    caplog.clear()
    module = convert(export(proto=ptq, name="net"), March.nash_e, advice=True)
    assert caplog.text == ""
    found = run_compiled(module)
    assert_close(WANTED, found, 25)
    assert_close(run_onnxruntime(ptq, IMAGE), found, 50)

    (counts,) = statistics(module)
    assert counts["conv"] == 3
    assert "conv: 3" in capsys.readouterr().out
    assert "intaglio check --march" in caplog.text


def test_a_float_model_stays_in_float_with_a_note(caplog):
    assert_close(WANTED, run_compiled(export(MODEL)))
    assert "stays in float" in caplog.text


def all_nodes(kind):
    return {"model_config": {"all_node_type": kind, "activation": {"calibration_type": "max"}}}


def test_each_way_to_ask_for_int16_is_followed():
    def accuracy(**options):
        ptq = build_model(MODEL, "nash-m", SAMPLES, save_model=False, **options)
        return decibels(WANTED["boxes"], run_onnxruntime(ptq, IMAGE)["boxes"])

    Path("config.json").write_text(json.dumps(all_nodes("int16")))
    plain = accuracy(quant_config=all_nodes("int8"))
    for options in [
        {"quant_config": all_nodes("int16")},
        {"quant_config": Path("config.json")},
        {"optimization_methods": ["set_all_nodes_int16"], "cali_dict": {"calibration_type": "max"}},
        {"node_dict": {name: {"InputType": "int16"} for name in ("stem", "box_head")}},
    ]:
        assert accuracy(**options) > plain + 2, options
    assert not list(Path().glob("*_model.onnx"))


def test_several_inputs_take_their_samples_by_name():
    model = two_input_model()
    samples = [{"right": one["right"] * 9, "left": one["left"] / 9} for one in samples_for(model, 12)]
    data = {name: [sample[name] for sample in samples] for name in ("right", "left")}
    ptq = build_model(model, cali_dict={"calibration_data": data}, quant_config=all_nodes("int8"))
    assert_close(run_onnxruntime(model, samples[0]), run_onnxruntime(ptq, samples[0]), 30)
    with raises_naming("'left'", "'right'", "dict"):
        build_model(model, cali_data=data["left"])
    with raises_naming("'left': 3", "as many"):
        build_model(model, cali_data=data | {"left": data["left"][:3]})


def test_shapes_and_outputs_can_be_chosen():
    model, shapes = small_model(("n", 3, "h", "w")), {"image": {"input_shape": SAMPLES[0].shape}}
    ptq = build_model(model, "nash-e", SAMPLES, input_dict=shapes, output_nodes=["stem_relu"])
    assert [output.shape for output in run_onnxruntime(ptq, IMAGE).values()] == [(1, 8, 16, 16)]


def test_a_check_needs_no_samples(caplog):
    assert "QuantizeLinear" in [node.op_type for node in check_model(MODEL, "nash-e").graph.node]
    assert "timing only" in caplog.text


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda: build_model(MODEL), "Give cali_data"),
        (lambda: build_model(cali_data=SAMPLES), "onnx_file"),
        (lambda: build_model(MODEL, "nash-z", SAMPLES), "nash-e"),
        (lambda: build_model(MODEL, cali_data=[IMAGE]), "list of arrays"),
        (lambda: build_model(MODEL, cali_data=[np.zeros(5, "f")]), "1x3x16x16"),
        (lambda: build_model(MODEL, cali_data=SAMPLES, return_builder=True), "no ModelBuilder"),
        (lambda: check_model(MODEL, "nash-e", {"x": {}}), "'image'"),
        (lambda: check_model(MODEL, "nash-e", {"image": {"means": [1]}}), "hb_compile"),
        (lambda: build_model(MODEL, cali_data=5), "list of arrays"),
        (lambda: statistics(MODEL), "export"),
        (lambda: export("model.onnx"), "onnx.load"),
        (lambda: link([export(MODEL)] * 2, "both.hbm"), "one model"),
    ],
)
def test_wrong_calls_are_explained(action, words):
    with raises_naming(words):
        action()
