import os
import pty
import resource
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from checks import file_bytes
from command import COMMAND, TIMEOUT, refuse, row_of, succeed
from models import Builder, noise, samples_for, save_samples, small_model, two_input_model
from PIL import Image

pytestmark = pytest.mark.usefixtures("compilation")
COMPILE = ["compile", "model.onnx", "--calib", "calib"]


def test_writes_beside_the_model_and_ends_with_a_summary(compilation):
    Path("我的 models").mkdir()
    Path("model.onnx").rename("我的 models/检测 v1.2.onnx")
    Path("calib").rename("校准 data")
    result = succeed("compile", "我的 models/检测 v1.2.onnx", "--calib", "校准 data", "--precision", "int8")
    assert Path("我的 models/检测 v1.2.itg").read_bytes() == file_bytes(compilation)
    assert result.stdout == f"Wrote 我的 models/检测 v1.2.itg\n{compilation}"
    assert all(word in result.stdout for word in ("100% int8", "Size", "2 held-out samples"))
    assert all(float(row_of(result.stdout, name)[0]) > 25 for name in ("boxes", "scores"))
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--precision int16 --threads 3", {"precision": "int16"}),
        ("--mean 121,122,123 --std 32 --color bgr", {"mean": (121, 122, 123), "std": 32, "color": "bgr"}),
        (
            "--mean -1 250 3 --std 32 --resize letterbox",
            {"mean": (-1, 250, 3), "std": 32, "resize": "letterbox"},
        ),
    ],
)
def test_flags_do_what_the_keywords_do(flags, keywords):
    succeed(*COMPILE, "-o", "out.itg", *flags.split())
    assert Path("out.itg").read_bytes() == file_bytes(intaglio.compile("model.onnx", "calib", **keywords))


@pytest.mark.parametrize("flag", ["--mean 128 --std 32", "--input-shape image=1x3x8x8"])
def test_the_model_may_follow_a_flag(flag):
    succeed("compile", "--calib", "calib", "-o", "out.itg", *flag.split(), "model.onnx")
    assert intaglio.load("out.itg").info()["inputs"][0]["shape"] == [1, 3, 8, 8]


def test_float_needs_no_samples_and_each_input_takes_a_shape():
    onnx.save(two_input_model(["batch", 3, "height", "width"]), "model.onnx")
    shapes = ["--input-shape", "left=2x3x5x7", "--input-shape", "right=1x3x5x7"]
    succeed("compile", "model.onnx", "--precision", "float", *shapes)
    info = intaglio.load("model.itg").info()
    assert [spec["shape"] for spec in info["inputs"]] == [[2, 3, 5, 7], [1, 3, 5, 7]]
    assert {step["precision"] for step in info["steps"]} == {"float"}


@pytest.mark.parametrize("folder", ["archives", "folders"])
def test_several_inputs_come_from_archives_or_a_folder_each(folder):
    model = two_input_model()
    onnx.save(model, "model.onnx")
    samples = [{"left": left, "right": 9 * right} for left, right in noise(4, 2, 1, 3, 8, 8)]
    save_samples("archives", samples)
    for name in ("left", "right"):
        save_samples(f"folders/{name}", [{name: sample[name]} for sample in samples])
    succeed("compile", "model.onnx", "--calib", folder)
    assert Path("model.itg").read_bytes() == file_bytes(intaglio.compile(model, samples))


def test_stray_files_are_skipped_with_a_note(compilation):
    strays = [".DS_Store", "._00.npy", "labels.txt"]
    for name in strays:
        Path("calib", name).write_text("not a sample")
    result = succeed(*COMPILE, "--precision", "int8", "-o", "out.itg")
    assert all(word in result.stderr for word in ["skipped", *strays])
    assert Path("out.itg").read_bytes() == file_bytes(compilation)


def test_progress_shows_on_a_terminal():
    ours, theirs = pty.openpty()
    shown = b""
    with subprocess.Popen([*COMMAND, *COMPILE], stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # how a terminal says that the other side has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        assert process.wait(TIMEOUT) == 0
    progress, summary = shown.decode().split("Wrote")
    assert "calibrating" in progress
    assert progress.endswith("\r\x1b[K")
    assert "\x1b" not in summary


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "export"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"PK\x03\x04" + bytes(40), "torch.onnx.export"),
        (small_model().SerializeToString()[:500], "truncated"),
    ],
    ids=["empty", "HTML", "LFS pointer", "checkpoint", "truncated"],
)
def test_refuses_a_file_that_is_not_onnx(content, advice):
    Path("model.onnx").write_bytes(content)
    refuse(*COMPILE, naming=["model.onnx", "not an ONNX model", advice])


def test_names_every_unsupported_op_in_one_message():
    b = Builder()
    x = b.op("Warp", b.input("image", [1, 3, 8, 8]), domain="com.example", name="custom")
    x = b.op(
        "Det", b.op("Add", b.op("Det", x, name="first"), b.op("RandomNormal", shape=[3, 3])), name="second"
    )
    onnx.save(b.model(y=x), "model.onnx")
    result = refuse(
        *COMPILE, naming=["com.example", "Warp", "custom", "Det", "first", "second", "RandomNormal"]
    )
    assert result.stderr.count("error") == 1
    assert "Add" not in result.stderr


def test_refuses_a_dynamic_shape_that_photographs_do_not_settle():
    onnx.save(small_model([1, 3, "height", "width"]), "model.onnx")
    Image.new("RGB", (8, 8)).save("photograph.png")
    refuse(
        "compile", "model.onnx", "--calib", "photograph.png", naming=["dynamic", "--input-shape image=1x3x"]
    )


def test_samples_of_two_sizes_give_a_bound_but_not_for_a_chip():
    onnx.save(small_model([1, 3, "height", "width"]), "model.onnx")
    np.save("calib/07.npy", noise(1, 3, 9, 9))
    assert "<=9x<=9" in succeed(*COMPILE).stderr
    refuse(*COMPILE, "--march", "bayes-e", naming=["07.npy", "1x3x9x9", "1x3x8x8"])


def test_refuses_an_empty_calibration_folder():
    shutil.rmtree("calib")
    Path("calib").mkdir()
    refuse(*COMPILE, naming=["calib", "empty", "JPEG", ".npy"])


def test_refuses_inputs_whose_folders_do_not_pair_up():
    onnx.save(two_input_model(), "model.onnx")
    save_samples("pairs/left", samples_for(small_model(), 3))
    save_samples("pairs/right", samples_for(small_model(), 2))
    refuse("compile", "model.onnx", "--calib", "pairs", naming=["left/02.npy", "right"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("model.onnx", ["--calib", "--precision float"]),
        ("absent.onnx --calib calib -o model.itg", ["absent.onnx"]),
        ("model.itg --calib calib -o other.itg", ["already compiled"]),
        ("model.itg --calib calib", ["already compiled"]),
        ("absent/model.onnx --calib calib", ["absent/model.onnx"]),
        ("model.onnx --calib absent", ["absent"]),
        ("model.onnx --calib calib -o ./model.onnx", ["overwrite"]),
        ("model.onnx --calib calib -o absent/out.itg", ["absent/out.itg"]),
        ("model.onnx --calib calib -o calib", ["calib", "directory"]),
        ("model.onnx --calib calib --input-shape 1x3x8x8", ["NAME="]),
        ("model.onnx --calib calib --input-shape image=1x3xHxW", ["1x3xHxW"]),
        ("model.onnx --calib calib --precision int4", ["int4", "int16"]),
        ("model.onnx --precision float --threads -2", ["threads", "-2"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses_wrong_arguments(arguments, words):
    refuse("compile", *arguments.split(), naming=words)


def test_a_write_that_fails_halfway_leaves_the_old_file():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    refuse(*COMPILE, "--precision", "float", naming=["model.itg", "cannot write"], preexec_fn=limit_file_size)


@pytest.mark.parametrize("mean", [["1,-2,3"], ["1", "-2", "3"], ["[1, -2, 3]"]])
def test_options_with_several_values_may_come_before_the_model(mean):
    succeed("compile", "--mean", *mean, "--std", "4", "model.onnx", "--precision", "float")
    preprocessing = intaglio.load("model.itg").info()["preprocessing"]
    assert (preprocessing["mean"], preprocessing["std"]) == ([1, -2, 3], [4])
