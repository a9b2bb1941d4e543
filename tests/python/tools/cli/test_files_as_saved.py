"""Files as people save them give what clean ones give."""

import codecs
from pathlib import Path

import numpy as np
import onnx
import pytest
from command import refuse, succeed
from models import identity_model, samples_for, small_model
from PIL import Image

pytestmark = pytest.mark.usefixtures("compilation")

FORMS = {
    "Fortran order": np.asfortranarray,
    "big-endian": lambda array: array.astype(">f4"),
    "float64": np.float64,
    "no batch axis": lambda array: array[0],
    "all of those": lambda array: np.asfortranarray(array[0], ">f8"),
}
SAVERS = {
    "npy": np.save,
    "NPY": lambda file, array: np.lib.format.write_array(file, array, version=(3, 0)),
    "npz": np.savez,
    "NPZ": lambda file, array: np.savez_compressed(file, image=array),
}


@pytest.mark.parametrize("extension", SAVERS)
@pytest.mark.parametrize("form", FORMS)
def test_arrays_and_paths(form, extension):
    Path("校准 数据").mkdir()
    for index, sample in enumerate(samples_for(small_model(), 10)):
        with Path(f"校准 数据/样本 {index}.{extension}").open("wb") as file:
            SAVERS[extension](file, FORMS[form](sample["image"]))
    Path("model.onnx").rename("我的 模型.ONNX")
    succeed("compile", "我的 模型.ONNX", "--calib", "校准 数据", "--precision", "int8")
    assert Path("我的 模型.itg").read_bytes() == Path("model.itg").read_bytes()


def test_a_pickled_array_is_refused():
    np.save("calib/objects.npy", np.array([{"image": 1}]), allow_pickle=True)
    refuse("compile", "model.onnx", "--calib", "calib", naming=["objects.npy", "pickled"])


def test_a_sixteen_bit_image_keeps_all_its_bits():
    pixels = np.random.default_rng(0).integers(0, 1 << 16, (8, 8), np.uint16)
    Image.fromarray(pixels).save("深度 图.PNG")
    onnx.save(identity_model((1, 1, 8, 8)), "grey.onnx")
    succeed("compile", "grey.onnx", "--precision", "float", "--std", 1)
    succeed("run", "grey.itg", "深度 图.PNG", "-o", "结果")
    np.testing.assert_array_equal(np.load("结果/y.npy")[0, 0], pixels)


@pytest.mark.parametrize(
    "save",
    [
        lambda plan: codecs.BOM_UTF8 + plan.encode(),
        lambda plan: plan.replace("\n", "\r\n").encode("utf-16"),
        lambda plan: plan.replace("\n", "\r").encode(),
        lambda plan: f"# 第一层\n{plan}".encode("gbk"),
    ],
    ids=["BOM", "UTF-16", "CR", "GBK"],
)
def test_a_plan(save):
    common = ["compile", "model.onnx", "--calib", "calib"]
    succeed(*common, "--set-precision", "stem=int16", "--save-plan", "plan.yaml", "-o", "first.itg")
    Path("plan.yaml").write_bytes(save(Path("plan.yaml").read_text()))
    succeed(*common, "--plan", "plan.yaml")
    assert Path("model.itg").read_bytes() == Path("first.itg").read_bytes()
