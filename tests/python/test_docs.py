"""The docs' snippets run, their links lead somewhere, and the generated page is current."""

import os
import re
import shlex
from pathlib import Path

import intaglio
import intaglio.torch as it
import numpy as np
import onnx
import pytest
import torch
from command import succeed
from detectors import COLOURS, cell_detector, giving, save_json, save_scenes
from models import Builder, noise, samples_for, save_samples
from PIL import Image
from torch import nn
from torch_geometric.data import Data
from vendor_files import PIXELS, SIDE, nv12_planes, write_config

from examples.pillars.__main__ import build as build_pillars
from examples.pillars.network import Size

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def snippets(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.S | re.M)


def intaglio_commands(snippet):
    """Others build the project, take minutes or need the vendor's compiler. Those have their own tests."""
    for line in snippet.replace("\\\n", "").splitlines():
        words = shlex.split(re.sub(r"\[(--[^]]*)]", r"\1", line), comments=True)
        if words[:1] == ["intaglio"] and not {">", "--hb-mapper"} & set(words):
            yield [os.path.expanduser(word) for word in words[1:]]  # noqa: PTH111


def detector(height, width):
    b = Builder()
    stem = b.op("Relu", b.conv(b.input("images", [1, 3, height, width]), 8, 3))
    return b.model(boxes=b.conv(stem, 4, name="/head/Conv"))


def save_users_files():
    model = detector(SIDE, SIDE)
    onnx.save(detector("height", "width"), "pose.onnx")
    for name in ["model", "yolox", "sparse4d"]:
        onnx.save(model, f"{name}.onnx")
    onnx.save(giving(y=np.ones((84, 8))), "yolox_nano.onnx")
    onnx.save(cell_detector(side=SIDE), "yolo11n.onnx")
    intaglio.compile("yolo11n.onnx", precision="float", output="yolo11n.itg")
    save_json("val.json", save_scenes("val"))
    Path("coco.txt").write_text("\n".join(COLOURS))
    for folder in ["samples", "other_samples"]:
        save_samples(folder, samples_for(model, 10))
    for folder in ["photos", "raw_f32"]:
        Path(folder).mkdir()
    for index, pixels in enumerate(PIXELS):
        np.float32(pixels).tofile(f"raw_f32/{index}.raw")
        for path in [f"photos/{index}.jpg", "street.jpg"]:
            Image.fromarray(pixels[0].transpose(1, 2, 0)).save(path)
    write_config(model="march: nash-m")


class GraphNetwork(nn.Linear):
    def forward(self, data):
        return super().forward(data.x)[data.edge_index[0]]


def users_variables():
    batch, images = noise(1, 3, SIDE, SIDE), torch.randn(2, 3, 8, 8)
    y, uv = nv12_planes(PIXELS[0])
    graphs = Data(x=torch.randn(5, 16), edge_index=torch.randint(5, (2, 9)))
    it.calibrate(graph_model := it.prepare(GraphNetwork(16, 4)), [graphs])
    return {
        **{"batch": batch, "array": batch, "samples": [batch], "y": y, "uv": uv},
        **{"it": it, "scores": images, "boxes": images, "images": images, "loader": [(images, None)]},
        **{"float_model": nn.Conv2d(3, 4, 3), "graph_model": graph_model, "batch_of_graphs": graphs},
        **{"np": np, "pixels": PIXELS[0][0].transpose(1, 2, 0)},
        "train": lambda model: model(images).sum().backward(),
        "evaluate": lambda model: model(images),
    }


def can_run(language, snippet):
    return language == "python" or any(intaglio_commands(snippet))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(can_run(*one) for one in snippets(page))],
    ids=lambda page: page.name,
)
def test_the_snippets_run_in_their_order(page, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    save_users_files()
    if "build/pillars" in page.read_text():
        build_pillars(Size(canvas=(32, 32), pillars=400, width=8, depths=(1, 1)), "nd", Path("build/pillars"))
    variables = users_variables() if "```python" in page.read_text() else {}
    for language, snippet in snippets(page):
        if language == "python":
            exec(compile(snippet, page, "exec"), variables)
        for command in intaglio_commands(snippet) if language == "sh" else ():
            succeed(*command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"]\(([^)#]*)#?([^)]*)\)", re.sub(r"`.*?`", "", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_the_operators_page_is_current():
    page = succeed("operators").stdout
    assert "| Conv | int8, int16, float |" in page
    assert (ROOT / "docs/operators.md").read_text() == page, "run `intaglio operators > docs/operators.md`"
