"""What is over a limit is refused clearly, in little time and memory. docs/limits.md states them."""

import io
import resource
import struct
import zipfile
from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from command import refuse, succeed
from models import Builder, identity_model, samples_for, save_samples, small_model
from onnx import helper

FLOAT = ["compile", "model.onnx", "--precision", "float", "--threads", "1"]


def caps():
    """Of the CPU's time, which other work on the machine does not change."""
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))


def refuse_model(model, *words):
    Path("model.onnx").write_bytes(model.SerializeToString())
    refuse(*FLOAT, naming=words, preexec_fn=caps)


def compile_model(model):
    onnx.save(model, "model.onnx")
    succeed(*FLOAT, preexec_fn=caps)


@pytest.mark.parametrize(
    "huge",
    [
        lambda b: b.op("Expand", [1.0], [100_000, 100_000], name="huge"),
        lambda b: b.op("ConstantOfShape", [100_000, 100_000], name="huge"),
        lambda b: b.op("Tile", [[1.0]], [100_000, 100_000], name="huge"),
        lambda b: b.op("Range", 0.0, 1e10, 1.0, name="huge"),
        lambda b: b.op("Pad", [[1.0]], [0, 0, 100_000, 100_000], name="huge"),
        lambda b: b.op("Pad", [1.0, 2.0], [0, 2_000_000_000], mode="reflect", name="huge"),
        lambda b: b.op("CenterCropPad", [1.0], [1 << 32], name="huge"),
        lambda b: b.op("OneHot", [1], 1 << 32, [0.0, 1.0], name="huge"),
        lambda b: b.op("Conv", [[[[1.0]]]], b.input("w", [1, 1, 1, 1]), pads=[1 << 15] * 4, name="huge"),
        lambda b: b.op("Resize", [1.0], "", "", [1 << 40], name="huge"),
        lambda b: b.op("Expand", [1.0], [1 << 40, 1 << 40], name="huge"),
    ],
)
def test_a_tensor(huge):
    b = Builder()
    refuse_model(b.model(y=b.op("Add", b.input("x", [1]), huge(b))), "huge", "over the limit")


def test_an_input():
    refuse_model(identity_model([1, 3, 40_000, 40_000]), "1x3x40000x40000", "limit of 8 GiB")


def test_a_rank():
    refuse_model(identity_model([1] * 13), "limit of 12 dimensions")


def test_a_long_average_does_not_visit_each_tap_of_each_window():
    b = Builder()
    compile_model(b.model(y=b.op("AveragePool", b.input("x", [1, 1, 1 << 20]), kernel_shape=[1 << 18])))
    assert intaglio.load("model.itg").info()["outputs"][0]["shape"] == [1, 1, (3 << 18) + 1]


def test_an_empty_constant_with_long_axes_takes_no_time():
    b = Builder()
    empty = b.op("Expand", [1.0], [1 << 18, 1 << 18, 0])
    compile_model(b.model(y=b.op("Add", b.input("x", [1]), b.op("Reshape", empty, [0], allowzero=1))))
    assert intaglio.load("model.itg").info()["outputs"][0]["shape"] == [0]


def test_a_large_expand_is_not_folded():
    b = Builder()
    rows = b.op("Expand", np.float32(np.arange(25_000))[None], [25_000, 25_000])
    compile_model(b.model(y=b.op("Gather", rows, b.input("row", [], np.int64))))
    assert Path("model.itg").stat().st_size < 200_000
    np.testing.assert_array_equal(intaglio.load("model.itg").run({"row": np.int64(7)})["y"], range(25_000))


def test_many_constants_are_folded_only_as_far_as_memory_allows():
    b = Builder()
    x = b.op("Expand", [1.0], [4_000_000])
    for _ in range(400):
        x = b.op("Add", x, 1.0)
    compile_model(b.model(y=b.op("Gather", x, b.input("place", [], np.int64))))
    assert intaglio.load("model.itg").run({"place": np.int64(7)})["y"] == 401


def test_an_arena():
    b = Builder()
    x = b.input("x", [30_000, 30_000])
    parts = [b.op("Softmax", b.op("Add", x, float(number))) for number in range(12)]
    refuse_model(b.model(y=b.op("Sum", *parts)), "live at once", "limit of 32 GiB")


def test_a_window():
    b = Builder()
    weights = np.ones((2, 128, 3, 3), np.float32)
    y = b.op(
        "Conv", b.input("x", [1, 128, 32, 32]), weights, dilations=[1024] * 2, pads=[1024] * 4, name="wide"
    )
    refuse_model(b.model(y=y), "wide", "limit of 2 GiB", "dilation")


def test_the_number_of_nodes():
    empty_nodes = b"\x0a\x00" * 1_000_001
    model = identity_model([1])
    model.graph.MergeFromString(empty_nodes)
    refuse_model(model, "limit of 1000000 nodes")


def test_functions_that_double():
    def calling(number, *callees):
        names = ["a", *(f"v{index}" for index in range(len(callees)))]
        nodes = [
            helper.make_node(op, [names[index]], [names[index + 1]], domain="local")
            for index, op in enumerate(callees)
        ]
        return helper.make_function("local", f"F{number}", ["a"], names[-1:], nodes, [])

    b = Builder()
    model = b.model(y=b.op("F0", b.input("x", [1]), domain="local"))
    model.functions.extend([*(calling(n, f"F{n + 1}", f"F{n + 1}") for n in range(40)), calling(40)])
    refuse_model(model, "functions expand", "limit")


@pytest.mark.parametrize(("depth", "words"), [(25, "limit of 24 deep"), (2000, "nested too deeply")])
def test_nested_subgraphs(depth, words):
    def field(number, content):
        size, prefix = len(content), bytearray([number << 3 | 2])
        while size >= 128:
            prefix.append(size & 127 | 128)
            size >>= 7
        return bytes([*prefix, size]) + content

    graph = b""
    for _ in range(depth):
        graph = field(1, field(5, field(6, graph)))  # node, attribute, g
    Path("model.onnx").write_bytes(identity_model([1]).SerializeToString() + field(7, graph))
    refuse(*FLOAT, naming=[words], preexec_fn=caps)


@pytest.mark.parametrize("op", ["Relu", "Identity", "Transpose", "Softmax"])
def test_a_long_chain_compiles(op):
    b = Builder()
    x = b.input("x", [2, 3])
    for _ in range(30_000):
        x = b.op(op, x)
    compile_model(b.model(y=x))
    assert intaglio.load("model.itg").run({"x": np.ones((2, 3), "f")})["y"].min() > 0.3


ALIASES = ["a0: &a0 [x]"] + [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 12)]
YAML_FILES = {
    "aliases": ("\n".join(ALIASES), "repeats far more"),
    "a long word": (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 100_000}]", "repeats far more"),
    "a list in itself": ("a: &a [*a]", "limit of 32 deep"),
    "brackets": ("a: " + "[" * 40 + "]" * 40, "limit of 32 deep"),
    "more brackets": ("a: " + "[" * 100_000, "limit of 32 deep"),
}


@pytest.mark.parametrize("command", ["check --config", "compile model.onnx --calib calib --plan"])
@pytest.mark.parametrize("name", YAML_FILES)
def test_yaml(command, name):
    content, words = YAML_FILES[name]
    onnx.save(small_model(), "model.onnx")
    save_samples("calib", samples_for(small_model(), 1))
    Path("it.yaml").write_text(f"version: 1\n{content}")
    refuse(*command.split(), "it.yaml", naming=["it.yaml", "line", words], preexec_fn=caps)


def bitmap_header(side):
    return struct.pack("<2sI4xIIiiHHI20x", b"BM", 0, 54, 40, side, side, 1, 24, 0)


def archive_that_claims(size):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("image.npy", b"")
        archive.infolist()[0].file_size = size
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [("a.bmp", bitmap_header(20_000), "20000 by 20000"), ("a.npz", archive_that_claims(5 << 30), "4 GiB")],
    ids=["image", "archive"],
)
def test_a_sample(name, content, words):
    intaglio.compile(small_model(), precision="float", output="model.itg")
    Path(name).write_bytes(content)
    refuse("run", "model.itg", name, naming=[name, "limit", words], preexec_fn=caps)
