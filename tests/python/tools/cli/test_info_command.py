import json
from pathlib import Path

import intaglio
import onnx
from command import refuse, row_of, succeed
from models import Builder


def test_json_is_what_python_gives(compilation):
    info = json.loads(succeed("info", "model.itg", "--json").stdout)
    assert info == compilation.info() == intaglio.load("model.itg").info()
    assert info["file_bytes"] == Path("model.itg").stat().st_size
    assert info["inputs"] == [
        {"name": "image", "dtype": "float32", "shape": [1, 3, 8, 8], "bounded_axes": [], "annotation": ""}
    ]
    assert info["multiply_adds"] == {"int8": 8 * 8 * 8 * (3 * 3 * 3 + 4 + 2)}
    convs = [(step["precision"], step["sources"]) for step in info["steps"] if step["op"] == "conv"]
    assert sorted((precision, sorted(sources)) for precision, sources in convs) == [
        ("int8", ["box_head"]),
        ("int8", ["score_head", "score_sigmoid"]),
        ("int8", ["stem", "stem_relu"]),
    ]


def test_describes_a_compiled_model_whatever_its_extension(compilation):
    Path("model.itg").rename("model.bin")
    text = succeed("info", "model.bin").stdout
    assert row_of(text, "input") == ["image", "float32", "1x3x8x8"]
    assert row_of(text, "conv") == ["int8", "3"]


def test_describes_an_onnx_model_that_cannot_be_compiled():
    b = Builder(opset=13)
    onnx.save(b.model(y=b.op("Det", b.op("Relu", b.op("Relu", b.input("x", ["batch", 3, 3]))))), "model.onnx")
    text = succeed("info", "model.onnx").stdout
    assert row_of(text, "Relu") == ["2"]
    assert row_of(text, "Det") == ["1", "not", "supported"]
    info = json.loads(succeed("info", "model.onnx", "--json").stdout)
    assert info["opsets"] == {"": 13}
    assert info["inputs"] == [{"name": "x", "dtype": "float32", "shape": [None, 3, 3]}]
    assert info["unsupported_operators"] == ["Det"]


def test_refuses_a_file_of_neither_kind():
    Path("notes.txt").write_text("some notes")
    refuse("info", "notes.txt", naming=["notes.txt", "not an ONNX model"])
