"""Every command gives one figure for the same data, and that figure calls no wrong result good."""

import json
from pathlib import Path

import intaglio
import intaglio.torch as it
import numpy as np
import onnx
import pytest
import torch
from checks import decibels, run_onnxruntime
from command import refuse, row_of, succeed
from models import Builder, noise, samples_for, save_samples

VERIFY = ["verify", "model.itg", "--against", "model.onnx", "--data", "data"]


def figures(report):
    return {row["name"]: float(row["decibels"]) for row in report["outputs"] + report["details"]}


def compile_for_verify(model, compiled=None, **options):
    """Leaves the held-out samples in data/. The file is of `compiled`, if that is another model."""
    onnx.save(model, "model.onnx")
    samples = samples_for(model, 30)
    save_samples("data", samples[4::5])
    return intaglio.compile(compiled or model, samples, output="model.itg", **options)


def verified():
    succeed(*VERIFY, "--report", "verify.json")
    return json.loads(Path("verify.json").read_text())


def scores_of(b, x, channels, sign):
    return b.op("Conv", x, sign * b.weights(channels, 8, 1, 1))


def boxes_and_scores(sign=1):
    b = Builder()
    x = b.input("x", [1, 8, 12, 12])
    boxes = b.op("Mul", b.op("Sigmoid", b.conv(x, 4)), 640.0)
    return b.model(y=b.op("Concat", boxes, b.op("Sigmoid", scores_of(b, x, 3, sign)), axis=1))


def from_one_layer(sign=1):
    b = Builder()
    weights = b.weights(7, 8, 1, 1) * np.float32([1] * 4 + [sign] * 3)[:, None, None, None]
    both = b.op("Sigmoid", b.op("Conv", b.input("x", [1, 8, 12, 12]), weights))
    return b.model(y=b.op("Mul", both, np.float32([640] * 4 + [1] * 3)[:, None, None]))


def class_ids(sign=1):
    b = Builder()
    return b.model(y=b.op("ArgMax", scores_of(b, b.input("x", [1, 8, 12, 12]), 20, sign), axis=1))


def ranked_rows(sign=1):
    """As a DETR does, it ranks all (row, class) pairs."""
    b = Builder()
    x = b.input("x", [200, 8])
    logits = b.op("Reshape", b.op("MatMul", x, sign * b.weights(5, 8).T), [1000])
    scores, order = b.op("TopK", b.op("Sigmoid", logits), [100], outputs=2)
    boxes = b.op("Gather", b.linear(x, 4), b.op("Div", order, 5))
    return b.model(labels=b.op("Mod", order, 5), boxes=boxes, scores=scores)


def filtered_rows(sign=1):
    b = Builder()
    x = b.input("x", [400, 8])
    scores = b.op("Reshape", b.op("MatMul", x, sign * b.weights(1, 8).T), [400])
    return b.model(y=b.op("Compress", b.linear(x, 4), b.op("Greater", scores, 0.5), axis=0))


def suppressed_boxes(sign=1):
    b = Builder()
    x = b.input("x", [1, 60, 8])
    boxes = b.linear(x, 4)
    scores = b.op("Transpose", b.op("MatMul", x, sign * b.weights(2, 8).T), perm=[0, 2, 1])
    kept = b.op("NonMaxSuppression", boxes, scores, [10], [0.5], [0.0])
    return b.model(y=b.op("Gather", boxes, b.op("Gather", kept, 2, axis=1), axis=1), kept=kept)


MODELS = [boxes_and_scores, from_one_layer, class_ids, ranked_rows, filtered_rows, suppressed_boxes]


@pytest.mark.parametrize("build", MODELS)
def test_a_right_file_passes_with_the_figures_of_compile(build):
    compiled, found = figures(compile_for_verify(build()).report()), figures(verified())
    # A file does not store the scores that a filter tests, so each command has a row of its own for those.
    shared = compiled.keys() & found.keys()
    assert len(shared) == len(compiled) - (build is filtered_rows)
    assert {name: found[name] for name in shared} == pytest.approx(
        {name: compiled[name] for name in shared}, abs=0.01
    )


@pytest.mark.parametrize("build", MODELS)
def test_a_file_with_inverted_scores_fails(build):
    compile_for_verify(build(), build(sign=-1))
    refuse(*VERIFY, naming=["under --min-db 20"])


@pytest.mark.parametrize("build", [from_one_layer, ranked_rows])
def test_hb_verifier_gives_the_figures_of_verify(build):
    compile_for_verify(build())
    for path in sorted(Path("data").iterdir())[1:]:
        path.unlink()
    table = succeed("hb_verifier", "-m", "model.itg,model.onnx", "-i", "data/00.npy").stdout
    report = verified()
    for row in report["outputs"] + report["details"]:
        (line,) = (line for line in table.splitlines() if line.strip().startswith(row["name"] + "  "))
        assert line.split()[-1] == ("exact" if row["decibels"] == "Infinity" else f"{row['decibels']:.1f}")


def test_parts_go_by_their_sizes_whatever_their_origin():
    model = from_one_layer()
    compilation = compile_for_verify(model, precision="int8")
    held_out = samples_for(model, 30)[4::5]
    wanted, found = (
        [run(one)["y"][:, 4:] for one in held_out]
        for run in (lambda one: run_onnxruntime(model, one), compilation.run)
    )
    (part,) = compilation.report()["details"]
    assert part["name"].endswith("channels 4 to 6")
    assert part["decibels"] == pytest.approx(decibels(wanted, found), abs=0.01)


def test_class_ids_are_scored_by_agreement():
    model = class_ids()
    compilation = compile_for_verify(model, precision="int8")
    same = [
        run_onnxruntime(model, one)["y"] == compilation.run(one)["y"] for one in samples_for(model, 30)[4::5]
    ]
    assert 0.9 < np.mean(same) < 1
    assert verified()["outputs"][0]["agreement"] == pytest.approx(np.mean(same), abs=1e-5)
    assert row_of(str(compilation), "y")[-1] == f"{np.mean(same):.1%}"


@pytest.mark.parametrize("shape", [(1, 8), (1, 8, 6, 6)])
def test_an_offset_that_a_softmax_ignores_is_no_signal(shape):
    b = Builder()
    x = b.input("x", shape)
    model = b.model(y=b.op("Sub", b.linear(x, 50) if len(shape) == 2 else b.conv(x, 50), 11.0))
    compilation = compile_for_verify(model, precision="int8")
    held_out = samples_for(model, 30)[4::5]
    wanted, found = (
        np.float64([run(one)["y"][0] for one in held_out])
        for run in (lambda one: run_onnxruntime(model, one), compilation.run)
    )
    centred = decibels(wanted - wanted.mean(1, keepdims=True), found - found.mean(1, keepdims=True))
    assert decibels(wanted, found) > centred + 15
    assert figures(compilation.report())["y"] == pytest.approx(centred, abs=0.01)


def test_logits_with_a_wrong_offset_fail_too():
    def logits(offset):
        b = Builder()
        return b.model(y=b.op("Add", b.linear(b.input("x", [1, 8]), 50), offset))

    compile_for_verify(logits(-11.0), logits(11.0))
    refuse(*VERIFY, naming=["'y'"])


@pytest.mark.parametrize(
    ("options", "threshold"), [({}, 20), ({"target_db": 50}, 47), ({"precision": "int8"}, 10)]
)
def test_the_threshold_of_verify_follows_the_files_target(options, threshold):
    compile_for_verify(boxes_and_scores(), **options)
    assert verified()["min_decibels"] == threshold


def test_verify_names_the_worst_sample_and_the_tensor_that_clipped():
    b = Builder()
    x = b.op("Clip", b.conv(b.input("x", [1, 8, 12, 12]), 8, name="stem"), 0.0, 1.0, name="bounded")
    model = b.model(y=b.conv(b.op("Relu", b.conv(x, 8, name="body"), name="narrow"), 4))
    compile_for_verify(model, precision="int8", set_range={"narrow": (0, 0.5)})
    np.save("data/glare.npy", 30 * noise(1, 8, 12, 12))
    text = succeed(*VERIFY, "--min-db", -99, "--report", "verify.json").stdout
    worst, other = json.loads(Path("verify.json").read_text())["samples"][:2]
    assert worst["name"] == "glare"
    assert {tensor["name"] for tensor in worst["clipped"]} == {"x", "narrow"}
    assert [tensor["name"] for tensor in other["clipped"]] == ["narrow"]
    assert "'glare': " in text
    assert "clipped at 'x' (" in text


def test_training_gives_no_figure_from_what_it_was_calibrated_on():
    torch.manual_seed(0)
    model = torch.nn.Sequential(
        torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Conv2d(8, 4, 1), torch.nn.Sigmoid()
    )
    prepared, example = it.prepare(model).eval(), torch.randn(1, 3, 8, 8)
    it.calibrate(prepared, [example])
    unjudged = it.compile(prepared, example)
    assert unjudged.report()["outputs"][0]["decibels"] is None
    assert "give held_out" in str(unjudged)

    unseen = [3 * torch.randn(1, 3, 8, 8) for _ in range(4)]
    judged = it.compile(prepared, example, held_out=unseen)
    expected = decibels(
        [model(x).detach() for x in unseen], [judged.run({"input": x})["output"] for x in unseen]
    )
    assert figures(judged.report())["output"] == pytest.approx(expected, abs=0.01)
    assert judged.report()["meets_target"] is None


def test_the_error_of_a_ranked_confidence_counts_half():
    model = ranked_rows()
    found = figures(compile_for_verify(model, precision="int8").report())
    (confidences,) = (name for name in found if name.endswith("before a selection"))
    b = Builder()
    unranked = b.model(y=b.op("Sigmoid", b.op("MatMul", b.input("x", [200, 8]), b.weights(5, 8).T)))
    plain = figures(intaglio.compile(unranked, samples_for(unranked, 30), precision="int8").report())["y"]
    assert found[confidences] == pytest.approx(plain + 6, abs=1)
    assert found["scores"] > plain + 6


def test_a_selection_by_integers_keeps_the_float_models_count():
    """A pyramid assigns regions to levels so. Rounding moves some across, which the judge must ignore."""
    b = Builder()
    rows = b.linear(b.input("x", [400, 8]), 4)
    level = b.op(
        "Cast", b.op("Floor", b.op("Mul", b.op("Gather", rows, 0, axis=1), 8.0)), to=onnx.TensorProto.INT64
    )
    chosen = b.op("Squeeze", b.op("NonZero", b.op("Equal", level, 0)), [0])
    model = b.model(y=b.op("Gather", rows, chosen))
    assert figures(intaglio.compile(model, samples_for(model, 25), precision="int8").report())["y"] > 25
