"""The vendor's commands and classes, in the order in which a user meets them."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from checks import assert_close, raises_naming, run_onnxruntime
from command import execute, refuse, row_of, succeed
from exported import load_checked
from intaglio import _native
from intaglio.openexplorer import HB_ONNXRuntime, HBRuntime
from PIL import Image
from vendor_files import MODEL, PIXELS, normalized, nv12_planes, write_config, yuv444

IMAGE = {"image": normalized(PIXELS[0])}
WANTED = run_onnxruntime(MODEL, IMAGE)


def bare(command_line):
    """Runs it as a shell script would, through the links."""
    program, *arguments = command_line.split()
    return succeed(*arguments, program=[Path("bin", program)]).stdout


def assert_detects(outputs, least_decibels=25):
    assert_close(WANTED, dict(zip(["boxes", "scores"], outputs, strict=True)), least_decibels)


def generate_and_time():
    bare("hb_config_generator --simple-yaml -m model.onnx --march nash-m")
    assert "It fits the model" in succeed("check", "--config", "simple_compile_config.yaml").stdout
    assert row_of(bare("hb_compile -m model.onnx --march nash-m"), "stem")[0] == "BPU"
    assert Path(".hb_compile").is_dir()
    bare("hb_compile --fast-perf -m model.onnx --march nash-m -i image 1x3x16x16")
    assert "nv12" in Path(".fast_perf/model_config.yaml").read_text()
    assert json.loads(succeed("info", "model_output/model.itg", "--json").stdout)["timing_only"]


def build_for_j6():
    text = Path("simple_compile_config.yaml").read_text()
    write_config(
        text,
        "j6.yaml",
        model="remove_node_type: Dequantize",
        calibration="cal_data_dir: npy",
        input="input_type_rt: nv12\ninput_type_train: rgb\n"
        "mean_value: 123.675,116.28,103.53\nstd_value: 58.395,57.12,57.375",
    )
    table = bare("hb_compile -c j6.yaml")
    assert row_of(table, "Node")[:3] == ["NodeType", "ON", "Threshold"]
    assert row_of(table, "stem")[:2] == ["Conv", "BPU"]
    assert row_of(table, "stem")[-1] == "si8"
    assert "writes no .hbm" in table
    assert table in Path("hb_compile.log").read_text()
    for stage, least_decibels in [
        ("original_float", 80),
        ("optimized_float", 80),
        ("calibrated", 25),
        ("ptq", 25),
    ]:
        path = f"model_output/model_{stage}_model.onnx"
        assert_close(WANTED, run_onnxruntime(load_checked(path), IMAGE), least_decibels)
        assert_detects(HBRuntime(path).run(None, IMAGE), least_decibels)
    runtime = HBRuntime("model_output/model_quantized_model.bc")
    assert runtime.input_names == ["image_y", "image_uv"]
    assert_detects(
        runtime.run(runtime.output_names, dict(zip(runtime.input_names, nv12_planes(PIXELS[0]), strict=True)))
    )


def inspect_for_j6():
    info = bare("hb_model_info model_output/model.hbm")
    assert "input_type_rt: nv12" in info
    assert row_of(info, "image_uv") == ["input", "[1,", "8,", "8,", "2]", "uint8"]
    assert "Dequantize at 'boxes'" in Path("deleted_nodes_info.txt").read_text()
    tensors = bare("hrt_model_exec model_info --model_file=model_output/model.hbm")
    assert (
        "valid shape: (1,4,16,16)\naligned byte size: 4096\n"
        "tensor type: HB_DNN_TENSOR_TYPE_S32\nquanti type: SCALE" in tensors
    )

    for name, plane in zip(["y", "uv"], nv12_planes(PIXELS[0]), strict=True):
        plane.tofile(f"{name}.bin")
    bare(
        "hrt_model_exec infer --model_file model_output/model.hbm --input_file=y.bin,uv.bin "
        "--enable_dump true --dump_path d"
    )
    step = float(tensors.partition("scale data: ")[2].split()[0])
    boxes = np.float32(step * np.fromfile("d/model_infer_output_0_boxes.bin", np.int32)).reshape(1, 4, 16, 16)
    assert_close({"boxes": WANTED["boxes"]}, {"boxes": boxes}, 25)
    for other in ("model.onnx", "model_output/model_ptq_model.onnx"):
        assert (
            0.999
            < float(
                row_of(bare(f"hb_verifier -m {other},model_output/model.hbm -i image:npy/00.npy"), "boxes")[0]
            )
            < 1
        )
    same = bare(
        "hb_verifier -m model_output/model_quantized_model.bc,model_output/model.hbm -i y.bin -i uv.bin"
    )
    assert row_of(same, "scores")[-1] == "True"


def build_for_x5():
    checked = execute("hb_mapper", "checker", "--model-type", "onnx", "--model", "model.onnx")
    assert row_of(checked.stdout, "stem")[:2] == ["BPU", "id(0)"]
    assert (checked.returncode, "opset 17" in checked.stderr) == (1, True)
    table = bare(f"hb_mapper makertbin --config {write_config()} --model-type onnx")
    assert " ".join(row_of(table, "Output")) == "Cosine Similarity L1 Distance L2 Distance Chebyshev Distance"
    assert row_of(table, "stem")[-1] == "int8"
    assert Path("hb_mapper_checker.log").exists()
    assert table in Path("hb_mapper_makertbin.log").read_text()
    for stage, pixels in [
        ("original_float", yuv444(PIXELS[0]).transpose(0, 3, 1, 2)),
        ("quantized", yuv444(PIXELS[0])),
    ]:
        runtime = HB_ONNXRuntime(model_file=f"model_output/net_{stage}_model.onnx")
        assert runtime.get_inputs()[0].shape == ["?", *pixels.shape[1:]]
        assert_detects(runtime.run(runtime.output_names, {"image": pixels}, input_offset=128))
    assert_detects(HB_ONNXRuntime("model.onnx").run_feature(None, IMAGE), 80)
    frame = np.concatenate([plane.ravel() for plane in nv12_planes(PIXELS[0])])
    assert_detects(HBRuntime("model_output/net.bin").run(None, {"image": frame}))


def inspect_for_x5():
    Image.fromarray(PIXELS[0][0].transpose(1, 2, 0)).save("street.png")
    compared = bare(
        "hb_verifier -m model_output/net_quantized_model.onnx,model_output/net.bin -s True -i street.png"
    )
    assert float(row_of(compared, "boxes")[0]) > 0.995
    bare(
        "hrt_model_exec infer --model_file=model_output/net.bin --input_file=street.png "
        "--enable_dump --dump_format=txt"
    )
    assert_detects(
        np.loadtxt(f"model_infer_output_{i}_{name}.txt", "f").reshape(WANTED[name].shape)
        for i, name in enumerate(WANTED)
    )
    assert "on this CPU" in bare("hb_perf model_output/net.bin")
    assert json.loads(Path("hb_perf_result/net/net.json").read_text())["steps"][-1]["seconds"] > 0
    timed = bare(
        "hrt_model_exec perf --model_file model_output/net.bin --core_id 1 --frame_count 7 "
        "--thread_num 2 --profile_path p"
    )
    assert "on this CPU" in timed
    assert json.loads(Path("p/profiler.log").read_text())["running_condition"]["frame_count"] == 7


def test_a_users_whole_path():
    succeed("link-commands", "bin")
    for step in (generate_and_time, build_for_j6, inspect_for_j6, build_for_x5, inspect_for_x5):
        step()
    assert not [path for path in Path("model_output").iterdir() if path.suffix in {".hbm", ".bin", ".bc"}]


def test_the_launcher_keeps_an_empty_word():
    """Without it, a command whose program is unknown would start itself for ever."""
    assert _native.main([b""], [b"link-commands", b"bin"]) == 0
    assert "exec '' " in Path("bin/intaglio-launcher").read_text()


def test_links_never_replace_the_vendors_tools():
    Path("it's bin").mkdir()
    Path("it's bin/hb_perf").write_text("the vendor's")
    refuse("link-commands", "it's bin", naming=["hb_perf", "left alone"])
    Path("it's bin/hb_perf").unlink()
    for _ in range(2):
        succeed("link-commands", "it's bin")
    path = {"PATH": f"{Path.cwd()}/it's bin:{os.environ['PATH']}"}
    assert "intaglio" in succeed("--version", program=["hb_mapper"], env=os.environ | path).stdout


@pytest.mark.parametrize(
    ("command_line", "words"),
    [
        ("hb_verifier -m a.onnx,b.hbm --ip 192.0.2.1", ["--ip", "needs a board"]),
        ("hrt_model_exec infer --model_file a.itg --roi_infer=true", ["--roi_infer", "board"]),
        ("hb_mapper checker --model-type caffe --march bayes --model a.caffemodel", ["not Caffe", "Convert"]),
        ("hb_compile -c config.yaml --fast-perf", ["either -c"]),
        ("hb_compile -m model.onnx", ["--march"]),
        ("hb_config_generator", ["--simple-yaml"]),
        ("hb_perf board.bin", ["formats are closed", "board.itg"]),
    ],
)
def test_what_cannot_work_here_is_refused_with_the_reason(command_line, words):
    result = execute(*command_line.split())
    assert result.returncode == 1
    assert [word for word in words if word not in result.stderr] == []
    assert all(result.stderr in log.read_text() for log in Path().glob("*.log"))


@pytest.mark.parametrize("march", ["bayes", "nash-e"])
def test_a_full_config_builds_and_an_edited_one_is_kept(march):
    Path("full_compile_config.yaml").write_text("edited")
    succeed("hb_config_generator", "-f", "-m", "model.onnx", "--march", march)
    assert Path("full_compile_config.yaml.1").read_text() == "edited"
    assert "timing only" in succeed("hb_compile", "-c", "full_compile_config.yaml").stderr


def test_the_classes_explain_wrong_calls():
    runtime = HBRuntime("model.onnx")
    with raises_naming("'box'", "'boxes'"):
        runtime.run(["box"], IMAGE)
    with raises_naming("'image'", "1x3x16x16"):
        runtime.run(None, {"image": np.zeros([1, 3, 8, 8])})
    with raises_naming("run(output_names"):
        runtime.run(None)


def test_the_verifier_gives_both_models_the_same_nv12_frame():
    succeed("hb_mapper", "makertbin", "-c", write_config())
    np.save("noise.npy", normalized(np.random.default_rng(0).integers(64, 192, PIXELS[0].shape)))
    models = "model_output/net_quantized_model.onnx,model_output/net.bin"
    table = succeed("hb_verifier", "-m", models, "-i", "noise.npy").stdout
    assert float(row_of(table, "boxes")[0]) > 0.999


def write_frame():
    np.concatenate([plane.ravel() for plane in nv12_planes(PIXELS[0])]).tofile("frame.nv12")


@pytest.mark.parametrize("stage", ["original_float", "quantized"])
def test_the_verifier_takes_a_raw_frame_for_an_onnx_file(stage):
    succeed("hb_mapper", "makertbin", "-c", write_config())
    write_frame()
    models = f"model_output/net_{stage}_model.onnx,model_output/net.bin"
    assert float(row_of(succeed("hb_verifier", "-m", models, "-i", "frame.nv12").stdout, "boxes")[0]) > 0.999


def test_one_frame_serves_for_two_planes():
    succeed("hb_compile", "-c", write_config(model="march: nash-e", calibration="cal_data_dir: npy"))
    write_frame()
    files = ["--model_file", "model_output/net.hbm", "--input_file", "frame.nv12"]
    succeed("hrt_model_exec", "infer", *files, "--enable_dump")
    for index, (name, plane) in enumerate(zip(["y", "uv"], nv12_planes(PIXELS[0]), strict=True)):
        assert Path(f"model_infer_input_{index}_image_{name}.bin").read_bytes() == plane.tobytes()


@pytest.mark.parametrize(
    "files", ["image_uv:uv.bin,y.bin", "uv.bin,image_y:y.bin", "image_uv:uv.bin,image_y:y.bin"]
)
def test_files_without_a_name_go_to_the_inputs_that_are_left(files):
    succeed("hb_compile", "-c", write_config(model="march: nash-e", calibration="cal_data_dir: npy"))
    planes = dict(zip(["y", "uv"], nv12_planes(PIXELS[0]), strict=True))
    for name, plane in planes.items():
        plane.tofile(f"{name}.bin")
    succeed(
        "hrt_model_exec", "infer", "--model_file=model_output/net.hbm", "--input_file", files, "--enable_dump"
    )
    for index, (name, plane) in enumerate(planes.items()):
        assert Path(f"model_infer_input_{index}_image_{name}.bin").read_bytes() == plane.tobytes()


@pytest.mark.parametrize(
    "command",
    ["hb_compile -m model.onnx --march bayes-e", "compile model.onnx -o model_output/model.itg"],
)
def test_a_build_for_timing_keeps_the_calibrated_one(command):
    succeed("hb_mapper", "makertbin", "-c", write_config(model="output_model_file_prefix: model"))
    calibrated = Path("model_output/model.itg").read_bytes()
    timing = [*command.split(), "--fast-perf"]
    assert "kept as 'model_output/model.itg.1'" in succeed(*timing).stderr
    assert "kept as" not in succeed(*timing).stderr
    assert Path("model_output/model.itg.1").read_bytes() == calibrated


def test_the_verifier_does_not_guess_the_preprocessing_of_an_onnx_file():
    Image.fromarray(PIXELS[0][0].transpose(1, 2, 0)).save("photo.png")
    result = execute("hb_verifier", "-m", "model.onnx,model.onnx", "-i", "photo.png")
    assert result.returncode == 1
    assert "Give .npy files" in result.stderr


def test_a_build_does_not_overwrite_its_quant_config():
    Path("net.json").write_text('{"model_config": {}}')
    config = write_config(model="march: nash-e\nworking_dir: .", calibration="quant_config: net.json")
    assert "would overwrite" in execute("hb_compile", "-c", config).stderr
    assert Path("net.json").read_text() == '{"model_config": {}}'


@pytest.mark.parametrize(
    ("command", "advice"),
    [("hb_mapper infer -c a.yaml", "layer_out_dump"), ("hb_model_modifier a.bin -r x", "remove_node_name")],
)
def test_a_command_that_is_missing_names_its_replacement(command, advice):
    refuse(*command.split(), naming=["Intaglio has no", advice])
