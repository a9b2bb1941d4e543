from pathlib import Path

import intaglio
import numpy as np
import pytest
from checks import assert_same_bytes
from command import refuse, row_of, succeed
from models import Builder, noise, two_input_model


def arrays_in(folder):
    return {path.stem: np.load(path) for path in Path(folder).iterdir()}


def test_writes_each_output_of_one_sample(compilation):
    Path("model.itg").rename("模型 1.itg")
    Path("calib/03.npy").rename("图 a=b.npy")
    succeed("run", "模型 1.itg", "图 a=b.npy", "-o", "结果 1/new", "--threads", 3)
    assert_same_bytes(compilation.run({"image": np.load("图 a=b.npy")}), arrays_in("结果 1/new"))


def test_without_a_folder_it_describes_the_outputs_and_writes_nothing(compilation):
    before = set(Path().rglob("*"))
    boxes = compilation.run({"image": np.load("calib/03.npy")})["boxes"]
    first_output = succeed("run", "model.itg", "calib/03.npy").stdout.splitlines()[1]
    name, dtype, shape, least, _, most = row_of(first_output, "03")
    assert (name, dtype, shape) == ("boxes", "float32", "1x4x8x8")
    assert [float(least), float(most)] == pytest.approx([boxes.min(), boxes.max()], rel=1e-3)
    assert set(Path().rglob("*")) == before


def test_several_samples_get_a_folder_each(compilation):
    Path("calib/.DS_Store").touch()
    assert ".DS_Store" in succeed("run", "model.itg", "calib", "-o", "out").stderr
    assert len(list(Path("out").iterdir())) == 10
    for path in Path("calib").glob("*.npy"):
        assert_same_bytes(compilation.run({"image": np.load(path)}), arrays_in(Path("out", path.stem)))


def test_samples_of_the_same_name_do_not_overwrite_each_other(compilation):
    np.save("00.npy", noise(1, 3, 8, 8))
    succeed("run", "model.itg", "00.npy", "calib/00.npy", "-o", "out")
    assert len({path.read_bytes() for path in Path("out").glob("*/boxes.npy")}) == 2


@pytest.fixture
def two_input_outputs():
    left, right = noise(2, 1, 3, 8, 8)
    np.save("a.npy", left)
    np.save("b.npy", right)
    np.savez_compressed("both.npz", right=right, left=left)
    compilation = intaglio.compile(two_input_model(), precision="float", output="model.itg")
    return compilation.run({"left": left, "right": right})


@pytest.mark.parametrize("inputs", ["a.npy b.npy", "right=b.npy left=a.npy", "both.npz"])
def test_several_inputs(two_input_outputs, inputs):
    succeed("run", "model.itg", *inputs.split(), "-o", "out")
    assert_same_bytes(two_input_outputs, arrays_in("out"))


@pytest.mark.usefixtures("two_input_outputs")
@pytest.mark.parametrize("inputs", ["a.npy", "left=a.npy", "left=a.npy typo=b.npy"])
def test_refuses_inputs_that_are_not_the_models(inputs):
    refuse("run", "model.itg", *inputs.split(), "-o", "out", naming=["'left'", "'right'"])


def test_any_output_name_gets_its_own_file_inside_the_folder():
    names = [
        "../x",
        "..",
        str(Path("absolute").resolve()),
        "a/b",
        "a_b",
        "n" * 300,
        "n" * 301,
        "\x1b[2J",
        "输出",
    ]
    b = Builder()
    x = b.input("x", [1])
    model = b.model(**{name: b.op("Add", x, float(index)) for index, name in enumerate(names)})
    intaglio.compile(model, precision="float", output="model.itg")
    np.save("x.npy", np.float32([0]))
    result = succeed("run", "model.itg", "x.npy", "-o", "deep/out")
    assert {str(path) for path in [*Path().iterdir(), *Path("deep").iterdir()]} == {
        "model.itg",
        "x.npy",
        "deep",
        "deep/out",
    }
    assert sorted(array.item() for array in arrays_in("deep/out").values()) == list(range(len(names)))
    assert "\x1b" not in result.stdout


def test_refuses_an_output_folder_that_is_a_file(compilation):
    refuse("run", "model.itg", "calib/00.npy", "-o", "model.onnx", naming=["model.onnx", "-o"])
