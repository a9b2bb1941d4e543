"""The plan as text: saved, edited and given back."""

from pathlib import Path

import intaglio
import numpy as np
import pytest
import yaml
from checks import by_name, file_bytes, layer_precisions, raises_naming
from models import Builder, samples_for
from networks import NETWORKS

PLAN = Path("plan.yaml")
SETTINGS = [
    {},
    {"target_db": 45},
    {"activation_scales": "per-tensor"},
    {"activation_scales": "per-tensor", "symmetric": True, "share_scale": "op:Conv", "rounding": "nearest"},
]


@pytest.mark.parametrize("options", SETTINGS, ids=str)
@pytest.mark.parametrize("network", NETWORKS)
def test_a_plan_alone_gives_the_same_file_again(network, options):
    model = network()
    samples = samples_for(model, 10)
    first = intaglio.compile(model, samples, save_plan=PLAN, **options)
    assert file_bytes(intaglio.compile(model, samples, plan=PLAN)) == file_bytes(first)


@pytest.mark.parametrize("network", NETWORKS)
def test_other_samples_leave_the_units_of_its_ranges_alone(network):
    model = network()
    options = {"activation_scales": "per-tensor", "rounding": "nearest"}
    first = intaglio.compile(model, samples_for(model, 10), save_plan=PLAN, **options)
    assert file_bytes(intaglio.compile(model, samples_for(model, 10, seed=2), plan=PLAN)) == file_bytes(first)


def test_other_weights_get_their_own_factors_in_every_part_of_a_concat():
    def joined(gain):
        b = Builder()
        x = b.input("x", [1, 8, 6, 6])
        gains = np.float32([1, gain] * 2)[:, None, None, None]
        parts = [b.op("Relu", b.op("Conv", x, gains * b.weights(4, 8, 1, 1))) for _ in range(2)]
        return b.model(y=b.conv(b.op("Concat", *parts, axis=1), 4))

    samples, options = samples_for(joined(1), 10), {"precision": "int8", "activation_scales": "per-tensor"}
    intaglio.compile(joined(0.01), samples, save_plan=PLAN, **options)
    anew = intaglio.compile(joined(100), samples, **options)
    assert file_bytes(intaglio.compile(joined(100), samples, plan=PLAN)) == file_bytes(anew)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("# 注释\n" + text).encode("gbk"),
        lambda text: yaml.safe_dump(yaml.safe_load(text)).encode(),
    ],
    ids=["CRLF", "BOM", "UTF-16", "GBK comment", "PyYAML"],
)
def test_a_plan_as_editors_save_it_gives_the_same_file(resave, compile_fragile):
    first = compile_fragile(save_plan=PLAN)
    PLAN.write_bytes(resave(PLAN.read_text()))
    assert file_bytes(compile_fragile(plan=PLAN)) == file_bytes(first)


def test_edits_are_followed_and_what_is_deleted_is_chosen_anew(compile_fragile):
    compile_fragile(precision="int8").save_plan(PLAN)
    plan = yaml.safe_load(PLAN.read_text())
    tensors = by_name(plan["tensors"])
    tensors["x"].update(precision="int16", range=[-8, 8])
    plan["tensors"].remove(tensors["pairs_out0"])
    plan["float_layers"] = ["head"]
    PLAN.write_text(yaml.safe_dump(plan))
    compilation = compile_fragile(plan=PLAN)
    assert layer_precisions(compilation) == {
        "stem": "int16",
        "body": "int8",
        "pairs": "int8",
        "fragile": "int16",
        "head": "float",
    }
    assert by_name(compilation.report()["tensors"])["x"]["covered"] == [-8, 8]


def test_an_override_outranks_the_plan(compile_fragile):
    compile_fragile(save_plan=PLAN)
    assert layer_precisions(compile_fragile(plan=PLAN, set_precision={"body": "float"}))["body"] == "float"


@pytest.mark.parametrize("name", ["it's: #1", "- [a, b]", "null", "层\n\t\\x41"])
def test_any_name_comes_back(name):
    b = Builder()
    model = b.model(y=b.conv(b.input(name, [1, 4, 6, 6]), 4))
    samples = samples_for(model, 4)
    first = intaglio.compile(model, samples, precision="int16", save_plan=PLAN)
    assert file_bytes(intaglio.compile(model, samples, plan=PLAN)) == file_bytes(first)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", ["line 1", "version: 1"]),
        ("version: 2", ["'2'", "reads 1"]),
        ("version: 1\ntensors: [", ["not valid YAML"]),
        ("version: 1\ntensor: []", ["line 2", "'tensor'", "nearest are 'tensors'"]),
        ("version: 1\nrounding: nearest\nrounding: nearest", ["line 3", "twice"]),
        ("version: 1\ntensors:\n- name: stem_rleu_out0", ["line 3", "nearest are 'stem_relu_out0'"]),
        ("version: 1\ntensors:\n- name: x\n- name: x", ["line 4", "also on line 3"]),
        ("version: 1\ntensors:\n- precision: int8", ["line 3", "no `name`"]),
        ("version: 1\ntensors:\n- name: x\n  precision: int4", ["line 4", "'int4'"]),
        ("version: 1\ntensors:\n- name: x\n  range: [1, -1]", ["line 4", "lower one first"]),
        ("version: 1\ntensors:\n- name: x\n  range: [[0, 1], [0, 2]]", ["line 4", "8 scales", "2 ranges"]),
        ("version: 1\ntensors:\n- name: x\n  factors: [1, 0]", ["line 4", "between", "Delete `factors`"]),
        (
            "version: 1\ntensors:\n- name: x\n  equalized: true\n  factors: [2]",
            ["line 5", "8 channels", "1 factor"],
        ),
        ("version: 1\nfloat_layers: [haed]", ["line 2", "'head'"]),
    ],
)
def test_a_bad_plan_names_the_line_and_the_way_out(text, words, compile_fragile):
    PLAN.write_text(text)
    with raises_naming("plan.yaml", *words):
        compile_fragile(plan=PLAN)


def test_a_flag_that_contradicts_the_plan_is_refused(compile_fragile):
    compile_fragile(save_plan=PLAN)
    with raises_naming("--symmetric contradicts"):
        compile_fragile(plan=PLAN, symmetric=True)


def test_no_output_overwrites_another_file_of_the_compile(compile_fragile):
    compile_fragile(save_plan=PLAN)
    before = PLAN.read_bytes()
    with raises_naming("would overwrite the plan"):
        compile_fragile(plan=PLAN, output=PLAN)
    assert PLAN.read_bytes() == before


def test_a_float_model_has_no_plan(compile_fragile):
    with raises_naming("no plan", "--precision float"):
        compile_fragile(precision="float").save_plan(PLAN)
