"""No command replaces a file that it reads, and one that picks a name keeps what it did not write itself."""

from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from checks import raises_naming
from command import refuse, succeed
from intaglio.openexplorer import HBRuntime
from models import Builder, noise
from vendor_files import CONFIG, MODEL, PIXELS, normalized, write_config

COMPILE = ["compile", "model.onnx", "--calib", "npy"]
UNCALIBRATED = CONFIG.replace("  cal_data_dir: './raw_f32'\n", "")


def test_an_export_keeps_the_users_model_that_has_its_name():
    users = Path("model.onnx").read_bytes()
    onnx.save(MODEL, "model_sim.onnx")
    command = [
        "compile",
        "model_sim.onnx",
        "--calib",
        "npy",
        "--march",
        "bayes-e",
        "--export",
        "openexplorer=.",
    ]
    assert "kept as './model.onnx.1'" in succeed(*command).stderr
    succeed(*command, "--precision", "int16")
    assert [path.read_bytes() for path in Path().glob("*.[0-9]")] == [users]


def test_run_does_not_replace_its_input():
    b = Builder()
    intaglio.compile(b.model(image=b.op("Neg", b.input("x", [4]))), precision="float", output="m.itg")
    np.save("image.npy", noise(4))
    refuse("run", "m.itg", "image.npy", "-o", ".", naming=["overwrite the sample", "image.npy", "-o"])

    np.save("other.npy", noise(4, seed=1))
    for _ in range(2):
        succeed("run", "m.itg", "other.npy", "-o", ".")
    np.testing.assert_array_equal(np.load("image.npy.1"), noise(4))
    assert not Path("image.npy.2").exists()


def test_a_result_that_was_edited_is_kept():
    succeed(*COMPILE)
    succeed("run", "model.itg", "npy/00.npy", "-o", "out")
    np.save("out/boxes.npy", [1])
    succeed("run", "model.itg", "npy/01.npy", "-o", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == ["boxes.npy", "boxes.npy.1", "scores.npy"]


def test_results_inside_the_folder_of_samples_are_not_taken_for_samples():
    succeed(*COMPILE)
    first, second = (succeed("run", "model.itg", "npy", "-o", "npy/results").stdout for _ in range(2))
    assert first == second


def test_an_export_does_not_delete_the_samples_that_it_reads():
    succeed(*COMPILE, "--march", "nash-m", "--export", "openexplorer=ex")
    command = ["compile", "model.onnx", "--calib", "ex/model_calibration/image", "--march", "bayes-e"]
    refuse(*command, "--export", "openexplorer=ex", naming=["overwrite the sample", "sample_0000.npy"])


def test_an_export_moves_aside_a_folder_of_the_users_samples():
    Path("ex/model_calibration").mkdir(parents=True)
    Path("raw_f32").rename("ex/model_calibration/image")
    succeed(*COMPILE, "--march", "nash-m", "--export", "openexplorer=ex")
    assert {path.suffix for path in Path("ex/model_calibration/image").iterdir()} == {".npy"}
    assert len(list(Path("ex/model_calibration/image.1").iterdir())) == len(PIXELS)


@pytest.mark.parametrize("flag", ["-o", "--save-plan", "--save-statistics"])
@pytest.mark.parametrize(("path", "role"), [("model.onnx.data", "weights"), ("npy/03.npy", "sample")])
def test_no_output_replaces_the_models_weights_or_a_sample(flag, path, role):
    onnx.save(
        onnx.load("model.onnx"),
        "model.onnx",
        save_as_external_data=True,
        location="model.onnx.data",
        size_threshold=0,
    )
    refuse(*COMPILE, flag, path, naming=["overwrite", role, path, flag])
    refuse(*COMPILE, "--export", f"qdq={path}", naming=["overwrite", role])


def test_nor_does_saving_from_python():
    with raises_naming("overwrite the model"):
        intaglio.compile("model.onnx", "npy").save("model.onnx")


def test_a_build_for_timing_loses_nothing_of_a_calibrated_one():
    succeed("hb_compile", "-c", write_config(model="march: nash-m"))
    calibrated = {path.read_bytes() for path in Path("model_output").iterdir()}
    quantized = Path("model_output/net_ptq_model.onnx").read_bytes()
    for _ in range(2):
        succeed("hb_compile", "-c", write_config(UNCALIBRATED, model="march: nash-m"))
    assert calibrated <= {path.read_bytes() for path in Path("model_output").iterdir()}
    assert Path("model_output/net_ptq_model.onnx").read_bytes() == quantized
    assert not list(Path("model_output").glob("*.2"))


def test_nothing_passes_off_the_outputs_of_a_build_for_timing():
    succeed("hb_compile", "-c", write_config(UNCALIBRATED, model="march: nash-m"))
    assert not Path("model_output/net_ptq_model.onnx").exists()
    succeed("compile", "model.onnx", "--fast-perf", "--export", "qdq=timed.onnx")
    for path in ["model.itg", "timed.onnx"]:
        with raises_naming("timing only"):
            HBRuntime(path).run(None, {"image": normalized(PIXELS[0])})
    refuse("run", "model.itg", "npy", naming=["timing only", "intaglio bench"])
    refuse("verify", "model.itg", "--against", "model.onnx", "--data", "npy", naming=["timing only"])
    succeed("bench", "model.itg", "--seconds", 0.01)


def test_a_mean_with_no_norm_type_is_refused_for_hb_mapper():
    ambiguous = CONFIG.replace("  norm_type: 'data_mean_and_scale'\n", "")
    refuse(
        "check", "--config", write_config(ambiguous), naming=["mean_value", "norm_type: data_mean_and_scale"]
    )
    succeed("check", "--config", write_config(ambiguous, model="march: nash-m"))


def test_a_mean_that_a_featuremap_would_never_get_is_refused():
    config = write_config(input="input_type_rt: featuremap\ninput_type_train: featuremap")
    refuse("check", "--config", config, naming=["mean_value", "featuremap", "no_preprocess"])
