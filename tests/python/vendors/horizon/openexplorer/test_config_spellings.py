"""Configs as people really write and save them mean what the clean one does."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from checks import assert_same_bytes, layer_precisions, raises_naming
from command import refuse, succeed
from intaglio.openexplorer import compile_config
from models import Builder, samples_for, save_samples
from vendor_files import CONFIG, PIXELS, config_text, nv12_planes, write_config


def outputs_of(path):
    luma, chroma = nv12_planes(PIXELS[0])
    return compile_config(path).run({"image": np.concatenate([luma, chroma.reshape(1, 8, 16, 1)], 1)})


SPELLINGS = {
    "empty means unset": config_text(input="input_name: ''\ninput_shape: \"\"", model="output_nodes:"),
    "commas": config_text(input="mean_value: '123.675,116.28, 103.53'"),
    "unquoted numbers": config_text(input="mean_value: 123.675 116.28 103.53"),
    "trailing semicolons": config_text(input="input_name: 'image;'\ninput_layout_train: 'NCHW;'"),
    "YAML lists": config_text(
        input="input_name: [image]\nmean_value: [123.675, 116.28, 103.53]\ninput_shape: [1, 3, 16, 16]"
    ),
    "a generator's empty list": config_text(input="input_layout_rt: '[]'"),
    "template leftovers": config_text(
        model="caffe_model: '***.caffemodel'\nprototxt: '***.prototxt'\n"
        "node_info: {\n  \"OP_name\": {'ON': 'BPU', 'InputType': 'int16'}}",
        calibration="run_on_cpu: {OP_name}\nrun_on_bpu: {OP_name}",
    ),
    "quoted booleans": config_text(
        model="layer_out_dump: 'False'", calibration="preprocess_on: 0", compiler='debug: "true"'
    ),
    "case": config_text(model="march: BAYES_E", input="input_type_rt: NV12\ninput_layout_train: nchw"),
    "a key in another section": config_text(compiler="cal_data_type: float32"),
    "no indentation": CONFIG.replace("  ", ""),
    "no-break spaces": CONFIG.replace("  ", "\u00a0\u00a0"),
    "Chinese comments": "# 模型参数\n" + CONFIG.replace("\n", "  # 输入说明\n"),
    "CRLF": CONFIG.replace("\n", "\r\n"),
    "BOM": CONFIG.encode("utf-8-sig"),
    "UTF-16": CONFIG.encode("utf-16"),
    "GBK comments": CONFIG.replace("\n", " # 標準\\化 乗\r\n").encode("gbk"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_spelling_gives_the_same_model(spelling):
    text = SPELLINGS[spelling]
    Path("odd.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert_same_bytes(outputs_of(write_config()), outputs_of("odd.yaml"))


def test_a_chinese_path_works_in_unicode_and_is_refused_in_gbk():
    shutil.copytree("raw_f32", "校准 数据_f32")
    text = config_text(calibration="cal_data_dir: 校准 数据_f32")
    for encoding in ("utf-8", "utf-16"):
        Path("odd.yaml").write_bytes(text.encode(encoding))
        assert_same_bytes(outputs_of(write_config()), outputs_of("odd.yaml"))
    Path("odd.yaml").write_bytes(text.encode("gbk"))
    with raises_naming("odd.yaml", "line", "Save the file as UTF-8"):
        outputs_of("odd.yaml")


def test_one_bare_scale_and_a_deviation_mean_the_same():
    scaled = write_config(input="scale_value: 0.015625")
    divided = write_config(CONFIG.replace("scale_value", "std_value"), "std.yaml", input="std_value: 64")
    assert_same_bytes(outputs_of(scaled), outputs_of(divided))


@pytest.mark.parametrize(
    "lines",
    [
        "node_info: {\"box_head\": {'ON': 'BPU',\n    \"InputType\": 'int16',\n  },\n}",
        'node_info: {"box_head": {"ON": "BPU", "InputType0": "int16"}}',
        'node_info: \'{"box_head": {"InputType": "int16"}}\'',
        "node_info:\n  box_head:\n    ON: BPU\n    InputType: int16",
        "node_info:\n  box_head: {InputType: int8}\n  box_head: {InputType: int16}",
    ],
    ids=["flow", "JSON", "JSON as text", "bare ON", "duplicate"],
)
def test_node_info_in_any_form(lines):
    assert layer_precisions(compile_config(write_config(model=lines)))["box_head"] == "int16"


def test_several_inputs_with_odd_names_and_shapes():
    b = Builder()
    rows = b.op("Add", b.linear(b.input("onnx::Add_2.1", [5, 12]), 12), b.input("627", [12]))
    model = b.model(
        y=b.conv(b.input("image", [1, 3, 16, 16]), 4), z=b.op("Relu", b.linear(rows, 4), name="649")
    )
    onnx.save(model, "model.onnx")
    for folder, name in [("rows", "onnx::Add_2.1"), ("bias", "627")]:
        save_samples(folder, [{name: sample[name]} for sample in samples_for(model, 20)])
    path = write_config(
        model="output_nodes: 649",
        input="input_name: '627; onnx::Add_2.1; image;'\ninput_shape: '12; 5x12; 1x3x16x16'\n"
        "input_type_rt: featuremap; featuremap; rgb\ninput_type_train: featuremap; featuremap; rgb\n"
        "mean_value: 'None; None; 120'\nscale_value: ;;0.5",
        calibration="cal_data_dir: bias; rows; raw_f32",
    )
    info = compile_config(path).info()
    assert [(spec["name"], spec["dtype"]) for spec in info["inputs"]] == [
        ("onnx::Add_2.1", "float32"),
        ("627", "float32"),
        ("image", "uint8"),
    ]
    assert [spec["name"] for spec in info["outputs"]] == ["z"]


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"model": "working_dri: out"}, ["line 2", "'working_dri'", "nearest is 'working_dir'"]),
        ({"calibration": "calibration_typ: kl"}, ["line 13", "'calibration_type'"]),
        ({"model": "node_info: {stem: {InputTyp: int16}}"}, ["line 2", "'InputType'"]),
        ({"calibration": "quant_config: {model_cofig: {}}"}, ["'model_config'"]),
        ({"model": "march: j6"}, ["line 2", "'j6'", "nash-m"]),
        ({"model": "onnx_model: ''\ncaffe_model: a.caffemodel"}, ["line 3", "not Caffe", "Convert"]),
        ({"model": "onnx_model:"}, ["no onnx_model"]),
        ({"model": "layer_out_dump: maybe"}, ["'maybe'", "true"]),
        ({"model": "remove_node_type: Conv"}, ["line 2", "'Conv'"]),
        ({"model": "output_model_file_prefix: ../net"}, ["slash"]),
        ({"model": "a: [1"}, ["not valid YAML"]),
        ({"input": "input_type_rt: gray"}, ["trained on rgb cannot take gray"]),
        ({"input": "mean_value: 1 2"}, ["line 6", "2 numbers"]),
        ({"input": "scale_value: 0"}, ["scale_value is 0"]),
        ({"input": "std_value: 2"}, ["exclude each other"]),
        ({"input": "mean_value: ''"}, ["norm_type is data_mean_and_scale", "no mean_value"]),
        ({"input": "input_shape: 1x3xHxW"}, ["line 6", "not a shape"]),
        ({"input": "input_name: a;b;c\ninput_shape: 1;2"}, ["input_shape has 2 items", "input_name has 3"]),
        ({"input": "input_name: imag"}, ["'imag'", "'image'"]),
        ({"input": "input_layout_train: NHWC"}, ["Write NCHW"]),
        ({"calibration": "calibration_type: max\nmax_percentile: 99.9"}, ["line 14", "to 1"]),
        ({"compiler": "core_num: 2"}, ["core_num is 2"]),
        ({"compiler": "optimize_level: O9"}, ["'O9'", "O3"]),
    ],
)
def test_a_wrong_config_names_its_line_and_the_way_out(sections, words):
    refuse("check", "--config", write_config(**sections), naming=words)


def test_a_key_without_effect_is_noted_once():
    path = write_config(
        compiler="jobs: 8\ncompile_mode: latency\nshiny_new_thing: 1", calibration="per_channel: true"
    )
    notes = succeed("check", "--config", path).stderr
    for key in ("jobs", "compile_mode", "per_channel", "'shiny_new_thing'"):
        assert [line for line in notes.splitlines() if key in line and "no effect" in line][1:] == []
        assert key in notes


def test_a_config_without_its_files_passes_and_says_what_was_not_checked():
    path = write_config(
        model="onnx_model: absent.onnx", calibration="cal_data_dir: gone\nquant_config: lost.json"
    )
    lines = succeed("check", "--config", path).stdout.splitlines()
    assert [
        name
        for name in ("absent.onnx", "gone", "lost.json")
        if any("Could not check" in line and name in line for line in lines)
    ] == ["absent.onnx", "gone", "lost.json"]


def test_relative_paths_are_beside_the_config_or_in_the_working_folder():
    Path("configs").mkdir()
    path = write_config(path="configs/config.yaml")
    assert "both" not in succeed("compile", "--config", path).stderr
    assert Path("model_output/net.itg").exists()
    shutil.copy("model.onnx", "configs")
    result = succeed("check", "--config", path)
    assert (
        "exists both beside the config and in the working folder. Taking 'configs/model.onnx'"
        in result.stderr
    )
    assert "20 samples" in result.stdout
